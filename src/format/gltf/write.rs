//! Writing glTF: a glTF source with only its vertices changed, or a new file.

use super::accessor::{F32, U16, VERTEX_DATA};
use super::armature::Nodes;
use super::bones::FileBones;
use super::document::Document;
use super::material_write::Materials;
use super::rewrite::reopened;
use super::skin::Skin;
use crate::Result;
use crate::format::export::Placing;
use crate::format::{Export, Report};
use crate::mesh::{Vertices, picked};
use crate::rig::{Deformer, Pose, Rig};
use crate::scene::{Format, Object};
use glam::DVec3;
use serde_json::{Value, json};
use std::io::Write;
use std::sync::Arc;

pub fn write(export: &Export, out: &mut impl Write) -> Result<Report> {
    let source = export.sole_source();
    let mut writer = Writer {
        export,
        document: source.map_or(Ok(Document::empty()), reopened)?,
        materials: Materials::default(),
        clip: json!({ "name": "withy" }),
        report: Report::default(),
    };
    for (object, rig) in export.stage.visible() {
        match source {
            Some(model) => writer.update_source(model, object, rig)?,
            None => writer.add_object(object, rig)?,
        }
    }
    if writer.clip.get("channels").is_some() {
        writer.document.push("animations", writer.clip);
    }
    writer.document.pack(export.format == Format::Glb, out)?;
    Ok(writer.report)
}

pub struct Writer<'a> {
    pub export: &'a Export<'a>,
    pub document: Document,
    pub materials: Materials,
    clip: Value,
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
    /// Adds the object's bones and clip, unless it is baked or has no limbs.
    pub fn shape(&mut self, object: &Object, rig: &Arc<Rig>) -> Result<Shape> {
        let posed = self.export.posed(object, rig)?;
        if self.export.options.bake || rig.limbs.is_empty() {
            return Ok(Shape { vertices: posed, skin: None });
        }
        let rest = rig.posed(&Pose { pulls: object.pose.pulls.clone(), ..Pose::default() });
        let even =
            (0..8).filter(|_| object.duration() > 0.0).map(|step| object.duration() * step as f32 / 8.0);
        let keyed =
            object.animation.keys.iter().step_by(object.animation.keys.len() / 16 + 1).map(|key| key.seconds);
        let poses: Vec<Pose> =
            even.chain(keyed).map(|time| object.pose_at(time)).chain([object.pose.clone()]).collect();
        let bones = FileBones::new(object, rig, &poses, self.export.options.bones)?;
        let Placing { file_from_model, origin } = self.export.placing(object);
        let nodes = Nodes::new(rig, &bones, file_from_model);
        let skin = Skin::new(rig, &bones);
        let mut deformer = Deformer::new(rig.clone());
        for pose in &poses {
            let error = skin.error(&rest.positions, &nodes.motions(pose), &deformer.set_pose(pose).positions);
            self.report.skin_error = self.report.skin_error.max(error / rig.bounds().size());
        }
        self.report.bones += bones.list.len();
        let holder = (origin != DVec3::ZERO)
            .then(|| self.document.push_node(None, json!({ "name": "origin", "translation": origin })));
        let number = nodes.add(&mut self.document, object, holder, &mut self.clip);
        Ok(Shape { vertices: rest, skin: Some(WrittenSkin { weights: skin, number }) })
    }

    pub fn add_weights(&mut self, attributes: &mut Value, skin: &Skin, vertices: &[u32]) {
        attributes["JOINTS_0"] =
            self.document.push_accessor(&picked(&skin.bones, vertices), U16, "VEC4", VERTEX_DATA).into();
        attributes["WEIGHTS_0"] =
            self.document.push_accessor(&picked(&skin.weights, vertices), F32, "VEC4", VERTEX_DATA).into();
    }
}
