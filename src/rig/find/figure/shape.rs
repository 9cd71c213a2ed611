//! The mesh as the finder sees it: centred, with its longest side as the unit, and without what it carries.

use crate::mesh::{Bounds, Plane, Surface, corners};
use foldhash::{HashMap, HashSet};
use glam::Vec3;
use rayon::prelude::*;

/// A shell with this share of the area is the skin itself, and not one buried part among many.
const WALL_SHARE: f32 = 0.3;
/// A shell has a mirror image if most of this many of its places come within this distance of the surface.
const PROBES: usize = 12;
const MIRROR_SLACK: f32 = 0.012;
/// Of a crowd of shells, only so many of the largest are looked at.
const MOST_SHELLS: usize = 200;
/// If more than this share of the area has no mirror image, the figure is posed, and not merely armed.
const MOST_CARRIED: f32 = 0.45;

#[derive(Clone, Copy)]
pub struct Facet {
    pub corners: [Vec3; 3],
    /// See [`super::grid::Fill::Wall`].
    pub is_wall: bool,
}

#[derive(Clone)]
pub struct Shape<'a> {
    surface: &'a Surface,
    center: Vec3,
    side: f32,
    /// Largest first.
    shells: Vec<Shell>,
    walls: Vec<u32>,
    left_out: HashSet<u32>,
}

#[derive(Clone)]
struct Shell {
    number: u32,
    triangles: usize,
    /// As a share of the whole.
    area: f32,
}

impl<'a> Shape<'a> {
    /// None if the mesh has no surface.
    pub fn new(surface: &'a Surface) -> Option<Self> {
        let bounds = surface.bvh.bounds();
        let side = (bounds.max - bounds.min).max_element();
        let mut sums: HashMap<u32, (usize, f64)> = HashMap::default();
        let shell_of = |triangle: &[u32; 3]| surface.shell_of[triangle[0] as usize];
        for run in surface.mesh.triangles.chunk_by(|a, b| shell_of(a) == shell_of(b)) {
            let area = |&triangle: &[u32; 3]| {
                let [a, b, c] = corners(&surface.mesh.positions, triangle);
                f64::from(((b - a) / side).cross((c - a) / side).length())
            };
            let sum = sums.entry(shell_of(&run[0])).or_default();
            *sum = (sum.0 + run.len(), sum.1 + run.iter().map(area).sum::<f64>());
        }
        let total = Some(sums.values().map(|sum| sum.1).sum::<f64>()).filter(|&total| total > 0.0)?;
        let shell = |(number, (triangles, area))| Shell { number, triangles, area: (area / total) as f32 };
        let mut shells: Vec<Shell> = sums.into_iter().map(shell).collect();
        shells.sort_by(|a, b| b.area.total_cmp(&a.area).then(a.number.cmp(&b.number)));
        let walls =
            shells.iter().take_while(|shell| shell.area >= WALL_SHARE).map(|shell| shell.number).collect();
        Some(Self { surface, center: bounds.center(), side, shells, walls, left_out: HashSet::default() })
    }

    pub fn to_model(&self, point: Vec3) -> Vec3 {
        self.center + point * self.side
    }

    pub fn to_unit(&self, point: Vec3) -> Vec3 {
        (point - self.center) / self.side
    }

    pub fn bounds(&self) -> Bounds {
        self.surface.bvh.bounds().corners().map(|corner| self.to_unit(corner)).collect()
    }

    pub fn facets(&self) -> impl Iterator<Item = Facet> {
        self.surface.mesh.triangles.iter().filter_map(|&triangle| self.facet(triangle))
    }

    /// At least those that reach into a box.
    pub fn facets_in(&self, bounds: Bounds) -> Vec<Facet> {
        let [min, max] = [bounds.min, bounds.max].map(|corner| self.to_model(corner));
        let mut facets = Vec::new();
        self.surface.bvh.visit(
            |other| (other.min.cmple(max) & other.max.cmpge(min)).all(),
            |triangle| facets.extend(self.facet(triangle)),
        );
        facets
    }

    #[inline]
    fn facet(&self, triangle: [u32; 3]) -> Option<Facet> {
        let shell = self.surface.shell_of[triangle[0] as usize];
        (!self.left_out.contains(&shell)).then(|| Facet {
            corners: corners(&self.surface.mesh.positions, triangle).map(|corner| self.to_unit(corner)),
            is_wall: self.walls.contains(&shell),
        })
    }

    /// The same without swords, shields and the like: shells that have no twin across `plane`. None if it has none.
    pub fn unarmed(&self, plane: Plane) -> Option<Self> {
        if self.shells.len() < 2 {
            return None;
        }
        let plane = Plane { point: self.to_model(plane.point), ..plane };
        let points_of: HashMap<u32, &Vec<u32>> = self
            .surface
            .shells()
            .iter()
            .map(|points| (self.surface.shell_of[points[0] as usize], points))
            .collect();
        let is_carried = |shell: &&Shell| {
            points_of.get(&shell.number).is_some_and(|points| self.lacks_twin(shell, points, plane))
        };
        let largest = &self.shells[1..self.shells.len().min(MOST_SHELLS)];
        let carried: Vec<&Shell> = largest.par_iter().filter(is_carried).collect();
        let area: f32 = carried.iter().map(|shell| shell.area).sum();
        let left_out = carried.iter().map(|shell| shell.number).collect();
        (area > 0.0 && area < MOST_CARRIED).then(|| Self { left_out, ..self.clone() })
    }

    fn lacks_twin(&self, shell: &Shell, points: &[u32], plane: Plane) -> bool {
        let surface = self.surface;
        let positions = || points.iter().map(|&point| surface.position(point));
        let bounds: Bounds = positions().collect();
        let is_central = plane.mirror(bounds.center()).distance(bounds.center()) < 0.25 * bounds.size();
        // Its outermost places, which do not depend on the order of the vertices.
        let probe = |nth: usize| {
            let way = Vec3::AXES[nth % 3] + Vec3::AXES[(nth + 1) % 3] * if nth % 6 < 3 { 1.0 } else { -1.0 };
            let way = if nth < PROBES / 2 { way } else { -way };
            positions().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)))
        };
        let is_mirrored = |&place: &Vec3| {
            let nearest = surface.bvh.nearest(&surface.mesh.positions, plane.mirror(place));
            nearest.is_some_and(|hit| hit.distance < MIRROR_SLACK * self.side)
        };
        let has_image = 4 * (0..PROBES).filter_map(probe).filter(is_mirrored).count() >= 3 * PROBES;
        // The other arm of a figure in mid-stride is elsewhere, but is made of the same triangles.
        let is_copy = |other: &Shell| {
            other.number != shell.number
                && other.triangles == shell.triangles
                && (other.area - shell.area).abs() < 0.1 * shell.area
        };
        !(is_central || has_image || self.shells.iter().take(2 * MOST_SHELLS).any(is_copy))
    }
}
