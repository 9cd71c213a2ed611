//! Iterated function systems, drawn by the chaos game.

use crate::error::bail;
use crate::mesh::{Mesh, bytes_from_linear};
use crate::recipe::{Params, Recipe};
use crate::{Error, Result};
use glam::{Affine3A, Mat3, Vec3, Vec3A};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

const MAX_MAPS: usize = 256;
/// Each run of this many points has a random stream of its own, so threads do not matter.
const RUN: usize = 1 << 16;
const FAR: f32 = 1e7;

pub struct Map {
    pub affine: Affine3A,
    /// The running sum of the probabilities up to here.
    bound: f32,
}

/// Rows of 7 numbers; or, after `(3D)`, of 13. As in Fractint, line ends do not matter.
pub fn maps(text: &str) -> Result<Vec<Map>> {
    let (mut numbers, mut row) = (Vec::new(), 7);
    for (line, nth) in text.lines().zip(1..) {
        for word in line
            .split([';', '#'])
            .next()
            .unwrap_or_default()
            .split([' ', '\t', ','])
            .filter(|word| !word.is_empty())
        {
            match word.parse::<f32>().ok().filter(|number| number.is_finite()) {
                Some(number) => numbers.push(number),
                None if word.eq_ignore_ascii_case("(3D)") => row = 13,
                None => {
                    return Err(
                        Error::new(format_args!("{word:?} is not a number")).at(format_args!("line {nth}"))
                    );
                }
            }
        }
    }
    if numbers.is_empty() || numbers.len() % row != 0 || numbers.len() > row * MAX_MAPS {
        bail!("{} numbers do not make from 1 to {MAX_MAPS} maps of {row} numbers each", numbers.len());
    }
    let mut bound = 0.0;
    let map = |numbers: &[f32]| {
        bound += numbers[row - 1];
        let affine = match *numbers {
            [a, b, c, d, e, f, _] => {
                Affine3A::from_cols_array(&[a, c, 0.0, b, d, 0.0, 0.0, 0.0, 0.0, e, f, 0.0])
            }
            _ => Affine3A::from_mat3_translation(
                Mat3::from_cols_slice(numbers).transpose(),
                Vec3::from_slice(&numbers[9..]),
            ),
        };
        Map { affine, bound }
    };
    Ok(numbers.chunks(row).map(map).collect())
}

pub fn build(recipe: &Recipe, params: &Params) -> Result<Mesh> {
    let (maps, count) = (maps(&recipe.text)?, params.exact("points") as usize);
    let shade = |step: usize| {
        bytes_from_linear(
            params
                .color("color")
                .lerp(params.color("second_color"), (step as f32 / 255.0).powi(2))
                .extend(1.0),
        )
    };
    let palette: [[u8; 4]; 256] = std::array::from_fn(shade);
    // Taking the first sum that is passed is counting the running peaks that are not; that needs no branch.
    let peaks: Vec<f32> = (1..maps.len())
        .map(|count| maps[..count].iter().map(|map| map.bound).fold(f32::MIN, f32::max))
        .collect();
    let shares: Vec<f32> = (0..maps.len()).map(|nth| rarity(&maps, nth)).collect();
    let (mut positions, mut colors): (Vec<Vec3>, Vec<[u8; 4]>) =
        (bytemuck::zeroed_vec(count), bytemuck::zeroed_vec(count));
    let run = |(nth, (positions, colors)): (usize, (&mut [Vec3], &mut [[u8; 4]]))| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(u64::from(recipe.seed) << 32 | nth as u64);
        let (mut point, mut tone) = (Vec3A::ZERO, 0.0f32);
        let mut next = || {
            let draw: f32 = random.random();
            let picked = peaks.iter().filter(|&&peak| peak <= draw).count();
            point = maps[picked].affine.transform_point3a(point);
            // The colour says how lately a rarer map was taken.
            tone = 0.72 * tone + 0.28 * 400.0 * shares[picked];
            (point, tone)
        };
        (0..200).for_each(|_| _ = next());
        positions.iter_mut().zip(colors).all(|(position, color)| {
            let (point, tone) = next();
            (*position, *color) = (point.into(), palette[usize::from(tone as u8)]);
            point.abs().cmplt(Vec3A::splat(FAR)).all()
        })
    };
    if !positions.par_chunks_mut(RUN).zip(colors.par_chunks_mut(RUN)).enumerate().all(run) {
        bail!("its maps do not contract, so the points fly off");
    }
    if positions.iter().all(|position| position.abs_diff_eq(positions[0], 1e-6)) {
        bail!("all its points fall in one place");
    }
    Ok(Mesh::cloud(positions, colors))
}

/// From 0 for the likeliest map to 1 for the rarest; alike ones go by their order.
fn rarity(maps: &[Map], nth: usize) -> f32 {
    let chance = |nth: usize| maps[nth].bound - nth.checked_sub(1).map_or(0.0, |before| maps[before].bound);
    let likelier = (0..maps.len()).filter(|&other| (chance(other), nth) > (chance(nth), other)).count();
    (likelier as f32 / (maps.len() - 1).max(1) as f32).powf(chance(nth).clamp(0.3, 1.0) * 1.5)
}
