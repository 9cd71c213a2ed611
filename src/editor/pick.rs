//! Ray-picking on the posed shape, and the solids that a ray passes through.

use super::Editor;
use crate::mesh::{Bvh, Hit, Ray};
use crate::rig::{Deformer, Pose, Rig};
use crate::scene::{Object, ObjectId};
use glam::{Quat, Vec2, Vec3};
use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

/// The shapes that were picked last. Duplicates in one pose share one.
#[derive(Default)]
pub struct Picker(RefCell<Vec<(Arc<Rig>, Slot)>>);

type Slot = Arc<Mutex<Option<Fitted>>>;

const KEPT_SHAPES: usize = 24;

/// A hierarchy that follows a rig's pose.
struct Fitted {
    deformer: Deformer,
    bvh: Bvh,
}

/// The nearest place on the surface under the pointer.
#[derive(Clone, Copy)]
pub struct Picked {
    pub object: ObjectId,
    pub hit: Hit,
    pub world: Vec3,
}

/// A stretch of a ray inside the mesh: where it enters and leaves, at rest and as shown.
#[derive(Clone, Copy, Debug)]
pub struct Solid {
    pub rest: [Vec3; 2],
    pub posed: [Vec3; 2],
}

impl Picker {
    fn slot(&self, rig: &Arc<Rig>) -> Slot {
        let mut slots = self.0.borrow_mut();
        let known = slots.iter().position(|(known, _)| Arc::ptr_eq(known, rig)).map(|at| slots.remove(at));
        // A mesh that was bound anew leaves its old rig behind.
        slots.retain(|(other, _)| Arc::strong_count(other) > 2);
        slots.truncate(KEPT_SHAPES - 1);
        slots.insert(0, known.unwrap_or_else(|| (rig.clone(), Arc::default())));
        slots[0].1.clone()
    }

    /// Starts fitting on another thread, so that the next pick need not wait.
    pub fn prepare(&self, object: &Object, rig: &Arc<Rig>) {
        let (slot, rig, pose, welds) =
            (self.slot(rig), rig.clone(), object.pose.clone(), object.takes_limbs());
        std::thread::spawn(move || {
            welds.then(|| rig.surface());
            with_shape(&slot, &rig, &pose, |_, _| ());
        });
    }

    pub fn cast(&self, object: &Object, rig: &Arc<Rig>, ray: Ray) -> Vec<Hit> {
        let ray = ray.transformed(object.world_from_model().inverse());
        let bounds = rig.bounds();
        let miss = (bounds.center() - ray.origin).reject_from(ray.direction).length();
        if object.pose.is_rest() && miss > 0.6 * bounds.size() {
            return Vec::new();
        }
        with_shape(&self.slot(rig), rig, &object.pose, |bvh, positions| bvh.cast(positions, ray))
    }

    /// The solids along `ray`, nearest first.
    pub fn solids(&self, object: &Object, rig: &Arc<Rig>, ray: Ray) -> Vec<Solid> {
        let ray = ray.transformed(object.world_from_model().inverse());
        with_shape(&self.slot(rig), rig, &object.pose, |bvh, positions| {
            let surface = rig.surface();
            let shell = |hit: &Hit| surface.shell_of[hit.vertices[0] as usize];
            let mut hits = bvh.cast(positions, ray);
            hits.sort_by_key(shell);
            let mut spans: Vec<[Hit; 2]> = Vec::new();
            // Shells overlap freely, so a ray leaves each by that same shell.
            for of_shell in hits.chunk_by(|a, b| shell(a) == shell(b)) {
                for (nth, pair) in of_shell.chunks(2).enumerate() {
                    let (enter, leave) = (pair[0], pair[pair.len() - 1]);
                    match spans.last_mut().filter(|_| nth > 0) {
                        Some(wall) if is_cavity(bvh, positions, ray, *wall, enter) => wall[1] = leave,
                        _ => spans.push([enter, leave]),
                    }
                }
            }
            spans.sort_by(|a, b| a[0].distance.total_cmp(&b[0].distance));
            let solid = |span: &[Hit; 2]| Solid {
                rest: span.map(|hit| hit.on(&rig.mesh.positions)),
                posed: span.map(|hit| hit.on(positions)),
            };
            spans.iter().map(solid).collect()
        })
    }
}

fn with_shape<T>(
    slot: &Mutex<Option<Fitted>>,
    rig: &Arc<Rig>,
    pose: &Pose,
    query: impl FnOnce(&Bvh, &[Vec3]) -> T,
) -> T {
    let mesh = &rig.mesh;
    if let Some(surface) = rig.known_surface().filter(|_| *pose == Pose::default()) {
        return query(&surface.bvh, &mesh.positions);
    }
    let mut fitted = slot.lock().unwrap_or_else(PoisonError::into_inner);
    let Fitted { deformer, bvh } = fitted.get_or_insert_with(|| Fitted {
        deformer: Deformer::new(rig.clone()),
        bvh: rig
            .known_surface()
            .map_or_else(|| Bvh::new(&mesh.positions, &mesh.triangles), |known| known.bvh.clone()),
    });
    if deformer.pose() != pose {
        bvh.refit(&deformer.set_pose(pose).positions);
    }
    query(bvh, &deformer.vertices().positions)
}

/// Whether the gap after `wall` is the inside of a hollowed print, and not the air between two legs.
fn is_cavity(bvh: &Bvh, positions: &[Vec3], ray: Ray, wall: [Hit; 2], next: Hit) -> bool {
    let (thickness, gap) = (wall[1].distance - wall[0].distance, next.distance - wall[1].distance);
    let (origin, along) = (ray.at(next.distance - gap / 2.0), ray.direction.normalize());
    let is_walled = |&step: &u8| {
        let turn = Quat::from_axis_angle(along, f32::from(step) * std::f32::consts::TAU / 12.0);
        !bvh.cast(positions, Ray { origin, direction: turn * along.any_orthonormal_vector() }).is_empty()
    };
    gap > thickness && (0..12).filter(is_walled).count() >= 11
}

impl Editor {
    pub(super) fn ray(&self, place: Vec2) -> Ray {
        self.view.ray(place, self.stage.rest_bounds())
    }

    pub(super) fn pick(&self, place: Vec2) -> Option<Picked> {
        self.pick_along(self.ray(place), |_| true)
    }

    pub(super) fn pick_along(&self, ray: Ray, counts: impl Fn(&Object) -> bool) -> Option<Picked> {
        let shown = self.shown();
        let firsts = shown
            .visible()
            .filter(|(object, rig)| counts(object) && !rig.mesh.is_cloud())
            .filter_map(|(object, rig)| {
                let hit = *self.picker.cast(object, rig, ray).first()?;
                Some(Picked { object: object.id, hit, world: ray.at(hit.distance) })
            });
        firsts.min_by(|a, b| a.hit.distance.total_cmp(&b.hit.distance))
    }

    /// The selected object as it is shown, with its rig.
    pub(super) fn shown_selection(&self) -> Option<(Object, Arc<Rig>)> {
        let (shown, id) = (self.shown(), self.selected_object()?.id);
        shown.visible().find(|(object, _)| object.id == id).map(|(object, rig)| (object.clone(), rig.clone()))
    }

    pub(super) fn prepare_picking(&self) {
        if let Some((object, rig)) = self.shown_selection().filter(|(_, rig)| !rig.mesh.is_cloud()) {
            self.picker.prepare(&object, &rig);
        }
    }
}
