//! What the user works on: objects, their poses and keys, and the camera.
//!
//! A [`Scene`] is small and cheap to copy, so undo is a copy. A [`Stage`] adds what is derived from
//! it and is large: the rigs. The world is Y-up and measured in metres.

mod animation;
mod camera;
mod model;
mod object;
mod stage;

pub use animation::{Animation, Key};
pub use camera::{Camera, View};
pub use model::{Axis, Companion, Convention, Format, Model, Source};
pub use object::{Object, Placement, Shape};
pub use stage::Stage;

use serde::{Deserialize, Serialize};

/// All that undo restores.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// In the order of the object list.
    pub objects: Vec<Object>,
}

/// Names an object while others come and go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ObjectId(pub u32);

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
