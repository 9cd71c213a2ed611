//! The rows that the panels are made of. Each returns whether the user changed its value.

use egui::{Align, DragValue, Label, Layout, RichText, Ui, vec2};
use glam::Vec3;
use std::ops::RangeInclusive;

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(2.0);
    ui.separator();
    ui.label(RichText::new(text).strong());
}

/// A label, and beside it what `field` adds.
pub fn row<T>(ui: &mut Ui, label: &str, field: impl FnOnce(&mut Ui) -> T) -> T {
    let contents = |ui: &mut Ui| {
        let size = vec2(72.0, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.add(Label::new(label).truncate());
        });
        field(ui)
    };
    ui.horizontal(contents).inner
}

pub fn slider(ui: &mut Ui, label: &str, value: &mut f32, range: RangeInclusive<f32>) -> bool {
    let is_wide = *range.start() > 0.0 && range.end() / range.start() >= 20.0;
    let slider = egui::Slider::new(value, range)
        .logarithmic(is_wide)
        .clamping(egui::SliderClamping::Edits)
        .max_decimals(2);
    row(ui, label, |ui| ui.add(slider).changed())
}

/// Three numbers. Those that the user leaves alone keep every bit.
pub fn vector(
    ui: &mut Ui,
    label: &str,
    value: &mut Vec3,
    scale: f32,
    speed: f32,
    range: RangeInclusive<f32>,
) -> bool {
    let decimals = (-speed.log10()).clamp(0.0, 6.0) as usize;
    row(ui, label, |ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (3.0, 2.0);
        let mut changed = false;
        for part in value.as_mut() {
            // What rounds to nothing would show as "-0".
            let mut shown = Some(*part * scale)
                .filter(|shown| shown.abs() >= 0.5 / 10f32.powi(decimals as i32))
                .unwrap_or(0.0);
            let field =
                DragValue::new(&mut shown).speed(speed).range(range.clone()).clamp_existing_to_range(false);
            if ui.add_sized([54.0, 21.0], field.max_decimals(decimals)).changed() && shown.is_finite() {
                (*part, changed) = (shown / scale, true);
            }
        }
        changed
    })
}

/// A rotation vector, shown in degrees.
pub fn angles(ui: &mut Ui, label: &str, radians: &mut Vec3) -> bool {
    vector(ui, label, radians, 1f32.to_degrees(), 0.5, -3600.0..=3600.0)
}

pub fn choice<T: PartialEq + Copy>(ui: &mut Ui, label: &str, value: &mut T, options: &[(&str, T)]) -> bool {
    let before = *value;
    row(ui, label, |ui| {
        ui.horizontal_wrapped(|ui| {
            (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 5.0);
            options.iter().for_each(|&(name, option)| drop(ui.selectable_value(value, option, name)));
        })
    });
    *value != before
}

pub fn text(ui: &mut Ui, label: &str, value: &mut String) -> bool {
    row(ui, label, |ui| {
        ui.add(egui::TextEdit::singleline(value).desired_width(f32::INFINITY).char_limit(200)).changed()
    })
}

/// A name that must differ from others. What is typed may pass through one of those, so the field keeps its own text
/// meanwhile. Returns the new name, if there is one.
pub fn name(
    ui: &mut Ui,
    label: &str,
    now: &str,
    owner: impl std::hash::Hash + std::fmt::Debug,
) -> Option<String> {
    let id = ui.scope_id().with(owner);
    let typed = ui.data(|data| data.get_temp(id)).filter(|_| ui.ctx().text_edit_focused());
    let mut name: String = typed.unwrap_or_else(|| now.into());
    let has_changed = text(ui, label, &mut name) && name != now && !name.is_empty();
    ui.data_mut(|data| data.insert_temp(id, name.clone()));
    has_changed.then_some(name)
}
