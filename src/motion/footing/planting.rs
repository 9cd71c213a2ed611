//! Holding a foot on the floor.
//!
//! Pinning the ankle would freeze the roll from heel to toe. Here the foot keeps its rotation, and moves so that
//! whichever point of its sole is lowest stays still. Lengths are in legs.

use super::Steps;
use crate::motion::figure::{Figure, Leg, Placed};
use crate::motion::signal::{faded, mean, rise, runs};
use crate::rig::the_short_way;
use glam::{Quat, Vec3};
use rayon::prelude::*;

/// What holding a foot changed fades out over this long after it leaves the floor, and in before it lands.
pub const FADING_SECONDS: f32 = 0.2;
/// A planted foot that tilts by under the first angle lies flat; from the second on it tilts as it did. In radians.
const FLAT_TILTS: [f32; 2] = [0.06, 0.3];
/// One that swivels by less than this is held still. More is a turn on the spot.
const SWIVEL: f32 = 0.35;
/// A foot in the air is as far above the floor as it is from its print, up to this.
const CLEARANCE: f32 = 0.025;
/// A stance starts later or ends sooner where the foot would have to be dragged this far to its print.
const FARTHEST_HOLD: f32 = 0.075;

/// How a sole lies against its ankle in one frame.
#[derive(Clone, Copy)]
pub struct Touch {
    /// How far under the ankle its lowest point is.
    depth: f32,
    /// How far the ankle has to have gone over the floor since the first frame, for no lowest point to have slid.
    rolled: Vec3,
}

impl Touch {
    /// `turns` has the frames one after another.
    pub fn all(figure: &Figure, leg: &Leg, turns: &[Quat]) -> Vec<Self> {
        let up = figure.up;
        let sole = |turns: &[Quat]| {
            let placed: Vec<Placed> =
                leg.sole.bones.iter().map(|&bone| figure.placed(bone, turns, Vec3::ZERO)).collect();
            let ankle = figure.ankle(leg, turns, Vec3::ZERO).head;
            leg.sole.posed(&placed, &figure.heads).into_iter().map(|point| point - ankle).collect()
        };
        let soles: Vec<Vec<Vec3>> = turns.par_chunks(figure.heads.len()).map(sole).collect();
        let mut rolled = Vec3::ZERO;
        let touch = |frame: usize| {
            let pairs = soles[frame.saturating_sub(1)].iter().zip(&soles[frame]);
            let pivot = pairs.min_by(|a, b| (*a.0 + *a.1).dot(up).total_cmp(&(*b.0 + *b.1).dot(up)));
            rolled +=
                pivot.map_or(Vec3::ZERO, |(before, after)| (*before - *after).reject_from_normalized(up));
            Self { depth: soles[frame].iter().map(|point| -point.dot(up)).fold(f32::MIN, f32::max), rolled }
        };
        (0..soles.len()).map(touch).collect()
    }

    /// How far the sole is above the floor when the ankle is at a place.
    pub fn clearance(self, figure: &Figure, ankle: Vec3) -> f32 {
        ankle.dot(figure.up) - self.depth - figure.floor
    }

    /// What stays the same through a stance in which nothing slides.
    fn print(self, figure: &Figure, ankle: Vec3) -> Vec3 {
        (ankle - self.rolled).reject_from_normalized(figure.up)
    }
}

/// Takes the wobble that a capture has out of a planted foot's rotations. `fade` is [`FADING_SECONDS`] in frames.
pub fn steady(figure: &Figure, steps: &mut Steps, fade: usize) {
    let mut turns = vec![None; steps.ankles.len()];
    for stance in runs(&steps.is_planted) {
        for (frame, rotation) in stance.clone().zip(steadied(&steps.ankles[stance], steps.flat, figure.up)) {
            turns[frame] =
                Some(the_short_way(rotation * steps.ankles[frame].rotation.conjugate()).to_scaled_axis());
        }
    }
    for (ankle, turn) in steps.ankles.iter_mut().zip(faded(&turns, fade)) {
        ankle.rotation = Quat::from_scaled_axis(turn) * ankle.rotation;
    }
}

/// Shortens the stances that the leg could keep up only by losing its shape. Artists stretch a leg in a run.
pub fn release(figure: &Figure, leg: &Leg, steps: &mut Steps, touches: &[Touch]) {
    let print = |frame: usize| touches[frame].print(figure, steps.ankles[frame].head);
    for mut stance in runs(&steps.is_planted) {
        let mut sum: Vec3 = stance.clone().map(print).sum();
        while stance.len() > 2 {
            let drag = |&frame: &usize| {
                let gap = touches[frame].clearance(figure, steps.ankles[frame].head).max(0.0);
                gap.hypot(print(frame).distance(sum / stance.len() as f32)) / leg.length
            };
            // A clip's own first and last frames are no landing and no leaving.
            let ends =
                [stance.start, stance.end - 1].into_iter().filter(|&end| end > 0 && end + 1 < touches.len());
            let Some(worst) =
                ends.max_by(|a, b| drag(a).total_cmp(&drag(b))).filter(|end| drag(end) > FARTHEST_HOLD)
            else {
                break;
            };
            steps.is_planted[worst] = false;
            sum -= print(worst);
            stance = if worst == stance.start { worst + 1..stance.end } else { stance.start..worst };
        }
    }
}

/// The ankles, as near to their drafts as they can be with no sliding and no sinking.
pub fn planted(figure: &Figure, leg: &Leg, steps: &Steps, touches: &[Touch], fade: usize) -> Vec<Placed> {
    let print = |frame: usize| touches[frame].print(figure, steps.ankles[frame].head);
    let mut moves = vec![None; touches.len()];
    for stance in runs(&steps.is_planted) {
        let held = mean(stance.clone().map(print)).unwrap_or_default();
        for frame in stance {
            moves[frame] = Some(
                held - print(frame) - figure.up * touches[frame].clearance(figure, steps.ankles[frame].head),
            );
        }
    }
    let moved = |(ankle, by): (&Placed, Vec3)| Placed { head: ankle.head + by, ..*ankle };
    let mut ankles: Vec<Placed> = steps.ankles.iter().zip(faded(&moves, fade)).map(moved).collect();

    let is_in_air: Vec<bool> = steps.is_planted.iter().map(|is_planted| !is_planted).collect();
    let prints: Vec<Vec3> =
        touches.iter().zip(&ankles).map(|(touch, ankle)| touch.print(figure, ankle.head)).collect();
    for swing in runs(&is_in_air) {
        let about = [swing.start.checked_sub(1), Some(swing.end)].map(|frame| prints.get(frame?));
        for frame in swing {
            let away = about.iter().flatten().map(|print| print.distance(prints[frame])).reduce(f32::min);
            let least = away.unwrap_or(0.0).min(CLEARANCE * leg.length);
            let lift = least - touches[frame].clearance(figure, ankles[frame].head);
            ankles[frame].head += figure.up * lift.max(0.0);
        }
    }
    ankles
}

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
