//! What is found out about each limb on its own: how thick it is, and its region.

use super::proxy::Proxy;
use super::{Flaw, FlawKind};
use crate::mesh::{Ring, Surface};
use crate::rig::find::{Extent, Profile, Thickness};
use crate::rig::{LimbSpec, RegionStart, Stroke};
use glam::Vec3;

/// The curved ops start this many radii behind the place where the limb leaves the body, or else at its root.
const RIM_RADII: f32 = 0.7;
/// A piece that the user added is on the limb if it comes within this many girths of its bones.
const ON_LIMB_GIRTHS: f32 = 1.05;

pub struct Survey<'a> {
    pub spec: &'a LimbSpec,
    pub profile: Profile<'a>,
    /// The arc length at which it leaves the body.
    pub cut: f32,
    /// The nodes of its region, in order.
    pub region: Vec<u32>,
    /// What the user said of each point of the mesh; empty if nothing.
    pub wishes: Vec<Wish>,
    /// The shells of the mesh that go round its bones, and those of them that its region is on.
    pub wrapping_shells: Vec<u32>,
    pub flooded_shells: Vec<u32>,
    bridge: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    None,
    Added,
    Refused,
}

impl<'a> Survey<'a> {
    pub fn new(surface: &Surface, proxy: &'a Proxy, spec: &'a LimbSpec) -> Self {
        let profile = Profile::new(&proxy.surface, &spec.joints);
        let is_found = spec.region.start == RegionStart::Auto && profile.meets_mesh();
        let Extent { cut, points: region, bridge } =
            if is_found { profile.extent() } else { Extent::default() };
        let shells_of = |nodes: &mut dyn Iterator<Item = u32>| {
            let mut shells: Vec<u32> = nodes.map(|node| proxy.nodes[node as usize].shell).collect();
            shells.sort_unstable();
            shells.dedup();
            shells
        };
        let mut survey = Self {
            wrapping_shells: shells_of(&mut profile.stations.iter().flatten().map(|ring| ring.edges[0][0])),
            flooded_shells: shells_of(&mut region.iter().copied()),
            wishes: Vec::new(),
            spec,
            profile,
            cut,
            region,
            bridge,
        };
        survey.region.sort_unstable();
        if spec.region != Default::default() {
            survey.follow_strokes(surface, proxy);
        }
        survey
    }

    fn follow_strokes(&mut self, surface: &Surface, proxy: &Proxy) {
        let start = match self.spec.region.start {
            RegionStart::Auto => Wish::None,
            RegionStart::None => Wish::Refused,
            RegionStart::All => Wish::Added,
        };
        self.wishes = vec![start; surface.point_of.len()];
        for stroke in &self.spec.region.strokes {
            let (area, wish) = match stroke {
                Stroke::Add(area) => (area, Wish::Added),
                Stroke::Subtract(area) => (area, Wish::Refused),
            };
            area.points(surface).into_iter().for_each(|point| self.wishes[point as usize] = wish);
        }
        if start != Wish::Added && !self.spec.is_fixed() {
            self.drop_strays(surface, proxy, start);
        }
        // Nothing behind the root can move, whatever is drawn.
        let is_in = |&node: &u32| match self.wish(proxy, node) {
            Wish::None => self.holds(node),
            Wish::Added => self.spec.is_fixed() || self.profile.nearest(node).0 > 0.0,
            Wish::Refused => false,
        };
        let region: Vec<u32> = proxy.graph.nodes().filter(is_in).collect();
        // A haunch that is added behind the cut can only curve if the weights start further back.
        let added = region.iter().filter(|&&node| !self.holds(node));
        self.cut = added.map(|&node| self.profile.nearest(node).0).fold(self.cut, f32::min);
        self.region = region;
        self.bridge.retain(|node| self.region.binary_search(node).is_ok());
    }

    /// An outline goes right through the model. Pieces of the far side that it caught go back to `start`.
    fn drop_strays(&mut self, surface: &Surface, proxy: &Proxy, start: Wish) {
        let is_in =
            |(&wish, &node): (&Wish, &u32)| wish == Wish::Added || wish == Wish::None && self.holds(node);
        let inside: Vec<bool> = self.wishes.iter().zip(&proxy.node_of).map(is_in).collect();
        let mut seen: Vec<bool> = inside.iter().map(|&inside| !inside).collect();
        for first in surface.points() {
            let piece = surface.flood([first], &mut seen, |_, _| true);
            let is_cut_out =
                piece.iter().flat_map(|&point| surface.neighbours(point)).any(|n| !inside[n as usize]);
            let is_on_limb = |&point: &u32| self.girths_away(surface.position(point)) < ON_LIMB_GIRTHS;
            if is_cut_out && !piece.iter().any(is_on_limb) {
                piece.iter().for_each(|&point| self.wishes[point as usize] = start);
            }
        }
    }

    /// What the user said of a node.
    #[inline]
    pub fn wish(&self, proxy: &Proxy, node: u32) -> Wish {
        if self.wishes.is_empty() { Wish::None } else { self.wishes[proxy.members(node)[0] as usize] }
    }

    /// Whether a node is in its region.
    #[inline]
    pub fn holds(&self, node: u32) -> bool {
        self.region.binary_search(&node).is_ok()
    }

    /// Its own thickness at `arc`, and never the body's.
    pub fn thickness_at(&self, arc: f32) -> Thickness {
        self.profile.size_at(arc, self.cut)
    }

    pub fn girths_away(&self, position: Vec3) -> f32 {
        self.profile.place(position, self.cut).1
    }

    /// See [`crate::rig::Limb::rim`].
    pub fn rim(&self) -> f32 {
        (self.cut - RIM_RADII * self.thickness_at(self.cut).radius).max(0.0)
    }

    pub fn flaw(&self, proxy: &Proxy) -> Option<Flaw> {
        let stations = &self.profile.stations;
        let inside = stations.iter().filter(|rings| rings.iter().any(Ring::surrounds)).count();
        let in_the_air = stations.iter().filter(|rings| rings.is_empty()).count();
        let kind = if !self.profile.meets_mesh() && !self.spec.is_fixed() {
            FlawKind::Adrift
        } else if self.region.is_empty() && !self.wishes.is_empty() {
            FlawKind::Skinless
        } else if !self.bridge.is_empty() {
            FlawKind::Fused(self.bridge.iter().flat_map(|&node| proxy.members(node)).copied().collect())
        } else if self.wishes.is_empty() && 2 * inside < stations.len() && 4 * in_the_air > stations.len() {
            FlawKind::Outside
        } else {
            return None;
        };
        Some(Flaw { limb: self.spec.id, kind })
    }
}
