//! An ordinary linear skin that follows withy's deformation.
//!
//! A bone is a section of a limb, and a vertex blends the two between which it lies. Blending
//! straight cuts the corner of a curve, so bones are added where the error is worst.

use crate::rig::{Link, Pose, Posture, Rig};
use foldhash::HashMap;
use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// Bones are added until the error is under this share of the model's size.
const TOLERANCE: f32 = 0.001;
/// While bones are being placed, the error is measured on about this many vertices.
const PROBES: usize = 30_000;

/// Bone 0 stands still; the others are numbered limb by limb.
pub struct Skin<'a> {
    pub rig: &'a Rig,
    /// For each limb, the arc lengths of its bones, rising. One with none rides on its parent.
    pub stations: Vec<Vec<f32>>,
    first_bone: Vec<usize>,
    /// Four bones and weights for each vertex.
    pub bones: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
    /// The worst error in the poses that it was fitted to, as a share of the model's size.
    pub error: f32,
}

/// A pose to fit: where its vertices truly are, and where the bones take them.
struct Target {
    posture: Posture,
    positions: Vec<Vec3>,
    motions: Vec<Affine3A>,
}

impl<'a> Skin<'a> {
    /// Fits at most `budget` bones so that they take `rest` to each of `poses`.
    pub fn fit(rig: &'a Arc<Rig>, rest: &[Vec3], poses: &[Pose], budget: usize) -> Self {
        let (count, size) = (rest.len(), rig.bounds().size());
        let (bones, weights) = (vec![[0; 4]; count], vec![[1.0, 0.0, 0.0, 0.0]; count]);
        let mut skin = Self {
            rig,
            stations: vec![Vec::new(); rig.limbs.len()],
            first_bone: Vec::new(),
            bones,
            weights,
            error: 0.0,
        };
        let target = |pose: &Pose| Target {
            posture: Posture::new(rig, pose),
            positions: rig.posed(pose).positions,
            motions: Vec::new(),
        };
        let mut targets: Vec<Target> = poses.iter().map(target).collect();
        skin.add_main_bones(budget / 4, &mut targets);
        for _ in 0..16 {
            let mut worst: HashMap<(usize, usize), f32> = HashMap::default();
            for link in rig.links.iter().step_by(rig.links.len() / PROBES + 1) {
                let error = skin.weigh(link, rest, &targets).2 / size;
                for link in rig.chain(link).filter(|_| error > TOLERANCE) {
                    let entry = worst.entry(skin.gap_at(link)).or_default();
                    *entry = entry.max(error);
                }
            }
            let mut worst: Vec<_> = worst.into_iter().collect();
            worst.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            let Some(&(_, greatest)) = worst.first() else { break };
            // The budget goes to the worst first, as mending those often mends the rest.
            let mut room = budget.saturating_sub(skin.bone_count());
            let additions: Vec<_> = worst
                .iter()
                .take_while(|gap| gap.1 > 0.5 * greatest)
                .map(|&((limb, gap), _)| (limb, skin.filling(limb, gap)))
                .collect();
            for (limb, arcs) in additions {
                if arcs.len() <= room {
                    room -= arcs.len();
                    skin.stations[limb].extend(arcs);
                }
            }
            skin.renumber(&mut targets);
        }
        skin.add_main_bones(budget, &mut targets);
        let weighed: Vec<_> = rig.links.par_iter().map(|link| skin.weigh(link, rest, &targets)).collect();
        let mut linked = vec![false; count];
        for (link, (bones, weights, error)) in rig.links.iter().zip(weighed) {
            let vertex = link.vertex as usize;
            (skin.bones[vertex], skin.weights[vertex], linked[vertex]) = (bones, weights, true);
            skin.error = skin.error.max(error / size);
        }
        // A skin cannot move what no limb holds, though a keyed pull does.
        let unlinked = || (0..count).filter(|&vertex| !linked[vertex]);
        let strays = targets.iter().flat_map(|target| {
            unlinked().map(|vertex| target.positions[vertex].distance(rest[vertex]) / size)
        });
        skin.error = strays.fold(skin.error, f32::max);
        skin
    }

    pub fn bone_count(&self) -> usize {
        1 + self.stations.iter().map(Vec::len).sum::<usize>()
    }

    /// (limb, arc length) of each bone after the first.
    pub fn sections(&self) -> impl Iterator<Item = (usize, f32)> {
        self.stations.iter().enumerate().flat_map(|(limb, arcs)| arcs.iter().map(move |&arc| (limb, arc)))
    }

    /// How each bone moves the rest shape.
    pub fn motions(&self, posture: &Posture) -> Vec<Affine3A> {
        let motion = |(limb, arc): (usize, f32)| {
            let root = self.rig.limbs[limb].root;
            posture.motion(self.rig, limb, arc, root).map_or(Affine3A::IDENTITY, |(to, axes)| {
                Affine3A::from_mat3_translation(axes, to - axes * root)
            })
        };
        [Affine3A::IDENTITY].into_iter().chain(self.sections().map(motion)).collect()
    }

    /// The two bones about a place on a limb, and the share of the second.
    pub fn between(&self, mut limb: usize, mut arc: f32) -> ([usize; 2], f32) {
        while self.stations[limb].is_empty() {
            let Some(parent) = self.rig.limbs[limb].parent else { return ([0, 0], 0.0) };
            (limb, arc) = (parent, self.rig.limbs[limb].anchor);
        }
        let arcs = &self.stations[limb];
        let gap = arcs.partition_point(|&station| station <= arc).clamp(1, arcs.len() - 1) - 1;
        (
            [0, 1].map(|i| self.first_bone[limb] + gap + i),
            ((arc - arcs[gap]) / (arcs[gap + 1] - arcs[gap])).clamp(0.0, 1.0),
        )
    }

    /// Gives bones to the stoutest limbs that have none, so that the skin can be posed further elsewhere.
    fn add_main_bones(&mut self, budget: usize, targets: &mut [Target]) {
        let rig = self.rig;
        let mut limbs: Vec<usize> = (0..rig.limbs.len()).collect();
        // Users' limbs all get bones, parents first; of a plant's, the stoutest do.
        let stoutness =
            |limb: usize| if rig.limbs[limb].sway == 0.0 { f32::MAX } else { rig.spine(limb).0[0].radius };
        limbs.sort_by(|&a, &b| stoutness(b).total_cmp(&stoutness(a)));
        let mut count = self.bone_count();
        for limb in limbs {
            if !self.stations[limb].is_empty()
                || rig.limbs[limb].parent.is_some_and(|parent| self.stations[parent].is_empty())
            {
                continue;
            }
            let (spine, rim) = (rig.spine(limb), rig.limbs[limb].rim);
            let mut arcs = vec![rim - rig.limbs[limb].socket, rim, spine.length()];
            if rig.limbs[limb].sway == 0.0 {
                let ramps =
                    (0..spine.0.len() - 1).map(|joint| (spine.0[joint].arc, spine.ramp(joint, rim, 0.0)));
                arcs.extend(ramps.flat_map(|(arc, ramp)| [ramp.start, arc.max(rim), ramp.end]));
            } else {
                arcs.extend([1.0, 2.0].map(|third| rim + (spine.length() - rim) * third / 3.0));
            }
            arcs.sort_by(f32::total_cmp);
            arcs.dedup_by(|next, kept| *next - *kept < 0.02 * (spine.length() - rim));
            if count + arcs.len() <= budget {
                count += arcs.len();
                self.stations[limb] = arcs;
            }
        }
        self.renumber(targets);
    }

    fn renumber(&mut self, targets: &mut [Target]) {
        self.stations.iter_mut().for_each(|arcs| arcs.sort_by(f32::total_cmp));
        self.stations.iter_mut().for_each(Vec::dedup);
        self.first_bone = self
            .stations
            .iter()
            .scan(1, |next, arcs| Some(std::mem::replace(next, *next + arcs.len())))
            .collect();
        targets.iter_mut().for_each(|target| target.motions = self.motions(&target.posture));
    }

    /// Where a bone would help `link`: the limb, and the gap between two of its bones if it has any.
    fn gap_at(&self, link: &Link) -> (usize, usize) {
        let mut limb = link.limb as usize;
        if !self.stations[limb].is_empty() {
            return (limb, self.between(limb, link.arc).0[0] - self.first_bone[limb]);
        }
        while let Some(parent) =
            self.rig.limbs[limb].parent.filter(|&parent| self.stations[parent].is_empty())
        {
            limb = parent;
        }
        (limb, 0)
    }

    fn filling(&self, limb: usize, gap: usize) -> Vec<f32> {
        let (own, length) = (&self.rig.limbs[limb], self.rig.spine(limb).length());
        match self.stations[limb].get(gap..gap + 2) {
            Some(&[from, to]) if to - from < 0.01 * length => Vec::new(),
            Some(&[from, to]) => vec![from.midpoint(to)],
            _ => vec![own.rim - own.socket, length],
        }
    }

    /// A vertex's bones and weights, and its worst error. With two links, it takes the best mix of them.
    fn weigh(&self, link: &Link, rest: &[Vec3], targets: &[Target]) -> ([u16; 4], [f32; 4], f32) {
        let vertex = link.vertex as usize;
        let inner = self.between(link.limb as usize, link.arc);
        let placed = |([a, b], share): ([usize; 2], f32), target: &Target| {
            target.motions[a]
                .transform_point3(rest[vertex])
                .lerp(target.motions[b].transform_point3(rest[vertex]), share)
        };
        let mixed = |outer| {
            let (along, squared) = targets.iter().fold((0.0, 0.0), |(along, squared), target| {
                let (from, step) = (placed(inner, target), placed(outer, target) - placed(inner, target));
                (along + step.dot(target.positions[vertex] - from), squared + step.length_squared())
            });
            let mix: f32 = if squared > (1e-5 * self.rig.bounds().size()).powi(2) {
                (along / squared).clamp(0.0, 1.0)
            } else {
                0.0
            };
            let misses = targets.iter().map(|target| {
                placed(inner, target).lerp(placed(outer, target), mix).distance(target.positions[vertex])
            });
            (outer, mix, misses.fold(0.0, f32::max))
        };
        let choices = self.rig.chain(link).map(|link| mixed(self.between(link.limb as usize, link.arc)));
        let (outer, mix, error) = choices.min_by(|a, b| a.2.total_cmp(&b.2)).unwrap_or((inner, 0.0, 0.0));
        let (mut bones, mut weights) = ([0; 4], [0.0; 4]);
        for (([a, b], share), part) in [(inner, 1.0 - mix), (outer, mix)] {
            for (bone, weight) in [(a as u16, part * (1.0 - share)), (b as u16, part * share)]
                .into_iter()
                .filter(|pair| pair.1 > 0.0)
            {
                let slot = (0..3).find(|&slot| weights[slot] == 0.0 || bones[slot] == bone).unwrap_or(3);
                (bones[slot], weights[slot]) = (bone, weights[slot] + weight);
            }
        }
        (bones, weights, error)
    }
}
