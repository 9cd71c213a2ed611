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
    let (mut added, is_named) = fitted(object, stage.rig(0), options)?;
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
    let shown = match options.clip.as_deref().filter(|_| !is_named) {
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

/// All the clips of the `--motion` files, or the one that `--clip` names; and whether it names one.
fn fitted(object: &Object, rig: &Rig, options: &Output) -> Result<(Vec<Animation>, bool)> {
    let motions = options.motion.iter().map(format::motion::load).collect::<Result<Vec<Motion>>>()?;
    let mut clips: Vec<(&Path, &Motion, usize)> = Vec::new();
    for (path, motion) in options.motion.iter().zip(&motions) {
        clips.extend((0..motion.clips().count()).map(|nth| (path.as_path(), motion, nth)));
    }
    let is_for_gait = |name: &&String| find_clip(options.gait.iter().map(|pace| pace.name()), name).is_ok();
    let named = options.clip.as_ref().filter(|name| !is_for_gait(name)).zip(options.motion.first());
    if let Some((name, path)) = named {
        let place =
            find_clip(motions.iter().flat_map(Motion::clips), name).map_err(|error| error.in_file(path))?;
        clips = vec![clips[place]];
    }
    // The clips of one file must all face one way.
    let has_others = !options.gait.is_empty() || object.clips().next().is_some();
    let fit = if has_others { Object::fitted } else { Object::fitted_as_performed };
    let fit = |(path, motion, nth)| fit(object, rig, motion, nth).map_err(|error| error.in_file(path));
    Ok((clips.into_iter().map(fit).collect::<Result<_>>()?, named.is_some()))
}
