//! One clip of a performer, as the places of its bones frame by frame, in a Y-up world.

use super::Motion;
use crate::Result;
use crate::error::bail;
use crate::motion::Animation;
use crate::motion::figure::{Placed, ROOT};
use crate::motion::own::Local;
use crate::motion::signal::mean;
use crate::rig::{Armature, Body, BodyKind, Role, Skeleton};
use glam::{DVec3, Quat, Vec3};
use rayon::prelude::*;

/// Frames a second. With fewer, a planted foot strays between two frames; more show nothing further.
const FRAME_RATES: [f32; 2] = [50.0, 125.0];
/// A clip is a loop if no bone ends turned by more than this from its start, in radians, nor the hips higher or
/// lower by this share of a leg's length.
const LOOP_TURN: f32 = 0.12;
const LOOP_RISE: f32 = 0.03;

pub struct Take<'a> {
    pub motion: &'a Motion,
    pub armature: &'a Armature,
    pub skeleton: &'a Skeleton,
    pub body: Body,
    /// The indices of its legs.
    pub legs: Vec<usize>,
    pub leg_length: f32,
    /// Two or more.
    pub count: usize,
    pub seconds_apart: f32,
    pub is_loop: bool,
    /// Frame by frame, each bone. A rotation takes the bone from its rest to the world.
    placed: Vec<Placed>,
    /// From the performer's axes at rest to those of a Y-up world in which it stands so.
    upright: Quat,
}

impl<'a> Take<'a> {
    pub fn new(motion: &'a Motion, body: Body, clip: usize) -> Result<Self> {
        let (follower, skeleton) = (&motion.follower, &motion.skeleton);
        let armature = &follower.armature;
        let Some(clip) = follower.tree.clips.get(clip) else { bail!("there is no clip number {clip}") };
        let duration = clip.duration();
        if duration > Animation::LONGEST {
            bail!("the clip lasts {duration} seconds, and the limit is {}", Animation::LONGEST);
        }
        let own = clip.steps().clamp(1, (duration * FRAME_RATES[1]) as usize + 1);
        let steps = own * ((duration * FRAME_RATES[0]) as usize).div_ceil(own).max(1);
        // A single pose becomes a second of standing so.
        let seconds_apart = if duration > 0.0 { duration / steps as f32 } else { 1.0 };
        let heads: Vec<DVec3> =
            (0..armature.bones.len()).map(|bone| armature.segment(bone).start.into()).collect();
        let frame = |frame: usize| {
            let motions = follower.motions(&follower.tree.sample(clip, frame as f32 * seconds_apart));
            motions.into_iter().zip(&heads).map(|(motion, &head)| Placed {
                head: motion.transform_point3(head).as_vec3(),
                rotation: Local::nearest(motion, DVec3::ONE).rotation.as_quat(),
            })
        };
        let placed: Vec<Placed> = (0..steps + 1).into_par_iter().flat_map_iter(frame).collect();
        if !placed
            .iter()
            .all(|placed| placed.head.length_squared().is_finite() && placed.rotation.is_finite())
        {
            bail!("the clip takes its bones beyond the range of numbers");
        }
        let is_leg = |&index: &usize| skeleton.role_of(armature.limbs[index].id).is_some_and(Role::is_leg);
        let legs: Vec<usize> = (0..armature.limbs.len()).filter(is_leg).collect();
        let mut take = Self {
            motion,
            armature,
            skeleton,
            body,
            leg_length: 0.0,
            legs,
            count: steps + 1,
            seconds_apart,
            is_loop: false,
            placed,
            upright: upright(body.up),
        };
        let lengths = take.legs.iter().map(|&leg| armature.center_line(leg).0[take.ankle(leg)].arc);
        take.leg_length = mean(lengths).unwrap_or(0.5 * take.trunk_length());
        let stand_up = upright(if motion.centroid.is_some() { body.up } else { take.world_up() });
        for placed in &mut take.placed {
            *placed = Placed { head: stand_up * placed.head, rotation: stand_up * placed.rotation };
        }
        take.is_loop = take.ends_as_it_starts();
        Ok(take)
    }

    pub fn frame(&self, frame: usize) -> &[Placed] {
        &self.placed[frame * self.armature.bones.len()..][..self.armature.bones.len()]
    }

    pub fn seconds_at(&self, frame: usize) -> f32 {
        frame as f32 * self.seconds_apart
    }

    /// The joint by which a leg is set down: its ankle, or its tip if it has no foot.
    pub fn ankle(&self, leg: usize) -> usize {
        self.body.kind.ankle(self.armature.limbs[leg].bones.len())
    }

    /// Where a joint is at rest, in the performer's own coordinates.
    pub fn rest(&self, index: usize, joint: usize) -> Vec3 {
        self.armature.limbs[index].root + self.armature.center_line(index).0[joint].offset
    }

    /// The height of that.
    pub fn rest_height(&self, index: usize, joint: usize) -> f32 {
        self.rest(index, joint).dot(self.body.up)
    }

    /// The height of the floor at rest.
    pub fn rest_floor(&self) -> f32 {
        let joints = self.legs.iter().flat_map(|&leg| self.armature.joint_places(leg));
        joints.map(|joint| joint.dot(self.body.up)).reduce(f32::min).unwrap_or(0.0)
    }

    /// Where a joint is in a frame.
    pub fn joint(&self, frame: usize, index: usize, joint: usize) -> Vec3 {
        let bones = &self.armature.limbs[index].bones;
        let nth = joint.min(bones.len() - 1);
        let placed = self.frame(frame)[bones.start + nth];
        placed.head + placed.rotation * (self.rest(index, joint) - self.rest(index, nth))
    }

    /// The place amid its hips and shoulders, or else its root.
    pub fn middle(&self, frame: usize) -> Vec3 {
        mean(self.legs.iter().map(|&leg| self.joint(frame, leg, 0))).unwrap_or(self.frame(frame)[ROOT].head)
    }

    /// The same at rest.
    pub fn rest_middle(&self) -> Vec3 {
        self.upright * mean(self.legs.iter().map(|&leg| self.rest(leg, 0))).unwrap_or(self.armature.root())
    }

    /// The height of that when it stands. A person may rest with legs spread or bent.
    pub fn standing_height(&self) -> f32 {
        let ankles = mean(self.legs.iter().map(|&leg| self.rest_height(leg, self.ankle(leg))));
        ankles
            .filter(|_| self.body.kind == BodyKind::Person)
            .map_or(self.rest_middle().y, |ankles| ankles + self.leg_length)
    }

    /// From its head to its tail.
    pub fn trunk_length(&self) -> f32 {
        super::matching::trunk_length(self.armature, self.skeleton)
    }

    /// A capture does not say which way is up, and its rest pose may be in other axes than its frames.
    fn world_up(&self) -> Vec3 {
        const LIKE_REST: f32 = 0.5;
        const ON_THE_FLOOR: f32 = 0.7;
        let frames = || (0..self.count).step_by(self.count / 200 + 1);
        let own_up =
            mean(frames().map(|frame| self.frame(frame)[ROOT].rotation * self.body.up)).unwrap_or_default();
        let merit = |up: &Vec3| {
            let tips =
                |frame| self.legs.iter().map(move |&leg| self.joint(frame, leg, self.ankle(leg)).dot(*up));
            let lowest = frames().flat_map(tips).fold(f32::MAX, f32::min) / self.leg_length;
            let hips =
                mean(frames().map(|frame| self.middle(frame).dot(*up))).unwrap_or(0.0) / self.leg_length;
            let is_on_floor = lowest.abs() < 0.3 && (0.1..1.5).contains(&hips);
            own_up.dot(*up)
                + LIKE_REST * f32::from(*up == self.body.up)
                + ON_THE_FLOOR * f32::from(is_on_floor)
        };
        [Vec3::Z, Vec3::Y, self.body.up]
            .into_iter()
            .max_by(|a, b| merit(a).total_cmp(&merit(b)))
            .unwrap_or(Vec3::Y)
    }

    fn ends_as_it_starts(&self) -> bool {
        let last = self.count - 1;
        let mut bones = self.frame(0).iter().zip(self.frame(last));
        bones.all(|(start, end)| start.rotation.angle_between(end.rotation) < LOOP_TURN)
            && (self.middle(0).y - self.middle(last).y).abs() < LOOP_RISE * self.leg_length
    }
}

/// The rotation that stands a world with this `up` on Y. A Z-up world's −Y comes to +Z, as its front should.
fn upright(up: Vec3) -> Quat {
    Quat::from_rotation_arc(up, Vec3::Y)
}
