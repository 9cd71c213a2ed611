//! What a surface looks like.

use crate::{Error, Result};
use glam::{UVec2, Vec2, Vec3, Vec4};
use image::{ImageFormat, ImageReader, RgbaImage};
use std::io::Cursor;
use std::sync::{Arc, LazyLock};

/// The longest side of a texture that is read, in pixels.
const MAX_TEXTURE_SIDE: u32 = 16_384;

/// A surface's colour and finish. Colour, texture and vertex colours multiply.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Material {
    /// Its name in files.
    pub name: String,
    /// Linear RGB, and alpha.
    pub color: Vec4,
    /// The base-colour image.
    #[serde(skip)]
    pub texture: Option<Arc<Texture>>,
    /// Tangent-space normals, as glTF has them.
    #[serde(skip)]
    pub normal_map: Option<Arc<Texture>>,
    /// Its green multiplies the roughness and its blue how metallic it is, as in glTF.
    #[serde(skip)]
    pub finish_map: Option<Arc<Texture>>,
    /// From 0 to 1.
    pub metallic: f32,
    /// Whether it shows its colours as they are, whatever the light.
    pub unlit: bool,
    /// From 0, a mirror, to 1, chalk.
    pub roughness: f32,
    /// Whether texels with alpha under a half are holes.
    pub cutout: bool,
    /// The share of light that passes through, as in a leaf. Such a sheet has one normal for both sides.
    pub translucency: f32,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: "plain".into(),
            color: Vec4::ONE,
            texture: None,
            normal_map: None,
            finish_map: None,
            metallic: 0.0,
            unlit: false,
            roughness: 0.55,
            cutout: false,
            translucency: 0.0,
        }
    }
}

impl Material {
    /// The base-colour image, the normal map and the finish map.
    pub fn maps(&self) -> [Option<&Arc<Texture>>; 3] {
        [&self.texture, &self.normal_map, &self.finish_map].map(Option::as_ref)
    }

    /// The look of a model that brings no colours.
    pub fn clay() -> Self {
        Self { name: "clay".into(), color: Vec4::new(0.52, 0.43, 0.35, 1.0), ..Self::default() }
    }
}

/// An image, with the bytes that it came from so that saving loses nothing.
#[derive(Debug)]
pub struct Texture {
    /// The pixels.
    pub image: RgbaImage,
    encoded: Option<(ImageFormat, Vec<u8>)>,
}

impl Texture {
    /// A texture that withy painted.
    pub fn painted(image: RgbaImage) -> Self {
        Self { image, encoded: None }
    }

    /// Decodes a PNG, JPEG, BMP or TGA file.
    pub fn decode(bytes: Vec<u8>) -> Result<Self> {
        // TGA alone has no signature.
        let format = image::guess_format(&bytes).unwrap_or(ImageFormat::Tga);
        let mut limits = image::Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_TEXTURE_SIDE), Some(MAX_TEXTURE_SIDE));
        limits.max_alloc = Some(1 << 30);
        let mut reader = ImageReader::with_format(Cursor::new(&bytes), format);
        reader.limits(limits);
        let image = reader.decode().map_err(Error::new)?.into_rgba8();
        if image.is_empty() {
            return Err(Error::new("the image has no pixels"));
        }
        let portable = matches!(format, ImageFormat::Png | ImageFormat::Jpeg);
        Ok(Self { image, encoded: portable.then_some((format, bytes)) })
    }

    /// The linear colour and alpha at `uv`, between the four nearest texels. The image repeats.
    pub fn sample(&self, uv: Vec2) -> Vec4 {
        let size = UVec2::from(self.image.dimensions());
        let at = uv * size.as_vec2() - 0.5;
        let texel = |x: f32, y: f32| {
            let wrapped = (at.floor() + Vec2::new(x, y)).as_ivec2().rem_euclid(size.as_ivec2()).as_uvec2();
            linear_from_bytes(self.image[(wrapped.x, wrapped.y)].0)
        };
        let share = at - at.floor();
        texel(0.0, 0.0)
            .lerp(texel(1.0, 0.0), share.x)
            .lerp(texel(0.0, 1.0).lerp(texel(1.0, 1.0), share.x), share.y)
    }

    /// The image as a PNG or JPEG file.
    pub fn encode(&self) -> Result<(ImageFormat, Vec<u8>)> {
        if let Some(encoded) = &self.encoded {
            return Ok(encoded.clone());
        }
        let mut bytes = Cursor::new(Vec::new());
        self.image.write_to(&mut bytes, ImageFormat::Png).map_err(Error::new)?;
        Ok((ImageFormat::Png, bytes.into_inner()))
    }
}

/// Decodes sRGB, both in 0–1.
pub fn linear_from_srgb(color: Vec3) -> Vec3 {
    color.map(|c| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) })
}

/// Decodes an 8-bit sRGB colour with alpha.
#[inline]
pub fn linear_from_bytes([r, g, b, a]: [u8; 4]) -> Vec4 {
    static TABLE: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|i| linear_from_srgb(Vec3::splat(i as f32 / 255.0)).x));
    Vec3::from([r, g, b].map(|channel| TABLE[channel as usize])).extend(f32::from(a) / 255.0)
}

/// Encodes a linear colour with alpha as 8-bit sRGB.
#[inline]
pub fn bytes_from_linear(color: Vec4) -> [u8; 4] {
    const STEPS: usize = 8192;
    static TABLE: LazyLock<[u8; STEPS + 1]> = LazyLock::new(|| {
        std::array::from_fn(|i| {
            (srgb_from_linear(Vec3::splat(i as f32 / STEPS as f32)).x * 255.0).round() as u8
        })
    });
    let [r, g, b] = color
        .truncate()
        .to_array()
        .map(|channel| TABLE[((channel * STEPS as f32 + 0.5) as usize).min(STEPS)]);
    [r, g, b, (color.w * 255.0 + 0.5) as u8]
}

/// Encodes sRGB, both in 0–1.
pub fn srgb_from_linear(color: Vec3) -> Vec3 {
    color.map(|c| if c <= 0.003_130_8 { c * 12.92 } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 })
}
