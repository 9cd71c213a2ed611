//! Objects as the writers of OBJ, PLY, STL and 3MF get them.

use crate::mesh::{Material, Mesh, Part, Vertices, bytes_from_linear, linear_from_bytes};
use crate::scene::{Model, Object};
use glam::{DVec3, Vec3, Vec4};
use std::sync::Arc;

/// A loaded model, and where its vertices are now.
pub struct Moved<'a> {
    pub model: &'a Model,
    pub vertices: &'a Vertices,
    pub origin: DVec3,
}

impl Moved<'_> {
    /// A vertex's position in the file's coordinates, unless it is where it was.
    pub fn position(&self, vertex: u32) -> Option<DVec3> {
        let position = self.vertices.positions[vertex as usize];
        (position != self.model.mesh().positions[vertex as usize] || self.origin != self.model.origin)
            .then(|| position.as_dvec3() + self.origin)
    }

    /// A vertex's normal, unless it is as it was.
    pub fn normal(&self, vertex: u32) -> Option<DVec3> {
        let normal = self.vertices.normals[vertex as usize];
        (normal != self.model.mesh().normals[vertex as usize]).then(|| normal.as_dvec3())
    }
}

/// An object as it goes into a new file.
pub struct Piece<'a> {
    pub object: &'a Object,
    pub mesh: Arc<Mesh>,
    pub vertices: Vertices,
    pub origin: DVec3,
}

impl Piece<'_> {
    pub fn position(&self, vertex: u32) -> DVec3 {
        self.vertices.positions[vertex as usize].as_dvec3() + self.origin
    }

    /// What a named part is called in the file: after its object if it has no name, or is all of one that the
    /// user has renamed.
    pub fn name_of<'a>(&'a self, part: &'a str, is_alone: bool) -> &'a str {
        part_name(self.object, part, is_alone)
    }

    pub fn has_colors(&self) -> bool {
        !self.mesh.colors.is_empty() || self.mesh.shown_parts().any(|part| is_colored(&part.material))
    }

    /// The sRGB colour that a material gives a vertex, for formats that have no materials.
    #[inline]
    pub fn seen_color(&self, material: &Material, vertex: u32) -> [u8; 3] {
        let [r, g, b, _] = match self.mesh.colors.get(vertex as usize) {
            Some(&own) if material.color == Vec4::ONE && material.texture.is_none() => own,
            _ => bytes_from_linear(self.mesh.color(material, [vertex; 3], Vec3::X)),
        };
        [r, g, b]
    }
}

/// See [`Piece::name_of`].
pub fn part_name<'a>(object: &'a Object, part: &'a str, is_alone: bool) -> &'a str {
    let is_renamed = object.model().is_none_or(|model| model.name != object.name);
    if part.is_empty() || is_alone && is_renamed { &object.name } else { part }
}

/// Whether a material is more than the clay that stands in for none.
pub fn is_colored(material: &Material) -> bool {
    material.color != Material::CLAY || material.texture.is_some()
}

/// The linear mean of some of a part's vertex colours; white if there are none.
pub fn mean_vertex_color(mesh: &Mesh, part: &Part) -> Vec3 {
    const SAMPLES: usize = 500;
    if mesh.colors.is_empty() || part.triangles.is_empty() {
        return Vec3::ONE;
    }
    let triangles = mesh.triangles[part.triangles.clone()].iter().step_by(part.triangles.len() / SAMPLES + 1);
    let count = 3.0 * triangles.len() as f32;
    let colors =
        triangles.flatten().map(|&vertex| linear_from_bytes(mesh.colors[vertex as usize]).truncate());
    colors.sum::<Vec3>() / count
}
