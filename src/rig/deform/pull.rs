//! Pulls: deformation with no skeleton, weighted by distance over the surface.
//!
//! All pulls but the last are folded into a cached shape. The last has its vertices listed, so that
//! dragging it changes only a few numbers.

use super::carried::{Carried, outer};
use super::curve::partial_rotation;
use crate::mesh::Vertices;
use crate::rig::{Pose, Rig, potential};
use bytemuck::{Pod, Zeroable};
use glam::{Mat3A, Vec3, Vec3A, Vec4};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The step, as a share of the radius, over which the change in the weight is measured.
const STEP: f32 = 1e-3;

/// The surface near a point follows a motion. Vectors are in rest coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    /// The point, on or near the surface.
    pub at: Vec3,
    /// How far over the surface it is felt.
    pub radius: f32,
    /// Its translation.
    pub by: Vec3,
    /// Its rotation vector.
    pub rotation: Vec3,
    /// Its scale factor.
    pub factor: f32,
}

impl Pull {
    /// A pull that has taken hold and not yet moved.
    pub fn new(at: Vec3, radius: f32) -> Self {
        Self { at, radius, by: Vec3::ZERO, rotation: Vec3::ZERO, factor: 1.0 }
    }

    /// Where it takes the point at `offset` from its pivot, which is `distance` radii away over the surface.
    fn carry(&self, offset: Vec3, distance: f32) -> Carried {
        let weight = potential(distance);
        let rotation = partial_rotation(self.rotation, weight);
        let axes = Mat3A::from_quat(rotation) * (1.0 + weight * (self.factor - 1.0));
        Carried { position: axes * Vec3A::from(offset) + Vec3A::from(self.by * weight), axes, rotation }
    }
}

/// A vertex that the last pull holds. `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Grabbed {
    /// Before the pull, from its pivot.
    pub offset: Vec3,
    /// Which vertex.
    pub vertex: u32,
    /// Before the pull.
    pub normal: Vec3,
    /// Over the surface, in radii.
    pub distance: f32,
    /// Of the distance.
    pub gradient: Vec3,
    padding: u32,
}

/// What [`Pulls::follow`] found changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PullChange {
    /// The pulls are as they were.
    Nothing,
    /// The last pull holds the same vertices, and moves them differently.
    Motion,
    /// The cached shape and the held vertices are new.
    Everything,
}

/// The shape that a pose's morphs and pulls give to a mesh.
#[derive(Debug, Default)]
pub struct Pulls {
    list: Vec<Pull>,
    morphs: BTreeMap<usize, f32>,
    shape: Vertices,
    /// The vertices that the last pull holds.
    pub grabbed: Vec<Grabbed>,
    /// The place that it holds, after the earlier pulls.
    pub pivot: Vec3,
}

impl Pulls {
    /// Positions and normals after all pulls but the last, and after that too once it is applied.
    pub fn shape<'a>(&'a self, rig: &'a Rig) -> (&'a [Vec3], &'a [Vec3]) {
        if self.list.is_empty() && self.morphs.is_empty() {
            (&rig.mesh.positions, &rig.mesh.normals)
        } else {
            (&self.shape.positions, &self.shape.normals)
        }
    }

    /// Makes ready for `pose`, redoing as little as it can.
    pub fn follow(&mut self, rig: &Rig, pose: &Pose) -> PullChange {
        let wanted = &pose.pulls[..];
        let has_same_morphs = self.morphs == pose.morphs;
        if self.list == wanted && has_same_morphs {
            return PullChange::Nothing;
        }
        let continues = has_same_morphs
            && self.list.split_last().is_some_and(|(last, finished)| {
                let same_hold = |pull: &Pull| (pull.at, pull.radius) == (last.at, last.radius);
                wanted.starts_with(finished) && wanted.get(finished.len()).is_some_and(same_hold)
            });
        let kept = if continues { self.list.len() } else { 0 };
        self.list = wanted[..kept].to_vec();
        if !continues {
            self.morphs.clone_from(&pose.morphs);
            let is_at_rest = wanted.is_empty() && pose.morphs.is_empty();
            self.shape = if is_at_rest { Vertices::default() } else { rig.morphed(&pose.morphs) };
            self.grabbed.clear();
        }
        for &pull in &wanted[kept..] {
            self.apply_last();
            self.grab(rig, pull);
        }
        if continues && kept == wanted.len() { PullChange::Motion } else { PullChange::Everything }
    }

    /// Moves the vertices that the last pull holds.
    pub fn apply_last(&mut self) {
        let Some(pull) = self.list.last() else { return };
        for grabbed in &self.grabbed {
            let mut carried = pull.carry(grabbed.offset, grabbed.distance);
            let slip = pull.carry(grabbed.offset, grabbed.distance + STEP).position - carried.position;
            carried.axes += outer(slip / STEP, grabbed.gradient.into());
            self.shape.positions[grabbed.vertex as usize] = self.pivot + Vec3::from(carried.position);
            self.shape.normals[grabbed.vertex as usize] = carried.normal(grabbed.normal);
        }
    }

    fn grab(&mut self, rig: &Rig, pull: Pull) {
        self.list.push(pull);
        self.grabbed.clear();
        let surface = rig.surface();
        let Some(hit) = surface.bvh.nearest(&rig.mesh.positions, pull.at) else { return };
        let place = hit.on(&rig.mesh.positions);
        self.pivot = pull.at + (hit.on(&self.shape.positions) - place);
        // Marching is least true right around a point, where the straight line is truest.
        let corners = hit.vertices.map(|vertex| surface.point_of[vertex as usize]);
        let near = corners.into_iter().flat_map(|corner| surface.neighbours(corner));
        let seeds = near.map(|point| (point, surface.position(point).distance(place)));
        let mut distances = vec![1.0; surface.point_of.len()];
        for reached in surface.march(seeds, pull.radius, |_| true) {
            distances[reached.point as usize] = reached.distance / pull.radius;
        }
        for (&point, vertex) in
            surface.point_of.iter().zip(0..).filter(|(point, _)| distances[**point as usize] < 1.0)
        {
            self.grabbed.push(Grabbed {
                offset: self.shape.positions[vertex as usize] - self.pivot,
                vertex,
                normal: self.shape.normals[vertex as usize],
                distance: distances[point as usize],
                gradient: surface.gradients(point, |point| Vec4::splat(distances[point as usize]))[0],
                padding: 0,
            });
        }
    }
}
