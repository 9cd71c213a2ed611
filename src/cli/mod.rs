//! The command line: arguments in, files out.

mod args;
mod bench;
mod info;
mod output;

use crate::Result;
use crate::format::{self, pose_file};
use crate::scene::{Camera, Stage};
use args::{Cli, Command, Output};
use clap::{CommandFactory, Parser};
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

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
        Some(Command::Info { file, json }) => info::run(&file, json),
        Some(Command::Bench { model, pose, device }) => bench::run(&model, &pose, device),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "withy", &mut script);
            print(String::from_utf8_lossy(&script));
            Ok(())
        }
        None => {
            output::check(&cli.output, &cli.files)?;
            let (stage, camera) = format::open_all(&cli.files)?;
            finish(stage, camera, &cli.output, &cli.files)
        }
    }
}

/// Applies the options to a scene, and writes it or shows it. `camera` is a project's.
fn finish(mut stage: Stage, camera: Option<Camera>, options: &Output, files: &[PathBuf]) -> Result<()> {
    stage.scene().warnings().for_each(|warning| tell(format_args!("warning: {warning}")));
    let mut scene = stage.scene().clone();
    for object in &mut scene.objects {
        object.convention.up = options.up.unwrap_or(object.convention.up);
        object.convention.metres_per_unit = options.units.unwrap_or(object.convention.metres_per_unit);
    }
    stage = stage.rebuilt(scene)?;
    if let Some(path) = &options.pose {
        stage = pose_file::load(&stage, 0, path)?;
    }
    stage.bridge_warnings().for_each(|warning| tell(format_args!("warning: {warning}")));
    if let Some(seconds) = options.time {
        stage = stage.at(seconds);
    }
    match &options.out {
        Some(path) => output::write(&stage, camera, options, path),
        None => {
            let _ = files;
            Ok(())
        }
    }
}

/// Prints a result. A reader that has gone away, as `head` does, is no error.
fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// Prints progress, a warning or an error.
fn tell(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "withy: {text}");
}
