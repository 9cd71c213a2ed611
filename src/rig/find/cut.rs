//! The place where a limb leaves the body.

use super::profile::{Profile, STATIONS};
use crate::mesh::Ring;

/// A limb leaves the body at this station at the latest.
const LAST_STATION: usize = STATIONS * 7 / 10;
/// A limb may flare toward the body like a cone: by this factor, and at this slope.
const FLARE_FACTOR: f32 = 1.25;
const FLARE_SLOPE: f32 = 0.7;
/// A ring is round, and so a limb's whatever its size, if it is at most this many times as far off as it is near.
const ROUNDNESS: f32 = 1.3;
/// From this station on, whatever sticks out is the limb's own, however large, as ears and antlers are.
const LAST_FORK: usize = STATIONS / 2;
/// The body before a fork has at least this share of its size at the fork.
const AS_STOUT: f32 = 0.6;

impl Profile<'_> {
    /// The first section from the root that is the limb's alone, and its arc length.
    pub fn cut(&self) -> (f32, Vec<Ring>) {
        let first = self.leap();
        let is_clear = |&station: &usize| self.is_clear(self.arc_of(station), &self.stations[station]);
        let station = (first..LAST_STATION).find(is_clear).unwrap_or(LAST_STATION);
        let mut clear = (self.arc_of(station), self.stations[station].clone());
        let mut blocked = self.arc_of(station.saturating_sub(1));
        for _ in (0..3).filter(|_| station > first) {
            let arc = blocked.midpoint(clear.0);
            let rings = self.section(arc);
            if !rings.is_empty() && self.is_clear(arc, &rings) {
                clear = (arc, rings);
            } else {
                blocked = arc;
            }
        }
        clear
    }

    /// The last station at which the body is still in the section, as a skirt or a haunch may be well past the root.
    fn leap(&self) -> usize {
        let size = |station: usize| self.stations[station].last().map(|ring| ring.farthest);
        let is_body = |&station: &usize| {
            // After a slender stretch it is only a thumb or a spike.
            let was_as_stout =
                (0..station).filter_map(size).all(|before| Some(before / AS_STOUT) > size(station));
            was_as_stout && !self.is_clear(self.arc_of(station), &self.stations[station])
        };
        (0..LAST_FORK).rev().find(is_body).unwrap_or(0)
    }

    /// Whether the section at `arc` is free of the body, where a ring leaps in size.
    fn is_clear(&self, arc: f32, rings: &[Ring]) -> bool {
        let Some(ring) = rings.last() else { return true };
        let further = (0..=LAST_STATION).filter(|&station| self.arc_of(station) > arc);
        let mut further =
            further.filter_map(|station| Some((self.arc_of(station) - arc, self.stations[station].last()?)));
        let is_round = ring.surrounds() && ring.farthest < ROUNDNESS * ring.nearest;
        is_round
            || further
                .all(|(gap, further)| ring.farthest <= FLARE_FACTOR * further.farthest + FLARE_SLOPE * gap)
    }
}
