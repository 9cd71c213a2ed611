//! Joins triangles along their edges, and no further.
//!
//! Welding by position would also fuse two solids that touch along an edge or at a corner, and the result is no
//! longer a manifold. So edges are paired first, and two corners are one point only if paired edges lead from
//! the one to the other.

use super::{Mesh, corners, flatten, unite, weld};
use glam::DVec3;
use rayon::prelude::*;

/// Triangles over points.
pub struct Stitched {
    /// For each point, a vertex of the mesh that is there. They keep the mesh's order.
    pub points: Vec<u32>,
    /// The number of each triangle that has three different corners.
    pub numbers: Vec<u32>,
    /// Their points.
    pub triangles: Vec<[u32; 3]>,
    /// How many edges have one face.
    open_edges: usize,
}

impl Stitched {
    /// Whether its faces look inward. A surface with more than a few small holes has no inside to tell by.
    pub fn is_inside_out(&self, mesh: &Mesh) -> bool {
        const TRIANGLES_AN_OPEN_EDGE: usize = 100;
        let Some(&first) = self.points.first() else { return false };
        let from_first = |point: u32| {
            (mesh.positions[self.points[point as usize] as usize] - mesh.positions[first as usize]).as_dvec3()
        };
        let volume = |&[a, b, c]: &[u32; 3]| from_first(a).dot(from_first(b).cross(from_first(c)));
        self.open_edges * TRIANGLES_AN_OPEN_EDGE <= self.triangles.len()
            && self.triangles.iter().map(volume).sum::<f64>() < 0.0
    }
}

/// A triangle's edge from one corner to the next. Corners are counted through the stitched triangles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HalfEdge {
    /// The places of its ends, the lower first.
    ends: [u32; 2],
    corner: u32,
    /// Whether it runs from the lower to the higher.
    rises: bool,
}

impl HalfEdge {
    /// Its corners at the lower and the higher end, and the triangle's third.
    fn corners(self) -> [u32; 3] {
        let [next, third] = [1, 2].map(|step| self.corner - self.corner % 3 + (self.corner + step) % 3);
        if self.rises { [self.corner, next, third] } else { [next, self.corner, third] }
    }
}

/// Stitches sets of a mesh's triangles. It welds the mesh once for all of them.
pub struct Stitcher<'a> {
    mesh: &'a Mesh,
    place_of: Vec<u32>,
}

impl<'a> Stitcher<'a> {
    /// A stitcher for `mesh`.
    pub fn new(mesh: &'a Mesh) -> Self {
        Self { mesh, place_of: weld(&mesh.positions) }
    }

    /// Stitches the triangles with these numbers.
    pub fn stitch(&self, numbers: impl Iterator<Item = usize>) -> Stitched {
        let places = |number: usize| corners(&self.place_of, self.mesh.triangles[number]);
        let has_area = |&number: &usize| matches!(places(number), [a, b, c] if a != b && b != c && c != a);
        let numbers: Vec<u32> = numbers.filter(has_area).map(|number| number as u32).collect();
        let vertices: Vec<u32> =
            numbers.iter().flat_map(|&number| self.mesh.triangles[number as usize]).collect();
        let half_edge = |corner: usize| {
            let places = places(numbers[corner / 3] as usize);
            let [from, to] = [places[corner % 3], places[(corner + 1) % 3]];
            HalfEdge { ends: [from.min(to), from.max(to)], corner: corner as u32, rises: from < to }
        };
        let mut edges: Vec<HalfEdge> = (0..vertices.len()).into_par_iter().map(half_edge).collect();
        edges.par_sort_unstable_by_key(|edge| u64::from(edge.ends[0]) << 32 | u64::from(edge.ends[1]));
        let mut fan_of: Vec<u32> = (0..vertices.len() as u32).collect();
        let mut join = |a: HalfEdge, b: HalfEdge| {
            (0..2).for_each(|end| unite(&mut fan_of, a.corners()[end], b.corners()[end]))
        };
        let mut open_edges = 0;
        for together in edges.chunk_by_mut(|a, b| a.ends == b.ends) {
            match *together {
                [_] => open_edges += 1,
                [a, b] => join(a, b),
                _ => self.pair_many(together, &vertices, &mut join),
            }
        }
        flatten(&mut fan_of);

        let mut fans: Vec<u32> =
            (0..).zip(&fan_of).filter(|(corner, fan)| corner == *fan).map(|(corner, _)| corner).collect();
        fans.par_sort_by_key(|&corner| self.mesh.original(vertices[corner as usize]));
        let mut point_of = vec![0; fan_of.len()];
        fans.iter().zip(0..).for_each(|(&fan, point)| point_of[fan as usize] = point);
        Stitched {
            points: fans.iter().map(|&corner| vertices[corner as usize]).collect(),
            numbers,
            open_edges,
            triangles: fan_of.as_chunks().0.iter().map(|&fans| corners(&point_of, fans)).collect(),
        }
    }

    /// Where over two triangles meet, those that the file gave the same vertices are a pair. Of the others,
    /// each is paired with the next round the edge on its inner side, which bounds the same solid.
    fn pair_many(
        &self,
        together: &mut [HalfEdge],
        vertices: &[u32],
        join: &mut impl FnMut(HalfEdge, HalfEdge),
    ) {
        let in_file =
            |edge: &HalfEdge| [0, 1].map(|end| self.mesh.original(vertices[edge.corners()[end] as usize]));
        together.sort_unstable_by_key(|edge| (in_file(edge), edge.corner));
        let mut rest = Vec::new();
        for alike in together.chunk_by(|a, b| in_file(a) == in_file(b)) {
            match *alike {
                [a, b] if a.rises != b.rises => join(a, b),
                _ => rest.extend(alike),
            }
        }
        let positions = |edge: HalfEdge| {
            edge.corners().map(|corner| DVec3::from(self.mesh.positions[vertices[corner as usize] as usize]))
        };
        let [low, high, _] = positions(together[0]);
        let axis = (high - low).normalize();
        let across = axis.any_orthonormal_vector();
        let angle = |edge: HalfEdge| {
            let out = positions(edge)[2] - low;
            // Steps of a millionth of a radian make faces that lie on each other tie.
            let steps = std::f64::consts::TAU * 1e6;
            ((out.dot(axis.cross(across)).atan2(out.dot(across)) * 1e6 + steps).round() % steps.round())
                as u32
        };
        // Going round, a solid starts at a face that falls and ends at one that rises. In a tie, one ends first.
        rest.sort_by_cached_key(|&edge| (angle(edge), !edge.rises));
        let mut started = Vec::new();
        let mut early_ends = Vec::new();
        for edge in rest {
            match (edge.rises, started.last()) {
                (false, _) => started.push(edge),
                (true, Some(&start)) => {
                    join(start, edge);
                    started.pop();
                }
                (true, None) => early_ends.push(edge),
            }
        }
        started.into_iter().rev().zip(early_ends).for_each(|(start, end)| join(start, end));
    }
}
