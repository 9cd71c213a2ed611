//! A glTF's images: which of them its materials use, and taking those along.

use super::container::{Container, Resource, from_base64};
use super::document::{Document, index, list, members, take};
use crate::Result;
use crate::format::links::Relinker;
use crate::mesh::Texture;
use crate::scene::Source;
use foldhash::{HashMap, HashSet};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// What a glTF may hold, with an extension if need be.
const MEDIA_TYPES: [&str; 6] =
    ["image/png", "image/jpeg", "image/webp", "image/ktx2", "image/avif", "image/vnd-ms.dds"];

/// The images that a texture offers, the plainest first.
pub fn sources(texture: &Value) -> impl Iterator<Item = usize> {
    let extended = texture["extensions"].as_object().into_iter().flat_map(|extensions| extensions.values());
    [texture].into_iter().chain(extended).filter_map(|holder| index(&holder["source"]))
}

/// Visits each part of a material that names a texture, in whatever extension. It stays if `visit` says so.
fn retain_texture_uses(holder: &mut Value, visit: &mut dyn FnMut(&mut Value) -> bool) {
    if let Value::Object(members) = holder {
        members.retain(|key, member| {
            retain_texture_uses(member, visit);
            member.get_mut("index").filter(|_| key.ends_with("Texture")).is_none_or(&mut *visit)
        });
    }
}

fn material_references(json: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    for primitive in members(json, "/meshes").into_iter().flat_map(|mesh| members(mesh, "/primitives")) {
        primitive.get_mut("material").into_iter().for_each(&mut *visit);
        let variants = members(primitive, "/extensions/KHR_materials_variants/mappings");
        variants.into_iter().filter_map(|variant| variant.get_mut("material")).for_each(&mut *visit);
    }
}

impl Document {
    /// The images that the materials of its nodes use, whether withy shows them or not.
    pub fn used_images(&self) -> BTreeSet<usize> {
        let meshes: BTreeSet<usize> =
            list(&self.json["nodes"]).iter().filter_map(|node| index(&node["mesh"])).collect();
        let primitives = meshes.into_iter().flat_map(|mesh| list(&self.json["meshes"][mesh]["primitives"]));
        let holders = primitives.flat_map(|own| {
            list(&own["extensions"]["KHR_materials_variants"]["mappings"]).iter().chain([own])
        });
        let materials: BTreeSet<usize> = holders.filter_map(|holder| index(&holder["material"])).collect();
        let mut images = BTreeSet::new();
        for material in materials {
            retain_texture_uses(&mut self.json["materials"][material].clone(), &mut |texture| {
                images.extend(self.item("textures", texture).into_iter().flat_map(sources));
                true
            });
        }
        images
    }

    /// Moves each image that has a URI into a buffer. One that is not among `files`, or is no image, is dropped.
    pub fn embed_images(&mut self, files: &HashMap<&str, &[u8]>) {
        let mut absent = HashSet::default();
        let mut views: HashMap<String, (usize, &str)> = HashMap::default();
        for at in 0..list(&self.json["images"]).len() {
            let Some(Value::String(uri)) = take(&mut self.json["images"][at], "uri") else { continue };
            let embedded = match Resource::at(&uri) {
                Resource::Data(data) => from_base64(data).ok().and_then(|bytes| self.push_image(bytes)),
                Resource::File(path) => views.get(&path).copied().or_else(|| {
                    let embedded = self.push_image(files.get(path.as_str())?.to_vec())?;
                    Some(*views.entry(path).or_insert(embedded))
                }),
            };
            match embedded {
                Some((view, media_type)) => {
                    self.json["images"][at]["bufferView"] = view.into();
                    self.json["images"][at]["mimeType"] = media_type.into();
                }
                None => _ = absent.insert(at),
            }
        }
        if !absent.is_empty() {
            self.drop_images(&absent);
        }
    }

    /// Returns the view and the media type.
    pub fn push_image(&mut self, bytes: Vec<u8>) -> Option<(usize, &'static str)> {
        let media_type = Texture::media_type(&bytes)?;
        if MEDIA_TYPES.contains(&media_type) {
            return Some((self.push_view(bytes, None), media_type));
        }
        let (format, bytes) = Texture::decode(bytes).and_then(|texture| texture.encode()).ok()?;
        Some((self.push_view(bytes, None), format.to_mime_type()))
    }

    fn drop_images(&mut self, absent: &HashSet<usize>) {
        let is_absent =
            |holder: &Value| index(&holder["source"]).is_some_and(|image| absent.contains(&image));
        for texture in members(&mut self.json, "/textures") {
            if is_absent(texture) {
                take(texture, "source");
            }
            if let Some(Value::Object(extensions)) = texture.get_mut("extensions") {
                extensions.retain(|_, extension| !is_absent(extension));
            }
        }
        let is_shown: Vec<bool> =
            list(&self.json["textures"]).iter().map(|texture| sources(texture).next().is_some()).collect();
        for material in members(&mut self.json, "/materials") {
            retain_texture_uses(material, &mut |texture| {
                index(texture).is_some_and(|at| is_shown.get(at) == Some(&true))
            });
        }
        self.drop_unused_images();
    }

    /// Drops the meshes that no node has, with the materials and images that only they used.
    pub fn drop_unused_meshes(&mut self) {
        self.keep_used("meshes", |json, visit| {
            members(json, "/nodes").into_iter().filter_map(|node| node.get_mut("mesh")).for_each(visit)
        });
        // Such clips name materials by their numbers.
        if !self.uses_extension("KHR_animation_pointer") {
            self.keep_used("materials", material_references);
            self.drop_unused_images();
        }
    }

    fn drop_unused_images(&mut self) {
        self.keep_used("textures", |json, visit| {
            for material in members(json, "/materials") {
                retain_texture_uses(material, &mut |texture| {
                    visit(texture);
                    true
                });
            }
        });
        self.keep_used("images", |json, visit| {
            for texture in members(json, "/textures") {
                texture.get_mut("source").into_iter().for_each(&mut *visit);
                members(texture, "/extensions")
                    .into_iter()
                    .filter_map(|own| own.get_mut("source"))
                    .for_each(&mut *visit);
            }
        });
    }
}

/// The source with the names of its buffers and images changed.
pub fn relink<'a>(source: &'a Source, relinker: &mut Relinker) -> Result<Cow<'a, [u8]>> {
    let mut container = Container::open(&source.bytes)?;
    let mut has_changed = false;
    for kind in ["/buffers", "/images"] {
        for uri in members(&mut container.json, kind).into_iter().filter_map(|item| item.get_mut("uri")) {
            let Some(Resource::File(old)) = uri.as_str().map(Resource::at) else { continue };
            let new = if kind == "/images" { relinker.image(&old) } else { relinker.buffer(&old) };
            if new != old {
                *uri = utf8_percent_encode(&new, NON_ALPHANUMERIC).to_string().into();
                has_changed = true;
            }
        }
    }
    if !has_changed {
        return Ok((&source.bytes[..]).into());
    }
    let mut bytes = Vec::new();
    container.write(&mut bytes)?;
    Ok(bytes.into())
}
