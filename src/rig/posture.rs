//! A pose worked out for one rig: all that a deformer needs besides the vertices.
//!
//! The structs here have the same layouts in `shaders/deform.wgsl`.

use super::frame::{Frame, displace, partial_rotation};
use super::potential::{ramp, ramp_slope};
use super::{Limb, LimbPose, Pose, Ramp, Rig, Spine};
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3, Quat, Vec3, Vec4};

/// The steps in which a bent spine is integrated.
pub const STATIONS: usize = 32;

const MOST_SWELL: f32 = 0.1;

/// The joint data of one pose.
#[derive(Clone, Debug, Default)]
pub struct Posture {
    pub(crate) limbs: Vec<PosedLimb>,
    pub(crate) turns: Vec<Turn>,
    pub(crate) stations: Vec<Station>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct PosedLimb {
    pub root: Vec3,
    pub rim: f32,
    /// Where the parent has carried the root, and (below) the axes.
    pub carried_root: Vec3,
    pub length: f32,
    pub carried_x: Vec3,
    pub twist: f32,
    pub carried_y: Vec3,
    pub first_joint: u32,
    pub carried_z: Vec3,
    pub joint_count: u32,
    pub scale: Vec3,
    pub first_turn: u32,
    pub bend: Vec3,
    pub turn_count: u32,
    pub rotate: Vec3,
    pub first_station: u32,
    pub shift: Vec3,
    pub flags: u32,
    /// Up to this arc length the limb's own pose moves nothing.
    pub still_until: f32,
    padding: [u32; 3],
}

impl PosedLimb {
    pub const CARRIED: u32 = 1;
    pub const USES_SPINE: u32 = 2;

    #[inline]
    pub fn carried_axes(&self) -> Mat3 {
        Mat3::from_cols(self.carried_x, self.carried_y, self.carried_z)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Turn {
    pub ramp: Ramp,
    pub pivot: Vec3,
    joint: u32,
    pub rotation: Vec3,
    /// The share by which the middle of the ramp widens, to keep the volume.
    pub swell: f32,
    /// This turn and all before it, in full, as one motion; it holds from `settled_from` on.
    pub settled: Quat,
    pub settled_shift: Vec3,
    pub settled_from: f32,
}

/// How far a bend has taken the spine from where it was, and the change in that over one step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Station {
    pub drift: Vec4,
    pub slope: Vec4,
}

impl Posture {
    /// Works out `pose` for `rig`. Limbs and joints that the rig lacks are passed over.
    pub fn new(rig: &Rig, pose: &Pose) -> Self {
        let mut posture = Self { limbs: Vec::with_capacity(rig.limbs.len()), ..Self::default() };
        let rest = LimbPose::default();
        for (index, limb) in rig.limbs.iter().enumerate() {
            let (posed, spine) = (pose.limbs.get(&limb.id).unwrap_or(&rest), rig.spine(index));
            let carrier = limb.parent.and_then(|parent| posture.motion(rig, parent, limb.anchor, limb.root));
            let (carried_root, axes) = carrier.unwrap_or((limb.root, Mat3::IDENTITY));
            let uses_spine = (posed.scale, posed.twist, posed.bend, posed.shift)
                != (Vec3::ONE, 0.0, Vec3::ZERO, Vec3::ZERO);
            let rotate = posed.rotate + pose.wind.sway(limb, spine);
            let mut record = PosedLimb {
                root: limb.root,
                rim: limb.rim,
                carried_root,
                length: spine.length(),
                carried_x: axes.x_axis,
                twist: posed.twist,
                carried_y: axes.y_axis,
                first_joint: limb.joints.start as u32,
                carried_z: axes.z_axis,
                joint_count: limb.joints.len() as u32,
                scale: posed.scale,
                first_turn: posture.turns.len() as u32,
                bend: posed.bend,
                turn_count: 0,
                rotate,
                first_station: posture.stations.len() as u32,
                shift: posed.shift,
                flags: u32::from(carrier.is_some()) * PosedLimb::CARRIED
                    + u32::from(uses_spine) * PosedLimb::USES_SPINE,
                still_until: if uses_spine || rotate != Vec3::ZERO { limb.rim } else { f32::MAX },
                padding: [0; 3],
            };
            if posed.bend != Vec3::ZERO {
                posture.integrate_bend(&record, spine);
            }
            posture.add_turns(&mut record, limb, spine, posed);
            posture.limbs.push(record);
        }
        posture
    }

    /// Turning the tangents and adding them up keeps the spine's length; turning its points would not.
    fn integrate_bend(&mut self, limb: &PosedLimb, spine: Spine) {
        let step = (limb.length - limb.rim) / STATIONS as f32;
        let slope = |station: f32| {
            let arc = limb.rim + station * step;
            let (weight, (center, axes)) = (ramp(arc, limb.rim, limb.length), spine.section(arc));
            let stretch = limb.scale.z - 1.0;
            let velocity = axes * Vec3::Z * (1.0 + weight * stretch)
                + center * ramp_slope(arc, limb.rim, limb.length) * stretch;
            ((partial_rotation(limb.bend, weight) * velocity - velocity) * step).extend(0.0)
        };
        let mut drift = Vec4::ZERO;
        for station in (0..=STATIONS).map(|station| station as f32) {
            self.stations.push(Station { drift, slope: slope(station) });
            drift += (slope(station) + 4.0 * slope(station + 0.5) + slope(station + 1.0)) / 6.0;
        }
    }

    fn add_turns(&mut self, limb: &mut PosedLimb, bound: &Limb, spine: Spine, posed: &LimbPose) {
        let (mut settled, mut settled_shift, mut settled_from) = (Quat::IDENTITY, Vec3::ZERO, f32::MIN);
        for &joint in posed.turns.keys().filter(|&&joint| joint + 1 < spine.0.len()) {
            let (shaped, _) = self.shape(limb, spine, spine.0[joint].arc, 1.0);
            let (pivot, rotation) =
                (shaped.point(spine.0[joint].offset), shaped.rotation * posed.turn_vector(joint));
            let (ramp, sunk) = bound.ramp(spine, joint, rotation.length());
            let whole = Quat::from_scaled_axis(rotation);
            settled_shift += settled * (pivot - whole * pivot);
            (settled, settled_from) = (settled * whole, settled_from.max(ramp.end));
            let swell = (-posed.turn_vector(joint).dot(spine.0[joint].lopsidedness))
                .clamp(-MOST_SWELL, MOST_SWELL)
                * (1.0 - sunk);
            // Too little to see is not worth finding the spine for.
            let (joint, swell) = (joint as u32, swell - swell.clamp(-0.003, 0.003));
            self.turns.push(Turn {
                ramp,
                pivot,
                joint,
                rotation,
                swell,
                settled,
                settled_shift,
                settled_from,
            });
            limb.turn_count += 1;
            limb.still_until = limb.still_until.min(ramp.start);
        }
    }

    /// Where the section of limb `index` at `arc` takes `point`, and the axes there. None if it is at rest.
    pub fn motion(&self, rig: &Rig, index: usize, arc: f32, point: Vec3) -> Option<(Vec3, Mat3)> {
        let limb = &self.limbs[index];
        let frame = self
            .frame(limb, rig.spine(index), arc)
            .or((limb.flags & PosedLimb::CARRIED != 0).then_some(Frame::STILL))?;
        let axes = limb.carried_axes();
        Some((
            limb.carried_root + axes * frame.point(point - limb.root),
            axes * Mat3::from(frame.affine().matrix3),
        ))
    }

    /// Whether any limb needs its spine, has a turn, or rotates.
    pub(crate) fn features(&self) -> [bool; 3] {
        let any = |has: fn(&PosedLimb) -> bool| self.limbs.iter().any(has);
        let swells = self.turns.iter().any(|turn| turn.swell != 0.0);
        [
            swells || any(|limb| limb.flags & PosedLimb::USES_SPINE != 0),
            !self.turns.is_empty(),
            any(|limb| limb.rotate != Vec3::ZERO),
        ]
    }

    /// What the limb's ancestors do to it, from coordinates about its root to the model's.
    pub fn carrier(&self, index: usize) -> Affine3A {
        Affine3A::from_mat3_translation(self.limbs[index].carried_axes(), self.limbs[index].carried_root)
    }

    /// Where a joint is, and the rotation that the axis of a turn there rides on.
    pub fn joint(&self, rig: &Rig, index: usize, joint: usize) -> (Vec3, Quat) {
        let (offset, rotation) = self.joint_from_root(rig, index, joint);
        let [x, y] = [self.limbs[index].carried_x, self.limbs[index].carried_y];
        let (x, z) = (x.normalize_or(Vec3::X), x.cross(y).normalize_or(Vec3::Z));
        let carried = Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)).normalize();
        (self.carrier(index).transform_point3(offset), carried * rotation)
    }

    /// The same before the limb is carried. Bones are stiff, so turns count in full or not at all.
    pub(super) fn joint_from_root(&self, rig: &Rig, index: usize, joint: usize) -> (Vec3, Quat) {
        let (limb, spine) = (&self.limbs[index], rig.spine(index));
        let (mut frame, tangent) = self.shape(limb, spine, spine.0[joint].arc, 1.0);
        if let Some(turn) = self.turns_of(limb).iter().rfind(|turn| (turn.joint as usize) < joint) {
            frame.then(turn.settled, turn.settled_shift);
        }
        let frame = displace(frame, limb, tangent, spine.0[joint].arc);
        (frame.point(spine.0[joint].offset), frame.rotation)
    }
}
