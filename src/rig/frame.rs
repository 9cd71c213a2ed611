//! The rigid motion and stretch of a limb's section. `shaders/deform.wgsl` is this file's twin.

use super::Spine;
use super::posture::{PosedLimb, Posture, STATIONS, Turn};
use super::potential::{ramp, ramp_slope};
use glam::{Affine3A, Mat3, Quat, Vec3};
use std::f32::consts::PI;

/// Takes a point p to `to + rotation * stretch * (p - from)`.
#[derive(Clone, Copy)]
pub struct Frame {
    pub from: Vec3,
    pub to: Vec3,
    pub rotation: Quat,
    /// The axes of the stretch, and its factors.
    pub stretch: Option<(Quat, Vec3)>,
    /// Whether neighbouring sections move differently.
    pub varies: bool,
}

impl Frame {
    pub const STILL: Self =
        Self { from: Vec3::ZERO, to: Vec3::ZERO, rotation: Quat::IDENTITY, stretch: None, varies: false };

    #[inline]
    pub fn vector(&self, vector: Vec3) -> Vec3 {
        self.rotation
            * self.stretch.map_or(vector, |(axes, factors)| axes * (axes.conjugate() * vector * factors))
    }

    #[inline]
    pub fn point(&self, point: Vec3) -> Vec3 {
        self.to + self.vector(point - self.from)
    }

    pub fn affine(&self) -> Affine3A {
        let [x, y, z] = Vec3::AXES.map(|axis| self.vector(axis));
        Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), self.point(Vec3::ZERO))
    }

    /// Follows it by a rotation about the origin and a shift.
    #[inline]
    pub fn then(&mut self, rotation: Quat, shift: Vec3) {
        (self.to, self.rotation) = (rotation * self.to + shift, rotation * self.rotation);
    }
}

/// The quaternion, or its negative, for `share` of a rotation vector.
///
/// Graphics cards promise their sine to three digits only, so both deformers use these series.
#[inline]
pub fn partial_rotation(rotation: Vec3, share: f32) -> Quat {
    let angle = rotation.length().max(1e-20);
    let half = 0.5 * share * angle;
    let x = half - PI * (half / PI + 0.5) as i32 as f32;
    let s = x * x;
    let sine = x
        * (1.0
            - s * (1.0 / 6.0
                - s * (1.0 / 120.0 - s * (1.0 / 5040.0 - s * (1.0 / 362_880.0 - s / 39_916_800.0)))));
    let cosine = 1.0
        - s * (0.5
            - s * (1.0 / 24.0
                - s * (1.0 / 720.0 - s * (1.0 / 40_320.0 - s * (1.0 / 3_628_800.0 - s / 479_001_600.0)))));
    Quat::from_vec4((rotation * (sine / angle)).extend(cosine))
}

impl Posture {
    /// The frame of the section at `arc`, in coordinates from the limb's root. None if it is at rest.
    #[inline]
    pub(super) fn frame(&self, limb: &PosedLimb, spine: Spine, arc: f32) -> Option<Frame> {
        if arc <= limb.still_until {
            return None;
        }
        let arc = arc.min(limb.length);
        let swelling = self.turns_of(limb).iter().filter(|turn| arc > turn.ramp.start && arc < turn.ramp.end);
        let swell = swelling.fold(1.0, |swell, turn| {
            let weight = turn.ramp.weight(arc);
            swell + turn.swell * 4.0 * weight * (1.0 - weight)
        });
        let (mut frame, tangent) = self.shape(limb, spine, arc, swell);
        for turn in self.turns_of(limb).iter().rev() {
            if arc >= turn.settled_from {
                frame.then(turn.settled, turn.settled_shift);
                break;
            } else if arc > turn.ramp.start {
                let rotation = partial_rotation(turn.rotation, turn.ramp.weight(arc));
                frame.then(rotation, turn.pivot - rotation * turn.pivot);
                frame.varies = true;
            }
        }
        Some(displace(frame, limb, tangent, arc))
    }

    #[inline]
    pub(super) fn turns_of(&self, limb: &PosedLimb) -> &[Turn] {
        &self.turns[limb.first_turn as usize..][..limb.turn_count as usize]
    }

    /// The frame after scale, twist and bend, and the section's tangent at rest.
    #[inline]
    pub(super) fn shape(&self, limb: &PosedLimb, spine: Spine, arc: f32, swell: f32) -> (Frame, Vec3) {
        if limb.flags & PosedLimb::USES_SPINE == 0 && swell == 1.0 {
            return (Frame::STILL, Vec3::Z);
        }
        let weight = ramp(arc, limb.rim, limb.length);
        let (center, axes) = spine.section(arc);
        let tangent = axes * Vec3::Z;
        let mut frame = Frame { from: center, to: center, varies: arc < limb.length, ..Frame::STILL };
        if limb.scale != Vec3::ONE || swell != 1.0 {
            let factors = Vec3::ONE.lerp(limb.scale, weight) * Vec3::new(swell, swell, 1.0);
            (frame.to, frame.stretch) = (center * factors.z, Some((axes, factors)));
        }
        if limb.twist != 0.0 {
            frame.rotation = partial_rotation(tangent * limb.twist, weight);
        }
        if limb.bend != Vec3::ZERO {
            let at = ((arc - limb.rim) / (limb.length - limb.rim)).max(0.0) * STATIONS as f32;
            let station = (at as usize).min(STATIONS - 1);
            let [a, b] = [0, 1].map(|i| self.stations[limb.first_station as usize + station + i]);
            let (u, v) = (at - station as f32, 1.0 - (at - station as f32));
            let drift = (a.drift * (1.0 + 2.0 * u) + a.slope * u) * (v * v)
                + (b.drift * (1.0 + 2.0 * v) - b.slope * v) * (u * u);
            frame.to += drift.truncate();
            frame.rotation = partial_rotation(limb.bend, weight) * frame.rotation;
        }
        (frame, tangent)
    }
}

/// Follows `frame` by the paper's rotation and translation.
#[inline]
pub fn displace(mut frame: Frame, limb: &PosedLimb, tangent: Vec3, arc: f32) -> Frame {
    if limb.rotate != Vec3::ZERO {
        frame.then(partial_rotation(limb.rotate, ramp(arc, limb.rim, limb.length)), Vec3::ZERO);
        frame.varies |= arc < limb.length;
    }
    if limb.shift != Vec3::ZERO {
        frame.to += limb.shift * ramp(arc, limb.rim, limb.length);
        // The rotation correction. A section that is pushed back on itself must not flip over.
        let (old, lean) = (frame.rotation * tangent, limb.shift * ramp_slope(arc, limb.rim, limb.length));
        let new = (lean + old * (1.0 + (-0.9 - old.dot(lean)).max(0.0))).normalize();
        frame.rotation =
            Quat::from_vec4(old.cross(new).extend(1.0 + old.dot(new))).normalize() * frame.rotation;
    }
    frame
}
