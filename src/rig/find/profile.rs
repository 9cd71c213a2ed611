//! A limb's thickness along its length.

use crate::mesh::{Ring, Surface, median};
use crate::rig::{CenterLine, Joint};
use glam::Vec3;

pub const STATIONS: usize = 16;
/// A sleeve's middle is within this share of the limb's width from the limb's.
const SLEEVE_OFFSET: f32 = 0.25;

/// How far the skin is from the centre line at one place.
#[derive(Clone, Copy, Debug)]
pub struct Thickness {
    /// Typically.
    pub radius: f32,
    /// At most.
    pub girth: f32,
}

/// Sections at even steps along a centre line.
pub struct Profile<'a> {
    pub surface: &'a Surface,
    /// With no sizes yet, so that its corners are rounded as far as they can be.
    joints: Vec<Joint>,
    pub root: Vec3,
    pub stations: Vec<Vec<Ring>>,
    /// At each station, with gaps filled.
    sizes: Vec<Thickness>,
}

impl<'a> Profile<'a> {
    /// The profile of the limb through `points`.
    pub fn new(surface: &'a Surface, points: &[Vec3]) -> Self {
        let joints = Joint::chain(points, |_| f32::INFINITY).collect();
        let mut profile = Self { surface, joints, root: points[0], stations: Vec::new(), sizes: Vec::new() };
        profile.stations = (0..STATIONS).map(|station| profile.section(profile.arc_of(station))).collect();
        let measured =
            profile.stations.iter().enumerate().filter_map(|(station, rings)| Some((station, size(rings)?)));
        let measured: Vec<(usize, Thickness)> = measured.collect();
        let guess = Thickness { radius: profile.arc_of(1), girth: profile.arc_of(1) };
        let nearest = |station: usize| measured.iter().min_by_key(|found| found.0.abs_diff(station));
        profile.sizes =
            (0..STATIONS).map(|station| nearest(station).map_or(guess, |found| found.1)).collect();
        profile
    }

    /// Whether the centre line runs through or beside any solid at all. If not, its thickness is a guess.
    pub fn meets_mesh(&self) -> bool {
        self.stations.iter().any(|rings| size(rings).is_some())
    }

    pub fn line(&self) -> CenterLine<'_> {
        CenterLine(&self.joints)
    }

    pub fn arc_of(&self, station: usize) -> f32 {
        self.line().length() * station as f32 / STATIONS as f32
    }

    /// The centre and the normal of the plane at `arc`.
    pub fn plane(&self, arc: f32) -> (Vec3, Vec3) {
        let (center, frame) = self.line().section(arc);
        (self.root + center, frame * Vec3::Z)
    }

    pub fn section(&self, arc: f32) -> Vec<Ring> {
        let (center, normal) = self.plane(arc);
        // Most limbs are slender, and a short reach spares slicing the whole body.
        let reach = 0.5 * self.line().length();
        let near = self.surface.section(center, normal, reach);
        let is_found = near.iter().any(|ring| ring.closed);
        let mut rings = if is_found { near } else { self.surface.section(center, normal, 6.0 * reach) };
        // A sleeve is centred on the limb. A skirt goes round the other leg too.
        if let Some((middle, width)) =
            rings.first().filter(|ring| ring.closed).map(|ring| (ring.centroid, ring.width))
        {
            rings.retain(|ring| ring.centroid.distance(middle) <= SLEEVE_OFFSET * width);
        }
        rings
    }

    /// The thickness at `arc`, though never taken from the body behind `cut`.
    pub fn size_at(&self, arc: f32, cut: f32) -> Thickness {
        let station = |arc: f32| arc / self.line().length() * STATIONS as f32;
        let at = station(arc).max(station(cut).ceil()).min(STATIONS as f32 - 1.0);
        let (low, high) = (self.sizes[at as usize], self.sizes[at.ceil() as usize]);
        let mix = |low: f32, high: f32| low + (high - low) * at.fract();
        Thickness { radius: mix(low.radius, high.radius), girth: mix(low.girth, high.girth) }
    }

    /// The arc length and distance of the place on the centre line that is nearest to `point`.
    pub fn nearest(&self, point: u32) -> (f32, f32) {
        self.line().nearest(self.surface.position(point) - self.root)
    }

    /// A point's arc length, and its distance from the centre line in girths.
    pub fn place(&self, position: Vec3, cut: f32) -> (f32, f32) {
        let (arc, distance) = self.line().nearest(position - self.root);
        // A tip that tapers to nothing says little about what lies around it.
        let girth = self
            .size_at(arc, cut)
            .girth
            .max(self.size_at(arc.min(0.75 * self.line().length()), cut).girth * 0.7);
        (arc, distance / girth)
    }
}

/// The outermost ring gives the size. One that runs off into something else is not believed.
fn size(rings: &[Ring]) -> Option<Thickness> {
    let outermost = rings.last()?;
    let radius = if outermost.closed { outermost.radius() } else { median(rings.iter().map(Ring::radius))? };
    let radius = radius.max(0.25 * outermost.farthest.min(8.0 * radius));
    (radius > 0.0).then_some(Thickness { radius, girth: outermost.farthest.min(2.0 * radius) })
}
