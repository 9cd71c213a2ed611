//! A figure in cells, each with its depth under the skin; and runs, chords and sections through them.

use super::grid::{Fill, Grid};
use crate::mesh::Bounds;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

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
        let at = self.grid.place_of(point);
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
