//! Which branches are the legs, the arms, the head and the tail.
//!
//! No one sign is safe: antlers are as long as legs, and a fox's tail is as thick as its head. So every stance,
//! facing both ways, gets its best reading and a score for how much of a body that is; the highest wins.

use super::line::Line;
use super::pairs::{Branch, Pair};
use super::signs::Signs;
use super::stance::Stance;
use super::tree::Tree;
use super::{Hints, Scan};
use crate::mesh::median;
use crate::rig::BodyKind;
use crate::rig::potential::ramp;
use rayon::prelude::*;

/// A reading with less merit than this is not of a body.
pub const LEAST_MERIT: f32 = 1.0;
/// A pair counts as legs or as arms from this fitness on.
const FIT_LEGS: f32 = 0.2;
const FIT_ARMS: f32 = 0.15;
const PLAIN_ARMS: f32 = 0.7;
/// Further legs have at least this share of the best pair's reach and thickness. Fangs and fringes do not.
const LEG_REACH: f32 = 0.4;
const LEG_RADIUS: f32 = 0.35;
/// A trunk is upright if it is within this cosine of the vertical.
const UPRIGHT: f32 = 0.85;
const FIN_FLATNESS: f32 = 1.7;
/// What leaves the trunk beyond this share of it is on the head.
const HEAD_SHARE: f32 = 0.75;
/// A tail stands out at least this far.
const SHORTEST_TAIL: f32 = 0.05;
/// A reading is worth this much more if it is of the kind that the user has named.
const NAMED_KIND_WORTH: f32 = 1.0;
/// The same if it faces as most models do.
const USUAL_FORWARD_WORTH: f32 = 0.08;
/// Most shapes look like some body from some angle, so a slant takes this share of its cost off the merit too.
const SLANT_DOUBT: f32 = 0.5;
/// What perfect symmetry adds to its merit.
const SYMMETRY_MERIT: f32 = 0.5;

/// One reading of the tree. Its stance faces forward.
#[derive(Clone)]
pub struct Plan<'a> {
    pub stance: Stance,
    pub kind: BodyKind,
    /// From the back.
    pub legs: Vec<&'a Pair>,
    pub arms: Option<&'a Pair>,
    pub wings: Option<&'a Pair>,
    /// The nodes from between the hindmost legs to the end of the head.
    pub trunk_nodes: Vec<usize>,
    pub trunk: Line,
    pub tail: Option<Branch>,
    /// How much of a body it is: about 1 for each pair of limbs under a head, and 1/2 for symmetry.
    pub merit: f32,
    /// How it compares with other readings of the same shape.
    pub score: f32,
}

/// The best reading as a figure with legs, or as a person whose robe hides them.
pub fn best<'a>(scan: &'a Scan, hints: &Hints) -> Option<Plan<'a>> {
    let both_ways = scan.stances.iter().flat_map(|&stance| [stance, stance.turned_round()]);
    let allowed =
        both_ways.filter(|stance| hints.forward.is_none_or(|forward| forward.dot(stance.along) > 0.0));
    let plans =
        allowed.collect::<Vec<_>>().into_par_iter().filter_map(|stance| Reader { scan, stance }.plan(hints));
    let plans = plans.filter_map(|plan| match hints.kind {
        Some(kind) => plan.recast(kind),
        None => (plan.merit > LEAST_MERIT).then_some(plan),
    });
    plans.max_by(|a, b| a.score.total_cmp(&b.score))
}

impl Plan<'_> {
    /// Whether its legs are so flat that they may be the lobes of a fish's tail.
    pub fn has_fins(&self) -> bool {
        self.legs.len() < 3 && self.legs.iter().any(|pair| pair.least(|leg| leg.flatness) > FIN_FLATNESS)
    }

    /// The same branches as another kind of body: a rearing horse has arms, and a crawling man has forelegs.
    fn recast(mut self, kind: BodyKind) -> Option<Self> {
        match kind {
            BodyKind::Person | BodyKind::TwoLegs => {
                self.arms = self.arms.or(self.legs.last().copied().filter(|_| self.legs.len() > 1));
                self.legs.truncate(1);
            }
            _ => self.legs.extend(self.arms.take()),
        }
        if kind == BodyKind::FourLegs && self.legs.len() > 2 {
            self.legs.drain(1..self.legs.len() - 1);
        }
        let least_pairs = match kind {
            BodyKind::Person => 0,
            BodyKind::FourLegs | BodyKind::ManyLegs => 2,
            _ => 1,
        };
        (self.legs.len() >= least_pairs).then_some(Self { kind, ..self })
    }
}

pub struct Reader<'a> {
    pub scan: &'a Scan<'a>,
    pub stance: Stance,
}

impl<'a> Reader<'a> {
    fn plan(&self, hints: &Hints) -> Option<Plan<'a>> {
        let Self { scan, stance } = *self;
        let mut legs = self.legs();
        let mut merit: f32 = legs.iter().map(|&(fitness, _)| fitness).sum();
        legs.sort_by(|a, b| a.1.middle(0.5).dot(stance.along).total_cmp(&b.1.middle(0.5).dot(stance.along)));
        let legs: Vec<&Pair> = legs.into_iter().map(|(_, pair)| pair).collect();
        let seat = legs.first().map_or_else(|| self.hem(), |hind| hind.meeting);
        let trunk_nodes = self.trunk(seat, &legs)?;
        let trunk = scan.tree.line_to_skin(&trunk_nodes);
        let mut plan = Plan {
            stance,
            kind: BodyKind::Person,
            legs,
            arms: None,
            wings: None,
            trunk_nodes,
            trunk,
            tail: None,
            merit,
            score: 0.0,
        };
        merit += self.add_arms_and_wings(&mut plan);
        plan.tail = self.tail(&plan);
        plan.kind = self.kind(&plan)?;
        let signs = Signs { scan, plan: &plan };
        let head = signs.headedness();
        let is_named = hints.kind == Some(plan.kind);
        let as_told = USUAL_FORWARD_WORTH * stance.along.dot(hints.usual_forward)
            + NAMED_KIND_WORTH * f32::from(is_named);
        let score = merit + head + signs.bearing() + stance.worth + as_told;
        // Four good legs under a round trunk are an animal, however short its head.
        let head = if plan.legs.len() > 1 { head.midpoint(1.0) } else { head };
        let merit = merit * head * signs.stoutness() + SYMMETRY_MERIT * ramp(stance.symmetry, 0.75, 1.0)
            - SLANT_DOUBT * stance.slant;
        Some(Plan { merit, score, ..plan })
    }

    /// From 0 to 1: how well two branches lie to the left and the right of each other.
    pub fn pairing(&self, pair: &Pair) -> f32 {
        let across = (2.0 * pair.across(0.12) + pair.across(0.3)).normalize_or_zero();
        let sideways = ramp(across.dot(self.stance.across()).abs(), 0.25, 0.75);
        let [first, second] = &pair.branches;
        let miss = |share: f32| {
            self.stance.plane().mirror(first.line.at_share(share)).distance(second.line.at_share(share))
        };
        let mirroring =
            1.0 - ramp(miss(0.5).midpoint(miss(1.0)) / pair.least(|own| own.line.length()), -0.2, 0.9);
        sideways * pair.likeness * pair.least(Branch::prominence) * (0.7 + 0.3 * mirroring)
    }

    /// The pairs that stand on the floor, each with its fitness.
    fn legs(&self) -> Vec<(f32, &'a Pair)> {
        let rated = self.scan.pairs.iter().map(|pair| (self.leg_fitness(pair), pair));
        let mut rated: Vec<(f32, &Pair)> = rated.filter(|&(fitness, _)| fitness > FIT_LEGS).collect();
        let stoutness = |pair: &Pair| pair.least(|leg| leg.radius).powf(0.25);
        rated.sort_by(|a, b| (b.0 * stoutness(b.1)).total_cmp(&(a.0 * stoutness(a.1))));
        let mut legs: Vec<(f32, &Pair)> = Vec::new();
        for (fitness, pair) in rated {
            let is_another = |&(_, other): &(f32, &Pair)| {
                let apart = (pair.middle(0.6) - other.middle(0.6)).dot(self.stance.along).abs();
                !pair.overlaps(other)
                    && apart > 1.5 * (pair.least(|leg| leg.radius) + other.least(|leg| leg.radius))
                    && pair.least(|leg| leg.reach) > LEG_REACH * other.least(|leg| leg.reach)
                    && pair.least(|leg| leg.radius) > LEG_RADIUS * other.least(|leg| leg.radius)
            };
            if legs.iter().all(is_another) {
                legs.push((fitness, pair));
            }
        }
        legs
    }

    fn leg_fitness(&self, pair: &Pair) -> f32 {
        let stance = self.stance;
        let lift =
            |leg: &Branch| stance.height_of(leg.line.end()).min(stance.height_of(leg.line.at_share(0.85)));
        let [one, other] = pair.branches.each_ref().map(|leg| (lift(leg) - leg.radius) / leg.line.length());
        // In mid-stride one foot is well off the floor, but not as high as a hand.
        let grounded = (1.0 - ramp(one.min(other), 0.05, 0.45)) * (1.0 - ramp(one.max(other), 0.3, 0.9));
        if grounded == 0.0 {
            return 0.0;
        }
        let drop = |leg: &Branch| {
            let top = leg.line.points().iter().map(|&point| stance.height_of(point)).fold(0.0, f32::max);
            (top - lift(leg)) / leg.line.length()
        };
        let descending = ramp(drop(&pair.branches[0]).midpoint(drop(&pair.branches[1])), 0.05, 0.4);
        let long = 0.5 + 0.5 * ramp(pair.least(|leg| leg.reach), 0.0, 0.2);
        grounded * descending * long * self.pairing(pair) * pair.least(Branch::roundness)
    }

    /// Where a figure with no legs in sight stands: the lowest node in its middle.
    fn hem(&self) -> usize {
        let tree = &self.scan.tree;
        let lowness = |&node: &usize| {
            let place = tree.position(node);
            self.stance.height_of(place) + self.stance.aside(place) - 2.0 * tree.radius(node)
        };
        (0..tree.nodes.len()).min_by(|a, b| lowness(a).total_cmp(&lowness(b))).unwrap_or(0)
    }

    /// How much flesh lies along the middle of the figure on a path.
    fn bulk(&self, path: &[usize]) -> f32 {
        let tree = &self.scan.tree;
        let step = |pair: &[usize]| {
            let [from, to] = [pair[0], pair[1]].map(|node| tree.position(node));
            let radius = tree.radius(pair[1]);
            let central = 1.0 - ramp(self.stance.aside(to) / radius, 0.0, 4.0);
            from.distance(to) * radius * radius * (0.05 + 0.95 * central)
        };
        // A round head may have no branch in it, but only the root.
        let end = path.last().map_or(0.0, |&end| tree.radius(end).powi(3) / 3.0);
        path.windows(2).map(step).sum::<f32>() + end
    }

    /// The bulkiest way forward or upward from `seat` that is not a leg.
    fn trunk(&self, seat: usize, legs: &[&Pair]) -> Option<Vec<usize>> {
        let tree = &self.scan.tree;
        let stance = self.stance;
        let from = legs.last().map_or(tree.position(seat), |fore| fore.middle(0.0));
        let onward =
            if legs.len() > 1 { stance.along + 0.3 * stance.up } else { stance.along + 1.5 * stance.up };
        // The deepest place in a person may be his head. In an animal it is the belly.
        let ends = tree.tips.iter().copied().chain((legs.len() < 2).then_some(Tree::ROOT));
        let paths =
            ends.filter(|&end| (tree.position(end) - from).dot(onward) > 0.0).map(|end| tree.path(seat, end));
        let free = paths.filter(|path| !legs.iter().any(|pair| runs_along(path, pair)));
        // From a root in the head, the way out along an arm has all the trunk's bulk and more.
        let centrality =
            |path: &[usize]| 1.0 - 0.6 * ramp(stance.aside(tree.position(path[path.len() - 1])), 0.12, 0.3);
        free.map(|path| (self.bulk(&path) * centrality(&path), path))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, path)| path)
    }

    /// Gives `plan` the best of the pairs that leave its trunk before the head. Returns what they are worth.
    fn add_arms_and_wings(&self, plan: &mut Plan<'a>) -> f32 {
        let is_free = |pair: &&Pair| {
            !plan.legs.iter().any(|leg| pair.overlaps(leg)) && !runs_along(&plan.trunk_nodes, pair)
        };
        let rated = self.scan.pairs.iter().filter(is_free).map(|pair| (self.arm_fitness(plan, pair), pair));
        let rated: Vec<(f32, &Pair)> = rated.filter(|&(fitness, _)| fitness > FIT_ARMS).collect();
        let best = |worth: &dyn Fn(&Pair) -> f32| {
            let offers = rated.iter().map(|&(fitness, pair)| (fitness * worth(pair), pair));
            let size = |pair: &Pair| pair.least(|arm| arm.reach * arm.radius).sqrt();
            offers
                .filter(|offer| offer.0 > FIT_ARMS)
                .max_by(|a, b| (a.0 * size(a.1)).total_cmp(&(b.0 * size(b.1))))
        };
        let arms = best(&|pair| pair.least(Branch::roundness) * (1.0 - self.winginess(pair)))
            .filter(|_| plan.legs.len() < 2);
        let wings = best(&|pair| {
            let is_free = arms.is_none_or(|(_, arms)| !pair.overlaps(arms));
            let are_ears = plan.trunk.nearest(pair.middle(0.0)) > HEAD_SHARE * plan.trunk.length();
            f32::from(is_free && !are_ears) * self.winginess(pair)
        });
        // A wing has many branches, and one along its edge may look round. Arms beside wings must be plain ones.
        let arms = arms.filter(|&(fitness, _)| wings.is_none() || fitness > PLAIN_ARMS);
        plan.arms = arms.map(|(_, pair)| pair);
        plan.wings = wings.map(|(_, pair)| pair);
        arms.or(wings).map_or(0.0, |(fitness, _)| fitness)
    }

    /// From 0 to 1. A wing is flat and spreads sideways, where a cape hangs.
    pub fn winginess(&self, pair: &Pair) -> f32 {
        let spread = |wing: &Branch| self.stance.aside(wing.line.end()) / wing.line.length();
        ramp(pair.least(|wing| wing.flatness), 1.9, 3.0)
            * ramp(pair.least(spread), 0.5, 0.8)
            * ramp(pair.least(|wing| wing.reach), 0.1, 0.25)
    }

    /// Ears and antlers are pairs too, but have no head beyond them.
    fn arm_fitness(&self, plan: &Plan, pair: &Pair) -> f32 {
        let pairing = self.pairing(pair);
        if pairing < FIT_ARMS {
            return 0.0;
        }
        let trunk = &plan.trunk;
        let shoulders = trunk.nearest(pair.middle(0.1));
        let head = trunk.beyond(shoulders);
        let thickness = |share: f32| self.scan.solid.depth(head.at_share(share));
        let bulk = head.length() * median([0.2, 0.35, 0.5, 0.65, 0.8].map(thickness)).unwrap_or(0.0);
        let has_head = ramp(bulk / (self.scan.solid.depth(head.start()).powi(2)), 0.3, 1.3);
        // A statue may have lost its head, and no ears are this long.
        let has_head = has_head.max(0.5 * ramp(pair.least(|arm| arm.reach), 0.28, 0.4));
        let is_high = ramp(shoulders / trunk.length(), -0.1, 0.2);
        let long = 0.3 + 0.7 * ramp(pair.least(|arm| arm.reach), 0.0, 0.25);
        pairing * has_head * is_high * long
    }

    /// The bulkiest branch that leaves the seat backward.
    fn tail(&self, plan: &Plan) -> Option<Branch> {
        let tree = &self.scan.tree;
        let seat = plan.trunk_nodes[0];
        let hips = plan.legs.first()?.middle(0.0);
        let limbs: Vec<&Pair> = plan.legs.iter().copied().chain(plan.arms).chain(plan.wings).collect();
        let is_behind = |&&tip: &&usize| (tree.position(tip) - hips).dot(self.stance.along) < 0.0;
        let as_tail = |&tip: &usize| {
            let mut path = tree.path(seat, tip);
            let is_shared = |node: &usize| {
                plan.trunk_nodes.contains(node)
                    || limbs.iter().flat_map(|pair| &pair.branches).any(|limb| limb.nodes.contains(node))
            };
            let fork = path.iter().rposition(is_shared)?;
            let is_at_hips = tree.position(path[fork]).distance(hips) < 2.5 * tree.radius(seat);
            let nodes = path.split_off(fork);
            (is_at_hips && nodes.len() > 2).then(|| Branch::new(tree, nodes))
        };
        let is_tail = |tail: &Branch| {
            let is_central = self.stance.aside(tail.line.at_share(0.3)) < 0.35 * tail.line.length();
            let is_cloth = tail.roundness() < 0.5 && plan.wings.is_none() && self.is_upright(plan);
            tail.reach > SHORTEST_TAIL && tail.prominence() > 0.5 && is_central && !is_cloth
        };
        let tails = tree.tips.iter().filter(is_behind).filter_map(as_tail).filter(is_tail);
        let worth = |tail: &Branch| self.bulk(&tail.nodes) * tail.reach;
        tails.max_by(|a, b| worth(a).total_cmp(&worth(b)))
    }

    fn is_upright(&self, plan: &Plan) -> bool {
        let trunk = &plan.trunk;
        let hips = plan.legs.first().map_or(trunk.start(), |legs| legs.middle(0.3));
        (trunk.at_share(0.65) - hips).normalize_or_zero().dot(self.stance.up) > UPRIGHT
    }

    fn kind(&self, plan: &Plan) -> Option<BodyKind> {
        let has_long_tail = plan.tail.as_ref().is_some_and(|tail| tail.reach > 0.3 && tail.radius > 0.025);
        match plan.legs.len() {
            0 => (plan.arms.is_some() && self.is_upright(plan)).then_some(BodyKind::Person),
            1 if self.is_upright(plan) && !has_long_tail => Some(BodyKind::Person),
            1 => (plan.arms.is_some() || plan.wings.is_some() || plan.tail.is_some())
                .then_some(BodyKind::TwoLegs),
            2 => Some(BodyKind::FourLegs),
            _ => Some(BodyKind::ManyLegs),
        }
    }
}

/// Whether `path` runs out along either branch of `pair`.
fn runs_along(path: &[usize], pair: &Pair) -> bool {
    pair.branches.iter().any(|branch| path.contains(&branch.nodes[branch.nodes.len() * 2 / 5]))
}
