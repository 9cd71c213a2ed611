//! A coarse stand-in for the mesh. A *node* is the points that are in one cell and joined within it,
//! so two fingers never share one. Where the mesh is already coarse, each point is a node.

use super::cells::{self, Cell};
use super::graph::Graph;
use crate::mesh::{Mesh, Segment, Surface, corners, flatten, unite, wind_alike};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

pub struct Proxy {
    /// Its points are the nodes.
    pub surface: Surface,
    pub nodes: Vec<Node>,
    /// The edges between nodes. A whisker has these though it has no triangles.
    pub graph: Graph,
    /// The node of each point of the mesh, or [`Self::NO_NODE`] for a vertex that is not a point.
    pub node_of: Vec<u32>,
    /// The points of the mesh, node by node.
    members: Vec<u32>,
    cells: Vec<Cell>,
}

#[derive(Clone, Default)]
pub struct Node {
    pub position: Vec3,
    /// Outward; zero if the node has no triangles.
    pub normal: Vec3,
    pub area: f32,
    /// How far its farthest point is from it.
    pub extent: f32,
    /// The shell of the mesh that it is on.
    pub shell: u32,
    cell: u32,
    members: Range<u32>,
}

impl Proxy {
    pub const NO_NODE: u32 = u32::MAX;

    pub fn new(surface: &Surface, segments: &[Segment]) -> Self {
        let (cells, members) = cells::cut(surface, segments);
        let mut cell_of = vec![0; surface.point_of.len()];
        let cell_numbers =
            cells.iter().zip(0..).flat_map(|(cell, number)| std::iter::repeat_n(number, cell.count));
        members.iter().zip(cell_numbers).for_each(|(member, cell)| cell_of[member.point as usize] = cell);
        let Joins { firsts, edges, triangles } = Joins::new(surface, &cell_of);

        let mut members: Vec<u32> = members.into_iter().map(|member| member.point).collect();
        let mut rest = &mut members[..];
        let of_cells: Vec<&mut [u32]> =
            cells.iter().filter_map(|cell| rest.split_off_mut(..cell.count)).collect();
        of_cells
            .into_par_iter()
            .for_each(|points| points.sort_unstable_by_key(|&point| firsts[point as usize]));
        let mut node_of = vec![Self::NO_NODE; firsts.len()];
        let mut nodes: Vec<Node> = Vec::new();
        for points in members.chunk_by(|&a, &b| firsts[a as usize] == firsts[b as usize]) {
            points.iter().for_each(|&point| node_of[point as usize] = nodes.len() as u32);
            let start = nodes.last().map_or(0, |node| node.members.end);
            nodes.push(Node {
                shell: surface.shell_of[points[0] as usize],
                cell: cell_of[points[0] as usize],
                members: start..start + points.len() as u32,
                ..Node::default()
            });
        }
        let mut triangles: Vec<[u32; 3]> =
            triangles.into_iter().map(|triangle| corners(&node_of, triangle)).collect();
        let count = nodes.len();
        let link = || Graph::new(count, edges.iter().map(|edge| edge.map(|point| node_of[point as usize])));
        let (graph, pieces) = rayon::join(link, || wind_alike(&mut triangles));
        nodes.par_iter_mut().for_each(|node| node.place(surface, &members));
        let positions = nodes.iter().map(|node| node.position).collect();
        let coarse = Surface::unwelded(Arc::new(Mesh { positions, triangles, ..Mesh::default() }));
        let mut proxy = Self { surface: coarse, nodes, graph, node_of, members, cells };
        proxy.face_outward(&pieces, segments, surface.size());
        proxy
    }

    /// Gives the nodes areas and normals. Winding is not trusted: each of the `pieces` that is wound alike
    /// is taken to face away from the bones on the whole, which for a closed one is outward.
    fn face_outward(&mut self, pieces: &[u32], segments: &[Segment], size: f32) {
        let mesh = self.surface.mesh.clone();
        let doubled_area = |triangle: [u32; 3]| {
            let [a, b, c] = corners(&mesh.positions, triangle);
            ((b - a) / size).cross((c - a) / size)
        };
        let from_bone = |node: u32| {
            let position = self.nodes[node as usize].position;
            let offsets = self
                .segments_near(node)
                .iter()
                .map(|&nth| position - segments[nth as usize].nearest(position));
            offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default()
        };
        let from_bones: Vec<Vec3> = self.graph.nodes().into_par_iter().map(from_bone).collect();
        let mut outflows = vec![0.0; pieces.len()];
        for (&triangle, &piece) in mesh.triangles.iter().zip(pieces) {
            outflows[piece as usize] +=
                doubled_area(triangle).dot(corners(&from_bones, triangle).into_iter().sum());
        }
        for (&triangle, &piece) in mesh.triangles.iter().zip(pieces) {
            let outward = doubled_area(triangle) * f32::signum(outflows[piece as usize]);
            for node in triangle {
                self.nodes[node as usize].normal += outward;
                self.nodes[node as usize].area += outward.length() / 6.0;
            }
        }
        for node in &mut self.nodes {
            node.normal = node.normal.normalize_or_zero();
            node.area = node.area.max(Node::LEAST_AREA);
        }
    }

    #[inline]
    pub fn position(&self, node: u32) -> Vec3 {
        self.nodes[node as usize].position
    }

    /// The points of the mesh that a node stands for.
    pub fn members(&self, node: u32) -> &[u32] {
        self.nodes[node as usize].members_among(&self.members)
    }

    /// The segments that could own a node.
    pub fn segments_near(&self, node: u32) -> &[u32] {
        &self.cells[self.nodes[node as usize].cell as usize].segments
    }

    /// About how far apart nodes are here, unless the mesh itself is coarser.
    #[inline]
    pub fn spacing(&self, node: u32) -> f32 {
        self.cells[self.nodes[node as usize].cell as usize].width
    }
}

impl Node {
    /// Areas are shares of the square of the model's size. A node with no triangles counts for this much.
    const LEAST_AREA: f32 = 1e-10;

    fn members_among<'a>(&self, all: &'a [u32]) -> &'a [u32] {
        &all[self.members.start as usize..self.members.end as usize]
    }

    fn place(&mut self, surface: &Surface, all: &[u32]) {
        let members = self.members_among(all);
        let positions = || members.iter().map(|&point| surface.position(point));
        self.position = (positions().map(|position| position.as_dvec3()).sum::<glam::DVec3>()
            / members.len() as f64)
            .as_vec3();
        self.extent =
            positions().map(|position| position.distance_squared(self.position)).fold(0.0, f32::max).sqrt();
    }
}

/// What the mesh's triangles join, within cells and between them.
struct Joins {
    /// For each point, the first point of its node.
    firsts: Vec<u32>,
    edges: Vec<[u32; 2]>,
    triangles: Vec<[u32; 3]>,
}

impl Joins {
    fn new(surface: &Surface, cell_of: &[u32]) -> Self {
        let welded = || surface.mesh.triangles.iter().map(|&triangle| corners(&surface.point_of, triangle));
        let with_area = || welded().filter(|[a, b, c]| a != b && b != c && c != a);
        let is_within = |a: u32, b: u32| cell_of[a as usize] == cell_of[b as usize];
        let within = || {
            let mut firsts: Vec<u32> = (0..cell_of.len() as u32).collect();
            for [a, b, c] in with_area() {
                [(a, b), (b, c), (c, a)]
                    .into_iter()
                    .filter(|&(a, b)| is_within(a, b))
                    .for_each(|(a, b)| unite(&mut firsts, a, b));
            }
            flatten(&mut firsts);
            firsts
        };
        let between = || {
            let mut edges = Vec::new();
            let mut triangles = Vec::new();
            for [a, b, c] in with_area() {
                match (is_within(a, b), is_within(b, c), is_within(c, a)) {
                    (true, true, _) => {}
                    (true, ..) | (_, true, _) => edges.push([a, c]),
                    (.., true) => edges.push([a, b]),
                    _ => {
                        edges.extend([[a, b], [b, c], [c, a]]);
                        triangles.push([a, b, c]);
                    }
                }
            }
            (edges, triangles)
        };
        let (firsts, (edges, triangles)) = rayon::join(within, between);
        Self { firsts, edges, triangles }
    }
}
