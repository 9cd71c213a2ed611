//! A young long-necked dinosaur. It faces +X, stands on Y = 0, and is the same on both sides of Z = 0.

use crate::sculpt::{Sweep, attach, blend, carve, ease, egg, joints, skin};
use glam::{Vec3, vec3};
use withy::mesh::Mesh;
use withy::rig::{Body, BodyKind, Skeleton};

const EYE: Vec3 = vec3(0.925, 1.405, 0.078);
const FEET: [Vec3; 2] = [vec3(0.285, 0.0, 0.165), vec3(-0.285, 0.0, 0.185)];

pub fn make() -> (Mesh, Skeleton) {
    let back = Sweep::through(&[
        [-1.42, 0.70, 0.0, 0.018],
        [-1.22, 0.585, 0.0, 0.038],
        [-0.95, 0.555, 0.0, 0.068],
        [-0.66, 0.62, 0.0, 0.115],
        [-0.36, 0.69, 0.0, 0.2],
        [0.0, 0.71, 0.0, 0.245],
        [0.3, 0.71, 0.0, 0.2],
        [0.54, 0.81, 0.0, 0.12],
        [0.66, 1.02, 0.0, 0.083],
        [0.70, 1.25, 0.0, 0.068],
        [0.84, 1.35, 0.0, 0.072],
    ]);
    let legs = [
        Sweep::through(&[
            [0.27, 0.62, 0.12, 0.115],
            [0.245, 0.44, 0.165, 0.088],
            [0.295, 0.28, 0.165, 0.062],
            [0.275, 0.12, 0.165, 0.054],
            [0.285, 0.03, 0.165, 0.076],
        ]),
        Sweep::through(&[
            [-0.29, 0.64, 0.115, 0.15],
            [-0.24, 0.45, 0.18, 0.115],
            [-0.215, 0.32, 0.185, 0.078],
            [-0.315, 0.14, 0.185, 0.056],
            [-0.285, 0.03, 0.185, 0.082],
        ]),
    ];
    let smile = Sweep::through(&[
        [0.925, 1.325, 0.098, 0.004],
        [0.98, 1.292, 0.088, 0.007],
        [1.075, 1.295, 0.072, 0.007],
        [1.125, 1.305, 0.0, 0.007],
    ]);
    let half = |point: Vec3| vec3(point.x, point.y, (point.z * point.z + 1e-5).sqrt());
    let toes = |point: Vec3| {
        let toe = |foot: Vec3, angle: f32| {
            egg(point, foot + vec3(0.066 * angle.cos(), 0.016, 0.066 * angle.sin()), vec3(0.03, 0.03, 0.025))
        };
        FEET.iter()
            .flat_map(|&foot| [-0.75, 0.0, 0.75].map(|angle| toe(foot, angle)))
            .fold(f32::MAX, f32::min)
    };
    let crest = |point: Vec3| {
        let bump = |pair: &[glam::Vec4]| {
            let along = (pair[2] - pair[0]).truncate().normalize();
            let size = 0.016 + 0.14 * pair[1].w;
            egg(
                point,
                pair[1].truncate() + vec3(-along.y, along.x, 0.0) * pair[1].w,
                vec3(size, size, 0.55 * size),
            )
        };
        back.0[6..back.0.len() - 3].windows(3).step_by(3).map(bump).fold(f32::MAX, f32::min)
    };
    let nostril = |point: Vec3| egg(point, vec3(1.085, 1.375, 0.032), Vec3::splat(0.011));
    let shape = |point: Vec3| {
        let point = half(point);
        let mut head = blend(
            egg(point, vec3(0.89, 1.37, 0.0), vec3(0.125, 0.108, 0.1)),
            egg(point, vec3(1.02, 1.325, 0.0), vec3(0.105, 0.066, 0.08)),
            0.09,
        );
        head = blend(head, egg(point, EYE + vec3(-0.008, 0.012, -0.014), Vec3::splat(0.044)), 0.04);
        head += 0.007 * (1.0 - ease(smile.distance(point).min(nostril(point)), -0.008, 0.022));
        let mut body =
            blend(back.distance(point), egg(point, vec3(0.0, 0.63, 0.0), vec3(0.4, 0.235, 0.235)), 0.12);
        body = blend(blend(body, head, 0.07), crest(point), 0.025);
        let legs = blend(legs[0].distance(point).min(legs[1].distance(point)), toes(point), 0.015);
        carve(blend(body, legs, 0.1), point.y, 0.03)
    };
    let paint = |point: Vec3, normal: Vec3| {
        let point = half(point);
        let (green, dark, cream) = (vec3(0.33, 0.66, 0.58), vec3(0.18, 0.47, 0.47), vec3(0.96, 0.89, 0.70));
        let axis = back.nearest(point).1;
        let down = vec3(
            0.9 * ease(axis.x, 0.35, 0.7) * (1.0 - ease(point.y, 1.15, 1.33)),
            -1.0 + 0.8 * ease(axis.y, 0.8, 1.0) * (1.0 - ease(point.y, 1.15, 1.33)),
            0.0,
        )
        .normalize();
        let off_legs = ease(legs[0].distance(point).min(legs[1].distance(point)), 0.0, 0.035);
        let belly = ease(normal.dot(down), 0.42, 0.68) * off_legs;
        let band =
            ease((26.0 * (axis.x + 0.9 * (axis.y - 0.75).max(0.0))).sin() - 2.2 * normal.dot(down), 1.3, 1.9)
                * (1.0 - ease(point.x, 0.74, 0.84));
        let mut color = green
            .lerp(dark, 0.8 * band * off_legs)
            .lerp(dark, 0.5 * (1.0 - ease(point.y, 0.05, 0.4)))
            .lerp(cream, belly);
        color = color
            .lerp(vec3(0.95, 0.55, 0.27), 1.0 - ease(crest(point), 0.001, 0.007))
            .lerp(cream, 1.0 - ease(toes(point), 0.0, 0.005));
        color.lerp(
            vec3(0.13, 0.26, 0.27),
            1.0 - ease(smile.distance(point).min(nostril(point)), -0.002, 0.014),
        )
    };
    let mut mesh = skin(vec3(0.0, 0.7, 0.1), 0.0125, shape, paint);
    for side in [1.0, -1.0] {
        let (center, gaze) = (EYE * vec3(1.0, 1.0, side), vec3(0.55, 0.08, 0.8 * side).normalize());
        let iris = |_, normal: Vec3| {
            let glint = ease(normal.dot((gaze + vec3(-0.1, 0.36, 0.1 * side)).normalize()), 0.975, 0.99);
            vec3(0.97, 0.96, 0.92).lerp(vec3(0.1, 0.07, 0.06), ease(normal.dot(gaze), 0.72, 0.8) - glint)
        };
        attach(&mut mesh, skin(center, 0.004, |point| point.distance(center) - 0.034, iris));
    }

    let mut skeleton = Skeleton::default();
    let neck = skeleton.add_limb(
        "neck",
        joints(&[[0.46, 0.775, 0.0], [0.645, 1.0, 0.0], [0.735, 1.26, 0.0], [1.05, 1.33, 0.0]]),
    );
    let tail = skeleton.add_limb(
        "tail",
        joints(&[
            [-0.52, 0.652, 0.0],
            [-0.75, 0.6, 0.0],
            [-0.98, 0.568, 0.0],
            [-1.2, 0.598, 0.0],
            [-1.4, 0.688, 0.0],
        ]),
    );
    for (limb, softness) in [(neck, 1.3), (tail, 2.0)] {
        skeleton.limb_mut(limb).unwrap().softness.fill(softness);
    }
    for (side, z) in [("left", -1.0), ("right", 1.0)] {
        skeleton.add_limb(
            &format!("{side} foreleg"),
            joints(&[
                [0.257, 0.44, 0.16 * z],
                [0.285, 0.25, 0.165 * z],
                [0.278, 0.11, 0.165 * z],
                [0.285, 0.03, 0.165 * z],
            ]),
        );
        skeleton.add_limb(
            &format!("{side} hind leg"),
            joints(&[
                [-0.243, 0.43, 0.177 * z],
                [-0.25, 0.26, 0.185 * z],
                [-0.303, 0.12, 0.185 * z],
                [-0.29, 0.03, 0.185 * z],
            ]),
        );
    }
    let spine = skeleton.add_limb(
        "spine",
        joints(&[[-0.3, 0.68, 0.0], [-0.08, 0.69, 0.0], [0.14, 0.69, 0.0], [0.46, 0.775, 0.0]]),
    );
    for limb in skeleton.limbs.iter_mut().filter(|limb| limb.id == neck || limb.name.ends_with("foreleg")) {
        limb.parent = Some(spine);
    }
    skeleton.body =
        Some(Body { kind: BodyKind::FourLegs, up: Vec3::Y, forward: Vec3::X, center: vec3(0.0, 0.7, 0.0) });
    (mesh, skeleton)
}
