//! Gaits that are worked out from a rig, and the footing that they share with fitted motions.

use crate::desk::Desk;
use crate::support::*;
use glam::Vec3;
use proptest::prelude::*;
use std::sync::{Arc, LazyLock};
use withy::format;
use withy::mesh::Mesh;
use withy::motion::{Animation, Gait, Pace};
use withy::scene::{Format, Stage};

/// A mesh with the limbs that are found in it.
pub fn found(mesh: Mesh) -> Stage {
    let corners = mesh.positions.iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
    let faces = mesh.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    let model = format::parse(corners.chain(faces).collect::<String>().into(), Format::Obj, "a.obj".as_ref());
    let stage = Stage::of(model.unwrap()).unwrap();
    changed(&stage, |object| object.find_limbs(stage.rig(0), &object.hints()).unwrap())
}

static FIGURES: LazyLock<[Stage; 5]> = LazyLock::new(|| {
    let sculpted = [crate::menagerie::spider(), crate::menagerie::eagle()].map(found);
    let [spider, eagle] = sculpted;
    [format::person().unwrap(), format::creature().unwrap(), walker(), spider, eagle]
});

/// What the feet do in a clip that travels. Lengths are shares of a leg's.
#[derive(Debug, Default)]
pub struct Footing {
    pub slide: f32,
    pub sink: f32,
    /// The share of the time that a foot is on the floor.
    pub down: f32,
}

/// A foot slides by as much as its lowest skin moves, added up while that touches the floor.
pub fn footing(stage: &Stage, clip: &Animation) -> Footing {
    const STEPS: usize = 100;
    const TOUCHING: f32 = 0.003;
    let (rig, object) = (stage.rig(0), first(stage));
    let leg_length = object.puppet(rig).leg_length();
    let floor = rig.bounds().min.y;
    let frames: Vec<Vec<Vec3>> = (0..=STEPS)
        .map(|step| rig.posed(&clip.sample(clip.duration() * step as f32 / STEPS as f32).unwrap()).positions)
        .collect();
    let is_leg =
        |&index: &usize| object.skeleton.role_of(rig.limbs[index].id).is_some_and(|role| role.is_leg());
    let legs: Vec<usize> = (0..rig.limbs.len()).filter(is_leg).collect();
    let mut footing = Footing::default();
    for &leg in &legs {
        let skin: Vec<usize> =
            (0..rig.mesh.positions.len()).filter(|&vertex| rig.limb_at(vertex as u32) == Some(leg)).collect();
        let mut slid = Vec3::ZERO;
        for pair in frames.windows(2) {
            let height = |&vertex: &usize| (pair[0][vertex].y.max(pair[1][vertex].y) - floor) / leg_length;
            let lowest = *skin.iter().min_by(|a, b| height(a).total_cmp(&height(b))).unwrap();
            let is_down = height(&lowest) < TOUCHING;
            slid = if is_down {
                slid + (pair[1][lowest] - pair[0][lowest]).with_y(0.0) / leg_length
            } else {
                Vec3::ZERO
            };
            footing.slide = footing.slide.max(slid.length());
            footing.sink = footing.sink.max(-height(&lowest));
            footing.down += f32::from(is_down) / (STEPS * legs.len()) as f32;
        }
    }
    footing
}

fn travelling(stage: &Stage, gait: Gait) -> Animation {
    let mut clip = first(stage).gait(stage.rig(0), gait).unwrap();
    clip.set_travels(true);
    clip
}

#[test]
fn planted_feet_neither_slide_nor_sink_on_any_number_of_legs() {
    for (nth, stage) in FIGURES.iter().enumerate() {
        for (pace, down) in [(Pace::Idle, 0.99..1.01), (Pace::Walk, 0.5..0.72), (Pace::Run, 0.2..0.55)] {
            let footing = footing(stage, &travelling(stage, Gait::new(pace)));
            assert!(footing.slide.max(footing.sink) < 0.01, "figure {nth}, {pace:?}: {footing:?}");
            assert!(down.contains(&footing.down), "figure {nth}, {pace:?}: {footing:?}");
        }
    }
}

#[test]
fn a_gait_loops_in_place_and_moves_the_neck_and_the_tail() {
    let stage = &FIGURES[1];
    for pace in Pace::ALL {
        let clip = first(stage).gait(stage.rig(0), Gait::new(pace)).unwrap();
        let at = |share: f32| clip.sample(share * clip.duration()).unwrap();
        assert!(
            gap(&stage.rig(0).posed(&at(0.0)).positions, &stage.rig(0).posed(&at(1.0)).positions) < 1e-4,
            "{pace:?}"
        );
        assert_ne!(at(0.0).root.shift.y, at(0.2).root.shift.y, "{pace:?}");
        for limb in ["neck", "tail"].map(|name| first(stage).limb_named(name).unwrap()) {
            assert_ne!(at(0.0).limb(limb), at(0.2).limb(limb), "{pace:?}");
        }
    }
}

#[test]
fn each_slider_does_what_it_says() {
    let (stage, usual) = (&FIGURES[0], Gait::new(Pace::Walk));
    let measures = |gait: Gait| {
        let clip = travelling(stage, gait);
        let heights =
            || (0..40).map(|step| clip.sample(clip.duration() * step as f32 / 40.0).unwrap().root.shift.y);
        let bob = heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min);
        Vec3::new(clip.duration(), clip.ground_speed() * clip.duration(), bob)
    };
    let ratios = |gait: Gait| measures(gait) / measures(usual);
    assert!(ratios(Gait { speed: 2.0, ..usual }).truncate().abs_diff_eq([0.5, 1.0].into(), 1e-3));
    assert!(ratios(Gait { stride: 0.5, ..usual }).truncate().abs_diff_eq([1.0, 0.5].into(), 1e-3));
    assert!(ratios(Gait { bounce: 2.5, ..usual }).z > 1.8);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn feet_stay_planted_wherever_the_sliders_are(figure in 0..4usize, runs: bool, speed in Gait::SPEEDS, stride in Gait::STRIDES, bounce in Gait::BOUNCES) {
        let gait = Gait { pace: if runs { Pace::Run } else { Pace::Walk }, speed, stride, bounce };
        let footing = footing(&FIGURES[figure], &travelling(&FIGURES[figure], gait));
        prop_assert!(footing.slide.max(footing.sink) < 0.01, "{footing:?}");
    }
}

#[test]
fn a_snake_is_told_that_it_has_no_legs() {
    let stage = found(crate::menagerie::snake());
    let error = first(&stage).gait(stage.rig(0), Gait::new(Pace::Walk)).unwrap_err();
    assert!(error.to_string().contains("no free legs"), "{error}");
}

#[test]
fn a_persons_bones_have_the_names_and_the_hierarchy_that_engines_know() {
    let desk = Desk::new();
    desk.put("a.ply", std::fs::read(model_path("person.ply")).unwrap())
        .run("a.ply --auto-rig --gait idle,walk,run -o a.glb");
    let gltf = desk.gltf_json("a.glb");
    let nodes = gltf["nodes"].as_array().unwrap();
    let parent_of = |name: &str| {
        let number =
            nodes.iter().position(|node| node["name"] == name).unwrap_or_else(|| panic!("no {name}"));
        nodes
            .iter()
            .find(|node| node["children"].as_array().is_some_and(|own| own.contains(&number.into())))
            .unwrap()["name"]
            .clone()
    };
    let chains = [
        "Hips Spine",
        "Chest UpperChest Neck Head",
        "Hips %UpperLeg %LowerLeg %Foot",
        "UpperChest %Shoulder %UpperArm %LowerArm %Hand %IndexProximal %IndexIntermediate %IndexDistal",
        "%Hand %ThumbMetacarpal %ThumbProximal %ThumbDistal",
    ];
    for chain in chains.iter().flat_map(|chain| ["Left", "Right"].map(|side| chain.replace('%', side))) {
        chain
            .split(' ')
            .collect::<Vec<_>>()
            .windows(2)
            .for_each(|pair| assert_eq!(parent_of(pair[1]), pair[0]));
    }
    let clips: Vec<_> =
        gltf["animations"].as_array().unwrap().iter().map(|clip| clip["name"].clone()).collect();
    assert_eq!(
        (clips, gltf["skins"].as_array().unwrap().len()),
        (vec!["Idle".into(), "Walk".into(), "Run".into()], 1)
    );
}

#[test]
fn a_saved_gallop_plays_as_in_withy() {
    let (desk, plain) = (Desk::new(), &FIGURES[1]);
    let stage =
        changed(plain, |object| object.add_clip(object.gait(plain.rig(0), Gait::new(Pace::Run)).unwrap()));
    save(&stage, &desk.path("a.glb"));
    let again = Stage::of(desk.load("a.glb")).unwrap();
    assert!(gap(&again.rig(0).mesh.positions, &Arc::clone(plain.rig(0)).mesh.positions) < 1e-4);
    for seconds in [0.03, 0.21, 0.44] {
        let apart = gap(&frame_of(&again, "Run", seconds), &frame_of(&stage, "Run", seconds));
        assert!(apart < 0.015 * plain.rig(0).bounds().size(), "{seconds}: {apart}");
    }
}
