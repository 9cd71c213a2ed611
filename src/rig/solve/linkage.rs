//! The bones as rigid links, which can be placed far more quickly than a pose can be worked out in full.

use crate::rig::armature::the_short_way;
use crate::rig::{Bone, Pose, PosedBones, Rig};
use glam::{Quat, Vec3};

pub const ROOT: usize = Bone::ROOT as usize;

/// All that a solve changes: the turn at each bone's head, and the root's place.
#[derive(Clone, PartialEq)]
pub struct State {
    pub turns: Vec<Quat>,
    pub shift: Vec3,
}

/// Where a bone is.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub head: Vec3,
    /// What the axis of its turn rides on, and that with the turn.
    pub riding: Quat,
    pub rotation: Quat,
}

/// A point that moves with a bone.
#[derive(Clone, Copy)]
pub struct Spot {
    pub bone: usize,
    /// From its head, as if it were not rotated.
    pub offset: Vec3,
}

impl Spot {
    #[inline]
    pub fn place(&self, frames: &[Frame]) -> Vec3 {
        frames[self.bone].head + frames[self.bone].rotation * self.offset
    }
}

#[derive(Clone)]
pub struct Link {
    /// None for the root, and for what hangs on the floor.
    pub parent: Option<usize>,
    /// Its head at rest.
    pub rest: Vec3,
    /// From its parent's head to its own, and what the curved ops rotate it by, as if the parent were not rotated.
    offset: Vec3,
    curving: Quat,
}

/// It holds whatever of a pose is not a turn as it is.
#[derive(Clone)]
pub struct Linkage {
    pub links: Vec<Link>,
    /// For each limb.
    tips: Vec<Spot>,
}

impl State {
    pub fn of(rig: &Rig, pose: &Pose) -> Self {
        let mut turns = vec![Quat::IDENTITY; rig.bones.len()];
        turns[ROOT] = Quat::from_scaled_axis(pose.root.rotation);
        for (limb, posed) in rig.limbs.iter().filter_map(|limb| Some((limb, pose.limbs.get(&limb.id)?))) {
            for (&joint, &turn) in posed.turns.range(..limb.bones.len()) {
                turns[limb.bones.start + joint] = turn;
            }
        }
        Self { turns, shift: pose.root.shift }
    }

    /// `pose` with these turns. Those that have not changed keep every bit.
    pub fn onto(&self, rig: &Rig, pose: &Pose) -> Pose {
        let before = Self::of(rig, pose);
        let has_changed = |bone: usize| !self.turns[bone].abs_diff_eq(before.turns[bone], 2e-6);
        let mut pose = pose.clone();
        pose.root.shift = self.shift;
        if has_changed(ROOT) {
            pose.root.rotation = the_short_way(self.turns[ROOT]).to_scaled_axis();
        }
        for limb in rig.limbs.iter().filter(|limb| limb.bones.clone().any(has_changed)) {
            let mut posed = pose.limb(limb.id);
            let changed = limb.bones.clone().filter(|&bone| has_changed(bone));
            posed
                .turns
                .extend(changed.map(|bone| (bone - limb.bones.start, the_short_way(self.turns[bone]))));
            pose.set_limb(limb.id, posed);
        }
        pose
    }
}

impl Linkage {
    /// The rig has limbs.
    pub fn new(rig: &Rig, pose: &Pose) -> Self {
        let bones = PosedBones::new(rig, pose);
        let state = State::of(rig, pose);
        let root = Link { parent: None, rest: rig.root(), offset: rig.root(), curving: Quat::IDENTITY };
        let mut frames = vec![Frame {
            head: rig.root() + state.shift,
            riding: Quat::IDENTITY,
            rotation: state.turns[ROOT],
        }];
        let mut linkage = Self { links: vec![root], tips: Vec::new() };
        for (index, limb) in rig.limbs.iter().enumerate() {
            for ((joint, bone), rest) in limb.bones.clone().enumerate().zip(rig.joint_places(index)) {
                let (head, riding) = bones.joint(rig, index, joint);
                let parent = rig.parent_of(bone);
                let above = parent.map_or(Frame::default(), |parent| frames[parent]);
                let back = above.rotation.conjugate();
                linkage.links.push(Link {
                    parent,
                    rest,
                    offset: back * (head - above.head),
                    curving: back * riding,
                });
                frames.push(Frame { head, riding, rotation: riding * state.turns[bone] });
            }
            let last = limb.bones.end - 1;
            let tip = bones.joint(rig, index, limb.bones.len()).0;
            linkage.tips.push(Spot {
                bone: last,
                offset: frames[last].rotation.conjugate() * (tip - frames[last].head),
            });
        }
        linkage
    }

    pub fn frames(&self, state: &State) -> Vec<Frame> {
        let mut frames: Vec<Frame> = Vec::with_capacity(self.links.len());
        for (link, &turn) in self.links.iter().zip(&state.turns) {
            let unhung =
                Frame { head: if frames.is_empty() { state.shift } else { Vec3::ZERO }, ..Frame::default() };
            let above = link.parent.map_or(unhung, |parent| frames[parent]);
            let riding = above.rotation * link.curving;
            frames.push(Frame {
                head: above.head + above.rotation * link.offset,
                riding,
                rotation: riding * turn,
            });
        }
        frames
    }

    /// A joint of the limb at `index`. It moves with the bone before it.
    pub fn joint(&self, rig: &Rig, index: usize, joint: usize) -> Spot {
        match rig.limbs[index].bones.clone().nth(joint).map(|bone| (bone, &self.links[bone])) {
            Some((_, &Link { parent: Some(parent), offset, .. })) => Spot { bone: parent, offset },
            Some((bone, _)) => Spot { bone, offset: Vec3::ZERO },
            None => self.tips[index],
        }
    }

    /// A point, given at rest, that moves with a bone.
    #[inline]
    pub fn spot(&self, bone: usize, rest: Vec3) -> Spot {
        Spot { bone, offset: rest - self.links[bone].rest }
    }

    /// A bone, and then all that it hangs on.
    #[inline]
    pub fn lineage(&self, bone: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(bone), |&bone| self.links[bone].parent)
    }
}
