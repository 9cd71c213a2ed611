//! The viewport: the picture, with the handles and the axes over it.

use super::Workbench;
use super::theme::{AXES, HALO, color_of};
use crate::editor::{Command, Figure, Mark};
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Sense, Shape, Stroke, Ui, pos2, vec2};
use glam::{Vec2, Vec3};

impl Workbench {
    pub(super) fn viewport(&mut self, ui: &mut Ui) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        if rect.width() < 2.0 || rect.height() < 2.0 {
            return;
        }
        self.editor.view.size = Vec2::new(rect.width(), rect.height());
        if let Some(zoom) = self.framing.take() {
            self.editor.run(Command::Frame);
            self.editor.view.camera.distance /= zoom;
        }
        self.viewport = rect;
        if let Some(at) = response.interact_pointer_pos().filter(|_| response.double_clicked()) {
            self.editor.double_click(self.place_of(at));
        }
        let painter = ui.painter_at(rect);
        if let Some(picture) = self.picture {
            painter.image(picture, rect, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        }
        let marks = self.editor.overlay();
        marks.iter().for_each(|mark| draw(&painter, rect.min, mark));
        if marks.iter().any(|mark| mark.lit) {
            ui.set_cursor_icon(if self.editor.is_dragging() {
                egui::CursorIcon::Grabbing
            } else {
                egui::CursorIcon::Grab
            });
        }
        if let (Some(degrees), Some(at)) = (self.editor.dragged_degrees(), ui.ctx().pointer_latest_pos()) {
            let text =
                painter.layout_no_wrap(format!("{degrees:.0}°"), FontId::proportional(14.0), Color32::WHITE);
            let place = Rect::from_min_size(at + vec2(18.0, -24.0), text.size());
            painter.rect_filled(place.expand(4.0), 4, HALO);
            painter.galley(place.min, text, Color32::WHITE);
        }
        self.axis_gizmo(ui, self.gizmo());
        let below_bar = self.puppet_bar(ui, rect);
        self.notices(ui, below_bar);
    }

    pub(super) fn place_of(&self, at: Pos2) -> Vec2 {
        Vec2::new(at.x - self.viewport.min.x, at.y - self.viewport.min.y)
    }

    pub(super) fn gizmo(&self) -> Rect {
        Rect::from_center_size(self.viewport.left_bottom() + vec2(52.0, -52.0), vec2(84.0, 84.0))
    }

    /// The selected model's own axes. A click on one looks along it.
    fn axis_gizmo(&mut self, ui: &Ui, rect: Rect) {
        let upright = self
            .editor
            .selected_object()
            .map(|object| object.convention.world_from_model())
            .unwrap_or_default();
        let to_view = self.editor.view.camera.rotation().conjugate();
        let mut axes = [0, 1, 2].map(|axis| (axis, upright.transform_vector3(Vec3::AXES[axis]).normalize()));
        axes.sort_by(|a, b| (to_view * a.1).z.total_cmp(&(to_view * b.1).z));
        for (axis, direction) in axes {
            let seen = to_view * direction * 32.0;
            let tip = rect.center() + vec2(seen.x, -seen.y);
            let response = ui.interact(
                Rect::from_center_size(tip, vec2(18.0, 18.0)),
                ui.scope_id().with(axis),
                Sense::CLICK,
            );
            ui.painter().line_segment([rect.center(), tip], (2.0, AXES[axis]));
            ui.painter().circle_filled(tip, if response.hovered() { 9.5 } else { 8.0 }, AXES[axis]);
            ui.painter().text(
                tip,
                Align2::CENTER_CENTER,
                ["X", "Y", "Z"][axis],
                FontId::proportional(11.0),
                Color32::WHITE,
            );
            if response.clicked() {
                let azimuth = if direction.y.abs() > 0.5 { 0.0 } else { direction.x.atan2(direction.z) };
                self.editor.run(Command::LookFrom(azimuth.to_degrees(), direction.y.asin().to_degrees()));
            }
        }
    }
}

fn draw(painter: &Painter, origin: Pos2, mark: &Mark) {
    let at = |place: &Vec2| origin + vec2(place.x, place.y);
    let color = color_of(mark.ink).lerp_to_gamma(Color32::WHITE, if mark.lit { 0.45 } else { 0.0 });
    let (more, edge) = (if mark.lit { 1.5 } else { 0.0 }, Stroke::new(1.2, HALO));
    let line = |points: Vec<Pos2>| {
        painter.line(points.clone(), (3.4 + more, HALO.gamma_multiply(0.6)));
        painter.line(points, (1.8 + more, color));
    };
    match &mark.figure {
        Figure::Dot(place, radius) => drop(painter.circle(at(place), radius + more, color, edge)),
        Figure::Square(place) => {
            painter.rect(
                Rect::from_center_size(at(place), egui::Vec2::splat(11.0 + 2.0 * more)),
                2,
                color,
                edge,
                egui::StrokeKind::Middle,
            );
        }
        Figure::Diamond(place) => {
            let corners = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
                .map(|corner| at(&(place + corner * (12.0 + more))));
            painter.add(Shape::convex_polygon(corners.into(), color.gamma_multiply(0.85), edge));
        }
        Figure::Line(points) => line(points.iter().map(at).collect()),
        Figure::Arrow(from, to) => {
            line(vec![at(from), at(to)]);
            let along = (to - from).normalize_or_zero() * (5.0 + more);
            let head = [to + 2.0 * along, to + along.perp(), to - along.perp()];
            painter.add(Shape::convex_polygon(head.iter().map(at).collect(), color, edge));
        }
    }
}
