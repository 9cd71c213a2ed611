//! Clips in the editor and its timeline. No edit may be lost.

use crate::desk::Desk;
use crate::panels::{bench, click, press};
use crate::support::*;
use egui::{Event, Modifiers, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use glam::Vec2;
use withy::app::Workbench;
use withy::editor::{Command, KeyPlace, Selection, Tool};
use withy::format;
use withy::motion::{Gait, Pace};
use withy::rig::{LimbId, Pose};

fn pose_now(hands: &Hands) -> Pose {
    first(&hands.shown()).pose.clone()
}

fn key_times(editor: &withy::editor::Editor) -> Vec<f32> {
    editor.selected_object().unwrap().animation.keys.iter().map(|key| key.seconds).collect()
}

fn arm(hands: &Hands) -> LimbId {
    hands.selected_object().unwrap().limb_named("arm.L").unwrap()
}

/// A person with keys at 0, 1 and 2 seconds, whose arm is raised in the second.
fn keyed() -> Hands {
    let mut hands = Hands::on(format::person().unwrap());
    hands.press_key(Command::SetKey);
    hands.drag_tip(arm(&hands), Vec2::new(0.0, -150.0));
    hands.press_key(Command::SetKey);
    hands.drag_tip(arm(&hands), Vec2::new(30.0, 80.0));
    assert_eq!(key_times(&hands), [0.0, 1.0, 2.0]);
    hands
}

#[test]
fn an_edit_at_a_key_outlasts_a_click_on_another_and_undo_returns_to_it() {
    let mut hands = keyed();
    hands.select_key(KeyPlace { seconds: 1.0, limb: None }, false);
    let before = pose_now(&hands);
    hands.drag_tip(arm(&hands), Vec2::new(-40.0, -60.0));
    let edited = pose_now(&hands);
    assert_ne!(edited, before);

    hands.select_key(KeyPlace { seconds: 0.0, limb: None }, false);
    hands.scrub(1.0);
    assert_eq!(pose_now(&hands), edited);
    hands.scrub(0.0);
    hands.press_key(Command::Undo);
    assert_eq!((hands.timeline().seconds, pose_now(&hands)), (1.0, before));
    hands.press_key(Command::Redo);
    hands.scrub(1.0);
    assert_eq!(pose_now(&hands), edited);
}

#[test]
fn the_pose_with_no_clip_outlasts_playing_and_looking_is_no_work() {
    let mut hands = Hands::on(walker());
    hands.press_key(Command::Play);
    hands.advance(0.3);
    hands.press_key(Command::Play);
    assert!(!pose_now(&hands).is_rest());
    assert_eq!((hands.has_unsaved_work(), hands.can(Command::Undo)), (false, false));

    hands.show_clip(None);
    hands.drag_tip(arm(&hands), Vec2::new(0.0, -150.0));
    let posed = pose_now(&hands);
    hands.play_clip(Some(0));
    hands.advance(0.3);
    hands.show_clip(None);
    assert_eq!(pose_now(&hands), posed);
}

#[test]
fn keys_are_dragged_copied_pasted_and_deleted_and_never_land_on_another() {
    let mut hands = keyed();
    hands.select_key(KeyPlace { seconds: 1.0, limb: None }, false);
    let raised = pose_now(&hands);
    [0.5, 1.0].into_iter().for_each(|by| hands.drag_keys(by, false));
    assert_eq!(key_times(&hands), [0.0, 1.5, 2.0]);
    hands.drag_keys(1.5, false);
    hands.end_step();
    assert_eq!((key_times(&hands), pose_now(&hands)), (vec![0.0, 2.0, 2.5], raised.clone()));

    hands.drag_keys(0.5, true);
    hands.press_key(Command::CopyKeys);
    hands.scrub(0.5);
    hands.press_key(Command::PasteKeys);
    assert_eq!((key_times(&hands), pose_now(&hands)), (vec![0.0, 0.5, 2.0, 2.5, 3.0], raised));
    hands.press_key(Command::Delete);
    assert_eq!(key_times(&hands), [0.0, 2.0, 2.5, 3.0]);
    (0..4).for_each(|_| hands.press_key(Command::Undo));
    assert_eq!(key_times(&hands), [0.0, 1.0, 2.0]);
}

#[test]
fn by_limb_a_key_holds_only_what_was_changed_or_is_selected() {
    let mut hands = keyed();
    hands.keys_single_limbs = true;
    hands.scrub(0.5);
    hands.drag_tip(arm(&hands), Vec2::new(-20.0, -20.0));
    hands.scrub(1.5);
    hands.select(Selection { limb: Some(LimbId::ROOT), ..Selection::default() });
    hands.press_key(Command::SetKey);
    let limbs: Vec<_> = hands.selected_object().unwrap().animation.keys.iter().map(|key| key.limb).collect();
    assert_eq!(limbs, [None, Some(arm(&hands)), None, Some(LimbId::ROOT), None]);
}

#[test]
fn a_gait_keeps_its_keys_through_a_slider_and_its_turns_through_a_new_joint() {
    let mut hands = Hands::on(format::person().unwrap());
    hands.press_key(Command::AddGait(Pace::Walk));
    assert!(hands.timeline().playing);
    hands.scrub(0.25);
    hands.drag_tip(arm(&hands), Vec2::new(40.0, -150.0));
    hands.change_gait(Gait { speed: 2.0, ..Gait::new(Pace::Walk) });
    assert_eq!((key_times(&hands), hands.keys_duration()), (vec![0.125], 0.55));

    let leg = hands.selected_object().unwrap().limb_named("leg.L").unwrap();
    let knee = pose_now(&hands).limb(leg).turns[&1];
    hands.press_key(Command::Use(Tool::EditJoints));
    hands.click(hands.joint_place(leg, 0).unwrap().midpoint(hands.joint_place(leg, 1).unwrap()));
    assert!(hands.selected_object().unwrap().pose_at(0.125).limb(leg).turns[&2].abs_diff_eq(knee, 1e-5));
}

#[test]
fn a_project_opens_with_the_play_head_where_it_was_saved() {
    let (desk, mut hands) = (Desk::new(), keyed());
    for seconds in [1.0, 1.5] {
        hands.scrub(seconds);
        hands.save_project(desk.path("a.withy"));
        hands.settle();
        let mut again = Hands::on(format::creature().unwrap());
        again.open(vec![desk.path("a.withy")]);
        again.settle();
        assert!((again.timeline().seconds - seconds).abs() < 0.01, "{:?}", again.timeline());
    }
}

#[test]
fn delete_takes_the_key_at_the_play_head_before_a_limb_and_finding_the_same_limbs_keeps_clips() {
    let mut hands = keyed();
    hands.press_key(Command::Delete);
    assert_eq!((key_times(&hands), hands.selection.limb), (vec![0.0, 1.0], Some(arm(&hands))));

    let mut hands = Hands::on(bare("person"));
    for command in [Command::FindLimbs, Command::AddGait(Pace::Walk), Command::FindLimbs, Command::MirrorPose]
    {
        hands.press_key(command);
    }
    let clips: Vec<_> = hands.selected_object().unwrap().clips().map(|clip| clip.keys.len()).collect();
    assert_eq!(clips, [0]);
}

#[test]
fn a_dropped_capture_rigs_a_plain_mesh_and_plays() {
    let mut hands = Hands::on(bare("person"));
    hands.take_dropped(vec![motion_fixture("walker.bvh")]);
    hands.settle();
    assert_eq!((clip_names(hands.stage()), hands.timeline().playing), (vec!["walker"], true));
}

#[test]
fn a_dropped_character_is_offered_as_a_motion_only_to_its_own_kind() {
    let dropped_on = |name: &str| {
        let mut hands = Hands::on(rigged(name, ""));
        hands.take_dropped(vec![motion_fixture("walker.fbx")]);
        hands.settle();
        (hands.offer.is_some(), hands.scene().objects.len())
    };
    assert_eq!(["person", "creature"].map(dropped_on), [(true, 1), (false, 2)]);
}

#[test]
fn a_files_own_joints_are_not_edited_and_undo_brings_a_replaced_rig_back() {
    let mut hands = Hands::on(walker());
    let limb = Some(arm(&hands));
    hands.select(Selection { limb, ..Selection::default() });
    assert_eq!(
        [Command::Use(Tool::EditJoints), Command::DeleteLimb].map(|command| hands.can(command)),
        [false; 2]
    );
    hands.press_key(Command::FindLimbs);
    assert!(clip_names(hands.stage()).is_empty());
    hands.press_key(Command::Undo);
    assert_eq!(clip_names(hands.stage()), ["Walk"]);
}

fn drag_pointer(harness: &mut Harness<Workbench>, from: Pos2, to: Pos2) {
    let button = |pos, pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    let moves = [0.0, 0.5, 1.0].map(|share| Event::PointerMoved(from.lerp(to, share)));
    for event in [moves[0].clone(), button(from, true)].into_iter().chain(moves).chain([button(to, false)]) {
        harness.event(event);
        harness.run_steps(2);
    }
}

#[test]
fn the_pointer_drags_a_key_along_its_row_as_one_step() {
    let mut harness = bench(format::person().unwrap(), [1024.0, 640.0], 1.0);
    (0..2).for_each(|_| press(&mut harness, Modifiers::NONE, egui::Key::K));
    let row = harness.get_by_label("Keys of All").rect();
    // The row's label takes 90 points, and then four seconds take all but 14.
    let at =
        |seconds: f32| egui::pos2(row.left() + 90.0 + (row.width() - 104.0) * seconds / 4.0, row.center().y);
    drag_pointer(&mut harness, at(1.0), at(2.5));
    assert_eq!(key_times(&harness.state().editor), [0.0, 2.5]);
    // Off the keys, a drag scrubs.
    drag_pointer(&mut harness, at(1.0), at(0.5));
    assert_eq!(key_times(&harness.state().editor), [0.0, 2.5]);
    assert!((0.4..1.0).contains(&harness.state().editor.timeline().seconds));
    press(&mut harness, Modifiers::COMMAND, egui::Key::Z);
    assert_eq!(key_times(&harness.state().editor), [0.0, 1.0]);
    click(&mut harness, "Delete clip");
    assert!(clip_names(harness.state().editor.stage()).is_empty());
}
