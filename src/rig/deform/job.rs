//! One pose, being put on a rig's vertices.

use super::batch::{Batch, Group, Row};
use super::blend::{Part, Patch, blended};
use super::lanes::{LANES, Numbers, Quaternions, Vectors};
use super::posed_bones::{Motion, PosedBones};
use crate::rig::{Blend, Rig};
use fearless_simd::{Level, Simd, dispatch, prelude::*};
use glam::{Vec3, Vec3A};
use std::ops::Range;

pub struct Job<'a> {
    pub rig: &'a Rig,
    pub bones: &'a PosedBones,
    /// The vertices that none of these has an influence on are left as they are.
    pub stale_bones: Range<usize>,
}

/// The vertices of one batch, at rest and to be written.
pub struct Run<'a> {
    /// The number of the first.
    pub first: usize,
    pub rest_positions: &'a [Vec3],
    pub rest_normals: &'a [Vec3],
    pub positions: &'a mut [Vec3],
    pub normals: &'a mut [Vec3],
}

impl Run<'_> {
    #[inline(always)]
    fn put<S: Simd>(&mut self, members: [usize; LANES], positions: Vectors<S>, normals: Vectors<S>) {
        for (lane, member) in members.into_iter().enumerate() {
            self.positions[member] = positions.lane(lane);
            self.normals[member] = normals.lane(lane);
        }
    }
}

impl Job<'_> {
    pub fn run(&self, batch: &Batch, run: &mut Run) {
        let is_stale =
            |group: &&Group| group.bones.iter().any(|&bone| self.stale_bones.contains(&(bone as usize)));
        for group in batch.groups.iter().filter(is_stale) {
            let lead = self.bones.number_of(group.bones[0]);
            let moves_as_one = group.bones.iter().all(|&bone| self.bones.number_of(bone) == lead);
            let is_by_hinge =
                |&bone: &u32| self.bones.flesh_at(bone).or(self.bones.flesh_at(bone + 1)).is_some();
            let is_straight = |&bone: &u32| self.motion_of(bone).is_straight();
            if moves_as_one && !(group.creases && group.bones.iter().any(is_by_hinge)) {
                self.carry(group, lead, run);
            } else if self.rig.skin.blend == Blend::Linear && group.bones.iter().all(is_straight) {
                dispatch!(Level::new(), simd => self.mix_matrices(simd, group, run));
            } else {
                let is_still = moves_as_one && lead == Motion::STILL;
                dispatch!(Level::new(), simd => self.blend(simd, group, is_still, run));
            }
        }
    }

    /// Moves a group all of whose bones have the motion with this `number`.
    fn carry(&self, group: &Group, number: u32, run: &mut Run) {
        let members = group.members.iter().map(|&member| usize::from(member));
        let motion = &self.bones.motions[number as usize];
        if number == Motion::STILL {
            for member in members {
                run.positions[member] = run.rest_positions[member];
                run.normals[member] = run.rest_normals[member];
            }
        } else if motion.is_straight() {
            for member in members {
                let carried = motion.carry(run.rest_positions[member].into());
                run.positions[member] = carried.position.into();
                run.normals[member] = carried.normal(run.rest_normals[member]);
            }
        } else {
            // A section is slow to find, and a ring of a branch or a tuft of leaves shares one.
            let lists = &self.rig.skin.lists[run.first..];
            for sharers in group.members.chunk_by(|&a, &b| lists[usize::from(a)] == lists[usize::from(b)]) {
                let section =
                    self.bones.section(self.rig, &self.rig.skin.list_at(lists[usize::from(sharers[0])])[0]);
                for member in sharers.iter().map(|&member| usize::from(member)) {
                    let carried = section.carry(run.rest_positions[member].into());
                    run.positions[member] = carried.position.into();
                    run.normals[member] = carried.normal(run.rest_normals[member]);
                }
            }
        }
    }

    #[inline(always)]
    fn motion_of(&self, bone: u32) -> &Motion {
        &self.bones.motions[self.bones.number_of(bone) as usize]
    }

    /// Moves a group of a file's own skin whose bones are straight. That needs neither tangents nor quaternions.
    #[inline(always)]
    fn mix_matrices<S: Simd>(&self, simd: S, group: &Group, run: &mut Run) {
        let zero = Vectors::splat(simd, Vec3::ZERO);
        for (nth, rows) in group.rows.chunks_exact(group.bones.len()).enumerate() {
            let members = group.eight(nth);
            let rest = Vectors::gather(simd, |lane| run.rest_positions[members[lane]]);
            let (mut position, mut axes) = (zero, [zero; 3]);
            for (&bone, row) in group.bones.iter().zip(rows) {
                let (motion, weight) = (self.motion_of(bone), Numbers::load_array_ref(simd, &row.weight));
                // See `Influence::displacement`.
                let displaced = rest + Vectors::load(simd, &row.weight_gradient);
                position = motion.carry_points(displaced).mul_add(weight, position);
                for (column, axis) in axes.iter_mut().enumerate() {
                    *axis = Vectors::splat(simd, motion.axes().col(column)).mul_add(weight, *axis);
                }
            }
            let normal = Vectors::gather(simd, |lane| run.rest_normals[members[lane]]);
            let [x, y, z] = axes;
            let across = y.cross(z).mul_add(normal.x, z.cross(x).mul_add(normal.y, x.cross(y) * normal.z));
            let length = across.dot(across).sqrt();
            run.put(members, position, (across * length.recip()).unless(length.simd_lt(1e-15), normal));
        }
    }

    /// Moves any group. If its bones are all still, only a crease can move a vertex, and the others keep their bits.
    #[inline(always)]
    fn blend<S: Simd>(&self, simd: S, group: &Group, is_still: bool, run: &mut Run) {
        let mut parts: Vec<Part<S>> = Vec::with_capacity(group.bones.len());
        for (nth, rows) in group.rows.chunks_exact(group.bones.len()).enumerate() {
            let members = group.eight(nth);
            let rest_normal = Vectors::gather(simd, |lane| run.rest_normals[members[lane]]);
            let position = Vectors::gather(simd, |lane| run.rest_positions[members[lane]]);
            let rest = Patch { position, tangents: rest_normal.tangents() };
            parts.clear();
            for (slot, (&bone, row)) in group.bones.iter().zip(rows).enumerate() {
                let mut part = self.fleshed(simd, bone, row, rest);
                let motion = self.motion_of(bone);
                match motion.is_straight() {
                    true => motion.carry_part(&mut part),
                    false => self.curve(&mut part, members.map(|member| run.first + member), slot),
                }
                parts.push(part);
            }
            let Patch { position, tangents: [u, v] } = blended(&mut parts, self.rig.skin.blend);
            let across = u.cross(v);
            let length = across.dot(across).sqrt();
            let shift = position - rest.position;
            let is_kept = length.simd_lt(1e-15) | shift.dot(shift).simd_eq(if is_still { 0.0 } else { -1.0 });
            let normal = (across * length.recip()).unless(is_kept, rest_normal);
            run.put(members, position, normal);
        }
    }

    /// A bone's part before the bone has moved it: the patch, swollen and creased.
    #[inline(always)]
    fn fleshed<S: Simd>(&self, simd: S, bone: u32, row: &Row, patch: Patch<S>) -> Part<S> {
        let gradient = Vectors::load(simd, &row.weight_gradient);
        let slopes = [gradient.dot(patch.tangents[0]), gradient.dot(patch.tangents[1])];
        let crease = Numbers::load_array_ref(simd, &row.crease);
        let rotation = Quaternions::splat(simd, glam::Quat::IDENTITY);
        let weight = Numbers::load_array_ref(simd, &row.weight);
        let mut part = Part { patch, rotation, weight, slopes, creased: Numbers::splat(simd, 0.0) };
        if self.rig.skin.blend == Blend::Linear {
            // See `Influence::displacement`.
            part.patch.position = patch.position + gradient;
            part.slopes = [Numbers::splat(simd, 0.0); 2];
            return part;
        }
        if let Some(head) = self.bones.flesh_at(bone) {
            head.swell(&mut part, Numbers::load_array_ref(simd, &row.give));
            head.crease(&mut part, crease.max(0.0), 1.0);
        }
        if let Some(tail) = self.bones.flesh_at(bone + 1) {
            tail.crease(&mut part, (-crease).max(0.0), -1.0);
        }
        part
    }

    /// Moves a part by a bone of a curved limb, which is the influence in this `slot` of each of `vertices`.
    #[inline(always)]
    fn curve<S: Simd>(&self, part: &mut Part<S>, vertices: [usize; LANES], slot: usize) {
        let simd = part.weight.simd;
        let Patch { position, tangents: [u, v] } = part.patch;
        let carried: [_; LANES] = std::array::from_fn(|lane| {
            let influence = &self.rig.skin.influences_of(vertices[lane])[slot];
            self.bones.section(self.rig, influence).carry(position.lane(lane).into())
        });
        let turned = |tangent: Vectors<S>| {
            Vectors::gather(simd, |lane| (carried[lane].axes * Vec3A::from(tangent.lane(lane))).into())
        };
        let position = Vectors::gather(simd, |lane| carried[lane].position.into());
        part.patch = Patch { position, tangents: [turned(u), turned(v)] };
        part.rotation = Quaternions {
            vector: Vectors::gather(simd, |lane| carried[lane].rotation.xyz()),
            w: Numbers::from_fn(simd, |lane| carried[lane].rotation.w),
        };
    }
}
