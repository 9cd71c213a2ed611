//! The skin of a plant, which knew each vertex's branch and its place along that as it grew.

use crate::rig::armature::MAX_JOINTS;
use crate::rig::potential::{ramp, ramp_slope};
use crate::rig::{Armature, Bone, Influence, Limb, LimbId, Rig, Share, Skin};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};
use serde::{Deserialize, Serialize};

/// A turn is spread over this share of the shorter bone to each side of its joint, so a branch curves evenly.
const SPREAD: f32 = 0.5;

/// A branch, as it grew. This and [`Place`] are all that a project stores of a plant's rig.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    /// Its identity.
    pub id: LimbId,
    /// The number of the earlier branch that it grows from.
    pub parent: Option<usize>,
    /// Its arc length on that.
    pub anchor: f32,
    /// Its joints, root first, each with the radius there.
    pub joints: Vec<(Vec3, f32)>,
    /// How far a unit wind turns it, in radians.
    pub sway: f32,
}

/// Where on a plant a vertex grew.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Place {
    /// The number of its branch.
    pub branch: u32,
    /// Its arc length on that.
    pub arc: f32,
    /// 1 if it is of the branch's own wood, which bends; 0 if it is of something rigid that stands there.
    pub is_wood: u32,
}

impl Branch {
    /// Whether stored `branches` and `places` fit each other and the mesh, so that posing cannot go out of range.
    pub(crate) fn are_sound(branches: &[Self], places: &[Place], bare: &Rig) -> bool {
        // Depth first: a branch's parent is the one before it, or an ancestor of that.
        let mut lineage: Vec<usize> = Vec::new();
        let mut is_in_order = |index: usize, parent: Option<usize>| {
            lineage.truncate(
                lineage.iter().rposition(|&ancestor| Some(ancestor) == parent).map_or(0, |at| at + 1),
            );
            let follows = lineage.last().copied() == parent;
            lineage.push(index);
            follows
        };
        let has_bones = |branch: &Self| {
            let has_length = |pair: &[(Vec3, f32)]| pair[0].0.distance(pair[1].0).is_normal();
            (2..=MAX_JOINTS).contains(&branch.joints.len()) && branch.joints.windows(2).all(has_length)
        };
        let is_placed = |place: &Place| (place.branch as usize) < branches.len() && place.arc.is_finite();
        let fit_mesh = places.len() == bare.mesh.positions.len()
            && !bare.mesh.is_cloud()
            && places.iter().all(is_placed);
        branches
            .iter()
            .enumerate()
            .all(|(index, branch)| is_in_order(index, branch.parent) && has_bones(branch))
            && (branches.is_empty() || fit_mesh)
    }
}

impl Rig {
    /// The branches and places that [`Self::grown`] made this rig from.
    pub(crate) fn growth(&self) -> (Vec<Branch>, Vec<Place>) {
        let branch = |(index, limb): (usize, &Limb)| Branch {
            id: limb.id,
            parent: limb.parent,
            anchor: limb.seat[0].arc,
            joints: self
                .joint_places(index)
                .zip(self.center_line(index).0)
                .map(|(place, joint)| (place, joint.radius))
                .collect(),
            sway: limb.sway,
        };
        let place = |vertex: usize| {
            let influences = self.skin.influences_of(vertex);
            let branch = self.limb_at(vertex as u32);
            let is_wood = influences[0].arc_gradient() != Vec3A::ZERO;
            Place { branch: branch.unwrap_or(0) as u32, arc: influences[0].arc, is_wood: is_wood.into() }
        };
        (self.limbs.iter().enumerate().map(branch).collect(), (0..self.skin.lists.len()).map(place).collect())
    }

    /// The same mesh as a plant. `branches` come depth first, and `places` has one for each vertex.
    pub(crate) fn grown(&self, branches: &[Branch], places: &[Place]) -> Self {
        if branches.is_empty() {
            return self.bare();
        }
        let mut armature = Armature::default();
        let mut points = Vec::new();
        for branch in branches {
            let seat = match branch.parent {
                Some(parent) => seat_at(&armature, parent, branch.anchor),
                None => Share::alone(Bone::ROOT, 0.0),
            };
            points.clear();
            // Rounded as they are when they are stored, so that a saved plant opens with the same bits.
            let root = branch.joints[0].0;
            points.extend(branch.joints.iter().map(|&(point, _)| root + (point - root)));
            armature.add_limb(branch.id, &points, |joint| branch.joints[joint].1, seat).sway = branch.sway;
        }
        let skin = Skin::new(places.len(), |(), vertex, list| {
            if list.is_empty() || places[vertex] != places[vertex - 1] {
                describe(&armature, places[vertex], list);
            }
        });
        self.with(armature, skin)
    }
}

fn describe(armature: &Armature, place: Place, list: &mut Vec<Influence>) {
    let index = place.branch as usize;
    let (shares, slope) = shares_at(armature, index, place.arc);
    let tangent = match place.is_wood {
        0 => Vec3::ZERO,
        _ => armature.center_line(index).section(place.arc).1 * Vec3::Z,
    };
    // At the very foot of a trunk its own bone has no weight, but still says whose the vertex is.
    for (share, slope) in shares
        .into_iter()
        .zip([slope, -slope])
        .filter(|(share, _)| share.weight > 0.0 || share.bone != Bone::ROOT && shares[0].bone == Bone::ROOT)
    {
        list.push(Influence::new(share, tangent * slope, tangent));
    }
}

/// The seat of a branch that grows from the limb at `index`, which is its parent however little its bone weighs.
fn seat_at(armature: &Armature, index: usize, arc: f32) -> [Share; 2] {
    let [first, second] = shares_at(armature, index, arc).0;
    if first.bone == Bone::ROOT { [second, first] } else { [first, second] }
}

/// The two bones that move the place at `arc` on a limb, heaviest first, and the slope of that one's weight.
fn shares_at(armature: &Armature, index: usize, arc: f32) -> ([Share; 2], f32) {
    let joints = armature.center_line(index).0;
    let first_bone = armature.limbs[index].bones.start;
    let length_of = |bone: usize| joints[bone + 1].arc - joints[bone].arc;
    let last_bone = joints.len() - 2;
    let joint =
        (0..last_bone).find(|&bone| arc < joints[bone].arc + length_of(bone) / 2.0).unwrap_or(last_bone);
    let bone = (first_bone + joint) as u32;
    let (previous, start, end) = match (joint, armature.limbs[index].parent) {
        // A branch pivots inside its parent, but a trunk's foot stays on the ground.
        (0, Some(_)) => return (Share::alone(bone, arc), 0.0),
        (0, None) => (Bone::ROOT, 0.0, SPREAD * length_of(0)),
        _ => {
            let half_width = SPREAD * length_of(joint - 1).min(length_of(joint));
            (bone - 1, joints[joint].arc - half_width, joints[joint].arc + half_width)
        }
    };
    let beyond = Share { bone, weight: ramp(arc, start, end), arc };
    let before = Share { bone: previous, weight: 1.0 - beyond.weight, arc };
    let slope = ramp_slope(arc, start, end);
    if beyond.weight >= 0.5 { ([beyond, before], slope) } else { ([before, beyond], -slope) }
}
