//! The keys of the clip that is shown: setting, selecting, dragging, copying and easing them.

use super::Editor;
use crate::motion::{Animation, Ease, Key};
use crate::rig::{LimbId, Pose};
use std::sync::Arc;

/// Names a key: no two have the same moment and limb.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KeyPlace {
    /// When it is.
    pub seconds: f32,
    /// What it is for; see [`Key::limb`].
    pub limb: Option<LimbId>,
}

impl KeyPlace {
    /// That of a key.
    pub fn of(key: &Key) -> Self {
        Self { seconds: key.seconds, limb: key.limb }
    }

    fn names(self, key: &Key) -> bool {
        key.limb == self.limb && key.is_at(self.seconds)
    }
}

#[derive(Default)]
pub struct Keying {
    selected: Vec<KeyPlace>,
    /// With whether their clip has a base, over which a key means something else.
    copied: (Vec<Key>, bool),
    /// While keys are dragged, the clip and those keys as they were.
    dragged: Option<(Arc<Animation>, Vec<Key>)>,
}

impl Keying {
    pub fn deselect(&mut self) {
        self.selected.clear();
        self.dragged = None;
    }
}

impl Editor {
    /// The selected keys of the selected object's clip.
    pub fn selected_keys(&self) -> Vec<Key> {
        let keys = self.selected_object().into_iter().flat_map(|object| &object.animation.keys);
        keys.filter(|key| self.keying.selected.iter().any(|place| place.names(key))).cloned().collect()
    }

    /// Selects a key and goes to it. If it `adds`, the key joins the selection, or leaves it.
    pub fn select_key(&mut self, place: KeyPlace, adds: bool) {
        let mut selected = if adds { std::mem::take(&mut self.keying.selected) } else { Vec::new() };
        match selected.iter().position(|&other| other == place) {
            Some(known) => _ = selected.remove(known),
            None => selected.push(place),
        }
        self.scrub(place.seconds);
        self.keying.selected = selected;
    }

    /// The selected keys, or else those at the play head.
    pub fn keys_in_hand(&self) -> Vec<Key> {
        let selected = self.selected_keys();
        let keys = self.selected_object().into_iter().flat_map(|object| &object.animation.keys);
        let here = keys.filter(|key| key.is_at(self.timeline.seconds) && !self.timeline.playing);
        if selected.is_empty() { here.cloned().collect() } else { selected }
    }

    /// Moves the selected keys this far from where they were when the step began, or puts copies there. They never
    /// land on other keys, which would lose those.
    pub fn drag_keys(&mut self, by: f32, copies: bool) {
        let Some(now) = self.selected_object().map(|object| object.animation.clone()) else { return };
        let (clip, keys) = self.keying.dragged.clone().unwrap_or_else(|| (now, self.selected_keys()));
        let (Some(first), Some(last)) = (keys.first(), keys.last()) else { return };
        let by = by.clamp(-first.seconds, Animation::LONGEST - last.seconds);
        let mut changed = Animation::clone(&clip);
        changed.keys.retain(|key| copies || !keys.contains(key));
        let moved: Vec<Key> =
            keys.iter().map(|key| Key { seconds: key.seconds + by, ..key.clone() }).collect();
        let is_blocked = |key: &Key| changed.keys.iter().any(|other| key.replaces(other));
        if !moved.iter().any(is_blocked) {
            self.record_edits();
            self.history.begin(&self.scene, self.timeline.seconds);
            self.timeline.seconds = moved[0].seconds;
            self.put_keys(changed, moved);
        }
        self.keying.dragged = Some((clip, keys));
    }

    /// Makes `clip` with these keys the one that is shown, and selects them.
    fn put_keys(&mut self, mut clip: Animation, keys: Vec<Key>) {
        self.keying.selected = keys.iter().map(KeyPlace::of).collect();
        clip.insert_all(keys);
        self.change_clip(|now| *now = clip);
    }

    pub(super) fn end_key_drag(&mut self) {
        self.keying.dragged = None;
    }

    /// Sets how the motion goes on from the keys in hand.
    pub fn ease_keys(&mut self, ease: Ease) {
        let keys = self.keys_in_hand();
        self.change_clip(|clip| {
            clip.keys.iter_mut().filter(|key| keys.contains(key)).for_each(|key| key.ease = ease)
        });
    }

    pub(super) fn remove_keys(&mut self) {
        let keys = self.keys_in_hand();
        self.keying.deselect();
        self.change_clip(|clip| {
            clip.keys.retain(|key| !keys.contains(key));
            // With no name either it would be no clip, and could not be left.
            if clip.is_blank() {
                clip.name = clip.title().into();
            }
        });
    }

    pub(super) fn copy_keys(&mut self) {
        let has_base = self.selected_object().is_some_and(|object| object.animation.base.is_some());
        self.keying.copied = (self.keys_in_hand(), has_base);
    }

    pub(super) fn can_paste_keys(&self) -> bool {
        let (keys, had_base) = &self.keying.copied;
        let shown = self.selected_object().filter(|object| object.shown_clip().is_some());
        !keys.is_empty() && shown.is_some_and(|object| object.animation.base.is_some() == *had_base)
    }

    /// The first goes to the play head.
    pub(super) fn paste_keys(&mut self) {
        self.stop_playing();
        let Some(clip) = self.selected_object().map(|object| Animation::clone(&object.animation)) else {
            return;
        };
        let copied = &self.keying.copied.0;
        let moved = |key: &Key| Key {
            seconds: key.seconds - copied[0].seconds + self.timeline.seconds,
            ..key.clone()
        };
        self.put_keys(
            clip,
            copied.iter().map(moved).filter(|key| key.seconds <= Animation::LONGEST).collect(),
        );
    }

    /// Stores the pose here, in a new clip if none is shown. After a last key the play head goes on a second, ready
    /// for the next.
    pub(super) fn set_key(&mut self) {
        self.stop_playing();
        if self.selected_object().is_some_and(|object| object.shown_clip().is_none()) {
            self.add_empty_clip();
        }
        let seconds = self.timeline.seconds;
        let limb = self.selection.limb.filter(|_| self.keys_single_limbs);
        let mut is_at_end = false;
        self.change_object(|object| {
            let clip = Arc::make_mut(&mut object.animation);
            is_at_end = clip.base.is_none()
                && clip.keys.last().is_none_or(|last| last.seconds < seconds + Key::SLACK);
            // The first key of a clip says how everything else stands.
            match limb.filter(|_| clip.sample(seconds).is_some()) {
                Some(limb) => clip.set_limb_key(seconds, limb, &object.pose),
                None => clip.set_key(seconds, &object.pose),
            }
        });
        self.keying.deselect();
        self.timeline.seconds = (seconds + f32::from(is_at_end)).min(Animation::LONGEST);
    }

    /// Takes what this step has done to poses into the clips that are shown, so that scrubbing loses none of it.
    pub(super) fn record_edits(&mut self) {
        let Some(before) = self.history.before() else { return };
        let mut has_recorded = false;
        for object in self.scene.objects.iter_mut().filter(|object| object.shown_clip().is_some()) {
            let Some(old) = before.index_of(object.id).map(|index| &before.objects[index]) else { continue };
            // Over a base, pulls are the shape and no part of the motion.
            let pulls = if old.animation.base.is_some() { &old.pose.pulls } else { &object.pose.pulls };
            let is_posed =
                old.pose != Pose { wind: old.pose.wind, pulls: pulls.clone(), ..object.pose.clone() };
            if is_posed && old.animation == object.animation && old.skeleton == object.skeleton {
                let by_limb = self.keys_single_limbs && old.animation.sample(0.0).is_some();
                Arc::make_mut(&mut object.animation).record(
                    self.timeline.seconds,
                    &old.pose,
                    &object.pose,
                    by_limb,
                );
                has_recorded = true;
            }
        }
        if has_recorded {
            self.keying.selected.clear();
            self.catch_up(Default::default());
        }
    }
}
