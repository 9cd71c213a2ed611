//! Random actions on the editor. `WITHY_TRIAL_ACTIONS` sets how many, and `WITHY_TRIAL_SEED` which.

use crate::support::*;
use glam::Vec2;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use std::path::Path;
use withy::editor::{Button, Command, Effect, Figure, KeyPlace, Keys, Marking, Outline, Selection, Tool};
use withy::format::ExportOptions;
use withy::motion::{Ease, Pace};
use withy::rig::Rules;
use withy::scene::Stage;

const EPISODE: usize = 500;

fn any<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// Mostly on a handle or on the mesh, since little happens elsewhere.
fn somewhere(hands: &Hands, random: &mut Random) -> Vec2 {
    let on_handle = |figure: Figure| match figure {
        Figure::Dot(at, _) | Figure::Square(at) | Figure::Diamond(at) | Figure::Arrow(_, at) => Some(at),
        Figure::Line(points) => {
            Some(points.get(points.len() / 2)?.midpoint(points[points.len().saturating_sub(2) / 2]))
        }
    };
    let handles: Vec<Vec2> = hands.overlay().into_iter().filter_map(|mark| on_handle(mark.figure)).collect();
    let anywhere = Vec2::new(random.random_range(-50.0..1050.0), random.random_range(-50.0..770.0));
    match (random.random_range(0..5), hands.selected_object().zip(hands.selected_rig())) {
        (0 | 1, _) if !handles.is_empty() => any(random, &handles),
        (0..4, Some((object, rig))) => hands
            .view
            .project(object.world_from_model().transform_point3(any(random, &rig.mesh.positions)))
            .unwrap_or(anywhere),
        _ => anywhere,
    }
}

fn act(hands: &mut Hands, random: &mut Random, folder: &Path) {
    use Command::*;
    const COMMANDS: [Command; 45] = [
        FindLimbs,
        TakePose("run"),
        TakePose("rear"),
        TakePose("crouch"),
        TogglePin,
        TogglePin,
        Undo,
        Undo,
        Redo,
        Cancel,
        Confirm,
        Confirm,
        Confirm,
        Delete,
        Frame,
        Frame,
        LookFrom(90.0, 90.0),
        ToggleOrthographic,
        NextUpAxis,
        NextSolid,
        CenterJoints,
        SelectParent,
        DeleteLimb,
        MirrorLimb,
        CopyToTwin,
        MirrorPose,
        ResetJoint,
        ResetLimb,
        ResetPose,
        ToggleParts,
        ShowOnlyParts,
        ShowAllParts,
        DeleteParts,
        Ground,
        SetKey,
        RemoveKey,
        Play,
        SetKey,
        CopyKeys,
        PasteKeys,
        NewClip,
        DuplicateClip,
        DeleteClip,
        AddGait(Pace::Walk),
        AddGait(Pace::Run),
    ];
    let (place, count) = (somewhere(hands, random), hands.scene().objects.len());
    let keys = Keys {
        shift: random.random_bool(0.05),
        ctrl: random.random_bool(0.2),
        alt: random.random_bool(0.05),
    };
    match random.random_range(0..100) {
        0..2 => hands.play_clip(any(random, &[None, Some(0), Some(1), Some(2)])),
        2..5 => {
            let keys = hands
                .selected_object()
                .map_or(Vec::new(), |object| object.animation.keys.iter().map(KeyPlace::of).collect());
            if !keys.is_empty() {
                hands.select_key(any(random, &keys), random.random_bool(0.3));
                hands.drag_keys(random.random_range(-1.0..1.0), random.random_bool(0.3));
                hands.ease_keys(any(random, &[Ease::Hold, Ease::In, Ease::Linear]));
            }
            hands.keys_single_limbs = random.random();
        }
        5 if random.random_bool(0.3) => hands.take_dropped(vec![motion_fixture("walker.bvh")]),
        5..50 => {
            hands.press(place, if random.random_bool(0.05) { Button::Other } else { Button::Left }, keys);
            for _ in 0..any(random, &[0, 0, 1, 3]) {
                hands.point_at(
                    Some(
                        place
                            + Vec2::new(
                                random.random_range(-150.0..150.0),
                                random.random_range(-150.0..150.0),
                            ),
                    ),
                    keys,
                );
                if random.random_bool(0.03) {
                    hands.run(any(random, &COMMANDS));
                }
            }
            hands.release();
        }
        50..72 => hands.run(any(random, &COMMANDS)),
        72..83 => hands.run(Use(any(random, &Tool::ALL))),
        83..85 => hands.zoom(random.random_range(0.3..3.0), place),
        85 => hands.double_click(place),
        86 if random.random_bool(0.5) => {
            let [planted_feet, limits, contact] = [(); 3].map(|()| random.random_bool(0.7));
            hands.rules = Rules { planted_feet, limits, contact };
            let all: Vec<_> = hands.fists().into_iter().map(|(hand, _)| hand).collect();
            hands.clench(&all, random.random());
        }
        86 => hands.scrub(random.random_range(0.0..3.0)),
        87 => hands.advance(random.random_range(0.0..1.0)),
        88 | 89 => {
            let (outline, effect) = (
                [Outline::Lasso, Outline::Rectangle, Outline::Polygon, Outline::Search],
                [Effect::Add, Effect::Subtract, Effect::Replace, Effect::Rigid],
            );
            hands.marking = Marking { outline: any(random, &outline), effect: any(random, &effect) };
        }
        90 | 91 => hands.change_recipe(|recipe| recipe.seed = random.random_range(0..4)).unwrap(),
        92 | 93 if count > 0 => {
            let object = hands.scene().objects[random.random_range(0..count)].id;
            hands.select(Selection { object, ..Selection::default() });
        }
        94 if count < 4 => hands.run(Duplicate),
        95 if count < 4 => hands.add_generated(sapling()),
        96 if count < 4 => {
            let (name, setting, value) = any(
                random,
                &[
                    ("terrain", "level", 3.0),
                    ("sponge", "level", 1.0),
                    ("fern", "points", 1000.0),
                    ("koch", "level", 2.0),
                    ("mandelbrot", "pixels", 16.0),
                    ("fire", "rate", 10.0),
                ],
            );
            hands.add_generated(fractal(withy::fractal::named(name).unwrap().with(setting, value)));
        }
        97 if random.random_bool(0.3) => hands.export(
            folder.join("trial").with_extension(any(random, &["glb", "obj", "ply", "stl", "3mf"])),
            ExportOptions { bones: Some(20), ..ExportOptions::default() },
        ),
        98 => hands.save_pose(folder.join("trial.toml")),
        99 if random.random_bool(0.5) => hands.load_pose(folder.join("trial.toml")),
        _ => hands.run(if count > 2 { DeleteObject } else { Frame }),
    }
    hands.settle();
    hands.end_step();
    hands.tint(true);
}

#[test]
fn random_actions_make_no_nan_and_undo_to_the_start() {
    let number =
        |name: &str, otherwise: usize| std::env::var(name).map_or(otherwise, |text| text.parse().unwrap());
    let (mut random, folder) =
        (Random::seed_from_u64(number("WITHY_TRIAL_SEED", 1) as u64), tempfile::tempdir().unwrap());
    let (first, project) = (rigged("screwdriver", ""), folder.path().join("trial.withy"));
    let mut hands = Hands::on(first.clone());
    for episode in 0..number("WITHY_TRIAL_ACTIONS", 2500) / EPISODE {
        let start: Stage = hands.stage().clone();
        for step in 0..EPISODE {
            act(&mut hands, &mut random, folder.path());
            let (shown, selected) =
                (hands.shown(), hands.selected_object().and_then(|object| hands.scene().index_of(object.id)));
            let posed = selected.map(|index| shown.world_mesh(index)).unwrap_or_default();
            let is_finite = posed.positions.iter().chain(&posed.normals).all(|vector| vector.is_finite())
                && hands.view.camera.eye().is_finite();
            assert!(
                is_finite && !hands.errors().iter().any(|error| error.contains("fault in withy")),
                "episode {episode}, step {step}: {:?} {:?}",
                hands.errors(),
                hands.selected_object().map(|object| (&object.pose, object.placement))
            );
        }
        let end = hands.stage().clone();
        hands.save_project(project.clone());
        hands.settle();
        while hands.can(Command::Undo) {
            hands.run(Command::Undo);
        }
        hands.settle();
        assert!(hands.scene().is_same_work(start.scene()), "episode {episode}");
        let still = |stage: &Stage, index: usize| {
            vertices(&stage.reposed(0.0, |object| object.showing(None).pose), index)
        };
        (0..start.scene().objects.len())
            .for_each(|index| assert!(still(hands.stage(), index) == still(&start, index)));
        hands.open(vec![project.clone()]);
        hands.settle();
        assert_eq!((hands.errors(), hands.scene().objects.len()), (vec![], end.scene().objects.len()));
        (0..end.scene().objects.len()).for_each(|index| {
            assert!(vertices(hands.stage(), index) == vertices(&end, index), "episode {episode}")
        });
        match episode % 6 {
            0 => hands = Hands::on(withy::format::person().unwrap()),
            1 => hands = Hands::on(withy::format::creature().unwrap()),
            2 => hands = Hands::on(walker()),
            3 => hands = Hands::on(Stage::of(crate::parts::signpost().load("m.obj")).unwrap()),
            5 => hands = Hands::on(first.clone()),
            _ => {}
        }
    }
}
