//! Which bones a skin gets: the rig's own, and more along the limbs that curve.
//!
//! A root and a bone a segment follow any turns. A curved limb gets further bones, each a section of it,
//! where they help most. A tree has more branches than an engine takes bones, so its twigs ride on their boughs.

use super::humanoid;
use crate::Result;
use crate::error::bail;
use crate::rig::{Bone, LimbId, Pose, PosedBones, Rig, Share};
use crate::scene::Object;
use glam::{Affine3A, Quat, Vec3};
use rayon::prelude::*;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Bones are added until a limb is followed to this share of the model's size.
const TOLERANCE: f32 = 0.001;
/// Engines like few bones. With no budget given, more than these go only to limbs that are this far off.
const USUAL_BUDGET: usize = 256;
const COARSE_TOLERANCE: f32 = 0.002;
const WIDEST_BUDGET: usize = 4096;
/// The most that any skin has.
const MOST_BONES: usize = 30_000;
/// The most sections that one bone of a curved limb is cut into.
const MOST_STEPS: usize = 16;
/// A limb's error is measured at this many places along it.
const PROBES: usize = 13;
/// A branch's is measured this share of its length to the side, where its twigs are.
const CROWN_SHARE: f32 = 0.25;

/// A bone as it is written.
pub struct FileBone {
    pub name: String,
    pub parent: usize,
    /// The bone and the arc length that it moves as.
    pub follows: Share,
    /// For a helper, the bone of the list whose turn it takes half of.
    pub halves: Option<usize>,
    /// At rest, in the model's coordinates. The frame's Z runs along the limb.
    pub head: Vec3,
    pub frame: Quat,
    /// Whether it takes on scale. One that leads on to others does not, or it would shear them.
    pub stretches: bool,
}

/// The bones of one object's skin. The first is the root, and parents come before their children.
pub struct FileBones<'a> {
    pub list: Vec<FileBone>,
    rig: &'a Rig,
    /// For each limb, the pieces that it is written in; none if it rides on its parent.
    pieces: Vec<Vec<Piece>>,
}

/// A run of a limb's segments that is written as one bone, with its sections.
struct Piece {
    /// The rig's bone that it starts with.
    first_bone: u32,
    /// Those of the list that carry its skin, in order along it.
    sections: Range<usize>,
}

/// How finely one limb is written.
#[derive(Clone, Default)]
struct Plan {
    /// The joints at which a piece starts, in order.
    hinges: Vec<usize>,
    /// The sections that each piece has after its start.
    steps: usize,
}

struct Planner<'a> {
    rig: &'a Rig,
    poses: &'a [Pose],
    posed: Vec<PosedBones>,
    plans: Vec<Plan>,
    count: usize,
}

impl<'a> FileBones<'a> {
    /// At most `budget` bones that follow `poses`.
    pub fn new(object: &Object, rig: &'a Rig, poses: &[Pose], budget: Option<usize>) -> Result<Self> {
        let posed = poses.iter().map(|pose| PosedBones::new(rig, pose)).collect();
        let mut planner =
            Planner { rig, poses, posed, plans: vec![Plan::default(); rig.limbs.len()], count: 1 };
        let most = budget.unwrap_or(MOST_BONES).min(MOST_BONES);
        let usual = budget.unwrap_or(USUAL_BUDGET).min(most);
        if !object.brings_limbs() {
            if most <= rig.limbs.len() {
                let (name, limbs) = (&object.name, rig.limbs.len());
                bail!(
                    "{most} bones are too few for {name:?}: the root and each of its {limbs} limbs need one"
                );
            }
            planner.add_segments(most);
        }
        planner.refine(usual, TOLERANCE);
        if budget.is_none() {
            planner.refine(WIDEST_BUDGET, COARSE_TOLERANCE);
        }
        planner.add_stoutest(usual);

        let root = FileBone {
            name: if humanoid::fits(object) { humanoid::HIPS } else { "root" }.into(),
            parent: 0,
            follows: Share::alone(Bone::ROOT, 0.0)[0],
            halves: None,
            head: rig.root(),
            frame: Quat::IDENTITY,
            stretches: false,
        };
        let mut bones = Self { list: vec![root], rig, pieces: Vec::new() };
        let has_room_for_shoulders = planner.count + 2 <= most;
        for (index, plan) in planner.plans.iter().enumerate() {
            let shoulder = humanoid::shoulder(object, rig.limbs[index].id).filter(|_| has_room_for_shoulders);
            bones.add_limb(object, index, plan, planner.stretches(index), shoulder);
        }
        Ok(bones)
    }

    fn add_limb(
        &mut self,
        object: &Object,
        index: usize,
        plan: &Plan,
        stretches: bool,
        shoulder: Option<String>,
    ) {
        let limb = &self.rig.limbs[index];
        let line = self.rig.center_line(index);
        let [(near, near_weight), (far, _)] = self.carrying(limb.seat[0]);
        let mut parent = if near_weight >= 0.5 { near } else { far };
        if let Some(name) = shoulder {
            // It moves no skin. Engines ask for one, and turn the arm by it.
            let FileBone { follows, head: chest, .. } = self.list[parent];
            let aside = object.skeleton.body.map_or(Vec3::X, |body| body.mirror().normal);
            let way = (limb.root - chest).project_onto_normalized(aside);
            let frame = Quat::from_rotation_arc(Vec3::Z, way.normalize_or(aside));
            let head = limb.root - way * humanoid::COLLARBONE;
            self.list.push(FileBone { name, parent, follows, halves: None, head, frame, stretches: false });
            parent = self.list.len() - 1;
        }
        let mut pieces = Vec::new();
        for (nth, &hinge) in plan.hinges.iter().enumerate() {
            let name = bone_name(object, limb.id, hinge);
            let follows = |step: usize| plan.section(self.rig, index, nth, step);
            let own = self.list.len();
            let joint = line.0[hinge];
            let head = limb.root + joint.offset;
            self.list.push(FileBone {
                name: name.clone(),
                parent,
                follows: follows(0),
                halves: None,
                head,
                frame: joint.frame,
                stretches: object.has_own_rig() && plan.steps == 0,
            });
            let has_own_start = stretches && plan.steps > 0;
            for step in usize::from(!has_own_start)..=plan.steps {
                let (center, frame) = line.section(follows(step).arc);
                let name = format!("{name}.{step}");
                self.list.push(FileBone {
                    name,
                    parent: own,
                    follows: follows(step),
                    halves: None,
                    head: limb.root + center,
                    frame,
                    stretches,
                });
            }
            pieces.push(Piece {
                first_bone: follows(0).bone,
                sections: own + usize::from(has_own_start)..self.list.len(),
            });
            parent = own;
        }
        self.pieces.push(pieces);
    }

    /// Adds a helper beside a bone, which turns half as far. Skin that leans on it keeps its girth at the joint.
    pub fn add_helper(&mut self, bone: usize) {
        let FileBone { parent, follows, head, frame, .. } = self.list[bone];
        // Engines match bones by the words in their names, so this has none of its bone's.
        let name = format!("helper.{bone}");
        self.list.push(FileBone { name, parent, follows, halves: Some(bone), head, frame, stretches: false });
    }

    /// Each helper with its bone. They come last in the list.
    pub fn helpers(&self) -> impl Iterator<Item = (usize, usize)> {
        self.list.iter().enumerate().rev().map_while(|(helper, own)| Some((helper, own.halves?)))
    }

    /// The two bones of the list that stand for a rig's bone at an arc length, each with its part.
    pub fn carrying(&self, mut share: Share) -> [(usize, f32); 2] {
        loop {
            let Some(limb) = self.rig.bones[share.bone as usize].limb() else { return [(0, 1.0), (0, 0.0)] };
            let Some(piece) = self.pieces[limb].iter().rfind(|piece| piece.first_bone <= share.bone) else {
                share = self.rig.limbs[limb].seat[0];
                continue;
            };
            let sections = &self.list[piece.sections.clone()];
            let arcs = sections[0].follows.arc..sections[sections.len() - 1].follows.arc;
            return between(arcs, sections.len() - 1, share.arc)
                .map(|(step, part)| (piece.sections.start + step, part));
        }
    }
}

/// Its own file's name for it, or the one that engines know in a person, or else its limb's with a number.
fn bone_name(object: &Object, limb: LimbId, joint: usize) -> String {
    let own = object.own_rig().and_then(|own| own.bone_name(limb, joint)).filter(|name| !name.is_empty());
    let known = own.map(String::from).or_else(|| humanoid::name(object, limb, joint));
    known.unwrap_or_else(|| format!("{}.{joint}", object.limb_name(limb)))
}

/// Of the sections that part `arcs` into even `steps`, the two about `arc`, each with its part.
fn between(arcs: Range<f32>, steps: usize, arc: f32) -> [(usize, f32); 2] {
    if steps == 0 {
        return [(0, 1.0), (0, 0.0)];
    }
    let at = ((arc - arcs.start) / (arcs.end - arcs.start)).clamp(0.0, 1.0) * steps as f32;
    let step = (at as usize).min(steps - 1);
    [(step, 1.0 - (at - step as f32)), (step + 1, at - step as f32)]
}

impl Plan {
    /// The arc lengths that a piece of the limb at `index` spans.
    fn arcs(&self, rig: &Rig, index: usize, piece: usize) -> Range<f32> {
        let line = rig.center_line(index);
        line.0[self.hinges[piece]].arc
            ..self.hinges.get(piece + 1).map_or(line.length(), |&next| line.0[next].arc)
    }

    /// What a section of that piece moves as.
    fn section(&self, rig: &Rig, index: usize, piece: usize, step: usize) -> Share {
        let Range { start, end } = self.arcs(rig, index, piece);
        let bone = (rig.limbs[index].bones.start + self.hinges[piece]) as u32;
        Share { bone, weight: 1.0, arc: start + (end - start) * step as f32 / self.steps.max(1) as f32 }
    }

    fn with_hinge(&self, joint: usize) -> Self {
        let mut plan = self.clone();
        plan.hinges.insert(plan.hinges.partition_point(|&hinge| hinge < joint), joint);
        plan
    }
}

impl Planner<'_> {
    fn stretches(&self, index: usize) -> bool {
        let id = self.rig.limbs[index].id;
        self.poses.iter().filter_map(|pose| pose.limbs.get(&id)).any(|posed| posed.scale != Vec3::ONE)
    }

    fn curves(&self, index: usize) -> bool {
        let limb = &self.rig.limbs[index];
        let sways = |pose: &Pose| pose.wind.strength > 0.0 && limb.sway > 0.0;
        self.poses
            .iter()
            .any(|pose| sways(pose) || pose.limbs.get(&limb.id).is_some_and(|posed| posed.is_curved()))
    }

    /// The widest turn at a joint, in radians.
    fn turn_at(&self, index: usize, joint: usize) -> f32 {
        let posed = self.poses.iter().filter_map(|pose| pose.limbs.get(&self.rig.limbs[index].id));
        posed.map(|posed| posed.turn_vector(joint).length()).fold(0.0, f32::max)
    }

    fn cost(&self, index: usize, plan: &Plan) -> usize {
        plan.hinges.len() * (1 + plan.steps + usize::from(plan.steps > 0 && self.stretches(index)))
    }

    /// Takes `plan` for the limb at `index`, if that leaves at most `budget` bones.
    fn take(&mut self, index: usize, plan: Plan, budget: usize) -> bool {
        let count = self.count + self.cost(index, &plan) - self.cost(index, &self.plans[index]);
        if count <= budget {
            self.count = count;
            self.plans[index] = plan;
        }
        count <= budget
    }

    /// Gives each limb a bone, and then each segment: first those that turn most, and then the longest.
    fn add_segments(&mut self, budget: usize) {
        let joints_of =
            |index: usize| (0..self.rig.limbs[index].bones.len()).map(move |joint| (index, joint));
        let worth = |(index, joint): (usize, usize)| {
            let line = self.rig.center_line(index).0;
            let length = line[joint + 1].arc - line[joint].arc;
            std::cmp::Reverse((joint == 0, self.turn_at(index, joint).to_bits(), length.to_bits()))
        };
        let mut joints: Vec<(usize, usize)> = (0..self.plans.len()).flat_map(joints_of).collect();
        joints.sort_by_cached_key(|&joint| worth(joint));
        for (index, joint) in joints {
            self.take(index, self.plans[index].with_hinge(joint), budget);
        }
    }

    /// Gives a bone a segment to the stoutest branches that have none, so that they can be posed elsewhere.
    fn add_stoutest(&mut self, budget: usize) {
        let mut bare: Vec<usize> =
            (0..self.plans.len()).filter(|&index| self.plans[index].hinges.is_empty()).collect();
        bare.sort_by_key(|&index| std::cmp::Reverse(self.rig.center_line(index).0[0].radius.to_bits()));
        for index in bare {
            self.take(
                index,
                Plan { hinges: (0..self.rig.limbs[index].bones.len()).collect(), steps: 0 },
                budget,
            );
        }
    }

    /// Improves the limb that is followed worst, again and again, until all are within `tolerance`.
    fn refine(&mut self, budget: usize, tolerance: f32) {
        // Errors are not negative, and so sort as their bits do.
        let entry = |index: usize| (self.error(index, &self.plans[index]).to_bits(), index);
        let mut worst_first: BinaryHeap<(u32, usize)> =
            (0..self.plans.len()).into_par_iter().map(entry).collect();
        while let Some((_, index)) =
            worst_first.pop().filter(|worst| f32::from_bits(worst.0) > tolerance && self.count < budget)
        {
            let scored = self.finer(index).map(|plan| (self.error(index, &plan).to_bits(), plan));
            if let Some((error, plan)) = scored.min_by_key(|scored| scored.0)
                && self.take(index, plan, budget)
            {
                worst_first.push((error, index));
            }
        }
    }

    /// The plans that are one step finer than a limb's own.
    fn finer(&self, index: usize) -> impl Iterator<Item = Plan> {
        let plan = &self.plans[index];
        let unwritten = (0..self.rig.limbs[index].bones.len()).filter(|joint| !plan.hinges.contains(joint));
        let mut turning = unwritten.filter(|&joint| joint == 0 || self.turn_at(index, joint) > 0.0);
        let hinge = match plan.hinges.is_empty() {
            true => turning.next(),
            false => turning.max_by_key(|&joint| self.turn_at(index, joint).to_bits()),
        };
        let can_step = !plan.hinges.is_empty() && plan.steps < MOST_STEPS && self.curves(index);
        hinge
            .map(|joint| plan.with_hinge(joint))
            .into_iter()
            .chain(can_step.then(|| Plan { steps: plan.steps + 1, ..plan.clone() }))
    }

    /// About how far a `plan` strays from the limb at `index`, as a share of the model's size.
    fn error(&self, index: usize, plan: &Plan) -> f32 {
        let rig = self.rig;
        let limb = &rig.limbs[index];
        let line = rig.center_line(index);
        if !self.curves(index) && (0..limb.bones.len()).all(|joint| self.turn_at(index, joint) == 0.0) {
            return 0.0;
        }
        let miss = |bones: &PosedBones, probe: usize| {
            let arc = line.length() * (probe + 1) as f32 / PROBES as f32;
            let joint = line.0[1..limb.bones.len()].partition_point(|joint| joint.arc < arc);
            let (center, frame) = line.section(arc);
            let center = limb.root + center;
            let motion = |share: Share| bones.motion(rig, &[share], center);
            let exact = motion(Share { bone: (limb.bones.start + joint) as u32, weight: 1.0, arc });
            let parts: [(Affine3A, f32); 2] = match plan.hinges.iter().rposition(|&hinge| hinge <= joint) {
                Some(piece) => between(plan.arcs(rig, index, piece), plan.steps, arc)
                    .map(|(step, part)| (motion(plan.section(rig, index, piece, step)), part)),
                None => [1.0, 0.0].map(|part| (motion(limb.seat[0]), part)),
            };
            let aside = if limb.sway > 0.0 { CROWN_SHARE * line.length() } else { line.0[joint].radius };
            let gaps = [Vec3::X, Vec3::Y].map(|side| {
                let point = center + frame * side * aside;
                let skinned: Vec3 =
                    parts.iter().map(|(motion, part)| motion.transform_point3(point) * *part).sum();
                skinned.distance(exact.transform_point3(point))
            });
            gaps[0].max(gaps[1])
        };
        // A limb with no bones strays most at its tip.
        let probes = if plan.hinges.is_empty() { PROBES - 1..PROBES } else { 0..PROBES };
        let misses = self.posed.iter().flat_map(|bones| probes.clone().map(move |probe| miss(bones, probe)));
        misses.fold(0.0, f32::max) / rig.bounds().size()
    }
}
