//! The side panel's sections on limbs, regions and pulls: every handle's value can be typed here.

use super::{Workbench, widgets};
use crate::editor::{Command, Effect, Outline, Selection, Tool};
use crate::rig::{LimbId, LimbSpec, Region, RegionStart, Role};
use crate::scene::Object;
use egui::{Button, DragValue, Ui};
use glam::Quat;
use std::sync::Arc;

const FEW_LIMBS: usize = 8;

impl Workbench {
    pub(super) fn limb_sections(&mut self, ui: &mut Ui, object: &Object) {
        if object.takes_limbs() {
            self.limb_list(ui, object);
        }
        if self.editor.is_root_selected() {
            self.root_section(ui, object);
        }
        let Some((id, index)) = self.editor.selected_limb() else { return };
        let spec = object.skeleton.limb(id).filter(|_| !object.has_own_rig()).cloned();
        match (self.editor.tool(), spec) {
            (Tool::Region, Some(spec)) => self.region_section(ui, object, &spec),
            (Tool::EditJoints, Some(spec)) => self.skeleton_section(ui, object, spec),
            (_, spec) => {
                self.pose_section(ui, object, id, index);
                spec.into_iter().for_each(|spec| self.skeleton_section(ui, object, spec));
            }
        }
    }

    fn limb_list(&mut self, ui: &mut Ui, object: &Object) {
        widgets::heading(ui, "Limbs");
        let skeleton = &object.skeleton;
        // A hand's fingers are listed while its arm or one of them is selected.
        let arm = self.editor.selected_arm();
        let is_listed = |limb: &&LimbSpec| {
            let is_digit = skeleton.role_of(limb.id).is_some_and(Role::is_digit);
            !is_digit || limb.parent.is_none() || limb.parent == arm || skeleton.limbs.len() <= FEW_LIMBS
        };
        let listed =
            skeleton.limbs.iter().filter(is_listed).filter(|limb| !(object.has_own_rig() && limb.is_fixed()));
        let (lesser, main): (Vec<&LimbSpec>, _) =
            listed.partition(|limb| skeleton.is_minor(limb.id) && skeleton.body.is_some());
        if !main.is_empty() {
            self.limb_buttons(ui, object, &main);
        }
        if !lesser.is_empty() {
            ui.collapsing("More bones", |ui| self.limb_buttons(ui, object, &lesser));
        }
        ui.horizontal(|ui| match self.editor.tool() {
            Tool::AddLimb => {
                self.command_button(ui, "Make the limb", Command::Confirm);
                self.command_button(ui, "Cancel", Command::Cancel);
            }
            _ => {
                if !object.has_own_rig() {
                    self.command_button(ui, "+ Add a limb", Command::Use(Tool::AddLimb));
                }
                self.command_button(ui, "Reset the pose", Command::ResetPose);
            }
        });
    }

    fn limb_buttons(&mut self, ui: &mut Ui, object: &Object, limbs: &[&LimbSpec]) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = egui::vec2(3.0, 3.0);
            for limb in limbs {
                let name: String = limb.name.chars().take(24).collect();
                if ui.add(Button::new(name).selected(self.editor.selection.limb == Some(limb.id))).clicked() {
                    self.editor.select(Selection { object: object.id, limb: Some(limb.id), joint: None });
                }
            }
        });
    }

    fn root_section(&mut self, ui: &mut Ui, object: &Object) {
        widgets::heading(ui, "Root");
        let size = self.editor.selected_rig().map_or(1.0, |rig| rig.bounds().size());
        let mut root = object.pose.root;
        widgets::vector(ui, "Move", &mut root.shift, 1.0, size / 1000.0, -100.0 * size..=100.0 * size);
        widgets::angles(ui, "Turn °", &mut root.rotation);
        if root != object.pose.root {
            self.editor.change_root_pose(root);
        }
        ui.horizontal_wrapped(|ui| {
            self.command_button(ui, "Reset root", Command::ResetLimb);
            self.command_button(ui, "Ground", Command::Ground);
        });
    }

    fn pose_section(&mut self, ui: &mut Ui, object: &Object, id: LimbId, index: usize) {
        let Some(rig) = self.editor.selected_rig().cloned() else { return };
        widgets::heading(ui, if object.brings_limbs() { "Branch" } else { "Pose" });
        let (mut pose, joints) = (object.pose.limb(id), rig.limbs[index].joints.len());
        let mut joint = self.editor.selection.joint.unwrap_or(0).min(joints - 2);
        let mut turn = pose.turn_vector(joint);
        if widgets::row(ui, "Joint", |ui| ui.add(egui::Slider::new(&mut joint, 0..=joints - 2)).changed()) {
            self.editor.selection.joint = Some(joint);
        }
        if widgets::angles(ui, "Turn °", &mut turn) {
            pose.turns.insert(joint, Quat::from_scaled_axis(turn));
        }
        widgets::angles(ui, "Bend °", &mut pose.bend);
        widgets::angles(ui, "Rotate °", &mut pose.rotate);
        let mut degrees = pose.twist.to_degrees();
        if widgets::slider(ui, "Twist °", &mut degrees, -1080.0..=1080.0) {
            pose.twist = degrees.to_radians();
        }
        let size = rig.bounds().size();
        widgets::vector(ui, "Move", &mut pose.shift, 1.0, size / 1000.0, -100.0 * size..=100.0 * size);
        widgets::vector(ui, "Scale", &mut pose.scale, 1.0, 0.005, 0.02..=50.0);
        if pose != object.pose.limb(id) {
            self.editor.change_limb_pose(|now| *now = pose);
        }
        let fist =
            self.editor.fists().into_iter().find(|&(hand, _)| Some(hand) == self.editor.selected_arm());
        if let Some((hand, mut amount)) = fist
            && widgets::slider(ui, "Fist", &mut amount, 0.0..=1.0)
        {
            self.editor.clench(&[hand], amount);
        }
        ui.horizontal_wrapped(|ui| {
            self.command_button(ui, "Reset joint", Command::ResetJoint);
            self.command_button(ui, "Reset limb", Command::ResetLimb);
            match object.brings_limbs() {
                true => self.command_button(ui, "Parent", Command::SelectParent),
                false => self.command_button(ui, "To twin", Command::CopyToTwin),
            }
        });
    }

    fn skeleton_section(&mut self, ui: &mut Ui, object: &Object, mut spec: LimbSpec) {
        widgets::heading(ui, "Limb");
        let before = spec.clone();
        if let Some(name) = widgets::name(ui, "Name", &spec.name, ("name", spec.id)) {
            spec.name = object.skeleton.free_name(&name);
        }
        let mut softness = spec.softness.iter().sum::<f32>() / spec.softness.len() as f32;
        if widgets::slider(ui, "Softness", &mut softness, 0.2..=8.0) {
            spec.softness.fill(softness);
        }
        if let Some(joint) = self.editor.selection.joint.filter(|&joint| joint < spec.joints.len()) {
            widgets::slider(ui, "…at joint", &mut spec.softness[joint], 0.2..=8.0);
            if let Some(rig) = self.editor.selected_rig().filter(|_| self.editor.tool() == Tool::EditJoints) {
                widgets::vector(
                    ui,
                    "Joint at",
                    &mut spec.joints[joint],
                    1.0,
                    rig.bounds().size() / 2000.0,
                    -1e12..=1e12,
                );
            }
        }
        if spec != before {
            self.editor.change_limb(|now| *now = spec);
        }
        ui.horizontal_wrapped(|ui| {
            self.command_button(ui, "Mirror", Command::MirrorLimb);
            self.command_button(ui, "Centre", Command::CenterJoints);
            self.command_button(ui, "Delete", Command::DeleteLimb);
        });
    }

    fn region_section(&mut self, ui: &mut Ui, object: &Object, spec: &LimbSpec) {
        widgets::heading(ui, "Region");
        let marking = &mut self.editor.marking;
        let outlines = [
            ("Lasso", Outline::Lasso),
            ("Rectangle", Outline::Rectangle),
            ("Polygon", Outline::Polygon),
            ("Two points", Outline::Search),
        ];
        let effects = [
            ("Add", Effect::Add),
            ("Subtract", Effect::Subtract),
            ("Replace", Effect::Replace),
            ("Make rigid", Effect::Rigid),
        ];
        widgets::choice(ui, "Select by", &mut marking.outline, &outlines);
        widgets::choice(ui, "And", &mut marking.effect, &effects);
        ui.horizontal_wrapped(|ui| {
            for (label, start) in [("Automatic", RegionStart::Auto), ("Whole model", RegionStart::All)] {
                let region = Region { start, strokes: Vec::new() };
                if ui.add_enabled(spec.region != region, Button::new(label)).clicked() {
                    self.editor.change_limb(|limb| limb.region = region);
                }
            }
            if ui.add_enabled(!object.skeleton.rigid.is_empty(), Button::new("Clear rigid areas")).clicked() {
                self.editor.change_object(|object| Arc::make_mut(&mut object.skeleton).rigid.clear());
            }
        });
    }

    pub(super) fn pull_section(&mut self, ui: &mut Ui, object: &Object) {
        widgets::heading(ui, "Pull");
        widgets::slider(ui, "Reach", &mut self.editor.pull_radius, 8.0..=600.0);
        let (Some(&before), Some(rig)) = (object.pose.pulls.last(), self.editor.selected_rig()) else {
            return;
        };
        let (mut pull, size) = (before, rig.bounds().size());
        widgets::heading(ui, "The last pull");
        widgets::row(ui, "Radius", |ui| {
            ui.add(
                DragValue::new(&mut pull.radius)
                    .speed(size / 1000.0)
                    .range(1e-4 * size..=10.0 * size)
                    .clamp_existing_to_range(false),
            )
        });
        widgets::vector(ui, "Move", &mut pull.by, 1.0, size / 1000.0, -100.0 * size..=100.0 * size);
        widgets::angles(ui, "Rotate °", &mut pull.rotation);
        widgets::slider(ui, "Scale", &mut pull.factor, 0.02..=50.0);
        if pull != before {
            self.editor.change_object(|object| {
                object.pose.pulls.last_mut().into_iter().for_each(|last| *last = pull)
            });
        }
        self.command_button(ui, "Delete", Command::Delete);
    }
}
