//! The nodes around each node. Nearness is over the surface, so nothing passes between two fingers.

use super::proxy::Proxy;

/// A node is felt this many node spacings away, or this many times as far as its farthest point.
const REACH_SPACINGS: f32 = 1.0;
const REACH_EXTENTS: f32 = 1.3;
/// A way along edges is no straight line. Only what it exceeds this many straight lines by is a detour.
const ZIGZAG: f32 = 1.3;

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

/// `node`, its neighbours, and all that are felt at any of its points.
pub fn around(proxy: &Proxy, node: u32) -> Vec<Near> {
    let own = &proxy.nodes[node as usize];
    let mut found = Vec::with_capacity(16);
    found.push(Near { node, walked: 0.0, detour: 0.0, is_felt: true });
    let mut next = 0;
    while let Some(&from) = found.get(next) {
        for &other in if from.is_felt { proxy.graph.around(from.node) } else { &[] } {
            let position = proxy.position(other);
            let straight = position.distance_squared(own.position);
            let felt_within = (reach(proxy, other) + own.extent).powi(2);
            if (next == 0 || straight < felt_within) && found.iter().all(|known| known.node != other) {
                let walked = from.walked + position.distance(proxy.position(from.node));
                let detour = ((walked / ZIGZAG).powi(2) - straight).max(0.0);
                found.push(Near { node: other, walked, detour, is_felt: straight + detour < felt_within });
            }
        }
        next += 1;
    }
    found
}
