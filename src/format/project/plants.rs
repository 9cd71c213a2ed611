//! A plant's branches in a project, and how to find them in the rigs that versions 1 and 2 stored.

use super::Unpacker;
use crate::rig::{Branch, LimbId, Place, Rig};
use crate::{Error, Result};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use serde::Deserialize;
use std::ops::Range;

#[derive(Deserialize)]
struct OldRig {
    limbs: Vec<OldLimb>,
}

#[derive(Deserialize)]
struct OldLimb {
    id: LimbId,
    parent: Option<usize>,
    anchor: f32,
    root: Vec3,
    joints: Range<usize>,
    sway: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct OldJoint {
    offset: Vec3,
    arc_and_frame: [f32; 5],
    radius: f32,
    rest: [f32; 7],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct OldLink {
    gradient: Vec3,
    arc: f32,
    limb: u32,
    vertex: u32,
    next: u32,
}

impl Unpacker<'_> {
    /// `bare` with the branches of the plant whose shape is in `folder`. Old versions keep them in `old_folder`.
    pub(super) fn plant(&mut self, folder: &str, old_folder: &str, bare: &Rig) -> Result<Rig> {
        let (branches, places) = match self.is_old {
            false => (self.json(&format!("{folder}/branches.json"))?, self.get(&format!("{folder}/places"))?),
            true => self.old_plant(old_folder)?,
        };
        if !Branch::are_sound(&branches, &places, bare) {
            return Err(Error::new("the branches are damaged").at(folder));
        }
        Ok(bare.grown(&branches, &places))
    }

    fn old_plant(&mut self, folder: &str) -> Result<(Vec<Branch>, Vec<Place>)> {
        let OldRig { limbs } = self.json(&format!("{folder}/limbs.json"))?;
        let joints: Vec<OldJoint> = self.get(&format!("{folder}/joints"))?;
        let links: Vec<OldLink> = self.get(&format!("{folder}/links"))?;
        let branch = |OldLimb { id, parent, anchor, root, joints: own, sway }| {
            let joints =
                joints.get(own).unwrap_or_default().iter().map(|joint| (root + joint.offset, joint.radius));
            Branch { id, parent, anchor, joints: joints.collect(), sway }
        };
        // A plant had a link for each vertex, in order.
        let place = |link: OldLink| Place {
            branch: link.limb,
            arc: link.arc,
            is_wood: (link.gradient != Vec3::ZERO).into(),
        };
        Ok((limbs.into_iter().map(branch).collect(), links.into_iter().map(place).collect()))
    }
}
