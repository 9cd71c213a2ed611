//! Textures with their mipmaps.

use super::Gpu;
use crate::mesh::{bytes_from_linear, linear_from_bytes};
use glam::Vec4;
use image::RgbaImage;
use rayon::prelude::*;
use wgpu::util::DeviceExt;

/// What a texture's numbers mean.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Texels {
    Colors,
    /// Colours whose alpha cuts holes.
    Cutout,
    Data,
}

/// With mipmaps, and without the levels that are too large for the adapter.
pub fn upload_texture(gpu: &Gpu, image: &RgbaImage, texels: Texels) -> wgpu::TextureView {
    let halved = |image: &RgbaImage| halved(image, texels);
    let mut smaller: Vec<RgbaImage> = std::iter::successors(halved(image), halved).collect();
    if texels == Texels::Cutout {
        let coverage =
            image.pixels().filter(|pixel| pixel[3] >= 128).count() as f32 / image.pixels().len() as f32;
        smaller.iter_mut().for_each(|level| keep_coverage(level, coverage));
    }
    let fits = |level: &&RgbaImage| {
        level.width().max(level.height()) <= gpu.device.limits().max_texture_dimension_2d
    };
    let levels: Vec<&RgbaImage> = [image].into_iter().chain(&smaller).filter(fits).collect();
    let descriptor = wgpu::TextureDescriptor {
        mip_level_count: levels.len() as u32,
        ..super::targets::descriptor(
            levels[0].dimensions().into(),
            if texels == Texels::Data {
                wgpu::TextureFormat::Rgba8Unorm
            } else {
                wgpu::TextureFormat::Rgba8UnormSrgb
            },
            wgpu::TextureUsages::TEXTURE_BINDING,
        )
    };
    let data = levels.iter().map(|level| &level.as_raw()[..]).collect::<Vec<_>>().concat();
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &data)
        .create_view(&Default::default())
}

/// Averaging thins needles and grass away with distance; this raises alpha until as much is solid as was.
fn keep_coverage(level: &mut RgbaImage, coverage: f32) {
    let mut alphas: Vec<u8> = level.pixels().map(|pixel| pixel[3]).collect();
    let edge = ((alphas.len() as f32 * (1.0 - coverage)) as usize).min(alphas.len() - 1);
    let threshold = u32::from(*alphas.select_nth_unstable(edge).1).clamp(16, 136);
    level.pixels_mut().for_each(|pixel| pixel[3] = (u32::from(pixel[3]) * 136 / threshold).min(255) as u8);
}

/// The next mipmap. Colours are averaged in linear light.
fn halved(image: &RgbaImage, texels: Texels) -> Option<RgbaImage> {
    let (width, height) = image.dimensions();
    let mut half =
        (width.max(height) > 1).then(|| RgbaImage::new((width / 2).max(1), (height / 2).max(1)))?;
    let row_bytes = 4 * half.width() as usize;
    half.par_chunks_mut(row_bytes).enumerate().for_each(|(y, row)| {
        for (pixel, x) in row.as_chunks_mut().0.iter_mut().zip(0..) {
            let four = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(dx, dy)| image[((2 * x + dx).min(width - 1), (2 * y as u32 + dy).min(height - 1))].0);
            *pixel = match texels {
                Texels::Data => [0, 1, 2, 3].map(|channel| {
                    (four.iter().map(|texel| u32::from(texel[channel])).sum::<u32>() / 4) as u8
                }),
                _ => bytes_from_linear(four.map(linear_from_bytes).iter().sum::<Vec4>() / 4.0),
            };
        }
    });
    Some(half)
}
