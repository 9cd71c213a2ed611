//! A skin: for each vertex, a few bones and how much each counts. No pose changes it.

use super::Share;
use super::armature::spanning;
use super::potential::{inverse, potential};
use bytemuck::{Pod, Zeroable};
use glam::{UVec4, Vec3, Vec3A, Vec4};
use rayon::prelude::*;
use std::ops::Range;

/// Vertices are given their influences this many at a time.
const BATCH: usize = 4096;

/// How the vertices of a mesh follow its bones.
#[derive(Clone, Debug, Default)]
pub struct Skin {
    /// For each vertex, where its list of influences starts. Vertices that move alike share a list.
    pub lists: Vec<u32>,
    /// The lists, each in the order of its bones.
    pub influences: Vec<Influence>,
    /// How several influences make one motion.
    pub blend: Blend,
}

/// How a vertex mixes the motions of its bones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Blend {
    /// Mostly as dual quaternions, which keeps a joint round.
    #[default]
    Round,
    /// As matrices, which is what a file's own skin means.
    Linear,
}

impl Blend {
    /// The share of the motion that comes from dual quaternions.
    #[inline]
    pub fn roundness(self) -> f32 {
        match self {
            Self::Round => 0.75,
            Self::Linear => 0.0,
        }
    }
}

/// One bone's hold on a vertex. `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Influence {
    /// The bone's number, and in the top byte how many influences the list has from this one on.
    bone_and_count: u32,
    /// The vertex's arc length on that bone's limb, for the curved ops.
    pub arc: f32,
    /// The argument of the potential that gives its weight, in 65,535ths.
    t: u16,
    /// In 127ths; see [`Self::crease`].
    crease: i8,
    /// In 255ths; see [`Self::give`].
    give: u8,
    weight_gradient: ShortVector,
    arc_gradient: ShortVector,
}

/// The upper halves of three floats. A gradient only tilts normals, so three digits are enough.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct ShortVector([u16; 3]);

impl ShortVector {
    #[inline]
    fn new(vector: Vec3) -> Self {
        Self(vector.to_array().map(|part| (part.to_bits().wrapping_add(0x8000) >> 16) as u16))
    }

    #[inline]
    fn widened(self) -> Vec3A {
        let [x, y, z] = self.0.map(u32::from);
        Vec3A::from_vec4(bytemuck::cast::<UVec4, Vec4>(UVec4::new(x, y, z, 0) << 16))
    }
}

impl Influence {
    /// The gradients say how the share's weight and arc length change over the surface, which keeps normals true.
    #[inline]
    pub fn new(share: Share, weight_gradient: Vec3, arc_gradient: Vec3) -> Self {
        let t = if share.weight >= 1.0 { 0.0 } else { inverse(share.weight) };
        Self {
            bone_and_count: share.bone,
            arc: share.arc,
            t: (t * 65_535.0 + 0.5) as u16,
            crease: 0,
            give: 0,
            weight_gradient: ShortVector::new(weight_gradient),
            arc_gradient: ShortVector::new(arc_gradient),
        }
    }

    /// The same, for skin with a [`Self::give`] and a [`Self::crease`].
    #[inline]
    pub fn fleshed(self, give: f32, crease: f32) -> Self {
        Self { give: (give * 255.0 + 0.5) as u8, crease: (crease * 127.0) as i8, ..self }
    }

    /// Which bone.
    #[inline]
    pub fn bone(&self) -> u32 {
        self.bone_and_count & 0x00ff_ffff
    }

    /// How fully it creases at a hinge: the one at its bone's head, or if negative the one at its tail.
    #[inline]
    pub fn crease(&self) -> f32 {
        f32::from(self.crease) * (1.0 / 127.0)
    }

    /// How much of a swelling at its bone's head it takes: the share of the vertex that stays behind in a
    /// turn there, or 0 if the vertex is rigid.
    #[inline]
    pub fn give(&self) -> f32 {
        f32::from(self.give) * (1.0 / 255.0)
    }

    /// Its weight. Those of a list sum to about 1.
    #[inline]
    pub fn weight(&self) -> f32 {
        potential(f32::from(self.t) * (1.0 / 65_535.0))
    }

    /// Its bone, weight and arc length.
    pub fn share(&self) -> Share {
        Share { bone: self.bone(), weight: self.weight(), arc: self.arc }
    }

    /// In a linear skin, how far from the vertex its bone takes it to be. A file that rests in another pose than
    /// it was bound in has each bone put a vertex somewhere else, and the mesh is the mean of those.
    ///
    /// It is stored as the weight's gradient, which such a skin lacks: its normals turn with its matrices alone.
    #[inline]
    pub fn displacement(&self) -> Vec3A {
        self.weight_gradient()
    }

    /// How its weight changes over the surface.
    #[inline]
    pub fn weight_gradient(&self) -> Vec3A {
        self.weight_gradient.widened()
    }

    /// How its arc length changes over the surface.
    #[inline]
    pub fn arc_gradient(&self) -> Vec3A {
        self.arc_gradient.widened()
    }
}

impl Skin {
    /// The most influences on one vertex.
    pub const MOST_INFLUENCES: usize = 8;

    /// The skin of `count` vertices. `describe` adds a vertex's influences to those of the vertices just before it,
    /// and has room of its own to work in. If it adds none, which it must not do first, the last list serves again.
    pub(super) fn new<Room: Default>(
        count: usize,
        describe: impl Fn(&mut Room, usize, &mut Vec<Influence>) + Sync,
    ) -> Self {
        let mut lists = vec![0; count];
        let batch = |(nth, lists): (usize, &mut [u32])| {
            let mut influences: Vec<Influence> = Vec::new();
            let mut room = Room::default();
            let mut start = 0;
            for (list, vertex) in lists.iter_mut().zip(nth * BATCH..) {
                let end = influences.len();
                describe(&mut room, vertex, &mut influences);
                influences[end..].sort_unstable_by_key(Influence::bone);
                for (influence, count) in influences[end..].iter_mut().rev().zip(1..) {
                    influence.bone_and_count |= count << 24;
                    start = end as u32;
                }
                *list = start;
            }
            influences
        };
        let batches: Vec<Vec<Influence>> = lists.par_chunks_mut(BATCH).enumerate().map(batch).collect();
        let mut influences = Vec::with_capacity(batches.iter().map(Vec::len).sum());
        for (batch, lists) in batches.into_iter().zip(lists.chunks_mut(BATCH)) {
            lists.iter_mut().for_each(|list| *list += influences.len() as u32);
            influences.extend(batch);
        }
        Self { lists, influences, blend: Blend::Round }
    }

    /// The influences on a vertex, in the order of their bones. There are none if the rig has no limbs.
    #[inline]
    pub fn influences_of(&self, vertex: usize) -> &[Influence] {
        self.lists.get(vertex).map_or(&[], |&start| self.list_at(start))
    }

    #[inline]
    pub(super) fn list_at(&self, start: u32) -> &[Influence] {
        let rest = &self.influences[start as usize..];
        &rest[..(rest[0].bone_and_count >> 24) as usize]
    }

    /// For each of `count` bones, the shortest run of vertices that holds all that it has an influence on.
    pub(super) fn vertices_of_bones(&self, count: usize) -> Vec<Range<usize>> {
        let mut runs = vec![0..0; count];
        let mut first = 0;
        for sharers in self.lists.chunk_by(|a, b| a == b) {
            for influence in self.list_at(sharers[0]) {
                let run = &mut runs[influence.bone() as usize];
                *run = spanning(run.clone(), first..first + sharers.len());
            }
            first += sharers.len();
        }
        runs
    }
}
