//! How the body is carried through a cycle, and how the arms, the neck and the tail follow through.
//!
//! Rotations here are vectors in the figure's axes: a positive X tips it forward, Y turns it left, Z lifts its left.

use super::Pace;
use super::feet::hump;
use super::style::{Footfall, Style};
use crate::motion::figure::{Figure, ROOT};
use crate::rig::{BodyKind, Role};
use glam::{Quat, Vec3};
use std::f32::consts::TAU;

/// The tip of a tail lags its root by this share of a cycle, and a head its shoulders by this.
const TAIL_LAG: f32 = 0.4;
const NECK_LAG: f32 = 0.12;
/// A person's shoulders turn against the hips by this many times as much.
const COUNTER_TURN: f32 = 1.1;
/// In a gallop the back arches by this many times the body's pitch.
const ARCHING: f32 = 2.4;
/// A running animal's tail rises by this share of its droop, and its neck sinks by this share of its rise.
const STREAMING: f32 = 0.6;
const STRETCHING: f32 = 0.3;
/// In the air, a forefoot's knee folds by this many times the angle at which its toe trails.
const KNEE_ACTION: f32 = 0.8;
/// A hand whose skin reaches further than this share of its arm's length holds something. Its arm then swings and folds
/// by this share, so that a sword stays clear of the head.
const LADEN: f32 = 0.9;
const LADEN_SWING: f32 = 0.35;
/// How far the fingers are clenched at each pace.
const FISTS: [f32; 3] = [0.22, 0.28, 0.8];
/// In radians: how far a chest heaves with a breath, and how far an idle head looks aside.
const BREATH: f32 = 0.03;
const GLANCE: f32 = 0.2;

/// Goes from 1 at `peak` to −1 and back, `beats` times a cycle.
fn wave(phase: f32, beats: f32, peak: f32) -> f32 {
    (TAU * beats * (phase - peak)).cos()
}

pub struct Carriage<'a> {
    figure: &'a Figure<'a>,
    style: &'a Style,
    standing: Vec<Quat>,
    /// How many times a cycle the body bobs, and when it is first at its highest.
    beats: f32,
    top: f32,
}

impl<'a> Carriage<'a> {
    pub fn new(figure: &'a Figure, style: &'a Style) -> Self {
        let mut standing = figure.standing.clone();
        for hand in figure.puppet.hands() {
            figure.puppet.clench(&mut standing, hand, FISTS[style.pace as usize]);
        }
        // A walker vaults over a stiff leg, and a runner sinks into a spring.
        let (beats, top) = match (style.footfall, style.pace) {
            (Footfall::Gallop, _) => (1.0, 0.88),
            (_, Pace::Run) => (2.0, style.stance / 2.0 + 0.25),
            _ => (2.0, style.stance / 2.0),
        };
        Self { figure, style, standing: figure.turns_of(&standing), beats, top }
    }

    /// The root's shift, without the travel. `turns` are those at that phase.
    pub fn shift(&self, phase: f32, turns: &[Quat]) -> Vec3 {
        let style = self.style;
        let aside = style.sway * wave(phase, 1.0, style.stance / 2.0);
        let height = style.bob * wave(phase, self.beats, self.top) - style.crouch;
        // An animal pitches about its middle, which is ahead of its root.
        let turned = self.figure.middle(turns, Vec3::ZERO) - self.figure.middle(&self.standing, Vec3::ZERO);
        self.figure.standing.root.shift + self.figure.axes * Vec3::new(aside, height, 0.0) - turned
    }

    pub fn turns(&self, phase: f32) -> Vec<Quat> {
        let mut turns = self.standing.clone();
        let pelvis = self.pelvis(phase);
        let chest = self.chest(phase, pelvis);
        self.turn(&mut turns, ROOT, pelvis);
        for (index, limb) in self.figure.armature.limbs.iter().enumerate() {
            let mut spread = |rotation: &dyn Fn(f32) -> Vec3| {
                for (nth, bone) in limb.bones.clone().enumerate() {
                    let along = (nth as f32 + 0.5) / limb.bones.len() as f32;
                    self.turn(&mut turns, bone, rotation(along) / limb.bones.len() as f32);
                }
            };
            match self.figure.role(index) {
                Some(Role::Spine) => spread(&|_| chest - pelvis),
                Some(Role::Neck) => spread(&|along| self.neck(phase, along, chest)),
                Some(Role::Tail) => spread(&|along| self.tail(phase, along)),
                _ => {}
            }
            match self.figure.role(index) {
                Some(Role::Neck | Role::Tail) if self.style.pace == Pace::Run => {
                    self.stream(&mut turns, index)
                }
                Some(Role::Arm) => self.swing_arm(&mut turns, index, phase),
                Some(Role::Foreleg) => self.fold_knee(&mut turns, index, phase),
                _ => {}
            }
        }
        turns
    }

    /// Turns a bone further, about axes that it has as the figure stands.
    fn turn(&self, turns: &mut [Quat], bone: usize, rotation: Vec3) {
        let riding =
            self.figure.placed(bone, &self.standing, Vec3::ZERO).rotation * self.standing[bone].conjugate();
        turns[bone] = Quat::from_scaled_axis(riding.conjugate() * self.figure.axes * rotation) * turns[bone];
    }

    /// The hip that is ahead leads, and the one that bears the weight is higher.
    fn pelvis(&self, phase: f32) -> Vec3 {
        let style = self.style;
        let pitch = match style.footfall {
            // It is tucked under as the hind feet land, and the nose dips as the forefeet leave.
            Footfall::Gallop => {
                -style.pitch * (wave(phase, 1.0, 0.1) + 0.5 * ARCHING * wave(phase, 1.0, 0.92))
            }
            _ => style.pitch * wave(phase, 2.0, self.top + 0.25),
        };
        let roll = style.roll * wave(phase, 1.0, 0.35 * style.stance);
        Vec3::new(0.5 * style.lean + pitch, -style.yaw * wave(phase, 1.0, 0.0), roll)
    }

    /// The rotation of the top of the spine, in all.
    fn chest(&self, phase: f32, pelvis: Vec3) -> Vec3 {
        let style = self.style;
        let breath = if style.pace == Pace::Idle { -BREATH * wave(phase, 2.0, self.top) } else { 0.0 };
        match style.footfall {
            _ if self.figure.body.kind == BodyKind::Person => Vec3::new(
                1.3 * style.lean + breath,
                COUNTER_TURN * style.yaw * wave(phase, 1.0, 0.03),
                -0.6 * pelvis.z,
            ),
            Footfall::Gallop => pelvis.with_x(pelvis.x + ARCHING * style.pitch * wave(phase, 1.0, 0.92)),
            // The shoulders do what the hips did, when their own foot lands.
            Footfall::Amble => self.pelvis(phase - 0.25).with_x(-pelvis.x),
            Footfall::Alternate => {
                Vec3::new(pelvis.x + 0.5 * style.lean + 0.5 * breath, -0.6 * pelvis.y, 0.0)
            }
        }
    }

    /// The neck takes out the turning of the chest, so that the eyes stay on the way ahead, and nods late.
    fn neck(&self, phase: f32, along: f32, chest: Vec3) -> Vec3 {
        let style = self.style;
        let lowest = if style.footfall == Footfall::Gallop { 0.55 } else { self.top + 0.25 };
        let nod = style.nod * wave(phase, self.beats, lowest + NECK_LAG * along) * (3.0 - 4.0 * along);
        let glance = match style.pace {
            Pace::Idle => GLANCE * (wave(phase, 1.0, 0.3) - 0.2 * wave(phase, 3.0, 0.3)),
            _ => 0.0,
        };
        Vec3::new(nod, glance, 0.0) - chest * Vec3::new(0.7, 0.9, 0.9)
    }

    /// A wave runs down the tail and grows as it goes.
    fn tail(&self, phase: f32, along: f32) -> Vec3 {
        let style = self.style;
        let late = phase - TAIL_LAG * along;
        let [up_and_down, aside] = if style.footfall == Footfall::Gallop { [1.6, 0.3] } else { [0.4, 1.4] };
        let flick = -up_and_down * wave(phase - TAIL_LAG * along / self.beats, self.beats, self.top);
        let swing = aside * wave(late, 1.0, 0.1);
        // About both up and forward, it swings aside whether it hangs or sticks out.
        Vec3::new(flick, swing, -0.7 * swing) * style.tail * (0.6 + 0.8 * along)
    }

    /// A running animal stretches its neck out, and its tail streams behind.
    fn stream(&self, turns: &mut [Quat], index: usize) {
        let limb = &self.figure.armature.limbs[index];
        let chord = self.figure.armature.center_line(index).0[limb.bones.len()].offset;
        let slope = chord.normalize_or_zero().dot(self.figure.up).clamp(-1.0, 1.0).asin();
        match self.figure.role(index) {
            Some(Role::Tail) => self.turn(turns, limb.bones.start, Vec3::X * STREAMING * (-slope).max(0.0)),
            _ if self.figure.body.kind == BodyKind::Person => {}
            _ => {
                let sinking = Vec3::X * STRETCHING * slope.max(0.0);
                self.turn(turns, limb.bones.start, sinking);
                self.turn(turns, limb.bones.end - 1, -sinking);
            }
        }
    }

    /// An arm is back when the leg on its side is ahead. The forearm and the hand come later.
    fn swing_arm(&self, turns: &mut [Quat], index: usize, phase: f32) {
        let share = if self.style.pace == Pace::Run && self.is_laden(index) { LADEN_SWING } else { 1.0 };
        let style =
            Style { arms: self.style.arms * share.sqrt(), elbows: self.style.elbows * share, ..*self.style };
        let limb = &self.figure.armature.limbs[index];
        let sign = self.figure.side(index).sign();
        let back = |lag: f32| sign * wave(phase, 1.0, lag);
        // With a folded elbow the upper arm swings further back than ahead, and a little out.
        let swing = Vec3::new(style.arms * back(0.02) + 0.22 * style.elbows, 0.0, 0.0);
        self.turn(turns, limb.bones.start, swing);
        let elbow =
            (1..limb.bones.len()).find_map(|joint| Some((joint, self.figure.puppet.hinge(limb.id, joint)?)));
        if let Some((joint, hinge)) = elbow {
            let fold = style.elbows + 0.35 * style.arms * (0.6 - back(0.1));
            let bone = limb.bones.start + joint;
            turns[bone] = Quat::from_axis_angle(hinge.axis, fold.max(0.0)) * turns[bone];
        }
        if limb.bones.len() > 2 {
            self.turn(turns, limb.bones.end - 1, Vec3::X * 0.25 * style.arms * back(0.18));
        }
    }

    fn is_laden(&self, arm: usize) -> bool {
        let Figure { armature, puppet, heads, .. } = self.figure;
        let limb = &armature.limbs[arm];
        let wrist = heads[limb.bones.end - 1];
        let mut skin = (limb.bones.end - 1..limb.carries.end).flat_map(|bone| puppet.extremes(bone));
        skin.any(|point| point.distance(wrist) > LADEN * armature.center_line(arm).length())
    }

    /// A foreleg shortens in the air by its lowest joint, and on the floor by its elbow.
    fn fold_knee(&self, turns: &mut [Quat], index: usize, phase: f32) {
        let Some(leg) = self.figure.legs.iter().find(|leg| leg.index == index && leg.bones.len() > 2) else {
            return;
        };
        let fold = self.style.swing_of(self.figure, leg, phase).map_or(0.0, |swung| hump(swung, 0.4));
        let bone = leg.bones.end - 1;
        turns[bone] =
            Quat::from_axis_angle(leg.hinges[leg.bones.len() - 1], KNEE_ACTION * self.style.trailing * fold)
                * turns[bone];
    }
}
