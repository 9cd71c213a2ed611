//! The command line: arguments in, files out.

mod args;
mod bench;
mod figure;
mod generate;
mod idle;
mod info;
mod motion;
mod output;

use crate::editor::Editor;
use crate::error::bail;
use crate::format;
use crate::progress::Progress;
use crate::scene::{Camera, Object, Scene, Stage};
use crate::{Result, app};
use args::{Cli, Command, Output};
use clap::{CommandFactory, Parser};
use glam::Vec2;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc::RecvTimeoutError};
use std::time::{Duration, Instant};

/// Runs the program. It exits with 0 on success, 1 on bad input and 2 on bad usage.
pub fn run() -> ExitCode {
    match execute(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tell(error);
            ExitCode::FAILURE
        }
    }
}

fn execute(cli: Cli) -> Result<()> {
    match cli.command {
        Some(Command::Grow { options, triangles }) => generate::grow(&options, triangles),
        Some(Command::Fractal { options, entry, level, source }) => {
            generate::fractal(&options, entry.as_deref(), level, source.as_ref())
        }
        Some(Command::Info { file, json }) => info::run(&file, json),
        Some(Command::Bench { model, pose: Some(pose), device }) => bench::run(&model, &pose, device),
        Some(Command::Bench { model, pose: None, .. }) => bench::run_own_clip(&model),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "withy", &mut script);
            print(String::from_utf8_lossy(&script));
            Ok(())
        }
        None => {
            output::check(&cli.output, &cli.files)?;
            let (stage, camera) =
                with_progress(cli.files.first().map_or(Path::new(""), PathBuf::as_path), || {
                    format::open_all_as(&cli.files, |object| reinterpret(object, &cli.output))
                })?;
            finish(stage, camera, &cli.output, &cli.files)
        }
    }
}

/// Applies the options to a scene, and writes it or shows it. `camera` is a project's.
fn finish(mut stage: Stage, camera: Option<Camera>, options: &Output, files: &[PathBuf]) -> Result<()> {
    stage.scene().warnings().for_each(|warning| tell(format_args!("warning: {warning}")));
    stage = stage.rebuilt(with_parts_hidden(&stage, &options.hide)?)?;
    stage = figure::posed(stage, options, files.first().map(PathBuf::as_path))?;
    stage = motion::moving(stage, options)?;
    idle::refuse_for_stage(options, &stage)?;
    stage.bridge_warnings().for_each(|warning| tell(format_args!("warning: {warning}")));
    if let Some(seconds) = options.time {
        stage = stage.at(seconds);
    }
    match &options.out {
        Some(path) => with_progress(path, || output::write(&stage, camera, options, path)),
        None => {
            let mut start =
                Editor::new(stage, Some(output::aimed(camera, options)), Vec2::new(1000.0, 720.0));
            start.came_from(files);
            match options.time {
                Some(seconds) => start.scrub(seconds),
                None if options.clip.is_some() || !options.motion.is_empty() || !options.gait.is_empty() => {
                    start.run(crate::editor::Command::Play)
                }
                None => {}
            }
            app::run(
                start,
                camera.is_none().then_some(options.zoom),
                app::Drawing { device: options.device, quality: options.quality },
            )
        }
    }
}

/// Gives a model the up axis and the unit that the options say.
fn reinterpret(object: &mut Object, options: &Output) {
    if object.model().is_some() {
        object.convention.up = options.up.unwrap_or(object.convention.up);
        object.convention.metres_per_unit = options.units.unwrap_or(object.convention.metres_per_unit);
        object.unit_is_stated |= options.units.is_some();
    }
}

fn with_parts_hidden(stage: &Stage, names: &[String]) -> Result<Scene> {
    let mut scene = stage.scene().clone();
    if names.is_empty() {
        return Ok(scene);
    }
    let mut known = Vec::new();
    for (object, (_, rig)) in scene.objects.iter_mut().zip(stage.objects()) {
        let own: Vec<String> = rig.mesh.named_parts().iter().map(|named| named.name.to_owned()).collect();
        known.extend(own.iter().chain(&object.omitted.hidden).filter(|name| !name.is_empty()).cloned());
        match own.iter().all(|name| names.contains(name)) && !own.is_empty() {
            true => object.visible = false,
            false => Arc::make_mut(&mut object.omitted)
                .hidden
                .extend(own.iter().filter(|name| names.contains(name)).cloned()),
        }
    }
    match names.iter().find(|name| !known.contains(name)) {
        Some(name) if known.is_empty() => {
            bail!("there is no part {name:?} to hide: nothing here has named parts")
        }
        Some(name) => bail!("there is no part {name:?} to hide; the parts are {}", some_of(&known)),
        None => Ok(scene),
    }
}

/// As many names as a person would read.
fn some_of(names: &[String]) -> String {
    const MOST: usize = 100;
    let mut shown: Vec<String> = names.iter().take(MOST).map(|name| format!("{name:?}")).collect();
    shown.extend((names.len() > MOST).then(|| format!("{} more", names.len() - MOST)));
    format::listed(&shown, "and")
}

/// Runs `work`. If it is slow and someone is watching, says how far it has come.
fn with_progress<T>(about: &Path, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (progress, (running, ended)) = (&Arc::<Progress>::default(), std::sync::mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut line, start) = (String::new(), Instant::now());
            while ended.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout) {
                let done = progress
                    .percent()
                    .map_or(format!("{} s", start.elapsed().as_secs()), |percent| format!("{percent}%"));
                line = format!("withy: {}: {done} ", about.display());
                let _ = write!(std::io::stderr(), "{line}\r");
            }
            let _ = write!(std::io::stderr(), "{:1$}\r", "", line.len());
        });
        let result = progress.watch(work);
        drop(running);
        result
    })
}

/// Prints a result. A reader that has gone away, as `head` does, is no error.
fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// Prints progress, a warning or an error.
fn tell(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "withy: {text}");
}
