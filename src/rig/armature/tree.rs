//! The tree of bones: a root, and a bone for each segment of each limb.

use super::{CenterLine, Joint, LimbId};
use crate::mesh::Segment;
use foldhash::HashMap;
use glam::Vec3;
use std::ops::Range;
use std::sync::OnceLock;

/// Limbs and their bones, at rest.
#[derive(Clone, Debug, Default)]
pub struct Armature {
    /// Depth first, so that all that a limb carries follows it in one run.
    pub limbs: Vec<Limb>,
    /// The root, and then each limb's in turn. There are none if there are no limbs.
    pub bones: Vec<Bone>,
    /// The joints of all limbs.
    pub joints: Vec<Joint>,
    index_of: OnceLock<HashMap<LimbId, usize>>,
}

/// A rigid piece of a figure.
#[derive(Clone, Copy, Debug)]
pub struct Bone {
    /// The bone that it hangs on. The root names itself.
    pub parent: u32,
    /// A turn at its head by the rotation vector ω adds volume if the skin is off to one side of the joint.
    /// Slimming the middle of the ramp by the share ω · `lopsidedness` takes that out again.
    pub lopsidedness: Vec3,
    limb: u32,
}

impl Bone {
    /// The number of the root.
    pub const ROOT: u32 = 0;
    const NO_LIMB: u32 = u32::MAX;

    /// The index of its limb. The root has none.
    #[inline]
    pub fn limb(&self) -> Option<usize> {
        (self.limb != Self::NO_LIMB).then_some(self.limb as usize)
    }
}

/// A named chain of bones.
#[derive(Clone, Debug)]
pub struct Limb {
    /// Its identity, which outlasts binding anew.
    pub id: LimbId,
    /// The limb that carries it, unless the root does.
    pub parent: Option<usize>,
    /// What it rides on; the first is a bone of its parent. A clicked limb has one bone; a twig at a soft joint has two.
    pub seat: [Share; 2],
    /// Its first joint, at rest.
    pub root: Vec3,
    /// The arc length at which the weight of the curved ops starts to rise.
    pub rim: f32,
    /// Its part of [`Armature::joints`].
    pub joints: Range<usize>,
    /// Its part of [`Armature::bones`].
    pub bones: Range<usize>,
    /// The same, with the bones of all that it carries.
    pub carries: Range<usize>,
    /// A run of vertices that holds every one that it can move.
    pub moves: Range<usize>,
    /// How far a unit wind turns it, in radians.
    pub sway: f32,
    /// Whether it hangs on the floor, and so does not follow the root.
    pub is_fixed: bool,
}

/// A bone's part in moving something.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    /// Which bone.
    pub bone: u32,
    /// How much it counts.
    pub weight: f32,
    /// Where on the bone's limb the thing is, for the curved ops.
    pub arc: f32,
}

impl Share {
    /// A seat on one bone alone.
    pub fn alone(bone: u32, arc: f32) -> [Self; 2] {
        [Self { bone, weight: 1.0, arc }, Self::default()]
    }
}

impl Armature {
    /// Adds a limb through `points`, and returns it for its rim and sway to be set. Limbs come depth first.
    pub(crate) fn add_limb(
        &mut self,
        id: LimbId,
        points: &[Vec3],
        radius: impl Fn(usize) -> f32,
        seat: [Share; 2],
    ) -> &mut Limb {
        if self.bones.is_empty() {
            self.bones.push(Bone { parent: Bone::ROOT, lopsidedness: Vec3::ZERO, limb: Bone::NO_LIMB });
        }
        let index = self.limbs.len();
        let bones = self.bones.len()..self.bones.len() + points.len() - 1;
        let parents = std::iter::once(seat[0].bone).chain(bones.start as u32..bones.end as u32 - 1);
        self.bones.extend(parents.map(|parent| Bone {
            parent,
            lopsidedness: Vec3::ZERO,
            limb: index as u32,
        }));
        let first_joint = self.joints.len();
        self.joints.extend(Joint::chain(points, radius));

        let parent = self.bones[seat[0].bone as usize].limb();
        let mut ancestor = parent;
        while let Some(limb) = ancestor {
            self.limbs[limb].carries.end = bones.end;
            ancestor = self.limbs[limb].parent;
        }
        self.limbs.push(Limb {
            id,
            parent,
            seat,
            root: points[0],
            rim: 0.0,
            joints: first_joint..self.joints.len(),
            carries: bones.clone(),
            bones,
            moves: 0..0,
            sway: 0.0,
            is_fixed: false,
        });
        &mut self.limbs[index]
    }

    /// Sets [`Limb::moves`] from the run of vertices on which each bone has an influence.
    pub(crate) fn note_moved_vertices(&mut self, of_bones: &[Range<usize>]) {
        for index in (0..self.limbs.len()).rev() {
            let limb = &mut self.limbs[index];
            limb.moves = of_bones[limb.bones.clone()].iter().cloned().fold(limb.moves.clone(), spanning);
            let moves = limb.moves.clone();
            if let Some(parent) = limb.parent {
                self.limbs[parent].moves = spanning(self.limbs[parent].moves.clone(), moves);
            }
        }
    }

    /// The point about which the root bone turns: amid the limbs that hang on it, which on a figure is the pelvis.
    pub fn root(&self) -> Vec3 {
        let roots =
            || self.limbs.iter().filter(|limb| limb.parent.is_none() && !limb.is_fixed).map(|limb| limb.root);
        roots().sum::<Vec3>() / roots().count().max(1) as f32
    }

    /// The index of a limb.
    pub fn index_of(&self, id: LimbId) -> Option<usize> {
        let index_of = self.index_of.get_or_init(|| self.limbs.iter().map(|limb| limb.id).zip(0..).collect());
        index_of.get(&id).copied()
    }

    /// The number of the bone that starts at a joint. [`LimbId::ROOT`] names the root.
    pub fn bone_at(&self, limb: LimbId, joint: usize) -> Option<usize> {
        match limb {
            LimbId::ROOT => Some(Bone::ROOT as usize),
            _ => self.limbs[self.index_of(limb)?].bones.clone().nth(joint),
        }
    }

    /// A bone at rest, from its head to its tail. The root is a point.
    pub(crate) fn segment(&self, bone: usize) -> Segment {
        let Some(index) = self.bones[bone].limb() else {
            return Segment { start: self.root(), ..Segment::default() };
        };
        let limb = &self.limbs[index];
        let place =
            |next: usize| limb.root + self.center_line(index).0[bone - limb.bones.start + next].offset;
        Segment::new(place(0), place(1))
    }

    /// The bone that a bone hangs on. None for the root, and for what hangs on the floor.
    pub fn parent_of(&self, bone: usize) -> Option<usize> {
        let limb = &self.limbs[self.bones[bone].limb()?];
        Some(self.bones[bone].parent as usize).filter(|_| bone > limb.bones.start || !limb.is_fixed)
    }

    /// The centre line of the limb at `index`.
    #[inline]
    pub fn center_line(&self, index: usize) -> CenterLine<'_> {
        CenterLine(&self.joints[self.limbs[index].joints.clone()])
    }

    /// The name under which [`Self::center_line`] was released.
    #[deprecated = "use center_line"]
    pub fn spine(&self, index: usize) -> CenterLine<'_> {
        self.center_line(index)
    }

    /// The places of a limb's joints, root first.
    pub fn joint_places(&self, index: usize) -> impl Iterator<Item = Vec3> {
        self.center_line(index).0.iter().map(move |joint| self.limbs[index].root + joint.offset)
    }

    /// `share`, or the seat on the limb at `index` by which its bone is carried. None if that limb does not move it.
    pub fn traced_to(&self, index: usize, mut share: Share) -> Option<Share> {
        let limb = &self.limbs[index];
        while limb.carries.contains(&(share.bone as usize)) {
            if limb.bones.contains(&(share.bone as usize)) {
                return Some(share);
            }
            share = self.limbs[self.bones[share.bone as usize].limb()?].seat[0];
        }
        None
    }
}

/// The shortest run that holds both. An empty one counts for nothing.
pub(crate) fn spanning(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b,
        (_, true) => a,
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}
