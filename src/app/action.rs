//! Everything that a menu, a button or a key can do, with its name and its key.

use super::Workbench;
use super::dialogs::Dialog;
use super::file_dialog::{FileDialog, Purpose};
use crate::editor::{Command, Tool};
use crate::motion::Pace;
use crate::render::Style;
use egui::{Key, KeyboardShortcut, Modifiers};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Run(Command),
    Ask(Purpose),
    New,
    Open(Vec<PathBuf>),
    Save,
    Screenshot,
    Quit,
    Help,
    Toggle(Switch),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    Style(Style),
    Weights,
    Grid,
    Dark,
    Snap,
    Timeline,
}

/// A menu item. Those with no action part the groups.
pub struct Entry {
    pub label: &'static str,
    pub key: Option<KeyboardShortcut>,
    pub action: Option<Action>,
}

const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL: Modifiers = Modifiers::COMMAND;
const BARE: Modifiers = Modifiers::NONE;
const RULE: Entry = Entry { label: "", key: None, action: None };

const fn item(label: &'static str, action: Action) -> Entry {
    Entry { label, key: None, action: Some(action) }
}

const fn keyed(label: &'static str, modifiers: Modifiers, key: Key, action: Action) -> Entry {
    Entry { label, key: Some(KeyboardShortcut::new(modifiers, key)), action: Some(action) }
}

use Action::{Ask, Run, Toggle};
use Command::*;

pub static FILE: &[Entry] = &[
    keyed("New", CTRL, Key::N, Action::New),
    keyed("Open…", CTRL, Key::O, Ask(Purpose::Open)),
    keyed("Add a file…", CTRL, Key::I, Ask(Purpose::Add)),
    RULE,
    keyed("Save", CTRL, Key::S, Action::Save),
    keyed("Save as…", CTRL.plus(SHIFT), Key::S, Ask(Purpose::SaveProject)),
    keyed("Export…", CTRL, Key::E, Ask(Purpose::Export)),
    RULE,
    item("Load a pose…", Ask(Purpose::LoadPose)),
    item("Save the pose…", Ask(Purpose::SavePose)),
    item("Save it for any figure…", Ask(Purpose::SavePoseForAny)),
    RULE,
    keyed("Screenshot", BARE, Key::F12, Action::Screenshot),
    keyed("Picture or GIF…", CTRL, Key::P, Ask(Purpose::Picture)),
    RULE,
    keyed("Quit", CTRL, Key::Q, Action::Quit),
];

pub static EDIT: &[Entry] = &[
    keyed("Undo", CTRL, Key::Z, Run(Undo)),
    keyed("Redo", CTRL.plus(SHIFT), Key::Z, Run(Redo)),
    RULE,
    keyed("Finish", BARE, Key::Enter, Run(Confirm)),
    keyed("Cancel", BARE, Key::Escape, Run(Cancel)),
    keyed("Delete", BARE, Key::Delete, Run(Delete)),
    RULE,
    keyed("Duplicate the object", CTRL, Key::D, Run(Duplicate)),
    item("Delete the object", Run(DeleteObject)),
    item("Stand it on the ground", Run(Ground)),
    keyed("Next up axis", BARE, Key::U, Run(NextUpAxis)),
    RULE,
    keyed("Hide or show the parts", BARE, Key::H, Run(ToggleParts)),
    keyed("Show only those", SHIFT, Key::H, Run(ShowOnlyParts)),
    keyed("Show all parts", Modifiers::ALT, Key::H, Run(ShowAllParts)),
    item("Remove the parts", Run(DeleteParts)),
    RULE,
    item("Snap angles to 15°", Toggle(Switch::Snap)),
];

pub static LIMB: &[Entry] = &[
    keyed("Find limbs", BARE, Key::A, Run(FindLimbs)),
    keyed("Pin or unpin the joint", BARE, Key::N, Run(TogglePin)),
    RULE,
    keyed("Mirror the limb", BARE, Key::M, Run(MirrorLimb)),
    keyed("Copy its pose across", SHIFT, Key::M, Run(CopyToTwin)),
    keyed("Flip the whole pose", Modifiers::ALT, Key::M, Run(MirrorPose)),
    RULE,
    item("Reset the joint", Run(ResetJoint)),
    keyed("Reset the limb", Modifiers::ALT, Key::R, Run(ResetLimb)),
    keyed("Reset the pose", Modifiers::ALT.plus(SHIFT), Key::R, Run(ResetPose)),
    RULE,
    keyed("Select its parent", BARE, Key::PageUp, Run(SelectParent)),
    keyed("Send the joint deeper", BARE, Key::Tab, Run(NextSolid)),
    item("Centre its joints", Run(CenterJoints)),
    item("Delete the limb", Run(DeleteLimb)),
];

pub static CLIP: &[Entry] = &[
    keyed("Play or stop", BARE, Key::Space, Run(Play)),
    RULE,
    item("Add an idle loop", Run(AddGait(Pace::Idle))),
    item("Add a walk loop", Run(AddGait(Pace::Walk))),
    item("Add a run loop", Run(AddGait(Pace::Run))),
    item("Add a motion from a file…", Ask(Purpose::LoadMotion)),
    item("Start a clip of keys", Run(NewClip)),
    item("Duplicate the clip", Run(DuplicateClip)),
    item("Delete the clip", Run(DeleteClip)),
    RULE,
    keyed("Set a key", BARE, Key::K, Run(SetKey)),
    keyed("Remove the keys", SHIFT, Key::K, Run(RemoveKey)),
    keyed("Copy the keys", CTRL, Key::C, Run(CopyKeys)),
    keyed("Paste them at the play head", CTRL, Key::V, Run(PasteKeys)),
];

pub static VIEW: &[Entry] = &[
    keyed("Frame everything", BARE, Key::F, Run(Frame)),
    keyed("Frame the object", SHIFT, Key::F, Run(FrameSelected)),
    keyed("Front", BARE, Key::Num1, Run(LookFrom(0.0, 0.0))),
    keyed("Side", BARE, Key::Num3, Run(LookFrom(90.0, 0.0))),
    keyed("Top", BARE, Key::Num7, Run(LookFrom(0.0, 90.0))),
    keyed("Orthographic", BARE, Key::Num5, Run(ToggleOrthographic)),
    RULE,
    keyed("Weights", BARE, Key::W, Toggle(Switch::Weights)),
    keyed("Wireframe", BARE, Key::Z, Toggle(Switch::Style(Style::Wireframe))),
    keyed("X-ray", BARE, Key::X, Toggle(Switch::Style(Style::XRay))),
    item("Grid", Toggle(Switch::Grid)),
    RULE,
    keyed("Timeline", CTRL, Key::T, Toggle(Switch::Timeline)),
    item("Dark theme", Toggle(Switch::Dark)),
    RULE,
    keyed("Mouse and keys", BARE, Key::Questionmark, Action::Help),
];

pub static TOOLS: &[Entry] = &[
    keyed("Add limb", BARE, Key::J, Run(Use(Tool::AddLimb))),
    keyed("Joints", BARE, Key::E, Run(Use(Tool::EditJoints))),
    keyed("Region", BARE, Key::L, Run(Use(Tool::Region))),
    RULE,
    keyed("Pose", BARE, Key::Q, Run(Use(Tool::Pose))),
    keyed("Bend", BARE, Key::B, Run(Use(Tool::Bend))),
    keyed("Rotate", BARE, Key::R, Run(Use(Tool::Rotate))),
    keyed("Twist", BARE, Key::T, Run(Use(Tool::Twist))),
    keyed("Move", BARE, Key::G, Run(Use(Tool::Move))),
    keyed("Scale", BARE, Key::S, Run(Use(Tool::Scale))),
    keyed("Pull", BARE, Key::P, Run(Use(Tool::Pull))),
    RULE,
    keyed("Place", BARE, Key::O, Run(Use(Tool::Place))),
    keyed("Explore", BARE, Key::I, Run(Use(Tool::Explore))),
];

/// Second keys, and keys for what the panels show in other ways.
static UNLISTED: &[Entry] = &[
    keyed("", CTRL, Key::Y, Run(Redo)),
    keyed("", BARE, Key::Backspace, Run(Delete)),
    keyed("", BARE, Key::F1, Action::Help),
    keyed("", BARE, Key::OpenBracket, Run(ResizePull(0.8))),
    keyed("", BARE, Key::CloseBracket, Run(ResizePull(1.25))),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    [FILE, EDIT, LIMB, CLIP, VIEW, TOOLS, UNLISTED].into_iter().flatten()
}

/// The action of a key press. Of several that fit, the one that asks for most modifiers wins.
pub fn of_key(key: Key, held: Modifiers) -> Option<Action> {
    let fitting = entries()
        .filter_map(|entry| Some((entry.key.filter(|own| own.logical_key == key)?.modifiers, entry)));
    let best = fitting
        .filter(|(needed, _)| held.matches_logically(*needed))
        .max_by_key(|(needed, _)| (needed.alt, needed.shift));
    best?.1.action.clone()
}

impl Workbench {
    pub(super) fn can(&self, action: &Action) -> bool {
        match action {
            Run(command) => self.editor.can(*command),
            Action::Help | Toggle(_) | Action::Quit => true,
            _ if self.editor.is_dragging() => false,
            Action::New | Action::Open(_) | Ask(Purpose::Open | Purpose::Add) => true,
            Ask(Purpose::LoadMotion) => {
                self.editor.selected_object().is_some_and(|object| object.takes_limbs())
            }
            Ask(Purpose::SavePoseForAny) => {
                self.editor.selected_object().is_some_and(|object| object.skeleton.body.is_some())
            }
            _ => self.editor.selected_object().is_some(),
        }
    }

    /// For what can be on or off, whether it is on.
    pub(super) fn is_on(&self, action: &Action) -> Option<bool> {
        Some(match *action {
            Run(Use(tool)) => self.editor.tool() == tool,
            Run(ToggleOrthographic) => self.editor.view.camera.orthographic,
            Toggle(Switch::Style(style)) => self.style == style,
            Toggle(Switch::Weights) => self.shows_weights,
            Toggle(Switch::Grid) => self.settings.grid,
            Toggle(Switch::Dark) => self.settings.dark,
            Toggle(Switch::Snap) => self.editor.snap,
            Toggle(Switch::Timeline) => self.shows_timeline,
            _ => return None,
        })
    }

    /// Does `action`; if that would drop work, only after running saves have ended and the user has agreed.
    pub(super) fn act(&mut self, action: Action) {
        if !self.can(&action) {
            return;
        }
        if matches!(action, Action::New | Action::Open(_) | Action::Quit) {
            self.editor.release();
            self.waiting = Some(action);
            return self.go_on();
        }
        self.act_unasked(action);
    }

    /// Takes up the action that waits for saves, if they have ended.
    pub(super) fn go_on(&mut self) {
        if let Some(action) = self.waiting.take_if(|_| !self.editor.is_saving()) {
            match self.editor.has_unsaved_work() {
                true => self.dialog = Some(Dialog::Unsaved(action)),
                false => self.act_unasked(action),
            }
        }
    }

    pub(super) fn act_unasked(&mut self, action: Action) {
        match action {
            Run(command) => {
                self.shows_timeline |= matches!(command, SetKey | NewClip);
                self.editor.run(command);
            }
            Ask(purpose) => self.dialog = Some(Dialog::File(Box::new(FileDialog::new(purpose, self, None)))),
            Action::New => self.editor.clear(),
            Action::Open(paths) => self.editor.open(paths),
            Action::Save => self.save(None),
            Action::Screenshot => self.screenshot(),
            Action::Quit => {
                self.editor.cancel_all_jobs();
                self.has_quit = true;
            }
            Action::Help => self.dialog = Some(Dialog::Help),
            Toggle(Switch::Style(style)) => {
                self.style = if self.style == style { Style::Solid } else { style }
            }
            Toggle(Switch::Weights) => self.shows_weights ^= true,
            Toggle(Switch::Grid) => self.settings.grid ^= true,
            Toggle(Switch::Dark) => self.settings.dark ^= true,
            Toggle(Switch::Snap) => self.editor.snap ^= true,
            Toggle(Switch::Timeline) => self.shows_timeline ^= true,
        }
    }

    /// Saves the project, asking for a name if it has none, and then does `then`.
    pub(super) fn save(&mut self, then: Option<Action>) {
        match self.editor.project_path() {
            Some(path) => {
                self.editor.save_project(path.to_owned());
                self.waiting = then;
            }
            None => {
                self.dialog = Some(Dialog::File(Box::new(FileDialog::new(Purpose::SaveProject, self, then))))
            }
        }
    }
}

#[test]
fn no_two_actions_share_a_key() {
    for entry in entries() {
        if let Some(KeyboardShortcut { modifiers, logical_key }) = entry.key {
            assert_eq!(of_key(logical_key, modifiers), entry.action, "{}", entry.label);
        }
    }
}
