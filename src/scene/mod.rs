//! What the user works on: objects, their poses and keys, and the camera.
//!
//! A [`Scene`] is small and cheap to copy, so undo is a copy. A [`Stage`] adds what is derived from
//! it and is large: the rigs. The world is Y-up and measured in metres.

mod camera;
mod clips;
mod convention;
mod figure;
mod model;
mod object;
mod stage;

pub use crate::motion::{Animation, Key};
pub use camera::{Camera, View};
pub use clips::Shelf;
pub use convention::{Axis, Convention, Length};
pub use model::{Body, Companion, Extra, Format, Model, Source};
pub(crate) use object::FLOOR;
pub use object::{Object, Omitted, Placement, Shape};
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

    /// Whether it differs from `other` at most in which clips are shown, and at which moment.
    pub fn is_same_work(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Object, &Object)| a == b || a.showing(None) == b.showing(None);
        self.objects.len() == other.objects.len() && self.objects.iter().zip(&other.objects).all(is_same)
    }

    /// What was amiss in its models' files and its plants' grammars.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let of_models = self.objects.iter().filter_map(Object::model).flat_map(|model| {
            let file = model.source.path.file_name().unwrap_or_default().display();
            model.warnings.iter().map(move |warning| format!("{file}: {warning}"))
        });
        let grammars = self.objects.iter().filter_map(|object| match &object.shape {
            Shape::Plant(recipe) => {
                Some((&object.name, crate::plant::Grammar::parse(&recipe.text, &recipe.settings).ok()?))
            }
            _ => None,
        });
        let unused = grammars.flat_map(|(name, grammar)| {
            grammar
                .unused
                .into_iter()
                .map(move |setting| format!("{name}: `{setting}` is set, but nothing uses it"))
        });
        of_models.chain(unused)
    }

    /// The files that its models were read from.
    pub fn inputs(&self) -> impl Iterator<Item = std::path::PathBuf> {
        let sources = self.objects.iter().filter_map(Object::model).map(|model| &model.source);
        sources.flat_map(Source::paths).cloned()
    }

    /// Whether `path` is one of those under whatever name, or was when a project was saved.
    pub fn was_read_from(&self, path: &std::path::Path) -> bool {
        let mut models = self.objects.iter().filter_map(Object::model);
        path.canonicalize().is_ok_and(|path| models.any(|model| model.source.was_read_from(&path)))
    }

    /// Where the world's origin lies in the files' coordinates, if those are given in `convention`.
    /// It is zero unless the first visible object is far from its file's origin.
    pub fn origin_in(&self, convention: Convention) -> glam::DVec3 {
        let Some(first) = self.objects.iter().find(|object| object.visible) else { return glam::DVec3::ZERO };
        first.convention.conversion_to(convention) * (first.origin() - first.offset)
    }

    /// How long the keys and the wind run before they repeat, in seconds; zero if nothing moves.
    pub fn duration(&self) -> f32 {
        self.objects.iter().filter(|object| object.visible).map(Object::duration).fold(0.0, f32::max)
    }
}
