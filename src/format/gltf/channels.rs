//! Writing a glTF's animations: an object's clips as evenly spaced frames, and any track as a channel.

use super::accessor::F32;
use super::document::{Document, append, take};
use crate::motion::own::{Local, Property};
use crate::rig::Pose;
use crate::scene::Object;
use foldhash::HashMap;
use glam::{DVec3, Vec3, Vec4};
use rayon::prelude::*;
use serde_json::{Value, json};

/// Gives a node its transform in the three parts that a clip can change.
pub fn set_transform(node: &mut Value, local: Local) {
    take(node, "matrix");
    take(node, "scale");
    node["translation"] = json!(local.translation.as_vec3());
    node["rotation"] = json!(local.rotation.as_quat());
    if local.scale != DVec3::ONE {
        node["scale"] = json!(local.scale.as_vec3());
    }
}

/// The object as it shows each clip that goes into a file. Wind with no clip counts as one.
pub fn each_playing(object: &Object) -> impl Iterator<Item = Object> {
    let count = object.clips().count();
    let all = (0..count.max(1)).map(|place| object.showing(Some(place)));
    all.filter(|playing| {
        let is_named_pose = !playing.animation.name.is_empty() && playing.animation.sample(0.0).is_some();
        playing.duration() > 0.0 || is_named_pose
    })
}

/// New animations. Objects whose clips have the same name share one, and so play together.
#[derive(Default)]
pub struct Clips(Vec<Value>);

impl Clips {
    pub fn named<'a>(&'a mut self, name: &str, document: &'a mut Document) -> ClipWriter<'a> {
        let place = self.0.iter().position(|clip| clip["name"] == name).unwrap_or_else(|| {
            self.0.push(json!({ "name": name }));
            self.0.len() - 1
        });
        ClipWriter::new(document, &mut self.0[place])
    }

    pub fn finish(self, document: &mut Document) {
        self.0.into_iter().for_each(|clip| _ = document.push("animations", clip));
    }
}

/// Adds channels to one animation.
pub struct ClipWriter<'a> {
    document: &'a mut Document,
    clip: &'a mut Value,
    /// The accessor of each list of times, by their bits.
    inputs: HashMap<Vec<u32>, usize>,
}

impl<'a> ClipWriter<'a> {
    pub fn new(document: &'a mut Document, clip: &'a mut Value) -> Self {
        Self { document, clip, inputs: HashMap::default() }
    }

    /// One value for each of `times`, which rise.
    pub fn add(&mut self, node: usize, property: Property, times: &[f32], values: &[Vec4]) {
        let vectors = || values.iter().map(|value| value.truncate()).collect::<Vec<Vec3>>();
        let (path, output) = match property {
            Property::Rotation => {
                // A quaternion and its negative are one rotation, but some players go the long way between them.
                let near = values.iter().scan(Vec4::W, |last, &value| {
                    *last = if last.dot(value) < 0.0 { -value } else { value };
                    Some(*last)
                });
                ("rotation", self.document.push_accessor(&near.collect::<Vec<Vec4>>(), F32, "VEC4", None))
            }
            Property::Scale => ("scale", self.document.push_accessor(&vectors(), F32, "VEC3", None)),
            _ => ("translation", self.document.push_accessor(&vectors(), F32, "VEC3", None)),
        };
        self.channel(node, path, times, output);
    }

    /// For each of `times`, the weights of all the morph targets of a node's mesh.
    pub fn add_weights(&mut self, node: usize, times: &[f32], weights: &[f32]) {
        let output = self.document.push_accessor(weights, F32, "SCALAR", None);
        self.channel(node, "weights", times, output);
    }

    fn channel(&mut self, node: usize, path: &str, times: &[f32], output: usize) {
        let input = *self.inputs.entry(bytemuck::cast_slice(times).to_vec()).or_insert_with(|| {
            let input = self.document.push_accessor(times, F32, "SCALAR", None);
            self.document.json["accessors"][input]["min"] = json!([times[0]]);
            self.document.json["accessors"][input]["max"] = json!([times[times.len() - 1]]);
            input
        });
        let sampler = append(&mut self.clip["samplers"], json!({ "input": input, "output": output }));
        append(
            &mut self.clip["channels"],
            json!({ "sampler": sampler, "target": { "node": node, "path": path } }),
        );
    }
}

/// The transforms of some nodes through the clip that an object shows.
pub struct Baked {
    pub times: Vec<f32>,
    /// For each time and node, the values of [`Property::OF_TRANSFORM`].
    frames: Vec<Vec<[Vec4; 3]>>,
}

impl Baked {
    /// `locals` gives the transforms for the pose at a moment.
    pub fn new(playing: &Object, locals: impl Fn(&Pose, f32) -> Vec<Local> + Sync) -> Self {
        let duration = playing.duration();
        let steps = if duration > 0.0 { playing.animation.steps(duration) } else { 0 };
        let times: Vec<f32> =
            (0..=steps).map(|step| duration * (step as f32 / steps.max(1) as f32)).collect();
        let parts = |local: Local| Property::OF_TRANSFORM.map(|property| local.part(property));
        let frame =
            |&seconds: &f32| locals(&playing.pose_at(seconds), seconds).into_iter().map(parts).collect();
        Self { frames: times.par_iter().map(frame).collect(), times }
    }

    fn values(&self, nth: usize, property: Property) -> impl Iterator<Item = Vec4> {
        let slot = Property::OF_TRANSFORM.iter().position(|&other| other == property).unwrap_or_default();
        self.frames.iter().map(move |frame| frame[nth][slot])
    }

    /// Whether the node with this place in the list ever differs from `still` in a property.
    pub fn leaves(&self, nth: usize, property: Property, still: Local) -> bool {
        self.values(nth, property).any(|value| value != still.part(property))
    }

    /// Adds a channel for that node, which is `node` in the file. One that never changes gets only its ends.
    pub fn write(&self, clip: &mut ClipWriter, nth: usize, node: usize, property: Property) {
        let values: Vec<Vec4> = self.values(nth, property).collect();
        match self.times[..] {
            [start, .., end] if values.iter().all(|value| *value == values[0]) => {
                clip.add(node, property, &[start, end], &values[..2])
            }
            _ => clip.add(node, property, &self.times, &values),
        }
    }
}
