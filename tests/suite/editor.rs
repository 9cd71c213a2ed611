//! Clicks and drags, with no window.

use crate::support::*;
use glam::{Vec2, Vec3, vec2, vec3};
use withy::editor::{Button, Command, Effect, Figure, Ink, Keys, Marking, Outline, Tool};
use withy::rig::{LimbId, Pose};
use withy::scene::Stage;

const NECK: LimbId = LimbId(0);
const RIGHT_FORELEG: LimbId = LimbId(4);
pub const LEG: [Vec3; 3] = [vec3(0.257, 0.42, 0.16), vec3(0.285, 0.25, 0.165), vec3(0.285, 0.05, 0.165)];

fn creature() -> Hands {
    Hands::on(withy::format::creature().unwrap())
}

fn pose_of(hands: &Hands) -> Pose {
    hands.selected_object().unwrap().pose.clone()
}

#[test]
fn clicks_put_joints_in_the_middle_of_the_near_leg_and_a_drag_brings_its_tip_to_the_pointer() {
    let mut hands = Hands::on(bare("creature"));
    let leg = hands.add_limb(&LEG);
    let joints = hands.selected_object().unwrap().skeleton.limbs[0].joints.clone();
    assert!(gap(&joints, &LEG) < 0.04, "{joints:?}");
    assert!(hands.tint(false).unwrap().1.iter().any(|mark| mark[0] > 250));
    let target = hands.tip_place(leg) + vec2(70.0, -50.0);
    hands.drag_tip(leg, vec2(70.0, -50.0));
    assert!(hands.tip_place(leg).distance(target) < 1.0);
    let moved = hands
        .stage()
        .rig(0)
        .mesh
        .positions
        .iter()
        .zip(vertices(hands.stage(), 0).positions)
        .filter(|(rest, now)| *rest != now);
    assert!(moved.map(|(rest, _)| rest.z).reduce(f32::min).unwrap() > 0.0);
}

#[test]
fn each_gesture_is_one_step_and_escape_leaves_none() {
    let mut hands = creature();
    let start = hands.scene().clone();
    hands.drag(&[vec2(20.0, 20.0), vec2(60.0, 30.0)]);
    let tip = hands.tip_place(NECK);
    hands.hold(&[tip, tip + 30.0]);
    assert!(*hands.scene() != start);
    hands.press_key(Command::Cancel);
    hands.release();
    assert!(*hands.scene() == start && !hands.can(Command::Undo) && !hands.has_unsaved_work());
    hands.drag_tip(NECK, Vec2::splat(40.0));
    let posed = hands.scene().clone();
    hands.press_key(Command::Undo);
    assert!(*hands.scene() == start && !hands.can(Command::Undo));
    hands.press_key(Command::Redo);
    assert!(*hands.scene() == posed);
}

#[test]
fn a_limb_can_be_clicked_into_a_posed_shape() {
    let mut hands = Hands::on(withy::format::pose_file::apply(&bare("hand"), 0, "[[limb]]\nname = 'arm'\njoints = [[0, 0.012, 0], [0, 0.075, 0], [0, 0.15, 0]]\n[[edit]]\nlimb = 'arm'\nop = 'turn'\njoint = 0\naxis = [0, 0, 1]\ndegrees = 50").unwrap());
    let (rest, root) =
        ([vec3(-0.007, 0.19, 0.0), vec3(-0.007, 0.22, 0.002), vec3(-0.007, 0.26, 0.011)], Vec3::Y * 0.012);
    hands
        .add_limb(&rest.map(|point| glam::Quat::from_rotation_z(50f32.to_radians()) * (point - root) + root));
    assert!(gap(&hands.selected_object().unwrap().skeleton.limbs[1].joints, &rest) < 0.005);
    assert_eq!(hands.selected_rig().unwrap().limbs[1].parent, Some(0));
}

/// A point on the first handle that `fits`.
fn handle(hands: &Hands, fits: impl Fn(&Figure, Ink) -> bool) -> Vec2 {
    match hands.overlay().into_iter().find(|mark| fits(&mark.figure, mark.ink)).unwrap().figure {
        Figure::Dot(at, _) | Figure::Square(at) | Figure::Diamond(at) | Figure::Arrow(_, at) => at,
        Figure::Line(points) => points[points.len() / 3],
    }
}

#[test]
fn each_tool_changes_its_own_part_of_the_pose() {
    for tool in [Tool::Pose, Tool::Bend, Tool::Rotate, Tool::Twist, Tool::Move, Tool::Scale] {
        let mut hands = creature();
        hands.click(hands.joint_place(NECK, 1).unwrap());
        hands.press_key(Command::Use(tool));
        let from = match tool {
            Tool::Pose => handle(&hands, |_, ink| ink == Ink::Guide),
            Tool::Twist => handle(&hands, |_, ink| ink == Ink::Axis(2)),
            Tool::Scale => handle(&hands, |figure, _| matches!(figure, Figure::Square(_))),
            _ => hands.tip_place(NECK),
        };
        hands.drag(&[from, from + vec2(14.0, 22.0)]);
        let pose = pose_of(&hands).limb(NECK);
        let changed = [
            !pose.turns.is_empty(),
            pose.bend != Vec3::ZERO,
            pose.rotate != Vec3::ZERO,
            pose.twist != 0.0,
            pose.shift != Vec3::ZERO,
            pose.scale != Vec3::ONE,
        ];
        assert_eq!(changed, std::array::from_fn(|nth| Tool::ALL[nth] == tool), "{tool:?}");
    }
}

#[test]
fn ctrl_snaps_an_angle() {
    let mut hands = creature();
    hands.press_key(Command::Use(Tool::Rotate));
    let tip = hands.tip_place(NECK);
    hands.hold(&[tip]);
    hands.point_at(Some(tip + vec2(20.0, 110.0)), Keys { ctrl: true, ..Keys::default() });
    let steps = pose_of(&hands).limb(NECK).rotate.length().to_degrees() / 15.0;
    assert!(steps > 0.5 && (steps - steps.round()).abs() < 1e-3);
}

#[test]
fn a_pull_needs_no_limb_and_brings_the_surface_to_the_pointer() {
    let mut hands = Hands::on(bare("creature"));
    hands.press_key(Command::Use(Tool::Pull));
    let from = hands.place(vec3(0.0, 0.8, 0.1));
    hands.drag(&[from, from - Vec2::Y * 120.0]);
    let nearest = vertices(hands.stage(), 0)
        .positions
        .into_iter()
        .map(|point| hands.place(point).distance(from - Vec2::Y * 120.0));
    assert!(nearest.fold(f32::MAX, f32::min) < 4.0);
}

#[test]
fn joints_are_inserted_moved_and_deleted_and_turns_stay_with_theirs() {
    let mut hands = creature();
    hands.drag_tip(NECK, vec2(-30.0, 60.0));
    let (before, joints) =
        (pose_of(&hands), |hands: &Hands| hands.selected_object().unwrap().skeleton.limbs[0].joints.clone());
    hands.press_key(Command::Use(Tool::EditJoints));
    hands.click(hands.joint_place(NECK, 0).unwrap().midpoint(hands.joint_place(NECK, 1).unwrap()));
    assert_eq!(
        (joints(&hands).len(), pose_of(&hands).limb(NECK).turns[&3]),
        (5, before.limb(NECK).turns[&2])
    );
    let (from, was) = (hands.joint_place(NECK, 1).unwrap(), joints(&hands)[1]);
    hands.drag(&[from, from + Vec2::X * 10.0]);
    assert!(joints(&hands)[1].x > was.x + 0.01);
    hands.press_key(Command::Delete);
    assert_eq!((joints(&hands).len(), pose_of(&hands)), (4, before));
}

#[test]
fn tab_sends_a_joint_to_the_leg_behind() {
    let mut hands = Hands::on(bare("creature"));
    hands.press_key(Command::ToggleOrthographic);
    hands.press_key(Command::Use(Tool::AddLimb));
    for point in [vec3(0.275, 0.3, 0.0), vec3(0.285, 0.2, 0.0), LEG[2]] {
        hands.click(hands.place(point));
        hands.press_key(Command::NextSolid);
    }
    hands.press_key(Command::Confirm);
    assert!(hands.selected_object().unwrap().skeleton.limbs[0].joints.iter().all(|joint| joint.z < -0.1));
}

#[test]
fn a_limb_and_its_pose_mirror_across_the_plane_of_symmetry() {
    let mut hands = Hands::on(bare("creature"));
    let leg = hands.add_limb(&LEG);
    hands.drag_tip(leg, vec2(60.0, -50.0));
    hands.press_key(Command::CopyToTwin);
    let (rig, posed) = (hands.stage().rig(0), pose_of(&hands));
    let [near, far] = [0, 1].map(|limb| withy::rig::PosedBones::new(rig, &posed).joint(rig, limb, 2).0);
    assert!(near.abs_diff_eq(far * vec3(1.0, 1.0, -1.0), 0.01), "{near} {far}");
    hands.press_key(Command::ResetLimb);
    hands.press_key(Command::MirrorPose);
    assert_eq!(pose_of(&hands).limbs.keys().collect::<Vec<_>>(), [&leg]);
}

#[test]
fn every_outline_marks_a_region() {
    for outline in [Outline::Lasso, Outline::Rectangle, Outline::Polygon, Outline::Search] {
        let mut hands = creature();
        hands.click(hands.tip_place(NECK));
        hands.press_key(Command::Use(Tool::Region));
        hands.marking = Marking { outline, effect: Effect::Replace };
        let corners = [vec3(0.4, 1.1, 0.0), vec3(0.4, 1.55, 0.0), vec3(1.2, 1.55, 0.0), vec3(1.2, 1.1, 0.0)]
            .map(|corner| hands.place(corner));
        match outline {
            Outline::Lasso => hands.drag(&corners),
            Outline::Rectangle => hands.drag(&corners[..3]),
            Outline::Polygon => corners.iter().chain(&corners[..1]).for_each(|&corner| hands.click(corner)),
            Outline::Search => [vec3(1.08, 1.33, 0.0), vec3(0.7, 1.15, 0.0)]
                .into_iter()
                .for_each(|point| hands.click(hands.place(point))),
        }
        let (rig, (_, neck)) = (hands.stage().rig(0), hands.selected_limb().unwrap());
        let lowest = rig
            .weights(neck, None)
            .map(|(vertex, _)| rig.mesh.positions[vertex as usize].y)
            .fold(f32::MAX, f32::min);
        assert!((1.0..1.2).contains(&lowest), "{outline:?}: {lowest} {:?}", hands.notices);
    }
}

#[test]
fn the_point_under_the_pointer_stays_there_in_a_zoom_and_follows_it_in_a_pan() {
    let mut hands = creature();
    let (point, by) = (
        hands.stage().rig(0).mesh.positions.iter().copied().max_by(|a, b| a.z.total_cmp(&b.z)).unwrap(),
        vec2(50.0, -20.0),
    );
    let place = hands.place(point);
    hands.zoom(3.0, place);
    assert!(hands.place(point).distance(place) < 0.5);
    hands.press(place, Button::Other, Keys::default());
    hands.point_at(Some(place + by), Keys::default());
    assert!(hands.place(point).distance(place + by) < 0.5);
}

#[test]
fn a_bad_file_or_a_limb_that_cannot_bind_leaves_the_work_as_it_was() {
    let (mut hands, folder) = (creature(), tempfile::tempdir().unwrap());
    hands.drag_tip(RIGHT_FORELEG, vec2(40.0, -40.0));
    let work = hands.scene().clone();
    std::fs::write(folder.path().join("cut.ply"), b"ply\nformat ascii 1.0\nelement vertex 3\n").unwrap();
    for name in ["cut.ply", "missing.obj"] {
        hands.open(vec![folder.path().join(name)]);
        hands.settle();
        assert!(*hands.scene() == work && hands.errors().last().unwrap().contains(name));
    }
    hands.change_limb(|limb| limb.joints[1] = limb.joints[0]);
    hands.end_step();
    hands.settle();
    assert!(*hands.scene() == work && hands.errors().last().unwrap().contains("coincide"));
    hands.press_key(Command::Undo);
    assert!(!hands.can(Command::Undo));
}

#[test]
fn a_branch_that_is_clicked_carries_its_twigs_and_regrowing_keeps_its_pose() {
    let mut hands = Hands::on(Stage::of(sapling()).unwrap());
    hands.click(hands.place(hands.stage().rig(0).limbs[0].root + Vec3::Y * 0.2));
    let (trunk, _) = hands.selected_limb().unwrap();
    hands.drag_tip(trunk, vec2(120.0, 60.0));
    let top = |hands: &Hands| {
        vertices(hands.stage(), 0).positions.into_iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap()
    };
    assert!(top(&hands).x > 0.5);
    hands.change_recipe(|recipe| _ = recipe.settings.insert("leaf_size".into(), 0.1)).unwrap();
    hands.settle();
    assert!(top(&hands).x > 0.5);
}

#[test]
fn a_half_typed_or_exploding_grammar_keeps_the_last_good_tree() {
    let mut hands = Hands::on(Stage::of(sapling()).unwrap());
    let good = hands.stage().clone();
    assert!(hands.change_text("axiom: F[+").unwrap_err().to_string().starts_with("line 1, column 9"));
    hands.change_text("steps = 200\naxiom: F\nF -> FF").unwrap();
    hands.settle();
    assert!(*hands.stage() == good && hands.scene() == good.scene() && hands.errors()[0].contains("limit"));
}

#[test]
fn an_escape_time_picture_zooms_at_the_pointer_stops_with_a_note_and_shows_julia_sets() {
    let recipe = withy::fractal::named("mandelbrot").unwrap().with("pixels", 32.0);
    let mut hands = Hands::on(Stage::of(fractal(recipe)).unwrap());
    // −0.65 + 2.8 · (0.25 + 0.25i) is under this.
    let place = hands.place(vec3(0.5, 1.5, 0.0));
    (0..9).for_each(|_| hands.zoom(2.0, place));
    hands.settle();
    assert!(hands.notices.iter().any(|notice| notice.text.contains("precision")));
    hands.click(place);
    let julia = &hands.scene().objects[1].recipe().unwrap().settings;
    assert!((julia["cx"] - 0.05).abs() < 1e-4 && (julia["cy"] - 0.7).abs() < 1e-4, "{julia:?}");
}

#[test]
fn an_escape_time_picture_textures_a_model_that_keeps_its_pose() {
    let mut hands = creature();
    hands.drag_tip(NECK, Vec2::splat(40.0));
    let (posed, id) = (vertices(hands.stage(), 0).positions, hands.scene().objects[0].id);
    hands.add_generated(fractal(withy::fractal::named("texture").unwrap().with("pixels", 32.0)));
    hands.settle();
    hands.paint_onto(id);
    hands.settle();
    assert!(
        hands.stage().rig(0).mesh.parts[0].material.texture.is_some()
            && vertices(hands.stage(), 0).positions == posed
    );
}

#[test]
fn two_rough_clicks_take_one_finger_even_when_the_first_is_on_the_palm() {
    let (truth, hand) = (rigged("hand", ""), bare("hand"));
    for (limb, run) in truth.scene().objects[0].skeleton.limbs[1..]
        .iter()
        .flat_map(|limb| (0..6).map(move |run| (limb, run as f32)))
    {
        let mut hands = Hands::on(hand.clone());
        hands.press_key(Command::LookFrom(12.0 * run - 30.0, 10.0));
        let root = limb.joints[0].lerp(limb.joints[1], -0.07 * run) + Vec3::X * 0.002 * run.cos();
        hands.add_limb(&[root, limb.joints[3]]);
        let wanted = truth.rig(0).weights(truth.rig(0).index_of(limb.id).unwrap(), None).count();
        let (found, joints) =
            (hands.stage().rig(0).weights(0, None).count(), hands.stage().rig(0).joints.len());
        assert!(
            (0.6..1.6).contains(&(found as f32 / wanted as f32)) && joints <= 5,
            "{} {run}: {found} of {wanted}, {joints} joints",
            limb.name
        );
    }
}

#[test]
fn a_file_dropped_during_a_load_joins_it_and_never_replaces_work() {
    let mut hands = creature();
    hands.take_dropped(vec![model_path("hand.ply"), model_path("hand.toml")]);
    hands.take_dropped(vec![model_path("screwdriver.ply")]);
    hands.settle();
    hands.take_dropped(vec![model_path("creature.ply")]);
    hands.settle();
    let found: Vec<_> = hands
        .scene()
        .objects
        .iter()
        .map(|object| (object.name.as_str(), object.skeleton.limbs.len()))
        .collect();
    assert_eq!(found, [("hand", 6), ("screwdriver", 0), ("creature", 0)]);
}

#[test]
fn a_lowered_neck_arches_and_does_not_zigzag() {
    let stage = rigged("creature", "[[edit]]\nlimb = 'neck'\nop = 'reach'\nto = [1, 0.6, 0]");
    let pose = stage.scene().objects[0].pose.limb(NECK);
    assert!((0..3).all(|joint| (-0.9..-0.2).contains(&pose.turn_vector(joint).z)), "{pose:?}");
}
