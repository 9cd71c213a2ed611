//! A mesh's parts, and the named pieces that they make up.

use super::{Material, Mesh, corners, picked};
use foldhash::HashMap;
use std::ops::Range;

/// A run of triangles with one material. All parts of one name are one thing to the user.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Part {
    /// Its object, group or node in the file; may be empty.
    pub name: String,
    /// Which triangles. There are none if it has been left out.
    pub triangles: Range<usize>,
    /// How they look.
    pub material: Material,
}

/// The parts that share a name.
#[derive(Clone, Debug)]
pub struct NamedPart<'a> {
    /// That name.
    pub name: &'a str,
    /// In the mesh's order.
    pub parts: Vec<&'a Part>,
}

impl NamedPart<'_> {
    /// The numbers of its triangles.
    pub fn triangles(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().flat_map(|part| part.triangles.clone())
    }
}

impl Mesh {
    /// The part that holds the triangle with this number.
    #[inline]
    pub fn part_of(&self, triangle: usize) -> &Part {
        &self.parts[self.parts.partition_point(|part| part.triangles.end <= triangle)]
    }

    /// The parts that have triangles.
    pub fn shown_parts(&self) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().filter(|part| !part.triangles.is_empty())
    }

    /// Those parts by name, in the order in which the names first come.
    pub fn named_parts(&self) -> Vec<NamedPart<'_>> {
        let mut named: Vec<NamedPart> = Vec::new();
        let mut number_of = HashMap::default();
        for part in self.shown_parts() {
            let number = *number_of.entry(&part.name).or_insert_with(|| {
                named.push(NamedPart { name: &part.name, parts: Vec::new() });
                named.len() - 1
            });
            named[number].parts.push(part);
        }
        named
    }

    /// The mesh without the triangles of some parts. Vertices and parts keep their numbers.
    /// None if that leaves out nothing, or everything.
    pub fn without(&self, is_left_out: impl Fn(&str) -> bool) -> Option<Self> {
        let left_out = self.shown_parts().filter(|part| is_left_out(&part.name)).count();
        if left_out == 0 || left_out == self.shown_parts().count() {
            return None;
        }
        let mut rest = self.clone();
        rest.triangles.clear();
        for part in &mut rest.parts {
            let start = rest.triangles.len();
            if !is_left_out(&part.name) {
                rest.triangles.extend(&self.triangles[part.triangles.clone()]);
            }
            part.triangles = start..rest.triangles.len();
        }
        Some(rest)
    }

    /// The mesh without the vertices that no triangle needs, and the old number of each that stays.
    pub fn without_unused_vertices(&self) -> (Self, Vec<u32>) {
        let mut is_used = vec![false; self.positions.len()];
        for &vertex in self.triangles.as_flattened() {
            is_used[vertex as usize] = true;
            is_used[self.original(vertex) as usize] = true;
        }
        let kept: Vec<u32> = (0..is_used.len() as u32).filter(|&vertex| is_used[vertex as usize]).collect();
        let mut number_of = vec![0; is_used.len()];
        kept.iter().zip(0..).for_each(|(&vertex, number)| number_of[vertex as usize] = number);
        let copies = kept.iter().filter(|&&vertex| vertex as usize >= self.original_count());
        let mesh = Self {
            positions: picked(&self.positions, &kept),
            normals: picked(&self.normals, &kept),
            uvs: picked(&self.uvs, &kept),
            second_uvs: picked(&self.second_uvs, &kept),
            colors: picked(&self.colors, &kept),
            triangles: self.triangles.iter().map(|&triangle| corners(&number_of, triangle)).collect(),
            parts: self.parts.clone(),
            copied_from: copies.map(|&copy| number_of[self.original(copy) as usize]).collect(),
        };
        (mesh, kept)
    }
}
