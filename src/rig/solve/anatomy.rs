//! What each limb of a rig is, and how each of its joints may move. It follows from names and rest angles.

use super::reach::{SLIGHT, STRAIGHT, hinge_axis, is_trunk};
use crate::rig::armature::the_short_way;
use crate::rig::{Body, BodyKind, LimbId, Pose, Rig, Role, Side, Skeleton};
use glam::{Quat, Vec3};

/// A hinge folds until its bones are this far from straight, in radians.
const TIGHTEST: f32 = 2.65;
const TIGHTEST_FINGER: f32 = 1.9;
/// A joint that is bent by this much at rest folds the way that it is bent, whatever its limb is called.
const PLAINLY_BENT: f32 = 0.5;
/// The elbow is the joint nearest to this share of an arm's length.
const ELBOW_SHARE: f32 = 0.42;
/// A limb with no telling name is supple if it has more joints than this, or is this soft.
const MOST_JOINTED: usize = 4;
const SOFT: f32 = 1.25;
/// It is a leg if it drops by this share of its length, to within this share of it from the floor.
const LEG_DROP: f32 = 0.7;
const LEG_LIFT: f32 = 0.15;

/// A rig together with its anatomy.
pub struct Puppet<'a> {
    pub(super) rig: &'a Rig,
    pub(super) skeleton: &'a Skeleton,
    /// From the floor to the sky, at rest.
    pub(super) up: Vec3,
    /// One for each of the rig's limbs.
    pub(super) builds: Vec<Build>,
    /// One for each of its bones: how the joint at the bone's head moves.
    pub(super) motions: Vec<Motion>,
}

#[derive(Clone, Copy)]
pub(super) struct Build {
    pub role: Option<Role>,
    /// Whether it curves as a whole, as a neck or a tail does.
    pub is_supple: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Motion {
    Hinge(Hinge),
    /// It turns any way, but keeps its bone within an angle of a direction.
    Ball {
        middle: Vec3,
        widest: f32,
    },
}

/// A joint that folds about one axis, one way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hinge {
    /// In rest coordinates. A positive turn about it folds the joint.
    pub axis: Vec3,
    /// How far it is folded at rest, in radians.
    pub rest: f32,
    /// The least and the most by which it can turn from there.
    pub range: [f32; 2],
}

impl Hinge {
    fn new(axis: Vec3, rest: f32, tightest: f32) -> Self {
        Self { axis, rest, range: [(-rest).min(0.0), (tightest - rest).max(0.0)] }
    }

    /// How much of `turn` is about its axis, in radians.
    pub fn angle(&self, turn: Quat) -> f32 {
        let turn = the_short_way(turn);
        2.0 * turn.xyz().dot(self.axis).atan2(turn.w)
    }
}

impl<'a> Puppet<'a> {
    /// `rig` was bound from `skeleton`. `up` serves if that does not say how the body stands.
    pub fn new(rig: &'a Rig, skeleton: &'a Skeleton, up: Vec3) -> Self {
        let up = skeleton.body.map_or(up, |body| body.up).normalize_or(Vec3::Y);
        let free = Motion::Ball { middle: up, widest: f32::INFINITY };
        let mut puppet = Self { rig, skeleton, up, builds: Vec::new(), motions: vec![free; rig.bones.len()] };
        // A plant's thousands of branches have no anatomy.
        if skeleton.limbs.is_empty() {
            puppet.builds = vec![Build { role: None, is_supple: true }; rig.limbs.len()];
            return puppet;
        }
        let named = |limb: &crate::rig::Limb| skeleton.role_of(limb.id);
        let mut roles: Vec<Option<Role>> = rig.limbs.iter().map(named).collect();
        let unnamed_legs: Vec<usize> =
            (0..roles.len()).filter(|&limb| roles[limb].is_none() && puppet.stands_on(limb)).collect();
        if unnamed_legs.len() >= 2 && skeleton.own.is_none() {
            unnamed_legs.into_iter().for_each(|limb| roles[limb] = Some(Role::Leg));
        }
        puppet.builds = (roles.into_iter().enumerate())
            .map(|(limb, role)| Build { role, is_supple: puppet.is_supple(limb, role) })
            .collect();
        for (limb, bones) in rig.limbs.iter().map(|limb| limb.bones.clone()).enumerate() {
            for (joint, bone) in bones.enumerate() {
                puppet.motions[bone] = puppet.motion(limb, joint);
            }
        }
        puppet
    }

    /// The hinge at a joint, if it is one.
    pub fn hinge(&self, limb: LimbId, joint: usize) -> Option<Hinge> {
        let bone = self.rig.limbs[self.rig.index_of(limb)?].bones.clone().nth(joint)?;
        match self.motions[bone] {
            Motion::Hinge(hinge) => Some(hinge),
            Motion::Ball { .. } => None,
        }
    }

    /// As much of a further `rotation` at a joint as its hinge allows, if it has one.
    pub fn within_limits(&self, pose: &Pose, limb: LimbId, joint: usize, rotation: Vec3) -> Vec3 {
        let Some(hinge) = self.hinge(limb, joint) else { return rotation };
        let angle = hinge.angle(pose.limb(limb).turns.get(&joint).copied().unwrap_or_default());
        let wanted = angle + rotation.dot(hinge.axis);
        hinge.axis * (wanted.clamp(hinge.range[0].min(angle), hinge.range[1].max(angle)) - angle)
    }

    /// What a limb does in the body, if that is known.
    pub fn role(&self, limb: LimbId) -> Option<Role> {
        self.builds[self.rig.index_of(limb)?].role
    }

    /// The limb of this name; or else the one that does the same on the same side, as `left foreleg` for `foreleg.L`.
    pub fn limb_named(&self, name: &str) -> Option<LimbId> {
        let is_numbered = name.contains(|letter: char| letter.is_ascii_digit());
        let role = Role::named(name).filter(|&role| role != Role::Finger && !is_numbered);
        let is_alike = |&limb: &usize| {
            role.is_some()
                && self.builds[limb].role == role
                && Side::named(name).is_none_or(|side| self.side(limb) == side)
        };
        let alike = (0..self.builds.len()).find(is_alike).map(|limb| self.rig.limbs[limb].id);
        self.skeleton.named(name).map(|limb| limb.id).or(alike).filter(|&id| self.rig.index_of(id).is_some())
    }

    /// The rig.
    pub fn rig(&self) -> &'a Rig {
        self.rig
    }

    /// What it was bound from.
    pub fn skeleton(&self) -> &'a Skeleton {
        self.skeleton
    }

    /// The spine that carries a limb, if one does, and its bone that does so. A collarbone may come between.
    pub(super) fn spine_behind(&self, limb: usize) -> Option<(usize, usize)> {
        let mut lineage = std::iter::successors(Some(limb), |&limb| self.rig.limbs[limb].parent);
        let is_minor = |limb: usize| self.skeleton.is_minor(self.rig.limbs[limb].id);
        let carried =
            &self.rig.limbs[lineage.find(|&limb| !self.rig.limbs[limb].parent.is_some_and(is_minor))?];
        Some((carried.parent?, carried.seat[0].bone as usize))
    }

    pub(super) fn body(&self) -> Option<Body> {
        self.skeleton.body
    }

    pub(crate) fn side(&self, limb: usize) -> Side {
        let aside = |body: Body| {
            (self.place(limb, 0) + self.place(limb, 1) - 2.0 * body.center).dot(body.mirror().normal)
        };
        let named = self.skeleton.limb(self.rig.limbs[limb].id).and_then(|spec| Side::named(&spec.name));
        named.unwrap_or(if self.body().is_some_and(|body| aside(body) < 0.0) {
            Side::Right
        } else {
            Side::Left
        })
    }

    pub(super) fn legs(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.builds.len()).filter(|&limb| self.builds[limb].role.is_some_and(Role::is_leg))
    }

    /// The joint by which a leg is set down: its ankle, or its tip if it has no foot.
    pub(super) fn ankle(&self, limb: usize) -> usize {
        self.body().map_or(BodyKind::Person, |body| body.kind).ankle(self.rig.limbs[limb].bones.len())
    }

    /// Where a joint is at rest.
    pub(super) fn place(&self, limb: usize, joint: usize) -> Vec3 {
        self.rig.limbs[limb].root + self.rig.center_line(limb).0[joint].offset
    }

    /// The direction of the bone that leaves a joint, at rest.
    pub(super) fn direction(&self, limb: usize, joint: usize) -> Vec3 {
        self.rig.center_line(limb).0[joint].tangent().normalize()
    }

    fn stands_on(&self, limb: usize) -> bool {
        let line = self.rig.center_line(limb);
        let floor = self.rig.bounds().corners().map(|corner| corner.dot(self.up)).fold(f32::MAX, f32::min);
        let [top, bottom] = [0, line.0.len() - 1].map(|joint| self.place(limb, joint).dot(self.up));
        line.0.len() > 2
            && top - bottom > LEG_DROP * line.length()
            && bottom - floor < LEG_LIFT * line.length()
    }

    fn is_supple(&self, limb: usize, role: Option<Role>) -> bool {
        let own = &self.rig.limbs[limb];
        let is_soft =
            self.skeleton.limb(own.id).is_some_and(|spec| spec.softness.iter().all(|&soft| soft > SOFT));
        match role {
            Some(role) => matches!(role, Role::Spine | Role::Neck | Role::Tail),
            None => own.joints.len() > MOST_JOINTED || is_soft || is_trunk(self.rig, limb),
        }
    }

    fn motion(&self, limb: usize, joint: usize) -> Motion {
        let Build { role, is_supple } = self.builds[limb];
        let bones = self.rig.limbs[limb].bones.len();
        let bone = self.direction(limb, joint);
        let ball = |degrees: f32| Motion::Ball { middle: bone, widest: degrees.to_radians() };
        let is_person = self.body().is_some_and(|body| body.kind == BodyKind::Person);
        let axes = self.body().map(|body| body.axes());
        let left = axes.unwrap_or_default() * Vec3::X;
        match role {
            Some(Role::Spine) if is_person => ball(90.0 / bones as f32),
            Some(Role::Spine) => ball(45.0),
            Some(Role::Neck) => ball(55.0),
            _ if is_supple => ball(75.0),
            // A hip swings far forward and a little back.
            Some(Role::Leg) if joint == 0 && is_person => {
                let middle = axes.unwrap_or_default() * Vec3::new(0.25 * self.side(limb).sign(), -0.72, 0.65);
                Motion::Ball { middle: middle.normalize(), widest: 95f32.to_radians() }
            }
            // An upper arm goes anywhere but behind the back.
            Some(Role::Arm) if joint == 0 && is_person => {
                let middle = axes.unwrap_or_default() * Vec3::new(0.85 * self.side(limb).sign(), -0.1, 0.52);
                Motion::Ball { middle: middle.normalize(), widest: 112f32.to_radians() }
            }
            Some(Role::Finger) if joint == 0 => ball(100.0),
            _ if joint == 0 => ball(f32::INFINITY),
            Some(Role::Finger | Role::Thumb) => self.knuckle(limb, joint).map_or(ball(100.0), |axis| {
                Motion::Hinge(Hinge::new(axis, self.bend(limb, joint).dot(axis), TIGHTEST_FINGER))
            }),
            Some(Role::Arm) if joint != self.elbow(limb) => ball(70.0),
            Some(Role::Arm) => {
                let upper = self.direction(limb, joint - 1);
                self.folding(limb, joint, axes.map(|axes| upper.cross(axes * Vec3::new(0.0, 0.2, 1.0))))
            }
            Some(role) if role.is_leg() && joint == self.ankle(limb) => {
                ball(if bones > 3 { 85.0 } else { 60.0 })
            }
            // A person's knee that seems bent the wrong way has only been placed badly.
            Some(Role::Leg) if is_person && joint == 1 && self.bend(limb, joint).dot(left) < 0.0 => {
                let axis = left.reject_from_normalized(self.direction(limb, 0)).normalize_or(left);
                Motion::Hinge(Hinge::new(axis, self.bend(limb, joint).dot(axis), TIGHTEST))
            }
            // From the top, a leg's joints fold back, forward and back. A foreleg has an elbow first.
            Some(role) if role.is_leg() => {
                let from_knee = joint + usize::from(role == Role::Foreleg && self.ankle(limb) > 2);
                let sign = if from_knee % 2 == 1 { 1.0 } else { -1.0 };
                let sprawls = self.body().is_some_and(|body| body.kind == BodyKind::ManyLegs);
                let axis = if sprawls { self.up.cross(bone) } else { left * sign };
                self.folding(limb, joint, axes.map(|_| axis))
            }
            Some(_) => ball(120.0),
            None => self.folding(limb, joint, None),
        }
    }

    fn elbow(&self, limb: usize) -> usize {
        let line = self.rig.center_line(limb);
        let miss = |&joint: &usize| (line.0[joint].arc / line.length() - ELBOW_SHARE).abs();
        (1..line.0.len() - 1).min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(0)
    }

    /// The rotation vector from one bone to the next, at rest.
    fn bend(&self, limb: usize, joint: usize) -> Vec3 {
        let [before, after] = [joint - 1, joint].map(|joint| self.direction(limb, joint));
        before.cross(after).normalize_or_zero() * before.angle_between(after)
    }

    /// A hinge about the `usual` axis of its kind, unless the joint is bent enough to show its own.
    fn folding(&self, limb: usize, joint: usize, usual: Option<Vec3>) -> Motion {
        let bend = self.bend(limb, joint);
        let before = self.direction(limb, joint - 1);
        let usual = usual.and_then(|axis| axis.reject_from_normalized(before).try_normalize());
        let is_plain = |usual: Vec3| {
            bend.length() > if bend.normalize_or_zero().dot(usual) > 0.5 { SLIGHT } else { PLAINLY_BENT }
        };
        let axis = match usual {
            Some(usual) if !is_plain(usual) => usual,
            _ if bend.length() > STRAIGHT => hinge_axis(bend, self.direction(limb, joint), Quat::IDENTITY),
            _ => return Motion::Ball { middle: before, widest: TIGHTEST },
        };
        Motion::Hinge(Hinge::new(axis, bend.dot(axis), TIGHTEST))
    }
}
