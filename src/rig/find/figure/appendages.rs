//! Feet, tails, wings and necks, which many kinds of body share.

use super::Scan;
use super::draft::Draft;
use super::hinges::{self, usual};
use super::line::Line;
use super::pairs::Pair;
use super::plan::Plan;
use super::stance::Stance;
use glam::Vec3;

const TAIL_BONES: usize = 5;
const TAIL_SOFTNESS: f32 = 2.0;
const NECK_SOFTNESS: f32 = 1.3;
/// A neck that is this many radii long gets more joints, so that it can curve.
const LONG_NECK: f32 = 9.0;
/// A tail starts this many of the pelvis's radii from it.
const TAIL_ROOT: f32 = 0.6;
/// A head ends where the line has thinned to this share of it. Beyond may be a horn or an ear.
const SKULL_END: f32 = 0.5;
/// The directions in which a snout is looked for.
const SNOUT_DIRECTIONS: usize = 160;

/// The arc length of the ankle on a leg's `line`, and the place of the toe.
pub fn foot(scan: &Scan, line: &Line, stance: &Stance) -> (f32, Vec3) {
    let solid = &scan.solid;
    let shin = 0.55 * line.length();
    let lower = line.beyond(shin);
    let ankle_arc = shin + hinges::arcs(solid, &lower, &[usual(0.62, 0.15)])[0];
    // The way round a boot's instep is so smooth that its sharpest bend may be down by the toes.
    let along_shin = (lower.at_share(0.15) - line.at_share(0.4)).normalize_or(-stance.up);
    let thickness = solid.depth(lower.start());
    let has_turned = |point: Vec3| {
        (point - lower.start()).reject_from_normalized(along_shin).length() > 0.6 * thickness
            && stance.height_of(point) - stance.height_of(line.end()) < 2.1 * thickness
    };
    let ankle_arc =
        lower.first(has_turned).map_or(ankle_arc, |arc| ankle_arc.min(shin + arc.max(0.2 * lower.length())));
    let ankle = line.at(ankle_arc);
    // The line ends in a corner of the foot; the toe is in the middle of its width.
    let along = (line.end() - ankle).normalize_or(stance.along);
    let inside = line.at(ankle_arc + 0.75 * (line.length() - ankle_arc));
    let across = along.cross(stance.up).normalize_or(stance.across());
    let toe = line.end() + (solid.chord(inside, across).0 - line.end()).project_onto_normalized(across);
    // In a high-heeled shoe it may end in the heel.
    let ahead = |slope: f32| (stance.along - stance.up * slope).normalize();
    let runs = [0.2, 0.5, 1.0, 1.7].map(|slope| ahead(slope) * solid.run_to_air(ankle, ahead(slope)));
    let longest = runs.into_iter().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
    let is_heel = (toe - ankle).dot(stance.along) < 0.0 && longest.length() > 0.8 * toe.distance(ankle);
    (ankle_arc, if is_heel { ankle + longest } else { toe })
}

pub fn add_tail_and_wings(scan: &Scan, plan: &Plan, draft: &mut Draft, pelvis: Vec3) {
    if let Some(tail) = &plan.tail {
        let clear = TAIL_ROOT * scan.solid.depth(pelvis);
        let is_in_pelvis = |point: Vec3| (pelvis - point).dot(plan.stance.along) < clear;
        let start = tail.line.first(|point| !is_in_pelvis(point)).unwrap_or(0.0);
        add_tail(draft, &tail.line.beyond(start.min(0.6 * tail.line.length())));
    }
    if let Some(wings) = plan.wings {
        add_wings(scan, draft, "wing", wings);
    }
}

pub fn add_tail(draft: &mut Draft, line: &Line) {
    draft.add_central("tail", None, line.divided(TAIL_BONES)).softness = TAIL_SOFTNESS;
}

pub fn add_wings(scan: &Scan, draft: &mut Draft, name: &str, pair: &Pair) {
    let chains = pair
        .sides(draft.plane().normal)
        .map(|wing| hinges::chain(&scan.solid, &wing.line, &[usual(0.3, 0.04), usual(0.62, 0.04)]));
    draft.add_pair(name, Some("spine"), chains);
}

/// Adds the neck of an animal, along a `line` from its base to the end of the head.
pub fn add_neck(scan: &Scan, draft: &mut Draft, line: &Line) {
    let solid = &scan.solid;
    // The outer part is told by its flesh and not by its length, which antlers may double.
    let places: Vec<f32> = line.stations(40).collect();
    let flesh = |arcs: &[f32]| arcs.iter().map(|&arc| solid.depth(line.at(arc)).powf(1.5)).sum::<f32>();
    let inner = (0..places.len()).find(|&count| flesh(&places[..count]) > 0.65 * flesh(&places)).unwrap_or(0);
    let outer = line.beyond(places[inner]);
    let skull = outer.stations(20).map(|arc| solid.depth(outer.at(arc))).fold(0.0, f32::max);
    let line = to_snout(scan, line, skull, draft);
    let head_share = (3.0 * skull / line.length()).clamp(0.15, 0.62);
    let pivot = hinges::arcs(solid, &line, &[usual(1.0 - head_share, 0.05)])[0];
    let bones = if pivot > LONG_NECK * solid.depth(line.at(pivot / 2.0)) { 5 } else { 2 };
    let joints = [line.part(0.0, pivot).divided(bones), vec![line.end()]].concat();
    draft.add_central("neck", Some("spine"), joints).softness = NECK_SOFTNESS;
}

/// `line` up to the skull, which has this `radius`, and from there along the stoutest thing that points forward.
fn to_snout(scan: &Scan, line: &Line, radius: f32, draft: &Draft) -> Line {
    let solid = &scan.solid;
    let forward = draft.forward;
    let left = draft.plane().normal;
    let end = line.last(|point| solid.depth(point) > SKULL_END * radius).unwrap_or(line.length());
    let skull = (end - radius).max(0.6 * end);
    let from = line.at(skull);
    let onward = (line.direction(0.8 * skull) + forward).normalize_or(forward);
    let (u, v) = onward.any_orthonormal_pair();
    // A sunflower's spiral, over the half of all directions that lie onward.
    let direction = |nth: usize| {
        let ahead = 1.0 - nth as f32 / SNOUT_DIRECTIONS as f32;
        let (sin, cos) = (nth as f32 * 2.399_963).sin_cos();
        onward * ahead + (u * cos + v * sin) * (1.0 - ahead * ahead).sqrt()
    };
    let offer = |direction: Vec3| {
        let way = direction * solid.run(from, direction);
        let flesh: f32 = [0.3, 0.5, 0.7, 0.85].iter().map(|share| solid.depth(from + way * share)).sum();
        (flesh * way.length() * (2.0 + direction.dot(forward)), way)
    };
    let snout = (0..SNOUT_DIRECTIONS).map(direction).map(offer).max_by(|a, b| a.0.total_cmp(&b.0));
    // The longest way runs to a corner of a broad muzzle.
    let centered = |way: Vec3| {
        let inside = from + 0.7 * way;
        let direction = (solid.chord(inside, left).0 - from).normalize_or(forward);
        from + direction * 0.92 * solid.run(from, direction)
    };
    Line::new(line.part(0.0, skull).points().iter().copied().chain(snout.map(|(_, way)| centered(way))))
}
