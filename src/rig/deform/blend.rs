//! Mixing what several bones do to a vertex. `shaders/deform.wgsl` is this file's twin.
//!
//! Mixing matrices shrinks a bent joint, and mixing dual quaternions (Kavan, Collins, Žára and O'Sullivan,
//! 2008) makes it bulge, so withy's own skins take some of each. About the vertex itself, a bone's dual part
//! is where it puts the vertex, times its quaternion; so translation and scale need no steps of their own.

use super::lanes::{Numbers, Quaternions, Vectors};
use crate::rig::Blend;
use fearless_simd::{Simd, prelude::*};

/// Vertices on their way, each with two tangents. Their cross product is a normal that stays true where
/// the surface stretches and shears.
#[derive(Clone, Copy)]
pub struct Patch<S: Simd> {
    pub position: Vectors<S>,
    pub tangents: [Vectors<S>; 2],
}

/// What one bone would do to a patch, and how much that counts.
#[derive(Clone, Copy)]
pub struct Part<S: Simd> {
    pub patch: Patch<S>,
    /// Its sign follows from its parent's, so that the two blend the short way round.
    pub rotation: Quaternions<S>,
    pub weight: Numbers<S>,
    /// How the weight changes along each tangent.
    pub slopes: [Numbers<S>; 2],
    /// How fully it lies in a crease, from 0 to 1. That mixes as matrices do, or it would open again.
    pub creased: Numbers<S>,
}

/// The mix of one or more `parts`, whose weights sum to 1. It uses up their rotations.
#[inline(always)]
pub fn blended<S: Simd>(parts: &mut [Part<S>], blend: Blend) -> Patch<S> {
    let first = parts[0].patch;
    if parts.len() == 1 {
        return first;
    }
    let simd = first.position.x.simd;
    let zero = Vectors::splat(simd, glam::Vec3::ZERO);
    let mut mean = Quaternions { vector: zero, w: zero.x };
    let mut roundness = Numbers::splat(simd, blend.roundness());
    for part in &*parts {
        roundness -= part.creased * part.weight * blend.roundness();
        mean.vector = part.rotation.vector.mul_add(part.weight, mean.vector);
        mean.w = part.rotation.w.mul_add(part.weight, mean.w);
    }
    let scale = roundness / mean.length_squared().max(1e-6);
    let mean = Quaternions { vector: mean.vector * scale, w: mean.w * scale };

    // Dual quaternions come to a weighted mean too, of vectors that are each tilted by their bone's quaternion
    // over the mean one. With no tilt it is the mean of matrices.
    let mut offset = zero;
    for part in &mut *parts {
        part.rotation = part.rotation.over(mean);
        part.rotation.w += -roundness + 1.0;
        offset = part.rotation.tilt(part.patch.position - first.position).mul_add(part.weight, offset);
    }
    let mut mixed = Patch { position: first.position + offset, tangents: [zero; 2] };
    for part in &*parts {
        let apart = part.patch.position - mixed.position;
        for nth in 0..2 {
            let tangent = apart.mul_add(part.slopes[nth], part.patch.tangents[nth] * part.weight);
            mixed.tangents[nth] = mixed.tangents[nth] + part.rotation.tilt(tangent);
        }
    }
    mixed
}
