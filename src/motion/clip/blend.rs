//! The poses between two others.

use crate::rig::{LimbPose, Offset, Pose, Pull, RootPose};
use glam::{FloatExt, Quat};

pub fn blend_limbs(a: LimbPose, b: LimbPose, share: f32) -> LimbPose {
    if share == 0.0 {
        return a;
    }
    let turn = |&joint: &usize| {
        (joint, Quat::from_scaled_axis(a.turn_vector(joint).lerp(b.turn_vector(joint), share)))
    };
    let offset = |&joint: &usize| {
        let [from, to] = [&a, &b].map(|limb| limb.offsets.get(&joint).copied().unwrap_or_default());
        let stretch = from.stretch * (1.0 - share) + to.stretch * share;
        (joint, Offset { slide: from.slide.lerp(to.slide, share), stretch })
    };
    LimbPose {
        scale: a.scale.lerp(b.scale, share),
        twist: a.twist.lerp(b.twist, share),
        bend: a.bend.lerp(b.bend, share),
        turns: a.turns.keys().chain(b.turns.keys()).map(turn).collect(),
        offsets: a.offsets.keys().chain(b.offsets.keys()).map(offset).collect(),
        rotate: a.rotate.lerp(b.rotate, share),
        shift: a.shift.lerp(b.shift, share),
    }
}

/// All of two poses that is no limb's: the root, the pulls and the morphs.
pub fn blend_trunks(from: &Pose, to: &Pose, share: f32) -> Pose {
    if share == 0.0 {
        return Pose {
            root: from.root,
            pulls: from.pulls.clone(),
            morphs: from.morphs.clone(),
            ..Pose::default()
        };
    }
    let morph = |&number: &usize| {
        let [a, b] = [from, to].map(|pose| pose.morphs.get(&number).copied().unwrap_or(0.0));
        (number, a.lerp(b, share))
    };
    Pose {
        root: blend_roots(from.root, to.root, share),
        pulls: blend_pulls(&from.pulls, &to.pulls, share),
        morphs: from.morphs.keys().chain(to.morphs.keys()).map(morph).collect(),
        ..Pose::default()
    }
}

/// Pulls that both poses share blend; the others fade out and in.
fn blend_pulls(from: &[Pull], to: &[Pull], share: f32) -> Vec<Pull> {
    let mix = |a: Pull, b: Pull| Pull {
        by: a.by.lerp(b.by, share),
        rotation: a.rotation.lerp(b.rotation, share),
        factor: a.factor.lerp(b.factor, share),
        ..a
    };
    let shared = from.iter().zip(to).take_while(|(a, b)| (a.at, a.radius) == (b.at, b.radius));
    let mut pulls: Vec<Pull> = shared.map(|(&a, &b)| mix(a, b)).collect();
    let count = pulls.len();
    pulls.extend(from[count..].iter().map(|&a| mix(a, Pull::new(a.at, a.radius))));
    pulls.extend(to[count..].iter().map(|&b| mix(Pull::new(b.at, b.radius), b)));
    pulls
}

/// A turn of up to half a circle takes the shortest way. A wider one was meant as it stands.
fn blend_roots(from: RootPose, to: RootPose, share: f32) -> RootPose {
    let [start, end] = [from, to].map(|root| Quat::from_scaled_axis(root.rotation));
    let is_spin = from.rotation.length().max(to.rotation.length()) > std::f32::consts::PI;
    let rotation = if is_spin {
        from.rotation.lerp(to.rotation, share)
    } else {
        start.slerp(end, share).to_scaled_axis()
    };
    RootPose { rotation, shift: from.shift.lerp(to.shift, share) }
}
