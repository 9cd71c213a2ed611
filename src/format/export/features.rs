//! What a mesh has, and what each format holds. Whatever is in the one and not in the other is lost.

use super::piece::is_colored;
use crate::format::baker::{Baker, are_mapped_apart};
use crate::format::obj::shared_mapping;
use crate::mesh::{Alpha, Map, Material, Mesh, Sampler, Wrap};
use crate::scene::Format;
use foldhash::HashSet;
use glam::Vec3;
use std::collections::BTreeSet;

/// Something about a mesh that a format may not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Colors,
    Textures,
    /// The colours of materials that share a texture, when they are too many to make a copy of it for each.
    ManyTints,
    ColorsUnderTexture,
    Transparency,
    Holes,
    /// A cutoff other than a half, or a mask or blend that vertices' alpha takes part in.
    FineAlpha,
    OpacityMappedApart,
    Emission,
    Unlit,
    Gloss,
    Metal,
    FinishMap,
    NormalMap,
    Occlusion,
    Translucency,
    OneSided,
    Clamping,
    /// Nearest filtering, mirroring, or wrapping along one axis alone.
    FineSampling,
    /// Maps of one material that are turned differently, or use both sets of UVs.
    MixedMappings,
    Uvs,
    SecondUvs,
    MaterialNames,
    PartNames,
}

use Feature::*;

impl Feature {
    pub fn is_held_by(self, format: Format) -> bool {
        match format {
            Format::Glb | Format::Gltf => self != OpacityMappedApart,
            Format::Obj => matches!(
                self,
                Colors
                    | Textures
                    | ManyTints
                    | ColorsUnderTexture
                    | Transparency
                    | Holes
                    | OpacityMappedApart
                    | Emission
                    | Gloss
                    | Metal
                    | NormalMap
                    | Clamping
                    | Uvs
                    | MaterialNames
                    | PartNames
            ),
            Format::Ply => matches!(self, Colors | Textures | Uvs),
            Format::ThreeMf => matches!(self, Colors | ManyTints | ColorsUnderTexture | PartNames),
            Format::Stl | Format::Fbx => false,
        }
    }

    /// The wider feature that it refines. Where that is lost, this need not be named too.
    pub fn refines(self) -> Option<Self> {
        match self {
            ManyTints | ColorsUnderTexture => Some(Colors),
            FineAlpha | OpacityMappedApart => Some(Transparency),
            FinishMap | NormalMap | Clamping | FineSampling | MixedMappings | Uvs | SecondUvs => {
                Some(Textures)
            }
            _ => None,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Colors => "colours",
            Textures => "textures",
            ManyTints => "the many tints of one texture",
            ColorsUnderTexture => "vertex colours under a texture",
            Transparency => "transparency",
            Holes => "alpha masks",
            FineAlpha => "alpha cutoffs, vertex alpha",
            OpacityMappedApart => "an opacity map's own tiling",
            Emission => "emission",
            Unlit => "unlit shading",
            Gloss => "roughness",
            Metal => "metalness",
            FinishMap => "roughness maps",
            NormalMap => "normal maps",
            Occlusion => "occlusion maps",
            Translucency => "translucency",
            OneSided => "back-face culling",
            Clamping => "texture clamping",
            FineSampling => "texture samplers",
            MixedMappings => "maps that lie differently within a material",
            Uvs => "UVs",
            SecondUvs => "second UVs",
            MaterialNames => "material names",
            PartNames => "part names",
        }
    }
}

/// `baker` knows the materials of all that is saved with this mesh.
pub fn features(mesh: &Mesh, baker: &Baker) -> BTreeSet<Feature> {
    let has_colors = !mesh.colors.is_empty();
    let has_vertex_alpha = mesh.has_vertex_alpha();
    let alpha_of = mesh.alpha_in_effect();
    let has_shade = |triangles: &[[u32; 3]]| {
        triangles.as_flattened().iter().any(|&vertex| mesh.colors[vertex as usize] != [255; 4])
    };
    let is_shaded = |part: &crate::mesh::Part| {
        part.material.texture.is_some() && has_shade(&mesh.triangles[part.triangles.clone()])
    };
    let mut found = vec![
        (Colors, has_colors),
        (ColorsUnderTexture, has_colors && mesh.shown_parts().any(is_shaded)),
        (Uvs, !mesh.uvs.is_empty()),
        (SecondUvs, !mesh.second_uvs.is_empty()),
        (PartNames, mesh.named_parts().len() > 1),
    ];
    let materials: HashSet<&Material> = mesh.shown_parts().map(|part| &part.material).collect();
    for material in materials {
        let alpha = alpha_of(material);
        found.extend(of_material(material, alpha));
        found.push((FineAlpha, has_vertex_alpha && alpha != Alpha::Opaque));
        let is_tinted = material.texture.is_some() && material.color.truncate() != Vec3::ONE;
        found.push((ManyTints, is_tinted && !baker.takes_tint(material)));
    }
    found.into_iter().filter_map(|(feature, is_there)| is_there.then_some(feature)).collect()
}

fn of_material(material: &Material, alpha: Alpha) -> impl Iterator<Item = (Feature, bool)> {
    // Every field is named, so that a new one does not compile until it has its place here.
    let Material {
        name,
        color,
        alpha: _,
        emission,
        metallic,
        roughness,
        unlit,
        one_sided,
        translucency,
        normal_strength: _,
        occlusion_strength: _,
        texture: _,
        opacity_map: _,
        normal_map,
        finish_map,
        emission_map: _,
        occlusion_map,
    } = material;
    let any_map = |has: fn(&Map) -> bool| material.maps().into_iter().flatten().any(has);
    let is_fine = |map: &Map| {
        let Sampler { wrap: [along_u, along_v], nearest } = map.sampler;
        nearest || along_u != along_v || along_u == Wrap::Mirror
    };
    let is_mixed = shared_mapping(material).is_none()
        && any_map(|map| map.mapping.second_uvs || map.mapping.rotation != 0.0);
    [
        (Colors, is_colored(material)),
        (Textures, any_map(|_| true)),
        (Transparency, alpha == Alpha::Blend),
        (Holes, matches!(alpha, Alpha::Mask(_))),
        (FineAlpha, matches!(alpha, Alpha::Mask(_)) && (alpha != Alpha::CUTOUT || color.w < 1.0)),
        (OpacityMappedApart, are_mapped_apart(material)),
        (Emission, *emission != Vec3::ZERO),
        (Unlit, *unlit),
        (Gloss, *roughness != Material::PLAIN_ROUGHNESS),
        (Metal, *metallic > 0.0),
        (FinishMap, finish_map.is_some()),
        (NormalMap, normal_map.is_some()),
        (Occlusion, occlusion_map.is_some()),
        (Translucency, *translucency > 0.0),
        (OneSided, *one_sided),
        (Clamping, any_map(|map| map.sampler.wrap.contains(&Wrap::Clamp))),
        (FineSampling, any_map(is_fine)),
        (MixedMappings, is_mixed),
        (MaterialNames, !["plain", "clay", "material", ""].contains(&name.as_str())),
    ]
    .into_iter()
}
