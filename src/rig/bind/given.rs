//! A skin whose weights are already known, as a file's own are.

use super::hierarchy::{depth_first, named_parents, nearest_seat};
use crate::Result;
use crate::error::bail;
use crate::rig::{Armature, Blend, Bone, Influence, LimbId, Rig, Share, Skeleton, Skin};
use glam::Vec3;

/// With no skin to measure, a limb's radius is taken to be this share of its first bone's length.
const RADIUS_SHARE: f32 = 0.25;

/// How much one bone counts at a vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weight {
    /// The bone's limb, or [`LimbId::ROOT`].
    pub limb: LimbId,
    /// The joint at the bone's head.
    pub joint: usize,
    /// Its share. Those of a vertex need not sum to 1.
    pub weight: f32,
}

impl Rig {
    /// The same mesh with `skeleton` as its limbs, and with the `weights` that are given for each vertex.
    /// They blend linearly, as a file's own skin does. A limb that names no parent hangs on the root.
    pub fn with_weights(&self, skeleton: &Skeleton, weights: &[Vec<Weight>]) -> Result<Self> {
        skeleton.check(self.bounds())?;
        let count = self.mesh.positions.len();
        if weights.len() != count || skeleton.limbs.is_empty() {
            bail!(
                "a skin needs a limb, and weights for each of the {count} vertices; it has {}",
                weights.len()
            );
        }
        let parents = named_parents(&skeleton.limbs.iter().collect::<Vec<_>>())?;
        let mut armature = Armature::default();
        let mut index_of = vec![0; parents.len()];
        for limb in depth_first(&parents) {
            let joints = &skeleton.limbs[limb].joints;
            let seat = parents[limb].map(|parent| nearest_seat(&armature, index_of[parent], joints[0]));
            index_of[limb] = armature.limbs.len();
            let radius = RADIUS_SHARE * joints[0].distance(joints[1]);
            armature.add_limb(
                skeleton.limbs[limb].id,
                joints,
                |_| radius,
                seat.unwrap_or(Share::alone(Bone::ROOT, 0.0)),
            );
        }
        let lists = (weights.iter().zip(&self.mesh.positions).enumerate())
            .map(|(vertex, (weights, &position))| {
                influences(&armature, weights, position)
                    .map_err(|error| error.at(format_args!("vertex {vertex}")))
            })
            .collect::<Result<Vec<_>>>()?;
        let skin = Skin::new(count, |(), vertex, list| list.extend(&lists[vertex]));
        Ok(self.with(armature, Skin { blend: Blend::Linear, ..skin }))
    }
}

fn influences(armature: &Armature, weights: &[Weight], position: Vec3) -> Result<Vec<Influence>> {
    let total: f32 = weights.iter().map(|given| given.weight).sum();
    if weights.len() > Skin::MOST_INFLUENCES
        || !(total > 0.0 && total.is_finite())
        || weights.iter().any(|given| given.weight < 0.0)
    {
        bail!("it needs from 1 to {} weights, none below zero and not all zero", Skin::MOST_INFLUENCES);
    }
    let influence = |given: Weight| {
        let weight = given.weight / total;
        if given.limb == LimbId::ROOT {
            return Ok(Influence::new(Share { bone: Bone::ROOT, weight, arc: 0.0 }, Vec3::ZERO, Vec3::ZERO));
        }
        let has_bone = |&index: &usize| given.joint < armature.limbs[index].bones.len();
        let Some(index) = armature.index_of(given.limb).filter(has_bone) else {
            bail!("no bone starts at joint {} of {:?}", given.joint, given.limb);
        };
        let limb = &armature.limbs[index];
        let line = armature.center_line(index);
        let share = Share {
            bone: (limb.bones.start + given.joint) as u32,
            weight,
            arc: line.nearest(position - limb.root).0,
        };
        // The weight's gradient is left out, since a file's normals turn with its matrices alone.
        Ok(Influence::new(share, Vec3::ZERO, line.0[given.joint].tangent()))
    };
    weights.iter().copied().filter(|given| given.weight > 0.0).map(influence).collect()
}
