//! Holding a foot on the floor.
//!
//! Pinning the ankle would freeze the roll from heel to toe. Here the foot keeps its rotation, and moves so that
//! whichever point of its sole is lowest stays still.

use super::Steps;
use crate::motion::figure::{Figure, Leg, Placed};
use crate::motion::signal::{faded, mean, rise, runs};
use crate::rig::the_short_way;
use glam::{Quat, Vec3};
use std::ops::Range;

/// What holding a foot changed fades out over this long after it leaves the floor, and in before it lands.
pub const FADING_SECONDS: f32 = 0.25;
/// A planted foot that tilts by under the first angle lies flat; from the second on it tilts as it did. In radians.
const FLAT_TILTS: [f32; 2] = [0.06, 0.3];
/// One that swivels by less than this is held still. More is a turn on the spot.
const SWIVEL: f32 = 0.35;
/// A foot in the air clears the floor by this share of its leg's length, from this share of the fading on.
const CLEARANCE: f32 = 0.02;
const CLEARING_SHARE: f32 = 0.25;

/// How far the sole is above the floor.
pub fn clearance(figure: &Figure, leg: &Leg, ankle: Placed) -> f32 {
    ankle.head.dot(figure.up) - figure.floor - leg.ankle_height(ankle.rotation, figure.up)
}

/// `fade` is [`FADING_SECONDS`] in frames.
pub fn plant(figure: &Figure, leg: &Leg, steps: &mut Steps, fade: usize) {
    let count = steps.ankles.len();
    let mut moves = vec![None; count];
    let mut turns = vec![None; count];
    for stance in runs(&steps.is_planted) {
        for (frame, held) in stance.clone().zip(held(figure, leg, steps, stance)) {
            let ankle = steps.ankles[frame];
            moves[frame] = Some(held.head - ankle.head);
            turns[frame] = Some(the_short_way(held.rotation * ankle.rotation.conjugate()).to_scaled_axis());
        }
    }
    let planted: Vec<Option<f32>> =
        steps.is_planted.iter().map(|is_planted| is_planted.then_some(1.0)).collect();
    let nearness = faded(&planted, (fade as f32 * CLEARING_SHARE).ceil() as usize);
    let changes = faded(&moves, fade).into_iter().zip(faded(&turns, fade)).zip(nearness);
    let ever_stands = steps.is_planted.contains(&true);
    for (ankle, ((by, turn), nearness)) in steps.ankles.iter_mut().zip(changes) {
        *ankle = Placed { head: ankle.head + by, rotation: Quat::from_scaled_axis(turn) * ankle.rotation };
        let least = if ever_stands { CLEARANCE * leg.length * (1.0 - nearness).max(0.0) } else { 0.0 };
        ankle.head += figure.up * (least - clearance(figure, leg, *ankle)).max(0.0);
    }
}

/// The foot through one stance, as near to where it was as it can be without sliding.
fn held(figure: &Figure, leg: &Leg, steps: &Steps, stance: Range<usize>) -> Vec<Placed> {
    let up = figure.up;
    let drafted = &steps.ankles[stance];
    let rotations = steadied(drafted, steps.flat, up);
    let mut rolled = Vec3::ZERO;
    let mut way = vec![rolled];
    for pair in rotations.windows(2) {
        let pivot = leg.lowest(pair[0].lerp(pair[1], 0.5), up);
        rolled += pair[0] * pivot - pair[1] * pivot;
        way.push(rolled);
    }
    let start =
        mean(drafted.iter().zip(&way).map(|(ankle, &rolled)| ankle.head - rolled)).unwrap_or_default();
    let place = |(rolled, rotation): (Vec3, Quat)| Placed {
        head: (start + rolled).reject_from_normalized(up)
            + up * (figure.floor + leg.ankle_height(rotation, up)),
        rotation,
    };
    way.into_iter().zip(rotations).map(place).collect()
}

/// A planted foot's rotations, without the wobble that a capture has.
fn steadied(ankles: &[Placed], flat: Quat, up: Vec3) -> Vec<Quat> {
    let parts = |ankle: &Placed| {
        let rotation = ankle.rotation * flat.conjugate();
        let tilt = Quat::from_rotation_arc(up, (rotation * up).normalize());
        (tilt, tilt.conjugate() * rotation)
    };
    let first = parts(&ankles[0]).1;
    let swivel = |ankle: &Placed| the_short_way(parts(ankle).1 * first.conjugate()).to_scaled_axis().dot(up);
    let middle = mean(ankles.iter().map(swivel)).unwrap_or(0.0);
    let holds_still = ankles.iter().all(|ankle| (swivel(ankle) - middle).abs() < SWIVEL);
    let steady = |ankle: &Placed| {
        let (tilt, own_heading) = parts(ankle);
        let heading = if holds_still { Quat::from_axis_angle(up, middle) * first } else { own_heading };
        // The tilt goes with the foot, so that it rolls straight over its toes.
        let tilt = heading * own_heading.conjugate() * the_short_way(tilt).to_scaled_axis();
        Quat::from_scaled_axis(tilt * rise(tilt.length(), FLAT_TILTS[0], FLAT_TILTS[1])) * heading * flat
    };
    ankles.iter().map(steady).collect()
}
