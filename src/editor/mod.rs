//! The editor, with no window and no GPU: commands and pointer events in, a stage and an overlay out.
//!
//! It holds two scenes. The *wanted* one changes at once. The *stage* follows it, at once if only
//! poses changed, and otherwise when another thread has bound or grown what it needs.

mod chain;
mod clips;
mod command;
mod drag;
mod explore;
mod figure;
mod files;
mod generated;
mod handles;
mod history;
mod jobs;
mod keying;
mod limbs;
mod objects;
mod overlay;
mod parts;
mod pick;
mod pointer;
mod recovery;
mod region;
mod timeline;
mod tool;

pub use clips::Offer;
pub use command::Command;
pub use figure::Correction;
pub use handles::{Figure, Ink};
pub use keying::KeyPlace;
pub use overlay::Mark;
pub use parts::ListedPart;
pub use pointer::{Button, Keys};
pub use recovery::Recovery;
pub use region::{Effect, Marking, Outline};
pub use timeline::Timeline;
pub use tool::Tool;

use crate::rig::{LimbId, Pose, Rig, Rules};
use crate::scene::{Camera, Object, ObjectId, Scene, Stage, View};
use glam::{Vec2, Vec3};
use std::path::PathBuf;
use std::sync::Arc;

/// One open piece of work, and the state of the user's hands on it.
pub struct Editor {
    /// The camera, and the viewport's size in points.
    pub view: View,
    /// What the next action concerns.
    pub selection: Selection,
    /// How the region tool selects.
    pub marking: Marking,
    /// How far the next pull is felt, in points.
    pub pull_radius: f32,
    /// Whether angles go in steps. Holding Ctrl does the opposite.
    pub snap: bool,
    /// What holds while a figure is dragged.
    pub rules: Rules,
    /// Whether a change to a joint is made to its mirror image too, in a symmetric figure.
    pub mirrors_edits: bool,
    /// Whether new keys hold single limbs, and not the whole figure.
    pub keys_single_limbs: bool,
    /// Whether everything is shown at rest for now.
    pub comparing: bool,
    /// What the user has yet to read, oldest first.
    pub notices: Vec<Notice>,
    /// Files that were opened or saved, latest first.
    pub recent: Vec<PathBuf>,
    /// The entries of a Fractint file, for the user to choose from.
    pub entries: Vec<crate::fractal::fractint::Entry>,
    /// The clips of a file, likewise.
    pub offer: Option<Offer>,
    scene: Scene,
    stage: Stage,
    history: history::History,
    /// The project file, and the scene as it was last opened or saved.
    document: (Option<PathBuf>, Scene),
    /// The autosave that the work came from, until the work is safe elsewhere.
    recovered: Option<PathBuf>,
    parts: parts::SelectedParts,
    corrections: figure::Corrections,
    tool: Tool,
    timeline: Timeline,
    keying: keying::Keying,
    pivot: Option<Vec3>,
    pointer: Option<Vec2>,
    gesture: Option<pointer::Gesture>,
    /// The clicks of a limb or an outline that is not finished.
    clicks: Vec<chain::Click>,
    jobs: jobs::Jobs,
    picker: pick::Picker,
    tint: region::TintCache,
    extents: objects::Extents,
}

/// The object, limb and joint that the user works on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Selection {
    /// If it is gone, the first object stands in.
    pub object: ObjectId,
    /// One of its limbs, or [`LimbId::ROOT`].
    pub limb: Option<LimbId>,
    /// One of that limb's joints.
    pub joint: Option<usize>,
}

/// Something that the user should know.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// How much it matters.
    pub level: Level,
    /// A sentence.
    pub text: String,
}

/// How much a [`Notice`] matters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs)]
pub enum Level {
    Done,
    Warning,
    Error,
}

impl Editor {
    /// Starts on `stage`. With no `camera`, it is framed.
    pub fn new(stage: Stage, camera: Option<Camera>, size: Vec2) -> Self {
        let mut editor = Self {
            view: View { camera: camera.unwrap_or_default(), size },
            selection: Selection::default(),
            marking: Marking::default(),
            pull_radius: 70.0,
            snap: false,
            rules: Rules::default(),
            mirrors_edits: true,
            keys_single_limbs: false,
            comparing: false,
            notices: Vec::new(),
            recent: Vec::new(),
            entries: Vec::new(),
            offer: None,
            scene: Scene::default(),
            stage: Stage::default(),
            history: Default::default(),
            document: Default::default(),
            recovered: None,
            parts: Default::default(),
            corrections: Default::default(),
            tool: Tool::Pose,
            timeline: Timeline::default(),
            keying: Default::default(),
            pivot: None,
            pointer: None,
            gesture: None,
            clicks: Vec::new(),
            jobs: Default::default(),
            picker: Default::default(),
            tint: Default::default(),
            extents: Default::default(),
        };
        editor.start_on(stage, camera);
        editor
    }

    /// The scene as the user has asked for it.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The latest scene that has all its rigs.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// The stage as it is to be drawn now.
    pub fn shown(&self) -> Stage {
        let at_rest = self.selected_object().filter(|_| self.tool.works_at_rest()).map(|object| object.id);
        self.stage.reposed(self.timeline.clock, |object| match self.comparing || at_rest == Some(object.id) {
            true => Pose::default(),
            false => self.timeline.pose_of(object),
        })
    }

    /// The selected object, as it is wanted.
    pub fn selected_object(&self) -> Option<&Object> {
        self.scene.objects.get(self.scene.index_of(self.selection.object).unwrap_or(0))
    }

    /// The selected object's rig, which may be a moment behind its skeleton.
    pub fn selected_rig(&self) -> Option<&Arc<Rig>> {
        Some(self.stage.rig(self.stage.scene().index_of(self.selected_object()?.id)?))
    }

    /// The selected limb, with its index in [`Self::selected_rig`].
    pub fn selected_limb(&self) -> Option<(LimbId, usize)> {
        let limb = self.selection.limb?;
        Some((limb, self.selected_rig()?.index_of(limb)?))
    }

    /// Whether the root bone is selected, in place of a limb.
    pub fn is_root_selected(&self) -> bool {
        self.selection.limb == Some(LimbId::ROOT)
            && self.selected_rig().is_some_and(|rig| !rig.limbs.is_empty())
    }

    /// Selects something by name rather than by a click.
    pub fn select(&mut self, selection: Selection) {
        self.clicks.clear();
        self.keying.deselect();
        self.selection = selection;
        self.parts = Default::default();
    }

    /// Changes the scene. All changes up to the next [`Self::end_step`] are undone together.
    pub fn change(&mut self, change: impl FnOnce(&mut Scene)) {
        self.history.begin(&self.scene, self.timeline.seconds);
        change(&mut self.scene);
        self.catch_up(Stage::default());
    }

    /// Changes the selected object, if there is one.
    pub fn change_object(&mut self, change: impl FnOnce(&mut Object)) {
        if let Some(id) = self.selected_object().map(|object| object.id) {
            self.change(|scene| scene.object_mut(id).map_or((), change));
        }
    }

    /// Closes the undo step, unless a drag is still adding to it. If nothing changed, there is no step.
    pub fn end_step(&mut self) {
        if !self.is_dragging() {
            self.record_edits();
            self.end_key_drag();
            self.history.end(&self.scene);
        }
    }

    /// Goes to a state that the history gives, with the play head where it was then.
    fn go_through_history(
        &mut self,
        step: fn(&mut history::History, history::State) -> Option<history::State>,
    ) {
        let now = history::State { scene: self.scene.clone(), seconds: self.timeline.seconds };
        if let Some(history::State { scene, seconds }) = step(&mut self.history, now) {
            self.scene = scene;
            self.timeline.seconds = seconds;
            self.keying.deselect();
            self.notices.retain(|notice| !limbs::LOSSES.contains(&notice.text.as_str()));
        }
    }

    /// Whether closing would drop work.
    pub fn has_unsaved_work(&self) -> bool {
        !self.scene.is_same_work(&self.document.1) && !self.scene.objects.is_empty()
    }

    /// Adds a notice, unless the same one is waiting.
    pub fn tell(&mut self, level: Level, text: impl ToString) {
        let notice = Notice { level, text: text.to_string() };
        self.notices.retain(|other| *other != notice && other.level != Level::Done);
        self.notices.drain(..self.notices.len().saturating_sub(20));
        self.notices.push(notice);
    }
}
