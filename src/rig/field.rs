//! One limb's arc length at each point of its region.
//!
//! It is continuous, and falls to the limb's `rim` and on through its socket to the region's edge.
//! Every weight is a function of it, so no pose can tear the surface.

use super::collar::Collar;
use super::even::{Projected, even_out};
use super::profile::Profile;
use super::ramp::{self, Ramp};
use super::{Joint, LimbSpec, Spine, loose, potential, region};
use crate::Result;
use crate::error::bail;
use crate::mesh::{Reached, Surface};
use glam::Vec3;

/// Arc length may rise this much faster than the distance from the region's edge.
const STEEPEST_RISE: f32 = 1.5;

/// Skin that runs back toward the root by less than this many radii is a wrinkle, not a horn.
const RIPPLE_RADII: f32 = 0.2;

pub struct Field {
    pub joints: Vec<Joint>,
    pub rim: f32,
    pub socket: f32,
    /// Sorted by point.
    pub samples: Vec<Sample>,
    pub bridge: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub point: u32,
    pub arc: f32,
    /// Distance past the rim: negative in the socket, and infinite on a shell that has no rim.
    pub depth: f32,
}

impl Field {
    pub fn new(surface: &Surface, limb: &LimbSpec) -> Result<Self> {
        let draft = Joint::draft(&limb.joints);
        let (spine, root) = (Spine(&draft), limb.joints[0]);
        let Some(profile) = Profile::new(surface, spine, root) else {
            bail!("its joints are far from the mesh: they lie neither inside it nor next to it");
        };
        let mut selection = region::select(&profile, &limb.region);
        let (rim, count) = (selection.rim, selection.inside.len());

        let mut depths = vec![f32::INFINITY; count];
        let mut seeds = std::mem::take(&mut selection.at_cut);
        let inside = &selection.inside;
        seeds.retain(|seed| inside[seed.0 as usize]);
        let mut collar = Collar::behind(&profile, rim);
        if !limb.region.strokes.is_empty() || !selection.bridge.is_empty() {
            (seeds, collar) = (edge_seeds(surface, inside, seeds), Collar::default());
        }
        let skin = project(&profile, inside, seeds, rim);
        let mut arcs = even_out(surface, &skin);
        for Projected { point, depth, .. } in skin {
            let at = point as usize;
            (arcs[at], depths[at]) = (arcs[at].min(rim + STEEPEST_RISE * depth), collar.width + depth);
        }
        for (point, behind) in collar.points(&profile, &selection) {
            (arcs[point as usize], depths[point as usize]) = (rim - behind, collar.width - behind);
        }
        loose::sleeves(&profile, &selection)
            .into_iter()
            .for_each(|point| selection.inside[point as usize] = true);
        for point in (0..count).filter(|&point| selection.inside[point] && depths[point].is_infinite()) {
            let offset = surface.position(point as u32) - root;
            arcs[point] = spine.arc_near(offset, spine.nearest(offset).0, 0.0);
        }
        loose::props(&profile, &selection, &arcs)
            .into_iter()
            .for_each(|(point, arc)| arcs[point as usize] = arc);

        let taken = (0..count).filter(|&point| !arcs[point].is_nan());
        let samples: Vec<Sample> =
            taken.map(|at| Sample { point: at as u32, arc: arcs[at], depth: depths[at] }).collect();
        if !samples.iter().any(|sample| sample.arc > rim) {
            bail!("its region holds no part of the mesh beyond its root");
        }
        let joints = fitted_joints(&profile, limb, rim, collar.width);
        Ok(Self { joints, rim: rim - collar.width, socket: collar.socket, samples, bridge: selection.bridge })
    }

    /// The arc length of all that is outside the region.
    fn edge(&self) -> f32 {
        self.rim - self.socket
    }

    /// The samples of the limb itself, without its socket.
    pub fn own(&self) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(|sample| sample.depth >= 0.0)
    }

    /// The arc length at `point`, if it is in the region.
    pub fn arc_at(&self, point: u32) -> Option<f32> {
        self.samples.binary_search_by_key(&point, |sample| sample.point).ok().map(|at| self.samples[at].arc)
    }

    /// Draws the arc lengths toward `anchor`, by each (point, share, depth). Points outside join the region.
    pub fn settle(&mut self, anchor: f32, shares: impl Iterator<Item = (u32, f32, f32)>) {
        let mut joined = Vec::new();
        for (point, share, depth) in shares {
            let settled = |arc: f32| if share >= 1.0 { anchor } else { arc + (anchor - arc) * share };
            match self.samples.binary_search_by_key(&point, |sample| sample.point) {
                Ok(at) => self.samples[at].arc = settled(self.samples[at].arc),
                Err(_) => joined.push(Sample { point, arc: settled(self.edge()), depth }),
            }
        }
        self.samples.extend(joined);
        self.samples.sort_by_key(|sample| sample.point);
    }

    /// Gives all of `points` one arc length, and eases the surface around them toward it.
    pub fn make_rigid(&mut self, surface: &Surface, points: &[u32]) {
        let mut marked = vec![false; surface.point_of.len()];
        points.iter().for_each(|&point| marked[point as usize] = true);
        let mut border: Vec<u32> =
            points.iter().copied().filter(|&p| surface.neighbours(p).any(|n| !marked[n as usize])).collect();
        if !points.iter().any(|&point| self.arc_at(point).is_some()) {
            return;
        }
        // It is held where it joins the rest; if it is loose, where it is in the region.
        let arcs: Vec<f32> = match border.is_empty() {
            true => points.iter().filter_map(|&point| self.arc_at(point)).collect(),
            false => border.iter().map(|&point| self.arc_at(point).unwrap_or(self.edge())).collect(),
        };
        let arcs = arcs.iter().map(|arc| arc.clamp(self.edge(), Spine(&self.joints).length()));
        let anchor = arcs.clone().sum::<f32>() / arcs.len() as f32;
        let margin = 2.5 * arcs.map(|arc| (arc - anchor).abs()).fold(1e-4 * surface.size(), f32::max);
        let around = surface
            .march(border.drain(..).map(|point| (point, 0.0)), margin, |point| !marked[point as usize]);
        let around = around
            .iter()
            .filter(|r| r.from != r.point)
            .map(|r| (r.point, potential(r.distance / margin), 0.0));
        self.settle(anchor, points.iter().map(|&point| (point, 1.0, f32::INFINITY)).chain(around));
    }

    /// The gradient of the arc length at each sample.
    pub fn gradients(&self, surface: &Surface) -> Vec<Vec3> {
        let mut arcs = vec![self.edge(); surface.point_of.len()];
        self.samples.iter().for_each(|sample| arcs[sample.point as usize] = sample.arc);
        self.samples.iter().map(|sample| gradient(surface, sample.point, &arcs)).collect()
    }
}

/// Each point that can be reached from `seeds` at the region's edge, with its place on the spine.
fn project(profile: &Profile, inside: &[bool], seeds: Vec<(u32, f32)>, rim: f32) -> Vec<Projected> {
    let Profile { surface, spine, root, .. } = *profile;
    let ripple = RIPPLE_RADII * profile.size_at(rim, rim).0;
    // Each point's own arc length, and the highest on the way to it.
    let mut found = vec![(0.0, rim); inside.len()];
    let place = |Reached { point, distance: depth, from }| {
        let (position, (guess, peak)) = (surface.position(point), found[from as usize]);
        let guess = if from == point { profile.nearest(point).0 } else { guess };
        let own = spine.arc_near(position - root, guess, 2.0 * position.distance(surface.position(from)));
        let arc = own.max(rim).min(rim + STEEPEST_RISE * depth);
        found[point as usize] = (own, peak.max(arc - ripple));
        Projected { point, arc: arc.max(peak), depth, retreat: (peak - arc).max(0.0) }
    };
    surface.march(seeds, f32::INFINITY, |point| inside[point as usize]).into_iter().map(place).collect()
}

/// The joints of `limb`, sized to the skin. The surface is cut at `cut`, and a `collar` lies behind that.
fn fitted_joints(profile: &Profile, limb: &LimbSpec, cut: f32, collar: f32) -> Vec<Joint> {
    let size = |joint: usize| {
        let (radius, girth) = profile.size_at(profile.spine.0[joint].arc, cut);
        (radius, girth, limb.softness[joint])
    };
    let mut joints: Vec<Joint> = Joint::chain(&limb.joints, size).collect();
    Joint::round_widely(&mut joints);
    for joint in 0..joints.len() - 1 {
        let thickness = profile.size_at(joints[joint].arc, 0.0).0;
        joints[joint].spread = ramp::spread(Spine(&joints), joint, cut - collar, thickness);
        let ramp = Ramp::of_turn(Spine(&joints), joint, cut - collar, 1.0);
        joints[joint].lopsidedness = profile.lopsidedness(limb.joints[joint], ramp, cut);
    }
    joints
}

/// The area-weighted mean of the gradients of `values` on the triangles around `point`.
pub fn gradient(surface: &Surface, point: u32, values: &[f32]) -> Vec3 {
    let (here, value, zoom) = (surface.position(point), values[point as usize], 1.0 / surface.size());
    let (mut sum, mut weight) = (Vec3::ZERO, f32::MIN_POSITIVE);
    for &[a, b] in surface.fan(point) {
        let (to_a, to_b) = ((surface.position(a) - here) * zoom, (surface.position(b) - here) * zoom);
        let normal = to_a.cross(to_b);
        let rise = to_b * (values[a as usize] - value) - to_a * (values[b as usize] - value);
        sum += rise.cross(normal.normalize_or_zero());
        weight += normal.length();
    }
    sum * zoom / weight
}

/// `at_cut`, and every other point on the region's edge, which is taken to lie on the edge itself.
fn edge_seeds(surface: &Surface, inside: &[bool], at_cut: Vec<(u32, f32)>) -> Vec<(u32, f32)> {
    let at_cut: foldhash::HashMap<u32, f32> = at_cut.into_iter().collect();
    let on_edge = surface
        .points()
        .filter(|&p| inside[p as usize] && surface.neighbours(p).any(|n| !inside[n as usize]));
    on_edge.map(|point| (point, at_cut.get(&point).copied().unwrap_or(0.0))).collect()
}
