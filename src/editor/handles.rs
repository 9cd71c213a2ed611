//! The handles that the tool in hand offers, as figures in the picture.

use super::{Editor, Tool};
use crate::rig::{Influence, LimbId, PosedBones, Pull, Rig, Role, Share, Side};
use crate::scene::{Object, View};
use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};

/// The radius of a ring, and the length of an arrow, in points.
pub const RING_RADIUS: f32 = 52.0;
/// A finger has handles from this length on, in points.
const SMALLEST_FINGER: f32 = 60.0;
/// How near the pointer has to come, in points.
const REACH: f32 = 9.0;

/// A shape in the picture, in points.
#[derive(Clone, Debug, PartialEq)]
pub enum Figure {
    /// A disc with this centre and radius.
    Dot(Vec2, f32),
    /// A small square.
    Square(Vec2),
    /// A diamond, as wide as a large dot.
    Diamond(Vec2),
    /// A line through points.
    Line(Vec<Vec2>),
    /// An arrow from the first point to the second.
    Arrow(Vec2, Vec2),
}

/// What a figure stands for, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    /// A limb that is not selected.
    Limb,
    /// The same on a figure's right, to tell it from its twin.
    RightLimb,
    /// What is selected.
    Selected,
    /// One of three axes.
    Axis(usize),
    /// What stays where it is: a pinned joint, or a planted foot.
    Pin,
    /// The line of sight, an outline or a preview.
    Guide,
}

/// What a handle takes hold of. The tool decides what happens to that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grip {
    Joint(LimbId, usize),
    /// From this joint to the next.
    Bone(LimbId, usize),
    /// The root bone, which moves the whole figure.
    Root,
    Ring,
    Arrow,
    Along,
    Across,
    /// The object, or the last pull.
    Center,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Handle {
    pub grip: Grip,
    /// In the world: where it is, or what it turns or scales about.
    pub center: Vec3,
    pub axis: Vec3,
    pub figure: Figure,
    pub ink: Ink,
}

impl Handle {
    /// How far off `place` is. Small targets count as nearer, so that a ring does not hide a dot.
    fn distance(&self, place: Vec2) -> f32 {
        let to_segment = |a: Vec2, b: Vec2| place.distance(a.lerp(b, share_along(a, b, place)));
        match &self.figure {
            Figure::Dot(at, radius) => at.distance(place) - radius,
            Figure::Square(at) => at.distance(place) - 6.0,
            // It gives way to a joint that lies on it, and can be taken by its corners.
            Figure::Diamond(at) => (at.distance(place) - 8.0).max(0.0),
            Figure::Arrow(from, to) => to_segment(*from, *to) + 1.0,
            Figure::Line(points) => {
                let nearest =
                    points.windows(2).map(|pair| to_segment(pair[0], pair[1])).fold(f32::INFINITY, f32::min);
                nearest + if self.grip == Grip::Ring { 2.0 } else { 5.0 }
            }
        }
    }
}

/// How far from `a` to `b` the place nearest to `place` is, from 0 to 1.
pub fn share_along(a: Vec2, b: Vec2, place: Vec2) -> f32 {
    ((place - a).dot(b - a) / a.distance_squared(b).max(1e-6)).clamp(0.0, 1.0)
}

/// Where a pull's grip is in the posed model, and the axes that its vectors ride on there.
pub fn pull_frame(rig: &Rig, bones: &PosedBones, pull: &Pull) -> (Vec3, Mat3) {
    let influences =
        rig.surface().nearest_point(pull.at).map_or(&[][..], |point| rig.skin.influences_of(point as usize));
    let shares: Vec<Share> = influences.iter().map(Influence::share).collect();
    let place = pull.at + pull.by;
    let motion = if shares.is_empty() { Affine3A::IDENTITY } else { bones.motion(rig, &shares, place) };
    (motion.transform_point3(place), motion.matrix3.into())
}

struct Handles<'a> {
    view: &'a View,
    list: Vec<Handle>,
}

impl Handles<'_> {
    fn add(
        &mut self,
        grip: Grip,
        center: Vec3,
        axis: Vec3,
        ink: Ink,
        figure: impl FnOnce(Vec2) -> Option<Figure>,
    ) {
        let figure = self.view.project(center).and_then(figure);
        self.list.extend(figure.map(|figure| Handle { grip, center, axis, figure, ink }));
    }

    /// Where the point is seen that lies `radii` ring radii from `center`.
    fn beside(view: &View, center: Vec3, radii: Vec3) -> Option<Vec2> {
        view.project(center + radii * (RING_RADIUS * view.scale_at(center)))
    }

    fn ring(&mut self, center: Vec3, axis: Vec3, size: f32, ink: Ink) {
        let (view, (u, v)) = (self.view, axis.any_orthonormal_pair());
        let toward = (-view.forward()).reject_from_normalized(axis);
        // A ring that is seen from the side shows only its near half, so that three do not tangle.
        let (middle, span) = if toward.length() > 0.5 {
            (toward.dot(v).atan2(toward.dot(u)), 1.8)
        } else {
            (0.0, std::f32::consts::PI)
        };
        let point = |step: i32| {
            let (sin, cos) = (middle + span * step as f32 / 24.0).sin_cos();
            Self::beside(view, center, (u * cos + v * sin) * size)
        };
        self.add(Grip::Ring, center, axis, ink, |_| {
            (-24..=24).map(point).collect::<Option<_>>().map(Figure::Line)
        });
    }

    fn rings(&mut self, center: Vec3, axes: Quat) {
        (0..3).for_each(|nth| self.ring(center, (axes * Vec3::AXES[nth]).normalize(), 0.8, Ink::Axis(nth)));
        self.ring(center, -self.view.forward(), 1.05, Ink::Guide);
    }

    fn square(&mut self, grip: Grip, center: Vec3, axis: Vec3, radii: f32, ink: Ink) {
        let at = Self::beside(self.view, center, axis * radii);
        self.add(grip, center, axis, ink, |from| Some(Figure::Line(vec![from, at?])));
        self.add(grip, center, axis, ink, |_| at.map(Figure::Square));
    }

    fn limb(
        &mut self,
        object: &Object,
        id: LimbId,
        joints: &[Vec3],
        selected: Option<Option<usize>>,
        tips_only: bool,
    ) {
        let view = self.view;
        let ink = match object.skeleton.limb(id).and_then(|limb| Side::named(&limb.name)) {
            _ if selected.is_some() => Ink::Selected,
            Some(Side::Right) => Ink::RightLimb,
            _ => Ink::Limb,
        };
        for (joint, pair) in joints.windows(2).enumerate() {
            self.add(Grip::Bone(id, joint), pair[0], Vec3::ZERO, ink, |from| {
                Some(Figure::Line(vec![from, view.project(pair[1])?]))
            });
        }
        for (joint, &at) in joints.iter().enumerate().skip(if tips_only { joints.len() - 1 } else { 0 }) {
            let radius = if joint + 1 == joints.len() || selected == Some(Some(joint)) { 6.5 } else { 4.5 };
            self.add(Grip::Joint(id, joint), at, Vec3::ZERO, ink, |place| Some(Figure::Dot(place, radius)));
        }
    }
}

impl Editor {
    pub(super) fn handles(&self) -> Vec<Handle> {
        let mut handles = Handles { view: &self.view, list: Vec::new() };
        let shown = self.shown_selection().filter(|_| !self.comparing && !self.timeline.playing);
        let (Some((object, rig)), Some(wanted)) = (shown, self.selected_object()) else { return Vec::new() };
        let (to_world, right) = (object.world_from_model(), self.view.camera.rotation() * Vec3::X);
        let dot = |place| Some(Figure::Dot(place, 6.5));
        match self.tool {
            Tool::Place => {
                let (view, center) = (&self.view, self.foot(&object, &rig));
                for (nth, axis) in Vec3::AXES.into_iter().enumerate() {
                    let [from, to] = [0.35, 1.7].map(|radii| Handles::beside(view, center, axis * radii));
                    handles
                        .add(Grip::Arrow, center, axis, Ink::Axis(nth), |_| Some(Figure::Arrow(from?, to?)));
                    handles.ring(center, axis, 1.1, Ink::Axis(nth));
                }
                handles.square(Grip::Across, center, (Vec3::Y - right).normalize(), 1.7, Ink::Guide);
                handles.add(Grip::Center, center, Vec3::Y, Ink::Selected, dot);
            }
            Tool::Pull => {
                if let Some(pull) = object.pose.pulls.last() {
                    let center = to_world
                        .transform_point3(pull_frame(&rig, &PosedBones::new(&rig, &object.pose), pull).0);
                    handles.ring(center, -self.view.forward(), 0.6, Ink::Guide);
                    handles.square(Grip::Across, center, right, 0.95, Ink::Axis(0));
                    handles.add(Grip::Center, center, Vec3::ZERO, Ink::Selected, dot);
                }
            }
            Tool::EditJoints | Tool::Region => {
                for limb in &wanted.skeleton.limbs {
                    let joints: Vec<Vec3> =
                        limb.joints.iter().map(|&joint| to_world.transform_point3(joint)).collect();
                    if self.is_too_small(wanted, limb.id, &joints) {
                        continue;
                    }
                    handles.limb(
                        wanted,
                        limb.id,
                        &joints,
                        self.joint_if_selected(limb.id),
                        self.tool == Tool::Region,
                    );
                }
            }
            _ => self.add_posing_handles(&mut handles, &object, &rig),
        }
        handles.list
    }

    /// Whether a limb is a finger or a lesser bone whose dots would only crowd the others. Zooming in or selecting it
    /// shows them.
    fn is_too_small(&self, object: &Object, limb: LimbId, joints: &[Vec3]) -> bool {
        let skeleton = &object.skeleton;
        let is_lesser = skeleton.is_minor(limb) && skeleton.body.is_some();
        let length: f32 = joints.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let is_small = length < SMALLEST_FINGER * self.view.scale_at(joints[0]);
        self.selection.limb != Some(limb)
            && (skeleton.is_unobtrusive(limb)
                || is_small && (is_lesser || skeleton.role_of(limb).is_some_and(Role::is_digit)))
    }

    fn joint_if_selected(&self, limb: LimbId) -> Option<Option<usize>> {
        (self.selection.limb == Some(limb)).then_some(self.selection.joint)
    }

    fn add_posing_handles(&self, handles: &mut Handles, object: &Object, rig: &Rig) {
        let (bones, to_world) = (PosedBones::new(rig, &object.pose), object.world_from_model());
        let at = |index: usize, joint: usize| to_world.transform_point3(bones.joint(rig, index, joint).0);
        let selected = self.selected_limb();
        // A plant has thousands of limbs, so only the selected one shows.
        let shown = if object.brings_limbs() {
            selected.map_or(0..0, |(_, index)| index..index + 1)
        } else {
            0..rig.limbs.len()
        };
        if self.tool == Tool::Pose && object.takes_limbs() && !rig.limbs.is_empty() {
            self.add_root_handles(handles, object, rig);
        }
        for index in shown.filter(|&index| !rig.limbs[index].is_fixed) {
            let (id, count) = (rig.limbs[index].id, rig.limbs[index].joints.len());
            let joints: Vec<Vec3> = (0..count).map(|joint| at(index, joint)).collect();
            if self.is_too_small(object, id, &joints) {
                continue;
            }
            handles.limb(
                object,
                id,
                &joints,
                self.joint_if_selected(id),
                !matches!(self.tool, Tool::Pose | Tool::AddLimb),
            );
        }
        let Some((id, index)) = selected else { return };
        let (line, upright) = (rig.center_line(index).0, to_world.to_scale_rotation_translation().1);
        let tip = line.len() - 1;
        let axes = |joint: usize| {
            let own = object.pose.limb(id).turns.get(&joint).copied().unwrap_or_default();
            upright * bones.joint(rig, index, joint).1 * own * line[joint].frame
        };
        let along = (axes(tip) * Vec3::Z).normalize();
        match (self.tool, self.selection.joint) {
            (Tool::Pose, Some(joint)) if joint < tip => {
                match object.puppet(rig).hinge(id, joint).filter(|_| self.rules.limits) {
                    Some(hinge) => {
                        let axis = upright * bones.joint(rig, index, joint).1 * hinge.axis;
                        handles.ring(at(index, joint), axis.normalize(), 0.7, Ink::Axis(0))
                    }
                    None => handles.rings(at(index, joint), axes(joint)),
                }
            }
            (Tool::Bend | Tool::Rotate, _) => handles.rings(at(index, 0), upright),
            (Tool::Twist, _) => handles.ring(at(index, tip), along, 0.9, Ink::Axis(2)),
            (Tool::Scale, _) => {
                handles.square(Grip::Along, at(index, tip), along, 0.9, Ink::Axis(2));
                let across = along.cross(self.view.forward()).normalize_or(along.any_orthonormal_vector());
                handles.square(Grip::Across, at(index, tip), across, 0.9, Ink::Axis(0));
            }
            _ => {}
        }
    }

    fn add_root_handles(&self, handles: &mut Handles, object: &Object, rig: &Rig) {
        let to_world = object.world_from_model();
        let center = to_world.transform_point3(rig.root() + object.pose.root.shift);
        let ink = if self.is_root_selected() { Ink::Selected } else { Ink::Limb };
        handles.add(Grip::Root, center, Vec3::ZERO, ink, |place| Some(Figure::Diamond(place)));
        if self.is_root_selected() {
            let upright = to_world.to_scale_rotation_translation().1;
            handles.rings(center, upright * Quat::from_scaled_axis(object.pose.root.rotation));
        }
    }

    /// The handle under `place`. The tools that take clicks on the surface offer none.
    pub(super) fn handle_at(&self, place: Vec2) -> Option<Handle> {
        let handles =
            if matches!(self.tool, Tool::AddLimb | Tool::Region) { Vec::new() } else { self.handles() };
        let near =
            handles.into_iter().map(|handle| (handle.distance(place), handle)).filter(|near| near.0 < REACH);
        let near: Vec<(f32, Handle)> = near.collect();
        let least = near.iter().map(|near| near.0).reduce(f32::min)?;
        // Of dots that lie on each other: the pelvis before the roots that it carries, and then the nearest to the eye.
        let rank = |(distance, handle): &(f32, Handle)| {
            let is_under_pointer =
                *distance == least || *distance <= 0.0 && matches!(handle.grip, Grip::Joint(..) | Grip::Root);
            let precedence = match handle.grip {
                Grip::Joint(limb, _) if self.tool != Tool::Pose && self.selection.limb == Some(limb) => 0,
                Grip::Joint(_, 0) if self.tool == Tool::Pose => 3,
                Grip::Root => 2,
                _ => 1,
            };
            (!is_under_pointer, precedence, self.view.forward().dot(handle.center))
        };
        let best =
            near.iter().min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
        best.map(|(_, handle)| handle.clone())
    }
}
