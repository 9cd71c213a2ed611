//! The timeline, under the picture: what plays and keys a clip. Its ruler and keys are in `tracks`.

use super::Workbench;
use crate::editor::Command;
use crate::motion::Ease;
use crate::scene::Object;
use egui::{ComboBox, DragValue, Ui};

const EASES: [(&str, Ease); 5] = [
    ("Smooth", Ease::Smooth),
    ("Linear", Ease::Linear),
    ("Slow start", Ease::In),
    ("Slow end", Ease::Out),
    ("Hold", Ease::Hold),
];
pub const NO_CLIP: &str = "No clip";

impl Workbench {
    pub(super) fn timeline(&mut self, ui: &mut Ui) {
        let Some(object) = self.editor.selected_object().cloned() else { return };
        ui.add_space(3.0);
        ui.horizontal_wrapped(|ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ui.spacing_mut().item_spacing.x = 4.0;
            self.transport(ui, &object);
            ui.separator();
            self.key_controls(ui, &object);
        });
        self.tracks(ui);
    }

    fn transport(&mut self, ui: &mut Ui, object: &Object) {
        self.command_button(ui, if self.editor.timeline().playing { "Stop" } else { "Play" }, Command::Play);
        let mut place = object.shown_clip();
        let title = if place.is_some() { object.animation.title() } else { NO_CLIP };
        let list = ComboBox::from_id_salt("clip").selected_text(title).width(110.0).height(360.0).truncate();
        ui.scope(|ui| {
            ui.set_max_width(110.0);
            list.show_ui(ui, |ui| {
                ui.selectable_value(&mut place, None, NO_CLIP);
                object
                    .clips()
                    .enumerate()
                    .for_each(|(nth, clip)| drop(ui.selectable_value(&mut place, Some(nth), clip.title())));
            })
        });
        if place != object.shown_clip() {
            self.editor.play_clip(place);
        }
        let mut seconds = self.editor.timeline().seconds;
        let field = DragValue::new(&mut seconds).speed(0.02).fixed_decimals(2).suffix(" s");
        if ui.add_sized([54.0, 21.0], field).changed() {
            self.editor.scrub(seconds);
        }
        let mut looped = object.animation.looped;
        if ui.add_enabled(object.shown_clip().is_some(), egui::Checkbox::new(&mut looped, "Loop")).changed() {
            self.editor.change_clip(|clip| clip.looped = looped);
        }
    }

    fn key_controls(&mut self, ui: &mut Ui, object: &Object) {
        self.command_button(ui, "Set key", Command::SetKey);
        if self.editor.selected_rig().is_some_and(|rig| !rig.limbs.is_empty()) || object.brings_limbs() {
            ui.checkbox(&mut self.editor.keys_single_limbs, "By limb").on_hover_text(
                "New keys hold only the selected limb or the root, and the rest goes on as it did",
            );
        }
        self.command_button(ui, "Remove", Command::RemoveKey);
        self.command_button(ui, "Copy", Command::CopyKeys);
        self.command_button(ui, "Paste", Command::PasteKeys);
        let now = self.editor.keys_in_hand().first().map(|key| key.ease);
        let name = EASES.iter().find(|(_, ease)| Some(*ease) == now).map_or("Easing", |(name, _)| name);
        let mut ease = now;
        ui.add_enabled_ui(now.is_some(), |ui| {
            let list = ComboBox::from_id_salt("ease").selected_text(name).width(84.0);
            let options = |ui: &mut Ui| {
                EASES.iter().for_each(|&(name, own)| drop(ui.selectable_value(&mut ease, Some(own), name)))
            };
            list.show_ui(ui, options).response.on_hover_text("How the motion goes from this key to the next");
        });
        if let Some(ease) = ease.filter(|_| ease != now) {
            self.editor.ease_keys(ease);
        }
    }
}
