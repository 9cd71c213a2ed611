//! The options that rig and pose the first object.

use super::args::Output;
use super::tell;
use crate::Result;
use crate::error::bail;
use crate::format::pose_file::{self, ready};
use crate::rig::Hints;
use crate::scene::{Axis, Format, Stage};
use glam::Vec3;
use std::path::Path;
use std::sync::Arc;

/// `stage`, after `--auto-rig`, `--pose` and `--flip`. `file` is where its first object came from.
pub fn posed(mut stage: Stage, options: &Output, file: Option<&Path>) -> Result<Stage> {
    if options.auto_rig {
        stage = rigged(&stage, options).map_err(|error| match file {
            Some(file) => error.in_file(file),
            None => error,
        })?;
    }
    if let Some(path) = &options.pose {
        let found = stage.scene().objects.first().map(|object| object.skeleton.clone());
        stage = with_pose(&stage, path)?;
        if options.auto_rig
            && found.is_some_and(|found| !Arc::ptr_eq(&found, &stage.scene().objects[0].skeleton))
        {
            bail!(
                "--auto-rig would do nothing here: {} has limbs of its own. Saved with --any-figure, it would hold edits alone",
                path.display()
            );
        }
    }
    if options.flip {
        let mut scene = stage.scene().clone();
        let Some(object) =
            scene.objects.first_mut().filter(|object| !object.pose.is_rest() && object.takes_limbs())
        else {
            bail!("--flip would do nothing here: there is no pose to flip");
        };
        object.flip(stage.rig(0), object.skeleton.mirror_plane(stage.rig(0).surface()));
        stage = stage.rebuilt(scene)?;
    }
    Ok(stage)
}

fn rigged(stage: &Stage, options: &Output) -> Result<Stage> {
    let mut scene = stage.scene().clone();
    let Some(object) = scene.objects.first_mut() else { bail!("there is no object to rig") };
    let up = options.up.map(|axis| Vec3::AXES[axis as usize]);
    let hints = Hints { kind: options.kind, up, forward: options.facing, ..object.hints() };
    if hints.up.zip(hints.forward).is_some_and(|(up, forward)| up.dot(forward) != 0.0) {
        bail!("--facing lies along --up, and has to lie across it");
    }
    if object.has_own_rig() {
        tell("warning: --auto-rig replaces the model's own rig and clips; without it, those are used");
    } else if !object.pose.limbs.is_empty() || object.clips().next().is_some() {
        tell("warning: --auto-rig replaces the limbs, and with them their pose and clips");
    }
    let before = object.convention.up;
    object.find_limbs(stage.rig(0), &hints)?;
    // Among OBJ and PLY a save keeps the coordinates.
    if !options
        .out
        .as_deref()
        .and_then(Format::of)
        .is_some_and(|format| matches!(format, Format::Obj | Format::Ply))
    {
        object.stand_up();
    }
    if let Some(body) = object.skeleton.body {
        let turned = if object.convention.up == before { "" } else { ", which is now its up axis" };
        tell(format_args!(
            "found {}: it faces {} and its up is {}{turned}",
            object.describe_figure(),
            Axis::nearest(body.forward),
            Axis::nearest(body.up)
        ));
    }
    stage.rebuilt(scene)
}

/// A word that names no file may name a ready pose.
fn with_pose(stage: &Stage, path: &Path) -> Result<Stage> {
    let mut scene = stage.scene().clone();
    let name = path.to_str().filter(|name| ready::NAMES.contains(name) && !path.is_file());
    let (Some(name), Some(object)) = (name, scene.objects.first_mut()) else {
        return pose_file::load(stage, 0, path);
    };
    object.show_clip(None);
    object.pose = ready::pose(name, object, stage.rig(0))?;
    stage.rebuilt(scene)
}
