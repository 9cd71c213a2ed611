//! Posing a whole figure: planted feet, pins, limits, contact, fists, and poses that fit any figure.

use crate::support::*;
use glam::{Quat, Vec2, Vec3, vec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::sync::{Arc, LazyLock};
use withy::editor::Command;
use withy::format::pose_file::{self, ready};
use withy::rig::{Grasp, LimbId, Pin, Pose, PosedBones, Puppet, Rig, Rules};
use withy::scene::{Object, Stage};

struct Figure(Stage);

static PERSON: LazyLock<Figure> = LazyLock::new(|| Figure(withy::format::person().unwrap()));
/// The creature with the limbs that are found in it. It faces +X.
static BEAST: LazyLock<Figure> = LazyLock::new(|| Figure::found(bare("creature")));

const LOOSE: Rules = Rules { planted_feet: true, limits: true, contact: false };

impl Figure {
    fn found(stage: Stage) -> Self {
        let mut scene = stage.scene().clone();
        let hints = scene.objects[0].hints();
        scene.objects[0].find_limbs(stage.rig(0), &hints).unwrap();
        Self(stage.rebuilt(scene).unwrap())
    }

    fn object(&self) -> &Object {
        &self.0.scene().objects[0]
    }

    fn rig(&self) -> &Arc<Rig> {
        self.0.rig(0)
    }

    fn puppet(&self) -> Puppet<'_> {
        self.object().puppet(self.rig())
    }

    fn id(&self, name: &str) -> LimbId {
        self.object().limb_named(name).unwrap()
    }

    fn joints(&self, pose: &Pose, name: &str) -> Vec<Vec3> {
        let index = self.rig().index_of(self.id(name)).unwrap();
        let bones = PosedBones::new(self.rig(), pose);
        (0..self.rig().limbs[index].joints.len())
            .map(|joint| bones.joint(self.rig(), index, joint).0)
            .collect()
    }

    /// Drags through each of `stops` in ten moves, as a pointer would.
    fn drag(&self, pose: &Pose, grasp: Grasp, stops: &[Vec3], rules: Rules, pins: &[Pin]) -> Pose {
        let puppet = self.puppet();
        let mut tug = puppet.grasp(pose, grasp, rules, pins).unwrap();
        let way = [&[tug.origin()], stops].concat();
        let moves =
            way.windows(2).flat_map(|leg| (1..=10).map(|step| leg[0].lerp(leg[1], step as f32 / 10.0)));
        moves.fold(pose.clone(), |_, target| tug.to(&puppet, target))
    }

    fn pull(&self, pose: &Pose, name: &str, joint: usize, to: Vec3, rules: Rules) -> Pose {
        self.drag(pose, Grasp::Joint(self.id(name), joint), &[to], rules, &[])
    }

    fn ready(&self, name: &str) -> Pose {
        ready::pose(name, self.object(), self.rig()).unwrap()
    }

    fn lowest(&self, pose: &Pose) -> f32 {
        self.rig().posed(pose).positions.iter().map(|position| position.y).fold(f32::MAX, f32::min)
    }

    /// The rotation vector from each bone of a limb to the next.
    fn bends(&self, pose: &Pose, name: &str) -> Vec<Vec3> {
        let bend = |three: &[Vec3]| {
            let [before, after] = [three[1] - three[0], three[2] - three[1]];
            before.cross(after).normalize_or_zero() * before.angle_between(after)
        };
        self.joints(pose, name).windows(3).map(bend).collect()
    }
}

fn rest() -> Pose {
    Pose::default()
}

#[test]
fn feet_stay_planted_and_flat_wherever_the_pelvis_is_dragged() {
    let man = &*PERSON;
    for by in [vec3(0.0, -0.35, -0.1), vec3(0.2, -0.15, 0.0), vec3(0.0, 2.0, 0.0), vec3(3.0, 0.0, 3.0)] {
        let pose = man.drag(&rest(), Grasp::Root, &[man.rig().root() + by], Rules::default(), &[]);
        for leg in ["leg.L", "leg.R"] {
            let slip = gap(&man.joints(&pose, leg)[2..], &man.joints(&rest(), leg)[2..]);
            assert!(slip < 0.002, "{by}: {slip}");
        }
        if by.length() < 0.5 {
            // With contact, his thighs meet before he has leant all the way.
            let shift = man.drag(&rest(), Grasp::Root, &[man.rig().root() + by], LOOSE, &[]).root.shift;
            assert!(shift.distance(by) < 0.005, "{by}: {shift}");
            assert!(man.joints(&pose, "leg.L")[1].z > 0.1, "the knee goes forward");
        }
    }
    let free = Rules { planted_feet: false, ..Rules::default() };
    let jump = man.drag(&rest(), Grasp::Root, &[man.rig().root() + Vec3::Y], free, &[]);
    assert!(jump.root.shift.distance(Vec3::Y) < 1e-5);
    assert!(jump.limbs.is_empty());
}

#[test]
fn a_hand_past_its_reach_brings_the_spine_and_one_within_it_does_not() {
    let man = &*PERSON;
    let near = vec3(0.3, 1.3, 0.4);
    let pose = man.pull(&rest(), "arm.L", 3, near, Rules::default());
    assert!(man.joints(&pose, "arm.L")[3].distance(near) < 0.002);
    assert_eq!(pose.limbs.keys().collect::<Vec<_>>(), [&man.id("arm.L")]);

    let far = vec3(0.15, 1.3, 0.8);
    let pose = man.pull(&rest(), "arm.L", 3, far, Rules::default());
    assert!(man.joints(&pose, "arm.L")[3].distance(far) < 0.02, "{}", man.joints(&pose, "arm.L")[3]);
    assert!(man.joints(&pose, "arm.L")[0].z > 0.1);
    assert_eq!(man.joints(&pose, "leg.L"), man.joints(&rest(), "leg.L"));
}

#[test]
fn a_knee_folds_only_backward_and_only_so_far_unless_limits_are_lifted() {
    let man = &*PERSON;
    let hip = man.joints(&rest(), "leg.L")[0];
    for to in [vec3(0.0, -0.5, 0.4), vec3(0.0, -0.5, -0.4), vec3(0.0, -0.6, 0.0), vec3(0.0, -0.02, -0.02)] {
        let knee = man.bends(&man.pull(&rest(), "leg.L", 2, hip + to, LOOSE), "leg.L")[0];
        assert!(knee.x > 0.5, "{to}: {knee}");
        assert!(knee.length() < 2.7, "{to}: {knee}");
    }
    let lifted = man.pull(&rest(), "leg.L", 2, hip + vec3(0.0, -0.08, 0.0), Rules { limits: false, ..LOOSE });
    assert!(man.bends(&lifted, "leg.L")[0].length() > 2.8);
    let backward = man.puppet().within_limits(&rest(), man.id("leg.L"), 1, -Vec3::X);
    assert!(backward.length() < 0.2, "{backward}");
}

#[test]
fn a_limb_stops_at_the_body_and_the_floor_and_slides_along_them() {
    let man = &*PERSON;
    let in_front = man.pull(&rest(), "arm.L", 3, vec3(0.05, 1.2, 0.35), Rules::default());
    let hand = Grasp::Joint(man.id("arm.L"), 3);
    let knuckles =
        |stops: &[Vec3], rules| man.joints(&man.drag(&in_front, hand, stops, rules, &[]), "arm.L")[3];
    let in_belly = vec3(0.05, 1.15, 0.0);
    assert!(knuckles(&[in_belly], LOOSE).distance(in_belly) < 0.02);
    let stopped = knuckles(&[in_belly], Rules::default());
    assert!((0.09..0.2).contains(&stopped.with_y(0.0).length()), "{stopped}");
    let slid = knuckles(&[in_belly, in_belly + Vec3::Y * 0.15], Rules::default());
    assert!(slid.y > stopped.y + 0.1, "{stopped} {slid}");
    assert!(slid.with_y(0.0).length() > 0.09, "{slid}");

    let crouch = man.ready("crouch");
    let under = man.joints(&crouch, "leg.L")[2] + vec3(0.1, -0.3, 0.2);
    let pressed = man.pull(&crouch, "leg.L", 2, under, Rules::default());
    assert!(man.lowest(&pressed) > -0.01, "{}", man.lowest(&pressed));
    let aside = (man.joints(&pressed, "leg.L")[2] - under).with_y(0.0);
    assert!(aside.length() < 0.01, "{aside}");
    assert!(man.lowest(&man.pull(&crouch, "leg.L", 2, under, LOOSE)) < -0.1);
}

#[test]
fn a_drag_in_the_side_view_throws_nothing_sideways() {
    let man = &*PERSON;
    let standing = man.ready("stand");
    for (name, joint, by) in [
        ("leg.L", 1, vec3(0.0, 0.2, 0.33)),
        ("leg.L", 1, vec3(0.0, 0.3, 0.1)),
        ("leg.R", 1, vec3(0.0, 0.55, 0.4)),
        ("leg.R", 3, vec3(0.0, 0.1, -0.3)),
        ("spine", 4, vec3(0.0, -0.1, 0.15)),
        ("neck", 2, vec3(0.0, -0.12, 0.05)),
    ] {
        let before = man.joints(&standing, name);
        let after = man.joints(&man.pull(&standing, name, joint, before[joint] + by, Rules::default()), name);
        let sideways =
            before.iter().zip(&after).map(|(before, after)| (before.x - after.x).abs()).fold(0.0, f32::max);
        assert!(sideways < 0.04, "{name} {joint}: {sideways}");
        if (name, joint) == ("leg.L", 1) {
            assert!((after[2] - after[1]).angle_between(-Vec3::Y) < 0.4, "the shin hangs: {after:?}");
        }
    }
}

#[test]
fn an_arm_comes_all_the_way_down_to_the_side() {
    let man = &*PERSON;
    let by_the_thigh = vec3(0.27, 0.82, 0.02);
    let lowered = man.pull(&rest(), "arm.L", 3, by_the_thigh, Rules::default());
    assert!(man.joints(&lowered, "arm.L")[3].distance(by_the_thigh) < 0.01);
    assert!(man.joints(&man.ready("stand"), "arm.L")[3].x < 0.3);
}

#[test]
fn an_animal_rears_by_its_chest_with_its_hind_feet_flat() {
    let beast = &*BEAST;
    let chest = beast.joints(&rest(), "spine")[4];
    let pose = beast.pull(&rest(), "spine", 4, chest + vec3(-0.25, 0.5, 0.0), Rules::default());
    assert!(
        beast.joints(&pose, "spine")[4].y > chest.y + 0.4,
        "{chest} {:?} {:?}",
        beast.joints(&pose, "spine"),
        pose.root
    );
    assert!(beast.joints(&pose, "foreleg.L")[4].y > 0.25);
    assert!(gap(&beast.joints(&pose, "hindleg.R")[3..], &beast.joints(&rest(), "hindleg.R")[3..]) < 0.003);
}

#[test]
fn a_fist_brings_every_fingertip_to_the_palm() {
    let man = &*PERSON;
    let mut pose = rest();
    man.puppet().clench(&mut pose, man.id("arm.R"), 1.0);
    let [wrist, knuckles] = [2, 3].map(|joint| man.joints(&pose, "arm.R")[joint]);
    let palm = wrist.lerp(knuckles, 0.7);
    for finger in ["index.R", "middle.R", "ring.R", "little.R", "thumb.R"] {
        let tip = man.joints(&pose, finger)[3];
        assert!(
            tip.distance(palm) < if finger == "thumb.R" { 0.075 } else { 0.055 },
            "{finger}: {}",
            tip.distance(palm)
        );
        assert!((tip - palm).dot(vec3(0.5, -0.85, 0.0)) > 0.0, "{finger} is on the back of the hand");
    }
    assert_eq!(man.puppet().clenched(&pose, man.id("arm.L")), 0.0);
    man.puppet().clench(&mut pose, man.id("arm.R"), 0.4);
    assert!((man.puppet().clenched(&pose, man.id("arm.R")) - 0.4).abs() < 1e-3);
}

#[test]
fn every_ready_pose_stands_on_the_floor() {
    let creature = Figure(withy::format::creature().unwrap());
    for figure in [&*PERSON, &*BEAST, &creature] {
        let names = ready::names(figure.object().skeleton.body.unwrap().kind);
        assert_eq!(names.len(), 6);
        for name in names {
            let clearance = figure.puppet().clearance(&figure.ready(name)).unwrap();
            assert!(clearance.abs() < 0.02, "{} {name}: {clearance}", figure.object().name);
        }
    }
}

#[test]
fn a_pose_for_any_figure_fits_one_that_rests_and_lies_otherwise() {
    let man = &*PERSON;
    let running = Object { pose: man.ready("run"), ..man.object().clone() };
    let text = pose_file::to_text_for_any(&running, man.rig()).unwrap();
    let again = pose_file::apply(&man.0, 0, &text).unwrap();
    assert!(gap(&vertices(&again, 0).positions, &man.rig().posed(&running.pose).positions) < 1e-3);

    // The other is in a T, Z up, and in millimetres.
    let raised = |name: &str, degrees: i32| {
        format!("[[edit]]\nlimb = '{name}'\nop = 'turn'\njoint = 0\naxis = [0, 0, 1]\ndegrees = {degrees}\n")
    };
    let mut scene =
        pose_file::apply(&man.0, 0, &(raised("arm.L", 30) + &raised("arm.R", -30))).unwrap().scene().clone();
    let turn = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    scene.objects[0].placement.rotation = turn;
    scene.objects[0].placement.scale = 18.0;
    let folder = tempfile::tempdir().unwrap();
    save(&man.0.rebuilt(scene).unwrap(), &folder.path().join("other.ply"));
    let other = Figure::found(withy::format::open(&folder.path().join("other.ply")).unwrap().0);
    let pose = pose_file::apply(&other.0, 0, &text).unwrap().scene().objects[0].pose.clone();
    for name in ["arm.L", "arm.R", "leg.L", "leg.R"] {
        let [own, theirs] = [man.joints(&running.pose, name), other.joints(&pose, name)];
        for bone in 0..2 {
            let angle = (turn * (own[bone + 1] - own[bone])).angle_between(theirs[bone + 1] - theirs[bone]);
            assert!(angle.to_degrees() < 12.0, "{name} {bone}: {}", angle.to_degrees());
        }
    }
    assert!(other.puppet().clenched(&pose, other.id("arm.L")) > 0.99);
}

#[test]
fn flipping_mirrors_the_figure_and_twice_changes_nothing() {
    let man = &*PERSON;
    let run = man.ready("run");
    let flipped = man.puppet().flipped(&run).unwrap();
    for [own, twin] in [["arm.L", "arm.R"], ["leg.R", "leg.L"], ["neck", "neck"]] {
        let mirrored: Vec<Vec3> =
            man.joints(&run, twin).iter().map(|joint| joint * vec3(-1.0, 1.0, 1.0)).collect();
        assert!(gap(&man.joints(&flipped, own), &mirrored) < 1e-3, "{own}");
    }
    let back = man.puppet().flipped(&flipped).unwrap();
    assert!(gap(&man.rig().posed(&back).positions, &man.rig().posed(&run).positions) < 1e-4);
}

#[test]
fn a_double_click_pins_a_joint_which_holds_and_is_saved() {
    let mut hands = Hands::on(PERSON.0.clone());
    let arm = PERSON.id("arm.L");
    let wrist = hands.joint_place(arm, 2).unwrap();
    hands.click(wrist);
    hands.double_click(wrist);
    let pelvis = hands.joint_place(PERSON.id("spine"), 0).unwrap();
    hands.drag(&[pelvis, pelvis + Vec2::new(10.0, 30.0), pelvis + Vec2::new(20.0, 60.0)]);
    assert!(hands.selected_object().unwrap().pose.root.shift.y < -0.1);
    assert!(hands.joint_place(arm, 2).unwrap().distance(wrist) < 0.5);

    let folder = tempfile::tempdir().unwrap();
    hands.press_key(Command::MirrorPose);
    hands.save_project(folder.path().join("pinned.withy"));
    hands.settle();
    let opened = withy::format::open(&folder.path().join("pinned.withy")).unwrap().0;
    assert_eq!(opened.scene().objects[0].pins, [Pin { limb: PERSON.id("arm.R"), joint: 2 }].into());
    assert_eq!(opened.scene().objects[0].skeleton, PERSON.object().skeleton);
}

fn vector(most: f32) -> impl Strategy<Value = Vec3> {
    [-most..most, -most..most, -most..most].prop_map(Vec3::from)
}

/// Any joint of a figure that is not a finger's.
fn joint_of(figure: &Figure, choice: prop::sample::Index) -> Pin {
    let limbs = figure
        .rig()
        .limbs
        .iter()
        .filter(|limb| figure.puppet().role(limb.id).is_none_or(|role| !role.is_digit()));
    let all: Vec<Pin> =
        limbs.flat_map(|limb| (0..limb.joints.len()).map(|joint| Pin { limb: limb.id, joint })).collect();
    *choice.get(&all)
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn pins_hold_and_bones_keep_their_lengths(
        is_person: bool,
        start in prop::sample::select(vec!["stand", "crouch", "run"]),
        grasped: prop::sample::Index,
        pinned: [prop::sample::Index; 2],
        by in vector(1.2),
        contact: bool,
    ) {
        let figure = if is_person { &*PERSON } else { &*BEAST };
        let place = |pose: &Pose, pin: Pin| figure.puppet().joint_place(pose, pin.limb, pin.joint).unwrap();
        let (start, grasped) = (figure.ready(start), joint_of(figure, grasped));
        let pins: Vec<Pin> = pinned.map(|choice| joint_of(figure, choice)).into_iter().filter(|&pin| pin != grasped).collect();
        let rules = Rules { contact, ..Rules::default() };
        let pose = figure.drag(&start, Grasp::Joint(grasped.limb, grasped.joint), &[place(&start, grasped) + by], rules, &pins);
        let size = figure.rig().bounds().size();
        for &pin in &pins {
            let slip = place(&pose, pin).distance(place(&start, pin)) / size;
            prop_assert!(slip < 1e-3, "{pin:?} slips by {slip} as {grasped:?} is dragged");
        }
        for limb in &figure.object().skeleton.limbs {
            for (posed, rest) in figure.joints(&pose, &limb.name).windows(2).zip(limb.joints.windows(2)) {
                prop_assert!((posed[0].distance(posed[1]) - rest[0].distance(rest[1])).abs() < 1e-5 * size);
            }
        }
    }

    #[test]
    fn no_target_gives_nan(grasped: prop::sample::Index, target in prop::array::uniform3(prop::num::f32::ANY), is_on_root: bool) {
        let grasped = joint_of(&PERSON, grasped);
        let puppet = PERSON.puppet();
        let target = if is_on_root { puppet.joint_place(&rest(), grasped.limb, 0).unwrap() } else { target.into() };
        let pose = puppet.grasp(&rest(), Grasp::Joint(grasped.limb, grasped.joint), Rules::default(), &[]).unwrap().to(&puppet, target);
        prop_assert!(PERSON.object().skeleton.limbs.iter().flat_map(|limb| PERSON.joints(&pose, &limb.name)).all(|joint| joint.is_finite()));
    }

    #[test]
    fn a_tail_never_zigzags(stops in [vector(0.8), vector(0.8)]) {
        let tail = BEAST.id("tail");
        let tip = BEAST.joints(&rest(), "tail")[5];
        let pose = BEAST.drag(&rest(), Grasp::Joint(tail, 5), &stops.map(|stop| tip + stop), LOOSE, &[]);
        let turns: Vec<Vec3> = (0..5).map(|joint| pose.limb(tail).turn_vector(joint)).collect();
        for three in turns.windows(3) {
            prop_assert!(three[1].distance(three[0].midpoint(three[2])) < 0.25, "{turns:?}");
        }
    }
}
