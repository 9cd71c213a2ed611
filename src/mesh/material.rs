//! What a surface looks like.

use crate::{Error, Result};
use glam::{Vec3, Vec4};
use image::{ImageFormat, ImageReader, RgbaImage};
use std::io::Cursor;
use std::sync::Arc;

/// The longest side of a texture that is read, in pixels.
const MAX_TEXTURE_SIDE: u32 = 16_384;

/// A surface's colour and finish. Colour, texture and vertex colours multiply.
#[derive(Clone, Debug)]
pub struct Material {
    /// Its name in files.
    pub name: String,
    /// Linear RGB, and alpha.
    pub color: Vec4,
    /// The base-colour image.
    pub texture: Option<Arc<Texture>>,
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
            roughness: 0.55,
            cutout: false,
            translucency: 0.0,
        }
    }
}

impl Material {
    /// The look of a model that brings no colours.
    pub fn clay() -> Self {
        Self { name: "clay".into(), color: Vec4::new(0.62, 0.55, 0.47, 1.0), ..Self::default() }
    }
}

/// An sRGB image, with the bytes that it came from so that saving loses nothing.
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

/// Encodes sRGB, both in 0–1.
pub fn srgb_from_linear(color: Vec3) -> Vec3 {
    color.map(|c| if c <= 0.003_130_8 { c * 12.92 } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 })
}
