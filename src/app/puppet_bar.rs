//! Over the picture: the button that makes a figure of a model, and then what poses that figure.

use super::Workbench;
use super::theme::ACCENT;
use crate::editor::{Command, Tool};
use crate::rig::LimbId;
use crate::scene::Object;
use egui::{Align2, Button, Color32, Rect, RichText, TextWrapMode, Ui, vec2};

impl Workbench {
    /// Returns the part of the `viewport` that it leaves free.
    pub(super) fn puppet_bar(&mut self, ui: &Ui, viewport: Rect) -> Rect {
        let Some(object) = self.editor.selected_object().filter(|object| object.takes_limbs()).cloned()
        else {
            return viewport;
        };
        let is_bare = object.skeleton.limbs.is_empty();
        let has_twins =
            || object.skeleton.limbs.iter().any(|limb| object.skeleton.exact_twin_of(limb.id).is_some());
        let contents: fn(&mut Self, &mut Ui, &Object) = match self.editor.tool() {
            Tool::Pose if is_bare && object.has_own_rig() => return viewport,
            Tool::Pose if is_bare && object.model().is_some() && self.editor.can(Command::FindLimbs) => {
                Self::find_limbs_offer
            }
            Tool::Pose if !is_bare => Self::posing_controls,
            Tool::EditJoints if has_twins() => Self::mirror_switch,
            _ => return viewport,
        };
        let area =
            egui::Area::new(egui::Id::unique("puppet bar").with(is_bare).with(self.editor.tool() as u8));
        let area = area.pivot(Align2::CENTER_TOP).fixed_pos(viewport.center_top() + vec2(0.0, 5.0));
        let shown = area.show(ui.ctx(), |ui| {
            ui.set_max_width(viewport.width() - 16.0);
            let frame = egui::Frame::new()
                .fill(ui.visuals().panel_fill.gamma_multiply(0.92))
                .corner_radius(7)
                .inner_margin(4);
            (if is_bare { egui::Frame::NONE } else { frame })
                .show(ui, |ui| ui.horizontal_wrapped(|ui| contents(self, ui, &object)));
        });
        viewport.with_min_y(shown.response.rect.bottom())
    }

    fn find_limbs_offer(&mut self, ui: &mut Ui, _: &Object) {
        ui.spacing_mut().button_padding = vec2(24.0, 8.0);
        let label = RichText::new("Find limbs").size(17.0).color(Color32::BLACK);
        let button = Button::new(label).fill(ACCENT).corner_radius(8).wrap_mode(TextWrapMode::Extend);
        let button = ui.add_enabled(self.editor.busy_with().is_none(), button);
        if button
            .on_hover_text("Find the spine, neck, tail, legs, arms and fingers, with no clicks (A)")
            .clicked()
        {
            self.editor.run(Command::FindLimbs);
        }
    }

    fn mirror_switch(&mut self, ui: &mut Ui, _: &Object) {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.checkbox(&mut self.editor.mirrors_edits, "Mirror edits")
            .on_hover_text("A change to a joint is made on the other side too");
    }

    fn posing_controls(&mut self, ui: &mut Ui, object: &Object) {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 5.0;
        let poses = self.editor.ready_poses();
        for name in &poses {
            self.command_button(ui, &(name[..1].to_uppercase() + &name[1..]), Command::TakePose(name));
        }
        if !poses.is_empty() {
            ui.add_space(8.0);
        }
        self.command_button(ui, "Flip", Command::MirrorPose);
        let is_pinned = self.editor.selected_pin().is_some_and(|pin| object.pins.contains(&pin));
        let pin = Button::new("Pin").selected(is_pinned);
        let pin = ui.add_enabled(self.editor.can(Command::TogglePin), pin);
        let tip = "Keeps the selected joint in place while others are dragged (N, or double-click it)";
        if pin.on_hover_text(tip).on_disabled_hover_text(tip).clicked() {
            self.editor.run(Command::TogglePin);
        }
        ui.add_space(8.0);
        self.fist_slider(ui);
        let rules = &mut self.editor.rules;
        for (is_on, label, tip) in [
            (&mut rules.planted_feet, "Plant feet", "Feet that are on the floor stay there"),
            (&mut rules.limits, "Limits", "Knees and elbows bend only their own way, and only so far"),
            (&mut rules.contact, "Contact", "A limb stops at the body, at other limbs and at the floor"),
        ] {
            ui.checkbox(is_on, label).on_hover_text(tip);
            ui.add_space(2.0);
        }
    }

    /// For all hands. A selected arm has a slider of its own in the panel.
    fn fist_slider(&mut self, ui: &mut Ui) {
        let (hands, amounts): (Vec<LimbId>, Vec<f32>) = self.editor.fists().into_iter().unzip();
        if hands.is_empty() {
            return;
        }
        let mut amount = amounts.iter().sum::<f32>() / amounts.len() as f32;
        ui.label(if hands.len() > 1 { "Fists" } else { "Fist" });
        ui.spacing_mut().slider_width = 72.0;
        if ui.add(egui::Slider::new(&mut amount, 0.0..=1.0).show_value(false)).changed() {
            self.editor.clench(&hands, amount);
        }
        ui.add_space(8.0);
    }
}
