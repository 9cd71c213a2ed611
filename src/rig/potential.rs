//! Wyvill's polynomial: the falloff behind every weight in withy.

/// 1 at `t` ≤ 0, falling smoothly to 0 at `t` ≥ 1.
#[inline]
pub fn potential(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    let (square, rest) = (t * t, 1.0 - t * t);
    rest * rest * (1.0 - square * (4.0 / 9.0))
}

/// The weight at `arc`: 0 up to `start`, 1 from `end` on.
#[inline]
pub fn ramp(arc: f32, start: f32, end: f32) -> f32 {
    potential((end - arc) / (end - start))
}

/// The derivative of [`ramp`] by `arc`.
#[inline]
pub fn ramp_slope(arc: f32, start: f32, end: f32) -> f32 {
    let t = ((end - arc) / (end - start)).clamp(0.0, 1.0);
    t * (1.0 - t * t) * (44.0 - 24.0 * t * t) / (9.0 * (end - start))
}

#[test]
fn it_has_the_published_values() {
    let values = [(-1.0, 1.0), (0.25, 875.0 / 1024.0), (0.5, 0.5), (0.75, 147.0 / 1024.0), (2.0, 0.0)];
    assert!(values.iter().all(|&(t, f)| (potential(t) - f).abs() < 1e-7));
    let measured = (ramp(1.301, 1.0, 2.0) - ramp(1.299, 1.0, 2.0)) / 0.002;
    assert!((ramp_slope(1.3, 1.0, 2.0) - measured).abs() < 1e-3);
}
