//! A limb's thickness along its length, and the place where it leaves the body.

use super::{Ramp, Spine};
use crate::mesh::{Ring, Surface, median};
use glam::Vec3;

const STATIONS: usize = 16;

/// Sections at even steps along a spine.
pub struct Profile<'a> {
    pub surface: &'a Surface,
    pub spine: Spine<'a>,
    pub root: Vec3,
    stations: Vec<Vec<Ring>>,
    /// (radius, girth) at each station, with gaps filled.
    sizes: Vec<(f32, f32)>,
}

impl<'a> Profile<'a> {
    /// None if the spine runs through or beside no solid at all.
    pub fn new(surface: &'a Surface, spine: Spine<'a>, root: Vec3) -> Option<Self> {
        let mut profile = Self { surface, spine, root, stations: Vec::new(), sizes: Vec::new() };
        profile.stations = (0..STATIONS).map(|station| profile.section(profile.arc_of(station))).collect();
        let found: Vec<(usize, (f32, f32))> = profile
            .stations
            .iter()
            .enumerate()
            .filter_map(|(station, rings)| Some((station, size(rings)?)))
            .collect();
        let nearest =
            |station: usize| found.iter().min_by_key(|found| found.0.abs_diff(station)).map(|found| found.1);
        profile.sizes = (0..STATIONS).map(nearest).collect::<Option<_>>()?;
        Some(profile)
    }

    fn arc_of(&self, station: usize) -> f32 {
        self.spine.length() * station as f32 / STATIONS as f32
    }

    /// The centre and the normal of the plane at `arc`.
    pub fn plane(&self, arc: f32) -> (Vec3, Vec3) {
        let (center, frame) = self.spine.section(arc);
        (self.root + center, frame * Vec3::Z)
    }

    fn section(&self, arc: f32) -> Vec<Ring> {
        let (center, normal) = self.plane(arc);
        // Most limbs are slender, and a short reach spares slicing the whole body.
        let reach = 0.5 * self.spine.length();
        let near = self.surface.section(center, normal, reach);
        if near.iter().any(|ring| ring.closed) {
            near
        } else {
            self.surface.section(center, normal, 6.0 * reach)
        }
    }

    /// (radius, girth) at `arc`, though never taken from the body behind `rim`.
    pub fn size_at(&self, arc: f32, rim: f32) -> (f32, f32) {
        let station = |arc: f32| arc / self.spine.length() * STATIONS as f32;
        let at = station(arc).max(station(rim).ceil()).min(STATIONS as f32 - 1.0);
        let (low, high) = (self.sizes[at as usize], self.sizes[at.ceil() as usize]);
        let mix = |low: f32, high: f32| low + (high - low) * at.fract();
        (mix(low.0, high.0), mix(low.1, high.1))
    }

    /// A point's arc length, and its distance from the spine in girths.
    pub fn place(&self, position: Vec3, rim: f32) -> (f32, f32) {
        let (arc, distance) = self.spine.nearest(position - self.root);
        // A tip that tapers to nothing says little about what lies around it.
        let girth =
            self.size_at(arc, rim).1.max(self.size_at(arc.min(0.75 * self.spine.length()), rim).1 * 0.7);
        (arc, distance / girth)
    }

    /// See [`super::Joint::lopsidedness`]. `pivot` is in the model's coordinates.
    pub fn lopsidedness(&self, pivot: Vec3, ramp: Ramp, rim: f32) -> Vec3 {
        let (mut gain, mut yield_per_share) = (Vec3::ZERO, f32::MIN_POSITIVE);
        for step in 0..STATIONS {
            let arc = ramp.start + (ramp.end - ramp.start) * (step as f32 + 0.5) / STATIONS as f32;
            let station = ((arc / self.arc_of(1)).round() as usize)
                .max((rim / self.arc_of(1)).ceil() as usize)
                .min(STATIONS - 1);
            let Some(ring) = self.stations[station].last().filter(|ring| ring.farthest < 3.0 * ring.radius())
            else {
                continue;
            };
            let (center, normal) = self.plane(arc);
            let (middle, area) = (
                center + (ring.centroid - self.plane(self.arc_of(station)).0),
                (ring.radius() / self.spine.length()).powi(2),
            );
            let (weight, half_step) = (ramp.weight(arc), 0.5 * (ramp.end - ramp.start) / STATIONS as f32);
            let slope = (ramp.weight(arc + half_step) - ramp.weight(arc - half_step)) / (2.0 * half_step);
            gain += (middle - pivot).cross(normal) * (area * slope);
            yield_per_share += 2.0 * area * 4.0 * weight * (1.0 - weight);
        }
        gain / yield_per_share
    }

    /// The shells that go round the spine somewhere.
    pub fn wrapping_shells(&self) -> impl Iterator<Item = u32> {
        self.stations.iter().flatten().map(|ring| self.surface.shell_of[ring.edges[0][0] as usize])
    }

    /// Whether `ring` holds a neighbour that the limb has parted from at `station`.
    fn parts(&self, ring: &Ring, station: usize) -> bool {
        let Some(next) = self.stations[station].last().filter(|next| ring.width > 1.1 * next.width) else {
            return false;
        };

        let (center, normal) = self.plane(self.arc_of(station));
        let mut others = self.surface.rings(center, normal, ring.farthest);
        others.retain(|other| {
            !other.surrounds() && !next.edges.contains(&other.edges[0]) && other.width > 0.6 * next.width
        });
        if others.is_empty() {
            return false;
        }
        let mut between = vec![false; self.surface.point_of.len()];
        ring.edges.iter().for_each(|&[behind, _]| between[behind as usize] = true);
        let is_short = |point: u32| normal.dot(self.surface.position(point) - center) <= 0.0;
        self.surface.flood(ring.edges.iter().map(|edge| edge[1]), &mut between, |from, to| {
            is_short(from) && is_short(to)
        });
        others.iter().any(|other| other.edges.iter().any(|edge| between[edge[0] as usize]))
    }

    /// The station at which the body has forked, as a pelvis does into two legs, if the root is behind that.
    fn fork(&self) -> Option<usize> {
        let ring = |station: usize| self.stations[station].last();
        (1..STATIONS / 2).rev().find(|&station| {
            ring(station - 1).is_some_and(|wide| {
                // After a slender stretch it is only a thumb or a spike.
                let is_body = (0..station).filter_map(ring).all(|before| before.width > 0.6 * wide.width);
                is_body && self.parts(wide, station)
            })
        })
    }

    /// The first section from the root that is the limb's alone, and its arc length.
    pub fn cut(&self) -> (f32, Vec<Ring>) {
        let last = STATIONS * 7 / 10;
        let is_clear = |arc: f32, rings: &[Ring]| {
            let Some(ring) = rings.last() else { return true };
            let further = (0..=last).filter(|&station| self.arc_of(station) > arc);
            // A limb may flare toward the body like a cone, but a ring that takes in the body leaps.
            let mut flares = further
                .filter_map(|station| Some((self.arc_of(station) - arc, self.stations[station].last()?)));
            let round = ring.surrounds() && ring.farthest < 1.3 * ring.nearest;
            round || flares.all(|(gap, further)| ring.farthest <= 1.25 * further.farthest + 0.7 * gap)
        };
        let fork = self.fork();
        let station = (fork.unwrap_or(0)..last)
            .find(|&station| is_clear(self.arc_of(station), &self.stations[station]))
            .unwrap_or(last);
        let (mut blocked, mut clear) =
            (self.arc_of(station.max(1) - 1), (self.arc_of(station), self.stations[station].clone()));
        for _ in 0..if station > 0 { 3 } else { 0 } {
            let arc = blocked.midpoint(clear.0);
            let rings = self.section(arc);
            if rings.last().is_some_and(|ring| fork != Some(station) || !self.parts(ring, station))
                && is_clear(arc, &rings)
            {
                clear = (arc, rings);
            } else {
                blocked = arc;
            }
        }
        clear
    }
}

/// The outermost ring gives the size. One that runs off into something else is not believed.
fn size(rings: &[Ring]) -> Option<(f32, f32)> {
    let outermost = rings.last()?;
    let radius = if outermost.closed { outermost.radius() } else { median(rings.iter().map(Ring::radius))? };
    let radius = radius.max(0.25 * outermost.farthest.min(8.0 * radius));
    (radius > 0.0).then_some((radius, outermost.farthest.min(2.0 * radius)))
}
