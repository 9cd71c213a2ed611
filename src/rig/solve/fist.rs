//! Curling a hand into a fist.

use super::anatomy::{Motion, Puppet};
use super::linkage::{Linkage, State};
use super::stays::Rules;
use super::tug::Grasp;
use crate::rig::armature::Digits;
use crate::rig::{BodyKind, LimbId, Pose, Role};
use glam::{Quat, Vec3};

/// In a fist, how far each joint of a finger is from straight, in degrees. Fewer joints share the same sum.
const CURL: [f32; 3] = [86.0, 104.0, 66.0];
/// Fingers close up: each one's first bone ends this share of the way nearer to the middle of the row.
const CLOSING: f32 = 0.25;

/// A hand's digits, by their limbs' indices, and how it lies at rest.
struct Hand {
    thumb: Option<usize>,
    fingers: Vec<usize>,
    along: Vec3,
    /// Out of the palm.
    palm: Vec3,
    thumbward: Vec3,
}

impl Puppet<'_> {
    /// The limbs that carry fingers.
    pub fn hands(&self) -> Vec<LimbId> {
        let carries_fingers = |&limb: &usize| self.digits(limb, Role::Finger).next().is_some();
        (0..self.builds.len()).filter(carries_fingers).map(|limb| self.rig.limbs[limb].id).collect()
    }

    fn digits(&self, arm: usize, role: Role) -> impl Iterator<Item = usize> {
        (0..self.builds.len()).filter(move |&limb| {
            self.rig.limbs[limb].parent == Some(arm) && self.builds[limb].role == Some(role)
        })
    }

    fn hand(&self, arm: usize) -> Option<Hand> {
        let thumb = self.digits(arm, Role::Thumb).next();
        let fingers: Vec<usize> = self.digits(arm, Role::Finger).collect();
        let joints = |&limb: &usize| self.rig.joint_places(limb).collect::<Vec<Vec3>>();
        let (thumb_joints, finger_joints) =
            (thumb.as_ref().map(joints), fingers.iter().map(joints).collect::<Vec<_>>());
        let digits = Digits {
            wrist: self.place(arm, self.rig.limbs[arm].bones.len() - 1),
            thumb: thumb_joints.as_deref(),
            fingers: finger_joints.iter().map(Vec::as_slice).collect(),
        };
        let along = Some(&digits).filter(|_| !fingers.is_empty())?.along();
        let sign = self.side(arm).sign();
        let palm = match (self.body(), digits.across()) {
            (Some(body), _) if body.kind == BodyKind::Hand => body.forward,
            // Which hand it is, and where its thumb is, leave one side for the palm.
            (Some(_), Some(across)) if thumb.is_some() => along.cross(across) * sign,
            (Some(body), across) => {
                let inward = -body.mirror().normal * sign - self.up;
                across.map_or(inward, |across| along.cross(across) * along.cross(across).dot(inward))
            }
            (None, across) => {
                across.map(|across| along.cross(across)).map(|normal| normal * digits.curl_toward(normal))?
            }
        };
        let palm = palm.reject_from_normalized(along).try_normalize()?;
        let thumbward = palm.cross(along);
        Some(Hand {
            thumb,
            fingers,
            along,
            palm,
            thumbward: thumbward * digits.across().map_or(1.0, |across| across.dot(thumbward).signum()),
        })
    }

    /// The axis about which a joint of a finger or a thumb folds.
    pub(super) fn knuckle(&self, digit: usize, joint: usize) -> Option<Vec3> {
        let hand = self.hand(self.rig.limbs[digit].parent?)?;
        let toward = if hand.thumb == Some(digit) { 0.6 * hand.palm - hand.thumbward } else { hand.palm };
        let chord = self.place(digit, self.rig.limbs[digit].bones.len()) - self.place(digit, 0);
        chord.cross(toward).reject_from_normalized(self.direction(digit, joint)).try_normalize()
    }

    /// Sets the digits of a hand from open, at 0, to a fist, at 1.
    pub fn clench(&self, pose: &mut Pose, arm: LimbId, amount: f32) {
        let Some(hand) = self.rig.index_of(arm).and_then(|arm| self.hand(arm)) else { return };
        let fist = self.fist(&hand);
        for id in hand.fingers.iter().chain(&hand.thumb).map(|&digit| self.rig.limbs[digit].id) {
            let turns = fist
                .limb(id)
                .turns
                .into_iter()
                .map(|(joint, turn)| (joint, Quat::IDENTITY.slerp(turn, amount)));
            pose.set_limb(id, crate::rig::LimbPose { turns: turns.collect(), ..pose.limb(id) });
        }
    }

    /// How far a hand is clenched, going by its fingers.
    pub fn clenched(&self, pose: &Pose, arm: LimbId) -> f32 {
        let Some(hand) = self.rig.index_of(arm).and_then(|arm| self.hand(arm)) else { return 0.0 };
        let fist = self.curled_fingers(&hand);
        let turns = |pose: &Pose, id: LimbId| {
            (0..3).map(|joint| pose.limb(id).turn_vector(joint)).collect::<Vec<_>>()
        };
        let alike = |pose: &Pose| -> f32 {
            let pairs = fist.limbs.keys().flat_map(|&id| turns(pose, id).into_iter().zip(turns(&fist, id)));
            pairs.map(|(own, full)| own.dot(full)).sum()
        };
        (alike(pose) / alike(&fist).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
    }

    fn curled_fingers(&self, hand: &Hand) -> Pose {
        let mut pose = Pose::default();
        let middle = hand.fingers.iter().map(|&finger| self.place(finger, 0)).sum::<Vec3>()
            / hand.fingers.len() as f32;
        for &finger in &hand.fingers {
            let limb = &self.rig.limbs[finger];
            let count = limb.bones.len();
            let curl = |joint: usize| match count {
                3 => CURL[joint].to_radians(),
                _ => (CURL.iter().sum::<f32>() / count as f32).min(CURL[1]).to_radians(),
            };
            let first = self.direction(finger, 0);
            let flat = first.reject_from_normalized(hand.palm).normalize_or(hand.along);
            let inward = (middle - limb.root).project_onto_normalized(hand.thumbward);
            let closed = hand.along * limb.root.distance(self.place(finger, 1)) + CLOSING * inward;
            let closing = Quat::from_rotation_arc(flat, closed.normalize_or(hand.along));
            let folding = (curl(0) - first.dot(hand.palm).clamp(-1.0, 1.0).asin()).max(0.0);
            let mut posed = pose.limb(limb.id);
            posed.turn(0, Quat::from_axis_angle(hand.along.cross(hand.palm), folding) * closing);
            for (joint, bone) in limb.bones.clone().enumerate().skip(1) {
                if let Motion::Hinge(hinge) = self.motions[bone] {
                    posed.turn(joint, Quat::from_axis_angle(hinge.axis, (curl(joint) - hinge.rest).max(0.0)));
                }
            }
            pose.set_limb(limb.id, posed);
        }
        pose
    }

    /// The thumb lies across the outside of the first fingers' middle bones.
    fn fist(&self, hand: &Hand) -> Pose {
        let mut pose = self.curled_fingers(hand);
        let Some(thumb) = hand.thumb else { return pose };
        let linkage = Linkage::new(self.rig, &pose);
        let frames = linkage.frames(&State::of(self.rig, &pose));
        let mut fingers = hand.fingers.clone();
        fingers.sort_by(|&a, &b| {
            self.place(b, 0).dot(hand.thumbward).total_cmp(&self.place(a, 0).dot(hand.thumbward))
        });
        let middle_of =
            |finger: usize| [1, 2].map(|joint| linkage.joint(self.rig, finger, joint).place(&frames));
        let [first, second] = [0, usize::from(fingers.len() > 2)].map(|nth| middle_of(fingers[nth]));
        let under = (first[0] + 2.0 * first[1] + second[0] + 2.0 * second[1]) / 6.0;
        let thickness =
            |digit: usize| self.rig.center_line(digit).0[self.rig.limbs[digit].bones.len() - 1].radius;
        let target = under + hand.palm * 1.15 * (thickness(thumb) + thickness(fingers[0]));

        let limb = &self.rig.limbs[thumb];
        let mut posed = pose.limb(limb.id);
        for (joint, bone) in limb.bones.clone().enumerate() {
            if let Motion::Hinge(hinge) = self.motions[bone] {
                posed.turn(joint, Quat::from_axis_angle(hinge.axis, (0.6 - hinge.rest).max(0.0)));
            }
        }
        pose.set_limb(limb.id, posed);
        let rules = Rules { planted_feet: false, limits: true, contact: false };
        let tug = self.grasp(&pose, Grasp::Joint(limb.id, limb.bones.len()), rules, &[]);
        tug.map_or(pose, |mut tug| tug.to(self, target))
    }
}
