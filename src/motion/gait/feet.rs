//! Where a foot is through a cycle: it lands on its heel, rolls onto its toe, and swings to the next print.

use super::Pace;
use super::style::Style;
use crate::motion::figure::{Figure, Leg, Placed};
use crate::motion::footing::Steps;
use crate::motion::signal::rise;
use crate::rig::{BodyKind, Role};
use glam::{FloatExt, Quat, Vec3};
use std::f32::consts::PI;

/// A foot is flat between these shares of its stance.
const FLAT: [f32; 2] = [0.16, 0.5];
/// Its toe trails furthest at this share of its swing.
const TRAILING: f32 = 0.25;
/// A hind foot trails by this share of what a forefoot does.
const HIND_TRAILING: f32 = 0.65;
/// It is highest at these shares of its swing, in a walk and in a person's run, whose heel kicks up behind.
const HIGHEST: f32 = 0.45;
const KICK: f32 = 0.36;
/// A person's prints are this share of the way from the middle to under the hips, at most.
const TRACK: f32 = 0.9;
/// They lie this share of a stance behind the hips, as the heel lifts and the leg reaches further back than ahead.
const TRAILING_PRINTS: f32 = 0.1;
/// A sole's heel and toe are among the points within this share of a leg's length of its bottom.
const SOLE_THICKNESS: f32 = 0.035;

/// Rises from 0 to 1 at `peak`, and falls to 0 again at 1.
pub fn hump(at: f32, peak: f32) -> f32 {
    let halfway = if at < peak { 0.5 * at / peak } else { 1.0 - 0.5 * (1.0 - at) / (1.0 - peak) };
    (PI * halfway).sin().max(0.0).powf(1.5)
}

pub fn steps(figure: &Figure, style: &Style, leg: &Leg, phases: &[f32]) -> Steps {
    let (up, left, forward) = (figure.up, figure.axes * Vec3::X, figure.axes * Vec3::Z);
    let standing = figure.standing_ankle(leg);
    let flat = standing.rotation;
    let at_rest = figure.heads[leg.bones.end - 1] + leg.spans[leg.spans.len() - 1];
    let skin = || leg.sole.points.iter().map(|&point| flat * (point - at_rest));
    let height = skin().map(|point| -point.dot(up)).fold(f32::MIN, f32::max);
    let home =
        home(figure, style, leg, standing.head).reject_from_normalized(up) + up * (figure.floor + height);
    let sole = || skin().filter(|point| point.dot(up) + height < SOLE_THICKNESS * leg.length);
    let farthest = |way: Vec3| sole().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way))).unwrap_or_default();
    let [heel, toe] = [-forward, forward].map(farthest);
    let is_hind = figure.role(leg.index) == Some(Role::Hindleg);
    let trailing = style.trailing * if is_hind { HIND_TRAILING } else { 1.0 };
    let highest =
        if figure.body.kind == BodyKind::Person && style.pace == Pace::Run { KICK } else { HIGHEST };

    let landing = style.landing_of(figure, leg);
    let ankle = |&phase: &f32| {
        let since_landing = (phase - landing).rem_euclid(1.0);
        let print = phase - since_landing + style.stance / 2.0;
        let (gone, lift, pitch) = match style.swing_of(figure, leg, phase) {
            None => {
                let stood = since_landing / style.stance;
                let rising = ((stood - FLAT[1]) / (1.0 - FLAT[1])).max(0.0);
                (
                    0.0,
                    0.0,
                    style.landing * (1.0 - rise(stood, 0.0, FLAT[0])) + style.leaving * rising * rising,
                )
            }
            Some(swung) => {
                let leaving = style.leaving.lerp(trailing, (0.5 * PI * (swung / TRAILING).min(1.0)).sin());
                (
                    rise(swung, 0.0, 1.0),
                    hump(swung, highest),
                    leaving.lerp(style.landing, rise(swung, TRAILING, 0.95)),
                )
            }
        };
        let pitched = Quat::from_axis_angle(left, if leg.foot.is_some() { pitch } else { 0.0 });
        let pivot = if pitch > 0.0 { toe } else { heel };
        let head =
            home + forward * style.stride * (print + gone) + up * style.lift * lift + pivot - pitched * pivot;
        Placed { head, rotation: pitched * flat }
    };
    Steps {
        ankles: phases.iter().map(ankle).collect(),
        is_planted: phases.iter().map(|&phase| style.swing_of(figure, leg, phase).is_none()).collect(),
        flat,
    }
}

/// Where the ankle is, against the body, in the middle of its stance.
fn home(figure: &Figure, style: &Style, leg: &Leg, standing: Vec3) -> Vec3 {
    /// An animal's foot comes this share of the way from where it stands to under its hip.
    const GATHERING: f32 = 0.5;
    /// A leg that sprawls is drawn in by this share, so that it has room to reach both ways.
    const DRAWN_IN: f32 = 0.12;
    let hip = figure.heads[leg.bones.start];
    let (left, forward) = (figure.axes * Vec3::X, figure.axes * Vec3::Z);
    match figure.body.kind {
        _ if style.pace == Pace::Idle => standing,
        BodyKind::Person => {
            let [aside, hip_aside] = [standing, hip].map(|point| (point - figure.body.center).dot(left));
            let narrowed = aside.abs().min(aside.abs().midpoint(TRACK * hip_aside.abs())).copysign(aside);
            standing
                + left * (narrowed - aside)
                + forward * ((hip - standing).dot(forward) - TRAILING_PRINTS * style.stride * style.stance)
        }
        BodyKind::ManyLegs => standing.lerp(hip, DRAWN_IN),
        _ => standing + forward * (hip - standing).dot(forward) * GATHERING,
    }
}
