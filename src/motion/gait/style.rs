//! The numbers of each pace, for each kind of body.
//!
//! Units cannot be trusted, so time does not follow a figure's size. In the tables, lengths are in legs and
//! angles in degrees; a [`Style`] has them in the model's units and in radians.

use super::{Gait, Pace};
use crate::motion::figure::{Figure, Leg};
use crate::motion::signal::mean;
use crate::rig::{BodyKind, Side};
use glam::FloatExt;

/// Four legs that are shorter than this share of the way between the hips and shoulders trot, as a lizard's do.
const SQUAT: f32 = 0.45;
/// A leg whose radius is over the first share of its length is stout, and at the second fully so. It would crumple
/// if it folded as far as a slim one, so it lifts and crouches by as little as this share.
const STOUT: [f32; 2] = [0.12, 0.22];
const LEAST_FOLDING: f32 = 0.55;
/// Its stride is this share of a slim one's.
const STOUT_STRIDE: f32 = 0.8;

/// In which order the feet land.
#[derive(Clone, Copy, PartialEq)]
pub enum Footfall {
    /// Left and right take turns, and so do neighbours on a side: a walk on two, a trot, an insect's tripods.
    Alternate,
    /// Hind, fore on the same side, and then the other side.
    Amble,
    /// Both hind, and then both fore.
    Gallop,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub pace: Pace,
    pub footfall: Footfall,
    /// Of one cycle.
    pub seconds: f32,
    /// The way that the body goes in that time.
    pub stride: f32,
    /// The share of it that a foot is on the floor.
    pub stance: f32,
    /// How high a foot is lifted.
    pub lift: f32,
    /// How far a foot's toe points down as it lands, as it leaves, and at most in the air.
    pub landing: f32,
    pub leaving: f32,
    pub trailing: f32,
    /// How far below standing the body is carried, and how far it goes up and aside from there.
    pub crouch: f32,
    pub bob: f32,
    pub sway: f32,
    /// How far it leans forward; and how far it pitches, turns and rolls to either side.
    pub lean: f32,
    pub pitch: f32,
    pub yaw: f32,
    pub roll: f32,
    /// How far arms swing, and how far the elbows are folded.
    pub arms: f32,
    pub elbows: f32,
    /// How far the neck nods, and the tail swings.
    pub nod: f32,
    pub tail: f32,
}

const IDLE: Style = Style {
    pace: Pace::Idle,
    footfall: Footfall::Alternate,
    seconds: 4.0,
    stride: 0.0,
    stance: 1.0,
    lift: 0.0,
    landing: 0.0,
    leaving: 0.0,
    trailing: 0.0,
    crouch: 0.008,
    bob: 0.004,
    sway: 0.018,
    lean: 0.0,
    pitch: 0.0,
    yaw: 1.5,
    roll: 1.2,
    arms: 2.0,
    elbows: 6.0,
    nod: 2.0,
    tail: 18.0,
};
const PERSON_WALK: Style = Style {
    pace: Pace::Walk,
    seconds: 1.1,
    stride: 1.55,
    stance: 0.6,
    lift: 0.05,
    landing: -18.0,
    leaving: 48.0,
    trailing: 58.0,
    crouch: 0.026,
    bob: 0.02,
    sway: 0.02,
    lean: 3.0,
    yaw: 6.0,
    roll: 3.0,
    arms: 19.0,
    elbows: 12.0,
    nod: 1.0,
    ..IDLE
};
const PERSON_RUN: Style = Style {
    pace: Pace::Run,
    seconds: 0.7,
    stride: 2.9,
    stance: 0.32,
    lift: 0.26,
    landing: -4.0,
    leaving: 58.0,
    trailing: 95.0,
    crouch: 0.045,
    bob: 0.042,
    sway: 0.008,
    lean: 10.0,
    yaw: 8.0,
    arms: 38.0,
    elbows: 78.0,
    nod: 1.5,
    ..PERSON_WALK
};
const TWO_LEGS_WALK: Style = Style {
    seconds: 1.2,
    stride: 1.3,
    lift: 0.13,
    landing: -6.0,
    leaving: 25.0,
    trailing: 50.0,
    crouch: 0.04,
    sway: 0.035,
    lean: 0.0,
    pitch: 1.0,
    arms: 7.0,
    elbows: 8.0,
    nod: 4.0,
    tail: 24.0,
    ..PERSON_WALK
};
const TWO_LEGS_RUN: Style = Style {
    pace: Pace::Run,
    seconds: 0.72,
    stride: 2.3,
    stance: 0.38,
    lift: 0.26,
    leaving: 35.0,
    trailing: 75.0,
    crouch: 0.07,
    bob: 0.04,
    sway: 0.02,
    lean: 6.0,
    pitch: 2.0,
    arms: 12.0,
    elbows: 25.0,
    ..TWO_LEGS_WALK
};
const FOUR_LEGS_WALK: Style = Style {
    footfall: Footfall::Amble,
    seconds: 1.1,
    stride: 1.25,
    stance: 0.64,
    lift: 0.085,
    landing: -6.0,
    leaving: 35.0,
    trailing: 75.0,
    crouch: 0.03,
    bob: 0.012,
    sway: 0.012,
    pitch: 1.0,
    yaw: 3.5,
    roll: 2.5,
    nod: 5.0,
    tail: 22.0,
    ..TWO_LEGS_WALK
};
const GALLOP: Style = Style {
    pace: Pace::Run,
    footfall: Footfall::Gallop,
    seconds: 0.56,
    stride: 3.2,
    stance: 0.28,
    lift: 0.24,
    leaving: 45.0,
    trailing: 105.0,
    crouch: 0.06,
    bob: 0.055,
    sway: 0.0,
    pitch: 6.0,
    yaw: 1.5,
    roll: 1.5,
    nod: 10.0,
    tail: 26.0,
    ..FOUR_LEGS_WALK
};
const TROT: Style = Style {
    pace: Pace::Run,
    footfall: Footfall::Alternate,
    seconds: 0.5,
    stride: 2.0,
    stance: 0.45,
    lift: 0.18,
    bob: 0.025,
    yaw: 8.0,
    ..FOUR_LEGS_WALK
};
const MANY_LEGS_WALK: Style = Style {
    footfall: Footfall::Alternate,
    seconds: 0.8,
    stride: 0.5,
    stance: 0.6,
    lift: 0.1,
    crouch: 0.0,
    bob: 0.008,
    sway: 0.008,
    yaw: 2.5,
    roll: 1.5,
    nod: 2.0,
    tail: 7.0,
    ..FOUR_LEGS_WALK
};
const MANY_LEGS_RUN: Style = Style {
    pace: Pace::Run,
    seconds: 0.4,
    stride: 0.8,
    stance: 0.48,
    lift: 0.14,
    bob: 0.014,
    ..MANY_LEGS_WALK
};

impl Style {
    pub fn new(figure: &Figure, gait: Gait) -> Self {
        let leg = figure.legs.iter().map(|leg| leg.length).fold(f32::MAX, f32::min);
        let hips =
            || figure.legs.iter().map(|leg| figure.heads[leg.bones.start].dot(figure.axes * glam::Vec3::Z));
        let body_length = hips().fold(f32::MIN, f32::max) - hips().fold(f32::MAX, f32::min);
        let radius =
            |leg: &Leg| figure.armature.center_line(leg.index).0[leg.bones.len() / 2].radius / leg.length;
        let radius = mean(figure.legs.iter().map(radius)).unwrap_or(0.0);
        let stoutness = f32::inverse_lerp(STOUT[0], STOUT[1], radius).clamp(0.0, 1.0);
        let [walk, run] = match figure.legs.len() {
            2 if figure.body.kind == BodyKind::Person => [PERSON_WALK, PERSON_RUN],
            2 => [TWO_LEGS_WALK, TWO_LEGS_RUN],
            4 => [FOUR_LEGS_WALK, if leg < SQUAT * body_length || stoutness == 1.0 { TROT } else { GALLOP }],
            _ => [MANY_LEGS_WALK, MANY_LEGS_RUN],
        };
        let style = [IDLE, walk, run][gait.pace as usize];
        // Short steps are low and calm.
        let vigour = if gait.pace == Pace::Idle { 1.0 } else { gait.stride };
        let folding = vigour * 1.0.lerp(LEAST_FOLDING, stoutness);
        let lively = gait.bounce * vigour;
        Self {
            seconds: style.seconds / gait.speed,
            stride: style.stride * leg * gait.stride * 1.0.lerp(STOUT_STRIDE, stoutness),
            lift: style.lift * leg * folding,
            landing: style.landing.to_radians() * vigour,
            leaving: style.leaving.to_radians() * folding.midpoint(vigour).min(1.0),
            trailing: style.trailing.to_radians() * folding.min(1.0),
            // The top of a livelier bob is no higher, or the feet would not reach the floor.
            crouch: (style.crouch * folding.midpoint(vigour) + style.bob * (lively - vigour).max(0.0)) * leg,
            bob: style.bob * leg * lively,
            sway: style.sway * leg * gait.bounce.sqrt(),
            lean: style.lean.to_radians() * vigour,
            pitch: style.pitch.to_radians() * lively,
            yaw: style.yaw.to_radians() * vigour,
            roll: style.roll.to_radians() * lively,
            arms: style.arms.to_radians() * vigour,
            elbows: style.elbows.to_radians(),
            nod: style.nod.to_radians() * lively,
            tail: style.tail.to_radians() * gait.bounce.midpoint(1.0),
            ..style
        }
    }

    /// The share of the cycle at which a foot lands. The hindmost left one lands at 0.
    pub fn landing_of(&self, figure: &Figure, leg: &Leg) -> f32 {
        /// Along a side, each of many legs lands a little after the one two behind it, which makes a ripple.
        const RIPPLE: f32 = 0.04;
        let from_behind = (figure.legs.len() / 2).saturating_sub(1 + figure.rank_of_leg(leg.index)) as f32;
        let is_right = f32::from(leg.side == Side::Right);
        match self.footfall {
            Footfall::Alternate if figure.legs.len() > 4 => 0.5 * is_right + (0.5 + RIPPLE) * from_behind,
            Footfall::Alternate => 0.5 * (is_right + from_behind),
            Footfall::Amble => 0.5 * is_right + 0.25 * from_behind,
            Footfall::Gallop => 0.13 * is_right + 0.36 * from_behind,
        }
    }

    /// How far through its swing a foot is at a share of the cycle. None while it stands.
    pub fn swing_of(&self, figure: &Figure, leg: &Leg, phase: f32) -> Option<f32> {
        let since_landing = (phase - self.landing_of(figure, leg)).rem_euclid(1.0);
        (since_landing > self.stance).then(|| (since_landing - self.stance) / (1.0 - self.stance))
    }
}
