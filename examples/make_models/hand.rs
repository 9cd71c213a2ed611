//! A left hand on a forearm, with its fingers up and its palm toward +Z. Units are metres.

use crate::sculpt::{Sweep, blend, carve, ease, egg, joints, skin};
use glam::{Vec3, vec3};
use withy::mesh::Mesh;
use withy::rig::Skeleton;

/// Name, radius, and joints from the knuckle to the tip.
const FINGERS: [(&str, f32, [[f32; 3]; 4]); 5] = [
    (
        "thumb",
        0.0112,
        [[-0.026, 0.098, 0.008], [-0.053, 0.122, 0.018], [-0.072, 0.147, 0.023], [-0.088, 0.164, 0.022]],
    ),
    (
        "index",
        0.0096,
        [[-0.029, 0.168, 0.0], [-0.038, 0.21, 0.004], [-0.043, 0.234, 0.009], [-0.046, 0.251, 0.014]],
    ),
    (
        "middle",
        0.0098,
        [[-0.006, 0.173, -0.002], [-0.007, 0.22, 0.002], [-0.007, 0.248, 0.008], [-0.007, 0.266, 0.014]],
    ),
    (
        "ring",
        0.0092,
        [[0.015, 0.168, -0.001], [0.022, 0.211, 0.004], [0.026, 0.237, 0.01], [0.028, 0.254, 0.016]],
    ),
    (
        "little",
        0.0082,
        [[0.034, 0.158, 0.002], [0.048, 0.19, 0.007], [0.055, 0.208, 0.012], [0.06, 0.223, 0.017]],
    ),
];

pub fn make() -> (Mesh, Skeleton) {
    let row = |point: Vec3, radius: f32| point.extend(radius).to_array();
    let fingers = FINGERS.map(|(_, radius, joints)| {
        let [a, b, c, d] = joints.map(Vec3::from);
        let radii = [
            (a, 1.22),
            (a.midpoint(b), 0.98),
            (b, 1.1),
            (b.midpoint(c), 0.86),
            (c, 0.94),
            (c.midpoint(d), 0.86),
            (d, 0.76),
        ];
        Sweep::through(&radii.map(|(point, share)| row(point, radius * share)))
    });
    let bones = FINGERS.map(|(_, radius, joints)| {
        Sweep::through(&[[0.35 * joints[0][0], 0.085, 0.0, 0.0145], row(joints[0].into(), 1.15 * radius)])
    });
    let arm =
        Sweep::through(&[[0.0, -0.02, 0.0, 0.026], [0.0, 0.03, 0.0, 0.0215], [0.0, 0.075, 0.0, 0.0175]]);
    let nails = |point: Vec3| {
        let nail = |(_, radius, joints): (&str, f32, [[f32; 3]; 4])| {
            egg(
                point,
                Vec3::from(joints[3]).lerp(joints[2].into(), 0.12) - Vec3::Z * 0.55 * radius,
                vec3(0.6, 0.85, 0.36) * radius,
            )
        };
        FINGERS.map(nail).into_iter().fold(f32::MAX, f32::min)
    };
    let shape = |point: Vec3| {
        let mut palm = bones.iter().fold(f32::MAX, |palm, bone| blend(palm, bone.distance(point), 0.014));
        palm = blend(palm, egg(point, vec3(-0.021, 0.108, 0.011), vec3(0.02, 0.028, 0.015)), 0.016);
        palm = blend(palm, egg(point, vec3(0.024, 0.115, 0.007), vec3(0.014, 0.034, 0.013)), 0.016);
        palm = blend(palm, arm.distance(point * vec3(0.72, 1.0, 1.0)), 0.02);
        let hand = blend(
            blend(palm, fingers[0].distance(point), 0.022),
            fingers[1..].iter().map(|finger| finger.distance(point)).fold(f32::MAX, f32::min),
            0.009,
        );
        carve(blend(hand, nails(point), 0.001), point.y, 0.004)
    };
    let paint = |point: Vec3, normal: Vec3| {
        let flesh = vec3(0.78, 0.58, 0.45).lerp(vec3(0.88, 0.67, 0.56), ease(normal.z, -0.2, 0.7));
        flesh.lerp(vec3(0.93, 0.76, 0.7), 1.0 - ease(nails(point), 0.0001, 0.0007))
    };
    let mut skeleton = Skeleton::default();
    skeleton.add_limb("arm", joints(&[[0.0, 0.012, 0.0], [0.0, 0.075, 0.0], [0.0, 0.15, 0.0]]));
    for (name, _, points) in FINGERS {
        skeleton.add_limb(name, joints(&points));
    }
    (skin(vec3(0.004, 0.1, 0.0), 0.0021, shape, paint), skeleton)
}
