//! A limb's motion along its length, as a table.
//!
//! A frame depends on the arc length alone, so on the CPU a limb with many vertices finds a few
//! hundred frames and lays parabolas through them. Each is checked, and where one strays, as at a
//! corner, vertices get their own exact frames.

use super::{Posture, Rig};
use glam::{Mat3A, Vec3A};
use rayon::prelude::*;

/// With fewer vertices a table costs more than it saves.
const FEWEST_VERTICES: usize = 6000;
/// How far a parabola may stray, as a share of the model's size.
const TOLERANCE: f32 = 2e-6;

/// The columns of an affine map.
type Columns = [Vec3A; 4];

pub struct Sections {
    start: f32,
    cells_per_arc: f32,
    /// The constant, linear and square terms. One more cell than there are steps holds the tip.
    cells: Vec<Option<[Columns; 3]>>,
}

#[inline]
fn applied([x, y, z, shift]: &Columns, point: Vec3A) -> Vec3A {
    *x * point.x + *y * point.y + *z * point.z + *shift
}

impl Sections {
    /// The table of the limb at `index`, if its `vertices` are worth one.
    pub fn new(posture: &Posture, rig: &Rig, index: usize, vertices: usize) -> Option<Self> {
        let (limb, spine) = (&posture.limbs[index], rig.spine(index));
        if vertices < FEWEST_VERTICES || limb.still_until >= limb.length {
            return None;
        }
        let (steps, size) = ((vertices / 128).clamp(192, 2048), rig.bounds().size());
        let cells_per_arc = steps as f32 / (limb.length - limb.still_until);
        let at = |cell: f32| {
            let map = posture
                .frame(limb, spine, limb.still_until + cell / cells_per_arc)
                .map(|frame| frame.affine())
                .unwrap_or_default();
            [map.x_axis, map.y_axis, map.z_axis, map.translation]
        };
        let cell = |nth: usize| {
            let [start, quarter, middle, end] = [0.0, 0.22, 0.5, 1.0].map(|share| at(nth as f32 + share));
            let square: Columns =
                std::array::from_fn(|i| 2.0 * ((start[i] - middle[i]) + (end[i] - middle[i])));
            let linear: Columns = std::array::from_fn(|i| end[i] - start[i] - square[i]);
            let [x, y, z, shift] = std::array::from_fn(|i| {
                (start[i] - quarter[i] + (linear[i] + square[i] * 0.22) * 0.22).length()
            });
            (x.max(y).max(z) + shift / size < TOLERANCE).then_some([start, linear, square])
        };
        Some(Self {
            start: limb.still_until,
            cells_per_arc,
            cells: (0..steps + 1).into_par_iter().with_min_len(64).map(cell).collect(),
        })
    }

    /// Where the section at `arc` takes `point`, how that changes with the arc length, and the axes there.
    #[inline]
    pub fn motion(&self, arc: f32, point: Vec3A) -> Option<(Vec3A, Vec3A, Mat3A)> {
        let at = ((arc - self.start) * self.cells_per_arc).min(self.cells.len() as f32 - 0.5);
        let ([constant, linear, square], share) =
            (self.cells[at as u32 as usize].as_ref()?, at - at as u32 as f32);
        let map: Columns = std::array::from_fn(|i| constant[i] + (linear[i] + square[i] * share) * share);
        let slope: Columns = std::array::from_fn(|i| linear[i] + square[i] * (2.0 * share));
        Some((
            applied(&map, point),
            applied(&slope, point) * self.cells_per_arc,
            Mat3A::from_cols(map[0], map[1], map[2]),
        ))
    }
}
