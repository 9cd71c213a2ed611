use glam::{Affine3A, BVec3, Vec3};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The box around nothing.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// Whether it holds no point.
    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    /// The box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Its middle.
    pub fn center(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    /// The length of its diagonal: the "size" to which tolerances are relative.
    pub fn size(self) -> f32 {
        (self.max - self.min).length()
    }

    /// Whether it is so flat that it is best seen from the front.
    pub(crate) fn faces_front(self) -> bool {
        self.max.z - self.min.z < 0.07 * (self.max - self.min).max_element()
    }

    /// How far `point` is outside it.
    pub fn distance(self, point: Vec3) -> f32 {
        point.distance(point.max(self.min).min(self.max))
    }

    /// Its eight corners.
    pub fn corners(self) -> impl Iterator<Item = Vec3> {
        (0..8).map(move |i| Vec3::select(BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), self.max, self.min))
    }

    /// The box around its transformed corners.
    pub fn transformed(self, transform: Affine3A) -> Self {
        self.corners().map(|corner| transform.transform_point3(corner)).collect()
    }
}

impl FromIterator<Vec3> for Bounds {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Vec3>>(points: I) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }
}
