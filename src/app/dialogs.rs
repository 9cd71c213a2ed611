//! Questions that have to be answered before the work goes on, and the help.

use super::Workbench;
use super::action::Action;
use super::file_dialog::FileDialog;
use crate::editor::{Offer, Recovery};
use crate::fractal::fractint::Entry;
use egui::{Key, RichText, Ui};
use std::path::PathBuf;

pub enum Dialog {
    File(Box<FileDialog>),
    /// What would drop the work.
    Unsaved(Action),
    /// An autosave that no running withy owns.
    Recover(PathBuf),
    /// Those of a Fractint file.
    Entries(Vec<Entry>),
    /// Those of a file that is to move the selected object.
    Clips(Box<Offer>),
    Help,
}

const GESTURES: [(&str, &str); 21] = [
    ("Drag a handle; anywhere else", "edits; orbits"),
    ("Right, middle or Shift+drag", "pans"),
    ("Wheel, pinch", "zooms toward the pointer"),
    ("Double-click", "pins a joint, or orbits around a point"),
    ("J, clicks from root to tip, Enter", "makes a limb; Backspace drops the last joint"),
    ("M; Shift+M", "mirrors a limb; gives its pose to its twin"),
    ("E; Q", "moves joints; goes back to posing"),
    ("Drag the diamond", "moves the whole figure"),
    ("Drag a joint", "reaches; a selected joint has rings that turn it"),
    ("Ctrl while turning", "goes in steps of 15°"),
    ("Click a part; H; Alt+H", "selects it; hides it; shows all"),
    ("Hold C", "compares with the rest pose"),
    ("Esc", "cancels the drag or the tool"),
    ("Ctrl+Z, Ctrl+Shift+Z", "undoes, redoes"),
    ("F; 1, 3, 7; 5", "frames; front, side, top; orthographic"),
    ("U", "takes the next axis as up"),
    ("W, Z, X", "shows weights, wireframe, x-ray"),
    ("K; Space", "sets a key; plays"),
    ("Drag a key; with Alt", "moves it; copies it"),
    ("Ctrl+O, Ctrl+S, Ctrl+E", "opens, saves the work, exports a model"),
    ("F12", "saves a screenshot"),
];

impl Workbench {
    pub(super) fn show_dialog(&mut self, context: &egui::Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(16);
        let id = egui::Id::unique(std::mem::discriminant(&dialog));
        let shown = egui::Modal::new(id).frame(frame).show(context, |ui| {
            ui.set_width(470.0);
            match &mut dialog {
                Dialog::File(file) => self.file_dialog(ui, file),
                Dialog::Unsaved(action) => self.ask_to_save(ui, action),
                Dialog::Recover(path) => self.ask_to_recover(ui, path),
                Dialog::Entries(entries) => self.ask_for_entry(ui, entries),
                Dialog::Clips(offer) => self.ask_for_clip(ui, offer),
                Dialog::Help => help(ui),
            }
        });
        if shown.inner || context.input(|input| input.key_pressed(Key::Escape)) {
            context.request_repaint();
        } else {
            self.dialog = Some(dialog);
        }
    }

    /// This and the others return whether the dialog is done with.
    fn ask_to_save(&mut self, ui: &mut Ui, action: &Action) -> bool {
        ui.heading("Save your work first?");
        ui.label("It has changes that are in no project file.");
        let answer = buttons(ui, ["Save", "Don't save", "Cancel"]);
        match answer {
            Some(0) => self.save(Some(action.clone())),
            Some(1) => self.act_unasked(action.clone()),
            _ => {}
        }
        answer.is_some()
    }

    fn ask_for_entry(&mut self, ui: &mut Ui, entries: &[Entry]) -> bool {
        ui.heading("Which entry?");
        let list =
            |ui: &mut Ui| entries.iter().take(5000).filter(|entry| ui.button(&entry.name).clicked()).last();
        let chosen = egui::ScrollArea::vertical()
            .max_height(360.0)
            .show(ui, |ui| ui.horizontal_wrapped(list).inner)
            .inner;
        chosen.inspect(|&entry| self.editor.add_generated(entry.clone().into()));
        buttons(ui, ["Cancel"]).is_some() || chosen.is_some()
    }

    fn ask_to_recover(&mut self, ui: &mut Ui, path: &std::path::Path) -> bool {
        ui.heading("Recover unsaved work?");
        ui.label("withy did not close properly last time, and has kept what you were doing.");
        let (answer, kept) = (buttons(ui, ["Recover", "Discard it", "Not now"]), path.to_owned());
        match answer {
            Some(0) => self.editor.recover(kept),
            Some(1) => Recovery::discard(path),
            _ => {}
        }
        answer.is_some()
    }
}

fn help(ui: &mut Ui) -> bool {
    ui.heading("Mouse and keys");
    egui::Grid::new("gestures").striped(true).min_row_height(18.0).show(ui, |ui| {
        for (gesture, effect) in GESTURES {
            ui.label(
                RichText::new(if cfg!(target_os = "macos") {
                    gesture.replace("Ctrl", "Cmd")
                } else {
                    gesture.into()
                })
                .strong(),
            );
            ui.label(effect);
            ui.end_row();
        }
    });
    buttons(ui, ["Close"]).is_some()
}

/// A row of answers, and the one that was given. Enter gives the first.
pub fn buttons<const N: usize>(ui: &mut Ui, labels: [&str; N]) -> Option<usize> {
    guarded_buttons(ui, labels, true)
}

/// The same, with the first greyed out unless it `may_be_given`.
pub fn guarded_buttons<const N: usize>(ui: &mut Ui, labels: [&str; N], may_be_given: bool) -> Option<usize> {
    ui.add_space(8.0);
    let row = |ui: &mut Ui| {
        let clicks: [bool; N] = std::array::from_fn(|nth| {
            ui.add_enabled(
                nth > 0 || may_be_given,
                egui::Button::new(labels[nth]).selected(nth == 0 && may_be_given),
            )
            .clicked()
        });
        clicks.iter().position(|&clicked| clicked)
    };
    let clicked = ui.horizontal(row).inner;
    clicked.or((!ui.is_sizing_pass() && ui.input(|input| input.key_pressed(Key::Enter))).then_some(0))
}
