//! From each point's weights and anchor to the influences that the deformers read.

use super::Figure;
use super::transfer::Scratch;
use super::weights::{MOST_BONES, Sample, Sloped};
use crate::rig::potential::ramp;
use crate::rig::{Bone, Influence, Share, Skin};
use glam::{Vec3, Vec4};

/// A joint creases if its bones are this many radii long, and wholly from this on. A neck or a waist does not.
const STUBBY_RADII: f32 = 2.2;
const SLENDER_RADII: f32 = 3.2;
/// It creases less as its softness goes from 1 to this.
const CREASELESS_SOFTNESS: f32 = 2.0;
/// A crease fades from this share of a bone's length to its middle, which stays straight.
const CREASE_SHARE: f32 = 0.25;

/// What is asked of a bone at each vertex.
#[derive(Clone, Copy)]
struct Facts {
    limb: Option<usize>,
    head_arc: f32,
    /// How much of a hinge the joints at its head and its tail are, from 0 to 1.
    hinges: [f32; 2],
}

/// The skin that `sample` describes at each point.
pub fn skin(figure: &Figure, sample: impl Fn(u32, &mut Scratch) -> Sample + Sync) -> Skin {
    let facts = |bone: u32| Facts {
        limb: figure.armature.bones[bone as usize].limb(),
        head_arc: figure.head_arc(bone),
        hinges: [bone, bone + 1].map(|bone| hinge_at(figure, bone)),
    };
    let facts: Vec<Facts> = (0..figure.segments.len() as u32).map(facts).collect();
    Skin::new(figure.surface.point_of.len(), |scratch: &mut Scratch, vertex, list| {
        let point = figure.surface.point_of[vertex];
        let sample = sample(point, scratch);
        let is_still = sample.hold.weights.bones == [Bone::ROOT; MOST_BONES];
        let follows_still = list.last().is_some_and(|last| last.bone() == Bone::ROOT);
        if !(is_still && follows_still) {
            describe(figure, &facts, figure.surface.position(point), &sample, list);
        }
    })
}

#[inline]
fn describe(figure: &Figure, facts: &[Facts], position: Vec3, sample: &Sample, list: &mut Vec<Influence>) {
    let weights = sample.hold.weights;
    let count = weights.iter().count();
    let anchor = position + sample.hold.to_anchor;
    // How far along each bone the anchor is.
    let mut alongs = [Vec4::ZERO; MOST_BONES];
    for (along, &bone) in alongs.iter_mut().zip(&weights.bones[..count]) {
        let segment = &figure.segments[bone as usize];
        *along = (sample.anchor_gradients * segment.direction).extend(segment.along(anchor));
    }
    for slot in 0..count {
        let bone = weights.bones[slot];
        let own = &facts[bone as usize];
        // A limb's bones agree on one arc length, their mean, which so goes smoothly round a corner.
        let mut sum: Sloped = Vec4::ZERO;
        let mut total: Sloped = Vec4::ZERO;
        let mut give = 0.0;
        for (other, &other_bone) in weights.bones[..count].iter().enumerate() {
            let theirs = &facts[other_bone as usize];
            if theirs.limb == own.limb {
                let gradient = sample.weight_gradients[other].extend(0.0);
                let arc = alongs[other] + Vec4::W * theirs.head_arc;
                sum += arc * weights.weights[other] + gradient * arc.w;
                total += gradient.with_w(weights.weights[other]);
            }
            give += if figure.is_under(other_bone, bone) { 0.0 } else { weights.weights[other] };
        }
        let arc = sum.w / total.w;
        let share = Share { bone, weight: weights.weights[slot], arc };
        let influence =
            Influence::new(share, sample.weight_gradients[slot], ((sum - total * arc) / total.w).truncate());
        // What keeps its anchor wherever it is, is rigid.
        let suppleness = alongs[slot].truncate().length().min(1.0);
        let crease = own.crease_at(alongs[slot].w, figure.segments[bone as usize].length);
        list.push(influence.fleshed(suppleness * give, suppleness * crease));
    }
}

impl Facts {
    /// See [`Influence::crease`].
    #[inline]
    fn crease_at(&self, along: f32, length: f32) -> f32 {
        let (hinge, from_hinge) =
            if along < length / 2.0 { (self.hinges[0], along) } else { (-self.hinges[1], length - along) };
        if hinge == 0.0 { 0.0 } else { hinge * (1.0 - ramp(from_hinge / length, CREASE_SHARE, 0.5)) }
    }
}

/// How much of a hinge the joint at the head of `bone` is. There may be no such bone.
fn hinge_at(figure: &Figure, bone: u32) -> f32 {
    let is_bone = (bone as usize) < figure.segments.len();
    let Some((limb, nth)) = is_bone.then(|| figure.place_of(bone)).flatten().filter(|&(_, nth)| nth > 0)
    else {
        return 0.0;
    };
    let shorter = figure.segments[bone as usize].length.min(figure.segments[bone as usize - 1].length);
    let slenderness = ramp(shorter / figure.thickness_at_head(bone).radius, STUBBY_RADII, SLENDER_RADII);
    slenderness * (1.0 - ramp(figure.surveys[limb].spec.softness[nth], 1.0, CREASELESS_SOFTNESS))
}
