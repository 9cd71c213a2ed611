//! A branch's surface: one capped tube, swept on twist-free frames.

use super::bark::TILE;
use super::sketch::{Node, Sketch};
use super::writer::{Vertex, Writer};
use crate::mesh::bytes_from_linear;
use crate::recipe::Params;
use glam::{IVec3, Vec2, Vec3};
use std::f32::consts::TAU;

const MOST_SIDES: usize = 28;
/// A tube of this many sides is stout enough to show relief, collars and curves.
const STOUT: usize = 7;

pub struct Wood<'a> {
    sketch: &'a Sketch,
    /// For tubes and lines, which keep their corners, the number of their sides.
    plain_sides: Option<usize>,
    flare: f32,
    relief: f32,
    twig_color: Vec3,
    trunk: f32,
    /// The points of a circle, for each number of sides.
    circles: Vec<Vec<Vec2>>,
    /// 1 is full detail; as it rises, tubes get fewer rings and sides, and the thinnest go.
    coarseness: f32,
}

/// How finely one branch is built.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    sides: usize,
    /// Every so-manyth node has a ring.
    stride: usize,
    pub vertices: usize,
    pub triangles: usize,
}

impl<'a> Wood<'a> {
    pub fn new(sketch: &'a Sketch, params: &Params) -> Self {
        let circle = |sides: usize| {
            (0..=sides)
                .map(|side| Vec2::from_angle(TAU * (side % sides.max(1)) as f32 / sides as f32))
                .collect()
        };
        Self {
            sketch,
            plain_sides: match params.choice("wood") {
                "lines" => Some(2),
                "tubes" if params.exact("sides") >= 3.0 => Some(params.exact("sides") as usize),
                "tubes" => Some(if sketch.nodes.len() < 40_000 { 8 } else { 3 }),
                _ => None,
            },
            flare: params.number("flare"),
            relief: params.number("relief"),
            twig_color: params.color("twig_color"),
            trunk: params.number("thickness") * sketch.size,
            circles: (0..=MOST_SIDES).map(circle).collect(),
            coarseness: 1.0,
        }
    }

    /// The detail of each branch, as fine as `budget` triangles allow. A branch that is left out has none.
    pub fn plan(&mut self, budget: usize) -> Vec<Detail> {
        loop {
            let mut details: Vec<Detail> = Vec::with_capacity(self.sketch.branches.len());
            for (index, branch) in self.sketch.branches.iter().enumerate() {
                let is_held = branch.foothold.is_none_or(|(parent, _)| details[parent as usize].sides > 0);
                let is_kept =
                    index == 0 || is_held && self.sketch.nodes[branch.nodes.start].radius >= self.thinnest();
                details.push(if is_kept { self.detail(index) } else { Detail::default() });
            }
            let count: usize = details.iter().map(|detail| detail.triangles).sum();
            if count <= budget || self.plain_sides.is_some() || self.coarseness > 1e6 {
                return details;
            }
            self.coarseness *= (count as f32 / budget as f32).powf(0.4).clamp(1.06, 2.0);
        }
    }

    fn thinnest(&self) -> f32 {
        0.008 * self.trunk * (self.coarseness - 1.0)
    }

    fn detail(&self, branch: usize) -> Detail {
        let nodes = self.sketch.nodes_of(branch);
        let by_girth = (140.0 * (nodes[0].radius / self.sketch.size / self.coarseness).sqrt()) as usize;
        let sides = self.plain_sides.unwrap_or(by_girth.clamp(3, MOST_SIDES));
        let mut detail =
            Detail { sides, stride: (self.coarseness.powf(0.4) as usize).max(1), ..Detail::default() };
        let mut rings = 0;
        self.each_ring(nodes, detail, |_, _| rings += 1);
        (detail.vertices, detail.triangles) = (rings * (sides + 1) + 1, (2 * rings - 1) * sides + sides - 2);
        detail
    }

    /// Calls `ring` with a node, and a share of the way to the next.
    fn each_ring(&self, nodes: &[Node], detail: Detail, mut ring: impl FnMut(usize, f32)) {
        let is_curved = detail.sides >= STOUT && self.plain_sides.is_none();
        for (nth, pair) in nodes.windows(2).enumerate() {
            let spacing = (if nth == 0 { 0.7 } else { 1.8 } * nodes[0].radius * self.coarseness)
                .max(0.006 * self.sketch.size);
            let pieces =
                if is_curved { (((pair[1].arc - pair[0].arc) / spacing) as usize).clamp(1, 12) } else { 1 };
            if nth % detail.stride == 0 || pair[0].carries >= self.thinnest() {
                (0..pieces).for_each(|piece| ring(nth, piece as f32 / pieces as f32));
            }
        }
        ring(nodes.len() - 1, 0.0);
    }

    /// `shade` says how light the wood is at a place.
    pub fn write(&self, branch: usize, detail: Detail, shade: impl Fn(Vec3) -> f32, out: &mut Writer) {
        let (nodes, Detail { sides, .. }, key) =
            (self.sketch.nodes_of(branch), detail, self.sketch.branches[branch].key);
        let (base, foothold) = (nodes[0].radius, self.sketch.branches[branch].foothold);
        let (is_stout, first) = (sides >= STOUT && self.plain_sides.is_none(), out.next_vertex());
        // A trunk flares at the ground; a branch swells into a collar, though never past its parent.
        let (swell, reach) = match foothold.map(|_| self.sketch.node_at(foothold).radius) {
            _ if self.plain_sides.is_some() => (0.0, 1.0),
            None => (self.flare, 1.3 * base),
            Some(parent) => ((0.9 * parent / base - 1.0).min(0.55), parent + 1.5 * base),
        };
        let wraps = (TAU * base / TILE.x).round().max(1.0);
        let ends = [nodes[0], nodes[nodes.len() - 1]].map(|node| shade(node.position));
        let (mut across, mut last, mut radii) = (Vec3::ZERO, None, [0.0; MOST_SIDES]);
        self.each_ring(nodes, detail, |nth, share| {
            let (node, tangent, corner) = section(nodes, nth, share);
            across = across
                .reject_from_normalized(tangent)
                .try_normalize()
                .unwrap_or_else(|| tangent.cross(Vec3::Z).normalize_or(Vec3::X));
            let (up, swollen) = (
                tangent.cross(across),
                if is_stout || nth == 0 { swell * (-node.arc / reach).exp() } else { 0.0 },
            );
            let thinness = (1.0 - 4.0 * node.radius / self.trunk).max(0.0);
            let light = ends[0] + (ends[1] - ends[0]) * node.arc / nodes[nodes.len() - 1].arc;
            let color = bytes_from_linear(
                (node.color * Vec3::ONE.lerp(self.twig_color, thinness) * light).extend(1.0),
            );
            for (side, radius) in radii[..sides].iter_mut().enumerate() {
                let ridge = |count: i32, length: f32| {
                    key.noise(
                        Vec3::new((side as i32 * count) as f32 / sides as f32, node.arc / length, 0.0),
                        IVec3::new(count, 1 << 20, 1),
                    )
                };
                let rough = if is_stout {
                    self.relief * ridge(sides as i32 / 2, 7.0 * base)
                        + 0.7 * swollen * ridge(9, 30.0 * base) * f32::from(foothold.is_none())
                } else {
                    0.0
                };
                *radius = node.radius * (1.0 + swollen + rough).max(0.2);
            }
            let ring = out.next_vertex();
            for (side, &Vec2 { x: cos, y: sin }) in self.circles[sides].iter().enumerate() {
                let (outward, radius) =
                    (across * cos + up * sin, radii[if side == sides { 0 } else { side }]);
                let (mut offset, mut normal) = (outward * radius, outward);
                if is_stout {
                    let slope = (radii[(side + 1) % sides] - radii[(side + sides - 1) % sides])
                        * sides as f32
                        / (2.0 * TAU * radius);
                    normal = (outward - (up * cos - across * sin) * slope
                        + tangent * (swollen * node.radius / reach))
                        .normalize();
                } else if self.plain_sides.is_some() {
                    offset += corner * corner.dot(offset);
                }
                let uv = Vec2::new(wraps * side as f32 / sides as f32, key.unit(4) - node.arc / TILE.y);
                out.vertex(Vertex {
                    position: node.position + offset,
                    normal,
                    uv,
                    color,
                    arc: node.arc,
                    is_wood: true,
                });
            }
            if let Some((below, ..)) = last.replace((ring, node, tangent, color)) {
                for side in 0..sides as u32 {
                    out.triangle(0, [below + side, below + side + 1, ring + side + 1]);
                    out.triangle(0, [below + side, ring + side + 1, ring + side]);
                }
            }
        });
        let Some((ring, node, tangent, color)) = last else { return };
        let (tip, uv) =
            (out.next_vertex(), Vec2::new(wraps / 2.0, key.unit(4) - (node.arc + node.radius) / TILE.y));
        out.vertex(Vertex {
            position: node.position + tangent * 0.7 * node.radius,
            normal: tangent,
            uv,
            color,
            arc: node.arc,
            is_wood: true,
        });
        (0..sides as u32).for_each(|side| out.triangle(0, [ring + side, ring + side + 1, tip]));
        (2..sides as u32).for_each(|side| out.triangle(0, [first, first + side, first + side - 1]));
    }
}

/// The branch at a share of the way from node `nth` to the next, on a curve through the nodes, and
/// its tangent. The third is the way in which a ring must stretch, and the root of how much, to mitre a corner.
#[inline]
fn section(nodes: &[Node], nth: usize, share: f32) -> (Node, Vec3, Vec3) {
    let directions = |nth: usize| {
        let direction = |from: usize| (nodes[from + 1].position - nodes[from].position).normalize_or(Vec3::Y);
        (direction(nth.saturating_sub(1)), direction(nth.min(nodes.len() - 2)))
    };
    let (from, (before, after)) = (nodes[nth], directions(nth));
    let tangent = (before + after).try_normalize().filter(|_| before.dot(after) > -0.999).unwrap_or(after);
    if share == 0.0 {
        return (
            from,
            tangent,
            (after - before).normalize_or_zero() * (1.0 / tangent.dot(after).clamp(0.45, 1.0) - 1.0).sqrt(),
        );
    }
    let (to, (arriving, leaving)) = (nodes[nth + 1], directions(nth + 1));
    let (chord, length) = (to.position - from.position, to.arc - from.arc);
    let (start, end) =
        (tangent * length - chord, (arriving + leaving).normalize_or(arriving) * length - chord);
    let position =
        from.position + chord * share + (start * (1.0 - share) - end * share) * (share * (1.0 - share));
    let velocity =
        chord + start * ((1.0 - share) * (1.0 - 3.0 * share)) + end * (share * (3.0 * share - 2.0));
    let radius = from.radius + (to.radius - from.radius) * share;
    (
        Node { position, radius, arc: from.arc + length * share, ..from },
        velocity.normalize_or(after),
        Vec3::ZERO,
    )
}
