//! One drag on a puppet: what gives way, what stays, and what comes along.

use super::anatomy::Puppet;
use super::freedoms::Freedoms;
use super::linkage::{Linkage, ROOT, Spot, State};
use super::problem::{Aim, Problem};
use super::stays::{LEVELING, PELVIS, Pin, ROOT_STIFFNESS, Rules, Stays};
use crate::rig::potential::ramp;
use crate::rig::{BodyKind, LimbId, Pose, Role};
use glam::{Quat, Vec3};

/// A lifted foot is kept level less and less between these heights, in lengths of its leg.
const LEVELING_HEIGHTS: [f32; 2] = [0.02, 0.2];
/// An animal's hind paw is always kept level by this much.
const PAW_LEVELING: f32 = 0.35;
/// How strongly an elbow tends to hang, once the hand has gone half the arm's length.
const HANGING: f32 = 0.14;
/// The same for a shin.
const DANGLING: f32 = 0.25;
/// How much stiffer an animal's back is, when its chest is dragged.
const BACK_STIFFNESS: f32 = 10.0;
/// The same for an ankle, when the toe is.
const TOE_STIFFNESS: f32 = 0.02;
/// A target is brought to within this many of the model's sizes.
const FARTHEST: f32 = 20.0;

/// What is taken hold of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grasp {
    /// The pelvis.
    Root,
    /// A joint of a limb. The first one of a limb stands for what the limb hangs on.
    Joint(LimbId, usize),
}

/// A drag under way. With contact, where it ends depends on the way that it came.
#[derive(Clone)]
pub struct Tug {
    start: Pose,
    linkage: Linkage,
    problem: Problem,
    state: State,
    from: Vec3,
    spot: Spot,
    /// The height below which a target counts as on the floor. One that is far under it would pull mostly downward.
    lowest: f32,
    /// The limb that is dragged, and its joint.
    dragged: Option<(usize, usize)>,
    /// With the spine free too, for a hand that is pulled past its reach.
    stretching: Option<Problem>,
    /// Feet that stay down if they can, but do not hold the body back. Each with its leg.
    resting: Vec<(usize, Problem)>,
    /// Whether habits set in as the drag goes on, so that nothing jumps at a touch.
    is_gradual: bool,
}

impl Puppet<'_> {
    /// Takes hold of the figure as it stands in `pose`. None if there is no such joint, or it cannot move.
    pub fn grasp(&self, pose: &Pose, grasp: Grasp, rules: Rules, pins: &[Pin]) -> Option<Tug> {
        let rig = Some(self.rig).filter(|rig| !rig.limbs.is_empty())?;
        let linkage = Linkage::new(rig, pose);
        let start = State::of(rig, pose);
        let frames = linkage.frames(&start);
        let (spot, from) = match grasp {
            Grasp::Root => (PELVIS, Pin::ROOT),
            Grasp::Joint(id, joint) => {
                let limb = rig
                    .index_of(id)
                    .filter(|&limb| joint < rig.limbs[limb].joints.len() && !rig.limbs[limb].is_fixed)?;
                (linkage.joint(rig, limb, joint), Pin { limb: id, joint })
            }
        };
        let dragged =
            rig.bones[spot.bone].limb().map(|limb| (limb, spot.bone + 1 - rig.limbs[limb].bones.start));
        let pins: Vec<Pin> = pins.iter().copied().filter(|&pin| pin != from).collect();
        let planted = self
            .planted(&linkage, &frames)
            .filter(|&leg| rules.planted_feet && Some(leg) != dragged.map(|own| own.0));
        let (light, firm): (Vec<usize>, _) =
            planted.partition(|&leg| dragged.is_some() && self.is_light(leg, &pins));
        let stays = Stays { rules, pins: &pins, frames: &frames, legs: firm };

        let mut freedoms = Freedoms::none(self);
        let limits = Some(&start).filter(|_| rules.limits);
        let unit = dragged.map_or(self.leg_length(), |(limb, _)| rig.center_line(limb).length());
        match dragged {
            None => {
                freedoms.add_shifting(unit, 1.0);
                if !stays.legs.is_empty() || !pins.is_empty() {
                    Vec3::AXES.into_iter().for_each(|axis| freedoms.add_root_turn(axis, ROOT_STIFFNESS));
                }
            }
            Some((limb, joint)) => {
                freedoms.add_limb(
                    self,
                    limb,
                    if self.builds[limb].is_supple { joint } else { usize::MAX },
                    None,
                    limits,
                );
                // A person's toe is dragged to point the foot.
                let is_person = self.body().is_some_and(|body| body.kind == BodyKind::Person);
                if is_person
                    && self.builds[limb].role == Some(Role::Leg)
                    && self.foot(limb) == Some(spot.bone)
                {
                    freedoms.stiffen(spot.bone, TOE_STIFFNESS);
                }
                if let Some(pitch) = self.rearing_axis(limb, &start) {
                    freedoms.stiffen(rig.limbs[limb].bones.start, BACK_STIFFNESS);
                    freedoms.add_root_turn(pitch, 1.0);
                }
            }
        }
        let stretching = dragged.and_then(|(limb, _)| self.spine_of_arm(limb)).map(|(spine, bones)| {
            let mut freedoms = freedoms.clone();
            freedoms.add_limb(self, spine, bones, None, limits);
            self.problem(&linkage, freedoms, unit, &start, &stays, None)
        });
        let problem = self.problem(&linkage, freedoms, unit, &start, &stays, None);
        let is_moved = |&leg: &usize| problem.freedoms.moves(&linkage, rig.limbs[leg].bones.start);
        let resting = light
            .into_iter()
            .filter(is_moved)
            .map(|leg| (leg, self.resting(&linkage, leg, &start, &stays)))
            .collect();
        let lowest = dragged.filter(|_| rules.contact).map_or(f32::MIN, |(limb, joint)| {
            let is_foot = self.legs().any(|leg| leg == limb) && joint >= self.ankle(limb);
            // An ankle stays as far above the floor as it is above its sole.
            let at_rest = Linkage::new(rig, &Pose::default());
            let lift =
                self.sole(&at_rest, &at_rest.frames(&State::of(rig, &Pose::default())), limb) - self.floor();
            let down = if is_foot { self.place(limb, joint).dot(self.up) - lift } else { self.floor() };
            down.min(spot.place(&frames).dot(self.up))
        });
        Some(Tug {
            lowest,
            start: pose.clone(),
            from: spot.place(&frames),
            linkage,
            problem,
            state: start,
            spot,
            dragged,
            stretching,
            resting,
            is_gradual: true,
        })
    }

    /// An animal's chest is raised by tipping the whole body about the hips, and not by bending the back alone.
    fn rearing_axis(&self, limb: usize, state: &State) -> Option<Vec3> {
        let body = self.body().filter(|body| {
            matches!(body.kind, BodyKind::FourLegs | BodyKind::TwoLegs | BodyKind::ManyLegs)
        })?;
        (self.builds[limb].role == Some(Role::Spine)).then(|| state.turns[ROOT] * body.mirror().normal)
    }

    /// The spine that an arm hangs on, and how many of its bones carry the arm.
    fn spine_of_arm(&self, limb: usize) -> Option<(usize, usize)> {
        let (spine, seat) = self.spine_behind(limb).filter(|&(spine, _)| self.builds[spine].is_supple)?;
        let bones = seat + 1 - self.rig.limbs[spine].bones.start;
        (self.builds[limb].role == Some(Role::Arm)).then_some((spine, bones))
    }
}

impl Tug {
    /// Where the point in hand was when it was grasped.
    pub fn origin(&self) -> Vec3 {
        self.from
    }

    /// The same with no help from the spine, and with every habit in full from the first move.
    pub(super) fn alone(self) -> Self {
        Self { stretching: None, is_gradual: false, ..self }
    }

    /// The pose with that point as near to `target` as it gets. `puppet` is the one that was grasped.
    pub fn to(&mut self, puppet: &Puppet, target: Vec3) -> Pose {
        let rig = puppet.rig;
        let way = (target - self.from).as_dvec3().clamp_length_max(f64::from(FARTHEST * rig.bounds().size()));
        let to = self.from + if way.is_finite() { way.as_vec3() } else { Vec3::ZERO };
        let goal = Aim { spot: self.spot, to: to + puppet.up * (self.lowest - to.dot(puppet.up)).max(0.0) };
        if self.dragged.is_none() && self.problem.pins.is_empty() {
            // With nothing to hold it, the figure goes there at once, or as far as the floor.
            self.state.shift = self.start.root.shift + self.above_floor(puppet, goal.to - self.from);
            return self.state.onto(rig, &self.start);
        }
        self.problem.goal = Some(goal);
        self.add_habits(puppet, goal.to);
        let mut pose = self.solved(puppet, goal);
        // Rotate and move act after the turns and are not rigid, so with them the links are laid anew a few times.
        let is_rigid = |pose: &Pose| {
            pose.limbs.values().all(|limb| limb.rotate == Vec3::ZERO && limb.shift == Vec3::ZERO)
        };
        for _ in 0..if is_rigid(&self.start) { 0 } else { 6 } {
            self.linkage = Linkage::new(rig, &pose);
            self.spot = self.dragged.map_or(self.spot, |(limb, joint)| self.linkage.joint(rig, limb, joint));
            self.problem.goal = Some(Aim { spot: self.spot, ..goal });
            pose = self.solved(puppet, Aim { spot: self.spot, ..goal });
        }
        pose
    }

    fn above_floor(&self, puppet: &Puppet, way: Vec3) -> Vec3 {
        let frames = self.linkage.frames(&State { shift: self.start.root.shift + way, ..self.state.clone() });
        let touches = self.problem.contacts.touches(puppet, &self.linkage, &frames);
        way + puppet.up
            * touches
                .iter()
                .filter(|touch| touch.other.is_none())
                .map(|touch| touch.depth)
                .fold(0.0, f32::max)
    }

    fn solved(&mut self, puppet: &Puppet, goal: Aim) -> Pose {
        self.state = self.problem.solve(puppet, &self.linkage, &self.state);
        let mut state = self.state.clone();
        if let (Some(stretching), Some((limb, joint))) = (&mut self.stretching, self.dragged) {
            let shoulder = self.linkage.frames(&state)[puppet.rig.limbs[limb].bones.start].head;
            if joint > 1 && shoulder.distance(goal.to) > puppet.rig.center_line(limb).0[joint].arc {
                stretching.start = state.clone();
                stretching.goal = Some(goal);
                state = stretching.solve(puppet, &self.linkage, &state);
            }
        }
        let rested =
            |state, (leg, problem): &(usize, Problem)| puppet.rested(&self.linkage, *leg, problem, state);
        self.resting.iter().fold(state, rested).onto(puppet.rig, &self.start)
    }

    /// A foot is level near the floor, and an elbow hangs.
    fn add_habits(&mut self, puppet: &Puppet, target: Vec3) {
        let Some((limb, joint)) = self.dragged else { return };
        let length = puppet.rig.center_line(limb).length();
        let begun =
            if self.is_gradual { (target.distance(self.from) / (0.5 * length)).min(1.0) } else { 1.0 };
        match puppet.builds[limb].role {
            Some(role) if role.is_leg() && joint >= puppet.ankle(limb) => {
                let lift = (target - puppet.place(limb, joint)).dot(puppet.up) / length;
                let weight = LEVELING * (1.0 - ramp(lift, LEVELING_HEIGHTS[0], LEVELING_HEIGHTS[1])).powi(3);
                // A paw that rode on its long ankle would point at the sky.
                let weight = if puppet.ankle(limb) > 2 && role != Role::Foreleg {
                    weight.max(PAW_LEVELING)
                } else {
                    weight
                };
                self.problem.leveling =
                    puppet.foot(limb).map(|foot| (foot, weight * (10.0 * begun).min(1.0)));
            }
            // A shin hangs from a knee that is raised, as a marionette's does.
            Some(role) if role.is_leg() => {
                let spot = self.linkage.joint(puppet.rig, limb, puppet.ankle(limb));
                let start = spot.place(&self.linkage.frames(&self.problem.start));
                let knee = self.spot.place(&self.linkage.frames(&self.state));
                let reach = (target - knee).clamp_length_max(0.1 * length);
                self.problem.leaning = Some((Aim { spot, to: start + knee + reach - self.from }, DANGLING));
            }
            Some(Role::Arm) if joint > 1 && puppet.body().is_some_and(|body| body.kind != BodyKind::Hand) => {
                let shoulder = self.linkage.frames(&self.state)[puppet.rig.limbs[limb].bones.start];
                let axes = puppet.body().map_or(Quat::IDENTITY, |body| body.axes());
                let hanging = shoulder.riding * axes * Vec3::new(0.4 * puppet.side(limb).sign(), -1.0, -0.2);
                let elbow = Aim {
                    spot: self.linkage.joint(puppet.rig, limb, 1),
                    to: shoulder.head + hanging * length,
                };
                self.problem.leaning = Some((elbow, HANGING * begun));
            }
            _ => {}
        }
    }
}
