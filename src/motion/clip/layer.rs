//! One pose on top of another. Each joint's part acts before the one under it, so it rides on the bone.

use crate::rig::{LimbPose, Offset, Pose, RootPose, the_short_way};
use glam::{Mat3, Quat};

/// `under` with `layer` on top. A base has no curved ops, so those are the layer's.
pub fn added(under: &Pose, layer: &Pose) -> Pose {
    combined(under, layer, |turn| turn, |stretch| stretch, 1.0)
}

/// The layer that makes `pose` of `under`.
pub fn between(under: &Pose, pose: &Pose) -> Pose {
    let inverse = |stretch: Mat3| Some(stretch.inverse()).filter(Mat3::is_finite).unwrap_or_default();
    combined(under, pose, Quat::conjugate, inverse, -1.0)
}

/// `over`, after `under` or its inverse.
fn combined(under: &Pose, over: &Pose, turn: fn(Quat) -> Quat, stretch: fn(Mat3) -> Mat3, sign: f32) -> Pose {
    let mut pose = over.clone();
    let [below, above] = [under, over].map(|pose| Quat::from_scaled_axis(pose.root.rotation));
    pose.root = RootPose {
        rotation: the_short_way(turn(below) * above).to_scaled_axis(),
        shift: over.root.shift + under.root.shift * sign,
    };
    for (&id, below) in &under.limbs {
        let mut posed: LimbPose = over.limb(id);
        for (&joint, &below) in &below.turns {
            let own = posed.turns.entry(joint).or_default();
            *own = the_short_way((turn(below) * *own).normalize());
        }
        for (&joint, below) in &below.offsets {
            let own = posed.offsets.entry(joint).or_default();
            *own = Offset {
                slide: own.slide + below.slide * sign,
                stretch: stretch(below.stretch) * own.stretch,
            };
        }
        // What has cancelled out is left as rounding.
        posed.turns.retain(|_, turn| turn.xyz().length() > 1e-6);
        posed
            .offsets
            .retain(|_, own| own.slide.length() > 0.0 || !own.stretch.abs_diff_eq(Mat3::IDENTITY, 1e-5));
        pose.set_limb(id, posed);
    }
    for (&number, amount) in &under.morphs {
        *pose.morphs.entry(number).or_default() += amount * sign;
    }
    pose.morphs.retain(|_, amount| *amount != 0.0);
    pose
}
