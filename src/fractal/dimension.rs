//! Fractal dimensions: exact where a shape is made of copies of itself, and else by counting boxes.

use crate::mesh::{Mesh, corners, median};
use crate::recipe::Recipe;
use glam::{Mat3, Vec3};
use rayon::prelude::*;

/// The D at which the pieces' scales, each to the power D, sum to 1. None if they are not similar copies.
pub fn similarity_dimension(recipe: &Recipe) -> Option<f64> {
    let is_as_built = || super::named(&recipe.kind).is_some_and(|built_in| built_in.text == recipe.text);
    let scales = match recipe.kind.as_str() {
        "koch" | "snowflake" if is_as_built() => {
            vec![0.5 / (1.0 + super::params(recipe).ok()?.exact("angle").to_radians().cos()); 4]
        }
        "gasket" => vec![0.5; 3],
        "carpet" => vec![1.0 / 3.0; 8],
        "sponge" => vec![1.0 / 3.0; 20],
        _ if super::family(recipe)? == super::Family::Iterated => super::ifs::maps(&recipe.text)
            .ok()?
            .iter()
            .map(|map| shrinkage(map.affine.matrix3.into()))
            .collect::<Option<_>>()?,
        _ => return None,
    };
    let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
        middle if scales.iter().map(|scale| scale.powf(middle)).sum::<f64>() > 1.0 => (middle, high),
        middle => (low, middle),
    };
    Some((0..50).fold((0.0, 20.0), halve).0)
}

/// A map's scale, if it shrinks alike in every direction of its plane or space.
fn shrinkage(matrix: Mat3) -> Option<f64> {
    let (squared, is_flat) = (matrix.x_axis.length_squared(), matrix.z_axis == Vec3::ZERO);
    let even = Mat3::from_diagonal(Vec3::splat(squared).with_z(if is_flat { 0.0 } else { squared }));
    ((matrix.transpose() * matrix).abs_diff_eq(even, 0.01 * squared) && squared > 0.0 && squared < 1.0)
        .then(|| f64::from(squared).sqrt())
}

/// The slope of log(boxes touched) over log(boxes a side), down to boxes as small as the mesh's detail.
pub fn box_dimension(mesh: &Mesh) -> f64 {
    let bounds = mesh.bounds();
    let size = (bounds.max - bounds.min).max_element() * 1.0001;
    let scaled =
        |triangle: &[u32; 3]| corners(&mesh.positions, *triangle).map(|corner| (corner - bounds.min) / size);
    let longest = |[a, b, c]: [Vec3; 3]| a.distance(b).max(b.distance(c)).max(c.distance(a));
    let detail =
        median(mesh.triangles.iter().step_by(mesh.triangles.len() / 5000 + 1).map(scaled).map(longest));
    let finest =
        detail.map_or((mesh.positions.len() as f32).sqrt() / 8.0, |edge| 0.5 / edge).clamp(27.0, 100.0);
    let count = |sides: f32| {
        let (row, mut touched) = (sides.ceil() as usize, vec![false; (sides.ceil() as usize).pow(3)]);
        let mut touch = |point: Vec3| {
            let [x, y, z] = (point * sides).to_array().map(|at| (at as usize).min(row - 1));
            touched[x + row * (y + row * z)] = true;
        };
        mesh.positions
            .iter()
            .filter(|_| mesh.is_cloud())
            .for_each(|&point| touch((point - bounds.min) / size));
        // Long slivers could take for ever, so each triangle has a share of the work.
        let most = ((4e7 / mesh.triangles.len().max(1) as f32).sqrt() as u32).max(1);
        for [a, b, c] in mesh.triangles.iter().map(scaled) {
            let steps = ((1.5 * longest([a, b, c]) * sides) as u32 + 1).min(most);
            let grid = (0..steps).flat_map(|u| {
                (0..steps - u).map(move |v| [u, v].map(|at| (at as f32 + 1.0 / 3.0) / steps as f32))
            });
            grid.for_each(|[u, v]| touch(a + (b - a) * u + (c - a) * v));
        }
        glam::DVec2::new(
            f64::from(sides).ln(),
            (touched.iter().filter(|&&touched| touched).count().max(1) as f64).ln(),
        )
    };
    let points: Vec<glam::DVec2> =
        (0..9).into_par_iter().map(|nth| count((finest / 1.22f32.powi(nth)).round())).collect();
    let mean = points.iter().sum::<glam::DVec2>() / points.len() as f64;
    let moments: glam::DVec2 = points.iter().map(|point| (point - mean) * (point.x - mean.x)).sum();
    moments.y / moments.x
}
