//! What stays where it is while a figure moves: planted feet and pins.

use super::anatomy::Puppet;
use super::contact::Contacts;
use super::freedoms::Freedoms;
use super::linkage::{Frame, Linkage, ROOT, Spot, State};
use super::problem::{Aim, Problem};
use super::tug::Grasp;
use crate::rig::potential::ramp;
use crate::rig::{LimbId, Pose, Role};
use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A foot is on the floor if it is within this share of its leg's length of it.
const ON_FLOOR: f32 = 0.045;
/// At rest, feet that are within this share of the lowest all stand on the ground.
const UNEVEN: f32 = 0.25;
/// A forefoot lets go of the floor as its place gets this share of the leg's length out of reach.
const LETTING_GO: f32 = 0.2;
/// How much less readily the root moves than a joint does, when it is not what is dragged.
pub const ROOT_STIFFNESS: f32 = 30.0;
/// How strongly a foot that is on the floor is kept level.
pub const LEVELING: f32 = 2.0;

pub const PELVIS: Spot = Spot { bone: ROOT, offset: Vec3::ZERO };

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

/// What is to stay put.
pub struct Stays<'a> {
    pub rules: Rules,
    pub pins: &'a [Pin],
    /// The frames in which they are where they should be.
    pub frames: &'a [Frame],
    /// The legs that are planted.
    pub legs: Vec<usize>,
}

impl Puppet<'_> {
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

    pub(super) fn planted(&self, linkage: &Linkage, frames: &[Frame]) -> impl Iterator<Item = usize> {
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
    pub(super) fn is_light(&self, leg: usize, pins: &[Pin]) -> bool {
        self.spine_behind(leg).is_some() && pins.iter().all(|pin| pin.limb != self.rig.limbs[leg].id)
    }

    /// The length of its longest leg, or half its size if it has none.
    pub fn leg_length(&self) -> f32 {
        let length = |leg: usize| self.rig.center_line(leg).0[self.ankle(leg)].arc;
        self.legs().map(length).reduce(f32::max).unwrap_or(0.5 * self.rig.bounds().size())
    }

    /// Adds to `freedoms` what it takes to keep things in their places, and all the constraints.
    pub(super) fn problem(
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
    pub(super) fn foot(&self, leg: usize) -> Option<usize> {
        self.rig.limbs[leg].bones.clone().nth(self.ankle(leg))
    }

    /// What it takes for one leg alone to keep its foot where it is.
    pub(super) fn resting(&self, linkage: &Linkage, leg: usize, start: &State, stays: &Stays) -> Problem {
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
    pub(super) fn rested(&self, linkage: &Linkage, leg: usize, problem: &Problem, mut state: State) -> State {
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
