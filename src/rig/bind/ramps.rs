//! Weights that blend across each joint's *seam*: the line between the skin that it moves and the rest.
//!
//! A joint's hold starts as a step at its seam, and spreads as heat does in Baran and Popović (2007), over a
//! length that goes with the skin's distance from its bone. That smooths a ragged seam, and does not cross
//! gaps. `fading` says how far it spreads, and `heat` turns it into a weight.

use super::Figure;
use super::conduction::Conduction;
use super::fading::Fading;
use super::territory::Territories;
use super::weights::{Hold, Weights};
use crate::rig::{Bone, Share};
use rayon::prelude::*;

/// Skin that squarely faces the joint's bone, as the other thigh does, is this much harder to heat.
const FACING: f32 = 0.3;
/// Heat is followed until it is this faint, and is settled when no node changes by more than this.
const FAINT: f32 = 0.015;
const SETTLED: f32 = 5e-4;
/// Taken off all heat, so that it ends at nothing, with no step where it is no longer followed.
const FLOOR: f32 = 0.01;
const MOST_SWEEPS: usize = 400;
/// Each node overshoots its balance by this factor (successive over-relaxation).
const OVERSHOOT: f32 = 1.5;

/// How each node follows the bones.
pub fn across(figure: &Figure, territories: &Territories, conduction: &Conduction) -> Vec<Hold> {
    let owners = &territories.owners;
    let mut seams = vec![Vec::new(); figure.segments.len()];
    let is_free = |node: &u32| !figure.is_fixed(owners[*node as usize]);
    for [a, b] in conduction.graph.edges().filter(|edge| edge.iter().all(is_free)) {
        figure
            .joints_between(owners[a as usize], owners[b as usize])
            .for_each(|joint| seams[joint as usize].extend([a, b]));
    }
    let spread = |heats: &mut Vec<f32>, (bone, seam): (usize, &Vec<u32>)| {
        let Some(fading) = Fading::of(figure, bone as u32, seam) else { return Vec::new() };
        Ramp { figure, territories, conduction, bone: bone as u32, fading }.spread(seam, heats)
    };
    let blank = || vec![f32::NAN; owners.len()];
    let ramps: Vec<Vec<Turning>> =
        seams.par_iter().enumerate().with_max_len(1 + seams.len() / 32).map_init(blank, spread).collect();
    let mut turnings: Vec<Turning> = ramps.concat();
    turnings.par_sort_unstable_by_key(|turning| (turning.node, turning.bone));
    let hold = |node: u32| {
        let first = turnings.partition_point(|turning| turning.node < node);
        let count = turnings[first..].iter().take_while(|turning| turning.node == node).count();
        Hold {
            weights: weights(figure, owners[node as usize], &turnings[first..first + count]),
            to_anchor: territories.anchors[node as usize] - figure.proxy.position(node),
        }
    };
    conduction.graph.nodes().into_par_iter().map(hold).collect()
}

/// The share of a turn at the head of `bone` that `node` takes.
#[derive(Clone, Copy)]
struct Turning {
    node: u32,
    bone: u32,
    share: f32,
}

/// The joint at the head of `bone`.
struct Ramp<'a> {
    figure: &'a Figure<'a>,
    territories: &'a Territories,
    conduction: &'a Conduction,
    bone: u32,
    fading: Fading<'a>,
}

/// A node whose heat is being found. It is in balance at `(source + inflow) / outflow`.
struct Warmed {
    node: u32,
    /// 1 if the joint moves its owner, and else 0.
    side: f32,
    source: f32,
    outflow: f32,
    has_spread: bool,
}

impl Ramp<'_> {
    /// The nodes whose share of the turn is not simply their owner's. `heats` is all NaN before and after.
    fn spread(&self, seam: &[u32], heats: &mut [f32]) -> Vec<Turning> {
        let mut is_warmed = foldhash::HashSet::default();
        let mut warmed: Vec<Warmed> = Vec::new();
        let mut warm = |warmed: &mut Vec<Warmed>, heats: &mut [f32], node: u32| {
            if is_warmed.insert(node) {
                for &near in self.conduction.graph.around(node).iter().chain([&node]) {
                    if heats[near as usize].is_nan() {
                        heats[near as usize] = self.side(near);
                    }
                }
                warmed.push(self.warmed(node));
            }
        };
        seam.iter().for_each(|&node| warm(&mut warmed, heats, node));
        for _ in 0..MOST_SWEEPS {
            let mut greatest_change: f32 = 0.0;
            let mut next = 0;
            while let Some(own) = warmed.get_mut(next) {
                next += 1;
                let node = own.node;
                let inflow: f32 = self
                    .conduction
                    .around(node)
                    .map(|(other, conductance)| heats[other as usize] * conductance)
                    .sum();
                let change = (own.source + inflow) / own.outflow - heats[node as usize];
                heats[node as usize] += OVERSHOOT * change;
                greatest_change = greatest_change.max(change.abs());
                if !own.has_spread && (heats[node as usize] - own.side).abs() > FAINT {
                    own.has_spread = true;
                    self.conduction
                        .graph
                        .around(node)
                        .iter()
                        .for_each(|&other| warm(&mut warmed, heats, other));
                }
            }
            if greatest_change < SETTLED {
                break;
            }
        }
        let turning = |own: &Warmed| {
            let share = heats[own.node as usize].clamp(0.0, 1.0);
            (share != own.side).then_some(Turning { node: own.node, bone: self.bone, share })
        };
        let turnings = warmed.iter().filter_map(turning).collect();
        for own in &warmed {
            self.conduction.graph.around(own.node).iter().for_each(|&near| heats[near as usize] = f32::NAN);
        }
        turnings
    }

    fn side(&self, node: u32) -> f32 {
        self.figure.is_under(self.territories.owners[node as usize], self.bone).into()
    }

    fn warmed(&self, node: u32) -> Warmed {
        let side = self.side(node);
        let own = &self.figure.proxy.nodes[node as usize];
        let from_bone = (own.position - self.figure.segments[self.bone as usize].nearest(own.position))
            .normalize_or_zero();
        let facing = (-own.normal.dot(from_bone)).max(0.0) * (1.0 - side);
        let fading =
            self.fading.at(own.position, self.territories.owners[node as usize]) / self.figure.surface.size();
        let loss = own.area / (fading * fading) * (1.0 + FACING * facing);
        let conductance: f32 = self.conduction.around(node).map(|(_, conductance)| conductance).sum();
        let start = self.figure.share_of_turn(self.territories.claimants[node as usize], self.bone);
        Warmed { node, side, source: loss * start, outflow: loss + conductance, has_spread: false }
    }
}

/// The weights of a node from its shares of nearby turns. Limbs take theirs from the outermost inward,
/// so that the base of an arm is not the waist's, though the waist's ramp runs over it.
fn weights(figure: &Figure, owner: u32, turnings: &[Turning]) -> Weights {
    if turnings.is_empty() {
        return Weights::alone(owner);
    }
    let armature = &figure.armature;
    let lineage = |limb: Option<usize>| std::iter::successors(limb, |&limb| armature.limbs[limb].parent);
    let near = turnings.iter().filter_map(|turning| armature.bones[turning.bone as usize].limb());
    let involved = near.chain(lineage(armature.bones[owner as usize].limb()));
    let mut limbs: Vec<(usize, usize)> = involved.map(|limb| (lineage(Some(limb)).count(), limb)).collect();
    limbs.sort_unstable_by(|a, b| b.cmp(a));
    limbs.dedup();

    let mut all: Vec<(u32, f32)> = Vec::new();
    let mut left = 1.0;
    for as_deep in limbs.chunk_by(|a, b| a.0 == b.0) {
        let first = all.len();
        for &(_, limb) in as_deep {
            let last_moving =
                armature.traced_to(limb, Share { bone: owner, ..Share::default() }).map(|share| share.bone);
            let mut beyond = 0.0;
            for bone in armature.limbs[limb].bones.clone().rev().map(|bone| bone as u32) {
                let ramped =
                    turnings.iter().find(|turning| turning.bone == bone).map(|turning| turning.share);
                let share = ramped.unwrap_or(f32::from(Some(bone) <= last_moving));
                if share > beyond {
                    all.push((bone, share - beyond));
                    beyond = share;
                }
            }
        }
        let taken: f32 = all[first..].iter().map(|entry| entry.1).sum();
        all[first..].iter_mut().for_each(|entry| entry.1 *= left / taken.max(1.0));
        left *= 1.0 - taken.min(1.0);
    }
    all.push((Bone::ROOT, left));
    Weights::summed(all.into_iter().map(|(bone, heat)| (bone, (heat - FLOOR).max(0.0))))
}
