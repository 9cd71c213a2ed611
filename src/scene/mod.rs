//! What the user works on: objects, their poses and keys, and the camera.
//!
//! A [`Scene`] is small and cheap to copy, so undo is a copy. A [`Stage`] adds what is derived from
//! it and is large: the rigs. The world is Y-up and measured in metres.

mod animation;
mod camera;
mod model;
mod stage;

pub use animation::{Animation, Key};
pub use camera::{Camera, View};
pub use model::{Axis, Companion, Convention, Format, Model, Source};
pub use stage::Stage;

use crate::rig::{LimbId, Pose, Skeleton};
use glam::{Affine3A, DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// All that undo restores.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// In the order of the object list.
    pub objects: Vec<Object>,
}

/// Names an object while others come and go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ObjectId(pub u32);

/// One model or plant in a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Given by [`Scene::add`].
    pub id: ObjectId,
    /// Shown in the list, and written to files.
    pub name: String,
    /// Hidden objects are neither drawn nor exported.
    pub visible: bool,
    /// Where its mesh comes from.
    pub shape: Shape,
    /// What its own coordinates mean.
    pub convention: Convention,
    /// Where it stands in the world.
    pub placement: Placement,
    /// The limbs that the user made. A plant brings its own instead.
    pub skeleton: Arc<Skeleton>,
    /// How it stands now.
    pub pose: Pose,
    /// Its stored poses.
    pub animation: Arc<Animation>,
}

/// Where an object's mesh comes from.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A file.
    Model(Arc<Model>),
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Model(a), Self::Model(b)) => Arc::ptr_eq(a, b),
        }
    }
}

/// An object's place in the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// In metres.
    pub position: Vec3,
    /// About its own origin.
    pub rotation: Quat,
    /// The same on all axes.
    pub scale: f32,
}

impl Default for Placement {
    fn default() -> Self {
        Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 }
    }
}

impl Placement {
    /// Turns it about a point of the world.
    pub fn turn_about(&mut self, center: Vec3, turn: Quat) {
        self.position = center + turn * (self.position - center);
        self.rotation = (turn * self.rotation).normalize();
    }

    /// Scales it about a point of the world, to between a millionth and a million times its own size.
    pub fn scale_about(&mut self, center: Vec3, factor: f32) {
        let scale = (self.scale * factor).clamp(1e-6, 1e6);
        self.position = center + (self.position - center) * (scale / self.scale);
        self.scale = scale;
    }
}

impl Scene {
    /// Adds `object` under a new id.
    pub fn add(&mut self, mut object: Object) -> ObjectId {
        let id = ObjectId(self.objects.iter().map(|other| other.id.0.wrapping_add(1)).max().unwrap_or(0));
        object.id = id;
        self.objects.push(object);
        id
    }

    /// The place of an object in the list.
    pub fn index_of(&self, id: ObjectId) -> Option<usize> {
        self.objects.iter().position(|object| object.id == id)
    }

    /// The object with this id, to change.
    pub fn object_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        self.objects.iter_mut().find(|object| object.id == id)
    }

    /// What was amiss in its models' files.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.objects.iter().filter_map(Object::model).flat_map(|model| {
            let file = model.source.path.file_name().unwrap_or_default().display();
            model.warnings.iter().map(move |warning| format!("{file}: {warning}"))
        })
    }

    /// The files that its models were read from.
    pub fn inputs(&self) -> impl Iterator<Item = std::path::PathBuf> {
        let sources = self.objects.iter().filter_map(Object::model).map(|model| &model.source);
        sources
            .flat_map(|source| {
                source.companions.iter().map(|companion| &companion.path).chain([&source.path])
            })
            .cloned()
    }

    /// How long the keys and the wind run before they repeat, in seconds; zero if nothing moves.
    pub fn duration(&self) -> f32 {
        self.objects.iter().filter(|object| object.visible).map(Object::duration).fold(0.0, f32::max)
    }
}

impl From<Model> for Object {
    fn from(model: Model) -> Self {
        Self::new(model.name.clone(), model.convention, Shape::Model(Arc::new(model)))
    }
}

impl Object {
    fn new(name: String, convention: Convention, shape: Shape) -> Self {
        let (id, placement, skeleton, pose, animation) = Default::default();
        Self { id, name, visible: true, shape, convention, placement, skeleton, pose, animation }
    }

    /// The file that it was read from, if it was.
    pub fn model(&self) -> Option<&Model> {
        match &self.shape {
            Shape::Model(model) => Some(model),
        }
    }

    /// Whether it is made with limbs of its own, as a plant is.
    pub fn brings_limbs(&self) -> bool {
        false
    }

    /// Whether the user can click limbs into it.
    pub fn takes_limbs(&self) -> bool {
        !self.brings_limbs()
    }

    /// Whether other objects stand on it.
    pub fn is_ground(&self) -> bool {
        false
    }

    /// Whether it changes as time goes by, even with no keys.
    pub fn moves_by_itself(&self) -> bool {
        self.pose.wind.strength > 0.0
    }

    /// What was taken off its file's coordinates; see [`Model::origin`].
    pub fn origin(&self) -> DVec3 {
        self.model().map_or(DVec3::ZERO, |model| model.origin)
    }

    /// From its own coordinates to the world's.
    pub fn world_from_model(&self) -> Affine3A {
        let Placement { position, rotation, scale } = self.placement;
        Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, position)
            * self.convention.world_from_model()
    }

    /// What a limb is called. A plant's limbs are named after their ids.
    pub fn limb_name(&self, id: LimbId) -> String {
        match self.skeleton.limb(id) {
            Some(limb) => limb.name.clone(),
            None if id.0 == 0 => "trunk".into(),
            None => format!("branch-{:x}", id.0),
        }
    }

    /// The limb that [`Self::limb_name`] calls `name`, if there could be one.
    pub fn limb_named(&self, name: &str) -> Option<LimbId> {
        if self.model().is_some() {
            return self.skeleton.named(name).map(|limb| limb.id);
        }
        if name == "trunk" {
            Some(LimbId(0))
        } else {
            u64::from_str_radix(name.strip_prefix("branch-")?, 16).ok().map(LimbId)
        }
    }

    /// How long its keys and wind run before they repeat, in seconds.
    pub fn duration(&self) -> f32 {
        self.animation.duration().max(if self.pose.wind.strength > 0.0 {
            crate::rig::Wind::PERIOD
        } else {
            0.0
        })
    }

    /// Its pose at a moment.
    pub fn pose_at(&self, seconds: f32) -> Pose {
        let mut pose = self.animation.sample(seconds).unwrap_or_else(|| self.pose.clone());
        pose.wind = self.pose.wind;
        pose.wind.seconds = if pose.wind.strength > 0.0 { seconds } else { 0.0 };
        pose
    }
}
