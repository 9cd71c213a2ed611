//! What a save leaves out, and what else the user should hear of before it.

use super::Export;
use super::features::{Feature, features};
use crate::format::baker::Baker;
use crate::format::text::listed;
use crate::rig::{LimbId, LimbPose};
use crate::scene::{Animation, Extra, Format, Key, Model, Object};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Hardly any print is smaller, in millimetres along its longest side.
const SMALLEST_PRINT: f32 = 3.0;
/// Hardly any printer is larger.
const LARGEST_PRINT: f32 = 1000.0;
/// A float's last digit may be this share of a model's size before it shows.
const VISIBLE_ROUNDING: f64 = 1e-4;

impl Export<'_> {
    /// What the scene has and the file will not, in words for the user.
    pub fn losses(&self) -> Vec<String> {
        let mut losses = self.lost_motion();
        losses.extend(self.lost_extras());
        losses.extend(self.lost_features());
        let is_rounded = |object: &Object, size: f32| {
            let placing = self.placing(object);
            let size = size * placing.file_from_model.matrix3.x_axis.length();
            placing.origin.abs().max_element() * f64::from(f32::EPSILON) > VISIBLE_ROUNDING * f64::from(size)
        };
        let is_new_stl = self.format == Format::Stl && self.sole_source().is_none();
        if is_new_stl && self.stage.visible().any(|(object, rig)| is_rounded(object, rig.bounds().size())) {
            losses.push("STL has too few digits for a model so far from the origin; the other formats keep its detail".into());
        }
        let hidden: BTreeSet<&String> =
            self.stage.visible().flat_map(|(object, _)| &object.omitted.hidden).collect();
        match hidden.len() {
            0 => {}
            1 => losses.push("the hidden part is left out".into()),
            count => losses.push(format!("the {count} hidden parts are left out")),
        }
        losses
    }

    /// If the file is for a printer and no printer could make it, why.
    pub fn size_warning(&self) -> Option<String> {
        let longest = self.format.is_for_printing().then(|| self.size().max_element())?;
        let fault = match longest {
            ..SMALLEST_PRINT => "too small to print",
            ..=LARGEST_PRINT => return None,
            _ => "too large for most printers",
        };
        let has_known_unit = self.stage.visible().all(|(object, _)| object.has_known_unit());
        let remedy = match has_known_unit || self.options.height.is_some() {
            true => "give it another height",
            false => "give it a height, or say which unit the model is in",
        };
        let decimals = if longest < SMALLEST_PRINT { 3 } else { 0 };
        Some(format!("at {longest:.decimals$} mm across, it is {fault}; {remedy}"))
    }

    fn lost_motion(&self) -> Vec<String> {
        let is_flat = !self.format.is_gltf() || self.options.bake;
        let mut losses = BTreeSet::new();
        for (object, rig) in self.stage.visible() {
            let keys = || object.clips().filter(|clip| clip.base.is_none()).flat_map(|clip| &clip.keys);
            let holds_pulls = |key: &&Key| key.limb.is_none_or(|limb| limb == LimbId::ROOT);
            let varies_pulls = keys().filter(holds_pulls).any(|key| key.pose.pulls != object.pose.pulls);
            let is_made = |clip: &Arc<Animation>| {
                clip.duration() > 0.0 && (clip.own().is_none() || !clip.keys.is_empty())
            };
            let has_made_clips = object.clips().any(is_made);
            if object.has_particles() {
                losses.insert("moving particles are left out; a GIF or a project keeps them");
            } else if is_flat && (has_made_clips || object.moves_by_itself()) {
                losses.insert("clips and wind are left out; a GLB with a skin keeps them");
            } else if !is_flat
                && (varies_pulls || rig.limbs.is_empty() && !object.has_own_rig() && has_made_clips)
            {
                losses.insert("a skin cannot vary pulls from key to key, so they stay as they are now");
            }
            let poses = object.clips().flat_map(|clip| &clip.keys).map(|key| &key.pose).chain([&object.pose]);
            let curves = poses.flat_map(|pose| pose.limbs.values()).any(LimbPose::is_curved);
            if curves && self.format.is_gltf() && self.keeps_sources_rig(object, rig) {
                losses.insert(
                    "the model's own bones stay straight, so they follow a bend or a twist only roughly",
                );
            }
        }
        losses.into_iter().map(String::from).collect()
    }

    /// What the sources have beside their meshes.
    fn lost_extras(&self) -> Option<String> {
        let is_rewritten = self.sole_source().is_some();
        let mut lost: Vec<&str> = self.lost_rig();
        for extra in self
            .stage
            .visible()
            .filter_map(|(object, _)| object.model())
            .flat_map(|model| &model.source.extras)
        {
            let words = match extra {
                Extra::Compression if self.format.is_gltf() => "compression (the file gets larger)",
                _ if is_rewritten => continue,
                // Nobody expects these of the other formats.
                Extra::Polygons if matches!(self.format, Format::Obj | Format::Ply) => {
                    "polygons (they become triangles)"
                }
                Extra::Normals if self.format == Format::Ply => "normals",
                Extra::Other(words) => words,
                _ => continue,
            };
            if !lost.contains(&words) {
                lost.push(words);
            }
        }
        (!lost.is_empty()).then(|| format!("this leaves out the source's own {}", listed(&lost, "and")))
    }

    /// Which of the sources' own skins, clips and morph targets the file will not have.
    pub(super) fn lost_rig(&self) -> Vec<&'static str> {
        let changed = || self.stage.visible().filter(|(object, rig)| !self.keeps_sources_rig(object, rig));
        // Beside other objects, its bones and clips are written anew.
        let is_written_anew =
            |object: &Object| object.has_own_rig() && self.format.is_gltf() && !self.options.bake;
        let any = |has: &dyn Fn(&Object, &Model) -> bool| {
            changed().any(|(object, _)| object.model().is_some_and(|model| has(object, model)))
        };
        let kinds = [
            ("skin", any(&|object, model| model.source.bones > 0 && !is_written_anew(object))),
            ("animation clips", any(&|object, model| model.source.clips > 0 && !is_written_anew(object))),
            ("morph targets", any(&|_, model| model.source.extras.contains(&Extra::MorphTargets))),
        ];
        kinds.into_iter().filter_map(|(words, is_lost)| is_lost.then_some(words)).collect()
    }

    fn lost_features(&self) -> Vec<String> {
        if self.sole_source().is_some() {
            return Vec::new();
        }
        let meshes = self.stage.visible().map(|(_, rig)| &*rig.mesh);
        let baker = Baker::new(meshes.clone());
        let all = meshes.flat_map(|mesh| features(mesh, &baker));
        let lost: BTreeSet<Feature> = all.filter(|feature| !feature.is_held_by(self.format)).collect();
        let becomes_colors = self.format == Format::ThreeMf && lost.contains(&Feature::Textures);
        let named =
            lost.iter().filter(|feature| feature.refines().is_none_or(|wider| !lost.contains(&wider)));
        let named = named.filter(|&&feature| feature != Feature::Textures || !becomes_colors);
        let words: Vec<&str> = named.map(|feature| feature.words()).collect();
        let name = if self.format.is_gltf() { "glTF".into() } else { self.format.extension().to_uppercase() };
        let mut losses = Vec::new();
        if !words.is_empty() {
            losses.push(format!("{name} does not keep {}", listed(&words, "or")));
        }
        if becomes_colors {
            losses.push("colour textures become vertex colours in 3MF, and other maps are left out".into());
        }
        losses
    }
}
