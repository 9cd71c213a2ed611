//! The joints of an animal whose trunk lies across its legs.

use super::draft::Draft;
use super::hinges::{self, usual};
use super::line::Line;
use super::pairs::{Branch, Pair};
use super::plan::Plan;
use super::tree::Tree;
use super::{Scan, appendages, arms};
use crate::rig::BodyKind;
use glam::Vec3;

const SPINE_BONES: usize = 4;
/// A leg leaves the trunk this many of its radii from its middle.
const BELLY_RADII: f32 = 1.1;
/// A hip lies this many of the trunk's radii above its middle, and a shoulder this many.
const HIP_RISE: f32 = 0.2;
const SHOULDER_RISE: f32 = -0.2;
/// The knee that the haunch hides lies this many of its radii ahead of the leg's middle, and an elbow this many.
const STIFLE_LEAD: f32 = 0.5;
const ELBOW_LEAD: f32 = -0.35;
/// A fetlock is at least this share of the leg's height above the toe. The sharpest bend of a paw is lower.
const LOWEST_FETLOCK: f32 = 0.1;
/// A knee is at most this share of the way from the hip to the fetlock, or a crouching animal's leg could not fold.
const LOWEST_KNEE: f32 = 0.45;
/// The neck starts this many of the chest's radii beyond the shoulders.
const NECK_RADII: f32 = 0.5;

/// A pair of legs, and the place in the trunk that they hang from.
struct Girdle<'a> {
    center: Vec3,
    radius: f32,
    /// Left and right, each with the arc length at which it leaves the trunk.
    legs: [(&'a Branch, f32); 2],
}

pub fn draft(scan: &Scan, plan: &Plan) -> Draft {
    let solid = &scan.solid;
    let mut draft = Draft::new(plan.kind, &plan.stance);
    let trunk = &plan.trunk;
    let girdles: Vec<Girdle> = plan.legs.iter().map(|legs| Girdle::new(scan, plan, legs)).collect();
    let pelvis = girdles.first().map_or(trunk.start(), |hind| hind.center);
    let onward = trunk.first(|point| (point - pelvis).dot(trunk.direction(0.0)) > solid.depth(pelvis));
    let back = trunk.beyond(onward.unwrap_or(0.0).min(0.3 * trunk.length())).after(&[pelvis]);

    let chest = match (&girdles[..], plan.arms.or(plan.wings)) {
        ([_, .., fore], _) => back.nearest(fore.center),
        (_, Some(arms)) => back.nearest(arms.middle(0.25)),
        _ => 0.4 * back.length(),
    };
    let neck =
        (chest + NECK_RADII * solid.depth(back.at(chest))).clamp(0.2 * back.length(), 0.8 * back.length());
    let spine = back.part(0.0, neck);
    let bones = if plan.kind == BodyKind::ManyLegs { 2 } else { SPINE_BONES };
    draft.add_central("spine", None, spine.divided(bones));
    appendages::add_neck(scan, &mut draft, &back.beyond(neck));

    for (nth, girdle) in girdles.iter().rev().enumerate() {
        let is_fore = nth == 0 && girdles.len() > 1;
        let (name, parent) = match plan.kind {
            BodyKind::ManyLegs => (format!("leg{}", nth + 1), None),
            BodyKind::FourLegs if is_fore => ("foreleg".into(), Some("spine")),
            BodyKind::FourLegs => ("hindleg".into(), None),
            _ => ("leg".into(), None),
        };
        let chains = girdle.legs.map(|(leg, exit)| match plan.kind {
            BodyKind::ManyLegs => jointed_leg(scan, leg, exit),
            _ => girdle.leg(scan, plan, leg, exit, is_fore),
        });
        draft.add_pair(&name, parent, chains);
    }
    if let Some(pair) = plan.arms {
        let center = back.at(chest);
        let torso = Line::new([center - back.direction(chest), center]);
        let lines = arms::lines(scan, plan, pair, &torso, solid.chord(center, plan.stance.across()).1);
        arms::add(scan, &mut draft, lines);
    }
    if plan.kind == BodyKind::ManyLegs && plan.tail.is_none() {
        add_abdomen(scan, &mut draft, pelvis);
    }
    appendages::add_tail_and_wings(scan, plan, &mut draft, pelvis);
    draft
}

/// A round abdomen is no branch, but the deepest part of the body.
fn add_abdomen(scan: &Scan, draft: &mut Draft, pelvis: Vec3) {
    let middle = scan.tree.position(Tree::ROOT);
    if let Some(back) = (middle - pelvis).try_normalize().filter(|back| back.dot(draft.forward) < -0.5) {
        let end = middle + back * 0.9 * scan.solid.run(middle, back);
        appendages::add_tail(draft, &Line::new([pelvis.lerp(middle, 0.25), end]));
    }
}

impl<'a> Girdle<'a> {
    fn new(scan: &Scan, plan: &Plan, pair: &'a Pair) -> Self {
        let Scan { solid, tree, .. } = scan;
        let stance = plan.stance;
        let meeting = tree.position(pair.meeting);
        let mut girdle = Self {
            center: meeting,
            radius: solid.depth(meeting),
            legs: pair.sides(stance.across()).map(|leg| (leg, 0.0)),
        };
        // The ways from the legs run some way along the trunk before they meet, so this comes nearer by steps.
        for _ in 0..2 {
            for (leg, exit) in &mut girdle.legs {
                let is_out = |point: Vec3| {
                    (point - girdle.center).reject_from_normalized(stance.along).length()
                        > BELLY_RADII * girdle.radius
                };
                *exit = leg.line.first(is_out).unwrap_or(0.0).min(0.5 * leg.line.length());
            }
            let [left, right] = girdle.legs.map(|(leg, exit)| leg.line.at(exit));
            let over = meeting + (left.midpoint(right) - meeting).reject_from_normalized(stance.up);
            let way = Line::new([meeting, over]);
            let inside =
                way.at(way.first(|point| solid.depth(point) < 0.4 * girdle.radius).unwrap_or(way.length()));
            let (middle, half) = solid.chord(inside, stance.up);
            girdle.center = inside + (middle - inside).clamp_length_max(0.5 * girdle.radius);
            girdle.radius = solid.depth(girdle.center).midpoint(half.min(1.5 * solid.depth(girdle.center)));
        }
        girdle
    }

    /// Hip, stifle, hock, fetlock and toe; or shoulder, elbow, wrist, fetlock and toe.
    fn leg(&self, scan: &Scan, plan: &Plan, leg: &Branch, exit: f32, is_fore: bool) -> Vec<Vec3> {
        let solid = &scan.solid;
        let stance = plan.stance;
        // A leg that leaves the trunk by the side is in the flank until it is as low as the belly.
        let is_low = |point: Vec3| (self.center - point).dot(stance.up) > 0.9 * self.radius;
        let belly = leg.line.first(is_low).filter(|&arc| arc < 0.45 * leg.line.length());
        let free = leg.line.beyond(exit.max(belly.unwrap_or(0.0)));
        let (rise, lead) = if is_fore { (SHOULDER_RISE, ELBOW_LEAD) } else { (HIP_RISE, STIFLE_LEAD) };
        let aside = (free.at_share(0.1) - self.center).dot(stance.across());
        let widest = 0.8 * solid.chord(self.center, stance.across()).1.max(aside.abs().min(self.radius));
        let top =
            self.center + stance.across() * aside.clamp(-widest, widest) + stance.up * rise * self.radius;
        let knee = free.start()
            + stance.along
                * lead
                * solid.run(free.start(), stance.along * lead.signum()).min(2.0 * leg.radius);

        let (ankle, toe) = appendages::foot(scan, &free, &stance);
        let is_above_paw =
            |point: Vec3| (point - toe).dot(stance.up) > LOWEST_FETLOCK * (top - toe).dot(stance.up);
        let shank = free.part(0.0, ankle.min(free.last(is_above_paw).unwrap_or(ankle)));
        let hock = hinges::arcs(solid, &shank, &[usual(0.5, 0.08)])[0];
        let thigh = (knee - top).clamp_length_max(LOWEST_KNEE * (top.distance(knee) + shank.length()));
        vec![top, top + thigh, shank.at(hock), shank.end(), toe]
    }
}

/// A spider's leg: its joints are at its bends.
fn jointed_leg(scan: &Scan, leg: &Branch, exit: f32) -> Vec<Vec3> {
    let line = leg.line.beyond(exit - leg.radius);
    hinges::chain(&scan.solid, &line, &[usual(0.35, 0.15), usual(0.68, 0.15)])
}
