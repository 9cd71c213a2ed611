//! The nodes that matter, as a tree of their own.

use super::Flesh;
use super::names::Words;
use crate::mesh::Bounds;
use crate::motion::own::NodeTree;
use glam::Vec3;

/// Joints that are nearer than this share of the skeleton's size coincide.
const COINCIDENT: f32 = 1e-3;
/// A bone with no end of its own runs this many times as far as the middle of its skin, or this share of its parent.
const PAST_THE_MIDDLE: f32 = 1.8;
const OF_ITS_PARENT: f32 = 0.4;
/// A marked end is at least this share of the way to the middle of the bone's skin.
const SHORTEST_MARK: f32 = 0.5;
/// A loose foot lies within this share of a shin's length from that shin's end, or this if it is named so.
const LOOSE_GAP: f32 = 0.6;
const NAMED_GAP: f32 = 1.2;
/// It is shorter than this share of the way there from its own parent.
const LOOSE_LENGTH: f32 = 0.4;

/// Everything here goes by the nodes' numbers.
pub struct Bones<'a> {
    pub flesh: &'a [Flesh],
    pub words: Vec<Words>,
    pub places: Vec<Vec3>,
    /// The nodes that move flesh, or carry one that does. Parents come first.
    pub order: Vec<usize>,
    pub parents: Vec<Option<usize>>,
    /// Only those that are part of the body: no props. The one that leads furthest comes first.
    pub children: Vec<Vec<usize>>,
    /// The length of the longest way from each node to a tip.
    pub reaches: Vec<f32>,
    pub size: f32,
    /// Where each bone would end if it had no children.
    ends: Vec<Vec3>,
}

impl<'a> Bones<'a> {
    pub fn new(tree: &NodeTree, flesh: &'a [Flesh]) -> Self {
        let places: Vec<Vec3> =
            tree.placed(&tree.rest()).iter().map(|placed| placed.translation.as_vec3()).collect();
        let parents: Vec<Option<usize>> = tree.nodes.iter().map(|node| node.parent).collect();
        let mut matters: Vec<bool> = flesh.iter().map(Flesh::moves_any).collect();
        for &node in tree.order.iter().rev() {
            parents[node].into_iter().for_each(|parent| matters[parent] |= matters[node]);
        }
        let order: Vec<usize> = tree.order.iter().copied().filter(|&node| matters[node]).collect();
        let moving = order.iter().filter(|&&node| flesh[node].moves_any());
        let points = moving.flat_map(|&node| flesh[node].center().into_iter().chain([places[node]]));
        let size = Some(points.collect::<Bounds>().size()).filter(|size| size.is_normal()).unwrap_or(1.0);
        let mut bones = Self {
            flesh,
            words: tree.nodes.iter().map(|node| Words::of(&node.name)).collect(),
            children: Vec::new(),
            reaches: Vec::new(),
            ends: places.clone(),
            places,
            order,
            parents,
            size,
        };
        bones.find_ends(tree.order.iter().copied().filter(|&node| !matters[node]));
        bones.measure();
        bones.hang_loose_feet();
        bones
    }

    /// `markers` are the nodes that move nothing. One of those may say where its parent ends.
    fn find_ends(&mut self, markers: impl Iterator<Item = usize>) {
        let mut marked = vec![None; self.places.len()];
        for (marker, parent) in markers.filter_map(|marker| Some((marker, self.parents[marker]?))) {
            let head = self.places[parent];
            // Exporters misplace markers, which shows against the skin.
            let covers = |center: Vec3| {
                (self.places[marker] - head).dot(center - head)
                    > SHORTEST_MARK * center.distance_squared(head)
            };
            let is_end = self.words[marker].is_end() || !self.words[marker].is_control();
            if is_end
                && self.are_apart(self.places[marker], head)
                && self.flesh[parent].center().is_none_or(covers)
            {
                marked[parent].get_or_insert(self.places[marker]);
            }
        }
        for &node in &self.order {
            let head = self.places[node];
            let by_skin = self.flesh[node].center().map(|center| head.lerp(center, PAST_THE_MIDDLE));
            let ancestor =
                self.lineage(node).map(|above| self.places[above]).find(|&at| self.are_apart(at, head));
            let onward = ancestor.map(|above| head + (head - above) * OF_ITS_PARENT);
            let end =
                [marked[node], by_skin, onward].into_iter().flatten().find(|&end| self.are_apart(end, head));
            self.ends[node] = end.unwrap_or(head + Vec3::Y * 0.1 * self.size);
        }
    }

    fn measure(&mut self) {
        self.children = vec![Vec::new(); self.places.len()];
        self.reaches = vec![0.0; self.places.len()];
        for &node in self.order.iter().rev() {
            let via = |child: usize| self.places[node].distance(self.places[child]) + self.reaches[child];
            let mut children = std::mem::take(&mut self.children[node]);
            children.sort_by(|&a, &b| via(b).total_cmp(&via(a)).then(a.cmp(&b)));
            self.reaches[node] =
                children.first().map_or(self.places[node].distance(self.ends[node]), |&child| via(child));
            if let Some(parent) =
                self.parents[node].filter(|_| self.flesh[node].is_body() || !children.is_empty())
            {
                self.children[parent].push(node);
            }
            self.children[node] = children;
        }
    }

    /// Artists hang a foot on the root, as the target of its leg. Here it goes on the end of that leg.
    fn hang_loose_feet(&mut self) {
        let leaves: Vec<usize> = self.body().filter(|&node| self.children[node].is_empty()).collect();
        let is_on_top = |node: usize| self.lineage(node).skip(2).all(|above| !self.flesh[above].is_body());
        let mut hung: Vec<(usize, usize)> = Vec::new();
        for foot in self.body().filter(|&node| self.flesh[node].is_body() && is_on_top(node)) {
            // A toe goes with its foot.
            if hung.iter().any(|&(other, _)| self.parents[foot] == Some(other)) {
                continue;
            }
            let widest = if self.words[foot].has(&["foot", "paw", "hoof"]) { NAMED_GAP } else { LOOSE_GAP };
            let gap = |shin: usize| self.ends[shin].distance(self.places[foot]);
            let fits = |&shin: &usize| {
                let leg: Vec<usize> =
                    self.lineage(shin).take_while(|&above| Some(above) != self.parents[foot]).collect();
                gap(shin) < widest * self.reaches[shin].max(self.places[shin].distance(self.places[foot]))
                    && leg.len() > 1
                    && !leg.contains(&foot)
                    && self.reaches[foot] < LOOSE_LENGTH * self.reaches[leg[leg.len() - 1]]
            };
            let shin = leaves.iter().copied().filter(fits).min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
            hung.extend(shin.map(|shin| (foot, shin)));
        }
        for (foot, shin) in hung {
            if self.lineage(shin).all(|above| above != foot) {
                self.parents[foot] = Some(shin);
            }
        }
        let mut order = self.order.clone();
        order.sort_by_cached_key(|&node| self.lineage(node).count());
        self.order = order;
        self.measure();
    }

    pub fn are_apart(&self, a: Vec3, b: Vec3) -> bool {
        a.distance(b) > COINCIDENT * self.size
    }

    /// The nodes that are part of the body, parents first.
    pub fn body(&self) -> impl Iterator<Item = usize> {
        self.order
            .iter()
            .copied()
            .filter(|&node| self.flesh[node].is_body() || !self.children[node].is_empty())
    }

    /// A node, and then all that it hangs on.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parents[node])
    }

    /// The longest way from a node to a tip. Of nodes that coincide, it has the last.
    pub fn chain_from(&self, node: usize) -> Vec<usize> {
        self.spaced(std::iter::successors(Some(node), |&node| self.children[node].first().copied()).collect())
    }

    /// Nodes that hang on each other, without those that coincide with the next.
    pub fn spaced(&self, nodes: Vec<usize>) -> Vec<usize> {
        let stands_alone = |&(at, &node): &(usize, &usize)| {
            nodes.get(at + 1).is_none_or(|&next| self.are_apart(self.places[node], self.places[next]))
        };
        nodes.iter().enumerate().filter(stands_alone).map(|(_, &node)| node).collect()
    }

    /// Where a bone ends: at the child that leads furthest, or else at its own end.
    pub fn tail_of(&self, node: usize) -> Vec3 {
        let child = self.children[node].first().map(|&child| self.places[child]);
        child.filter(|&child| self.are_apart(child, self.places[node])).unwrap_or(self.ends[node])
    }

    /// Where the longest way from a node ends.
    pub fn tip_of(&self, node: usize) -> Vec3 {
        self.ends[self.chain_from(node).pop().unwrap_or(node)]
    }

    /// The joints of a chain, with its tip.
    pub fn points(&self, chain: &[usize]) -> Vec<Vec3> {
        chain
            .iter()
            .map(|&node| self.places[node])
            .chain(chain.last().map(|&last| self.tail_of(last)))
            .collect()
    }
}
