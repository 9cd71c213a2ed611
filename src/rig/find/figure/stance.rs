//! The ways in which the figure might stand: each a mirror plane and an up within it.

use super::Hints;
use super::planes::Mirror;
use super::plinth::Plinth;
use super::solid::Solid;
use crate::mesh::Plane;
use crate::rig::potential::ramp;
use glam::Vec3;

/// Directions within this cosine are alike, and one within this of an axis is that axis.
const PARALLEL: f32 = 0.985;
const ON_AXIS: f32 = 0.9995;
/// An axis is taken as up for a plane that it is within this sine of.
const IN_PLANE: f32 = 0.3;
/// So many slanting ups are tried in the best plane, for a scan that lies anyhow.
const SLANTS: usize = 24;
/// A figure is symmetric if this share of it has a mirror image.
const SYMMETRIC: f32 = 0.88;
/// A figure stands firmly if this share of its skin is on the floor.
const SOLE_SHARE: f32 = 0.025;
/// What counts for a stance: its symmetry, its soles, the file's own up, and a plinth. A slant counts against it.
const SYMMETRY_WORTH: f32 = 1.5;
const SOLE_WORTH: f32 = 0.6;
const USUAL_UP_WORTH: f32 = 0.45;
const PLINTH_WORTH: f32 = 1.5;
const SLANT_COST: f32 = 0.8;

#[derive(Clone, Copy, Debug)]
pub struct Stance {
    pub up: Vec3,
    /// Forward, or else backward.
    pub along: Vec3,
    /// A point of the mirror plane.
    pub center: Vec3,
    /// The height of the lowest cell, and from that to the highest.
    pub floor: f32,
    pub height: f32,
    /// The share of the solid whose mirror image is in the solid.
    pub symmetry: f32,
    /// How likely it is before any limb is looked at.
    pub worth: f32,
    /// What counts against it for not being square to the model's axes.
    pub slant: f32,
}

impl Stance {
    pub fn all(solid: &Solid, mirrors: &[Mirror], plinth: Option<Plinth>, hints: &Hints) -> Vec<Self> {
        let is_skin = |&cell: &usize| solid.depths[cell] < solid.grid.cell;
        let skin: Vec<Vec3> = solid.cells().filter(is_skin).map(|cell| solid.grid.center_of(cell)).collect();
        let mut stances = Vec::new();
        for (nth, &Mirror { plane, symmetry }) in mirrors.iter().enumerate() {
            for (up, cost) in ups(plane.normal, nth == 0, hints) {
                let along = snapped(plane.normal.cross(up).normalize());
                if hints.forward.is_some_and(|forward| forward.dot(along).abs() < 0.7) {
                    continue;
                }
                let (floor, top) = skin.iter().fold((f32::MAX, f32::MIN), |(low, high), place| {
                    (low.min(place.dot(up)), high.max(place.dot(up)))
                });
                let resting =
                    skin.iter().filter(|place| place.dot(up) < floor + 1.5 * solid.grid.cell).count();
                let soles = ramp(resting as f32 / skin.len() as f32, 0.0, SOLE_SHARE);
                let is_up = |other: Vec3| f32::from(other.dot(up) > PARALLEL);
                let worth =
                    SYMMETRY_WORTH * symmetry + SOLE_WORTH * soles + USUAL_UP_WORTH * is_up(hints.usual_up)
                        - cost
                        + plinth.map_or(0.0, |plinth| PLINTH_WORTH * is_up(plinth.up));
                stances.push(Self {
                    up,
                    along,
                    center: plane.point,
                    floor,
                    height: top - floor,
                    symmetry,
                    worth,
                    slant: cost,
                });
            }
        }
        stances
    }

    /// To its left, if `along` is forward.
    pub fn across(&self) -> Vec3 {
        self.up.cross(self.along)
    }

    pub fn plane(&self) -> Plane {
        Plane { point: self.center, normal: self.across() }
    }

    pub fn height_of(&self, point: Vec3) -> f32 {
        point.dot(self.up) - self.floor
    }

    /// How far a point is from the mirror plane.
    pub fn aside(&self, point: Vec3) -> f32 {
        (point - self.center).dot(self.across()).abs()
    }

    /// `point`, moved into the mirror plane if the figure is symmetric and it is `within` this of that.
    pub fn centered(&self, point: Vec3, within: f32) -> Vec3 {
        if self.symmetry > SYMMETRIC && self.aside(point) < within {
            point.midpoint(self.plane().mirror(point))
        } else {
            point
        }
    }

    pub fn turned_round(self) -> Self {
        Self { along: -self.along, ..self }
    }
}

/// The directions that could be up, each with what counts against it.
fn ups(normal: Vec3, may_slant: bool, hints: &Hints) -> Vec<(Vec3, f32)> {
    let axes = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let wanted: Vec<Vec3> = hints.up.map_or_else(|| axes.collect(), |up| vec![up]);
    let mut ups: Vec<(Vec3, f32)> =
        wanted.into_iter().filter(|up| up.dot(normal).abs() < IN_PLANE).map(|up| (up, 0.0)).collect();
    if may_slant && hints.up.is_none() {
        let (u, v) = normal.any_orthonormal_pair();
        let turns = (0..SLANTS).map(|nth| (nth as f32 * std::f32::consts::TAU / SLANTS as f32).sin_cos());
        let slants = turns.map(|(sin, cos)| u * cos + v * sin);
        // A model that is square to one axis was surely stood upright, too.
        let cost = if snapped(normal).abs().max_element() == 1.0 { 2.0 * SLANT_COST } else { SLANT_COST };
        ups.extend(slants.filter(|up| up.abs().max_element() < PARALLEL).map(|up| (up, cost)));
    }
    ups
}

/// A unit vector, or the axis that it all but lies along.
pub fn snapped(direction: Vec3) -> Vec3 {
    if direction.abs().max_element() > ON_AXIS { direction.round() + 0.0 } else { direction }
}
