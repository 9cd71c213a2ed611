//! Finding joints: a centred chain between two points, with joints at the limb's natural bends.

use super::profile::Profile;
use crate::mesh::{Ring, Surface, median};
use glam::Vec3;
use rayon::prelude::*;

/// The points on the centre line while it is being found.
const SAMPLES: usize = 33;
/// A limb is stubby if its bones must span this many samples.
const STUBBY: usize = SAMPLES / 3 + 1;
/// A root is left at most this many radii inside the body.
const DEEPEST_ROOT: f32 = 1.2;
/// A section this many times as wide as is typical of the limb has taken in something else.
const STOUTEST: f32 = 1.6;

/// The joints of a limb from `root` to `tip`, both inside the model or on it.
///
/// The shortest way over the surface follows a curled limb round. It is then drawn to the middle of
/// the sections across it, a few times, since each pass makes the sections truer.
pub fn trace_limb(surface: &Surface, root: Vec3, tip: Vec3) -> Vec<Vec3> {
    let mut line = resample(&surface_path(surface, root, tip));
    let mut radius = 0.0;
    let mut middles = Vec::new();
    for _ in 0..5 {
        smooth(&mut line);
        (middles, radius) = centered(surface, &line, 3);
        // Where the limb has no section of its own, the line runs straight on to where it has.
        let found: Vec<Vec3> = middles[2..SAMPLES - 2].iter().flatten().copied().collect();
        let inner = if found.len() > SAMPLES / 4 { found } else { line[1..SAMPLES - 1].to_vec() };
        line = resample(&without_cusps([&[root][..], &inner, &[tip]].concat()));
    }
    // The clicks may be off the middle, so the ends are centred last, along the line that leads to them.
    for end in [0, SAMPLES - 1] {
        line[end] = settled(surface, line[end], middles[end], radius);
    }
    if middles[0].is_none() {
        line = with_root_in_line(surface, &line, &middles, radius).unwrap_or(line);
    }
    let joints = at_bends(&line, radius);
    match buried_share(surface, &joints) {
        Some(share) => at_bends(&resample(&line[(share * SAMPLES as f32) as usize..]), radius),
        None => joints,
    }
}

/// How much of a chain lies so deep in the body that the limb would swing from afar, as if on a rope.
fn buried_share(surface: &Surface, joints: &[Vec3]) -> Option<f32> {
    let profile = Profile::new(surface, joints);
    let (cut, length) = (profile.cut().0, profile.line().length());
    let buried = cut - DEEPEST_ROOT * profile.size_at(cut, cut).radius;
    // What has no section of its own for so long is not a limb that stands out from a body.
    (buried > 0.0 && cut < 0.6 * length).then_some(buried / length)
}

/// `line`, with a root that is in the body put in line with the limb. How deep a click on a hip goes
/// is a guess, and a wrong one would leave a kink where the leg begins.
fn with_root_in_line(
    surface: &Surface,
    line: &[Vec3],
    middles: &[Option<Vec3>],
    radius: f32,
) -> Option<Vec<Vec3>> {
    let first = (2..SAMPLES / 2).find(|&i| middles[i].is_some() && middles[i + 1].is_some())? + 1;
    let back = (line[first] - line[first + 4]).try_normalize()?;
    let root = line[first] + (line[0] - line[first]).project_onto_normalized(back);
    let (old, new) = (depth(surface, line[0]), depth(surface, root));
    let is_inside = root.distance(line[0]) < (old + new).min(2.0 * radius) && new > 0.6 * old.min(radius);
    is_inside.then(|| resample(&[&[root], &line[first..]].concat()))
}

/// `joints`, each moved to the middle of the limb's section there. One that is in the body stays.
pub fn center_joints(surface: &Surface, joints: &[Vec3]) -> Vec<Vec3> {
    if joints.len() < 2 {
        return joints.to_vec();
    }
    let (middles, radius) = centered(surface, joints, 1);
    // A root that went far would leave the hip for the middle of the pelvis.
    let reaches = std::iter::once(radius).chain(std::iter::repeat(f32::INFINITY));
    joints
        .iter()
        .zip(middles)
        .zip(reaches)
        .map(|((&joint, middle), within)| settled(surface, joint, middle, within))
        .collect()
}

/// `joint`, or the `middle` of its section if that is `within` reach and clearly further from the skin.
/// A section that took in a shoulder has a middle that is not.
fn settled(surface: &Surface, joint: Vec3, middle: Option<Vec3>, within: f32) -> Vec3 {
    let is_better = |&middle: &Vec3| {
        middle.distance(joint) < within && depth(surface, middle) > 1.05 * depth(surface, joint)
    };
    middle.filter(is_better).unwrap_or(joint)
}

pub(super) fn depth(surface: &Surface, point: Vec3) -> f32 {
    let positions = &surface.mesh.positions;
    surface.bvh.nearest(positions, point).map_or(0.0, |hit| hit.on(positions).distance(point))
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

/// A slanted section can put a point behind the one before it. No limb turns so sharply.
fn without_cusps(mut line: Vec<Vec3>) -> Vec<Vec3> {
    loop {
        let straightness = |i: usize| {
            (line[i] - line[i - 1]).normalize_or_zero().dot((line[i + 1] - line[i]).normalize_or_zero())
        };
        let sharpest = (1..line.len() - 1).min_by(|&a, &b| straightness(a).total_cmp(&straightness(b)));
        let Some(cusp) = sharpest.filter(|&i| straightness(i) < 0.6 && line.len() > SAMPLES / 4) else {
            return line;
        };
        line.remove(cusp);
    }
}

/// The middle of the section at each point, unless that takes in the body; and the limb's typical
/// radius. Tangents are taken over `spread` points each way.
fn centered(surface: &Surface, line: &[Vec3], spread: usize) -> (Vec<Option<Vec3>>, f32) {
    let reach = length(line);
    let ring_at = |i: usize| {
        let tangent =
            (line[(i + spread).min(line.len() - 1)] - line[i.saturating_sub(spread)]).try_normalize()?;
        Some((tangent, surface.section(line[i], tangent, reach).into_iter().next()?))
    };
    let rings: Vec<_> = (0..line.len()).into_par_iter().map(ring_at).collect();
    // The third at the root may be body, so the rest says how stout the limb is.
    let outer = || rings[line.len().div_ceil(3)..].iter().flatten().map(|(_, ring)| ring);
    let radius =
        median(outer().filter(|ring| ring.surrounds()).map(|ring| ring.radius())).unwrap_or(reach / 10.0);
    let girth = median(outer().map(|ring| ring.width / 2.0)).unwrap_or(radius);
    let middle = |(found, &point): (&Option<(Vec3, Ring)>, &Vec3)| {
        let (tangent, ring) = found.as_ref().filter(|(_, ring)| ring.width / 2.0 < STOUTEST * girth)?;
        Some(surface.core(ring, point, *tangent))
    };
    (rings.par_iter().zip(line).map(middle).collect(), radius)
}

/// The few points that follow `line` best: a joint must save a stray of about half a `radius`. There is always a middle one.
fn at_bends(line: &[Vec3], radius: f32) -> Vec<Vec3> {
    // A bone that is shorter than the limb is thick would crease it, but even a stubby limb may have one corner.
    let shortest = ((1.8 * radius / length(line) * SAMPLES as f32) as usize).clamp(3, STUBBY);
    let tolerance = radius * if shortest == STUBBY { 0.25 } else { 0.55 };
    let bone_cost = |from: usize, to: usize| {
        let along = (line[to] - line[from]).normalize_or(Vec3::X);
        let strays =
            line[from..to].iter().map(|&point| (point - line[from]).reject_from_normalized(along).length());
        1.0 + (strays.fold(0.0, f32::max) / tolerance).powi(2)
    };
    // For each sample, the cost of the best chain that ends there, and that chain's joint before it.
    let mut best = vec![(0.0, 0)];
    for to in 1..SAMPLES {
        let chains =
            (0..(to + 1).saturating_sub(shortest)).map(|from| (best[from].0 + bone_cost(from, to), from));
        best.push(chains.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f32::INFINITY, 0)));
    }
    let mut kept: Vec<usize> =
        std::iter::successors(Some(SAMPLES - 1), |&at| (at > 0).then(|| best[at].1)).collect();
    kept.reverse();
    if shortest == STUBBY {
        let (root, tip) = (line[0], line[SAMPLES - 1]);
        return vec![root, if kept.len() > 2 { line[kept[1]] } else { root.midpoint(tip) }, tip];
    }
    // A straight knee shows no bend, and without a joint there a reach would fold the ankle.
    if let Some(long) = kept.windows(2).position(|ends| ends[1] - ends[0] > line.len() * 6 / 10) {
        kept.insert(long + 1, (line.len() / 2).clamp(kept[long] + 7, kept[long + 1] - 7));
    }
    kept.into_iter().map(|i| line[i]).collect()
}
