//! What is asked of a pose, and the search for one that grants it: Levenberg and Marquardt's damped least squares.
//!
//! Wishes, pins, limits and contact are all misses to be made small. Weights alone would leave a pin
//! slightly off under a hard pull, or else make the search crawl; so it runs four times, asking less each time.

use super::anatomy::{Motion, Puppet};
use super::contact::Contacts;
use super::freedoms::Freedoms;
use super::linkage::{Frame, Linkage, Spot, State};
use super::system::System;
use glam::{Quat, Vec3};

/// What a miss of one unit of length weighs where a constraint is broken, against 1 for the goal.
const CONSTRAINT: f32 = 5.0;
/// A radian counts as this much length.
const LEVER: f32 = 0.25;
/// A goal pulls no harder than it does from this far off.
const SLACK: f32 = 0.12;
/// A goal that is missed by less than this is then met exactly, whatever the wishes.
const NEAR: f32 = 0.05;
/// A pin holds to within this share of the model's size.
const PIN_SLACK: f32 = 5e-4;
/// What a freedom's travel of one unit weighs.
const RELUCTANCE: f32 = 0.035;
/// The same for a difference between two hinges that are coupled.
const COUPLING: f32 = 0.12;
/// The same for a bone that would rather be steady.
const STEADYING: f32 = 0.12;
/// No step moves anything further than this, so that a hand cannot jump through a leg.
const LONGEST_STEP: f32 = 0.16;
const FIRST_DAMPING: f32 = 2e-3;
const LEAST_DAMPING: f32 = 1e-6;
/// The search ends with a step that is shorter than this, or that lowers the cost by less than this share.
const SETTLED_STEP: f32 = 1e-4;
const SETTLED_GAIN: f32 = 1e-3;

/// A point of the figure, and where it should be.
#[derive(Clone, Copy)]
pub struct Aim {
    pub spot: Spot,
    pub to: Vec3,
}

/// The limit of a ball joint: its bone, which lies `along` at rest, keeps within an angle of `middle`.
#[derive(Clone, Copy)]
pub struct Cone {
    bone: usize,
    along: Vec3,
    middle: Vec3,
    widest: f32,
}

#[derive(Clone)]
pub struct Problem {
    pub freedoms: Freedoms,
    /// The length that misses are measured in.
    pub unit: f32,
    /// The state that it would rather stay in.
    pub start: State,
    pub goal: Option<Aim>,
    /// A point that would rather be somewhere, and a bone that would rather be level, each by so much.
    pub leaning: Option<(Aim, f32)>,
    pub leveling: Option<(usize, f32)>,
    /// Bones that would rather keep a direction of theirs, given at rest, pointing as it does.
    pub steady: Vec<(usize, Vec3, Vec3)>,
    pub pins: Vec<Aim>,
    /// Bones that keep a rotation.
    pub held: Vec<(usize, Quat)>,
    pub cones: Vec<Cone>,
    pub contacts: Contacts,
}

/// How much is asked.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Round {
    Pins,
    Constraints,
    Goal,
    Wishes,
}

impl Problem {
    pub fn new(freedoms: Freedoms, unit: f32, start: State) -> Self {
        let (goal, leaning, leveling, steady, pins, held, cones, contacts) = Default::default();
        Self { freedoms, unit, start, goal, leaning, leveling, steady, pins, held, cones, contacts }
    }

    /// Holds each ball joint within its range, or to where it starts if that is beyond.
    pub fn limit_balls(&mut self, puppet: &Puppet) {
        for (index, limb) in puppet.rig.limbs.iter().enumerate() {
            for (joint, bone) in limb.bones.clone().enumerate().filter(|&(_, bone)| self.freedoms.turns(bone))
            {
                if let Motion::Ball { middle, widest } = puppet.motions[bone]
                    && widest.is_finite()
                {
                    let along = puppet.direction(index, joint);
                    let widest = widest.max((self.start.turns[bone] * along).angle_between(middle));
                    self.cones.push(Cone { bone, along, middle, widest });
                }
            }
        }
    }

    /// The best state that can be come to from another. If the pins hold in that, they hold in this.
    pub fn solve(&self, puppet: &Puppet, linkage: &Linkage, from: &State) -> State {
        let mut state = self.freedoms.unlocked(from);
        for (round, steps) in
            [(Round::Wishes, 20), (Round::Goal, 5), (Round::Constraints, 7), (Round::Pins, 5)]
        {
            // Straining after a goal that cannot be had would only wrench whatever has least to do with it.
            let is_near =
                |goal: Aim| goal.spot.place(&linkage.frames(&state)).distance(goal.to) < NEAR * self.unit;
            if round != Round::Goal || self.goal.is_some_and(is_near) {
                state = self.descend(puppet, linkage, state, round, steps);
            }
        }
        let holds = |state: &State| {
            let frames = linkage.frames(state);
            self.pins
                .iter()
                .all(|pin| pin.spot.place(&frames).distance(pin.to) < PIN_SLACK * puppet.rig.bounds().size())
        };
        if holds(&state) || !holds(from) { state } else { from.clone() }
    }

    fn descend(
        &self,
        puppet: &Puppet,
        linkage: &Linkage,
        mut state: State,
        round: Round,
        steps: usize,
    ) -> State {
        let freedoms = &self.freedoms.list;
        let mut system = self.system(puppet, linkage, &state, round);
        let mut damping = FIRST_DAMPING;
        for _ in 0..steps {
            let mut step = system.step(|nth| match freedoms[nth].is_stopped(&state, system.downhill(nth)) {
                true => 1e9,
                false => damping * freedoms[nth].stiffness,
            });
            let longest = step.iter().fold(0.0, |longest: f32, by| longest.max(by.abs()));
            if longest < SETTLED_STEP || !step.iter().all(|by| by.is_finite()) {
                break;
            }
            step.iter_mut().for_each(|by| *by *= (LONGEST_STEP / longest).min(1.0));
            let moved = self.freedoms.moved(&state, &step);
            let next = self.system(puppet, linkage, &moved, round);
            let gain = 1.0 - next.cost / system.cost;
            if gain > 0.0 {
                (state, system) = (moved, next);
                damping = (damping / 4.0).max(if round == Round::Goal {
                    FIRST_DAMPING / 4.0
                } else {
                    LEAST_DAMPING
                });
                if gain < SETTLED_GAIN && longest < LONGEST_STEP / 8.0 {
                    break;
                }
            } else {
                damping = 8.0 * damping.max(FIRST_DAMPING / 8.0);
            }
        }
        state
    }

    fn system(&self, puppet: &Puppet, linkage: &Linkage, state: &State, round: Round) -> System {
        let frames = linkage.frames(state);
        let mut rows = Rows {
            problem: self,
            linkage,
            frames: &frames,
            system: System::new(self.freedoms.list.len()),
            row: Vec::new(),
        };
        self.pins.iter().for_each(|&pin| rows.aim(pin, CONSTRAINT));
        for &(bone, rotation) in &self.held {
            let miss = frames[bone].rotation * rotation.conjugate();
            rows.rotation(bone, 2.0 * miss.xyz() * miss.w.signum(), CONSTRAINT * LEVER);
        }
        if round == Round::Pins {
            return rows.system;
        }
        for &Cone { bone, along, middle, widest } in &self.cones {
            let along = state.turns[bone] * along;
            let beyond = along.angle_between(middle) - widest;
            if beyond > 0.0 {
                let axis = frames[bone].riding * middle.cross(along).normalize_or_zero();
                rows.between(
                    bone,
                    linkage.links[bone].parent,
                    beyond * CONSTRAINT * LEVER,
                    [Vec3::ZERO, Vec3::ZERO, axis * CONSTRAINT * LEVER],
                );
            }
        }
        for touch in self.contacts.touches(puppet, linkage, &frames) {
            let weight = CONSTRAINT / self.unit;
            rows.between(
                touch.bone,
                touch.other,
                -touch.depth * weight,
                [touch.point, touch.normal * weight, Vec3::ZERO],
            );
        }
        if round >= Round::Goal {
            self.goal.into_iter().for_each(|goal| rows.pull(goal));
            if let Some((bone, weight)) = self.leveling {
                rows.rotation(bone, puppet.up.cross(frames[bone].rotation * puppet.up), weight * LEVER);
            }
        }
        if round == Round::Wishes {
            self.leaning.into_iter().for_each(|(aim, weight)| rows.aim(aim, weight));
            for &(bone, own, wanted) in &self.steady {
                let now = frames[bone].rotation * own;
                for across in <[Vec3; 2]>::from(now.normalize().any_orthonormal_pair()) {
                    let torque = across * STEADYING;
                    rows.between(bone, None, wanted.cross(now).dot(torque), [Vec3::ZERO, Vec3::ZERO, torque]);
                }
            }
            for (nth, freedom) in self.freedoms.list.iter().enumerate() {
                let weight = RELUCTANCE * freedom.stiffness.sqrt();
                rows.system.add(weight * freedom.travel(&self.start, state), &[(nth, weight)]);
            }
            for &[upper, lower] in &self.freedoms.couples {
                let [one, other] =
                    [upper, lower].map(|nth| self.freedoms.list[nth].travel(&self.start, state));
                rows.system.add(COUPLING * (one - other), &[(upper, COUPLING), (lower, -COUPLING)]);
            }
        }
        rows.system
    }
}

/// Gathers misses into a system.
struct Rows<'a> {
    problem: &'a Problem,
    linkage: &'a Linkage,
    frames: &'a [Frame],
    system: System,
    row: Vec<(usize, f32)>,
}

impl Rows<'_> {
    /// A miss that grows as `bone` gives way to a force at a point and a torque, and `other` moves against them.
    fn between(&mut self, bone: usize, other: Option<usize>, miss: f32, [point, force, torque]: [Vec3; 3]) {
        let freedoms = &self.problem.freedoms;
        self.row.clear();
        freedoms.work(self.linkage, self.frames, bone, [point, force, torque], &mut self.row);
        if let Some(other) = other {
            freedoms.work(self.linkage, self.frames, other, [point, -force, -torque], &mut self.row);
        }
        // A curve's freedom comes once for each bone that it turns, and a row costs the square of its length.
        self.row.sort_unstable_by_key(|&(freedom, _)| freedom);
        self.row.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        self.system.add(miss, &self.row);
    }

    fn aim(&mut self, Aim { spot, to }: Aim, weight: f32) {
        let point = spot.place(self.frames);
        for force in Vec3::AXES.map(|axis| axis * weight / self.problem.unit) {
            self.between(spot.bone, None, (point - to).dot(force), [point, force, Vec3::ZERO]);
        }
    }

    /// The same with Huber's loss, which grows only as fast as the distance once that is large.
    fn pull(&mut self, goal: Aim) {
        let distance = goal.spot.place(self.frames).distance(goal.to) / self.problem.unit;
        self.aim(goal, (SLACK / distance.max(SLACK)).sqrt());
        self.system.cost += SLACK * (distance - SLACK).max(0.0);
    }

    /// A bone that is off by a small rotation vector.
    fn rotation(&mut self, bone: usize, miss: Vec3, weight: f32) {
        for torque in Vec3::AXES.map(|axis| axis * weight) {
            self.between(bone, None, miss.dot(torque), [Vec3::ZERO, Vec3::ZERO, torque]);
        }
    }
}
