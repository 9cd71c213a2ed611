//! The Add menu, and the side panel's section on a plant or a fractal.

use super::{Workbench, widgets};
use crate::editor::Level;
use crate::fractal::{self, Family};
use crate::mesh::Mesh;
use crate::plant;
use crate::recipe::{Domain, Param, Recipe};
use crate::rig::Wind;
use crate::scene::{Object, ObjectId, Shape};
use egui::{CollapsingHeader, ComboBox, DragValue, Slider, TextEdit, Ui};
use std::sync::{Arc, OnceLock, Weak};

const FAMILIES: [(&str, Family); 6] = [
    ("Landscape", Family::Random),
    ("Particles", Family::Particles),
    ("Solids", Family::Solid),
    ("Grammars", Family::Grammar),
    ("Iterated functions", Family::Iterated),
    ("Escape-time", Family::Escape),
];

#[derive(Default)]
pub struct RecipePanel {
    /// What is being typed; the scene gets it only while it can be read.
    draft: String,
    /// The object and the text that the draft started from or last gave.
    base: (ObjectId, String),
    fault: Option<String>,
    shows_text: bool,
    copies: Option<usize>,
    /// A mesh, and its box dimension once another thread has found that.
    counted: (Weak<Mesh>, Arc<OnceLock<f64>>),
}

fn label(name: &str) -> String {
    let mut letters = name.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect::<String>()
        .replace('_', " ")
}

impl Workbench {
    pub(super) fn add_menu(&mut self, ui: &mut Ui) {
        let mut offer = |ui: &mut Ui, recipe: Option<Recipe>, shape: fn(Arc<Recipe>) -> Shape| {
            if let Some(recipe) = recipe.filter(|recipe| ui.button(label(&recipe.kind)).clicked()) {
                self.editor.add_generated(Object::generated(shape(Arc::new(recipe))));
            }
        };
        ui.menu_button("Plants", |ui| {
            plant::SPECIES.iter().for_each(|species| offer(ui, plant::species(species.0), Shape::Plant))
        });
        for (name, family) in FAMILIES {
            let kinds = fractal::KINDS.iter().filter(|kind| kind.family == family);
            ui.menu_button(name, |ui| {
                kinds.for_each(|kind| offer(ui, fractal::named(kind.name), Shape::Fractal))
            });
        }
        ui.separator();
        if ui.button("The creature").clicked() {
            self.editor.add_files(Vec::new());
        }
        if ui.button("The person").clicked() {
            self.editor.add_person();
        }
    }

    pub(super) fn recipe_section(&mut self, ui: &mut Ui, object: &Object) {
        let Some(before) = object.recipe() else { return };
        let (mut recipe, is_plant) = (before.clone(), matches!(object.shape, Shape::Plant(_)));
        widgets::heading(ui, if is_plant { "Plant" } else { "Fractal" });
        if is_plant {
            self.species_row(ui, object, &mut recipe);
        }
        if is_plant
            || matches!(fractal::family(&recipe), Some(Family::Random | Family::Particles | Family::Iterated))
        {
            widgets::row(ui, "Seed", |ui| {
                ui.add(DragValue::new(&mut recipe.seed).speed(0.1));
                recipe.seed = recipe.seed.wrapping_add(ui.button("Next").clicked().into());
            });
        }
        match object.shape.params() {
            Ok(params) => {
                let is_main = |param: &&Param| match param.name.as_str() {
                    "age" | "leaf" | "leaf_color" | "triangles" => is_plant,
                    "wood" => !is_plant,
                    _ => param.is_main,
                };
                let (main, more): (Vec<_>, Vec<_>) =
                    params.0.iter().filter(|param| param.domain != Domain::Free).partition(is_main);
                main.into_iter().for_each(|param| param_row(ui, param, &mut recipe));
                self.wind_row(ui, object);
                if !more.is_empty() {
                    CollapsingHeader::new("More").show_unindented(ui, |ui| {
                        more.into_iter().for_each(|param| param_row(ui, param, &mut recipe))
                    });
                }
            }
            Err(error) => {
                drop(ui.label(format!("It is shown as it was saved, and cannot be made again: {error}")))
            }
        }
        ui.horizontal_wrapped(|ui| {
            if !recipe.text.is_empty() {
                ui.toggle_value(
                    &mut self.recipe_panel.shows_text,
                    if fractal::family(&recipe) == Some(Family::Iterated) {
                        "Edit the maps"
                    } else {
                        "Edit the grammar"
                    },
                );
            }
            if ui.add_enabled(!recipe.settings.is_empty(), egui::Button::new("Defaults")).clicked() {
                recipe.settings.clear();
            }
            if object.is_explorable() {
                ui.menu_button("Use as texture on…", |ui| self.texture_targets(ui));
            }
        });
        if recipe != *before {
            self.editor
                .change_recipe(|now| *now = recipe)
                .unwrap_or_else(|error| self.editor.tell(Level::Error, error));
        }
    }

    fn species_row(&mut self, ui: &mut Ui, object: &Object, recipe: &mut Recipe) {
        let list = |ui: &mut Ui| {
            plant::SPECIES
                .iter()
                .filter(|species| ui.selectable_label(recipe.kind == species.0, label(species.0)).clicked())
                .last()
        };
        let chosen = widgets::row(ui, "Species", |ui| {
            ComboBox::from_id_salt("species")
                .height(400.0)
                .selected_text(label(&recipe.kind))
                .show_ui(ui, list)
                .inner
        });
        if let Some(species) = chosen.flatten().and_then(|species| plant::species(species.0)) {
            self.editor.change_object(|now| now.name = object.name.replacen(&recipe.kind, &species.kind, 1));
            recipe.settings.retain(|name, _| name == "age" || name == "triangles");
            (recipe.kind, recipe.text) = (species.kind, species.text);
        }
    }

    fn wind_row(&mut self, ui: &mut Ui, object: &Object) {
        let mut strength = object.pose.wind.strength;
        if object.brings_limbs() && widgets::slider(ui, "Wind", &mut strength, 0.0..=Wind::STRONGEST) {
            self.editor.change(|scene| {
                scene
                    .objects
                    .iter_mut()
                    .filter(|object| object.brings_limbs())
                    .for_each(|object| object.pose.wind.strength = strength)
            });
        }
    }

    fn texture_targets(&mut self, ui: &mut Ui) {
        let targets: Vec<Object> =
            self.editor.scene().objects.iter().filter(|object| object.takes_limbs()).cloned().collect();
        if targets.is_empty() {
            ui.weak("There is no other model.");
        }
        if let Some(target) = targets.iter().filter(|target| ui.button(&target.name).clicked()).last() {
            self.editor.paint_onto(target.id);
        }
    }

    pub(super) fn scatter_row(&mut self, ui: &mut Ui, object: &Object) {
        if self.editor.ground().is_some()
            && !object.is_ground()
            && object.recipe().is_none_or(|recipe| recipe.source.is_none())
        {
            let copies = self.recipe_panel.copies.get_or_insert(25);
            let row = |ui: &mut Ui| {
                ui.add(DragValue::new(copies).range(1..=500));
                ui.button("Scatter")
                    .on_hover_text("Stand that many copies over the ground")
                    .clicked()
                    .then_some(*copies)
            };
            widgets::row(ui, "Copies", row).into_iter().for_each(|count| self.editor.scatter(count));
        }
    }

    pub(super) fn measures(&mut self, ui: &mut Ui, object: &Object) {
        let Some(mesh) = self.editor.selected_rig().map(|rig| rig.mesh.clone()) else { return };
        let header = CollapsingHeader::new("Size and dimension").default_open(false);
        header.show_unindented(ui, |ui| {
            let (known, dimension) = &mut self.recipe_panel.counted;
            // One count at a time, however fast a slider moves.
            if known.as_ptr() != Arc::as_ptr(&mesh) && Arc::strong_count(dimension) == 1 {
                (*known, *dimension) = (Arc::downgrade(&mesh), Arc::default());
                let (mesh, dimension, context) = (mesh.clone(), dimension.clone(), ui.ctx().clone());
                std::thread::spawn(move || {
                    dimension.get_or_init(|| fractal::box_dimension(&mesh));
                    context.request_repaint();
                });
            }
            ui.label(format!("{} triangles, {} vertices", mesh.triangles.len(), mesh.original_count()));
            ui.label(dimension.get().map_or("Counting boxes…".into(), |dimension| {
                format!("Box-counting dimension {dimension:.2}")
            }));
            object
                .recipe()
                .and_then(fractal::similarity_dimension)
                .map(|dimension| ui.label(format!("Similarity dimension {dimension:.4}")));
        });
    }

    /// The grammar or the maps, in a panel of their own that is wide enough for them.
    pub(super) fn text_panel(&mut self, ui: &mut Ui) {
        let selected =
            self.editor.selected_object().and_then(|object| Some((object.id, object.recipe()?.text.clone())));
        let Some(now) = selected.filter(|now| self.recipe_panel.shows_text && !now.1.is_empty()) else {
            return;
        };
        let height = 0.36 * ui.available_height();
        egui::Panel::bottom("text").resizable(true).default_size(height).min_size(90.0).show(ui, |ui| {
            let (panel, id) = (&mut self.recipe_panel, egui::Id::unique("recipe text"));
            if panel.base != now && (panel.base.0 != now.0 || !ui.memory(|memory| memory.has_focus(id))) {
                (panel.draft, panel.base, panel.fault) = (now.1.clone(), now, None);
            }
            ui.add_space(3.0);
            match &panel.fault {
                Some(fault) => ui.colored_label(ui.visuals().error_fg_color, fault),
                None => ui.weak("It is made again as you type."),
            };
            let field =
                TextEdit::multiline(&mut panel.draft).id(id).code_editor().desired_width(f32::INFINITY);
            if egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| ui.add(field)).inner.changed() {
                panel.fault = self.editor.change_text(&panel.draft).err().map(|error| error.to_string());
                if panel.fault.is_none() {
                    panel.base.1 = panel.draft.clone();
                }
            }
        });
    }
}

fn param_row(ui: &mut Ui, param: &Param, recipe: &mut Recipe) {
    let mut value = param.value;
    widgets::row(ui, &label(&param.name), |ui| match &param.domain {
        &Domain::Range(low, high) | &Domain::Count(low, high) => {
            let is_wide = low > 0.0 && high / low >= 50.0;
            let slider = Slider::new(&mut value, low..=high)
                .logarithmic(is_wide)
                .clamping(egui::SliderClamping::Edits);
            ui.spacing_mut().slider_width -= if high >= 1e5 { 16.0 } else { 0.0 };
            ui.add(if matches!(param.domain, Domain::Count(..)) { slider.integer() } else { slider });
        }
        Domain::Color => {
            let [_, mut color @ ..] = (value as u32).to_be_bytes();
            if ui.color_edit_button_srgb(&mut color).changed() {
                value = u32::from_be_bytes([0, color[0], color[1], color[2]]).into();
            }
        }
        Domain::Choice(names) => {
            let mut nth = value as usize;
            ComboBox::from_id_salt(&param.name)
                .height(400.0)
                .show_index(ui, &mut nth, names.len(), |nth| label(&names[nth]));
            value = nth as f64;
        }
        Domain::Free => {}
    });
    if value != param.value {
        recipe.settings.insert(param.name.clone(), value);
        recipe.settings.extend(fractal::Escape::implied(&recipe.kind, &param.name));
    }
}
