//! The list of the selected object's named parts.

use super::{Workbench, widgets};
use crate::editor::{Command, ListedPart};
use egui::{Button, RichText, ScrollArea, Ui};

/// More rows than this scroll.
const ROWS: f32 = 12.0;

impl Workbench {
    pub(super) fn parts_section(&mut self, ui: &mut Ui) {
        let parts = self.editor.parts();
        if parts.is_empty() {
            return;
        }
        widgets::heading(ui, "Parts");
        let selected = self.editor.selected_part().map(str::to_owned);
        let row_height = ui.spacing().interact_size.y;
        let pitch = row_height + ui.spacing().item_spacing.y;
        let height = (parts.len() as f32).min(ROWS) * pitch;
        let mut list = ScrollArea::vertical()
            .id_salt("parts")
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink([false, true]);
        // What is selected in the viewport comes into sight here.
        if std::mem::replace(&mut self.listed_part, selected.clone()) != selected
            && let Some(row) = parts.iter().position(|part| Some(&part.name) == selected.as_ref())
        {
            list = list.vertical_scroll_offset((row as f32 - ROWS / 2.0).max(0.0) * pitch);
        }
        list.show_rows(ui, row_height, parts.len(), |ui, rows| {
            for part in &parts[rows] {
                ui.horizontal(|ui| self.part_row(ui, part, selected.as_ref() == Some(&part.name)));
            }
        });
        let is_hidden = parts.iter().any(|part| !part.is_shown && Some(&part.name) == selected.as_ref());
        ui.horizontal_wrapped(|ui| {
            self.command_button(ui, if is_hidden { "Show" } else { "Hide" }, Command::TogglePart);
            self.command_button(ui, "Show all", Command::ShowAllParts);
            self.command_button(ui, "Delete part", Command::DeletePart);
        });
    }

    fn part_row(&mut self, ui: &mut Ui, part: &ListedPart, is_selected: bool) {
        let mut is_shown = part.is_shown;
        if ui.checkbox(&mut is_shown, "").on_hover_text("Show and export it").changed() {
            self.editor.show_part(&part.name, is_shown);
        }
        let label = RichText::new(if part.name.is_empty() { "(no name)" } else { &part.name });
        let label = if part.is_shown || is_selected { label } else { label.weak() };
        if ui.add(Button::selectable(is_selected, label).truncate()).clicked() {
            self.listed_part = Some(part.name.clone());
            self.editor.select_part(&part.name);
        }
    }
}
