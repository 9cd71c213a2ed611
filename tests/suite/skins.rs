//! Skins as files have them: the one that withy writes, and one whose weights are given.

use crate::bodies::{crouch, person};
use crate::support::*;
use glam::{Quat, Vec3};
use serde_json::Value;
use std::sync::Arc;
use withy::format::{Export, ExportOptions};
use withy::rig::{LimbId, Rig, Skeleton, Weight};
use withy::scene::{Format, Stage};

const CURL: &str = "[[edit]]\nlimb = 'arm.R'\nop = 'bend'\naxis = [0, 1, 0]\ndegrees = 140\n";

fn written(stage: &Stage, bones: Option<usize>) -> withy::Result<(Value, usize)> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("person.gltf");
    let options = ExportOptions { bones, ..ExportOptions::default() };
    let report = Export::new(stage, Format::Gltf, &options)?.save(&path)?;
    Ok((serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap(), report.bones))
}

fn name_of<'a>(file: &'a Value, node: &Value) -> &'a str {
    file["nodes"][node.as_u64().unwrap() as usize]["name"].as_str().unwrap()
}

/// The names of the skin's bones, whose number is also the one that is reported.
fn bone_names(stage: &Stage, budget: Option<usize>) -> Vec<String> {
    let (file, reported) = written(stage, budget).unwrap();
    let bones = file["skins"][0]["joints"].as_array().unwrap();
    assert_eq!(bones.len(), reported);
    bones.iter().map(|node| name_of(&file, node).into()).collect()
}

#[test]
fn every_pose_exports_a_root_and_a_bone_a_segment() {
    let mut names = bone_names(&person(""), None);
    assert_eq!(bone_names(&person(&crouch()), None), names);
    names.sort();
    let wanted =
        "arm.L.0 arm.L.1 arm.R.0 arm.R.1 leg.L.0 leg.L.1 leg.R.0 leg.R.1 neck.0 neck.1 root spine.0 spine.1";
    assert_eq!(names.join(" "), wanted);
}

#[test]
fn only_the_root_has_a_track_that_is_not_a_rotation() {
    let keys = format!(
        "[[key]]\nseconds = 0\n[[key]]\nseconds = 1\n{}",
        crouch().replace("[[edit]]", "[[key.edit]]")
    );
    let (file, bones) = written(&person(&keys), None).unwrap();
    let targets =
        file["animations"][0]["channels"].as_array().unwrap().iter().map(|channel| &channel["target"]);
    let (turning, others): (Vec<_>, Vec<_>) = targets.partition(|target| target["path"] == "rotation");
    assert!(bones == 13 && turning.len() >= 7 && others.len() == 1, "{turning:?} {others:?}");
    assert!(name_of(&file, &others[0]["node"]) == "root" && others[0]["path"] == "translation");
}

#[test]
fn a_curved_op_adds_bones_to_its_own_limb_alone() {
    let plain = bone_names(&person(""), None);
    let added: Vec<String> =
        bone_names(&person(CURL), None).into_iter().filter(|name| !plain.contains(name)).collect();
    assert!(!added.is_empty() && added.iter().all(|name| name.starts_with("arm.R.")), "{added:?}");
}

#[test]
fn a_budget_counts_what_is_written_and_leaves_no_limb_without_a_bone() {
    let stage = person(&(crouch() + CURL));
    for budget in [7, 10, 13, 16] {
        let names = bone_names(&stage, Some(budget));
        assert!(
            names.len() <= budget && names.iter().filter(|name| name.ends_with(".0")).count() == 6,
            "{names:?}"
        );
    }
    assert!(written(&stage, Some(6)).unwrap_err().to_string().contains("6 limbs"));
}

#[test]
fn given_weights_blend_as_matrices_do() {
    let mut skeleton = Skeleton::default();
    let limb = skeleton.add_limb("limb", [0.0, 2.0, 4.0].map(|y| Vec3::Y * y).into());
    let bare = Rig::new(Arc::new(tube()));
    let share_at = |rest: &Vec3| ((rest.y - 1.0) / 2.0).clamp(0.0, 1.0);
    let weights_at = |rest: &Vec3| {
        let share = share_at(rest);
        vec![
            Weight { limb, joint: 1, weight: share },
            Weight { limb: LimbId::ROOT, joint: 0, weight: 1.0 - share },
        ]
    };
    let mut weights: Vec<Vec<Weight>> = bare.mesh.positions.iter().map(weights_at).collect();
    let rig = Arc::new(bare.with_weights(&skeleton, &weights).unwrap());
    let turned = |rest: &Vec3| Vec3::Y * 2.0 + Quat::from_rotation_z(2.0) * (rest - Vec3::Y * 2.0);
    let wanted: Vec<Vec3> =
        bare.mesh.positions.iter().map(|rest| rest.lerp(turned(rest), share_at(rest))).collect();
    assert!(gap(&rig.posed(&pose(&rig, &[knee(2f32.to_degrees())])).positions, &wanted) < 2e-4);

    weights[7].clear();
    assert!(bare.with_weights(&skeleton, &weights).unwrap_err().to_string().contains("vertex 7"));
}
