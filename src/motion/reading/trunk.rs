//! The bones between a figure's sides: which way it faces, and its pelvis, spine, neck and tail.

use super::Chain;
use super::bones::Bones;
use super::sides::Sides;
use crate::motion::signal::mean;
use crate::rig::{Body, BodyKind};
use glam::Vec3;

/// A figure on two legs is a person if its head is above its hips by this cosine.
const UPRIGHT: f32 = 0.8;
/// The pelvis lies within this share of a leg's length from the hips. A node that is further off only places it.
const PELVIS_REACH: f32 = 0.5;
/// A tail ends at least this share of a leg's length behind the hips.
const SHORTEST_TAIL: f32 = 0.2;

pub struct Trunk {
    pub body: Body,
    pub pelvis: usize,
    /// From the pelvis, which is not part of it, to the head.
    way: Vec<usize>,
    /// Between the hindmost legs.
    hips: Vec3,
}

impl Trunk {
    /// None unless it has as many legs to one side as to the other, and something between them.
    pub fn of(bones: &Bones, sides: &Sides) -> Option<Self> {
        let aside = |leg: &&Vec<usize>| (bones.tip_of(leg[0]) - sides.center).dot(sides.across) > 0.0;
        if sides.legs.is_empty() || 2 * sides.legs.iter().filter(aside).count() != sides.legs.len() {
            return None;
        }
        let carries_legs =
            |node: &usize| sides.legs.iter().all(|leg| bones.lineage(leg[0]).any(|above| above == *node));
        let hub = bones.lineage(sides.legs[0][0]).find(carries_legs)?;
        let central: Vec<usize> = bones
            .body()
            .filter(|&node| !sides.is_lateral[node] && bones.lineage(node).any(|above| above == hub))
            .collect();
        let forward = forward(bones, sides, &central);
        let mut legs: Vec<Vec3> = sides.legs.iter().map(|leg| bones.places[leg[0]]).collect();
        legs.sort_by(|a, b| a.dot(forward).total_cmp(&b.dot(forward)));
        let hips = legs[0].midpoint(legs[1]);

        let is_named_head = |&node: &usize| bones.words[node].has(&["head"]) && !bones.words[node].is_end();
        let headway = |&node: &usize| bones.places[node].dot(sides.up + forward);
        let foremost = central.iter().copied().max_by(|a, b| headway(a).total_cmp(&headway(b)))?;
        let last = central.iter().copied().find(is_named_head).unwrap_or(foremost);
        let mut way: Vec<usize> = bones.lineage(last).take_while(|&node| node != hub).collect();
        way.reverse();
        let mut pelvis = hub;
        let off = |node: usize| bones.places[node].distance(hips);
        let leg_length = bones.reaches[sides.legs[0][0]];
        while way.len() > 1 && off(pelvis) > PELVIS_REACH * leg_length && off(way[0]) < off(pelvis) {
            pelvis = way.remove(0);
        }
        let kind = match sides.legs.len() {
            2 if (bones.places[last] - hips).normalize_or_zero().dot(sides.up) > UPRIGHT => BodyKind::Person,
            2 => BodyKind::TwoLegs,
            4 => BodyKind::FourLegs,
            _ => BodyKind::ManyLegs,
        };
        let body = Body { kind, up: sides.up, forward, center: sides.center };
        (!way.is_empty()).then(|| Self { body, pelvis, way: bones.spaced(way), hips })
    }

    /// The spine and the neck, which parts from it at `shoulders`; and any tail.
    pub fn chains(&self, bones: &Bones, sides: &Sides, shoulders: Option<usize>) -> Vec<Chain> {
        let way = &self.way;
        let carrier = shoulders
            .and_then(|limb| bones.lineage(limb).find_map(|above| way.iter().position(|&own| own == above)));
        let named = way.iter().position(|&node| bones.words[node].has(&["neck"]));
        let neck = match (carrier.map(|at| at + 1), named) {
            (Some(after), Some(named)) => after.max(named),
            (after, named) => after.or(named).unwrap_or(way.len() * 2 / 3),
        };
        let (spine, neck) = way.split_at(neck.min(way.len() - 1));
        let spine = if spine.is_empty() { &[self.pelvis] } else { spine };
        let neck = &neck[..=head_among(bones, neck)];
        let head = neck[neck.len() - 1];
        let mut chains = vec![
            Chain::new("spine", spine.to_vec(), bones.places[neck[0]]),
            Chain::new("neck", neck.to_vec(), self.head_tip(bones, head)),
        ];
        chains.extend(self.tail(bones, sides).map(|tail| {
            let tip = bones.tail_of(tail[tail.len() - 1]);
            Chain::new("tail", tail, tip)
        }));
        chains
    }

    /// A head's longest child may be an ear, so its skin says better where it points.
    fn head_tip(&self, bones: &Bones, head: usize) -> Vec3 {
        let by_skin = bones.flesh[head].center().map(|center| 2.0 * center - bones.places[head]);
        let tip = by_skin.unwrap_or(bones.tail_of(head));
        let mirror = self.body.mirror();
        tip - mirror.normal * (tip - bones.places[head]).dot(mirror.normal)
    }

    fn tail(&self, bones: &Bones, sides: &Sides) -> Option<Vec<usize>> {
        let trunk: Vec<usize> = bones.lineage(self.way[self.way.len() - 1]).collect();
        let behind = |&node: &usize| (self.hips - bones.tip_of(node)).dot(self.body.forward);
        let is_tail = |node: &usize| {
            let is_named = bones.chain_from(*node).iter().any(|&part| bones.words[part].has(&["tail"]));
            let is_likely = self.body.kind != BodyKind::Person
                && behind(node) > SHORTEST_TAIL * bones.reaches[sides.legs[0][0]];
            !sides.is_lateral[*node] && !trunk.contains(node) && (is_named || is_likely)
        };
        let branches = trunk.iter().flat_map(|&node| &bones.children[node]).copied();
        let root = branches.filter(is_tail).max_by(|a, b| behind(a).total_cmp(&behind(b)))?;
        // A hip bone may carry both the tail and the legs.
        let onward =
            |&node: &usize| bones.children[node].iter().copied().find(|&child| !sides.is_lateral[child]);
        let tail = std::iter::successors(Some(root), onward);
        let is_own =
            |&node: &usize| sides.legs.iter().all(|leg| bones.lineage(leg[0]).all(|above| above != node));
        Some(bones.spaced(tail.filter(is_own).collect())).filter(|tail| !tail.is_empty())
    }
}

/// The head is so named, or else has the most skin, or else comes last.
fn head_among(bones: &Bones, neck: &[usize]) -> usize {
    let merit = |&at: &usize| (bones.words[neck[at]].has(&["head"]), bones.flesh[neck[at]].mass().to_bits());
    (0..neck.len()).max_by_key(merit).unwrap_or(0)
}

/// Several signs vote on which end is the front.
fn forward(bones: &Bones, sides: &Sides, central: &[usize]) -> Vec3 {
    let along = sides.across.cross(sides.up);
    let middle = mean(sides.legs.iter().map(|leg| bones.places[leg[0]])).unwrap_or_default();
    let lean = |way: Vec3| way.normalize_or_zero().dot(along);
    let named = |words: &[&str]| {
        let nodes = central.iter().filter(|&&node| bones.words[node].has(words));
        mean(nodes.map(|&node| bones.places[node] - middle)).unwrap_or_default()
    };
    let by_names = 3.0 * (lean(named(&["head"])) - lean(named(&["tail"])));
    let leftward = |leg: &Vec<usize>| {
        let side = leg.iter().find_map(|&node| bones.words[node].side());
        let aside = (bones.tip_of(leg[0]) - sides.center).dot(sides.across).signum();
        side.map_or(0.0, |side| side.sign() * aside)
    };
    let by_sides = 1.5 * sides.legs.iter().map(leftward).sum::<f32>() / sides.legs.len() as f32;
    // A foot points forward.
    let toe = |leg: &Vec<usize>| {
        let points = bones.points(leg);
        let is_low = |point: &&Vec3| point.dot(sides.up) - sides.floor < 0.3 * bones.reaches[leg[0]];
        points
            .iter()
            .find(is_low)
            .map_or(Vec3::ZERO, |&ankle| (points[points.len() - 1] - ankle).normalize_or_zero())
    };
    let by_toes = 2.0 * mean(sides.legs.iter().map(toe)).unwrap_or_default().dot(along);
    // A head is held higher than a tail, and has ears and a jaw.
    let highest = central
        .iter()
        .map(|&node| bones.places[node])
        .max_by(|a, b| a.dot(sides.up).total_cmp(&b.dot(sides.up)));
    let by_height = highest.map_or(0.0, |highest| lean(highest - middle));
    let by_ears = mean(sides.others.iter().map(|chain| bones.places[chain[0]] - middle)).unwrap_or_default();
    let by_custom = 0.2 * along.dot(Vec3::Z - Vec3::Y);
    along * (by_names + by_sides + by_toes + by_height + lean(by_ears) + by_custom).signum()
}
