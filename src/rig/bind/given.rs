//! A skin whose weights are already known, as a file's own are.

use super::hierarchy::{depth_first, named_parents, nearest_seat};
use crate::Result;
use crate::error::bail;
use crate::mesh::{Segment, median};
use crate::rig::{Armature, Blend, Bone, Influence, LimbId, Rig, Share, Skeleton, Skin};
use glam::Vec3;

/// With no skin to measure, a bone's radius is taken to be this share of its length.
const RADIUS_SHARE: f32 = 0.25;
/// Radii are measured on about this many vertices.
const MEASURED: usize = 20_000;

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

/// The same, for a bone that goes by its number.
#[derive(Clone, Copy)]
pub(crate) struct Given {
    pub bone: u32,
    /// Those of a vertex sum to 1.
    pub weight: f32,
    /// See [`Influence::displacement`].
    pub displacement: Vec3,
}

impl Armature {
    /// The bones of `skeleton`, with no mesh. A limb that names no parent hangs on the root.
    pub(crate) fn of(skeleton: &Skeleton) -> Result<Self> {
        Self::with_radii(skeleton, |_| None)
    }

    /// `radius` gives that of the bone with a number, if it is known.
    fn with_radii(skeleton: &Skeleton, radius: impl Fn(usize) -> Option<f32>) -> Result<Self> {
        let parents = named_parents(&skeleton.limbs.iter().collect::<Vec<_>>())?;
        let mut armature = Self::default();
        let mut index_of = vec![0; parents.len()];
        for limb in depth_first(&parents) {
            let spec = &skeleton.limbs[limb];
            let own = skeleton.own.as_ref().and_then(|own| own.limbs.get(&spec.id));
            let seat = match (parents[limb].map(|parent| index_of[parent]), own) {
                (None, _) => Share::alone(Bone::ROOT, 0.0),
                (Some(parent), None) => nearest_seat(&armature, parent, spec.joints[0]),
                (Some(parent), Some(own)) => {
                    let carrier = &armature.limbs[parent];
                    let bone = (carrier.bones.start + own.seat).min(carrier.bones.end - 1);
                    Share::alone(
                        bone as u32,
                        armature.center_line(parent).nearest(spec.joints[0] - carrier.root).0,
                    )
                }
            };
            index_of[limb] = armature.limbs.len();
            let first_bone = armature.bones.len().max(1);
            let radius_at = |joint: usize| {
                let nth = joint.min(spec.joints.len() - 2);
                radius(first_bone + nth)
                    .unwrap_or(RADIUS_SHARE * spec.joints[nth].distance(spec.joints[nth + 1]))
            };
            armature.add_limb(spec.id, &spec.joints, radius_at, seat).is_fixed = spec.is_fixed();
        }
        Ok(armature)
    }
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
        let armature = Armature::of(skeleton)?;
        let lists = weights.iter().enumerate().map(|(vertex, weights)| {
            numbered(&armature, weights).map_err(|error| error.at(format_args!("vertex {vertex}")))
        });
        let lists = lists.collect::<Result<Vec<_>>>()?;
        self.with_given(skeleton, &armature, |vertex, list| list.extend(&lists[vertex]))
    }

    /// The same, with `give` adding each vertex's weights to an empty list. `armature` is the skeleton's.
    pub(crate) fn with_given(
        &self,
        skeleton: &Skeleton,
        armature: &Armature,
        give: impl Fn(usize, &mut Vec<Given>) + Sync,
    ) -> Result<Self> {
        let positions = &self.mesh.positions;
        let segments: Vec<Segment> = (0..armature.bones.len()).map(|bone| armature.segment(bone)).collect();
        let mut distances = vec![Vec::new(); segments.len()];
        let mut list = Vec::new();
        for (vertex, &position) in positions.iter().enumerate().step_by(positions.len() / MEASURED + 1) {
            list.clear();
            give(vertex, &mut list);
            if let Some(owner) = list.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)) {
                distances[owner.bone as usize].push(segments[owner.bone as usize].distance(position));
            }
        }
        let radius =
            |bone: usize| median(distances[bone].iter().copied()).filter(|radius| radius.is_normal());
        let armature = Armature::with_radii(skeleton, radius)?;

        let skin = Skin::new(positions.len(), |given: &mut Vec<Given>, vertex, list| {
            given.clear();
            give(vertex, given);
            list.extend(given.iter().map(|&Given { bone, weight, displacement }| {
                let arc = armature.bones[bone as usize].limb().map_or(0.0, |index| {
                    armature.center_line(index).nearest(positions[vertex] - armature.limbs[index].root).0
                });
                Influence::new(Share { bone, weight, arc }, displacement, segments[bone as usize].direction)
            }));
        });
        Ok(self.with(armature, Skin { blend: Blend::Linear, ..skin }))
    }
}

fn numbered(armature: &Armature, weights: &[Weight]) -> Result<Vec<Given>> {
    let total: f32 = weights.iter().map(|given| given.weight).sum();
    if weights.len() > Skin::MOST_INFLUENCES
        || !(total > 0.0 && total.is_finite())
        || weights.iter().any(|given| given.weight < 0.0)
    {
        bail!("it needs from 1 to {} weights, none below zero and not all zero", Skin::MOST_INFLUENCES);
    }
    let number = |&Weight { limb, joint, weight }: &Weight| {
        let Some(bone) = armature.bone_at(limb, joint) else {
            bail!("no bone starts at joint {joint} of {limb:?}");
        };
        Ok(Given { bone: bone as u32, weight: weight / total, displacement: Vec3::ZERO })
    };
    weights.iter().filter(|given| given.weight > 0.0).map(number).collect()
}
