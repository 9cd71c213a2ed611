//! The centre lines of a solid, as a tree.
//!
//! From the deepest cell, the cheapest way to every other keeps to the middle, since a step costs 1/depth³.
//! The ways to the farthest cells become branches, as in TEASAR (Sato and others, 2000).

use super::grid::Fill;
use super::line::Line;
use super::solid::{Section, Solid};
use crate::mesh::Front;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

/// A step through a wall costs this much more, so that an arm is not reached from the hip that it rests on.
const WALL_TOLL: f32 = 4.0;
/// A way joins the tree where it comes within this many radii of it, or this many cells.
const JOINING_RADII: f32 = 0.55;
const JOINING_CELLS: f32 = 1.5;
/// A tip lies this many radii from all the rest of the tree, and so many cells more.
const CLEAR_RADII: f32 = 1.25;
const CLEAR_CELLS: f32 = 3.5;
const MOST_BRANCHES: usize = 80;
/// A way's direction is taken over this many nodes.
const DIRECTION_STEPS: usize = 5;

#[derive(Clone, Copy)]
pub struct Node {
    pub position: Vec3,
    pub radius: f32,
    /// Half of the longest chord across the way here, and how many times the shortest that is.
    pub wide: f32,
    pub flatness: f32,
    /// The root names itself. Any other's parent has a lower number.
    pub parent: usize,
}

pub struct Tree {
    pub nodes: Vec<Node>,
    /// Farthest first.
    pub tips: Vec<usize>,
}

/// The cheapest ways from the root.
struct Ways {
    /// For each cell, the one before it.
    from: Vec<u32>,
    /// Each cell that was reached, with the length of its way.
    reached: Vec<(f32, u32)>,
}

impl Tree {
    pub const ROOT: usize = 0;

    /// The tree whose root is the deepest cell. None if the solid is empty.
    pub fn new(solid: &Solid) -> Option<Self> {
        // Of many as deep, the most central, so that the order of the cells does not decide.
        let rank = |number: usize| solid.depths[number] - 1e-3 * solid.grid.center_of(number).length();
        let deepest = solid.depths.iter().copied().fold(0.0, f32::max);
        let rivals = solid.cells().filter(|&number| solid.depths[number] == deepest);
        Some(Self::from_cell(solid, rivals.max_by(|&a, &b| rank(a).total_cmp(&rank(b)))?))
    }

    pub fn from_cell(solid: &Solid, root: usize) -> Self {
        let Ways { from, mut reached } = Ways::new(solid, root);
        reached.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut tree = Self { nodes: Vec::new(), tips: Vec::new() };
        let mut joins: Vec<Option<u32>> = vec![None; from.len()];
        let mut is_tried = vec![false; from.len()];
        tree.add_node(solid, root, Self::ROOT, &mut joins);
        let mut last_cover = Self::ROOT;
        for (_, tip) in reached {
            if is_tried[tip as usize] || joins[tip as usize].is_some() {
                continue;
            }
            let way_back = std::iter::successors(Some(tip as usize), |&cell| Some(from[cell] as usize));
            let place = solid.grid.center_of(tip as usize);
            let covers = |&node: &usize| {
                let Node { position, radius, .. } = tree.nodes[node];
                let clear = CLEAR_RADII * radius + CLEAR_CELLS * solid.grid.cell;
                position.distance_squared(place) < clear * clear
            };
            if let Some(cover) = [last_cover].into_iter().chain(0..tree.nodes.len()).find(covers) {
                last_cover = cover;
                way_back.take_while(|&cell| !std::mem::replace(&mut is_tried[cell], true)).for_each(drop);
                continue;
            }
            let way: Vec<usize> = way_back.take_while(|&cell| joins[cell].is_none()).collect();
            let mut parent =
                joins[from[way[way.len() - 1]] as usize].map_or(Self::ROOT, |node| node as usize);
            for &cell in way.iter().rev() {
                parent = tree.add_node(solid, cell, parent, &mut joins);
            }
            tree.tips.push(parent);
            if tree.tips.len() == MOST_BRANCHES {
                break;
            }
        }
        tree.measure_sections(solid);
        tree
    }

    fn measure_sections(&mut self, solid: &Solid) {
        let measured = |node: &Node| {
            let behind = (0..DIRECTION_STEPS).fold(node, |node, _| &self.nodes[node.parent]);
            let Section { narrow, wide, .. } = solid.section(node.position, node.position - behind.position);
            // With a cell added to both, a stalk that is one or two cells wide is still round.
            Node { wide, flatness: (wide + solid.grid.cell) / (narrow + solid.grid.cell), ..*node }
        };
        self.nodes = self.nodes.par_iter().map(measured).collect();
    }

    /// How many times as long as it is half wide the end of a path is, at most: 1 for a cube's corner, 20 for an arm.
    pub fn slenderness(&self, path: &[usize]) -> f32 {
        let tip = self.position(path[path.len() - 1]);
        let widest = |nodes: &[usize]| nodes.iter().map(|&node| self.nodes[node].wide).fold(0.0, f32::max);
        let at = |nodes: &[usize]| self.position(nodes[1]).distance(tip) / widest(nodes);
        path.windows(3).map(at).fold(0.0, f32::max)
    }

    /// Also notes, for each cell near it, the nearest node at which a way through that cell would join.
    fn add_node(&mut self, solid: &Solid, cell: usize, parent: usize, joins: &mut [Option<u32>]) -> usize {
        let grid = &solid.grid;
        let number = self.nodes.len();
        let node = Node {
            position: grid.center_of(cell),
            radius: solid.depths[cell],
            wide: 0.0,
            flatness: 1.0,
            parent,
        };
        self.nodes.push(node);
        let reach = (JOINING_RADII * node.radius / grid.cell).max(JOINING_CELLS);
        let span = || -(reach as i32)..=reach as i32;
        let center = grid.coordinates(cell);
        for offset in span().flat_map(|z| span().flat_map(move |y| span().map(move |x| IVec3::new(x, y, z))))
        {
            let square = offset.length_squared() as f32;
            let Some(near) = grid.number_of(center + offset).filter(|_| square <= reach * reach) else {
                continue;
            };
            let place = node.position + offset.as_vec3() * grid.cell;
            let is_nearer = |other: u32| {
                square * grid.cell * grid.cell < self.nodes[other as usize].position.distance_squared(place)
            };
            if joins[near].is_none_or(is_nearer) {
                joins[near] = Some(number as u32);
            }
        }
        number
    }

    /// The node at which the ways from two others to the root meet.
    pub fn meeting(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[*later].parent;
        }
        a
    }

    /// The nodes from one to another, both included.
    pub fn path(&self, from: usize, to: usize) -> Vec<usize> {
        let meeting = self.meeting(from, to);
        let climb = |start: usize| {
            std::iter::successors(Some(start), |&node| Some(self.nodes[node].parent))
                .take_while(move |&node| node != meeting)
        };
        let descent: Vec<usize> = climb(to).collect();
        climb(from).chain([meeting]).chain(descent.into_iter().rev()).collect()
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.nodes[node].position
    }

    pub fn radius(&self, node: usize) -> f32 {
        self.nodes[node].radius
    }

    /// The same as [`Self::line`], run on straight through the ball that the last node is the middle of.
    pub fn line_to_skin(&self, path: &[usize]) -> Line {
        let line = self.line(path);
        let beyond = line.end() + line.direction(line.length()) * 0.9 * self.radius(path[path.len() - 1]);
        Line::new(line.points().iter().copied().chain([beyond]))
    }

    /// A smooth line through some nodes.
    pub fn line(&self, path: &[usize]) -> Line {
        Line::new(path.iter().map(|&node| self.position(node))).smoothed()
    }
}

impl Ways {
    fn new(solid: &Solid, root: usize) -> Self {
        let toll = |(&depth, &fill): (&f32, &Fill)| match fill {
            Fill::Air | Fill::Nook => f32::INFINITY,
            Fill::Flesh => (solid.grid.cell / depth.max(solid.grid.cell)).powi(3),
            Fill::Wall => WALL_TOLL,
        };
        let tolls: Vec<f32> = solid.depths.iter().zip(&solid.fills).map(toll).collect();
        let mut costs = vec![f32::INFINITY; tolls.len()];
        let mut lengths = vec![0.0; tolls.len()];
        let mut ways = Self { from: vec![root as u32; tolls.len()], reached: Vec::new() };
        let steps = solid.grid.steps();
        let mut front = Front::default();
        costs[root] = 0.0;
        front.push(0.0, root as u32);
        while let Some((cost, number)) = front.pop() {
            let cell = number as usize;
            if cost > costs[cell] {
                continue;
            }
            ways.reached.push((lengths[cell], number));
            for &(step, length) in &steps {
                let next = cell.wrapping_add_signed(step);
                let offer = cost + length * (tolls[cell] + tolls[next]);
                if offer < costs[next] {
                    costs[next] = offer;
                    lengths[next] = lengths[cell] + length;
                    ways.from[next] = number;
                    front.push(offer, next as u32);
                }
            }
        }
        ways
    }
}
