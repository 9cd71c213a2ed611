//! The layout, and the state of the interface that is not the editor's.

use super::action::Action;
use super::dialogs::Dialog;
use super::settings::Settings;
use crate::editor::Editor;
use crate::render::{Backdrop, Gpu, Look, Quality, Style, Tint};
use egui::{CentralPanel, Panel, Ui};
use std::time::Duration;

/// The whole interface, with no window.
pub struct Workbench {
    /// What it shows and changes.
    pub editor: Editor,
    /// Where the picture is, in points.
    pub viewport: egui::Rect,
    /// The scene's picture, which whoever shows the workbench draws.
    pub(super) picture: Option<egui::TextureId>,
    /// For saved pictures. With none they are drawn on the CPU.
    pub(super) gpu: Option<Gpu>,
    pub(super) settings: Settings,
    pub(super) style: Style,
    pub(super) shows_weights: bool,
    pub(super) shows_timeline: bool,
    pub(super) dialog: Option<Dialog>,
    /// What to do once running saves have ended.
    pub(super) waiting: Option<Action>,
    pub(super) has_quit: bool,
    /// The zoom at which to frame the scene, once the viewport has a size.
    pub(super) framing: Option<f32>,
    pub(super) recipe_panel: super::recipe_panel::RecipePanel,
    /// The object that the list last showed as selected.
    pub(super) listed: crate::scene::ObjectId,
    /// The same for the list of parts.
    pub(super) listed_parts: std::collections::BTreeSet<String>,
    pub(super) last_export: Option<super::file_dialog::LastExport>,
    pub(super) hold: Option<super::tracks::Hold>,
    pub(super) was_typing: bool,
    /// Where the pointer was last, while it is over the picture.
    pub(super) pointer: Option<egui::Pos2>,
    /// The time of the last frame, if things were moving then.
    last_moment: Option<f64>,
}

impl Workbench {
    /// An interface on `editor`, with default settings.
    pub fn new(editor: Editor) -> Self {
        Self {
            shows_timeline: has_clips(&editor),
            editor,
            picture: None,
            gpu: None,
            settings: Settings::default(),
            style: Style::Solid,
            shows_weights: false,
            dialog: None,
            waiting: None,
            has_quit: false,
            framing: None,
            recipe_panel: Default::default(),
            listed: Default::default(),
            listed_parts: Default::default(),
            last_export: None,
            hold: None,
            was_typing: false,
            pointer: None,
            viewport: egui::Rect::NOTHING,
            last_moment: None,
        }
    }

    /// Takes this frame's input, and lays everything out.
    pub fn show(&mut self, ui: &mut Ui) {
        let styled_as = egui::Id::unique("dark");
        if ui.data(|data| data.get_temp(styled_as)) != Some(self.settings.dark) {
            ui.data_mut(|data| data.insert_temp(styled_as, self.settings.dark));
            super::theme::apply(ui.ctx(), self.settings.dark);
            ui.set_style(ui.ctx().global_style());
        }
        let had_clips = has_clips(&self.editor);
        self.editor.poll();
        self.shows_timeline |= !had_clips && has_clips(&self.editor);
        self.go_on();
        if self.dialog.is_none() && !self.editor.entries.is_empty() {
            self.dialog = Some(Dialog::Entries(std::mem::take(&mut self.editor.entries)));
        }
        if self.dialog.is_none() {
            self.dialog = self.editor.offer.take().map(|offer| Dialog::Clips(Box::new(offer)));
        }
        self.take_input(ui);
        let now = ui.input(|input| input.time);
        self.editor.advance(self.last_moment.map_or(0.0, |last| (now - last).min(0.25) as f32));

        Panel::top("menus").show(ui, |ui| self.menu_bar(ui));
        Panel::bottom("status").show(ui, |ui| self.status_line(ui));
        Panel::right("selection").resizable(false).exact_size(276.0).show(ui, |ui| self.selection_panel(ui));

        if self.shows_timeline && self.editor.selected_object().is_some() {
            Panel::bottom("timeline").resizable(false).show(ui, |ui| self.timeline(ui));
        }
        self.text_panel(ui);
        CentralPanel::no_frame().show(ui, |ui| self.viewport(ui));
        self.show_dialog(ui.ctx());

        // A slider's drag, or a field's typing, is one undo step.
        self.was_typing = ui.ctx().text_edit_focused();
        if !self.was_typing && !ui.input(|input| input.pointer.any_down()) {
            self.editor.end_step();
        }
        self.last_moment = self.editor.is_animated().then_some(now);
        if self.editor.is_animated() {
            ui.ctx().request_repaint();
        } else if self.editor.busy_with().is_some() {
            ui.ctx().request_repaint_after(Duration::from_millis(120));
        }
    }

    pub(super) fn look(&mut self, quality: Quality) -> Look {
        Look {
            quality,
            backdrop: if self.settings.dark { Backdrop::Dark } else { Backdrop::Light },
            grid: self.settings.grid,
            style: self.style,
            tint: self.editor.tint(self.shows_weights).map(|(object, marks)| Tint { object, marks }),
        }
    }

    pub(super) fn title(&self) -> String {
        let file = self
            .editor
            .project_path()
            .and_then(|path| path.file_stem())
            .map(|stem| stem.to_string_lossy().into_owned());
        let name = file.or_else(|| Some(self.editor.scene().objects.first()?.name.clone()));
        let mark = if self.editor.has_unsaved_work() { "*" } else { "" };
        name.map_or("withy".into(), |name| format!("{}{mark} - withy", name.replace(char::is_control, " ")))
    }

    pub(super) fn restore(&mut self, settings: Settings) {
        let older: Vec<_> =
            settings.recent.iter().filter(|path| !self.editor.recent.contains(path)).cloned().collect();
        self.editor.recent.extend(older);
        self.editor.rules = settings.rules;
        (self.editor.snap, self.settings) = (settings.snap, settings);
    }

    pub(super) fn remembered(&self) -> Settings {
        Settings {
            snap: self.editor.snap,
            rules: self.editor.rules,
            recent: self.editor.recent.iter().take(10).cloned().collect(),
            ..self.settings
        }
    }
}

fn has_clips(editor: &Editor) -> bool {
    editor.scene().objects.iter().any(|object| object.clips().next().is_some())
}
