//! Playing, scrubbing and keying.

use super::Editor;
use crate::rig::{Pose, Wind};
use crate::scene::{Animation, Object};
use std::sync::Arc;

/// Where the play head is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Timeline {
    /// The moment among the keys.
    pub seconds: f32,
    /// Whether the keys are running.
    pub playing: bool,
    /// The moment for wind and particles, which run whether or not the keys do.
    pub(super) clock: f32,
}

impl Timeline {
    pub(super) fn pose_of(&self, object: &Object) -> Pose {
        let mut pose = if self.playing { object.pose_at(self.seconds) } else { object.pose.clone() };
        pose.wind.seconds = if pose.wind.strength > 0.0 { self.clock } else { 0.0 };
        pose
    }
}

impl Editor {
    /// The play head.
    pub fn timeline(&self) -> Timeline {
        self.timeline
    }

    /// Whether the picture changes as time goes by.
    pub fn is_animated(&self) -> bool {
        self.timeline.playing || self.stage.visible().any(|(object, _)| object.moves_by_itself())
    }

    /// Lets `seconds` go by. The wind holds its breath during a drag, so that the branch stays in hand.
    pub fn advance(&mut self, seconds: f32) {
        if self.is_animated() && !self.is_dragging() {
            self.timeline.clock = (self.timeline.clock + seconds) % Wind::PERIOD;
        }
        if self.timeline.playing {
            let (end, now) = (self.keys_duration(), self.timeline.seconds + seconds);
            let loops = end > 0.0 && self.scene.objects.iter().any(|object| object.animation.looped);
            self.timeline.seconds = if loops { now % end } else { now.min(end) };
            if !loops && now >= end {
                self.stop_playing();
                self.end_step();
            }
        }
    }

    /// Moves the play head, and poses every keyed object as it is then.
    pub fn scrub(&mut self, seconds: f32) {
        let seconds = seconds.clamp(0.0, Animation::LONGEST);
        self.timeline = Timeline { seconds, playing: false, ..self.timeline };
        self.change(|scene| {
            for object in &mut scene.objects {
                object.pose = Pose { wind: object.pose.wind, ..object.pose_at(seconds) };
            }
        });
    }

    /// When the last key or loop ends, in seconds.
    pub fn keys_duration(&self) -> f32 {
        self.scene.objects.iter().map(|object| object.animation.duration()).fold(0.0, f32::max)
    }

    pub(super) fn stop_playing(&mut self) {
        if self.timeline.playing {
            self.scrub(self.timeline.seconds);
        }
    }

    pub(super) fn toggle_playing(&mut self) {
        if self.timeline.playing {
            return self.stop_playing();
        }
        let seconds = if self.timeline.seconds < self.keys_duration() { self.timeline.seconds } else { 0.0 };
        self.timeline = Timeline { seconds, playing: true, ..self.timeline };
    }

    /// Stores the pose here. After a new last key the play head goes on a second, ready for the next.
    pub(super) fn set_key(&mut self) {
        self.stop_playing();
        let (seconds, mut is_new_end) = (self.timeline.seconds, false);
        self.change_object(|object| {
            is_new_end = object.animation.keys.last().is_none_or(|last| last.seconds < seconds);
            let animation = Arc::make_mut(&mut object.animation);
            animation.looped |= animation.keys.is_empty();
            animation.set_key(seconds, &object.pose);
        });
        self.timeline.seconds = (seconds + f32::from(is_new_end)).min(Animation::LONGEST);
    }
}
