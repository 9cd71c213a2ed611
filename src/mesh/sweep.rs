//! Cuts a simple polygon into triangles in time n log n: a sweep splits it into pieces that only fall and rise
//! once, and a stack cuts each of those (de Berg et al., *Computational Geometry*, chapter 3).
//!
//! Clipping ears copes better with outlines that touch or cross themselves, but takes half a minute over a
//! spiral of 200,000 corners.

use glam::DVec2;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// The triangles of an anticlockwise outline. None if it turns out not to be simple.
pub fn triangulate_simple(outline: &[DVec2]) -> Option<Vec<[usize; 3]>> {
    let mut diagonals = diagonals(outline)?;
    // Diagonals do not cross, so each closes a piece of the corners that have come since its other end.
    diagonals.push([0, outline.len() - 1]);
    diagonals.sort_unstable_by_key(|&[first, last]| (last, std::cmp::Reverse(first)));
    let mut triangles = Vec::with_capacity(outline.len());
    let mut open: Vec<usize> = Vec::new();
    for [first, last] in diagonals {
        open.extend(open.last().map_or(0, |corner| corner + 1)..=last);
        let start = open.binary_search(&first).ok()?;
        cut_monotone(outline, &open[start..], &mut triangles);
        open.drain((start + 1).min(open.len() - 1)..open.len() - 1);
    }
    let doubled = |&[a, b, c]: &[usize; 3]| turn(outline[a], outline[b], outline[c]);
    let whole: f64 = (2..outline.len()).map(|corner| doubled(&[0, corner - 1, corner])).sum();
    let covered: f64 = triangles.iter().map(|triangle| doubled(triangle).abs()).sum();
    (triangles.len() + 2 == outline.len() && covered <= whole * (1.0 + 1e-6)).then_some(triangles)
}

/// Twice the area; positive for a left turn.
fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

/// The sweep goes down, and to the right along a level.
fn sweep_order(a: DVec2, b: DVec2) -> Ordering {
    (b.y + 0.0).total_cmp(&(a.y + 0.0)).then(a.x.total_cmp(&b.x))
}

/// A falling edge, or a point. Those that the sweep crosses at once are ordered from left to right.
#[derive(Clone, Copy, PartialEq)]
struct Edge {
    top: DVec2,
    bottom: DVec2,
}

impl Ord for Edge {
    fn cmp(&self, other: &Self) -> Ordering {
        if sweep_order(self.top, other.top).is_lt() {
            return other.cmp(self).reverse();
        }
        let side =
            |point: DVec2| turn(other.top, other.bottom, point).partial_cmp(&0.0).unwrap_or(Ordering::Equal);
        side(self.top).then_with(|| side(self.bottom))
    }
}

impl PartialOrd for Edge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Edge {}

/// The lowest corner so far that an edge sees on its right.
#[derive(Clone, Copy)]
struct Helper {
    corner: usize,
    /// Whether two stretches of the inside meet there, so that it needs a diagonal downward.
    merges: bool,
}

/// The diagonals that leave only monotone pieces, each with its lower-numbered corner first.
fn diagonals(outline: &[DVec2]) -> Option<Vec<[usize; 2]>> {
    let count = outline.len();
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| sweep_order(outline[a], outline[b]));
    let mut crossed: BTreeMap<Edge, Helper> = BTreeMap::new();
    let mut diagonals = Vec::new();
    for corner in order {
        let [before, here, after] = [count - 1, 0, 1].map(|step| outline[(corner + step) % count]);
        let comes_from_above = sweep_order(before, here).is_lt();
        let goes_down = sweep_order(here, after).is_lt();
        let is_notch = turn(before, here, after) < 0.0;
        let splits = !comes_from_above && goes_down && is_notch;
        let own = Helper { corner, merges: comes_from_above && !goes_down && is_notch };
        let mut join = |other: Helper| diagonals.push([other.corner.min(corner), other.corner.max(corner)]);
        if comes_from_above {
            let helper = crossed.remove(&Edge { top: before, bottom: here })?;
            helper.merges.then(|| join(helper));
        }
        let has_inside_on_its_left = splits || own.merges || !comes_from_above && !goes_down;
        if has_inside_on_its_left {
            let (_, helper) = crossed.range_mut(..Edge { top: here, bottom: here }).next_back()?;
            (splits || helper.merges).then(|| join(*helper));
            *helper = own;
        }
        if goes_down {
            crossed.insert(Edge { top: here, bottom: after }, own);
        }
    }
    Some(diagonals)
}

fn cut_monotone(outline: &[DVec2], piece: &[usize], triangles: &mut Vec<[usize; 3]>) {
    let falls =
        |nth: usize| sweep_order(outline[piece[nth]], outline[piece[(nth + 1) % piece.len()]]).is_lt();
    let mut corners: Vec<(usize, bool)> = (0..piece.len()).map(|nth| (piece[nth], falls(nth))).collect();
    corners.sort_by(|a, b| sweep_order(outline[a.0], outline[b.0]));
    // The corners above the sweep that still lack triangles. All but the first are on one side.
    let mut waiting: Vec<(usize, bool)> = Vec::new();
    for (nth, &(corner, is_left)) in corners.iter().enumerate() {
        let is_across = waiting.last().is_some_and(|last| last.1 != is_left) || nth + 1 == corners.len();
        if is_across {
            triangles.extend(waiting.windows(2).map(|pair| [pair[0].0, pair[1].0, corner]));
            waiting.drain(..waiting.len().saturating_sub(1));
        }
        while let [.., (upper, _), (lower, _)] = waiting[..] {
            let bend = turn(outline[upper], outline[lower], outline[corner]);
            if bend == 0.0 || (bend > 0.0) != is_left {
                break;
            }
            triangles.push([upper, lower, corner]);
            waiting.pop();
        }
        waiting.push((corner, is_left));
    }
}

#[test]
fn rough_stars_combs_and_spirals_are_simple() {
    let key = crate::random::Key::default();
    for count in [12, 40, 400, 4000] {
        let round = |at: usize, radius: f64| {
            DVec2::from_angle(at as f64 / count as f64 * std::f64::consts::TAU) * radius
        };
        let star: Vec<DVec2> = (0..count).map(|at| round(at, 0.2 + f64::from(key.unit(at as u64)))).collect();
        let teeth = (1..count - 1)
            .map(|at| DVec2::new((count / 2 - at / 2) as f64, if at % 4 % 3 == 0 { 9.0 } else { 0.0 }));
        let comb: Vec<DVec2> =
            [DVec2::NEG_Y, DVec2::new(count as f64 / 2.0, -1.0)].into_iter().chain(teeth).collect();
        let coil = |at: usize, out: f64| DVec2::from_angle(at as f64 / 4.0) * (1.0 + at as f64 / 20.0 + out);
        let spiral: Vec<DVec2> =
            (0..count).map(|at| coil(at, 0.3)).chain((0..count).rev().map(|at| coil(at, 0.0))).collect();
        let turned: Vec<DVec2> = comb.iter().map(|corner| corner.perp()).collect();
        for (name, outline) in [("star", star), ("comb", comb), ("turned comb", turned), ("spiral", spiral)] {
            assert_eq!(
                triangulate_simple(&outline).map(|all| all.len()),
                Some(outline.len() - 2),
                "{name} {count}"
            );
        }
    }
    let bow_tie = [[0.0, 0.0], [3.0, 3.0], [3.0, 0.0], [0.0, 1.0]].map(DVec2::from);
    assert_eq!(triangulate_simple(&bow_tie), None);
}
