//! A plant's rig: a limb for each branch that is built.

use super::sketch::{Node, Sketch};
use super::wood::Detail;
use crate::rig::{Branch, LimbId};
use glam::Vec3;

const MOST_JOINTS: usize = 6;

#[derive(Default)]
pub struct Limbs {
    pub branches: Vec<Branch>,
    /// For each limb, its centre line's length over its branch's: that line cuts the branch's corners.
    pub scales: Vec<f32>,
    /// For each branch, the limb that moves it, and where it stands on that if it is not its own.
    pub holders: Vec<(usize, Option<f32>)>,
}

impl Limbs {
    pub fn new(sketch: &Sketch, details: &[Detail]) -> Self {
        let mut all = Self::default();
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
            let mut joints: Vec<(Vec3, f32)> = Vec::with_capacity(count);
            // A closed curve may come back to where it was.
            for Node { position, radius, .. } in picked {
                if joints.last().is_none_or(|(last, _)| last.distance(position) > 1e-4 * length) {
                    joints.push((position, radius.max(0.06 * length)));
                }
            }
            if let [(root, radius)] = joints[..] {
                joints.push((root + Vec3::Y * length, radius));
            }
            all.holders.push((all.branches.len(), None));
            all.scales
                .push(joints.windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum::<f32>() / length);
            all.branches.push(Branch {
                id: LimbId(branch.key.0),
                parent: holder.map(|holder| holder.0),
                anchor: holder.map_or(0.0, |(limb, arc)| arc * all.scales[limb]),
                joints,
                sway: (0.0011 * length / nodes[0].radius).clamp(0.015, 0.17),
            });
        }
        all
    }
}
