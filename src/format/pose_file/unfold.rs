//! From a pose to the fewest edits that make it. They name no targets, so a better solver never changes it.

use super::edit::{EditEntry, Numbers, Op, Whole, point, short};
use super::fold::Space;
use crate::rig::{LimbPose, Pose, Pull, Rig, Role, RootPose};
use crate::scene::Object;
use glam::{DVec3, Mat3, Quat, Vec3};

/// A foot that is within this share of a leg's length of the floor stands on it.
const ON_FLOOR: f32 = 0.01;

pub fn unfold(pose: &Pose, space: Space, object: &Object, rig: &Rig) -> Vec<EditEntry> {
    let puppet = object.puppet(rig);
    let Some(body) = object.skeleton.body.filter(|_| space == Space::Figure) else {
        return Writer { object, rig, axes: Quat::IDENTITY, unit: 1.0 }.entries(pose);
    };
    // Pulls, morphs and lesser bones are of one model, and hands differ in their fingers.
    let mut change = Pose { pulls: Vec::new(), morphs: Default::default(), ..puppet.to_standing(pose) };
    change.limbs.retain(|&id, _| !object.skeleton.is_minor(id));
    change.limbs.values_mut().for_each(|limb| limb.offsets.clear());
    let mut fists = Vec::new();
    for hand in puppet.hands() {
        let amount = puppet.clenched(pose, hand);
        let mut fist = pose.clone();
        puppet.clench(&mut fist, hand, amount);
        let is_same = |(id, own): (_, &LimbPose)| {
            (0..3).all(|joint| own.turn_vector(joint).distance(pose.limb(id).turn_vector(joint)) < 0.01)
        };
        if amount > 0.0 && fist.limbs.iter().map(|(&id, own)| (id, own)).all(is_same) {
            let is_on_hand =
                |id| rig.index_of(id).is_some_and(|index| rig.limbs[index].parent == rig.index_of(hand));
            change.limbs.retain(|&id, _| !(is_on_hand(id) && puppet.role(id).is_some_and(Role::is_digit)));
            let limb = Some(object.limb_name(hand));
            fists.push(EditEntry { limb, op: Op::Fist, amount: Some(short(amount)), ..EditEntry::default() });
        }
    }
    let mut entries =
        Writer { object, rig, axes: body.axes().conjugate(), unit: puppet.leg_length() }.entries(&change);
    entries.append(&mut fists);
    if puppet.clearance(pose).is_some_and(|gap| gap.abs() < ON_FLOOR * puppet.leg_length()) {
        entries.push(EditEntry { op: Op::Ground, ..EditEntry::default() });
    }
    entries
}

struct Writer<'a> {
    object: &'a Object,
    rig: &'a Rig,
    /// From the model's axes to the file's, and the length that the file has for its unit.
    axes: Quat,
    unit: f32,
}

impl Writer<'_> {
    fn entries(&self, pose: &Pose) -> Vec<EditEntry> {
        let mut entries: Vec<EditEntry> = pose.pulls.iter().map(|pull| self.pull(pull)).collect();
        entries.extend(pose.morphs.iter().filter_map(|(&number, amount)| {
            let morph = self.rig.morphs.get(number)?;
            let amount = Some(short(morph.rest + amount));
            Some(EditEntry { op: Op::Morph, name: Some(morph.name.clone()), amount, ..EditEntry::default() })
        }));
        if pose.root != RootPose::default() && !self.rig.limbs.is_empty() {
            let root = EditEntry { op: Op::Root, by: self.vector(pose.root.shift), ..EditEntry::default() };
            entries.push(self.with_rotation(root, pose.root.rotation));
        }
        for (&id, posed) in &pose.limbs {
            let Some(index) = self.rig.index_of(id) else { continue };
            let entry = |op| EditEntry { limb: Some(self.object.limb_name(id)), op, ..EditEntry::default() };
            let turning = |entry: EditEntry, rotation: Vec3| {
                (rotation != Vec3::ZERO).then(|| self.with_rotation(entry, rotation))
            };
            let along = Some(short(posed.scale.z));
            let across = Some(Numbers::of(&[posed.scale.x, posed.scale.y]));
            entries.extend((posed.scale != Vec3::ONE).then(|| EditEntry {
                along,
                across,
                ..entry(Op::Scale)
            }));
            let degrees = Some(short(posed.twist.to_degrees()));
            entries.extend((posed.twist != 0.0).then(|| EditEntry { degrees, ..entry(Op::Twist) }));
            entries.extend(turning(entry(Op::Bend), posed.bend));
            let joints = posed.turns.keys().filter(|&&joint| joint < self.rig.limbs[index].bones.len());
            entries.extend(joints.filter_map(|&joint| {
                turning(EditEntry { joint: Some(Whole(joint)), ..entry(Op::Turn) }, posed.turn_vector(joint))
            }));
            entries.extend(posed.offsets.iter().map(|(&joint, offset)| EditEntry {
                joint: Some(Whole(joint)),
                by: self.vector(offset.slide),
                stretch:
                    (offset.stretch != Mat3::IDENTITY).then(|| offset.stretch.to_cols_array().map(short)),
                ..entry(Op::Offset)
            }));
            entries.extend(turning(entry(Op::Rotate), posed.rotate));
            entries.extend(self.vector(posed.shift).map(|by| EditEntry { by: Some(by), ..entry(Op::Move) }));
        }
        entries
    }

    fn pull(&self, pull: &Pull) -> EditEntry {
        let entry = EditEntry {
            op: Op::Pull,
            at: Some(point(pull.at, self.object.origin())),
            radius: Some(short(pull.radius)),
            by: self.vector(pull.by),
            factor: (pull.factor != 1.0).then(|| short(pull.factor)),
            ..EditEntry::default()
        };
        self.with_rotation(entry, pull.rotation)
    }

    fn vector(&self, vector: Vec3) -> Option<Vec<f64>> {
        (vector != Vec3::ZERO).then(|| point(self.axes * vector / self.unit, DVec3::ZERO))
    }

    fn with_rotation(&self, entry: EditEntry, rotation: Vec3) -> EditEntry {
        let axis = Some(point(self.axes * rotation.normalize(), DVec3::ZERO));
        let degrees = Some(short(rotation.length().to_degrees()));
        if rotation == Vec3::ZERO { entry } else { EditEntry { axis, degrees, ..entry } }
    }
}
