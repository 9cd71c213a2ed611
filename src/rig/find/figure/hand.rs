//! A model that is a hand and nothing else.

use super::draft::Draft;
use super::fingers::{self, Hand};
use super::pairs::Branch;
use super::tree::Tree;
use super::{Hints, Scan};
use crate::mesh::median;
use crate::rig::BodyKind;
use crate::rig::armature::Digits;
use glam::Vec3;

/// A hand takes about this share of such a model, and its longest finger at least this share.
const HAND_LENGTH: f32 = 0.6;
const SHORTEST_FINGER: f32 = 0.15;
/// Neighbouring fingers are within this many of their radii, and all are within this many of the middle of their row.
const NEIGHBOUR_RADII: f32 = 4.0;
const ROW_RADII: f32 = 5.5;
/// A palm is at least this flat, and is this many fingers long.
const PALM_FLATNESS: f32 = 1.4;
const PALM_FINGERS: f32 = 1.45;

/// None unless it plainly is one, or is said to be.
pub fn draft(scan: &Scan, hints: &Hints) -> Option<Draft> {
    let solid = &scan.solid;
    let (digits, radius) = alike_digits(&scan.tree)?;
    let has_neighbour = |digit: &&Branch| {
        let is_beside = |other: &Branch| {
            let gap = other.line.distance(digit.line.start());
            other.tip() != digit.tip()
                && gap < NEIGHBOUR_RADII * radius
                && pointing(other).dot(pointing(digit)) > 0.5
        };
        digits.iter().any(is_beside)
    };
    let row: Vec<&Branch> = digits.iter().filter(has_neighbour).collect();
    let axis = row.iter().map(|digit| pointing(digit)).sum::<Vec3>().try_normalize()?;
    let web = row.iter().map(|digit| digit.line.start()).sum::<Vec3>() / row.len() as f32;
    let finger = row.iter().map(|digit| digit.line.length()).fold(0.0, f32::max);
    let palm = solid.section(web - axis * 0.4 * finger, axis);
    let is_hand = row.len() >= 3
        && row.iter().all(|digit| digit.line.start().distance(web) < ROW_RADII * radius)
        && (4..=5).contains(&digits.len())
        && palm.flatness() > PALM_FLATNESS
        && finger > SHORTEST_FINGER;
    if !(is_hand || hints.kind.is_some()) {
        return None;
    }

    // Where the arm was cut.
    let behind = |node: &&super::tree::Node| (web - node.position).dot(axis) + 2.0 * node.radius;
    let end = scan.tree.nodes.iter().max_by(|a, b| behind(a).total_cmp(&behind(b)))?.position;
    let inward = (end - palm.center).normalize_or(-axis);
    let stump = end + inward * 0.8 * solid.run(end, inward);
    let wrist = web + inward * (PALM_FINGERS * finger).min(0.85 * web.distance(stump));
    let [stump, wrist] = [stump, wrist].map(|place| solid.section(place, inward).center);
    let hand = Hand::new(solid, wrist, web + axis * finger, digits, palm.breadth)?;

    let [up, forward] = bearing(&hand, wrist, hints)?;
    let mut draft = Draft { kind: BodyKind::Hand, up, forward, center: palm.center, limbs: Vec::new() };
    draft.add("arm", None, vec![stump, wrist, hand.knuckles]);
    for (name, joints) in hand.digits {
        draft.add(name, Some("arm"), joints);
    }
    Some(draft)
}

fn pointing(digit: &Branch) -> Vec3 {
    (digit.line.end() - digit.line.start()).normalize_or_zero()
}

/// The slender branches that are about as thick as each other and do not point backward, and their radius.
fn alike_digits(tree: &Tree) -> Option<(Vec<Branch>, f32)> {
    let mut digits = fingers::digits(tree, Tree::ROOT, HAND_LENGTH);
    digits.retain(|digit| digit.line.length() > 3.0 * digit.radius && digit.flatness < 2.0);
    let radius = median(digits.iter().map(|digit| digit.radius))?;
    digits.retain(|digit| (0.6..1.5).contains(&(digit.radius / radius)));
    let axis = digits.iter().map(pointing).sum::<Vec3>().try_normalize()?;
    digits.retain(|digit| pointing(digit).dot(axis) > -0.2);
    Some((digits, radius))
}

/// Along the hand, and out of its palm.
fn bearing(hand: &Hand, wrist: Vec3, hints: &Hints) -> Option<[Vec3; 2]> {
    let named = |is_thumb: bool| {
        hand.digits.iter().filter(move |digit| (digit.0 == "thumb") == is_thumb).map(|digit| &digit.1[..])
    };
    let digits = Digits { wrist, thumb: named(true).next(), fingers: named(false).collect() };
    let normal = digits.along().cross(digits.across()?);
    let toward = hints.forward.unwrap_or(normal * digits.curl_toward(normal));
    Some([digits.along(), normal * normal.dot(toward).signum()])
}
