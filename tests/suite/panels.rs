//! The interface with no window: what its panels hold and where. `UPDATE_SNAPSHOTS=1` rewrites the snapshots.

use crate::support::*;
use egui::accesskit::Role;
use egui::{Key, Modifiers, Rect};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use withy::app::Workbench;
use withy::editor::{Command, Editor};
use withy::scene::Stage;

pub fn bench(stage: Stage, size: [f32; 2], scale: f32) -> Harness<'static, Workbench> {
    let workbench = Workbench::new(Editor::new(stage, None, glam::Vec2::ONE));
    // The harness's own frame has a margin that the window lacks.
    let whole = |ui: &mut egui::Ui, workbench: &mut Workbench| {
        let rect = ui.ctx().content_rect();
        ui.set_clip_rect(rect);
        ui.scope_builder(egui::UiBuilder::new().max_rect(rect), |ui| workbench.show(ui));
    };
    let mut harness = Harness::builder()
        .with_accessibility_check(false)
        .with_size(size)
        .with_pixels_per_point(scale)
        .build_ui_state(whole, workbench);
    harness.state_mut().editor.run(Command::Frame);
    harness.run_steps(2);
    harness
}

pub fn click(harness: &mut Harness<Workbench>, label: &str) {
    harness.get_all_by_label(label).last().unwrap().click();
    harness.run_steps(2);
    harness.state_mut().editor.settle();
    harness.run_steps(3);
}

pub fn press(harness: &mut Harness<Workbench>, modifiers: Modifiers, key: Key) {
    harness.key_press_modifiers(modifiers, key);
    harness.run_steps(4);
}

/// The controls and labels, a line each, after checking that each is in the window and clear of the others.
fn layout(harness: &Harness<Workbench>, is_dialog: bool) -> String {
    let (window, mut placed) = (harness.ctx.content_rect(), Vec::<(Rect, String)>::new());
    let roles = [
        Role::Button,
        Role::CheckBox,
        Role::ComboBox,
        Role::Label,
        Role::Slider,
        Role::SpinButton,
        Role::TextInput,
        Role::ColorWell,
    ];
    let covered = harness
        .ctx
        .memory(|memory| memory.top_modal_layer().and_then(|layer| memory.area_rect(layer.id)))
        .filter(|_| is_dialog);
    for node in harness.query_all_by(|node| roles.contains(&node.role())) {
        let (rect, node) = (node.rect(), node.accesskit_node());
        // Paths differ from machine to machine, and a number's digits from scale to scale.
        let text = node
            .label()
            .or(node.value().filter(|_| ![Role::TextInput, Role::SpinButton].contains(&node.role())))
            .unwrap_or_default();
        if covered.is_none_or(|dialog| dialog.contains_rect(rect)) {
            placed.push((rect, format!("{:?} {text}", node.role())));
        }
    }
    assert_eq!(covered.is_some(), is_dialog);
    assert!(covered.is_none_or(|dialog| window.contains_rect(dialog)));
    for (nth, (rect, name)) in placed.iter().enumerate() {
        assert!(window.expand(0.6).contains_rect(*rect), "{name} is cut off at {rect}");
        let other = placed[..nth].iter().find(|other| other.0.shrink(0.6).intersects(rect.shrink(0.6)));
        assert!(other.is_none(), "{name} at {rect} overlaps {other:?}");
    }
    placed.sort_by(|a, b| a.1.cmp(&b.1));
    placed.into_iter().map(|(_, name)| name.trim_end().to_owned() + "\n").collect()
}

fn snapshot(name: &str, stage: &Stage, is_dialog: bool, prepare: impl Fn(&mut Harness<Workbench>)) {
    snapshot_at([1024.0, 640.0], name, stage, is_dialog, prepare);
}

fn snapshot_at(
    size: [f32; 2],
    name: &str,
    stage: &Stage,
    is_dialog: bool,
    prepare: impl Fn(&mut Harness<Workbench>),
) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/snapshots/{name}.txt"));
    for scale in [1.0, 2.0] {
        let mut harness = bench(stage.clone(), size, scale);
        prepare(&mut harness);
        let found = layout(&harness, is_dialog);
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(&path, &found).unwrap();
        }
        assert_eq!(found, std::fs::read_to_string(&path).unwrap().replace('\r', ""), "{name}");
    }
}

#[test]
fn the_main_panels_are_as_in_their_snapshots_and_fit_a_small_window() {
    let creature = withy::format::creature().unwrap();
    snapshot("start", &creature, false, |_| {});
    snapshot("limb", &creature, false, |harness| click(harness, "neck"));
    // With a clip the panel is longer than a small window, and scrolls.
    snapshot_at([1024.0, 1100.0], "keyed", &creature, false, |harness| {
        click(harness, "neck");
        press(harness, Modifiers::NONE, Key::K);
    });
    snapshot_at([1024.0, 1100.0], "own-rig", &walker(), false, |harness| {
        click(harness, "+ Run");
        press(harness, Modifiers::NONE, Key::Space);
    });
    snapshot("region", &creature, false, |harness| click(harness, "Region"));
    // On a figure, the bar of poses would lie under the dialog.
    snapshot("help", &Stage::default(), true, |harness| press(harness, Modifiers::SHIFT, Key::Questionmark));
    snapshot("plant", &Stage::of(sapling()).unwrap(), false, |_| {});
    snapshot("fractal", &Stage::of(fractal(withy::fractal::named("rock").unwrap())).unwrap(), false, |_| {});
    snapshot("parts", &Stage::of(crate::parts::signpost().load("m.obj")).unwrap(), false, |harness| {
        click(harness, "left sign");
        click(harness, "Hide");
    });
    let folder = tempfile::tempdir().unwrap();
    save(&creature, &folder.path().join("mini.stl"));
    snapshot("export", &withy::format::open(&folder.path().join("mini.stl")).unwrap().0, true, |harness| {
        press(harness, Modifiers::COMMAND, Key::E)
    });
}

#[test]
fn dropping_work_is_asked_about_and_an_idle_window_asks_for_no_frames() {
    let mut harness = bench(withy::format::creature().unwrap(), [1024.0, 640.0], 1.0);
    press(&mut harness, Modifiers::COMMAND, Key::D);
    press(&mut harness, Modifiers::COMMAND, Key::N);
    click(&mut harness, "Cancel");
    assert_eq!(harness.state().editor.scene().objects.len(), 2);
    press(&mut harness, Modifiers::COMMAND, Key::N);
    click(&mut harness, "Don't save");
    assert!(harness.state().editor.scene().objects.is_empty());
    assert!(harness.run() <= 2 && !harness.ctx.has_requested_repaint());
}

#[test]
fn a_typed_length_is_that_of_a_print_and_is_offered_again() {
    let desk = crate::parts::signpost();
    let mut harness = bench(Stage::of(desk.load("m.obj")).unwrap(), [1024.0, 640.0], 1.0);
    press(&mut harness, Modifiers::COMMAND, Key::E);
    click(&mut harness, "stl");
    let is_height = |node: &egui_kittest::kittest::AccessKitNode| node.role() == Role::SpinButton;
    harness.get_all_by(is_height).last().unwrap().click();
    harness.run_steps(3);
    harness.get_all_by(is_height).last().unwrap().type_text("8cm");
    harness.run_steps(3);
    click(&mut harness, "Save");
    for format in ["3mf", "glb"] {
        press(&mut harness, Modifiers::COMMAND, Key::E);
        click(&mut harness, format);
        click(&mut harness, "Save");
    }
    for (name, axis, wanted) in
        [("m-export.stl", 2, 80.0), ("m-export.3mf", 2, 80.0), ("m-export.glb", 1, 4.0)]
    {
        let [low, high] = desk.corners(name);
        assert!(((high - low)[axis] - wanted).abs() < 1e-3, "{name}: {}", high - low);
    }
}
