//! An FBX's takes as a glTF's animations. ufbx turns its curves and layers into keys with straight lines between.

use super::meshes::Morphed;
use super::{allocator, described, local, number, rotation, vector};
use crate::Result;
use crate::format::gltf::ClipWriter;
use crate::format::gltf::document::Document;
use crate::motion::own::{Interpolation, Local, Property, Track};
use foldhash::HashMap;
use glam::Vec4;
use serde_json::json;

/// `rests` are the transforms that the glTF's nodes have.
pub fn add_all(
    document: &mut Document,
    scene: &ufbx::Scene,
    rests: &[Local],
    morphed: &[Morphed],
) -> Result<()> {
    for take in &scene.anim_stacks {
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(document.size),
            result_allocator: allocator(document.size),
            trim_start_time: true,
            key_reduction_enabled: true,
            key_reduction_rotation: true,
            ..Default::default()
        };
        let baked = ufbx::bake_anim(scene, &take.anim, options).map_err(described)?;
        if baked.nodes.is_empty() && baked.elements.is_empty() {
            continue;
        }
        let mut written = json!({ "name": &*take.element.name });
        let mut clip = ClipWriter::new(document, &mut written);
        let moved: HashMap<usize, &ufbx::BakedNode> =
            baked.nodes.iter().map(|node| (node.typed_id as usize, node)).collect();
        for node in &scene.nodes {
            for property in Property::OF_TRANSFORM {
                let (times, values) = match moved.get(&number(node)) {
                    Some(moved) => keys(moved, property),
                    None if local(node)
                        .part(property)
                        .abs_diff_eq(rests[number(node)].part(property), 1e-6) =>
                    {
                        continue;
                    }
                    None => (vec![0.0], vec![local(node).part(property)]),
                };
                if !times.is_empty() {
                    clip.add(number(node), property, &times, &values);
                }
            }
        }
        morphed.iter().for_each(|morphed| add_weights(&mut clip, &baked, morphed));
        if written.get("channels").is_some() {
            document.push("animations", written);
        }
    }
    Ok(())
}

/// The keys whose times rise from zero as floats, which glTF asks for.
fn rising(keys: impl Iterator<Item = (f64, Vec4)>) -> (Vec<f32>, Vec<Vec4>) {
    let mut keys: Vec<(f32, Vec4)> = keys.map(|(seconds, value)| (seconds.max(0.0) as f32, value)).collect();
    keys.dedup_by(|later, earlier| {
        let coincide = later.0 <= earlier.0;
        earlier.1 = if coincide { later.1 } else { earlier.1 };
        coincide
    });
    keys.into_iter().unzip()
}

fn vectors(keys: &[ufbx::BakedVec3]) -> (Vec<f32>, Vec<Vec4>) {
    rising(keys.iter().map(|key| (key.time, vector(key.value).as_vec3().extend(0.0))))
}

fn keys(node: &ufbx::BakedNode, property: Property) -> (Vec<f32>, Vec<Vec4>) {
    match property {
        Property::Rotation => {
            rising(node.rotation_keys.iter().map(|key| (key.time, rotation(key.value).as_quat().into())))
        }
        Property::Scale => vectors(&node.scale_keys),
        _ => vectors(&node.translation_keys),
    }
}

/// glTF has one channel for all of a mesh's targets, so each gets a key wherever any has one.
fn add_weights(clip: &mut ClipWriter, baked: &ufbx::BakedAnim, morphed: &Morphed) {
    let track = |channel: &&ufbx::BlendChannel| {
        let element =
            baked.elements.iter().find(|element| element.element_id == channel.element.element_id)?;
        let (times, values) = vectors(&element.props.iter().find(|prop| prop.name == "DeformPercent")?.keys);
        times.first()?;
        let interpolation = Interpolation::Linear;
        Some(Track {
            node: morphed.node,
            property: Property::Morph(0),
            interpolation,
            times: times.into(),
            values: values.into(),
        })
    };
    let tracks: Vec<Option<Track>> = morphed.channels.iter().map(track).collect();
    let mut times: Vec<f32> = tracks.iter().flatten().flat_map(|track| track.times.iter().copied()).collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    let weights_at = |&seconds: &f32| {
        let both = tracks.iter().zip(&morphed.channels);
        both.map(move |(track, channel)| {
            track.as_ref().map_or(channel.weight as f32, |track| track.value_at(seconds).x / 100.0)
        })
    };
    if !times.is_empty() {
        clip.add_weights(morphed.node, &times, &times.iter().flat_map(weights_at).collect::<Vec<f32>>());
    }
}
