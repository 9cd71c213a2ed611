//! What the user has marked is kept to the very point, and the skin around it gives way.

use super::Figure;
use super::survey::Wish;
use super::transfer::{Scratch, Transfer};
use super::weights::{Hold, Sample, Weights};
use crate::mesh::Surface;
use crate::rig::{Area, potential};
use glam::{Mat3, Vec3, Vec4};
use rayon::prelude::*;

/// The skin gives way over this many times the step that a turn of a radian would otherwise leave.
const EASING: f32 = 2.0;

/// The mesh's holds, with the marks kept.
pub struct Marked<'a> {
    surface: &'a Surface,
    holds: Vec<Hold>,
    /// The points of all rigid areas.
    pub rigid: Vec<u32>,
}

impl<'a> Marked<'a> {
    /// None if nothing is marked.
    pub fn new(figure: &'a Figure, transfer: &Transfer, rigid: &[Area]) -> Option<Self> {
        let surface = figure.surface;
        if rigid.is_empty() && figure.surveys.iter().all(|survey| !survey.wishes.contains(&Wish::Refused)) {
            return None;
        }
        let hold =
            |scratch: &mut Scratch, point: u32| transfer.at(point, surface.position(point), scratch).hold;
        let mut holds: Vec<Hold> =
            (0..surface.point_of.len() as u32).into_par_iter().map_init(Scratch::default, hold).collect();
        keep_regions(figure, &mut holds);
        let rigid = keep_rigid(figure, rigid, &mut holds);
        Some(Self { surface, holds, rigid })
    }

    /// The planes that the transfer has know nothing of the marks, so gradients are taken from the mesh.
    pub fn at(&self, point: u32) -> Sample {
        let hold = self.holds[point as usize];
        let weights_at = |other: u32| {
            Vec4::from(hold.weights.bones.map(|bone| self.holds[other as usize].weights.of(bone)))
        };
        let here = self.surface.position(point);
        let anchor_at = |other: u32| {
            (self.surface.position(other) - here + self.holds[other as usize].to_anchor).extend(0.0)
        };
        let [x, y, z, _] = self.surface.gradients(point, anchor_at);
        let anchor_gradients =
            if hold.to_anchor == Vec3::ZERO { Mat3::IDENTITY } else { Mat3::from_cols(x, y, z) };
        Sample { hold, weight_gradients: self.surface.gradients(point, weights_at), anchor_gradients }
    }
}

/// Takes each limb's bones off the points that were refused to it.
fn keep_regions(figure: &Figure, holds: &mut [Hold]) {
    for (limb, survey) in figure.armature.limbs.iter().zip(&figure.surveys).rev() {
        let is_refused = |&point: &u32| survey.wishes[point as usize] == Wish::Refused;
        if limb.is_fixed {
            let own = limb.bones.start as u32;
            for (hold, &wish) in holds.iter_mut().zip(&survey.wishes) {
                let others = hold.weights.iter().filter(|&(bone, _)| bone != own);
                match wish {
                    Wish::Added => hold.weights = Weights::alone(own),
                    Wish::Refused if others.clone().next().is_some() && hold.weights.of(own) > 0.0 => {
                        hold.weights = Weights::summed(others)
                    }
                    _ => {}
                }
            }
        } else if survey.wishes.contains(&Wish::Refused) {
            let unheld =
                |bone: u32| if limb.bones.contains(&(bone as usize)) { limb.seat[0].bone } else { bone };
            let without_limb = |hold: Hold, _| match hold.weights.iter().any(|(bone, _)| unheld(bone) != bone)
            {
                true => Hold {
                    weights: Weights::summed(
                        hold.weights.iter().map(|(bone, weight)| (unheld(bone), weight)),
                    ),
                    ..hold
                },
                false => hold,
            };
            impose(
                figure,
                &figure.surface.points().filter(is_refused).collect::<Vec<_>>(),
                without_limb,
                holds,
            );
        }
    }
}

/// Gives all of each area the same weights and anchor. Returns the points of them all.
fn keep_rigid(figure: &Figure, areas: &[Area], holds: &mut [Hold]) -> Vec<u32> {
    let proxy = figure.proxy;
    let mut all = Vec::new();
    for points in areas.iter().map(|area| area.points(figure.surface)).filter(|points| !points.is_empty()) {
        let area_at = |point: u32| {
            let node = proxy.node_of[point as usize];
            proxy.nodes[node as usize].area / proxy.members(node).len() as f32
        };
        // Any blend would change its shape a little, so it goes with the bone that has most of it.
        let mean = Weights::mean(points.iter().map(|&point| (holds[point as usize].weights, area_at(point))));
        let weights = Weights::alone(mean.bones[0]);
        let anchors = points.iter().map(|&point| {
            (figure.surface.position(point) + holds[point as usize].to_anchor).as_dvec3().extend(1.0)
                * f64::from(area_at(point))
        });
        let sum: glam::DVec4 = anchors.sum();
        let anchor = (sum.truncate() / sum.w).as_vec3();
        impose(figure, &points, |_, position| Hold { weights, to_anchor: anchor - position }, holds);
        all.extend(points);
    }
    all
}

/// Makes the hold at each of `points` the one that is `wanted` for it and its position, and eases those around.
fn impose(figure: &Figure, points: &[u32], wanted: impl Fn(Hold, Vec3) -> Hold, holds: &mut [Hold]) {
    let surface = figure.surface;
    let wanted_at = |holds: &[Hold], point: u32| wanted(holds[point as usize], surface.position(point));
    let mut is_marked = vec![false; holds.len()];
    points.iter().for_each(|&point| is_marked[point as usize] = true);
    let on_border = |&point: &u32| surface.neighbours(point).any(|other| !is_marked[other as usize]);
    let steps: Vec<(u32, f32)> = (points.iter().copied().filter(on_border))
        .map(|point| {
            (point, step(figure, holds[point as usize], wanted_at(holds, point), surface.position(point)))
        })
        .filter(|&(_, step)| step > 0.0)
        .collect();
    let margin = EASING * steps.iter().map(|&(_, step)| step).fold(0.0, f32::max);
    let around = surface
        .march(steps.iter().map(|&(point, _)| (point, 0.0)), margin, |point| !is_marked[point as usize]);
    for reached in around.into_iter().filter(|reached| !is_marked[reached.point as usize]) {
        let share = potential(reached.distance / margin);
        let (now, eased) = (holds[reached.point as usize], wanted_at(holds, reached.point));
        holds[reached.point as usize] = Hold {
            weights: Weights::mean([(now.weights, 1.0 - share), (eased.weights, share)]),
            to_anchor: now.to_anchor.lerp(eased.to_anchor, share),
        };
    }
    points.iter().for_each(|&point| holds[point as usize] = wanted_at(holds, point));
}

/// About how far apart two holds would take `position` in a turn of a radian.
fn step(figure: &Figure, from: Hold, to: Hold, position: Vec3) -> f32 {
    // The deeper bone has the higher number, and it is its joint that lies between the two.
    let bones = from.weights.iter().chain(to.weights.iter()).map(|(bone, _)| bone);
    let change = |bone: u32| (from.weights.of(bone) - to.weights.of(bone)).abs();
    let Some(deepest) = bones.clone().filter(|&bone| change(bone) > 0.0).max() else {
        return slide(figure, from, to);
    };
    let lever = figure.segments[deepest as usize].start.distance(position);
    (bones.map(change).fold(0.0, f32::max) * lever).max(slide(figure, from, to))
}

/// How much the arc length differs between two holds.
fn slide(figure: &Figure, from: Hold, to: Hold) -> f32 {
    0.5 * (to.to_anchor - from.to_anchor).dot(figure.segments[from.weights.bones[0] as usize].direction).abs()
}
