//! Random places on a mesh, spread evenly by area.

use crate::mesh::{Mesh, blend, corners, face_normal};
use crate::random::Key;
use glam::Vec3;

pub struct Sample {
    pub position: Vec3,
    pub normal: Vec3,
    /// In linear light.
    pub color: Vec3,
}

/// `count` places on the triangles that `counts` passes; none if it passes none.
pub fn samples(mesh: &Mesh, count: usize, key: Key, counts: impl Fn([Vec3; 3]) -> bool) -> Vec<Sample> {
    let mut total = 0.0;
    let running = |&triangle: &[u32; 3]| {
        let [a, b, c] = corners(&mesh.positions, triangle);
        total += if counts([a, b, c]) { (b - a).as_dvec3().cross((c - a).as_dvec3()).length() } else { 0.0 };
        total
    };
    let areas: Vec<f64> = mesh.triangles.iter().map(running).collect();
    let sample = |key: Key| {
        let number =
            areas.partition_point(|&area| area <= f64::from(key.unit(0)) * total).min(areas.len() - 1);
        let (triangle, from_corner, material) =
            (mesh.triangles[number], key.unit(1).sqrt(), mesh.material_of(number));
        let weights =
            Vec3::new(1.0 - from_corner, from_corner * key.unit(2), from_corner * (1.0 - key.unit(2)));
        let color = mesh.color(material, triangle, weights);
        let [position, normal] =
            [&mesh.positions, &mesh.normals].map(|values| blend(corners(values, triangle), weights));
        Sample { position, normal: normal.normalize_or(Vec3::Y), color: color.truncate() }
    };
    (0..count as u64).filter(|_| total > 0.0).map(|nth| sample(key.child(nth))).collect()
}

/// Places on a ground where something could grow: not steep, and not on its peaks.
pub fn level_places(ground: &Mesh, count: usize, key: Key) -> Vec<Vec3> {
    let bounds = ground.bounds();
    let tree_line = bounds.min.y + (0.78 * (bounds.max.y - bounds.min.y)).max(0.03 * bounds.size());
    let is_level = |triangle: [Vec3; 3]| face_normal(triangle).y > 0.8 && triangle[0].y < tree_line;
    samples(ground, count, key, is_level).into_iter().map(|sample| sample.position).collect()
}
