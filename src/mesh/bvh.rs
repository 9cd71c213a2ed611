//! A bounding-volume hierarchy that follows the mesh as it is posed.
//!
//! Triangles are sorted along a Morton curve and boxed in runs, level upon level. A surface-area
//! tree traces faster, but takes several times as long to build, and withy casts few rays per build.

use super::{Bounds, corners};
use glam::{Affine3A, DVec3, Vec3};
use rayon::prelude::*;

const FAN_OUT: usize = 8;

/// A half-line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Its direction; distances along it are in multiples of this.
    pub direction: Vec3,
}

impl Ray {
    /// The point `distance` along it.
    pub fn at(self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The same ray in another space. Distances along it keep their values.
    pub fn transformed(self, transform: Affine3A) -> Self {
        Self {
            origin: transform.transform_point3(self.origin),
            direction: transform.transform_vector3(self.direction),
        }
    }
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// How far along the ray.
    pub distance: f32,
    /// The triangle's vertices.
    pub vertices: [u32; 3],
    /// Their barycentric weights.
    pub weights: Vec3,
}

impl Hit {
    /// The same place on the surface with its vertices at `positions`.
    pub fn on(&self, positions: &[Vec3]) -> Vec3 {
        let [a, b, c] = corners(positions, self.vertices);
        a + (b - a) * self.weights.y + (c - a) * self.weights.z
    }

    /// The corner that weighs most.
    pub fn nearest_vertex(&self) -> u32 {
        self.vertices[self.weights.max_position()]
    }
}

/// Boxes over a mesh's triangles. Queries take the positions that it was last fitted to.
#[derive(Clone, Debug)]
pub struct Bvh {
    triangles: Vec<[u32; 3]>,
    /// `levels[0]` boxes runs of triangles; each further level boxes runs of the one before.
    levels: Vec<Vec<Bounds>>,
}

impl Bvh {
    /// Builds it over `triangles`.
    pub fn new(positions: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let bounds: Bounds = positions.iter().copied().collect();
        let cells_per_unit = 1023.0 / (bounds.max - bounds.min).max_element().max(f32::MIN_POSITIVE);
        let mut keys: Vec<u64> = (triangles.par_iter().enumerate())
            .map(|(index, &triangle)| {
                let [a, b, c] = corners(positions, triangle);
                let cell = (((a + b + c) / 3.0 - bounds.min) * cells_per_unit).as_uvec3();
                u64::from(spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << 32 | index as u64
            })
            .collect();
        keys.par_sort_unstable();
        let triangles = keys.par_iter().map(|&key| triangles[key as u32 as usize]).collect();
        let mut bvh = Self { triangles, levels: Vec::new() };
        bvh.refit(positions);
        bvh
    }

    /// Fits the boxes to moved vertices.
    pub fn refit(&mut self, positions: &[Vec3]) {
        let boxed = |run: &[[u32; 3]]| run.as_flattened().iter().map(|&v| positions[v as usize]).collect();
        let mut level: Vec<Bounds> = self.triangles.par_chunks(FAN_OUT).map(boxed).collect();
        self.levels.clear();
        while level.len() > 1 {
            let above =
                level.chunks(FAN_OUT).map(|run| run.iter().copied().fold(Bounds::EMPTY, Bounds::union));
            let above = above.collect();
            self.levels.push(std::mem::replace(&mut level, above));
        }
        self.levels.push(level);
    }

    /// The box around everything.
    pub fn bounds(&self) -> Bounds {
        self.levels.last().and_then(|top| top.first()).copied().unwrap_or(Bounds::EMPTY)
    }

    /// Calls `found` for each triangle whose boxes all pass `enter`.
    pub fn visit(&self, enter: impl Fn(Bounds) -> bool, mut found: impl FnMut([u32; 3])) {
        let mut stack = vec![(self.levels.len() - 1, 0)];
        while let Some((level, node)) = stack.pop() {
            if self.levels[level].get(node).is_some_and(|&bounds| enter(bounds)) {
                let children = node * FAN_OUT..(node + 1) * FAN_OUT;
                match level {
                    0 => children.filter_map(|child| self.triangles.get(child)).for_each(|&t| found(t)),
                    _ => stack.extend(children.map(|child| (level - 1, child))),
                }
            }
        }
    }

    /// Every crossing of the surface, nearest first. One through an edge or a vertex counts once.
    pub fn cast(&self, positions: &[Vec3], ray: Ray) -> Vec<Hit> {
        let slack = 1e-6 * (self.bounds().size() + ray.origin.abs().max_element());
        let inverse = ray.direction.recip().clamp(Vec3::splat(-1e30), Vec3::splat(1e30));
        let mut hits = Vec::new();
        self.visit(
            |bounds| {
                let (a, b) = (
                    (bounds.min - slack - ray.origin) * inverse,
                    (bounds.max + slack - ray.origin) * inverse,
                );
                a.min(b).max_element().max(0.0) <= a.max(b).min_element()
            },
            |triangle| hits.extend(cross(ray, positions, triangle)),
        );
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        hits.dedup_by(|next, kept| (next.distance - kept.distance) * ray.direction.length() <= slack);
        hits
    }

    /// The place on the surface nearest to `point`.
    pub fn nearest(&self, positions: &[Vec3], point: Vec3) -> Option<Hit> {
        let mut best: Option<Hit> = None;
        let mut open = std::collections::BinaryHeap::from([(std::cmp::Reverse(0), self.levels.len() - 1, 0)]);
        while let Some((std::cmp::Reverse(gap), level, node)) = open.pop() {
            if best.is_some_and(|best| best.distance <= f32::from_bits(gap)) {
                break;
            }
            for child in node * FAN_OUT..(node + 1) * FAN_OUT {
                if level > 0 {
                    let gap =
                        self.levels[level - 1].get(child).map(|bounds| bounds.distance(point).to_bits());
                    open.extend(gap.map(|gap| (std::cmp::Reverse(gap), level - 1, child)));
                } else if let Some(&triangle) = self.triangles.get(child) {
                    let hit = nearest_on(positions, triangle, point);
                    best = best.filter(|best| best.distance <= hit.distance).or(Some(hit));
                }
            }
        }
        best
    }
}

/// Puts two zero bits after each of the ten low bits.
fn spread(mut bits: u32) -> u32 {
    for (shift, mask) in [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)] {
        bits = (bits | bits << shift) & mask;
    }
    bits
}

/// Neighbours compute the same number, negated, for the edge that they share, so no ray slips between.
fn cross(ray: Ray, positions: &[Vec3], vertices: [u32; 3]) -> Option<Hit> {
    let direction = ray.direction.as_dvec3();
    let [a, b, c] = corners(positions, vertices).map(|corner| corner.as_dvec3() - ray.origin.as_dvec3());
    let sides = DVec3::new(direction.dot(b.cross(c)), direction.dot(c.cross(a)), direction.dot(a.cross(b)));
    let weights = sides / sides.element_sum();
    let distance =
        (a * weights.x + b * weights.y + c * weights.z).dot(direction) / direction.length_squared();
    (weights.cmpge(DVec3::ZERO).all() && distance > 0.0).then(|| Hit {
        distance: distance as f32,
        vertices,
        weights: weights.as_vec3(),
    })
}

fn nearest_on(positions: &[Vec3], vertices: [u32; 3], point: Vec3) -> Hit {
    let points = corners(positions, vertices).map(|corner| (corner - point).as_dvec3());
    let [a, b, c] = points;
    let normal = (b - a).cross(c - a);
    let inner = DVec3::new(normal.dot(b.cross(c)), normal.dot(c.cross(a)), normal.dot(a.cross(b)))
        / normal.length_squared();
    let on_edges = [(0, 1), (1, 2), (2, 0)].map(|(from, to)| {
        let edge = points[to] - points[from];
        let share = (-points[from].dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        DVec3::AXES[from].lerp(DVec3::AXES[to], share)
    });
    let hit = |w: DVec3| Hit {
        distance: (a * w.x + b * w.y + c * w.z).length() as f32,
        vertices,
        weights: w.as_vec3(),
    };
    if inner.cmpge(DVec3::ZERO).all() {
        return hit(inner);
    }
    let [first, second, third] = on_edges.map(hit);
    [second, third]
        .into_iter()
        .fold(first, |best, next| if next.distance < best.distance { next } else { best })
}

#[test]
fn a_ray_through_shared_edges_crosses_a_cube_twice() {
    let cube = super::shapes::cuboid(Vec3::ZERO, Vec3::ONE);
    let bvh = Bvh::new(&cube.positions, &cube.triangles);
    // The middle of a face lies on its diagonal.
    let hits = bvh.cast(&cube.positions, Ray { origin: Vec3::new(0.5, 0.5, -1.0), direction: Vec3::Z });
    assert_eq!(hits.iter().map(|hit| hit.distance).collect::<Vec<_>>(), [1.0, 2.0]);
    let nearest = bvh.nearest(&cube.positions, Vec3::new(0.25, 3.0, 0.5)).unwrap();
    assert_eq!((nearest.distance, nearest.on(&cube.positions)), (2.0, Vec3::new(0.25, 1.0, 0.5)));
}
