//! Wyvill's polynomial: the falloff behind every weight in withy.

use glam::FloatExt;
use std::sync::LazyLock;

/// 1 at `t` ≤ 0, falling smoothly to 0 at `t` ≥ 1.
#[inline]
pub fn potential(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    let (square, rest) = (t * t, 1.0 - t * t);
    rest * rest * (1.0 - square * (4.0 / 9.0))
}

/// How fast the potential falls at `t`.
#[inline]
fn fall(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * (1.0 - t * t) * (44.0 - 24.0 * t * t) / 9.0
}

/// The `t` from 0 to 1 at which the potential is `weight`.
#[inline]
pub fn inverse(weight: f32) -> f32 {
    const STEPS: usize = 1024;
    // With weight = sin²(a), t is nearly linear in a. The roots stand in for that angle, and keep both ends fine.
    fn unbent(weight: f32, rest: f32) -> f32 {
        0.5 * (1.0 + weight.sqrt() - rest.sqrt())
    }
    static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| {
        let solve = |step: usize| {
            let halve = |(low, high): (f64, f64), _| {
                let t = low.midpoint(high);
                let weight = (1.0 - t * t).powi(2) * (1.0 - t * t * 4.0 / 9.0);
                if unbent(weight as f32, (1.0 - weight) as f32) * STEPS as f32 > step as f32 {
                    (t, high)
                } else {
                    (low, t)
                }
            };
            (0..28).fold((0.0, 1.0), halve).0 as f32
        };
        (0..=STEPS).map(solve).collect()
    });
    let weight = weight.clamp(0.0, 1.0);
    let at = unbent(weight, 1.0 - weight) * STEPS as f32;
    let step = (at as usize).min(STEPS - 1);
    TABLE[step].lerp(TABLE[step + 1], at - step as f32)
}

/// The weight at `arc`: 0 up to `start`, 1 from `end` on.
#[inline]
pub fn ramp(arc: f32, start: f32, end: f32) -> f32 {
    potential((end - arc) / (end - start))
}

/// The derivative of [`ramp`] by `arc`.
#[inline]
pub fn ramp_slope(arc: f32, start: f32, end: f32) -> f32 {
    fall((end - arc) / (end - start)) / (end - start)
}

#[test]
fn it_has_the_published_values() {
    let values = [(-1.0, 1.0), (0.25, 875.0 / 1024.0), (0.5, 0.5), (0.75, 147.0 / 1024.0), (2.0, 0.0)];
    assert!(values.iter().all(|&(t, f)| (potential(t) - f).abs() < 1e-7));
    let measured = (ramp(1.301, 1.0, 2.0) - ramp(1.299, 1.0, 2.0)) / 0.002;
    assert!((ramp_slope(1.3, 1.0, 2.0) - measured).abs() < 1e-3);
}

#[test]
fn its_inverse_gives_any_weight_back() {
    for weight in (0..=5000).map(|step| step as f32 / 5000.0) {
        assert!((potential(inverse(weight)) - weight).abs() < 3e-6, "{weight}");
    }
}
