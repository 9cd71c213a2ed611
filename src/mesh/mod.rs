//! The triangle mesh, and what can be asked of its shape: welding, adjacency, rays, sections, distances.

mod bounds;
mod bvh;
mod color;
mod front;
mod ktx;
mod map;
mod march;
mod material;
mod normals;
mod paint;
mod parts;
mod polygon;
mod sample;
mod section;
mod segment;
pub mod shapes;
mod stitch;
mod surface;
mod sweep;
mod symmetry;
mod texture;
mod weld;
mod winding;

pub use bounds::Bounds;
pub use bvh::{Bvh, Hit, Ray};
pub use color::{bytes_from_linear, linear_from_bytes, linear_from_srgb, srgb_from_linear};
pub(crate) use front::Front;
pub use map::{Map, Mapping, Sampler, Wrap};
pub use march::Reached;
pub use material::{Alpha, Material};
pub use parts::{NamedPart, Part};
pub use polygon::{polygon_contains, triangulate};
pub(crate) use sample::sample_triangle;
pub use section::Ring;
pub(crate) use segment::Segment;
pub(crate) use stitch::{Stitched, Stitcher};
pub use surface::Surface;
pub(crate) use surface::{flatten, unite};
pub use symmetry::Plane;
pub use texture::Texture;
pub use weld::weld;
pub(crate) use winding::wind_alike;

use glam::{DVec3, Vec2, Vec3};
use rayon::prelude::*;

/// Triangles over shared vertices, ready to draw.
///
/// A file's vertices come first, in its order. Copies made for UV seams and hard edges follow them.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// Where each vertex is.
    pub positions: Vec<Vec3>,
    /// A unit normal a vertex.
    pub normals: Vec<Vec3>,
    /// Empty, or one a vertex, with the origin at the image's top left.
    pub uvs: Vec<Vec2>,
    /// Another set of those, for the maps that ask for it.
    pub second_uvs: Vec<Vec2>,
    /// Empty, or one sRGB colour with alpha a vertex.
    pub colors: Vec<[u8; 4]>,
    /// Vertex numbers. Their winding is not to be trusted.
    pub triangles: Vec<[u32; 3]>,
    /// Runs of triangles that together cover them all, in order.
    pub parts: Vec<Part>,
    /// For each copy at the end of the vertex list, the vertex that it copies.
    pub copied_from: Vec<u32>,
}

/// The vertices of a mesh in some pose.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vertices {
    /// One for each vertex of the mesh.
    pub positions: Vec<Vec3>,
    /// Unit normals, one for each position.
    pub normals: Vec<Vec3>,
}

impl Vertices {
    /// Moves them by a transform that scales all axes alike.
    pub fn transform(&mut self, transform: glam::Affine3A) {
        self.positions.par_iter_mut().for_each(|position| *position = transform.transform_point3(*position));
        self.normals
            .par_iter_mut()
            .for_each(|normal| *normal = transform.transform_vector3(*normal).normalize_or(*normal));
    }
}

impl Mesh {
    /// A mesh of one plain material, with normals that keep hard edges hard.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }.completed()
    }

    /// Coloured points, with no surface and no normals.
    pub fn cloud(positions: Vec<Vec3>, colors: Vec<[u8; 4]>) -> Self {
        Self { positions, colors, ..Self::default() }
    }

    /// Whether it is points alone.
    pub fn is_cloud(&self) -> bool {
        self.triangles.is_empty()
    }

    /// Fills in the normals and the material that a file left out.
    pub fn completed(mut self) -> Self {
        if self.parts.is_empty() {
            let material = Material::stand_in(!self.colors.is_empty());
            self.parts.push(Part { name: String::new(), triangles: 0..self.triangles.len(), material });
        }
        normals::complete(&mut self);
        self
    }

    /// Appends a copy of `vertex` and returns its number.
    pub fn copy_vertex(&mut self, vertex: u32) -> u32 {
        fn repeat<T: Copy>(values: &mut Vec<T>, vertex: u32) {
            values.extend(values.get(vertex as usize).copied());
        }
        self.copied_from.push(self.original(vertex));
        repeat(&mut self.positions, vertex);
        repeat(&mut self.normals, vertex);
        repeat(&mut self.uvs, vertex);
        repeat(&mut self.second_uvs, vertex);
        repeat(&mut self.colors, vertex);
        self.positions.len() as u32 - 1
    }

    /// How many vertices there are before the copies.
    pub fn original_count(&self) -> usize {
        self.positions.len() - self.copied_from.len()
    }

    /// The vertex of which `vertex` is a copy, or else itself.
    pub fn original(&self, vertex: u32) -> u32 {
        (vertex as usize).checked_sub(self.original_count()).map_or(vertex, |copy| self.copied_from[copy])
    }

    /// Whether its lists fit together, so that using it cannot go out of range.
    pub fn is_sound(&self) -> bool {
        let count = self.positions.len();
        let ends = self.parts.iter().try_fold(0, |start, part| {
            (part.triangles.start == start && part.triangles.end >= start).then_some(part.triangles.end)
        });
        (self.normals.len(), ends) == (if self.is_cloud() { 0 } else { count }, Some(self.triangles.len()))
            && count > 0
            && [self.uvs.len(), self.second_uvs.len(), self.colors.len()]
                .iter()
                .all(|&length| length == 0 || length == count)
            && self.copied_from.iter().all(|&vertex| vertex as usize + self.copied_from.len() < count)
            && self.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < count)
            && self.positions.iter().chain(&self.normals).all(|vector| vector.is_finite())
    }

    /// The vertices at rest.
    pub fn rest(&self) -> Vertices {
        Vertices { positions: self.positions.clone(), normals: self.normals.clone() }
    }

    /// The box around the vertices that triangles use.
    pub fn bounds(&self) -> Bounds {
        self.bounds_at(&self.positions)
    }

    /// The same box, with the vertices at `positions`.
    pub fn bounds_at(&self, positions: &[Vec3]) -> Bounds {
        if self.is_cloud() {
            return positions
                .par_chunks(1 << 14)
                .map(|chunk| chunk.iter().copied().collect())
                .reduce(|| Bounds::EMPTY, Bounds::union);
        }
        self.triangles
            .par_chunks(1 << 14)
            .map(|chunk| chunk.as_flattened().iter().map(|&vertex| positions[vertex as usize]).collect())
            .reduce(|| Bounds::EMPTY, Bounds::union)
    }

    /// The box around some of its vertices.
    pub fn bounds_of(&self, vertices: &[u32]) -> Bounds {
        vertices.iter().map(|&vertex| self.positions[vertex as usize]).collect()
    }

    /// Surface area, and signed volume (negative for an inside-out mesh).
    pub fn area_and_volume(&self) -> (f64, f64) {
        self.triangles.iter().fold((0.0, 0.0), |(area, volume), &triangle| {
            let [a, b, c]: [DVec3; 3] = corners(&self.positions, triangle).map(Into::into);
            let doubled = (b - a).cross(c - a);
            (area + doubled.length() / 2.0, volume + a.dot(doubled) / 6.0)
        })
    }
}

/// The values at a triangle's three corners.
#[inline]
pub fn corners<T: Copy>(values: &[T], [a, b, c]: [u32; 3]) -> [T; 3] {
    [values[a as usize], values[b as usize], values[c as usize]]
}

/// The values of some vertices. An attribute that a mesh lacks stays empty.
pub fn picked<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
    vertices.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect()
}

/// The values at a triangle's corners, mixed by weights.
#[inline]
pub fn blend<T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>(
    [a, b, c]: [T; 3],
    weights: Vec3,
) -> T {
    a * weights.x + b * weights.y + c * weights.z
}

/// A triangle's unit normal by its winding, or zero if it has no area.
pub fn face_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    // In doubles, since the squared area of a very small or large triangle leaves a float's range.
    (b - a).as_dvec3().cross((c - a).as_dvec3()).normalize_or_zero().as_vec3()
}

/// The middle one of `values`, if there are any.
pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
