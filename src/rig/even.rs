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
    let mut arcs = vec![f32::NAN; surface.point_of.len()];
    skin.iter().for_each(|skin| arcs[skin.point as usize] = skin.arc);
    let highest = skin.iter().map(|skin| skin.arc).fold(0.0, f32::max);
    let slope_from = |level: f32| {
        let seed =
            |skin: &Projected| (skin.point, ((skin.arc - level).abs() + DOUBT * skin.retreat) / STEEPEST);
        surface.march(skin.iter().map(seed), f32::INFINITY, |point| !arcs[point as usize].is_nan())
    };
    let (under, over) = rayon::join(|| slope_from(0.0), || slope_from(highest));
    under.iter().for_each(|under| arcs[under.point as usize] = STEEPEST * under.distance);
    for over in over {
        let arc = &mut arcs[over.point as usize];
        *arc = arc.midpoint(highest - STEEPEST * over.distance);
    }
    arcs
}
