//! A pose: a few numbers for each limb. Edits fold into it, so it does not grow as the user works.

use super::{LimbId, Wind};
use crate::Result;
use crate::error::bail;
use crate::rig::solve::reach;
use crate::rig::{PosedBones, Pull, Rig};
use glam::{Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How a rig stands. The default is the rest pose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// How the whole figure is moved.
    #[serde(default)]
    pub root: RootPose,
    /// The limbs that are not at rest.
    pub limbs: BTreeMap<LimbId, LimbPose>,
    /// Changes to the surface itself, made before any limb moves.
    pub pulls: Vec<Pull>,
    /// How much more than at rest the mesh has of each of the rig's morphs, by number.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub morphs: BTreeMap<usize, f32>,
    /// What sways the limbs of a plant.
    pub wind: Wind,
}

/// How the root bone stands, and with it everything. Vectors are in rest coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RootPose {
    /// The rotation vector about [`super::Armature::root`].
    pub rotation: Vec3,
    /// The translation that follows it.
    pub shift: Vec3,
}

impl RootPose {
    /// Adds `rotation` after the one that it has. Turns about one axis add up, so whole circles count.
    pub fn turn(&mut self, rotation: Vec3) {
        let sum = self.rotation + rotation;
        let is_about_one_axis = self.rotation.cross(rotation).length() <= 1e-6 * sum.length_squared();
        let composed = Quat::from_scaled_axis(rotation) * Quat::from_scaled_axis(self.rotation);
        self.rotation = if is_about_one_axis { sum } else { the_short_way(composed).to_scaled_axis() };
    }
}

/// The same rotation, as the quaternion that takes at most half a circle.
pub(crate) fn the_short_way(rotation: Quat) -> Quat {
    if rotation.w < 0.0 { -rotation } else { rotation }
}

/// How one limb stands. Its parts act in the order listed; vectors are in rest coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimbPose {
    /// Factors at the tip: across, across, along.
    pub scale: Vec3,
    /// Radians about the centre line at the tip.
    pub twist: f32,
    /// The rotation vector by which the centre line has curled at the tip.
    pub bend: Vec3,
    /// The rotation at each joint that is turned.
    pub turns: BTreeMap<usize, Quat>,
    /// What a file's own clip does at a joint besides turning it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub offsets: BTreeMap<usize, Offset>,
    /// The rotation vector about the root at the tip.
    pub rotate: Vec3,
    /// The translation at the tip.
    pub shift: Vec3,
}

impl Default for LimbPose {
    fn default() -> Self {
        let (twist, bend, turns, offsets, rotate, shift) = Default::default();
        Self { scale: Vec3::ONE, twist, bend, turns, offsets, rotate, shift }
    }
}

/// A joint's slide out of its place, and the stretch of all beyond it. It stretches, turns, and then slides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offset {
    /// In rest coordinates.
    pub slide: Vec3,
    /// About the joint, in rest coordinates.
    pub stretch: Mat3,
}

/// One change to one limb. Rotations are vectors: the axis times the angle in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// Multiplies the factors across, across and along.
    Scale(Vec3),
    /// Twists about the centre line, in radians.
    Twist(f32),
    /// Curls the whole limb, keeping its length.
    Bend(Vec3),
    /// Turns all beyond a joint about it.
    Turn {
        /// 0 is the root.
        joint: usize,
        /// How.
        rotation: Vec3,
    },
    /// Rotates about the root, by the weight.
    Rotate(Vec3),
    /// Translates by the weight.
    MoveBy(Vec3),
    /// Turns joints so that one of them comes as near as it can to a point.
    Reach {
        /// The joint that goes; by default the last.
        joint: Option<usize>,
        /// Its final position.
        to: Vec3,
        /// A point toward which the limb bows.
        pole: Option<Vec3>,
    },
    /// Translates by the weight, so that the tip ends at a point.
    MoveTo(Vec3),
}

impl Edit {
    /// Edits that name a final position must be solved after the limb's other edits.
    pub fn solving_order(&self) -> u8 {
        match self {
            Self::Reach { .. } => 1,
            Self::MoveTo(_) => 2,
            _ => 0,
        }
    }
}

impl Pose {
    /// Folds `edit` into the pose.
    pub fn apply(&mut self, rig: &Rig, limb: LimbId, edit: Edit) -> Result<()> {
        let Some(index) = rig.index_of(limb) else { bail!("there is no such limb") };
        let tip = rig.limbs[index].joints.len() - 1;
        let mut posed = self.limb(limb);
        match edit {
            Edit::Scale(factors) => posed.scale *= factors,
            Edit::Twist(radians) => posed.twist += radians,
            Edit::Bend(rotation) => posed.bend += rotation,
            Edit::Turn { joint, .. } if joint >= tip => {
                bail!("joint {joint} cannot turn: joints 0 to {} can, and joint {tip} is the tip", tip - 1)
            }
            Edit::Turn { joint, rotation } => posed.turn(joint, Quat::from_scaled_axis(rotation)),
            Edit::Rotate(rotation) => posed.rotate += rotation,
            Edit::MoveBy(by) => posed.shift += by,
            Edit::Reach { joint: Some(joint), .. } if !(1..=tip).contains(&joint) => {
                bail!("joint {joint} cannot reach: joints 1 to {tip} can")
            }
            Edit::Reach { joint, to, pole } => {
                posed = reach::solve(rig, self, index, joint.unwrap_or(tip), to, pole)
            }
            Edit::MoveTo(to) => {
                let bones = PosedBones::new(rig, self);
                let miss = to - bones.joint(rig, index, tip).0;
                posed.shift += bones.carrier(rig, index).inverse().transform_vector3(miss);
            }
        }
        self.set_limb(limb, posed);
        Ok(())
    }

    /// Sets how much more of a morph there is than at rest.
    pub fn set_morph(&mut self, number: usize, amount: f32) {
        match amount == 0.0 {
            true => self.morphs.remove(&number),
            false => self.morphs.insert(number, amount),
        };
    }

    /// Whether nothing is posed. The wind may still blow.
    pub fn is_rest(&self) -> bool {
        self.root == RootPose::default()
            && self.limbs.is_empty()
            && self.pulls.is_empty()
            && self.morphs.is_empty()
    }

    /// How `limb` stands.
    pub fn limb(&self, limb: LimbId) -> LimbPose {
        self.limbs.get(&limb).cloned().unwrap_or_default()
    }

    /// Sets how `limb` stands. What is at rest is not stored, so equal poses compare equal.
    pub fn set_limb(&mut self, limb: LimbId, mut posed: LimbPose) {
        posed.turns.retain(|_, turn| turn.xyz().length() > 1e-7);
        posed.offsets.retain(|_, offset| *offset != Offset::default());
        if posed == LimbPose::default() {
            self.limbs.remove(&limb);
        } else {
            self.limbs.insert(limb, posed);
        }
    }
}

impl LimbPose {
    /// Whether it uses an op that curves or stretches the bones, where a turn leaves them straight.
    pub fn is_curved(&self) -> bool {
        self.scale != Vec3::ONE
            || self.twist != 0.0
            || [self.bend, self.rotate, self.shift] != [Vec3::ZERO; 3]
    }

    /// Adds `rotation` after the turn that `joint` already has.
    pub fn turn(&mut self, joint: usize, rotation: Quat) {
        let turn = self.turns.entry(joint).or_default();
        *turn = (rotation * *turn).normalize();
    }

    /// The turn at `joint` as a rotation vector, of up to a full circle.
    pub fn turn_vector(&self, joint: usize) -> Vec3 {
        let turn = self.turns.get(&joint).copied().unwrap_or_default();
        turn.xyz().normalize_or_zero() * 2.0 * turn.xyz().length().atan2(turn.w)
    }
}
