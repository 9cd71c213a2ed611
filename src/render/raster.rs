//! The reference rasterizer: scan-line fill, a depth buffer, near-plane clipping and Lambert shading.
//!
//! It draws what `plain` in `shaders/surface.wgsl` draws, and a test holds the two together.
//! Triangles first leave only their depth and number in each pixel, so each pixel is shaded once.

use super::look::{Backdrop, Lights, Look, Tint};
use crate::mesh::{Mesh, Vertices, blend, bytes_from_linear, corners, linear_from_bytes};
use crate::rig::Rig;
use crate::scene::{Object, Stage, View};
use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use image::RgbaImage;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;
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
    let mut visible = stage.visible().peekable();
    // Objects go in batches, so that a grove is shaded in a few passes and yet needs little memory.
    while visible.peek().is_some() {
        let (mut batch, mut numbered) = (Vec::new(), 0);
        while let Some((object, rig)) = visible.next_if(|_| numbered < BATCH) {
            let marks = tint.filter(|tint| tint.fits(object.id, &rig.mesh)).map(|tint| &tint.marks[..]);
            let placed = Placed { marks, ..Placed::new(object, rig, view, clip_from_world) };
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
    RgbaImage::from_raw(width as u32, height as u32, pixels.into_flattened()).unwrap_or_default()
}

struct Screen {
    size: Vec2,
    width: usize,
    /// For each pixel, the bits of the nearest depth above the number, from 1, of the triangle there.
    nearest: Vec<AtomicU64>,
}

impl Screen {
    /// Pixel coordinates, on the same fine grid as a graphics card's, and depth.
    #[inline]
    fn place(&self, clip: Vec4) -> Vec3 {
        let fine = (clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * self.size * 256.0;
        ((fine + 0.5).floor() / 256.0).extend(clip.z / clip.w)
    }

    /// Fills the pixels whose centres are in the triangle and which `covers` passes.
    #[inline]
    fn fill(&self, [mut a, mut b, mut c]: [Vec3; 3], number: u32, covers: impl Fn(Vec2) -> bool) {
        let first_center = |edge: f32, limit: f32| {
            let clamped = (edge - 0.5).max(0.0).min(limit);
            clamped as usize + usize::from(clamped > clamped as usize as f32)
        };
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let rows = first_center(low.y, self.size.y)..first_center(high.y, self.size.y);
        if rows.is_empty() || first_center(low.x, self.size.x) == first_center(high.x, self.size.x) {
            return;
        }
        (a, b) = if a.y > b.y { (b, a) } else { (a, b) };
        (b, c) = if b.y > c.y { (c, b) } else { (b, c) };
        (a, b) = if a.y > b.y { (b, a) } else { (a, b) };
        for row in rows {
            let y = row as f32 + 0.5;
            let crossing =
                |top: Vec3, bottom: Vec3| top + (bottom - top) * ((y - top.y) / (bottom.y - top.y));
            let (long, short) = (crossing(a, c), if y < b.y { crossing(a, b) } else { crossing(b, c) });
            let (left, right) = if long.x < short.x { (long, short) } else { (short, long) };
            for column in first_center(left.x, self.size.x)..first_center(right.x, self.size.x) {
                let x = column as f32 + 0.5;
                let depth = (left.z + (right.z - left.z) * (x - left.x) / (right.x - left.x)).max(0.0);
                let (entry, nearest) = (
                    u64::from(depth.to_bits()) << 32 | u64::from(number),
                    &self.nearest[row * self.width + column],
                );
                if entry > nearest.load(Relaxed) && covers(Vec2::new(x, y)) {
                    nearest.fetch_max(entry, Relaxed);
                }
            }
        }
    }
}

struct Placed<'a> {
    mesh: &'a Mesh,
    positions: Cow<'a, [Vec3]>,
    normals: Cow<'a, [Vec3]>,
    clips: Vec<Vec4>,
    marks: Option<&'a [[u8; 4]]>,
    world_from_model: Affine3A,
    view: &'a View,
}

impl<'a> Placed<'a> {
    fn new(object: &Object, rig: &'a Arc<Rig>, view: &'a View, clip_from_world: Mat4) -> Self {
        let (positions, normals): (Cow<[Vec3]>, Cow<[Vec3]>) =
            match (object.pose != Default::default()).then(|| rig.posed(&object.pose)) {
                Some(Vertices { positions, normals }) => (positions.into(), normals.into()),
                None => ((&rig.mesh.positions).into(), (&rig.mesh.normals).into()),
            };
        let world_from_model = object.world_from_model();
        let clip_from_model = clip_from_world * world_from_model;
        let clips = positions.par_iter().map(|position| clip_from_model * position.extend(1.0)).collect();
        Self { mesh: &rig.mesh, positions, normals, clips, marks: None, world_from_model, view }
    }

    /// Its triangles, or points, are numbered on from `before`.
    fn fill(&self, screen: &Screen, before: u32) {
        // Depth is 1 at the near plane, so this is how far in front of it a vertex is.
        let clearance = |clip: Vec4| clip.w - clip.z;
        let places: Vec<Vec3> = self
            .clips
            .par_iter()
            .map(|&clip| if clearance(clip) >= 0.0 { screen.place(clip) } else { Vec3::NAN })
            .collect();
        if self.mesh.is_cloud() {
            let seen = places
                .par_iter()
                .enumerate()
                .filter(|(_, at)| at.cmpge(Vec3::ZERO).all() && at.truncate().cmplt(screen.size).all());
            seen.for_each(|(number, at)| {
                screen.nearest[at.y as usize * screen.width + at.x as usize].fetch_max(
                    u64::from(at.z.to_bits()) << 32 | (u64::from(before) + number as u64 + 1),
                    Relaxed,
                );
            });
        }
        for part in &self.mesh.parts {
            part.triangles.clone().into_par_iter().with_min_len(256).for_each(|number| {
                let triangle = self.mesh.triangles[number];
                let covers = |pixel| {
                    !part.material.cutout
                        || self.mesh.texel(&part.material, triangle, self.weights(triangle, pixel)).w >= 0.5
                };
                let placed = corners(&places, triangle);
                if !(placed[0].z + placed[1].z + placed[2].z).is_nan() {
                    return screen.fill(placed, before + number as u32 + 1, covers);
                }
                let (clips, mut kept) = (corners(&self.clips, triangle), Vec::new());
                for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (clips[from], clips[to])) {
                    kept.extend((clearance(from) >= 0.0).then(|| screen.place(from)));
                    if (clearance(from) >= 0.0) != (clearance(to) >= 0.0) {
                        kept.push(
                            screen.place(from.lerp(to, clearance(from) / (clearance(from) - clearance(to)))),
                        );
                    }
                }
                (2..kept.len()).for_each(|i| {
                    screen.fill([kept[0], kept[i - 1], kept[i]], before + number as u32 + 1, covers)
                });
            });
        }
    }

    /// The perspective-correct weights of a triangle's corners at a pixel.
    fn weights(&self, triangle: [u32; 3], pixel: Vec2) -> Vec3 {
        let at = (pixel / self.view.size * 2.0 - 1.0) * Vec2::new(1.0, -1.0);
        let [a, b, c] = corners(&self.clips, triangle).map(|clip| clip.xy() - at * clip.w);
        let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        let weights = (areas / areas.element_sum()).max(Vec3::splat(1e-9));
        weights / weights.element_sum()
    }

    fn shade(&self, number: usize, pixel: Vec2, lights: &Lights) -> [u8; 4] {
        if self.mesh.is_cloud() {
            return self.mesh.colors.get(number).copied().unwrap_or([255; 4]);
        }
        let material = self.mesh.material_of(number);
        let (triangle, camera) = (self.mesh.triangles[number], &self.view.camera);
        let weights = self.weights(triangle, pixel);
        let mut color = material.color;
        if !self.mesh.colors.is_empty() {
            color *= blend(corners(&self.mesh.colors, triangle).map(linear_from_bytes), weights);
        }
        if let Some(marks) = self.marks {
            color = blend(corners(marks, triangle).map(|mark| tinted(color, mark)), weights);
        }
        color *= self.mesh.texel(material, triangle, weights);
        if material.unlit {
            return bytes_from_linear(color.with_w(1.0));
        }
        let mut normal = blend(corners(&self.normals, triangle), weights);
        let [a, b, c] = corners(&self.clips, triangle).map(|clip| clip.xyw() / camera.distance);
        let winds_forward = a.dot((b - a).cross(c - a)) > 0.0;
        if material.translucency == 0.0
            && (crate::mesh::face_normal(corners(&self.positions, triangle)).dot(normal) < 0.0)
                == winds_forward
        {
            normal = -normal;
        }
        let normal = self.world_from_model.transform_vector3(normal).normalize_or_zero();
        let light = Lights::BOUNCE.lerp(Lights::SKY, 0.5 + 0.5 * normal.y)
            + Lights::HEADLIGHT * normal.dot(lights.to_headlight).max(0.0)
            + Lights::SUN * normal.dot(lights.to_sun).max(0.0);
        bytes_from_linear((color.xyz() * light).extend(1.0))
    }
}

/// `color` under one of a [`Tint`]'s marks.
fn tinted(color: Vec4, mark: [u8; 4]) -> Vec4 {
    let [weight, in_region, rigid, fused] = mark.map(|part| f32::from(part) / 255.0);
    let tint = Vec3::new(0.1, 0.35, 0.95)
        .lerp(Vec3::new(0.95, 0.75, 0.2), (2.0 * weight).min(1.0))
        .lerp(Vec3::new(1.0, 0.25, 0.05), (2.0 * weight - 1.0).max(0.0))
        .lerp(Vec3::new(0.45, 0.2, 0.8), rigid)
        .lerp(Vec3::new(1.0, 0.0, 0.35), fused);
    color.lerp(tint.extend(color.w), 0.7 * in_region.max(rigid).max(fused))
}
