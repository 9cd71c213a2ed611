//! The menus and the toolbar.

use super::Workbench;
use super::action::{self, Action, Entry};
use crate::editor::{Command, Tool};
use egui::{Button, Ui};

fn purpose_of(tool: Tool) -> &'static str {
    match tool {
        Tool::AddLimb => "Click joints into the mesh, from a limb's root to its tip",
        Tool::EditJoints => "Move, insert and delete joints",
        Tool::Region => "Change what a limb moves, or mark an area rigid",
        Tool::Pose => "Drag joints, or turn them by their rings",
        Tool::Bend => "Curl a whole limb, like a tail",
        Tool::Rotate => "Swing a limb about its root, more toward its tip",
        Tool::Twist => "Twist a limb about its spine",
        Tool::Move => "Stretch a limb's tip to a new place",
        Tool::Scale => "Make a limb longer or thicker",
        Tool::Pull => "Drag the surface itself; it needs no limb",
        Tool::Explore => "Pan and zoom within an escape-time picture",
        Tool::Place => "Move, turn and scale the whole object",
    }
}

impl Workbench {
    pub(super) fn menu_bar(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
            ui.menu_button("File", |ui| {
                self.items(ui, &action::FILE[..2]);
                ui.add_enabled_ui(!self.editor.recent.is_empty(), |ui| {
                    ui.menu_button("Open recent", |ui| self.recent_files(ui))
                });
                self.items(ui, &action::FILE[2..]);
            });
            ui.menu_button("Edit", |ui| self.items(ui, action::EDIT));
            ui.menu_button("Add", |ui| self.add_menu(ui));
            ui.menu_button("Limb", |ui| self.items(ui, action::LIMB));
            ui.menu_button("Clip", |ui| self.items(ui, action::CLIP));
            ui.menu_button("View", |ui| self.items(ui, action::VIEW));
            ui.add_space(18.0);
            action::TOOLS.iter().for_each(|entry| self.tool_button(ui, entry));
        });
    }

    fn items(&mut self, ui: &mut Ui, entries: &[Entry]) {
        for Entry { label, key, action } in entries {
            let Some(action) = action else {
                ui.separator();
                continue;
            };
            let key = key
                .map(|key| ui.ctx().format_shortcut(&key).replace("Questionmark", "?"))
                .unwrap_or_default();
            let button = Button::new(*label).shortcut_text(key).selected(self.is_on(action) == Some(true));
            if ui.add_enabled(self.can(action), button).clicked() {
                self.act(action.clone());
            }
        }
    }

    fn recent_files(&mut self, ui: &mut Ui) {
        for path in self.editor.recent.clone() {
            if ui
                .button(path.file_name().unwrap_or_default().to_string_lossy())
                .on_hover_text(path.to_string_lossy())
                .clicked()
            {
                self.act(Action::Open(vec![path]));
            }
        }
    }

    fn tool_button(&mut self, ui: &mut Ui, entry: &Entry) {
        let (Some(Action::Run(command @ Command::Use(tool))), Some(key)) = (entry.action.clone(), entry.key)
        else {
            ui.separator();
            return;
        };
        if tool == Tool::Explore && !self.editor.can(command) {
            return;
        }
        let tip = format!("{} ({})", purpose_of(tool), ui.ctx().format_shortcut(&key));
        let button = ui.add_enabled(
            self.editor.can(command) || self.editor.is_dragging(),
            Button::selectable(self.editor.tool() == tool, entry.label),
        );
        if button.on_hover_text(&tip).on_disabled_hover_text(&tip).clicked() {
            self.editor.run(command);
        }
    }

    /// A button for `command`, whose tooltip is its menu item and key.
    pub(super) fn command_button(&mut self, ui: &mut Ui, label: &str, command: Command) {
        let action = Action::Run(command);
        let mut button = ui.add_enabled(self.can(&action), Button::new(label));
        if let Some(entry) = action::entries().find(|entry| entry.action.as_ref() == Some(&action)) {
            let key = entry.key.map(|key| format!(" ({})", ui.ctx().format_shortcut(&key)));
            button = button.on_hover_text(format!("{}{}", entry.label, key.unwrap_or_default()));
        }
        if button.clicked() {
            self.act(action);
        }
    }
}
