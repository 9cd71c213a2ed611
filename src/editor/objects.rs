//! Adding, copying, removing and standing objects.

use super::{Editor, Selection, Tool};
use crate::fractal::level_places;
use crate::mesh::{Bounds, Ray};
use crate::rig::{Pose, Rig};
use crate::scene::{Convention, Object, Placement, Stage};
use glam::{Quat, Vec3};
use std::cell::RefCell;
use std::sync::{Arc, Weak};

/// The boxes that were found last, as finding one poses every vertex.
#[derive(Default)]
pub struct Extents(RefCell<Vec<Extent>>);

const KEPT_EXTENTS: usize = 64;

/// The box around an object that is posed and turned, but neither moved nor scaled.
struct Extent {
    rig: Weak<Rig>,
    pose: Pose,
    convention: Convention,
    rotation: Quat,
    bounds: Bounds,
}

impl Editor {
    /// The box, in the world, around an object as it is posed and placed. During a drag it may lag behind.
    pub fn bounds_of(&self, object: &Object, rig: &Arc<Rig>) -> Bounds {
        let Placement { position, rotation, scale } = object.placement;
        let pose = Pose { wind: Default::default(), ..object.pose.clone() };
        let mut extents = self.extents.0.borrow_mut();
        let fits = |known: &Extent| {
            let is_the_same =
                (&known.pose, known.convention, known.rotation) == (&pose, object.convention, rotation);
            known.rig.as_ptr() == Arc::as_ptr(rig) && (is_the_same || self.is_dragging())
        };
        let known = extents.iter().position(fits).map(|at| extents.remove(at));
        let extent = known.unwrap_or_else(|| {
            let placement = Placement { rotation, ..Placement::default() };
            let bounds = Object { pose: pose.clone(), placement, ..object.clone() }.posed_bounds(rig);
            Extent { rig: Arc::downgrade(rig), pose, convention: object.convention, rotation, bounds }
        });
        let Bounds { min, max } = extent.bounds;
        extents.truncate(KEPT_EXTENTS - 1);
        extents.insert(0, extent);
        Bounds { min: position + min * scale, max: position + max * scale }
    }

    /// The point in the world on which an object stands: a plant's origin, or under the middle of anything else.
    pub(super) fn foot(&self, object: &Object, rig: &Arc<Rig>) -> Vec3 {
        if object.brings_limbs() {
            return object.placement.position;
        }
        let bounds = self.bounds_of(object, rig);
        bounds.center().with_y(bounds.min.y)
    }

    /// Adds the objects of `stage`. Unless it `stays`, it goes on the ground, or else beside what is there.
    pub(super) fn add_stage(&mut self, stage: Stage, stays: bool) {
        let (here, new) = (self.stage.rest_bounds(), stage.rest_bounds());
        let mut objects = stage.scene().objects.clone();
        if let Some((first, rig)) =
            stage.objects().next().filter(|(first, _)| !stays && !here.is_empty() && !first.is_ground())
        {
            let beside = Vec3::new(here.max.x + 0.6 * (new.max.x - new.min.x), here.min.y, here.center().z);
            let seen = self
                .pick_along(self.ray(self.view.size * glam::Vec2::new(0.5, 0.47)), Object::is_ground)
                .map(|picked| picked.world);
            let room = (new.max - new.min).with_y(0.0).max_element();
            let to = self.free_place(seen.unwrap_or(here.center()), room).unwrap_or(beside);
            objects.iter_mut().for_each(|object| object.placement.position += to - self.foot(first, rig));
        }
        self.history.begin(&self.scene, self.timeline.seconds);
        for object in objects {
            self.selection = Selection { object: self.scene.add(object), limb: None, joint: None };
        }
        self.catch_up(stage);
        let Some(added) = self.selected_object().cloned() else { return };
        self.use_tool(if added.is_explorable() { Tool::Explore } else { Tool::Pose });
        if added.is_ground() {
            self.ground_selected();
            self.view.camera.elevation = self.view.camera.elevation.max(25.0);
        }
        if new.faces_front() {
            (self.view.camera.azimuth, self.view.camera.elevation) = (0.0, 0.0);
        }
        if added.is_ground() || self.ground().is_none() {
            self.frame_all();
        }
        self.prepare_picking();
    }

    pub(super) fn duplicate(&mut self) {
        let (Some(mut copy), Some(rig)) = (self.selected_object().cloned(), self.selected_rig()) else {
            return;
        };
        let bounds = self.bounds_of(&copy, rig);
        let right = self.view.camera.rotation() * Vec3::X;
        copy.placement.position += right * (bounds.max - bounds.min).with_y(0.0).max_element();
        let mut id = copy.id;
        self.change(|scene| id = scene.add(copy));
        self.selection = Selection { object: id, limb: None, joint: None };
        if self.scene.objects.iter().any(Object::is_ground) {
            self.ground_selected();
        }
    }

    pub(super) fn delete_object(&mut self) {
        let id = self.selected_object().map(|object| object.id);
        self.change(|scene| scene.objects.retain(|object| Some(object.id) != id));
        self.selection = Selection::default();
        self.clicks.clear();
    }

    /// Lowers or lifts the selected object onto the ground, or else to the level of the others' feet.
    /// If it is a ground itself, all the others are stood on it.
    pub(super) fn ground_selected(&mut self) {
        let Some((object, rig)) = self.shown_selection() else { return };
        if object.is_ground() {
            return self.stand_all_on(&object, &rig);
        }
        let from = self.foot(&object, &rig);
        let others = self.stage.visible().filter(|(other, _)| other.id != object.id);
        let level = others.map(|(other, rig)| self.foot(other, rig).y).reduce(f32::min).unwrap_or(0.0);
        let height = self.ground_under(from, |other| other.id != object.id).map_or(level, |ground| ground.y);
        // What a pose has lifted, the root brings down: so it can be keyed, and the floor stays where it is.
        let has_root = object.takes_limbs() && !rig.limbs.is_empty() && !object.pose.is_rest();
        let lifted = if has_root { from.y - object.rest_level(&rig) } else { 0.0 };
        self.change_object(|object| {
            object.pose.root.shift -= object.world_from_model().inverse().transform_vector3(Vec3::Y * lifted);
            object.placement.position.y += height - from.y + lifted;
        });
    }

    /// The place on the ground that is nearest to `wish` and, if any is, has `room` around it.
    fn free_place(&self, wish: Vec3, room: f32) -> Option<Vec3> {
        let (ground, index) = self.ground()?;
        let others: Vec<Vec3> = self
            .stage
            .visible()
            .filter(|(other, _)| other.placement != ground.placement)
            .map(|(other, rig)| self.foot(other, rig))
            .collect();
        let places = level_places(&self.stage.rig(index).mesh, 2000, Default::default());
        let cost = |place: &Vec3| {
            let crowding = others.iter().map(|other| room - other.distance(*place)).fold(0.0, f32::max);
            place.distance(wish) + 10.0 * crowding
        };
        places
            .into_iter()
            .map(|place| ground.world_from_model().transform_point3(place))
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }

    fn stand_all_on(&mut self, ground: &Object, ground_rig: &Rig) {
        let mut scene = self.stage.scene().clone();
        for (object, (_, rig)) in
            scene.objects.iter_mut().zip(self.stage.objects()).filter(|(object, _)| !object.is_ground())
        {
            let from = self.foot(object, rig);
            if object.brings_limbs() && object.recipe().is_some_and(|recipe| recipe.source.is_some()) {
                object.change_recipe(|recipe| recipe.source = Some(ground_rig.mesh.clone()));
                object.placement = ground.placement;
            } else if let Some(to) = self.ground_under(from, |other| other.id == ground.id) {
                object.placement.position.y += to.y - from.y;
            }
        }
        if *self.stage.scene() == self.scene {
            self.change(|now| *now = scene);
        }
    }

    /// The highest point of any ground that is straight above or below `point`.
    pub(super) fn ground_under(&self, point: Vec3, counts: impl Fn(&Object) -> bool) -> Option<Vec3> {
        let bounds = self.stage.rest_bounds();
        let ray = Ray { origin: point.with_y(bounds.max.y + 0.1 * bounds.size()), direction: Vec3::NEG_Y };
        self.pick_along(ray, |other| other.is_ground() && counts(other)).map(|picked| picked.world)
    }
}
