//! A motion as evenly spaced frames.

use crate::rig::{LimbId, Pose, RootPose, the_short_way};
use glam::{Quat, Vec3};

/// The turns of some joints and the place of the root, frame by frame. There are two frames or more.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frames {
    /// From one frame to the next.
    pub(crate) seconds_apart: f32,
    /// The joints that turn, each by its limb and its number there. [`LimbId::ROOT`] names the root.
    pub(crate) joints: Vec<(LimbId, usize)>,
    /// Frame by frame, one for each of those.
    pub(crate) turns: Vec<Quat>,
    /// For each frame, the root's shift while the figure stays in place.
    pub(crate) shifts: Vec<Vec3>,
    /// For each frame, how far the figure has gone when it does not.
    pub(crate) travel: Vec<Vec3>,
}

// Sharing makes most comparisons of scenes one of addresses, which `Arc` does only for types that are `Eq`.
// Frames that are sound hold no NaN.
impl Eq for Frames {}

impl Frames {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.shifts.len()
    }

    /// From the first to the last, in seconds.
    pub fn duration(&self) -> f32 {
        self.seconds_apart * (self.count() - 1) as f32
    }

    /// How far the figure goes in that time if it travels.
    pub fn way(&self) -> Vec3 {
        self.travel[self.count() - 1] - self.travel[0]
    }

    /// The pose at a moment. Before the first frame and after the last, those hold.
    pub fn sample(&self, seconds: f32, travels: bool) -> Pose {
        let at = (seconds / self.seconds_apart).clamp(0.0, (self.count() - 1) as f32);
        let frame = (at as usize).min(self.count() - 2);
        let share = at - frame as f32;
        let between = |values: &[Vec3]| values[frame].lerp(values[frame + 1], share);
        let shift = between(&self.shifts) + if travels { between(&self.travel) } else { Vec3::ZERO };
        let mut pose = Pose { root: RootPose { shift, rotation: Vec3::ZERO }, ..Pose::default() };
        let (before, after) = self.turns[frame * self.joints.len()..].split_at(self.joints.len());
        for (&(limb, joint), (before, &after)) in self.joints.iter().zip(before.iter().zip(after)) {
            let turn = the_short_way(before.slerp(after, share).normalize());
            match limb {
                LimbId::ROOT => pose.root.rotation = turn.to_scaled_axis(),
                _ => _ = pose.limbs.entry(limb).or_default().turns.insert(joint, turn),
            }
        }
        pose
    }

    /// The same motion for a skeleton whose joints have other numbers. A joint that gets none stops turning.
    pub fn renumbered(&self, number: impl Fn(LimbId, usize) -> Option<usize>) -> Self {
        let numbers: Vec<Option<usize>> =
            self.joints.iter().map(|&(limb, joint)| number(limb, joint)).collect();
        let joints = self.joints.iter().zip(&numbers).filter_map(|(&(limb, _), &joint)| Some((limb, joint?)));
        let turns =
            self.turns.iter().zip(numbers.iter().cycle()).filter_map(|(&turn, joint)| joint.map(|_| turn));
        Self { joints: joints.collect(), turns: turns.collect(), ..self.clone() }
    }

    /// Whether its lists fit together and hold numbers, so that sampling it cannot go out of range.
    pub(crate) fn is_sound(&self) -> bool {
        self.count() > 1
            && self.seconds_apart > 0.0
            && self.travel.len() == self.count()
            && Some(self.turns.len()) == self.count().checked_mul(self.joints.len())
            && self.turns.iter().all(|turn| turn.is_normalized())
            && self.shifts.iter().chain(&self.travel).all(|place| place.is_finite())
    }
}
