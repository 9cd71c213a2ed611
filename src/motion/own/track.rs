//! A file's own clips, with the three interpolations of glTF.

use glam::{Quat, Vec4};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct NodeClip {
    /// No other clip of its file has it.
    pub name: String,
    /// Its number in the file.
    pub number: usize,
    pub tracks: Vec<Track>,
}

/// One property of one node over time.
#[derive(Clone, Debug)]
pub struct Track {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// In seconds and in order. There is at least one.
    pub times: Arc<[f32]>,
    /// One for each time; or for a spline three: the slope in, the value, and the slope out.
    pub values: Arc<[Vec4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    /// The weight of the morph target with this number in the node's mesh.
    Morph(usize),
}

impl Property {
    pub const OF_TRANSFORM: [Self; 3] = [Self::Translation, Self::Rotation, Self::Scale];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    Step,
    Linear,
    Spline,
}

impl NodeClip {
    /// The time of its last key.
    pub fn duration(&self) -> f32 {
        self.tracks.iter().filter_map(|track| track.times.last().copied()).fold(0.0, f32::max)
    }

    /// Into how many even steps its busiest track parts it.
    pub fn steps(&self) -> usize {
        self.tracks.iter().map(|track| track.times.len() - 1).max().unwrap_or(0)
    }
}

impl Track {
    /// A rotation comes as a unit quaternion. Before the first key and after the last, those hold.
    pub fn value_at(&self, seconds: f32) -> Vec4 {
        let value = self.interpolated(seconds);
        if self.property == Property::Rotation { value.normalize_or(Vec4::W) } else { value }
    }

    fn interpolated(&self, seconds: f32) -> Vec4 {
        let is_spline = self.interpolation == Interpolation::Spline;
        let value = |key: usize| self.values[if is_spline { 3 * key + 1 } else { key }];
        let after = self.times.partition_point(|&time| time <= seconds);
        let before = after.saturating_sub(1);
        if after == 0 || after == self.times.len() {
            return value(before);
        }
        let span = self.times[after] - self.times[before];
        let share = (seconds - self.times[before]) / span;
        match self.interpolation {
            Interpolation::Step => value(before),
            Interpolation::Linear if self.property == Property::Rotation => {
                let [from, to] = [before, after].map(|key| Quat::from_vec4(value(key).normalize_or(Vec4::W)));
                from.slerp(to, share).into()
            }
            Interpolation::Linear => value(before).lerp(value(after), share),
            Interpolation::Spline => {
                let leaving = self.values[3 * before + 2] * span;
                let arriving = self.values[3 * after] * span;
                let rest = 1.0 - share;
                (value(before) * (1.0 + 2.0 * share) + leaving * share) * (rest * rest)
                    + (value(after) * (1.0 + 2.0 * rest) - arriving * rest) * (share * share)
            }
        }
    }
}

#[test]
fn each_interpolation_has_the_values_of_its_formula() {
    let at = |interpolation, values: &[f32], seconds| {
        let values = values.iter().copied().map(Vec4::splat).collect();
        let track =
            Track { node: 0, property: Property::Scale, interpolation, times: [1.0, 3.0].into(), values };
        track.value_at(seconds).x
    };
    assert_eq!([0.0, 2.9, 3.0].map(|seconds| at(Interpolation::Step, &[2.0, 6.0], seconds)), [2.0, 2.0, 6.0]);
    assert_eq!(
        [0.0, 1.5, 9.0].map(|seconds| at(Interpolation::Linear, &[2.0, 6.0], seconds)),
        [2.0, 3.0, 6.0]
    );
    // Halfway, a Hermite curve is at the mean, plus an eighth of the span times the difference of the slopes.
    assert_eq!(
        at(Interpolation::Spline, &[9.0, 2.0, 5.0, 1.0, 6.0, 9.0], 2.0),
        4.0 + 2.0 * (5.0 - 1.0) / 8.0
    );
}
