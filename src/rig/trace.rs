//! Finding joints: a centred chain between two points, with joints at the limb's natural bends.

use crate::mesh::{Surface, median};
use glam::Vec3;

/// The points on the centre line while it is being found.
const SAMPLES: usize = 33;
const MOST_JOINTS: usize = 12;

/// The joints of a limb from `root` to `tip`, both inside the model or on it.
///
/// The shortest way over the surface follows a curled limb round. It is then drawn to the middle of
/// the sections across it, a few times, since each pass makes the sections truer.
pub fn trace_limb(surface: &Surface, root: Vec3, tip: Vec3) -> Vec<Vec3> {
    let mut line = resample(&surface_path(surface, root, tip));
    let mut radius = 0.0;
    for _ in 0..5 {
        smooth(&mut line);
        (line, radius) = centered(surface, &line, 3);
        (line[0], line[SAMPLES - 1]) = (root, tip);
        line = resample(&line);
    }
    // The clicks may be off the middle, so the ends are centred last, along the line that leads to them.
    let (middles, _) = centered(surface, &line, 3);
    (line[0], line[SAMPLES - 1]) = (middles[0], middles[SAMPLES - 1]);
    at_bends(&line, 0.45 * radius)
}

/// `joints`, each moved to the middle of the limb's section there. The tip is moved only a little.
pub fn center_joints(surface: &Surface, joints: &[Vec3]) -> Vec<Vec3> {
    if joints.len() < 2 { joints.to_vec() } else { centered(surface, joints, 1).0 }
}

fn surface_path(surface: &Surface, root: Vec3, tip: Vec3) -> Vec<Vec3> {
    let (Some(start), Some(end)) = (surface.nearest_point(root), surface.nearest_point(tip)) else {
        return vec![root, tip];
    };
    let mut distances = vec![f32::INFINITY; surface.point_of.len()];
    let mut from = vec![start; surface.point_of.len()];
    for reached in surface.march([(start, 0.0)], f32::INFINITY, |_| true) {
        (distances[reached.point as usize], from[reached.point as usize]) = (reached.distance, reached.from);
    }
    // With the two on different shells there is no way over the surface, and a straight line serves.
    let (mut path, mut point) = (vec![tip], if distances[end as usize].is_finite() { end } else { start });
    while point != start {
        path.push(surface.position(point));
        let descent = |&n: &u32| {
            (distances[point as usize] - distances[n as usize])
                / surface.position(n).distance(surface.position(point))
        };
        let steepest = surface.neighbours(point).max_by(|a, b| descent(a).total_cmp(&descent(b)));
        point = steepest.filter(|n| descent(n) > 0.0).unwrap_or(from[point as usize]);
    }
    path.push(root);
    path.reverse();
    path
}

fn length(line: &[Vec3]) -> f32 {
    line.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

fn resample(line: &[Vec3]) -> Vec<Vec3> {
    let step = length(line) / (SAMPLES - 1) as f32;
    let (mut even, mut walked) = (vec![line[0]], 0.0);
    for pair in line.windows(2) {
        let span = pair[0].distance(pair[1]);
        while even.len() < SAMPLES - 1 && even.len() as f32 * step < walked + span {
            even.push(pair[0].lerp(pair[1], (even.len() as f32 * step - walked) / span));
        }
        walked += span;
    }
    even.resize(SAMPLES, line[line.len() - 1]);
    even
}

fn smooth(line: &mut [Vec3]) {
    let before = line.to_vec();
    (1..line.len() - 1).for_each(|i| line[i] = (before[i - 1] + before[i] * 2.0 + before[i + 1]) / 4.0);
}

/// Each point drawn to the middle of its section, and the limb's typical radius. Tangents are taken
/// over `spread` points each way. Where a section takes in the body, the point stays.
fn centered(surface: &Surface, line: &[Vec3], spread: usize) -> (Vec<Vec3>, f32) {
    let reach = length(line);
    let ring_at = |i: usize| {
        let tangent =
            (line[(i + spread).min(line.len() - 1)] - line[i.saturating_sub(spread)]).try_normalize()?;
        surface.section(line[i], tangent, reach).into_iter().next()
    };
    let rings: Vec<_> = (0..line.len()).map(ring_at).collect();
    let radius = median(rings.iter().flatten().filter(|ring| ring.surrounds()).map(|ring| ring.radius()))
        .unwrap_or(reach / 10.0);
    let moved = |(i, &point): (usize, &Vec3)| {
        let near = rings[i.saturating_sub(2 * spread)..].iter().take(4 * spread + 1).flatten();
        let slimmest = near.map(|ring| ring.farthest).fold(f32::INFINITY, f32::min).max(radius);
        rings[i]
            .as_ref()
            .filter(|ring| ring.farthest < 2.6 * slimmest && ring.centroid.distance(point) < 1.3 * slimmest)
            .map_or(point, |ring| ring.centroid)
    };
    (line.iter().enumerate().map(moved).collect(), radius)
}

/// The fewest points that follow `line` within `tolerance`, worst corner first, and always a middle one.
fn at_bends(line: &[Vec3], tolerance: f32) -> Vec<Vec3> {
    let mut kept = vec![0, line.len() - 1];
    while kept.len() < MOST_JOINTS {
        let strays = kept.windows(2).flat_map(|ends| {
            let (from, along) = (line[ends[0]], (line[ends[1]] - line[ends[0]]).normalize_or(Vec3::X));
            (ends[0] + 3..ends[1].saturating_sub(2))
                .map(move |i| ((line[i] - from).reject_from_normalized(along).length(), i))
        });
        match strays.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((stray, corner)) if stray > tolerance => {
                kept.insert(kept.partition_point(|&i| i < corner), corner)
            }
            _ => break,
        }
    }
    // A straight knee shows no bend, and without a joint there a reach would fold the ankle.
    if let Some(long) = kept.windows(2).position(|ends| ends[1] - ends[0] > line.len() * 6 / 10) {
        kept.insert(long + 1, (line.len() / 2).clamp(kept[long] + 7, kept[long + 1] - 7));
    }
    kept.into_iter().map(|i| line[i]).collect()
}
