//! Clips in a project. A file's own clip is stored by its number, and a fitted one as arrays.

use super::{Packer, Unpacker};
use crate::error::bail;
use crate::motion::{Animation, Base, Frames, Gait, Key};
use crate::rig::{LimbId, Pose};
use crate::scene::{Object, Shelf};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::io::{Seek, Write};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct ClipEntry {
    #[serde(default)]
    name: String,
    keys: Vec<Key>,
    looped: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<BaseEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum BaseEntry {
    /// Among the animations of the source.
    Own(usize),
    Fitted {
        frames: usize,
        seconds_apart: f32,
        joints: Vec<(LimbId, usize)>,
        travels: bool,
        gait: Option<Gait>,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct ShelfEntry {
    clips: Vec<ClipEntry>,
    place: usize,
    /// Versions 1 and 2 have only the one pose.
    still: Option<Pose>,
}

impl<W: Write + Seek> Packer<'_, W> {
    pub(super) fn shelf(&mut self, Shelf { clips, place, still }: &Shelf) -> Result<ShelfEntry> {
        let clips = clips.iter().map(|clip| self.clip(clip)).collect::<Result<_>>()?;
        Ok(ShelfEntry { clips, place: *place, still: Some(still.clone()) })
    }

    pub(super) fn clip(&mut self, Animation { name, keys, looped, base }: &Animation) -> Result<ClipEntry> {
        let base = match base {
            None => None,
            Some(Base::Own(own)) => Some(BaseEntry::Own(own.clip().number)),
            &Some(Base::Fitted { ref frames, travels, gait }) => Some(BaseEntry::Fitted {
                frames: self.frames(frames)?,
                seconds_apart: frames.seconds_apart,
                joints: frames.joints.clone(),
                travels,
                gait,
            }),
        };
        Ok(ClipEntry { name: name.clone(), keys: keys.clone(), looped: *looped, base })
    }

    fn frames(&mut self, frames: &Arc<Frames>) -> Result<usize> {
        let count = self.frames.len();
        let number = *self.frames.entry(Arc::as_ptr(frames)).or_insert(count);
        if number == count {
            self.put(&format!("frames/{number}/turns"), &frames.turns)?;
            self.put(&format!("frames/{number}/shifts"), &frames.shifts)?;
            self.put(&format!("frames/{number}/travel"), &frames.travel)?;
        }
        Ok(number)
    }
}

impl Unpacker<'_> {
    pub(super) fn restore_clips(
        &mut self,
        object: &mut Object,
        shown: ClipEntry,
        shelf: ShelfEntry,
    ) -> Result<()> {
        let clips =
            shelf.clips.into_iter().map(|entry| self.clip(object, entry)).collect::<Result<Vec<_>>>()?;
        object.animation = self.clip(object, shown)?;
        let present = || Pose { wind: Default::default(), ..object.pose.clone() };
        let still = shelf.still.or_else(|| object.shown_clip().map(|_| present())).unwrap_or_default();
        object.shelf = Shelf { clips: Arc::new(clips), place: shelf.place, still };
        Ok(())
    }

    fn clip(
        &mut self,
        object: &Object,
        ClipEntry { name, keys, looped, base }: ClipEntry,
    ) -> Result<Arc<Animation>> {
        let base = base.map(|entry| self.base(object, entry)).transpose()?;
        let clip = Animation { name, keys, looped, base };
        if !clip.is_sound() {
            bail!("the keys of the clip {:?} are damaged", clip.title());
        }
        Ok(Arc::new(clip))
    }

    fn base(&mut self, object: &Object, entry: BaseEntry) -> Result<Base> {
        match entry {
            BaseEntry::Own(number) => {
                let mut clips = object.own_rig().into_iter().flat_map(|own| own.clips());
                let found = clips.find(|clip| clip.own().is_some_and(|own| own.clip().number == number));
                found.and_then(|clip| clip.base).ok_or_else(|| {
                    Error::new(format_args!("{:?} has no clip {number} of its own", object.name))
                })
            }
            BaseEntry::Fitted { frames: number, seconds_apart, joints, travels, gait } => {
                let folder = format!("frames/{number}");
                let frames = Frames {
                    seconds_apart,
                    joints,
                    turns: self.get(&format!("{folder}/turns"))?,
                    shifts: self.get(&format!("{folder}/shifts"))?,
                    travel: self.get(&format!("{folder}/travel"))?,
                };
                if !frames.is_sound() {
                    return Err(Error::new("the clip is damaged").at(folder));
                }
                Ok(Base::Fitted { frames: Arc::new(frames), travels, gait })
            }
        }
    }
}
