//! What holds for any pose.

use crate::support::*;
use glam::Vec3;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use withy::mesh::Mesh;
use withy::rig::{Deformer, Edit, Pose, PosedBones};

fn vector(most: f32) -> impl Strategy<Value = Vec3> {
    [-most..most, -most..most, -most..most].prop_map(Vec3::from)
}

fn rigid_edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        (0..2usize, vector(1.5)).prop_map(|(joint, rotation)| Edit::Turn { joint, rotation }),
        vector(4.0).prop_map(|to| Edit::Reach { joint: None, to, pole: None }),
    ]
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let edit = prop_oneof![
        (0..2usize, vector(1.5)).prop_map(|(joint, rotation)| Edit::Turn { joint, rotation }),
        vector(0.5).prop_map(|change| Edit::Scale(1.0 + change)),
        (-7f32..7.0).prop_map(Edit::Twist),
        vector(2.0).prop_map(Edit::Bend),
        vector(2.0).prop_map(Edit::Rotate),
        vector(0.7).prop_map(Edit::MoveBy),
    ];
    prop::collection::vec(edit, 1..4)
}

/// Every triangle with vertices of its own, last triangle first.
pub fn soup(mesh: &Mesh) -> (Mesh, Vec<usize>) {
    let from: Vec<usize> = mesh.triangles.iter().rev().flatten().map(|&vertex| vertex as usize).collect();
    let triangles = (0..mesh.triangles.len() as u32).map(|nth| [3 * nth, 3 * nth + 1, 3 * nth + 2]).collect();
    (Mesh::new(from.iter().map(|&vertex| mesh.positions[vertex]).collect(), triangles), from)
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_outside_the_region_keeps_its_bits_and_rest_changes_nothing(edits in edits()) {
        let rig = with_limb(tube());
        let mut deformer = Deformer::new(rig.clone());
        let posed = deformer.set_pose(&pose(&rig, &edits)).clone();
        for vertex in (0..posed.positions.len()).filter(|&vertex| rig.mesh.positions[vertex].y < -2.0 * TUBE_RADIUS) {
            prop_assert_eq!((posed.positions[vertex], posed.normals[vertex]), (rig.mesh.positions[vertex], rig.mesh.normals[vertex]));
        }
        prop_assert!(*deformer.set_pose(&Pose::default()) == rig.mesh.rest());
    }

    #[test]
    fn coincident_vertices_stay_so_and_their_order_does_not_matter(edits in edits()) {
        let (welded, (loose, from)) = (with_limb(tube()), soup(&tube()));
        let loose = with_limb(loose);
        let [welded, loose] = [welded, loose].map(|rig| rig.posed(&pose(&rig, &edits)).positions);
        let mut first = vec![None; welded.len()];
        for (&vertex, &position) in from.iter().zip(&loose) {
            prop_assert_eq!(*first[vertex].get_or_insert(position), position);
            prop_assert!(position.distance(welded[vertex]) < 2e-3);
        }
    }

    #[test]
    fn scale_and_offset_do_not_matter(edits in edits(), power in -4f32..4.0, offset in vector(20.0)) {
        let (rig, scale) = (with_limb(tube()), 10f32.powf(power));
        let moved = |point: Vec3| (point + offset) * scale;
        let mesh = Mesh { positions: rig.mesh.positions.iter().copied().map(moved).collect(), ..tube() };
        let far = bound(mesh, &[&[0.0, 2.0, 4.0].map(|y| moved(Vec3::Y * y))]);
        let scaled: Vec<Edit> = edits.iter().map(|&edit| if let Edit::MoveBy(by) = edit { Edit::MoveBy(by * scale) } else { edit }).collect();
        let back: Vec<Vec3> = far.posed(&pose(&far, &scaled)).positions.iter().map(|&point| point / scale - offset).collect();
        let gap = gap(&back, &rig.posed(&pose(&rig, &edits)).positions);
        prop_assert!(gap < 5e-3, "{}", gap);
    }

    #[test]
    fn turns_and_reaches_keep_each_bones_length(edits in prop::collection::vec(rigid_edit(), 1..4)) {
        let rig = with_limb(tube());
        let bones = PosedBones::new(&rig, &pose(&rig, &edits));
        let [root, knee, tip] = [0, 1, 2].map(|joint| bones.joint(&rig, 0, joint).0);
        prop_assert!(root.length() < 1e-5 && (knee.length() - 2.0).abs() < 1e-4 && (tip.distance(knee) - 2.0).abs() < 1e-4);
    }

    #[test]
    fn a_bend_keeps_the_spines_length(rotation in vector(3.0)) {
        let rig = with_limb(tube());
        let posed = rig.posed(&pose(&rig, &[Edit::Bend(rotation)])).positions;
        let centers: Vec<Vec3> = posed.chunks(16).take(151).map(|ring| ring.iter().sum::<Vec3>() / 16.0).collect();
        prop_assert!((centers.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>() - 6.0).abs() < 5e-3);
    }
}

#[test]
fn half_turns_and_targets_on_the_root_give_numbers() {
    let (rig, half) = (with_limb(tube()), std::f32::consts::PI);
    let reach = |to: Vec3| Edit::Reach { joint: None, to, pole: Some(Vec3::ZERO) };
    for edit in [
        knee(180.0),
        knee(360.0),
        Edit::Bend(Vec3::X * half),
        Edit::Rotate(Vec3::Z * half),
        reach(Vec3::ZERO),
        reach(Vec3::Y * -4.0),
        Edit::MoveTo(Vec3::ZERO),
        Edit::MoveBy(Vec3::Y * -8.0),
    ] {
        let posed = rig.posed(&pose(&rig, &[edit]));
        assert!(
            posed.positions.iter().all(|position| position.is_finite())
                && posed.normals.iter().all(|normal| normal.is_normalized()),
            "{edit:?}"
        );
    }
}
