//! Which nodes are next to which.

use crate::mesh::{flatten, unite};

/// An undirected graph.
#[derive(Clone)]
pub struct Graph {
    starts: Vec<u32>,
    neighbours: Vec<u32>,
}

impl Graph {
    /// The graph of `count` nodes with these edges, which may repeat.
    pub fn new(count: usize, edges: impl Iterator<Item = [u32; 2]> + Clone) -> Self {
        let both_ways = || edges.clone().flat_map(|[a, b]| [[a, b], [b, a]]);
        let mut ends = vec![0u32; count + 1];
        both_ways().for_each(|[from, _]| ends[from as usize + 1] += 1);
        (1..=count).for_each(|node| ends[node] += ends[node - 1]);
        let mut repeated = vec![0; ends[count] as usize];
        for [from, to] in both_ways() {
            repeated[ends[from as usize] as usize] = to;
            ends[from as usize] += 1;
        }
        let mut graph = Self { starts: vec![0], neighbours: Vec::new() };
        let mut last_listed_by = vec![u32::MAX; count];
        let mut start = 0;
        for (&end, node) in ends[..count].iter().zip(0..) {
            let is_new =
                |&&other: &&u32| std::mem::replace(&mut last_listed_by[other as usize], node) != node;
            graph.neighbours.extend(repeated[start..end as usize].iter().filter(is_new));
            graph.starts.push(graph.neighbours.len() as u32);
            start = end as usize;
        }
        graph
    }

    /// The same with more edges, which come after each node's own.
    pub fn with(&self, more: &[[u32; 2]]) -> Self {
        if more.is_empty() {
            self.clone()
        } else {
            Self::new(self.nodes().len(), self.edges().chain(more.iter().copied()))
        }
    }

    #[inline]
    pub fn around(&self, node: u32) -> &[u32] {
        &self.neighbours[self.places(node)]
    }

    /// Where a node's neighbours are, in the list of all nodes' neighbours.
    #[inline]
    pub fn places(&self, node: u32) -> std::ops::Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    pub fn place_count(&self) -> usize {
        self.neighbours.len()
    }

    pub fn nodes(&self) -> std::ops::Range<u32> {
        0..self.starts.len() as u32 - 1
    }

    /// Each edge once.
    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        self.nodes().flat_map(|a| self.around(a).iter().filter(move |&&b| a < b).map(move |&b| [a, b]))
    }

    /// For each node, the first of those that it is joined to by edges that `joins` passes.
    pub fn pieces(&self, joins: impl Fn(usize, usize) -> bool) -> Vec<u32> {
        let mut firsts: Vec<u32> = self.nodes().collect();
        self.edges()
            .filter(|&[a, b]| joins(a as usize, b as usize))
            .for_each(|[a, b]| unite(&mut firsts, a, b));
        flatten(&mut firsts);
        firsts
    }
}
