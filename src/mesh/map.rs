//! A texture as a material uses it: where it lies on the surface, and how it is read between and beyond its texels.

use super::{Texture, linear_from_bytes};
use glam::{Affine2, IVec2, UVec2, Vec2, Vec4};
use serde::{Deserialize, Serialize};
use std::ops::Deref;
use std::sync::Arc;

/// One of a material's images.
#[derive(Clone, Debug)]
pub struct Map {
    /// The image, which other maps may share.
    pub texture: Arc<Texture>,
    /// How it is read.
    pub sampler: Sampler,
    /// Where it lies.
    pub mapping: Mapping,
}

/// How an image is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    /// Beyond its edges, along u and along v.
    pub wrap: [Wrap; 2],
    /// Whether it shows sharp texels from nearby, as pixel art does.
    pub nearest: bool,
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// Its last texel.
    Clamp,
    /// Its mirror image.
    Mirror,
}

/// From a mesh's UVs to an image's: scaled, then turned, then moved, as in `KHR_texture_transform`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    /// Whether it starts from the mesh's second UVs.
    pub second_uvs: bool,
    /// Along u and v.
    pub scale: Vec2,
    /// In radians.
    pub rotation: f32,
    /// In widths and heights of the image.
    pub offset: Vec2,
}

impl Default for Mapping {
    fn default() -> Self {
        Self { second_uvs: false, scale: Vec2::ONE, rotation: 0.0, offset: Vec2::ZERO }
    }
}

impl Mapping {
    /// Whether it changes the UVs that it starts from.
    pub fn is_transformed(self) -> bool {
        self != Self { second_uvs: self.second_uvs, ..Self::default() }
    }

    /// That change.
    #[inline]
    pub fn image_from_uv(self) -> Affine2 {
        match self.is_transformed() {
            true => Affine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset),
            false => Affine2::IDENTITY,
        }
    }
}

impl From<Arc<Texture>> for Map {
    fn from(texture: Arc<Texture>) -> Self {
        Self { texture, sampler: Sampler::default(), mapping: Mapping::default() }
    }
}

impl From<Texture> for Map {
    fn from(texture: Texture) -> Self {
        Arc::new(texture).into()
    }
}

impl Deref for Map {
    type Target = Texture;

    fn deref(&self) -> &Texture {
        &self.texture
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.texture, &other.texture)
            && self.sampler == other.sampler
            && self.mapping == other.mapping
    }
}

impl Map {
    /// The linear colour and alpha at a place in the image.
    #[inline]
    pub fn sample(&self, place: Vec2) -> Vec4 {
        self.filtered(place, linear_from_bytes)
    }

    /// The channels there from 0 to 1, for an image that holds numbers and not colours.
    #[inline]
    pub fn sample_data(&self, place: Vec2) -> Vec4 {
        self.filtered(place, |bytes| Vec4::from(bytes.map(f32::from)) / 255.0)
    }

    #[inline]
    fn filtered(&self, place: Vec2, decode: impl Fn([u8; 4]) -> Vec4) -> Vec4 {
        let size = UVec2::from(self.image.dimensions());
        let texel = |at: Vec2| {
            let IVec2 { x, y } = at.as_ivec2();
            let [along_u, along_v] = self.sampler.wrap;
            decode(self.image[(along_u.index(x, size.x), along_v.index(y, size.y))].0)
        };
        let place = place * size.as_vec2();
        if self.sampler.nearest {
            return texel(place.floor());
        }
        let corner = (place - 0.5).floor();
        let share = place - 0.5 - corner;
        let row = |start: Vec2| texel(start).lerp(texel(start + Vec2::X), share.x);
        row(corner).lerp(row(corner + Vec2::Y), share.y)
    }
}

impl Wrap {
    /// The texel that stands for number `at` in a row of `size`.
    #[inline]
    fn index(self, at: i32, size: u32) -> u32 {
        let size = size as i32;
        let index = match self {
            Self::Repeat => at.rem_euclid(size),
            Self::Clamp => at.clamp(0, size - 1),
            Self::Mirror => {
                let in_pair = at.rem_euclid(2 * size);
                in_pair.min(2 * size - 1 - in_pair)
            }
        };
        index as u32
    }
}

#[test]
fn each_wrap_goes_on_in_its_own_way() {
    let row = |wrap: Wrap| [-2, -1, 0, 1, 2, 3, 4].map(|at| wrap.index(at, 3));
    assert_eq!(row(Wrap::Repeat), [1, 2, 0, 1, 2, 0, 1]);
    assert_eq!(row(Wrap::Clamp), [0, 0, 0, 1, 2, 2, 2]);
    assert_eq!(row(Wrap::Mirror), [1, 0, 0, 1, 2, 2, 1]);
}
