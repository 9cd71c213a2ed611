//! Finding the limb on the other side of a figure, which seldom stands just where the mirror says.

use super::profile::Profile;
use super::trace::{center_joints, depth};
use crate::mesh::{Plane, Ring, Surface};
use glam::Vec3;

/// The twin is sought within this share of the limb's length from where the last joint led.
const SEARCH: f32 = 0.45;
/// A section is the twin's if it is between this and its inverse times as wide as the limb's own.
const ALIKE: f32 = 0.55;
/// The twin is followed in this many steps a bone, so that it is not lost between two joints.
const STEPS: usize = 6;

/// The joints of the limb that answers to `joints` across `plane`. None if there is no such limb.
pub fn find_twin(surface: &Surface, joints: &[Vec3], plane: Plane) -> Option<Vec<Vec3>> {
    let own = Profile::new(surface, joints);
    let reach = SEARCH * own.line().length();
    let is_own = |ring: &Ring| own.line().nearest(ring.centroid - own.root).1 < 0.4 * ring.width;

    // How far the twin has been found to stand from the mirror image.
    let mut drift = Vec3::ZERO;
    let mut twin = vec![plane.mirror(joints[0])];
    let mut sightings = 0;
    for bone in joints.windows(2) {
        let tangent = (bone[1] - bone[0]).normalize_or(Vec3::Y);
        for step in 1..=STEPS {
            let place = bone[0].lerp(bone[1], step as f32 / STEPS as f32);
            let Some(model) = surface.section(place, tangent, reach).into_iter().next().filter(is_own) else {
                continue;
            };
            let image = plane.mirror(model.centroid);
            let is_alike = |ring: &Ring| (ALIKE..1.0 / ALIKE).contains(&(ring.width / model.width));
            let miss = |ring: &Ring| ring.centroid.distance(image + drift);
            let rings = surface.rings(image + drift, tangent.reflect(plane.normal), reach);
            let candidates =
                rings.iter().filter(|ring| is_alike(ring) && !is_own(ring) && miss(ring) < reach);
            if let Some(ring) = candidates.min_by(|a, b| miss(a).total_cmp(&miss(b))) {
                drift = ring.centroid - image;
                sightings += 1;
            }
        }
        // Sections of a twin that leans another way lie further and further along it, but its bones are as long.
        let (head, image) = (twin[twin.len() - 1], plane.mirror(bone[1]));
        let tail = head + (image + drift - head).normalize_or_zero() * bone[0].distance(bone[1]);
        drift = tail - image;
        twin.push(tail);
    }
    // A limb that is fused to the body all along has no section of its own, but its image is as deep in the mesh.
    let is_as_deep = |(&joint, &image): (&Vec3, &Vec3)| {
        (depth(surface, image) - depth(surface, joint)).abs() <= 0.5 * depth(surface, joint)
    };
    (sightings >= STEPS / 2 || joints.iter().zip(&twin).all(is_as_deep))
        .then(|| center_joints(surface, &twin))
}
