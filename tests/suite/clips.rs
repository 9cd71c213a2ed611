//! Clips as data: keys, easing and layers, and their way through pose files and projects.

use crate::desk::{Desk, assert_says};
use crate::support::*;
use glam::{Quat, Vec3};
use proptest::prelude::*;
use withy::format::{self, pose_file, project};
use withy::motion::{Animation, Ease, Key};
use withy::rig::{LimbId, LimbPose, Pose};
use withy::scene::{Camera, Stage};

/// For any person.
pub const CLIPS: &str = r#"
[[clip]]
name = "Stroll"
gait = "walk"
speed = 0.8
travels = true
key = [{ seconds = 0.5, limb = "neck", edit = [{ limb = "neck", op = "turn", joint = 0, axis = [1, 0, 0], degrees = 30 }] }]

[[clip]]
name = "Say \"hi\"\n"
loop = true
key = [
  { seconds = 0, ease = "hold" },
  { seconds = 0.3, limb = "root", edit = [{ op = "root", by = [0, 0.2, 0] }] },
  { seconds = 0.5, limb = "arm.L", ease = "out", edit = [{ limb = "arm.L", op = "turn", joint = 0, axis = [0, 0, 1], degrees = 80 }] },
]
"#;

fn twisted(twists: &[f32]) -> Pose {
    let mut pose = Pose::default();
    twists
        .iter()
        .zip(0..)
        .for_each(|(&twist, limb)| pose.set_limb(LimbId(limb), LimbPose { twist, ..LimbPose::default() }));
    pose
}

#[test]
fn each_easing_has_its_own_way() {
    for (ease, wanted) in [
        (Ease::Smooth, 0.15625),
        (Ease::Linear, 0.25),
        (Ease::In, 0.0625),
        (Ease::Out, 0.4375),
        (Ease::Hold, 0.0),
    ] {
        let mut clip = Animation::default();
        clip.insert(Key { ease, ..Key::new(0.0, None, &Pose::default()) });
        clip.set_key(4.0, &twisted(&[1.0]));
        assert_eq!(
            [1.0, 4.0].map(|seconds| clip.sample(seconds).unwrap().limb(LIMB).twist),
            [wanted, 1.0],
            "{ease:?}"
        );
    }
}

#[test]
fn a_key_for_one_limb_leaves_the_others_on_their_way() {
    let mut clip = Animation::default();
    clip.set_key(0.0, &Pose::default());
    clip.set_key(2.0, &twisted(&[1.0, 1.0]));
    clip.set_limb_key(1.0, LimbId(1), &twisted(&[9.0, 5.0]));
    assert_eq!(clip.sample(1.0), Some(twisted(&[0.5, 5.0])));
    assert_eq!(clip.sample(1.5).unwrap().limb(LimbId(1)).twist, 3.0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_clip_shows_each_edit_that_it_records(has_base: bool, edits in prop::collection::vec((0..20u8, 0..4u64, -2.0..2.0f32, any::<bool>()), 1..8)) {
        let stage = walker();
        let mut clip = if has_base { Animation::clone(first(&stage).clips().next().unwrap()) } else { Animation::default() };
        for (step, limb, angle, by_limb) in edits {
            let seconds = f32::from(step) / 20.0;
            let before = clip.sample(seconds).unwrap_or_default();
            let (mut after, mut posed) = (before.clone(), before.limb(LimbId(limb)));
            posed.turn(0, Quat::from_rotation_x(angle));
            after.set_limb(LimbId(limb), posed);
            after.root.shift += Vec3::Y * f32::from(limb == 0);
            clip.record(seconds, &before, &after, by_limb);
            let [shown, wanted] = [clip.sample(seconds).unwrap(), after].map(|pose| stage.rig(0).posed(&pose).positions);
            prop_assert!(gap(&shown, &wanted) < 1e-4);
        }
    }
}

/// With a still pose, and a clip of every kind. The one that is shown is in mid-stride.
fn busy(stage: &Stage) -> Stage {
    let crouching = changed(stage, |object| {
        object.pose = pose_file::ready::pose("crouch", object, stage.rig(0)).unwrap()
    });
    let clips = pose_file::apply(stage, 0, CLIPS).unwrap();
    let motion = format::motion::load(motion_fixture("walker.bvh")).unwrap();
    changed(&crouching, |object| {
        first(&clips).clips().for_each(|clip| object.add_clip(Animation::clone(clip)));
        object.add_clip(object.fitted(stage.rig(0), &motion, 0).unwrap());
        object.go_to(0.4);
    })
}

#[track_caller]
fn assert_same_clips(again: &Stage, stage: &Stage, tolerance: f32) {
    assert_eq!(clip_names(again), clip_names(stage));
    assert_eq!(first(again).shown_clip(), first(stage).shown_clip());
    for (clip, seconds) in clip_names(stage).into_iter().flat_map(|clip| [(clip, 0.2), (clip, 0.6)]) {
        assert!(
            gap(&frame_of(again, clip, seconds), &frame_of(stage, clip, seconds)) <= tolerance,
            "{clip} at {seconds}"
        );
    }
    let still = |stage: &Stage| stage.rig(0).posed(&first(stage).showing(None).pose).positions;
    assert!(gap(&still(again), &still(stage)) <= tolerance);
    assert!(gap(&vertices(again, 0).positions, &vertices(stage, 0).positions) <= tolerance);
}

#[test]
fn a_project_holds_every_clip_exactly() {
    for stage in [format::person().unwrap(), walker()].map(|stage| busy(&stage)) {
        let desk = Desk::new();
        project::save(&stage, &Camera::default(), &desk.path("a.withy")).unwrap();
        assert_same_clips(&project::load(&desk.path("a.withy")).unwrap().0, &stage, 0.0);
    }
}

#[test]
fn a_pose_file_holds_every_clip() {
    for (plain, stage) in [(bare("person"), format::person().unwrap()), (walker(), walker())] {
        let stage = busy(&stage);
        let text = pose_file::to_text(first(&stage), stage.rig(0)).unwrap();
        assert_same_clips(&pose_file::apply(&plain, 0, &text).unwrap(), &stage, 1e-4);
    }
}

#[test]
fn a_pose_file_holds_a_frame_that_slides_stretches_and_morphs() {
    let stage = changed(&crate::own_rigs::flag(), |object| object.show_clip(Some(0))).at(1.2);
    let text = pose_file::to_text(first(&stage), stage.rig(0)).unwrap();
    assert_same_clips(&pose_file::apply(&crate::own_rigs::flag(), 0, &text).unwrap(), &stage, 1e-4);
}

#[test]
fn gaits_and_keys_go_to_any_figure() {
    let stage = busy(&format::person().unwrap());
    let text = pose_file::to_text_for_any(first(&stage), stage.rig(0)).unwrap();
    assert_eq!(
        clip_names(&pose_file::apply(&walker(), 0, &text).unwrap()),
        ["Walk", "Stroll", "Say \"hi\"\n"]
    );
}

#[test]
fn a_wrong_clip_has_its_line_named() {
    for (clip, words) in [
        ("gait = 'walk'\nspeed = 9", "line 2: clip \"a\": the speed is 9"),
        ("own = 'Fly'", "line 2: clip \"a\": there is no clip \"Fly\""),
        ("stride = 1", "go with `gait`"),
        ("[[clip]]\nname = 'a'", "line 4: clip \"a\": another clip has this name"),
        ("[[clip.key]]\nseconds = 1\nlimb = 'wing'", "line 4: there is no limb \"wing\""),
    ] {
        assert_says(
            &pose_file::apply(&walker(), 0, &format!("\n[[clip]]\nname = 'a'\n{clip}"))
                .unwrap_err()
                .to_string(),
            words,
        );
    }
}
