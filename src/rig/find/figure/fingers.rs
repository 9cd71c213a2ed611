//! Fingers. On an arm they need a finer grid of their own.

use super::draft::Draft;
use super::grid::{Fill, Grid, air_nooks};
use super::line::Line;
use super::pairs::Branch;
use super::shape::Shape;
use super::solid::Solid;
use super::tree::Tree;
use crate::mesh::Bounds;
use glam::Vec3;

/// The cells from the wrist to the fingertips.
const CELLS: f32 = 42.0;
/// A hand lies within this many of its own lengths of its middle.
const HAND_RADIUS: f32 = 0.9;
/// A digit is free for at least this share of the hand's length.
const SHORTEST_DIGIT: f32 = 0.16;
/// It is this slender, as a mitten's corner is not, and its radius is at least this share of that length.
const SLENDER: f32 = 1.5;
const THINNEST_DIGIT: f32 = 0.02;
/// The knuckles lie at this share of the way from the wrist to the fingertips.
const KNUCKLES: f32 = 0.52;
/// A finger's inner joints, as shares of its length from the knuckle, and a thumb's from its root in the palm.
const FINGER: [f32; 4] = [0.0, 0.45, 0.74, 1.0];
const THUMB: [f32; 4] = [0.0, 0.4, 0.72, 1.0];
/// A thumb's tip is at most this share of the way along the hand, and its root is at this share.
const THUMB_TIP: f32 = 0.8;
const THUMB_ROOT: f32 = 0.3;
/// A hand with no separate fingers is a mitten if it is this flat. A rounder one is a fist or a stump.
const MITTEN_FLATNESS: f32 = 1.35;

#[derive(Clone)]
pub struct Hand {
    /// The middle of its knuckles.
    pub knuckles: Vec3,
    /// The thumb, if it has one, and then the fingers from that side on.
    pub digits: Vec<(&'static str, Vec<Vec3>)>,
}

/// The hand at the end of an arm's `chain`.
pub fn on_arm(shape: &Shape, chain: &[Vec3], forward: Vec3) -> Option<Hand> {
    let &[.., elbow, wrist, tip] = chain else { return None };
    let length = wrist.distance(tip);
    let middle = wrist.midpoint(tip);
    let bounds = Bounds { min: middle - HAND_RADIUS * length, max: middle + HAND_RADIUS * length };
    let grid = Grid::around(bounds, Some(length / CELLS).filter(|&cell| cell > 1e-5)?);
    let mut fills = grid.fill(shape.facets_in(bounds).into_iter());
    air_nooks(&mut fills);
    let forearm = (wrist - elbow).normalize_or_zero();
    for (cell, fill) in fills.iter_mut().enumerate().filter(|(_, fill)| **fill != Fill::Air) {
        let place = grid.center_of(cell);
        if place.distance(middle) > HAND_RADIUS * length || (wrist - place).dot(forearm) > 0.25 * length {
            *fill = Fill::Air;
        }
    }
    let solid = Solid::new(grid, fills);
    let at_wrist = |&cell: &usize| solid.depths[cell] - 0.7 * grid.center_of(cell).distance(wrist);
    let root = solid.cells().max_by(|a, b| at_wrist(a).total_cmp(&at_wrist(b)))?;
    let tree = Tree::from_cell(&solid, root);
    let is_own = |tip: Vec3| {
        tip.distance(middle) < 0.95 * HAND_RADIUS * length && (tip - wrist).dot(forearm) > 0.1 * length
    };
    let mut digits = digits(&tree, Tree::ROOT, length);
    digits.retain(|digit| is_own(digit.line.end()) && digit.radius > THINNEST_DIGIT * length);
    // A finger between two others may be too near to them to look slender.
    let has_fingers = digits.iter().filter(|digit| digit.slenderness > SLENDER).count() >= 3;
    digits.retain(|digit| {
        digit.slenderness > SLENDER || has_fingers && digit.line.length() > 1.3 * SHORTEST_DIGIT * length
    });
    Hand::new(&solid, wrist, tip, digits, forward)
}

/// The free part of each branch that could be a digit of a hand of this length, longest first.
pub fn digits(tree: &Tree, wrist: usize, length: f32) -> Vec<Branch> {
    let mut kept: Vec<Vec<usize>> = Vec::new();
    let free_part = |path: &[usize], others: &[Vec<usize>]| {
        let is_apart = |&node: &usize| {
            let near = |&other: &usize| {
                tree.position(other).distance(tree.position(node))
                    < 0.9 * (tree.radius(node) + tree.radius(other))
            };
            !others.iter().filter(|other| other.last() != path.last()).flatten().any(near)
        };
        path[path.len() - path.iter().rev().take_while(|node| is_apart(node)).count().max(1)..].to_vec()
    };
    for path in tree.tips.iter().map(|&tip| tree.path(wrist, tip)) {
        if path.len() > 1 && tree.line(&free_part(&path, &kept)).length() > SHORTEST_DIGIT * length {
            kept.push(path);
        }
    }
    kept.iter().map(|path| Branch::new(tree, free_part(path, &kept))).collect()
}

impl Hand {
    /// Where there is no thumb to tell, the first finger is the one toward `forward`.
    pub fn new(
        solid: &Solid,
        wrist: Vec3,
        tip: Vec3,
        mut digits: Vec<Branch>,
        forward: Vec3,
    ) -> Option<Self> {
        let (axis, length) = (tip - wrist).normalize_and_length();
        let along = |point: Vec3| (point - wrist).dot(axis) / length;
        digits.truncate(5);
        let lowness = |digit: &Branch| along(digit.line.start()) + along(digit.line.end());
        let lowest = (0..digits.len()).min_by(|&a, &b| lowness(&digits[a]).total_cmp(&lowness(&digits[b])));
        let is_thumb =
            |&nth: &usize| digits.len() == 5 || digits.len() > 1 && along(digits[nth].line.end()) < THUMB_TIP;
        let thumb = lowest.filter(is_thumb).map(|nth| digits.remove(nth));

        let palm = solid.section(wrist.lerp(tip, KNUCKLES), axis);
        let thumbward = thumb.as_ref().map_or(forward, |thumb| thumb.line.at_share(0.5) - palm.center);
        let breadth = palm.breadth * palm.breadth.dot(thumbward).signum();
        digits
            .sort_by(|a, b| b.line.at_share(0.5).dot(breadth).total_cmp(&a.line.at_share(0.5).dot(breadth)));
        let names: &[&str] = match digits.len() {
            0 | 1 => &[],
            2 => &["index", "little"],
            3 => &["index", "middle", "little"],
            _ => &["index", "middle", "ring", "little"],
        };
        let finger = |digit: &Branch| {
            let free = digit.line.beyond(0.1 * digit.line.length());
            let inward = ((free.start() - free.at_share(0.5)).normalize_or_zero() - axis).normalize_or(-axis);
            let web = along(free.start());
            let knuckle = (web - 0.1).clamp(KNUCKLES - 0.1, KNUCKLES + 0.04).min(web);
            let root = free.start() + inward * (web - knuckle) * length / inward.dot(-axis).max(0.5);
            joints(&free.after(&[root]), FINGER)
        };
        let mut fingers: Vec<(&str, Vec<Vec3>)> =
            names.iter().copied().zip(digits.iter().map(finger)).collect();
        if fingers.is_empty() && (palm.flatness() > MITTEN_FLATNESS || thumb.is_some()) {
            let middle = |share: f32| solid.section(wrist.lerp(tip, share), axis).center;
            let line = Line::new([middle(KNUCKLES + 0.04), middle(0.75), middle(0.9) + axis * 0.1 * length]);
            fingers.push(("fingers", joints(&line, FINGER)));
        }
        let knuckles = fingers.iter().map(|(_, joints)| joints[0]).sum::<Vec3>() / fingers.len() as f32;
        let thumb = thumb.map(|thumb| {
            let root = wrist.lerp(thumb.line.start(), 0.6);
            let root = root
                - axis * (along(root) - THUMB_ROOT.min(along(thumb.line.start()) - 0.1)).max(0.0) * length;
            ("thumb", joints(&thumb.line.beyond(0.15 * thumb.line.length()).after(&[root]), THUMB))
        });
        knuckles.is_finite().then(|| Self { knuckles, digits: thumb.into_iter().chain(fingers).collect() })
    }
}

fn joints(line: &Line, shares: [f32; 4]) -> Vec<Vec3> {
    shares.map(|share| line.at_share(share)).into()
}

/// Two hands, of which the left stands for both where they lie like mirror images.
pub fn evened(draft: &Draft, hands: [Option<Hand>; 2]) -> [Option<Hand>; 2] {
    let [Some(left), Some(right)] = &hands else { return hands };
    let plane = draft.plane();
    let mirrored = |hand: &Hand| Hand {
        knuckles: plane.mirror(hand.knuckles),
        digits: (hand.digits.iter())
            .map(|(name, joints)| (*name, joints.iter().map(|&joint| plane.mirror(joint)).collect()))
            .collect(),
    };
    let tips = |hand: &Hand| hand.digits.iter().map(|(_, joints)| joints[3]).collect::<Vec<_>>();
    let finger = left.digits.iter().map(|(_, joints)| joints[0].distance(joints[3])).fold(0.0, f32::max);
    let is_mirrored = left.digits.len() == right.digits.len()
        && draft.are_mirror_images(&tips(left), &tips(right), 0.08 * finger);
    if is_mirrored { [Some(left.clone()), Some(mirrored(left))] } else { hands }
}
