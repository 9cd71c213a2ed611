//! Adding plants and fractals, changing their recipes, and planting copies over a ground.

use super::{Editor, Level, Tool};
use crate::Result;
use crate::fractal;
use crate::random::Key;
use crate::recipe::Recipe;
use crate::scene::{Object, ObjectId, Placement, Shape, Stage};
use glam::{Quat, Vec3};
use std::sync::Arc;

/// Copies of a plant take turns among this many seeds, and have at most this many triangles each.
const VARIANTS: u32 = 4;
const COPY_TRIANGLES: f64 = 30_000.0;

impl Editor {
    /// Adds a plant or a fractal. Grass grows on the scene's ground, and `dissolve` takes the selected object.
    pub fn add_generated(&mut self, mut object: Object) {
        let (shown, kind) =
            (self.shown(), object.recipe().map(|recipe| recipe.kind.clone()).unwrap_or_default());
        let selected = self
            .shown_selection()
            .filter(|(_, rig)| !rig.mesh.is_cloud())
            .and_then(|(object, _)| shown.scene().index_of(object.id));
        let ground = self.ground().filter(|_| kind == "grass");
        let stays = ground.is_some();
        let make = move || {
            if let Some((ground, index)) = ground {
                let (mesh, placement) = (shown.rig(index).mesh.clone(), ground.placement);
                let height = 0.005 * f64::from(shown.rig(index).bounds().size());
                object.change_recipe(|recipe| {
                    *recipe = Recipe { source: Some(mesh), ..recipe.clone() }
                        .with("blades", 30_000.0)
                        .with("height", height.clamp(0.02, 0.9))
                        .with("grain", 2.2)
                });
                object.placement = placement;
            } else if kind == "dissolve" {
                let source = selected.map_or_else(
                    || crate::format::creature().map(|creature| creature.world_mesh(0)),
                    |index| Ok(shown.world_mesh(index)),
                )?;
                object.change_recipe(|recipe| recipe.source = Some(Arc::new(source)));
            }
            Stage::of(object)
        };
        self.spawn("Building".into(), make, move |editor, stage| editor.add_stage(stage, stays));
    }

    /// Changes the selected object's recipe, unless that would make it one that cannot be read.
    pub fn change_recipe(&mut self, change: impl FnOnce(&mut Recipe)) -> Result<()> {
        let Some(mut object) = self.selected_object().cloned() else { return Ok(()) };
        let seed = object.recipe().map(|recipe| recipe.seed);
        object.change_recipe(change);
        object.shape.params()?;
        // Another seed has other branches.
        if object.brings_limbs() && object.recipe().map(|recipe| recipe.seed) != seed {
            (object.pose.limbs, object.pose.pulls, object.animation, object.shelf) = Default::default();
        }
        self.change_object(|now| *now = object);
        Ok(())
    }

    /// Takes `text` as the selected object's grammar or maps. A value that it gives anew replaces the slider's.
    pub fn change_text(&mut self, text: &str) -> Result<()> {
        let Some(object) = self.selected_object() else { return Ok(()) };
        let declared = |text: Option<&str>| {
            let mut bare = object.clone();
            bare.change_recipe(|recipe| {
                (recipe.text, recipe.settings) =
                    (text.map_or(recipe.text.clone(), Into::into), Default::default())
            });
            bare.shape.params()
        };
        let (before, after) = (declared(None).unwrap_or_default(), declared(Some(text))?);
        self.change_recipe(|recipe| {
            recipe.text = text.into();
            recipe
                .settings
                .retain(|name, _| after.find(name).is_some() && before.find(name) == after.find(name));
        })
    }

    /// Gives `target` the selected escape-time picture as its texture. Its limbs and pose stay.
    pub fn paint_onto(&mut self, target: ObjectId) {
        let recipe =
            self.selected_object().filter(|object| object.is_explorable()).and_then(Object::recipe).cloned();
        let mesh = self
            .stage
            .objects()
            .find(|(object, _)| object.id == target && object.takes_limbs())
            .map(|(_, rig)| rig.mesh.clone());
        if let (Some(recipe), Some(mesh)) = (recipe, mesh) {
            let shape = Shape::Fractal(Arc::new(Recipe { source: Some(mesh), ..recipe }));
            self.change(|scene| {
                let Some(object) = scene.object_mut(target) else { return };
                // A file's own rig goes with its file.
                if object.has_own_rig() {
                    object.replace_skeleton(Default::default());
                }
                object.shape = shape;
            });
        }
    }

    /// The first visible ground, with its index on the stage.
    pub fn ground(&self) -> Option<(Object, usize)> {
        self.stage
            .scene()
            .objects
            .iter()
            .cloned()
            .zip(0..)
            .find(|(object, _)| object.visible && object.is_ground())
    }

    /// Stands `count` copies of the selected object on the ground, well apart, each turned and sized by chance.
    pub fn scatter(&mut self, count: usize) {
        let (Some((ground, index)), Some((original, rig))) = (self.ground(), self.shown_selection()) else {
            return;
        };
        let key = Key(self.scene.objects.len() as u64);
        let places = fractal::level_places(&self.stage.rig(index).mesh, 3 * count, key);
        if places.is_empty() {
            return self.tell(Level::Warning, "The ground is too steep everywhere to stand anything on.");
        }
        let mut taken: Vec<Vec3> =
            self.scene.objects.iter().map(|object| object.placement.position).collect();
        let copy = |(choices, nth): (&[Vec3], u32)| {
            let room = |place: &Vec3| {
                taken.iter().map(|other| other.distance_squared(*place)).fold(f32::MAX, f32::min)
            };
            let choices = choices.iter().map(|&place| ground.world_from_model().transform_point3(place));
            let (place, key) = (
                choices.max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or_default(),
                key.child(nth.into()),
            );
            taken.push(place);
            let mut copy = Object { name: format!("{} {}", original.name, nth + 2), ..original.clone() };
            let Placement { rotation, scale, .. } = copy.placement;
            (copy.placement.rotation, copy.placement.scale) =
                (Quat::from_rotation_y(3.2 * key.signed(0)) * rotation, scale * (0.95 + 0.2 * key.signed(1)));
            copy.placement.position += place - self.foot(&copy, &rig);
            if matches!(copy.shape, Shape::Plant(_)) {
                (copy.pose.limbs, copy.pose.pulls, copy.animation, copy.shelf) = Default::default();
                // A flared foot would stand proud of a slope.
                copy.placement.position.y -= 0.012 * rig.bounds().size() * copy.placement.scale;
                copy.change_recipe(|recipe| {
                    recipe.seed = recipe.seed.wrapping_add(1 + nth % VARIANTS);
                    recipe.settings.entry("triangles".into()).or_insert(COPY_TRIANGLES);
                });
            }
            copy
        };
        let copies: Vec<Object> = places.chunks(3).zip(0..).map(copy).collect();
        self.change(|scene| copies.into_iter().for_each(|copy| _ = scene.add(copy)));
        self.use_tool(Tool::Pose);
    }
}
