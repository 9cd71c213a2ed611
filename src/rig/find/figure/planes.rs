//! The planes that might lie between a figure's sides.
//!
//! [`crate::mesh::Surface::symmetries`] is more exact, but takes longer than all the rest of the search,
//! and counts a cape for more than a trunk. Here a plane is tried by looking up cells.

use super::grid::{Fill, Grid};
use super::stance::snapped;
use crate::mesh::Plane;
use glam::Vec3;
use rayon::prelude::*;

const SAMPLES: usize = 1500;
/// The guesses round each axis, in half a circle.
const GUESSES: usize = 8;
/// The first step by which a plane is tilted, in radians, and how often that is halved.
const FIRST_TILT: f32 = 0.16;
const HALVINGS: i32 = 5;
/// A plane is shifted by this much for each radian that it is tilted.
const SHIFT_PER_TILT: f32 = 0.25;
/// Planes whose normals are within this cosine are one.
const PARALLEL: f32 = 0.97;
const MOST_PLANES: usize = 4;
/// A plane that is square to an axis is kept, unless a tilted one mirrors this much more of the solid.
const TILT_GAIN: f32 = 0.015;

#[derive(Clone, Copy)]
pub struct Mirror {
    pub plane: Plane,
    /// The share of the solid whose mirror image is in the solid.
    pub symmetry: f32,
}

/// Best first. Those across the axes, and across any `stated` left, are among them however ill they fit,
/// since a figure that is twisted in mid-stride has no true one.
pub fn mirrors(grid: &Grid, fills: &[Fill], stated: Option<Vec3>) -> Vec<Mirror> {
    let cells: Vec<usize> = (0..fills.len()).filter(|&cell| fills[cell] != Fill::Air).collect();
    // Steps of the golden ratio do not keep time with the rows.
    let pick = |nth: usize| cells.get(((nth as f64 * 0.618_033_988_7).fract() * cells.len() as f64) as usize);
    let samples: Vec<Vec3> = (0..SAMPLES).filter_map(pick).map(|&cell| grid.center_of(cell)).collect();
    let fitter = Fitter { grid, fills, samples: &samples };
    let centroid = samples.iter().sum::<Vec3>() / samples.len().max(1) as f32;
    let through_middle = |normal: Vec3| fitter.rated(Plane { point: centroid, normal });

    let squares: Vec<Vec3> = Vec3::AXES.into_iter().chain(stated).collect();
    let squares: Vec<Mirror> =
        squares.into_par_iter().map(|normal| fitter.fitted(through_middle(normal), 0.0)).collect();
    let guess = |nth: usize| {
        let (sin, cos) = ((nth / 3) as f32 * std::f32::consts::PI / GUESSES as f32).sin_cos();
        through_middle(Vec3::AXES[nth % 3] * cos + Vec3::AXES[(nth + 1) % 3] * sin)
    };
    let guesses = best_distinct((0..3 * GUESSES).map(guess).collect(), 0.85, 2 * MOST_PLANES);
    let mut tilted: Vec<Mirror> = guesses.into_par_iter().map(|guess| fitter.fitted(guess, 1.0)).collect();
    tilted.retain(|own| {
        let is_as_good =
            |square: &Mirror| square.is_parallel(own, PARALLEL) && square.symmetry + TILT_GAIN > own.symmetry;
        !squares.iter().any(is_as_good)
    });
    best_distinct([best_distinct(tilted, PARALLEL, MOST_PLANES), squares].concat(), 0.995, usize::MAX)
}

fn best_distinct(mut all: Vec<Mirror>, cosine: f32, most: usize) -> Vec<Mirror> {
    all.sort_by(|a, b| b.symmetry.total_cmp(&a.symmetry));
    let mut kept: Vec<Mirror> = Vec::new();
    for mirror in all {
        if kept.len() < most && !kept.iter().any(|other| other.is_parallel(&mirror, cosine)) {
            kept.push(mirror);
        }
    }
    kept
}

impl Mirror {
    fn is_parallel(&self, other: &Self, cosine: f32) -> bool {
        self.plane.normal.dot(other.plane.normal).abs() > cosine
    }
}

struct Fitter<'a> {
    grid: &'a Grid,
    fills: &'a [Fill],
    samples: &'a [Vec3],
}

impl Fitter<'_> {
    fn rated(&self, plane: Plane) -> Mirror {
        let is_mirrored = |&&sample: &&Vec3| {
            self.grid.number_at(plane.mirror(sample)).is_some_and(|cell| self.fills[cell] != Fill::Air)
        };
        Mirror { plane, symmetry: self.samples.iter().filter(is_mirrored).count() as f32 / SAMPLES as f32 }
    }

    /// Climbs by ever smaller steps. With a `tilting` of zero, it only shifts.
    fn fitted(&self, mut best: Mirror, tilting: f32) -> Mirror {
        for step in (0..=HALVINGS).map(|halvings| FIRST_TILT / 2f32.powi(halvings)) {
            loop {
                let Plane { point, normal } = best.plane;
                let (u, v) = normal.any_orthonormal_pair();
                let tilts = [u, -u, v, -v].into_iter().filter(|_| tilting > 0.0);
                let tilted =
                    tilts.map(|way| Plane { point, normal: (normal + way * step * tilting).normalize() });
                let shifted =
                    [step, -step].map(|by| Plane { point: point + normal * by * SHIFT_PER_TILT, normal });
                let offers = tilted.chain(shifted).map(|plane| self.rated(plane));
                match offers.max_by(|a, b| a.symmetry.total_cmp(&b.symmetry)) {
                    Some(offer) if offer.symmetry > best.symmetry => best = offer,
                    _ => break,
                }
            }
        }
        let Plane { point, normal } = best.plane;
        let normal = snapped(normal);
        // The cells tell its place only to within one of them. A symmetric model is in the middle of its box.
        let is_middle = normal.abs().max_element() == 1.0 && point.dot(normal).abs() < 0.5 * self.grid.cell;
        let point = if is_middle { point.reject_from_normalized(normal) } else { point };
        Mirror { plane: Plane { point, normal }, ..best }
    }
}
