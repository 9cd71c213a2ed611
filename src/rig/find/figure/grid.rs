//! A mesh as a grid of cells that are in it or out of it.
//!
//! Flooding from outside would leak in at every open collar, and winding cannot be trusted. So a cell is in
//! if skin hides it from all six directions, or from five if it is not in a mere nook.

use super::shape::Facet;
use crate::mesh::{Bounds, blend, sample_triangle};
use glam::{IVec3, Vec3};

/// Samples this many cells apart leave no gap for a row of cells to slip through.
const SAMPLE_SPACING: f32 = 0.6;
/// Empty cells on every side, so that each solid one has all its neighbours.
const MARGIN: i32 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Air,
    /// Skin that may lie buried in another shell, or the inside.
    Flesh,
    /// Skin that parts the flesh on its two sides, as where a hand rests on a hip.
    Wall,
    /// Air that is open to one side alone: between an animal's legs, or under a hollow plinth.
    Nook,
}

/// The numbers of the cells in a box.
#[derive(Clone, Copy)]
pub struct Grid {
    pub counts: IVec3,
    /// The width of a cell.
    pub cell: f32,
    /// The centre of the first.
    origin: Vec3,
}

impl Grid {
    /// It is centred on the box, so that a quarter turn of the model takes cells to cells.
    pub fn around(bounds: Bounds, cell: f32) -> Self {
        let half = ((bounds.max - bounds.min) / (2.0 * cell)).ceil().as_ivec3() + MARGIN;
        Self { counts: 2 * half + 1, cell, origin: bounds.center() - half.as_vec3() * cell }
    }

    pub fn len(&self) -> usize {
        self.counts.element_product() as usize
    }

    /// What a step along each axis adds to a cell's number.
    pub fn strides(&self) -> IVec3 {
        IVec3::new(1, self.counts.x, self.counts.x * self.counts.y)
    }

    pub fn coordinates(&self, number: usize) -> IVec3 {
        IVec3::splat(number as i32) / self.strides() % self.counts
    }

    pub fn center_of(&self, number: usize) -> Vec3 {
        self.origin + self.coordinates(number).as_vec3() * self.cell
    }

    /// A point in units of cells, from the centre of the first.
    #[inline]
    pub fn place_of(&self, point: Vec3) -> Vec3 {
        (point - self.origin) / self.cell
    }

    /// The cell that holds a point, unless that is in the outermost layer or beyond.
    #[inline]
    pub fn number_at(&self, point: Vec3) -> Option<usize> {
        self.number_of((self.place_of(point) + 0.5).as_ivec3())
    }

    #[inline]
    pub fn number_of(&self, at: IVec3) -> Option<usize> {
        (at.cmpgt(IVec3::ZERO) & at.cmplt(self.counts - 1)).all().then(|| at.dot(self.strides()) as usize)
    }

    /// From a cell to its 26 neighbours.
    pub fn offsets() -> impl Iterator<Item = IVec3> {
        (0..27).map(|nth| IVec3::new(nth % 3, nth / 3 % 3, nth / 9) - 1).filter(|&step| step != IVec3::ZERO)
    }

    /// What each of those adds to a cell's number, and its length.
    pub fn steps(&self) -> Vec<(isize, f32)> {
        Self::offsets()
            .map(|step| (step.dot(self.strides()) as isize, step.as_vec3().length() * self.cell))
            .collect()
    }

    /// The steps to the six neighbours that share a face.
    pub fn face_steps(&self) -> [isize; 6] {
        let [x, y, z] = self.strides().to_array().map(|stride| stride as isize);
        [x, -x, y, -y, z, -z]
    }

    /// The cells of each row along an axis.
    fn rows(&self, axis: usize) -> impl Iterator<Item = std::iter::StepBy<std::ops::Range<usize>>> {
        let [strides, counts] =
            [self.strides(), self.counts].map(|values| values.to_array().map(|v| v as usize));
        let [inner, outer] = [[1, 2], [0, 2], [0, 1]][axis];
        (0..counts[inner] * counts[outer]).map(move |row| {
            let first = row % counts[inner] * strides[inner] + row / counts[inner] * strides[outer];
            (first..first + counts[axis] * strides[axis]).step_by(strides[axis])
        })
    }

    /// The cells that `facets` pass through or enclose.
    pub fn fill(&self, facets: impl Iterator<Item = Facet>) -> Vec<Fill> {
        let mut fills = vec![Fill::Air; self.len()];
        for Facet { mut corners, is_wall } in facets {
            // From the corner across from its shortest edge, a sliver takes a line of samples and not a sheet of them.
            let opposite = |nth: usize| corners[(nth + 1) % 3].distance_squared(corners[(nth + 2) % 3]);
            let sharpest = Vec3::from([0, 1, 2].map(opposite)).min_position();
            corners.rotate_left(sharpest);
            sample_triangle(corners, SAMPLE_SPACING * self.cell, |weights| {
                if let Some(number) = self.number_at(blend(corners, weights))
                    && fills[number] != Fill::Wall
                {
                    fills[number] = if is_wall { Fill::Wall } else { Fill::Flesh };
                }
            });
        }
        let openings = self.openings(&fills);
        let is_nook = |number: usize| openings[number].count_ones() == 1;
        let mut is_in: Vec<bool> = openings.iter().map(|sides| sides.count_ones() <= 1).collect();
        // Under a hole, a cell has the inside all round it. In a nook between legs, it has open air beside it.
        let steps = self.face_steps();
        let is_across = |number: usize, way: usize| openings[number] >> (way / 2 * 2) & 0b11 == 0;
        let has_air_beside = |&number: &usize| {
            (0..6).any(|way| is_across(number, way) && !is_in[number.wrapping_add_signed(steps[way])])
        };
        let mut aired: Vec<usize> =
            (0..fills.len()).filter(|&number| is_nook(number)).filter(has_air_beside).collect();
        while let Some(number) = aired.pop() {
            if std::mem::take(&mut is_in[number]) {
                let beside = (0..6).map(|way| (number.wrapping_add_signed(steps[way]), way));
                aired.extend(
                    beside
                        .filter(|&(other, way)| is_nook(other) && is_across(other, way))
                        .map(|(other, _)| other),
                );
            }
        }
        for (number, fill) in fills.iter_mut().enumerate().filter(|(_, fill)| **fill == Fill::Air) {
            *fill = if is_in[number] {
                Fill::Flesh
            } else if is_nook(number) {
                Fill::Nook
            } else {
                Fill::Air
            };
        }
        fills
    }

    /// For each cell, a bit for each of the six directions from which no skin hides it.
    fn openings(&self, fills: &[Fill]) -> Vec<u8> {
        let mut openings = vec![0u8; fills.len()];
        let is_air = |number: &usize| fills[*number] == Fill::Air;
        for axis in 0..3 {
            for row in self.rows(axis) {
                row.clone().take_while(is_air).for_each(|number| openings[number] |= 1 << (2 * axis));
                row.rev().take_while(is_air).for_each(|number| openings[number] |= 2 << (2 * axis));
            }
        }
        openings
    }
}

/// Makes air of every nook.
pub fn air_nooks(fills: &mut [Fill]) {
    fills.iter_mut().filter(|fill| **fill == Fill::Nook).for_each(|fill| *fill = Fill::Air);
}
