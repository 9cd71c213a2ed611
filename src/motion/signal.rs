//! Values that change from frame to frame.

use std::ops::{Add, Mul, Range, Sub};

pub trait Value: Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> {}

impl<T: Copy + Default + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Value for T {}

/// Rises smoothly from 0 at `start` to 1 at `end`.
pub fn rise(at: f32, start: f32, end: f32) -> f32 {
    super::Ease::Smooth.way(((at - start) / (end - start)).clamp(0.0, 1.0))
}

/// The frames within `radius` of one, of `count` in all.
fn window(frame: usize, radius: usize, count: usize) -> Range<usize> {
    frame.saturating_sub(radius)..count.min(frame + radius + 1)
}

pub fn mean<T: Value>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let (sum, count) =
        values.into_iter().fold((T::default(), 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum * (1.0 / count as f32))
}

/// Each value as a weighted mean of those within twice `radius`.
pub fn smoothed<T: Value>(values: &[T], radius: usize) -> Vec<T> {
    let pass = |values: &[T]| -> Vec<T> {
        let about = |frame: usize| {
            // A window that is even about its frame leaves a steady slope as it is, even at the ends.
            let radius = radius.min(frame).min(values.len() - 1 - frame);
            mean(values[window(frame, radius, values.len())].iter().copied()).unwrap_or_default()
        };
        (0..values.len()).map(about).collect()
    };
    pass(&pass(values))
}

/// A smooth curve that is nowhere below `values`.
pub fn envelope(values: &[f32], radius: usize) -> Vec<f32> {
    let highest =
        |frame: usize| values[window(frame, 2 * radius, values.len())].iter().copied().fold(0.0, f32::max);
    smoothed(&(0..values.len()).map(highest).collect::<Vec<f32>>(), radius)
}

/// The runs of frames in which `flags` are set.
pub fn runs(flags: &[bool]) -> Vec<Range<usize>> {
    let mut start = 0;
    let each = flags.chunk_by(|a, b| a == b).filter_map(|run| {
        start += run.len();
        run[0].then(|| start - run.len()..start)
    });
    each.collect()
}

/// `values`, with each gap filled. The values to either side of one fade out over `fade` frames, or over the gap.
pub fn faded<T: Value>(values: &[Option<T>], fade: usize) -> Vec<T> {
    filled(values, |before, after, passed, left| {
        let fade = fade.min(passed + left) as f32;
        let part = |value: Option<T>, frames: usize| {
            value.unwrap_or_default() * (1.0 - rise(frames as f32, 0.0, fade))
        };
        part(before, passed) + part(after, left)
    })
}

/// `values`, with a straight line across each gap. At the ends the nearest value holds.
pub fn bridged<T: Value>(values: &[Option<T>]) -> Vec<T> {
    filled(values, |before, after, passed, left| match (before, after) {
        (Some(before), Some(after)) => before + (after - before) * (passed as f32 / (passed + left) as f32),
        _ => before.or(after).unwrap_or_default(),
    })
}

/// `fill` gets the values about a gap, and how many frames away each is.
fn filled<T: Value>(values: &[Option<T>], fill: impl Fn(Option<T>, Option<T>, usize, usize) -> T) -> Vec<T> {
    let mut all: Vec<T> = values.iter().map(|value| value.unwrap_or_default()).collect();
    for gap in runs(&values.iter().map(Option::is_none).collect::<Vec<bool>>()) {
        let before = gap.start.checked_sub(1).and_then(|frame| values[frame]);
        let after = values.get(gap.end).copied().flatten();
        gap.clone()
            .for_each(|frame| all[frame] = fill(before, after, frame + 1 - gap.start, gap.end - frame));
    }
    all
}

/// The value that a `share` of `values` lie under.
pub fn percentile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let at = (values.len().checked_sub(1)? as f32 * share) as usize;
    Some(*values.select_nth_unstable_by(at, f32::total_cmp).1)
}

#[test]
fn an_envelope_is_nowhere_below_its_values() {
    let values = [0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 2.0];
    assert!(envelope(&values, 2).iter().zip(values).all(|(&over, value)| over >= value - 1e-6));
}

#[test]
fn gaps_are_filled_from_both_sides() {
    let values = [None, Some(2.0), None, None, None, Some(6.0)];
    assert_eq!(bridged(&values), [2.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(faded(&values, 2), [1.0, 2.0, 1.0, 0.0, 3.0, 6.0]);
}
