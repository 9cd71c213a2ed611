//! An object as a whole figure: finding its limbs, and handing it to the solver.

use super::{Axis, Object};
use crate::Result;
use crate::error::bail;
use crate::mesh::Plane;
use crate::rig::{BodyKind, Hints, Pin, Pose, Puppet, Rig, Role, Skeleton, find_limbs};
use glam::{Quat, Vec3};
use std::sync::Arc;

/// A figure's up is an axis if it is within this cosine of it.
const UPRIGHT: f32 = 0.95;

impl Object {
    /// The direction, in its own coordinates, that its convention takes to this one of the world.
    fn own_direction(&self, world: Vec3) -> Vec3 {
        self.convention.world_from_model().inverse().transform_vector3(world).normalize()
    }

    /// What its file's customs suggest of how it stands.
    pub fn hints(&self) -> Hints {
        Hints {
            usual_up: self.own_direction(Vec3::Y),
            usual_forward: self.own_direction(Vec3::Z),
            ..Hints::default()
        }
    }

    /// Gives it the limbs that are found in its `rig`, in place of any that it has and of their poses and pins.
    /// If the figure's up is another axis than its file's, that becomes the up axis.
    pub fn find_limbs(&mut self, rig: &Rig, hints: &Hints) -> Result<()> {
        if !self.takes_limbs() || rig.mesh.is_cloud() {
            bail!("{} takes no limbs", self.name);
        }
        // Parts that are hidden or removed have no say.
        let skeleton = find_limbs(rig.surface(), hints)?;
        let up = skeleton.body.filter(|body| body.kind != BodyKind::Hand).map(|body| body.up);
        let axes = [Axis::X, Axis::Y, Axis::Z].into_iter().zip(Vec3::AXES);
        if let Some((axis, _)) =
            axes.into_iter().find(|&(_, axis)| up.is_some_and(|up| up.dot(axis) > UPRIGHT))
            && self.model().is_some()
        {
            self.convention.up = axis;
        }
        self.replace_skeleton(Skeleton { rigid: self.skeleton.rigid.clone(), ..skeleton });
        Ok(())
    }

    /// Gives it other limbs. Of its poses and clips only the pulls stay, as those need none.
    pub fn replace_skeleton(&mut self, skeleton: Skeleton) {
        self.skeleton = Arc::new(skeleton);
        self.retain_clips(|clip| clip.base.is_none());
        self.change_every_pose(|pose| {
            *pose = Pose { pulls: std::mem::take(&mut pose.pulls), ..Pose::default() }
        });
        self.retain_clips(|clip| {
            Arc::make_mut(clip).keys.retain(|key| !key.pose.is_rest());
            !clip.keys.is_empty()
        });
        self.pins.clear();
    }

    /// Turns its placement so that its figure stands upright, if it does not.
    pub fn stand_up(&mut self) {
        let Some(body) = self.skeleton.body.filter(|body| body.kind != BodyKind::Hand) else { return };
        let up = self.world_from_model().transform_vector3(body.up).normalize();
        if up.y < UPRIGHT {
            let center = self.world_from_model().transform_point3(body.center);
            self.placement.turn_about(center, Quat::from_rotation_arc(up, Vec3::Y));
        }
    }

    /// What was found in it, in words: "a person, with 6 limbs and 10 fingers".
    pub fn describe_figure(&self) -> String {
        let skeleton = &self.skeleton;
        let limbs = || skeleton.limbs.iter().filter(|limb| !skeleton.is_minor(limb.id));
        let digits = limbs().filter(|limb| skeleton.role_of(limb.id).is_some_and(Role::is_digit)).count();
        let noun = self.skeleton.body.map_or("a figure", |body| body.kind.noun());
        match (limbs().count() - digits, digits) {
            (others, 0) => format!("{noun}, with {others} limbs"),
            (1, _) => format!("{noun}, with {digits} fingers"),
            (others, _) => format!("{noun}, with {others} limbs and {digits} fingers"),
        }
    }

    /// Exchanges left and right in its pose and its pins. `plane` is the skeleton's mirror plane.
    pub fn flip(&mut self, rig: &Rig, plane: Plane) {
        self.pose =
            self.puppet(rig).flipped(&self.pose).unwrap_or_else(|| self.pose.mirrored(&self.skeleton, plane));
        let across =
            |&pin: &Pin| Pin { limb: self.skeleton.twin_of(pin.limb, plane).unwrap_or(pin.limb), ..pin };
        self.pins = self.pins.iter().map(across).collect();
    }

    /// Its `rig`, ready to be posed as a body.
    pub fn puppet<'a>(&'a self, rig: &'a Rig) -> Puppet<'a> {
        Puppet::new(rig, &self.skeleton, self.world_from_model().inverse().transform_vector3(Vec3::Y))
    }
}
