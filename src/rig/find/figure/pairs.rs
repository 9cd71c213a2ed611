//! Branches that could be a left and a right of one thing, whichever way the figure stands.

use super::line::Line;
use super::solid::Solid;
use super::tree::Tree;
use crate::mesh::median;
use crate::rig::potential::ramp;
use glam::Vec3;
use rayon::prelude::*;

/// Two ways have parted where they are this many radii apart.
const PARTING_RADII: f32 = 1.2;
/// A branch that is less slender than this is a bump or a corner, and from this on it is surely a limb.
const SLENDER: [f32; 2] = [0.8, 2.1];
const MOST_TIPS: usize = 48;
/// A pair that ends short of its limbs' ends, as at two heels, is worth this much of the whole.
const SHORT_OF_END: f32 = 0.85;

/// What lies beyond the place where a way parts from its partner's.
#[derive(Clone)]
pub struct Branch {
    /// Outward.
    pub nodes: Vec<usize>,
    pub line: Line,
    pub radius: f32,
    /// How many times as wide as thick it is.
    pub flatness: f32,
    /// How far it stands out from the body.
    pub reach: f32,
    /// See [`Tree::slenderness`].
    pub slenderness: f32,
}

pub struct Pair {
    pub branches: [Branch; 2],
    /// The node at which their ways meet.
    pub meeting: usize,
    /// From 0 to 1: how alike they are in length and thickness.
    pub likeness: f32,
}

impl Branch {
    pub fn new(tree: &Tree, nodes: Vec<usize>) -> Self {
        let line = tree.line(&nodes);
        let inner =
            || nodes[nodes.len() / 4..nodes.len() - nodes.len() / 8].iter().map(|&node| &tree.nodes[node]);
        Self {
            radius: median(inner().map(|node| node.radius)).unwrap_or(0.0),
            flatness: median(inner().map(|node| node.flatness)).unwrap_or(1.0),
            reach: line.length() - tree.radius(nodes[0]),
            slenderness: tree.slenderness(&nodes),
            nodes,
            line,
        }
    }

    pub fn tip(&self) -> usize {
        self.nodes[self.nodes.len() - 1]
    }

    /// From 0 for a bump or a corner to 1 for something that is long for its thickness.
    pub fn prominence(&self) -> f32 {
        ramp(self.slenderness, SLENDER[0], SLENDER[1]) * ramp(self.reach, 0.02, 0.08)
    }

    /// From 0 for a cape or a hat's brim to 1 for something round.
    pub fn roundness(&self) -> f32 {
        1.0 - ramp(self.flatness, 2.3, 4.5)
    }
}

impl Pair {
    /// Every pair of the tree's tips that is at all alike.
    pub fn all(solid: &Solid, tree: &Tree) -> Vec<Self> {
        let stands_out = |&tip: &usize| tree.slenderness(&tree.path(Tree::ROOT, tip)) > SLENDER[0];
        let tips: &Vec<usize> = &tree.tips.iter().copied().filter(stands_out).take(MOST_TIPS).collect();
        let pairs: Vec<[usize; 2]> = (0..tips.len())
            .flat_map(|second| (0..second).map(move |first| [tips[first], tips[second]]))
            .collect();
        pairs.into_par_iter().filter_map(|tips| Self::new(solid, tree, tips)).collect()
    }

    fn new(solid: &Solid, tree: &Tree, tips: [usize; 2]) -> Option<Self> {
        let meeting = tree.meeting(tips[0], tips[1]);
        let paths = tips.map(|tip| tree.path(meeting, tip));
        let free = |own: usize| {
            let has_parted = |&node: &usize| {
                let apart = |&other: &usize| tree.position(other).distance(tree.position(node));
                paths[1 - own].iter().all(|other| apart(other) > PARTING_RADII * tree.radius(node))
            };
            Some(paths[own][paths[own].iter().position(has_parted)?..].to_vec())
        };
        let nodes = [free(0)?, free(1)?];
        if ratio(nodes.each_ref().map(|nodes| nodes.len() as f32)) < 0.3 {
            return None;
        }
        let branches = nodes.map(|nodes| Branch::new(tree, nodes));
        let lengths = ratio(branches.each_ref().map(|branch| branch.line.length()));
        let radii = ratio(branches.each_ref().map(|branch| branch.radius + solid.grid.cell));
        // A branch's nodes are numbered in one run from where it leaves a longer one.
        let is_whole =
            |branch: &Branch| branch.tip() - branch.nodes[branch.nodes.len() / 2] < branch.nodes.len();
        let wholeness = if branches.iter().all(is_whole) { 1.0 } else { SHORT_OF_END };
        let pair = Self {
            branches,
            meeting,
            likeness: wholeness * ramp(lengths, 0.2, 0.95) * ramp(radii, 0.3, 0.85),
        };
        (pair.likeness * pair.least(Branch::prominence) > 0.02).then_some(pair)
    }

    /// The lesser of the two branches' values.
    pub fn least(&self, value: impl Fn(&Branch) -> f32) -> f32 {
        value(&self.branches[0]).min(value(&self.branches[1]))
    }

    /// The point between the two at a share of their lengths.
    pub fn middle(&self, share: f32) -> Vec3 {
        self.branches[0].line.at_share(share).midpoint(self.branches[1].line.at_share(share))
    }

    /// From the second to the first, there.
    pub fn across(&self, share: f32) -> Vec3 {
        self.branches[0].line.at_share(share) - self.branches[1].line.at_share(share)
    }

    /// The one that lies toward `left`, and then the other.
    pub fn sides(&self, left: Vec3) -> [&Branch; 2] {
        let [first, second] = &self.branches;
        if (self.across(0.15) + self.across(0.4)).dot(left) > 0.0 { [first, second] } else { [second, first] }
    }

    /// Whether the two pairs run along one branch, as those through two toes of a foot do.
    pub fn overlaps(&self, other: &Self) -> bool {
        let runs_along = |a: &Self, b: &Self| {
            a.branches.iter().any(|own| b.branches.iter().any(|theirs| own.joins(theirs)))
        };
        runs_along(self, other) || runs_along(other, self)
    }
}

impl Branch {
    /// Whether `other` holds the middle of this one.
    pub fn joins(&self, other: &Self) -> bool {
        other.nodes.contains(&self.nodes[self.nodes.len() / 2])
    }
}

/// The smaller over the larger.
pub fn ratio([a, b]: [f32; 2]) -> f32 {
    a.min(b) / a.max(b).max(f32::MIN_POSITIVE)
}
