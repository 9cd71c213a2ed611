//! A clip: keys, alone or on top of a motion that came from a file or was worked out.

mod blend;
mod frames;
mod keys;
mod layer;

pub use frames::Frames;
pub use keys::{Ease, Key};

use super::Gait;
use super::own::{Follower, NodeClip};
use crate::error::bail;
use crate::rig::{LimbId, Pose};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Keys alone are written to a file at this many frames a second.
const FRAMES_PER_SECOND: f32 = 30.0;
/// A file's own clip is sampled at no more than this many.
const MOST_FRAMES_PER_SECOND: f32 = 120.0;

/// One clip of an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    /// Empty for the keys that a pose file has outside any clip.
    pub name: String,
    /// In order of time. Over a base, they are what is added to it.
    pub keys: Vec<Key>,
    /// Whether it starts again at its end. With no base the last key leads back to the first, taking the mean
    /// time between keys to do so.
    pub looped: bool,
    /// The motion under the keys.
    pub base: Option<Base>,
}

/// A motion that has no keys to edit.
#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    /// One that the model's file has.
    Own(OwnClip),
    /// One that was fitted to the figure.
    Fitted {
        /// The motion.
        frames: Arc<Frames>,
        /// Whether the figure goes where its steps take it. Else it stays in place, as on a treadmill.
        travels: bool,
        /// What it was worked out from, if it is a gait.
        gait: Option<Gait>,
    },
}

/// One of a file's own clips, as poses of its bones.
#[derive(Clone, Debug)]
pub struct OwnClip {
    pub(crate) follower: Arc<Follower>,
    /// Among the clips of the follower's tree.
    pub(crate) index: usize,
}

impl OwnClip {
    pub(crate) fn clip(&self) -> &NodeClip {
        &self.follower.tree.clips[self.index]
    }
}

impl PartialEq for OwnClip {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && Arc::ptr_eq(&self.follower, &other.follower)
    }
}

impl Base {
    fn duration(&self) -> f32 {
        match self {
            Self::Own(own) => own.clip().duration(),
            Self::Fitted { frames, .. } => frames.duration(),
        }
    }

    fn sample(&self, seconds: f32) -> Pose {
        match self {
            Self::Own(own) => own.follower.pose(own.clip(), seconds),
            Self::Fitted { frames, travels, .. } => frames.sample(seconds, *travels),
        }
    }
}

impl Animation {
    /// The latest moment at which a key may be, and the longest that a clip may be, in seconds.
    pub const LONGEST: f32 = 3600.0;

    /// Whether it is no clip at all: it has no name, no keys and no base.
    pub fn is_blank(&self) -> bool {
        self.name.is_empty() && self.keys.is_empty() && self.base.is_none()
    }

    /// Its name, or what stands for that in a list and in a file.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { "withy" } else { &self.name }
    }

    /// The time at which it ends, in seconds; zero with no base and fewer than two keyed moments.
    pub fn duration(&self) -> f32 {
        let last = self.keys.last().map_or(0.0, |key| key.seconds);
        if let Some(base) = &self.base {
            return base.duration().max(last);
        }
        match self.keys.chunk_by(|a, b| a.is_at(b.seconds)).count() {
            0 | 1 => 0.0,
            moments if self.looped => last + (last - self.keys[0].seconds) / (moments - 1) as f32,
            _ => last,
        }
    }

    /// Whether the figure goes where its steps take it. None unless the motion was fitted to it.
    pub fn travels(&self) -> Option<bool> {
        match self.base {
            Some(Base::Fitted { travels, .. }) => Some(travels),
            _ => None,
        }
    }

    /// Sets that, if the motion was.
    pub fn set_travels(&mut self, goes: bool) {
        if let Some(Base::Fitted { travels, .. }) = &mut self.base {
            *travels = goes;
        }
    }

    /// How fast its steps take the figure on average, in the model's units a second.
    pub fn ground_speed(&self) -> f32 {
        match &self.base {
            Some(Base::Fitted { frames, .. }) => frames.way().length() / frames.duration(),
            _ => 0.0,
        }
    }

    /// What it was worked out from, if it is a gait.
    pub fn gait(&self) -> Option<Gait> {
        match self.base {
            Some(Base::Fitted { gait, .. }) => gait,
            _ => None,
        }
    }

    /// The clip of its model's file that it plays, if it plays one.
    pub(crate) fn own(&self) -> Option<&OwnClip> {
        match &self.base {
            Some(Base::Own(own)) => Some(own),
            _ => None,
        }
    }

    /// Into how many even steps a file should part `duration` seconds of it.
    pub fn steps(&self, duration: f32) -> usize {
        let usual = (duration * FRAMES_PER_SECOND).ceil() as usize;
        match &self.base {
            Some(Base::Fitted { frames, .. }) if frames.duration() == duration => frames.count() - 1,
            Some(Base::Own(own)) => {
                let own = own.clip().steps().clamp(1, (duration * MOST_FRAMES_PER_SECOND) as usize + 1);
                own * usual.div_ceil(own)
            }
            _ => usual,
        }
    }

    /// The pose at a moment. None if there are no keys and no base.
    pub fn sample(&self, seconds: f32) -> Option<Pose> {
        let seconds = self.wrapped(seconds);
        match (&self.base, keys::sample(self, seconds)) {
            (None, keyed) => keyed,
            (Some(base), None) => Some(base.sample(seconds)),
            (Some(base), Some(added)) => Some(layer::added(&base.sample(seconds), &added)),
        }
    }

    /// A loop's very end is not its start, as the figure may have travelled.
    fn wrapped(&self, seconds: f32) -> f32 {
        let duration = self.duration();
        let is_past = self.looped && duration > 0.0 && seconds > duration + Key::SLACK;
        if is_past { seconds % duration } else { seconds }
    }

    /// Stores `pose` at a moment, in place of any keys that are there.
    pub fn set_key(&mut self, seconds: f32, pose: &Pose) {
        self.store(seconds, None, pose);
    }

    /// Stores how one limb, or [`LimbId::ROOT`], stands in `pose`. The others go on as they did.
    pub fn set_limb_key(&mut self, seconds: f32, limb: LimbId, pose: &Pose) {
        self.store(seconds, Some(limb), pose);
    }

    /// Takes in an edit from `before` to `after` at a moment, so that the clip shows it there. It keys only the
    /// limbs that changed if `by_limb`, and else the whole figure.
    pub fn record(&mut self, seconds: f32, before: &Pose, after: &Pose, by_limb: bool) {
        let has_whole_key = self.keys.iter().any(|key| key.limb.is_none() && key.is_at(seconds));
        if !by_limb || has_whole_key {
            return self.set_key(seconds, after);
        }
        let limbs = before.limbs.keys().chain(after.limbs.keys()).copied();
        let mut changed: BTreeSet<LimbId> =
            limbs.filter(|id| before.limbs.get(id) != after.limbs.get(id)).collect();
        // The root's keys hold all that is no limb's.
        let are_pulls_alike = before.pulls == after.pulls || self.base.is_some();
        let is_root_alike = are_pulls_alike && before.root == after.root && before.morphs == after.morphs;
        changed.extend((!is_root_alike).then_some(LimbId::ROOT));
        changed.into_iter().for_each(|limb| self.set_limb_key(seconds, limb, after));
    }

    fn store(&mut self, seconds: f32, limb: Option<LimbId>, pose: &Pose) {
        let under = self.base.as_ref().map(|base| base.sample(seconds));
        let layer = |under: Pose| Pose { pulls: Vec::new(), ..layer::between(&under, pose) };
        let pose = under.map_or_else(|| pose.clone(), layer);
        let same = self.keys.iter().find(|key| key.limb == limb && key.is_at(seconds));
        let like = same.or(self.keys.iter().rfind(|key| key.seconds <= seconds));
        let key =
            Key { ease: like.map(|key| key.ease).unwrap_or_default(), ..Key::new(seconds, limb, &pose) };
        self.insert(key);
    }

    /// Adds a key, in place of those at its moment that hold nothing more than it does.
    pub fn insert(&mut self, key: Key) {
        self.keys.retain(|other| !key.replaces(other));
        self.keys.insert(self.keys.partition_point(|other| other.seconds <= key.seconds), key);
    }

    /// Adds several. Those for all go in first, or they would take the place of those for single limbs.
    pub fn insert_all(&mut self, mut keys: Vec<Key>) {
        keys.sort_by_key(|key| key.limb.is_some());
        keys.into_iter().for_each(|key| self.insert(key));
    }

    /// The first key at a moment, if there is one.
    pub fn key_at(&self, seconds: f32) -> Option<usize> {
        self.keys.iter().position(|key| key.is_at(seconds))
    }

    /// Removes the keys at a moment.
    pub fn remove_key(&mut self, seconds: f32) {
        self.keys.retain(|key| !key.is_at(seconds));
    }

    /// Whether its keys are in order, and it ends in time.
    pub(crate) fn is_sound(&self) -> bool {
        self.keys.is_sorted_by(|a, b| a.seconds <= b.seconds) && self.duration() <= 2.0 * Self::LONGEST
    }
}

/// The place among `names` of the one that is `wanted`. Case does not count if that leaves one, nor the `Armature|`
/// that exporters put first.
pub fn find_clip<'a>(names: impl Iterator<Item = &'a str>, wanted: &str) -> crate::Result<usize> {
    const MOST_LISTED: usize = 100;
    let names: Vec<&str> = names.collect();
    let plain = |name: &str| name.rsplit('|').next().unwrap_or_default().trim().to_lowercase();
    let mut alike = (0..names.len()).filter(|&nth| plain(names[nth]) == plain(wanted));
    let only_alike = alike.next().filter(|_| alike.next().is_none());
    match names.iter().position(|name| *name == wanted).or(only_alike) {
        Some(place) => Ok(place),
        None if names.is_empty() => bail!("there is no clip {wanted:?}, nor any other"),
        None => {
            bail!("there is no clip {wanted:?}; the clips are {:?}", &names[..names.len().min(MOST_LISTED)])
        }
    }
}

#[test]
fn a_loop_returns_to_its_first_key() {
    let id = LimbId(0);
    let mut twisted = Pose::default();
    twisted.set_limb(id, crate::rig::LimbPose { twist: 2.0, ..Default::default() });
    let mut animation = Animation { looped: true, ..Animation::default() };
    animation.set_key(1.0, &twisted);
    animation.set_key(0.0, &Pose::default());
    let twists = [0.0, 0.5, 1.0, 1.5, 2.0].map(|seconds| animation.sample(seconds).unwrap().limb(id).twist);
    assert_eq!((animation.duration(), twists), (2.0, [0.0, 1.0, 2.0, 1.0, 0.0]));
}
