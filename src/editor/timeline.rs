//! Playing and scrubbing. Neither is an edit, so neither is an undo step.

use super::Editor;
use crate::rig::{Pose, PosedBones, Wind};
use crate::scene::{Animation, Object};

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
            }
        }
    }

    /// Moves the play head, and poses every object that shows a clip as it is then.
    pub fn scrub(&mut self, seconds: f32) {
        self.end_step();
        let seconds = seconds.clamp(0.0, Animation::LONGEST);
        self.timeline = Timeline { seconds, playing: false, ..self.timeline };
        self.keying.deselect();
        self.scene.objects.iter_mut().for_each(|object| object.go_to(seconds));
        self.catch_up(Default::default());
    }

    /// Puts the play head where the selected object's clip is most like its pose. A file holds that pose and no moment,
    /// and the next edit would key it at the start.
    pub(super) fn find_play_head(&mut self) {
        const MOMENTS: usize = 600;
        self.timeline.seconds = 0.0;
        let (Some(object), Some(rig)) = (self.selected_object(), self.selected_rig()) else { return };
        if object.shown_clip().is_none() || object.pose_at(0.0) == object.pose {
            return;
        }
        let tips = |pose: &Pose| {
            let bones = PosedBones::new(rig, pose);
            let tip = |limb: usize| bones.joint(rig, limb, rig.limbs[limb].joints.len() - 1).0;
            (0..rig.limbs.len()).map(tip).chain([pose.root.shift]).collect::<Vec<_>>()
        };
        let shown = tips(&object.pose);
        let unlikeness = |seconds: f32| {
            let pose = object.pose_at(seconds);
            let apart: f32 = tips(&pose).iter().zip(&shown).map(|(a, b)| a.distance(*b)).sum();
            (if pose == object.pose { -1.0 } else { apart }, seconds)
        };
        let keyed = object.animation.keys.iter().map(|key| key.seconds).take(MOMENTS);
        let even = (0..=MOMENTS).map(|step| object.animation.duration() * step as f32 / MOMENTS as f32);
        let nearest = keyed.chain(even).map(unlikeness).min_by(|a, b| a.0.total_cmp(&b.0));
        self.timeline.seconds = nearest.map_or(0.0, |(_, seconds)| seconds);
    }

    /// When the clips that are shown end, in seconds.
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
        if self.keys_duration() == 0.0 {
            return self.play_clip(self.clip_to_start_with());
        }
        let seconds = if self.timeline.seconds < self.keys_duration() { self.timeline.seconds } else { 0.0 };
        self.timeline = Timeline { seconds, playing: true, ..self.timeline };
    }

    /// Of the selected object's clips that move, its idling or else the first. A list often starts with an attack.
    pub(super) fn clip_to_start_with(&self) -> Option<usize> {
        let moving = self.selected_object()?.clips().enumerate().filter(|(_, clip)| clip.duration() > 0.0);
        let idling = moving.clone().filter(|(_, clip)| clip.name.to_lowercase().contains("idle"));
        Some(idling.min_by_key(|(_, clip)| clip.name.len()).or(moving.clone().next())?.0)
    }
}
