//! Keyframes: poses stored at moments, and the poses between them.

use crate::rig::{LimbPose, Pose, Pull, RootPose};
use serde::{Deserialize, Serialize};

/// A stored pose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    /// When.
    pub seconds: f32,
    /// What.
    pub pose: Pose,
}

/// An object's keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Animation {
    /// In order of time.
    pub keys: Vec<Key>,
    /// Whether the last key leads back to the first, taking the mean time between keys to do so.
    pub looped: bool,
}

impl Animation {
    /// The latest moment at which a key may be, in seconds.
    pub const LONGEST: f32 = 600.0;

    /// Stores `pose` at a moment, in place of any key that is there.
    pub fn set_key(&mut self, seconds: f32, pose: &Pose) {
        self.remove_key(seconds);
        let pose = Pose { wind: Default::default(), ..pose.clone() };
        self.keys.insert(self.keys.partition_point(|key| key.seconds < seconds), Key { seconds, pose });
    }

    /// The key at a moment, if there is one.
    pub fn key_at(&self, seconds: f32) -> Option<usize> {
        self.keys.iter().position(|key| (key.seconds - seconds).abs() < 1e-3)
    }

    /// Removes the key at a moment.
    pub fn remove_key(&mut self, seconds: f32) {
        if let Some(key) = self.key_at(seconds) {
            self.keys.remove(key);
        }
    }

    /// The time at which it ends, in seconds; zero with fewer than two keys.
    pub fn duration(&self) -> f32 {
        let [first, .., last] = &self.keys[..] else { return 0.0 };
        last.seconds
            + if self.looped { (last.seconds - first.seconds) / (self.keys.len() - 1) as f32 } else { 0.0 }
    }

    /// The pose at a moment. None if there are no keys.
    pub fn sample(&self, seconds: f32) -> Option<Pose> {
        let (first, duration) = (self.keys.first()?, self.duration());
        let seconds = if self.looped && duration > 0.0 { seconds.rem_euclid(duration) } else { seconds };
        let after = self.keys.partition_point(|key| key.seconds <= seconds);
        let from = &self.keys[after.saturating_sub(1)];
        let (end, to) = self.keys.get(after).map_or((duration, first), |key| (key.seconds, key));
        if seconds <= from.seconds || end <= from.seconds {
            return Some(from.pose.clone());
        }
        let share = (seconds - from.seconds) / (end - from.seconds);
        Some(blend(&from.pose, &to.pose, share * share * (3.0 - 2.0 * share)))
    }
}

fn blend(from: &Pose, to: &Pose, share: f32) -> Pose {
    let mut pose = Pose { root: blend_roots(from.root, to.root, share), ..Pose::default() };
    for &id in from.limbs.keys().chain(to.limbs.keys()) {
        let (a, b) = (from.limb(id), to.limb(id));
        let turn = |&joint: &usize| {
            (joint, glam::Quat::from_scaled_axis(a.turn_vector(joint).lerp(b.turn_vector(joint), share)))
        };
        let blended = LimbPose {
            scale: a.scale.lerp(b.scale, share),
            twist: a.twist + (b.twist - a.twist) * share,
            bend: a.bend.lerp(b.bend, share),
            turns: a.turns.keys().chain(b.turns.keys()).map(turn).collect(),
            rotate: a.rotate.lerp(b.rotate, share),
            shift: a.shift.lerp(b.shift, share),
        };
        pose.set_limb(id, blended);
    }
    // Pulls that both poses share blend; the others fade out and in.
    let mix = |a: Pull, b: Pull| Pull {
        by: a.by.lerp(b.by, share),
        rotation: a.rotation.lerp(b.rotation, share),
        factor: a.factor + (b.factor - a.factor) * share,
        ..a
    };
    let shared = from.pulls.iter().zip(&to.pulls).take_while(|(a, b)| (a.at, a.radius) == (b.at, b.radius));
    pose.pulls = shared.map(|(&a, &b)| mix(a, b)).collect();
    let count = pose.pulls.len();
    pose.pulls.extend(from.pulls[count..].iter().map(|&a| mix(a, Pull::new(a.at, a.radius))));
    pose.pulls.extend(to.pulls[count..].iter().map(|&b| mix(Pull::new(b.at, b.radius), b)));
    pose
}

/// A turn of up to half a circle takes the shortest way. A wider one was meant as it stands.
fn blend_roots(from: RootPose, to: RootPose, share: f32) -> RootPose {
    let [start, end] = [from, to].map(|root| glam::Quat::from_scaled_axis(root.rotation));
    let is_spin = from.rotation.length().max(to.rotation.length()) > std::f32::consts::PI;
    let rotation = if is_spin {
        from.rotation.lerp(to.rotation, share)
    } else {
        start.slerp(end, share).to_scaled_axis()
    };
    RootPose { rotation, shift: from.shift.lerp(to.shift, share) }
}

#[test]
fn a_loop_returns_to_its_first_key() {
    let id = crate::rig::LimbId(0);
    let mut twisted = Pose::default();
    twisted.set_limb(id, LimbPose { twist: 2.0, ..LimbPose::default() });
    let mut animation = Animation { keys: Vec::new(), looped: true };
    animation.set_key(1.0, &twisted);
    animation.set_key(0.0, &Pose::default());
    let twists = [0.0, 0.5, 1.0, 1.5, 2.0].map(|seconds| animation.sample(seconds).unwrap().limb(id).twist);
    assert_eq!((animation.duration(), twists), (2.0, [0.0, 1.0, 2.0, 1.0, 0.0]));
}
