//! Flat polygons: cutting them into triangles, and testing points against them.

use super::sweep::triangulate_simple;
use glam::{DVec2, Vec2, Vec3};

/// Up to this many corners, clipping ears is quick whatever the shape.
const FEW_CORNERS: usize = 200;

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
    let flat = |corner: usize| {
        DVec2::from(
            [u, v].map(|axis| axis.as_dvec3().dot(corners[corner].as_dvec3() - corners[0].as_dvec3())),
        )
    };
    let swept = || {
        let distinct: Vec<usize> =
            (0..count).filter(|&corner| corners[corner] != corners[(corner + 1) % count]).collect();
        let outline: Vec<DVec2> = distinct.iter().copied().map(flat).collect();
        let triangles = (outline.len() > FEW_CORNERS).then(|| triangulate_simple(&outline))??;
        Some(triangles.into_iter().map(|triangle| triangle.map(|corner| distinct[corner])).collect())
    };
    let mut triangles: Vec<[usize; 3]> = swept().unwrap_or_else(|| {
        let mut indices: Vec<usize> = Vec::new();
        earcut::Earcut::new().earcut((0..count).map(|corner| flat(corner).to_array()), &[], &mut indices);
        indices.as_chunks().0.to_vec()
    });
    // Corners that repeat, or are in a straight run, are skipped. Slivers keep them joined to their neighbours.
    let mut used = vec![false; count];
    triangles.as_flattened().iter().for_each(|&corner| used[corner] = true);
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
