//! Choosing a file. It has a path field and a listing of its own, as a system dialog may be missing.

use super::action::Action;
use super::dialogs::guarded_buttons;
use super::export_choices::{ExportChoices, Heights};
use super::{Workbench, widgets};
use crate::editor::Editor;
use crate::format::has_extension;
use crate::render::{Backdrop, Look, Quality, Shot};
use crate::scene::{Format, Object};
use egui::{DragValue, ScrollArea, TextEdit, Ui};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Open,
    Add,
    LoadPose,
    LoadMotion,
    SavePose,
    SavePoseForAny,
    SaveProject,
    Export,
    Picture,
}

impl Purpose {
    /// The title, and the extensions with the default first.
    fn describe(self) -> (&'static str, &'static [&'static str]) {
        const OPENED: &[&str] =
            &["withy", "obj", "stl", "ply", "glb", "gltf", "fbx", "3mf", "l", "ifs", "txt", "lsys"];
        match self {
            Self::Open => ("Open", OPENED),
            Self::Add => ("Add a file to the scene", OPENED),
            Self::LoadPose => ("Load a pose", &["toml"]),
            Self::LoadMotion => ("Add a motion", &crate::format::motion::EXTENSIONS),
            Self::SavePose => ("Save the pose", &["toml"]),
            Self::SavePoseForAny => ("Save the pose for any figure", &["toml"]),
            Self::SaveProject => ("Save the project", &["withy"]),
            Self::Export => ("Export", &["glb", "gltf", "obj", "ply", "stl", "3mf"]),
            Self::Picture => ("Save a picture", &["png", "gif"]),
        }
    }

    fn reads(self) -> bool {
        matches!(self, Self::Open | Self::Add | Self::LoadPose | Self::LoadMotion)
    }
}

pub struct FileDialog {
    purpose: Purpose,
    typed: String,
    /// Whether the field has yet to get the keyboard.
    is_fresh: bool,
    /// What follows a save.
    then: Option<Action>,
    /// A folder, and the names in it. Those of folders end in a separator.
    listing: (Option<PathBuf>, Vec<String>),
    browsing: Option<Receiver<PathBuf>>,
    export: ExportChoices,
    shot: Shot,
    is_clear: bool,
}

/// What was chosen in the last export. The next one of the same work starts from that.
pub struct LastExport {
    first_object: String,
    format: Format,
    heights: Heights,
}

fn first_object(editor: &Editor) -> String {
    editor.scene().objects.first().map(|object| object.name.clone()).unwrap_or_default()
}

/// A lone model that does not move keeps its format.
fn proposed_export(editor: &Editor, last: Option<Format>) -> PathBuf {
    let scene = editor.scene();
    let own = match &scene.objects[..] {
        [only] if scene.duration() == 0.0 && only.clips().next().is_none() => {
            only.model().filter(|model| !model.is_built_in())
        }
        _ => None,
    };
    let any = |is: fn(&Object) -> bool| scene.objects.iter().any(is);
    let suffix = match any(|object| object.recipe().is_some()) {
        true => "",
        false if any(|object| !object.pose.is_rest()) => "-posed",
        false => "-export",
    };
    editor.propose(suffix, last.or(own.map(|model| model.source.format)).unwrap_or(Format::Glb).extension())
}

impl FileDialog {
    pub fn new(purpose: Purpose, workbench: &Workbench, then: Option<Action>) -> Self {
        let editor = &workbench.editor;
        let last = workbench.last_export.as_ref().filter(|last| last.first_object == first_object(editor));
        let path = match purpose {
            Purpose::Export => proposed_export(editor, last.map(|last| last.format)),
            _ if purpose.reads() => editor.propose("", "").with_file_name("").join(""),
            _ => editor.propose("", purpose.describe().1[0]),
        };
        let mut export = ExportChoices::default();
        export.heights = last.map(|last| last.heights).unwrap_or_default();
        Self {
            purpose,
            typed: path.to_string_lossy().into_owned(),
            is_fresh: true,
            then,
            listing: Default::default(),
            browsing: None,
            export,
            shot: Shot { size: [1920, 1080], turntable: false },
            is_clear: false,
        }
    }

    /// What was typed, as a shell would take it; a name to save under gets an extension if it lacks one.
    fn path(&self) -> PathBuf {
        let typed = Path::new(self.typed.trim().trim_matches(['"', '\'']));
        let at_home = typed.strip_prefix("~").ok().zip(std::env::home_dir());
        let path = at_home.map_or(typed.to_owned(), |(rest, home)| home.join(rest));
        let extensions = self.purpose.describe().1;
        match self.purpose.reads() || path.is_dir() || has_extension(&path, extensions) {
            true => path,
            false => path.with_added_extension(extensions[0]),
        }
    }

    fn field(&mut self, ui: &mut Ui) {
        if let Some(path) = self.browsing.as_ref().and_then(|browsing| browsing.try_recv().ok()) {
            self.typed = path.to_string_lossy().into_owned();
        }
        ui.horizontal(|ui| {
            let mut field = TextEdit::singleline(&mut self.typed).desired_width(384.0).show(ui);
            if !ui.is_sizing_pass() && std::mem::take(&mut self.is_fresh) {
                field.response.request_focus();
                field.state.cursor.set_char_range(Some(egui::text::CCursorRange::one(field.galley.end())));
                field.state.store(ui.ctx(), field.response.id);
            }
            if ui.button("Browse…").on_hover_text("The system's own dialog").clicked() {
                self.browse(ui.ctx().clone());
            }
        });
    }

    fn browse(&mut self, context: egui::Context) {
        let ((title, extensions), path, (sender, receiver)) =
            (self.purpose.describe(), self.path(), channel());
        let dialog =
            rfd::AsyncFileDialog::new().set_title(title).add_filter(extensions.join(", "), extensions);
        let dialog = dialog.set_directory(self.listing.0.clone().unwrap_or_default());
        let chosen: std::pin::Pin<Box<dyn Future<Output = _> + Send>> = match self.purpose.reads() {
            true => Box::pin(dialog.pick_file()),
            false => Box::pin(
                dialog.set_file_name(path.file_name().unwrap_or_default().to_string_lossy()).save_file(),
            ),
        };
        self.browsing = Some(receiver);
        std::thread::spawn(move || {
            pollster::block_on(chosen).map(|file| sender.send(file.path().to_owned()));
            context.request_repaint();
        });
    }

    /// Returns whether a file was double-clicked.
    fn list(&mut self, ui: &mut Ui) -> bool {
        let path = self.path();
        let (folder, name) = match path.is_dir() {
            true => (path.as_path(), Default::default()),
            false => (path.parent().unwrap_or(&path), path.file_name().unwrap_or_default()),
        };
        if self.listing.0.as_deref() != Some(folder) {
            self.listing = (Some(folder.to_owned()), names_in(folder, self.purpose.describe().1));
        }
        let mut is_chosen = false;
        let area = ScrollArea::vertical()
            .auto_shrink(false)
            .min_scrolled_height(130.0)
            .max_height(if self.purpose.reads() { 260.0 } else { 130.0 });
        egui::Frame::group(ui.style()).show(ui, |ui| {
            area.show_rows(ui, ui.spacing().interact_size.y, self.listing.1.len(), |ui, rows| {
                for entry in &self.listing.1[rows] {
                    let response = ui.add(egui::Button::selectable(name == entry.as_str(), entry).truncate());
                    if response.clicked() {
                        let to = if entry.starts_with("..") {
                            folder.parent().unwrap_or(folder).join("")
                        } else {
                            folder.join(entry)
                        };
                        let to = if to.is_dir() && !self.purpose.reads() { to.join(name) } else { to };
                        (self.typed, self.is_fresh) = (to.to_string_lossy().into_owned(), true);
                    }
                    is_chosen |= response.double_clicked() && self.purpose.reads() && name == entry.as_str();
                }
            })
        });
        is_chosen
    }

    fn formats(&mut self, ui: &mut Ui, editor: &Editor) {
        let (path, extensions) = (self.path(), self.purpose.describe().1);
        let mut extension = extensions
            .iter()
            .copied()
            .find(|extension| has_extension(&path, &[extension]))
            .unwrap_or_default();
        let options: Vec<_> = extensions.iter().map(|&extension| (extension, extension)).collect();
        if widgets::choice(ui, "Format", &mut extension, &options) {
            // A name that was proposed has a number only to be free in the format that it was proposed for.
            let is_proposed =
                self.purpose == Purpose::Export && path == proposed_export(editor, Format::of(&path));
            let path = path.with_extension(extension);
            let path = if is_proposed { proposed_export(editor, Format::of(&path)) } else { path };
            self.typed = path.to_string_lossy().into_owned();
            self.shot.size = if extension == "gif" { [640, 480] } else { [1920, 1080] };
        }
    }

    fn picture_choices(&mut self, ui: &mut Ui) {
        widgets::row(ui, "Pixels", |ui| {
            self.shot.size.iter_mut().for_each(|side| drop(ui.add(DragValue::new(side).range(1..=8192))))
        });
        ui.checkbox(&mut self.is_clear, "Transparent background");
        if has_extension(&self.path(), &["gif"]) {
            ui.checkbox(&mut self.shot.turntable, "Go round it, even if it has keys or wind");
        }
    }
}

fn names_in(folder: &Path, extensions: &[&str]) -> Vec<String> {
    let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten().take(20_000);
    let named = entries.filter_map(|entry| {
        let (name, path) =
            (entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?, entry.path());
        if path.is_dir() {
            Some(format!("{name}{MAIN_SEPARATOR}"))
        } else {
            has_extension(&path, extensions).then_some(name)
        }
    });
    let mut names: Vec<String> = named.chain([format!("..{MAIN_SEPARATOR}")]).collect();
    names.sort_by_cached_key(|name| (!name.ends_with(MAIN_SEPARATOR), name.to_lowercase()));
    names
}

impl Workbench {
    /// Returns whether the dialog is done with.
    pub(super) fn file_dialog(&mut self, ui: &mut Ui, dialog: &mut FileDialog) -> bool {
        let purpose = dialog.purpose;
        ui.heading(purpose.describe().0);
        dialog.field(ui);
        let is_chosen = dialog.list(ui);
        if matches!(purpose, Purpose::Export | Purpose::Picture) {
            dialog.formats(ui, &self.editor);
        }
        if purpose == Purpose::Picture {
            dialog.picture_choices(ui);
        }
        let path = dialog.path();
        let mut may_go = !path.is_dir() && !dialog.typed.trim().is_empty();
        may_go &= purpose != Purpose::Export
            || Format::of(&path).is_some_and(|format| dialog.export.show(ui, &self.editor, format));
        let replaces = !purpose.reads() && path.is_file();
        if replaces && self.editor.scene().was_read_from(&path) {
            ui.checkbox(
                &mut dialog.export.options.overwrite,
                "Write over this file, which the scene was opened from",
            );
            may_go &= dialog.export.options.overwrite;
        } else if replaces {
            ui.colored_label(ui.visuals().warn_fg_color, "A file of this name exists.");
        }
        let verb = if purpose.reads() { "Open" } else { ["Save", "Replace"][usize::from(replaces)] };
        match guarded_buttons(ui, [verb, "Cancel"], may_go).or(is_chosen.then_some(0)) {
            Some(0) if may_go => self.use_file(dialog, path),
            Some(0) => {
                dialog.is_fresh = true;
                return false;
            }
            answer => return answer.is_some(),
        }
        true
    }

    fn use_file(&mut self, dialog: &mut FileDialog, path: PathBuf) {
        match dialog.purpose {
            Purpose::Open => self.act(Action::Open(vec![path])),
            Purpose::Add => self.editor.add_files(vec![path]),
            Purpose::LoadPose => self.editor.load_pose(path),
            Purpose::LoadMotion => self.editor.load_motion(path),
            Purpose::SavePose => self.editor.save_pose(path),
            Purpose::SavePoseForAny => self.editor.save_pose_for_any(path),
            Purpose::SaveProject => self.editor.save_project(path),
            Purpose::Export => {
                let first_object = first_object(&self.editor);
                self.last_export = Format::of(&path).map(|format| LastExport {
                    first_object,
                    format,
                    heights: dialog.export.heights,
                });
                self.editor.export(path, dialog.export.options.clone());
            }
            Purpose::Picture => self.save_picture(path, dialog.shot, dialog.is_clear),
        }
        self.waiting = self.waiting.take().or(dialog.then.take());
    }

    pub(super) fn screenshot(&mut self) {
        let size = (2.0 * self.editor.view.size).as_uvec2().to_array();
        self.save_picture(self.editor.propose("", "png"), Shot { size, turntable: false }, false);
    }

    fn save_picture(&mut self, path: PathBuf, shot: Shot, is_clear: bool) {
        let seen = self.look(Quality::Full);
        let look = Look {
            backdrop: if is_clear { Backdrop::Clear } else { seen.backdrop },
            style: seen.style,
            ..Look::new(Quality::Full)
        };
        let (gpu, camera, target, shown) =
            (self.gpu.clone(), self.editor.view.camera, path.clone(), self.editor.shown());
        let save = move |stage: &_| {
            let stage = if has_extension(&target, &["gif"]) { stage } else { &shown };
            shot.save(stage, camera, &look, gpu.as_ref(), &target).map(|()| String::new())
        };
        self.editor.write(&path, save, |_| ());
    }
}
