//! The nodes around each node. Nearness is over the surface, so nothing passes between two fingers.

use super::proxy::Proxy;
use glam::{Vec3A, Vec4};
use rayon::prelude::*;

/// A node is felt this many node spacings away, or this many times as far as its farthest point.
const REACH_SPACINGS: f32 = 1.0;
const REACH_EXTENTS: f32 = 1.3;
/// A way along edges is no straight line. Only what it exceeds this many straight lines by is a detour.
const ZIGZAG: f32 = 1.3;

/// The nodes whose vicinities are kept in one list.
const RUN: usize = 512;

/// A node near another.
#[derive(Clone, Copy)]
pub struct Near {
    pub node: u32,
    walked: f32,
    /// What the square of its distance grows by, because the way there leads round a gap.
    pub detour: f32,
    /// Whether it is felt at any point of that other node.
    pub is_felt: bool,
}

/// How far off a node is felt.
#[inline]
pub fn reach(proxy: &Proxy, node: u32) -> f32 {
    (REACH_SPACINGS * proxy.spacing(node)).max(REACH_EXTENTS * proxy.nodes[node as usize].extent)
}

/// For each node: itself, its neighbours, and all that are felt at any of its points.
pub struct Vicinities(Vec<Run>);

struct Run {
    /// Where each node's start, and where the last end.
    starts: Vec<u32>,
    all: Vec<Near>,
}

impl Vicinities {
    pub fn new(proxy: &Proxy) -> Self {
        let count = proxy.nodes.len();
        let spheres: Vec<Vec4> =
            proxy.graph.nodes().map(|node| proxy.position(node).extend(reach(proxy, node))).collect();
        let run = |seen_from: &mut Vec<u32>, nth: usize| {
            let mut run = Run { starts: vec![0], all: Vec::with_capacity(16 * RUN) };
            for node in nth * RUN..count.min((nth + 1) * RUN) {
                walk(proxy, &spheres, node as u32, seen_from, &mut run.all);
                run.starts.push(run.all.len() as u32);
            }
            run
        };
        Self((0..count.div_ceil(RUN)).into_par_iter().map_init(|| vec![Proxy::NO_NODE; count], run).collect())
    }

    #[inline]
    pub fn of(&self, node: u32) -> &[Near] {
        let (run, nth) = (&self.0[node as usize / RUN], node as usize % RUN);
        &run.all[run.starts[nth] as usize..run.starts[nth + 1] as usize]
    }
}

/// Adds the vicinity of `node` to `found`. `spheres` are each node's position and reach.
fn walk(proxy: &Proxy, spheres: &[Vec4], node: u32, seen_from: &mut [u32], found: &mut Vec<Near>) {
    let position = |node: u32| Vec3A::from_vec4(spheres[node as usize]);
    let extent = proxy.nodes[node as usize].extent;
    let mut next = found.len();
    found.push(Near { node, walked: 0.0, detour: 0.0, is_felt: true });
    seen_from[node as usize] = node;
    while let Some(&from) = found.get(next) {
        next += 1;
        for &other in if from.is_felt { proxy.graph.around(from.node) } else { &[] } {
            if std::mem::replace(&mut seen_from[other as usize], node) == node {
                continue;
            }
            let straight = position(other).distance_squared(position(node));
            let felt_within = (spheres[other as usize].w + extent).powi(2);
            if from.node == node || straight < felt_within {
                let walked = from.walked + position(other).distance(position(from.node));
                let detour = ((walked / ZIGZAG).powi(2) - straight).max(0.0);
                found.push(Near { node: other, walked, detour, is_felt: straight + detour < felt_within });
            }
        }
    }
}
