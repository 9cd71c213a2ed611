//! The limbs that have been found, on their way to being a skeleton.

use super::line::Line;
use super::plinth::Plinth;
use super::shape::Shape;
use super::stance::Stance;
use crate::mesh::Plane;
use crate::rig::{Body, BodyKind, Side, Skeleton};
use glam::Vec3;

/// Limbs whose joints are on average within this share of their length of each other's mirror images
/// were meant to be them.
const MIRROR_SLACK: f32 = 0.04;
/// A limb that is on average this near to the plane was meant to be in it.
const PLANE_SLACK: f32 = 0.008;
/// Joints are at least this far apart.
const SHORTEST_BONE: f32 = 0.001;

pub struct Draft {
    pub kind: BodyKind,
    pub up: Vec3,
    pub forward: Vec3,
    pub center: Vec3,
    pub limbs: Vec<Chain>,
}

pub struct Chain {
    pub name: String,
    pub joints: Vec<Vec3>,
    pub parent: Option<String>,
    pub softness: f32,
}

impl Draft {
    pub fn new(kind: BodyKind, stance: &Stance) -> Self {
        Self { kind, up: stance.up, forward: stance.along, center: stance.center, limbs: Vec::new() }
    }

    pub fn plane(&self) -> Plane {
        Plane { point: self.center, normal: self.up.cross(self.forward) }
    }

    pub fn add(&mut self, name: &str, parent: Option<&str>, joints: Vec<Vec3>) -> &mut Chain {
        self.limbs.push(Chain { name: name.into(), joints, parent: parent.map(Into::into), softness: 1.0 });
        let last = self.limbs.len() - 1;
        &mut self.limbs[last]
    }

    /// Adds a spine, a neck or a tail, in the mirror plane if it is nearly so.
    pub fn add_central(&mut self, name: &str, parent: Option<&str>, mut joints: Vec<Vec3>) -> &mut Chain {
        let plane = self.plane();
        if self.are_mirror_images(&joints, &joints, 2.0 * PLANE_SLACK) {
            joints.iter_mut().for_each(|joint| *joint = joint.midpoint(plane.mirror(*joint)));
        }
        self.add(name, parent, joints)
    }

    /// Adds a left and a right limb.
    pub fn add_pair(&mut self, name: &str, parent: Option<&str>, chains: [Vec<Vec3>; 2]) {
        for (side, joints) in Side::BOTH.into_iter().zip(self.evened(chains)) {
            self.add(&side.name(name), parent, joints);
        }
    }

    /// Two chains, made each other's mirror images if they are nearly so.
    pub fn evened(&self, [left, right]: [Vec<Vec3>; 2]) -> [Vec<Vec3>; 2] {
        let plane = self.plane();
        // The same line may have been given a joint at two different places, so it is the lines that are compared.
        let line = |joints: &[Vec3]| Line::new(joints.iter().copied()).divided(8);
        let slack = MIRROR_SLACK * Line::new(left.iter().copied()).length();
        if left.len() != right.len() || !self.are_mirror_images(&line(&left), &line(&right), slack) {
            return [left, right];
        }
        let left: Vec<Vec3> =
            left.iter().zip(right).map(|(own, other)| own.midpoint(plane.mirror(other))).collect();
        let right = left.iter().map(|&joint| plane.mirror(joint)).collect();
        [left, right]
    }

    pub fn are_mirror_images(&self, left: &[Vec3], right: &[Vec3], slack: f32) -> bool {
        let plane = self.plane();
        let gaps = left.iter().zip(right).map(|(&own, &other)| plane.mirror(own).distance(other));
        gaps.sum::<f32>() < slack * left.len() as f32
    }

    pub fn into_skeleton(self, shape: &Shape, plinth: Option<Plinth>) -> Skeleton {
        let Self { kind, up, forward, center, limbs } = self;
        let mut skeleton = Skeleton {
            body: Some(Body { kind, up, forward, center: shape.to_model(center) }),
            ..Skeleton::default()
        };
        for Chain { name, mut joints, parent, softness } in limbs {
            joints.dedup_by(|next, kept| next.distance(*kept) < SHORTEST_BONE);
            if joints.len() < 2 {
                continue;
            }
            let parent = parent.and_then(|parent| skeleton.named(&parent)).map(|parent| parent.id);
            let id =
                skeleton.add_limb(&name, joints.into_iter().map(|joint| shape.to_model(joint)).collect());
            if let Some(limb) = skeleton.limb_mut(id) {
                limb.parent = parent;
                limb.softness.fill(softness);
            }
        }
        plinth.filter(|plinth| plinth.up.dot(up) > 0.9).inspect(|plinth| plinth.add_to(&mut skeleton, shape));
        skeleton
    }
}
