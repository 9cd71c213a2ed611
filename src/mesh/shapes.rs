//! Simple solids.

use super::{Bounds, Mesh};
use glam::{Quat, Vec3};
use std::f32::consts::TAU;

/// A box between two corners.
pub fn cuboid(min: Vec3, max: Vec3) -> Mesh {
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh::new(Bounds { min, max }.corners().collect(), triangles)
}

/// A capped tube with a ring of `sides` vertices around each point of `path`.
pub fn tube(path: &[Vec3], radius: f32, sides: u32) -> Mesh {
    let last = path.len() - 1;
    let mut frame = Quat::IDENTITY;
    let mut positions = Vec::new();
    for (i, &center) in path.iter().enumerate() {
        let tangent = (path[(i + 1).min(last)] - path[i.saturating_sub(1)]).normalize();
        frame = Quat::from_rotation_arc(frame * Vec3::Z, tangent) * frame;
        let spoke = |side| frame * Quat::from_rotation_z(TAU * side as f32 / sides as f32) * Vec3::X;
        positions.extend((0..sides).map(|side| center + spoke(side) * radius));
    }
    let caps = positions.len() as u32;
    positions.extend([path[0], path[last]]);
    let mut triangles = Vec::new();
    for side in 0..sides {
        let (a, b, top) = (side, (side + 1) % sides, caps - sides);
        for ring in (0..top).step_by(sides as usize) {
            let (a, b) = (ring + a, ring + b);
            triangles.extend([[a, b, b + sides], [a, b + sides, a + sides]]);
        }
        triangles.extend([[caps, b, a], [caps + 1, top + a, top + b]]);
    }
    Mesh::new(positions, triangles)
}

/// The triangles over vertices that lie in rows. Seen with rows running right and down, they face the viewer.
pub fn grid_triangles(columns: u32, rows: u32) -> impl rayon::iter::IndexedParallelIterator<Item = [u32; 3]> {
    use rayon::prelude::*;
    (0..2 * (columns - 1) * (rows - 1)).into_par_iter().map(move |nth| {
        let at = nth / 2 + nth / 2 / (columns - 1);
        if nth % 2 == 0 { [at, at + columns, at + 1] } else { [at + 1, at + columns, at + columns + 1] }
    })
}
