//! Making one piece of a figure whose hands or head float a little apart, and dropping what is far off.

use super::grid::{Fill, Grid};
use std::collections::VecDeque;

/// The widest gap that is bridged, as a share of the model's longest side.
const WIDEST_GAP: f32 = 0.04;
/// A piece with under this share of the largest one's cells is a speck.
const SPECK_SHARE: f32 = 0.004;

/// Keeps the largest piece of `fills`, and joins to it those that are near.
pub fn unite(grid: &Grid, fills: &mut [Fill]) {
    let mut pieces = pieces(grid, fills);
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    let least = pieces.first().map_or(0.0, |largest| SPECK_SHARE * largest.len() as f32);
    let specks = pieces.split_off(pieces.partition_point(|piece| piece.len() as f32 >= least));
    let is_joined = if pieces.len() > 1 { bridge(grid, fills, &pieces) } else { vec![true] };
    let adrift = pieces.iter().zip(is_joined).filter(|(_, is_joined)| !is_joined).map(|(piece, _)| piece);
    adrift.chain(&specks).flatten().for_each(|&number| fills[number] = Fill::Air);
}

/// The cells of each connected piece.
fn pieces(grid: &Grid, fills: &[Fill]) -> Vec<Vec<usize>> {
    let mut is_free: Vec<bool> = fills.iter().map(|&fill| fill != Fill::Air).collect();
    let steps = grid.steps();
    let mut pieces = Vec::new();
    for first in 0..fills.len() {
        if !std::mem::take(&mut is_free[first]) {
            continue;
        }
        let mut piece = vec![first];
        let mut next = 0;
        while let Some(&number) = piece.get(next) {
            next += 1;
            let around = steps.iter().map(|&(step, _)| number.wrapping_add_signed(step));
            piece.extend(around.filter(|&other| std::mem::take(&mut is_free[other])));
        }
        pieces.push(piece);
    }
    pieces
}

/// Spreads through the air from the first piece, and fills the way to each other that it meets. Says which it met.
fn bridge(grid: &Grid, fills: &mut [Fill], pieces: &[Vec<usize>]) -> Vec<bool> {
    let mut piece_of = vec![usize::MAX; fills.len()];
    for (nth, piece) in pieces.iter().enumerate() {
        piece.iter().for_each(|&number| piece_of[number] = nth);
    }
    let mut is_joined = vec![false; pieces.len()];
    is_joined[0] = true;
    let mut came_from: Vec<Option<usize>> = vec![None; fills.len()];
    let mut waiting: VecDeque<(usize, f32)> = pieces[0].iter().map(|&number| (number, 0.0)).collect();
    while let Some((number, gap)) = waiting.pop_front() {
        for other in grid.face_steps().map(|step| number.wrapping_add_signed(step)) {
            if is_joined.get(piece_of[other]) == Some(&false) {
                is_joined[piece_of[other]] = true;
                waiting.extend(pieces[piece_of[other]].iter().map(|&number| (number, 0.0)));
                for on_the_way in std::iter::successors(Some(number), |&number| came_from[number]) {
                    fills[on_the_way] = Fill::Flesh;
                }
            } else if fills[other] == Fill::Air
                && came_from[other].is_none()
                && gap < WIDEST_GAP
                && grid.number_of(grid.coordinates(other)).is_some()
            {
                came_from[other] = Some(number);
                waiting.push_back((other, gap + grid.cell));
            }
        }
    }
    is_joined
}
