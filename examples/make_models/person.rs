//! A young man in a T-shirt, 1.75 tall. He faces +Z, stands on Y = 0, and holds his arms in an A.

use crate::sculpt::{Sweep, attach, blend, carve, ease, egg, skin};
use glam::{Quat, Vec3, vec3};
use std::sync::Arc;
use withy::mesh::{Mesh, Surface};
use withy::rig::{Hints, Skeleton, find_limbs};

const SHOULDER: Vec3 = vec3(0.17, 1.405, -0.015);
const ARM_DROP_DEGREES: f32 = 32.0;
/// From the shoulder to the wrist, and to the middle of the hand.
const WRIST: f32 = 0.53;
const HAND: f32 = 0.625;
const HEAD: Vec3 = vec3(0.0, 1.635, 0.01);
const EYE: Vec3 = vec3(0.034, 1.638, 0.0765);
const CELL: f32 = 0.0112;

/// A place where the grid is finer: within `radius` of `center`, by the factor `power`.
struct Lens {
    center: Vec3,
    radius: f32,
    power: f32,
}

impl Lens {
    /// From the grid's space to the model's, and how much smaller things are there.
    fn shrink(&self, (point, scale): (Vec3, f32)) -> (Vec3, f32) {
        let inner = self.radius * self.power;
        let factor = 1.0 / self.power
            + (1.0 - 1.0 / self.power) * ease(point.distance(self.center), inner, 2.6 * inner);
        (self.center + (point - self.center) * factor, scale * factor)
    }
}

/// The left arm's own space: X runs out along it from the shoulder, and the palm faces −Y.
fn along_arm(point: Vec3) -> Vec3 {
    Quat::from_rotation_z(ARM_DROP_DEGREES.to_radians()) * (point - SHOULDER)
}

struct Figure {
    arm: Sweep,
    digits: Vec<Sweep>,
    leg: Sweep,
    neck: Sweep,
    smile: Sweep,
    brow: Sweep,
}

impl Figure {
    fn new() -> Self {
        let finger = |(aside, spread, length, radius): (f32, f32, f32, f32)| {
            let at = |share: f32, thinning: f32| {
                let droop = 0.012 * share * share;
                [
                    WRIST + 0.092 + share * length,
                    0.002 - droop,
                    0.012 + aside + spread * share * length,
                    radius * thinning,
                ]
            };
            Sweep::through(&[at(-0.2, 1.1), at(0.45, 1.0), at(0.75, 0.92), at(1.0, 0.82)])
        };
        let fingers = [
            (0.031, 0.2, 0.084, 0.0102),
            (0.009, 0.05, 0.092, 0.0104),
            (-0.012, -0.1, 0.086, 0.01),
            (-0.031, -0.28, 0.068, 0.009),
        ];
        let thumb = Sweep::through(&[
            [WRIST + 0.02, -0.004, 0.028, 0.019],
            [WRIST + 0.046, -0.014, 0.06, 0.0145],
            [WRIST + 0.074, -0.022, 0.083, 0.012],
            [WRIST + 0.1, -0.026, 0.097, 0.0098],
        ]);
        Self {
            arm: Sweep::through(&[
                [0.0, 0.0, 0.0, 0.058],
                [0.1, 0.0, 0.0, 0.054],
                [0.2, 0.0, -0.004, 0.044],
                [0.275, 0.0, -0.014, 0.034],
                [0.35, 0.0, -0.004, 0.044],
                [0.46, 0.0, 0.006, 0.027],
                [WRIST, 0.0, 0.012, 0.021],
            ]),
            digits: fingers.into_iter().map(finger).chain([thumb]).collect(),
            leg: Sweep::through(&[
                [0.085, 0.93, 0.0, 0.092],
                [0.1, 0.76, 0.008, 0.084],
                [0.108, 0.58, 0.018, 0.062],
                [0.11, 0.5, 0.024, 0.053],
                [0.114, 0.37, -0.008, 0.062],
                [0.118, 0.2, -0.014, 0.042],
                [0.12, 0.09, -0.018, 0.036],
            ]),
            neck: Sweep::through(&[
                [0.0, 1.42, -0.025, 0.058],
                [0.0, 1.5, -0.014, 0.044],
                [0.0, 1.58, -0.004, 0.047],
            ]),
            smile: Sweep::through(&[
                [0.0, 1.568, 0.096, 0.002],
                [0.015, 1.569, 0.092, 0.002],
                [0.028, 1.577, 0.083, 0.001],
            ]),
            brow: Sweep::through(&[
                [0.019, 1.662, 0.096, 0.002],
                [0.036, 1.668, 0.09, 0.003],
                [0.055, 1.661, 0.078, 0.001],
            ]),
        }
    }

    fn hand(&self, point: Vec3) -> f32 {
        let point = along_arm(point);
        let palm = egg(point, vec3(WRIST + 0.055, 0.0, 0.012), vec3(0.062, 0.0175, 0.044));
        if palm > 0.13 {
            return palm - 0.1;
        }
        blend(palm, self.digits.iter().map(|digit| digit.distance(point)).fold(f32::MAX, f32::min), 0.014)
    }

    fn shoe(&self, point: Vec3) -> f32 {
        let heel = egg(point, vec3(0.12, 0.035, -0.015), vec3(0.044, 0.065, 0.06));
        blend(heel, egg(point, vec3(0.128, 0.018, 0.085), vec3(0.05, 0.042, 0.1)), 0.06)
    }

    fn hair(&self, point: Vec3) -> f32 {
        let cap = egg(point, HEAD + vec3(0.0, 0.026, -0.012), vec3(0.086, 0.094, 0.102));
        let quiff = egg(point, HEAD + vec3(0.0, 0.088, 0.052), vec3(0.06, 0.03, 0.048));
        let hairline = point.y - (1.64 + 0.62 * point.z.min(0.07));
        carve(blend(cap, quiff, 0.03), hairline, 0.012)
    }

    fn head(&self, point: Vec3) -> f32 {
        let skull = egg(point, HEAD + vec3(0.0, 0.012, -0.005), vec3(0.077, 0.094, 0.093));
        let face = blend(skull, egg(point, vec3(0.0, 1.587, 0.036), vec3(0.058, 0.062, 0.06)), 0.04);
        let nose = egg(point, vec3(0.0, 1.608, 0.099), vec3(0.013, 0.016, 0.015));
        let ear = egg(point, vec3(0.078, 1.618, 0.0), vec3(0.011, 0.024, 0.016));
        blend(blend(blend(face, nose, 0.025), ear, 0.012), self.hair(point), 0.004)
    }

    fn distance(&self, point: Vec3) -> f32 {
        let chest = egg(point, vec3(0.0, 1.3, 0.0), vec3(0.158, 0.17, 0.108));
        let yoke = egg(point, vec3(0.0, 1.405, -0.02), vec3(0.17, 0.052, 0.062));
        let waist = egg(point, vec3(0.0, 1.11, 0.005), vec3(0.128, 0.16, 0.093));
        let hips = egg(point, vec3(0.0, 0.955, -0.01), vec3(0.148, 0.115, 0.104));
        let trunk = blend(blend(blend(chest, yoke, 0.06), waist, 0.07), hips, 0.06);
        let sleeve = 0.005 * (1.0 - ease(along_arm(point).x, 0.145, 0.16));
        let arm = blend(self.arm.distance(along_arm(point)) - sleeve, self.hand(point), 0.02);
        let leg = blend(self.leg.distance(point), self.shoe(point), 0.02);
        let above = blend(self.neck.distance(point), self.head(point), 0.02);
        carve(blend(blend(blend(trunk, arm, 0.03), leg, 0.03), above, 0.03), point.y, 0.012)
    }

    fn paint(&self, point: Vec3) -> Vec3 {
        let [skin, shirt, trousers] =
            [vec3(0.87, 0.66, 0.52), vec3(0.86, 0.36, 0.24), vec3(0.22, 0.33, 0.48)];
        let hair = vec3(0.25, 0.16, 0.11);
        let collar =
            ease(point.distance(vec3(0.0, 1.53, 0.025)), 0.088, 0.098) * (1.0 - ease(point.y, 1.485, 1.495));
        let sleeve = 1.0 - ease(along_arm(point).x, 0.138, 0.166) * ease(point.x, 0.2, 0.21);
        let is_on_arm = point.x > 0.25;
        let clothes = trousers.lerp(shirt, if is_on_arm { 1.0 } else { ease(point.y, 0.975, 0.987) });
        let shoes = vec3(0.95, 0.94, 0.9).lerp(vec3(0.2, 0.2, 0.23), ease(point.y, 0.016, 0.026));
        skin.lerp(clothes, collar * sleeve)
            .lerp(shoes, 1.0 - ease(point.y, 0.092, 0.104))
            .lerp(hair, 1.0 - ease(self.hair(point).min(self.brow.distance(point) - 0.001), 0.001, 0.005))
            .lerp(vec3(0.55, 0.27, 0.24), 1.0 - ease(self.smile.distance(point), 0.001, 0.006))
    }
}

pub fn make() -> (Mesh, Skeleton) {
    let figure = Figure::new();
    let hand = SHOULDER + Quat::from_rotation_z(-ARM_DROP_DEGREES.to_radians()) * vec3(HAND, 0.0, 0.02);
    let lenses =
        [Lens { center: hand, radius: 0.085, power: 2.4 }, Lens { center: HEAD, radius: 0.1, power: 2.0 }];
    // The left half stands for both.
    let placed = |point: Vec3| {
        lenses.iter().fold((point.with_x(point.x.abs()), 1.0), |placed, lens| lens.shrink(placed))
    };
    let half = |point: Vec3| point.with_x((point.x * point.x + 1e-6).sqrt());
    let shape = |point: Vec3| {
        let (point, scale) = placed(point);
        figure.distance(half(point)) / scale
    };
    let mut mesh = skin(vec3(0.0, 1.1, 0.0), CELL, shape, |point, _| figure.paint(half(placed(point).0)));
    for position in &mut mesh.positions {
        *position = placed(*position).0.with_x(placed(*position).0.x.copysign(position.x));
    }
    for side in [1.0, -1.0] {
        let center = EYE * vec3(side, 1.0, 1.0);
        let iris = |_, normal: Vec3| {
            let gaze = normal.dot(vec3(0.12 * side, 0.0, 1.0).normalize());
            vec3(0.97, 0.96, 0.93).lerp(vec3(0.16, 0.11, 0.08), ease(gaze, 0.82, 0.9))
        };
        attach(&mut mesh, skin(center, 0.0024, |point| point.distance(center) - 0.0145, iris));
    }
    let surface = Surface::new(Arc::new(mesh.clone()));
    (mesh, find_limbs(&surface, &Hints::default()).expect("he is a person"))
}
