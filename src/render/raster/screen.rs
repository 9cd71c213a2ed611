//! The depth buffer, and the pixels that a triangle covers.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Screen {
    pub size: Vec2,
    pub width: usize,
    /// For each pixel, the bits of the nearest depth above the number, from 1, of the triangle there.
    pub nearest: Vec<AtomicU64>,
}

impl Screen {
    /// Pixel coordinates, on the same fine grid as a graphics card's, and depth.
    #[inline]
    pub fn place(&self, clip: Vec4) -> Vec3 {
        let fine = (clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * self.size * 256.0;
        ((fine + 0.5).floor() / 256.0).extend(clip.z / clip.w)
    }

    /// Fills the pixels whose centres are in the triangle and which `covers` passes.
    #[inline]
    pub fn fill(&self, corners: [Vec3; 3], number: u32, covers: impl Fn(Vec2) -> bool) {
        self.scan(corners, 0..usize::MAX, |pixel, center, depth| {
            let entry = u64::from(depth.to_bits()) << 32 | u64::from(number);
            if entry > self.nearest[pixel].load(Relaxed) && covers(center) {
                self.nearest[pixel].fetch_max(entry, Relaxed);
            }
        });
    }

    /// Whether nothing that was filled hides a place at this depth.
    #[inline]
    pub fn shows(&self, pixel: usize, depth: f32) -> bool {
        u64::from(depth.to_bits()) >= self.nearest[pixel].load(Relaxed) >> 32
    }

    /// Visits the number, centre and depth of each pixel of the rows `band` whose centre is in the triangle.
    #[inline]
    pub fn scan(
        &self,
        [mut a, mut b, mut c]: [Vec3; 3],
        band: Range<usize>,
        mut visit: impl FnMut(usize, Vec2, f32),
    ) {
        let first_center = |edge: f32, limit: f32| {
            let clamped = (edge - 0.5).max(0.0).min(limit);
            clamped as usize + usize::from(clamped > clamped as usize as f32)
        };
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let rows =
            first_center(low.y, self.size.y).max(band.start)..first_center(high.y, self.size.y).min(band.end);
        if rows.is_empty() || first_center(low.x, self.size.x) == first_center(high.x, self.size.x) {
            return;
        }
        (a, b) = if a.y > b.y { (b, a) } else { (a, b) };
        (b, c) = if b.y > c.y { (c, b) } else { (b, c) };
        (a, b) = if a.y > b.y { (b, a) } else { (a, b) };
        for row in rows {
            let y = row as f32 + 0.5;
            let crossing =
                |top: Vec3, bottom: Vec3| top + (bottom - top) * ((y - top.y) / (bottom.y - top.y));
            let (long, short) = (crossing(a, c), if y < b.y { crossing(a, b) } else { crossing(b, c) });
            let (left, right) = if long.x < short.x { (long, short) } else { (short, long) };
            for column in first_center(left.x, self.size.x)..first_center(right.x, self.size.x) {
                let x = column as f32 + 0.5;
                let depth = (left.z + (right.z - left.z) * (x - left.x) / (right.x - left.x)).max(0.0);
                visit(row * self.width + column, Vec2::new(x, y), depth);
            }
        }
    }
}
