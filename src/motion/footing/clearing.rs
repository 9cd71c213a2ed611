//! Keeping the rest of the body out of the floor. Another figure's tail may be shorter, and its belly thinner.

use crate::motion::figure::Figure;
use crate::rig::Role;
use glam::{Quat, Vec3};

const ROUNDS: usize = 3;
/// A limb is lifted by at most this many radians a round.
const WIDEST_LIFT: f32 = 0.4;

/// The lowest point of a limb's skin.
fn lowest(figure: &Figure, index: usize, turns: &[Quat], shift: Vec3) -> Option<Vec3> {
    let by_height = |up: Vec3| move |a: &Vec3, b: &Vec3| a.dot(up).total_cmp(&b.dot(up));
    let of_bone = |bone: usize| {
        let placed = figure.placed(bone, turns, shift);
        let points = figure.puppet.extremes(bone).iter().copied();
        let point = points.min_by(by_height(placed.rotation.conjugate() * figure.up))?;
        Some(placed.head + placed.rotation * (point - figure.heads[bone]))
    };
    figure.armature.limbs[index].bones.clone().filter_map(of_bone).min_by(by_height(figure.up))
}

/// How far the spine's skin is under the floor.
pub fn trunk_depth(figure: &Figure, turns: &[Quat], shift: Vec3) -> f32 {
    let points =
        figure.limbs_that(|role| role == Role::Spine).filter_map(|spine| lowest(figure, spine, turns, shift));
    points.map(|point| figure.floor - point.dot(figure.up)).fold(0.0, f32::max)
}

/// Swings each tail, neck and arm up about its root, until it is out of the floor.
pub fn lift_ends(figure: &Figure, turns: &mut [Quat], shift: Vec3) {
    for index in figure.limbs_that(|role| matches!(role, Role::Tail | Role::Neck | Role::Arm)) {
        let first = figure.armature.limbs[index].bones.start;
        for _ in 0..ROUNDS {
            let is_under = |point: &Vec3| point.dot(figure.up) < figure.floor;
            let Some(point) = lowest(figure, index, turns, shift).filter(is_under) else { break };
            let root = figure.placed(first, turns, shift);
            let lever = (point - root.head).cross(figure.up);
            // What hangs straight down has no side to swing to, and so swings little.
            let leverage = lever.length_squared().max(0.25 * point.distance_squared(root.head));
            let lift =
                (lever * (figure.floor - point.dot(figure.up)) / leverage).clamp_length_max(WIDEST_LIFT);
            turns[first] *= Quat::from_scaled_axis(root.rotation.conjugate() * lift);
        }
    }
}
