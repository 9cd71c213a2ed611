//! Snakes, fish, and animals that sit on their legs: one line from the head to the tail.

use super::draft::Draft;
use super::line::Line;
use super::pairs::{Branch, Pair, ratio};
use super::plan::Reader;
use super::stance::Stance;
use super::{Hints, Scan, appendages};
use crate::mesh::median;
use crate::rig::BodyKind;
use crate::rig::potential::ramp;
use glam::Vec3;
use std::ops::RangeInclusive;

const STATIONS: usize = 24;
/// A snake is at least this many radii long. A straight one needs more, to tell it from a handle.
const SNAKE_RADII: f32 = 11.0;
const STRAIGHT_SNAKE_RADII: f32 = 24.0;
/// A fish's tail fin is this flat, and this many times as wide as the stalk before it.
const FIN_FLATNESS: f32 = 2.5;
const FIN_FLARE: f32 = 1.4;
/// A body of this radius is stout.
const STOUT: f32 = 0.19;
/// No animal with a neck is as symmetric as this in two planes.
const LATHED: f32 = 0.9;
/// Ears and fins need this fitness as a pair.
const FIT_PAIR: f32 = 0.25;
/// The pelvis and the base of the neck, as shares of the way from the tail's tip.
const SLENDER: [f32; 2] = [0.5, 0.82];
const SQUAT: [f32; 2] = [0.22, 0.62];

/// None if the shape is no such animal, unless the user has said that it is.
pub fn draft(scan: &Scan, hints: &Hints) -> Option<Draft> {
    let backbone = backbone(scan)?;
    let both_ways = [Profile::new(scan, backbone.reversed()), Profile::new(scan, backbone)];
    let headward = |profile: &Profile| match hints.forward {
        Some(forward) => profile.heading().dot(forward),
        None => profile.headedness(scan),
    };
    let profile = both_ways.into_iter().max_by(|a, b| headward(a).total_cmp(&headward(b)))?;
    let stance = stance(scan, &profile)?;
    let reader = Reader { scan, stance };
    // The head of a sitting animal may be turned any way, so its ears need not lie across the body.
    let is_turned_on_lathe = scan.stances.iter().filter(|other| other.symmetry > LATHED).any(|other| {
        scan.stances.iter().any(|own| own.symmetry > LATHED && own.across().dot(other.across()).abs() < 0.5)
    });
    let as_ears = |pair: &Pair| {
        pair.likeness * ramp(pair.least(|ear| ear.reach), 0.05, 0.25) * pair.least(Branch::prominence).sqrt()
    };
    let ears = profile.pair(scan, 0.7..=1.0, as_ears).filter(|_| profile.has_neck() && !is_turned_on_lathe);
    let is_slender = profile.is_snake() || profile.is_fish();
    let fins = profile
        .pair(scan, 0.3..=0.85, |pair| reader.pairing(pair))
        .filter(|pair| pair.least(|fin| fin.flatness) > 2.0);
    let wings = fins.filter(|pair| reader.winginess(pair) > 0.5 && !profile.is_fish());
    if !(is_slender || ears.is_some() || wings.is_some() && profile.has_neck() || hints.kind.is_some()) {
        return None;
    }

    let line = &profile.line;
    let [pelvis, neck] = (if is_slender { SLENDER } else { SQUAT }).map(|share| share * line.length());
    let mut draft = Draft::new(BodyKind::NoLegs, &stance);
    let bones = (line.length() / (4.0 * profile.stoutest())).clamp(4.0, 8.0) as usize;
    draft.add_central("spine", None, line.part(pelvis, neck).divided(bones)).softness = 2.0;
    appendages::add_neck(scan, &mut draft, &line.beyond(neck));
    draft.add_central("tail", None, line.part(0.0, pelvis).reversed().divided(bones + 1)).softness = 2.0;
    if let Some(ears) = ears.filter(|_| !is_slender) {
        let free = |ear: &Branch| ear.line.beyond(ear.line.length() - ear.reach).divided(2);
        draft.add_pair("ear", Some("neck"), ears.sides(stance.across()).map(free));
    }
    if let Some(pair) = wings.or(fins.filter(|_| profile.is_fish())) {
        appendages::add_wings(scan, &mut draft, if wings.is_some() { "wing" } else { "fin" }, pair);
    }
    Some(draft)
}

pub fn is_fish(scan: &Scan) -> bool {
    backbone(scan).is_some_and(|line| {
        [line.reversed(), line].into_iter().any(|line| Profile::new(scan, line).is_fish())
    })
}

/// The bulkiest way through the tree from one end to another.
fn backbone(scan: &Scan) -> Option<Line> {
    let tree = &scan.tree;
    let bulk = |path: &[usize]| -> f32 {
        let step = |pair: &[usize]| {
            tree.position(pair[0]).distance(tree.position(pair[1])) * tree.radius(pair[1]).powi(2)
        };
        path.windows(2).map(step).sum()
    };
    let farthest = |from: usize| {
        let paths = tree.tips.iter().map(|&tip| tree.path(from, tip));
        paths.map(|path| (bulk(&path), path)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, path)| path)
    };
    let path = farthest(*farthest(0)?.last()?)?;
    let line = Some(tree.line(&path)).filter(|_| path.len() > STATIONS / 2)?;
    // On a stout body, what is much thinner at either end is an ear or a paw.
    let stoutest = tree.radius(0);
    if stoutest < STOUT {
        return Some(line);
    }
    let is_body = |point: Vec3| scan.solid.depth(point) > 0.3 * stoutest;
    Some(line.part(line.first(is_body)?, line.last(is_body)?))
}

/// Of the stances that lie along the line, the best. It faces the head.
fn stance(scan: &Scan, profile: &Profile) -> Option<Stance> {
    let heading = profile.heading();
    let worth = |stance: &Stance| {
        let head_is_high = (profile.line.at_share(0.9) - scan.centroid).dot(stance.up);
        // A snake that lies in coils is its own mirror image from top to bottom, and is at its lowest that way up.
        let lying = if profile.is_snake() { -stance.height - stance.symmetry } else { 0.0 };
        stance.worth + stance.along.dot(heading).abs() + head_is_high + lying
    };
    let best = *scan.stances.iter().max_by(|a, b| worth(a).total_cmp(&worth(b)))?;
    Some(if best.along.dot(heading) < 0.0 { best.turned_round() } else { best })
}

/// A line from the tail to the head, with the body's build along it.
struct Profile {
    line: Line,
    radii: Vec<f32>,
    widths: Vec<f32>,
}

impl Profile {
    fn new(scan: &Scan, line: Line) -> Self {
        let radii = line.divided(STATIONS).into_iter().map(|point| scan.solid.depth(point)).collect();
        let width = |arc: f32| scan.solid.section(line.at(arc), line.direction(arc)).wide;
        Self { widths: line.stations(STATIONS).map(width).collect(), radii, line }
    }

    fn stoutest(&self) -> f32 {
        self.radii.iter().copied().fold(0.0, f32::max)
    }

    fn heading(&self) -> Vec3 {
        (self.line.at_share(0.9) - self.line.at_share(0.3)).normalize_or_zero()
    }

    /// How much more like a head its end is than its start: blunter, with more that sticks out of it, and away from a fin.
    fn headedness(&self, scan: &Scan) -> f32 {
        let blunt: f32 = self.radii[STATIONS * 3 / 4..].iter().sum::<f32>() / (STATIONS / 4) as f32;
        let is_on_head = |pair: &&Pair| self.line.nearest(pair.middle(0.0)) > 0.7 * self.line.length();
        let ears =
            scan.pairs.iter().filter(is_on_head).map(|pair| pair.likeness * pair.least(|ear| ear.reach));
        blunt + f32::from(self.is_fish()) + 0.5 * ears.fold(0.0, f32::max) * f32::from(!self.is_snake())
    }

    fn is_snake(&self) -> bool {
        let is_curved = self.line.at_share(0.1).distance(self.line.at_share(0.9)) < 0.68 * self.line.length();
        let slenderness = self.line.length() / self.stoutest();
        let inner = 2..STATIONS - 2;
        let flatness = median(inner.clone().map(|at| self.widths[at] / self.radii[at])).unwrap_or(1.0);
        let has_step = inner.clone().any(|at| ratio([self.radii[at], self.radii[at + 1]]) < 0.5);
        let tapers = self.radii[1] < 0.7 * self.stoutest();
        let is_long = if is_curved {
            slenderness > SNAKE_RADII
        } else {
            slenderness > STRAIGHT_SNAKE_RADII && !has_step
        };
        is_long && flatness < 2.2 && tapers
    }

    /// A spindle that is stoutest in front, and thins to a stalk with a flat fin on it.
    fn is_fish(&self) -> bool {
        let quarter = STATIONS / 4;
        let stalk = self.widths[2..quarter + 3].iter().copied().fold(f32::MAX, f32::min);
        let has_fin = (1..quarter).any(|at| {
            self.widths[at] > FIN_FLATNESS * self.radii[at]
                && self.widths[at] > FIN_FLARE * stalk.min(1.5 * self.radii[quarter])
        });
        let is_spindle =
            self.radii[STATIONS / 2] > 0.55 * self.stoutest() && self.radii[quarter] < 0.75 * self.stoutest();
        let is_narrow = self.widths[STATIONS / 2] < 0.35 * self.line.length();
        has_fin && is_spindle && is_narrow && self.line.length() > 4.0 * self.stoutest()
    }

    /// Whether a rounded head stands out from a stouter body.
    fn has_neck(&self) -> bool {
        let head = self.radii[STATIONS * 5 / 6];
        (0.25..0.8).contains(&(head / self.stoutest())) && self.widths[STATIONS * 5 / 6] < 2.5 * head
    }

    /// The best pair that leaves the line within a range of shares of its length.
    fn pair<'a>(
        &self,
        scan: &'a Scan,
        shares: RangeInclusive<f32>,
        fitness: impl Fn(&Pair) -> f32,
    ) -> Option<&'a Pair> {
        let is_there = |pair: &&Pair| {
            let is_off_line = pair.least(|branch| self.line.distance(branch.line.end())) > 0.06;
            is_off_line && shares.contains(&(self.line.nearest(pair.middle(0.0)) / self.line.length()))
        };
        let rated = scan.pairs.iter().filter(is_there).map(|pair| (fitness(pair), pair));
        let worth = |&(fitness, pair): &(f32, &Pair)| fitness * pair.least(|branch| branch.reach);
        rated
            .filter(|offer| offer.0 > FIT_PAIR)
            .max_by(|a, b| worth(a).total_cmp(&worth(b)))
            .map(|(_, pair)| pair)
    }
}
