//! The curved ops: scale, twist, bend, rotate and move, which act along a limb's arc length.
//!
//! All here is in coordinates from the limb's root. `shaders/deform.wgsl` is this file's twin.

use crate::rig::potential::{ramp, ramp_slope};
use crate::rig::{CenterLine, Limb, LimbPose};
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};
use std::f32::consts::PI;

/// The steps in which a bent centre line is integrated.
const STATIONS: usize = 32;
/// A section that is pushed back on itself keeps this much of its old tangent, so that it does not flip over.
const LEAST_FORWARD: f32 = 0.1;

/// The curved ops of one limb. `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Curve {
    pub scale: Vec3,
    pub twist: f32,
    pub bend: Vec3,
    pub rim: f32,
    pub rotate: Vec3,
    pub length: f32,
    pub shift: Vec3,
    first_station: u32,
    first_joint: u32,
    joint_count: u32,
    /// Not zero if an op needs the centre line. The wind, which only rotates, does not.
    pub follows_line: u32,
    padding: u32,
}

/// How far a bend has taken the centre line from where it was, and the change in that over one step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Station {
    drift: Vec4,
    slope: Vec4,
}

/// The motion of one section: it takes p to `to + rotation * stretch * (p - from)`.
#[derive(Clone, Copy)]
pub struct Frame {
    from: Vec3,
    to: Vec3,
    pub rotation: Quat,
    /// The section's own axes at rest, and the stretch along them.
    axes: Quat,
    factors: Vec3,
}

impl Frame {
    pub const STILL: Self = Self {
        from: Vec3::ZERO,
        to: Vec3::ZERO,
        rotation: Quat::IDENTITY,
        axes: Quat::IDENTITY,
        factors: Vec3::ONE,
    };

    #[inline]
    pub fn affine(&self) -> Affine3A {
        let mut matrix3 = Mat3A::from_quat(self.rotation);
        if self.factors != Vec3::ONE {
            let axes = Mat3A::from_quat(self.axes);
            matrix3 *= axes * Mat3A::from_diagonal(self.factors) * axes.transpose();
        }
        Affine3A { matrix3, translation: Vec3A::from(self.to) - matrix3 * Vec3A::from(self.from) }
    }

    /// Follows it by a rotation about the origin and a shift.
    #[inline]
    pub fn then(self, rotation: Quat, shift: Vec3) -> Self {
        Self { to: rotation * self.to + shift, rotation: rotation * self.rotation, ..self }
    }
}

/// The quaternion for `share` of a rotation vector. Its sign changes with each full circle, and never jumps.
///
/// Graphics cards promise their sine to three digits only, so both deformers use these series.
#[inline]
pub fn partial_rotation(rotation: Vec3, share: f32) -> Quat {
    let angle = rotation.length().max(1e-20);
    let half = 0.5 * share * angle;
    let circles = (half / PI + 0.5) as i32;
    let x = half - PI * circles as f32;
    let s = x * x;
    let sine = x
        * (1.0
            - s * (1.0 / 6.0
                - s * (1.0 / 120.0 - s * (1.0 / 5040.0 - s * (1.0 / 362_880.0 - s / 39_916_800.0)))));
    let cosine = 1.0
        - s * (0.5
            - s * (1.0 / 24.0
                - s * (1.0 / 720.0 - s * (1.0 / 40_320.0 - s * (1.0 / 3_628_800.0 - s / 479_001_600.0)))));
    Quat::from_vec4((rotation * (sine / angle)).extend(cosine) * if circles % 2 == 0 { 1.0 } else { -1.0 })
}

impl Curve {
    /// The ops of `posed`, with the wind's `sway`. A bend adds what it needs to `stations`.
    pub fn new(
        limb: &Limb,
        line: CenterLine,
        posed: &LimbPose,
        sway: Vec3,
        stations: &mut Vec<Station>,
    ) -> Self {
        let follows_line =
            posed.scale != Vec3::ONE || posed.twist != 0.0 || [posed.bend, posed.shift] != [Vec3::ZERO; 2];
        let curve = Self {
            scale: posed.scale,
            twist: posed.twist,
            bend: posed.bend,
            rim: limb.rim,
            rotate: posed.rotate + sway,
            length: line.length(),
            shift: posed.shift,
            first_station: stations.len() as u32,
            first_joint: limb.joints.start as u32,
            joint_count: limb.joints.len() as u32,
            follows_line: follows_line.into(),
            padding: 0,
        };
        if curve.bend != Vec3::ZERO {
            curve.integrate_bend(line, stations);
        }
        curve
    }

    /// Where its limb's joints are among the armature's.
    #[inline]
    pub fn joints(&self) -> std::ops::Range<usize> {
        self.first_joint as usize..(self.first_joint + self.joint_count) as usize
    }

    #[inline]
    fn weight(&self, arc: f32) -> f32 {
        ramp(arc, self.rim, self.length)
    }

    /// Turning the tangents and adding them up keeps the line's length; turning its points would not.
    fn integrate_bend(&self, line: CenterLine, stations: &mut Vec<Station>) {
        let step = (self.length - self.rim) / STATIONS as f32;
        let slope = |station: f32| {
            let arc = self.rim + station * step;
            let weight = self.weight(arc);
            let (center, axes) = line.section(arc);
            let stretch = self.scale.z - 1.0;
            let velocity = axes * Vec3::Z * (1.0 + weight * stretch)
                + center * ramp_slope(arc, self.rim, self.length) * stretch;
            ((partial_rotation(self.bend, weight) * velocity - velocity) * step).extend(0.0)
        };
        let mut drift = Vec4::ZERO;
        for station in (0..=STATIONS).map(|station| station as f32) {
            stations.push(Station { drift, slope: slope(station) });
            drift += (slope(station) + 4.0 * slope(station + 0.5) + slope(station + 1.0)) / 6.0;
        }
    }

    /// How far the bend has taken the line at `arc`, on a cubic between two stations.
    #[inline]
    fn drift(&self, stations: &[Station], arc: f32) -> Vec3 {
        let at = ((arc - self.rim) / (self.length - self.rim)).max(0.0) * STATIONS as f32;
        let station = (at as usize).min(STATIONS - 1);
        let [a, b] = [0, 1].map(|next| stations[self.first_station as usize + station + next]);
        let u = at - station as f32;
        let v = 1.0 - u;
        let drift = (a.drift * (1.0 + 2.0 * u) + a.slope * u) * (v * v)
            + (b.drift * (1.0 + 2.0 * v) - b.slope * v) * (u * u);
        drift.truncate()
    }

    /// The section at `arc` after the ops that come before the turns: scale, twist and bend.
    #[inline]
    pub fn shaped(&self, line: CenterLine, stations: &[Station], arc: f32) -> Frame {
        if self.follows_line == 0 {
            return Frame::STILL;
        }
        let weight = self.weight(arc);
        let (center, axes) = line.section(arc);
        let factors = Vec3::ONE + (self.scale - 1.0) * weight;
        let mut frame = Frame { from: center, to: center * factors.z, axes, factors, ..Frame::STILL };
        if self.twist != 0.0 {
            frame.rotation = partial_rotation(axes * Vec3::Z * self.twist, weight);
        }
        if self.bend != Vec3::ZERO {
            frame.to += self.drift(stations, arc);
            frame.rotation = partial_rotation(self.bend, weight) * frame.rotation;
        }
        frame
    }

    /// Follows `frame` by the ops that come after the turns: the paper's rotation and translation.
    #[inline]
    pub fn displaced(&self, mut frame: Frame, arc: f32) -> Frame {
        if self.rotate != Vec3::ZERO {
            frame = frame.then(partial_rotation(self.rotate, self.weight(arc)), Vec3::ZERO);
        }
        if self.shift != Vec3::ZERO {
            frame.to += self.shift * self.weight(arc);
            // The rotation correction: the section turns to the tangent that the translation leaves.
            let old = frame.rotation * (frame.axes * Vec3::Z);
            let lean = self.shift * ramp_slope(arc, self.rim, self.length);
            let new = (lean + old * (LEAST_FORWARD - old.dot(lean)).max(1.0)).normalize();
            let correction = Quat::from_vec4(old.cross(new).extend(1.0 + old.dot(new))).normalize();
            frame.rotation = correction * frame.rotation;
        }
        frame
    }
}
