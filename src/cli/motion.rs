//! The options that give the first object clips, and choose the one that is shown.

use super::args::Output;
use crate::Result;
use crate::error::bail;
use crate::format;
use crate::motion::{Animation, Gait, Motion, find_clip};
use crate::rig::Rig;
use crate::scene::{Object, Stage};
use std::path::Path;

/// `stage`, after `--motion`, `--gait` and `--clip`.
pub fn moving(stage: Stage, options: &Output) -> Result<Stage> {
    let mut scene = stage.scene().clone();
    let Some(object) = scene.objects.first_mut() else { return Ok(stage) };
    let mut added = fitted(object, stage.rig(0), options)?;
    for &pace in &options.gait {
        let usual = Gait::new(pace);
        let gait = Gait {
            pace,
            speed: options.speed.unwrap_or(usual.speed),
            stride: options.stride.unwrap_or(usual.stride),
            bounce: options.bounce.unwrap_or(usual.bounce),
        };
        added.push(object.gait(stage.rig(0), gait)?);
    }
    let first_added = (!added.is_empty()).then(|| object.clips().count());
    for mut clip in added {
        travels(options).into_iter().for_each(|travels| clip.set_travels(travels));
        object.add_clip(clip);
    }
    let shown = match options.clip.as_deref().filter(|_| options.motion.is_empty()) {
        Some(name) => Some(object.clip_named(name)?),
        None if options.time.is_some() && object.shown_clip().is_none() => first_added.or(Some(0)),
        None => first_added,
    };
    if shown.is_some() {
        object.show_clip(shown);
    }
    if let Some(travels) = travels(options).filter(|_| first_added.is_none()) {
        if object.animation.travels().is_none() {
            bail!(
                "--in-place and --travel would do nothing here: they act on a clip from --motion or --gait"
            );
        }
        std::sync::Arc::make_mut(&mut object.animation).set_travels(travels);
    }
    stage.rebuilt(scene)
}

fn travels(options: &Output) -> Option<bool> {
    (options.in_place || options.travel).then_some(options.travel)
}

/// All the clips of the `--motion` files, or the one that `--clip` names.
fn fitted(object: &Object, rig: &Rig, options: &Output) -> Result<Vec<Animation>> {
    let motions = options.motion.iter().map(format::motion::load).collect::<Result<Vec<Motion>>>()?;
    let mut clips: Vec<(&Path, &Motion, usize)> = Vec::new();
    for (path, motion) in options.motion.iter().zip(&motions) {
        clips.extend((0..motion.clips().count()).map(|nth| (path.as_path(), motion, nth)));
    }
    if let (Some(name), Some(path)) = (&options.clip, options.motion.first()) {
        let place =
            find_clip(motions.iter().flat_map(Motion::clips), name).map_err(|error| error.in_file(path))?;
        clips = vec![clips[place]];
    }
    clips
        .into_iter()
        .map(|(path, motion, nth)| object.fitted(rig, motion, nth).map_err(|error| error.in_file(path)))
        .collect()
}
