//! The statements of a material library that name an image, and what their images mean.

use super::statements::{Statement, statements};
use crate::format::text::number;
use crate::mesh::{Map, Mapping, Sampler, Texture, Wrap};
use foldhash::HashMap;
use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};
use std::ops::Range;
use std::sync::Arc;

/// A bump map's white stands this share of its width above its black.
const BUMP_HEIGHT: f32 = 0.01;
/// A texel is grey if its channels are this close; JPEG leaves them a little apart.
const GREY_TOLERANCE: u8 = 12;
/// Alphas in this range are neither a hole nor solid.
const PARTLY_CLEAR: Range<u8> = 16..240;
/// Neighbours whose alphas are this close are in an area, and not at the edge of a hole.
const EVEN_ALPHA: u8 = 16;
/// An image is see-through, and not only holed, if such areas are this share of what is not a hole.
const SEE_THROUGH_SHARE: f32 = 0.05;

/// An image with its options.
pub struct MapStatement {
    pub image: String,
    /// Where that name is in the text.
    pub place: Range<usize>,
    pub mapping: Mapping,
    pub sampler: Sampler,
    /// What `-bm` multiplies a bump map by.
    pub strength: f32,
}

impl MapStatement {
    /// None if the statement names no image.
    pub fn of(statement: &Statement) -> Option<Self> {
        let keyword = statement.keyword.to_ascii_lowercase();
        if !keyword.starts_with(b"map_")
            && !matches!(&keyword[..], b"bump" | b"disp" | b"decal" | b"refl" | b"norm")
        {
            return None;
        }
        let words: Vec<&[u8]> = statement.words().collect();
        let mut mapping = Mapping::default();
        let mut sampler = Sampler::default();
        let mut strength = 1.0;
        let mut skip = 0;
        while skip + 2 < words.len() && words[skip].starts_with(b"-") {
            let most = match words[skip] {
                b"-o" | b"-s" | b"-t" => 3,
                b"-mm" => 2,
                _ => 1,
            };
            let values = words[skip + 1..words.len() - 1].iter().take(most);
            let numbers: Vec<f32> =
                values.map_while(|word| Some(number(word).ok()? as f32).filter(|n| n.is_finite())).collect();
            let pair =
                |absent: f32| Vec2::from([0, 1].map(|nth| numbers.get(nth).copied().unwrap_or(absent)));
            match words[skip] {
                b"-s" => mapping.scale = pair(1.0),
                b"-o" => mapping.offset = pair(0.0),
                b"-bm" => strength = pair(1.0).x,
                b"-clamp" if words[skip + 1].eq_ignore_ascii_case(b"on") => sampler.wrap = [Wrap::Clamp; 2],
                _ => {}
            }
            skip += 1 + numbers.len().max(1);
        }
        let image = Some(statement.name(skip)).filter(|name| !name.trim().is_empty())?;
        Some(Self {
            image,
            place: statement.name_place(skip),
            mapping: flipped_mapping(mapping),
            sampler,
            strength,
        })
    }

    /// The same from what follows the keyword.
    pub fn parse(rest: &str) -> Option<Self> {
        let line = format!("map_ {rest}");
        Self::of(&statements(line.as_bytes(), 0..line.len()).next()?)
    }

    pub fn map(&self, texture: Arc<Texture>) -> Map {
        Map { texture, sampler: self.sampler, mapping: self.mapping }
    }
}

/// Between a mapping of withy's UVs, which start at an image's top, and one of OBJ's.
pub fn flipped_mapping(mapping: Mapping) -> Mapping {
    Mapping { offset: mapping.offset.with_y(1.0 - mapping.scale.y - mapping.offset.y), ..mapping }
}

/// What is worked out from an image, once for all the materials that share it.
#[derive(Default)]
pub struct Derived {
    opacities: HashMap<*const Texture, Arc<Texture>>,
    normals: HashMap<*const Texture, Arc<Texture>>,
    see_through: HashMap<*const Texture, bool>,
    means: HashMap<*const Texture, Vec3>,
}

impl Derived {
    /// The image of a `map_d` with the opacity in its alpha. If it has no alpha, its brightness is meant.
    pub fn opacity(&mut self, texture: &Arc<Texture>) -> Arc<Texture> {
        if texture.has_alpha() {
            return texture.clone();
        }
        let from_brightness = || {
            let mut image = texture.image.clone();
            image.pixels_mut().for_each(|pixel| *pixel = Rgba([image::Pixel::to_luma(pixel)[0]; 4]));
            Arc::new(Texture::painted(image))
        };
        self.opacities.entry(Arc::as_ptr(texture)).or_insert_with(from_brightness).clone()
    }

    /// The normals of a `map_Bump`. The format means heights, but most programs now put a normal map there.
    pub fn normals(&mut self, texture: &Arc<Texture>) -> Arc<Texture> {
        let is_grey = |&Rgba([r, g, b, _]): &Rgba<u8>| r.abs_diff(b).max(g.abs_diff(b)) <= GREY_TOLERANCE;
        let normals = || match texture.image.pixels().all(is_grey) {
            true => Arc::new(Texture::painted(normals_of_heights(&texture.image))),
            false => texture.clone(),
        };
        self.normals.entry(Arc::as_ptr(texture)).or_insert_with(normals).clone()
    }

    /// Whether an image's alpha is that of glass or smoke. If it only cuts holes, a mask draws it faster and better.
    pub fn is_see_through(&mut self, texture: &Arc<Texture>) -> bool {
        *self.see_through.entry(Arc::as_ptr(texture)).or_insert_with(|| {
            let image = &texture.image;
            let alpha = |x: u32, y: u32| image[(x.min(image.width() - 1), y.min(image.height() - 1))][3];
            let is_in_area = |&(x, y, own): &(u32, u32, &Rgba<u8>)| {
                let neighbours = [alpha(x + 1, y), alpha(x, y + 1)];
                PARTLY_CLEAR.contains(&own[3])
                    && neighbours.iter().all(|other| other.abs_diff(own[3]) < EVEN_ALPHA)
            };
            let covered = image.pixels().filter(|pixel| pixel[3] >= PARTLY_CLEAR.start).count();
            image.enumerate_pixels().filter(is_in_area).count() as f32 > SEE_THROUGH_SHARE * covered as f32
        })
    }

    /// The mean of some of an image's texels, in sRGB.
    pub fn mean(&mut self, texture: &Arc<Texture>) -> Vec3 {
        *self.means.entry(Arc::as_ptr(texture)).or_insert_with(|| {
            let texels = texture.image.pixels().step_by((texture.image.pixels().len() / 4000) | 1);
            let full = 255.0 * texels.len() as f32;
            texels.map(|&Rgba([r, g, b, _])| Vec3::new(r.into(), g.into(), b.into())).sum::<Vec3>() / full
        })
    }
}

fn normals_of_heights(heights: &RgbaImage) -> RgbaImage {
    let (width, rows) = heights.dimensions();
    let height =
        |x: u32, y: u32| f32::from(heights[(x % width, y % rows)][1]) / 255.0 * BUMP_HEIGHT * width as f32;
    RgbaImage::from_fn(width, rows, |x, y| {
        let rightward = (height(x + 1, y) - height(x + width - 1, y)) / 2.0;
        let upward = (height(x, y + rows - 1) - height(x, y + 1)) / 2.0;
        let normal = Vec3::new(-rightward, -upward, 1.0).normalize();
        Rgba((normal * 127.5 + 128.0).extend(255.0).to_array().map(|channel| channel as u8))
    })
}
