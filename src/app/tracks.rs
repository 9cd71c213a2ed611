//! The timeline's ruler, and under it the keys as diamonds: a row for the whole figure, and one for each limb.

use super::Workbench;
use super::theme::{ACCENT, AXES, HALO, color_of};
use crate::editor::{Ink, KeyPlace};
use crate::motion::{Animation, Ease, Key};
use crate::rig::LimbId;
use crate::scene::Object;
use egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Response, ScrollArea, Sense, Shape, Ui, pos2, vec2,
};
use std::collections::BTreeSet;

/// In points.
const ROW_HEIGHT: f32 = 18.0;
const LABEL_WIDTH: f32 = 84.0;
const KEY_RADIUS: f32 = 6.0;
/// There is room for at least and at most this many rows. More scroll, so that the picture keeps its size.
const SHOWN_ROWS: (usize, usize) = (3, 7);
/// The pointer goes in steps of this many to a second.
const STEPS_A_SECOND: f32 = 60.0;

/// Between seconds and places.
#[derive(Clone, Copy)]
struct Scale {
    left: f32,
    width: f32,
    end: f32,
}

impl Scale {
    fn x_of(self, seconds: f32) -> f32 {
        self.left + self.width * seconds / self.end
    }

    /// In round steps that are a few points wide.
    fn seconds_at(self, x: f32) -> f32 {
        let steps =
            if self.width / self.end < 4.0 * STEPS_A_SECOND { STEPS_A_SECOND / 3.0 } else { STEPS_A_SECOND };
        (self.end * (x - self.left) / self.width * steps).round().max(0.0) / steps
    }
}

/// What the pointer holds, from its press to its release. The scale stays as it was, or it would run away.
#[derive(Clone, Copy)]
pub struct Hold {
    scale: Scale,
    key: Option<KeyPlace>,
}

impl Workbench {
    pub(super) fn tracks(&mut self, ui: &mut Ui) {
        let Some(object) = self.editor.selected_object().cloned() else { return };
        let room = ui.available_rect_before_wrap();
        let width = (room.width() - LABEL_WIDTH - 20.0).max(1.0);
        let fresh = Scale { left: room.left() + LABEL_WIDTH + 6.0, width, end: self.ruler_end(&object) };
        self.hold =
            self.hold.filter(|_| ui.input(|input| input.pointer.any_down() || input.pointer.any_released()));
        let scale = self.hold.map_or(fresh, |hold| hold.scale);
        ui.spacing_mut().item_spacing.y = 1.0;

        let (ruler, response) =
            ui.allocate_exact_size(vec2(room.width(), ROW_HEIGHT), Sense::CLICK | Sense::DRAG);
        self.point_along(ui, &response, scale, &object.animation.keys, false);
        draw_ruler(ui, ruler, scale);
        let keyed: BTreeSet<Option<LimbId>> =
            object.animation.keys.iter().map(|key| key.limb).chain([None]).collect();
        let height = keyed.len().clamp(SHOWN_ROWS.0, SHOWN_ROWS.1) as f32 * (ROW_HEIGHT + 1.0);
        let rows = ScrollArea::vertical().min_scrolled_height(height).max_height(height).auto_shrink(false);
        let rows = rows.show(ui, |ui| {
            keyed.into_iter().for_each(|limb| self.row(ui, scale, &object, limb));
            let free =
                ui.allocate_response(ui.available_size().max(vec2(0.0, 0.0)), Sense::CLICK | Sense::DRAG);
            self.point_along(ui, &free, scale, &[], false);
        });
        let x = scale.x_of(self.editor.timeline().seconds.min(scale.end));
        ui.painter().vline(x, ruler.top() + 2.0..=rows.inner_rect.bottom(), (2.0, AXES[2]));
        ui.add_space(3.0);
    }

    /// Keys alone need room to grow. A base has its own length.
    fn ruler_end(&self, object: &Object) -> f32 {
        const SHORTEST: f32 = 4.0;
        let duration = self.editor.keys_duration();
        let seconds = self.editor.timeline().seconds;
        match object.animation.base {
            Some(_) => duration.max(seconds).max(0.1),
            None => (duration + 1.0).max(seconds).ceil().max(SHORTEST),
        }
    }

    fn row(&mut self, ui: &mut Ui, scale: Scale, object: &Object, limb: Option<LimbId>) {
        let name = match limb {
            None => "All".to_owned(),
            Some(LimbId::ROOT) => "Root".to_owned(),
            Some(limb) => object.limb_name(limb),
        };
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
        let response = ui.interact(rect, egui::Id::unique("keys").with(limb), Sense::CLICK | Sense::DRAG);
        response
            .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Slider, true, format!("Keys of {name}")));
        let keys: Vec<Key> = object.animation.keys.iter().filter(|key| key.limb == limb).cloned().collect();
        self.point_along(ui, &response, scale, &keys, true);

        let (label, lane) = rect.split_left_right_at_x(rect.left() + LABEL_WIDTH - 4.0);
        let font = FontId::proportional(12.0);
        ui.painter_at(label).text(
            label.left_center(),
            Align2::LEFT_CENTER,
            name,
            font,
            ui.visuals().text_color(),
        );
        let painter = ui.painter_at(lane);
        painter.rect_filled(lane, 3, ui.visuals().extreme_bg_color);
        draw_span(&painter, lane, scale, &object.animation, ui.visuals().selection.bg_fill);
        let selected = self.editor.selected_keys();
        for key in &keys {
            let fill = if selected.contains(key) { ACCENT } else { color_of(Ink::Limb) };
            draw_key(&painter, pos2(scale.x_of(key.seconds), lane.center().y), key.ease, fill);
        }
    }

    /// A press scrubs, and snaps to `keys`. If it `takes_keys`, a press on one selects it, and then drags.
    fn point_along(&mut self, ui: &Ui, response: &Response, scale: Scale, keys: &[Key], takes_keys: bool) {
        let near = |x: f32| {
            let gap = |key: &&Key| (scale.x_of(key.seconds) - x).abs();
            keys.iter()
                .filter(|key| gap(key) < KEY_RADIUS + 1.0)
                .min_by(|a, b| gap(a).total_cmp(&gap(b)))
                .map(KeyPlace::of)
        };
        if takes_keys && response.hover_pos().is_some_and(|at| near(at.x).is_some()) {
            ui.set_cursor_icon(egui::CursorIcon::ResizeHorizontal);
        }
        let Some(at) = response.interact_pointer_pos() else { return };
        let (held, origin) = ui.input(|input| (input.modifiers, input.pointer.press_origin().unwrap_or(at)));
        let adds = held.command || held.shift;
        let is_new = self.hold.is_none();
        let hold =
            *self.hold.get_or_insert_with(|| Hold { scale, key: near(origin.x).filter(|_| takes_keys) });
        let Some(key) = hold.key else {
            return self
                .editor
                .scrub(near(at.x).map_or(scale.seconds_at(at.x).min(scale.end), |key| key.seconds));
        };
        let is_selected = self.editor.selected_keys().iter().any(|other| KeyPlace::of(other) == key);
        // A press on one of several keeps them all, in case it starts a drag.
        if is_new && (adds || !is_selected) || response.clicked() && !adds {
            self.editor.select_key(key, adds);
        } else if response.dragged() && ui.input(|input| input.pointer.is_decidedly_dragging()) {
            let to = scale.seconds_at(scale.x_of(key.seconds) + at.x - origin.x);
            self.editor.drag_keys(to - key.seconds, held.alt);
        }
    }
}

fn draw_ruler(ui: &Ui, rect: Rect, scale: Scale) {
    const LEAST_GAP: f32 = 48.0;
    let steps = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 300.0];
    let step = steps.into_iter().find(|step| step * scale.width / scale.end >= LEAST_GAP).unwrap_or(1200.0);
    for nth in 0..=(scale.end / step + 1e-3) as u32 {
        let seconds = (nth as f32 * step * 100.0).round() / 100.0;
        let x = scale.x_of(seconds);
        ui.painter().vline(x, rect.bottom() - 4.0..=rect.bottom(), (1.0, ui.visuals().weak_text_color()));
        let font = FontId::proportional(11.0);
        ui.painter().text(
            pos2(x, rect.top()),
            Align2::CENTER_TOP,
            seconds,
            font,
            ui.visuals().weak_text_color(),
        );
    }
}

/// A band for as long as the clip lasts.
fn draw_span(painter: &Painter, lane: Rect, scale: Scale, clip: &Animation, color: Color32) {
    let band = Rect::from_x_y_ranges(scale.x_of(0.0)..=scale.x_of(clip.duration()), lane.y_range());
    painter.rect_filled(band.shrink2(vec2(0.0, 5.0)), 2, color);
}

/// A square holds, a disc goes on at one speed, and a diamond eases.
fn draw_key(painter: &Painter, center: Pos2, ease: Ease, fill: Color32) {
    let edge = egui::Stroke::new(1.0, HALO);
    let polygon = |corners: [egui::Vec2; 4]| {
        Shape::convex_polygon(corners.map(|corner| center + corner * KEY_RADIUS).into(), fill, edge)
    };
    match ease {
        Ease::Linear => _ = painter.circle(center, 0.8 * KEY_RADIUS, fill, edge),
        Ease::Hold => {
            _ = painter.add(polygon([
                vec2(-0.75, -0.75),
                vec2(0.75, -0.75),
                vec2(0.75, 0.75),
                vec2(-0.75, 0.75),
            ]))
        }
        _ => _ = painter.add(polygon([vec2(0.0, -1.0), vec2(1.0, 0.0), vec2(0.0, 1.0), vec2(-1.0, 0.0)])),
    }
}
