//! PNG and GIF.

use super::write_atomically;
use crate::{Error, Result};
use image::RgbaImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use rayon::prelude::*;
use std::path::Path;

/// The rate of a moving picture. GIF counts in hundredths of a second, and this divides them evenly.
pub const FRAMES_PER_SECOND: u16 = 20;

/// Writes a PNG.
pub fn save_png(image: &RgbaImage, path: &Path) -> Result<()> {
    write_atomically(path, |out| {
        image
            .write_with_encoder(PngEncoder::new_with_quality(out, CompressionType::Level(3), FilterType::Up))
            .map_err(Error::new)
    })
}

/// Writes a looping GIF of `count` frames, each of `size`.
pub fn save_gif(
    path: &Path,
    size: [u32; 2],
    count: usize,
    mut frame: impl FnMut(usize) -> Result<RgbaImage>,
) -> Result<()> {
    let [width, height] = size.map(|side| side as u16);
    let indexed = |mut image: RgbaImage| {
        image.pixels_mut().for_each(|pixel| pixel[3] = if pixel[3] < 128 { 0 } else { 255 });
        let mut frame = gif::Frame::from_rgba_speed(width, height, &mut image, 20);
        (frame.delay, frame.dispose) = (100 / FRAMES_PER_SECOND, gif::DisposalMethod::Background);
        frame.make_lzw_pre_encoded();
        frame
    };
    write_atomically(path, |out| {
        let mut encoder = gif::Encoder::new(out, width, height, &[]).map_err(Error::new)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(Error::new)?;
        for first in (0..count).step_by(8) {
            crate::progress::report(first, count)?;
            let images = (first..count.min(first + 8)).map(&mut frame).collect::<Result<Vec<_>>>()?;
            let frames: Vec<gif::Frame> = images.into_par_iter().map(indexed).collect();
            frames
                .iter()
                .try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))
                .map_err(Error::new)?;
        }
        encoder.into_inner().map(drop).map_err(Error::new)
    })
}
