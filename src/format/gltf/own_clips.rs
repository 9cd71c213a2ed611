//! From a glTF's animations to tracks on its nodes.

use super::document::{Document, index, list};
use crate::Result;
use crate::error::bail;
use crate::format::limits::check_placed;
use crate::format::text::UniqueNames;
use crate::motion::Animation;
use crate::motion::own::{Interpolation, NodeClip, Property, Track};
use foldhash::HashMap;
use glam::Vec4;
use serde_json::Value;
use std::sync::Arc;

/// The clips that move nodes or morph targets. One that is damaged is a warning.
pub fn read(document: &Document, warnings: &mut Vec<String>) -> Vec<NodeClip> {
    let mut reader = Reader { document, times: HashMap::default(), values: HashMap::default(), count: 0 };
    let mut names = UniqueNames::default();
    let mut clips = Vec::new();
    for (number, animation) in list(&document.json["animations"]).iter().enumerate() {
        let own = animation["name"].as_str().filter(|name| !name.trim().is_empty());
        let name = names.take(&own.map_or(format!("Clip {}", number + 1), String::from));
        let tracks = list(&animation["channels"]).iter().map(|channel| reader.tracks(animation, channel));
        match tracks.collect::<Result<Vec<_>>>().map(|tracks| tracks.concat()) {
            Ok(tracks) if tracks.is_empty() => {}
            Ok(tracks) => clips.push(NodeClip { name, number, tracks }),
            Err(error) => warnings.push(format!("the clip {name:?} cannot be played: {error}")),
        }
    }
    clips
}

/// Channels share accessors, so each is read once.
struct Reader<'a> {
    document: &'a Document,
    times: HashMap<Option<usize>, Arc<[f32]>>,
    values: HashMap<Option<usize>, Arc<[Vec4]>>,
    /// Of all the values so far.
    count: usize,
}

impl Reader<'_> {
    /// A channel of weights has a track for each morph target.
    fn tracks(&mut self, animation: &Value, channel: &Value) -> Result<Vec<Track>> {
        let Some(node) = index(&channel["target"]["node"]) else { return Ok(Vec::new()) };
        self.document.item("nodes", &channel["target"]["node"])?;
        let property = match channel["target"]["path"].as_str() {
            Some("translation") => Property::Translation,
            Some("rotation") => Property::Rotation,
            Some("scale") => Property::Scale,
            Some("weights") => Property::Morph(0),
            _ => return Ok(Vec::new()),
        };
        let Some(sampler) = index(&channel["sampler"]).and_then(|at| list(&animation["samplers"]).get(at))
        else {
            bail!("it has no sampler {}", channel["sampler"]);
        };
        let (interpolation, values_a_key) = match sampler["interpolation"].as_str() {
            Some("STEP") => (Interpolation::Step, 1),
            Some("CUBICSPLINE") => (Interpolation::Spline, 3),
            _ => (Interpolation::Linear, 1),
        };
        let times = self.times(&sampler["input"])?;
        let values = self.values(&sampler["output"])?;
        let each = times.len() * values_a_key;
        let targets = if property == Property::Morph(0) { values.len() / each } else { 1 };
        if values.len() != each * targets {
            bail!("accessors[{}] has {} values for {} keys", sampler["output"], values.len(), times.len());
        }
        let whole = Track { node, property, interpolation, times, values };
        if property != Property::Morph(0) {
            return Ok(vec![whole]);
        }
        self.take_room(whole.values.len())?;
        let of_target = |target: usize| Track {
            property: Property::Morph(target),
            values: whole.values.iter().skip(target).step_by(targets).copied().collect(),
            ..whole.clone()
        };
        Ok((0..targets).map(of_target).collect())
    }

    fn take_room(&mut self, count: usize) -> Result<()> {
        self.count = self.count.saturating_add(count);
        check_placed(self.count, "keys", self.document.size)
    }

    fn times(&mut self, accessor: &Value) -> Result<Arc<[f32]>> {
        if !self.times.contains_key(&index(accessor)) {
            self.take_room(self.document.count(accessor)?)?;
            let times = self.document.floats::<1>(accessor)?.into_flattened();
            match times.last() {
                Some(&last) if last > Animation::LONGEST => {
                    bail!("it lasts {last} seconds, and the limit is {}", Animation::LONGEST)
                }
                Some(_) if times.is_sorted() && times[0].is_finite() => {}
                _ => bail!("accessors[{accessor}] does not hold times that rise"),
            }
            self.times.insert(index(accessor), times.into());
        }
        Ok(self.times[&index(accessor)].clone())
    }

    fn values(&mut self, accessor: &Value) -> Result<Arc<[Vec4]>> {
        if !self.values.contains_key(&index(accessor)) {
            self.take_room(self.document.count(accessor)?)?;
            let values: Arc<[Vec4]> =
                self.document.floats::<4>(accessor)?.into_iter().map(Vec4::from).collect();
            if !values.iter().all(|value| value.is_finite()) {
                bail!("accessors[{accessor}] holds a value that is not a finite number");
            }
            self.values.insert(index(accessor), values);
        }
        Ok(self.values[&index(accessor)].clone())
    }
}
