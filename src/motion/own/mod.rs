//! A file's own rig: its nodes and clips, the weights that tie its mesh to them, and its morph targets.

mod follower;
mod nodes;
mod track;

pub(crate) use follower::{Follower, MorphLink};
pub(crate) use nodes::{Local, Node, NodeTree};
pub(crate) use track::{Interpolation, NodeClip, Property, Track};

use super::reading::{self, Flesh};
use super::{Animation, Base, OwnClip};
use crate::Result;
use crate::error::bail;
use crate::mesh::{Bounds, Mesh};
use crate::rig::{Bone, Given, LimbId, Morph, MorphChange, Rig, Skeleton};
use foldhash::HashMap;
use glam::Vec3;
use std::sync::Arc;

/// One node's hold on a vertex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeWeight {
    /// None if nothing in the file moves the vertex.
    pub node: Option<u32>,
    /// Those of a vertex sum to 1.
    pub weight: f32,
    /// See [`crate::rig::Influence::displacement`].
    pub displacement: Vec3,
}

/// The weights of a file's vertices.
#[derive(Debug, Default)]
pub(crate) struct NodeWeights {
    /// For each vertex, where its weights end.
    ends: Vec<u32>,
    all: Vec<NodeWeight>,
    /// For each vertex, whether it is of a skin, and not of a rigid part that hangs on a node.
    is_skin: Vec<bool>,
}

impl NodeWeights {
    /// Adds those of the next vertex.
    pub fn push(&mut self, weights: impl IntoIterator<Item = NodeWeight>, is_skin: bool) {
        self.all.extend(weights);
        self.ends.push(self.all.len() as u32);
        self.is_skin.push(is_skin);
    }

    pub fn vertex_count(&self) -> usize {
        self.ends.len()
    }

    fn of(&self, vertex: usize) -> &[NodeWeight] {
        let start = vertex.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.all[start as usize..self.ends[vertex] as usize]
    }
}

/// What a reader finds of a rig. Its vertices are the file's own, without the mesh's copies of them.
#[derive(Debug, Default)]
pub(crate) struct RigParts {
    pub tree: NodeTree,
    pub weights: NodeWeights,
    pub morphs: Vec<Morph>,
    /// By the node and the target's number there.
    pub morph_links: HashMap<(usize, usize), MorphLink>,
}

/// All that a model's file has to move it by.
#[derive(Debug)]
pub struct OwnRig {
    pub(crate) follower: Arc<Follower>,
    skeleton: Arc<Skeleton>,
    weights: NodeWeights,
    morphs: Arc<[Morph]>,
}

impl RigParts {
    fn skeleton(&self, mesh: &Mesh) -> Result<Skeleton> {
        let mut flesh = vec![Flesh::default(); self.tree.nodes.len()];
        let mut unmoved = Bounds::EMPTY;
        // A sword says nothing of the hand that holds it, but a robot may be all rigid parts.
        let has_skin = self.weights.is_skin.contains(&true);
        for (vertex, &position) in mesh.positions[..mesh.original_count()].iter().enumerate() {
            for held in self.weights.of(vertex) {
                match held.node {
                    Some(node) => {
                        let counts = self.weights.is_skin[vertex] || !has_skin;
                        flesh[node as usize].add(position, held.weight, counts)
                    }
                    None => unmoved = unmoved.union(Bounds { min: position, max: position }),
                }
            }
        }
        reading::skeleton(&self.tree, &flesh, unmoved)
    }
}

impl OwnRig {
    /// A project gives the skeleton that its poses were made on, which a later release might read otherwise.
    pub(crate) fn new(mut parts: RigParts, mesh: &Mesh, stored: Option<Arc<Skeleton>>) -> Result<Self> {
        if parts.weights.vertex_count() != mesh.original_count() {
            bail!("its mesh does not match the file that it was read from");
        }
        let skeleton = stored.map_or_else(|| parts.skeleton(mesh).map(Arc::new), Ok)?;
        skeleton.check_apart_from_mesh()?;
        parts.morphs.iter_mut().for_each(|morph| extend_to_copies(morph, mesh));
        let mut follower = Follower::new(parts.tree, &skeleton)?;
        follower.morphs = parts.morph_links;
        Ok(Self {
            follower: Arc::new(follower),
            skeleton,
            weights: parts.weights,
            morphs: parts.morphs.into(),
        })
    }

    /// Its bones as limbs. If they make a person or an animal, those have the names that found limbs have.
    pub fn skeleton(&self) -> &Arc<Skeleton> {
        &self.skeleton
    }

    /// The mesh of `bare` with this rig. `skeleton` may differ from its own only in the body.
    pub(crate) fn bind(&self, bare: &Rig, skeleton: &Skeleton) -> Result<Rig> {
        if skeleton.limbs != self.skeleton.limbs || skeleton.own != self.skeleton.own {
            bail!("a file's own bones cannot be changed; find new limbs, or click them in");
        }
        let follower = &self.follower;
        let armature = &follower.armature;
        let mut bone_of = vec![Bone::ROOT; follower.tree.nodes.len()];
        for (node, bone) in follower.nodes.iter().zip(0..) {
            node.iter().for_each(|&node| bone_of[node] = bone);
        }
        let base = armature
            .limbs
            .iter()
            .find(|limb| limb.is_fixed)
            .map_or(Bone::ROOT, |limb| limb.bones.start as u32);
        let give = |vertex: usize, list: &mut Vec<Given>| {
            let weights = self.weights.of(bare.mesh.original(vertex as u32) as usize).iter();
            list.extend(weights.map(|&NodeWeight { node, weight, displacement }| Given {
                bone: node.map_or(base, |node| bone_of[node as usize]),
                weight,
                displacement,
            }));
        };
        let mut rig =
            if skeleton.limbs.is_empty() { bare.bare() } else { bare.with_given(skeleton, armature, give)? };
        rig.morphs = self.morphs.clone();
        Ok(rig)
    }

    /// Its clips, as poses of its limbs.
    pub fn clips(&self) -> impl Iterator<Item = Animation> {
        self.follower.tree.clips.iter().enumerate().map(|(index, own)| Animation {
            name: own.name.clone(),
            looped: true,
            base: Some(Base::Own(OwnClip { follower: self.follower.clone(), index })),
            ..Animation::default()
        })
    }

    /// What the file calls the bone that starts at a joint. It may be empty.
    pub fn bone_name(&self, limb: LimbId, joint: usize) -> Option<&str> {
        let node = self.follower.nodes[self.follower.armature.bone_at(limb, joint)?]?;
        Some(&self.follower.tree.nodes[node].name)
    }
}

/// A mesh copies vertices to give them other normals, and the copies have to move along.
fn extend_to_copies(morph: &mut Morph, mesh: &Mesh) {
    if mesh.copied_from.is_empty() {
        return;
    }
    let known: HashMap<u32, MorphChange> =
        morph.changes.iter().map(|&change| (change.vertex, change)).collect();
    let copies = mesh.copied_from.iter().zip(mesh.original_count() as u32..);
    morph.changes.extend(
        copies.filter_map(|(original, vertex)| Some(MorphChange { vertex, ..*known.get(original)? })),
    );
}
