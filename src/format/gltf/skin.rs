//! The rig's own weights, as an ordinary linear skin of four bones a vertex.

use super::bones::FileBones;
use crate::rig::{Influence, Rig};
use glam::{Affine3A, Vec3};
use rayon::prelude::*;

pub struct Skin {
    /// Four bones and weights for each vertex.
    pub bones: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
}

impl Skin {
    pub fn new(rig: &Rig, bones: &FileBones) -> Self {
        let vertices = (0..rig.mesh.positions.len()).into_par_iter();
        let (bones, weights) = vertices
            .map_init(Vec::new, |all, vertex| weigh(bones, rig.skin.influences_of(vertex), all))
            .unzip();
        Self { bones, weights }
    }

    /// How far from `wanted` it puts a vertex at worst, when its bones take `rest` by `motions`.
    pub fn error(&self, rest: &[Vec3], motions: &[Affine3A], wanted: &[Vec3]) -> f32 {
        let miss = |vertex: usize| {
            let parts =
                self.bones[vertex].into_iter().zip(self.weights[vertex]).take_while(|part| part.1 > 0.0);
            let posed: Vec3 = parts
                .map(|(bone, weight)| motions[bone as usize].transform_point3(rest[vertex]) * weight)
                .sum();
            posed.distance(wanted[vertex])
        };
        (0..rest.len()).into_par_iter().map(miss).reduce(|| 0.0, f32::max)
    }
}

/// The heaviest four of the bones that stand for `influences`. `all` is room to work in.
fn weigh(bones: &FileBones, influences: &[Influence], all: &mut Vec<(usize, f32)>) -> ([u16; 4], [f32; 4]) {
    all.clear();
    for influence in influences {
        for (bone, part) in bones.carrying(influence.share()) {
            match all.iter_mut().find(|known| known.0 == bone) {
                Some(known) => known.1 += part * influence.weight(),
                None => all.push((bone, part * influence.weight())),
            }
        }
    }
    all.retain(|&(_, weight)| weight > 0.0);
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    // glTF wants a slot that is not used to name bone 0.
    all.resize(4, (0, 0.0));
    let total: f32 = all.iter().map(|&(_, weight)| weight).sum();
    (std::array::from_fn(|slot| all[slot].0 as u16), std::array::from_fn(|slot| all[slot].1 / total))
}
