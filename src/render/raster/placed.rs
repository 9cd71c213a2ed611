//! One object as the camera sees it: clipping, filling and shading its triangles.

use super::screen::Screen;
use crate::mesh::{Alpha, Mesh, Vertices, blend, bytes_from_linear, corners, face_normal};
use crate::render::clear;
use crate::render::look::Lights;
use crate::rig::Rig;
use crate::scene::{Object, View};
use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct Placed<'a> {
    mesh: &'a Mesh,
    positions: Cow<'a, [Vec3]>,
    normals: Cow<'a, [Vec3]>,
    clips: Vec<Vec4>,
    /// On the screen; NaN behind the near plane.
    places: Vec<Vec3>,
    pub marks: Option<&'a [[u8; 4]]>,
    world_from_model: Affine3A,
    view: &'a View,
}

impl<'a> Placed<'a> {
    pub fn new(
        object: &Object,
        rig: &'a Arc<Rig>,
        view: &'a View,
        clip_from_world: Mat4,
        screen: &Screen,
    ) -> Self {
        let (positions, normals): (Cow<[Vec3]>, Cow<[Vec3]>) =
            match (object.pose != Default::default()).then(|| rig.posed(&object.pose)) {
                Some(Vertices { positions, normals }) => (positions.into(), normals.into()),
                None => ((&rig.mesh.positions).into(), (&rig.mesh.normals).into()),
            };
        let world_from_model = object.world_from_model();
        let clip_from_model = clip_from_world * world_from_model;
        let clips: Vec<Vec4> =
            positions.par_iter().map(|position| clip_from_model * position.extend(1.0)).collect();
        let place = |&clip: &Vec4| if clearance(clip) >= 0.0 { screen.place(clip) } else { Vec3::NAN };
        let places = clips.par_iter().map(place).collect();
        Self { mesh: &rig.mesh, positions, normals, clips, places, marks: None, world_from_model, view }
    }

    /// Fills what is solid. Its triangles, or points, are numbered on from `before`.
    pub fn fill(&self, screen: &Screen, before: u32) {
        if self.mesh.is_cloud() {
            let seen = self
                .places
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
        let alpha_of = self.mesh.alpha_in_effect();
        self.mesh.parts.par_iter().for_each(|part| {
            let alpha = alpha_of(&part.material);
            part.triangles.clone().into_par_iter().with_min_len(256).for_each(|number| {
                let triangle = self.mesh.triangles[number];
                let covers = |pixel| {
                    let color = || self.mesh.color(&part.material, triangle, self.weights(triangle, pixel));
                    alpha == Alpha::Opaque || color().w >= clear::cutoff(alpha)
                };
                self.clip(screen, triangle, |piece| screen.fill(piece, before + number as u32 + 1, covers));
            });
        });
    }

    /// Lays the clear places of a triangle over `pixels`, which are the rows `band` of the picture.
    pub fn blend(
        &self,
        screen: &Screen,
        number: usize,
        band: Range<usize>,
        pixels: &mut [[u8; 4]],
        lights: &Lights,
    ) {
        let first = band.start * screen.width;
        self.clip(screen, self.mesh.triangles[number], |piece| {
            screen.scan(piece, band.clone(), |pixel, center, depth| {
                let color = screen.shows(pixel, depth).then(|| self.lit(number, center, lights));
                if let Some(color) = color.filter(|color| color.w < clear::cutoff(Alpha::Blend)) {
                    let [own, behind] = [bytes_from_linear(color.with_w(1.0)), pixels[pixel - first]]
                        .map(|bytes| Vec4::from(bytes.map(f32::from)));
                    pixels[pixel - first] =
                        (behind.lerp(own, color.w) + 0.5).to_array().map(|channel| channel as u8);
                }
            })
        });
    }

    /// Visits what is left of a triangle in front of the near plane, as triangles on the screen.
    #[inline]
    fn clip(&self, screen: &Screen, triangle: [u32; 3], mut visit: impl FnMut([Vec3; 3])) {
        let placed = corners(&self.places, triangle);
        if !(placed[0].z + placed[1].z + placed[2].z).is_nan() {
            return visit(placed);
        }
        let clips = corners(&self.clips, triangle);
        let mut kept = Vec::new();
        for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (clips[from], clips[to])) {
            kept.extend((clearance(from) >= 0.0).then(|| screen.place(from)));
            if (clearance(from) >= 0.0) != (clearance(to) >= 0.0) {
                kept.push(screen.place(from.lerp(to, clearance(from) / (clearance(from) - clearance(to)))));
            }
        }
        (2..kept.len()).for_each(|i| visit([kept[0], kept[i - 1], kept[i]]));
    }

    /// The perspective-correct weights of a triangle's corners at a pixel.
    fn weights(&self, triangle: [u32; 3], pixel: Vec2) -> Vec3 {
        let at = (pixel / self.view.size * 2.0 - 1.0) * Vec2::new(1.0, -1.0);
        let [a, b, c] = corners(&self.clips, triangle).map(|clip| clip.xy() - at * clip.w);
        let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        let weights = (areas / areas.element_sum()).max(Vec3::splat(1e-9));
        weights / weights.element_sum()
    }

    /// The pixel of a point, or of a triangle that is solid there.
    pub fn shade(&self, number: usize, pixel: Vec2, lights: &Lights) -> [u8; 4] {
        if self.mesh.is_cloud() {
            return self.mesh.colors.get(number).copied().unwrap_or([255; 4]);
        }
        bytes_from_linear(self.lit(number, pixel, lights).with_w(1.0))
    }

    /// The linear light that comes from a triangle at a pixel, and its alpha.
    #[inline]
    fn lit(&self, number: usize, pixel: Vec2, lights: &Lights) -> Vec4 {
        let material = self.mesh.material_of(number);
        let (triangle, camera) = (self.mesh.triangles[number], &self.view.camera);
        let weights = self.weights(triangle, pixel);
        let mut color = self.mesh.color(material, triangle, weights);
        if let Some(marks) = self.marks {
            color = blend(corners(marks, triangle).map(|mark| tinted(color, mark)), weights);
        }
        if material.unlit {
            return color;
        }
        let mut normal = blend(corners(&self.normals, triangle), weights);
        let [a, b, c] = corners(&self.clips, triangle).map(|clip| clip.xyw() / camera.distance);
        let winds_forward = a.dot((b - a).cross(c - a)) > 0.0;
        if material.translucency == 0.0
            && (face_normal(corners(&self.positions, triangle)).dot(normal) < 0.0) == winds_forward
        {
            normal = -normal;
        }
        let normal = self.world_from_model.transform_vector3(normal).normalize_or_zero();
        let sky = Lights::BOUNCE.lerp(Lights::SKY, 0.5 + 0.5 * normal.y)
            + Lights::HEADLIGHT * normal.dot(lights.to_headlight).max(0.0);
        let sun = Lights::SUN * normal.dot(lights.to_sun).max(0.0);
        let light = sky * self.mesh.openness(material, triangle, weights) + sun;
        (color.xyz() * light + self.mesh.emission(material, triangle, weights)).extend(color.w)
    }
}

/// How far in front of the near plane a vertex is. Depth is 1 at that plane.
#[inline]
fn clearance(clip: Vec4) -> f32 {
    clip.w - clip.z
}

/// `color` under one of a tint's marks.
fn tinted(color: Vec4, mark: [u8; 4]) -> Vec4 {
    let [weight, in_region, rigid, fused] = mark.map(|part| f32::from(part) / 255.0);
    let tint = Vec3::new(0.1, 0.35, 0.95)
        .lerp(Vec3::new(0.95, 0.75, 0.2), (2.0 * weight).min(1.0))
        .lerp(Vec3::new(1.0, 0.25, 0.05), (2.0 * weight - 1.0).max(0.0))
        .lerp(Vec3::new(0.45, 0.2, 0.8), rigid)
        .lerp(Vec3::new(1.0, 0.0, 0.35), fused);
    color.lerp(tint.extend(color.w), 0.7 * in_region.max(rigid).max(fused))
}
