//! The side panel's sections on clips and morph targets, and the question which of a file's clips to take.

use super::action::Action;
use super::file_dialog::Purpose;
use super::timeline::NO_CLIP;
use super::{Workbench, widgets};
use crate::editor::{Command, Offer};
use crate::motion::{Gait, Pace};
use crate::scene::Object;
use egui::{Align, Button, Layout, ScrollArea, Ui};

/// A longer list scrolls, and gets a field to search it by.
const FEW: usize = 7;

impl Workbench {
    pub(super) fn clip_section(&mut self, ui: &mut Ui, object: &Object) {
        let has_clips = object.clips().next().is_some();
        if !has_clips && object.skeleton.limbs.is_empty() {
            return;
        }
        widgets::heading(ui, "Clips");
        ui.horizontal_wrapped(|ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (3.0, 4.0);
            for pace in Pace::ALL
                .into_iter()
                .filter(|_| object.skeleton.body.is_some_and(|body| body.kind.has_legs()))
            {
                self.command_button(ui, &format!("+ {}", pace.name()), Command::AddGait(pace));
            }
            let from_file = Action::Ask(Purpose::LoadMotion);
            let button = ui.add_enabled(self.can(&from_file), Button::new("+ File…"));
            if button
                .on_hover_text("Put a clip of a BVH, glTF or FBX file on it. Dropping the file does the same")
                .clicked()
            {
                self.act(from_file);
            }
            self.command_button(ui, "+ Keys", Command::NewClip);
        });
        if has_clips {
            let names = [NO_CLIP].into_iter().chain(object.clips().map(|clip| clip.title()));
            let shown = object.shown_clip().map_or(0, |place| place + 1);
            if let Some(row) = list(ui, names.collect(), Some(shown), 132.0) {
                self.editor.play_clip(row.checked_sub(1));
            }
        }
        if object.shown_clip().is_some() {
            self.shown_clip_rows(ui, object);
        }
    }

    fn shown_clip_rows(&mut self, ui: &mut Ui, object: &Object) {
        let clip = &object.animation;
        if let Some(name) = widgets::name(ui, "Clip", clip.title(), ("clip", object.shown_clip())) {
            self.editor.rename_clip(&name);
        }
        if let Some(mut gait) = clip.gait() {
            widgets::slider(ui, "Speed", &mut gait.speed, Gait::SPEEDS);
            if gait.pace != Pace::Idle {
                widgets::slider(ui, "Stride", &mut gait.stride, Gait::STRIDES);
            }
            widgets::slider(ui, "Bounce", &mut gait.bounce, Gait::BOUNCES);
            if Some(gait) != clip.gait() {
                self.editor.change_gait(gait);
            }
        }
        if let Some(mut travels) =
            clip.travels().filter(|_| clip.gait().is_none_or(|gait| gait.pace != Pace::Idle))
        {
            if widgets::choice(ui, "Root", &mut travels, &[("In place", false), ("Travels", true)]) {
                self.editor.set_travels(travels);
            }
            let speed = clip.ground_speed() * object.placement.scale;
            widgets::row(ui, "Goes at", |ui| {
                ui.label(format!("{speed:.2} {} a second", object.convention.unit_name()))
            })
            .on_hover_text("Move it this fast in a game, and its feet will not slide");
        }
        ui.horizontal(|ui| {
            self.command_button(ui, "Duplicate clip", Command::DuplicateClip);
            self.command_button(ui, "Delete clip", Command::DeleteClip);
        });
    }

    pub(super) fn morph_section(&mut self, ui: &mut Ui, object: &Object) {
        let Some(morphs) =
            self.editor.selected_rig().map(|rig| rig.morphs.clone()).filter(|morphs| !morphs.is_empty())
        else {
            return;
        };
        widgets::heading(ui, "Morph targets");
        let rows = ScrollArea::vertical().id_salt("morphs").max_height(180.0).auto_shrink([false, true]);
        rows.show_rows(ui, ui.spacing().interact_size.y, morphs.len(), |ui, rows| {
            for number in rows {
                let mut weight = morphs[number].rest + object.pose.morphs.get(&number).unwrap_or(&0.0);
                if widgets::slider(ui, &morphs[number].name, &mut weight, 0.0..=1.0) {
                    self.editor.set_morph(number, weight);
                }
            }
        });
    }

    /// Returns whether the dialog is done with.
    pub(super) fn ask_for_clip(&mut self, ui: &mut Ui, offer: &mut Offer) -> bool {
        let names: Vec<&str> = offer.motion.clips().collect();
        let count = names.len();
        let target = self.editor.selected_object().map_or("", |object| &object.name);
        ui.heading(format!(
            "Put a clip of {} on {target}?",
            offer.path.file_name().unwrap_or_default().display()
        ));
        let mut clips: Vec<usize> = list(ui, names, None, 300.0).into_iter().collect();
        ui.add_space(8.0);
        let is_dismissed = ui.horizontal(|ui| {
            if count > 1 && ui.button(format!("All {count} clips")).clicked() {
                clips = (0..count).collect();
            }
            if let Some(stage) = offer.model.take_if(|_| ui.button("Add it as a model instead").clicked()) {
                self.editor.add_loaded(stage, std::slice::from_ref(&offer.path));
                return true;
            }
            ui.button("Cancel").clicked()
        });
        if clips.is_empty() {
            return is_dismissed.inner;
        }
        self.editor.put_motion(offer.motion.clone(), clips);
        true
    }
}

/// Names to pick from. Returns the place of the one that was clicked.
fn list(ui: &mut Ui, names: Vec<&str>, selected: Option<usize>, height: f32) -> Option<usize> {
    let id = ui.scope_id().with("clip list");
    let (mut sought, listed): (String, Option<usize>) = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    if names.len() > FEW {
        ui.add(egui::TextEdit::singleline(&mut sought).hint_text("Search").desired_width(f32::INFINITY));
    } else {
        sought.clear();
    }
    let mut clicked = None;
    let rows = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let is_listed = |&(nth, name): &(usize, &&str)| {
            *name == NO_CLIP || selected == Some(nth) || name.to_lowercase().contains(&sought.to_lowercase())
        };
        for (nth, name) in names.iter().enumerate().filter(is_listed) {
            let row = ui.add(Button::selectable(selected == Some(nth), *name).truncate());
            // What is chosen elsewhere comes into sight here.
            if selected == Some(nth) && listed != selected {
                row.scroll_to_me(None);
            }
            clicked = clicked.or(row.clicked().then_some(nth));
        }
    };
    egui::Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(4).inner_margin(2).show(ui, |ui| {
        let area = ScrollArea::vertical().id_salt(id).max_height(height).auto_shrink([false, true]);
        area.show(ui, |ui| ui.with_layout(Layout::top_down_justified(Align::Min), rows));
    });
    ui.data_mut(|data| data.insert_temp(id, (sought, selected)));
    clicked
}
