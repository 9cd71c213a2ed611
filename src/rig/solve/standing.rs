//! Poses that fit any figure of a kind.
//!
//! One model rests in a T, another in an A or in mid-stride, so the same turns make different poses of them.
//! Each can be brought to *standing*, with its arms down and its feet side by side; turns from there agree.

use super::anatomy::{Motion, Puppet};
use super::contact::Contacts;
use super::freedoms::Freedoms;
use super::linkage::{Linkage, ROOT, State};
use super::problem::Problem;
use super::stays::Rules;
use super::tug::Grasp;
use crate::rig::{BodyKind, LimbId, LimbPose, Pose, PosedBones, Role};
use glam::{Mat3, Quat, Vec3};

/// A standing figure's elbows are folded by this much, in radians.
const SLACK_ELBOW: f32 = 0.2;
/// Its arms hang as near to the body as they can, between these angles from the vertical, in degrees.
const ARM_SPREADS: std::ops::RangeInclusive<u8> = 11..=68;
/// They may brush it by this share of a leg's length.
const BRUSHING: f32 = 0.012;
/// A leg that is this near to straight and to upright, in radians, already stands.
const STANDING_KNEE: f32 = 0.35;
const STANDING_LEAN: f32 = 0.15;
/// A foot that is this share of a leg's length under the floor is lifted out.
const SUNK: f32 = 0.01;

impl Puppet<'_> {
    /// The figure standing at ease. With no body to go by, that is at rest.
    pub fn standing(&self) -> Pose {
        let Some(body) = self.body().filter(|body| body.kind != BodyKind::Hand && !self.rig.limbs.is_empty())
        else {
            return Pose::default();
        };
        let mut state = State::of(self.rig, &Pose::default());
        for leg in self.legs() {
            match body.kind {
                BodyKind::Person => self.straighten(&mut state, leg),
                _ => self.square(&mut state, leg),
            }
        }
        let linkage = Linkage::new(self.rig, &Pose::default());
        let sticks_out = |&arm: &usize| self.direction(arm, 0).dot(body.mirror().normal).abs() > 0.7;
        let arms = (0..self.builds.len()).filter(|&limb| self.builds[limb].role == Some(Role::Arm));
        for arm in arms.filter(|arm| body.kind == BodyKind::Person || sticks_out(arm)) {
            self.lower(&linkage, &mut state, arm);
        }
        self.grounded(&state.onto(self.rig, &Pose::default()))
    }

    /// `pose`, raised or lowered until its lowest foot is on the floor.
    pub fn grounded(&self, pose: &Pose) -> Pose {
        let mut pose = pose.clone();
        pose.root.shift -=
            self.up * self.clearance(&pose).filter(|gap| gap.abs() > 1e-5 * self.leg_length()).unwrap_or(0.0);
        pose
    }

    /// How far its lowest foot is above the floor, if it has any.
    pub fn clearance(&self, pose: &Pose) -> Option<f32> {
        self.legs().next()?;
        let linkage = Linkage::new(self.rig, pose);
        let frames = linkage.frames(&State::of(self.rig, pose));
        Some(self.legs().map(|leg| self.sole(&linkage, &frames, leg)).reduce(f32::min)? - self.floor())
    }

    /// The pose that `change` makes of the standing figure. Its axes are the model's, as that figure stands in them.
    pub fn from_standing(&self, change: &Pose) -> Pose {
        let standing = self.standing();
        let mut pose = self.rebased(
            change,
            &standing,
            |turn, riding, rotation| riding.conjugate() * turn * rotation,
            true,
        );
        pose.root.shift += standing.root.shift;
        pose
    }

    /// The change that makes `pose` of the standing figure.
    pub fn to_standing(&self, pose: &Pose) -> Pose {
        let standing = self.standing();
        let mut change = self.rebased(
            pose,
            &standing,
            |turn, riding, rotation| riding * turn * rotation.conjugate(),
            false,
        );
        change.root.shift -= standing.root.shift;
        change
    }

    /// `pose` with each turn made anew from itself and from its bone's frame in `standing`.
    fn rebased(
        &self,
        pose: &Pose,
        standing: &Pose,
        turn: fn(Quat, Quat, Quat) -> Quat,
        is_to_rest: bool,
    ) -> Pose {
        if standing.limbs.is_empty() || self.rig.limbs.is_empty() {
            return pose.clone();
        }
        let frames = Linkage::new(self.rig, standing).frames(&State::of(self.rig, standing));
        let mut state = State::of(self.rig, pose);
        for (own, frame) in state.turns.iter_mut().zip(&frames).skip(ROOT + 1) {
            *own = turn(*own, frame.riding, frame.rotation).normalize();
        }
        let mut pose = state.onto(self.rig, pose);
        for limb in &self.rig.limbs {
            let riding = frames[limb.bones.start].riding;
            let carried = if is_to_rest { riding.conjugate() } else { riding };
            let mut posed = pose.limb(limb.id);
            posed.turns.retain(|_, turn| turn.xyz().length() > 1e-5);
            pose.set_limb(
                limb.id,
                LimbPose {
                    bend: carried * posed.bend,
                    rotate: carried * posed.rotate,
                    shift: carried * posed.shift,
                    ..posed
                },
            );
        }
        pose
    }

    /// `pose` with left and right exchanged, even in a figure that does not rest evenly. None if it has no body.
    pub fn flipped(&self, pose: &Pose) -> Option<Pose> {
        Some(self.from_standing(&self.to_standing(pose).mirrored(self.skeleton, self.body()?.mirror())))
    }

    /// Folds each hinge of a limb its own way, by `radians` more.
    pub fn fold(&self, pose: &mut Pose, limb: LimbId, radians: f32) {
        let joints = self.rig.index_of(limb).map_or(0, |index| self.rig.limbs[index].bones.len());
        for (joint, hinge) in (0..joints).filter_map(|joint| Some((joint, self.hinge(limb, joint)?))) {
            let mut posed = pose.limb(limb);
            posed.turn(
                joint,
                Quat::from_scaled_axis(self.within_limits(pose, limb, joint, hinge.axis * radians)),
            );
            pose.set_limb(limb, posed);
        }
    }

    /// The joint by which a limb is put somewhere: a leg's ankle, and any other's tip.
    pub fn end_joint(&self, limb: LimbId) -> Option<usize> {
        let index = self.rig.index_of(limb)?;
        Some(if self.legs().any(|leg| leg == index) {
            self.ankle(index)
        } else {
            self.rig.limbs[index].bones.len()
        })
    }

    /// Where a joint is in `pose`.
    pub fn joint_place(&self, pose: &Pose, limb: LimbId, joint: usize) -> Option<Vec3> {
        let index = self.rig.index_of(limb).filter(|&index| joint < self.rig.limbs[index].joints.len())?;
        Some(PosedBones::new(self.rig, pose).joint(self.rig, index, joint).0)
    }

    /// `pose` with a joint as near to `to` as its limb's own joints allow. A foot is level if it is near the floor.
    pub fn reached(&self, pose: &Pose, limb: LimbId, joint: usize, to: Vec3) -> Option<Pose> {
        let rules = Rules { planted_feet: false, limits: true, contact: false };
        let mut tug = self.grasp(pose, Grasp::Joint(limb, joint), rules, &[])?.alone();
        // A far target takes more steps than one move of a pointer is given.
        (0..3).map(|_| tug.to(self, to)).reduce(|_, later| later)
    }

    /// `pose` with its arms, wings and tail moved out of the body and the floor, and any foot out of the floor.
    pub fn settled(&self, pose: &Pose) -> Pose {
        if self.rig.limbs.is_empty() {
            return pose.clone();
        }
        let linkage = Linkage::new(self.rig, pose);
        let start = State::of(self.rig, pose);
        let mut freedoms = Freedoms::none(self);
        let frames = linkage.frames(&start);
        let gives_way = |&limb: &usize| match self.builds[limb].role {
            Some(role) if role.is_leg() => {
                self.sole(&linkage, &frames, limb) < self.floor() - SUNK * self.leg_length()
            }
            role => matches!(role, Some(Role::Arm | Role::Wing | Role::Tail)),
        };
        (0..self.builds.len())
            .filter(gives_way)
            .for_each(|limb| freedoms.add_limb(self, limb, usize::MAX, None, Some(&start)));
        let mut problem = Problem::new(freedoms, self.leg_length(), start.clone());
        problem.limit_balls(self);
        problem.contacts = Contacts::new(self, &linkage, &problem.freedoms, None);
        match problem.contacts.touches(self, &linkage, &frames).is_empty() {
            true => pose.clone(),
            false => problem.solve(self, &linkage, &start).onto(self.rig, pose),
        }
    }

    /// The first hinge of a limb: its bone and itself.
    pub(super) fn first_hinge(&self, limb: usize) -> Option<(usize, super::Hinge)> {
        self.rig.limbs[limb].bones.clone().find_map(|bone| match self.motions[bone] {
            Motion::Hinge(hinge) => Some((bone, hinge)),
            Motion::Ball { .. } => None,
        })
    }

    fn twin(&self, limb: usize) -> Option<usize> {
        self.rig.index_of(self.skeleton.twin_of(self.rig.limbs[limb].id, self.body()?.mirror())?)
    }

    /// Hangs an arm by the side, with its elbow ready to fold forward.
    fn lower(&self, linkage: &Linkage, state: &mut State, arm: usize) {
        let (Some(body), Some((elbow, hinge))) = (self.body(), self.first_hinge(arm)) else { return };
        let bones = self.rig.limbs[arm].bones.clone();
        let upper = self.direction(arm, elbow - 1 - bones.start);
        state.turns[elbow] = Quat::from_axis_angle(hinge.axis, SLACK_ELBOW - hinge.rest);
        let mut freedoms = Freedoms::none(self);
        freedoms.add_limb(self, arm, usize::MAX, None, None);
        let contacts = Contacts::new(self, linkage, &freedoms, None).without_floor();
        for degrees in ARM_SPREADS.step_by(3) {
            let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
            let down = body.axes() * Vec3::new(sin * self.side(arm).sign(), -cos, -0.04).normalize();
            state.turns[elbow - 1] = rotation_between([upper, hinge.axis], [down, down.cross(body.forward)]);
            let touches = contacts.touches(self, linkage, &linkage.frames(state));
            if touches.iter().all(|touch| touch.depth < BRUSHING * self.leg_length()) {
                break;
            }
        }
    }

    /// Stands a person's leg under its hip.
    fn straighten(&self, state: &mut State, leg: usize) {
        let (Some(body), Some((knee, hinge))) = (self.body(), self.first_hinge(leg)) else { return };
        let first = self.rig.limbs[leg].bones.start;
        let [hip, middle, ankle] = [0, knee - first, self.ankle(leg)].map(|joint| self.place(leg, joint));
        if hinge.rest < STANDING_KNEE && (ankle - hip).angle_between(-self.up) < STANDING_LEAN {
            return;
        }
        let unfolding = Quat::from_axis_angle(hinge.axis, -hinge.rest.max(0.0));
        let chord = middle - hip + unfolding * (ankle - middle);
        let down = body.axes() * Vec3::new(0.05 * self.side(leg).sign(), -1.0, 0.0);
        state.turns[first] = rotation_between([chord, hinge.axis], [down, body.mirror().normal]);
        state.turns[knee] = unfolding;
        self.set_foot_down(state, leg);
    }

    /// Brings an animal's leg halfway to its twin's mirror image.
    fn square(&self, state: &mut State, leg: usize) {
        let (Some(body), Some(twin)) = (self.body(), self.twin(leg)) else { return };
        let mut riding = Quat::IDENTITY;
        for (joint, bone) in self.rig.limbs[leg].bones.clone().enumerate().take(self.ankle(leg)) {
            let own = self.direction(leg, joint);
            let wanted = (own + self.direction(twin, joint).reflect(body.mirror().normal)).normalize_or(own);
            state.turns[bone] = Quat::from_rotation_arc(own, (riding.conjugate() * wanted).normalize());
            riding *= state.turns[bone];
        }
        self.set_foot_down(state, leg);
    }

    /// Turns a foot back to how it lay at rest, or to how its twin did if only that one was on the floor.
    fn set_foot_down(&self, state: &mut State, leg: usize) {
        let bones = self.rig.limbs[leg].bones.clone();
        let ankle = self.ankle(leg);
        let (Some(body), Some(foot)) = (self.body(), bones.clone().nth(ankle)) else { return };
        let is_lower = |&twin: &usize| {
            (self.place(leg, ankle) - self.place(twin, ankle)).dot(self.up) > 0.05 * self.leg_length()
        };
        let lying = self.twin(leg).filter(is_lower).map_or(Quat::IDENTITY, |twin| {
            Quat::from_rotation_arc(
                self.direction(leg, ankle),
                self.direction(twin, ankle).reflect(body.mirror().normal),
            )
        });
        let riding: Quat = state.turns[bones.start..foot].iter().product();
        state.turns[foot] = (riding.conjugate() * lying).normalize();
    }
}

/// The rotation that takes the first of two directions to the first of two others, and the second as near as it can.
pub(crate) fn rotation_between(from: [Vec3; 2], to: [Vec3; 2]) -> Quat {
    let frame = |[along, across]: [Vec3; 2]| {
        let along = along.normalize_or(Vec3::Y);
        let across = across.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector());
        Quat::from_mat3(&Mat3::from_cols(along, across, along.cross(across)))
    };
    (frame(to) * frame(from).conjugate()).normalize()
}
