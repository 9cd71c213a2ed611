//! Space cut into cells that are small where a bone is near.
//!
//! Skin is about as far from its bone as the limb is thick, so a finger and a belly get as many cells
//! around them, and the count follows the skeleton rather than the mesh.

use crate::mesh::{Bounds, Segment, Surface};
use glam::Vec3;

/// A cell's width, as a share of its distance from the nearest bone.
const WIDTH_PER_DISTANCE: f32 = 0.33;
/// Further than this many such distances from a joint little happens, and cells widen by up to this factor.
const JOINT_DISTANCES: f32 = 1.5;
const MOST_WIDENING: f32 = 1.6;
/// The narrowest cell, as a share of the nearest bone's length. Joints may be clicked right on the skin.
const NARROWEST: f32 = 0.02;
/// The widest cell, as a share of the model's size.
const WIDEST: f32 = 0.025;
/// A bone may own what is up to this many times as far from it as from the nearest one.
const RIVALRY: f32 = 3.0;
/// With fewer points than this, a split is not worth another thread.
const SERIAL_POINTS: usize = 4096;

/// A point, with its position at hand.
#[derive(Clone, Copy)]
pub struct Member {
    pub position: Vec3,
    pub point: u32,
}

pub struct Cell {
    /// How many members it has.
    pub count: usize,
    /// The width that is wanted here.
    pub width: f32,
    /// The segments that could own what is in it.
    pub segments: Vec<u32>,
}

/// The cells that hold any of the surface's points, and those points, cell by cell.
pub fn cut(surface: &Surface, segments: &[Segment]) -> (Vec<Cell>, Vec<Member>) {
    let mut members: Vec<Member> =
        surface.points().map(|point| Member { position: surface.position(point), point }).collect();
    let bounds = surface.bvh.bounds();
    let side = (bounds.max - bounds.min).max_element();
    // Off centre, so that the vertices of a regular mesh do not lie on the walls, where rounding would decide.
    let min = bounds.min - side * Vec3::new(0.013_717, 0.029_371, 0.021_133);
    let all: Vec<u32> = (0..segments.len() as u32).collect();
    let splitter = Splitter { segments, widest: WIDEST * surface.size() };
    let mut cells = Vec::new();
    splitter.split(Bounds { min, max: min + 1.05 * side }, 0, &mut members, &all, &mut cells);
    (cells, members)
}

struct Splitter<'a> {
    segments: &'a [Segment],
    widest: f32,
}

impl Splitter<'_> {
    fn split(
        &self,
        bounds: Bounds,
        axis: usize,
        members: &mut [Member],
        rivals: &[u32],
        cells: &mut Vec<Cell>,
    ) {
        let (center, slack) = match members {
            [] => return,
            [alone] => (alone.position, 0.0),
            _ => (bounds.center(), bounds.size() / 2.0),
        };
        let distances: Vec<f32> =
            rivals.iter().map(|&rival| self.segments[rival as usize].distance(center)).collect();
        let nearest = (0..rivals.len()).min_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(0);
        let farthest_rival = RIVALRY * (distances[nearest] + slack) + slack;
        let bone = self.segments[rivals[nearest] as usize];
        let from_joint = bone.along(center).min(bone.length - bone.along(center));
        let widened =
            (from_joint / JOINT_DISTANCES).min(MOST_WIDENING * distances[nearest]).max(distances[nearest]);
        let width = (WIDTH_PER_DISTANCE * widened).max(NARROWEST * bone.length).min(self.widest);
        let segments: Vec<u32> = rivals
            .iter()
            .zip(distances)
            .filter(|rival| rival.1 <= farthest_rival)
            .map(|rival| *rival.0)
            .collect();

        let middle = bounds.center()[axis];
        let is_too_small_to_split = middle <= bounds.min[axis] || middle >= bounds.max[axis];
        if slack <= width || is_too_small_to_split {
            return cells.push(Cell { count: members.len(), width, segments });
        }
        let count = members.len();
        let (below, above) = partition(members, |member| member.position[axis] < middle);
        let [mut lower, mut upper] = [bounds; 2];
        lower.max[axis] = middle;
        upper.min[axis] = middle;
        let next = (axis + 1) % 3;
        if count < SERIAL_POINTS {
            self.split(lower, next, below, &segments, cells);
            return self.split(upper, next, above, &segments, cells);
        }
        let mut later = Vec::new();
        rayon::join(
            || self.split(lower, next, below, &segments, cells),
            || self.split(upper, next, above, &segments, &mut later),
        );
        cells.append(&mut later);
    }
}

/// Those that pass, and the others. It swaps without a branch, as the outcome cannot be predicted.
fn partition(members: &mut [Member], passes: impl Fn(&Member) -> bool) -> (&mut [Member], &mut [Member]) {
    let mut passed = 0;
    for nth in 0..members.len() {
        let passes = passes(&members[nth]);
        members.swap(nth, passed);
        passed += usize::from(passes);
    }
    members.split_at_mut(passed)
}
