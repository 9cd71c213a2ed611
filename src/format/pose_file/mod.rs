//! Pose files: limbs, edits and clips as TOML that people can write. `docs/posing.md` describes them.

mod clips;
mod edit;
mod fold;
pub mod ready;
mod unfold;

pub use fold::Space;

use super::files::MAX_TEXT_BYTES;
use super::{read_text, write_atomically};
use crate::error::bail;
use crate::rig::{Area, Body, BodyKind, LimbId, Pose, Region, RegionStart, Rig, Skeleton, Wind};
use crate::scene::{Animation, FLOOR, Object, Scene, Stage};
use crate::{Error, Result};
use clips::{ClipEntry, Clips, KeyEntry};
use edit::{EditEntry, Numbers, short};
use fold::fold;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use toml::Spanned;
use unfold::unfold;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(skip_serializing_if = "Option::is_none")]
    space: Option<Space>,
    /// In a figure's space, the kind of body that the edits are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<BodyKind>,
    #[serde(rename = "loop", skip_serializing_if = "std::ops::Not::not")]
    looped: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    wind: Option<f64>,
    /// The name of the clip that is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    show: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<BodyEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    limb: Vec<Spanned<LimbEntry>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rigid: Vec<Area>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    edit: Vec<Spanned<EditEntry>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    key: Vec<Spanned<KeyEntry>>,
    /// The pose with no clip, if `edit` is a frame of one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    still: Vec<Spanned<EditEntry>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clip: Vec<Spanned<ClipEntry>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BodyEntry {
    kind: BodyKind,
    up: Vec<f64>,
    forward: Vec<f64>,
    center: Vec<f64>,
}

impl BodyEntry {
    fn of(body: Body, origin: DVec3) -> Self {
        let [up, forward] = [body.up, body.forward].map(|way| edit::point(way, DVec3::ZERO));
        Self { kind: body.kind, up, forward, center: edit::point(body.center, origin) }
    }

    fn read(&self, origin: DVec3) -> Result<Body> {
        let body = Body {
            kind: self.kind,
            up: edit::triple("the body's `up`", &self.up)?.as_vec3(),
            forward: edit::triple("the body's `forward`", &self.forward)?.as_vec3(),
            center: (edit::triple("the body's `center`", &self.center)? - origin).as_vec3(),
        };
        body.check().map(|()| body)
    }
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
        let skeleton = skeleton(&file, object.origin(), text)?;
        if skeleton.limbs != object.skeleton.limbs || object.has_own_rig() {
            object.replace_skeleton(Skeleton::default());
        }
        object.skeleton = Arc::new(skeleton);
    }
    if let Some(entry) = &file.body {
        let body = Some(entry.read(object.origin())?);
        Arc::make_mut(&mut object.skeleton).body = body;
    }
    let space = file.space.unwrap_or_default();
    match (object.skeleton.body, file.kind) {
        (None, _) if space == Space::Figure => {
            bail!("its edits are for a whole figure, and {} has none yet; find its limbs first", object.name)
        }
        (Some(body), Some(kind)) if body.kind != kind => {
            bail!("its edits are for {}, and {} is {}", kind.noun(), object.name, body.kind.noun())
        }
        _ => {}
    }
    let bound = stage.rebuilt(scene.clone())?;
    let (object, rig) = (&mut scene.objects[index], bound.rig(index));
    take_poses(&file, object, rig, text)?;
    object.pose.wind.strength = file.wind.unwrap_or(0.0) as f32;
    if !(0.0..=Wind::STRONGEST).contains(&object.pose.wind.strength) {
        bail!("wind must be from 0 to {}", Wind::STRONGEST);
    }
    bound.rebuilt(scene)
}

/// Gives an object the file's pose and clips. Those of its own clips that have other names stay.
fn take_poses(file: &File, object: &mut Object, rig: &Rig, text: &str) -> Result<()> {
    let space = file.space.unwrap_or_default();
    let reader = Clips { object, rig, space };
    let mut unnamed = Animation { looped: file.looped, ..Animation::default() };
    reader.read_keys(&mut unnamed, &file.key, text)?;
    let mut clips: Vec<Animation> = Some(unnamed).filter(|clip| !clip.is_blank()).into_iter().collect();
    for entry in &file.clip {
        if clips.iter().any(|other| other.name == entry.as_ref().name) {
            let cause = format!("clip {:?}: another clip has this name", entry.as_ref().name);
            return Err(Error::new(cause).at_offset(text.as_bytes(), entry.span().start));
        }
        clips.push(reader.read(entry, text)?);
    }
    let pose = fold(&file.edit, space, object, rig, text)?;
    let is_moving = |first: &&Animation| first.name.is_empty() || file.edit.is_empty();
    let shown = file.show.clone().or(clips.first().filter(is_moving).map(|first| first.title().to_owned()));

    object.retain_clips(|clip| !clip.name.is_empty());
    clips.into_iter().for_each(|clip| object.put_clip(clip));
    object.show_clip(None);
    let shown = shown.filter(|name| !name.is_empty()).map(|name| object.clip_named(&name)).transpose()?;
    let is_frame = shown.and_then(|place| object.clips().nth(place)).is_some_and(|clip| clip.base.is_some());
    object.pose = match is_frame {
        true => Pose { pulls: pose.pulls.clone(), ..fold(&file.still, space, object, rig, text)? },
        false => pose.clone(),
    };
    object.show_clip(shown);
    if !file.edit.is_empty() {
        object.pose = pose;
    }
    Ok(())
}

fn skeleton(file: &File, origin: DVec3, text: &str) -> Result<Skeleton> {
    let mut skeleton = Skeleton { rigid: file.rigid.clone(), ..Skeleton::default() };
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
                .or((parent == FLOOR).then_some(LimbId::FLOOR))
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

/// An object's limbs, pose and clips as the text of a pose file. A file's own bones are only named.
pub fn to_text(object: &Object, rig: &Rig) -> Result<String> {
    if object.has_own_rig() {
        return text_of(&edits_of(object, rig, Space::Model));
    }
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
    let body = skeleton.body.map(|body| BodyEntry::of(body, origin));
    let limb = limbs.map(unplaced).collect();
    text_of(&File { body, limb, rigid: skeleton.rigid, ..edits_of(object, rig, Space::Model) })
}

fn text_of(file: &File) -> Result<String> {
    let text = toml::to_string(file).map_err(Error::new)?;
    if text.len() as u64 > MAX_TEXT_BYTES {
        bail!(
            "its clips need more than the {} MiB that a pose file may have; a project holds them",
            MAX_TEXT_BYTES >> 20
        );
    }
    Ok(text)
}

/// Its pose, keys and gaits alone, as text that fits any figure of its kind.
pub fn to_text_for_any(object: &Object, rig: &Rig) -> Result<String> {
    let Some(body) = object.skeleton.body else {
        bail!(
            "a pose for any figure needs a whole one, and {} has none yet; find its limbs first",
            object.name
        );
    };
    let file =
        File { space: Some(Space::Figure), kind: Some(body.kind), ..edits_of(object, rig, Space::Figure) };
    text_of(&file)
}

fn edits_of(object: &Object, rig: &Rig, space: Space) -> File {
    let edits = |pose| unfold(pose, space, object, rig).into_iter().map(unplaced).collect();
    let writer = Clips { object, rig, space };
    let unnamed = object.clips().find(|clip| clip.name.is_empty());
    let named = object.clips().filter(|clip| !clip.name.is_empty());
    let clip: Vec<Spanned<ClipEntry>> = named.filter_map(|clip| writer.written(clip)).map(unplaced).collect();
    let shown = &object.animation;
    let is_there = space == Space::Model || clip.iter().any(|entry| entry.as_ref().name == shown.name);
    // An empty name says that none is shown, where the file's first clip would be.
    let show = match object.shown_clip().filter(|_| is_there) {
        Some(_) => Some(shown.name.clone()).filter(|name| !name.is_empty()),
        None => (!clip.is_empty() || unnamed.is_some_and(|_| shown.is_blank())).then(String::new),
    };
    let still = Pose { pulls: Vec::new(), ..object.still_pose() };
    File {
        looped: unnamed.is_some_and(|clip| clip.looped),
        wind: Some(short(object.pose.wind.strength)).filter(|&strength| strength > 0.0),
        edit: edits(&object.pose),
        key: unnamed.map_or(Vec::new(), |clip| writer.written_keys(clip)),
        still: if shown.base.is_some() && is_there { edits(&still) } else { Vec::new() },
        show,
        clip,
        ..File::default()
    }
}

/// Writes an object's pose file.
pub fn save(object: &Object, rig: &Rig, path: &Path) -> Result<()> {
    write_atomically(path, |out| Ok(out.write_all(to_text(object, rig)?.as_bytes())?))
}

/// Writes one that fits any figure of the object's kind.
pub fn save_for_any(object: &Object, rig: &Rig, path: &Path) -> Result<()> {
    let text = to_text_for_any(object, rig)?;
    write_atomically(path, |out| Ok(out.write_all(text.as_bytes())?))
}

fn unplaced<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}
