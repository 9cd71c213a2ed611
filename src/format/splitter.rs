//! From values on the corners of faces to values on vertices.

use crate::mesh::Mesh;
use foldhash::HashMap;
use std::hash::Hash;

/// Gives a vertex the value of its first corner, and a copy for each other value that its corners have.
pub struct Splitter<T> {
    /// For each vertex and then each copy; none for a vertex that no corner has.
    pub values: Vec<Option<T>>,
    /// For each copy, the vertex that it copies.
    pub copied_from: Vec<u32>,
    copies: HashMap<(u32, T), u32>,
}

impl<T: Copy + Eq + Hash> Splitter<T> {
    pub fn new(vertices: usize) -> Self {
        Self { values: vec![None; vertices], copied_from: Vec::new(), copies: HashMap::default() }
    }

    /// The vertex or copy for a corner at `vertex` with `value`.
    #[inline]
    pub fn corner(&mut self, vertex: u32, value: T) -> u32 {
        if *self.values[vertex as usize].get_or_insert(value) == value {
            return vertex;
        }
        *self.copies.entry((vertex, value)).or_insert_with(|| {
            self.values.push(Some(value));
            self.copied_from.push(vertex);
            self.values.len() as u32 - 1
        })
    }

    /// The vertex that a vertex or copy stands for.
    #[inline]
    pub fn source(&self, number: usize) -> u32 {
        let vertices = self.values.len() - self.copied_from.len();
        number.checked_sub(vertices).map_or(number as u32, |copy| self.copied_from[copy])
    }

    /// Adds the copies to the mesh whose vertices were split, and returns the values.
    pub fn finish(self, mesh: &mut Mesh) -> Vec<Option<T>> {
        self.copied_from.into_iter().for_each(|vertex| _ = mesh.copy_vertex(vertex));
        self.values
    }
}

/// A UV in a form that can be compared and hashed.
pub fn uv_bits(uv: glam::Vec2) -> [u32; 2] {
    bytemuck::cast(uv)
}

/// Between withy's UVs, which start at an image's top, and those of OBJ, PLY and 3MF, which start at its bottom.
#[inline]
pub fn flipped(uv: glam::Vec2) -> glam::Vec2 {
    glam::Vec2::new(uv.x, 1.0 - uv.y)
}
