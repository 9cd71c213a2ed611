//! Wind: a rotation for each limb that varies with time and repeats.

use super::{CenterLine, Limb};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;

/// A wind along +X.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wind {
    /// 0 is calm, 0.5 a breeze, 2 a gale.
    pub strength: f32,
    /// The moment, in seconds.
    pub seconds: f32,
}

impl Wind {
    /// The time in seconds after which it repeats.
    pub const PERIOD: f32 = 6.0;

    /// The greatest strength.
    pub const STRONGEST: f32 = 3.0;

    /// The rotation vector by which `limb` sways about its root.
    pub(crate) fn sway(self, limb: &Limb, line: CenterLine) -> Vec3 {
        if self.strength == 0.0 || limb.sway == 0.0 {
            return Vec3::ZERO;
        }
        let tip = line.0[line.0.len() - 1].offset;
        let (direction, time) = (tip.normalize_or(Vec3::Y), TAU * self.seconds / Self::PERIOD);
        let phase = (limb.id.0 % 1024) as f32 * (TAU / 1024.0);
        // Short limbs beat faster. Whole numbers of beats make the loop seamless.
        let beats = (5.0 / line.length().sqrt()).clamp(2.0, 11.0).round();
        let gust = 0.6 + 0.4 * (time - 0.25 * limb.root.x).sin();
        let (lean, flutter) = (beats * time + phase).sin_cos();
        (direction.cross(Vec3::X) * (gust + 0.45 * gust * lean)
            + direction.cross(Vec3::new(0.0, 0.6, 0.8)) * 0.4 * gust * flutter)
            * (self.strength * limb.sway)
    }
}
