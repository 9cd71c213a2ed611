//! Changes to a skeleton, and what each means for the poses that were made with it.

use super::{Command, Editor, Level};
use crate::mesh::{Plane, Surface};
use crate::rig::{LimbId, LimbPose, LimbSpec, Pin, RootPose, Skeleton, center_joints};
use crate::scene::Object;
use glam::Vec3;
use std::collections::BTreeSet;
use std::sync::Arc;

impl Editor {
    /// Changes the selected limb's name, joints, region or softness.
    pub fn change_limb(&mut self, change: impl FnOnce(&mut LimbSpec)) {
        let can_change = self.selected_object().is_some_and(|object| !object.has_own_rig());
        let Some(id) = self.selection.limb.filter(|_| can_change) else { return };
        let twin = self.mirrored_twin();
        self.change_object(|object| change_with_twin(Arc::make_mut(&mut object.skeleton), id, twin, change));
    }

    /// The limb that follows changes to the selected one's joints. One in the mirror plane follows itself.
    pub(super) fn mirrored_twin(&self) -> Option<LimbId> {
        self.selected_object()?.skeleton.exact_twin_of(self.selection.limb?).filter(|_| self.mirrors_edits)
    }

    /// Changes how the selected limb stands.
    pub fn change_limb_pose(&mut self, change: impl FnOnce(&mut LimbPose)) {
        let Some((id, _)) = self.selected_limb() else { return };
        self.stop_playing();
        self.change_object(|object| {
            let mut pose = object.pose.limb(id);
            change(&mut pose);
            object.pose.set_limb(id, pose);
        });
    }

    /// Sets how the selected object's root bone stands.
    pub fn change_root_pose(&mut self, root: RootPose) {
        self.stop_playing();
        self.change_object(|object| object.pose.root = root);
    }

    fn selected_spec(&self) -> Option<&LimbSpec> {
        self.selected_object()?.skeleton.limb(self.selection.limb?)
    }

    pub(super) fn parent_of_selected(&self) -> Option<LimbId> {
        let limbs = &self.selected_rig()?.limbs;
        Some(limbs[limbs[self.selected_limb()?.1].parent?].id)
    }

    pub(super) fn delete_limb(&mut self) {
        let Some(id) = self.selection.limb.take() else { return };
        self.change_object(|object| {
            Arc::make_mut(&mut object.skeleton).remove_limb(id);
            object.renumber_turns(|limb, joint| (limb != id).then_some(joint));
            object.change_every_pose(|pose| drop(pose.limbs.remove(&id)));
            object.change_every_clip(|clip| clip.keys.retain(|key| key.limb != Some(id)));
            object.pins.retain(|pin| pin.limb != id);
        });
    }

    /// Puts a joint between `after` and the next one, at a share of the way.
    pub(super) fn insert_joint(&mut self, after: usize, share: f32) {
        if let Some(count) =
            self.selected_spec().map(|limb| limb.joints.len()).filter(|&count| after + 1 < count)
        {
            self.renumber_joints(count + 1, |joint| Some(joint + usize::from(joint > after)));
            self.change_limb(|limb| {
                limb.joints.insert(after + 1, limb.joints[after].lerp(limb.joints[after + 1], share));
                limb.softness.insert(after + 1, limb.softness[after]);
            });
            self.selection.joint = Some(after + 1);
        }
    }

    pub(super) fn delete_joint(&mut self) {
        let count = self.selected_spec().map_or(0, |limb| limb.joints.len());
        let Some(gone) = self.selection.joint.take().filter(|&joint| joint < count) else { return };
        if count == 2 {
            return self.delete_limb();
        }
        self.renumber_joints(count - 1, |joint| (joint != gone).then(|| joint - usize::from(joint > gone)));
        self.change_limb(|limb| {
            limb.joints.remove(gone);
            limb.softness.remove(gone);
        });
    }

    /// `count` is how many joints the limb will have. The last of those is its tip, which does not turn.
    fn renumber_joints(&mut self, count: usize, number: impl Fn(usize) -> Option<usize>) {
        let limbs: BTreeSet<LimbId> = self.selection.limb.into_iter().chain(self.mirrored_twin()).collect();
        self.change_object(|object| {
            let turning = |limb: LimbId, joint: usize| match limbs.contains(&limb) {
                true => number(joint).filter(|&joint| joint + 1 < count),
                false => Some(joint),
            };
            object.renumber_turns(turning);
            let renumbered = |&pin: &Pin| match limbs.contains(&pin.limb) {
                true => number(pin.joint).map(|joint| Pin { joint, ..pin }),
                false => Some(pin),
            };
            object.pins = object.pins.iter().filter_map(renumbered).collect();
        });
    }

    /// Sends the selected joint to the middle of the next solid behind it.
    pub(super) fn step_joint(&mut self) {
        let stepped = || {
            let ((object, rig), joint) = (self.shown_selection()?, self.selection.joint?);
            let now = *self.selected_spec()?.joints.get(joint)?;
            let place = self.view.project(object.world_from_model().transform_point3(now))?;
            let solids = self.picker.solids(&object, &rig, self.ray(place));
            let middles: Vec<Vec3> =
                solids.iter().map(|solid| solid.rest[0].midpoint(solid.rest[1])).collect();
            let nearest = (0..middles.len())
                .min_by(|&a, &b| middles[a].distance(now).total_cmp(&middles[b].distance(now)))?;
            Some((joint, middles[(nearest + 1) % middles.len()]))
        };
        if let Some((joint, to)) = stepped() {
            self.change_limb(|limb| limb.joints[joint] = to);
        }
    }

    pub(super) fn center_selected_joints(&mut self) {
        let Some(rig) = self.selected_rig().cloned() else { return };
        self.change_limb(|limb| limb.joints = center_joints(rig.surface(), &limb.joints));
    }

    /// Finds the plane of symmetry, and then does one of the three mirror commands.
    pub(super) fn mirror(&mut self, command: Command) {
        let (Some(rig), Some(object)) = (self.selected_rig().cloned(), self.selected_object().cloned())
        else {
            return;
        };
        let (limb, searched, skeleton) = (self.selection.limb, rig.clone(), object.skeleton.clone());
        self.spawn(
            "Mirroring".into(),
            move || Ok(skeleton.mirror_plane(searched.surface())),
            move |editor, plane| {
                if editor
                    .selected_object()
                    .is_none_or(|now| (now.id, &now.shape) != (object.id, &object.shape))
                {
                    return;
                }
                match limb.filter(|_| command != Command::MirrorPose) {
                    Some(limb) => editor.mirror_limb(limb, rig.surface(), plane, command),
                    None => editor.change_object(|object| object.flip(&rig, plane)),
                }
            },
        );
    }

    /// Makes sure that `limb` has a twin, and then selects that or gives it the limb's pose.
    fn mirror_limb(&mut self, limb: LimbId, surface: &Surface, plane: Plane, command: Command) {
        let Some(mut skeleton) = self.selected_object().map(|object| Skeleton::clone(&object.skeleton))
        else {
            return;
        };
        let known = skeleton.twin_of(limb, plane);
        let can_add = skeleton.own.is_none();
        let Some(twin) = known.or_else(|| can_add.then(|| skeleton.mirror_limb(limb, surface, plane))?)
        else {
            let text =
                "The model has nothing like this limb on its other side. Click the other one in instead.";
            return self.tell(Level::Warning, text);
        };
        if command == Command::MirrorLimb && known == Some(limb) {
            return self.tell(
                Level::Warning,
                "This limb lies in the middle of the model, so it is its own mirror image.",
            );
        } else if command == Command::MirrorLimb && known.is_some() {
            return self
                .tell(Level::Warning, "There is already a limb where this one's mirror image would be.");
        }
        self.change_object(|object| {
            object.skeleton = Arc::new(skeleton);
            if command == Command::CopyToTwin {
                object.pose.set_limb(twin, object.pose.limb(limb).mirrored(plane));
            }
        });
        if command == Command::MirrorLimb {
            (self.selection.limb, self.selection.joint) = (Some(twin), None);
        }
    }
}

/// Changes a limb, and gives its `twin` the mirror image of its joints.
pub(super) fn change_with_twin(
    skeleton: &mut Skeleton,
    id: LimbId,
    twin: Option<LimbId>,
    change: impl FnOnce(&mut LimbSpec),
) {
    let plane = skeleton.body.map(|body| body.mirror());
    let Some(limb) = skeleton.limb_mut(id) else { return };
    let before = limb.clone();
    change(limb);
    let changed = limb.clone();
    let (Some(twin), Some(plane)) = (twin.and_then(|twin| skeleton.limb_mut(twin)), plane) else { return };
    if changed.joints != before.joints {
        let image = |&joint: &Vec3| {
            if twin.id == id { joint.midpoint(plane.mirror(joint)) } else { plane.mirror(joint) }
        };
        twin.joints = changed.joints.iter().map(image).collect();
    }
    if changed.softness != before.softness {
        twin.softness = changed.softness;
    }
}

/// What replacing an object's limbs may cost: its own rig, or its clips.
pub(super) const LOSSES: [&str; 2] = [
    "The model's own rig went, and all clips with it. Undo brings them back.",
    "The clips went with the old limbs. Undo brings both back.",
];

/// What to tell the user if the object's limbs are replaced.
pub(super) fn lost_with_limbs(object: &Object) -> Option<&'static str> {
    match object.has_own_rig() {
        true => Some(LOSSES[0]),
        false => object.clips().next().map(|_| LOSSES[1]),
    }
}
