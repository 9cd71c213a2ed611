//! The deformer on the CPU. `shaders/deform.wgsl` is its twin, and a test holds the two together.

use super::frame::Frame;
use super::posture::PosedLimb;
use super::{Link, Pose, Posture, PullChange, Pulls, Rig};
use crate::mesh::Vertices;
use glam::Vec3;
use rayon::prelude::*;
use std::sync::Arc;

/// The step, as a share of a limb's length, over which the change from section to section is measured.
const STEP: f32 = 1e-3;

/// Keeps a mesh's vertices in step with a changing pose, touching only those that can have moved.
#[derive(Debug)]
pub struct Deformer {
    rig: Arc<Rig>,
    pose: Pose,
    pulls: Pulls,
    vertices: Vertices,
    scratch: Vec<(Vec3, Vec3)>,
}

impl Deformer {
    /// Starts at rest.
    pub fn new(rig: Arc<Rig>) -> Self {
        Self {
            vertices: rig.mesh.rest(),
            rig,
            pose: Pose::default(),
            pulls: Pulls::default(),
            scratch: Vec::new(),
        }
    }

    /// The rig that it deforms.
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    /// The pose that it is in.
    pub fn pose(&self) -> &Pose {
        &self.pose
    }

    /// The vertices in that pose.
    pub fn vertices(&self) -> &Vertices {
        &self.vertices
    }

    /// Moves the vertices to `pose`. Those that it leaves at rest keep their exact bits.
    pub fn set_pose(&mut self, pose: &Pose) -> &Vertices {
        let rig = &*self.rig;
        let change = self.pulls.follow(rig, &pose.pulls);
        if change != PullChange::Nothing {
            self.pulls.apply_last();
            let (positions, normals) = self.pulls.shape(rig);
            self.vertices.positions.copy_from_slice(positions);
            self.vertices.normals.copy_from_slice(normals);
        }
        let links = &rig.links[rig.stale_links(&self.pose, pose)];
        if !links.is_empty() {
            let (posture, (positions, normals)) = (Posture::new(rig, pose), self.pulls.shape(rig));
            let deformed = |link: &Link| {
                posture.deform(rig, link, positions[link.vertex as usize], normals[link.vertex as usize])
            };
            links.par_iter().with_min_len(512).map(deformed).collect_into_vec(&mut self.scratch);
            for (link, &(position, normal)) in links.iter().zip(&self.scratch) {
                self.vertices.positions[link.vertex as usize] = position;
                self.vertices.normals[link.vertex as usize] = normal;
            }
        }
        self.pose.clone_from(pose);
        &self.vertices
    }
}

impl Rig {
    /// The vertices in `pose`. For many poses, a [`Deformer`] is faster.
    pub fn posed(self: &Arc<Self>, pose: &Pose) -> Vertices {
        let mut deformer = Deformer::new(self.clone());
        deformer.set_pose(pose);
        deformer.vertices
    }
}

/// A vertex on its way through the limbs. Its normal is the cross product of two tangents that
/// travel with it, which stays true where the surface stretches and shears.
pub(super) struct Patch {
    pub position: Vec3,
    tangents: [Vec3; 2],
    rest_tangents: [Vec3; 2],
}

impl Patch {
    #[inline]
    pub fn new(position: Vec3, normal: Vec3) -> Self {
        let tangents = normal.any_orthonormal_pair().into();
        Self { position, tangents, rest_tangents: tangents }
    }

    /// Moves it by `frame`. `ahead` is the frame a little further on, and `gradient` is in such steps.
    #[inline]
    pub fn carry(&mut self, frame: &Frame, ahead: Option<Frame>, gradient: Vec3) {
        let position = frame.point(self.position);
        let slip = ahead.map_or(Vec3::ZERO, |ahead| ahead.point(self.position) - position);
        self.tangents =
            [0, 1].map(|i| frame.vector(self.tangents[i]) + slip * gradient.dot(self.rest_tangents[i]));
        self.position = position;
    }

    #[inline]
    pub fn normal(&self, otherwise: Vec3) -> Vec3 {
        self.tangents[0].cross(self.tangents[1]).normalize_or(otherwise)
    }
}

impl Posture {
    /// The posed position and normal of the vertex whose innermost link is `first`.
    #[inline]
    pub fn deform(&self, rig: &Rig, first: &Link, position: Vec3, normal: Vec3) -> (Vec3, Vec3) {
        let mut moved: Option<Patch> = None;
        for link in rig.chain(first) {
            let limb = &self.limbs[link.limb as usize];
            let carried = link.next == Link::LAST && limb.flags & PosedLimb::CARRIED != 0;
            if link.arc <= limb.still_until && !carried {
                continue;
            }
            let patch = moved.get_or_insert_with(|| Patch::new(position, normal));
            let (spine, step) = (rig.spine(link.limb as usize), STEP * limb.length);
            patch.position -= limb.root;
            if let Some(frame) = self.frame(limb, spine, link.arc) {
                let ahead = if frame.varies { self.frame(limb, spine, link.arc + step) } else { None };
                patch.carry(&frame, ahead, Vec3::from(link.gradient) / step);
            }
            if carried {
                let axes = limb.carried_axes();
                patch.tangents = patch.tangents.map(|tangent| axes * tangent);
                patch.position = limb.carried_root + axes * patch.position;
            } else {
                patch.position += limb.root;
            }
        }
        moved.map_or((position, normal), |patch| (patch.position, patch.normal(normal)))
    }
}
