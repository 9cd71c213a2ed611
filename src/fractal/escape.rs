//! Escape-time sets, which `shaders/escape.wgsl` iterates and colours.

use crate::Result;
use crate::gpu::Gpu;
use crate::mesh::{Material, Mesh, Part, Texture, shapes};
use crate::recipe::{Params, Recipe};
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, UVec2, Vec2, Vec3, Vec3Swizzles};
use image::RgbaImage;
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};
use wgpu::BufferUsages;

pub const SOURCE: &str = include_str!("../../shaders/escape.wgsl");
/// In the order of the shader's numbers.
const FORMULAS: [&str; 7] = ["mandelbrot", "multibrot", "julia", "sine-julia", "texture", "newton", "nova"];
/// The pixels of one dispatch. A driver resets a card that works too long at a stretch.
const BAND: u32 = 1 << 20;
const RELIEF_SIDE: u32 = 513;

/// A view of an escape-time set.
pub struct Escape {
    formula: usize,
    params: Params,
    /// The point of the complex plane in the middle.
    pub center: DVec2,
    /// How much of the plane is seen from bottom to top.
    pub span: f64,
}

/// What the shader finds at one point.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Pixel {
    /// sRGB.
    pub color: [u8; 4],
    /// The first step at which it is out, or has converged; 0 if it never is.
    pub steps: u32,
    /// The same, varying smoothly.
    pub smooth: f32,
    /// For Newton's method, which root it finds.
    pub root: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Band {
    center: Vec2,
    constant: Vec2,
    size: UVec2,
    first_row: u32,
    pixel: f32,
    iterations: u32,
    power: u32,
    hue: f32,
    padding: u32,
}

impl Escape {
    /// The zoom at which single precision gives out.
    pub const DEEPEST_ZOOM: f64 = 1e5;

    /// The choice of `c` with which a Julia set takes `cx` and `cy`.
    pub const CUSTOM_CONSTANT: f64 = 4.0;

    /// The setting that goes with setting `name`: a Julia set's `cx` or `cy` makes it custom.
    pub(crate) fn implied(kind: &str, name: &str) -> Option<(String, f64)> {
        (kind == "julia" && ["cx", "cy"].contains(&name)).then(|| ("c".into(), Self::CUSTOM_CONSTANT))
    }

    /// The view that `recipe` sets.
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let Some(formula) = FORMULAS.iter().position(|&name| name == recipe.kind) else {
            crate::error::bail!("{} is not an escape-time set", recipe.kind)
        };
        let params = super::params(recipe)?;
        let span = match recipe.kind.as_str() {
            "sine-julia" => 8.0,
            "julia" => 3.4,
            _ => 2.8,
        } / params.exact("zoom");
        Ok(Self { formula, center: DVec2::new(params.exact("x"), params.exact("y")), span, params })
    }

    /// How many times it is magnified.
    pub fn zoom(&self) -> f64 {
        self.params.exact("zoom")
    }

    /// The c of a Julia set.
    fn constant(&self) -> Vec2 {
        Vec2::from(match self.params.choice("c") {
            "rabbit" => [-0.122, 0.745],
            "dendrite" => [0.0, 1.0],
            "swirls" => [0.360284, 0.100376],
            "petals" => [0.384, 0.0],
            _ => ["cx", "cy"].map(|name| self.params.number(name)),
        })
    }

    /// Each pixel of a picture, from the top left.
    pub fn pixels(&self, [width, height]: [u32; 2]) -> Result<Vec<Pixel>> {
        let (gpu, rows) = (Gpu::shared()?, (BAND / width.max(1)).max(1));
        let (pipeline, mut pixels) = (self.kernel(&gpu), Vec::new());
        for first_row in (0..height).step_by(rows as usize) {
            crate::progress::report(first_row as usize, height as usize)?;
            let [iterations, power] = ["iterations", "power"].map(|name| self.params.exact(name) as u32);
            let (size, pixel, hue) = (
                UVec2::new(width, height),
                (self.span / f64::from(height)) as f32,
                self.params.number("hue"),
            );
            let band = Band {
                center: self.center.as_vec2(),
                constant: self.constant(),
                size,
                first_row,
                pixel,
                iterations,
                power,
                hue,
                padding: 0,
            };
            let rows = rows.min(height - first_row);
            let found = gpu.blank_buffer(
                u64::from(width * rows) * size_of::<Pixel>() as u64,
                BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            );
            let band = gpu.buffer(&[band], BufferUsages::UNIFORM);
            let group = gpu.bind(
                &pipeline.get_bind_group_layout(0),
                [(0, band.as_entire_binding()), (1, found.as_entire_binding())],
            );
            gpu.dispatch(&pipeline, &group, [width.div_ceil(8), rows.div_ceil(8)]);
            pixels.extend(gpu.fetch::<Pixel>(&found)?);
        }
        Ok(pixels)
    }

    /// Panning asks for the same kernel many times a second, so the last one is kept.
    fn kernel(&self, gpu: &Gpu) -> wgpu::ComputePipeline {
        static LAST: Mutex<Option<(Gpu, usize, wgpu::ComputePipeline)>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|last| last.1 != self.formula || last.0.check().is_err());
        last.get_or_insert_with(|| {
            (gpu.clone(), self.formula, gpu.kernel(SOURCE, "paint", &[("formula", self.formula as f64)]))
        })
        .2
        .clone()
    }

    /// The picture.
    pub fn picture(&self, size: [u32; 2]) -> Result<RgbaImage> {
        let colors: Vec<[u8; 4]> = self.pixels(size)?.into_iter().map(|pixel| pixel.color).collect();
        Ok(RgbaImage::from_raw(size[0], size[1], colors.into_flattened()).unwrap_or_default())
    }

    /// The picture on `source`; or else on an upright square from (−1, 0) to (1, 2), flat or in relief.
    pub(super) fn mesh(&self, source: Option<&Mesh>) -> Result<Mesh> {
        let (relief, texture) = (
            self.params.number("relief"),
            Texture::painted(self.picture([self.params.exact("pixels") as u32; 2])?),
        );
        let mut mesh = source.map_or_else(|| self.panel(relief), |source| Ok(wrapped(source)))?;
        let unlit = source.is_none() && relief == 0.0;
        let material = Material {
            name: FORMULAS[self.formula].into(),
            texture: Some(texture.into()),
            unlit,
            ..Material::default()
        };
        mesh.parts = vec![Part { name: String::new(), triangles: 0..mesh.triangles.len(), material }];
        Ok(mesh.completed())
    }

    fn panel(&self, relief: f32) -> Result<Mesh> {
        let (side, most) =
            (if relief > 0.0 { RELIEF_SIDE } else { 2 }, self.params.number("iterations").min(60.0));
        let height = |pixel: Pixel| {
            if pixel.steps == 0 { 1.0 } else { (pixel.smooth.max(1.0).ln() / (1.0 + most).ln()).min(1.0) }
        };
        let uvs: Vec<Vec2> = (0..side * side)
            .map(|at| UVec2::new(at % side, at / side).as_vec2() / (side - 1) as f32)
            .collect();
        let place = |(uv, pixel): (&Vec2, Pixel)| {
            Vec3::new(2.0 * uv.x - 1.0, 2.0 - 2.0 * uv.y, 0.5 * relief * height(pixel))
        };
        let positions = uvs.iter().zip(self.pixels([side; 2])?).map(place).collect();
        Ok(Mesh {
            positions,
            uvs,
            triangles: shapes::grid_triangles(side, side).collect(),
            ..Mesh::default()
        })
    }
}

/// `source` with UVs: its own, or else as seen across its thinnest side.
fn wrapped(source: &Mesh) -> Mesh {
    let (mut mesh, bounds) = (Mesh { colors: Vec::new(), ..source.clone() }, source.bounds());
    let extent = bounds.max - bounds.min;
    let seen = |position: &Vec3| {
        let at = (*position - bounds.center()) / extent.max_element();
        0.5 + [at.zy(), at.xz(), at.xy()][extent.min_position()] * Vec2::new(1.0, -1.0)
    };
    if mesh.uvs.is_empty() {
        mesh.uvs = mesh.positions.iter().map(seen).collect();
    }
    mesh
}
