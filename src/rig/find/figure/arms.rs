//! Arms, from the shoulder to the fingers.

use super::draft::Draft;
use super::hinges::{self, Usual, usual};
use super::line::Line;
use super::pairs::{Branch, Pair};
use super::plan::Plan;
use super::tree::Tree;
use super::{Scan, fingers};
use crate::mesh::median;
use crate::rig::Side;
use crate::rig::potential::ramp;
use glam::{FloatExt, Vec3};

/// A shoulder lies at these shares of the half-width of a slim and of a stout chest.
/// They are told by their half-widths, in lengths of the arm.
const SHOULDERS: [f32; 2] = [0.93, 0.7];
const CHESTS: [f32; 2] = [0.2, 0.5];
/// A wrist that is a whole spread from its usual place would have to have no width at all.
const WRIST: Usual = usual(0.75, 0.35);
/// An arm that is this many times as long as the other holds something.
const UNEVEN: f32 = 1.12;
/// So does one that turns sharply (by this cosine) beyond this share of the way from the shoulder to the sole,
/// if it is longer than this share, or else goes on for this share as something so much thinner.
const SHARP_TURN: f32 = 0.6;
const NEAREST_GRIP: f32 = 0.38;
const LONG: f32 = 0.78;
const BLADE_LENGTH: f32 = 0.2;
const BLADE_THINNESS: f32 = 0.8;
/// What a hand holds is at least this many hands long.
const HELD_HANDS: f32 = 1.5;

/// The centre lines of the left and the right arm, which leave a `torso` of this half-width.
pub fn lines(scan: &Scan, plan: &Plan, pair: &Pair, torso: &Line, chest_width: f32) -> [Line; 2] {
    let arms = pair.sides(plan.stance.across());
    let whole = arms.map(|arm| from_shoulder(scan, arm, torso, chest_width, 0.0));
    let to_grip =
        |line: &Line| grip(scan, line, plan.stance.height_of(line.start())).unwrap_or(line.length());
    let lengths = whole.each_ref().map(to_grip);
    let shorter = lengths[0].min(lengths[1]);
    std::array::from_fn(|side| {
        let own = if lengths[side] > UNEVEN * shorter { shorter } else { lengths[side] };
        // What it holds had made the arm seem long, and so the chest slim.
        let held = whole[side].length() - own;
        let line = from_shoulder(scan, arms[side], torso, chest_width, held);
        line.part(0.0, line.length() - held)
    })
}

/// Within the chest the branch bends toward the middle, so the free arm's own direction is carried inward instead.
/// The branch ends in something that the arm holds, of the length `held`.
fn from_shoulder(scan: &Scan, arm: &Branch, torso: &Line, chest_width: f32, held: f32) -> Line {
    let solid = &scan.solid;
    let axis = (torso.end() - torso.start()).normalize_or(Vec3::Y);
    let aside = |point: Vec3| (point - torso.start()).reject_from_normalized(axis).length();
    let clear = arm.line.first(|point| aside(point) > chest_width + arm.radius);
    let free = arm.line.beyond(clear.unwrap_or(f32::MAX).min(0.5 * arm.line.length()));
    let inward = (free.start() - free.at_share(0.25)).normalize_or_zero();
    let thickness = solid.depth(free.at_share(0.1));
    let onward = Line::new([
        free.start(),
        free.start() + inward * (arm.line.length() - free.length() + 2.0 * thickness),
    ]);
    let width = chest_width
        * SHOULDERS[0]
            .lerp(SHOULDERS[1], ramp(chest_width / (arm.line.length() - held), CHESTS[0], CHESTS[1]));
    let has_left = |point: Vec3| solid.depth(point) < 0.7 * thickness;
    let in_line = onward.first(|point| aside(point) < width || has_left(point)).map(|arc| onward.at(arc));
    // An arm that hangs never points into the chest. Its shoulder is under the skin, above where the branch leaves.
    let under_skin = || {
        let leaving = arm.line.at(arm.line.first(|point| aside(point) > width).unwrap_or(0.0));
        leaving + axis * (solid.run(leaving, axis) - 1.2 * thickness).clamp(0.0, 3.0 * thickness)
    };
    free.after(&[in_line.filter(|&point| aside(point) < width).unwrap_or_else(under_skin)])
}

/// The arc length at which a hand ends and what it holds runs on.
fn grip(scan: &Scan, line: &Line, shoulder_height: f32) -> Option<f32> {
    let span = 0.17 * shoulder_height;
    let straightness = |arc: f32| {
        let [before, after] =
            [arc - span, arc + span].map(|other| (line.at(other) - line.at(arc)).normalize_or_zero());
        -before.dot(after)
    };
    let places =
        line.stations(60).filter(|&arc| arc > NEAREST_GRIP * shoulder_height && arc < line.length() - span);
    let sharpest = places.min_by(|&a, &b| straightness(a).total_cmp(&straightness(b)))?;
    let thickness =
        |part: Line| median(part.divided(8).into_iter().map(|point| scan.solid.depth(point))).unwrap_or(0.0);
    let is_blade = line.length() - sharpest > BLADE_LENGTH * shoulder_height
        && thickness(line.beyond(sharpest)) < BLADE_THINNESS * thickness(line.part(0.0, sharpest));
    ((is_blade || line.length() > LONG * shoulder_height) && straightness(sharpest) < SHARP_TURN)
        .then_some(sharpest)
}

/// The arc length of the wrist: the narrowest place before the hand widens.
fn wrist(scan: &Scan, line: &Line) -> f32 {
    let width = |share: f32| {
        let arc = share * line.length();
        scan.solid.section(line.at(arc), line.direction(arc)).wide + scan.solid.grid.cell
    };
    let widths: Vec<f32> =
        (0..=50).map(|step| if step < 28 { f32::MAX } else { width(step as f32 / 50.0) }).collect();
    let cost = |step: usize| {
        let palm = widths[step..].iter().take(8).copied().fold(0.0, f32::max);
        widths[step] / palm + ((step as f32 / 50.0 - WRIST.share) / WRIST.spread).powi(2)
    };
    let best = (28..44).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0);
    best as f32 / 50.0 * line.length()
}

/// Adds both arms, with their fingers.
pub fn add(scan: &Scan, draft: &mut Draft, lines: [Line; 2]) {
    let chains = lines.map(|line| {
        let wrist = wrist(scan, &line);
        let mut chain = hinges::chain(&scan.solid, &line.part(0.0, wrist), &[usual(0.49, 0.035)]);
        chain.push(line.end());
        chain
    });
    let mut chains = draft.evened(chains);
    let reaches = chains.each_ref().map(|chain| chain[2].distance(chain[3]));
    let find = |side: usize| fingers::on_arm(scan.shape, &chains[side], draft.forward);
    let (left, right) = rayon::join(|| find(0), || find(1));
    let hands = fingers::evened(draft, [left, right]);
    for (chain, hand) in chains.iter_mut().zip(&hands) {
        chain[3] = hand.as_ref().map_or(chain[3], |hand| hand.knuckles);
    }
    let held = [0, 1].map(|side| held_things(scan, &chains[side], reaches[side]));
    draft.add_pair("arm", Some("spine"), chains);
    for (side, things) in Side::BOTH.into_iter().zip(held) {
        things
            .into_iter()
            .for_each(|joints| _ = draft.add(&side.name("held"), Some(&side.name("arm")), joints));
    }
    for (side, hand) in Side::BOTH.into_iter().zip(hands) {
        for (name, joints) in hand.into_iter().flat_map(|hand| hand.digits) {
            draft.add(&side.name(name), Some(&side.name("arm")), joints);
        }
    }
}

/// A straight bone for each end of a staff or a sword that runs on from the hand. Without one, a thing that
/// is fused to the hand would be shared out among the bones that it passes.
fn held_things(scan: &Scan, arm: &[Vec3], hand_length: f32) -> Vec<Vec<Vec3>> {
    let tree = &scan.tree;
    let hand = arm[2].midpoint(arm[3]);
    let mut things: Vec<Vec<Vec3>> = Vec::new();
    for &tip in &tree.tips {
        let line = tree.line(&tree.path(Tree::ROOT, tip));
        let grip = line.nearest(hand);
        let thing = line.beyond(grip + 0.3 * hand_length);
        let span = thing.end() - thing.start();
        let is_new = things.iter().all(|other| (other[1] - other[0]).angle_between(span) > 1.0);
        let is_held =
            line.at(grip).distance(hand) < 0.6 * hand_length && span.length() > HELD_HANDS * hand_length;
        if is_held && is_new && span.length() > 0.85 * thing.length() {
            things.push(vec![thing.start(), thing.end()]);
        }
    }
    things
}
