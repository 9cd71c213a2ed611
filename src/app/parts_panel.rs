//! The list of the selected object's named parts.

use super::{Workbench, widgets};
use crate::editor::{Command, ListedPart};
use egui::{Button, RichText, ScrollArea, Ui};
use std::collections::BTreeSet;

/// More rows than this scroll. The half row shows that they do.
const ROWS: f32 = 12.5;

impl Workbench {
    pub(super) fn parts_section(&mut self, ui: &mut Ui) {
        let parts = self.editor.parts();
        if parts.is_empty() {
            return;
        }
        let hidden = parts.iter().filter(|part| !part.is_shown).count();
        let hidden = if hidden > 0 { format!(", {hidden} hidden") } else { String::new() };
        widgets::heading(ui, &format!("Parts ({}{hidden})", parts.len()));
        let selected = self.editor.selected_parts();
        let row_height = ui.spacing().interact_size.y;
        let pitch = row_height + ui.spacing().item_spacing.y;
        let height = (parts.len() as f32).min(ROWS) * pitch;
        let mut list = ScrollArea::vertical()
            .id_salt("parts")
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink([false, true]);
        // What is selected in the viewport comes into sight here.
        let is_new =
            |part: &ListedPart| selected.contains(&part.name) && !self.listed_parts.contains(&part.name);
        if let Some(row) = parts.iter().position(is_new) {
            list = list.vertical_scroll_offset((row as f32 - ROWS / 2.0).max(0.0) * pitch);
        }
        list.show_rows(ui, row_height, parts.len(), |ui, rows| {
            for row in rows {
                ui.horizontal(|ui| self.part_row(ui, &parts, row, &selected));
            }
        });
        self.listed_parts = self.editor.selected_parts();
        ui.horizontal_wrapped(|ui| {
            let verb = if self.editor.are_selected_parts_hidden() { "Show" } else { "Hide" };
            self.command_button(ui, verb, Command::ToggleParts);
            self.command_button(ui, "Only", Command::ShowOnlyParts);
            self.command_button(ui, "Show all", Command::ShowAllParts);
            self.command_button(ui, "Remove", Command::DeleteParts);
        });
    }

    fn part_row(&mut self, ui: &mut Ui, parts: &[ListedPart], row: usize, selected: &BTreeSet<String>) {
        let ListedPart { name, mut is_shown } = parts[row].clone();
        if ui.checkbox(&mut is_shown, "").on_hover_text("Show and export it").changed() {
            self.editor.show_parts([name.clone()].into(), is_shown);
        }
        let is_selected = selected.contains(&name);
        let label = RichText::new(if name.is_empty() { "(no name)" } else { &name });
        let label = if is_shown || is_selected { label } else { label.weak() };
        if !ui.add(Button::selectable(is_selected, label).truncate()).clicked() {
            return;
        }
        let held = ui.input(|input| input.modifiers);
        match parts.iter().position(|part| selected.contains(&part.name)).filter(|_| held.shift) {
            Some(first) => self.editor.select_parts(
                parts[first.min(row)..=first.max(row)].iter().map(|part| part.name.clone()).collect(),
            ),
            None => self.editor.click_part(&name, held.command),
        }
    }
}
