//! Between a file's nodes and a rig's bones.
//!
//! The two trees differ: the rig has no helpers, and hangs a foot on its shin where the file may hang it on the
//! root. So they meet in the model's space. Each bone takes its node's whole motion, and what a turn cannot say
//! of that becomes an [`Offset`].

use super::nodes::{Local, NodeTree};
use super::track::{NodeClip, Property};
use crate::Result;
use crate::error::bail;
use crate::rig::{Armature, Bone, LimbPose, Offset, Pose, PosedBones, RootPose, Skeleton, the_short_way};
use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3, Mat3};

/// Less of a stretch than this, or of a slide as a share of the skeleton's size, is only rounding.
const ROUNDING: f64 = 2e-5;

/// A node's morph target, as a rig has it.
#[derive(Clone, Copy, Debug)]
pub struct MorphLink {
    /// Among the rig's morphs.
    pub number: usize,
    /// Its weight at rest.
    pub rest: f32,
}

/// A skeleton that follows a tree of nodes.
#[derive(Debug)]
pub struct Follower {
    pub tree: NodeTree,
    pub armature: Armature,
    /// The node of each bone. The root has none: it takes the pelvis's motion, which is some limb's too.
    pub nodes: Vec<Option<usize>>,
    /// By the node and the target's number there.
    pub morphs: HashMap<(usize, usize), MorphLink>,
    /// From each node's coordinates to the model's, at rest.
    pub rests: Vec<DAffine3>,
    pelvis: Option<usize>,
    size: f64,
}

impl Follower {
    /// It fails if the skeleton was not made for this tree.
    pub fn new(tree: NodeTree, skeleton: &Skeleton) -> Result<Self> {
        let own = skeleton.own.clone().unwrap_or_default();
        let armature = Armature::of(skeleton)?;
        let mut nodes = vec![None; armature.bones.len()];
        for (limb, own) in armature.limbs.iter().filter_map(|limb| Some((limb, own.limbs.get(&limb.id)?))) {
            limb.bones.clone().zip(&own.nodes).for_each(|(bone, &node)| nodes[bone] = Some(node));
        }
        if nodes.iter().chain([&own.root]).flatten().any(|&node| node >= tree.nodes.len()) {
            bail!("the limbs name bones that the model's file does not have");
        }
        let joints = skeleton.limbs.iter().flat_map(|limb| limb.joints.iter().copied());
        let size = joints.collect::<crate::mesh::Bounds>().size().into();
        let rests = tree.placed(&tree.rest());
        Ok(Self { tree, armature, nodes, morphs: HashMap::default(), rests, pelvis: own.root, size })
    }

    /// How each bone moves the model's space, when the nodes have these transforms.
    pub fn motions(&self, locals: &[Local]) -> Vec<DAffine3> {
        let placed = self.tree.placed(locals);
        let motion = |node: Option<usize>| {
            let motion = node.map(|node| placed[node] * self.rests[node].inverse());
            motion.filter(DAffine3::is_finite).unwrap_or_default()
        };
        let mut motions: Vec<DAffine3> = self.nodes.iter().copied().map(motion).collect();
        if let Some(root) = motions.first_mut() {
            let pelvis = motion(self.pelvis);
            let pivot = self.armature.root().as_dvec3();
            let rotation = Local::nearest(pelvis, DVec3::ONE).rotation;
            *root = DAffine3::from_rotation_translation(
                rotation,
                pelvis.transform_point3(pivot) - rotation * pivot,
            );
        }
        motions
    }

    /// The pose at a moment of one of the tree's clips.
    pub fn pose(&self, clip: &NodeClip, seconds: f32) -> Pose {
        let mut pose = self.pose_of(&self.motions(&self.tree.sample(clip, seconds)));
        for track in &clip.tracks {
            if let Property::Morph(target) = track.property
                && let Some(link) = self.morphs.get(&(track.node, target))
            {
                pose.set_morph(link.number, track.value_at(seconds).x - link.rest);
            }
        }
        pose
    }

    fn pose_of(&self, motions: &[DAffine3]) -> Pose {
        let Some(&root) = motions.get(Bone::ROOT as usize) else { return Pose::default() };
        let pivot = self.armature.root().as_dvec3();
        let root = RootPose {
            rotation: the_short_way(Local::nearest(root, DVec3::ONE).rotation.as_quat()).to_scaled_axis(),
            shift: (root.transform_point3(pivot) - pivot).as_vec3(),
        };
        let mut pose = Pose { root, ..Pose::default() };
        for (index, limb) in self.armature.limbs.iter().enumerate().filter(|(_, limb)| !limb.is_fixed) {
            let mut posed = LimbPose::default();
            for ((joint, bone), head) in limb.bones.clone().enumerate().zip(self.armature.joint_places(index))
            {
                // A parent that is scaled to nothing has no inverse, and leaves nothing of its children to place.
                let own = motions[self.armature.bones[bone].parent as usize].inverse() * motions[bone];
                let Some(own) = Some(own).filter(DAffine3::is_finite) else { continue };
                let turn = Local::nearest(own, DVec3::ONE).rotation;
                posed.turns.insert(joint, the_short_way(turn.as_quat()));
                let slide = own.transform_point3(head.into()) - head.as_dvec3();
                let stretch = DMat3::from_quat(turn.conjugate()) * own.matrix3;
                let is_stretched = !stretch.abs_diff_eq(DMat3::IDENTITY, ROUNDING);
                if is_stretched || slide.length() > ROUNDING * self.size {
                    let stretch = if is_stretched { stretch.as_mat3() } else { Mat3::IDENTITY };
                    posed.offsets.insert(joint, Offset { slide: slide.as_vec3(), stretch });
                }
            }
            pose.set_limb(limb.id, posed);
        }
        pose
    }

    /// The transforms that put the nodes in `pose`. Nodes that no bone stands for keep theirs in `locals`.
    pub fn locals(&self, pose: &Pose, mut locals: Vec<Local>) -> Vec<Local> {
        if self.armature.limbs.is_empty() {
            return locals;
        }
        let posed = PosedBones::new(&self.armature, pose);
        let mut wanted = vec![None; locals.len()];
        for (bone, node) in self.nodes.iter().enumerate().filter_map(|(bone, &node)| Some((bone, node?))) {
            wanted[node] = Some(posed.bone_motion(&self.armature, bone).as_daffine3() * self.rests[node]);
        }
        let mut placed = vec![DAffine3::IDENTITY; locals.len()];
        for &node in &self.tree.order {
            let above = self.tree.above(node, &placed);
            if let Some(local) =
                wanted[node].map(|wanted| above.inverse() * wanted).filter(DAffine3::is_finite)
            {
                locals[node] =
                    self.without_rounding(Local::nearest(local, locals[node].scale), locals[node], above);
            }
            placed[node] = above * locals[node].affine();
        }
        locals
    }

    /// `new`, with each part that differs from `old` only by rounding taken from that.
    fn without_rounding(&self, new: Local, old: Local, above: DAffine3) -> Local {
        let slide = above.transform_vector3(new.translation - old.translation).length();
        let turn = (new.rotation * old.rotation.conjugate()).xyz().length();
        let stretch = new.scale.distance(old.scale) / old.scale.length();
        Local {
            translation: if slide < ROUNDING * self.size { old.translation } else { new.translation },
            rotation: if turn < ROUNDING { old.rotation } else { new.rotation },
            scale: if stretch < ROUNDING { old.scale } else { new.scale },
        }
    }
}
