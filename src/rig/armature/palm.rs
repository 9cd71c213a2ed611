//! Which way a hand's palm faces, going by its joints alone.

use glam::Vec3;

/// A hand's digits, each from its root to its tip.
pub struct Digits<'a> {
    pub wrist: Vec3,
    pub thumb: Option<&'a [Vec3]>,
    /// At least one.
    pub fingers: Vec<&'a [Vec3]>,
}

impl Digits<'_> {
    pub fn knuckles(&self) -> Vec3 {
        self.fingers.iter().map(|finger| finger[0]).sum::<Vec3>() / self.fingers.len() as f32
    }

    /// From the wrist to the knuckles.
    pub fn along(&self) -> Vec3 {
        (self.knuckles() - self.wrist).normalize_or(Vec3::Y)
    }

    /// Across the knuckles, toward the thumb if there is one. None for a mitten that has no thumb.
    pub fn across(&self) -> Option<Vec3> {
        let square = |way: Vec3| way.reject_from_normalized(self.along()).try_normalize();
        let thumbward = self.thumb.and_then(|thumb| square(thumb[thumb.len() - 1] - self.knuckles()));
        let gaps = self.fingers.iter().flat_map(|a| self.fingers.iter().map(|b| a[0] + a[1] - b[0] - b[1]));
        let row = gaps.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).and_then(square);
        match (row, thumbward) {
            (Some(row), Some(thumbward)) => Some(row * row.dot(thumbward).signum()),
            _ => row.or(thumbward),
        }
    }

    /// How far the digits curl and the thumb lies toward `normal`, in lengths of the palm. They do toward the palm.
    pub fn curl_toward(&self, normal: Vec3) -> f32 {
        let curl = |finger: &&[Vec3]| {
            let chord = finger[finger.len() - 1] - finger[0];
            (2.0 * chord - (finger[1] - finger[0]).normalize_or_zero() * chord.length()).dot(normal)
        };
        let fingers = self.fingers.iter().map(curl).sum::<f32>() / self.fingers.len() as f32;
        let thumb = self.thumb.map_or(0.0, |thumb| (thumb[thumb.len() - 1] - self.wrist).dot(normal));
        (fingers + thumb) / self.wrist.distance(self.knuckles()).max(f32::MIN_POSITIVE)
    }
}
