//! A mesh as a grid of cells that are in it or out of it, each with its depth under the skin.
//!
//! Flooding from outside would leak in at every open collar, and winding cannot be trusted. So a cell is in
//! if skin hides it from all six directions, or from five if it is not in a mere nook.

use super::shape::Facet;
use crate::mesh::{Bounds, blend, sample_triangle};
use glam::{IVec3, Vec3};
use rayon::prelude::*;

/// Samples this many cells apart leave no gap for a row of cells to slip through.
const SAMPLE_SPACING: f32 = 0.6;
/// The depth of a cell that the skin passes through, in cells.
const SKIN_DEPTH: f32 = 0.4;
/// What is less deep than this many cells is thin.
const THIN: f32 = 1.9;
/// The chords across a section.
const CHORDS: usize = 8;
/// What is thin is a sheet if it spreads this many cells to each side. It is followed for so many cells.
const SHEET: f32 = 4.0;
const SPREAD_CELLS: usize = 90;
/// The step along a ray, in cells.
const RUN_STEP: f32 = 0.7;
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

pub struct Solid {
    pub grid: Grid,
    pub fills: Vec<Fill>,
    /// Zero in the air.
    pub depths: Vec<f32>,
}

/// What lies around a point, across a direction.
pub struct Section {
    pub center: Vec3,
    /// Half of the shortest and of the longest chord.
    pub narrow: f32,
    pub wide: f32,
    /// The direction of the longest.
    pub breadth: Vec3,
}

impl Section {
    pub fn flatness(&self) -> f32 {
        self.wide / self.narrow
    }

    /// The radius of a round section that is as large.
    pub fn girth(&self) -> f32 {
        (self.wide * self.narrow).sqrt()
    }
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

    /// The cell that holds a point, unless that is in the outermost layer or beyond.
    #[inline]
    pub fn number_at(&self, point: Vec3) -> Option<usize> {
        self.number_of(((point - self.origin) / self.cell + 0.5).as_ivec3())
    }

    #[inline]
    pub fn number_of(&self, at: IVec3) -> Option<usize> {
        (at.cmpgt(IVec3::ZERO) & at.cmplt(self.counts - 1)).all().then(|| at.dot(self.strides()) as usize)
    }

    /// From a cell to its 26 neighbours.
    fn offsets() -> impl Iterator<Item = IVec3> {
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
        for Facet { corners, is_wall } in facets {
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

impl Solid {
    /// `fills` has no nooks left.
    pub fn new(grid: Grid, fills: Vec<Fill>) -> Self {
        let steps = grid.face_steps();
        let is_inner = |number: usize| {
            fills[number] == Fill::Flesh
                && steps.iter().all(|&step| fills[number.wrapping_add_signed(step)] != Fill::Air)
        };
        let mut squares: Vec<u32> = (0..fills.len())
            .into_par_iter()
            .map(|number| if is_inner(number) { 1 << 30 } else { 0 })
            .collect();
        // The exact distance transform, an axis at a time. Each search ends by the skin at the latest.
        for stride in grid.strides().to_array() {
            let nearest = |(number, &own): (usize, &u32)| {
                let mut best = own;
                let mut away = 1;
                while away * away < best {
                    let step = away as usize * stride as usize;
                    best = best.min(squares[number - step].min(squares[number + step]) + away * away);
                    away += 1;
                }
                best
            };
            squares = squares.par_iter().enumerate().map(nearest).collect();
        }
        let depth = |(&square, &fill): (&u32, &Fill)| match fill {
            Fill::Air => 0.0,
            _ => ((square as f32).sqrt() + SKIN_DEPTH) * grid.cell,
        };
        let depths = squares.par_iter().zip(&fills).map(depth).collect();
        Self { grid, fills, depths }
    }

    /// The numbers of the cells that are in it.
    pub fn cells(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.fills.len()).filter(|&number| self.fills[number] != Fill::Air)
    }

    /// The radius of the largest ball around `point` that is in it.
    pub fn depth(&self, point: Vec3) -> f32 {
        let at = (point - self.grid.origin) / self.grid.cell;
        let corner = |nth: i32| {
            let cell = at.floor().as_ivec3() + IVec3::new(nth & 1, nth >> 1 & 1, nth >> 2);
            let weight = (1.0 - (at - cell.as_vec3()).abs()).element_product();
            self.grid.number_of(cell).map_or(0.0, |number| weight * self.depths[number])
        };
        (0..8).map(corner).sum::<f32>().max(SKIN_DEPTH * self.grid.cell)
    }

    /// How far it is from `from` to the skin, in a unit direction. What is thin is all wall, and runs to the air.
    pub fn run(&self, from: Vec3, direction: Vec3) -> f32 {
        self.run_past(from, direction, self.is_thin(from))
    }

    /// The same to the outermost skin: through a trouser leg and into the shoe.
    pub fn run_to_air(&self, from: Vec3, direction: Vec3) -> f32 {
        self.run_past(from, direction, true)
    }

    fn is_thin(&self, point: Vec3) -> bool {
        self.grid.number_at(point).is_none_or(|number| self.depths[number] < THIN * self.grid.cell)
    }

    fn run_past(&self, from: Vec3, direction: Vec3, passes_walls: bool) -> f32 {
        let step = RUN_STEP * self.grid.cell;
        let ending = |steps: i32| {
            let distance = steps as f32 * step;
            // The skin lies about in the middle of its cells.
            match self
                .grid
                .number_at(from + direction * distance)
                .map_or(Fill::Air, |number| self.fills[number])
            {
                Fill::Air => Some(distance - 0.5 * (step + self.grid.cell)),
                Fill::Wall if !passes_walls => Some(distance + 0.5 * (self.grid.cell - step)),
                _ => None,
            }
        };
        let farthest = 2 * self.grid.counts.element_sum();
        (1..farthest).find_map(ending).unwrap_or(0.0).max(SKIN_DEPTH * self.grid.cell)
    }

    /// The middle of the chord through `point` in a unit direction, and half its length.
    pub fn chord(&self, point: Vec3, direction: Vec3) -> (Vec3, f32) {
        let [ahead, behind] = [direction, -direction].map(|way| self.run(point, way));
        (point + direction * (ahead - behind) / 2.0, ahead.midpoint(behind))
    }

    pub fn section(&self, point: Vec3, normal: Vec3) -> Section {
        let normal = normal.normalize_or(Vec3::Y);
        let turned =
            |direction: Vec3, angle: f32| direction * angle.cos() + normal.cross(direction) * angle.sin();
        let first = normal.any_orthonormal_vector();
        let spacing = std::f32::consts::PI / CHORDS as f32;
        let mut section = Section { center: point, narrow: f32::MAX, wide: 0.0, breadth: first };
        let take_in = |section: &mut Section, direction: Vec3| {
            let (middle, half) = self.chord(point, direction);
            section.narrow = section.narrow.min(half);
            if half > section.wide {
                (section.wide, section.breadth) = (half, direction);
            }
            middle - point
        };
        for nth in 0..CHORDS {
            let off_center = take_in(&mut section, turned(first, nth as f32 * spacing));
            section.center += off_center * (2.0 / CHORDS as f32);
        }
        // A chord has to lie very nearly in a wing to show its width.
        for share in [0.5, -0.5, 0.25, -0.25] {
            let direction = turned(section.breadth, share * spacing);
            take_in(&mut section, direction);
        }
        if self.is_thin(point) {
            let spread = Some(self.spread(point, normal)).filter(|&spread| spread > SHEET * self.grid.cell);
            section.wide = section.wide.max(spread.unwrap_or(0.0));
        }
        section
    }

    /// Half the width of what is joined to `point` in a plane. No chord stays in a cape, which is thin and curved.
    fn spread(&self, point: Vec3, normal: Vec3) -> f32 {
        let Some(first) = self.grid.number_at(point) else { return 0.0 };
        let start = self.grid.coordinates(first);
        let mut found = vec![IVec3::ZERO];
        let mut next = 0;
        while let Some(&offset) = found.get(next).filter(|_| found.len() < SPREAD_CELLS) {
            next += 1;
            for other in Grid::offsets().map(|step| offset + step) {
                let is_solid = |number: usize| self.fills[number] != Fill::Air;
                if other.as_vec3().dot(normal).abs() < 0.75
                    && self.grid.number_of(start + other).is_some_and(is_solid)
                    && !found.contains(&other)
                {
                    found.push(other);
                }
            }
        }
        let around: Bounds = found.into_iter().map(IVec3::as_vec3).collect();
        0.4 * around.size() * self.grid.cell
    }
}
