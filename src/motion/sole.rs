//! The skin that a leg stands on.
//!
//! A heel shares its weight with the shin, so it does not go where a rigid foot would. What is held on the floor
//! is therefore the skin itself, blended as an engine blends it.

use super::figure::Placed;
use crate::rig::Rig;
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use std::ops::Range;

/// It is the skin's outermost points in so many directions round, at each of these slopes from straight down.
const HEADINGS: usize = 12;
const TILTS: [f32; 6] = [0.03, 0.15, 0.4, 0.8, 1.3, 1.9];
/// They are looked for within this share of the leg's length from its end, among about this many vertices.
const FOOT_REACH: f32 = 0.45;
const VERTICES: usize = 60_000;
/// A vertex that one bone has this much of goes with that bone alone.
const RIGID: f32 = 0.95;

pub struct Sole {
    /// At rest.
    pub points: Vec<Vec3>,
    /// The bones that move them.
    pub bones: Vec<usize>,
    /// Point by point, one for each of those.
    weights: Vec<f32>,
}

impl Sole {
    /// That of the skin which `bones` mostly move, near the joints `ends` of a leg of this `length`. With no such
    /// skin, it is the last of those joints.
    pub fn new(rig: &Rig, bones: &[Range<usize>], ends: &[Vec3], length: f32, up: Vec3) -> Self {
        let positions = &rig.mesh.positions;
        let is_of_foot = |&vertex: &usize| {
            let own = rig
                .skin
                .influences_of(vertex)
                .iter()
                .filter(|held| bones.iter().any(|own| own.contains(&(held.bone() as usize))));
            ends.iter().any(|end| end.distance(positions[vertex]) < FOOT_REACH * length)
                && own.map(|held| held.weight()).sum::<f32>() > 0.5
        };
        let some = (0..positions.len()).into_par_iter().step_by(positions.len() / VERTICES + 1);
        let foot: Vec<usize> = some.filter(is_of_foot).collect();
        let (across, along) = up.any_orthonormal_pair();
        let outermost = |foot: &[usize], nth: usize| {
            let heading = Vec2::from_angle(nth as f32 * std::f32::consts::TAU / HEADINGS as f32);
            let (out, down) = TILTS[nth / HEADINGS].sin_cos();
            let way = (across * heading.x + along * heading.y) * out - up * down;
            foot.iter().copied().max_by(|&a, &b| positions[a].dot(way).total_cmp(&positions[b].dot(way)))
        };
        // A heel that is lowest at rest may rise with the shin, and leave the foot to stand on what it hid.
        let is_rigid =
            |&vertex: &usize| rig.skin.influences_of(vertex).iter().any(|held| held.weight() > RIGID);
        let rigid: Vec<usize> = foot.iter().copied().filter(is_rigid).collect();
        let both = |nth: usize| [outermost(&foot, nth), outermost(&rigid, nth)];
        let mut vertices: Vec<usize> = (0..HEADINGS * TILTS.len()).flat_map(both).flatten().collect();
        vertices.sort_unstable();
        vertices.dedup();
        if vertices.is_empty() {
            return Self {
                points: vec![ends[ends.len() - 1]],
                bones: vec![bones[0].end - 1],
                weights: vec![1.0],
            };
        }
        let mut bones: Vec<usize> = vertices
            .iter()
            .flat_map(|&vertex| rig.skin.influences_of(vertex))
            .map(|held| held.bone() as usize)
            .collect();
        bones.sort_unstable();
        bones.dedup();
        let weight = |vertex: usize, bone: usize| {
            let all = rig.skin.influences_of(vertex);
            let own: f32 =
                all.iter().filter(|held| held.bone() as usize == bone).map(|held| held.weight()).sum();
            own / all.iter().map(|held| held.weight()).sum::<f32>()
        };
        let weights =
            vertices.iter().flat_map(|&vertex| bones.iter().map(move |&bone| weight(vertex, bone))).collect();
        Self { points: vertices.iter().map(|&vertex| positions[vertex]).collect(), bones, weights }
    }

    /// Its points, when its bones are `placed` so. `heads` has where each bone of the rig starts at rest.
    pub fn posed(&self, placed: &[Placed], heads: &[Vec3]) -> Vec<Vec3> {
        let blended = |(&point, weights): (&Vec3, &[f32])| {
            let parts = self.bones.iter().zip(placed).zip(weights).filter(|(_, weight)| **weight > 0.0);
            parts
                .map(|((&bone, placed), &weight)| {
                    (placed.head + placed.rotation * (point - heads[bone])) * weight
                })
                .sum()
        };
        self.points.iter().zip(self.weights.chunks(self.bones.len())).map(blended).collect()
    }
}
