//! A limb's spine: the line through its joints, with the corners rounded.

use super::Ramp;
use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};
use std::ops::Range;

/// A joint at rest. `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Joint {
    /// Its place, from the limb's root, so that a model far from the origin loses no precision.
    pub offset: Vec3,
    /// Its arc length from the root.
    pub arc: f32,
    /// The twist-free frame of the segment that leaves it; Z is the tangent.
    pub frame: Quat,
    /// The typical distance from here to the skin.
    pub radius: f32,
    /// The greatest such distance.
    pub girth: f32,
    /// How widely a turn here is spread; 1 is a knee.
    pub softness: f32,
    /// How far to each side the corner is rounded.
    pub rounding: f32,
    /// A turn by the rotation vector ω would add volume if the skin is off to one side of the joint.
    /// Narrowing the middle of its ramp by the share ω · `lopsidedness` takes that out again.
    pub lopsidedness: Vec3,
    /// How far past it a turn may be spread, as binding found from the skin. Where that is 0, as on a
    /// plant, a turn has the plain potential and goes by the radius.
    pub spread: f32,
}

impl Joint {
    /// Joints through `points`, each sized by `size(index)`: (radius, girth, softness).
    pub fn chain(points: &[Vec3], size: impl Fn(usize) -> (f32, f32, f32)) -> impl Iterator<Item = Self> {
        let segment = |i: usize| points.get(i + 1).map_or(Vec3::ZERO, |&next| next - points[i]);
        let tangent = segment(0).normalize_or(Vec3::Z);
        // The first axis across the limb is the model's X, or Y for a limb that runs along X.
        let across =
            if tangent.x.abs() < 0.8 { Vec3::X } else { Vec3::Y }.reject_from_normalized(tangent).normalize();
        let mut frame = Quat::from_mat3(&glam::Mat3::from_cols(across, tangent.cross(across), tangent));
        let (mut arc, mut before) = (0.0, 0.0_f32);
        (0..points.len()).map(move |i| {
            let after = segment(i).length();
            if after > 0.0 {
                frame = (Quat::from_rotation_arc((frame * Vec3::Z).normalize(), segment(i) / after) * frame)
                    .normalize();
            }
            let (radius, girth, softness) = size(i);
            let rounding = (before.min(after) / 2.0).min(2.0 * radius);
            let joint = Self {
                offset: points[i] - points[0],
                arc,
                frame,
                radius,
                girth,
                softness,
                rounding,
                lopsidedness: Vec3::ZERO,
                spread: 0.0,
            };
            (arc, before) = (arc + after, after);
            joint
        })
    }

    /// Joints with no sizes yet. A spine is needed to find those, so it starts out rounded as far as it can be.
    pub(super) fn draft(points: &[Vec3]) -> Vec<Self> {
        Self::chain(points, |_| (f32::INFINITY, 0.0, 1.0)).collect()
    }

    /// Rounds corners as far as the bones allow, since a twist about a tight one wrings the skin.
    pub(super) fn round_widely(joints: &mut [Self]) {
        let tip = joints.len() - 1;
        for at in 1..tip {
            // The first bone and the last have a corner at one end only.
            let room = |other: usize| {
                (joints[other].arc - joints[at].arc).abs()
                    / if other == 0 || other == tip { 1.0 } else { 2.0 }
            };
            joints[at].rounding = room(at - 1).min(room(at + 1)).min(3.0 * joints[at].radius);
        }
    }

    /// The direction of the segment that leaves it.
    #[inline]
    pub fn tangent(&self) -> Vec3 {
        self.frame * Vec3::Z
    }
}

/// Two or more joints, root first.
#[derive(Clone, Copy, Debug)]
pub struct Spine<'a>(pub &'a [Joint]);

impl Spine<'_> {
    /// From root to tip.
    pub fn length(self) -> f32 {
        self.0[self.0.len() - 1].arc
    }

    /// The centre (from the root) and the frame of the section at `arc`.
    #[inline]
    pub fn section(self, arc: f32) -> (Vec3, Quat) {
        let joints = self.0;
        let mut at = 0;
        while at + 2 < joints.len() && arc > joints[at + 1].arc - joints[at + 1].rounding {
            at += 1;
        }
        let joint = &joints[at];
        let past = arc - joint.arc;
        if at == 0 || past >= joint.rounding {
            return (joint.offset + joint.tangent() * past, joint.frame);
        }
        let (before, u) = (&joints[at - 1], 0.5 + 0.5 * past / joint.rounding);
        let bow = joint.tangent() * (u * u) - before.tangent() * ((1.0 - u) * (1.0 - u));
        (joint.offset + bow * joint.rounding, (before.frame * (1.0 - u) + joint.frame * u).normalize())
    }

    /// The arc lengths over which a turn of `radians` at `joint` is spread.
    pub fn ramp(self, joint: usize, rim: f32, radians: f32) -> Range<f32> {
        let ramp = Ramp::of_turn(self, joint, rim, radians);
        ramp.start..ramp.end
    }

    /// The arc length and distance of the place nearest to `offset`; the ends run on as rays.
    pub fn nearest(self, offset: Vec3) -> (f32, f32) {
        let nearest =
            self.projections(offset).min_by(|a, b| a.squared_distance.total_cmp(&b.squared_distance));
        nearest.map_or((0.0, 0.0), |nearest| (nearest.arc, nearest.squared_distance.sqrt()))
    }

    /// The arc length of a place on the skin, given that it is within about `doubt` of `guess`.
    ///
    /// The nearest segment alone would jump on the inner side of a corner, so near ones are blended.
    /// The guess keeps out those that are near in space but far along a curled limb.
    pub fn arc_near(self, offset: Vec3, guess: f32, doubt: f32) -> f32 {
        let scale = self.length().powi(2);
        let apart = offset.distance(self.section(guess.clamp(0.0, self.length())).0) + 1e-6 * self.length();
        let (mut sum, mut total) = (0.0, 0.0);
        for projection in self.projections(offset) {
            let gap = (projection.clamped_arc - guess.clamp(0.0, self.length())).abs() - doubt;
            let nearness = scale / (projection.squared_distance + 1e-8 * scale);
            let weight = super::potential(gap / (3.0 * apart) - 1.0) * nearness * nearness;
            (sum, total) = (sum + weight * projection.arc, total + weight);
        }
        if total > 0.0 { sum / total } else { guess }
    }

    fn projections(self, offset: Vec3) -> impl Iterator<Item = Projection> {
        self.0.windows(2).map(move |pair| {
            let (length, from) = (pair[1].arc - pair[0].arc, offset - pair[0].offset);
            let tangent = (pair[1].offset - pair[0].offset) / length;
            let along = from.dot(tangent);
            let clamped = along.max(0.0).min(length);
            Projection {
                arc: pair[0].arc + along,
                clamped_arc: pair[0].arc + clamped,
                squared_distance: from.distance_squared(tangent * clamped),
            }
        })
    }
}

struct Projection {
    arc: f32,
    clamped_arc: f32,
    squared_distance: f32,
}
