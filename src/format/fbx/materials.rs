//! An FBX's materials as a glTF's, with the same numbers.

use crate::format::companions::Companions;
use crate::format::gltf::document::Document;
use foldhash::HashMap;
use serde_json::{Value, json};

pub fn add_all(document: &mut Document, scene: &ufbx::Scene, companions: &mut Companions) {
    let mut textures = Textures { document, companions, numbers: HashMap::default() };
    for material in &scene.materials {
        let described = described(material, &mut textures);
        textures.document.push("materials", described);
    }
}

fn amount(map: &ufbx::MaterialMap, usual: f64) -> f64 {
    if map.has_value && map.value_vec4.x.is_finite() { map.value_vec4.x.clamp(0.0, 1.0) } else { usual }
}

fn color(map: &ufbx::MaterialMap, factor: f64) -> [f64; 3] {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    [x, y, z].map(|part| if part.is_finite() { (part * factor).clamp(0.0, 1.0) } else { 0.0 })
}

fn described(material: &ufbx::Material, textures: &mut Textures) -> Value {
    const PLAIN_GREY: [f64; 3] = [0.8; 3];
    let maps = &material.pbr;
    let mut finish = json!({
        "metallicFactor": amount(&maps.metalness, 0.0),
        "roughnessFactor": amount(&maps.roughness, crate::mesh::Material::PLAIN_ROUGHNESS.into()),
    });
    // In FBX a texture takes the colour's place, where in glTF the two multiply.
    let [red, green, blue] = match textures.of(&maps.base_color) {
        Some(texture) => {
            finish["baseColorTexture"] = texture;
            [1.0; 3]
        }
        None if maps.base_color.has_value => color(&maps.base_color, amount(&maps.base_factor, 1.0)),
        None => PLAIN_GREY,
    };
    // Exporters write an opacity of zero for what they show as solid.
    let opacity = Some(amount(&maps.opacity, 1.0)).filter(|&opacity| opacity > 0.0).unwrap_or(1.0);
    finish["baseColorFactor"] = json!([red, green, blue, opacity]);
    let mut described =
        json!({ "name": &*material.element.name, "doubleSided": true, "pbrMetallicRoughness": finish });
    if maps.opacity.texture.is_some() || material.fbx.transparency_color.texture.is_some() {
        described["alphaMode"] = "MASK".into();
    } else if opacity < 1.0 {
        described["alphaMode"] = "BLEND".into();
    }
    if let Some(texture) = textures.of(&maps.normal_map) {
        described["normalTexture"] = texture;
    }
    let strength = amount(&maps.emission_factor, 1.0);
    described["emissiveFactor"] = json!(color(&maps.emission_color, strength));
    if let Some(texture) = textures.of(&maps.emission_color) {
        described["emissiveTexture"] = texture;
        described["emissiveFactor"] = json!([strength, strength, strength]);
    }
    described
}

struct Textures<'a> {
    document: &'a mut Document,
    companions: &'a mut Companions,
    /// By the number of its file. None if that cannot be read.
    numbers: HashMap<u32, Option<usize>>,
}

impl Textures<'_> {
    /// What a material says to use a map's image, if it has one.
    fn of(&mut self, map: &ufbx::MaterialMap) -> Option<Value> {
        let texture = map.texture.as_ref()?.file_textures.first()?;
        let number = self.numbers.entry(texture.file_index).or_insert_with(|| {
            let names = [&texture.relative_filename, &texture.filename, &texture.absolute_filename];
            let bytes = match texture.content.is_empty() {
                true => {
                    self.companions.image(names.into_iter().find(|name| !name.is_empty())?)?.bytes.clone()
                }
                false => texture.content.to_vec(),
            };
            let (view, media_type) = self.document.push_image(bytes)?;
            let image = self.document.push("images", json!({ "bufferView": view, "mimeType": media_type }));
            Some(self.document.push("textures", json!({ "source": image })))
        });
        Some(json!({ "index": (*number)? }))
    }
}
