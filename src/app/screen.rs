//! The window's surface and device, which are made again when either is lost.

use super::picture::Picture;
use super::{Drawing, Workbench};
use crate::editor::Level;
use crate::render::{Device, Gpu};
use crate::{Error, Result};
use egui::{Event, Key};
use std::sync::Arc;
use std::time::{Duration, Instant};
use wgpu::CurrentSurfaceTexture as Acquired;
use winit::dpi::LogicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

/// A device that fails again this soon is not worth another try with the same work.
const RELAPSE: Duration = Duration::from_secs(5);

pub struct Screen {
    pub window: Arc<Window>,
    instance: wgpu::Instance,
    input: egui_winit::State,
    /// None only while it is being replaced: a window can have one surface at a time.
    device: Option<Connection>,
    drawing: Drawing,
    last_failure: Option<Instant>,
    /// Input that waits for a frame of its own.
    backlog: Vec<Event>,
}

struct Connection {
    gpu: Gpu,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    panels: egui_wgpu::Renderer,
    picture: Picture,
}

impl Screen {
    pub fn open(events: &ActiveEventLoop, drawing: Drawing) -> Result<Self> {
        let monitor = events.primary_monitor().or_else(|| events.available_monitors().next());
        let room = monitor.map_or(LogicalSize::new(u32::MAX, u32::MAX), |monitor| {
            monitor.size().to_logical(monitor.scale_factor())
        });
        let attributes = Window::default_attributes()
            .with_title("withy")
            .with_inner_size(LogicalSize::new(room.width.clamp(640, 1280), room.height.clamp(400, 800)))
            .with_min_inner_size(LogicalSize::new(640, 400));
        let window = Arc::new(events.create_window(attributes).map_err(Error::new)?);
        let display = Box::new(events.owned_display_handle());
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let mut screen = Self {
            input: new_input(&window),
            window,
            instance,
            device: None,
            drawing,
            last_failure: None,
            backlog: Vec::new(),
        };
        screen.connect()?;
        Ok(screen)
    }

    pub fn take(&mut self, event: &winit::event::WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.window.request_redraw();
        }
    }

    /// Runs the workbench and shows it. Returns how long it can be left alone.
    pub fn draw(&mut self, workbench: &mut Workbench) -> Result<Duration> {
        let Some(device) = &mut self.device else { return Ok(Duration::MAX) };
        (workbench.picture, workbench.gpu) =
            (Some(device.picture.id), (self.drawing.device != Device::Cpu).then(|| device.gpu.clone()));
        let context = self.input.egui_ctx().clone();
        let mut input = self.input.take_egui_input(&self.window);
        self.backlog.append(&mut input.events);
        let taken =
            self.backlog.iter().position(may_change_the_layout).map_or(self.backlog.len(), |last| last + 1);
        input.events = self.backlog.drain(..taken).collect();
        if taken > 0 {
            device.picture.last_input = Instant::now();
        }
        let mut output = context.run_ui(input, |ui| workbench.show(ui));
        // What has just opened is measured in one frame and shown in the next.
        for _ in (0..2).filter(|_| !self.backlog.is_empty()) {
            output.append(context.run_ui(self.input.take_egui_input(&self.window), |ui| workbench.show(ui)));
        }
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let title = workbench.title();
        if self.window.title() != title {
            self.window.set_title(&title);
        }
        let panels_wait = output.viewport_output.values().map(|viewport| viewport.repaint_delay).min();
        let picture_wait =
            device.picture.follow(&device.gpu, &mut device.panels, workbench, output.pixels_per_point);
        let wait = if self.backlog.is_empty() {
            panels_wait.unwrap_or(Duration::MAX).min(picture_wait)
        } else {
            Duration::ZERO
        };
        match device
            .present(&self.window, &context, output)
            .and_then(|shown| device.gpu.check().map(|()| shown))
        {
            Ok(shown) => Ok(if shown { wait } else { wait.max(Duration::from_millis(100)) }),
            Err(error) => self.recover(workbench, error).map(|()| Duration::ZERO),
        }
    }

    fn recover(&mut self, workbench: &mut Workbench, error: Error) -> Result<()> {
        if self.last_failure.replace(Instant::now()).is_some_and(|last| last.elapsed() < RELAPSE) {
            if std::mem::replace(&mut self.drawing.device, Device::Cpu) == Device::Cpu {
                return Err(error);
            }
            workbench
                .editor
                .tell(Level::Warning, format_args!("Drawing plainly on the CPU from now on: {error}"));
        }
        // A new context sends its fonts again.
        self.input = new_input(&self.window);
        self.connect()
    }

    fn connect(&mut self) -> Result<()> {
        self.device = None;
        let surface = self.instance.create_surface(self.window.clone()).ok();
        let gpu = Gpu::on(&self.instance, surface.as_ref())?;
        let config = surface.as_ref().and_then(|surface| surface.get_default_config(&gpu.adapter, 1, 1));
        let (surface, mut config) = surface
            .zip(config)
            .ok_or_else(|| Error::new("the graphics adapter cannot draw in this window"))?;
        // egui blends in gamma space.
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        config.format = egui_wgpu::preferred_framebuffer_format(&formats).map_err(Error::new)?;
        (config.present_mode, config.desired_maximum_frame_latency) = (wgpu::PresentMode::AutoVsync, 1);
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let mut panels = egui_wgpu::Renderer::new(&gpu.device, config.format, options);
        let picture = Picture::new(&gpu, &mut panels, self.drawing);
        self.input.set_max_texture_side(gpu.device.limits().max_texture_dimension_2d as usize);
        self.device = Some(Connection { gpu, surface, config, is_configured: false, panels, picture });
        Ok(())
    }
}

/// After a slow frame, a click on a menu and one on its item arrive together; the second has to see the menu.
fn may_change_the_layout(event: &Event) -> bool {
    match event {
        Event::Key { key, pressed, modifiers, .. } => {
            *pressed && (modifiers.command || matches!(key, Key::Enter | Key::Escape))
        }
        _ => matches!(event, Event::PointerButton { pressed: false, .. }),
    }
}

fn new_input(window: &Window) -> egui_winit::State {
    let context = egui::Context::default();
    // Names come in any script, and egui's own fonts have few.
    context.add_font_provider(Arc::new(egui_system_font_provider::SystemFontProvider::new()));
    egui_winit::State::new(
        context,
        egui::ViewportId::ROOT,
        window,
        Some(window.scale_factor() as f32),
        None,
        None,
    )
}

impl Connection {
    /// Returns whether anything could be shown.
    fn present(
        &mut self,
        window: &Window,
        context: &egui::Context,
        mut output: egui::FullOutput,
    ) -> Result<bool> {
        let Gpu { device, queue, .. } = self.gpu.clone();
        for (id, changes) in std::mem::take(&mut output.textures_delta.set) {
            changes.iter().for_each(|change| self.panels.update_texture(&device, &queue, id, change));
        }
        let freed = std::mem::take(&mut output.textures_delta.free);
        let frame = self.acquire(window)?;
        if let Some(frame) = &frame {
            let shapes = context.tessellate(output.shapes, output.pixels_per_point);
            let size_in_pixels = [self.config.width, self.config.height];
            let screen =
                egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point: output.pixels_per_point };
            self.gpu.submit(|encoder| {
                self.panels.update_buffers(&device, &queue, encoder, &shapes, &screen);
                let target = frame.texture.create_view(&Default::default());
                let pass = crate::render::begin(encoder, Some((&target, None, glam::Vec4::W)), None);
                self.panels.render(&mut pass.forget_lifetime(), &shapes, &screen);
            });
        }
        freed.iter().for_each(|id| self.panels.free_texture(id));
        window.pre_present_notify();
        Ok(frame.map(|frame| queue.present(frame)).is_some())
    }

    fn acquire(&mut self, window: &Window) -> Result<Option<wgpu::SurfaceTexture>> {
        self.gpu.check()?;
        let largest = self.gpu.device.limits().max_texture_dimension_2d;
        let size = <[u32; 2]>::from(window.inner_size()).map(|side| side.min(largest));
        if size.contains(&0) {
            return Ok(None);
        }
        if !std::mem::replace(&mut self.is_configured, true)
            || size != [self.config.width, self.config.height]
        {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.gpu.device, &self.config);
            self.gpu.check()?;
        }
        match self.surface.get_current_texture() {
            Acquired::Success(frame) => Ok(Some(frame)),
            Acquired::Suboptimal(frame) => {
                self.is_configured = false;
                Ok(Some(frame))
            }
            Acquired::Occluded => Ok(None),
            Acquired::Timeout | Acquired::Outdated => {
                self.is_configured = false;
                window.request_redraw();
                Ok(None)
            }
            Acquired::Lost | Acquired::Validation => Err(Error::new("the window's surface was lost")),
        }
    }
}
