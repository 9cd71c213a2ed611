//! Mirroring limbs and poses across a model's plane of symmetry.

use super::{Area, LimbId, LimbPose, LimbSpec, Offset, Pose, Role, RootPose, Side, Skeleton, Stroke};
use crate::mesh::{Plane, Surface};
use crate::rig::Pull;
use crate::rig::find::find_twin;
use glam::{Mat3, Quat, Vec3};

/// A twin's joints lie, on average, within this share of the limb's length from their mirror images.
const TWIN_MISFIT: f32 = 0.35;
/// A limb whose joints lie as near as this to their own images is on the plane. A person's leg is at 0.2.
const ON_PLANE_MISFIT: f32 = 0.06;

/// Exact twins miss by no more than this share of their span, which is what typed numbers are rounded to.
const EXACT_MISFIT: f32 = 0.005;

/// Names that say which side a limb is on.
const SIDES: [[&str; 2]; 4] = [["left", "right"], ["Left", "Right"], [".L", ".R"], ["_L", "_R"]];

impl Skeleton {
    /// The plane between a figure's left and right. One that is alike in front and behind has a second plane
    /// of symmetry, in which all its limbs lie.
    pub fn mirror_plane(&self, surface: &Surface) -> Plane {
        if let Some(body) = self.body {
            return body.mirror();
        }
        let planes = surface.symmetries();
        let parts_limbs =
            |&&plane: &&Plane| self.limbs.iter().any(|limb| self.twin_of(limb.id, plane) != Some(limb.id));
        *planes.iter().find(parts_limbs).unwrap_or(&planes[0])
    }

    /// Adds a limb's twin, where the mesh has it. None if the mesh has nothing like the limb on its other side.
    pub fn mirror_limb(&mut self, id: LimbId, surface: &Surface, plane: Plane) -> Option<LimbId> {
        let mut twin = self.limb(id)?.clone();
        twin.joints = find_twin(surface, &twin.joints, plane)?;
        twin.parent = twin.parent.map(|parent| self.twin_of(parent, plane).unwrap_or(parent));
        twin.region
            .strokes
            .iter_mut()
            .for_each(|(Stroke::Add(area) | Stroke::Subtract(area))| area.mirror(plane));
        let sides = SIDES.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let name = sides
            .filter(
                |(side, _)| {
                    if side.len() == 2 { twin.name.ends_with(side) } else { twin.name.contains(side) }
                },
            )
            .map(|(side, other)| twin.name.replace(side, other))
            .next();
        twin.name = self.free_name(&name.unwrap_or_else(|| format!("{} mirrored", twin.name)));
        twin.id = self.add_limb("", Vec::new());
        *self.limbs.last_mut()? = twin;
        self.limbs.last().map(|twin| twin.id)
    }

    /// The limb that has the name of `limb`, but for the other side.
    pub(crate) fn namesake(&self, limb: &LimbSpec) -> Option<&LimbSpec> {
        let side = Side::named(&limb.name)?;
        self.named(&side.opposite().name(limb.name.strip_suffix(&side.name(""))?))
    }

    /// In a figure whose body is known, `arm.L` goes with `arm.R` however the two stand.
    fn twin_by_name(&self, id: LimbId) -> Option<LimbId> {
        let limb = self.limb(id).filter(|_| self.body.is_some())?;
        if Side::named(&limb.name).is_none() {
            return matches!(self.role_of(id)?, Role::Spine | Role::Neck | Role::Tail).then_some(id);
        }
        let twin = self.namesake(limb)?;
        (twin.joints.len() == limb.joints.len()).then_some(twin.id)
    }

    /// A limb's twin, if the two are exact mirror images in the plane of the body. A limb in the plane is its own.
    pub fn exact_twin_of(&self, id: LimbId) -> Option<LimbId> {
        let plane = self.body?.mirror();
        let twin = self.twin_of(id, plane)?;
        let [own, other] = [&self.limb(id)?.joints, &self.limb(twin)?.joints];
        let slack = EXACT_MISFIT * own[0].distance(own[own.len() - 1]);
        own.iter().zip(other).all(|(&own, &other)| plane.mirror(own).distance(other) <= slack).then_some(twin)
    }

    /// The limb that lies where this one's mirror image does; a limb on the plane is its own twin.
    pub fn twin_of(&self, id: LimbId, plane: Plane) -> Option<LimbId> {
        if let Some(twin) = self.twin_by_name(id) {
            return Some(twin);
        }
        let joints = &self.limb(id)?.joints;
        let length: f32 = joints.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let misfit = |other: &[Vec3]| {
            let gaps = joints.iter().zip(other).map(|(&joint, &other)| plane.mirror(joint).distance(other));
            gaps.sum::<f32>() / (joints.len() as f32 * length)
        };
        if misfit(joints) < ON_PLANE_MISFIT {
            return Some(id);
        }
        let side =
            |joints: &[Vec3]| joints.iter().map(|&joint| plane.normal.dot(joint - plane.point)).sum::<f32>();
        let is_opposite = |other: &&LimbSpec| {
            other.joints.len() == joints.len() && side(&other.joints) * side(joints) < 0.0
        };
        let opposites = self.limbs.iter().filter(is_opposite);
        let best = opposites.min_by(|a, b| misfit(&a.joints).total_cmp(&misfit(&b.joints)))?;
        (misfit(&best.joints) < TWIN_MISFIT).then_some(best.id)
    }
}

impl Area {
    fn mirror(&mut self, plane: Plane) {
        self.map_points(|point| plane.mirror(point));
        if let Self::Outline { view, .. } = self {
            *view = view.reflect(plane.normal);
        }
    }
}

/// A mirror reverses the sense of a rotation.
fn mirror_rotation(rotation: Vec3, plane: Plane) -> Vec3 {
    -rotation.reflect(plane.normal)
}

impl LimbPose {
    /// The pose in which this limb's twin is its mirror image.
    pub fn mirrored(&self, plane: Plane) -> Self {
        let turn = |(&joint, turn): (&usize, &Quat)| {
            (joint, Quat::from_vec4(mirror_rotation(turn.xyz(), plane).extend(turn.w)))
        };
        let [x, y, z] = Vec3::AXES.map(|axis| axis.reflect(plane.normal));
        let mirror = Mat3::from_cols(x, y, z);
        let offset = |(&joint, own): (&usize, &Offset)| {
            (joint, Offset { slide: mirror * own.slide, stretch: mirror * own.stretch * mirror })
        };
        Self {
            offsets: self.offsets.iter().map(offset).collect(),
            scale: self.scale,
            twist: -self.twist,
            bend: mirror_rotation(self.bend, plane),
            turns: self.turns.iter().map(turn).collect(),
            rotate: mirror_rotation(self.rotate, plane),
            shift: self.shift.reflect(plane.normal),
        }
    }
}

impl Pose {
    /// The whole pose with left and right exchanged. A limb with no twin keeps its pose.
    pub fn mirrored(&self, skeleton: &Skeleton, plane: Plane) -> Self {
        let mut mirrored = self.clone();
        mirrored.root = RootPose {
            rotation: mirror_rotation(self.root.rotation, plane),
            shift: self.root.shift.reflect(plane.normal),
        };
        for limb in &skeleton.limbs {
            if let Some(twin) = skeleton.twin_of(limb.id, plane) {
                mirrored.set_limb(limb.id, self.limb(twin).mirrored(plane));
            }
        }
        for pull in &mut mirrored.pulls {
            let (at, by) = (plane.mirror(pull.at), pull.by.reflect(plane.normal));
            *pull = Pull { at, by, rotation: mirror_rotation(pull.rotation, plane), ..*pull };
        }
        mirrored
    }
}
