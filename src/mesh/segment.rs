//! A straight piece of line.

use glam::Vec3;

/// The line between two points, which may coincide.
#[derive(Clone, Copy, Debug, Default)]
pub struct Segment {
    pub start: Vec3,
    /// A unit vector, or zero.
    pub direction: Vec3,
    pub length: f32,
}

impl Segment {
    pub fn new(start: Vec3, end: Vec3) -> Self {
        let (direction, length) = (end - start).normalize_and_length();
        Self { start, direction: if length > 0.0 { direction } else { Vec3::ZERO }, length }
    }

    /// How far along it `point` lies, if it ran on at both ends.
    #[inline]
    pub fn along(&self, point: Vec3) -> f32 {
        (point - self.start).dot(self.direction)
    }

    /// Its point that is nearest to `point`.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Vec3 {
        self.start + self.direction * self.along(point).max(0.0).min(self.length)
    }

    /// How far along it, and along `other`, the two come nearest.
    #[inline]
    pub fn nearest_to(&self, other: &Self) -> [f32; 2] {
        let cosine = self.direction.dot(other.direction);
        let between = other.start - self.start;
        // The slight bias settles segments that are parallel, for which any place is as near.
        let free = (between.dot(self.direction) - cosine * between.dot(other.direction))
            / (1.0001 - cosine * cosine);
        let theirs = other.along(self.at(free.max(0.0).min(self.length))).max(0.0).min(other.length);
        [self.along(other.at(theirs)).max(0.0).min(self.length), theirs]
    }

    #[inline]
    pub fn at(&self, along: f32) -> Vec3 {
        self.start + self.direction * along
    }

    #[inline]
    pub fn distance(&self, point: Vec3) -> f32 {
        self.nearest(point).distance(point)
    }
}
