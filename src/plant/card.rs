//! A card: a few triangles that carry a picture, painted here, of one leaf or of a whole twig.

use super::leaf::{Leaf, bent};
use crate::mesh::{Bounds, Texture, bytes_from_linear, corners};
use crate::random::Key;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};
use image::RgbaImage;
use std::f32::consts::TAU;

const SIDE: u32 = 256;
/// The most leaves in a picture. Past that they are drawn larger.
const MOST_LEAVES: f32 = 48.0;

/// A bent hexagon around one leaf.
pub fn of_leaf(leaf: &Leaf, bend: f32) -> (Leaf, Texture) {
    let (mut card, texture) = painted(leaf, 6);
    let middle = card.positions.iter().sum::<Vec3>() / 6.0;
    let hub = card.vertex(middle, Vec3::ONE, card.uvs.iter().sum::<Vec2>() / 6.0);
    card.positions.iter_mut().for_each(|position| position.z = bend * bent(position.xy()));
    card.triangles = (0..6).map(|corner| [hub, corner, (corner + 1) % 6]).collect();
    (card, texture)
}

/// A quad that stands for `count` leaves, with as much green on it. It is centred where one leaf would be.
pub fn of_twig(leaf: &Leaf, count: f32, variety: f32) -> (Leaf, Texture) {
    let (mut twig, shown) = (Leaf::default(), count.min(MOST_LEAVES).round().max(1.0));
    let extent: Bounds = leaf.positions.iter().copied().collect();
    let (spacing, scale) = (0.42 * (extent.max.x - extent.min.x).sqrt(), (count / shown).sqrt());
    for nth in 0..shown as u64 {
        let (key, out) = (Key(nth), Vec2::from_angle(2.4 * nth as f32));
        let center = (out * (nth as f32).sqrt() + 0.7 * key.vector(0).xy()) * spacing * Vec2::new(0.85, 1.15);
        let turn = Quat::from_rotation_z(-0.9 * out.x + 0.6 * key.signed(1));
        let place = (center.extend(0.0) - turn * Vec3::Y / 2.0) * scale + Vec3::Y / 2.0;
        twig.add(
            leaf,
            Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn, place),
            Vec3::splat(1.0 - (0.15 + 0.5 * variety) * key.unit(2)) * 1.2,
        );
    }
    let (mut card, texture) = painted(&twig, 4);
    card.triangles = vec![[0, 1, 2], [0, 2, 3]];
    (card, texture)
}

/// The picture, and the corners of a polygon whose sides each touch what is in it.
fn painted(leaf: &Leaf, sides: u32) -> (Leaf, Texture) {
    let Bounds { min, max } = leaf.positions.iter().copied().collect();
    let (center, extent) = (min.midpoint(max).xy(), (max - min).xy().max(Vec2::splat(1e-3)));
    let places: Vec<Vec2> = leaf.positions.iter().map(|position| (position.xy() - center) / extent).collect();
    let side = |nth: u32| {
        let normal = Vec2::from_angle(TAU * nth as f32 / sides as f32);
        (normal, places.iter().map(|place| place.dot(normal)).fold(0.0, f32::max) + 0.01)
    };
    let meeting = |nth: u32| {
        let ((a, to_a), (b, to_b)) = (side(nth), side(nth + 1));
        (a.perp() * to_b - b.perp() * to_a) / a.perp_dot(b)
    };
    let outline: Vec<Vec2> = (0..sides).map(meeting).collect();
    let room = 2.02 * outline.iter().fold(Vec2::ZERO, |room, corner| room.max(corner.abs()));
    let uv = |place: Vec2| 0.5 + place / room * Vec2::new(1.0, -1.0);
    let mut card = Leaf::default();
    for corner in outline {
        card.vertex((center + corner * extent).extend(0.0), Vec3::ONE, uv(corner));
    }
    // Clear texels have the mean colour, so that filtering leaves no dark fringe.
    let mean = leaf.colors.iter().sum::<Vec3>() / leaf.colors.len() as f32;
    let mut image = RgbaImage::from_pixel(SIDE, SIDE, bytes_from_linear(mean.extend(0.0)).into());
    for &triangle in &leaf.triangles {
        let [a, b, c] = corners(&places, triangle).map(|place| uv(place) * SIDE as f32);
        let (low, high, area) =
            (a.min(b).min(c).as_uvec2(), a.max(b).max(c).as_uvec2(), (b - a).perp_dot(c - a));
        for (x, y) in
            (low.y..=high.y.min(SIDE - 1)).flat_map(|y| (low.x..=high.x.min(SIDE - 1)).map(move |x| (x, y)))
        {
            let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32, y as f32) - 0.5);
            let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
            if weights.cmpge(Vec3::splat(-1e-4)).all() {
                let color = crate::mesh::blend(corners(&leaf.colors, triangle), weights);
                image[(x, y)] = bytes_from_linear(
                    (color * veined(crate::mesh::blend(corners(&leaf.uvs, triangle), weights))).extend(1.0),
                )
                .into();
            }
        }
    }
    (card, Texture::painted(image))
}

/// Pale along the midrib, and along the veins that leave it at a slant.
fn veined(Vec2 { x: u, y: v }: Vec2) -> Vec3 {
    let rib = 1.0 - u.abs() / 0.07;
    let vein = if v > 0.0 { 0.55 - 7.0 * ((5.0 * v - 0.9 * u.abs() + 0.9).fract() - 0.5).abs() } else { 0.0 };
    1.0 + Vec3::new(0.9, 0.6, 0.5) * rib.max(vein).max(0.0) - 0.1 * f32::from(u < 0.0)
}
