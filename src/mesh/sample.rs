//! Places spread over a triangle, densely enough to mark every cell of a grid that it passes through.

use glam::Vec3;

/// Calls `visit` with the corners' weights at places that are at most `spacing` apart, the corners among them.
#[inline]
pub fn sample_triangle([a, b, c]: [Vec3; 3], spacing: f32, mut visit: impl FnMut(Vec3)) {
    let steps = |edge: Vec3| (edge.length() / spacing).ceil().max(1.0) as u32;
    let rows = steps(b - a).max(steps(c - a));
    let columns = steps(c - b);
    for row in 0..=rows {
        let across = (columns * row).div_ceil(rows);
        for column in 0..=across {
            let (u, v) = (row as f32 / rows as f32, column as f32 / across.max(1) as f32);
            visit(Vec3::new(1.0 - u, u * (1.0 - v), u * v));
        }
    }
}
