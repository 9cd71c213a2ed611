//! The signs that a reading is of a body, the right way up and the right way round.
//!
//! Each is a number near 1, or a share of 1, to be added to the others: a pair of good legs is worth 1.

use super::Scan;
use super::line::Line;
use super::pairs::{Branch, Pair};
use super::plan::Plan;
use super::tree::Tree;
use crate::mesh::median;
use crate::rig::BodyKind;
use crate::rig::potential::ramp;
use glam::Vec3;

/// What it is worth to have the weight over the feet, and legs that are stout and end in soles.
const BALANCE: f32 = 0.5;
const FOOTING: f32 = 0.5;

/// What each sign is worth, that a person faces forward: toes, bent knees, the head and the hands are ahead,
/// and a cape is behind.
mod person {
    pub const TOES: f32 = 0.5;
    pub const KNEES: f32 = 0.25;
    pub const HEAD: f32 = 0.2;
    pub const HANDS: f32 = 0.1;
    pub const CAPE: f32 = 0.6;
}

/// The same for an animal. Its head is blunter and higher than its tail, the tail may be the longer, and the
/// hind legs are the larger. A spider's abdomen hangs behind its legs.
mod animal {
    pub const TOES: f32 = 0.3;
    pub const BLUNT_HEAD: f32 = 0.17;
    pub const HIGH_HEAD: f32 = 0.14;
    pub const LONG_TAIL: f32 = 0.13;
    pub const HAUNCHES: f32 = 0.13;
    pub const ABDOMEN: f32 = 0.6;
}

pub struct Signs<'a> {
    pub scan: &'a Scan<'a>,
    pub plan: &'a Plan<'a>,
}

/// `value` in units of what is `plain` to see, from −1 to 1.
fn sign(value: f32, plain: f32) -> f32 {
    (value / plain).clamp(-1.0, 1.0)
}

impl Signs<'_> {
    /// Up to 1 for a head that stands well out, as no part of a table does.
    pub fn headedness(&self) -> f32 {
        if self.plan.kind == BodyKind::ManyLegs {
            return 1.0;
        }
        let solid = &self.scan.solid;
        let head = self.head();
        let flatness = |arc: f32| solid.section(head.at(arc), head.direction(arc)).flatness();
        let roundest = flatness(0.45 * head.length()).min(flatness(0.65 * head.length()));
        let stands_out = ramp(head.length() / solid.depth(head.start()), 0.8, 2.2);
        stands_out * (1.0 - ramp(roundest, 2.0, 5.0))
    }

    /// From 1 for a trunk to 0 for a board. A chair has legs too.
    pub fn stoutness(&self) -> f32 {
        let flatness = self.plan.trunk_nodes.iter().map(|&node| self.scan.tree.nodes[node].flatness);
        1.0 - ramp(median(flatness).unwrap_or(1.0), 2.5, 5.0)
    }

    /// All that tells one stance from another.
    pub fn bearing(&self) -> f32 {
        let facing = match self.plan.kind {
            BodyKind::Person => self.person_facing(),
            BodyKind::ManyLegs => self.spider_facing(),
            _ => self.animal_facing(),
        };
        BALANCE * self.balance() + FOOTING * self.footing() + facing - self.forking()
    }

    fn legs(&self) -> impl Iterator<Item = &Branch> {
        self.plan.legs.iter().flat_map(|pair| &pair.branches)
    }

    fn mean_of_legs(&self, value: impl Fn(&Branch) -> f32) -> f32 {
        self.legs().map(value).sum::<f32>() / self.legs().count().max(1) as f32
    }

    fn ahead(&self, point: Vec3, of: Vec3) -> f32 {
        (point - of).dot(self.plan.stance.along)
    }

    /// The part of the trunk beyond the foremost limbs.
    fn head(&self) -> Line {
        let Plan { trunk, arms, legs, .. } = self.plan;
        trunk.beyond(arms.or(legs.last().copied()).map_or(0.0, |pair| trunk.nearest(pair.middle(0.1))))
    }

    fn balance(&self) -> f32 {
        let feet = || {
            self.legs()
                .flat_map(|leg| [0.8, 1.0].map(|at| self.ahead(leg.line.at_share(at), self.scan.centroid)))
        };
        let outside = feet().fold(f32::MAX, f32::min).max(-feet().fold(f32::MIN, f32::max));
        1.0 - ramp(outside, 0.0, 0.25)
    }

    /// Ears and horns are thin, and end in points.
    fn footing(&self) -> f32 {
        let stance = self.plan.stance;
        self.mean_of_legs(|leg| {
            let stoutness = ramp(leg.radius / self.scan.tree.radius(Tree::ROOT), 0.0, 0.35);
            let sole = stance.height_of(leg.line.end()) + leg.radius;
            let over_sole = leg.line.last(|point| stance.height_of(point) > sole).unwrap_or(0.0);
            let flare = self.scan.solid.section(leg.line.at(over_sole), stance.up).girth() / leg.radius;
            stoutness.midpoint(ramp(flare, 0.6, 1.3))
        })
    }

    /// Up to 1 if the head ends in a pair that is stouter than the legs: the figure is standing on its ears.
    fn forking(&self) -> f32 {
        let Plan { stance, trunk_nodes, .. } = self.plan;
        let Some(legs) = self.plan.legs.first() else { return 0.0 };
        let is_on_head = |pair: &&Pair| {
            trunk_nodes[trunk_nodes.len() / 2..].contains(&pair.meeting)
                && pair.least(|own| stance.height_of(own.line.end())) > 0.9 * stance.height
                && pair.across(0.5).normalize_or_zero().dot(stance.across()).abs() > 0.8
        };
        let stouter = |pair: &Pair| {
            pair.likeness * ramp(pair.least(|own| own.radius) / legs.least(|leg| leg.radius), 1.0, 2.0)
        };
        self.scan.pairs.iter().filter(is_on_head).map(stouter).fold(0.0, f32::max)
    }

    fn person_facing(&self) -> f32 {
        let head = self.head();
        let chest = head.start();
        let knees = self.mean_of_legs(|leg| {
            self.ahead(leg.line.at_share(0.42), leg.line.at_share(0.1).midpoint(leg.line.at_share(0.75)))
        });
        let hands = self.plan.arms.map_or(0.0, |arms| self.ahead(arms.middle(0.8), chest));
        let nodes = &self.scan.tree.nodes;
        let sheets = nodes.iter().filter(|node| node.flatness > 4.0);
        let cape =
            sheets.map(|node| sign(self.ahead(chest, node.position), 0.1)).sum::<f32>() / nodes.len() as f32;
        person::TOES * self.mean_of_legs(|leg| self.toeing(leg))
            + person::KNEES * sign(knees, 0.03)
            + person::HEAD * sign(self.ahead(head.at_share(0.55), chest), 0.08)
            + person::HANDS * sign(hands, 0.1)
            + person::CAPE * cape
    }

    fn spider_facing(&self) -> f32 {
        let hub = self.legs().map(|leg| leg.line.start()).sum::<Vec3>() / self.legs().count() as f32;
        animal::ABDOMEN * sign(self.ahead(hub, self.scan.tree.position(Tree::ROOT)), 0.05)
    }

    fn animal_facing(&self) -> f32 {
        let Plan { stance, tail, legs, trunk, .. } = self.plan;
        let head = self.head();
        let contrast = |more: f32, less: f32| (more / less).ln().clamp(-1.0, 1.0);
        let bluntness = |line: &Line| -> f32 {
            let near_end =
                |back: f32| self.scan.solid.depth(line.at(line.length() - back.min(line.length() / 2.0)));
            [0.03, 0.06, 0.09].into_iter().map(near_end).sum()
        };
        let blunter = tail
            .as_ref()
            .map_or(contrast(2.0, 1.0), |tail| contrast(bluntness(&head), bluntness(&tail.line)));
        let rear = tail.as_ref().map_or(trunk.start(), |tail| tail.line.at_share(0.8));
        let longer = tail
            .as_ref()
            .map_or(0.0, |tail| contrast(tail.line.length() + 0.1, head.length() + 0.1).max(0.0));
        let heft = |pair: &Pair| pair.least(|leg| leg.line.length() * leg.radius).powi(2);
        let haunches =
            legs.first().zip(legs.last()).map_or(0.0, |(hind, fore)| contrast(heft(hind), heft(fore)));
        animal::TOES * self.mean_of_legs(|leg| self.toeing(leg))
            + animal::BLUNT_HEAD * blunter
            + animal::HIGH_HEAD * sign((head.at_share(0.8) - rear).dot(stance.up), 0.4 * stance.height)
            + animal::LONG_TAIL * longer
            + animal::HAUNCHES * haunches
    }

    /// From −1 to 1: how far a foot sticks out forward from under its ankle.
    fn toeing(&self, leg: &Branch) -> f32 {
        let solid = &self.scan.solid;
        let stance = self.plan.stance;
        let last_above =
            |height: f32| leg.line.at(leg.line.last(|point| stance.height_of(point) > height).unwrap_or(0.0));
        let sole = leg.line.points().iter().map(|&point| stance.height_of(point)).fold(f32::MAX, f32::min);
        let ankle_height = sole + (0.15 * leg.line.length()).max(1.5 * solid.depth(leg.line.at_share(0.75)));
        let ankle = last_above(ankle_height);
        let under = ankle - stance.up * 0.7 * solid.run_to_air(ankle, -stance.up);
        let extent = |way: Vec3| {
            let downward = [0.35, 0.6, 1.0, 1.7].map(|slope| (way - stance.up * slope).normalize());
            let slanting = downward.map(|direction| solid.run_to_air(ankle, direction) * direction.dot(way));
            slanting.into_iter().fold(solid.run_to_air(under, way), f32::max)
        };
        let [toe, heel] = [stance.along, -stance.along].map(extent);
        // In a boot, the line has begun to turn toward the toe already.
        let lead = self.ahead(ankle, last_above(ankle_height + 1.5 * leg.radius));
        sign(toe - heel + lead, (toe + heel) / 3.0)
    }
}
