//! What flesh does at a turned joint besides following the bones: it swells, and it creases.
//!
//! Both nudge a vertex before its bone carries it, so the weights stay as they are in every pose.
//! `shaders/deform.wgsl` is this file's twin.

use super::blend::Part;
use super::lanes::{Numbers, Vectors};
use crate::rig::Armature;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, prelude::*};
use glam::{Quat, Vec3};

/// The middle of a joint swells or slims by at most this share, to keep its volume.
const MOST_SWELLING: f32 = 0.1;
/// The linear share of the blend and the crease both take volume. A joint that is folded right back swells by this.
const FOLDED_SWELLING: f32 = 0.1;

/// Skin begins to crease where a turn brings it this many radii nearer to the other bone's, and does wholly at this.
const CREASE_BEGINS: f32 = 0.1;
const CREASE_IS_WHOLE: f32 = 0.8;
/// At the bottom of a crease, skin keeps this share of its length. Further out the two sides stay this many radii apart.
const CREASE_SQUASH: f32 = 0.5;
const CREASE_GAP: f32 = 0.12;
/// Skin rounds into the crease over this many radii.
const CREASE_ROUNDING: f32 = 0.25;
/// The step, in radii, over which the slope of a crease is measured.
const STEP: f32 = 0.01;

/// The flesh at one turned joint, in rest coordinates. `shaders/deform.wgsl` has the same layout.
///
/// A hinge's two sides meet on the plane that halves it. Taken back to rest, that plane has the normal
/// `across + inward` for the bone before the joint, and `across - inward` for the one after it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Flesh {
    center: Vec3,
    /// Four times the share by which the middle of the joint swells.
    swelling: f32,
    across: Vec3,
    radius: f32,
    inward: Vec3,
    /// The length of `across`.
    opening: f32,
}

impl Flesh {
    /// At a `joint` of the limb at `index`.
    pub fn new(armature: &Armature, index: usize, joint: usize, turn: Quat) -> Self {
        let limb = &armature.limbs[index];
        let added = turn.to_scaled_axis().dot(armature.bones[limb.bones.start + joint].lopsidedness);
        let joints = armature.center_line(index).0;
        let before = joints[joint.saturating_sub(1)].tangent();
        let joint = joints[joint];
        let swelling =
            (FOLDED_SWELLING * turn.xyz().length_squared() - added).clamp(-MOST_SWELLING, MOST_SWELLING);
        let normal_before = (before + turn * joint.tangent()).normalize_or(before.any_orthonormal_vector());
        let normal_after = turn.conjugate() * normal_before;
        let across = normal_before.midpoint(normal_after);
        Self {
            center: limb.root + joint.offset,
            swelling: 4.0 * swelling,
            across,
            radius: joint.radius,
            inward: normal_before - across,
            opening: across.length().max(1e-3),
        }
    }

    /// Swells the skin that the bone after the joint shares with those before it.
    #[inline(always)]
    pub fn swell<S: Simd>(&self, part: &mut Part<S>, give: Numbers<S>) {
        let patch = &mut part.patch;
        let from_center = patch.position - Vectors::splat(give.simd, self.center);
        let share = give * self.swelling;
        patch.position = from_center.mul_add(share, patch.position);
        // What stays behind falls as the weight rises, as far as the other bones are behind and not beyond.
        let falling = -share / (-part.weight + 1.0).max(give).max(1e-6);
        for (tangent, slope) in patch.tangents.iter_mut().zip(part.slopes) {
            *tangent = from_center.mul_add(slope * falling, *tangent * (share + 1.0));
        }
    }

    /// Keeps the inside of the hinge on its own side of the plane. `side` is 1 for the bone after the joint, else -1.
    #[inline(always)]
    pub fn crease<S: Simd>(&self, part: &mut Part<S>, strength: Numbers<S>, side: f32) {
        let patch = &mut part.patch;
        let simd = strength.simd;
        let from_center = patch.position - Vectors::splat(simd, self.center);
        let closing = from_center.dot(Vectors::splat(simd, self.inward / self.radius));
        if (strength.simd_gt(0.0) & closing.simd_gt(CREASE_BEGINS)).all_false() {
            return;
        }
        part.creased += strength * onset(closing);
        let along = from_center.dot(Vectors::splat(simd, self.across / self.radius));
        let push = self.push(along, closing, side);
        let slope = Vectors::splat(simd, self.across / STEP)
            * (self.push(along + STEP, closing, side) - push)
            + Vectors::splat(simd, self.inward / STEP) * (self.push(along, closing + STEP, side) - push);
        let normal = Vectors::splat(simd, self.across - self.inward * side) * strength;
        patch.position = normal.mul_add(push * self.radius, patch.position);
        for tangent in &mut patch.tangents {
            *tangent = normal.mul_add(slope.dot(*tangent), *tangent);
        }
    }

    /// How far to push skin that is `along` the limb from the joint, and which the turn is `closing` on the plane.
    /// All is in radii.
    #[inline(always)]
    fn push<S: Simd>(&self, along: Numbers<S>, closing: Numbers<S>, side: f32) -> Numbers<S> {
        let squashed = along.abs() * (CREASE_SQUASH / self.opening);
        let least = squashed * CREASE_GAP / (squashed + CREASE_GAP);
        let rigid = along.abs() - closing;
        let rounding = closing.clamp(CREASE_BEGINS, CREASE_ROUNDING);
        let overlap = (rounding - (rigid - least).abs()).max(0.0);
        let wanted = (rigid.max(least) + overlap * overlap / (rounding * 4.0)).copysign(along);
        (wanted - (along - closing * side)) * onset(closing)
    }
}

/// How fully skin creases, from 0 to 1.
#[inline(always)]
fn onset<S: Simd>(closing: Numbers<S>) -> Numbers<S> {
    let share = ((closing - CREASE_BEGINS) * (1.0 / (CREASE_IS_WHOLE - CREASE_BEGINS))).clamp(0.0, 1.0);
    share * share * (share * -2.0 + 3.0)
}
