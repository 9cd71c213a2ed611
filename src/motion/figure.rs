//! A rig as something that stands and walks: its legs, their soles, and where its bones are for given turns.

use super::signal::mean;
use super::sole::Sole;
use crate::Result;
use crate::error::bail;
use crate::rig::{Armature, Body, Bone, LimbId, Pose, Puppet, Role, Side, Skeleton};
use glam::{Quat, Vec3};
use std::ops::Range;

pub const ROOT: usize = Bone::ROOT as usize;

/// Where a bone is.
#[derive(Clone, Copy, Default)]
pub struct Placed {
    pub head: Vec3,
    pub rotation: Quat,
}

pub struct Figure<'a> {
    pub puppet: &'a Puppet<'a>,
    pub armature: &'a Armature,
    pub skeleton: &'a Skeleton,
    pub body: Body,
    /// From its left, up and forward to the model's axes.
    pub axes: Quat,
    pub up: Vec3,
    pub floor: f32,
    pub legs: Vec<Leg>,
    pub standing: Pose,
    /// Each bone's head at rest.
    pub heads: Vec<Vec3>,
}

pub struct Leg {
    /// Among the armature's limbs.
    pub index: usize,
    pub side: Side,
    /// From the hip to the ankle.
    pub bones: Range<usize>,
    /// Each of those at rest, from its head to its tail.
    pub spans: Vec<Vec3>,
    /// For each, the axis about which the joint at its head folds.
    pub hinges: Vec<Vec3>,
    /// The joint that stays straight under a load, as a foreleg's knee does.
    pub stiff_joint: Option<usize>,
    /// The bone after the ankle, unless the leg ends there.
    pub foot: Option<usize>,
    pub sole: Sole,
    pub length: f32,
}

/// It fails unless the puppet is a whole figure.
pub fn body_of(puppet: &Puppet) -> Result<Body> {
    match puppet.skeleton().body {
        Some(body) if !puppet.rig().limbs.is_empty() => Ok(body),
        _ => bail!("it is not a whole figure"),
    }
}

impl<'a> Figure<'a> {
    /// It fails unless the puppet is a whole figure.
    pub fn new(puppet: &'a Puppet<'a>) -> Result<Self> {
        let (armature, skeleton): (&Armature, _) = (puppet.rig(), puppet.skeleton());
        let body = body_of(puppet)?;
        let mut figure = Self {
            puppet,
            armature,
            skeleton,
            body,
            axes: body.axes(),
            up: body.up.normalize(),
            floor: puppet.floor(),
            legs: Vec::new(),
            standing: puppet.standing(),
            heads: (0..armature.bones.len()).map(|bone| armature.segment(bone).start).collect(),
        };
        figure.legs = figure.limbs_that(Role::is_leg).filter_map(|index| figure.leg(index)).collect();
        let soles = figure.legs.iter().flat_map(|leg| &leg.sole.points).map(|point| point.dot(figure.up));
        figure.floor = soles.reduce(f32::min).unwrap_or(figure.floor);
        Ok(figure)
    }

    fn leg(&self, index: usize) -> Option<Leg> {
        let limb = &self.armature.limbs[index];
        let ankle = self.puppet.end_joint(limb.id)?;
        let joints: Vec<Vec3> = self.armature.joint_places(index).collect();
        let length = self.armature.center_line(index).0[ankle].arc;
        let foot = limb.bones.clone().nth(ankle);
        let lower_bones = [limb.bones.start + ankle - 1..limb.bones.end, limb.bones.end..limb.carries.end];
        let sole = Sole::new(self.puppet.rig(), &lower_bones, &joints[ankle..], length, self.up);
        let hinge =
            |joint: usize| self.puppet.hinge(limb.id, joint).map_or(self.axes * Vec3::X, |hinge| hinge.axis);
        Some(Leg {
            index,
            side: self.side(index),
            bones: limb.bones.start..limb.bones.start + ankle,
            spans: joints[..=ankle].windows(2).map(|pair| pair[1] - pair[0]).collect(),
            hinges: (0..ankle).map(hinge).collect(),
            stiff_joint: (self.role(index) == Some(Role::Foreleg) && ankle > 2).then(|| ankle - 1),
            foot,
            sole,
            length,
        })
    }

    /// The indices of the limbs with such a role.
    pub fn limbs_that(&self, has: impl Fn(Role) -> bool) -> impl Iterator<Item = usize> {
        (0..self.armature.limbs.len()).filter(move |&index| self.role(index).is_some_and(&has))
    }

    pub fn role(&self, index: usize) -> Option<Role> {
        self.puppet.role(self.armature.limbs[index].id)
    }

    pub fn side(&self, index: usize) -> Side {
        self.puppet.side(index)
    }

    /// How many legs on its side are ahead of the one with this index.
    pub fn rank_of_leg(&self, index: usize) -> usize {
        let ahead = |index: usize| {
            self.armature.joint_places(index).sum::<Vec3>().dot(self.body.forward)
                / self.armature.limbs[index].joints.len() as f32
        };
        self.legs.iter().filter(|leg| leg.side == self.side(index) && ahead(leg.index) > ahead(index)).count()
    }

    /// The mean length of its legs, or what stands for that.
    pub fn leg_length(&self) -> f32 {
        mean(self.legs.iter().map(|leg| leg.length)).unwrap_or(self.puppet.leg_length())
    }

    /// A bone, and then all that it hangs on.
    fn lineage(&self, bone: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(bone), |&bone| self.armature.parent_of(bone))
    }

    /// The turn at each bone's head in `pose`.
    pub fn turns_of(&self, pose: &Pose) -> Vec<Quat> {
        let mut turns = vec![Quat::IDENTITY; self.heads.len()];
        turns[ROOT] = Quat::from_scaled_axis(pose.root.rotation);
        for (&limb, posed) in &pose.limbs {
            for (&joint, &turn) in &posed.turns {
                self.armature.bone_at(limb, joint).into_iter().for_each(|bone| turns[bone] = turn);
            }
        }
        turns
    }

    /// The limb and the joint at a bone's head.
    pub fn joint_of(&self, bone: usize) -> (LimbId, usize) {
        let limb = self.armature.bones[bone].limb().map(|index| &self.armature.limbs[index]);
        limb.map_or((LimbId::ROOT, 0), |limb| (limb.id, bone - limb.bones.start))
    }

    /// Where one bone is.
    pub fn placed(&self, bone: usize, turns: &[Quat], shift: Vec3) -> Placed {
        let mut placed = Placed { head: self.heads[bone], rotation: Quat::IDENTITY };
        for above in self.lineage(bone) {
            placed.head = self.heads[above] + turns[above] * (placed.head - self.heads[above]);
            placed.rotation = turns[above] * placed.rotation;
        }
        Placed { head: placed.head + shift, rotation: placed.rotation.normalize() }
    }

    /// Where a leg's ankle is, with its foot's rotation.
    pub fn ankle(&self, leg: &Leg, turns: &[Quat], shift: Vec3) -> Placed {
        let shin = self.placed(leg.bones.end - 1, turns, shift);
        Placed {
            head: shin.head + shin.rotation * leg.spans[leg.spans.len() - 1],
            rotation: leg.foot.map_or(Quat::IDENTITY, |foot| shin.rotation * turns[foot]),
        }
    }

    /// The same as the figure stands, with its foot flat.
    pub fn standing_ankle(&self, leg: &Leg) -> Placed {
        self.ankle(leg, &self.turns_of(&self.standing), self.standing.root.shift)
    }

    /// The place amid its hips and shoulders, or else its root.
    pub fn middle(&self, turns: &[Quat], shift: Vec3) -> Vec3 {
        let hips = self.legs.iter().map(|leg| self.placed(leg.bones.start, turns, shift).head);
        mean(hips).unwrap_or(self.heads[ROOT] + shift)
    }
}
