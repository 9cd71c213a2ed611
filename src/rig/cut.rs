//! The place where a limb leaves the body.

use super::profile::{Profile, STATIONS};
use crate::mesh::Ring;

impl Profile<'_> {
    /// The first section from the root that is the limb's alone, and its arc length.
    pub fn cut(&self) -> (f32, Vec<Ring>) {
        let last = STATIONS * 7 / 10;
        let is_clear = |arc: f32, rings: &[Ring]| {
            let Some(ring) = rings.last() else { return true };
            let further = (0..=last).filter(|&station| self.arc_of(station) > arc);
            // A limb may flare toward the body like a cone, but a ring that takes in the body leaps.
            let mut flares = further
                .filter_map(|station| Some((self.arc_of(station) - arc, self.stations[station].last()?)));
            let round = ring.surrounds() && ring.farthest < 1.3 * ring.nearest;
            round || flares.all(|(gap, further)| ring.farthest <= 1.25 * further.farthest + 0.7 * gap)
        };
        let fork = self.fork();
        let station = (fork.unwrap_or(0)..last)
            .find(|&station| is_clear(self.arc_of(station), &self.stations[station]))
            .unwrap_or(last);
        let (mut blocked, mut clear) =
            (self.arc_of(station.max(1) - 1), (self.arc_of(station), self.stations[station].clone()));
        for _ in 0..if station > 0 { 3 } else { 0 } {
            let arc = blocked.midpoint(clear.0);
            let rings = self.section(arc);
            if rings.last().is_some_and(|ring| fork != Some(station) || !self.parts(ring, station))
                && is_clear(arc, &rings)
            {
                clear = (arc, rings);
            } else {
                blocked = arc;
            }
        }
        clear
    }

    /// Whether `ring` holds a neighbour that the limb has parted from at `station`.
    fn parts(&self, ring: &Ring, station: usize) -> bool {
        let Some(next) = self.stations[station].last().filter(|next| ring.width > 1.1 * next.width) else {
            return false;
        };
        let (center, normal) = self.plane(self.arc_of(station));
        let mut others = self.surface.rings(center, normal, ring.farthest);
        others.retain(|other| {
            !other.surrounds() && !next.edges.contains(&other.edges[0]) && other.width > 0.6 * next.width
        });
        if others.is_empty() {
            return false;
        }
        let mut between = vec![false; self.surface.point_of.len()];
        ring.edges.iter().for_each(|&[behind, _]| between[behind as usize] = true);
        let is_short = |point: u32| normal.dot(self.surface.position(point) - center) <= 0.0;
        self.surface.flood(ring.edges.iter().map(|edge| edge[1]), &mut between, |from, to| {
            is_short(from) && is_short(to)
        });
        others.iter().any(|other| other.edges.iter().any(|edge| between[edge[0] as usize]))
    }

    /// The station at which the body has forked, as a pelvis does into two legs, if the root is behind that.
    fn fork(&self) -> Option<usize> {
        let ring = |station: usize| self.stations[station].last();
        (1..STATIONS / 2).rev().find(|&station| {
            ring(station - 1).is_some_and(|wide| {
                // After a slender stretch it is only a thumb or a spike.
                let is_body = (0..station).filter_map(ring).all(|before| before.width > 0.6 * wide.width);
                is_body && self.parts(wide, station)
            })
        })
    }
}
