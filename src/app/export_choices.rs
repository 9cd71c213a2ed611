//! The export dialog's choices, with the size that the file will have and what it will lack.

use super::{status, widgets};
use crate::editor::Editor;
use crate::format::{Export, ExportOptions};
use crate::scene::Format;
use egui::{DragValue, Ui};

#[derive(Default)]
pub struct ExportChoices {
    pub options: ExportOptions,
    /// Kept while the choices stand, since finding the size poses every vertex.
    plan: Option<(Format, ExportOptions, Plan)>,
}

#[derive(Clone, Default)]
struct Plan {
    size: glam::Vec3,
    unit: &'static str,
    notes: Vec<String>,
    replaces_rig: bool,
}

impl ExportChoices {
    /// Returns whether the export may go ahead.
    pub fn show(&mut self, ui: &mut Ui, editor: &Editor, format: Format) -> bool {
        let known = self.plan.take().filter(|known| known.0 == format && known.1 == self.options);
        let plan = known.map(|known| known.2).unwrap_or_else(|| {
            match Export::new(editor.stage(), format, &self.options) {
                Ok(export) => Plan {
                    size: export.size(),
                    unit: export.convention.unit_name(),
                    notes: export.size_warning().into_iter().chain(export.losses()).collect(),
                    replaces_rig: export.replaces_own_rig(),
                },
                Err(error) => Plan { notes: vec![error.to_string()], ..Plan::default() },
            }
        });
        self.plan = Some((format, self.options.clone(), plan.clone()));
        widgets::row(ui, "Height", |ui| {
            let mut height = plan.size.y;
            let field = DragValue::new(&mut height)
                .speed(plan.size.y / 200.0)
                .range(1e-6..=1e9)
                .clamp_existing_to_range(false);
            if ui.add(field).changed() {
                self.options.height = Some(height);
            }
            ui.label(status::dimensions(plan.size, plan.unit));
            if self.options.height.is_some() && ui.button("Own size").clicked() {
                self.options.height = None;
            }
        });
        if format.is_gltf() {
            widgets::choice(
                ui,
                "Limbs",
                &mut self.options.bake,
                &[("As a skin", false), ("Baked into the surface", true)],
            );
            if !self.options.bake {
                widgets::row(ui, "Bones", |ui| {
                    let (mut is_limited, mut most) =
                        (self.options.bones.is_some(), self.options.bones.unwrap_or(256));
                    ui.checkbox(&mut is_limited, "At most");
                    ui.add_enabled(is_limited, DragValue::new(&mut most).range(3..=30_000));
                    self.options.bones = is_limited.then_some(most);
                });
            }
        }
        plan.notes
            .iter()
            .for_each(|loss| drop(ui.colored_label(ui.visuals().warn_fg_color, format!("Note: {loss}."))));
        let needs_leave = plan.replaces_rig && !self.options.bake;
        if needs_leave {
            ui.checkbox(&mut self.options.replace_rig, "Write withy's limbs in place of the model's own rig");
        }
        !needs_leave || self.options.replace_rig
    }
}
