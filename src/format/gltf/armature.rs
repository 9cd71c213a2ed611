//! A skin's bones as glTF nodes, and an object's keys and wind as their animation.

use super::accessor::F32;
use super::bones::{FileBone, FileBones};
use super::document::{Document, append};
use crate::rig::{Pose, PosedBones, Rig};
use crate::scene::Object;
use bytemuck::Pod;
use glam::{Affine3A, Mat3, Mat4, Quat, Vec3};
use rayon::prelude::*;
use serde_json::{Value, json};

const FRAMES_PER_SECOND: f32 = 30.0;
/// A bone has not left its place if it is within this share of the model's size; it is only rounding.
const ROUNDING: f32 = 2e-5;

/// A node's transform from its parent.
#[derive(Clone, Copy)]
struct Local {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

impl Local {
    /// The nearest to `transform`, keeping the direction of its Y axis.
    fn nearest(transform: Affine3A) -> Self {
        let Mat3 { x_axis, y_axis, z_axis } = transform.matrix3.into();
        let y = y_axis.normalize_or(Vec3::Y);
        let x = x_axis.reject_from_normalized(y).normalize_or(y.any_orthonormal_vector());
        Self {
            translation: transform.translation.into(),
            rotation: Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))).normalize(),
            scale: Vec3::new(x.dot(x_axis), y.dot(y_axis), x.cross(y).dot(z_axis)),
        }
    }

    fn affine(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// A skin's bones, placed in a file's coordinates.
pub struct Nodes<'a> {
    rig: &'a Rig,
    bones: &'a [FileBone],
    file_from_model: Affine3A,
    /// At rest. Each bone's Y runs along its limb.
    rests: Vec<Affine3A>,
}

impl<'a> Nodes<'a> {
    pub fn new(rig: &'a Rig, bones: &'a FileBones, file_from_model: Affine3A) -> Self {
        let upright = file_from_model.to_scale_rotation_translation().1;
        let rest = |(nth, bone): (usize, &FileBone)| {
            let along_y =
                (upright * bone.frame * Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)).normalize();
            let rotation = if nth == 0 { Quat::IDENTITY } else { along_y };
            Affine3A::from_rotation_translation(rotation, file_from_model.transform_point3(bone.head))
        };
        Self {
            rig,
            bones: &bones.list,
            file_from_model,
            rests: bones.list.iter().enumerate().map(rest).collect(),
        }
    }

    /// Each node's transform from its parent in `pose`, and in the file's coordinates.
    fn posed(&self, pose: &Pose) -> (Vec<Local>, Vec<Affine3A>) {
        let posed = PosedBones::new(self.rig, pose);
        let model_from_file = self.file_from_model.inverse();
        let rounding = ROUNDING * self.rig.bounds().transformed(self.file_from_model).size();
        let mut locals: Vec<Local> = Vec::new();
        let mut placed: Vec<Affine3A> = Vec::new();
        for (bone, &rest) in self.bones.iter().zip(&self.rests) {
            let wanted = self.file_from_model
                * posed.motion(self.rig, &[bone.follows], bone.head)
                * model_from_file
                * rest;
            let (above, above_at_rest) =
                placed.get(bone.parent).map_or(Default::default(), |&above| (above, self.rests[bone.parent]));
            let at_rest = Local::nearest(above_at_rest.inverse() * rest);
            // A parent that is scaled to nothing has no inverse, and leaves nothing of its children to place.
            let mut local =
                Some(above.inverse() * wanted).filter(Affine3A::is_finite).map_or(at_rest, Local::nearest);
            if !bone.stretches {
                local.scale = Vec3::ONE;
            }
            if local.translation.distance(at_rest.translation) <= rounding {
                local.translation = at_rest.translation;
            }
            locals.push(local);
            placed.push(above * local.affine());
        }
        (locals, placed)
    }

    /// How the nodes, as they are written, move the rest shape in the model's coordinates.
    pub fn motions(&self, pose: &Pose) -> Vec<Affine3A> {
        let motion = |(placed, rest): (Affine3A, &Affine3A)| {
            self.file_from_model.inverse() * placed * rest.inverse() * self.file_from_model
        };
        self.posed(pose).1.into_iter().zip(&self.rests).map(motion).collect()
    }

    /// Adds the nodes, posed, and returns the skin's number. Channels and samplers go into `clip`.
    /// The root goes under the node `holder`, if there is one.
    pub fn add(
        &self,
        document: &mut Document,
        object: &Object,
        holder: Option<usize>,
        clip: &mut Value,
    ) -> usize {
        let now = self.posed(&object.pose).0;
        let mut nodes: Vec<usize> = Vec::new();
        for (bone, local) in self.bones.iter().zip(&now) {
            let mut described =
                json!({ "name": bone.name, "translation": local.translation, "rotation": local.rotation });
            if bone.stretches {
                described["scale"] = json!(local.scale);
            }
            nodes.push(document.push_node(nodes.get(bone.parent).copied().or(holder), described));
        }
        if object.duration() > 0.0 {
            self.animate(document, object, &nodes, &now, clip);
        }
        let inverses: Vec<Mat4> = self.rests.iter().map(|rest| rest.inverse().into()).collect();
        let inverses = document.push_accessor(&inverses, F32, "MAT4", None);
        document.push("skins", json!({ "name": object.name, "joints": nodes, "skeleton": nodes[0], "inverseBindMatrices": inverses }))
    }

    /// Every bone gets a rotation track. Others go only to the root, and to bones that a curved op shifts or scales.
    fn animate(
        &self,
        document: &mut Document,
        object: &Object,
        nodes: &[usize],
        now: &[Local],
        clip: &mut Value,
    ) {
        let steps = (object.duration() * FRAMES_PER_SECOND).ceil() as usize;
        let times: Vec<f32> =
            (0..=steps).map(|step| object.duration() * step as f32 / steps as f32).collect();
        let frames: Vec<Vec<Local>> =
            times.par_iter().map(|&time| self.posed(&object.pose_at(time)).0).collect();
        let input = document.push_accessor(&times, F32, "SCALAR", None);
        document.json["accessors"][input]["min"] = json!([0.0]);
        document.json["accessors"][input]["max"] = json!([times[steps]]);
        let mut tracks = Tracks { document, clip, input };
        for (nth, &node) in nodes.iter().enumerate() {
            let locals = || frames.iter().map(|frame| frame[nth]);
            let rotations = locals().scan(Quat::IDENTITY, |last, local| {
                *last = if last.dot(local.rotation) < 0.0 { -local.rotation } else { local.rotation };
                Some(*last)
            });
            tracks.add(node, "rotation", "VEC4", rotations);
            if nth == 0 || locals().any(|local| local.translation != now[nth].translation) {
                tracks.add(node, "translation", "VEC3", locals().map(|local| local.translation));
            }
            if self.bones[nth].stretches {
                tracks.add(node, "scale", "VEC3", locals().map(|local| local.scale));
            }
        }
    }
}

/// A clip whose tracks all have the times in the accessor `input`.
struct Tracks<'a> {
    document: &'a mut Document,
    clip: &'a mut Value,
    input: usize,
}

impl Tracks<'_> {
    fn add<T: Pod>(&mut self, node: usize, path: &str, kind: &str, values: impl Iterator<Item = T>) {
        let output = self.document.push_accessor(&values.collect::<Vec<T>>(), F32, kind, None);
        let sampler = append(&mut self.clip["samplers"], json!({ "input": self.input, "output": output }));
        append(
            &mut self.clip["channels"],
            json!({ "sampler": sampler, "target": { "node": node, "path": path } }),
        );
    }
}
