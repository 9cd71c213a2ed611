//! Morph targets: shapes that a file blends into its mesh before any bone moves it.

use crate::mesh::Vertices;
use crate::rig::Rig;
use glam::Vec3;
use std::collections::BTreeMap;

/// One shape to blend in.
#[derive(Clone, Debug, Default)]
pub struct Morph {
    /// No other of its rig has it.
    pub name: String,
    /// How much of it the mesh at rest already has.
    pub rest: f32,
    /// The vertices that it moves.
    pub changes: Vec<MorphChange>,
}

/// What all of a morph does to one vertex.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct MorphChange {
    pub vertex: u32,
    pub position: Vec3,
    pub normal: Vec3,
}

impl Rig {
    /// The vertices at rest, with these [`crate::rig::Pose::morphs`] blended in.
    pub(super) fn morphed(&self, amounts: &BTreeMap<usize, f32>) -> Vertices {
        let mut shape = self.mesh.rest();
        let blended =
            || amounts.iter().filter_map(|(&morph, &amount)| Some((self.morphs.get(morph)?, amount)));
        for (morph, amount) in blended() {
            for change in &morph.changes {
                shape.positions[change.vertex as usize] += change.position * amount;
                shape.normals[change.vertex as usize] += change.normal * amount;
            }
        }
        for change in blended().flat_map(|(morph, _)| &morph.changes) {
            let normal = &mut shape.normals[change.vertex as usize];
            *normal = normal.normalize_or(Vec3::Y);
        }
        shape
    }
}
