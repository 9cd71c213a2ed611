//! The export dialog's choices, with the size that the file will have and what it will lack.

use super::{status, widgets};
use crate::editor::Editor;
use crate::format::{Export, ExportOptions};
use crate::scene::{Convention, Format, Length};
use egui::{DragValue, Ui};

#[derive(Default)]
pub struct ExportChoices {
    pub options: ExportOptions,
    pub heights: Heights,
    /// Kept while the choices stand, since finding the size poses every vertex.
    plan: Option<(Format, ExportOptions, Plan)>,
}

/// The heights that the user has asked for, in metres. A miniature's is not that of the same figure in a game.
#[derive(Clone, Copy, Default)]
pub struct Heights {
    printed: Option<f32>,
    other: Option<f32>,
}

impl Heights {
    fn of(&mut self, format: Format) -> &mut Option<f32> {
        if format.is_for_printing() { &mut self.printed } else { &mut self.other }
    }
}

#[derive(Clone, Default)]
struct Plan {
    size: glam::Vec3,
    notes: Vec<String>,
    replaces_rig: bool,
}

impl ExportChoices {
    /// Returns whether the export may go ahead.
    pub fn show(&mut self, ui: &mut Ui, editor: &Editor, format: Format) -> bool {
        let convention = Export::new(editor.stage(), format, &ExportOptions::default())
            .map_or(format.convention(), |export| export.convention);
        let plan = self.plan(editor, format, convention);
        self.height_row(ui, format, convention, plan.size);
        if format.is_gltf() && editor.stage().visible().any(|(_, rig)| !rig.limbs.is_empty()) {
            self.skin_rows(ui, editor.stage().visible().all(|(object, _)| object.has_own_rig()));
        }
        for note in &plan.notes {
            ui.colored_label(ui.visuals().warn_fg_color, format!("Note: {note}."));
        }
        let needs_leave = plan.replaces_rig && !self.options.bake;
        if needs_leave {
            ui.checkbox(&mut self.options.replace_rig, "Save it without the model's own rig");
        }
        // Enter may have ended the typing of a height, and saves in the same frame.
        self.apply_height(format, convention);
        !needs_leave || self.options.replace_rig
    }

    fn apply_height(&mut self, format: Format, convention: Convention) {
        self.options.height = self.heights.of(format).map(|metres| metres / convention.metres_per_unit);
    }

    fn plan(&mut self, editor: &Editor, format: Format, convention: Convention) -> Plan {
        self.apply_height(format, convention);
        let known = self.plan.take().filter(|known| known.0 == format && known.1 == self.options);
        let plan = known.map(|known| known.2).unwrap_or_else(|| {
            match Export::new(editor.stage(), format, &self.options) {
                Ok(export) => Plan {
                    size: export.size(),
                    notes: export.size_warning().into_iter().chain(export.losses()).collect(),
                    replaces_rig: export.replaces_own_rig(),
                },
                Err(error) => Plan { notes: vec![error.to_string()], ..Plan::default() },
            }
        });
        self.plan = Some((format, self.options.clone(), plan.clone()));
        plan
    }

    fn height_row(&mut self, ui: &mut Ui, format: Format, convention: Convention, size: glam::Vec3) {
        let wanted = self.heights.of(format);
        widgets::row(ui, "Height", |ui| {
            let mut height = size.y;
            let field = DragValue::new(&mut height)
                .speed(size.y / 200.0)
                .range(1e-6..=1e9)
                .clamp_existing_to_range(false)
                .suffix(format!(" {}", convention.unit_name()))
                .custom_parser(|text| Some(text.parse::<Length>().ok()?.in_units_of(convention).into()));
            if ui.add(field).on_hover_text("A number, or a length such as 32mm").changed() {
                *wanted = Some(height * convention.metres_per_unit);
            }
            ui.label(status::dimensions(size, convention.unit_name()))
                .on_hover_text("Width, height and depth");
            if wanted.is_some() && ui.button("Own size").clicked() {
                *wanted = None;
            }
        });
    }

    fn skin_rows(&mut self, ui: &mut Ui, has_own_bones: bool) {
        widgets::choice(
            ui,
            "Limbs",
            &mut self.options.bake,
            &[("As a skin", false), ("Baked into the surface", true)],
        );
        if !self.options.bake && !has_own_bones {
            widgets::row(ui, "Bones", |ui| {
                let mut is_limited = self.options.bones.is_some();
                let mut most = self.options.bones.unwrap_or(256);
                ui.checkbox(&mut is_limited, "At most");
                ui.add_enabled(is_limited, DragValue::new(&mut most).range(3..=30_000));
                self.options.bones = is_limited.then_some(most);
            });
        }
    }
}
