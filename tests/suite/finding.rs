//! Finding every limb with no clicks.

use crate::menagerie;
use crate::properties::soup;
use crate::support::*;
use glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::sync::{Arc, LazyLock};
use withy::editor::{Command, Correction, Level, Selection, Tool};
use withy::format::pose_file;
use withy::mesh::{Mesh, Surface, shapes};
use withy::rig::{BodyKind, Grasp, Hints, Pose, Rig, Rules, Skeleton, find_limbs};

fn mesh_of(name: &str) -> Mesh {
    Mesh::clone(&bare(name).rig(0).mesh)
}

fn find(mesh: Mesh) -> withy::Result<Skeleton> {
    find_limbs(&Surface::new(Arc::new(mesh)), &Hints::default())
}

fn names(skeleton: &Skeleton) -> String {
    skeleton.limbs.iter().map(|limb| limb.name.as_str()).collect::<Vec<_>>().join(" ")
}

fn joints<'a>(skeleton: &'a Skeleton, name: &str) -> &'a [Vec3] {
    &skeleton.named(name).unwrap_or_else(|| panic!("no {name} among {}", names(skeleton))).joints
}

static FOUND: LazyLock<[(Mesh, Skeleton); 2]> =
    LazyLock::new(|| ["person", "creature"].map(mesh_of).map(|mesh| (mesh.clone(), find(mesh).unwrap())));

#[test]
fn a_person_has_joints_where_he_was_sculpted_with_them() {
    let person = &FOUND[0].1;
    let hand = |side: &str| {
        ["thumb", "index", "middle", "ring", "little"].map(|name| format!("{name}.{side}")).join(" ")
    };
    assert_eq!(names(person), format!("spine neck arm.L arm.R {} {} leg.L leg.R", hand("L"), hand("R")));
    for (name, joint, sculpted) in [
        ("arm.L", 0, vec3(0.17, 1.405, -0.015)),
        ("arm.L", 1, vec3(0.403, 1.259, -0.029)),
        ("arm.R", 2, vec3(-0.619, 1.124, -0.003)),
        ("leg.L", 0, vec3(0.085, 0.93, 0.0)),
        ("leg.R", 1, vec3(-0.11, 0.5, 0.024)),
        ("leg.L", 2, vec3(0.12, 0.08, -0.018)),
    ] {
        let found = joints(person, name)[joint];
        assert!(found.distance(sculpted) < 0.05, "{name} {joint}: {found}");
    }
    assert!(person.limbs.iter().all(|limb| person.exact_twin_of(limb.id).is_some()));
}

#[test]
fn each_kind_of_body_is_told_and_named() {
    let legs = "leg1.L leg1.R leg2.L leg2.R leg3.L leg3.R leg4.L leg4.R";
    for (mesh, kind, forward, limbs) in [
        (
            mesh_of("creature"),
            BodyKind::FourLegs,
            Vec3::X,
            "spine neck foreleg.L foreleg.R hindleg.L hindleg.R tail",
        ),
        (mesh_of("hand"), BodyKind::Hand, Vec3::Z, "arm thumb index middle ring little"),
        (menagerie::eagle(), BodyKind::TwoLegs, Vec3::Z, "spine neck leg.L leg.R tail wing.L wing.R"),
        (menagerie::spider(), BodyKind::ManyLegs, Vec3::Z, &format!("spine neck {legs} tail")),
        (menagerie::snake(), BodyKind::NoLegs, Vec3::Z, "spine neck tail"),
        (menagerie::fish(), BodyKind::NoLegs, Vec3::Z, "spine neck tail fin.L fin.R"),
    ] {
        let skeleton = find(mesh.clone()).unwrap_or_else(|error| panic!("{limbs}: {error}"));
        let body = skeleton.body.unwrap();
        assert_eq!((body.kind, names(&skeleton).as_str()), (kind, limbs));
        assert!(body.up.y > 0.95, "{limbs}: {body:?}");
        assert!(body.forward.dot(forward) > 0.9, "{limbs}: {body:?}");
        assert!(Rig::new(Arc::new(mesh)).bind(&skeleton).unwrap().is_sound());
    }
}

#[test]
fn what_has_no_limbs_is_refused_plainly() {
    let ring: Vec<Vec3> = (0..=64)
        .map(|step| Quat::from_rotation_y(step as f32 / 64.0 * std::f32::consts::TAU) * Vec3::X)
        .collect();
    let flat = Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]]);
    let point = Mesh::new(vec![Vec3::ONE; 3], vec![[0, 1, 2]]);
    let cube = shapes::cuboid(Vec3::ZERO, Vec3::ONE);
    for (nth, mesh) in
        [cube, mesh_of("screwdriver"), tube(), shapes::tube(&ring, 0.2, 12), menagerie::table(), flat, point]
            .into_iter()
            .enumerate()
    {
        let found = find(mesh).map(|skeleton| names(&skeleton)).map_err(|error| error.to_string());
        assert!(
            found.as_ref().is_err_and(|error| error.starts_with("no limbs were found")),
            "{nth}: {found:?}"
        );
    }
}

#[test]
fn a_staff_is_no_arm_and_a_base_stays_put() {
    let mesh = menagerie::miniature();
    let skeleton = find(mesh.clone()).unwrap();
    assert_eq!(skeleton.body.unwrap().kind, BodyKind::Person);
    let hand = joints(&skeleton, "arm.L")[3];
    assert!(joints(&skeleton, "held.L")[1].distance(vec3(0.6, 0.9, 0.25)) < 0.1);
    assert!(hand.distance(vec3(0.45, -0.13, 0.08)) < 0.15, "{hand}");

    let rig = Arc::new(Rig::new(Arc::new(mesh.clone())).bind(&skeleton).unwrap());
    let puppet = withy::rig::Puppet::new(&rig, &skeleton, Vec3::Y);
    let mut tug = puppet.grasp(&Pose::default(), Grasp::Root, Rules::default(), &[]).unwrap();
    let posed = rig.posed(&tug.to(&puppet, tug.origin() + vec3(0.05, -0.25, -0.1))).positions;
    let moved_below = |height: f32| {
        let low = mesh.positions.iter().zip(&posed).filter(|(rest, _)| rest.y < height);
        low.map(|(rest, posed)| rest.distance(*posed)).fold(0.0, f32::max)
    };
    assert_eq!(moved_below(menagerie::BASE_TOP - 0.01), 0.0);
    assert!(moved_below(menagerie::BASE_TOP + 0.03) < 0.03, "{}", moved_below(menagerie::BASE_TOP + 0.03));
    assert!(moved_below(0.0) > 0.2);
}

#[test]
fn a_loose_sword_and_a_stride_do_not_mislead() {
    let mut stage = withy::format::person().unwrap();
    let pose = pose_file::ready::pose("walk", &stage.scene().objects[0], stage.rig(0)).unwrap();
    stage = stage.reposed(0.0, |_| pose.clone());
    let walking = find(stage.world_mesh(0)).unwrap();
    assert_eq!(walking.body.unwrap().kind, BodyKind::Person);
    assert!(joints(&walking, "leg.L")[2].z > 0.15, "{:?}", joints(&walking, "leg.L"));
    assert!(joints(&walking, "leg.R")[2].z < -0.15, "{:?}", joints(&walking, "leg.R"));

    let mut armed = FOUND[0].0.clone();
    let sword = shapes::tube(&[vec3(0.68, 1.07, 0.0), vec3(1.0, 0.87, 0.0), vec3(1.4, 0.62, 0.0)], 0.02, 8);
    let first = armed.positions.len() as u32;
    armed.triangles.extend(sword.triangles.iter().map(|triangle| triangle.map(|vertex| vertex + first)));
    armed.positions.extend(sword.positions);
    let armed = find(Mesh::new(armed.positions, armed.triangles)).unwrap();
    assert!(gap(joints(&armed, "arm.L"), joints(&FOUND[0].1, "arm.L")) < 0.05);
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_rig_does_not_depend_on_scale_offset_quarter_turns_or_vertex_order(
        figure in 0..2usize,
        power in -3f32..4.0,
        offset in [-3f32..3.0, -3f32..3.0, -3f32..3.0],
        quarters in [0..4u8, 0..4u8, 0..4u8],
        is_soup: bool,
    ) {
        let (mesh, expected) = &FOUND[figure];
        let turn = |axis: usize| Quat::from_axis_angle(Vec3::AXES[axis], f32::from(quarters[axis]) * std::f32::consts::FRAC_PI_2);
        let scale = 10f32.powf(power);
        let placed = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn(0) * turn(1) * turn(2), Vec3::from(offset) * scale);
        let mut mesh = if is_soup { soup(mesh).0 } else { mesh.clone() };
        mesh.positions.iter_mut().for_each(|position| *position = placed.transform_point3(*position));
        let found = find(mesh).unwrap();
        prop_assert_eq!(names(&found), names(expected));
        let size = FOUND[figure].0.bounds().size();
        for (own, expected) in found.limbs.iter().zip(&expected.limbs) {
            let back: Vec<Vec3> = own.joints.iter().map(|&joint| placed.inverse().transform_point3(joint)).collect();
            prop_assert!(gap(&back, &expected.joints) < 0.01 * size, "{}: {}", own.name, gap(&back, &expected.joints) / size);
        }
    }
}

#[test]
fn one_click_corrects_the_facing_or_the_kind_and_one_undoes_it() {
    let mut hands = Hands::on(bare("creature"));
    hands.press_key(Command::FindLimbs);
    let found = hands.scene().clone();
    let head = |hands: &Hands| *joints(&hands.selected_object().unwrap().skeleton, "neck").last().unwrap();
    assert!(head(&hands).x > 0.9);

    hands.find_limbs(Some(Correction::Facing(Vec3::NEG_X)));
    hands.settle();
    assert!(head(&hands).x < -0.9);
    hands.press_key(Command::Undo);
    assert!(*hands.scene() == found);

    hands.find_limbs(Some(Correction::Kind(BodyKind::TwoLegs)));
    hands.settle();
    assert!(names(&hands.selected_object().unwrap().skeleton).contains("leg.L leg.R arm.L arm.R"));

    hands.find_limbs(Some(Correction::Facing(Vec3::NEG_X)));
    hands.settle();
    hands.find_limbs(Some(Correction::Kind(BodyKind::FourLegs)));
    hands.settle();
    assert!(head(&hands).x < -0.9, "a later correction keeps an earlier one");

    let mut hands = Hands::on(bare("screwdriver"));
    hands.press_key(Command::FindLimbs);
    assert_eq!(hands.notices[0].level, Level::Warning);
    assert!(!hands.can(Command::Undo));
}

#[test]
fn a_joint_that_is_moved_inserted_or_deleted_is_mirrored() {
    let mut hands = Hands::on(withy::format::person().unwrap());
    let skeleton = |hands: &Hands| hands.selected_object().unwrap().skeleton.clone();
    let left = skeleton(&hands).named("leg.L").unwrap().id;
    let before = joints(&skeleton(&hands), "leg.R").to_vec();
    hands.press_key(Command::Use(Tool::EditJoints));
    let knee = hands.joint_place(left, 1).unwrap();
    hands.drag(&[knee, knee + Vec2::new(0.0, -20.0)]);
    assert!(joints(&skeleton(&hands), "leg.R")[1].y > before[1].y + 0.03);

    hands.click(hands.joint_place(left, 1).unwrap().midpoint(hands.joint_place(left, 2).unwrap()));
    assert_eq!(joints(&skeleton(&hands), "leg.R").len(), 5);
    hands.press_key(Command::Delete);
    assert_eq!(joints(&skeleton(&hands), "leg.R").len(), 4);

    hands.mirrors_edits = false;
    let object = hands.selection.object;
    hands.select(Selection { object, limb: Some(left), joint: None });
    hands.change_limb(|limb| limb.joints[2].y += 0.05);
    assert_eq!(joints(&skeleton(&hands), "leg.R")[2], before[2]);
}

#[test]
fn the_command_line_rigs_poses_and_writes_pose_files() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["person.ply", "creature.ply", "screwdriver.ply"] {
        std::fs::copy(model_path(name), folder.path().join(name)).unwrap();
    }
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    for words in [
        "person.ply --auto-rig -o rig.toml",
        "person.ply --auto-rig --pose run --flip --any-figure -o run.toml",
        "person.ply --auto-rig --pose run.toml -o run.withy",
        "creature.ply --auto-rig --kind four-legs --facing -x -o back.toml",
    ] {
        let run = withy(folder.path(), words);
        assert!(run.status.success(), "{words}: {run:?}");
    }
    assert!(read("rig.toml").contains("name = \"arm.L\""));
    assert!(!read("run.toml").contains("joints"));
    assert!(read("back.toml").contains("forward = [-1.0, 0.0, 0.0]"));
    assert!(
        String::from_utf8_lossy(&withy(folder.path(), "info run.withy --json").stdout).contains("\"leg.R\"")
    );
    for (words, cause) in [
        ("screwdriver.ply --auto-rig -o out.toml", "screwdriver.ply: no limbs were found"),
        ("creature.ply --auto-rig --pose run.toml -o out.ply", "its edits are for a person"),
        ("person.ply --pose run -o out.ply", "find its limbs first"),
        ("person.ply --auto-rig --pose rear -o out.ply", "has no pose \"rear\""),
        ("person.ply --auto-rig --flip -o out.ply", "no pose to flip"),
        ("person.ply --auto-rig --pose rig.toml -o out.ply", "has limbs of its own"),
    ] {
        let run = withy(folder.path(), words);
        assert_eq!(run.status.code(), Some(1), "{words}");
        assert!(String::from_utf8_lossy(&run.stderr).contains(cause), "{words}: {run:?}");
    }
}
