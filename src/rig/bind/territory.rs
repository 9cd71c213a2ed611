//! The one bone that owns each node.
//!
//! Claims settle the skin around the bones. What is left is either the body, which has no bones yet and is
//! the root's, or something that sticks out, such as an ear or a finger, and goes with what it grows from.

use super::Figure;
use super::claims::{Claim, Judge, Verdict};
use super::loose::Shells;
use super::weights::Weights;
use crate::mesh::Front;
use crate::rig::{Bone, potential};
use foldhash::HashMap;
use glam::Vec3;
use rayon::prelude::*;

/// A piece of a bone's territory is a mistake if it has under this share of the largest one's area.
const ISLAND: f32 = 0.04;
/// From this many girths away from its bone, skin begins to keep the arc length of what it grows from.
const LOOSE_GIRTHS: f32 = 1.4;
/// It does so wholly this many girths further out.
const LOOSENING_GIRTHS: f32 = 1.0;
/// Anchors are smoothed this often, so that no step is left where two fronts have met.
const SMOOTHING_ROUNDS: usize = 4;

pub struct Territories {
    /// For each node. Props have the root for now.
    pub owners: Vec<u32>,
    /// For each node, its owner and the bones that nearly got it.
    pub claimants: Vec<Weights>,
    /// For each node, the place that gives it its arc length: its own, or that of what it grows from.
    pub anchors: Vec<Vec3>,
}

impl Territories {
    pub fn new(figure: &Figure, shells: &Shells) -> Self {
        let judge = Judge::new(figure);
        let verdict = |node: u32| if shells.is_skin(figure, node) { judge.verdict(node) } else { None };
        let verdicts: Vec<Option<Verdict>> =
            figure.proxy.graph.nodes().into_par_iter().map(verdict).collect();
        let claims: Vec<Option<Claim>> =
            verdicts.iter().map(|verdict| verdict.map(|verdict| verdict.best)).collect();
        let sure = |claim: &Option<Claim>| claim.filter(|claim| !claim.sticks_out()).map(|claim| claim.bone);
        let mut owners: Vec<Option<u32>> = claims.iter().map(sure).collect();
        drop_islands(figure, &mut owners);
        for (limb, survey) in
            figure.armature.limbs.iter().zip(&figure.surveys).filter(|(limb, _)| limb.is_fixed)
        {
            survey.region.iter().for_each(|&node| owners[node as usize] = Some(limb.bones.start as u32));
        }
        find_body(figure, &claims, &mut owners);
        let anchors = grow(figure, &claims, &mut owners);

        let settled = |(owner, verdict): (Option<u32>, Option<Verdict>)| match (owner, verdict) {
            (Some(owner), Some(verdict)) if sure(&Some(verdict.best)) == Some(owner) => {
                (owner, verdict.claimants)
            }
            (Some(owner), _) => (owner, Weights::alone(owner)),
            // A shell on which nothing is sure goes by its claims, however far off they are.
            (None, Some(verdict)) => (verdict.best.bone, verdict.claimants),
            (None, None) => (Bone::ROOT, Weights::alone(Bone::ROOT)),
        };
        let (owners, claimants) = owners.into_iter().zip(verdicts).map(settled).unzip();
        Self { owners, claimants, anchors }
    }
}

fn drop_islands(figure: &Figure, owners: &mut [Option<u32>]) {
    let nodes = &figure.proxy.nodes;
    let pieces = figure.proxy.graph.pieces(|a, b| owners[a] == owners[b]);
    let mut areas = vec![0.0; nodes.len()];
    pieces.iter().zip(nodes).for_each(|(&piece, node)| areas[piece as usize] += node.area);
    let mut largest: HashMap<(Option<u32>, u32), f32> = HashMap::default();
    for (first, &area) in areas.iter().enumerate().filter(|(_, area)| **area > 0.0) {
        let most = largest.entry((owners[first], nodes[first].shell)).or_default();
        *most = most.max(area);
    }
    let is_island = |first: usize| {
        areas[first] > 0.0 && areas[first] < ISLAND * largest[&(owners[first], nodes[first].shell)]
    };
    let islands: Vec<bool> = (0..nodes.len()).map(is_island).collect();
    for (owner, piece) in owners.iter_mut().zip(pieces) {
        *owner = owner.filter(|_| !islands[piece as usize]);
    }
}

/// Gives the root each stretch of unclaimed skin that lies behind a limb which hangs on the root.
fn find_body(figure: &Figure, claims: &[Option<Claim>], owners: &mut [Option<u32>]) {
    let graph = &figure.proxy.graph;
    let mut is_free: Vec<bool> = claims.iter().map(Option::is_none).collect();
    // A region may hold what is too far from its bones to be claimed.
    figure.surveys.iter().flat_map(|survey| &survey.region).for_each(|&node| is_free[node as usize] = false);
    let pieces = graph.pieces(|a, b| is_free[a] && is_free[b]);
    let mut is_body = vec![false; pieces.len()];
    for node in graph.nodes().filter(|&node| is_free[node as usize]) {
        let lies_behind = |&neighbour: &u32| {
            let Some((limb, _)) = owners[neighbour as usize].and_then(|bone| figure.place_of(bone)) else {
                return false;
            };
            let survey = &figure.surveys[limb];
            let is_by_root = survey.profile.nearest(node).0
                <= survey.cut.max(survey.profile.line().length() / 2.0)
                || !survey.wishes.is_empty();
            figure.armature.limbs[limb].parent.is_none() && is_by_root
        };
        is_body[pieces[node as usize] as usize] |= graph.around(node).iter().any(lies_behind);
    }
    for (owner, piece) in owners.iter_mut().zip(pieces) {
        *owner = if is_body[piece as usize] { Some(Bone::ROOT) } else { *owner };
    }
}

/// Gives each node with no owner that of the nearest one over the surface. Returns the anchors.
fn grow(figure: &Figure, claims: &[Option<Claim>], owners: &mut [Option<u32>]) -> Vec<Vec3> {
    let proxy = figure.proxy;
    let looseness = |(claim, owner): (&Option<Claim>, &Option<u32>)| match claim {
        Some(claim) => potential(1.0 - (claim.girths - LOOSE_GIRTHS) / LOOSENING_GIRTHS),
        None => f32::from(owner.is_none()),
    };
    let looseness: Vec<f32> = claims.iter().zip(&*owners).map(looseness).collect();
    let mut anchors: Vec<Vec3> = proxy.nodes.iter().map(|node| node.position).collect();
    let mut distances = vec![f32::INFINITY; owners.len()];
    let mut front = Front::default();
    for node in proxy.graph.nodes().filter(|&node| owners[node as usize].is_some()) {
        distances[node as usize] = 0.0;
        if proxy.graph.around(node).iter().any(|&other| owners[other as usize].is_none()) {
            front.push(0.0, node);
        }
    }
    let mut order: Vec<u32> = proxy
        .graph
        .nodes()
        .filter(|&node| owners[node as usize].is_some() && looseness[node as usize] > 0.0)
        .collect();
    while let Some((distance, node)) = front.pop() {
        if distance > distances[node as usize] {
            continue;
        }
        order.extend((distance > 0.0).then_some(node));
        for &next in proxy.graph.around(node) {
            let offer = distance + proxy.position(node).distance(proxy.position(next)).max(f32::MIN_POSITIVE);
            if offer < distances[next as usize]
                && !owners[node as usize].is_some_and(|bone| figure.is_fixed(bone))
            {
                distances[next as usize] = offer;
                owners[next as usize] = owners[node as usize];
                front.push(offer, next);
            }
        }
    }
    for round in 0..=SMOOTHING_ROUNDS {
        for &node in &order {
            // The first round carries anchors outward; the others look all round.
            let counts = |&&other: &&u32| round > 0 || distances[other as usize] < distances[node as usize];
            let sources = proxy
                .graph
                .around(node)
                .iter()
                .filter(counts)
                .map(|&other| anchors[other as usize].extend(1.0));
            let sum: glam::Vec4 = sources.sum();
            if sum.w > 0.0 {
                anchors[node as usize] =
                    proxy.position(node).lerp(sum.truncate() / sum.w, looseness[node as usize]);
            }
        }
    }
    anchors
}
