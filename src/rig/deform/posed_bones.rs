//! A pose worked out for one rig: all that a deformer needs besides the vertices and their skin.

use super::blend::{Part, Patch, blended};
use super::carried::{Carried, outer};
use super::curve::{Curve, Frame, Station};
use super::flesh::Flesh;
use super::lanes::{Numbers, Quaternions, Vectors};
use crate::rig::armature::the_short_way;
use crate::rig::{Armature, Blend, CenterLine, Influence, LimbPose, Offset, Pose, RootPose, Share};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, Simd, dispatch, prelude::*};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

/// The step, as a share of a limb's length, over which the change from section to section is measured.
const STEP: f32 = 1e-3;

/// Where each bone is in one pose.
#[derive(Clone, Debug, Default)]
pub struct PosedBones {
    pub(crate) bones: Vec<PosedBone>,
    pub(crate) motions: Vec<Motion>,
    pub(crate) curves: Vec<Curve>,
    pub(crate) stations: Vec<Station>,
    /// For each limb, the number of the motion that it has before any of its joints turns.
    unturned: Vec<u32>,
    /// For each bone up to the last that has slid, how far.
    slides: Vec<Vec3>,
}

/// One bone. `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct PosedBone {
    /// The number of its motion. Bones that move as one share it.
    pub motion: u32,
    /// Not zero if that motion comes of a turn at its own head.
    is_turned: u32,
}

/// Takes p to `to + axes * (p - from)`. On a curved limb, the curve and the turns first act on `p - from`.
/// `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Motion {
    axes: Mat3A,
    /// The rotation that is in `axes`, without the stretch.
    rotation: Quat,
    from: Vec3A,
    to: Vec3A,
    /// On a curved limb, all its turns up to this bone, as one rotation and shift.
    turn: Quat,
    turn_shift: Vec3,
    curve: u32,
    /// At the last joint that turned.
    flesh: Flesh,
}

impl Motion {
    /// The number of the motion that moves nothing.
    pub const STILL: u32 = 0;
    const STRAIGHT: u32 = u32::MAX;

    fn straight(from: Vec3, carried: Carried) -> Self {
        Self {
            axes: carried.axes,
            rotation: carried.rotation,
            from: from.into(),
            to: carried.position,
            turn: Quat::IDENTITY,
            turn_shift: Vec3::ZERO,
            curve: Self::STRAIGHT,
            flesh: Flesh::zeroed(),
        }
    }

    fn of_root(pivot: Vec3, pose: RootPose) -> Self {
        let rotation = Quat::from_scaled_axis(pose.rotation);
        let position = (pivot + pose.shift).into();
        Self::straight(pivot, Carried { position, axes: Mat3A::from_quat(rotation), rotation })
    }

    #[inline]
    pub fn is_straight(&self) -> bool {
        self.curve == Self::STRAIGHT
    }

    /// What it does to `point`, leaving out any curve.
    #[inline]
    pub(super) fn carry(&self, point: Vec3A) -> Carried {
        Carried {
            position: self.to + self.axes * (point - self.from),
            axes: self.axes,
            rotation: self.rotation,
        }
    }

    /// Where it takes eight points.
    #[inline(always)]
    pub(super) fn carry_points<S: Simd>(&self, points: Vectors<S>) -> Vectors<S> {
        let simd = points.x.simd;
        (points - Vectors::splat(simd, self.from)).transformed(&self.axes) + Vectors::splat(simd, self.to)
    }

    /// Its matrix, without the shift.
    #[inline(always)]
    pub(super) fn axes(&self) -> &Mat3A {
        &self.axes
    }

    /// What it does to eight vertices.
    #[inline(always)]
    pub(super) fn carry_part<S: Simd>(&self, part: &mut Part<S>) {
        let simd = part.weight.simd;
        let Patch { position, tangents: [u, v] } = part.patch;
        let position = self.carry_points(position);
        part.patch = Patch { position, tangents: [u.transformed(&self.axes), v.transformed(&self.axes)] };
        part.rotation = Quaternions::splat(simd, self.rotation);
    }
}

/// A motion at one arc length, ready for all the vertices that are there.
#[derive(Clone, Copy)]
pub(super) struct Section {
    /// It takes p to `at_root.position + at_root.axes * (p - from)`.
    from: Vec3A,
    at_root: Carried,
    /// How the posed position changes with the arc length, and the gradient of that.
    slip: Option<(Affine3A, Vec3A)>,
}

impl Section {
    #[inline]
    pub fn carry(&self, point: Vec3A) -> Carried {
        let mut carried = self.at_root;
        carried.position += carried.axes * (point - self.from);
        if let Some((slip, gradient)) = &self.slip {
            carried.axes += outer(slip.transform_point3a(point - self.from), *gradient);
        }
        carried
    }
}

impl PosedBones {
    /// Works out `pose` for `armature`. Limbs and joints that it lacks are passed over.
    pub fn new(armature: &Armature, pose: &Pose) -> Self {
        let mut bones = Self::default();
        bones.motions.push(Motion::of_root(Vec3::ZERO, RootPose::default()));
        let root = match pose.root == RootPose::default() {
            true => Motion::STILL,
            false => bones.add(Motion::of_root(armature.root(), pose.root)),
        };
        bones.bones.push(PosedBone { motion: root, is_turned: 0 });
        let rest = LimbPose::default();
        for (index, limb) in armature.limbs.iter().enumerate() {
            let posed = pose.limbs.get(&limb.id).unwrap_or(&rest);
            let line = armature.center_line(index);
            let sway = pose.wind.sway(limb, line);
            let mut motion = bones.seated(armature, index);
            if posed.is_curved() || sway != Vec3::ZERO {
                let carrier = bones.motions[motion as usize].carry(limb.root.into());
                let curve = bones.curves.len() as u32;
                bones.curves.push(Curve::new(limb, line, posed, sway, &mut bones.stations));
                motion = bones.add(Motion { curve, ..Motion::straight(limb.root, carrier) });
            }
            bones.unturned.push(motion);
            for joint in 0..limb.bones.len() {
                let turn = posed.turns.get(&joint).copied().map(the_short_way);
                let offset = posed.offsets.get(&joint);
                if let Some(offset) = offset {
                    bones.slides.resize(bones.bones.len(), Vec3::ZERO);
                    bones.slides.push(offset.slide);
                }
                if turn.is_some() || offset.is_some() {
                    let turn = turn.unwrap_or_default();
                    let flesh = Flesh::new(armature, index, joint, turn);
                    let turned = bones.turned(
                        armature,
                        index,
                        joint,
                        motion,
                        turn,
                        offset.copied().unwrap_or_default(),
                    );
                    motion = bones.add(Motion { flesh, ..turned });
                }
                bones.bones.push(PosedBone { motion, is_turned: turn.is_some().into() });
            }
        }
        bones
    }

    fn add(&mut self, motion: Motion) -> u32 {
        self.motions.push(motion);
        self.motions.len() as u32 - 1
    }

    /// The number of a bone's motion.
    #[inline(always)]
    pub(super) fn number_of(&self, bone: u32) -> u32 {
        self.bones[bone as usize].motion
    }

    /// The flesh at the head of a bone, if there is such a bone and it is turned there.
    #[inline(always)]
    pub(super) fn flesh_at(&self, bone: u32) -> Option<&Flesh> {
        let bone = self.bones.get(bone as usize).filter(|bone| bone.is_turned != 0)?;
        Some(&self.motions[bone.motion as usize].flesh)
    }

    /// The number of the straight motion with which its seat carries the limb at `index`.
    fn seated(&mut self, armature: &Armature, index: usize) -> u32 {
        let limb = &armature.limbs[index];
        if limb.is_fixed {
            return Motion::STILL;
        }
        let [first, second] = limb.seat.map(|share| self.number_of(share.bone));
        let is_one_motion = first == second || limb.seat[1].weight == 0.0;
        if is_one_motion && self.motions[first as usize].is_straight() {
            return first;
        }
        let seat = &limb.seat[..if is_one_motion { 1 } else { 2 }];
        self.add(Motion::straight(limb.root, self.carried(armature, seat, limb.root)))
    }

    /// `before`, after a `turn` at a joint. The turn's axis is in rest coordinates, and rides on all above it.
    /// A curved limb takes an offset's slide, but not its stretch.
    fn turned(
        &self,
        armature: &Armature,
        index: usize,
        joint: usize,
        before: u32,
        turn: Quat,
        offset: Offset,
    ) -> Motion {
        let before = self.motions[before as usize];
        let line = armature.center_line(index);
        let joint = line.0[joint];
        let Some(curve) = self.curves.get(before.curve as usize) else {
            let pivot = armature.limbs[index].root + joint.offset;
            let carried = before.carry((pivot + offset.slide).into());
            let axes = carried.axes * Mat3A::from_quat(turn) * Mat3A::from(offset.stretch);
            return Motion::straight(pivot, Carried { axes, rotation: carried.rotation * turn, ..carried });
        };
        let shaped = curve.shaped(line, &self.stations, joint.arc);
        let pivot = shaped.affine().transform_point3(joint.offset);
        let turn = shaped.rotation * turn * shaped.rotation.conjugate();
        let turn_shift =
            before.turn_shift + before.turn * (pivot + shaped.rotation * offset.slide - turn * pivot);
        Motion { turn: before.turn * turn, turn_shift, ..before }
    }

    /// What a curved `motion` does at `arc`, before its limb is carried.
    #[inline]
    fn frame(&self, armature: &Armature, motion: &Motion, arc: f32) -> Frame {
        let curve = &self.curves[motion.curve as usize];
        let arc = arc.min(curve.length);
        let shaped = curve.shaped(CenterLine(&armature.joints[curve.joints()]), &self.stations, arc);
        curve.displaced(shaped.then(motion.turn, motion.turn_shift), arc)
    }

    /// The motion with this number at `arc`, where the arc length has a `gradient`.
    #[inline]
    fn section_of(&self, armature: &Armature, number: u32, arc: f32, gradient: Vec3A) -> Section {
        let motion = &self.motions[number as usize];
        let Some(curve) = self.curves.get(motion.curve as usize) else {
            return Section { from: motion.from, at_root: motion.carry(motion.from), slip: None };
        };
        let frame = self.frame(armature, motion, arc);
        let here = frame.affine();
        let slip = (gradient != Vec3A::ZERO).then(|| {
            let step = STEP * curve.length;
            let ahead = self.frame(armature, motion, arc + step).affine();
            let matrix3 = motion.axes * (ahead.matrix3 - here.matrix3);
            let translation = motion.axes * (ahead.translation - here.translation);
            (Affine3A { matrix3, translation }, gradient / step)
        });
        let at_root = Carried {
            position: motion.to + motion.axes * here.translation,
            axes: motion.axes * here.matrix3,
            rotation: motion.rotation * frame.rotation,
        };
        Section { from: motion.from, at_root, slip }
    }

    /// What an influence's bone does at the influence's arc length.
    #[inline]
    pub(super) fn section(&self, armature: &Armature, influence: &Influence) -> Section {
        self.section_of(armature, self.number_of(influence.bone()), influence.arc, influence.arc_gradient())
    }

    /// What becomes of a `point` that `shares` hold as one piece.
    fn carried(&self, armature: &Armature, shares: &[Share], point: Vec3) -> Carried {
        let carry = |share: &Share| {
            self.section_of(armature, self.number_of(share.bone), share.arc, Vec3A::ZERO).carry(point.into())
        };
        if let [alone] = shares {
            return carry(alone);
        }
        let total: f32 = shares.iter().map(|share| share.weight).sum();
        let each: Vec<(Carried, f32)> =
            shares.iter().map(|share| (carry(share), share.weight / total)).collect();
        dispatch!(Level::baseline(), simd => mixed(simd, &each))
    }

    /// How `shares`, of which there is at least one, move the space around `point`.
    pub fn motion(&self, armature: &Armature, shares: &[Share], point: Vec3) -> Affine3A {
        let Carried { position, axes, .. } = self.carried(armature, shares, point);
        Affine3A { matrix3: axes, translation: position - axes * Vec3A::from(point) }
    }

    /// How a bone moves as one piece. On a curved limb, that is how its middle does.
    pub fn bone_motion(&self, armature: &Armature, bone: usize) -> Affine3A {
        let segment = armature.segment(bone);
        let head_arc = armature.bones[bone]
            .limb()
            .map_or(0.0, |index| armature.center_line(index).0[bone - armature.limbs[index].bones.start].arc);
        let share = Share { bone: bone as u32, weight: 1.0, arc: head_arc + segment.length / 2.0 };
        self.motion(armature, &[share], segment.start)
    }

    /// What carries the limb at `index`, from coordinates about its root to the model's.
    pub fn carrier(&self, armature: &Armature, index: usize) -> Affine3A {
        let carried = self.motions[self.unturned[index] as usize].carry(armature.limbs[index].root.into());
        Affine3A { matrix3: carried.axes, translation: carried.position }
    }

    /// Where a joint is, and the rotation that the axis of a turn there rides on.
    pub fn joint(&self, armature: &Armature, index: usize, joint: usize) -> (Vec3, Quat) {
        let limb = &armature.limbs[index];
        let before =
            if joint == 0 { self.unturned[index] } else { self.bones[limb.bones.start + joint - 1].motion };
        let slide =
            limb.bones.clone().nth(joint).and_then(|bone| self.slides.get(bone)).unwrap_or(&Vec3::ZERO);
        let joint = armature.center_line(index).0[joint];
        let section = self.section_of(armature, before, joint.arc, Vec3A::ZERO);
        let carried = section.carry((limb.root + joint.offset + slide).into());
        (carried.position.into(), carried.rotation.normalize())
    }

    /// The same before the limb is carried.
    pub(crate) fn joint_from_root(&self, armature: &Armature, index: usize, joint: usize) -> (Vec3, Quat) {
        let (position, rotation) = self.joint(armature, index, joint);
        let carrier = self.carrier(armature, index);
        let offset = carrier.matrix3.inverse() * (Vec3A::from(position) - carrier.translation);
        (offset.into(), self.motions[self.unturned[index] as usize].rotation.conjugate() * rotation)
    }
}

/// The blend of what several bones do to one point. The first three lanes take its axes through as tangents.
#[inline(always)]
fn mixed<S: Simd>(simd: S, each: &[(Carried, f32)]) -> Carried {
    let part = |&(carried, weight): &(Carried, f32)| {
        let axes = Vectors::gather(simd, |lane| carried.axes.col(lane % 3).into());
        Part {
            patch: Patch { position: Vectors::splat(simd, carried.position), tangents: [axes; 2] },
            rotation: Quaternions::splat(simd, carried.rotation),
            weight: Numbers::splat(simd, weight),
            slopes: [Numbers::splat(simd, 0.0); 2],
            creased: Numbers::splat(simd, 0.0),
        }
    };
    let Patch { position, tangents: [axes, _] } =
        blended(&mut each.iter().map(part).collect::<Vec<_>>(), Blend::Round);
    Carried {
        position: position.lane(0).into(),
        axes: Mat3A::from_cols(axes.lane(0).into(), axes.lane(1).into(), axes.lane(2).into()),
        rotation: each.iter().map(|&(carried, weight)| carried.rotation * weight).sum::<Quat>().normalize(),
    }
}
