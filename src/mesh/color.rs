//! Between sRGB, as files and screens hold colours, and linear light.

use glam::{Vec3, Vec4};
use std::sync::LazyLock;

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
