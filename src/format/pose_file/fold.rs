//! From a list of edits to the pose that they make.

use super::edit::{EditEntry, Reader, Step};
use crate::error::bail;
use crate::rig::{Edit, LimbId, Pose, Puppet, Rig};
use crate::scene::Object;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use toml::Spanned;

const MAX_EDITS: usize = 10_000;

/// What the numbers in edits mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Space {
    /// The model's own coordinates, starting from its rest pose.
    #[default]
    Model,
    /// Left, up and forward, in lengths of a leg, starting from standing. Such edits fit any figure of a kind.
    Figure,
}

type Entry = Spanned<EditEntry>;

/// The pose that `entries` make. `text` is what they were read from.
pub fn fold(entries: &[Entry], space: Space, object: &Object, rig: &Rig, text: &str) -> Result<Pose> {
    if entries.len() > MAX_EDITS {
        bail!("{} edits are more than the limit of {MAX_EDITS}", entries.len());
    }
    let blame = |entry: &Entry, error: Error| entry.as_ref().blame(error, text, entry.span().start);
    let puppet = object.puppet(rig);
    let standing = if space == Space::Figure { puppet.standing() } else { Pose::default() };
    let folder = Folder { object, rig, puppet: &puppet, standing: &standing, space };
    let mut steps = Vec::new();
    for entry in entries {
        let reader = Reader { entry: entry.as_ref(), object, rig, puppet: &puppet, space };
        steps.extend(reader.step().map_err(|error| blame(entry, error))?.map(|step| (step, entry)));
    }
    let mut pose = standing.clone();
    for run in steps.chunk_by_mut(|a, b| !a.0.sees_whole_pose() && !b.0.sees_whole_pose()) {
        // Parents are posed first, since a target is a final position.
        run.sort_by_key(|(step, _)| match step {
            Step::Edit(limb, edit) => Some((rig.index_of(*limb), edit.solving_order())),
            _ => None,
        });
        let is_rebased = space == Space::Figure && !run[0].0.sees_whole_pose();
        pose = if is_rebased { puppet.to_standing(&pose) } else { pose };
        run.iter().try_for_each(|(step, entry)| {
            folder.take(*step, &mut pose).map_err(|error| blame(entry, error))
        })?;
        pose = if is_rebased { puppet.from_standing(&pose) } else { pose };
    }
    Ok(pose)
}

struct Folder<'a> {
    object: &'a Object,
    rig: &'a Rig,
    puppet: &'a Puppet<'a>,
    standing: &'a Pose,
    space: Space,
}

impl Folder<'_> {
    fn take(&self, step: Step, pose: &mut Pose) -> Result<()> {
        let Self { rig, puppet, .. } = *self;
        match step {
            Step::Edit(limb, Edit::Reach { joint, to, pole: None })
                if self.object.skeleton.body.is_some() =>
            {
                self.reach(pose, limb, joint.unwrap_or(self.bones_of(limb)), to)?
            }
            Step::Edit(limb, edit) => pose.apply(rig, limb, edit)?,
            Step::Pull(pull) => pose.pulls.push(pull),
            Step::Root { rotation, by } => {
                pose.root.turn(rotation);
                pose.root.shift += by;
            }
            Step::Curve(limb, rotation) => {
                let rotation = rotation / self.bones_of(limb) as f32;
                (0..self.bones_of(limb))
                    .try_for_each(|joint| pose.apply(rig, limb, Edit::Turn { joint, rotation }))?
            }
            Step::Fold(limb, radians) => puppet.fold(pose, limb, radians),
            Step::Fist(arm, amount) => {
                let hands = puppet.hands();
                if self.space == Space::Model && arm.map_or(hands.is_empty(), |arm| !hands.contains(&arm)) {
                    bail!("there are no fingers to make a fist of");
                }
                let named = hands.into_iter().filter(|&hand| arm.is_none_or(|arm| arm == hand));
                named.for_each(|hand| puppet.clench(pose, hand, amount));
            }
            Step::Stride { limb, joint, by } => {
                let joint = joint.or(puppet.end_joint(limb)).unwrap_or(0);
                let from = puppet.joint_place(self.standing, limb, joint).unwrap_or_default();
                self.reach(pose, limb, joint, from + by)?
            }
            Step::Morph(number, amount) => pose.set_morph(number, amount),
            Step::Offset(limb, joint, offset) => {
                let mut posed = pose.limb(limb);
                posed.offsets.insert(joint, offset);
                pose.set_limb(limb, posed);
            }
            Step::Ground => *pose = puppet.grounded(pose),
        }
        Ok(())
    }

    fn bones_of(&self, limb: LimbId) -> usize {
        self.rig.index_of(limb).map_or(0, |index| self.rig.limbs[index].bones.len())
    }

    fn reach(&self, pose: &mut Pose, limb: LimbId, joint: usize, to: glam::Vec3) -> Result<()> {
        match self.puppet.reached(pose, limb, joint, to).filter(|_| joint > 0) {
            Some(reached) => *pose = reached,
            None => bail!("joint {joint} cannot reach: joints 1 to {} can", self.bones_of(limb)),
        }
        Ok(())
    }
}
