//! Keys, the pointer and dropped files, on their way to the editor.
//!
//! Events are taken one by one and in order, since a slow frame may hold two clicks and an Enter.

use super::Workbench;
use super::action::{self, Action};
use crate::editor::{Button, Command, Keys};
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Ui};

fn keys(held: Modifiers) -> Keys {
    Keys { shift: held.shift, ctrl: held.command, alt: held.alt }
}

impl Workbench {
    pub(super) fn take_input(&mut self, ui: &Ui) {
        let dropped =
            ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        self.editor.take_dropped(dropped);
        self.editor.comparing = self.is_free(ui)
            && !self.was_typing
            && ui.input(|input| input.key_down(Key::C) && !input.modifiers.command);
        let mut events = ui.input_mut(|input| std::mem::take(&mut input.events)).into_iter().peekable();
        let mut others = Vec::new();
        while let Some(event) = events.next() {
            match event {
                Event::Key { key, pressed: true, modifiers, .. } if self.take_key(ui, key, modifiers) => {
                    continue;
                }
                // egui makes these of the keys, and sends a paste only if the clipboard has text.
                Event::Copy if self.take_key(ui, Key::C, Modifiers::COMMAND) => {
                    ui.ctx().copy_text("withy keys".into())
                }
                Event::Paste(_) if self.take_key(ui, Key::V, Modifiers::COMMAND) => continue,
                Event::PointerMoved(_)
                    if matches!(events.peek(), Some(Event::PointerMoved(_))) && self.editor.skips_moves() => {
                }
                _ => self.take_pointer(ui, &event),
            }
            others.push(event);
        }
        ui.input_mut(|input| input.events = others);
    }

    fn is_free(&self, ui: &Ui) -> bool {
        self.dialog.is_none() && !egui::Popup::is_any_open(ui.ctx())
    }

    /// A key with nothing to do is left to egui, so that Tab and Enter still work the panels.
    fn take_key(&mut self, ui: &Ui, key: Key, held: Modifiers) -> bool {
        // Esc must work while Ctrl is held for snapping.
        let action = action::of_key(key, if key == Key::Escape { Modifiers::NONE } else { held });
        let is_for_files = |action: &Action| held.command && !matches!(action, Action::Run(_));
        let action = action.filter(|action| {
            self.is_free(ui) && (!self.was_typing || is_for_files(action)) && self.can(action)
        });
        if action == Some(Action::Run(Command::NextSolid)) {
            ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        }
        action.map(|action| self.act(action)).is_some()
    }

    fn is_on_picture(&self, ui: &Ui, at: Pos2) -> bool {
        let is_uncovered = ui.ctx().layer_id_at(at).is_none_or(|layer| layer == ui.layer_id());
        // The margin leaves a panel's edge to the panel.
        self.is_free(ui)
            && self.viewport.shrink(4.0).contains(at)
            && !self.gizmo().contains(at)
            && is_uncovered
    }

    fn take_pointer(&mut self, ui: &Ui, event: &Event) {
        let zoom = match *event {
            Event::MouseWheel { unit: egui::MouseWheelUnit::Point, delta, .. } => {
                1.15f32.powf((delta.y / 50.0).clamp(-8.0, 8.0))
            }
            Event::MouseWheel { delta, .. } => 1.15f32.powf(delta.y.clamp(-8.0, 8.0)),
            Event::Zoom(factor) => factor,
            _ => 1.0,
        };
        if let Some(at) = self.pointer.filter(|_| zoom != 1.0 && self.is_free(ui)) {
            self.editor.zoom(zoom, self.place_of(at));
        }
        match *event {
            Event::PointerMoved(at) => {
                self.pointer = Some(at).filter(|&at| self.editor.is_pressed() || self.is_on_picture(ui, at));
                self.editor.point_at(
                    self.pointer.map(|at| self.place_of(at)),
                    keys(ui.input(|input| input.modifiers)),
                );
            }
            Event::PointerGone if !self.editor.is_pressed() => self.editor.point_at(None, Keys::default()),
            Event::PointerButton { pos, button, pressed: true, modifiers } if self.is_on_picture(ui, pos) => {
                let button = if button == PointerButton::Primary { Button::Left } else { Button::Other };
                self.editor.press(self.place_of(pos), button, keys(modifiers));
                self.was_typing = false;
            }
            Event::PointerButton { pressed: false, .. } | Event::WindowFocused(false)
                if self.editor.is_pressed() =>
            {
                self.editor.release()
            }
            _ => {}
        }
    }
}
