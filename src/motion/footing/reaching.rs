//! Bending a leg so that its ankle is at a place.
//!
//! The puppet's solver weighs many wishes, and depends on the way that a drag came. A clip needs the least change
//! that is exact and the same for the same frame: the leg folds or opens by one number, and swings at the hip.

use crate::motion::figure::{Figure, Leg, Placed};
use crate::motion::signal::mean;
use glam::{DQuat, Quat, Vec3};

/// A leg opens to this share of its length, since a knee snaps through the last of it.
const STRAIGHTEST: f32 = 0.995;
/// No joint folds further than this, in radians.
const TIGHTEST: f32 = 2.75;
/// Joints fold in proportion to how far they are bent, plus this.
const EAGERNESS: f32 = 0.35;
/// A joint that a clip bends the other way by this much on average folds that way.
const CONTRARY: f32 = 0.15;
const HALVINGS: usize = 18;

/// How far a leg may reach, if it already reaches `now`.
pub fn longest(leg: &Leg, now: f32) -> f32 {
    now.max(STRAIGHTEST * leg.length)
}

/// The rotation vector from one direction to another.
fn bend(from: Vec3, to: Vec3) -> Vec3 {
    let across = from.cross(to);
    across.normalize_or_zero() * across.length().atan2(from.dot(to))
}

/// The axis about which each of a leg's joints folds in a clip, given the turns in its frames.
pub fn folds<'a>(leg: &Leg, frames: impl Iterator<Item = &'a [Quat]> + Clone) -> Vec<Vec3> {
    let fold = |(joint, &hinge): (usize, &Vec3)| {
        let before = leg.spans[joint.saturating_sub(1)];
        let bent =
            |turns: &[Quat]| bend(before, turns[leg.bones.start + joint] * leg.spans[joint]).dot(hinge);
        if mean(frames.clone().map(bent)).unwrap_or(0.0) < -CONTRARY { -hinge } else { hinge }
    };
    leg.hinges.iter().enumerate().map(fold).collect()
}

/// Changes a leg's `turns` so that its ankle and its foot are as `goal` has them, or as near as it gets.
pub fn reach(figure: &Figure, leg: &Leg, folds: &[Vec3], turns: &mut [Quat], shift: Vec3, goal: Placed) {
    let hip = figure.placed(leg.bones.start, turns, shift);
    let riding = hip.rotation * turns[leg.bones.start].conjugate();
    let own = &mut turns[leg.bones.clone()];
    // From the hip to the ankle, before the hip's turn, when each joint below that turns further by `change`.
    let chord = |own: &[Quat], change: &dyn Fn(usize) -> Vec3| {
        let below = |below: Vec3, joint: usize| {
            Quat::from_scaled_axis(change(joint)) * own[joint] * (leg.spans[joint] + below)
        };
        leg.spans[0] + (1..own.len()).rev().fold(Vec3::ZERO, below)
    };
    let now = chord(own, &|_| Vec3::ZERO).length();
    let wanted = goal.head.distance(hip.head).min(longest(leg, now));
    let bends: Vec<Vec3> = (0..own.len())
        .map(|joint| bend(leg.spans[joint.saturating_sub(1)], own[joint] * leg.spans[joint]))
        .collect();
    let most_bent = bends[1..].iter().map(|bend| bend.length()).fold(0.0, f32::max);
    let eagerness = |joint: usize| if Some(joint) == leg.stiff_joint { 0.0 } else { EAGERNESS };
    let full_change = |(joint, (bend, fold)): (usize, (&Vec3, &Vec3))| match wanted > now {
        true => -*bend,
        false => {
            *fold * (eagerness(joint) + bend.length()) / (EAGERNESS + most_bent)
                * (TIGHTEST - most_bent).max(0.0)
        }
    };
    let changes: Vec<Vec3> = bends.iter().zip(folds).enumerate().map(full_change).collect();
    let (mut least, mut most) = (0.0_f32, 1.0_f32);
    for _ in 0..HALVINGS {
        let share = least.midpoint(most);
        let is_short_of_it =
            (chord(own, &|joint| changes[joint] * share).length() < wanted) == (wanted > now);
        *(if is_short_of_it { &mut least } else { &mut most }) = share;
    }
    (1..own.len()).for_each(|joint| own[joint] = Quat::from_scaled_axis(changes[joint] * least) * own[joint]);

    let ways = [own[0] * chord(own, &|_| Vec3::ZERO), riding.conjugate() * (goal.head - hip.head)];
    // Doubles, because in floats a swing of under a thousandth of a radian counts as none.
    if let [Some(from), Some(to)] = ways.map(|way| way.as_dvec3().try_normalize()) {
        own[0] = DQuat::from_rotation_arc(from, to).as_quat() * own[0];
    }
    let shin = riding * own.iter().product::<Quat>();
    leg.foot.into_iter().for_each(|foot| turns[foot] = shin.conjugate() * goal.rotation);
}
