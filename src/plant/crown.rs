//! How much sky each part of a crown sees, and in which direction.
//!
//! Leaves go into a coarse grid, and light is followed through it from above and from four sides.

use super::sketch::Sketch;
use crate::mesh::Bounds;
use glam::{UVec3, Vec3, Vec4};

const CELLS: usize = 16;

pub struct Crown {
    min: Vec3,
    cells_per_unit: Vec3,
    /// The sum of the directions that light comes from, and the share of it that arrives.
    light: Vec<Vec4>,
}

impl Crown {
    pub fn new(sketch: &Sketch, leaf_size: f32) -> Self {
        let places: Vec<Vec3> =
            sketch.tufts.iter().map(|tuft| sketch.node_at(tuft.foothold).position + tuft.offset).collect();
        let bounds: Bounds = places.iter().copied().chain([Vec3::ZERO]).collect();
        let cell = (bounds.max - bounds.min).max(Vec3::splat(0.1 * sketch.size)) / (CELLS - 1) as f32;
        let mut crown =
            Self { min: bounds.min, cells_per_unit: cell.recip(), light: vec![Vec4::ZERO; CELLS.pow(3)] };
        let mut areas = vec![0.0; CELLS.pow(3)];
        for (tuft, &place) in sketch.tufts.iter().zip(&places) {
            crown.around(place).for_each(|(at, weight)| {
                areas[at] += weight * 0.12 * tuft.count as f32 * (tuft.size * leaf_size).powi(2)
            });
        }
        for (axis, sign, share) in
            [(0, 1.0, 0.17), (0, -1.0, 0.17), (2, 1.0, 0.17), (2, -1.0, 0.17), (1, 1.0, 0.32)]
        {
            let (face, strides) = (cell.element_product() / cell[axis], [1, CELLS, CELLS * CELLS]);
            for line in 0..CELLS * CELLS {
                let (start, mut left) =
                    (line % CELLS * strides[(axis + 1) % 3] + line / CELLS * strides[(axis + 2) % 3], share);
                for step in 0..CELLS {
                    let at = start + strides[axis] * if sign > 0.0 { CELLS - 1 - step } else { step };
                    crown.light[at] += (Vec3::AXES[axis] * sign).extend(1.0) * left;
                    left /= 1.0 + areas[at] / face;
                }
            }
        }
        crown
    }

    /// The way out of the crown at `place`, and how open it is there, from 0 to 1.
    pub fn light_at(&self, place: Vec3) -> (Vec3, f32) {
        let light: Vec4 = self.around(place).map(|(at, weight)| self.light[at] * weight).sum();
        ((light.truncate() - Vec3::Y * 0.2 * light.w).normalize_or(Vec3::Y), light.w)
    }

    fn around(&self, place: Vec3) -> impl Iterator<Item = (usize, f32)> + use<> {
        let at =
            ((place - self.min) * self.cells_per_unit).max(Vec3::ZERO).min(Vec3::splat(CELLS as f32 - 1.001));
        let (cell, within) = (at.as_uvec3(), at - at.as_uvec3().as_vec3());
        (0..8).map(move |corner| {
            let step = UVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
            let UVec3 { x, y, z } = cell + step;
            (
                x as usize + CELLS * (y as usize + CELLS * z as usize),
                (1.0 - step.as_vec3() - within).element_product().abs(),
            )
        })
    }
}
