//! What a surface looks like. Every reader, writer and rasterizer uses this one model, which is close to glTF's.

use super::Map;
use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A surface's colour and finish. Colour, texture and vertex colours multiply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Material {
    /// Its name in files.
    pub name: String,
    /// Linear RGB, and alpha.
    pub color: Vec4,
    /// What the alpha means.
    pub alpha: Alpha,
    /// The linear light that it gives off. It may pass 1.
    pub emission: Vec3,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0, a mirror, to 1, chalk.
    pub roughness: f32,
    /// Whether it shows its colours as they are, whatever the light.
    pub unlit: bool,
    /// Whether its file asks for its back to be left out. withy draws both sides, and hands this on.
    pub one_sided: bool,
    /// The share of light that passes through, as in a leaf. Such a sheet has one normal for both sides.
    pub translucency: f32,
    /// Multiplies the slopes of the normal map.
    pub normal_strength: f32,
    /// How much of the occlusion map counts, from 0 to 1.
    pub occlusion_strength: f32,
    /// The base-colour image, with its alpha.
    #[serde(skip)]
    pub texture: Option<Map>,
    /// Its alpha multiplies the material's.
    #[serde(skip)]
    pub opacity_map: Option<Map>,
    /// Tangent-space normals, as glTF has them.
    #[serde(skip)]
    pub normal_map: Option<Map>,
    /// Its green multiplies the roughness and its blue how metallic it is, as in glTF.
    #[serde(skip)]
    pub finish_map: Option<Map>,
    /// Multiplies the emission.
    #[serde(skip)]
    pub emission_map: Option<Map>,
    /// Its red is how much of the sky's light arrives.
    #[serde(skip)]
    pub occlusion_map: Option<Map>,
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// Where it is under this cutoff there is a hole.
    Mask(f32),
    /// What is behind shows through.
    Blend,
}

impl Alpha {
    /// The usual mask.
    pub const CUTOUT: Self = Self::Mask(0.5);
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: "plain".into(),
            color: Vec4::ONE,
            alpha: Alpha::Opaque,
            emission: Vec3::ZERO,
            metallic: 0.0,
            roughness: Self::PLAIN_ROUGHNESS,
            unlit: false,
            one_sided: false,
            translucency: 0.0,
            normal_strength: 1.0,
            occlusion_strength: 1.0,
            texture: None,
            opacity_map: None,
            normal_map: None,
            finish_map: None,
            emission_map: None,
            occlusion_map: None,
        }
    }
}

impl Material {
    /// How many maps a material can have.
    pub const MAPS: usize = 6;
    /// The roughness of a material whose file gives none.
    pub const PLAIN_ROUGHNESS: f32 = 0.55;
    /// The colour of a model that brings none.
    pub const CLAY: Vec4 = Vec4::new(0.52, 0.43, 0.35, 1.0);

    /// The maps of colour, normals, finish, opacity, emission and occlusion.
    pub fn maps(&self) -> [Option<&Map>; Self::MAPS] {
        let Self { texture, normal_map, finish_map, opacity_map, emission_map, occlusion_map, .. } = self;
        [texture, normal_map, finish_map, opacity_map, emission_map, occlusion_map].map(Option::as_ref)
    }

    /// The same, to change.
    pub fn maps_mut(&mut self) -> [&mut Option<Map>; Self::MAPS] {
        let Self { texture, normal_map, finish_map, opacity_map, emission_map, occlusion_map, .. } = self;
        [texture, normal_map, finish_map, opacity_map, emission_map, occlusion_map]
    }

    /// The look of a model that brings no colours.
    pub fn clay() -> Self {
        Self { name: "clay".into(), color: Self::CLAY, ..Self::default() }
    }

    /// What stands in where a file names no material: white under colours of the mesh's own, else clay.
    pub fn stand_in(has_own_colors: bool) -> Self {
        if has_own_colors { Self::default() } else { Self::clay() }
    }

    /// Whether one of its maps has an alpha under 1 anywhere.
    pub fn has_alpha_map(&self) -> bool {
        self.texture.iter().chain(&self.opacity_map).any(|map| map.has_alpha())
    }
}

/// Readers let no NaN into a material.
impl Eq for Material {}

impl Hash for Material {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
        let colors = [self.color, self.emission.extend(self.roughness)];
        // Adding zero turns -0 into +0, which it equals.
        colors.map(|color| (color + Vec4::ZERO).to_array().map(f32::to_bits)).hash(state);
        self.maps().map(|map| map.map(|map| Arc::as_ptr(&map.texture))).hash(state);
    }
}
