//! From withy's materials to a glTF's.

use super::document::Document;
use super::material_read::{NEAREST, WRAPS};
use crate::Result;
use crate::format::baker::Baker;
use crate::mesh::{Alpha, Map, Mapping, Material, Sampler, Texture};
use foldhash::HashMap;
use glam::Vec3;
use serde_json::{Value, json};
use std::sync::Arc;

const NEAREST_MIPMAP_LINEAR: usize = 9986;

/// Writes each material, texture, sampler and image once.
#[derive(Default)]
pub struct Materials {
    materials: HashMap<Material, usize>,
    /// By their image and sampler.
    textures: HashMap<(usize, Sampler), usize>,
    samplers: HashMap<Sampler, usize>,
    images: HashMap<*const Texture, usize>,
    baker: Baker,
}

impl Materials {
    /// The material's number in `document`.
    pub fn add(&mut self, document: &mut Document, material: &Material) -> Result<usize> {
        if let Some(&known) = self.materials.get(material) {
            return Ok(known);
        }
        let mut described = factors(document, material);
        if let Some(map) = self.baker.with_opacity(material) {
            described["pbrMetallicRoughness"]["baseColorTexture"] = self.texture_use(document, &map)?;
        }
        if let Some(map) = &material.finish_map {
            described["pbrMetallicRoughness"]["metallicRoughnessTexture"] =
                self.texture_use(document, map)?;
        }
        if let Some(map) = &material.normal_map {
            described["normalTexture"] = self.texture_use(document, map)?;
            described["normalTexture"]["scale"] = material.normal_strength.into();
        }
        if let Some(map) = &material.occlusion_map {
            described["occlusionTexture"] = self.texture_use(document, map)?;
            described["occlusionTexture"]["strength"] = material.occlusion_strength.into();
        }
        if let Some(map) = &material.emission_map {
            described["emissiveTexture"] = self.texture_use(document, map)?;
        }
        let number = document.push("materials", described);
        self.materials.insert(material.clone(), number);
        Ok(number)
    }

    fn texture_use(&mut self, document: &mut Document, map: &Map) -> Result<Value> {
        let image = self.image(document, &map.texture)?;
        let texture = *self.textures.entry((image, map.sampler)).or_insert_with(|| {
            let mut texture = json!({ "source": image });
            if map.sampler != Sampler::default() {
                let sampler = self
                    .samplers
                    .entry(map.sampler)
                    .or_insert_with(|| document.push("samplers", sampler(map.sampler)));
                texture["sampler"] = (*sampler).into();
            }
            document.push("textures", texture)
        });
        let Mapping { second_uvs, scale, rotation, offset } = map.mapping;
        let mut used = json!({ "index": texture });
        if second_uvs {
            used["texCoord"] = 1.into();
        }
        if map.mapping.is_transformed() {
            extend(
                document,
                &mut used,
                "KHR_texture_transform",
                json!({ "scale": scale, "rotation": rotation, "offset": offset }),
            );
        }
        Ok(used)
    }

    fn image(&mut self, document: &mut Document, texture: &Arc<Texture>) -> Result<usize> {
        if let Some(&known) = self.images.get(&Arc::as_ptr(texture)) {
            return Ok(known);
        }
        let (format, bytes) = texture.encode()?;
        let view = document.push_view(bytes, None);
        let image = document.push("images", json!({ "bufferView": view, "mimeType": format.to_mime_type() }));
        self.images.insert(Arc::as_ptr(texture), image);
        Ok(image)
    }
}

/// All of a material but its maps.
fn factors(document: &mut Document, material: &Material) -> Value {
    let surface = json!({ "baseColorFactor": material.color, "metallicFactor": material.metallic, "roughnessFactor": material.roughness });
    let mut described =
        json!({ "name": material.name, "doubleSided": !material.one_sided, "pbrMetallicRoughness": surface });
    match material.alpha {
        Alpha::Opaque => {}
        Alpha::Mask(cutoff) => {
            described["alphaMode"] = "MASK".into();
            described["alphaCutoff"] = cutoff.into();
        }
        Alpha::Blend => described["alphaMode"] = "BLEND".into(),
    }
    let strength = material.emission.max_element().max(1.0);
    if material.emission != Vec3::ZERO {
        described["emissiveFactor"] = json!(material.emission / strength);
    }
    if strength > 1.0 {
        extend(
            document,
            &mut described,
            "KHR_materials_emissive_strength",
            json!({ "emissiveStrength": strength }),
        );
    }
    if material.unlit {
        extend(document, &mut described, "KHR_materials_unlit", json!({}));
    }
    if material.translucency > 0.0 {
        described["extras"] = json!({ "translucency": material.translucency });
    }
    described
}

fn sampler(sampler: Sampler) -> Value {
    let [along_u, along_v] =
        sampler.wrap.map(|wrap| WRAPS.iter().find(|known| known.0 == wrap).map(|known| known.1));
    let mut described = json!({ "wrapS": along_u, "wrapT": along_v });
    if sampler.nearest {
        described["magFilter"] = NEAREST.into();
        described["minFilter"] = NEAREST_MIPMAP_LINEAR.into();
    }
    described
}

fn extend(document: &mut Document, holder: &mut Value, name: &str, extension: Value) {
    holder["extensions"][name] = extension;
    if !document.uses_extension(name) {
        document.push("extensionsUsed", name.into());
    }
}
