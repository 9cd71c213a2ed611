//! The joints of a figure that stands upright.

use super::draft::Draft;
use super::hinges::{self, usual};
use super::line::Line;
use super::pairs::Pair;
use super::plan::Plan;
use super::{Scan, appendages, arms};
use crate::mesh::median;
use crate::rig::BodyKind;
use glam::Vec3;

/// The hips lie this many thigh radii above the crotch.
const HIP_RADII: f32 = 1.1;
/// A skirt hides the crotch. But from hips to shoulders is at most this many half-widths of the chest,
/// unless that would put the hips above this share of the shoulders' height.
const LONGEST_TORSO: f32 = 3.6;
const HIGHEST_HIPS: f32 = 0.64;
/// A head is at least this many times as thick as its neck, if it has one.
const LEAST_BULGE: f32 = 1.1;
/// A knee that is bent backward by this sine is a mistake. Its ankle moves at most this share of the way to the heel.
const BACKWARD_KNEE: f32 = 0.25;
const TOWARD_HEEL: f32 = 0.6;
/// The spine's joints, as shares of its length.
const SPINE: [f32; 5] = [0.0, 0.2, 0.43, 0.68, 1.0];

pub fn draft(scan: &Scan, plan: &Plan) -> Draft {
    let solid = &scan.solid;
    let stance = plan.stance;
    let mut draft = Draft::new(BodyKind::Person, &stance);
    let trunk = &plan.trunk;
    let crotch = plan.legs.first().map(|legs| crotch(scan, legs, stance.up));
    let seat = crotch
        .map(|crotch| stance.centered(crotch, 0.03))
        .unwrap_or_else(|| trunk.start() - stance.up * stance.height_of(trunk.start()));
    let head = Head::find(scan, plan);

    let torso = Line::new([seat, head.throat]);
    let width_at = |share: f32| solid.chord(centered(scan, plan, torso.at_share(share)), stance.across()).1;
    let chest_width = median([0.5, 0.6, 0.68].map(width_at)).unwrap_or(0.0);
    let arms = plan.arms.map(|pair| arms::lines(scan, plan, pair, &torso, chest_width));
    let shoulders =
        arms.as_ref().map_or(torso.at_share(0.9), |[left, right]| left.start().midpoint(right.start()));
    let shoulder_arc = torso.nearest(shoulders);

    let thigh = plan
        .legs
        .first()
        .map_or(0.0, |legs| legs.least(|leg| solid.depth(leg.line.at_share(0.25)).min(1.5 * leg.radius)));
    let leg_length = stance.height_of(seat);
    let lowest = (shoulder_arc - LONGEST_TORSO * chest_width)
        .min(HIGHEST_HIPS * (leg_length + shoulder_arc) - leg_length);
    let pelvis_arc = (HIP_RADII * thigh).max(lowest).min(0.5 * shoulder_arc);
    let neck_arc = (0.6 * shoulder_arc + 0.4 * torso.length()).min(0.97 * torso.length());
    let spine: Vec<Vec3> = SPINE
        .iter()
        .map(|share| centered(scan, plan, torso.at(pelvis_arc + share * (neck_arc - pelvis_arc))))
        .collect();
    let (pelvis, neck) = (spine[0], spine[SPINE.len() - 1]);
    draft.add_central("spine", None, spine);
    draft.add_central("neck", Some("spine"), vec![neck, head.pivot, head.crown]);
    if let Some(arms) = arms {
        arms::add(scan, &mut draft, arms);
    }
    if let Some(legs) = plan.legs.first() {
        draft.add_pair("leg", None, leg_chains(scan, plan, legs, pelvis));
    }
    appendages::add_tail_and_wings(scan, plan, &mut draft, pelvis);
    draft
}

/// `point`, moved forward or back to the middle of the body. A belly or a pack does not take it all the way.
fn centered(scan: &Scan, plan: &Plan, point: Vec3) -> Vec3 {
    let (middle, half) = scan.solid.chord(point, plan.stance.along);
    point + (middle - point).clamp_length_max(0.5 * half)
}

/// Where the skin closes between the legs.
fn crotch(scan: &Scan, legs: &Pair, up: Vec3) -> Vec3 {
    let meeting = scan.tree.position(legs.meeting);
    let between =
        Line::new([meeting].into_iter().chain([0.1, 0.2, 0.35, 0.5].map(|share| legs.middle(share))));
    // The middle of two legs that are both swung forward soon leaves the body by the front.
    let straight = Line::new([meeting, meeting - up * legs.least(|leg| leg.line.length())]);
    // Thighs may touch. The skin between them runs on down, as the hem of a shirt does not.
    let cell = scan.solid.grid.cell;
    let is_parted =
        |point: Vec3| [0.0, 2.0, 4.0].iter().all(|down| scan.solid.depth(point - up * down * cell) < cell);
    let [between, straight] = [between, straight].map(|line| line.first(is_parted).map(|arc| line.at(arc)));
    let straight = straight.unwrap_or(meeting - up * scan.solid.run_to_air(meeting, -up));
    between.filter(|between| between.dot(up) > straight.dot(up) + 2.0 * cell).unwrap_or(straight)
}

struct Head {
    /// The narrowest part of the neck.
    throat: Vec3,
    pivot: Vec3,
    crown: Vec3,
}

impl Head {
    fn find(scan: &Scan, plan: &Plan) -> Self {
        let trunk = &plan.trunk;
        let solid = &scan.solid;
        let up = plan.stance.up;
        let shoulders = match plan.arms {
            Some(arms) => [0.05, 0.15, 0.3]
                .map(|share| trunk.nearest(arms.middle(share)))
                .into_iter()
                .fold(0.0, f32::max),
            None => 0.55 * trunk.length(),
        };
        let line = trunk.beyond(shoulders);
        let mut narrowest = (f32::MAX, 0.0);
        let mut best = (0.0, None);
        for arc in line.stations(48) {
            let radius = solid.depth(line.at(arc));
            if radius < narrowest.0 {
                narrowest = (radius, arc);
            }
            // A bulb after a narrowing. A chest after a waist bulges less, and a pom-pom is smaller.
            let worth = (radius / narrowest.0 - LEAST_BULGE).min(0.6) * radius;
            if worth > best.0 {
                best = (worth, Some([narrowest.1, arc]));
            }
        }
        let [throat, middle] = best.1.unwrap_or_else(|| {
            let stout = 0.45 * solid.depth(line.at_share(0.3));
            let end = line.last(|point| solid.depth(point) > stout).unwrap_or(line.length());
            [0.3 * end, 0.7 * end]
        });
        let [throat, middle] =
            [throat, middle].map(|arc| plan.stance.centered(line.at(arc), solid.depth(line.at(arc))));
        let radius = solid.depth(middle);
        let axis = ((middle - throat).normalize_or(up) + 2.0 * up).normalize();
        let pivot = throat.lerp(middle, (1.0 - 0.8 * radius / throat.distance(middle)).clamp(0.25, 0.6));
        Self { throat, pivot, crown: middle + axis * (0.9 * solid.run(middle, axis)).min(1.2 * radius) }
    }
}

/// Hip, knee, ankle and toe, left and right.
fn leg_chains(scan: &Scan, plan: &Plan, legs: &Pair, pelvis: Vec3) -> [Vec<Vec3>; 2] {
    let solid = &scan.solid;
    let left = plan.stance.across();
    let hips = solid.run_to_air(pelvis, left).midpoint(solid.run_to_air(pelvis, -left));
    let stride = (legs.across(0.3).dot(left).abs() / 2.0).clamp(0.35 * hips, 0.6 * hips);
    let [first, second] = legs.sides(left);
    [(first, stride), (second, -stride)].map(|(leg, aside)| {
        let hip = pelvis + left * aside;
        let clear = hip.distance(leg.line.start()).max(2.0 * solid.depth(leg.line.at_share(0.25)));
        let thigh = leg.line.last(|point| point.distance(hip) < clear).unwrap_or(0.0);
        let line = leg.line.beyond(thigh.min(0.4 * leg.line.length())).after(&[hip]);
        let (ankle, toe) = appendages::foot(scan, &line, &plan.stance);
        let mut chain = hinges::chain(solid, &line.part(0.0, ankle), &[usual(0.48, 0.03)]);
        if let [hip, knee, ankle] = &mut chain[..] {
            *ankle = over_the_heel(scan, [*hip, *knee, *ankle], plan.stance.along);
        }
        chain.push(toe);
        chain
    })
}

/// In a short leg with a large foot the line cuts the corner, and puts the ankle out in the instep. No knee bends
/// that way, so the ankle goes back toward the line of the thigh.
fn over_the_heel(scan: &Scan, [hip, knee, ankle]: [Vec3; 3], forward: Vec3) -> Vec3 {
    let straight = knee + (knee - hip).normalize_or_zero() * knee.distance(ankle);
    let ahead = (ankle - straight).dot(forward);
    if ahead < BACKWARD_KNEE * knee.distance(ankle) {
        return ankle;
    }
    ankle - forward * ahead.min(TOWARD_HEEL * scan.solid.run_to_air(ankle, -forward))
}
