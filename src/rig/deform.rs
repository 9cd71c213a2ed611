//! The deformer on the CPU. `shaders/deform.wgsl` is its twin, and a test holds the two together.

use super::frame::Frame;
use super::posture::PosedLimb;
use super::sections::Sections;
use super::{Link, Pose, Posture, PullChange, Pulls, Rig};
use crate::mesh::Vertices;
use glam::{Mat3A, Vec3, Vec3A};
use std::sync::Arc;

/// The step, as a share of a limb's length, over which the change from section to section is measured.
const STEP: f32 = 1e-3;
/// The links that a thread does at a time.
const BATCH: usize = 1024;

/// Keeps a mesh's vertices in step with a changing pose, touching only those that can have moved.
#[derive(Debug)]
pub struct Deformer {
    rig: Arc<Rig>,
    pose: Pose,
    pulls: Pulls,
    vertices: Vertices,
}

impl Deformer {
    /// Starts at rest.
    pub fn new(rig: Arc<Rig>) -> Self {
        Self { vertices: rig.mesh.rest(), rig, pose: Pose::default(), pulls: Pulls::default() }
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
            let (posture, (rest_positions, rest_normals)) = (Posture::new(rig, pose), self.pulls.shape(rig));
            let Vertices { positions, normals } = &mut self.vertices;
            let job = Job { rig, posture: &posture, rest_positions, rest_normals };
            job.run(links, None, Share { first: 0, positions, normals });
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

/// One pose, being put on a rig's vertices.
struct Job<'a> {
    rig: &'a Rig,
    posture: &'a Posture,
    rest_positions: &'a [Vec3],
    rest_normals: &'a [Vec3],
}

/// The vertices from `first` on that one thread may write.
struct Share<'a> {
    first: usize,
    positions: &'a mut [Vec3],
    normals: &'a mut [Vec3],
}

impl Job<'_> {
    /// Halves `links` until they are few. Halves whose vertices do not interleave run side by side.
    fn run(&self, links: &[Link], sections: Option<&Sections>, Share { first, positions, normals }: Share) {
        if links.len() <= BATCH {
            for link in links {
                let vertex = link.vertex as usize;
                (positions[vertex - first], normals[vertex - first]) = self.posture.deform(
                    self.rig,
                    link,
                    sections,
                    self.rest_positions[vertex],
                    self.rest_normals[vertex],
                );
            }
            return;
        }
        let (limb, is_one_limb) = (links[links.len() / 2].limb, links[0].limb == links[links.len() - 1].limb);
        let own = (is_one_limb && sections.is_none())
            .then(|| Sections::new(self.posture, self.rig, limb as usize, links.len()))
            .flatten();
        let sections = sections.or(own.as_ref());
        let (left, right) = links.split_at(match is_one_limb {
            true => links.len() / 2,
            false => links.partition_point(|link| link.limb < limb.max(links[0].limb + 1)),
        });
        if is_one_limb || self.rig.has_links_in_order() {
            let middle = right[0].vertex as usize;
            let (positions, normals) =
                (positions.split_at_mut(middle - first), normals.split_at_mut(middle - first));
            rayon::join(
                || self.run(left, sections, Share { first, positions: positions.0, normals: normals.0 }),
                || {
                    self.run(
                        right,
                        sections,
                        Share { first: middle, positions: positions.1, normals: normals.1 },
                    )
                },
            );
        } else {
            self.run(left, None, Share { first, positions, normals });
            self.run(right, None, Share { first, positions, normals });
        }
    }
}

/// A vertex on its way through the limbs. Its normal is the cross product of two tangents that
/// travel with it, which stays true where the surface stretches and shears.
pub(super) struct Patch {
    pub position: Vec3A,
    tangents: [Vec3A; 2],
    rest_tangents: [Vec3A; 2],
}

impl Patch {
    #[inline]
    pub fn new(position: Vec3, normal: Vec3) -> Self {
        let tangents = Vec3A::from(normal).any_orthonormal_pair().into();
        Self { position: position.into(), tangents, rest_tangents: tangents }
    }

    /// Moves it by `frame`. `ahead` is the frame a little further on, and `gradient` is in such steps.
    #[inline]
    pub fn carry(&mut self, frame: &Frame, ahead: Option<Frame>, gradient: Vec3) {
        let position = frame.point(self.position.into());
        let slip = ahead.map_or(Vec3::ZERO, |ahead| ahead.point(self.position.into()) - position);
        self.move_to(
            position.into(),
            self.tangents.map(|tangent| frame.vector(tangent.into()).into()),
            slip.into(),
            gradient,
        );
    }

    /// `slip` is how the new position changes along the gradient.
    #[inline]
    fn move_to(&mut self, position: Vec3A, [u, v]: [Vec3A; 2], slip: Vec3A, gradient: Vec3) {
        let along = |tangent: Vec3A| slip * Vec3A::from(gradient).dot_into_vec(tangent);
        (self.position, self.tangents) =
            (position, [u + along(self.rest_tangents[0]), v + along(self.rest_tangents[1])]);
    }

    #[inline]
    pub fn normal(&self, otherwise: Vec3) -> Vec3 {
        self.tangents[0].cross(self.tangents[1]).normalize_or(otherwise.into()).into()
    }
}

impl Posture {
    /// The posed position and normal of the vertex whose innermost link is `first`, whose limb may have `sections`.
    #[inline(always)]
    fn deform(
        &self,
        rig: &Rig,
        first: &Link,
        mut sections: Option<&Sections>,
        position: Vec3,
        normal: Vec3,
    ) -> (Vec3, Vec3) {
        let mut moved: Option<Patch> = None;
        for link in rig.chain(first) {
            let limb = &self.limbs[link.limb as usize];
            let carried = link.next == Link::LAST && limb.flags & PosedLimb::CARRIED != 0;
            let sections = sections.take().filter(|_| link.arc > limb.still_until);
            if link.arc <= limb.still_until && !carried {
                continue;
            }
            let patch = moved.get_or_insert_with(|| Patch::new(position, normal));
            patch.position -= Vec3A::from(limb.root);
            if let Some((position, slope, axes)) =
                sections.and_then(|sections| sections.motion(link.arc, patch.position))
            {
                patch.move_to(
                    position,
                    [axes * patch.tangents[0], axes * patch.tangents[1]],
                    slope,
                    link.gradient.into(),
                );
            } else if let Some(frame) = self.frame(limb, rig.spine(link.limb as usize), link.arc) {
                let step = STEP * limb.length;
                let ahead = if frame.varies {
                    self.frame(limb, rig.spine(link.limb as usize), link.arc + step)
                } else {
                    None
                };
                patch.carry(&frame, ahead, Vec3::from(link.gradient) / step);
            }
            if carried {
                let axes = Mat3A::from(limb.carried_axes());
                patch.tangents = [axes * patch.tangents[0], axes * patch.tangents[1]];
                patch.position = Vec3A::from(limb.carried_root) + axes * patch.position;
            } else {
                patch.position += Vec3A::from(limb.root);
            }
        }
        moved.map_or((position, normal), |patch| (patch.position.into(), patch.normal(normal)))
    }
}
