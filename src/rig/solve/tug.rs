//! One drag on a puppet: what gives way, what stays, and what comes along.

use super::anatomy::Puppet;
use super::contact::Contacts;
use super::freedoms::Freedoms;
use super::linkage::{Frame, Linkage, ROOT, Spot, State};
use super::problem::{Aim, Problem};
use crate::rig::potential::ramp;
use crate::rig::{BodyKind, LimbId, Pose, Role};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A foot is on the floor if it is within this share of its leg's length of it.
const ON_FLOOR: f32 = 0.045;
/// At rest, feet that are within this share of the lowest all stand on the ground.
const UNEVEN: f32 = 0.25;
/// A lifted foot is kept level less and less between these heights, in lengths of its leg.
const LEVELING_HEIGHTS: [f32; 2] = [0.02, 0.2];
const LEVELING: f32 = 2.0;
const PAW_LEVELING: f32 = 0.35;
/// How strongly an elbow tends to hang, once the hand has gone half the arm's length.
const HANGING: f32 = 0.14;
/// The same for a shin.
const DANGLING: f32 = 0.25;
/// A forefoot lets go of the floor as its place gets this share of the leg's length out of reach.
const LETTING_GO: f32 = 0.2;
/// How much less readily the root moves than a joint does, when it is not what is dragged.
const ROOT_STIFFNESS: f32 = 30.0;
/// The same for an animal's back, when its chest is dragged.
const BACK_STIFFNESS: f32 = 4.0;
/// The same for an ankle, when the toe is.
const TOE_STIFFNESS: f32 = 0.02;
/// A target is brought to within this many of the model's sizes.
const FARTHEST: f32 = 20.0;

const PELVIS: Spot = Spot { bone: ROOT, offset: Vec3::ZERO };

/// What holds while a figure is dragged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Feet that are on the floor stay there, as flat as they are.
    pub planted_feet: bool,
    /// Joints keep within their ranges.
    pub limits: bool,
    /// Flesh stops at flesh, and at the floor.
    pub contact: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { planted_feet: true, limits: true, contact: true }
    }
}

/// A joint that stays where it is while others are dragged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pin {
    /// Its limb.
    pub limb: LimbId,
    /// Its number there.
    pub joint: usize,
}

impl Pin {
    /// Holds the pelvis.
    pub const ROOT: Self = Self { limb: LimbId::ROOT, joint: 0 };
}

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
    /// The limb that is dragged, and its joint.
    dragged: Option<(usize, usize)>,
    /// With the spine free too, for a hand that is pulled past its reach.
    stretching: Option<Problem>,
    /// Feet that stay down if they can, but do not hold the body back. Each with its leg.
    resting: Vec<(usize, Problem)>,
    /// Whether habits set in as the drag goes on, so that nothing jumps at a touch.
    is_gradual: bool,
}

/// What is to stay put.
struct Stays<'a> {
    rules: Rules,
    pins: &'a [Pin],
    /// The frames in which they are where they should be.
    frames: &'a [Frame],
    /// The legs that are planted.
    legs: Vec<usize>,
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
        let stretching = dragged.and_then(|(limb, _)| self.spine_behind(limb)).map(|(spine, bones)| {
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
        Some(Tug {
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

    /// `changed`, in which the root or one joint has been turned from `before`, with the feet and the pins put back.
    pub fn steadied(&self, before: &Pose, changed: &Pose, turned: Grasp, rules: Rules, pins: &[Pin]) -> Pose {
        let rig = self.rig;
        let bone = match turned {
            Grasp::Root => Some(ROOT).filter(|_| !rig.limbs.is_empty()),
            Grasp::Joint(id, joint) => {
                rig.index_of(id).and_then(|limb| rig.limbs[limb].bones.clone().nth(joint))
            }
        };
        let Some(bone) = bone else { return changed.clone() };
        let linkage = Linkage::new(rig, before);
        let frames = linkage.frames(&State::of(rig, before));
        let start = State::of(rig, changed);
        let is_carried = |leg: usize| {
            linkage.lineage(rig.bones[rig.limbs[leg].bones.start].parent as usize).any(|above| above == bone)
        };
        let planted = self.planted(&linkage, &frames).filter(|&leg| rules.planted_feet && is_carried(leg));
        let (light, firm): (Vec<usize>, _) = planted.partition(|&leg| self.is_light(leg, pins));
        let stays = Stays { rules: Rules { contact: false, ..rules }, pins, frames: &frames, legs: firm };

        let mut freedoms = Freedoms::none(self);
        if bone == ROOT {
            freedoms.add_shifting(self.leg_length(), ROOT_STIFFNESS);
        }
        let problem = self.problem(&linkage, freedoms, self.leg_length(), &start, &stays, Some(bone));
        let mut state =
            if problem.pins.is_empty() { start.clone() } else { problem.solve(self, &linkage, &start) };
        for leg in light {
            state = self.rested(&linkage, leg, &self.resting(&linkage, leg, &start, &stays), state);
        }
        state.onto(rig, changed)
    }

    /// The legs whose feet are on the floor in `pose`.
    pub fn planted_legs(&self, pose: &Pose) -> Vec<LimbId> {
        if self.legs().next().is_none() {
            return Vec::new();
        }
        let linkage = Linkage::new(self.rig, pose);
        let frames = linkage.frames(&State::of(self.rig, pose));
        self.planted(&linkage, &frames).map(|leg| self.rig.limbs[leg].id).collect()
    }

    fn planted(&self, linkage: &Linkage, frames: &[Frame]) -> impl Iterator<Item = usize> {
        let floor = self.floor();
        let slack = ON_FLOOR * self.leg_length();
        let at_rest = Linkage::new(self.rig, &Pose::default());
        let resting = at_rest.frames(&State::of(self.rig, &Pose::default()));
        // A scan may stand on uneven ground, so a foot that is as low as at rest is down too.
        let is_down = move |&leg: &usize| {
            let own_floor = Some(self.sole(&at_rest, &resting, leg))
                .filter(|own| own - floor < UNEVEN * self.leg_length());
            (floor - slack..own_floor.unwrap_or(floor) + slack).contains(&self.sole(linkage, frames, leg))
        };
        self.legs().filter(is_down).filter(|_| self.legs().count() > 1)
    }

    /// Whether a foot leaves the floor rather than hold the body back, as a forefoot does when the chest is raised.
    fn is_light(&self, leg: usize, pins: &[Pin]) -> bool {
        let own = &self.rig.limbs[leg];
        own.parent.is_some() && pins.iter().all(|pin| pin.limb != own.id)
    }

    /// The length of its longest leg, or half its size if it has none.
    pub fn leg_length(&self) -> f32 {
        let length = |leg: usize| self.rig.center_line(leg).0[self.ankle(leg)].arc;
        self.legs().map(length).reduce(f32::max).unwrap_or(0.5 * self.rig.bounds().size())
    }

    /// An animal's chest is raised by tipping the whole body about the hips, and not by bending the back alone.
    fn rearing_axis(&self, limb: usize, state: &State) -> Option<Vec3> {
        let body = self.body().filter(|body| {
            matches!(body.kind, BodyKind::FourLegs | BodyKind::TwoLegs | BodyKind::ManyLegs)
        })?;
        (self.builds[limb].role == Some(Role::Spine)).then(|| state.turns[ROOT] * body.mirror().normal)
    }

    /// The spine that an arm hangs on, and how many of its bones carry the arm.
    fn spine_behind(&self, limb: usize) -> Option<(usize, usize)> {
        let own = &self.rig.limbs[limb];
        let spine = own.parent.filter(|&parent| self.builds[parent].is_supple)?;
        let bones = own.seat[0].bone as usize + 1 - self.rig.limbs[spine].bones.start;
        (self.builds[limb].role == Some(Role::Arm)).then_some((spine, bones))
    }

    /// Adds to `freedoms` what it takes to keep things in their places, and all the constraints.
    fn problem(
        &self,
        linkage: &Linkage,
        mut freedoms: Freedoms,
        unit: f32,
        start: &State,
        stays: &Stays,
        locked: Option<usize>,
    ) -> Problem {
        let rig = self.rig;
        let limits = Some(start).filter(|_| stays.rules.limits);
        let is_disturbed = |freedoms: &Freedoms, bone: usize| {
            freedoms.moves(linkage, bone) || linkage.lineage(bone).any(|bone| Some(bone) == locked)
        };
        let pinned = stays.pins.iter().filter_map(|&pin| match pin {
            Pin::ROOT => Some(PELVIS),
            _ => Some(linkage.joint(rig, rig.index_of(pin.limb)?, pin.joint)),
        });
        let ankles = stays.legs.iter().map(|&leg| linkage.joint(rig, leg, self.ankle(leg)));
        let spots: Vec<Spot> = pinned.chain(ankles).collect();
        let has_floor = self.legs().count() > 1 || !freedoms.moves(linkage, ROOT);
        // Limbs come after what carries them, so one pass finds all that are disturbed.
        for (index, limb) in rig.limbs.iter().enumerate() {
            let is_free = limb.bones.clone().any(|bone| freedoms.turns(bone));
            let holds = |spot: &Spot| limb.carries.contains(&spot.bone) && is_disturbed(&freedoms, spot.bone);
            let yields = stays.rules.contact
                && has_floor
                && is_disturbed(&freedoms, limb.bones.start)
                && self.builds[index]
                    .role
                    .is_some_and(|role| matches!(role, Role::Arm | Role::Tail | Role::Wing) || role.is_leg());
            if !is_free && (yields || spots.iter().any(holds)) {
                freedoms.add_limb(self, index, usize::MAX, locked, limits);
            }
        }
        let mut problem = Problem::new(freedoms, unit, start.clone());
        let disturbed = spots.into_iter().filter(|spot| is_disturbed(&problem.freedoms, spot.bone));
        problem.pins = disturbed.map(|spot| Aim { spot, to: spot.place(stays.frames) }).collect();
        let feet =
            stays.legs.iter().filter_map(|&leg| self.foot(leg)).filter(|&foot| problem.freedoms.turns(foot));
        problem.held = feet.map(|foot| (foot, stays.frames[foot].rotation)).collect();
        // A knee goes on pointing the way that it did.
        let knees = self
            .legs()
            .filter_map(|leg| self.first_hinge(leg))
            .filter(|&(knee, _)| problem.freedoms.turns(knee));
        let facing = linkage.frames(start);
        problem.steady = knees
            .map(|(knee, hinge)| (knee - 1, hinge.axis, facing[knee - 1].rotation * hinge.axis))
            .collect();
        if stays.rules.limits {
            problem.limit_balls(self);
        }
        if stays.rules.contact {
            let contacts = Contacts::new(self, linkage, &problem.freedoms, Some(stays.frames));
            problem.contacts = if has_floor { contacts } else { contacts.without_floor() };
        }
        problem
    }

    /// The bone of a leg's foot, if it has one.
    fn foot(&self, leg: usize) -> Option<usize> {
        self.rig.limbs[leg].bones.clone().nth(self.ankle(leg))
    }

    /// What it takes for one leg alone to keep its foot where it is.
    fn resting(&self, linkage: &Linkage, leg: usize, start: &State, stays: &Stays) -> Problem {
        let mut freedoms = Freedoms::none(self);
        freedoms.add_limb(self, leg, usize::MAX, None, Some(start).filter(|_| stays.rules.limits));
        let stays = Stays { rules: Rules { contact: false, ..stays.rules }, legs: Vec::new(), ..*stays };
        let mut problem =
            self.problem(linkage, freedoms, self.rig.center_line(leg).length(), start, &stays, None);
        let spot = linkage.joint(self.rig, leg, self.ankle(leg));
        problem.goal = Some(Aim { spot, to: spot.place(stays.frames) });
        problem
    }

    /// `state` with that foot in its place, or hanging as it did if the place is far out of reach.
    fn rested(&self, linkage: &Linkage, leg: usize, problem: &Problem, mut state: State) -> State {
        let Some(goal) = problem.goal else { return state };
        let bones = self.rig.limbs[leg].bones.clone();
        state.turns[bones.clone()].copy_from_slice(&problem.start.turns[bones.clone()]);
        let frames = linkage.frames(&state);
        let reach = self.rig.center_line(leg).0[self.ankle(leg)].arc;
        let freed = ramp(frames[bones.start].head.distance(goal.to) / reach - 1.0, -0.02, LETTING_GO);
        if freed == 1.0 {
            return state;
        }
        let leveling = self.foot(leg).map(|foot| (foot, LEVELING));
        let mut rested = Problem { leveling, ..problem.clone() }.solve(self, linkage, &state);
        bones.for_each(|bone| rested.turns[bone] = rested.turns[bone].slerp(state.turns[bone], freed));
        rested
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
        let goal =
            Aim { spot: self.spot, to: self.from + if way.is_finite() { way.as_vec3() } else { Vec3::ZERO } };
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
