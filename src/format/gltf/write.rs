//! Writing glTF: a glTF source with only its vertices changed, or a new file.

use super::accessor::{F32, U16, VERTEX_DATA};
use super::armature::Nodes;
use super::bones::FileBones;
use super::channels::{Clips, each_playing};
use super::document::Document;
use super::material_write::Materials;
use super::rewrite::reopened;
use super::skin::{Skin, Trial};
use crate::Result;
use crate::format::export::Placing;
use crate::format::{Export, Report};
use crate::mesh::{Vertices, picked};
use crate::rig::{Pose, Rig};
use crate::scene::{Format, Object};
use glam::DVec3;
use serde_json::{Value, json};
use std::io::Write;
use std::sync::Arc;

const MOST_HELPERS: usize = 12;

pub fn write(export: &Export, out: &mut impl Write) -> Result<Report> {
    let source = export.sole_source();
    let mut writer = Writer {
        export,
        document: source.map_or(Ok(Document::empty()), reopened)?,
        materials: Materials::default(),
        clips: Clips::default(),
        report: Report::default(),
    };
    for (object, rig) in export.stage.visible() {
        match source {
            Some(model) => writer.update_source(model, object, rig)?,
            None => writer.add_object(object, rig)?,
        }
    }
    writer.clips.finish(&mut writer.document);
    writer.document.pack(export.format == Format::Glb, out)?;
    Ok(writer.report)
}

pub struct Writer<'a> {
    pub export: &'a Export<'a>,
    pub document: Document,
    pub materials: Materials,
    clips: Clips,
    report: Report,
}

/// An object's vertices as they are written, in its own coordinates.
pub struct Shape {
    pub vertices: Vertices,
    /// What poses them, if they are not posed already.
    pub skin: Option<WrittenSkin>,
}

pub struct WrittenSkin {
    pub weights: Skin,
    /// Among the document's skins.
    pub number: usize,
}

impl Writer<'_> {
    /// Adds the object's bones and clips, unless it is baked or has no limbs.
    pub fn shape(&mut self, object: &Object, rig: &Arc<Rig>) -> Result<Shape> {
        let posed = self.export.posed(object, rig)?;
        if self.export.options.bake || rig.limbs.is_empty() {
            return Ok(Shape { vertices: posed, skin: None });
        }
        let rest = rig.posed(&Pose { pulls: object.pose.pulls.clone(), ..Pose::default() });
        let poses = telling_poses(object);
        let Placing { file_from_model, origin } = self.export.placing(object);
        let budget = self.export.options.bones;
        let mut bones = FileBones::new(object, rig, &poses, budget)?;
        let refits = !object.has_own_rig() && object.clips().any(|clip| clip.base.is_some());
        let weighed = |bones: &FileBones| {
            let nodes = Nodes::new(rig, bones, file_from_model);
            // A skin cannot follow morphs, and the losses say so.
            let trial = |pose: &Pose| Trial {
                motions: nodes.motions(pose),
                pose: Pose { morphs: Default::default(), ..pose.clone() },
            };
            let mut skin = Skin::new(rig, bones);
            let misses = skin.try_on(
                rig,
                bones,
                &rest.positions,
                &poses.iter().map(trial).collect::<Vec<Trial>>(),
                refits,
            );
            (skin, misses)
        };
        let (mut skin, mut misses) = weighed(&bones);
        let room =
            budget.map_or(MOST_HELPERS, |most| most.saturating_sub(bones.list.len()).min(MOST_HELPERS));
        let weak = if refits { skin.weak_joints(&misses) } else { Vec::new() };
        weak.into_iter().take(room).for_each(|bone| bones.add_helper(bone));
        if bones.helpers().next().is_some() {
            (skin, misses) = weighed(&bones);
        }
        self.report.skin_error = misses.into_iter().fold(self.report.skin_error, f32::max);
        let nodes = Nodes::new(rig, &bones, file_from_model);
        self.report.bones += bones.list.len();
        let holder = (origin != DVec3::ZERO)
            .then(|| self.document.push_node(None, json!({ "name": "origin", "translation": origin })));
        let number = nodes.add(&mut self.document, object, holder, &mut self.clips);
        Ok(Shape { vertices: rest, skin: Some(WrittenSkin { weights: skin, number }) })
    }

    pub fn add_weights(&mut self, attributes: &mut Value, skin: &Skin, vertices: &[u32]) {
        attributes["JOINTS_0"] =
            self.document.push_accessor(&picked(&skin.bones, vertices), U16, "VEC4", VERTEX_DATA).into();
        attributes["WEIGHTS_0"] =
            self.document.push_accessor(&picked(&skin.weights, vertices), F32, "VEC4", VERTEX_DATA).into();
    }
}

/// A few poses that show what the object's skin has to follow.
fn telling_poses(object: &Object) -> Vec<Pose> {
    const EVENLY_SPACED: usize = 8;
    const MOST_KEYS: usize = 16;
    const MOST_OF_BASES: usize = 25;
    let mut of_keys = vec![object.still_pose()];
    let mut of_bases = Vec::new();
    for playing in each_playing(object) {
        let keys = &playing.animation.keys;
        // A motion goes through more poses than a few keys do.
        let steps = if playing.animation.base.is_some() { 2 * EVENLY_SPACED } else { EVENLY_SPACED };
        let even = (0..steps).map(|step| playing.duration() * step as f32 / steps as f32);
        let keyed = keys.iter().step_by(keys.len() / MOST_KEYS + 1).map(|key| key.seconds);
        of_keys.extend(keyed.map(|seconds| playing.pose_at(seconds)));
        let all = if playing.animation.base.is_some() { &mut of_bases } else { &mut of_keys };
        all.extend(even.map(|seconds| playing.pose_at(seconds)));
    }
    let step = of_bases.len() / MOST_OF_BASES + 1;
    of_keys.extend(of_bases.into_iter().step_by(step));
    of_keys
}
