//! The scene's picture, as a texture for the viewport. It is drawn again only when it would change.

use super::{Drawing, Workbench};
use crate::editor::Level;
use crate::render::{Device, Gpu, Look, Quality, Renderer, Style, raster, upload_picture};
use crate::scene::{Stage, View};
use std::time::{Duration, Instant};

/// An adapter that takes longer over a full picture draws drafts while things move.
const SLOW_FRAME: Duration = Duration::from_millis(35);
/// On such an adapter, a bind that takes less than this is waited for, as a stale draft would hold it up.
const QUICK_BUILD: Duration = Duration::from_millis(60);
/// How long things must be still before the effects come back.
const REST: Duration = Duration::from_millis(400);

pub struct Picture {
    pub id: egui::TextureId,
    /// None draws on the CPU.
    renderer: Option<Renderer>,
    may_use_cpu: bool,
    best: Quality,
    /// How long the last full picture took.
    full_time: Duration,
    pub last_input: Instant,
    /// What was last asked for, and when.
    wanted: Option<(Stage, View, Look)>,
    changed: Instant,
    drawn: Option<Quality>,
}

impl Picture {
    pub fn new(gpu: &Gpu, panels: &mut egui_wgpu::Renderer, Drawing { device, quality }: Drawing) -> Self {
        let on_cpu = device == Device::Cpu;
        let blank = upload_picture(gpu, &image::RgbaImage::new(1, 1));
        Self {
            id: panels.register_native_texture(&gpu.device, &blank, wgpu::FilterMode::Nearest),
            renderer: (!on_cpu).then(|| Renderer::new(gpu)),
            best: if on_cpu || quality == Some(Quality::Plain) { Quality::Draft } else { Quality::Full },
            full_time: if gpu.is_software() { REST } else { Duration::ZERO },
            last_input: Instant::now(),
            may_use_cpu: device != Device::Gpu,
            wanted: None,
            changed: Instant::now(),
            drawn: None,
        }
    }

    /// Brings the texture up to date. Returns how soon it should be called again.
    pub fn follow(
        &mut self,
        gpu: &Gpu,
        panels: &mut egui_wgpu::Renderer,
        workbench: &mut Workbench,
        pixels_per_point: f32,
    ) -> Duration {
        if self.full_time > SLOW_FRAME {
            workbench.editor.await_quick_build(QUICK_BUILD);
        }
        let view =
            View { size: (workbench.editor.view.size * pixels_per_point).round(), ..workbench.editor.view };
        let wanted = Some((workbench.editor.shown(), view, workbench.look(self.best)));
        if self.wanted != wanted {
            (self.wanted, self.changed, self.drawn) = (wanted, Instant::now(), None);
        }
        let is_resting = self.until_rest().is_zero() && !workbench.editor.is_pressed();
        let quality = if self.full_time > SLOW_FRAME && !is_resting { Quality::Draft } else { self.best };
        let is_good_enough = self.drawn.is_some_and(|drawn| drawn == self.best || drawn == quality);
        if let Some((stage, view, look)) = self.wanted.as_ref().filter(|_| !is_good_enough) {
            let start = Instant::now();
            let is_for_cpu = quality == Quality::Draft
                && look.style == Style::Solid
                && self.may_use_cpu
                && raster::is_sooner(gpu, stage);
            let drawn = self
                .renderer
                .as_mut()
                .filter(|_| !is_for_cpu)
                .map(|renderer| renderer.draw(stage, view, &Look { quality, ..look.clone() }).cloned());
            // A mesh that the adapter cannot hold is still shown. A failed device is the screen's to replace.
            let texture = match drawn {
                Some(Ok(texture)) => texture,
                Some(Err(_)) if gpu.check().is_err() => return Duration::ZERO,
                refusal => {
                    if let Some(Err(error)) = refusal {
                        workbench
                            .editor
                            .tell(Level::Warning, format_args!("Drawing plainly on the CPU: {error}"));
                    }
                    upload_picture(gpu, &raster::draft(stage, view, look))
                }
            };
            panels.update_egui_texture_from_wgpu_texture(
                &gpu.device,
                &texture,
                wgpu::FilterMode::Nearest,
                self.id,
            );
            if gpu.finish().is_ok() && quality == Quality::Full {
                self.full_time = start.elapsed();
            }
            // Rest counts from the end of a draft, or a slow one would be followed at once by a slower picture.
            (self.drawn, self.changed) = (Some(quality), Instant::now());
        }
        match self.drawn == Some(self.best) || workbench.editor.is_pressed() {
            true => Duration::MAX,
            false => self.until_rest(),
        }
    }

    /// A full picture holds up the window, so the longer it takes, the surer the pause has to be.
    fn until_rest(&self) -> Duration {
        (self.full_time / 2).clamp(REST, 5 * REST).saturating_sub(self.changed.max(self.last_input).elapsed())
    }
}
