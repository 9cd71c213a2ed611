//! One object: where its mesh comes from, where it stands, and how.

use super::{Animation, Convention, Model, ObjectId, Shelf};
use crate::fractal::{self, Emitter, Family};
use crate::mesh::Bounds;
use crate::plant::Grammar;
use crate::recipe::{Params, Recipe};
use crate::rig::{LimbId, Pin, Pose, Rig, Skeleton};
use glam::{Affine3A, DVec3, Quat, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What [`LimbId::FLOOR`] is called.
pub(crate) const FLOOR: &str = "floor";

/// One model or plant in a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Given by [`super::Scene::add`].
    pub id: ObjectId,
    /// Shown in the list, and written to files.
    pub name: String,
    /// Hidden objects are neither drawn nor exported.
    pub visible: bool,
    /// Where its mesh comes from.
    pub shape: Shape,
    /// What its own coordinates mean.
    pub convention: Convention,
    /// Whether the user has said how long their unit is.
    pub unit_is_stated: bool,
    /// Added to them, so that files which each had another [`Model::origin`] taken off keep their places.
    pub offset: DVec3,
    /// Its named parts that are neither drawn nor exported.
    pub omitted: Arc<Omitted>,
    /// Where it stands in the world.
    pub placement: Placement,
    /// The limbs that the user made, or else its file's own bones. A plant brings its own instead.
    pub skeleton: Arc<Skeleton>,
    /// How it stands now.
    pub pose: Pose,
    /// The joints that stay where they are while others are dragged.
    pub pins: BTreeSet<Pin>,
    /// The clip that it shows. A blank one is none.
    pub animation: Arc<Animation>,
    /// Its other clips; see [`Self::clips`].
    pub shelf: Shelf,
}

/// The names of the parts that an object goes without.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Omitted {
    /// These are still bound, so showing them again changes no weights.
    pub hidden: BTreeSet<String>,
    /// These are as if the file never had them.
    pub deleted: BTreeSet<String>,
}

impl Omitted {
    /// Whether the part of this name is hidden or deleted.
    pub fn contains(&self, name: &str) -> bool {
        self.hidden.contains(name) || self.deleted.contains(name)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.hidden.is_empty() && self.deleted.is_empty()
    }
}

/// Where an object's mesh comes from.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A file.
    Model(Arc<Model>),
    /// A grammar.
    Plant(Arc<Recipe>),
    /// One of the fractals.
    Fractal(Arc<Recipe>),
}

impl Shape {
    /// What the user can set. It fails if the recipe cannot be read.
    pub fn params(&self) -> crate::Result<Params> {
        match self {
            Self::Model(_) => Ok(Params::default()),
            Self::Plant(recipe) => Ok(Grammar::parse(&recipe.text, &recipe.settings)?.params),
            Self::Fractal(recipe) => fractal::params(recipe),
        }
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Model(a), Self::Model(b)) => Arc::ptr_eq(a, b),
            (Self::Plant(a), Self::Plant(b)) | (Self::Fractal(a), Self::Fractal(b)) => {
                Arc::ptr_eq(a, b) || a == b
            }
            _ => false,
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

impl From<Model> for Object {
    fn from(model: Model) -> Self {
        let own = model.own.clone();
        let mut object = Self::new(model.name.clone(), model.convention, Shape::Model(Arc::new(model)));
        if let Some(own) = own {
            object.skeleton = own.skeleton().clone();
            object.shelf.clips = Arc::new(own.clips().map(Arc::new).collect());
        }
        object
    }
}

impl Object {
    pub(crate) fn new(name: String, convention: Convention, shape: Shape) -> Self {
        Self {
            id: ObjectId::default(),
            name,
            visible: true,
            shape,
            convention,
            unit_is_stated: false,
            offset: DVec3::ZERO,
            omitted: Arc::default(),
            placement: Placement::default(),
            skeleton: Arc::default(),
            pose: Pose::default(),
            pins: BTreeSet::new(),
            animation: Arc::default(),
            shelf: Shelf::default(),
        }
    }

    /// Whether its unit is a fact. Else it is only the custom of its format, which OBJ, PLY and STL often break.
    pub fn has_known_unit(&self) -> bool {
        let is_known = |model: &Model| {
            let is_changed = model.convention.metres_per_unit != self.convention.metres_per_unit;
            model.source.format.states_unit() || model.is_built_in() || is_changed
        };
        self.unit_is_stated || self.model().is_none_or(is_known)
    }

    /// The file that it was read from, if it was.
    pub fn model(&self) -> Option<&Model> {
        match &self.shape {
            Shape::Model(model) => Some(model),
            _ => None,
        }
    }

    /// A plant or a fractal, named after its kind.
    pub fn generated(shape: Shape) -> Self {
        let mut object = Self::new(String::new(), Convention::WORLD, shape);
        object.name = object.recipe().map_or(String::new(), |recipe| recipe.kind.clone());
        object
    }

    /// What it is generated from, if it is.
    pub fn recipe(&self) -> Option<&Recipe> {
        match &self.shape {
            Shape::Model(_) => None,
            Shape::Plant(recipe) | Shape::Fractal(recipe) => Some(recipe),
        }
    }

    /// Changes that, if it has one.
    pub fn change_recipe(&mut self, change: impl FnOnce(&mut Recipe)) {
        if let Shape::Plant(recipe) | Shape::Fractal(recipe) = &mut self.shape {
            change(Arc::make_mut(recipe));
        }
    }

    fn fractal(&self) -> Option<(Family, &Recipe)> {
        let Shape::Fractal(recipe) = &self.shape else { return None };
        Some((fractal::family(recipe)?, recipe))
    }

    fn is_fractal(&self, kind: &str) -> bool {
        matches!(&self.shape, Shape::Fractal(recipe) if recipe.kind == kind)
    }

    /// Whether it is made with limbs of its own, as a plant is.
    pub fn brings_limbs(&self) -> bool {
        matches!(self.shape, Shape::Plant(_))
            || matches!(self.fractal(), Some((Family::Grammar, _)))
            || self.is_fractal("grass")
    }

    /// Whether the user can click limbs into it.
    pub fn takes_limbs(&self) -> bool {
        !self.brings_limbs()
            && !self.is_explorable()
            && !matches!(self.fractal(), Some((Family::Iterated | Family::Particles, _)))
    }

    /// Whether its limbs are the bones of its file.
    pub fn has_own_rig(&self) -> bool {
        self.skeleton.own.is_some()
    }

    /// Its file's rig, as long as that is the one that it has.
    pub fn own_rig(&self) -> Option<&crate::motion::OwnRig> {
        self.model()?.own.as_deref().filter(|_| self.has_own_rig())
    }

    /// Whether other objects stand on it.
    pub fn is_ground(&self) -> bool {
        self.is_fractal("terrain")
    }

    /// Whether it is an escape-time picture that can be panned and zoomed.
    pub fn is_explorable(&self) -> bool {
        matches!(self.fractal(), Some((Family::Escape, recipe)) if recipe.source.is_none())
    }

    /// Whether particles are drawn with it.
    pub fn has_particles(&self) -> bool {
        matches!(self.fractal(), Some((Family::Particles, _))) && !self.brings_limbs()
    }

    /// Those particles.
    pub fn emitter(&self, rig: &Rig) -> Option<Emitter> {
        fractal::emitter(self.fractal()?.1, rig.bounds())
    }

    /// Whether it changes as time goes by, even with no keys.
    pub fn moves_by_itself(&self) -> bool {
        self.pose.wind.strength > 0.0 || self.has_particles()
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
            * Affine3A::from_translation(self.offset.as_vec3())
    }

    /// The box, in the world, around it as it is posed and placed. It deforms every vertex if it has to.
    pub fn posed_bounds(&self, rig: &Arc<Rig>) -> Bounds {
        let world_from_model = self.world_from_model();
        if self.pose == Pose::default() && self.placement.rotation == Quat::IDENTITY {
            return rig.bounds().transformed(world_from_model);
        }
        let mut positions = rig.posed(&self.pose).positions;
        positions
            .par_iter_mut()
            .for_each(|position| *position = world_from_model.transform_point3(*position));
        rig.mesh.bounds_at(&positions)
    }

    /// The height, in the world, of its lowest point as it is placed but not posed.
    pub fn rest_level(&self, rig: &Rig) -> f32 {
        let world_from_model = self.world_from_model();
        let up = Vec3::from(world_from_model.matrix3.row(1));
        // Unless it is tilted its box tells, with no pass over the vertices.
        if up.abs().max_element() > (1.0 - 1e-6) * up.length() || rig.mesh.positions.is_empty() {
            return rig.bounds().transformed(world_from_model).min.y;
        }
        let height = |vertex: u32| up.dot(rig.mesh.positions[vertex as usize]);
        let lowest = match rig.leaves_out_parts() {
            true => rig.mesh.triangles.as_flattened().par_iter().copied().map(height).min_by(f32::total_cmp),
            false => (0..rig.mesh.positions.len() as u32).into_par_iter().map(height).min_by(f32::total_cmp),
        };
        lowest.unwrap_or(0.0) + world_from_model.translation.y
    }

    /// What a limb is called. A plant's limbs are named after their ids.
    pub fn limb_name(&self, id: LimbId) -> String {
        match self.skeleton.limb(id) {
            Some(limb) => limb.name.clone(),
            None if id == LimbId::FLOOR => FLOOR.into(),
            None if id.0 == 0 => "trunk".into(),
            None => format!("branch-{:x}", id.0),
        }
    }

    /// The limb that [`Self::limb_name`] calls `name`, if there could be one.
    pub fn limb_named(&self, name: &str) -> Option<LimbId> {
        if !self.brings_limbs() {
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
        self.animation.duration().max(if self.moves_by_itself() { crate::rig::Wind::PERIOD } else { 0.0 })
    }

    /// Its pose at a moment.
    pub fn pose_at(&self, seconds: f32) -> Pose {
        let mut pose = self.animation.sample(seconds).unwrap_or_else(|| self.pose.clone());
        if self.animation.base.is_some() {
            // Pulls are the shape that the motion is played on.
            pose.pulls = self.pose.pulls.clone();
        }
        pose.wind = self.pose.wind;
        pose.wind.seconds = if pose.wind.strength > 0.0 { seconds } else { 0.0 };
        pose
    }
}
