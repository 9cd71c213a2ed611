//! A run of vertices, sorted into groups that have the same bones.
//!
//! One vertex at a time, the deformer spends most of its time finding out what to do. A group is asked
//! once, and its vertices then go through the blend eight abreast.

use super::lanes::LANES;
use crate::rig::{Influence, Skin};
use foldhash::HashMap;
use std::ops::Range;

/// The vertices in a batch. A thread does one at a time.
pub const BATCH: usize = 2048;

#[derive(Debug)]
pub struct Batch {
    pub groups: Vec<Group>,
}

#[derive(Debug, Default)]
pub struct Group {
    pub bones: Vec<u32>,
    /// Its vertices, counted from the batch's first.
    pub members: Vec<u16>,
    /// Whether any of them creases at a hinge.
    pub creases: bool,
    /// For each eight members in turn, a row a bone. There are none for one bone with no crease.
    pub rows: Vec<Row>,
}

/// One bone's influences on eight vertices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub weight: [f32; LANES],
    pub weight_gradient: [[f32; LANES]; 3],
    pub give: [f32; LANES],
    pub crease: [f32; LANES],
}

impl Batch {
    pub fn new(skin: &Skin, vertices: Range<usize>) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        let mut numbers: HashMap<Vec<u32>, usize> = HashMap::default();
        let mut bones: Vec<u32> = Vec::new();
        let mut number = 0;
        for (vertex, member) in vertices.clone().zip(0..) {
            let influences = skin.influences_of(vertex);
            if !influences.iter().map(Influence::bone).eq(bones.iter().copied()) {
                bones.clear();
                bones.extend(influences.iter().map(Influence::bone));
                number = numbers.get(&bones).copied().unwrap_or_else(|| {
                    numbers.insert(bones.clone(), groups.len());
                    groups.push(Group { bones: bones.clone(), ..Group::default() });
                    groups.len() - 1
                });
            }
            groups[number].members.push(member);
            groups[number].creases |= influences.iter().any(|influence| influence.crease() != 0.0);
        }
        for group in groups.iter_mut().filter(|group| group.bones.len() > 1 || group.creases) {
            group.fill_rows(skin, vertices.start);
        }
        Self { groups }
    }
}

impl Group {
    /// Its members, eight at a time. The last stands in for those that are missing at the end.
    #[inline(always)]
    pub fn eight(&self, nth: usize) -> [usize; LANES] {
        std::array::from_fn(|lane| self.members[(nth * LANES + lane).min(self.members.len() - 1)].into())
    }

    fn fill_rows(&mut self, skin: &Skin, first: usize) {
        let mut all = vec![Row::default(); self.members.len().div_ceil(LANES) * self.bones.len()];
        for (nth, rows) in all.chunks_mut(self.bones.len()).enumerate() {
            for (lane, member) in self.eight(nth).into_iter().enumerate() {
                let influences = skin.influences_of(first + member);
                let total: f32 = influences.iter().map(Influence::weight).sum();
                for (row, influence) in rows.iter_mut().zip(influences) {
                    row.weight[lane] = influence.weight() / total;
                    (0..3)
                        .for_each(|axis| row.weight_gradient[axis][lane] = influence.weight_gradient()[axis]);
                    row.give[lane] = influence.give();
                    row.crease[lane] = influence.crease();
                }
            }
        }
        self.rows = all;
    }
}
