//! Bark, painted as a tile with its normal map.

use crate::mesh::{Material, Texture, bytes_from_linear};
use crate::random::Key;
use crate::recipe::Params;
use glam::{IVec3, Vec2, Vec3};
use image::RgbaImage;

/// How much wood a tile covers, around and along, in metres.
pub const TILE: Vec2 = Vec2::new(0.55, 1.5);
const WIDTH: u32 = 128;
const HEIGHT: u32 = 192;

pub fn material(params: &Params) -> Material {
    let (color, [furrows, bands]) =
        (params.color("bark_color"), ["furrows", "bands"].map(|name| params.number(name)));
    let plain = Material { name: "bark".into(), roughness: 0.9, ..Material::default() };
    if params.choice("wood") != "bark" {
        return Material {
            color: color.extend(1.0),
            roughness: 0.5,
            unlit: params.choice("wood") == "lines",
            ..plain
        };
    } else if furrows + bands == 0.0 {
        return Material { color: color.extend(1.0), ..plain };
    }
    let ([ridges, wobble, grain], marks) =
        ([(1, 8, 5), (2, 14, 20), (3, 48, 40)].map(layer), params.color("bark_marks"));
    let [scars, dashes] = [(4, 3, 9), (5, 5, 80)]
        .map(|octave| if bands > 0.0 { layer(octave) } else { vec![0.0; grain.len()] });
    // Furrows run where the noise crosses zero, which draws a net stretched along the wood.
    let heights: Vec<f32> = (0..grain.len())
        .map(|at| {
            1.0 - furrows * (1.0 - ((ridges[at] + 0.3 * wobble[at]).abs() * 3.0).min(1.0)).powi(2)
                + 0.1 * grain[at]
        })
        .collect();
    let index = |x: u32, y: u32| (y % HEIGHT * WIDTH + x % WIDTH) as usize;
    let colors = RgbaImage::from_fn(WIDTH, HEIGHT, |x, y| {
        let at = index(x, y);
        let banded = (6.0 * (dashes[at] - 0.55))
            .max(7.0 * (scars[at] + 0.35 * dashes[at] + 0.15 * grain[at] - 0.5))
            .clamp(0.0, 1.0);
        let tone = marks.lerp(color, (heights[at] * (1.0 - bands * banded)).clamp(0.0, 1.1));
        bytes_from_linear((tone * (1.0 + 0.14 * wobble[at] + 0.12 * grain[at])).extend(1.0)).into()
    });
    let normals = RgbaImage::from_fn(WIDTH, HEIGHT, |x, y| {
        let height = |x, y| heights[index(x, y)];
        let normal = Vec3::new(
            height(x + WIDTH - 1, y) - height(x + 1, y),
            0.6 * (height(x, y + 1) - height(x, y + HEIGHT - 1)),
            0.8,
        )
        .normalize();
        (normal * 127.0 + 128.0).extend(255.0).to_array().map(|channel| channel as u8).into()
    });
    let [texture, normal_map] = [colors, normals].map(|image| Some(Texture::painted(image).into()));
    Material { texture, normal_map, ..plain }
}

/// A tile of noise with so many features across and along. Rows of it are found, and blended for the rest.
fn layer((key, across, along): (u64, i32, i32)) -> Vec<f32> {
    let noise = |x: u32, row: i32| {
        Key(key).noise(
            Vec3::new((x * across as u32) as f32 / WIDTH as f32, row as f32, 0.0),
            IVec3::new(across, along, 1),
        )
    };
    let rows: Vec<Vec<f32>> = (0..=along).map(|row| (0..WIDTH).map(|x| noise(x, row)).collect()).collect();
    let mut values = Vec::with_capacity((WIDTH * HEIGHT) as usize);
    for at in (0..HEIGHT).map(|y| (y * along as u32) as f32 / HEIGHT as f32) {
        let (row, ease) = (at as usize, at.fract() * at.fract() * (3.0 - 2.0 * at.fract()));
        values.extend(rows[row].iter().zip(&rows[row + 1]).map(|(a, b)| a + (b - a) * ease));
    }
    values
}
