//! Keys: poses stored at moments, and the poses between them.

use super::Animation;
use super::blend::{blend_limbs, blend_trunks};
use crate::rig::{LimbId, Pose};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A stored pose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    /// When.
    pub seconds: f32,
    /// What.
    pub pose: Pose,
    /// The one limb that it is for, or [`LimbId::ROOT`] with the pulls and morphs. With none, it is for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limb: Option<LimbId>,
    /// How the motion goes from it to the next.
    #[serde(default)]
    pub ease: Ease,
}

/// How a motion goes from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ease {
    /// It starts and ends slowly.
    #[default]
    Smooth,
    /// At one speed.
    Linear,
    /// It starts slowly.
    In,
    /// It ends slowly.
    Out,
    /// It stays, and then jumps.
    Hold,
}

impl Ease {
    /// The share of the way that is behind it at a share of the time.
    pub fn way(self, time: f32) -> f32 {
        match self {
            Self::Smooth => time * time * (3.0 - 2.0 * time),
            Self::Linear => time,
            Self::In => time * time,
            Self::Out => time * (2.0 - time),
            Self::Hold => time.floor(),
        }
    }
}

impl Key {
    /// Moments that are nearer than this, in seconds, are one.
    pub const SLACK: f32 = 1e-3;

    /// A key with as much of `pose` as it is for.
    pub fn new(seconds: f32, limb: Option<LimbId>, pose: &Pose) -> Self {
        let mut pose = Pose { wind: Default::default(), ..pose.clone() };
        pose.limbs.retain(|&id, _| limb.is_none_or(|limb| limb == id));
        if limb.is_some_and(|limb| limb != LimbId::ROOT) {
            pose = Pose { limbs: pose.limbs, ..Pose::default() };
        }
        Self { seconds, pose, limb, ease: Ease::default() }
    }

    /// Whether it would take the place of `other`. A key for all takes that of any at its moment.
    pub fn replaces(&self, other: &Self) -> bool {
        other.is_at(self.seconds) && (self.limb.is_none() || self.limb == other.limb)
    }

    /// Whether it is at this moment.
    pub fn is_at(&self, seconds: f32) -> bool {
        (self.seconds - seconds).abs() < Self::SLACK
    }
}

/// The two keys about a moment, and how far the motion has come from the one to the other.
struct Span<'a> {
    from: &'a Pose,
    to: &'a Pose,
    share: f32,
}

impl<'a> Span<'a> {
    /// Among the keys that are for `limb`. One that is for it alone goes before one for all.
    fn about(clip: &'a Animation, seconds: f32, limb: Option<LimbId>) -> Option<Self> {
        let is_for_it = |key: &&Key| key.limb.is_none() || key.limb == limb;
        let own = |key: &'a Key| {
            let start = clip.keys.partition_point(|other| other.seconds <= key.seconds - Key::SLACK);
            let mut beside = clip.keys[start..].iter().take_while(|other| other.is_at(key.seconds));
            beside.find(|other| other.limb == limb).unwrap_or(key)
        };
        let (earlier, later) = clip.keys.split_at(clip.keys.partition_point(|key| key.seconds <= seconds));
        let first = own(clip.keys.iter().find(is_for_it)?);
        let Some(from) = earlier.iter().rfind(is_for_it).map(own) else {
            // Over a base, a loop's keys run on round its end. Alone they wait for the first, as they always have.
            let last = own(clip.keys.iter().rfind(is_for_it)?);
            let from = if clip.looped && clip.base.is_some() { last } else { first };
            return Some(Self::between(
                from,
                first,
                [from.seconds - clip.duration(), first.seconds],
                seconds,
            ));
        };
        let (to, end) = match later.iter().find(is_for_it).map(own) {
            Some(next) => (next, next.seconds),
            None if !clip.looped => (from, from.seconds),
            None if clip.base.is_some() => (first, first.seconds + clip.duration()),
            None => (first, clip.duration()),
        };
        Some(Self::between(from, to, [from.seconds, end], seconds))
    }

    fn between(from: &'a Key, to: &'a Key, [start, end]: [f32; 2], seconds: f32) -> Self {
        let moves = end > start && !std::ptr::eq(from, to);
        let share =
            if moves { from.ease.way(((seconds - start) / (end - start)).clamp(0.0, 1.0)) } else { 0.0 };
        Self { from: &from.pose, to: &to.pose, share }
    }
}

/// What a clip's keys alone give at a moment. None if it has none.
pub fn sample(clip: &Animation, seconds: f32) -> Option<Pose> {
    clip.keys.first()?;
    let trunk = Span::about(clip, seconds, Some(LimbId::ROOT));
    let mut pose = trunk.map_or_else(Pose::default, |span| blend_trunks(span.from, span.to, span.share));
    let mut put = |limb: LimbId, span: &Span| {
        pose.set_limb(limb, blend_limbs(span.from.limb(limb), span.to.limb(limb), span.share))
    };
    if let Some(span) = Span::about(clip, seconds, None) {
        span.from.limbs.keys().chain(span.to.limbs.keys()).for_each(|&limb| put(limb, &span));
    }
    let keyed_alone: BTreeSet<LimbId> = clip.keys.iter().filter_map(|key| key.limb).collect();
    for limb in keyed_alone.into_iter().filter(|&limb| limb != LimbId::ROOT) {
        put(limb, &Span::about(clip, seconds, Some(limb))?);
    }
    Some(pose)
}
