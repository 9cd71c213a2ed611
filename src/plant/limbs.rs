//! A plant's rig: a limb for each branch that is built.

use super::sketch::{Node, Sketch};
use super::wood::Detail;
use crate::rig::{Joint, Limb, LimbId};
use glam::Vec3;

const MOST_JOINTS: usize = 6;

#[derive(Default)]
pub struct Limbs {
    pub limbs: Vec<Limb>,
    pub joints: Vec<Joint>,
    /// For each limb, its spine's length over its branch's: a spine cuts the branch's corners.
    pub scales: Vec<f32>,
    /// For each branch, the limb that moves it, and where it stands on that if it is not its own.
    pub holders: Vec<(usize, Option<f32>)>,
}

impl Limbs {
    pub fn new(sketch: &Sketch, details: &[Detail]) -> Self {
        let (mut all, mut points, mut radii) = (Self::default(), Vec::new(), Vec::new());
        for (index, (branch, detail)) in sketch.branches.iter().zip(details).enumerate() {
            let holder = branch.foothold.map(|(parent, _)| all.holders[parent as usize]);
            let holder = holder.map(|(limb, arc)| (limb, arc.unwrap_or(sketch.node_at(branch.foothold).arc)));
            if detail.vertices == 0 {
                all.holders.push(holder.map_or((0, Some(0.0)), |(limb, arc)| (limb, Some(arc))));
                continue;
            }
            let nodes = sketch.nodes_of(index);
            let (count, length) = (nodes.len().min(MOST_JOINTS), nodes[nodes.len() - 1].arc);
            let picked = (0..count).map(|nth| nodes[nth * (nodes.len() - 1) / (count - 1)]);
            points.clear();
            radii.clear();
            // A closed curve may come back to where it was.
            for Node { position, radius, .. } in picked {
                if points.last().is_none_or(|last: &Vec3| last.distance(position) > 1e-4 * length) {
                    points.push(position);
                    radii.push(radius.max(0.06 * length));
                }
            }
            if points.len() < 2 {
                points.push(points[0] + Vec3::Y * length);
                radii.push(radii[0]);
            }
            let first = all.joints.len();
            all.joints.extend(Joint::chain(&points, |nth| (radii[nth], radii[nth], 1.0)));
            all.holders.push((all.limbs.len(), None));
            all.scales.push(all.joints[all.joints.len() - 1].arc / length);
            all.limbs.push(Limb {
                id: LimbId(branch.key.0),
                parent: holder.map(|holder| holder.0),
                anchor: holder.map_or(0.0, |(limb, arc)| arc * all.scales[limb]),
                root: points[0],
                rim: 0.0,
                socket: 0.0,
                joints: first..all.joints.len(),
                moves: 0..0,
                sway: (0.0011 * length / nodes[0].radius).clamp(0.015, 0.17),
            });
        }
        all
    }

    /// Gives each limb the run of vertices that holds its own and its descendants', from the `counts` of their own.
    pub fn claim(&mut self, counts: impl Iterator<Item = usize>) {
        let mut start = 0;
        for (limb, count) in self.limbs.iter_mut().zip(counts) {
            limb.moves = start..start + count;
            start = limb.moves.end;
        }
        for index in (0..self.limbs.len()).rev() {
            if let Some(parent) = self.limbs[index].parent {
                self.limbs[parent].moves.end = self.limbs[parent].moves.end.max(self.limbs[index].moves.end);
            }
        }
    }
}
