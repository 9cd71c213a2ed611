//! Options that could not act on what is asked for. They are refused, since ignoring one would mislead.

use super::args::{Cli, Output};
use super::output::Kind;
use super::tell;
use crate::Result;
use crate::error::bail;
use crate::format::Export;
use crate::scene::{Axis, Format, Length, Stage};
use clap::CommandFactory;

/// Exits as for any bad usage if an option does not apply to this kind of OUT, or to the window if there is none.
pub fn refuse_for_kind(options: &Output, kind: Option<Kind>) {
    let is_model = matches!(kind, Some(Kind::Model(_)));
    let is_gltf = matches!(kind, Some(Kind::Model(format)) if format.is_gltf());
    let is_picture = matches!(kind, Some(Kind::Png | Kind::Gif));
    let has_camera = !is_model && kind != Some(Kind::Pose);
    let rules = [
        ("--overwrite", options.overwrite, kind.is_some(), "a file that -o names"),
        ("--height", options.height.is_some(), is_model, "a model that -o names"),
        // The other formats hold nothing but the posed surface, so there it is already so.
        ("--bake", options.bake, is_model, "a model that -o names"),
        ("--replace-rig", options.replace_rig, is_gltf, "a glb or a gltf"),
        (
            "--bones",
            options.bones.is_some(),
            is_gltf && !options.bake,
            "the skin of a glb or a gltf that is not baked",
        ),
        (
            "--resolution",
            options.resolution.is_some(),
            kind.is_some() && has_camera,
            "a png, a gif or a project's camera",
        ),
        ("--no-background", options.no_background, is_picture, "a png or a gif"),
        ("--azimuth", options.azimuth.is_some(), has_camera, "a picture, a project or the window"),
        ("--elevation", options.elevation.is_some(), has_camera, "a picture, a project or the window"),
        ("--zoom", options.zoom != 1.0, has_camera, "a picture, a project or the window"),
        ("--quality", options.quality.is_some(), is_picture || kind.is_none(), "a picture or the window"),
        ("--any-figure", options.any_figure, kind == Some(Kind::Pose), "a toml"),
        ("--turntable", options.turntable, kind == Some(Kind::Gif), "a gif"),
    ];
    if let Some((name, .., target)) =
        rules.into_iter().find(|&(_, is_given, can_act, _)| is_given && !can_act)
    {
        let cause = format!("{name} would do nothing here: it acts only on {target}");
        Cli::command().error(clap::error::ErrorKind::ArgumentConflict, cause).exit()
    }
}

/// Fails if the scene has nothing for an option to act on.
pub fn refuse_for_stage(options: &Output, stage: &Stage) -> Result<()> {
    let has_model = stage.objects().any(|(object, _)| object.model().is_some());
    if !has_model && (options.up.is_some() || options.units.is_some()) {
        bail!(
            "--up and --units would do nothing here: they describe a model's file, and what withy makes is upright and in metres"
        );
    }
    let moves =
        stage.scene().duration() > 0.0 || stage.objects().any(|(object, _)| object.animation.base.is_some());
    if options.time.is_some_and(|seconds| seconds > 0.0) && !moves {
        bail!("--time would do nothing here: there is no clip and no wind");
    }
    if options.bones.is_some() && stage.visible().all(|(_, rig)| rig.limbs.is_empty()) {
        bail!("--bones would do nothing here: there are no limbs to make a skin of");
    }
    if options.bones.is_some()
        && stage.visible().count() == 1
        && stage.visible().all(|(object, _)| object.has_own_rig())
    {
        bail!("--bones would do nothing here: the model keeps its own");
    }
    Ok(())
}

/// OBJ and PLY keep their coordinates among themselves, whatever those mean.
pub fn refuse_for_export(options: &Output, export: &Export, format: Format) -> Result<()> {
    let keeps_axis = options.up.is_some_and(|up| up != Axis::Y && up == export.convention.up);
    let keeps_unit =
        options.units.is_some_and(|unit| unit != 1.0 && unit == export.convention.metres_per_unit);
    let name = match options.height {
        _ if !matches!(format, Format::Obj | Format::Ply) => return Ok(()),
        None if keeps_axis => "--up",
        None | Some(Length { metres_per_unit: None, .. }) if keeps_unit => "--units",
        _ => return Ok(()),
    };
    let cause = format!(
        "{name} changes nothing here: a save among OBJ and PLY keeps the coordinates, and one to glb, stl or 3mf converts them"
    );
    // With a pose the save has its own purpose, and the option is only a true word about the input.
    if options.pose.is_none() && !options.auto_rig {
        bail!("{cause}");
    }
    // It tells --auto-rig which way is up.
    if !(options.auto_rig && name == "--up") {
        tell(format_args!("warning: {cause}"));
    }
    Ok(())
}
