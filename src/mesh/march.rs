//! Distance over the surface, by fast marching (Kimmel and Sethian, 1998).
//!
//! Summing edge lengths is simpler, but its level lines are ragged, and that shows as ripples in a bend.

use super::{Front, Surface};
use glam::Vec3;

/// A point that a march came to.
#[derive(Clone, Copy, Debug)]
pub struct Reached {
    /// Which.
    pub point: u32,
    /// Its distance from the nearest seed.
    pub distance: f32,
    /// The neighbour by which it was reached; a seed names itself.
    pub from: u32,
}

impl Surface {
    /// The points within `limit` of `seeds` (point, starting distance), nearest first, going only
    /// through those that `allowed` passes.
    pub fn march(
        &self,
        seeds: impl IntoIterator<Item = (u32, f32)>,
        limit: f32,
        allowed: impl Fn(u32) -> bool,
    ) -> Vec<Reached> {
        self.march_below(seeds, limit, |point| if allowed(point) { f32::INFINITY } else { f32::NAN })
    }

    /// The same, going only to points that it reaches sooner than their `ceiling`. NaN bars one.
    pub(crate) fn march_below(
        &self,
        seeds: impl IntoIterator<Item = (u32, f32)>,
        limit: f32,
        ceiling: impl Fn(u32) -> f32,
    ) -> Vec<Reached> {
        const SETTLED: u32 = u32::MAX;
        // (distance, the neighbour that offered it)
        let mut best = vec![(f32::INFINITY, 0); self.point_of.len()];
        let mut front = Front::default();
        for (point, distance) in seeds {
            if distance < best[point as usize].0 {
                best[point as usize] = (distance.abs(), point);
                front.push(distance.abs(), point);
            }
        }
        let mut reached = Vec::new();
        while let Some((_, point)) = front.pop() {
            let (distance, from) = best[point as usize];
            if distance > limit {
                break;
            }
            if from == SETTLED {
                continue;
            }
            best[point as usize].1 = SETTLED;
            reached.push(Reached { point, distance, from });
            let here = self.position(point);
            for &[a, b] in self.fan(point) {
                for (target, other) in [(a, b), (b, a)] {
                    if best[target as usize].1 == SETTLED || ceiling(target).is_nan() {
                        continue;
                    }
                    let step = self.position(target) - here;
                    let offer = distance
                        + match best[other as usize] {
                            (earlier, SETTLED) => {
                                across(step, self.position(other) - here, earlier - distance)
                            }
                            _ => step.length(),
                        };
                    if offer < best[target as usize].0.min(ceiling(target)) {
                        best[target as usize] = (offer, point);
                        front.push(offer, target);
                    }
                }
            }
        }
        reached
    }
}

/// How much later a straight front comes to `target` than to the origin, if it came to `other`
/// `lag` later. It must come through the edge between those two; else the way is along an edge.
fn across(target: Vec3, other: Vec3, lag: f32) -> f32 {
    let width = other.length();
    let (along, sine) = (target.dot(other) / width, lag / width);
    let height = (target.length_squared() - along * along).max(0.0).sqrt();
    let cosine = (1.0 - sine * sine).sqrt();
    let entry = along - height * sine / cosine;
    if (0.0..=width).contains(&entry) { (along * sine + height * cosine).max(0.0) } else { target.length() }
}

#[test]
fn distance_from_a_ring_runs_straight_along_a_tube() {
    let path: Vec<Vec3> = (0..=20).map(|i| Vec3::Z * i as f32).collect();
    let surface = Surface::new(super::shapes::tube(&path, 2.0, 12).into());
    let reached = surface.march((0..12).map(|point| (point, 0.0)), 10.5, |point| point < 12 * 21);
    assert_eq!(reached.len(), 12 * 11);
    assert!(reached.iter().all(|r| (r.distance - surface.position(r.point).z).abs() < 1e-3));
}
