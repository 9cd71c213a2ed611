//! What dragging a handle does. Each move starts again from the object as it was when grabbed.

use super::handles::{Grip, Handle, RING_RADIUS, pull_frame};
use super::limbs::change_with_twin;
use super::{Editor, Tool};
use crate::rig::{Edit, Grasp, LimbId, Pin, Pose, PosedBones, Rig, Tug};
use crate::scene::{Object, View};
use glam::{Quat, Vec2, Vec3};
use std::sync::Arc;

const SNAP_RADIANS: f32 = std::f32::consts::PI / 12.0;

pub struct Drag {
    pub handle: Handle,
    /// The angle so far, which may pass a full turn.
    radians: f32,
    /// The same as it acts, after any snapping.
    pub applied: f32,
    start: Object,
    /// The same as shown, which the wind may have swayed.
    shown_pose: Pose,
    rig: Arc<Rig>,
    /// The hold on a puppet's joint or pelvis, and the limb that mirrors a joint which is being placed.
    tug: Option<Tug>,
    twin: Option<LimbId>,
    from: Vec2,
    last: Vec2,
}

impl Drag {
    /// The point, at the handle's depth, that has kept its place under the pointer.
    fn target(&self, view: &View) -> Vec3 {
        let center = self.handle.center;
        center + view.unproject(self.last, center) - view.unproject(self.from, center)
    }

    /// How far the pointer has gone in the direction in which `axis` is seen, in units of the world.
    fn travel(&self, view: &View, axis: Vec3) -> f32 {
        let seen = axis.reject_from_normalized(view.forward());
        (self.target(view) - self.handle.center).dot(seen) / seen.length_squared().max(0.02)
    }

    fn factor(&self, view: &View) -> f32 {
        let radii = self.travel(view, self.handle.axis) / (RING_RADIUS * view.scale_at(self.handle.center));
        (0.5 * radii).clamp(-4.0, 4.0).exp()
    }

    /// Follows the pointer round `center`; or, for a ring that is seen edge-on, along its near side.
    fn spin_to(&mut self, view: &View, place: Vec2, center: Vec3, axis: Vec3) {
        let facing = -axis.dot(view.forward());
        if facing.abs() > 0.5 {
            let middle = view.project(center).unwrap_or(place);
            let (from, to) = (self.last - middle, place - middle);
            self.radians -= facing.signum() * from.perp_dot(to).atan2(from.dot(to));
        } else {
            let near_side = view.camera.rotation().conjugate() * view.forward().cross(axis).normalize();
            self.radians += (place - self.last).dot(Vec2::new(near_side.x, -near_side.y)) / RING_RADIUS;
        }
    }
}

impl Editor {
    /// Takes hold of `handle`. None if there is nothing to drag there.
    pub(super) fn grab(&mut self, handle: Handle, place: Vec2) -> Option<Drag> {
        let can_drag = !matches!(
            (self.tool, handle.grip),
            (_, Grip::Bone(..)) | (Tool::Twist | Tool::Scale, Grip::Joint(..))
        );
        let ((shown, rig), start) =
            (self.shown_selection().filter(|_| can_drag)?, self.selected_object()?.clone());
        let grasp = match handle.grip {
            Grip::Joint(limb, joint) => Some(Grasp::Joint(limb, joint)),
            Grip::Root => Some(Grasp::Root),
            _ => None,
        };
        let grasp = grasp.filter(|_| self.tool == Tool::Pose && start.takes_limbs());
        let tug = grasp
            .and_then(|grasp| start.puppet(&rig).grasp(&shown.pose, grasp, self.rules, &pins_of(&start)));
        if tug.is_none() && matches!((self.tool, handle.grip), (Tool::Pose, Grip::Joint(_, 0))) {
            return None;
        }
        Some(Drag {
            handle,
            tug,
            twin: self.mirrored_twin(),
            radians: 0.0,
            applied: 0.0,
            start,
            shown_pose: shown.pose,
            rig,
            from: place,
            last: place,
        })
    }

    pub(super) fn drag_to(&mut self, drag: &mut Drag, place: Vec2, snaps: bool) {
        let (view, Handle { grip, mut center, mut axis, .. }) = (self.view, drag.handle.clone());
        // A tip that bends or rotates is a ring about the root, seen face-on.
        if let (Tool::Bend | Tool::Rotate, Grip::Joint(..), Some((_, index))) =
            (self.tool, grip, self.selected_limb())
        {
            let root = PosedBones::new(&drag.rig, &drag.shown_pose)
                .joint(&drag.rig, index.min(drag.rig.limbs.len() - 1), 0)
                .0;
            (center, axis) = (drag.start.world_from_model().transform_point3(root), -view.forward());
        }
        if grip == Grip::Ring || axis != drag.handle.axis {
            drag.spin_to(&view, place, center, axis);
        }
        drag.last = place;
        // The chord of an even curl turns half as far as its tip.
        let radians = drag.radians * if self.tool == Tool::Bend && grip != Grip::Ring { 2.0 } else { 1.0 };
        let radians = if snaps { (radians / SNAP_RADIANS).round() * SNAP_RADIANS } else { radians };
        drag.applied = radians;
        let mut object = drag.start.clone();
        match self.tool {
            Tool::Place => self.drag_object(drag, &mut object, radians),
            Tool::Pull => drag_pull(drag, &view, &mut object, radians),
            Tool::EditJoints => self.drag_joint(drag, &mut object),
            Tool::Pose if drag.tug.is_some() => drag_puppet(drag, &view, &mut object),
            Tool::Pose if self.is_root_selected() => self.turn_root(drag, &mut object, radians),
            _ => self.drag_limb(drag, &mut object, axis, radians),
        }
        self.change(|scene| scene.object_mut(object.id).map_or((), |now| *now = object));
    }

    fn drag_limb(&self, drag: &Drag, object: &mut Object, axis: Vec3, radians: f32) {
        let (rig, mut pose) = (&drag.rig, drag.shown_pose.clone());
        let Some((id, index)) = self.selection.limb.and_then(|id| Some((id, rig.index_of(id)?))) else {
            return;
        };
        let to_model = object.world_from_model().inverse();
        let to = to_model.transform_point3(drag.target(&self.view));
        let rotation_at = |joint: usize| {
            let rides_on =
                PosedBones::new(rig, &pose).joint(rig, index, joint.min(rig.limbs[index].joints.len() - 1)).1;
            rides_on.conjugate() * to_model.transform_vector3(axis).normalize_or_zero() * radians
        };
        let scaled = |wanted: Vec3| {
            let now = pose.limb(id).scale.max(Vec3::splat(1e-3));
            // Shorter than this, a limb folds into itself.
            Edit::Scale(
                (now * wanted).clamp(Vec3::new(0.02, 0.02, 0.38).min(now), Vec3::splat(50.0).max(now)) / now,
            )
        };
        let edit = match (self.tool, drag.handle.grip, self.selection.joint) {
            (Tool::Pose, Grip::Joint(_, joint), _) => Edit::Reach { joint: Some(joint), to, pole: None },
            (Tool::Pose, _, Some(joint)) => Edit::Turn { joint, rotation: rotation_at(joint) },
            (Tool::Bend, ..) => Edit::Bend(rotation_at(0)),
            (Tool::Rotate, ..) => Edit::Rotate(rotation_at(0)),
            (Tool::Twist, ..) => Edit::Twist(radians),
            (Tool::Move, ..) => Edit::MoveTo(to),
            (Tool::Scale, Grip::Along, _) => scaled(Vec3::ONE.with_z(drag.factor(&self.view))),
            (Tool::Scale, ..) => scaled(Vec3::splat(drag.factor(&self.view)).with_z(1.0)),
            _ => return,
        };
        let is_puppet = object.takes_limbs();
        let puppet = drag.start.puppet(rig);
        let edit = match edit {
            Edit::Turn { joint, rotation } if self.rules.limits => {
                Edit::Turn { joint, rotation: puppet.within_limits(&pose, id, joint, rotation) }
            }
            edit => edit,
        };
        if pose.apply(rig, id, edit).is_ok() {
            object.pose.set_limb(id, pose.limb(id));
        }
        if let Edit::Turn { joint, .. } = edit
            && is_puppet
        {
            object.pose = puppet.steadied(
                &drag.start.pose,
                &object.pose,
                Grasp::Joint(id, joint),
                self.rules,
                &pins_of(object),
            );
        }
    }

    fn turn_root(&self, drag: &Drag, object: &mut Object, radians: f32) {
        let axis = object.world_from_model().inverse().transform_vector3(drag.handle.axis);
        object.pose.root.turn(axis.normalize_or_zero() * radians);
        let puppet = drag.start.puppet(&drag.rig);
        object.pose =
            puppet.steadied(&drag.start.pose, &object.pose, Grasp::Root, self.rules, &pins_of(object));
    }

    /// The joint keeps its depth as far as it can while staying inside the mesh.
    fn drag_joint(&self, drag: &Drag, object: &mut Object) {
        let Grip::Joint(id, joint) = drag.handle.grip else { return };
        let target = drag.target(&self.view);
        let free = object.world_from_model().inverse().transform_point3(target);
        let at_rest = Object { pose: Pose::default(), ..object.clone() };
        let solids =
            self.picker.solids(&at_rest, &drag.rig, self.ray(self.view.project(target).unwrap_or(drag.last)));
        let inside = solids.iter().map(|solid| {
            let [enter, leave] = solid.rest;
            let share =
                (free - enter).dot(leave - enter) / enter.distance_squared(leave).max(f32::MIN_POSITIVE);
            enter.lerp(leave, share.clamp(0.2, 0.8))
        });
        let to = inside.min_by(|a, b| a.distance(free).total_cmp(&b.distance(free))).unwrap_or(free);
        change_with_twin(Arc::make_mut(&mut object.skeleton), id, drag.twin, |limb| {
            limb.joints.get_mut(joint).into_iter().for_each(|joint| *joint = to)
        });
    }

    fn drag_object(&self, drag: &Drag, object: &mut Object, radians: f32) {
        let (Handle { center, axis, .. }, placement) = (drag.handle.clone(), &mut object.placement);
        match drag.handle.grip {
            Grip::Arrow => placement.position += axis * drag.travel(&self.view, axis),
            Grip::Ring => placement.turn_about(center, Quat::from_axis_angle(axis, radians)),
            Grip::Across => placement.scale_about(center, drag.factor(&self.view)),
            _ => {
                let ray = self.ray(self.view.project(drag.target(&self.view)).unwrap_or(drag.last));
                let on_level = Some((center.y - ray.origin.y) / ray.direction.y)
                    .filter(|&far| far > 0.0 && ray.direction.y.abs() > 0.03);
                let on_ground = self.pick_along(ray, |other| other.id != drag.start.id && other.is_ground());
                let to = on_ground.map(|picked| picked.world).or(on_level.map(|far| ray.at(far)));
                placement.position += to.unwrap_or(drag.target(&self.view).with_y(center.y)) - center;
            }
        }
    }
}

fn pins_of(object: &Object) -> Vec<Pin> {
    object.pins.iter().copied().collect()
}

fn drag_puppet(drag: &mut Drag, view: &View, object: &mut Object) {
    let way = object.world_from_model().inverse().transform_vector3(drag.target(view) - drag.handle.center);
    if let Some(tug) = &mut drag.tug {
        object.pose = tug.to(&drag.start.puppet(&drag.rig), tug.origin() + way);
    }
}

fn drag_pull(drag: &Drag, view: &View, object: &mut Object, radians: f32) {
    let to_model = object.world_from_model().inverse();
    let Some(pull) = object.pose.pulls.last_mut() else { return };
    let axes = pull_frame(&drag.rig, &PosedBones::new(&drag.rig, &drag.shown_pose), pull).1;
    let at_rest = |vector: Vec3| {
        let vector = to_model.transform_vector3(vector);
        Some(axes.inverse() * vector).filter(|vector| vector.is_finite()).unwrap_or(vector)
    };
    match drag.handle.grip {
        Grip::Ring => pull.rotation += at_rest(drag.handle.axis).normalize_or_zero() * radians,
        Grip::Across => pull.factor = (pull.factor * drag.factor(view)).clamp(0.02, 50.0),
        _ => pull.by += at_rest(drag.target(view) - drag.handle.center),
    }
}
