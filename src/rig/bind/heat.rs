//! From the bones' shares of the heat at a place to their weights there.
//!
//! Heat fades as an exponential, which is steep at a seam and never ends. But its logarithm is a distance,
//! and the potential of that is a ramp that is gentle in the middle and has ends.

use super::weights::{MOST_BONES, Sloped, Weights};
use crate::rig::potential;
use glam::{FloatExt, Vec3, Vec4};
use std::sync::LazyLock;

/// A ramp reaches this many of the lengths over which heat fades by a factor of e, to each side of its seam.
const REACH: f32 = 2.0;
/// Its ends are this much gentler than the potential's, so that no ring shows where it begins.
const EASING: f32 = 0.25;
/// The steps of the table from heat to weight.
const STEPS: usize = 512;

/// A bone with no more heat than this has no weight, where another has most of it.
pub fn coldest() -> f32 {
    0.5 * (-REACH).exp()
}

/// The weights that go with `heats`, and their gradients.
#[inline]
pub fn weights_from(heats: &mut [(u32, Sloped)]) -> (Weights, [Vec3; MOST_BONES]) {
    static TABLE: LazyLock<Vec<f32>> =
        LazyLock::new(|| (0..=STEPS).map(|step| weight_at(step as f32 / STEPS as f32)).collect());
    let table = &**TABLE;
    let warmest = heats
        .iter()
        .fold(Vec4::W * f32::MIN_POSITIVE, |most, entry| if entry.1.w > most.w { entry.1 } else { most });
    for (_, heat) in heats.iter_mut() {
        // Where many soft joints overlap, no bone has half of the heat; the warmest still counts as on its seam.
        if warmest.w < 0.5 {
            let ratio = heat.w / warmest.w;
            *heat = ((*heat - warmest * ratio) / warmest.w).with_w(ratio) * 0.5;
        }
        let at = heat.w.clamp(0.0, 1.0) * STEPS as f32;
        let step = (at as usize).min(STEPS - 1);
        let rise = table[step + 1] - table[step];
        *heat = (*heat * (rise * STEPS as f32)).with_w(table[step] + rise * (at - step as f32));
    }
    Weights::heaviest(heats)
}

/// The same with no gradients.
pub fn weights_of(heats: Weights) -> Weights {
    weights_from(&mut std::array::from_fn::<_, MOST_BONES, _>(|slot| {
        (heats.bones[slot], Vec4::W * heats.weights[slot])
    }))
    .0
}

fn weight_at(heat: f32) -> f32 {
    let lengths_inside = if heat < 0.5 { (2.0 * heat).ln() } else { -(2.0 - 2.0 * heat).ln() };
    let t = f32::inverse_lerp(REACH, -REACH, lengths_inside).clamp(0.0, 1.0);
    potential(t - EASING * t * (1.0 - t) * (1.0 - 2.0 * t))
}
