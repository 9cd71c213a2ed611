//! Flat polygons: cutting them into triangles, and testing points against them.

use glam::{Vec2, Vec3};

/// Cuts a polygon of n corners into n − 2 triangles of corner numbers, keeping its winding.
pub fn triangulate(corners: &[Vec3], mut emit: impl FnMut([usize; 3])) {
    let count = corners.len();
    let fan = (1..count.saturating_sub(1)).map(|i| [0, i, i + 1]);
    let doubled = |[a, b, c]: [usize; 3]| (corners[b] - corners[a]).cross(corners[c] - corners[a]);
    let normal: Vec3 = fan.clone().map(doubled).sum::<Vec3>().normalize_or(Vec3::Z);
    // A fan is right exactly when none of its triangles is turned over.
    if fan.clone().all(|triangle| doubled(triangle).dot(normal) >= 0.0) {
        return fan.for_each(emit);
    }
    let (u, v) = normal.any_orthonormal_pair();
    let flat = corners.iter().map(|&corner| [u, v].map(|axis| f64::from(axis.dot(corner - corners[0]))));
    let mut indices: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut indices);
    let mut triangles = indices.as_chunks::<3>().0.to_vec();
    // Earcut skips corners in a straight run. Slivers keep them joined to their neighbours.
    let mut used = vec![false; count];
    indices.iter().for_each(|&corner| used[corner] = true);
    let skipped = (0..count).filter(|&i| !used[i]).map(|i| [(i + count - 1) % count, i, (i + 1) % count]);
    triangles.extend(skipped);
    triangles.resize(count - 2, [0; 3]);
    for [a, b, c] in triangles {
        emit(if doubled([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
}

/// Whether `point` is inside `outline`, by the even-odd rule.
pub fn polygon_contains(outline: &[Vec2], point: Vec2) -> bool {
    let edges = outline.iter().zip(outline.iter().cycle().skip(1));
    let crossings = edges.filter(|&(a, b)| {
        (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
    });
    crossings.count() % 2 == 1
}

#[test]
fn a_concave_polygon_is_covered_exactly() {
    // A 3 x 3 square less a 1 x 2 notch.
    let u = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
    let u = u.map(|[x, y]| Vec3::new(x as f32, y as f32, 0.0));
    let mut areas = Vec::new();
    triangulate(&u, |[a, b, c]| areas.push((u[b] - u[a]).cross(u[c] - u[a]).z / 2.0));
    assert_eq!((areas.len(), areas.iter().map(|area| area.abs()).sum::<f32>()), (6, 7.0));
    assert!(areas.iter().all(|&area| area >= 0.0));
}
