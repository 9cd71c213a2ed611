//! Colours and spacing.

use crate::editor::Ink;
use egui::{Color32, CornerRadius, Stroke, Theme, vec2};

pub const ACCENT: Color32 = Color32::from_rgb(255, 150, 30);
pub const AXES: [Color32; 3] =
    [Color32::from_rgb(235, 75, 80), Color32::from_rgb(100, 190, 60), Color32::from_rgb(70, 140, 245)];
/// Around every figure, so that it shows on any background.
pub const HALO: Color32 = Color32::from_black_alpha(150);

pub fn color_of(ink: Ink) -> Color32 {
    match ink {
        Ink::Limb => Color32::from_rgb(130, 215, 255),
        Ink::RightLimb => Color32::from_rgb(175, 150, 255),
        Ink::Selected => ACCENT,
        Ink::Axis(axis) => AXES[axis],
        Ink::Pin => Color32::from_rgb(240, 70, 130),
        Ink::Guide => Color32::from_gray(240),
    }
}

pub fn apply(context: &egui::Context, dark: bool) {
    let theme = Theme::from_dark_mode(dark);
    let mut style = theme.default_style();
    let shade = |in_light: u8, in_dark: u8| Color32::from_gray(if dark { in_dark } else { in_light });
    (style.spacing.button_padding, style.spacing.item_spacing) = (vec2(7.0, 3.0), vec2(6.0, 5.0));
    (style.spacing.slider_width, style.spacing.interact_size.y) = (104.0, 21.0);
    (style.interaction.selectable_labels, style.animation_time) = (false, 0.0);
    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill) = (shade(247, 36), shade(252, 42));
    visuals.selection.bg_fill =
        if dark { Color32::from_rgb(58, 96, 66) } else { Color32::from_rgb(190, 222, 184) };
    visuals.selection.stroke = Stroke::new(1.0, shade(15, 245));
    (visuals.slider_trailing_fill, visuals.text_cursor.blink) = (true, false);
    visuals.warn_fg_color =
        if dark { Color32::from_rgb(255, 185, 90) } else { Color32::from_rgb(160, 85, 0) };
    visuals.error_fg_color =
        if dark { Color32::from_rgb(255, 130, 120) } else { Color32::from_rgb(185, 30, 30) };
    let widgets = &mut visuals.widgets;
    (widgets.noninteractive.fg_stroke.color, widgets.inactive.fg_stroke.color) =
        (shade(55, 205), shade(35, 220));
    widgets.noninteractive.bg_stroke.color = shade(218, 60);
    for state in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active, &mut widgets.open] {
        state.corner_radius = CornerRadius::same(4);
    }
    context.set_style_of(theme, style);
    context.set_theme(theme);
}
