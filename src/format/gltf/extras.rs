//! What a glTF has that withy's mesh does not hold.

use super::document::{Document, list};
use super::placed::is_surface;
use crate::scene::Extra;
use serde_json::Value;
use std::collections::BTreeSet;

/// The extensions whose whole meaning goes into the mesh.
const HELD_EXTENSIONS: [&str; 6] = [
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_texture_basisu",
    "EXT_texture_webp",
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
];
/// The attributes that do, that follow from it, or that are part of the skin.
const HELD_ATTRIBUTES: [&str; 8] =
    ["POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0", "JOINTS_", "WEIGHTS_"];
/// No more than this many are told apart.
const MOST: usize = 40;

pub fn extras(document: &Document) -> BTreeSet<Extra> {
    let json = &document.json;
    let nodes = list(&json["nodes"]);
    let primitives = || list(&json["meshes"]).iter().flat_map(|mesh| list(&mesh["primitives"]));
    let attributes: BTreeSet<&str> =
        primitives().flat_map(|primitive| keys(&primitive["attributes"])).collect();
    let kinds = [
        (Extra::MorphTargets, primitives().any(|primitive| !list(&primitive["targets"]).is_empty())),
        (Extra::Normals, attributes.contains("NORMAL")),
        (Extra::Compression, document.was_compressed),
        ("points".into(), primitives().any(|primitive| primitive["mode"] == 0)),
        ("lines".into(), primitives().any(|primitive| !is_surface(primitive) && primitive["mode"] != 0)),
        ("cameras".into(), nodes.iter().any(|node| node.get("camera").is_some())),
        (
            "other scenes".into(),
            list(&json["scenes"]).iter().filter(|scene| !list(&scene["nodes"]).is_empty()).count() > 1,
        ),
        ("copyright notice".into(), json["asset"].get("copyright").is_some()),
        (
            "custom properties".into(),
            nodes.iter().chain([&json["asset"]]).any(|item| keys(&item["extras"]).next().is_some()),
        ),
    ];
    let mut extras: BTreeSet<Extra> =
        kinds.into_iter().filter_map(|(extra, is_there)| is_there.then_some(extra)).collect();

    let attributes =
        attributes.into_iter().filter(|name| !HELD_ATTRIBUTES.iter().any(|held| name.starts_with(held)));
    extras.extend(attributes.take(MOST).map(|name| format!("{name} values").as_str().into()));
    let declared = list(&json["extensionsUsed"]).iter().filter_map(Value::as_str);
    let used =
        declared.chain(list(&json["materials"]).iter().flat_map(|material| keys(&material["extensions"])));
    let extensions: BTreeSet<&str> = used.filter(|name| !HELD_EXTENSIONS.contains(name)).collect();
    extras.extend(extensions.into_iter().take(MOST).map(extension_in_words));
    extras
}

fn extension_in_words(name: &str) -> Extra {
    match (name, name.strip_prefix("KHR_materials_")) {
        ("KHR_lights_punctual", _) => "lights".into(),
        (_, Some("transmission")) => "refraction".into(),
        (_, Some(property)) => format!("{property} settings").as_str().into(),
        _ => name.into(),
    }
}

fn keys(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flat_map(|members| members.keys().map(String::as_str))
}
