//! Sculpting with signed distances, and turning the result into a mesh by surface nets.

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashSet};
use withy::mesh::Mesh;

/// A union with a fillet of about `width`.
pub fn blend(a: f32, b: f32, width: f32) -> f32 {
    let overlap = (1.0 - (a - b).abs() / width).max(0.0);
    a.min(b) - overlap.powi(3) * width / 6.0
}

/// `solid` less `tool`, with the edge rounded.
pub fn carve(solid: f32, tool: f32, width: f32) -> f32 {
    -blend(-solid, tool, width)
}

pub fn egg(point: Vec3, center: Vec3, radii: Vec3) -> f32 {
    let scaled = (point - center) / radii;
    scaled.length() * (scaled.length() - 1.0) / (scaled / radii).length().max(1e-9)
}

/// 0 below `low`, 1 above `high`.
pub fn ease(value: f32, low: f32, high: f32) -> f32 {
    let t = ((value - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// A smooth curve of changing radius, from rows of x, y, z and radius.
pub struct Sweep(pub Vec<glam::Vec4>);

impl Sweep {
    pub fn through(rows: &[[f32; 4]]) -> Self {
        let mut points: Vec<glam::Vec4> = rows.iter().map(|&row| row.into()).collect();
        for _ in 0..3 {
            let cut =
                points.windows(2).flat_map(|pair| [0.25, 0.75].map(|share| pair[0].lerp(pair[1], share)));
            points = [points[0]].into_iter().chain(cut).chain(points.last().copied()).collect();
        }
        Self(points)
    }

    /// The distance to its skin, and the nearest place on its axis.
    pub fn nearest(&self, point: Vec3) -> (f32, Vec3) {
        let segment = |pair: &[glam::Vec4]| {
            let (from, along) = (pair[0].truncate(), (pair[1] - pair[0]).truncate());
            let (offset, slope) = (point - from, ((pair[1].w - pair[0].w) / along.length()).clamp(-0.9, 0.9));
            // On a cone the nearest sphere lies a little toward the thick end.
            let lean =
                offset.reject_from(along).length() * slope / (1.0 - slope * slope).sqrt() / along.length();
            let sphere =
                pair[0].lerp(pair[1], (offset.dot(along) / along.length_squared() + lean).clamp(0.0, 1.0));
            (point.distance(sphere.truncate()) - sphere.w, sphere.truncate())
        };
        self.0.windows(2).map(segment).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        self.nearest(point).0
    }
}

/// The surface of the solid that `inside` is in. `paint` gives an sRGB colour for a place and normal.
pub fn skin(
    inside: Vec3,
    cell: f32,
    distance: impl Fn(Vec3) -> f32 + Sync,
    paint: impl Fn(Vec3, Vec3) -> Vec3 + Sync,
) -> Mesh {
    let place = |corner: IVec3| (corner.as_vec3() + Vec3::new(0.0, 0.31, 0.0)) * cell;
    let solid = |corner: IVec3| distance(place(corner)) < 0.0;
    let mut start = (inside / cell).round().as_ivec3();
    while solid(start + IVec3::Y) {
        start += IVec3::Y;
    }
    // Each grid edge that crosses the surface makes a quad of the four cells around it.
    let (mut open, mut seen, mut cells, mut quads) =
        (vec![start], HashSet::new(), BTreeMap::new(), Vec::new());
    let mut visited = HashSet::from([start]);
    while let Some(corner) = open.pop() {
        for (axis, offset) in (0..3).flat_map(|axis| (0..4).map(move |offset| (axis, offset))) {
            let [along, u, v] = [0, 1, 2].map(|i| IVec3::AXES[(axis + i) % 3]);
            let from = corner + u * (offset & 1) + v * (offset >> 1);
            if seen.insert((from, axis)) && solid(from) != solid(from + along) {
                let mut around = [from - u - v, from - v, from, from - u];
                open.extend(around.iter().filter(|&&next| visited.insert(next)));
                if !solid(from) {
                    around.reverse();
                }
                quads.push(around.map(|next| {
                    let number = cells.len() as u32;
                    *cells.entry(next.to_array()).or_insert(number)
                }));
            }
        }
    }
    let mut positions = vec![Vec3::ZERO; cells.len()];
    cells
        .iter()
        .for_each(|(&corner, &number)| positions[number as usize] = place(corner.into()) + cell / 2.0);

    let normal = |point: Vec3| {
        Vec3::from(
            Vec3::AXES.map(|axis| distance(point + axis * 0.1 * cell) - distance(point - axis * 0.1 * cell)),
        )
        .normalize_or(Vec3::Y)
    };
    for _ in 0..8 {
        let mut sums = vec![glam::Vec4::ZERO; positions.len()];
        for quad in &quads {
            let middle = quad.iter().map(|&corner| positions[corner as usize]).sum::<Vec3>() / 4.0;
            quad.iter().for_each(|&corner| sums[corner as usize] += middle.extend(1.0));
        }
        let settled = |point: Vec3| {
            (0..2).fold(point, |point, _| {
                point - normal(point) * distance(point).clamp(-cell / 2.0, cell / 2.0)
            })
        };
        positions = sums.par_iter().map(|sum| settled(sum.truncate() / sum.w)).collect();
    }
    let span = |a: u32, b: u32| positions[a as usize].distance(positions[b as usize]);
    let triangles = quads
        .iter()
        .flat_map(
            |&[a, b, c, d]| {
                if span(a, c) < span(b, d) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
            },
        )
        .collect();
    let colors = positions
        .par_iter()
        .map(|&point| {
            (paint(point, normal(point)) * 255.0).extend(255.0).to_array().map(|channel| channel as u8)
        })
        .collect();
    Mesh { positions, triangles, colors, ..Mesh::default() }
}

/// Adds `part` to `whole` as a shell of its own.
pub fn attach(whole: &mut Mesh, part: Mesh) {
    let first = whole.positions.len() as u32;
    whole.triangles.extend(part.triangles.iter().map(|triangle| triangle.map(|vertex| vertex + first)));
    whole.positions.extend(part.positions);
    whole.colors.extend(part.colors);
}

pub fn joints(rows: &[[f32; 3]]) -> Vec<Vec3> {
    rows.iter().map(|&row| row.into()).collect()
}
