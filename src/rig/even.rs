//! Evening out a limb's arc lengths, since skin stretches most where they change fastest.
//!
//! Projection onto the spine crowds them into the inner side of a corner, and runs them backward
//! along a horn. Each becomes the mean of the highest gentle slope under them all and the lowest one
//! over them all (McShane and Whitney's extensions), so what was gentle already stays as it was.

use crate::mesh::Surface;

/// Arc length changes at most this much faster than distance over the surface.
const STEEPEST: f32 = 1.25;
/// A point's arc length may be wrong by this many times its retreat. That outruns [`STEEPEST`], so
/// a horn takes the arc length at its base and moves in one piece.
const DOUBT: f32 = 4.0;

/// A point of the limb's own surface.
pub struct Projected {
    pub point: u32,
    pub arc: f32,
    /// Distance over the surface from the region's edge.
    pub depth: f32,
    /// How far the skin has run back toward the root on its way here.
    pub retreat: f32,
}

/// The even arc length of each of `skin`'s points, among NaNs for the rest of the mesh.
pub fn even_out(surface: &Surface, skin: &[Projected]) -> Vec<f32> {
    let highest = skin.iter().map(|skin| skin.arc).fold(0.0, f32::max);
    // In these units the steepest slope is 1, so lowering heights to it is a march.
    let gentle_from = |level: f32| {
        let mut heights = vec![f32::NAN; surface.point_of.len()];
        skin.iter().for_each(|skin| {
            heights[skin.point as usize] = ((skin.arc - level).abs() + DOUBT * skin.retreat) / STEEPEST
        });
        // No edge need run straight up a slope, so those that are nearly too steep count.
        let is_by_a_cliff = |&(point, height): &(u32, f32)| {
            let position = surface.position(point);
            surface.neighbours(point).any(|n| {
                (heights[n as usize] - height).powi(2) > 0.75 * position.distance_squared(surface.position(n))
            })
        };
        let seeds = skin.iter().map(|skin| (skin.point, heights[skin.point as usize])).filter(is_by_a_cliff);
        let lowered = surface.march_below(seeds, f32::INFINITY, |point| heights[point as usize]);
        lowered.iter().for_each(|lowered| heights[lowered.point as usize] = lowered.distance);
        heights
    };
    let (mut arcs, over) = rayon::join(|| gentle_from(0.0), || gentle_from(highest));
    for at in skin.iter().map(|skin| skin.point as usize) {
        arcs[at] = (STEEPEST * arcs[at]).midpoint(highest - STEEPEST * over[at]);
    }
    arcs
}
