//! Images, and the kinds of file that they come in.

use super::ktx;
use crate::error::bail;
use crate::{Error, Result};
use image::{ImageFormat, ImageReader, RgbaImage};
use std::borrow::Cow;
use std::io::Cursor;

/// The longest side of a texture that is read, in pixels.
const MAX_SIDE: u32 = 16_384;
/// Formats that withy cannot show, but whose signatures are long enough to tell them from any other file.
const UNSHOWN: [ImageFormat; 5] =
    [ImageFormat::Dds, ImageFormat::Gif, ImageFormat::OpenExr, ImageFormat::Hdr, ImageFormat::Avif];

/// An image, with the bytes that it came from so that saving loses nothing.
#[derive(Debug)]
pub struct Texture {
    /// The pixels.
    pub image: RgbaImage,
    file: Option<Vec<u8>>,
    has_alpha: bool,
}

impl Texture {
    /// A texture that withy painted.
    pub fn painted(image: RgbaImage) -> Self {
        let has_alpha = image.pixels().any(|pixel| pixel[3] < u8::MAX);
        Self { image, file: None, has_alpha }
    }

    /// Decodes a PNG, JPEG, WebP, TIFF, KTX2, BMP or TGA file.
    pub fn decode(bytes: Vec<u8>) -> Result<Self> {
        Self::measure(&bytes)?;
        let image = match ktx::is_ktx(&bytes) {
            true => ktx::decode(&bytes)?,
            false => reader(&bytes).decode().map_err(Error::new)?.into_rgba8(),
        };
        Ok(Self { file: Some(bytes), ..Self::painted(image) })
    }

    /// The pixels of an image file, by its header alone. It fails if [`Self::decode`] is sure to.
    pub fn measure(bytes: &[u8]) -> Result<u64> {
        let (width, height) = match ktx::is_ktx(bytes) {
            true => ktx::dimensions(bytes)?,
            false => reader(bytes).into_dimensions().map_err(|error| match image::guess_format(bytes) {
                Ok(_) => Error::new(error),
                Err(_) => Error::new("it is not a PNG, JPEG, WebP, TIFF, KTX2, BMP or TGA image"),
            })?,
        };
        if width.min(height) == 0 {
            bail!("the image has no pixels");
        }
        if width.max(height) > MAX_SIDE {
            bail!("its {width}x{height} pixels are past the limit of {MAX_SIDE} a side");
        }
        Ok(u64::from(width) * u64::from(height))
    }

    /// The media type of a file, if it really is an image, even one that withy cannot show.
    pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
        let format = format_of(bytes);
        let is_image = UNSHOWN.contains(&format) || Self::measure(bytes).is_ok();
        is_image.then(|| if ktx::is_ktx(bytes) { "image/ktx2" } else { format.to_mime_type() })
    }

    /// Whether any of it is less than opaque.
    pub fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    /// The image as a PNG or JPEG file, which every program reads.
    pub fn encode(&self) -> Result<(ImageFormat, Vec<u8>)> {
        let own = self.file.as_ref().map(|file| (format_of(file), file));
        if let Some((format @ (ImageFormat::Png | ImageFormat::Jpeg), file)) = own {
            return Ok((format, file.clone()));
        }
        let mut bytes = Cursor::new(Vec::new());
        self.image.write_to(&mut bytes, ImageFormat::Png).map_err(Error::new)?;
        Ok((ImageFormat::Png, bytes.into_inner()))
    }

    /// A file that [`Self::decode`] makes this of: the one that it came from, if there is one.
    pub fn file(&self) -> Result<Cow<'_, [u8]>> {
        match &self.file {
            Some(file) => Ok(file.into()),
            None => Ok(self.encode()?.1.into()),
        }
    }
}

fn format_of(bytes: &[u8]) -> ImageFormat {
    // TGA alone has no signature.
    image::guess_format(bytes).unwrap_or(ImageFormat::Tga)
}

fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(4 * u64::from(MAX_SIDE).pow(2));
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format_of(bytes));
    reader.limits(limits);
    reader
}
