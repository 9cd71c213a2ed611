//! The side panel's section on a whole figure: what it was taken for.

use super::{Workbench, widgets};
use crate::editor::{Command, Correction};
use crate::rig::{Body, BodyKind};
use crate::scene::{Axis, Object};
use egui::Ui;
use glam::Vec3;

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

impl Workbench {
    /// A click on any other kind or direction finds its limbs anew.
    pub(super) fn body_section(&mut self, ui: &mut Ui, object: &Object) {
        if !self.editor.can(Command::FindLimbs) && !self.editor.is_dragging() || !object.takes_limbs() {
            return;
        }
        // A file may have morph targets and no bones.
        if object.has_own_rig() && object.skeleton.limbs.is_empty() {
            return;
        }
        widgets::heading(ui, "Figure");
        let body = object.skeleton.body;
        if object.has_own_rig() {
            let kind = body.map_or(String::new(), |body| format!(" They make {}.", body.kind.noun()));
            ui.add(egui::Label::new(format!("Its limbs are its file's own bones.{kind}")).wrap());
            return;
        }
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
