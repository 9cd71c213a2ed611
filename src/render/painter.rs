//! Still and moving pictures, from whichever rasterizer there is.

use super::{Gpu, Look, Renderer, raster};
use crate::Result;
use crate::format::has_extension;
use crate::format::picture::{FRAMES_PER_SECOND, save_gif, save_png};
use crate::scene::{Camera, Stage, View};
use glam::{Quat, Vec3};
use image::RgbaImage;
use std::path::Path;

/// How long a turntable takes to go round, in seconds.
const TURN_SECONDS: f32 = 3.0;

/// Draws through wgpu if it was given a device, and else plainly on the CPU.
pub struct Painter(Option<Renderer>);

impl Painter {
    /// A painter on `gpu`, or on the CPU.
    pub fn new(gpu: Option<&Gpu>) -> Self {
        Self(gpu.map(Renderer::new))
    }

    /// A picture the size of `view`.
    pub fn picture(&mut self, stage: &Stage, view: &View, look: &Look) -> Result<RgbaImage> {
        match &mut self.0 {
            Some(renderer) => renderer.picture(stage, view, look),
            None if stage.visible().any(|(object, _)| object.has_particles()) => Err(crate::Error::new(
                "particles run in a compute shader, so drawing them needs a graphics adapter; a software one will do",
            )),
            None => Ok(raster::draw(stage, view, look.backdrop)),
        }
    }
}

/// A picture file to be made.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// In pixels.
    pub size: [u32; 2],
    /// Whether, in a GIF, the camera goes round even if the stage moves.
    pub turntable: bool,
}

impl Shot {
    /// Draws `stage`, on the CPU if there is no `gpu`, and writes a GIF if `path` names one, or else a PNG.
    pub fn save(
        self,
        stage: &Stage,
        camera: Camera,
        look: &Look,
        gpu: Option<&Gpu>,
        path: &Path,
    ) -> Result<()> {
        let (view, mut painter) =
            (View { camera, size: glam::UVec2::from(self.size).as_vec2() }, Painter::new(gpu));
        if !has_extension(path, &["gif"]) {
            return save_png(&painter.picture(stage, &view, look)?, path);
        }
        let film = Film::new(stage, self.turntable);
        save_gif(path, self.size, film.frames, |frame| film.frame(frame, &mut painter, &view, look))
    }
}

/// One loop of a stage's keys and wind; or, if it has none, a turn around it.
pub struct Film<'a> {
    stage: &'a Stage,
    turntable: bool,
    /// How many frames it has.
    pub frames: usize,
}

impl<'a> Film<'a> {
    /// With `turntable`, the camera goes round even if the stage moves.
    pub fn new(stage: &'a Stage, turntable: bool) -> Self {
        let duration = stage.scene().duration();
        let seconds = if duration > 0.0 { duration } else { TURN_SECONDS };
        Self {
            stage,
            turntable: turntable || duration == 0.0,
            frames: ((seconds * f32::from(FRAMES_PER_SECOND)).round() as usize).max(2),
        }
    }

    /// The stage, and the degrees that the camera has gone round, at a share of the way.
    fn at(&self, share: f32) -> (Stage, f32) {
        let duration = self.stage.scene().duration();
        (
            if duration > 0.0 { self.stage.at(share * duration) } else { self.stage.clone() },
            if self.turntable { 360.0 * share } else { 0.0 },
        )
    }

    /// Points to frame, so that nothing leaves the picture as the film runs.
    pub fn outline(&self) -> Vec<Vec3> {
        let center = self.stage.rest_bounds().center();
        let seen = |(stage, degrees): (Stage, f32)| {
            stage
                .outline()
                .into_iter()
                .map(move |point| center + Quat::from_rotation_y(-degrees.to_radians()) * (point - center))
        };
        (0..12).map(|step| self.at(step as f32 / 12.0)).flat_map(seen).collect()
    }

    /// One frame.
    pub fn frame(&self, frame: usize, painter: &mut Painter, view: &View, look: &Look) -> Result<RgbaImage> {
        let ((stage, degrees), mut camera): (_, Camera) =
            (self.at(frame as f32 / self.frames as f32), view.camera);
        camera.orbit(glam::Vec2::X * degrees, self.stage.rest_bounds().center());
        painter.picture(&stage, &View { camera, ..*view }, look)
    }
}

/// What deforms and draws.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Device {
    /// Whichever serves the job best here
    Auto,
    /// wgpu, on any adapter; fails if there is none
    Gpu,
    /// Needs no driver or display, and draws plain
    Cpu,
}
