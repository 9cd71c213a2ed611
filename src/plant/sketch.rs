//! A plant as lines, before it has a surface; and the pen that draws one.

use crate::Result;
use crate::error::bail;
use crate::mesh::Bounds;
use crate::random::Key;
use crate::recipe::Params;
use glam::{Quat, Vec3};
use std::ops::Range;

const MAX_NESTING: usize = 1000;
const MAX_BRANCHES: usize = 500_000;

#[derive(Default)]
pub struct Sketch {
    /// Each comes after its parent, and directly before its own descendants.
    pub branches: Vec<Branch>,
    pub nodes: Vec<Node>,
    pub tufts: Vec<Tuft>,
    pub polygons: Vec<(Foothold, Vec<Vec3>)>,
    /// Its greatest extent.
    pub size: f32,
}

/// One unbroken tube.
pub struct Branch {
    pub key: Key,
    pub foothold: Foothold,
    /// Two or more.
    pub nodes: Range<usize>,
}

/// A branch, and the number of one of its own nodes. None is the ground.
pub type Foothold = Option<(u32, u32)>;

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub position: Vec3,
    /// Until [`Sketch::finish`], a share of the trunk's.
    pub radius: f32,
    /// Multiplies the wood's colour.
    pub color: Vec3,
    pub arc: f32,
    /// The radius of the thickest branch that leaves here.
    pub carries: f32,
}

/// Leaves spread over the last stretch of a branch.
#[derive(Clone, Copy)]
pub struct Tuft {
    pub foothold: Foothold,
    /// From that node.
    pub offset: Vec3,
    /// The turtle's; Y is its heading.
    pub frame: Quat,
    pub count: u32,
    pub span: f32,
    pub size: f32,
    pub tint: Vec3,
    /// A lone leaf lies along the heading, as it is.
    pub is_lone: bool,
    pub key: Key,
}

#[derive(Default)]
pub struct Pen {
    pub sketch: Sketch,
    /// The nodes of the branches that are not finished.
    open: Vec<Node>,
    level: Level,
    outer: Vec<Level>,
}

#[derive(Clone, Copy, Default)]
struct Level {
    foothold: Foothold,
    /// Where this level's own branch starts in `open`, if it has one.
    first: Option<usize>,
    key: Key,
}

impl Pen {
    pub fn foothold(&self) -> Foothold {
        self.level.foothold
    }

    /// Where the foothold is.
    pub fn held_at(&self) -> Vec3 {
        self.level.foothold.and(self.open.last()).map_or(Vec3::ZERO, |node| node.position)
    }

    pub fn push(&mut self, key: Key) -> Result<()> {
        if self.outer.len() >= MAX_NESTING {
            bail!("its brackets nest more than {MAX_NESTING} deep, which is the limit");
        }
        self.outer.push(self.level);
        self.level = Level { first: None, key, ..self.level };
        Ok(())
    }

    pub fn pop(&mut self) {
        self.lift();
        self.level = self.outer.pop().unwrap_or(self.level);
    }

    /// Ends the tube. The next one stands where this one did.
    pub fn lift(&mut self) {
        if let (Some(first), Some((branch, _))) = (self.level.first.take(), self.level.foothold) {
            let (branch, start) = (&mut self.sketch.branches[branch as usize], self.sketch.nodes.len());
            self.sketch.nodes.extend(self.open.drain(first..));
            (branch.nodes, self.level.foothold, self.level.key) =
                (start..self.sketch.nodes.len(), branch.foothold, branch.key.child(0));
        }
    }

    pub fn line(&mut self, from: Vec3, to: Vec3, radius: f32, color: Vec3) -> Result<()> {
        if to.abs().cmplt(Vec3::splat(1e9)) != glam::BVec3::TRUE {
            bail!("it reaches over a billion units from the origin, which is the limit");
        }
        if from.distance_squared(to) <= 1e-12 * to.length_squared().max(1e-12) {
            return Ok(());
        }
        let node = |position| Node { position, radius, color, ..Node::default() };
        if self.level.first.is_none() {
            if self.sketch.branches.len() >= MAX_BRANCHES {
                bail!("it has over {MAX_BRANCHES} branches, which is the limit");
            }
            let foothold = self.level.foothold.replace((self.sketch.branches.len() as u32, 0));
            self.sketch.branches.push(Branch { key: self.level.key, foothold, nodes: 0..0 });
            self.level.first = Some(self.open.len());
            self.open.push(node(from));
        }
        self.open.push(node(to));
        self.level.foothold = self.level.foothold.map(|(branch, nth)| (branch, nth + 1));
        Ok(())
    }

    /// The sketch, scaled, bowed and with its radii, as `params` say.
    pub fn finish(mut self, params: &Params) -> Result<Sketch> {
        (0..=self.outer.len()).for_each(|_| self.pop());
        let mut sketch = self.sketch;
        if sketch.branches.is_empty() && sketch.tufts.is_empty() && sketch.polygons.is_empty() {
            bail!(
                "it draws nothing: after its steps there is no F in it; a line such as `draw: A B` makes other symbols draw"
            );
        }
        sketch.scale_to(params.number("fit"));
        sketch.measure();
        if params.number("bow") > 0.0 {
            sketch.bow(params.number("bow"));
            sketch.measure();
        }
        sketch.thicken(params.number("thickness") * sketch.size, params.number("pipe"));
        Ok(sketch)
    }
}

impl Sketch {
    pub fn nodes_of(&self, branch: usize) -> &[Node] {
        &self.nodes[self.branches[branch].nodes.clone()]
    }

    pub fn node_at(&self, foothold: Foothold) -> Node {
        foothold.map_or(Node::default(), |(branch, nth)| self.nodes_of(branch as usize)[nth as usize])
    }

    fn scale_to(&mut self, size: f32) {
        let bounds: Bounds = self.nodes.iter().map(|node| node.position).collect();
        self.size = if bounds.is_empty() { 1.0 } else { (bounds.max - bounds.min).max_element() };
        if size > 0.0 {
            let factor = size.clamp(1e-6, 1e6) / self.size;
            self.nodes.iter_mut().for_each(|node| node.position *= factor);
            self.tufts
                .iter_mut()
                .for_each(|tuft| (tuft.offset, tuft.span) = (tuft.offset * factor, tuft.span * factor));
            self.polygons.iter_mut().flat_map(|polygon| &mut polygon.1).for_each(|corner| *corner *= factor);
            self.size *= factor;
        }
    }

    fn measure(&mut self) {
        for branch in &self.branches {
            for at in branch.nodes.clone().skip(1) {
                self.nodes[at].arc =
                    self.nodes[at - 1].arc + self.nodes[at].position.distance(self.nodes[at - 1].position);
            }
        }
    }

    /// The paper's sine, put on the skeleton so that what stands on a branch goes with it.
    fn bow(&mut self, most: f32) {
        let mut shifts = vec![Vec3::ZERO; self.nodes.len()];
        for Branch { key, foothold, nodes } in &self.branches {
            let carried = foothold.map_or(Vec3::ZERO, |(parent, nth)| {
                shifts[self.branches[parent as usize].nodes.start + nth as usize]
            });
            let (first, last) = (self.nodes[nodes.start], self.nodes[nodes.end - 1]);
            let side = (last.position - first.position).cross(key.vector(1)).normalize_or_zero();
            for at in nodes.clone() {
                let phase = std::f32::consts::TAU * key.unit(2) * self.nodes[at].arc / last.arc;
                shifts[at] = carried + side * (most * last.arc * key.unit(3) * phase.sin());
            }
        }
        self.nodes.iter_mut().zip(shifts).for_each(|(node, shift)| node.position += shift);
    }

    /// The pipe model: a section carries all the wood beyond it, and its radius to `power` is that load.
    fn thicken(&mut self, trunk: f32, power: f32) {
        if power >= 1.0 {
            let tip_load = 0.1
                * self.branches.iter().map(|branch| self.nodes[branch.nodes.end - 1].arc).sum::<f32>()
                / self.branches.len() as f32;
            let (mut loads, mut greatest) = (vec![0.0f32; self.nodes.len()], 0.0f32);
            for Branch { foothold, nodes, .. } in self.branches.iter().rev() {
                loads[nodes.end - 1] += tip_load;
                for at in nodes.clone().skip(1).rev() {
                    loads[at - 1] += loads[at] + self.nodes[at].arc - self.nodes[at - 1].arc;
                }
                greatest = greatest.max(loads[nodes.start]);
                if let Some((parent, nth)) = foothold {
                    loads[self.branches[*parent as usize].nodes.start + *nth as usize] += loads[nodes.start];
                }
            }
            self.nodes
                .iter_mut()
                .zip(loads)
                .for_each(|(node, load)| node.radius = (load / greatest).powf(1.0 / power));
        }
        self.nodes.iter_mut().for_each(|node| node.radius = trunk * node.radius.clamp(1e-3, 1e3));
        for branch in &self.branches {
            if let Some((parent, nth)) = branch.foothold {
                let (radius, at) = (
                    self.nodes[branch.nodes.start].radius,
                    self.branches[parent as usize].nodes.start + nth as usize,
                );
                self.nodes[at].carries = self.nodes[at].carries.max(radius);
            }
        }
    }
}
