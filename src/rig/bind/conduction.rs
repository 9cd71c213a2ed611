//! How readily weight flows between neighbouring nodes.

use super::Figure;
use super::graph::Graph;
use super::loose::Shells;
use glam::Vec3A;
use rayon::prelude::*;

/// An edge's conductance is its cotangent weight, but at least this, so that nothing flows backward.
const LEAST: f32 = 0.02;
/// A sliver adds at most this.
const STEEPEST: f32 = 5.0;
/// The conductance of a tie between two shells.
const TIE: f32 = 0.1;
/// Shells that touch are tied across a joint within this many girths of it. Further off they only brush.
const TYING_GIRTHS: f32 = 1.6;

pub struct Conduction {
    /// The proxy's edges, and ties between shells that have to stay together.
    pub graph: Graph,
    /// One for each place in the graph's lists.
    conductances: Vec<f32>,
}

impl Conduction {
    pub fn new(figure: &Figure, shells: &Shells, owners: &[u32]) -> Self {
        let proxy = figure.proxy;
        let ties: Vec<[u32; 2]> =
            shells.touching_cloth(figure).filter(|&tie| holds(figure, tie, owners)).collect();
        let graph = proxy.graph.with(&ties);
        let mut conductances = vec![0.0; graph.place_count()];
        let zoom = 1.0 / figure.surface.size();
        let of_node = |(node, conductances): (u32, &mut [f32])| {
            let here = proxy.position(node);
            // Each triangle around it adds to its two edges there, by the angle opposite.
            for &corners in proxy.surface.fan(node) {
                let [a, b] = corners.map(|corner| Vec3A::from(proxy.position(corner) - here) * zoom);
                let scale = 0.5 / a.cross(b).length().max(f32::MIN_POSITIVE);
                for (end, cosine) in corners.into_iter().zip([b.dot(b - a), a.dot(a - b)]) {
                    let place = graph.around(node).iter().position(|&other| other == end);
                    place
                        .into_iter()
                        .for_each(|place| conductances[place] += (cosine * scale).clamp(-STEEPEST, STEEPEST));
                }
            }
            let (edges, ties) = conductances.split_at_mut(proxy.graph.around(node).len());
            edges.iter_mut().for_each(|conductance| *conductance = conductance.max(LEAST));
            ties.fill(TIE);
            let is_fixed = |node: u32| figure.is_fixed(owners[node as usize]);
            let across = graph
                .around(node)
                .iter()
                .zip(conductances)
                .filter(|(other, _)| is_fixed(**other) != is_fixed(node));
            across.for_each(|(_, conductance)| *conductance = 0.0);
        };
        let mut rest = &mut conductances[..];
        let of_nodes: Vec<&mut [f32]> =
            graph.nodes().filter_map(|node| rest.split_off_mut(..graph.around(node).len())).collect();
        graph.nodes().into_par_iter().zip(of_nodes).for_each(of_node);
        Self { graph, conductances }
    }

    /// Each neighbour of a node, with the conductance to it.
    #[inline]
    pub fn around(&self, node: u32) -> impl Iterator<Item = (u32, f32)> {
        self.graph
            .around(node)
            .iter()
            .copied()
            .zip(self.conductances[self.graph.places(node)].iter().copied())
    }
}

/// Whether two nodes of shells that touch have to stay together.
fn holds(figure: &Figure, [a, b]: [u32; 2], owners: &[u32]) -> bool {
    let middle = figure.proxy.position(a).midpoint(figure.proxy.position(b));
    figure.joints_between(owners[a as usize], owners[b as usize]).all(|joint| {
        figure.segments[joint as usize].start.distance(middle)
            < TYING_GIRTHS * figure.thickness_at_head(joint).girth
    })
}
