//! Surfaces that can be seen through, as both rasterizers draw them.
//!
//! Where such a surface is all but opaque it is drawn with the solids, so a character whose every material
//! asks for blending still hides its own far side and casts a shadow. The rest is laid over the picture back
//! to front. Sorting whole objects would be cheaper, but draws a bottle's far wall over its near one.

use crate::mesh::{Alpha, corners};
use crate::scene::{Stage, View};
use glam::Vec3;
use image::RgbaImage;
use rayon::prelude::*;

/// From this alpha on, a blended surface counts as solid.
const SOLID: f32 = 0.98;
/// The depth is cut into this many slices. Within one, each part's triangles stay together, which bounds the
/// changes of material.
const SLICES: f32 = 512.0;

/// A triangle that may be seen through.
#[derive(Clone, Copy)]
pub struct Triangle {
    /// Its object's place among the visible ones.
    pub object: usize,
    pub number: usize,
}

struct Sighted {
    triangle: Triangle,
    /// Counted through all objects.
    part: u32,
    depth: f32,
}

/// The alpha from which a surface is solid.
#[inline]
pub fn cutoff(alpha: Alpha) -> f32 {
    match alpha {
        Alpha::Opaque => 0.0,
        Alpha::Mask(cutoff) => cutoff,
        Alpha::Blend => SOLID,
    }
}

/// The triangles of every blended material, farthest first.
pub fn back_to_front(stage: &Stage, view: &View) -> Vec<Triangle> {
    let mut all = sighted(stage, view);
    let nearest = all.iter().map(|seen| seen.depth).fold(f32::MAX, f32::min);
    let farthest = all.iter().map(|seen| seen.depth).fold(f32::MIN, f32::max);
    let slices_per_metre = SLICES / (farthest - nearest).max(f32::MIN_POSITIVE);
    all.par_sort_by_key(|seen| {
        let slice = (farthest - seen.depth) * slices_per_metre;
        // The bits of a float that is not negative sort as it does.
        (slice as u32, seen.part, slice.to_bits())
    });
    all.into_iter().map(|seen| seen.triangle).collect()
}

fn sighted(stage: &Stage, view: &View) -> Vec<Sighted> {
    let mut all = Vec::new();
    let mut parts = 0..;
    for (place, (object, rig)) in stage.visible().enumerate() {
        let mesh = &rig.mesh;
        let alpha_of = mesh.alpha_in_effect();
        let mut blended =
            mesh.parts.iter().filter(|part| alpha_of(&part.material) == Alpha::Blend).peekable();
        let posed =
            (blended.peek().is_some() && object.pose != Default::default()).then(|| rig.posed(&object.pose));
        let positions = posed.as_ref().map_or(&mesh.positions, |posed| &posed.positions);
        let world_from_model = object.world_from_model();
        let forward = view.forward();
        for (own, part) in blended.zip(&mut parts) {
            all.par_extend(own.triangles.clone().into_par_iter().with_min_len(1024).map(|number| {
                let middle = corners(positions, mesh.triangles[number]).iter().sum::<Vec3>() / 3.0;
                let depth = forward.dot(world_from_model.transform_point3(middle));
                Sighted { triangle: Triangle { object: place, number }, part, depth }
            }));
        }
    }
    all
}

/// Blending and multisampling leave colours multiplied by their alpha, which PNG does not expect.
pub fn unmultiply(image: &mut RgbaImage) {
    for pixel in image.pixels_mut().filter(|pixel| (1..255).contains(&pixel[3])) {
        for channel in 0..3 {
            pixel[channel] = (u32::from(pixel[channel]) * 255 / u32::from(pixel[3])).min(255) as u8;
        }
    }
}
