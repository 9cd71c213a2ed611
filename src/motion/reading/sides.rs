//! Which bones come in pairs, and which of those are legs. That gives up and left.

use super::bones::Bones;
use glam::Vec3;

/// Twins' first bones differ in length by under this share of their sum, however the two are posed.
const TWIN_MISFIT: f32 = 0.08;
const COMPARED_BONES: usize = 4;
/// Twins that start this share of their length apart show by that alone which way is across.
const WELL_APART: f32 = 0.1;
/// A node is compared with at most this many of its siblings.
const MOST_SIBLINGS: usize = 32;
/// A direction within this cosine of an axis is that axis.
const SQUARE: f32 = 0.92;
/// A branch that is over this share of the longest beside it is a limb of its own, as a spider's legs are.
const MAJOR_BRANCH: f32 = 0.6;
/// A leg ends within this share of its length from the lowest tip, and drops by at least this share.
const LEG_LIFT: f32 = 0.3;
const LEG_DROP: f32 = 0.12;
/// The axes that may be up, each with how likely it is.
const UPS: [(Vec3, f32); 6] = [
    (Vec3::Y, 3.0),
    (Vec3::Z, 1.0),
    (Vec3::NEG_Z, 0.8),
    (Vec3::X, 0.8),
    (Vec3::NEG_X, 0.8),
    (Vec3::NEG_Y, 0.6),
];

pub struct Sides {
    /// Across the figure, to its left or its right.
    pub across: Vec3,
    /// A point between its sides.
    pub center: Vec3,
    pub up: Vec3,
    /// The height of its lowest tip.
    pub floor: f32,
    /// Chains to a tip.
    pub legs: Vec<Vec<usize>>,
    /// The other chains that lie to one side: arms, wings and ears.
    pub others: Vec<Vec<usize>>,
    /// For each node, whether it lies to one side.
    pub is_lateral: Vec<bool>,
}

struct Twins {
    nodes: [usize; 2],
    /// From one to the other.
    across: Vec3,
    merit: f32,
}

impl Sides {
    /// None if nothing comes in pairs.
    pub fn of(bones: &Bones) -> Option<Self> {
        let twins: Vec<Twins> =
            bones.body().flat_map(|node| twins_among(bones, &bones.children[node])).collect();
        let best = twins.iter().max_by(|a, b| a.merit.total_cmp(&b.merit))?;
        let axis = Vec3::AXES[best.across.abs().max_position()];
        let across = if best.across.dot(axis).abs() > SQUARE { axis } else { best.across };
        let center = bones.places[best.nodes[0]].midpoint(bones.places[best.nodes[1]]);

        let mut is_lateral = vec![false; bones.places.len()];
        let lie_across = |twins: &&Twins| {
            let [first, second] = twins.nodes.map(|node| (bones.tip_of(node) - center).dot(across));
            twins.across.dot(across).abs() > 0.7 && first * second < 0.0
        };
        twins
            .iter()
            .filter(lie_across)
            .flat_map(|twins| twins.nodes)
            .for_each(|node| is_lateral[node] = true);
        best.nodes.into_iter().for_each(|node| is_lateral[node] = true);
        let mut chains = Vec::new();
        for node in bones.body() {
            if bones.parents[node].is_some_and(|parent| is_lateral[parent]) {
                is_lateral[node] = true;
            } else if is_lateral[node] {
                chains.extend(major_chains(bones, node));
            }
        }

        // Squared, so that long legs outweigh feet and hands that happen to point along another axis.
        let standing = |&(up, odds): &(Vec3, f32)| {
            let floor = floor(bones, &chains, up);
            odds * chains
                .iter()
                .filter_map(|chain| leg_drop(bones, chain, up, floor))
                .map(|drop| drop * drop)
                .sum::<f32>()
        };
        let ups = UPS.iter().filter(|(up, _)| up.dot(across).abs() < 0.5);
        let up = ups.rev().max_by(|a, b| standing(a).total_cmp(&standing(b)))?.0;
        let floor = floor(bones, &chains, up);
        let (legs, others) =
            chains.into_iter().partition(|chain| leg_drop(bones, chain, up, floor).is_some());
        let across = across.reject_from_normalized(up).normalize();
        Some(Self { across, center, up, floor, legs, others, is_lateral })
    }
}

fn twins_among(bones: &Bones, siblings: &[usize]) -> Vec<Twins> {
    let siblings = &siblings[..siblings.len().min(MOST_SIBLINGS)];
    let pairs =
        siblings.iter().enumerate().flat_map(|(at, &a)| siblings[at + 1..].iter().map(move |&b| [a, b]));
    pairs.filter_map(|pair| as_twins(bones, pair)).collect()
}

fn as_twins(bones: &Bones, nodes: [usize; 2]) -> Option<Twins> {
    let parent = bones.places[bones.parents[nodes[0]]?];
    let [a, b] = nodes.map(|node| bones.points(&bones.chain_from(node)));
    // A tip is only a guess from the skin, so it is left out.
    let compared = (a.len().min(b.len()) - 1).min(COMPARED_BONES);
    let lengths = |points: &[Vec3]| -> Vec<f32> {
        std::iter::once(&parent).chain(points).zip(&points[..compared]).map(|(a, b)| a.distance(*b)).collect()
    };
    let pairs: Vec<(f32, f32)> = lengths(&a).into_iter().zip(lengths(&b)).collect();
    let total: f32 = pairs.iter().map(|(a, b)| a.midpoint(*b)).sum();
    let misfit = pairs.iter().map(|(a, b)| (a - b).abs()).sum::<f32>() / total;
    let sides = nodes.map(|node| bones.words[node].side());
    let is_named_so = matches!(sides, [Some(a), Some(b)] if a != b);
    let is_alike =
        misfit < if is_named_so { 3.0 * TWIN_MISFIT } else { TWIN_MISFIT } && a.len().abs_diff(b.len()) < 2;
    // Further out, the two may be in mid-stride.
    let reach = bones.reaches[nodes[0]];
    let apart = a.iter().zip(&b).filter(|(a, b)| bones.are_apart(**a, **b)).take(2).map(|(a, b)| *a - *b);
    let across =
        apart.reduce(|near, far| if near.length() > WELL_APART * reach { near } else { near + far })?;
    let across = across.try_normalize().filter(|_| is_alike && (is_named_so || sides == [None; 2]))?;
    Some(Twins {
        nodes,
        across,
        merit: bones.reaches[nodes[0]].min(bones.reaches[nodes[1]]) * (1.0 - misfit / TWIN_MISFIT).max(0.1),
    })
}

/// The limbs that start at a node: one, unless it soon forks into several long ones.
fn major_chains(bones: &Bones, root: usize) -> Vec<Vec<usize>> {
    let mut chains = Vec::new();
    let mut waiting = vec![root];
    while let Some(start) = waiting.pop() {
        let is_major = |child: &&usize| bones.reaches[**child] > MAJOR_BRANCH * bones.reaches[start];
        let mut way = std::iter::successors(Some(start), |&node| bones.children[node].first().copied());
        match way.find(|&node| bones.children[node].iter().filter(is_major).count() > 1) {
            Some(fork) => waiting.extend(bones.children[fork].iter().filter(is_major)),
            None => chains.push(bones.chain_from(start)),
        }
    }
    chains
}

fn floor(bones: &Bones, chains: &[Vec<usize>], up: Vec3) -> f32 {
    let long = chains.iter().filter(|chain| chain.len() > 1);
    long.flat_map(|chain| bones.points(chain)).map(|point| point.dot(up)).fold(f32::MAX, f32::min)
}

/// How far a chain drops, if it is a leg.
fn leg_drop(bones: &Bones, chain: &[usize], up: Vec3, floor: f32) -> Option<f32> {
    let length = bones.reaches[chain[0]];
    // A spider's knee is far above its hip.
    let top = chain.iter().map(|&node| bones.places[node].dot(up)).fold(f32::MIN, f32::max);
    let bottom = bones.tip_of(chain[0]).dot(up);
    let stands = bottom - floor < LEG_LIFT * length.min(top - floor) && top - bottom > LEG_DROP * length;
    (chain.len() > 1 && stands).then_some(top - bottom)
}
