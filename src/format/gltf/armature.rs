//! A fitted skin's bones as glTF nodes, and an object's keys and wind as their animation.

use super::accessor::F32;
use super::document::{Document, append};
use super::skin::Skin;
use crate::rig::{Pose, Posture};
use crate::scene::Object;
use glam::{Affine3A, Mat3, Mat4, Quat, Vec3};
use serde_json::{Value, json};

const FRAMES_PER_SECOND: f32 = 30.0;

/// A node's transform from its parent.
#[derive(Clone, Copy)]
struct Local {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

struct Bone {
    name: String,
    parent: usize,
    /// In the file's coordinates; Y runs along the limb.
    rest: Affine3A,
}

/// Adds the bones, posed, and returns the skin's number. Channels and samplers go into `clip`.
pub fn add(
    document: &mut Document,
    object: &Object,
    skin: &Skin,
    file_from_model: Affine3A,
    clip: &mut Value,
) -> usize {
    let bones = bones(object, skin, file_from_model);
    let locals = |pose: &Pose| locals(&bones, &skin.motions(&Posture::new(skin.rig, pose)), file_from_model);
    let steps = (object.duration() * FRAMES_PER_SECOND).ceil() as usize;
    let times: Vec<f32> = (0..=steps)
        .filter(|_| steps > 0)
        .map(|step| object.duration() * step as f32 / steps as f32)
        .collect();
    let (posed, frames): (_, Vec<_>) =
        (locals(&object.pose), times.iter().map(|&time| locals(&object.pose_at(time))).collect());
    // A scaled parent would shear its children, so scale goes on a leaf of each bone.
    let stretches =
        frames.iter().chain([&posed]).flatten().any(|local| !local.scale.abs_diff_eq(Vec3::ONE, 1e-3));

    let (mut nodes, mut joints) = (Vec::new(), Vec::new());
    for (bone, local) in bones.iter().zip(&posed) {
        let described =
            json!({ "name": bone.name, "translation": local.translation, "rotation": local.rotation });
        let node = if nodes.is_empty() {
            document.push_root(described)
        } else {
            push_child(document, nodes[bone.parent], described)
        };
        nodes.push(node);
        joints.push(if stretches {
            push_child(
                document,
                node,
                json!({ "name": format!("{} scale", bone.name), "scale": local.scale }),
            )
        } else {
            node
        });
    }
    if let Some(&end) = times.last() {
        let input = document.push_accessor(&times, F32, "SCALAR", None);
        (document.json["accessors"][input]["min"], document.json["accessors"][input]["max"]) =
            (json!([0.0]), json!([end]));
        for bone in 1..bones.len() {
            let track = || frames.iter().map(|frame| frame[bone]);
            let rotations = track().scan(Quat::IDENTITY, |last, local| {
                *last = if last.dot(local.rotation) < 0.0 { -local.rotation } else { local.rotation };
                Some(*last)
            });
            let (translations, scales): (Vec<Vec3>, Vec<Vec3>) =
                track().map(|local| (local.translation, local.scale)).unzip();
            let mut outputs = vec![
                (nodes[bone], "translation", document.push_accessor(&translations, F32, "VEC3", None)),
                (
                    nodes[bone],
                    "rotation",
                    document.push_accessor(&rotations.collect::<Vec<_>>(), F32, "VEC4", None),
                ),
            ];
            outputs.extend(
                stretches
                    .then(|| (joints[bone], "scale", document.push_accessor(&scales, F32, "VEC3", None))),
            );
            for (node, path, output) in outputs {
                let sampler = append(&mut clip["samplers"], json!({ "input": input, "output": output }));
                append(
                    &mut clip["channels"],
                    json!({ "sampler": sampler, "target": { "node": node, "path": path } }),
                );
            }
        }
    }
    let mut inverses: Vec<Mat4> = bones.iter().map(|bone| bone.rest.inverse().into()).collect();
    if stretches {
        joints.extend(nodes);
        inverses.extend_from_within(..);
    }
    let inverses = document.push_accessor(&inverses, F32, "MAT4", None);
    document.push("skins", json!({ "name": object.name, "joints": joints, "inverseBindMatrices": inverses }))
}

fn push_child(document: &mut Document, parent: usize, node: Value) -> usize {
    let node = document.push("nodes", node);
    append(&mut document.json["nodes"][parent]["children"], node.into());
    node
}

fn bones(object: &Object, skin: &Skin, file_from_model: Affine3A) -> Vec<Bone> {
    let (rig, (_, upright, place)) = (skin.rig, file_from_model.to_scale_rotation_translation());
    let mut bones = vec![Bone {
        name: format!("{} root", object.name),
        parent: 0,
        rest: Affine3A::from_translation(place),
    }];
    for (limb, arcs) in rig.limbs.iter().enumerate().zip(&skin.stations) {
        let (index, limb) = limb;
        for (nth, &arc) in arcs.iter().enumerate() {
            let (center, axes) = rig.spine(index).section(arc);
            let holder = || {
                limb.parent
                    .map(|parent| skin.between(parent, limb.anchor))
                    .map_or(0, |(pair, share)| pair[usize::from(share > 0.5)])
            };
            let rotation = (upright * axes * Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)).normalize();
            bones.push(Bone {
                name: format!("{}.{nth}", object.limb_name(limb.id)),
                parent: if nth == 0 { holder() } else { bones.len() - 1 },
                rest: Affine3A::from_rotation_translation(
                    rotation,
                    file_from_model.transform_point3(limb.root + center),
                ),
            });
        }
    }
    bones
}

fn locals(bones: &[Bone], motions: &[Affine3A], file_from_model: Affine3A) -> Vec<Local> {
    let (mut placed, mut locals) = (Vec::<(Quat, Vec3)>::new(), Vec::new());
    for (bone, &motion) in bones.iter().zip(motions) {
        let world = file_from_model * motion * file_from_model.inverse() * bone.rest;
        let Mat3 { x_axis, y_axis, z_axis } = world.matrix3.into();
        let y = y_axis.normalize_or(Vec3::Y);
        let x = x_axis.reject_from_normalized(y).normalize_or(y.any_orthonormal_vector());
        let (rotation, position) =
            (Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))).normalize(), Vec3::from(world.translation));
        let (above, start) = placed.get(bone.parent).copied().unwrap_or_default();
        let scale = Vec3::new(x.dot(x_axis), y.dot(y_axis), x.cross(y).dot(z_axis));
        locals.push(Local {
            translation: above.conjugate() * (position - start),
            rotation: (above.conjugate() * rotation).normalize(),
            scale,
        });
        placed.push((rotation, position));
    }
    locals
}
