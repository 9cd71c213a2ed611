//! A limb's thickness along its length.

use super::{Ramp, Spine};
use crate::mesh::{Ring, Surface, median};
use glam::Vec3;

pub const STATIONS: usize = 16;

/// Sections at even steps along a spine.
pub struct Profile<'a> {
    pub surface: &'a Surface,
    pub spine: Spine<'a>,
    pub root: Vec3,
    pub stations: Vec<Vec<Ring>>,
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

    pub fn arc_of(&self, station: usize) -> f32 {
        self.spine.length() * station as f32 / STATIONS as f32
    }

    /// The centre and the normal of the plane at `arc`.
    pub fn plane(&self, arc: f32) -> (Vec3, Vec3) {
        let (center, frame) = self.spine.section(arc);
        (self.root + center, frame * Vec3::Z)
    }

    pub fn section(&self, arc: f32) -> Vec<Ring> {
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

    /// The arc length and distance of the place on the spine that is nearest to `point`.
    pub fn nearest(&self, point: u32) -> (f32, f32) {
        self.spine.nearest(self.surface.position(point) - self.root)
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
}

/// The outermost ring gives the size. One that runs off into something else is not believed.
fn size(rings: &[Ring]) -> Option<(f32, f32)> {
    let outermost = rings.last()?;
    let radius = if outermost.closed { outermost.radius() } else { median(rings.iter().map(Ring::radius))? };
    let radius = radius.max(0.25 * outermost.farthest.min(8.0 * radius));
    (radius > 0.0).then_some((radius, outermost.farthest.min(2.0 * radius)))
}
