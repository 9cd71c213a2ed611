//! How far a joint's hold spreads to either side of its seam, which is what makes a knee crisp, a shoulder
//! broad and a skull rigid. Each length is one over which heat fades by a factor of e.

use super::Figure;
use crate::mesh::{Segment, median};
use crate::rig::Bone;
use glam::Vec3;

/// The usual length, as a share of the skin's distance from its bone, and in lengths of the bone at least.
const USUAL: f32 = 0.75;
const LEAST_DISTANCE: f32 = 0.02;
/// A limb's last bone is a skull if it is this much stouter, this far along it, than the bone before.
const BULB: f32 = 1.2;
const BULB_AT: f32 = 0.35;
/// In a skull the length is this share of the bone's, but no less than this share of the usual one.
const SKULL_SHARE: f32 = 0.1;
const HARDEST: f32 = 0.15;
/// Outside of what a joint moves, the length is at most so many *levers*: distances from it to its seam.
/// They are for a hinge in its own limb, a hinge in any other, a base in the body, and a base in its holder.
const HINGE_LEVERS: f32 = 1.4;
const STRANGER_LEVERS: f32 = 0.3;
const BODY_LEVERS: f32 = 1.0;
const HOLDER_LEVERS: f32 = 0.78;
/// A base spills less into its holder where the limb is slim for its lever, by this power of the ratio.
const SLIMNESS_POWER: f32 = 0.3;
/// In skin that no limb holds, the length is at most this share of the limb's: a lone limb spares the body.
const BODY_SHARE: f32 = 0.13;

pub struct Fading<'a> {
    figure: &'a Figure<'a>,
    bone: u32,
    limb: usize,
    is_base: bool,
    is_skull: bool,
    lever: f32,
    softness: f32,
}

impl<'a> Fading<'a> {
    /// For the joint at the head of `bone`. The root has none.
    pub fn of(figure: &'a Figure<'a>, bone: u32, seam: &[u32]) -> Option<Self> {
        let (limb, nth) = figure.place_of(bone)?;
        let survey = &figure.surveys[limb];
        let head = figure.segments[bone as usize].start;
        let girth = |bone: u32| {
            survey
                .thickness_at(figure.head_arc(bone) + BULB_AT * figure.segments[bone as usize].length)
                .radius
        };
        let is_last = nth + 1 == figure.armature.limbs[limb].bones.len();
        let softness = survey.spec.softness[nth];
        Some(Self {
            figure,
            bone,
            limb,
            is_base: nth == 0,
            is_skull: is_last && (nth == 0 || girth(bone) > BULB * girth(bone - 1)),
            lever: median(seam.iter().map(|&node| figure.proxy.position(node).distance(head))).unwrap_or(0.0),
            // A sharper hinge than the root of its softness would be a few long triangles.
            softness: softness.max(softness.sqrt()),
        })
    }

    /// The length at skin that belongs to the bone `owner`.
    pub fn at(&self, position: Vec3, owner: u32) -> f32 {
        let nearest = if owner == Bone::ROOT { self.segment() } else { self.figure.segments[owner as usize] };
        let usual = USUAL * nearest.distance(position).max(LEAST_DISTANCE * self.segment().length);
        if self.figure.is_under(owner, self.bone) {
            self.softness * self.inside(usual)
        } else {
            // However soft a tail is, it does not wag the body.
            let softness = if self.is_base { self.softness.min(1.0) } else { self.softness };
            softness * usual.min(self.spill_into(owner))
        }
    }

    fn segment(&self) -> Segment {
        self.figure.segments[self.bone as usize]
    }

    fn inside(&self, usual: f32) -> f32 {
        if self.is_skull {
            (SKULL_SHARE * self.segment().length).clamp(HARDEST * usual, usual)
        } else {
            usual
        }
    }

    fn spill_into(&self, owner: u32) -> f32 {
        let armature = &self.figure.armature;
        if owner == Bone::ROOT {
            let levers = if self.is_base { BODY_LEVERS } else { STRANGER_LEVERS };
            (levers * self.lever).min(BODY_SHARE * armature.center_line(self.limb).length())
        } else if self.is_base {
            let stoutness = self.figure.thickness_at_head(self.bone).radius / self.lever;
            HOLDER_LEVERS * stoutness.powf(SLIMNESS_POWER) * self.lever
        } else if armature.limbs[self.limb].bones.contains(&(owner as usize)) {
            HINGE_LEVERS * self.lever
        } else {
            STRANGER_LEVERS * self.lever
        }
    }
}
