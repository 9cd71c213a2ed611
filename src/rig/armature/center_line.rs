//! A limb's centre line: the line through its joints, with the corners rounded.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Quat, Vec3};

/// A corner is rounded over at most this many radii to each side. A twist about a tight one wrings the skin.
const ROUNDING_RADII: f32 = 3.0;

/// A joint at rest. `shaders/deform.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Joint {
    /// Its place, from the limb's root, so that a model far from the origin loses no precision.
    pub offset: Vec3,
    /// Its arc length from the root.
    pub arc: f32,
    /// The twist-free frame of the segment that leaves it; Z is the tangent.
    pub frame: Quat,
    /// The typical distance from here to the skin.
    pub radius: f32,
    /// How far to each side the corner is rounded.
    pub rounding: f32,
    padding: [u32; 2],
}

impl Joint {
    /// Joints through `points`, each with the `radius` for its index.
    pub fn chain(points: &[Vec3], radius: impl Fn(usize) -> f32) -> impl Iterator<Item = Self> {
        let segment = |i: usize| points.get(i + 1).map_or(Vec3::ZERO, |&next| next - points[i]);
        let tangent = segment(0).normalize_or(Vec3::Z);
        // The first axis across the limb is the model's X, or Y for a limb that runs along X.
        let across =
            if tangent.x.abs() < 0.8 { Vec3::X } else { Vec3::Y }.reject_from_normalized(tangent).normalize();
        let mut frame = Quat::from_mat3(&Mat3::from_cols(across, tangent.cross(across), tangent));
        let mut arc = 0.0;
        let mut before = 0.0_f32;
        (0..points.len()).map(move |i| {
            let after = segment(i).length();
            if after > 0.0 {
                let corner = Quat::from_rotation_arc((frame * Vec3::Z).normalize(), segment(i) / after);
                frame = (corner * frame).normalize();
            }
            let radius = radius(i);
            let rounding = (before.min(after) / 2.0).min(ROUNDING_RADII * radius);
            let joint = Self { offset: points[i] - points[0], arc, frame, radius, rounding, padding: [0; 2] };
            arc += after;
            before = after;
            joint
        })
    }

    /// The direction of the segment that leaves it.
    #[inline]
    pub fn tangent(&self) -> Vec3 {
        self.frame * Vec3::Z
    }
}

/// Two or more joints, root first.
#[derive(Clone, Copy, Debug)]
pub struct CenterLine<'a>(pub &'a [Joint]);

impl CenterLine<'_> {
    /// From root to tip.
    pub fn length(self) -> f32 {
        self.0[self.0.len() - 1].arc
    }

    /// The centre (from the root) and the frame of the section at `arc`.
    #[inline]
    pub fn section(self, arc: f32) -> (Vec3, Quat) {
        let joints = self.0;
        let mut at = 0;
        while at + 2 < joints.len() && arc > joints[at + 1].arc - joints[at + 1].rounding {
            at += 1;
        }
        let joint = &joints[at];
        let past = arc - joint.arc;
        if at == 0 || past >= joint.rounding {
            return (joint.offset + joint.tangent() * past, joint.frame);
        }
        let (before, u) = (&joints[at - 1], 0.5 + 0.5 * past / joint.rounding);
        let bow = joint.tangent() * (u * u) - before.tangent() * ((1.0 - u) * (1.0 - u));
        (joint.offset + bow * joint.rounding, (before.frame * (1.0 - u) + joint.frame * u).normalize())
    }

    /// The arc length and distance of the place nearest to `offset`; the ends run on as rays.
    pub fn nearest(self, offset: Vec3) -> (f32, f32) {
        let (_, arc, distance) = self.nearest_segment(offset);
        (arc, distance)
    }

    /// The same, after the number of the segment that the place is on. Of two as near, it is the first.
    pub(crate) fn nearest_segment(self, offset: Vec3) -> (usize, f32, f32) {
        let projections = self.0.windows(2).enumerate().map(|(nth, pair)| {
            let length = pair[1].arc - pair[0].arc;
            let tangent = (pair[1].offset - pair[0].offset) / length;
            let from_joint = offset - pair[0].offset;
            let along = from_joint.dot(tangent);
            (nth, pair[0].arc + along, from_joint.distance(tangent * along.max(0.0).min(length)))
        });
        projections.min_by(|a, b| a.2.total_cmp(&b.2)).unwrap_or_default()
    }
}
