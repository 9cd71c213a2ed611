//! From a glTF's materials to withy's.

use super::container::{Resource, from_base64};
use super::document::{Document, float, floats, index};
use super::images::sources;
use super::placed::Placed;
use crate::format::companions::{Companions, ImageFile};
use crate::mesh::{Alpha, Map, Mapping, Material, Sampler, Texture, Wrap};
use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec4};
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::Arc;

pub const NEAREST: usize = 9728;
pub const WRAPS: [(Wrap, usize); 3] = [(Wrap::Repeat, 10497), (Wrap::Clamp, 33071), (Wrap::Mirror, 33648)];
/// withy refracts nothing, so glass that lets all light through is blended with this alpha.
const CLEAR_GLASS: f32 = 0.25;
const BRIGHTEST: f32 = 1e6;

pub struct Described {
    pub material: Material,
    /// Which set of UVs its maps mean by the second.
    pub second_uv_set: usize,
}

/// The materials that `placed` uses, by their numbers.
pub fn read_materials(
    document: &Document,
    placed: &[Placed],
    companions: &mut Companions,
) -> HashMap<usize, Described> {
    let numbers: BTreeSet<usize> =
        placed.iter().filter_map(|placed| index(&placed.primitive["material"])).collect();
    let uses = numbers.iter().flat_map(|&number| texture_uses(&document.json["materials"][number]));
    let textures: Vec<&Value> =
        uses.filter_map(|used| document.item("textures", &used["index"]).ok()).collect();
    let mut images = HashMap::default();
    // A texture's second image is decoded only if its first cannot be.
    for choice in 0..2 {
        let lacking =
            textures.iter().filter(|texture| !sources(texture).any(|image| images.contains_key(&image)));
        let wanted = lacking.filter_map(|texture| sources(texture).nth(choice)).collect();
        images.extend(read_images(document, wanted, companions));
    }
    // Images that withy does not show still travel with the model.
    for image in document.used_images() {
        if let Some(Resource::File(path)) = document.json["images"][image]["uri"].as_str().map(Resource::at) {
            companions.image(&path);
        }
    }
    numbers
        .into_iter()
        .map(|number| (number, describe(document, &document.json["materials"][number], &images)))
        .collect()
}

/// Where a material names its maps of colour, normals, finish, emission and occlusion.
fn texture_uses(described: &Value) -> [&Value; 5] {
    let metal = &described["pbrMetallicRoughness"];
    let glossy = &described["extensions"]["KHR_materials_pbrSpecularGlossiness"];
    [
        metal.get("baseColorTexture").unwrap_or(&glossy["diffuseTexture"]),
        &described["normalTexture"],
        &metal["metallicRoughnessTexture"],
        &described["emissiveTexture"],
        &described["occlusionTexture"],
    ]
}

fn read_images(
    document: &Document,
    numbers: BTreeSet<usize>,
    companions: &mut Companions,
) -> Vec<(usize, Arc<Texture>)> {
    let mut paths = Vec::new();
    let mut held = Vec::new();
    let mut files = Vec::new();
    // Several images may name one view.
    let mut file_of: HashMap<&Value, usize> = HashMap::default();
    for number in numbers {
        let image = &document.json["images"][number];
        let key = image.get("uri").unwrap_or(&image["bufferView"]);
        if let Some(&file) = file_of.get(key) {
            held.push((number, file));
            continue;
        }
        let bytes = match image["uri"].as_str().map(Resource::at) {
            Some(Resource::File(path)) => {
                paths.push((number, path));
                continue;
            }
            Some(Resource::Data(data)) => from_base64(data),
            None => document.view(&image["bufferView"]).map(|(bytes, _)| bytes.to_vec()),
        };
        let name = format!("images[{number}]");
        match bytes {
            Ok(bytes) => {
                held.push((number, *file_of.entry(key).or_insert(files.len())));
                files.push(ImageFile { name, bytes });
            }
            Err(error) => companions.warn(format!("the texture {name:?} cannot be read: {error}")),
        }
    }
    let decoded = companions.decode(files);
    let found = companions.textures(paths.iter().map(|(_, path)| path.as_str()));
    let held = held.into_iter().filter_map(|(number, file)| Some((number, decoded[file].clone()?)));
    held.chain(paths.iter().filter_map(|(number, path)| Some((*number, found.get(path.as_str())?.clone()))))
        .collect()
}

fn describe(document: &Document, described: &Value, images: &HashMap<usize, Arc<Texture>>) -> Described {
    let metal = &described["pbrMetallicRoughness"];
    let extensions = &described["extensions"];
    let glossy = &extensions["KHR_materials_pbrSpecularGlossiness"];
    let share = |value: &Value| float(value).map(|share| share.clamp(0.0, 1.0));
    let uses = texture_uses(described);
    let [texture, normal_map, finish_map, emission_map, occlusion_map] =
        uses.map(|used| map_of(document, used, images));

    let color =
        floats(&metal["baseColorFactor"]).or(floats(&glossy["diffuseFactor"])).map_or(Vec4::ONE, Vec4::from);
    let mut color = color.clamp(Vec4::ZERO, Vec4::ONE);
    let mut alpha = match described["alphaMode"].as_str() {
        Some("MASK") => {
            float(&described["alphaCutoff"]).map_or(Alpha::CUTOUT, |cutoff| Alpha::Mask(cutoff.max(0.0)))
        }
        Some("BLEND") => Alpha::Blend,
        _ => Alpha::Opaque,
    };
    // With a map, only some of the surface is glass, and withy cannot tell which.
    let glass = &extensions["KHR_materials_transmission"];
    let transmission = share(&glass["transmissionFactor"])
        .filter(|&share| share > 0.0 && glass.get("transmissionTexture").is_none());
    if let Some(transmission) = transmission.filter(|_| alpha == Alpha::Opaque) {
        alpha = Alpha::Blend;
        color.w = 1.0 - transmission * (1.0 - CLEAR_GLASS);
    }

    let strength = float(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"]).unwrap_or(1.0);
    let emission = floats(&described["emissiveFactor"]).map_or(Vec3::ZERO, Vec3::from) * strength;
    // The map says where it glows. Without it, all of it would.
    let lacks_glow_map = emission_map.is_none() && described.get("emissiveTexture").is_some();
    let from_gloss = share(&glossy["glossinessFactor"])
        .filter(|_| glossy.get("specularGlossinessTexture").is_none())
        .map(|gloss| 1.0 - gloss);
    let material = Material {
        name: described["name"].as_str().unwrap_or("material").to_owned(),
        color,
        alpha,
        emission: if lacks_glow_map {
            Vec3::ZERO
        } else {
            emission.clamp(Vec3::ZERO, Vec3::splat(BRIGHTEST))
        },
        metallic: share(&metal["metallicFactor"]).unwrap_or(f32::from(metal.is_object() && glossy.is_null())),
        roughness: share(&metal["roughnessFactor"]).or(from_gloss).unwrap_or(if metal.is_object() {
            1.0
        } else {
            0.8
        }),
        unlit: extensions.get("KHR_materials_unlit").is_some(),
        one_sided: described["doubleSided"] != true,
        translucency: share(&described["extras"]["translucency"]).unwrap_or(0.0),
        normal_strength: float(&described["normalTexture"]["scale"]).unwrap_or(1.0),
        occlusion_strength: share(&described["occlusionTexture"]["strength"]).unwrap_or(1.0),
        texture,
        opacity_map: None,
        normal_map,
        finish_map,
        emission_map,
        occlusion_map,
    };
    Described { material, second_uv_set: uses.into_iter().map(uv_set).find(|&set| set > 0).unwrap_or(1) }
}

fn uv_set(used: &Value) -> usize {
    index(&used["extensions"]["KHR_texture_transform"]["texCoord"]).or(index(&used["texCoord"])).unwrap_or(0)
}

fn map_of(document: &Document, used: &Value, images: &HashMap<usize, Arc<Texture>>) -> Option<Map> {
    let texture = document.item("textures", &used["index"]).ok()?;
    let sampler = document.item("samplers", &texture["sampler"]).unwrap_or(&Value::Null);
    let wrap = |key: &str| {
        WRAPS.iter().find(|(_, code)| sampler[key] == *code).map_or(Wrap::Repeat, |(wrap, _)| *wrap)
    };
    let transform = &used["extensions"]["KHR_texture_transform"];
    Some(Map {
        texture: sources(texture).find_map(|image| images.get(&image))?.clone(),
        sampler: Sampler { wrap: ["wrapS", "wrapT"].map(wrap), nearest: sampler["magFilter"] == NEAREST },
        mapping: Mapping {
            second_uvs: uv_set(used) > 0,
            scale: floats(&transform["scale"]).map_or(Vec2::ONE, Vec2::from),
            rotation: float(&transform["rotation"]).unwrap_or(0.0),
            offset: floats(&transform["offset"]).map_or(Vec2::ZERO, Vec2::from),
        },
    })
}
