//! Pose files: limbs, edits and keys as TOML that people can write. `docs/posing.md` describes them.

mod edit;

use super::{read_text, write_atomically};
use crate::error::bail;
use crate::rig::{Area, LimbId, Region, RegionStart, Rig, Skeleton, Wind};
use crate::scene::{Animation, Object, Scene, Stage};
use crate::{Error, Result};
use edit::{EditEntry, Numbers, short};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use toml::Spanned;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "loop", skip_serializing_if = "std::ops::Not::not")]
    looped: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    wind: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    limb: Vec<Spanned<LimbEntry>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rigid: Vec<Area>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    edit: Vec<Spanned<EditEntry>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    key: Vec<Spanned<KeyEntry>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LimbEntry {
    name: String,
    joints: Vec<Vec<f64>>,
    parent: Option<String>,
    softness: Option<Numbers>,
    region: Option<RegionEntry>,
    #[serde(default, skip_serializing)]
    rigid: Vec<Area>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = r#"a region: "auto", "all", or a table of `start` and `strokes`"#)]
enum RegionEntry {
    Named(RegionStart),
    Drawn(Region),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyEntry {
    seconds: f64,
    #[serde(default)]
    edit: Vec<Spanned<EditEntry>>,
}

/// `stage` with the object at `index` rigged and posed as the file at `path` says.
pub fn load(stage: &Stage, index: usize, path: &Path) -> Result<Stage> {
    apply(stage, index, &read_text(path)?).map_err(|error| error.in_file(path))
}

/// The same, from the text of a pose file. A file with no limbs poses those that the object has.
pub fn apply(stage: &Stage, index: usize, text: &str) -> Result<Stage> {
    let file: File = toml::from_str(text).map_err(|error| {
        Error::new(error.message()).at_offset(text.as_bytes(), error.span().map_or(0, |span| span.start))
    })?;
    let mut scene: Scene = stage.scene().clone();
    let Some(object) = scene.objects.get_mut(index) else { bail!("there is no object to pose") };
    if !file.limb.is_empty() {
        if !object.takes_limbs() {
            bail!("{} takes no limbs; the pose file of a plant holds edits only", object.name);
        }
        object.skeleton = Arc::new(skeleton(&file, object.origin(), text)?);
    }
    let bound = stage.rebuilt(scene.clone())?;
    let (object, rig) = (&mut scene.objects[index], bound.rig(index));
    let mut animation = Animation { keys: Vec::new(), looped: file.looped };
    for key in &file.key {
        let seconds = key.as_ref().seconds as f32;
        if !(0.0..=Animation::LONGEST).contains(&seconds) || animation.key_at(seconds).is_some() {
            let cause = format!(
                "each key needs a time of its own from 0 to {} seconds, and this has {seconds}",
                Animation::LONGEST
            );
            return Err(Error::new(cause).at_offset(text.as_bytes(), key.span().start));
        }
        animation.set_key(seconds, &edit::fold(&key.as_ref().edit, object, rig, text)?);
    }
    object.pose = match animation.keys.first() {
        Some(first) if file.edit.is_empty() => first.pose.clone(),
        _ => edit::fold(&file.edit, object, rig, text)?,
    };
    object.pose.wind.strength = file.wind.unwrap_or(0.0) as f32;
    if !(0.0..=Wind::STRONGEST).contains(&object.pose.wind.strength) {
        bail!("wind must be from 0 to {}", Wind::STRONGEST);
    }
    object.animation = Arc::new(animation);
    bound.rebuilt(scene)
}

fn skeleton(file: &File, origin: DVec3, text: &str) -> Result<Skeleton> {
    let mut skeleton = Skeleton { limbs: Vec::new(), rigid: file.rigid.clone() };
    Skeleton::check_count(file.limb.len())?;
    for spanned in &file.limb {
        let entry = spanned.as_ref();
        let blame = |cause: String| {
            Error::new(format_args!("limb {:?}: {cause}", entry.name))
                .at_offset(text.as_bytes(), spanned.span().start)
        };
        if skeleton.named(&entry.name).is_some() {
            return Err(blame("another limb has this name".into()));
        }
        let joints =
            entry.joints.iter().map(|joint| Ok((edit::triple("a joint", joint)? - origin).as_vec3()));
        let id = skeleton
            .add_limb(&entry.name, joints.collect::<Result<_>>().map_err(|error| blame(error.to_string()))?);
        let parent = entry.parent.as_ref().map(|parent| {
            let found = file.limb.iter().position(|other| other.as_ref().name == *parent);
            found
                .map(|index| LimbId(index as u64))
                .ok_or_else(|| blame(format!("its parent {parent:?} is not a limb")))
        });
        skeleton.rigid.extend(entry.rigid.iter().cloned());
        let limb = &mut skeleton.limbs[id.0 as usize];
        limb.parent = parent.transpose()?;
        match &entry.softness {
            Some(Numbers::One(softness)) => limb.softness.fill(*softness as f32),
            Some(Numbers::Many(each)) => {
                limb.softness = each.iter().map(|&softness| softness as f32).collect()
            }
            None => {}
        }
        match &entry.region {
            Some(RegionEntry::Named(start)) => limb.region.start = *start,
            Some(RegionEntry::Drawn(region)) => limb.region = region.clone(),
            None => {}
        }
    }
    skeleton.areas_mut().for_each(|area| area.map_points(|point| (point.as_dvec3() - origin).as_vec3()));
    Ok(skeleton)
}

/// An object's limbs, pose and keys as the text of a pose file.
pub fn to_text(object: &Object, rig: &Rig) -> Result<String> {
    let (mut skeleton, origin) = (Skeleton::clone(&object.skeleton), object.origin());
    skeleton.areas_mut().for_each(|area| area.map_points(|point| (point.as_dvec3() + origin).as_vec3()));
    let limbs = skeleton.limbs.iter().map(|limb| LimbEntry {
        name: limb.name.clone(),
        joints: limb.joints.iter().map(|&joint| edit::point(joint, origin)).collect(),
        parent: limb.parent.map(|parent| object.limb_name(parent)),
        softness: Some(Numbers::of(&limb.softness)).filter(|softness| *softness != Numbers::One(1.0)),
        region: match &limb.region {
            Region { start, strokes } if strokes.is_empty() => {
                (*start != RegionStart::Auto).then_some(RegionEntry::Named(*start))
            }
            drawn => Some(RegionEntry::Drawn(drawn.clone())),
        },
        rigid: Vec::new(),
    });
    let edits = |pose| edit::unfold(pose, object, rig).into_iter().map(unplaced).collect();
    let file = File {
        looped: object.animation.looped && !object.animation.keys.is_empty(),
        wind: Some(short(object.pose.wind.strength)).filter(|&strength| strength > 0.0),
        limb: limbs.map(unplaced).collect(),
        edit: edits(&object.pose),
        key: object
            .animation
            .keys
            .iter()
            .map(|key| unplaced(KeyEntry { seconds: short(key.seconds), edit: edits(&key.pose) }))
            .collect(),
        rigid: skeleton.rigid,
    };
    toml::to_string(&file).map_err(Error::new)
}

/// Writes an object's pose file.
pub fn save(object: &Object, rig: &Rig, path: &Path) -> Result<()> {
    write_atomically(path, |out| Ok(out.write_all(to_text(object, rig)?.as_bytes())?))
}

fn unplaced<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}
