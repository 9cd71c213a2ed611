//! The window: winit's events in, egui's panels and the scene's picture out.
//!
//! [`Workbench`] is all that is seen, and needs no window; `screen` puts it on one.

mod action;
mod clip_panel;
mod dialogs;
mod export_choices;
mod figure_panel;
mod file_dialog;
mod input;
mod limb_panel;
mod menus;
mod object_panel;
mod parts_panel;
mod picture;
mod puppet_bar;
mod recipe_panel;
mod screen;
mod settings;
mod status;
mod theme;
mod timeline;
mod tracks;
mod viewport;
mod widgets;
mod workbench;

pub use workbench::Workbench;

use crate::editor::{Editor, Level, Recovery};
use crate::render::{Device, Quality};
use crate::{Error, Result};
use action::Action;
use screen::Screen;
use settings::Settings;
use std::time::{Duration, Instant};
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};

/// How the scene is to be drawn.
#[derive(Clone, Copy)]
pub struct Drawing {
    /// By what.
    pub device: Device,
    /// With none, as well as the adapter can.
    pub quality: Option<Quality>,
}

/// Shows `editor` until the user quits. With a `zoom`, the scene is framed once the window's size is known.
pub fn run(mut editor: Editor, zoom: Option<f32>, drawing: Drawing) -> Result<()> {
    let events = EventLoop::new().map_err(|_| {
        Error::new(
            "there is no display to open a window on. Run withy on a desktop, or add `-o OUT` to write a file \
             instead, as in `withy -o creature.png`",
        )
    })?;
    let proxy = events.create_proxy();
    editor.on_job_done(move || proxy.send_event(()).unwrap_or_default());
    let mut workbench = Workbench::new(editor);
    workbench.framing = zoom;
    let settings = Settings::load();
    workbench.restore(settings.clone());
    let recovery = Settings::autosave_folder().map(|folder| Recovery::new(&folder)).transpose();
    let recovery = recovery.unwrap_or_else(|error| {
        workbench.editor.tell(Level::Warning, format_args!("There will be no autosave: {error}"));
        None
    });
    workbench.dialog = recovery.as_ref().and_then(Recovery::abandoned).map(dialogs::Dialog::Recover);
    let mut app = App { workbench, settings, recovery, screen: None, drawing, failure: None };
    events.run_app(&mut app).map_err(Error::new)?;
    app.workbench.editor.settle();
    // After a failure the autosave stays, and holds the very latest work.
    match (app.recovery, app.failure) {
        (Some(recovery), Some(error)) => recovery.leave(&app.workbench.editor).and(Err(error)),
        (recovery, failure) => {
            recovery.into_iter().for_each(Recovery::close);
            failure.map_or(Ok(()), Err)
        }
    }
}

struct App {
    workbench: Workbench,
    /// As they are in their file.
    settings: Settings,
    recovery: Option<Recovery>,
    screen: Option<Screen>,
    drawing: Drawing,
    failure: Option<Error>,
}

impl App {
    fn fail(&mut self, events: &ActiveEventLoop, error: Error) {
        self.failure = Some(error);
        events.exit();
    }

    fn redraw(&mut self, events: &ActiveEventLoop) {
        let Some(screen) = &mut self.screen else { return };
        let wait = match screen.draw(&mut self.workbench) {
            Ok(wait) => wait,
            Err(error) => return self.fail(events, error),
        };
        if self.settings != self.workbench.remembered() {
            self.settings = self.workbench.remembered();
            self.settings.clone().save();
        }
        let autosave =
            self.recovery.as_mut().and_then(|recovery| recovery.follow(&mut self.workbench.editor));
        let wait = autosave.map_or(wait, |due| due.min(wait));
        if wait == Duration::ZERO {
            screen.window.request_redraw();
        }
        let deadline = Instant::now().checked_add(wait).filter(|_| wait > Duration::ZERO);
        events.set_control_flow(deadline.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
        if self.workbench.has_quit {
            events.exit();
        }
    }
}

impl winit::application::ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.screen.is_none() {
            match Screen::open(events, self.drawing) {
                Ok(screen) => self.screen = Some(screen),
                Err(error) => self.fail(events, error),
            }
        }
    }

    // A hidden window gets no redraw events, yet its jobs and autosave must go on; so these draw directly.
    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            self.redraw(events);
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, (): ()) {
        self.redraw(events);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: winit::window::WindowId, event: WindowEvent) {
        let Some(screen) = &mut self.screen else { return };
        match event {
            WindowEvent::RedrawRequested => self.redraw(events),
            WindowEvent::CloseRequested => {
                self.workbench.act(Action::Quit);
                self.redraw(events);
            }
            WindowEvent::Destroyed if !self.workbench.has_quit => {
                self.fail(events, Error::new("the window was destroyed"))
            }
            event => screen.take(&event),
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface and the clipboard have to go before the display connection does.
        self.screen = None;
    }
}
