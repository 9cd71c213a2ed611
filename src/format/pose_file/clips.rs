//! The `[[clip]]` and `[[key]]` tables of a pose file.

use super::edit::{EditEntry, Whole, short};
use super::fold::{Space, fold};
use super::unfold::unfold;
use super::unplaced;
use crate::error::bail;
use crate::motion::{Animation, Base, Ease, Frames, Gait, Key, Pace, find_clip};
use crate::rig::{LimbId, Rig};
use crate::scene::Object;
use crate::{Error, Result};
use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use toml::Spanned;

/// What [`LimbId::ROOT`] is called where a limb could stand.
const ROOT: &str = "root";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyEntry {
    seconds: f64,
    limb: Option<String>,
    ease: Option<Ease>,
    #[serde(default)]
    edit: Vec<Spanned<EditEntry>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClipEntry {
    pub name: String,
    #[serde(rename = "loop")]
    looped: Option<bool>,
    /// The name of one of the model's own clips.
    own: Option<String>,
    gait: Option<Pace>,
    speed: Option<f64>,
    stride: Option<f64>,
    bounce: Option<f64>,
    travels: Option<bool>,
    frames: Option<FramesEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    key: Vec<Spanned<KeyEntry>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FramesEntry {
    seconds_apart: f64,
    shifts: Vec<[f64; 3]>,
    travel: Vec<[f64; 3]>,
    track: Vec<TrackEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TrackEntry {
    limb: String,
    joint: Whole,
    /// Quaternions, with W last.
    turns: Vec<[f64; 4]>,
}

/// Between the tables and the clips of one object.
pub struct Clips<'a> {
    pub object: &'a Object,
    pub rig: &'a Rig,
    pub space: Space,
}

impl Clips<'_> {
    fn limb_named(&self, name: &str) -> Result<LimbId> {
        let own = self.object.limb_named(name).filter(|&id| self.rig.index_of(id).is_some());
        let like = || self.object.puppet(self.rig).limb_named(name).filter(|_| self.space == Space::Figure);
        let found = if name == ROOT { Some(LimbId::ROOT) } else { own.or_else(like) };
        found.ok_or_else(|| Error::new(format_args!("there is no limb {name:?}")))
    }

    fn limb_name(&self, id: LimbId) -> String {
        if id == LimbId::ROOT { ROOT.into() } else { self.object.limb_name(id) }
    }

    /// `text` is what the entry was read from.
    pub fn read(&self, spanned: &Spanned<ClipEntry>, text: &str) -> Result<Animation> {
        let entry = spanned.as_ref();
        let mut clip = self.base(entry).map_err(|error| {
            Error::new(format_args!("clip {:?}: {error}", entry.name))
                .at_offset(text.as_bytes(), spanned.span().start)
        })?;
        clip.name = entry.name.clone();
        clip.looped = entry.looped.unwrap_or(clip.looped);
        entry.travels.into_iter().for_each(|travels| clip.set_travels(travels));
        self.read_keys(&mut clip, &entry.key, text)?;
        Ok(clip)
    }

    fn base(&self, entry: &ClipEntry) -> Result<Animation> {
        if entry.name.trim().is_empty() {
            bail!("it needs a name");
        }
        if entry.gait.is_none() && entry.speed.or(entry.stride).or(entry.bounce).is_some() {
            bail!("`speed`, `stride` and `bounce` go with `gait`");
        }
        if entry.gait.is_none() && entry.frames.is_none() && entry.travels.is_some() {
            bail!("`travels` goes with `gait` or `frames`");
        }
        match (&entry.own, entry.gait, &entry.frames) {
            (None, None, None) => Ok(Animation::default()),
            (Some(name), None, None) => {
                let mut own: Vec<Animation> =
                    self.object.own_rig().into_iter().flat_map(|own| own.clips()).collect();
                Ok(own.swap_remove(find_clip(own.iter().map(Animation::title), name)?))
            }
            (None, Some(pace), None) => {
                let [speed, stride, bounce] =
                    [entry.speed, entry.stride, entry.bounce].map(|own| own.unwrap_or(1.0) as f32);
                self.object.gait(self.rig, Gait { pace, speed, stride, bounce })
            }
            (None, None, Some(frames)) if self.space == Space::Model => {
                let base = Base::Fitted { frames: Arc::new(self.frames(frames)?), travels: true, gait: None };
                Ok(Animation { base: Some(base), ..Animation::default() })
            }
            (None, None, Some(_)) => {
                bail!("`frames` are for one model, and have no meaning in a figure's space")
            }
            _ => bail!("it takes at most one of `own`, `gait` and `frames`"),
        }
    }

    fn frames(&self, entry: &FramesEntry) -> Result<Frames> {
        let count = entry.shifts.len();
        if let Some(track) = entry.track.iter().find(|track| track.turns.len() != count) {
            bail!("{:?} has {} turns for {count} frames", track.limb, track.turns.len());
        }
        let joint = |track: &TrackEntry| {
            let limb = self.limb_named(&track.limb)?;
            match self.rig.bone_at(limb, track.joint.0) {
                Some(_) => Ok((limb, track.joint.0)),
                None => bail!("joint {} of {:?} cannot turn", track.joint.0, track.limb),
            }
        };
        let places = |places: &[[f64; 3]]| {
            places.iter().map(|place| Vec3::from(place.map(|part| part as f32))).collect()
        };
        let turn = |turn: [f64; 4]| Quat::from_vec4(Vec4::from(turn.map(|part| part as f32)).normalize());
        let frames = Frames {
            seconds_apart: entry.seconds_apart as f32,
            joints: entry.track.iter().map(joint).collect::<Result<_>>()?,
            turns: (0..count)
                .flat_map(|frame| entry.track.iter().map(move |track| turn(track.turns[frame])))
                .collect(),
            shifts: places(&entry.shifts),
            travel: places(&entry.travel),
        };
        if !frames.is_sound() || frames.duration() > Animation::LONGEST {
            bail!(
                "it needs two frames or more within {} seconds, each with a shift, a travel and turns of finite numbers",
                Animation::LONGEST
            );
        }
        Ok(frames)
    }

    pub fn read_keys(&self, clip: &mut Animation, entries: &[Spanned<KeyEntry>], text: &str) -> Result<()> {
        let mut keys = Vec::new();
        for spanned in entries {
            let entry = spanned.as_ref();
            let blame = |error: Error| error.at_offset(text.as_bytes(), spanned.span().start);
            let seconds = entry.seconds as f32;
            let limb = entry.limb.as_deref().map(|name| self.limb_named(name)).transpose().map_err(blame)?;
            let is_taken = keys.iter().any(|key: &Key| key.limb == limb && key.is_at(seconds));
            if !(0.0..=Animation::LONGEST).contains(&seconds) || is_taken {
                let longest = Animation::LONGEST;
                return Err(blame(Error::new(format_args!(
                    "each key needs a time of its own from 0 to {longest} seconds, and this has {seconds}"
                ))));
            }
            if clip.base.is_some() && self.space == Space::Figure {
                return Err(blame(Error::new(
                    "keys over a gait are for one model, and have no meaning in a figure's space",
                )));
            }
            let pose = fold(&entry.edit, self.space, self.object, self.rig, text)?;
            keys.push(Key { ease: entry.ease.unwrap_or_default(), ..Key::new(seconds, limb, &pose) });
        }
        clip.insert_all(keys);
        Ok(())
    }

    /// None for a clip that the model has anyway, or that a file in this space cannot hold.
    pub fn written(&self, clip: &Animation) -> Option<ClipEntry> {
        let is_for_any = self.space == Space::Figure;
        let mut entry = ClipEntry {
            name: clip.name.clone(),
            looped: Some(clip.looped),
            travels: clip.travels(),
            ..ClipEntry::default()
        };
        match &clip.base {
            None => {}
            Some(Base::Fitted { gait: Some(gait), .. }) => {
                let factor = |factor: f32| (factor != 1.0).then(|| short(factor));
                entry = ClipEntry {
                    gait: Some(gait.pace),
                    speed: factor(gait.speed),
                    stride: factor(gait.stride),
                    bounce: factor(gait.bounce),
                    ..entry
                };
            }
            Some(_) if is_for_any => return None,
            Some(Base::Own(own)) if clip.keys.is_empty() && clip.name == own.clip().name => return None,
            Some(Base::Own(own)) => entry.own = Some(own.clip().name.clone()),
            Some(Base::Fitted { frames, .. }) => entry.frames = Some(self.written_frames(frames)),
        }
        if clip.base.is_none() || !is_for_any {
            entry.key = self.written_keys(clip);
        }
        Some(entry)
    }

    fn written_frames(&self, frames: &Frames) -> FramesEntry {
        // Six decimals of a quaternion are a ten-thousandth of a degree.
        let rounded = |turn: &Quat| turn.to_array().map(|part| (f64::from(part) * 1e6).round() / 1e6 + 0.0);
        let track = |(nth, &(limb, joint)): (usize, &(LimbId, usize))| TrackEntry {
            limb: self.limb_name(limb),
            joint: Whole(joint),
            turns: frames.turns.iter().skip(nth).step_by(frames.joints.len()).map(rounded).collect(),
        };
        let places = |places: &[Vec3]| places.iter().map(|place| place.to_array().map(short)).collect();
        FramesEntry {
            seconds_apart: short(frames.seconds_apart),
            shifts: places(&frames.shifts),
            travel: places(&frames.travel),
            track: frames.joints.iter().enumerate().map(track).collect(),
        }
    }

    pub fn written_keys(&self, clip: &Animation) -> Vec<Spanned<KeyEntry>> {
        let entry = |key: &Key| KeyEntry {
            seconds: short(key.seconds),
            limb: key.limb.map(|limb| self.limb_name(limb)),
            ease: Some(key.ease).filter(|&ease| ease != Ease::default()),
            edit: unfold(&key.pose, self.space, self.object, self.rig).into_iter().map(unplaced).collect(),
        };
        clip.keys.iter().map(entry).map(unplaced).collect()
    }
}
