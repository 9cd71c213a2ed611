//! A mesh and its bones while they are being bound, and what the steps ask of the two.

use super::proxy::Proxy;
use super::survey::Survey;
use super::weights::Weights;
use crate::mesh::{Segment, Surface};
use crate::rig::Armature;
use crate::rig::find::Thickness;

pub struct Figure<'a> {
    pub surface: &'a Surface,
    pub proxy: &'a Proxy,
    pub armature: Armature,
    /// One for each limb of the armature.
    pub surveys: Vec<Survey<'a>>,
    /// One for each bone of the armature. The root's has no length.
    pub segments: Vec<Segment>,
    /// The bone of each segment that the proxy was made for.
    pub bone_of_segment: Vec<u32>,
}

impl Figure<'_> {
    /// The bones that could own a node.
    pub fn bones_near(&self, node: u32) -> impl Iterator<Item = u32> + Clone {
        self.proxy.segments_near(node).iter().map(|&segment| self.bone_of_segment[segment as usize])
    }

    /// The index of a bone's limb, and its own number in that. None for the root.
    #[inline]
    pub fn place_of(&self, bone: u32) -> Option<(usize, usize)> {
        let limb = self.armature.bones[bone as usize].limb()?;
        Some((limb, bone as usize - self.armature.limbs[limb].bones.start))
    }

    /// Whether a bone hangs on the floor. Its skin is parted from the figure's, with nothing blended between.
    #[inline]
    pub fn is_fixed(&self, bone: u32) -> bool {
        self.armature.bones[bone as usize].limb().is_some_and(|limb| self.armature.limbs[limb].is_fixed)
    }

    /// The arc length of a bone's head on its limb.
    #[inline]
    pub fn head_arc(&self, bone: u32) -> f32 {
        self.place_of(bone).map_or(0.0, |(limb, nth)| self.armature.center_line(limb).0[nth].arc)
    }

    pub fn thickness_at_head(&self, bone: u32) -> Thickness {
        let of_limb = |(limb, _): (usize, usize)| self.surveys[limb].thickness_at(self.head_arc(bone));
        self.place_of(bone).map_or(Thickness { radius: 0.0, girth: 0.0 }, of_limb)
    }

    /// Whether `bone` is `ancestor`, or hangs on it however indirectly.
    #[inline]
    pub fn is_under(&self, mut bone: u32, ancestor: u32) -> bool {
        // A parent's number is always the lower.
        while bone > ancestor {
            bone = self.armature.bones[bone as usize].parent;
        }
        bone == ancestor
    }

    /// The bones whose joints lie on the way through the tree from `a` to `b`.
    pub fn joints_between(&self, mut a: u32, mut b: u32) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let deeper = match a.cmp(&b) {
                std::cmp::Ordering::Greater => &mut a,
                std::cmp::Ordering::Less => &mut b,
                std::cmp::Ordering::Equal => return None,
            };
            Some(std::mem::replace(deeper, self.armature.bones[*deeper as usize].parent))
        })
    }

    /// The share of a turn at the head of `bone` that something with these `weights` takes.
    #[inline]
    pub fn share_of_turn(&self, weights: Weights, bone: u32) -> f32 {
        weights.iter().filter(|&(other, _)| self.is_under(other, bone)).map(|(_, weight)| weight).sum()
    }
}
