//! Limbs, how they bind to a mesh, poses, and the deformer that runs on the CPU.
//!
//! A [`Skeleton`] says where the joints are. Binding it gives a [`Rig`], in which each vertex knows its
//! limb and its arc length along it. A [`Pose`] is a few numbers a limb; with the rig it gives a
//! [`Posture`], the joint data from which [`Deformer`] and `shaders/deform.wgsl` move the vertices.

mod area;
mod bind;
mod collar;
mod cut;
mod deform;
mod even;
mod field;
mod frame;
mod loose;
mod mirror;
mod pose;
mod posture;
mod potential;
mod profile;
mod pull;
mod ramp;
mod reach;
mod region;
mod sections;
mod skeleton;
mod spine;
mod trace;
mod wind;

pub use area::Area;
pub use deform::Deformer;
pub use pose::{Edit, LimbPose, Pose};
pub use posture::Posture;
pub use potential::potential;
pub use pull::{Grabbed, Pull, PullChange, Pulls};
pub use skeleton::{LimbId, LimbSpec, Region, RegionStart, Skeleton, Stroke};
pub use spine::{Joint, Spine};
pub use trace::{center_joints, trace_limb};
pub use wind::Wind;

use crate::mesh::{Bounds, Mesh, Surface};
use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::Vec3;
use ramp::Ramp;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A mesh with limbs bound to it. Bind once; pose any number of times.
#[derive(Debug)]
pub struct Rig {
    /// The mesh at rest.
    pub mesh: Arc<Mesh>,
    /// Every limb comes after its parent.
    pub limbs: Vec<Limb>,
    /// The joints of all limbs.
    pub joints: Vec<Joint>,
    /// The innermost link of each vertex that can move, sorted by limb and then by vertex.
    pub links: Vec<Link>,
    /// The links that those lead on to.
    pub further_links: Vec<Link>,
    /// For each limb that is fused to the body, the places where it is.
    pub bridges: Vec<(LimbId, Vec<u32>)>,
    /// The points that the user marked as rigid.
    pub rigid: Vec<u32>,
    surface: Arc<OnceLock<Surface>>,
    bounds: Bounds,
    index_of: OnceLock<HashMap<LimbId, usize>>,
    in_order: OnceLock<bool>,
}

/// A bound limb.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Limb {
    /// Its identity, which outlasts binding anew.
    pub id: LimbId,
    /// The limb that carries it.
    pub parent: Option<usize>,
    /// The arc length on the parent at which it is carried.
    pub anchor: f32,
    /// Its first joint, at rest.
    pub root: Vec3,
    /// The arc length at which its weights start.
    pub rim: f32,
    /// How far behind the rim the body's skin follows a wide turn at the root.
    #[serde(default)]
    pub socket: f32,
    /// Its part of [`Rig::joints`].
    pub joints: Range<usize>,
    /// A part of [`Rig::links`] that holds every vertex it can move.
    pub moves: Range<usize>,
    /// How far a unit wind turns it, in radians.
    pub sway: f32,
}

/// A vertex's place on one limb.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Link {
    /// How the arc length changes over the surface here. It keeps normals true where the weight varies.
    pub gradient: [f32; 3],
    /// Arc length from the root.
    pub arc: f32,
    /// Index of the limb.
    pub limb: u32,
    /// The vertex; not used in further links.
    pub vertex: u32,
    /// The further link that acts after this one. With [`Link::LAST`], the limb's parent carries the vertex.
    pub next: u32,
}

impl Link {
    /// Marks the end of a vertex's links.
    pub const LAST: u32 = u32::MAX;
}

impl Rig {
    /// A mesh with no limbs yet.
    pub fn new(mesh: Arc<Mesh>) -> Self {
        let bounds = mesh.bounds();
        Self::from_parts(mesh, bounds, Vec::new(), Vec::new(), Vec::new())
    }

    /// A rig whose maker knew each vertex's place as it built the mesh.
    pub(crate) fn from_parts(
        mesh: Arc<Mesh>,
        bounds: Bounds,
        limbs: Vec<Limb>,
        joints: Vec<Joint>,
        links: Vec<Link>,
    ) -> Self {
        let (further_links, bridges, rigid, surface, index_of, in_order) = Default::default();
        Self {
            bounds,
            mesh,
            limbs,
            joints,
            links,
            further_links,
            bridges,
            rigid,
            surface,
            index_of,
            in_order,
        }
    }

    /// The welded surface. It is made on first use, and shared with every rig bound from this one.
    pub fn surface(&self) -> &Surface {
        self.surface.get_or_init(|| Surface::new(self.mesh.clone()))
    }

    /// The welded surface, if it has been made.
    pub fn known_surface(&self) -> Option<&Surface> {
        self.surface.get()
    }

    /// The box around the mesh at rest.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The same mesh with no limbs. It shares this rig's surface.
    pub fn bare(&self) -> Self {
        Self {
            surface: self.surface.clone(),
            ..Self::from_parts(self.mesh.clone(), self.bounds, Vec::new(), Vec::new(), Vec::new())
        }
    }

    /// Whether its lists fit together, so that posing it cannot go out of range or round in circles.
    pub fn is_sound(&self) -> bool {
        let limb_fits = |(index, limb): (usize, &Limb)| {
            limb.parent.is_none_or(|parent| parent < index)
                && limb.socket >= 0.0
                && self.links.get(limb.moves.clone()).is_some()
                && self
                    .joints
                    .get(limb.joints.clone())
                    .is_some_and(|joints| joints.len() > 1 && Spine(joints).length() > limb.rim.max(0.0))
        };
        let link_fits = |link: &Link, before: usize| {
            (link.limb as usize) < self.limbs.len()
                && (link.next == Link::LAST || (link.next as usize) < before)
        };
        let vertex_fits = |vertex: u32| (vertex as usize) < self.mesh.positions.len();
        self.limbs.iter().enumerate().all(limb_fits)
            && (self.limbs.is_empty() || !self.mesh.is_cloud())
            && self
                .links
                .iter()
                .all(|link| link_fits(link, self.further_links.len()) && vertex_fits(link.vertex))
            && self.links.is_sorted_by(|a, b| (a.limb, a.vertex) < (b.limb, b.vertex))
            && self.further_links.iter().enumerate().all(|(at, link)| link_fits(link, at))
            && self
                .bridges
                .iter()
                .flat_map(|bridge| &bridge.1)
                .chain(&self.rigid)
                .all(|&vertex| vertex_fits(vertex))
    }

    /// Whether its links are in the order of their vertices, as a plant's are.
    fn has_links_in_order(&self) -> bool {
        *self.in_order.get_or_init(|| self.links.is_sorted_by_key(|link| link.vertex))
    }

    /// The index of a limb.
    pub fn index_of(&self, id: LimbId) -> Option<usize> {
        self.index_of
            .get_or_init(|| self.limbs.iter().map(|limb| limb.id).zip(0..).collect())
            .get(&id)
            .copied()
    }

    /// The spine of the limb at `index`.
    pub fn spine(&self, index: usize) -> Spine<'_> {
        Spine(&self.joints[self.limbs[index].joints.clone()])
    }

    /// `link` and those that follow it.
    pub fn chain<'a>(&'a self, link: &'a Link) -> impl Iterator<Item = &'a Link> {
        std::iter::successors(Some(link), |link| self.further_links.get(link.next as usize))
    }

    /// The innermost link of a vertex, if any limb moves it.
    pub fn link_of(&self, vertex: u32) -> Option<&Link> {
        self.links.iter().find(|link| link.vertex == vertex)
    }

    /// The part of [`Rig::links`] that has to be deformed again to go from one pose to another.
    pub fn stale_links(&self, from: &Pose, to: &Pose) -> Range<usize> {
        if from.wind != to.wind || from.pulls != to.pulls {
            return 0..self.links.len();
        }
        let changed =
            from.limbs.keys().chain(to.limbs.keys()).filter(|id| from.limbs.get(id) != to.limbs.get(id));
        let ranges = changed.filter_map(|&id| self.index_of(id)).map(|index| self.limbs[index].moves.clone());
        ranges
            .filter(|range| !range.is_empty())
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or(0..0)
    }

    /// (vertex, weight) over a limb's region: the weight of a turn at `joint`, or else of the whole limb.
    pub fn weights(&self, index: usize, joint: Option<usize>) -> impl Iterator<Item = (u32, f32)> {
        let (limb, spine) = (&self.limbs[index], self.spine(index));
        let ramp =
            joint.map_or(Ramp::plain(limb.rim, spine.length()), |joint| limb.ramp(spine, joint, 1.0).0);
        self.links[limb.moves.clone()].iter().filter_map(move |first| {
            let mut link =
                *self.chain(first).find(|link| link.limb as usize == index || link.next == Link::LAST)?;
            while link.limb as usize != index {
                let carried = &self.limbs[link.limb as usize];
                (link.limb, link.arc) = (carried.parent? as u32, carried.anchor);
            }
            (link.arc >= ramp.start.min(limb.rim)).then(|| (first.vertex, ramp.weight(link.arc)))
        })
    }
}
