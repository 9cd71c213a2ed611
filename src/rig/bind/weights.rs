//! A few bones and their weights, at one place.

use crate::rig::Bone;
use glam::{Mat3, Vec3, Vec4};

/// The most bones that move one vertex of a bound mesh. Game engines take as many.
pub const MOST_BONES: usize = 4;
/// Every weight is lowered by this much, so that faint ones go without leaving a step.
const FAINTEST: f32 = 0.002;

/// A number that varies over the surface: its gradient, and in the last place its value.
pub type Sloped = Vec4;

/// How a node or a point follows the bones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hold {
    pub weights: Weights,
    /// From it to its *anchor*, the place that gives it its arc length. All of a rigid thing has one anchor.
    pub to_anchor: Vec3,
}

/// The same, with how it changes over the surface.
#[derive(Clone, Copy)]
pub struct Sample {
    pub hold: Hold,
    pub weight_gradients: [Vec3; MOST_BONES],
    /// Column by column, those of the anchor's coordinates.
    pub anchor_gradients: Mat3,
}

/// Heaviest first, and summing to 1. Slots that are not needed have no weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    pub bones: [u32; MOST_BONES],
    pub weights: [f32; MOST_BONES],
}

impl Default for Weights {
    fn default() -> Self {
        Self::alone(Bone::ROOT)
    }
}

impl Weights {
    pub fn alone(bone: u32) -> Self {
        Self { bones: [bone; MOST_BONES], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// The heaviest of `all`, in which each bone comes once, and their gradients. It varies continuously with them.
    #[inline]
    pub fn heaviest(all: &mut [(u32, Sloped)]) -> (Self, [Vec3; MOST_BONES]) {
        all.sort_by(|a, b| b.1.w.total_cmp(&a.1.w));
        let first_left_out = all.get(MOST_BONES).map(|entry| entry.1).filter(|weight| weight.w > FAINTEST);
        let floor = first_left_out.unwrap_or(Vec4::W * FAINTEST);
        let kept = all
            .iter()
            .take(MOST_BONES)
            .take_while(|entry| entry.1.w > floor.w)
            .map(|&(bone, weight)| (bone, weight - floor));
        let total: Sloped = kept.clone().map(|(_, weight)| weight).sum();
        let mut weights = Self::alone(all.first().map_or(Bone::ROOT, |entry| entry.0));
        let mut gradients = [Vec3::ZERO; MOST_BONES];
        for (slot, (bone, weight)) in kept.enumerate() {
            let share = weight.w / total.w;
            weights.bones[slot] = bone;
            weights.weights[slot] = share;
            gradients[slot] = ((weight - total * share) / total.w).truncate();
        }
        (weights, gradients)
    }

    /// The heaviest of `all`, in which a bone may come many times.
    pub fn summed(all: impl IntoIterator<Item = (u32, f32)>) -> Self {
        let mut sums: Vec<(u32, Sloped)> = Vec::new();
        for (bone, weight) in all {
            match sums.iter_mut().find(|sum| sum.0 == bone) {
                Some(sum) => sum.1.w += weight,
                None => sums.push((bone, Vec4::W * weight)),
            }
        }
        let total = sums.iter().map(|sum| sum.1.w).sum::<f32>().max(f32::MIN_POSITIVE);
        sums.iter_mut().for_each(|sum| sum.1 /= total);
        Self::heaviest(&mut sums).0
    }

    /// The mean of `all`, each counting for as much as the number with it.
    pub fn mean(all: impl IntoIterator<Item = (Self, f32)>) -> Self {
        Self::summed(
            all.into_iter().flat_map(|(weights, share)| {
                weights.iter().map(move |(bone, weight)| (bone, weight * share))
            }),
        )
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (u32, f32)> + Clone {
        self.bones.into_iter().zip(self.weights).take_while(|entry| entry.1 > 0.0)
    }

    /// The weight that it gives to a bone.
    #[inline]
    pub fn of(&self, bone: u32) -> f32 {
        self.bones.iter().zip(self.weights).map(|(&own, weight)| if own == bone { weight } else { 0.0 }).sum()
    }
}
