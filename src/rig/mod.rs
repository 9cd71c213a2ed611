//! Bones, how they bind to a mesh, poses, and the deformer that runs on the CPU.
//!
//! A [`Skeleton`] says where the joints are. Binding it gives a [`Rig`]: one tree of bones, and a [`Skin`]
//! in which each vertex has a few fixed influences. A [`Pose`] is a few numbers a limb; with the rig it
//! gives [`PosedBones`], from which [`Deformer`] and `shaders/deform.wgsl` move the vertices.

mod armature;
mod bind;
mod deform;
mod find;
mod potential;
mod skin;
mod solve;

pub use armature::{
    Area, Armature, Body, BodyKind, Bone, CenterLine, Edit, Joint, Limb, LimbId, LimbPose, LimbSpec, Offset,
    OwnBones, OwnLimb, Pose, Region, RegionStart, Role, RootPose, Share, Side, Skeleton, Stroke, Wind,
};
pub(crate) use armature::{MAX_JOINTS, MAX_LIMBS, the_short_way};
pub(crate) use bind::Given;
pub use bind::{Branch, Flaw, FlawKind, Place, Weight};
pub use deform::{Deformer, Grabbed, Morph, MorphChange, PosedBones, Pull, PullChange, Pulls, Stale};
pub use find::{Hints, center_joints, find_limbs, trace_limb};
pub use potential::potential;
pub use skin::{Blend, Influence, Skin};
pub(crate) use solve::rotation_between;
pub use solve::{Grasp, Hinge, Pin, Puppet, Rules, Tug};

/// The name under which [`PosedBones`] was released.
#[deprecated = "use PosedBones"]
pub type Posture = PosedBones;
/// The name under which [`CenterLine`] was released.
#[deprecated = "use CenterLine"]
pub type Spine<'a> = CenterLine<'a>;

use crate::mesh::{Bounds, Mesh, Surface};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

/// A mesh with bones bound to it. Bind once; pose any number of times.
#[derive(Debug)]
pub struct Rig {
    /// The mesh at rest.
    pub mesh: Arc<Mesh>,
    /// How the vertices follow the bones. It is empty if there are no limbs.
    pub skin: Skin,
    /// What binding found amiss.
    pub flaws: Vec<Flaw>,
    /// The points that the user marked as rigid.
    pub rigid: Vec<u32>,
    /// The shapes that its file blends into it.
    pub morphs: Arc<[Morph]>,
    /// The mesh with the parts that are left out of `mesh`.
    whole: Arc<Mesh>,
    armature: Armature,
    batches: deform::Batches,
    surface: Arc<OnceLock<Surface>>,
    hulls: OnceLock<solve::Hulls>,
    bounds: Bounds,
}

/// A rig's limbs and bones are those of its armature.
impl Deref for Rig {
    type Target = Armature;

    fn deref(&self) -> &Armature {
        &self.armature
    }
}

impl Rig {
    /// A mesh with no limbs yet.
    pub fn new(mesh: Arc<Mesh>) -> Self {
        let bounds = mesh.bounds();
        Self::within(mesh, bounds)
    }

    /// The same, for a maker who already knows the box around the mesh.
    pub(crate) fn within(mesh: Arc<Mesh>, bounds: Bounds) -> Self {
        Self {
            whole: mesh.clone(),
            mesh,
            bounds,
            skin: Skin::default(),
            flaws: Vec::new(),
            rigid: Vec::new(),
            morphs: Arc::default(),
            armature: Armature::default(),
            batches: Default::default(),
            surface: Arc::default(),
            hulls: OnceLock::new(),
        }
    }

    /// The same mesh with no limbs. It shares this rig's surface.
    pub fn bare(&self) -> Self {
        Self {
            surface: self.surface.clone(),
            whole: self.whole.clone(),
            ..Self::within(self.mesh.clone(), self.bounds)
        }
    }

    /// The mesh with every part, even those that [`Self::without`] has left out.
    pub fn whole(&self) -> &Arc<Mesh> {
        &self.whole
    }

    /// The same bones and skin on the whole mesh, less some named parts. If that is all of them, none goes.
    pub fn without(&self, is_left_out: impl Fn(&str) -> bool) -> Self {
        let mesh = self.whole.without(is_left_out).map_or_else(|| self.whole.clone(), Arc::new);
        let bare = if Arc::ptr_eq(&mesh, &self.mesh) { self.bare() } else { Self::new(mesh) };
        Self {
            whole: self.whole.clone(),
            skin: self.skin.clone(),
            flaws: self.flaws.clone(),
            rigid: self.rigid.clone(),
            morphs: self.morphs.clone(),
            armature: self.armature.clone(),
            batches: deform::Batches::new(self.skin.lists.len()),
            ..bare
        }
    }

    /// Whether it leaves out any part.
    pub fn leaves_out_parts(&self) -> bool {
        !Arc::ptr_eq(&self.mesh, &self.whole)
    }

    /// The same mesh with other bones and another skin.
    fn with(&self, mut armature: Armature, skin: Skin) -> Self {
        armature.note_moved_vertices(&skin.vertices_of_bones(armature.bones.len()));
        Self { armature, batches: deform::Batches::new(skin.lists.len()), skin, ..self.bare() }
    }

    /// The welded surface. It is made on first use, and shared with every rig bound from this one.
    pub fn surface(&self) -> &Surface {
        self.surface.get_or_init(|| Surface::new(self.mesh.clone()))
    }

    /// The welded surface, if it has been made.
    pub fn known_surface(&self) -> Option<&Surface> {
        self.surface.get()
    }

    /// The simple shapes that stand for the flesh when limbs touch. They are made on first use.
    fn hulls(&self) -> &solve::Hulls {
        self.hulls.get_or_init(|| solve::Hulls::new(self))
    }

    /// The box around the mesh at rest.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Whether every vertex has influences that name its bones and sum to 1, or else there are no limbs.
    pub fn is_sound(&self) -> bool {
        let is_held = |vertex: usize| {
            let influences = self.skin.influences_of(vertex);
            let fits = |influence: &Influence| {
                (influence.bone() as usize) < self.bones.len() && influence.arc.is_finite()
            };
            influences.iter().all(fits)
                && (influences.iter().map(Influence::weight).sum::<f32>() - 1.0).abs() < 1e-3
        };
        self.limbs.is_empty() || (0..self.mesh.positions.len()).all(is_held)
    }

    /// The index of the limb whose bone weighs most on a vertex. None if only the root moves it.
    pub fn limb_at(&self, vertex: u32) -> Option<usize> {
        let influences = self.skin.influences_of(vertex as usize).iter();
        let held =
            influences.filter_map(|held| Some((self.bones[held.bone() as usize].limb()?, held.weight())));
        Some(held.max_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }

    /// (vertex, weight) over all that a limb moves: the weight of a turn at `joint`, or else of the curved ops.
    pub fn weights(&self, index: usize, joint: Option<usize>) -> impl Iterator<Item = (u32, f32)> {
        let limb = &self.limbs[index];
        let length = self.center_line(index).length();
        let weight_of = move |influence: &Influence| {
            let Share { bone, arc, .. } = self.traced_to(index, influence.share())?;
            let part = match joint {
                Some(joint) => f32::from(bone as usize >= limb.bones.start + joint),
                None => potential::ramp(arc, limb.rim, length),
            };
            Some(part * influence.weight())
        };
        limb.moves.clone().filter_map(move |vertex| {
            let weights = self.skin.influences_of(vertex).iter().filter_map(weight_of);
            Some((vertex as u32, weights.reduce(|sum, weight| sum + weight)?.min(1.0)))
        })
    }
}
