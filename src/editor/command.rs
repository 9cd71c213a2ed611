//! Everything that a key, a menu or a button can ask for with no further words.

use super::history::History;
use super::{Editor, Level, Tool};
use crate::motion::Pace;
use crate::rig::Pose;
use crate::scene::{Axis, Scene, Stage};
use glam::{Vec2, Vec3};

/// One action; at most one undo step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    /// Takes back the last step.
    Undo,
    /// Makes it again.
    Redo,
    /// Gives up the drag; or else the clicks so far, the tool, or the selection.
    Cancel,
    /// Finishes a limb or a polygon.
    Confirm,
    /// Drops the last click; or else the joint, limb, part or object that the tool is about.
    Delete,
    /// Takes up a tool.
    Use(Tool),
    /// Fits the view to everything.
    Frame,
    /// Fits it to the selected object.
    FrameSelected,
    /// Looks from an azimuth and an elevation, in degrees.
    LookFrom(f32, f32),
    /// Switches between perspective and parallel lines of sight.
    ToggleOrthographic,
    /// Takes the next axis as the object's up.
    NextUpAxis,
    /// Multiplies the reach of the next pull.
    ResizePull(f32),
    /// Sends the last click, or the selected joint, to the next solid along the line of sight.
    NextSolid,
    /// Moves the limb's joints to the middle of the mesh.
    CenterJoints,
    /// Finds all the selected object's limbs.
    FindLimbs,
    /// Gives it the ready pose of this name.
    TakePose(&'static str),
    /// Pins the selected joint, or frees it.
    TogglePin,
    /// Selects the limb that carries this one.
    SelectParent,
    /// Removes the selected limb.
    DeleteLimb,
    /// Adds the selected limb's mirror image.
    MirrorLimb,
    /// Gives the selected limb's pose to its twin.
    CopyToTwin,
    /// Exchanges left and right in the whole pose.
    MirrorPose,
    /// Straightens the selected joint.
    ResetJoint,
    /// Puts the selected limb, or the root, at rest.
    ResetLimb,
    /// Puts the whole object at rest.
    ResetPose,
    /// Copies the selected object, beside it.
    Duplicate,
    /// Removes the selected object.
    DeleteObject,
    /// Hides the selected parts, or shows them again.
    ToggleParts,
    /// Hides all but those.
    ShowOnlyParts,
    /// Shows the hidden parts of the selected object.
    ShowAllParts,
    /// Removes the selected parts.
    DeleteParts,
    /// Stands the selected object on whatever is under it.
    Ground,
    /// Stores the pose at the play head.
    SetKey,
    /// Removes the selected keys, or else those at the play head.
    RemoveKey,
    /// Copies those.
    CopyKeys,
    /// Puts them in again, from the play head on.
    PasteKeys,
    /// Starts or stops the clip.
    Play,
    /// Starts a clip of keys with the pose that is shown.
    NewClip,
    /// Adds a loop that is worked out from the limbs.
    AddGait(Pace),
    /// Copies the clip that is shown.
    DuplicateClip,
    /// Removes it.
    DeleteClip,
}

impl Editor {
    /// Whether `command` would do anything now.
    pub fn can(&self, command: Command) -> bool {
        use Command::*;
        let object = self.selected_object();
        let takes_limbs = object.is_some_and(|object| object.takes_limbs());
        let can_change_limbs = takes_limbs && object.is_some_and(|object| !object.has_own_rig());
        let limb = self.selected_limb().map(|(id, _)| id);
        let pose = object.zip(limb).and_then(|(object, limb)| object.pose.limbs.get(&limb));
        match command {
            Cancel => true,
            _ if self.is_dragging() => false,
            Undo => self.history.can_undo() || !self.clicks.is_empty(),
            Redo => self.history.can_redo(),
            Confirm => self.clicks.len() >= if self.tool == Tool::Region { 3 } else { 2 },
            Use(Tool::AddLimb) => self.scene.objects.iter().any(|object| object.takes_limbs()),
            Use(Tool::EditJoints | Tool::Region) => {
                can_change_limbs && object.is_some_and(|object| !object.skeleton.limbs.is_empty())
            }
            Use(Tool::Explore) => object.is_some_and(|object| object.is_explorable()),
            Use(_) | Frame | LookFrom(..) | ToggleOrthographic | ResizePull(_) => true,
            NextSolid => {
                !self.clicks.is_empty() || self.tool == Tool::EditJoints && self.selection.joint.is_some()
            }
            SelectParent => self.parent_of_selected().is_some(),
            CenterJoints | DeleteLimb | MirrorLimb => can_change_limbs && limb.is_some(),
            CopyToTwin => takes_limbs && limb.is_some(),
            MirrorPose => takes_limbs,
            FindLimbs => takes_limbs && self.selected_rig().is_some_and(|rig| !rig.mesh.is_cloud()),
            TakePose(name) => self.ready_poses().contains(&name),
            TogglePin => self.selected_pin().is_some(),
            ToggleParts | ShowOnlyParts | DeleteParts => !self.selected_parts().is_empty(),
            ShowAllParts => object.is_some_and(|object| !object.omitted.hidden.is_empty()),
            ResetJoint => {
                pose.zip(self.selection.joint).is_some_and(|(pose, joint)| pose.turns.contains_key(&joint))
            }
            ResetLimb if self.is_root_selected() => {
                object.is_some_and(|object| object.pose.root != Default::default())
            }
            ResetLimb => pose.is_some(),
            ResetPose => object.is_some_and(|object| !object.pose.is_rest()),
            RemoveKey | CopyKeys => !self.keys_in_hand().is_empty(),
            PasteKeys => self.can_paste_keys(),
            Play => {
                self.timeline.playing || self.keys_duration() > 0.0 || self.clip_to_start_with().is_some()
            }
            AddGait(_) => {
                object.and_then(|object| object.skeleton.body).is_some_and(|body| body.kind.has_legs())
            }
            DuplicateClip | DeleteClip => object.is_some_and(|object| object.shown_clip().is_some()),
            Delete | FrameSelected | NextUpAxis | Duplicate | DeleteObject | Ground | SetKey | NewClip => {
                object.is_some()
            }
        }
    }

    /// Does `command`, if it can be done.
    pub fn run(&mut self, command: Command) {
        use Command::*;
        if !self.can(command) {
            return;
        }
        self.end_step();
        if matches!(command, Undo | Redo | MirrorPose | CopyToTwin | ResetPose) {
            self.stop_playing();
        }
        let selection = self.selection;
        match command {
            Undo | Delete if self.clicks.pop().is_some() => {}
            Undo => self.go_through_history(History::undo),
            Redo => self.go_through_history(History::redo),
            Cancel => self.cancel(),
            Confirm if self.tool == Tool::Region => self.close_polygon(),
            Confirm => self.make_limb(),
            Delete if !self.selected_keys().is_empty() => self.remove_keys(),
            Delete
                if self.tool == Tool::Pose
                    && !self.keys_in_hand().is_empty()
                    && self.selected_parts().is_empty() =>
            {
                self.remove_keys()
            }
            Delete => match self.tool {
                Tool::AddLimb | Tool::Region => {}
                Tool::Pull => self
                    .change_object(|object| object.pose.pulls.truncate(object.pose.pulls.len().max(1) - 1)),
                Tool::EditJoints if selection.joint.is_some() => self.delete_joint(),
                Tool::Place => self.run(DeleteObject),
                _ if !self.selected_parts().is_empty() => self.run(DeleteParts),
                _ => self.run(DeleteLimb),
            },
            Use(tool) => self.use_tool(tool),
            Frame => self.frame_all(),
            FrameSelected => {
                let alone =
                    Scene { objects: self.shown_selection().map(|(object, _)| object).into_iter().collect() };
                self.frame(&self.stage.reused(&alone).unwrap_or_default());
            }
            LookFrom(azimuth, elevation) => {
                (self.view.camera.azimuth, self.view.camera.elevation) = (azimuth, elevation);
                self.frame_all();
            }
            ToggleOrthographic => self.view.camera.orthographic ^= true,
            NextUpAxis => self.next_up_axis(),
            ResizePull(factor) => self.pull_radius = (self.pull_radius * factor).clamp(8.0, 600.0),
            NextSolid if self.clicks.is_empty() => self.step_joint(),
            NextSolid => self.clicks.last_mut().into_iter().for_each(super::chain::Click::step),
            CenterJoints => self.center_selected_joints(),
            SelectParent => (self.selection.limb, self.selection.joint) = (self.parent_of_selected(), None),
            FindLimbs => self.find_limbs(None),
            TakePose(name) => self.take_ready_pose(name),
            TogglePin => self.toggle_pin(),
            DeleteLimb => self.delete_limb(),
            MirrorLimb | CopyToTwin => self.mirror(command),
            MirrorPose => {
                self.leave_base();
                self.mirror(command)
            }
            ResetJoint => {
                self.change_limb_pose(|pose| pose.turns.retain(|&joint, _| Some(joint) != selection.joint))
            }
            ResetLimb if self.is_root_selected() => self.reset_root(),
            ResetLimb => self.change_limb_pose(|pose| *pose = Default::default()),
            ResetPose => {
                self.leave_base();
                self.change_object(|object| object.pose = Pose { wind: object.pose.wind, ..Pose::default() })
            }
            Duplicate => self.duplicate(),
            DeleteObject => self.delete_object(),
            ToggleParts => self.show_parts(self.selected_parts(), self.are_selected_parts_hidden()),
            ShowOnlyParts => self.show_only_selected_parts(),
            ShowAllParts => self.show_all_parts(),
            DeleteParts => self.delete_parts(),
            Ground => self.ground_selected(),
            SetKey => self.set_key(),
            RemoveKey => self.remove_keys(),
            CopyKeys => self.copy_keys(),
            PasteKeys => self.paste_keys(),
            NewClip => {
                self.add_empty_clip();
                self.set_key();
            }
            AddGait(pace) => self.add_gait(pace),
            DuplicateClip => self.duplicate_clip(),
            DeleteClip => self.delete_clip(),
            Play => self.toggle_playing(),
        }
        self.catch_up(Default::default());
        self.end_step();
        if !self.can(Use(self.tool)) && !self.is_dragging() {
            self.use_tool(Tool::Pose);
        }
    }

    pub(super) fn use_tool(&mut self, tool: Tool) {
        self.clicks.clear();
        self.tool = tool;
        self.keying.deselect();
        if tool == Tool::AddLimb && self.selected_object().is_some_and(|object| object.has_own_rig()) {
            self.tell(
                Level::Done,
                "A new limb would take the place of the model's own rig and clips. Esc keeps those.",
            );
        }
        self.parts = Default::default();
        match tool {
            Tool::AddLimb | Tool::Pull | Tool::Place | Tool::Explore => {
                (self.selection.limb, self.selection.joint) = (None, None)
            }
            Tool::Pose => {}
            _ if self.selected_limb().is_some() => {}
            // These tools show nothing without a limb.
            _ => {
                self.selection.limb =
                    self.selected_object().and_then(|object| Some(object.skeleton.limbs.last()?.id))
            }
        }
    }

    fn cancel(&mut self) {
        if self.gesture.take().is_some() {
            self.go_through_history(|history, _| history.cancel());
        } else if self.tool == Tool::Region && !self.clicks.is_empty() {
            self.clicks.clear();
        } else if self.tool != Tool::Pose {
            self.use_tool(Tool::Pose);
        } else {
            self.parts = Default::default();
            (self.selection.limb, self.selection.joint) = (None, None);
        }
    }

    fn next_up_axis(&mut self) {
        self.clicks.clear();
        self.change_object(|object| {
            object.convention.up = match object.convention.up {
                Axis::Y => Axis::Z,
                Axis::Z => Axis::X,
                Axis::X => Axis::Y,
            }
        });
        self.frame_all();
    }

    pub(super) fn frame_all(&mut self) {
        self.frame(&self.shown());
    }

    fn frame(&mut self, stage: &Stage) {
        self.frame_points(&stage.outline());
    }

    pub(super) fn frame_points(&mut self, points: &[Vec3]) {
        self.pivot = None;
        self.view.camera.frame(points, self.view.size.x / self.view.size.y);
    }

    pub(super) fn are_in_view(&self, points: &[Vec3]) -> bool {
        let is_seen = |place: Vec2| (place.cmpge(Vec2::ZERO) & place.cmple(self.view.size)).all();
        points.iter().all(|&point| self.view.project(point).is_some_and(is_seen))
    }
}
