//! Binding: from a skeleton and a mesh to each vertex's place on the limbs that move it.

use super::field::Field;
use super::{Limb, Link, Rig, Skeleton, Spine, potential};
use crate::mesh::median;
use crate::{Error, Result};
use rayon::prelude::*;

impl Rig {
    /// The same mesh with `skeleton` as its limbs.
    pub fn bind(&self, skeleton: &Skeleton) -> Result<Self> {
        let mut rig = self.bare();
        if skeleton.limbs.is_empty() {
            return Ok(rig);
        }
        let surface = self.surface();
        skeleton.check(surface.bvh.bounds())?;
        surface.shells();
        let fields: Vec<Result<Field>> = skeleton
            .limbs
            .par_iter()
            .map(|limb| Field::new(surface, limb).map_err(|error| limb.blame(error)))
            .collect();
        let mut fields = fields.into_iter().collect::<Result<Vec<Field>>>()?;
        let sizes: Vec<usize> = fields.iter().map(|field| field.own().count()).collect();
        let parents: Vec<Option<usize>> =
            (0..fields.len()).map(|limb| parent_of(limb, skeleton, &fields, &sizes)).collect();
        let order = parents_first(&parents)
            .map_err(|limb| skeleton.limbs[limb].blame(Error::new("it is its own ancestor")))?;

        let mut anchors = vec![0.0; fields.len()];
        for &child in order.iter().rev() {
            if let Some([parent_field, field]) =
                parents[child].and_then(|parent| fields.get_disjoint_mut([parent, child]).ok())
            {
                let root = skeleton.limbs[child].joints[0]
                    - skeleton.limbs[parents[child].unwrap_or(child)].joints[0];
                anchors[child] = carry(parent_field, field, root);
            }
        }
        for area in &skeleton.rigid {
            let points = area.points(surface);
            fields.iter_mut().for_each(|field| field.make_rigid(surface, &points));
            rig.rigid.extend(points);
        }

        for &limb in &order {
            let (spec, field, first) = (&skeleton.limbs[limb], &fields[limb], rig.joints.len());
            rig.joints.extend(&field.joints);
            let parent = parents[limb].and_then(|parent| order.iter().position(|&other| other == parent));
            let (root, joints) = (spec.joints[0], first..rig.joints.len());
            rig.limbs.push(Limb {
                id: spec.id,
                parent,
                anchor: anchors[limb],
                root,
                rim: field.rim,
                socket: field.socket,
                joints,
                moves: 0..0,
                sway: 0.0,
            });
            rig.bridges.extend((!field.bridge.is_empty()).then(|| (spec.id, field.bridge.clone())));
        }
        rig.link(&order.iter().map(|&limb| &fields[limb]).collect::<Vec<_>>());
        Ok(rig)
    }

    /// Gives each vertex a link to every limb whose region holds it, children before parents.
    fn link(&mut self, fields: &[&Field]) {
        let surface = self.surface();
        let gradients: Vec<_> = fields.par_iter().map(|field| field.gradients(surface)).collect();
        let mut innermost = vec![Link::LAST; surface.point_of.len()];
        let mut all = Vec::with_capacity(gradients.iter().map(Vec::len).sum());
        for ((field, gradients), limb) in fields.iter().zip(gradients).zip(0..) {
            for (sample, gradient) in field.samples.iter().zip(gradients) {
                let next = std::mem::replace(&mut innermost[sample.point as usize], all.len() as u32);
                all.push(Link { gradient: gradient.into(), arc: sample.arc, limb, vertex: 0, next });
            }
        }
        let mut by_limb = vec![Vec::new(); fields.len()];
        for (&point, vertex) in surface.point_of.iter().zip(0..) {
            if let Some(&link) = all.get(innermost[point as usize] as usize) {
                by_limb[link.limb as usize].push(Link { vertex, ..link });
            }
        }
        self.links = by_limb.concat();
        if self.links.iter().any(|link| link.next != Link::LAST) {
            self.further_links = all;
        }
        let mut moves = vec![0..0; fields.len()];
        for (at, first) in self.links.iter().enumerate() {
            for link in self.chain(first) {
                let range = &mut moves[link.limb as usize];
                *range = if range.end == 0 { at } else { range.start }..at + 1;
            }
        }
        self.limbs.iter_mut().zip(moves).for_each(|(limb, moves)| limb.moves = moves);
    }
}

/// The parent that the skeleton names, or else the smallest larger limb that holds most of this one.
fn parent_of(limb: usize, skeleton: &Skeleton, fields: &[Field], sizes: &[usize]) -> Option<usize> {
    if let Some(named) = skeleton.limbs[limb].parent {
        return skeleton.limbs.iter().position(|other| other.id == named);
    }
    let rank = |limb: usize| (sizes[limb], usize::MAX - limb);
    let samples: Vec<_> = fields[limb].own().step_by(sizes[limb] / 64 + 1).collect();
    let holds = |other: &Field| {
        let is_held = |point: u32| other.arc_at(point).is_some_and(|arc| arc >= other.rim);
        samples.iter().filter(|sample| is_held(sample.point)).count() * 4 >= samples.len() * 3
    };
    (0..fields.len())
        .filter(|&other| rank(other) > rank(limb) && holds(&fields[other]))
        .min_by_key(|&other| rank(other))
}

/// The limbs depth first, or one that is in a cycle.
fn parents_first(parents: &[Option<usize>]) -> Result<Vec<usize>, usize> {
    let children =
        |parent: Option<usize>| (0..parents.len()).rev().filter(move |&limb| parents[limb] == parent);
    let (mut order, mut stack) = (Vec::new(), children(None).collect::<Vec<_>>());
    while let Some(limb) = stack.pop() {
        order.push(limb);
        stack.extend(children(Some(limb)));
    }
    match (0..parents.len()).find(|limb| !order.contains(limb)) {
        // Climbing from a limb that was left out ends inside the cycle.
        Some(left_out) => Err((0..parents.len()).fold(left_out, |limb, _| parents[limb].unwrap_or(limb))),
        None => Ok(order),
    }
}

/// Makes `parent` carry `child` as one piece, and returns the arc length at which it does.
///
/// At its rim the child follows the parent's own weights, which may still vary there. Further in,
/// they ease to one value, so that a finger is not sheared by a twisting palm.
fn carry(parent: &mut Field, child: &Field, root: glam::Vec3) -> f32 {
    let base = child.joints[0].radius;
    let shallowest = child.own().map(|sample| sample.depth).fold(f32::INFINITY, f32::min);
    let at_rim =
        child.own().filter(|sample| sample.depth.is_finite() && sample.depth <= shallowest + 0.3 * base);
    let anchor = median(at_rim.filter_map(|sample| parent.arc_at(sample.point)));
    let anchor = anchor.unwrap_or_else(|| Spine(&parent.joints).nearest(root).0);
    parent.settle(
        anchor,
        child
            .samples
            .iter()
            .map(|sample| (sample.point, 1.0 - potential(sample.depth / (3.0 * base)), sample.depth)),
    );
    anchor
}
