//! A whole figure on one tree of bones.

use crate::figures::figure;
use crate::support::*;
use glam::{Quat, Vec3, vec2, vec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::sync::{Arc, LazyLock};
use withy::editor::Command;
use withy::format::{self, Export, ExportOptions, pose_file, project};
use withy::mesh::Mesh;
use withy::rig::{Bone, Deformer, Edit, LimbId, Pose, PosedBones, RootPose, Skin};
use withy::scene::{Format, Stage};

const HIP: Vec3 = vec3(0.1, 0.95, 0.0);
const KNEE: Vec3 = vec3(0.13, 0.5, 0.0);
const ANKLE: Vec3 = vec3(0.16, 0.07, 0.0);
const SHOULDER: Vec3 = vec3(0.17, 1.42, 0.0);
const ELBOW: Vec3 = vec3(0.44, 1.32, 0.0);
const WRIST: Vec3 = vec3(0.7, 1.22, 0.0);
const SPINE: [Vec3; 3] = [vec3(0.0, 1.02, 0.0), vec3(0.0, 1.22, 0.0), vec3(0.0, 1.45, 0.0)];
const NECK: Vec3 = vec3(0.0, 1.5, 0.0);
const SKULL: Vec3 = vec3(0.0, 1.61, 0.0);
const ACROSS: Vec3 = vec3(-1.0, 1.0, 1.0);

/// A person with a nose, whose right foot stands `stride` ahead of the left.
fn person_mesh(stride: f32) -> Mesh {
    let mut rods = vec![
        (vec3(0.0, 1.0, 0.0), vec3(0.0, 1.36, 0.0), 0.15),
        (vec3(0.0, 1.4, 0.0), vec3(0.0, 1.65, 0.0), 0.05),
        (vec3(0.0, 1.69, 0.01), vec3(0.0, 1.73, 0.01), 0.1),
        (vec3(0.0, 1.69, 0.1), vec3(0.0, 1.68, 0.14), 0.02),
    ];
    for (side, ahead) in [(Vec3::ONE, Vec3::ZERO), (ACROSS, Vec3::Z * stride)] {
        let knee = KNEE * side + ahead / 2.0;
        rods.extend([(HIP * side, knee, 0.075), (knee, ANKLE * side + ahead, 0.055)]);
        rods.extend([(SHOULDER * side, ELBOW * side, 0.05), (ELBOW * side, WRIST * side, 0.04)]);
    }
    figure(
        0.015,
        &rods.iter().map(|&(from, to, radius)| (from.into(), to.into(), radius)).collect::<Vec<_>>(),
    )
}

fn opened(mesh: Mesh) -> Stage {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("person.obj");
    let vertices = mesh.positions.iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
    let faces = mesh.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    std::fs::write(&path, vertices.chain(faces).collect::<String>()).unwrap();
    format::open(&path).unwrap().0
}

fn limb(name: &str, joints: &[Vec3], more: &str) -> String {
    let joints: Vec<[f32; 3]> = joints.iter().map(Vec3::to_array).collect();
    format!("[[limb]]\nname = '{name}'\njoints = {joints:?}\n{more}\n")
}

/// Arms come before the spine that they hang on, and have `on_arms` among their keys.
fn limbs(on_arms: &str) -> String {
    let side = |name: &str, side: Vec3| {
        limb(&format!("arm.{name}"), &[SHOULDER, ELBOW, WRIST].map(|joint| joint * side), on_arms)
            + &limb(&format!("leg.{name}"), &[HIP, KNEE, ANKLE].map(|joint| joint * side), "")
    };
    let spine = limb("spine", &SPINE, "");
    [side("L", Vec3::ONE), side("R", ACROSS), spine, neck()].concat()
}

fn neck() -> String {
    limb("neck", &[NECK, SKULL, vec3(0.0, 1.8, 0.0)], "")
}

fn turn(limb: &str, joint: usize, axis: Vec3, degrees: f32) -> String {
    format!("[[edit]]\nlimb = '{limb}'\nop = 'turn'\njoint = {joint}\naxis = {axis}\ndegrees = {degrees}\n")
}

static BARE: LazyLock<Stage> = LazyLock::new(|| opened(person_mesh(0.0)));
static PERSON: LazyLock<Stage> = LazyLock::new(|| pose_file::apply(&BARE, 0, &limbs("")).unwrap());

pub fn person(edits: &str) -> Stage {
    pose_file::apply(&PERSON, 0, edits).unwrap()
}

pub fn crouch() -> String {
    let leg = |name: &str| turn(name, 0, Vec3::X, -85.0) + &turn(name, 1, Vec3::X, 130.0);
    let root = "[[edit]]\nop = 'root'\nby = [0, -0.45, -0.1]\naxis = [1, 0, 0]\ndegrees = 10\n";
    [
        leg("leg.L"),
        leg("leg.R"),
        turn("spine", 0, Vec3::X, 20.0),
        turn("arm.L", 1, Vec3::Y, -90.0),
        root.into(),
    ]
    .concat()
}

/// Each vertex of the first object, at rest and posed.
fn moves(stage: &Stage) -> impl Iterator<Item = (Vec3, Vec3)> {
    stage.rig(0).mesh.positions.iter().copied().zip(vertices(stage, 0).positions)
}

#[track_caller]
fn assert_turned_rigidly(stage: &Stage, is_part: impl Fn(Vec3) -> bool, pivot: Vec3, turn: Quat) {
    let misses = moves(stage)
        .filter(|&(rest, _)| is_part(rest))
        .map(|(rest, now)| now.distance(pivot + turn * (rest - pivot)));
    let worst = misses.reduce(f32::max).unwrap();
    assert!(worst < 2e-3, "{worst}");
}

fn parent_names(stage: &Stage) -> Vec<(String, String)> {
    let (object, rig) = stage.objects().next().unwrap();
    let name = |index: usize| object.limb_name(rig.limbs[index].id);
    let mut all: Vec<_> = (0..rig.limbs.len())
        .map(|index| (name(index), rig.limbs[index].parent.map(name).unwrap_or_default()))
        .collect();
    all.sort();
    all
}

#[test]
fn arms_and_neck_hang_on_the_spine_and_legs_on_the_root_whether_that_is_said_or_found() {
    let wanted = [
        ("arm.L", "spine"),
        ("arm.R", "spine"),
        ("leg.L", ""),
        ("leg.R", ""),
        ("neck", "spine"),
        ("spine", ""),
    ];
    let wanted = wanted.map(|(limb, parent)| (limb.to_string(), parent.to_string()));
    assert_eq!(parent_names(&PERSON), wanted);
    assert_eq!(parent_names(&pose_file::apply(&BARE, 0, &limbs("parent = 'spine'")).unwrap()), wanted);
}

#[test]
fn each_vertex_has_a_few_weights_that_sum_to_one() {
    let rig = PERSON.rig(0);
    assert!(rig.bones.len() == 13 && rig.flaws.is_empty() && rig.bones[Bone::ROOT as usize].limb().is_none());
    for influences in (0..rig.mesh.positions.len()).map(|vertex| rig.skin.influences_of(vertex)) {
        let sum: f32 = influences.iter().map(|influence| influence.weight()).sum();
        assert!(influences.len() <= Skin::MOST_INFLUENCES && (sum - 1.0).abs() < 1e-3, "{influences:?}");
    }
}

#[test]
fn a_knee_is_crisp_and_its_bones_straight_to_150_degrees() {
    for degrees in [60.0, 120.0, 150.0] {
        let stage = person(&turn("leg.L", 1, Vec3::X, degrees));
        let is_on_leg = |rest: Vec3| rest.x > 0.0 && rest.x < 0.3;
        // Flesh gives way in the fold, which is behind the knee.
        let is_shin = |rest: Vec3| is_on_leg(rest) && rest.y < if rest.z > 0.0 { 0.38 } else { 0.2 };
        assert_turned_rigidly(&stage, is_shin, KNEE, Quat::from_rotation_x(degrees.to_radians()));
        assert_turned_rigidly(
            &stage,
            |rest| is_on_leg(rest) && rest.y > 0.66 && rest.z > 0.0,
            KNEE,
            Quat::IDENTITY,
        );
        assert!(moves(&stage).all(|(rest, now)| rest.x > 0.0 || rest == now));
    }
}

#[test]
fn a_turned_head_keeps_its_face() {
    let stage = person(&turn("neck", 1, Vec3::Y, 60.0));
    assert_turned_rigidly(&stage, |rest| rest.y > 1.66, SKULL, Quat::from_rotation_y(60f32.to_radians()));
}

#[test]
fn a_head_that_is_marked_rigid_turns_the_whole_way() {
    let mark = "[[rigid]]\noutline = [[-0.2, 1.9, 0], [0.2, 1.9, 0], [0.2, 1.55, 0], [-0.2, 1.55, 0]]\nview = [0, 0, -1]\n";
    let stage =
        pose_file::apply(&BARE, 0, &[neck(), mark.into(), turn("neck", 0, Vec3::Y, 60.0)].concat()).unwrap();
    assert_turned_rigidly(&stage, |rest| rest.y > 1.56, NECK, Quat::from_rotation_y(60f32.to_radians()));
}

#[test]
fn a_raised_leg_leaves_the_other_and_the_chest_alone() {
    let half_rigged = limb("spine", &SPINE, "") + &limb("leg.L", &[HIP, KNEE, ANKLE], "");
    for limbs in [limbs(""), half_rigged] {
        let stage = pose_file::apply(&BARE, 0, &(limbs + &turn("leg.L", 0, Vec3::X, -90.0))).unwrap();
        let mut others = moves(&stage).filter(|(rest, _)| (rest.x < 0.0 && rest.y < 0.7) || rest.y > 1.25);
        assert!(others.all(|(rest, now)| rest == now));
    }
}

#[test]
fn a_crouch_keeps_its_volume_and_grows_no_spikes_at_any_softness() {
    for softness in [0.2, 1.0, 2.0] {
        let limbs = limbs("").replace("[[limb]]", &format!("[[limb]]\nsoftness = {softness}"));
        let stage = pose_file::apply(&BARE, 0, &(limbs + &crouch())).unwrap();
        let (rest, posed) = (&stage.rig(0).mesh, stage.world_mesh(0));
        let kept = posed.area_and_volume().1 / rest.area_and_volume().1;
        let stretch = strain(rest, &posed.positions).1;
        assert!((kept - 1.0).abs() < 0.06 && stretch < 6.0, "{softness}: {kept} {stretch}");
    }
}

#[test]
fn the_root_carries_everything_and_is_keyed_saved_and_written_to_a_pose_file() {
    let keys = "[[key]]\nseconds = 0\n[[key]]\nseconds = 2\n\
        [[key.edit]]\nop = 'root'\nby = [1, 0, 0]\naxis = [0, 1, 0]\ndegrees = 90\n";
    let stage = person(keys);
    let (pivot, turn) = (stage.rig(0).root(), Quat::from_rotation_y(45f32.to_radians()));
    let half_way = stage.at(1.0);
    assert!(
        moves(&half_way)
            .all(|(rest, now)| now.abs_diff_eq(pivot + Vec3::X * 0.5 + turn * (rest - pivot), 1e-4))
    );

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("person.withy");
    project::save(&stage, &Default::default(), &path).unwrap();
    assert!(vertices(&project::load(&path).unwrap().0.at(1.0), 0) == vertices(&half_way, 0));
    let again =
        pose_file::apply(&BARE, 0, &pose_file::to_text(&stage.scene().objects[0], stage.rig(0)).unwrap())
            .unwrap();
    assert!(gap(&vertices(&again.at(1.0), 0).positions, &vertices(&half_way, 0).positions) < 1e-4);
}

#[test]
fn the_root_is_dragged_by_its_diamond() {
    let mut hands = Hands::on(person(""));
    let from = hands.place(hands.stage().rig(0).root());
    hands.drag(&[from, from + vec2(0.0, 40.0), from + vec2(0.0, 80.0)]);
    let pose = &hands.scene().objects[0].pose;
    assert!(pose.root.shift.y < -0.1 && pose.root.shift.x.abs() < 1e-3, "{pose:?}");
    hands.press_key(Command::ResetLimb);
    assert!(hands.scene().objects[0].pose.is_rest());
}

#[test]
fn ground_and_height_go_by_the_figure_as_it_is_posed_and_turned() {
    let mut scene = person(&crouch()).scene().clone();
    scene.objects[0].placement.rotation = Quat::from_rotation_z(0.6);
    let mut hands = Hands::on(Stage::of(scene.objects.remove(0)).unwrap());
    hands.press_key(Command::Ground);
    let lowest = hands.stage().world_mesh(0).positions.iter().map(|at| at.y).fold(f32::MAX, f32::min);
    assert!(lowest.abs() < 1e-4 && hands.stage().floor().abs() < 1e-4, "{lowest}");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("small.obj");
    let options = ExportOptions { height: Some(0.08), ..ExportOptions::default() };
    Export::new(hands.stage(), Format::Obj, &options).unwrap().save(&path).unwrap();
    let bounds = format::open(&path).unwrap().0.rig(0).bounds();
    assert!((bounds.max.y - bounds.min.y - 0.08).abs() < 1e-5, "{bounds:?}");
}

#[test]
fn a_leg_is_mirrored_into_the_other_leg_even_if_that_has_stepped_forward() {
    for stride in [0.0, 0.16] {
        let stage =
            pose_file::apply(&opened(person_mesh(stride)), 0, &limb("leg.L", &[HIP, KNEE, ANKLE], ""))
                .unwrap();
        let mut hands = Hands::on(stage);
        hands.click(hands.tip_place(LIMB));
        hands.press_key(Command::MirrorLimb);
        let twin =
            hands.scene().objects[0].skeleton.named("leg.R").unwrap_or_else(|| panic!("{:?}", hands.notices));
        assert!(twin.joints[2].distance(ANKLE * ACROSS + Vec3::Z * stride) < 0.05, "{stride}: {twin:?}");
        assert!((twin.joints[1].distance(twin.joints[2]) - KNEE.distance(ANKLE)).abs() < 0.005, "{twin:?}");
    }
}

fn reached(limbs: &str, limb: &str, to: Vec3) -> Vec<Vec3> {
    let reach = format!("[[edit]]\nlimb = '{limb}'\nop = 'reach'\nto = {to}\n");
    let stage = pose_file::apply(&BARE, 0, &format!("{limbs}{reach}")).unwrap();
    let (object, rig) = stage.objects().next().unwrap();
    let index = rig.index_of(object.skeleton.named(limb).unwrap().id).unwrap();
    let bones = PosedBones::new(rig, &object.pose);
    (0..rig.limbs[index].joints.len()).map(|joint| bones.joint(rig, index, joint).0).collect()
}

#[test]
fn a_knee_that_was_clicked_a_little_askew_folds_straight_ahead() {
    let leg = limb("leg", &[HIP, KNEE + vec3(-0.008, 0.0, 0.02), ANKLE], "");
    let knee = reached(&leg, "leg", vec3(0.13, 0.6, 0.0))[1];
    assert!(knee.z > 0.3 && (knee.x - 0.12).abs() < 0.03, "{knee}");
}

#[test]
fn a_spine_with_a_hollow_back_bows_forward_when_it_is_pulled_forward() {
    let spine =
        [vec3(0.0, 1.02, 0.03), vec3(0.0, 1.17, 0.04), vec3(0.0, 1.31, 0.005), vec3(0.0, 1.45, -0.01)];
    let joints = reached(&(limb("spine", &spine, "") + &neck()), "spine", vec3(0.0, 1.28, 0.3));
    let leans: Vec<f32> = joints.windows(2).map(|bone| (bone[1] - bone[0]).angle_between(Vec3::Y)).collect();
    assert!(joints[3].distance(vec3(0.0, 1.28, 0.3)) < 1e-3 && leans.is_sorted(), "{leans:?}");
}

#[test]
fn a_limb_that_cannot_be_bound_is_named() {
    let error = pose_file::apply(
        &PERSON,
        0,
        &(limbs("") + &limb("halo", &[vec3(0.6, 0.3, 0.9), vec3(0.7, 0.3, 0.9)], "")),
    )
    .unwrap_err();
    assert!(error.to_string().contains("halo"), "{error}");
}

fn any_pose() -> impl Strategy<Value = Pose> {
    let vector = |most: f32| [-most..most, -most..most, -most..most].prop_map(Vec3::from);
    let turns = prop::collection::vec((0..6u64, 0..2usize, vector(1.4)), 0..6);
    (turns, prop::option::of((vector(3.0), vector(2.0)))).prop_map(|(turns, root)| {
        let root = root.map(|(rotation, shift)| RootPose { rotation, shift });
        let mut pose = Pose { root: root.unwrap_or_default(), ..Pose::default() };
        for (limb, joint, rotation) in turns {
            pose.apply(PERSON.rig(0), LimbId(limb), Edit::Turn { joint, rotation }).unwrap();
        }
        pose
    })
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_pose_is_the_same_whatever_came_before_it(first in any_pose(), second in any_pose()) {
        let mut deformer = Deformer::new(Arc::clone(PERSON.rig(0)));
        deformer.set_pose(&first);
        prop_assert!(*deformer.set_pose(&second) == PERSON.rig(0).posed(&second));
    }

    #[test]
    fn the_root_moves_any_pose_rigidly(pose in any_pose()) {
        let rig = PERSON.rig(0);
        let turn = Quat::from_scaled_axis(pose.root.rotation);
        let unrooted = rig.posed(&Pose { root: RootPose::default(), ..pose.clone() }).positions;
        let wanted: Vec<Vec3> = unrooted.iter().map(|&at| rig.root() + pose.root.shift + turn * (at - rig.root())).collect();
        prop_assert!(gap(&rig.posed(&pose).positions, &wanted) < 1e-4);
    }

    #[test]
    fn skin_stays_near_its_bones(pose in any_pose()) {
        let (rig, bones) = (PERSON.rig(0), PosedBones::new(PERSON.rig(0), &pose));
        let joints: Vec<Vec3> = (0..18).map(|nth| bones.joint(rig, nth / 3, nth % 3).0).collect();
        let is_near = |at: &Vec3| joints.iter().any(|joint| joint.distance(*at) < 0.27);
        prop_assert!(rig.posed(&pose).positions.iter().all(is_near));
    }
}
