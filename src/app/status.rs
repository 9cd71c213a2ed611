//! What withy has to say: the status line, and notices over the viewport.

use super::Workbench;
use crate::editor::Level;
use egui::{Align, Align2, Label, Layout, Rect, RichText, Ui, vec2};
use glam::Vec3;
use std::time::Duration;

/// Work that is done sooner is not worth a progress display.
const NOTICEABLE: Duration = Duration::from_millis(200);
const GOOD_NEWS_SECONDS: f64 = 5.0;

/// Width, height and depth, to three figures.
pub fn dimensions(size: Vec3, unit: &str) -> String {
    let decimals = (2.0 - size.max_element().max(1e-9).log10().floor()).max(0.0) as usize;
    format!("{:.decimals$} × {:.decimals$} × {:.decimals$} {unit}", size.x, size.y, size.z)
}

impl Workbench {
    pub(super) fn status_line(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if let Some((label, _, percent)) = self.editor.busy_with().filter(|busy| busy.1 > NOTICEABLE)
                {
                    let text =
                        percent.map_or(format!("{label}…"), |percent| format!("{label}: {percent}%"));
                    if ui.small_button("Cancel").clicked() {
                        self.editor.cancel_job();
                    }
                    ui.label(text);
                } else if let Some((object, rig)) =
                    self.editor.selected_object().zip(self.editor.selected_rig())
                {
                    let bounds = self.editor.bounds_of(object, rig);
                    ui.weak(dimensions(
                        (bounds.max - bounds.min) / object.convention.metres_per_unit,
                        object.convention.unit_name(),
                    ))
                    .on_hover_text("Width, height and depth, as it stands");
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(self.editor.hint()).truncate())
                });
            });
        });
    }

    pub(super) fn notices(&mut self, ui: &Ui, viewport: Rect) {
        let (now, since) = (ui.input(|input| input.time), egui::Id::unique("good news"));
        let news = self
            .editor
            .notices
            .iter()
            .find(|notice| notice.level == Level::Done)
            .map(|notice| notice.text.clone());
        let known =
            ui.data(|data| data.get_temp::<(Option<String>, f64)>(since)).filter(|known| known.0 == news);
        let shown_at = known.map_or(now, |known| known.1);
        if now - shown_at >= GOOD_NEWS_SECONDS {
            self.editor.notices.retain(|notice| notice.level != Level::Done);
        } else if news.is_some() {
            ui.ctx().request_repaint_after_secs((shown_at + GOOD_NEWS_SECONDS - now) as f32);
        }
        ui.data_mut(|data| data.insert_temp(since, (news, shown_at)));
        if self.editor.notices.is_empty() {
            return;
        }
        let area = egui::Area::new(egui::Id::unique("notices"))
            .pivot(Align2::LEFT_TOP)
            .fixed_pos(viewport.min + vec2(10.0, 10.0));
        area.show(ui.ctx(), |ui| {
            ui.set_max_width((viewport.width() - 40.0).min(560.0));
            let mut shown = 0;
            self.editor.notices.retain(|notice| {
                shown += 1;
                let color = match notice.level {
                    Level::Done => ui.visuals().text_color(),
                    Level::Warning => ui.visuals().warn_fg_color,
                    Level::Error => ui.visuals().error_fg_color,
                };
                let row = |ui: &mut Ui| {
                    let closed = ui.small_button("×").on_hover_text("Dismiss").clicked();
                    ui.add(Label::new(RichText::new(&notice.text).color(color)).wrap());
                    closed
                };
                shown > 4 || !egui::Frame::popup(ui.style()).show(ui, |ui| ui.horizontal(row).inner).inner
            });
        });
    }
}
