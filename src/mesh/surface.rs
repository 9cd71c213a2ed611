//! The mesh as one welded surface, for computing only: the mesh itself keeps its splits.
//!
//! A *point* is the first vertex at its position, and goes by that vertex's number.
//! A *shell* is a connected piece, and goes by the number of its first point.

use super::{Bvh, Mesh, blend, corners, sample_triangle, weld};
use foldhash::{HashMap, HashSet};
use glam::{IVec3, Vec3, Vec3A, Vec4};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// Cracks narrower than this share of the model's size are closed.
const CRACK_WIDTH: f32 = 2e-5;
/// Shells touch when they share a cell of a grid with this many cells along the model's diagonal.
const CONTACT_CELLS: f32 = 160.0;

/// A mesh with its welding, adjacency and hierarchy.
#[derive(Debug)]
pub struct Surface {
    /// The mesh that this describes.
    pub mesh: Arc<Mesh>,
    /// The point of each vertex.
    pub point_of: Vec<u32>,
    /// The hierarchy over the rest shape.
    pub bvh: Bvh,
    /// The shell of each point.
    pub shell_of: Vec<u32>,
    fans: Fans,
    contacts: OnceLock<Vec<Vec<u32>>>,
    shells: OnceLock<Vec<Vec<u32>>>,
}

/// For each point, the other two corners of each triangle around it.
#[derive(Debug)]
struct Fans {
    starts: Vec<u32>,
    far_edges: Vec<[u32; 2]>,
}

impl Surface {
    /// Welds `mesh` and finds what neighbours what.
    pub fn new(mesh: Arc<Mesh>) -> Self {
        let ((point_of, fans), (bvh, mut shell_of)) = rayon::join(
            || {
                let mut point_of = weld(&mesh.positions);
                let mut fans = Fans::new(&mesh, &point_of);
                if close_cracks(&mesh, &fans, &mut point_of) {
                    fans = Fans::new(&mesh, &point_of);
                }
                (point_of, fans)
            },
            || (Bvh::new(&mesh.positions, &mesh.triangles), pieces(&mesh)),
        );
        (0..).zip(&point_of).for_each(|(vertex, &point)| unite(&mut shell_of, vertex, point));
        flatten(&mut shell_of);
        Self { mesh, point_of, bvh, shell_of, fans, contacts: OnceLock::new(), shells: OnceLock::new() }
    }

    /// The same for a mesh that is known to have a vertex a point, even where two coincide.
    pub(crate) fn unwelded(mesh: Arc<Mesh>) -> Self {
        let point_of: Vec<u32> = (0..mesh.positions.len() as u32).collect();
        let (fans, (bvh, mut shell_of)) = rayon::join(
            || Fans::new(&mesh, &point_of),
            || (Bvh::new(&mesh.positions, &mesh.triangles), pieces(&mesh)),
        );
        flatten(&mut shell_of);
        Self { mesh, point_of, bvh, shell_of, fans, contacts: OnceLock::new(), shells: OnceLock::new() }
    }

    /// Where a point is.
    #[inline]
    pub fn position(&self, point: u32) -> Vec3 {
        self.mesh.positions[point as usize]
    }

    /// The length of the model's diagonal.
    pub fn size(&self) -> f32 {
        self.bvh.bounds().size()
    }

    /// The edge opposite `point` in each triangle around it.
    #[inline]
    pub fn fan(&self, point: u32) -> &[[u32; 2]] {
        self.fans.around(point)
    }

    /// The points next to `point`; most come twice.
    #[inline]
    pub fn neighbours(&self, point: u32) -> impl Iterator<Item = u32> {
        self.fan(point).as_flattened().iter().copied()
    }

    /// The gradients at `point` of four functions of the points: the mean of those on the triangles around it.
    #[inline]
    pub(crate) fn gradients(&self, point: u32, values: impl Fn(u32) -> Vec4) -> [Vec3; 4] {
        let here = Vec3A::from(self.position(point));
        let own = values(point);
        // In these units the fourth power of a length stays within a float's range.
        let zoom = 1.0 / self.size();
        let mut sums = [Vec4::ZERO; 3];
        let mut weight = f32::MIN_POSITIVE;
        for &[a, b] in self.fan(point) {
            let to_a = (Vec3A::from(self.position(a)) - here) * zoom;
            let to_b = (Vec3A::from(self.position(b)) - here) * zoom;
            let normal = to_a.cross(to_b);
            for (corner, slope) in [(a, to_b.cross(normal)), (b, normal.cross(to_a))] {
                let rise = values(corner) - own;
                (0..3).for_each(|axis| sums[axis] += rise * slope[axis]);
            }
            weight += normal.length_squared();
        }
        let [x, y, z] = sums.map(|sum| sum / weight * zoom);
        std::array::from_fn(|nth| Vec3::new(x[nth], y[nth], z[nth]))
    }

    /// Whether `point` is on the edge of a hole.
    pub fn is_on_border(&self, point: u32) -> bool {
        self.fans.is_open(point)
    }

    /// The points that triangles use.
    pub fn points(&self) -> impl Iterator<Item = u32> {
        (0..self.point_of.len() as u32).filter(|&point| !self.fan(point).is_empty())
    }

    /// The point nearest to `position`.
    pub fn nearest_point(&self, position: Vec3) -> Option<u32> {
        let hit = self.bvh.nearest(&self.mesh.positions, position)?;
        Some(self.point_of[hit.nearest_vertex() as usize])
    }

    /// The points of each shell.
    pub fn shells(&self) -> &[Vec<u32>] {
        self.shells.get_or_init(|| {
            let mut points: Vec<u32> = self.points().collect();
            points.sort_by_key(|&point| self.shell_of[point as usize]);
            let same_shell = |a: &u32, b: &u32| self.shell_of[*a as usize] == self.shell_of[*b as usize];
            points.chunk_by(same_shell).map(<[u32]>::to_vec).collect()
        })
    }

    /// The points reached from `seeds` by steps (from, to) that `passes` allows. Marks them in `taken`,
    /// and does not enter those that are marked.
    pub fn flood(
        &self,
        seeds: impl IntoIterator<Item = u32>,
        taken: &mut [bool],
        passes: impl Fn(u32, u32) -> bool,
    ) -> Vec<u32> {
        let mut found: Vec<u32> =
            seeds.into_iter().filter(|&seed| !std::mem::replace(&mut taken[seed as usize], true)).collect();
        let mut next = 0;
        while let Some(&point) = found.get(next) {
            next += 1;
            for neighbour in self.neighbours(point) {
                if !taken[neighbour as usize] && passes(point, neighbour) {
                    taken[neighbour as usize] = true;
                    found.push(neighbour);
                }
            }
        }
        found
    }

    /// The places where shells touch or cross: for each, a point of every shell that is there.
    pub fn contacts(&self) -> &[Vec<u32>] {
        self.contacts.get_or_init(|| {
            let (origin, cell) = (self.bvh.bounds().min, self.size() / CONTACT_CELLS);
            let mut present: HashMap<(IVec3, u32), (f32, u32)> = HashMap::default();
            for &triangle in &self.mesh.triangles {
                let points = corners(&self.point_of, triangle);
                let [a, b, c] = corners(&self.mesh.positions, points).map(|corner| (corner - origin) / cell);
                sample_triangle([a, b, c], 1.0 / 1.5, |weights| {
                    let place = blend([a, b, c], weights).as_ivec3();
                    let sample = (weights.max_element(), points[weights.max_position()]);
                    let best = present.entry((place, self.shell_of[points[0] as usize])).or_insert(sample);
                    *best = if sample > *best { sample } else { *best };
                });
            }
            let mut present: Vec<([i32; 3], u32)> =
                present.into_iter().map(|((place, _), (_, point))| (place.to_array(), point)).collect();
            present.par_sort_unstable();
            let shared = present.chunk_by(|a, b| a.0 == b.0).filter(|shells| shells.len() > 1);
            shared.map(|shells| shells.iter().map(|&(_, point)| point).collect()).collect()
        })
    }
}

impl Fans {
    fn new(mesh: &Mesh, point_of: &[u32]) -> Self {
        let triangles = || {
            let welded = mesh.triangles.iter().map(|&triangle| corners(point_of, triangle));
            welded.filter(|[a, b, c]| a != b && b != c && c != a)
        };
        // Counts sit two places up, so that filling leaves each start where it belongs.
        let mut starts = vec![0u32; point_of.len() + 2];
        triangles().flatten().for_each(|point| starts[point as usize + 2] += 1);
        (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let mut far_edges = vec![[0; 2]; starts[point_of.len() + 1] as usize];
        for [a, b, c] in triangles() {
            for (point, edge) in [(a, [b, c]), (b, [c, a]), (c, [a, b])] {
                far_edges[starts[point as usize + 1] as usize] = edge;
                starts[point as usize + 1] += 1;
            }
        }
        Self { starts, far_edges }
    }

    #[inline]
    fn around(&self, point: u32) -> &[[u32; 2]] {
        &self.far_edges[self.starts[point as usize] as usize..self.starts[point as usize + 1] as usize]
    }

    /// In a closed fan every neighbour comes twice, whatever the winding, and so cancels.
    fn is_open(&self, point: u32) -> bool {
        self.around(point).iter().fold(0, |odd, [a, b]| odd ^ a ^ b) != 0
    }
}

/// A union-find forest of the vertices that triangles join.
fn pieces(mesh: &Mesh) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..mesh.positions.len() as u32).collect();
    for &[a, b, c] in &mesh.triangles {
        unite(&mut parents, a, b);
        unite(&mut parents, a, c);
    }
    parents
}

/// Joins border points that all but coincide, as in a soup that was rounded triangle by triangle.
fn close_cracks(mesh: &Mesh, fans: &Fans, point_of: &mut [u32]) -> bool {
    let border: Vec<u32> = (0..point_of.len() as u32).filter(|&point| fans.is_open(point)).collect();
    if border.is_empty() {
        return false;
    }
    let (bounds, at) = (mesh.bounds(), |point: u32| mesh.positions[point as usize]);
    let width = CRACK_WIDTH * bounds.size();
    let cell_of = |position: Vec3| ((position - bounds.min) / (8.0 * width)).floor().as_ivec3();
    let mut cells: HashMap<IVec3, Vec<u32>> = HashMap::default();
    let mut closed = false;
    for point in border {
        let near = super::Bounds { min: at(point) - width, max: at(point) + width };
        let near: HashSet<IVec3> = near.corners().map(cell_of).collect();
        let twins = near.iter().filter_map(|cell| cells.get(cell)).flatten().copied();
        match twins.filter(|&other| at(other).distance(at(point)) <= width).min() {
            Some(twin) => (point_of[point as usize], closed) = (twin, true),
            None => cells.entry(cell_of(at(point))).or_default().push(point),
        }
    }
    flatten(point_of);
    closed
}

/// Merges two sets of a union-find forest in which every parent is at or before its child.
pub(crate) fn unite(parents: &mut [u32], mut a: u32, mut b: u32) {
    // Rem's algorithm: it splices the two paths together as it climbs.
    while parents[a as usize] != parents[b as usize] {
        if parents[a as usize] < parents[b as usize] {
            std::mem::swap(&mut a, &mut b);
        }
        let lower = parents[b as usize];
        a = std::mem::replace(&mut parents[a as usize], lower);
    }
}

/// Points each member of such a forest straight at its root.
pub(crate) fn flatten(parents: &mut [u32]) {
    (0..parents.len()).for_each(|i| parents[i] = parents[parents[i] as usize]);
}
