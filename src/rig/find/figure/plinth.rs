//! The slab that a statue or a miniature stands on. Left in, it would join the feet into one.

use super::grid::{Fill, Grid};
use super::shape::Shape;
use crate::rig::{Area, LimbId, Region, RegionStart, Skeleton, Stroke};
use glam::Vec3;

/// A plinth takes at most this share of the height.
const TALLEST: f32 = 0.3;
/// Its area is at least this share of the figure's widest level, which two feet side by side are not.
const LEAST_AREA: f32 = 0.7;
/// Ankles have at most this share of its area, and the step down to them takes at most this share of the height.
const ANKLE_AREA: f32 = 0.3;
const STEP: f32 = 0.05;
/// Its underside is flat: within two cells it has this share of its area.
const FLAT: f32 = 0.5;
/// Above the ankles the figure grows again by this factor, as a nail or a mushroom's stalk does not.
const BODY_AREA: f32 = 2.0;

/// Its top may rise this many cells above the last level that is mostly its own.
const UNEVEN: f32 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct Plinth {
    pub up: Vec3,
    /// The middle of its top.
    pub top: Vec3,
    pub height: f32,
}

impl Plinth {
    /// Makes it a limb that hangs on the floor, so that it stays put when the figure moves.
    pub fn add_to(&self, skeleton: &mut Skeleton, shape: &Shape) {
        let joints = [0.2, -1.0].map(|heights| shape.to_model(self.top + self.up * heights * self.height));
        let (across, view) = self.up.any_orthonormal_pair();
        let corners = [(-1.0, 0.0), (1.0, 0.0), (1.0, -1.0), (-1.0, -1.0)];
        let outline =
            corners.map(|(aside, up)| shape.to_model(self.top + 2.0 * (across * aside + self.up * up)));
        let slab = Area::Outline { outline: outline.into(), view, eye: None };
        let id = skeleton.add_limb("base", joints.into());
        if let Some(base) = skeleton.limb_mut(id) {
            base.parent = Some(LimbId::FLOOR);
            base.region = Region { start: RegionStart::None, strokes: vec![Stroke::Add(slab)] };
        }
    }
}

/// Finds a plinth on any of the six sides, and takes it out of `fills`.
pub fn remove(grid: &Grid, fills: &mut [Fill]) -> Option<Plinth> {
    let cells: Vec<usize> = (0..fills.len()).filter(|&number| fills[number] != Fill::Air).collect();
    let mut areas = grid.counts.to_array().map(|count| vec![0.0; count as usize]);
    for at in cells.iter().map(|&number| grid.coordinates(number)) {
        (0..3).for_each(|axis| areas[axis][at[axis] as usize] += 1.0);
    }
    let on_side = |(axis, sign): (usize, f32)| {
        let mut levels: Vec<f32> = areas[axis].iter().copied().filter(|&area| area > 0.0).collect();
        if sign < 0.0 {
            levels.reverse();
        }
        Some((Vec3::AXES[axis] * sign, levels_of_plinth(&levels)?))
    };
    let sides = (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]);
    let (up, levels) = sides.filter_map(on_side).min_by_key(|&(_, levels)| levels)?;

    let height_of = |number: usize| grid.center_of(number).dot(up);
    let bottom = cells.iter().map(|&number| height_of(number)).fold(f32::MAX, f32::min);
    let height = (levels as f32 - 0.5) * grid.cell;
    let slab: Vec<usize> = cells.into_iter().filter(|&number| height_of(number) < bottom + height).collect();
    slab.iter().for_each(|&number| fills[number] = Fill::Air);
    let middle = slab.iter().map(|&number| grid.center_of(number)).sum::<Vec3>() / slab.len() as f32;
    Some(Plinth {
        up,
        top: middle.reject_from_normalized(up) + up * (bottom + height + UNEVEN * grid.cell),
        height,
    })
}

/// How many of the levels, whose areas are given from the bottom up, are a plinth's.
fn levels_of_plinth(areas: &[f32]) -> Option<usize> {
    let largest = |areas: &[f32]| areas.iter().copied().fold(0.0, f32::max);
    let tallest = (TALLEST * areas.len() as f32) as usize;
    let ankles = (2..tallest).find(|&level| areas[level] < ANKLE_AREA * largest(&areas[..level]))?;
    let area = largest(&areas[..ankles]);
    let body = largest(&areas[ankles..]);
    let step = ((STEP * areas.len() as f32) as usize).clamp(2, ankles);
    let is_plinth = area > LEAST_AREA * body
        && areas[ankles - step] > 2.0 * ANKLE_AREA * area
        && largest(&areas[..3]) > FLAT * area
        && body > BODY_AREA * areas[ankles + step];
    // An uneven top runs on for a level or two.
    let is_still_falling = |level: &usize| areas[level + 1] < 0.8 * areas[*level];
    is_plinth.then(|| ankles + (ankles..ankles + step).take_while(is_still_falling).count())
}
