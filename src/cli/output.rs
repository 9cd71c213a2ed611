//! Writing OUT, whose extension picks what it is.

use super::args::{Cli, Output};
use super::{idle, tell};
use crate::Result;
use crate::error::bail;
use crate::format::{
    Export, ExportOptions, check_writable, pose_file, project, refuse_overwriting, refuse_overwriting_scene,
};
use crate::render::{Backdrop, Device, Film, Gpu, GpuDeformer, Look, Quality, Shot};
use crate::rig::{Pose, Rig};
use crate::scene::{Camera, Format, Stage, View};
use clap::CommandFactory;
use glam::UVec2;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Model(Format),
    Png,
    Gif,
    Pose,
    Project,
}

/// Exits as for any bad usage if the extension is unknown.
fn kind_of(path: &Path) -> Kind {
    match (
        Format::of(path).filter(|format| Format::ALL.contains(format)),
        path.extension().unwrap_or_default().to_ascii_lowercase().to_str(),
    ) {
        (Some(format), _) => Kind::Model(format),
        (_, Some("png")) => Kind::Png,
        (_, Some("gif")) => Kind::Gif,
        (_, Some("toml")) => Kind::Pose,
        (_, Some(project::EXTENSION)) => Kind::Project,
        _ => {
            let cause = format!(
                "{} must end in obj, stl, ply, glb, gltf, 3mf, png, gif, toml or withy",
                path.display()
            );
            Cli::command().error(clap::error::ErrorKind::InvalidValue, cause).exit()
        }
    }
}

/// Finds what is wrong with OUT before any slow work.
pub fn check(options: &Output, inputs: &[PathBuf]) -> Result<()> {
    idle::refuse_for_kind(options, options.out.as_deref().map(kind_of));
    let Some(path) = &options.out else { return Ok(()) };
    check_writable(path)?;
    refuse_overwriting(
        path,
        inputs.iter().chain(&options.pose).chain(&options.motion).filter(|_| !options.overwrite).cloned(),
    )
}

pub fn write(stage: &Stage, camera: Option<Camera>, options: &Output, path: &Path) -> Result<()> {
    if !options.overwrite {
        refuse_overwriting_scene(path, stage.scene())?;
    }
    let kind = kind_of(path);
    if let Kind::Model(format) = kind {
        return write_model(stage, format, options, path);
    }
    if kind == Kind::Pose {
        let Some((object, rig)) = stage.objects().next() else {
            bail!("there is no object whose pose to write")
        };
        return if options.any_figure {
            pose_file::save_for_any(object, rig, path)
        } else {
            pose_file::save(object, rig, path)
        };
    }
    let size = options.resolution.unwrap_or(if kind == Kind::Gif { [640, 480] } else { [1280, 720] });
    let mut view = View { camera: aimed(camera, options), size: UVec2::from(size).as_vec2() };
    let film = Film::new(stage, options.turntable);
    if camera.is_none() {
        view.camera.frame(
            &if kind == Kind::Gif { film.outline() } else { stage.outline() },
            view.size.x / view.size.y,
        );
    }
    view.camera.distance /= options.zoom;
    if kind == Kind::Project {
        return project::save(stage, &view.camera, path);
    }
    let backdrop = if options.no_background { Backdrop::Clear } else { Backdrop::Light };
    let look = Look { backdrop, ..Look::new(options.quality.unwrap_or(Quality::Full)) };
    Shot { size, turntable: options.turntable }.save(
        stage,
        view.camera,
        &look,
        adapter(stage, options, look.quality)?.as_ref(),
        path,
    )
}

/// A project's camera or else the default, turned as the options say.
pub fn aimed(camera: Option<Camera>, options: &Output) -> Camera {
    let camera = camera.unwrap_or_default();
    Camera {
        azimuth: options.azimuth.unwrap_or(camera.azimuth),
        elevation: options.elevation.unwrap_or(camera.elevation),
        ..camera
    }
}

/// One plain picture is done on the CPU before a driver has even started.
fn adapter(stage: &Stage, options: &Output, quality: Quality) -> Result<Option<Gpu>> {
    let plainly = |reason: &str| {
        tell(format_args!("{reason}, so the picture is plain: it has no shadows or anti-aliasing"));
        None
    };
    Ok(match options.device {
        Device::Gpu => Some(Gpu::shared()?),
        Device::Auto if stage.visible().any(|(object, _)| object.has_particles()) => Some(Gpu::shared()?),
        Device::Auto if quality == Quality::Full => {
            Gpu::shared().map_or_else(|_| plainly("no graphics adapter was found"), Some)
        }
        Device::Cpu if options.quality == Some(Quality::Full) => plainly("the device is the CPU"),
        Device::Auto | Device::Cpu => None,
    })
}

fn write_model(stage: &Stage, format: Format, options: &Output, path: &Path) -> Result<()> {
    let Output { bake, replace_rig, overwrite, .. } = *options;
    let mut choices =
        ExportOptions { bake, replace_rig, overwrite, height: None, bones: options.bones.map(usize::from) };
    let convention = Export::new(stage, format, &choices)?.convention;
    choices.height = options.height.map(|height| height.in_units_of(convention));
    let gpu = (options.device == Device::Gpu).then(Gpu::new).transpose()?;
    let deform = |rig: &Arc<Rig>, pose: &Pose| match &gpu {
        Some(gpu) => {
            let mut deformer = GpuDeformer::new(gpu, rig.clone())?;
            deformer.set_pose(pose)?;
            deformer.vertices()
        }
        None => Ok(rig.posed(pose)),
    };
    let mut export = Export::new(stage, format, &choices)?;
    export.deform = &deform;
    idle::refuse_for_export(options, &export, format)?;
    export.check(path)?;
    export.losses().iter().for_each(|loss| tell(format_args!("warning: {loss}")));
    export
        .size_warning()
        .inspect(|warning| tell(format_args!("warning: {warning} (see --height and --units)")));
    let report = export.save(path)?;
    if !report.is_empty() {
        tell(format_args!("{}: {report}", path.display()));
    }
    Ok(())
}
