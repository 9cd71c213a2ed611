//! The deformer on the CPU. `shaders/deform.wgsl` is its twin, and a test holds the two together.

mod batch;
mod blend;
mod carried;
mod curve;
mod flesh;
mod job;
mod lanes;
mod morph;
mod posed_bones;
mod pull;

pub use morph::{Morph, MorphChange};
pub use posed_bones::PosedBones;
pub use pull::{Grabbed, Pull, PullChange, Pulls};

use super::armature::spanning;
use super::{Pose, Rig};
use crate::mesh::Vertices;
use batch::{BATCH, Batch};
use job::{Job, Run};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A rig's vertices as the deformer wants them. Each batch is made when a pose first moves it.
#[derive(Debug, Default)]
pub(super) struct Batches(Vec<OnceLock<Batch>>);

impl Batches {
    pub fn new(vertices: usize) -> Self {
        Self((0..vertices.div_ceil(BATCH)).map(|_| OnceLock::new()).collect())
    }
}

/// Keeps a mesh's vertices in step with a changing pose, touching only those that can have moved.
#[derive(Debug)]
pub struct Deformer {
    rig: Arc<Rig>,
    pose: Pose,
    pulls: Pulls,
    vertices: Vertices,
}

/// What has to be deformed again to go from one pose to another.
#[derive(Clone, Debug, Default)]
pub struct Stale {
    /// A run of bones that holds all that have moved.
    pub bones: Range<usize>,
    /// A run of vertices that holds all that those have an influence on.
    pub vertices: Range<usize>,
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
        if self.pulls.follow(rig, pose) != PullChange::Nothing {
            self.pulls.apply_last();
            let (positions, normals) = self.pulls.shape(rig);
            self.vertices.positions.copy_from_slice(positions);
            self.vertices.normals.copy_from_slice(normals);
        }
        let stale = rig.stale(&self.pose, pose);
        if !stale.vertices.is_empty() {
            let (rest_positions, rest_normals) = self.pulls.shape(rig);
            let bones = PosedBones::new(rig, pose);
            let job = Job { rig, bones: &bones, stale_bones: stale.bones };
            let Vertices { positions, normals } = &mut self.vertices;
            let runs = positions.par_chunks_mut(BATCH).zip(normals.par_chunks_mut(BATCH)).enumerate();
            let runs = runs.take(stale.vertices.end.div_ceil(BATCH)).skip(stale.vertices.start / BATCH);
            runs.with_max_len(1).for_each(|(nth, (positions, normals))| {
                let first = nth * BATCH;
                let batch =
                    rig.batches.0[nth].get_or_init(|| Batch::new(&rig.skin, first..first + positions.len()));
                let [rest_positions, rest_normals] = [rest_positions, rest_normals].map(|all| &all[first..]);
                job.run(batch, &mut Run { first, rest_positions, rest_normals, positions, normals });
            });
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

    /// What has to be deformed again to go from one pose to another.
    pub fn stale(&self, from: &Pose, to: &Pose) -> Stale {
        if from.root != to.root || from.wind != to.wind || from.pulls != to.pulls || from.morphs != to.morphs
        {
            return Stale { bones: 0..self.bones.len(), vertices: 0..self.skin.lists.len() };
        }
        let posed = from.limbs.keys().chain(to.limbs.keys());
        let changed = posed.filter(|id| from.limbs.get(id) != to.limbs.get(id));
        changed.filter_map(|&id| self.index_of(id)).fold(Stale::default(), |stale, index| Stale {
            bones: spanning(stale.bones, self.limbs[index].carries.clone()),
            vertices: spanning(stale.vertices, self.limbs[index].moves.clone()),
        })
    }
}
