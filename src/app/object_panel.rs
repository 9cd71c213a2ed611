//! The side panel: the list of objects, and the selected one's place and units.

use super::{Workbench, widgets};
use crate::editor::{Command, Selection, Tool};
use crate::scene::{Axis, Convention, Object};
use egui::{Button, ScrollArea, Ui};
use glam::{EulerRot, Quat, Vec3};

impl Workbench {
    pub(super) fn selection_panel(&mut self, ui: &mut Ui) {
        ui.add_space(6.0);
        let Some(object) = self.editor.selected_object().cloned() else {
            ui.weak("The scene is empty.");
            return;
        };
        self.object_list(ui, &object);
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            let has_limb = self.editor.selected_limb().is_some() || self.editor.is_root_selected();
            match self.editor.tool() {
                Tool::Place => {}
                Tool::Pull => self.pull_section(ui, &object),
                _ if has_limb => {
                    // While a clip is being keyed, its section stays where it is.
                    if object.shown_clip().is_some() && !self.editor.tool().works_at_rest() {
                        self.clip_section(ui, &object);
                    }
                    self.limb_sections(ui, &object);
                }
                _ => {
                    self.recipe_section(ui, &object);
                    self.clip_section(ui, &object);
                    self.morph_section(ui, &object);
                    self.body_section(ui, &object);
                    self.limb_sections(ui, &object);
                }
            }
            self.parts_section(ui);
            if !has_limb {
                self.placement(ui, object.clone());
                self.measures(ui, &object);
            }
            ui.add_space(8.0);
        });
    }

    fn object_list(&mut self, ui: &mut Ui, selected: &Object) {
        let count = self.editor.scene().objects.len();
        let mut list = ScrollArea::vertical().id_salt("objects").max_height(128.0).auto_shrink([false, true]);
        // What is selected in the viewport comes into sight here.
        if std::mem::replace(&mut self.listed, selected.id) != selected.id {
            let row = self.editor.scene().index_of(selected.id).unwrap_or(0).saturating_sub(2);
            list = list.vertical_scroll_offset(
                row as f32 * (ui.spacing().interact_size.y + ui.spacing().item_spacing.y),
            );
        }
        list.show_rows(ui, ui.spacing().interact_size.y, count, |ui, rows| {
            for index in rows {
                let Object { id, mut visible, name, .. } = self.editor.scene().objects[index].clone();
                ui.horizontal(|ui| {
                    if ui.checkbox(&mut visible, "").on_hover_text("Show and export it").changed() {
                        self.editor.change(|scene| scene.objects[index].visible = visible);
                    }
                    let name = ui.add(Button::selectable(id == selected.id, name).truncate());
                    if name.double_clicked() {
                        self.editor.run(Command::FrameSelected);
                    } else if name.clicked() {
                        self.listed = id;
                        self.editor.select(Selection { object: id, limb: None, joint: None });
                    }
                });
            }
        });
    }

    fn placement(&mut self, ui: &mut Ui, mut object: Object) {
        widgets::heading(ui, "Object");
        let before = (object.name.clone(), object.convention, object.placement);
        self.scatter_row(ui, &object);
        widgets::text(ui, "Name", &mut object.name);
        if object.model().is_some() {
            // A figure has its own row for this.
            if object.skeleton.body.is_none() {
                widgets::choice(
                    ui,
                    "Up axis",
                    &mut object.convention.up,
                    &[("X", Axis::X), ("Y", Axis::Y), ("Z", Axis::Z)],
                );
            }
            // Until the user picks one, the unit of an OBJ, PLY or STL is only a guess, and none is lit.
            let mut unit = object.has_known_unit().then_some(object.convention.metres_per_unit);
            if widgets::choice(
                ui,
                "Unit",
                &mut unit,
                &Convention::UNITS.map(|(name, metres)| (name, Some(metres))),
            ) {
                self.editor.change_object(|object| object.unit_is_stated = true);
                object.convention.metres_per_unit = unit.unwrap_or(object.convention.metres_per_unit);
            }
        }
        let (placement, per_metre) = (&mut object.placement, 1.0 / object.convention.metres_per_unit);
        let size = self.editor.selected_rig().map_or(1.0, |rig| rig.bounds().size()) * placement.scale;
        widgets::vector(ui, "Position", &mut placement.position, per_metre, size / 400.0, -1e9..=1e9);
        let (yaw, pitch, roll) = placement.rotation.to_euler(EulerRot::YXZ);
        let mut turned = Vec3::new(pitch, yaw, roll);
        if widgets::angles(ui, "Rotation", &mut turned) {
            placement.rotation = Quat::from_euler(EulerRot::YXZ, turned.y, turned.x, turned.z);
        }
        widgets::slider(ui, "Scale", &mut placement.scale, 0.001..=1000.0);
        if before != (object.name.clone(), object.convention, object.placement) {
            let reframes = before.1 != object.convention;
            self.editor.change_object(|now| {
                (now.name, now.convention, now.placement) = (object.name, object.convention, object.placement)
            });
            if reframes {
                self.editor.run(Command::Frame);
            }
        }
        ui.horizontal_wrapped(|ui| {
            self.command_button(ui, "Duplicate", Command::Duplicate);
            self.command_button(ui, "Ground", Command::Ground);
            self.command_button(ui, "Delete", Command::DeleteObject);
        });
    }
}
