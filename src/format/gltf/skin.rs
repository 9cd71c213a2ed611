//! The rig's own weights, as an ordinary linear skin of four bones a vertex.

use super::bones::FileBones;
use super::refit::refit;
use crate::motion::Ease;
use crate::rig::{Deformer, Influence, Pose, Rig};
use foldhash::HashMap;
use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// Weights begin to be fitted where they miss by this share of the model's size, and are wholly so at twice that.
const VISIBLE_MISS: f32 = 0.004;
/// Where they still miss by this share, a joint needs a helper.
const BAD_MISS: f32 = 0.011;

pub struct Skin {
    /// Four bones and weights for each vertex.
    pub bones: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
}

/// A pose, and how the file's bones move the rest shape in it.
pub struct Trial {
    pub pose: Pose,
    pub motions: Vec<Affine3A>,
}

impl Skin {
    pub fn new(rig: &Rig, bones: &FileBones) -> Self {
        let of_vertex = |all: &mut Vec<(usize, f32)>, vertex: usize| {
            weigh(bones, rig.skin.influences_of(vertex), all);
            heaviest_four(all)
        };
        let (bones, weights) =
            (0..rig.mesh.positions.len()).into_par_iter().map_init(Vec::new, of_vertex).unzip();
        Self { bones, weights }
    }

    /// How far from withy's own result it puts each vertex at worst, as a share of the model's size. If it `refits`,
    /// the weights of those that miss visibly change first.
    pub fn try_on(
        &mut self,
        rig: &Arc<Rig>,
        bones: &FileBones,
        rest: &[Vec3],
        trials: &[Trial],
        refits: bool,
    ) -> Vec<f32> {
        let size = rig.bounds().size();
        let mut deformer = Deformer::new(rig.clone());
        let mut misses = vec![0.0_f32; rest.len()];
        for Trial { pose, motions } in trials {
            let wanted = &deformer.set_pose(pose).positions;
            misses.par_iter_mut().enumerate().for_each(|(vertex, miss)| {
                *miss = miss.max(self.posed(vertex, rest, motions).distance(wanted[vertex]) / size)
            });
        }
        let astray: Vec<usize> =
            (0..rest.len()).filter(|&vertex| refits && misses[vertex] > VISIBLE_MISS).collect();
        let mut picked = |trial: &Trial| {
            let wanted = &deformer.set_pose(&trial.pose).positions;
            astray.iter().map(|&vertex| wanted[vertex]).collect::<Vec<Vec3>>()
        };
        let wanted: Vec<Vec<Vec3>> = trials.iter().filter(|_| !astray.is_empty()).map(&mut picked).collect();
        let fitted = |all: &mut Vec<(usize, f32)>, (nth, &vertex): (usize, &usize)| {
            weigh(bones, rig.skin.influences_of(vertex), all);
            let helpers: Vec<(usize, usize)> =
                bones.helpers().filter(|&(_, bone)| all.iter().any(|own| own.0 == bone)).collect();
            all.extend(helpers.into_iter().map(|(helper, _)| (helper, 0.0)));
            let alone = trials.iter().zip(&wanted).flat_map(|(trial, wanted)| {
                all.iter()
                    .map(move |&(bone, _)| trial.motions[bone].transform_point3(rest[vertex]) - wanted[nth])
            });
            let alone: Vec<Vec3> = alone.collect();
            refit(all, &alone, Ease::Smooth.way((misses[vertex] / VISIBLE_MISS - 1.0).min(1.0)));
            heaviest_four(all)
        };
        let fitted: Vec<([u16; 4], [f32; 4])> =
            astray.par_iter().enumerate().map_init(Vec::new, fitted).collect();
        for (nth, (&vertex, four)) in astray.iter().zip(fitted).enumerate() {
            (self.bones[vertex], self.weights[vertex]) = four;
            let each = trials
                .iter()
                .zip(&wanted)
                .map(|(trial, wanted)| self.posed(vertex, rest, &trial.motions).distance(wanted[nth]));
            misses[vertex] = each.fold(0.0, f32::max) / size;
        }
        misses
    }

    /// The bones that share skin with others where that `misses` badly, the worst first.
    pub fn weak_joints(&self, misses: &[f32]) -> Vec<usize> {
        let mut worst: HashMap<usize, f32> = HashMap::default();
        for (vertex, &miss) in misses.iter().enumerate().filter(|&(_, &miss)| miss > BAD_MISS) {
            // Parents come first in the list, and the joint between two bones is the later one's.
            let [a, b, ..] = self.bones[vertex];
            *worst.entry(a.max(b).into()).or_default() += miss;
        }
        let mut weak: Vec<usize> = worst.keys().copied().filter(|&bone| bone > 0).collect();
        weak.sort_by(|a, b| worst[b].total_cmp(&worst[a]).then(a.cmp(b)));
        weak
    }

    fn posed(&self, vertex: usize, rest: &[Vec3], motions: &[Affine3A]) -> Vec3 {
        let parts = self.bones[vertex].into_iter().zip(self.weights[vertex]).take_while(|part| part.1 > 0.0);
        parts.map(|(bone, weight)| motions[bone as usize].transform_point3(rest[vertex]) * weight).sum()
    }
}

/// Makes `all` the bones that stand for `influences`, each with its weight.
fn weigh(bones: &FileBones, influences: &[Influence], all: &mut Vec<(usize, f32)>) {
    all.clear();
    for influence in influences {
        for (bone, part) in bones.carrying(influence.share()).into_iter().filter(|&(_, part)| part > 0.0) {
            match all.iter_mut().find(|known| known.0 == bone) {
                Some(known) => known.1 += part * influence.weight(),
                None => all.push((bone, part * influence.weight())),
            }
        }
    }
}

fn heaviest_four(all: &mut Vec<(usize, f32)>) -> ([u16; 4], [f32; 4]) {
    all.retain(|&(_, weight)| weight > 0.0);
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    // glTF wants a slot that is not used to name bone 0.
    all.resize(4, (0, 0.0));
    let total: f32 = all.iter().map(|&(_, weight)| weight).sum();
    (std::array::from_fn(|slot| all[slot].0 as u16), std::array::from_fn(|slot| all[slot].1 / total))
}
