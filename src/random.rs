//! Random numbers that are looked up and not drawn in turn, so that changing one part of a shape
//! leaves the others as they were.

use glam::{IVec3, Vec3};

/// Names one thing that has random traits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Key(pub u64);

impl Key {
    /// The key of its `nth` part. The mixing is SplitMix64's.
    #[inline]
    pub fn child(self, nth: u64) -> Self {
        let mut bits = self.0.wrapping_add(nth.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ bits >> 31)
    }

    /// Its `nth` number from 0 to 1.
    #[inline]
    pub fn unit(self, nth: u64) -> f32 {
        (self.child(nth).0 >> 40) as f32 / (1 << 24) as f32
    }

    /// Its `nth` number from −1 to 1.
    #[inline]
    pub fn signed(self, nth: u64) -> f32 {
        2.0 * self.unit(nth) - 1.0
    }

    /// Three such numbers at the price of one.
    #[inline]
    pub fn vector(self, nth: u64) -> Vec3 {
        let bits = self.child(nth).0;
        Vec3::from([0, 21, 42].map(|shift| (bits >> shift & 0x1f_ffff) as i32 as f32)) / (1 << 20) as f32
            - 1.0
    }

    /// Smooth noise from −1 to 1, with features a unit apart. It repeats after `period` units.
    #[inline]
    pub fn noise(self, at: Vec3, period: IVec3) -> f32 {
        let (cell, within) = (at.floor().as_ivec3(), at - at.floor());
        let ease = within * within * (3.0 - 2.0 * within);
        let ends = [cell.rem_euclid(period), (cell + 1).rem_euclid(period)];
        let row = |y: usize, z: usize| {
            let corner = |x: usize| {
                self.signed(ends[x].x as u64 | (ends[y].y as u64) << 20 | (ends[z].z as u64) << 40)
            };
            corner(0) + (corner(1) - corner(0)) * ease.x
        };
        let sheet = |z: usize| row(0, z) * (1.0 - ease.y) + row(1, z) * ease.y;
        if ease.z == 0.0 { sheet(0) } else { sheet(0) * (1.0 - ease.z) + sheet(1) * ease.z }
    }
}
