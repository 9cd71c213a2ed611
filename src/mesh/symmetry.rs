//! The plane in which a model is most nearly its own mirror image.

use super::{Surface, corners};
use glam::Vec3;
use rayon::prelude::*;

const SAMPLES: usize = 300;
/// A plane fits about as well as the best if it misses by this factor more, and this share of the model's size.
const RIVAL_FACTOR: f32 = 2.0;
const RIVAL_SLACK: f32 = 0.002;

/// A plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Any point of it.
    pub point: Vec3,
    /// Its unit normal.
    pub normal: Vec3,
}

impl Plane {
    /// The mirror image of a point.
    pub fn mirror(self, point: Vec3) -> Vec3 {
        self.point + (point - self.point).reflect(self.normal)
    }
}

impl Surface {
    /// The best plane of symmetry.
    pub fn symmetry(&self) -> Plane {
        self.symmetries()[0]
    }

    /// The best plane, and then any that fit about as well. Real models stand askew and hold things in one hand, so
    /// several guesses are each refined against the surface, and the parts that have no twin count for little.
    pub fn symmetries(&self) -> Vec<Plane> {
        let samples = self.even_samples();
        let point = samples.iter().sum::<Vec3>() / samples.len().max(1) as f32;
        let diagonals = [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (Vec3::AXES[a], Vec3::AXES[b]));
        let guesses: Vec<Vec3> = diagonals.into_iter().flat_map(|(a, b)| [a, a + b, a - b]).collect();
        let refined = guesses.par_iter().map(|guess| {
            let start = (f32::INFINITY, Plane { point, normal: guess.normalize() });
            (0..12).fold(start, |(_, plane), _| self.refine(&samples, plane))
        });
        let mut refined: Vec<(f32, Plane)> = refined.collect();
        refined.sort_by(|a, b| a.0.total_cmp(&b.0));
        let worst = RIVAL_FACTOR * refined[0].0 + RIVAL_SLACK * self.size() * samples.len() as f32;
        refined.truncate(refined.partition_point(|rival| rival.0 <= worst).max(1));
        refined.into_iter().map(|(_, plane)| plane).collect()
    }

    /// How badly `plane` fits, and the plane between the samples and the nearest places to their images.
    fn refine(&self, samples: &[Vec3], plane: Plane) -> (f32, Plane) {
        let positions = &self.mesh.positions;
        let mut pairs: Vec<(f32, Vec3, Vec3)> = (samples.iter())
            .filter_map(|&from| {
                self.bvh
                    .nearest(positions, plane.mirror(from))
                    .map(|hit| (hit.distance, from, hit.on(positions)))
            })
            .collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs.truncate(pairs.len() * 4 / 5);
        let misfit = pairs.iter().map(|pair| pair.0).sum();
        let across: Vec3 = pairs.iter().map(|&(_, a, b)| (b - a) * plane.normal.dot(b - a)).sum();
        let middle = pairs.iter().map(|&(_, a, b)| a.midpoint(b)).sum::<Vec3>() / pairs.len().max(1) as f32;
        (misfit, Plane { point: middle, normal: across.normalize_or(plane.normal) })
    }

    /// Triangle centres, spread evenly by area.
    fn even_samples(&self) -> Vec<Vec3> {
        let step = self.mesh.area_and_volume().0 / SAMPLES as f64;
        let (mut samples, mut covered) = (Vec::new(), 0.0);
        for &triangle in &self.mesh.triangles {
            let [a, b, c] = corners(&self.mesh.positions, triangle);
            covered += (b - a).as_dvec3().cross((c - a).as_dvec3()).length() / 2.0;
            samples.resize(((covered / step) as usize).clamp(samples.len(), SAMPLES), (a + b + c) / 3.0);
        }
        samples
    }
}
