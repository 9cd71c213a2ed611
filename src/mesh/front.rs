//! The queue of a search that spreads outward.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Points or nodes that wait their turn: nearest first, and of two as near, the lower number.
#[derive(Default)]
pub struct Front(BinaryHeap<Reverse<u64>>);

impl Front {
    /// `distance` is not negative, and so sorts as its bits do.
    #[inline]
    pub fn push(&mut self, distance: f32, number: u32) {
        self.0.push(Reverse(u64::from(distance.to_bits()) << 32 | u64::from(number)));
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(f32, u32)> {
        self.0.pop().map(|Reverse(key)| (f32::from_bits((key >> 32) as u32), key as u32))
    }
}
