//! Colour images with a material's tint or opacity map worked in, for formats that cannot hold those apart.

use crate::mesh::{Map, Mapping, Material, Mesh, Texture, bytes_from_linear};
use foldhash::{HashMap, HashSet};
use glam::{UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;
use rayon::prelude::*;
use std::sync::Arc;

/// An image is tinted in at most this many ways, as each is a copy of it.
const MAX_TINTS: usize = 8;
/// The longest side of an image that has to hold tiled maps side by side.
const MAX_TILED_SIDE: f32 = 4096.0;

/// Makes each such image once.
#[derive(Default)]
pub struct Baker {
    tints: HashMap<*const Texture, HashSet<[u32; 3]>>,
    /// By a material that has only what went into it.
    baked: HashMap<Material, Map>,
}

impl Baker {
    /// A baker for the materials of `meshes`.
    pub fn new<'a>(meshes: impl Iterator<Item = &'a Mesh>) -> Self {
        let mut baker = Self::default();
        for material in meshes.flat_map(Mesh::shown_parts).map(|part| &part.material) {
            if let Some(map) = &material.texture {
                let tint = bytemuck::cast(material.color.truncate());
                baker.tints.entry(Arc::as_ptr(&map.texture)).or_default().insert(tint);
            }
        }
        baker
    }

    /// Whether [`Self::tinted`] works this material's colour into its image.
    pub fn takes_tint(&self, material: &Material) -> bool {
        let tints = material.texture.as_ref().and_then(|map| self.tints.get(&Arc::as_ptr(&map.texture)));
        tints.is_some_and(|tints| tints.len() <= MAX_TINTS)
    }

    /// The colour map times the colour.
    pub fn tinted(&mut self, material: &Material) -> Option<Map> {
        self.bake(material.texture.clone(), None, self.tint_of(material))
    }

    /// The colour map with the opacity map in its alpha.
    pub fn with_opacity(&mut self, material: &Material) -> Option<Map> {
        self.bake(material.texture.clone(), material.opacity_map.clone(), Vec3::ONE)
    }

    /// Both at once, if there is a colour map.
    pub fn tinted_with_opacity(&mut self, material: &Material) -> Option<Map> {
        self.bake(Some(material.texture.clone()?), material.opacity_map.clone(), self.tint_of(material))
    }

    fn tint_of(&self, material: &Material) -> Vec3 {
        if self.takes_tint(material) { material.color.truncate() } else { Vec3::ONE }
    }

    fn bake(&mut self, texture: Option<Map>, opacity_map: Option<Map>, tint: Vec3) -> Option<Map> {
        if opacity_map.is_none() && (tint == Vec3::ONE || texture.is_none()) {
            return texture;
        }
        let ingredients = Material { color: tint.extend(1.0), texture, opacity_map, ..Material::default() };
        Some(self.baked.entry(ingredients).or_insert_with_key(bake).clone())
    }
}

/// Whether the opacity map lies otherwise than the colour map, so that one image of both is right only for UVs
/// from 0 to 1.
pub fn are_mapped_apart(material: &Material) -> bool {
    let is_even = |map: &Map| map.image.pixels().all(|pixel| *pixel == map.image[(0, 0)]);
    let both = material.texture.as_ref().zip(material.opacity_map.as_ref());
    both.is_some_and(|(color, opacity)| color.mapping != opacity.mapping && !is_even(opacity))
}

fn bake(ingredients: &Material) -> Map {
    let is_apart = are_mapped_apart(ingredients);
    let maps: Vec<&Map> = ingredients.texture.iter().chain(&ingredients.opacity_map).collect();
    let needed = |map: &&Map| {
        let size = UVec2::from(map.image.dimensions()).as_vec2();
        if is_apart { (size * map.mapping.scale.abs()).min(Vec2::splat(MAX_TILED_SIDE)) } else { size }
    };
    let size = maps.iter().map(needed).fold(Vec2::ONE, Vec2::max).ceil();
    let sample = |map: &Option<Map>, place: Vec2| match map {
        Some(map) if is_apart => map.sample(map.mapping.image_from_uv().transform_point2(place)),
        Some(map) => map.sample(place),
        None => Vec4::ONE,
    };
    let mut image = RgbaImage::new(size.x as u32, size.y as u32);
    image.par_chunks_mut(4 * size.x as usize).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
            let place = (Vec2::new(x as f32, y as f32) + 0.5) / size;
            let color = ingredients.color * sample(&ingredients.texture, place);
            *pixel = bytes_from_linear(color.with_w(color.w * sample(&ingredients.opacity_map, place).w));
        }
    });
    let mapping = if is_apart { Mapping::default() } else { maps[0].mapping };
    Map { texture: Arc::new(Texture::painted(image)), sampler: maps[0].sampler, mapping }
}
