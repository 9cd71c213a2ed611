//! KTX2 images: Basis Universal, which is what glTF allows, and plain 8-bit pixels.

use crate::error::bail;
use crate::{Error, Result};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, RgbImage, RgbaImage};
use ktx2::{Format, Header, LevelIndex, SupercompressionScheme};
use std::io::Read;

const SIGNATURE: &[u8] = b"\xABKTX 20\xBB\r\n\x1A\n";
/// No level holds more than this many bytes a pixel, once its size is rounded up to whole blocks.
const MOST_BYTES_A_PIXEL: u64 = 4;
const LARGEST_BLOCK_SIDE: u32 = 12;

pub fn is_ktx(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

/// The header and the largest level's entry. `ktx2::Reader` is not used, as some damaged files make it panic.
fn open(bytes: &[u8]) -> Result<(Header, LevelIndex)> {
    let start = || Some((bytes.first_chunk()?, bytes.get(Header::LENGTH..)?.first_chunk()?));
    let Some((header, level)) = start() else { bail!("the image is cut short") };
    let header = Header::from_bytes(header)
        .map_err(|error| Error::new(format_args!("its header is damaged: {error}")))?;
    Ok((header, LevelIndex::from_bytes(level)))
}

pub fn dimensions(bytes: &[u8]) -> Result<(u32, u32)> {
    let (header, _) = open(bytes)?;
    Ok((header.pixel_width, header.pixel_height))
}

/// The largest level. The caller has checked the dimensions.
pub fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let (header, level) = open(bytes)?;
    let (width, height) = (header.pixel_width, header.pixel_height);
    if header.pixel_depth > 1 || header.layer_count > 1 || header.face_count > 1 {
        bail!("it is a volume, an array or a cube of images, not one image");
    }
    let data =
        bytes.get(level.byte_offset as usize..).and_then(|rest| rest.get(..level.byte_length as usize));
    let Some(data) = data else { bail!("the image is cut short") };
    let room =
        u64::from(width + LARGEST_BLOCK_SIDE) * u64::from(height + LARGEST_BLOCK_SIDE) * MOST_BYTES_A_PIXEL;
    if level.uncompressed_byte_length > room {
        bail!("it unpacks to more than its {width}x{height} pixels need");
    }
    let pixels = || match header.supercompression_scheme {
        None => Ok(data.to_vec()),
        Some(SupercompressionScheme::Zstandard) => {
            let mut pixels = Vec::new();
            let unpacker = ruzstd::StreamingDecoder::new(data).map_err(Error::new)?;
            unpacker.take(level.uncompressed_byte_length).read_to_end(&mut pixels)?;
            Ok(pixels)
        }
        Some(other) => Err(Error::new(format_args!("withy does not read its {other:?} compression"))),
    };
    let image = match header.format {
        Some(Format::R8G8B8A8_SRGB | Format::R8G8B8A8_UNORM) => RgbaImage::from_raw(width, height, pixels()?),
        Some(Format::R8G8B8_SRGB | Format::R8G8B8_UNORM) => {
            RgbImage::from_raw(width, height, pixels()?).map(|image| DynamicImage::from(image).into_rgba8())
        }
        _ => RgbaImage::from_raw(width, height, transcoded(header, bytes)?),
    };
    image.ok_or_else(|| Error::new("the image is cut short"))
}

fn transcoded(mut header: Header, bytes: &[u8]) -> Result<Vec<u8>> {
    // The transcoder needs none of the file's notes, and panics on damaged ones.
    header.index.kvd_byte_length = 0;
    let bytes = [&header.as_bytes(), &bytes[Header::LENGTH..]].concat();
    let pixels =
        Transcoder::new(&bytes).and_then(|file| file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
    pixels.map_err(|error| {
        Error::new(format_args!("it is neither 8-bit pixels nor sound Basis Universal data ({error:?})"))
    })
}
