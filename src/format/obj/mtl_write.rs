//! Writing a material library.

use super::libraries::WRITTEN_BY_WITHY;
use super::maps::flipped_mapping;
use crate::Result;
use crate::format::baker::Baker;
use crate::format::export::{Piece, mean_vertex_color};
use crate::format::sidecars::Sidecars;
use crate::format::text::{UniqueNames, plain_name};
use crate::mesh::{Alpha, Map, Mapping, Material, Mesh, Part, Wrap, srgb_from_linear};
use foldhash::HashMap;
use glam::Vec3;
use std::collections::hash_map::Entry;

/// The materials of an OBJ that is being written.
#[derive(Default)]
pub struct Library {
    /// None if nothing has a material worth a library.
    pub file: Option<String>,
    names: HashMap<Material, String>,
}

impl Library {
    pub fn new(pieces: &[Piece], sidecars: &mut Sidecars) -> Result<Self> {
        let mut library = Self::default();
        let mut parts = pieces.iter().flat_map(|piece| piece.mesh.shown_parts());
        if parts.all(|part| part.material == Material::clay()) {
            return Ok(library);
        }
        let baker = Baker::new(pieces.iter().map(|piece| &*piece.mesh));
        let mut writer = Writer { text: format!("{WRITTEN_BY_WITHY}\n"), baker, sidecars };
        let mut unique = UniqueNames::default();
        for mesh in pieces.iter().map(|piece| &piece.mesh) {
            let alpha_of = mesh.alpha_in_effect();
            for part in mesh.shown_parts() {
                if let Entry::Vacant(new) = library.names.entry(as_written(mesh, part)) {
                    let name = unique.take(&plain_name(&new.key().name));
                    writer.describe(&name, new.key(), alpha_of(new.key()))?;
                    new.insert(name);
                }
            }
        }
        let name = format!("{}.mtl", writer.sidecars.stem());
        library.file = Some(writer.sidecars.put(&name, writer.text.as_bytes()));
        Ok(library)
    }

    pub fn name_of(&self, piece: &Piece, part: &Part) -> Option<&String> {
        self.names.get(&as_written(&piece.mesh, part))
    }
}

/// A part's material with its vertex colours averaged in, for programs that do not read those.
fn as_written(mesh: &Mesh, part: &Part) -> Material {
    let mut material = part.material.clone();
    if material.texture.is_none() {
        material.color *= mean_vertex_color(mesh, part).extend(1.0);
    }
    material
}

/// How the maps that a library holds of this material lie, if they all lie alike.
pub fn shared_mapping(material: &Material) -> Option<Mapping> {
    let maps = [&material.texture, &material.opacity_map, &material.normal_map, &material.emission_map];
    let mut mappings = maps.into_iter().flatten().map(|map| map.mapping);
    let first = mappings.next().unwrap_or_default();
    mappings.all(|mapping| mapping == first).then_some(first)
}

struct Writer<'a, 'b> {
    text: String,
    baker: Baker,
    sidecars: &'a mut Sidecars<'b>,
}

impl Writer<'_, '_> {
    fn describe(&mut self, name: &str, material: &Material, alpha: Alpha) -> Result<()> {
        // Many programs show a texture without its Kd, so that goes into the image.
        let color = if self.baker.takes_tint(material) { Vec3::ONE } else { material.color.truncate() };
        self.text += &format!("\nnewmtl {name}\n");
        self.color("Kd", color);
        let exponent = 1000.0 * (1.0 - material.roughness).powi(2);
        self.text += &format!(
            "Ks 0.04 0.04 0.04\nNs {exponent:.1}\nPr {}\nPm {}\n",
            material.roughness, material.metallic
        );
        if alpha == Alpha::Blend {
            self.text += &format!("d {}\n", material.color.w);
        }
        if material.emission != Vec3::ZERO {
            self.color("Ke", material.emission);
        }
        let color_map = self.baker.tinted(material);
        let holed = color_map.clone().filter(|map| map.has_alpha());
        let opacity_map = material.opacity_map.clone().or(holed).filter(|_| alpha != Alpha::Opaque);
        let bump = format!("map_Bump -bm {}", material.normal_strength);
        let maps = [
            ("map_Kd", "", &color_map),
            ("map_d", "-opacity", &opacity_map),
            ("map_Ke", "-emission", &material.emission_map),
            // Blender reads a normal map from the one statement, and three.js from the other.
            (&bump, "-normal", &material.normal_map),
            ("norm", "-normal", &material.normal_map),
        ];
        for (keyword, suffix, map) in maps {
            if let Some(map) = map {
                let image = self.sidecars.put_texture(&map.texture, &format!("{}{suffix}", material.name))?;
                self.text +=
                    &format!("{keyword}{} {image}\n", options(map, shared_mapping(material).is_some()));
            }
        }
        Ok(())
    }

    fn color(&mut self, keyword: &str, linear: Vec3) {
        let strength = linear.max_element().max(1.0);
        let Vec3 { x: r, y: g, z: b } = srgb_from_linear(linear / strength) * strength;
        self.text += &format!("{keyword} {r:.4} {g:.4} {b:.4}\n");
    }
}

fn options(map: &Map, is_mapping_in_uvs: bool) -> String {
    let mut options = String::new();
    if map.mapping.is_transformed() && !is_mapping_in_uvs {
        let Mapping { scale, offset, .. } = flipped_mapping(map.mapping);
        options += &format!(" -s {} {} 1 -o {} {} 0", scale.x, scale.y, offset.x, offset.y);
    }
    if map.sampler.wrap == [Wrap::Clamp; 2] {
        options += " -clamp on";
    }
    options
}
