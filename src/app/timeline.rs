//! The timeline: keys as diamonds on a ruler.

use super::Workbench;
use super::theme::ACCENT;
use crate::editor::Command;
use egui::{Align2, FontId, Sense, Shape, Ui, pos2, vec2};
use std::sync::Arc;

impl Workbench {
    /// It lies over the viewport, so that the picture stays put when it appears.
    pub(super) fn timeline(&mut self, ui: &Ui, viewport: egui::Rect) {
        let area = egui::Area::new(egui::Id::unique("timeline"))
            .pivot(Align2::LEFT_BOTTOM)
            .fixed_pos(viewport.left_bottom() + vec2(8.0, -8.0));
        area.show(ui.ctx(), |ui| {
            ui.set_width(viewport.width() - 16.0);
            egui::Frame::popup(ui.style()).show(ui, |ui| self.transport(ui));
        });
    }

    fn transport(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            self.command_button(
                ui,
                if self.editor.timeline().playing { "Stop" } else { "Play" },
                Command::Play,
            );
            self.command_button(ui, "Set key", Command::SetKey);
            self.command_button(ui, "Remove", Command::RemoveKey);
            let mut looped = self.editor.selected_object().is_some_and(|object| object.animation.looped);
            if ui.checkbox(&mut looped, "Loop").changed() {
                self.editor.change_object(|object| Arc::make_mut(&mut object.animation).looped = looped);
            }
            let mut seconds = self.editor.timeline().seconds;
            if ui.add(egui::DragValue::new(&mut seconds).speed(0.02).fixed_decimals(2).suffix(" s")).changed()
            {
                self.editor.scrub(seconds);
            }
            self.ruler(ui);
        });
    }

    fn ruler(&mut self, ui: &mut Ui) {
        let (outer, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), 30.0), Sense::CLICK | Sense::DRAG);
        let (rect, painter) = (outer.shrink2(vec2(10.0, 0.0)), ui.painter_at(outer));
        let end = (self.editor.keys_duration() + 1.0).max(self.editor.timeline().seconds).ceil().max(4.0);
        let x_of = |seconds: f32| rect.left() + rect.width() * seconds / end;
        let keys = self.editor.selected_object().map(|object| object.animation.clone()).unwrap_or_default();
        if let Some(at) = response.interact_pointer_pos() {
            let near =
                keys.keys.iter().map(|key| key.seconds).find(|&seconds| (x_of(seconds) - at.x).abs() < 7.0);
            let pointed = (end * (at.x - rect.left()) / rect.width()).clamp(0.0, end);
            self.editor.scrub(near.unwrap_or((pointed * 20.0).round() / 20.0));
        }
        painter.rect_filled(outer, 4, ui.visuals().extreme_bg_color);
        for second in (0..=end as u32).step_by((end * 28.0 / rect.width().max(1.0)) as usize + 1) {
            let top = pos2(x_of(second as f32), rect.top());
            painter.vline(top.x, top.y + 14.0..=rect.bottom(), ui.visuals().widgets.noninteractive.bg_stroke);
            painter.text(
                top + vec2(0.0, 1.0),
                Align2::CENTER_TOP,
                second,
                FontId::proportional(10.0),
                ui.visuals().weak_text_color(),
            );
        }
        painter.vline(x_of(self.editor.timeline().seconds), rect.y_range(), (2.0, super::theme::AXES[2]));
        for key in &keys.keys {
            let corners = [vec2(0.0, -6.0), vec2(6.0, 0.0), vec2(0.0, 6.0), vec2(-6.0, 0.0)];
            let center = pos2(x_of(key.seconds), rect.bottom() - 9.0);
            painter.add(Shape::convex_polygon(
                corners.map(|corner| center + corner).into(),
                ACCENT,
                (1.0, super::theme::HALO),
            ));
        }
    }
}
