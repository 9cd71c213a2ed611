//! The reference rasterizer: scan-line fill, a depth buffer, near-plane clipping and Lambert shading.
//!
//! It draws what `plain` in `shaders/surface.wgsl` draws, and a test holds the two together.
//! Triangles first leave only their depth and number in each pixel, so each pixel is shaded once.
//! What can be seen through is laid over that, back to front.

mod placed;
mod screen;

use super::clear;
use super::look::{Backdrop, Lights, Look, Tint};
use crate::scene::{Stage, View};
use glam::{Vec2, Vec4};
use image::RgbaImage;
use placed::Placed;
use rayon::prelude::*;
use screen::Screen;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// About how many triangles are filled before their pixels are shaded.
const BATCH: u32 = 2_000_000;

/// Draws `stage` at the size of `view`, in pixels.
pub fn draw(stage: &Stage, view: &View, backdrop: Backdrop) -> RgbaImage {
    draw_over(stage, view, [backdrop.colors()[0]; 2], None)
}

/// The same with the sky and the tint of `look`, to stand in for a draft.
pub fn draft(stage: &Stage, view: &View, look: &Look) -> RgbaImage {
    draw_over(stage, view, look.backdrop.colors(), look.tint.as_ref())
}

/// Whether this rasterizer draws `stage` sooner than `gpu` would, by enough to do without the grid meanwhile.
pub(crate) fn is_sooner(gpu: &super::Gpu, stage: &Stage) -> bool {
    let triangles: usize = stage.visible().map(|(_, rig)| rig.mesh.triangles.len()).sum();
    gpu.is_software() && triangles > 50_000 && stage.visible().all(|(object, _)| !object.has_particles())
}

fn draw_over(stage: &Stage, view: &View, [bottom, top]: [Vec4; 2], tint: Option<&Tint>) -> RgbaImage {
    let [width, height] = view.size.to_array().map(|side| side as usize);
    let screen =
        Screen { size: view.size, width, nearest: (0..width * height).map(|_| AtomicU64::new(0)).collect() };
    let mut pixels = Vec::with_capacity(width * height);
    for share in (0..height).map(|row| ((row as f32 + 0.5) / (0.85 * view.size.y)).min(1.0)) {
        let color = (top.lerp(bottom, share * share * (3.0 - 2.0 * share)) * 255.0).round();
        pixels.resize(pixels.len() + width, color.to_array().map(|channel| channel as u8));
    }
    let (lights, clip_from_world) = (Lights::new(&view.camera), view.clip_from_world(stage.rest_bounds()));
    let objects: Vec<_> = stage.visible().collect();
    let place = |number: usize| {
        let (object, rig) = objects[number];
        let mut placed = Placed::new(object, rig, view, clip_from_world, &screen);
        placed.marks = tint.filter(|tint| tint.fits(object.id, &rig.mesh)).map(|tint| &tint.marks[..]);
        placed
    };
    let mut visible = objects.iter().enumerate().peekable();
    // Objects go in batches, so that a grove is shaded in a few passes and yet needs little memory.
    while visible.peek().is_some() {
        let (mut batch, mut numbered) = (Vec::new(), 0);
        while let Some((number, (_, rig))) = visible.next_if(|_| numbered < BATCH) {
            let placed = place(number);
            placed.fill(&screen, numbered);
            batch.push((numbered, placed));
            numbered += rig.mesh.triangles.len().max(rig.mesh.positions.len()) as u32;
        }
        pixels
            .par_chunks_mut(width.max(1))
            .zip(screen.nearest.par_chunks(width.max(1)))
            .enumerate()
            .for_each(|(y, (row, nearest))| {
                for (x, (pixel, nearest)) in row.iter_mut().zip(nearest).enumerate() {
                    let found = nearest.load(Relaxed);
                    if let Some(number) = (found as u32).checked_sub(1) {
                        let (first, placed) = &batch[batch.partition_point(|placed| placed.0 <= number) - 1];
                        *pixel = placed.shade(
                            (number - first) as usize,
                            Vec2::new(x as f32, y as f32) + 0.5,
                            &lights,
                        );
                        // The depth stays for the next batch; the number is spent.
                        nearest.store(found >> 32 << 32, Relaxed);
                    }
                }
            });
    }
    let clear = clear::back_to_front(stage, view);
    let mut placed: Vec<Option<Placed>> = objects.iter().map(|_| None).collect();
    for triangle in &clear {
        placed[triangle.object].get_or_insert_with(|| place(triangle.object));
    }
    // Each thread takes some rows through all the triangles, which keeps their order.
    let rows = height.div_ceil(2 * rayon::current_num_threads()).max(1);
    pixels.par_chunks_mut(rows * width.max(1)).enumerate().for_each(|(band, pixels)| {
        for triangle in &clear {
            if let Some(placed) = &placed[triangle.object] {
                placed.blend(&screen, triangle.number, band * rows..(band + 1) * rows, pixels, &lights);
            }
        }
    });
    let mut image =
        RgbaImage::from_raw(width as u32, height as u32, pixels.into_flattened()).unwrap_or_default();
    if !clear.is_empty() {
        clear::unmultiply(&mut image);
    }
    image
}
