//! An object's clips. One of them, or none, is shown: that one is [`Object::animation`].

use super::{Animation, Object};
use crate::Result;
use crate::error::bail;
use crate::motion::{Base, Gait, Motion};
use crate::rig::{LimbId, Pose, Rig};
use std::sync::Arc;

/// The clips of an object that are not shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shelf {
    pub(crate) clips: Arc<Vec<Arc<Animation>>>,
    /// Where among them the shown one belongs.
    pub(crate) place: usize,
    /// While a clip is shown, the pose that the object has with none.
    pub(crate) still: Pose,
}

impl Object {
    /// All its clips, in order.
    pub fn clips(&self) -> impl Iterator<Item = &Arc<Animation>> + Clone {
        let (before, after) = self.shelf.clips.split_at(self.shelf.place.min(self.shelf.clips.len()));
        before.iter().chain(Some(&self.animation).filter(|shown| !shown.is_blank())).chain(after)
    }

    /// The place among those of the one that is shown.
    pub fn shown_clip(&self) -> Option<usize> {
        (!self.animation.is_blank()).then(|| self.shelf.place.min(self.shelf.clips.len()))
    }

    /// Shows the clip at this place from its start, or with none the pose that it had before any.
    pub fn show_clip(&mut self, place: Option<usize>) {
        if let Some(shown) = self.shown_clip() {
            let clip = std::mem::take(&mut self.animation);
            let pulls = if clip.base.is_some() { &self.pose.pulls } else { &self.shelf.still.pulls }.clone();
            self.pose = Pose { wind: self.pose.wind, pulls, ..std::mem::take(&mut self.shelf.still) };
            Arc::make_mut(&mut self.shelf.clips).insert(shown, clip);
        }
        self.shelf.place = 0;
        if let Some(place) = place.filter(|&place| place < self.shelf.clips.len()) {
            self.animation = Arc::make_mut(&mut self.shelf.clips).remove(place);
            self.shelf.place = place;
            self.shelf.still = Pose { wind: Default::default(), ..self.pose.clone() };
            self.go_to(0.0);
        }
    }

    /// A copy that shows the clip at this place, or none.
    pub fn showing(&self, place: Option<usize>) -> Self {
        let mut copy = self.clone();
        copy.show_clip(place);
        copy
    }

    /// Takes the pose that its clip has at a moment.
    pub fn go_to(&mut self, seconds: f32) {
        self.pose = Pose { wind: self.pose.wind, ..self.pose_at(seconds) };
    }

    /// The pose that a file's skeleton gets. A frame of a walk is no pose that the user has made.
    pub fn still_pose(&self) -> Pose {
        if self.animation.base.is_some() { self.showing(None).pose } else { self.pose.clone() }
    }

    /// Adds a clip after the others, and shows it. If its name is taken, it gets a number.
    pub fn add_clip(&mut self, mut clip: Animation) {
        self.show_clip(None);
        clip.name = self.free_clip_name(&clip.name);
        self.put_clip(clip);
    }

    /// The same, but it takes the place of any clip of its name.
    pub fn put_clip(&mut self, clip: Animation) {
        self.show_clip(None);
        let clips = Arc::make_mut(&mut self.shelf.clips);
        let place = clips.iter().position(|other| other.name == clip.name).unwrap_or(clips.len());
        clips.splice(place..clips.len().min(place + 1), [Arc::new(clip)]);
        self.show_clip(Some(place));
    }

    /// `wish`, numbered if a clip already has that name.
    pub fn free_clip_name(&self, wish: &str) -> String {
        let mut names =
            std::iter::once(wish.to_owned()).chain((2..).map(|number| format!("{wish} {number}")));
        names.find(|name| self.clips().all(|clip| clip.title() != name)).unwrap_or_default()
    }

    /// Keeps the clips that `stays` says so of, which may also change them.
    pub fn retain_clips(&mut self, mut stays: impl FnMut(&mut Arc<Animation>) -> bool) {
        let (shown, pose) = (self.shown_clip(), self.pose.clone());
        let mut place = None;
        self.show_clip(None);
        let mut kept = Vec::new();
        for (nth, mut clip) in self.shelf.clips.iter().cloned().enumerate() {
            if stays(&mut clip) && !clip.is_blank() {
                place = place.or((shown == Some(nth)).then_some(kept.len()));
                kept.push(clip);
            }
        }
        self.shelf.clips = Arc::new(kept);
        if place.is_some() {
            self.show_clip(place);
            self.pose = pose;
        }
    }

    /// Changes each of its clips.
    pub fn change_every_clip(&mut self, change: impl Fn(&mut Animation)) {
        self.retain_clips(|clip| {
            change(Arc::make_mut(clip));
            true
        });
    }

    /// Changes the present pose, and that of every key.
    pub fn change_every_pose(&mut self, change: impl Fn(&mut Pose)) {
        self.change_every_clip(|clip| clip.keys.iter_mut().for_each(|key| change(&mut key.pose)));
        change(&mut self.pose);
        change(&mut self.shelf.still);
    }

    /// Follows a change to the skeleton, in which each joint that turns gets another number or goes.
    pub fn renumber_turns(&mut self, number: impl Fn(LimbId, usize) -> Option<usize>) {
        self.change_every_pose(|pose| {
            for (id, mut limb) in std::mem::take(&mut pose.limbs) {
                limb.turns = limb
                    .turns
                    .iter()
                    .filter_map(|(&joint, &turn)| Some((number(id, joint)?, turn)))
                    .collect();
                pose.set_limb(id, limb);
            }
        });
        self.change_every_clip(|clip| {
            if let Some(Base::Fitted { frames, .. }) = &mut clip.base {
                *frames = Arc::new(frames.renumbered(&number));
            }
        });
    }

    /// The place of the clip that `name` means.
    pub fn clip_named(&self, name: &str) -> Result<usize> {
        crate::motion::find_clip(self.clips().map(|clip| clip.title()), name)
    }

    /// The clip of `motion` with this number, fitted to the object as a figure. `rig` is its own. It faces as it does
    /// at rest, and so as in its other clips.
    pub fn fitted(&self, rig: &Rig, motion: &Motion, clip: usize) -> Result<Animation> {
        self.check_takes_motion()?;
        motion.fitted(clip, &self.puppet(rig), None)
    }

    /// The same, but it turns to face as the performer does.
    pub fn fitted_as_performed(&self, rig: &Rig, motion: &Motion, clip: usize) -> Result<Animation> {
        self.check_takes_motion()?;
        let model_from_world =
            self.convention.world_from_model().to_scale_rotation_translation().1.conjugate();
        motion.fitted(clip, &self.puppet(rig), Some(model_from_world))
    }

    /// A gait, worked out for it.
    pub fn gait(&self, rig: &Rig, gait: Gait) -> Result<Animation> {
        self.check_takes_motion()?;
        gait.clip(&self.puppet(rig))
    }

    fn check_takes_motion(&self) -> Result<()> {
        match self.skeleton.body {
            None if self.has_own_rig() => bail!(
                "the bones of {} make no person or animal; finding its limbs, as --auto-rig does, gives it new ones",
                self.name
            ),
            None => {
                bail!("{} is not yet a whole figure; find its limbs first, as --auto-rig does", self.name)
            }
            Some(_) => Ok(()),
        }
    }
}
