//! The side panel's sections on a whole figure, and the button that makes one.

use super::theme::ACCENT;
use super::{Workbench, widgets};
use crate::editor::{Command, Correction, Tool};
use crate::rig::{Body, BodyKind, LimbId};
use crate::scene::{Axis, Object};
use egui::{Align2, Button, Color32, Rect, RichText, Ui, vec2};
use glam::Vec3;

const FIND_TIP: &str = "Find the spine, neck, tail, legs, arms and fingers, with no clicks (A)";

fn label_of(kind: BodyKind) -> &'static str {
    match kind {
        BodyKind::Person => "Person",
        BodyKind::TwoLegs => "Two legs",
        BodyKind::FourLegs => "Four legs",
        BodyKind::ManyLegs => "Many legs",
        BodyKind::NoLegs => "No legs",
        BodyKind::Hand => "Hand",
    }
}

fn find_button(size: f32) -> Button<'static> {
    Button::new(RichText::new("Find limbs").size(size).strong().color(Color32::BLACK)).fill(ACCENT)
}

impl Workbench {
    /// Over the picture, while the selected model has no limbs.
    pub(super) fn find_limbs_offer(&mut self, ui: &Ui, viewport: Rect) {
        let is_bare = |object: &Object| object.model().is_some() && object.skeleton.limbs.is_empty();
        let is_idle = self.editor.tool() == Tool::Pose && self.editor.busy_with().is_none();
        if !(is_idle
            && self.editor.selected_object().is_some_and(is_bare)
            && self.editor.can(Command::FindLimbs))
        {
            return;
        }
        let area = egui::Area::new(egui::Id::unique("find limbs")).pivot(Align2::RIGHT_TOP);
        area.fixed_pos(viewport.right_top() + vec2(-14.0, 14.0)).show(ui.ctx(), |ui| {
            let button = find_button(17.0).min_size(vec2(140.0, 40.0)).corner_radius(8);
            if ui.add(button).on_hover_text(FIND_TIP).clicked() {
                self.editor.run(Command::FindLimbs);
            }
        });
    }

    /// Ready poses, fists, and what holds in a drag.
    pub(super) fn puppet_section(&mut self, ui: &mut Ui, object: &Object) {
        if !object.takes_limbs() || object.skeleton.limbs.is_empty() {
            return;
        }
        widgets::heading(ui, "Puppet");
        if self.editor.tool().works_at_rest() {
            let has_twins =
                object.skeleton.limbs.iter().any(|limb| object.skeleton.exact_twin_of(limb.id).is_some());
            ui.add_enabled(has_twins, egui::Checkbox::new(&mut self.editor.mirrors_edits, "Mirror edits"))
                .on_hover_text("A change to a joint is made on the other side too");
            return;
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(3.0, 3.0);
            ui.spacing_mut().button_padding.x = 5.0;
            for name in self.editor.ready_poses() {
                self.command_button(ui, &(name[..1].to_uppercase() + &name[1..]), Command::TakePose(name));
            }
        });
        self.fist_row(ui);
        ui.horizontal_wrapped(|ui| {
            self.command_button(ui, "Flip", Command::MirrorPose);
            let is_pinned = self.editor.selected_pin().is_some_and(|pin| object.pins.contains(&pin));
            self.command_button(ui, if is_pinned { "Unpin" } else { "Pin" }, Command::TogglePin);
            self.command_button(ui, "Reset the pose", Command::ResetPose);
        });
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 5.0;
            let rules = &mut self.editor.rules;
            ui.checkbox(&mut rules.planted_feet, "Plant feet")
                .on_hover_text("Feet that are on the floor stay there");
            ui.checkbox(&mut rules.limits, "Limits")
                .on_hover_text("Knees and elbows bend only their own way, and only so far");
            ui.checkbox(&mut rules.contact, "Contact")
                .on_hover_text("A limb stops at the body, at other limbs and at the floor");
        });
    }

    /// One slider for all hands, and one more for a hand that is selected.
    fn fist_row(&mut self, ui: &mut Ui) {
        let fists = self.editor.fists();
        let selected =
            fists.iter().find(|fist| fists.len() > 1 && Some(fist.0) == self.editor.selected_arm());
        let all = if fists.len() > 1 { "Fists" } else { "Fist" };
        for (label, hands) in
            [(all, &fists[..]), ("…this one", selected.map_or(&[][..], std::slice::from_ref))]
        {
            let mut amount = hands.iter().map(|fist| fist.1).sum::<f32>() / hands.len() as f32;
            if !hands.is_empty() && widgets::slider(ui, label, &mut amount, 0.0..=1.0) {
                self.editor.clench(&hands.iter().map(|fist| fist.0).collect::<Vec<LimbId>>(), amount);
            }
        }
    }

    /// What the figure was taken for. A click on anything else finds its limbs anew.
    pub(super) fn body_section(&mut self, ui: &mut Ui, object: &Object) {
        if !self.editor.can(Command::FindLimbs) && !self.editor.is_dragging() || !object.takes_limbs() {
            return;
        }
        widgets::heading(ui, "Figure");
        let body = object.skeleton.body;
        let mut kind = body.map(|body| body.kind);
        let kinds = BodyKind::ALL.map(|kind| (label_of(kind), Some(kind)));
        let label = if body.is_some() { "Kind" } else { "Find as" };
        let mut correction =
            widgets::choice(ui, label, &mut kind, &kinds).then_some(kind).flatten().map(Correction::Kind);
        if let Some(body) = body {
            correction = correction.or(bearing_rows(ui, body));
        }
        if correction.is_some() {
            self.editor.find_limbs(correction);
        }
    }
}

fn bearing_rows(ui: &mut Ui, body: Body) -> Option<Correction> {
    let ways = Vec3::AXES.map(|axis| [axis, -axis]);
    let names = ways.as_flattened().iter().map(|&way| Axis::nearest(way)).collect::<Vec<String>>();
    let mut row = |label: &str, now: Vec3| {
        let options: Vec<(&str, usize)> = names.iter().map(String::as_str).zip(0..).collect();
        let mut nth = names.iter().position(|name| *name == Axis::nearest(now)).unwrap_or(0);
        widgets::choice(ui, label, &mut nth, &options).then(|| ways.as_flattened()[nth])
    };
    let facing =
        row(if body.kind == BodyKind::Hand { "Palm" } else { "Faces" }, body.forward).map(Correction::Facing);
    facing.or((body.kind != BodyKind::Hand).then(|| row("Up", body.up).map(Correction::Up)).flatten())
}
