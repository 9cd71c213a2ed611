//! Named parts: in files, and under the user's hands.

use crate::desk::*;
use crate::support::*;
use glam::vec3;
use withy::editor::Command;
use withy::format::project;
use withy::scene::Stage;

const NAMES: [&str; 3] = ["post", "left sign", "plinth é"];
const LIMB_FILE: &str = "[[limb]]\nname = 'top'\njoints = [[0.2, 1, 0.2], [0.2, 2, 0.2], [0.2, 2.9, 0.2]]\n";

/// A post with a sign, on a plinth.
pub fn signpost() -> Desk {
    let post: String = (0..6).map(|nth| box_obj([0.0, f64::from(nth) / 2.0, 0.0], [0.4, 0.5, 0.4])).collect();
    let shapes =
        [post, box_obj([-1.5, 2.2, 0.1], [1.6, 0.6, 0.2]), box_obj([-1.0, -1.0, -1.0], [2.4, 1.0, 2.4])];
    let desk = Desk::new();
    desk.put(
        "m.obj",
        NAMES.iter().zip(shapes).map(|(name, shape)| format!("o {name}\n{shape}")).collect::<String>(),
    );
    desk
}

fn shown(stage: &Stage) -> Vec<&str> {
    part_names(&stage.rig(0).mesh)
}

#[test]
fn names_survive_each_format_that_holds_them_and_the_others_say_so() {
    let desk = signpost();
    desk.put("limb.toml", LIMB_FILE);
    for (from, to) in [
        ("m.obj", "a.glb"),
        ("a.glb", "a.3mf"),
        ("a.3mf", "b.3mf"),
        ("b.3mf", "a.obj"),
        ("a.obj --pose limb.toml", "b.glb"),
        ("a.glb --pose limb.toml", "c.glb"),
    ] {
        assert!(!desk.run(&format!("{from} -o {to}")).contains("part names"));
        assert_eq!(part_names(desk.load(to).mesh()), NAMES, "{from} to {to}");
    }
    assert_says(&desk.run("m.obj -o a.ply"), "part names");
    assert_says(&desk.run("m.obj -o a.stl"), "part names");
}

#[test]
fn groups_and_solids_are_parts_too() {
    let desk = Desk::new();
    let face = "f 1 2 3\n";
    desk.put("m.obj", format!("v 0 0 0\nv 1 0 0\nv 0 1 0\no car\ng door\n{face}g wheel\n{face}g door\n{face}o van\ng default\n{face}"));
    assert_eq!(part_names(desk.load("m.obj").mesh()), ["door", "wheel", "van"]);
    let facet =
        "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 4 0\nend loop\nend facet\n";
    let model = desk
        .put("m.stl", format!("solid a b\n{facet}{facet}end solid a b\nsolid c\n{facet}END SOLID vertex\n"))
        .load("m.stl");
    assert_eq!((part_names(model.mesh()), model.mesh().triangles.len()), (vec!["a b", "c"], 3));
}

#[test]
fn a_hidden_part_is_in_no_saved_model() {
    let desk = signpost();
    desk.run("m.obj -o m.glb");
    for source in ["m.obj", "m.glb"] {
        for format in ["obj", "ply", "stl", "glb", "3mf"] {
            let said = desk.run(&format!("{source} --hide post -o a.{format}"));
            assert_says(&said, "the hidden part is left out");
            let model = desk.load(&format!("a.{format}"));
            assert_eq!(model.mesh().triangles.len(), 24, "{source} to {format}");
            assert_eq!(
                model.mesh().original_count(),
                if source == "m.glb" && format != "stl" && format != "3mf" || format == "glb" {
                    48
                } else {
                    16
                }
            );
        }
    }
}

#[test]
fn a_sources_skin_and_clips_outlast_the_loss_of_a_part() {
    let desk = signpost();
    desk.put("limb.toml", format!("{LIMB_FILE}[[key]]\nseconds = 0\n[[key]]\nseconds = 1\n[[key.edit]]\nlimb = 'top'\nop = 'twist'\ndegrees = 20\n"));
    desk.run("m.obj --pose limb.toml -o rigged.glb");
    desk.run("rigged.glb --hide post -o a.glb");
    let [before, after] = ["rigged.glb", "a.glb"].map(|name| desk.load(name));
    assert_eq!(part_names(after.mesh()), NAMES[1..]);
    assert_eq!((after.source.bones, after.source.clips), (before.source.bones, 1));
    assert!(after.source.bytes.len() < before.source.bytes.len() - 3000);
}

#[test]
fn a_clicked_part_is_hidden_shown_deleted_and_brought_back() {
    let desk = signpost();
    let mut hands = Hands::on(Stage::of(desk.load("m.obj")).unwrap());
    let on_plinth = hands.place(vec3(1.0, -0.5, 1.4));
    hands.click(on_plinth);
    assert_eq!(hands.selected_parts(), [NAMES[2].into()].into());
    assert!(hands.tint(false).is_some());
    hands.press_key(Command::ToggleParts);
    assert_eq!((shown(hands.stage()), hands.stage().floor()), (NAMES[..2].to_vec(), 0.0));
    hands.click(on_plinth);
    assert!(hands.selected_parts().is_empty());

    hands.click_part(NAMES[1], false);
    hands.press_key(Command::Delete);
    let listed: Vec<_> = hands.parts().into_iter().map(|part| (part.name, part.is_shown)).collect();
    assert_eq!(listed, [(NAMES[0].into(), true), (NAMES[2].into(), false)]);
    hands.click_part(NAMES[0], false);
    hands.press_key(Command::DeleteParts);
    assert_eq!(shown(hands.stage()), NAMES[..1]);
    assert_says(&hands.notices[0].text, "no part in sight");

    project::save(hands.stage(), &Default::default(), &desk.path("a.withy")).unwrap();
    let mut again = Hands::on(project::load(&desk.path("a.withy")).unwrap().0);
    assert_eq!(shown(again.stage()), NAMES[..1]);
    again.press_key(Command::ShowAllParts);
    assert_eq!(shown(again.stage()), [NAMES[0], NAMES[2]]);

    (0..2).for_each(|_| hands.press_key(Command::Undo));
    assert_eq!(shown(hands.stage()), NAMES);
}

#[test]
fn hiding_what_holds_a_part_does_not_change_how_that_part_moves() {
    let desk = signpost();
    let edit = "[[edit]]\nlimb = 'top'\nop = 'turn'\njoint = 1\naxis = [0, 0, 1]\ndegrees = 40";
    let stage = withy::format::pose_file::apply(
        &Stage::of(desk.load("m.obj")).unwrap(),
        0,
        &format!("{LIMB_FILE}{edit}"),
    )
    .unwrap();
    let mut hands = Hands::on(stage.clone());
    hands.click_part(NAMES[0], false);
    hands.press_key(Command::ToggleParts);
    assert_eq!(shown(hands.stage()), NAMES[1..]);
    assert!(gap(&vertices(&stage, 0).positions, &stage.rig(0).mesh.positions) > 0.5);
    assert!(vertices(hands.stage(), 0) == vertices(&stage, 0));
    // With all that the limb runs through gone, the model still binds and saves.
    hands.press_key(Command::DeleteParts);
    assert_eq!(hands.errors(), [""; 0]);
    save(hands.stage(), &desk.path("a.glb"));
    assert_eq!(part_names(desk.load("a.glb").mesh()), NAMES[1..]);
}

#[test]
fn several_parts_are_selected_and_shown_alone() {
    let mut hands = Hands::on(Stage::of(signpost().load("m.obj")).unwrap());
    for name in [NAMES[0], NAMES[1], NAMES[2], NAMES[1]] {
        hands.click_part(name, true);
    }
    hands.press_key(Command::ShowOnlyParts);
    assert_eq!(shown(hands.stage()), [NAMES[0], NAMES[2]]);
    hands.press_key(Command::ShowAllParts);
    hands.press_key(Command::Delete);
    assert_eq!(shown(hands.stage()), [NAMES[1]]);
}

#[test]
fn a_hidden_parts_data_does_not_stay_in_a_view_that_it_shared() {
    let desk = Desk::new();
    let mesh =
        |attributes: serde_json::Value| serde_json::json!({ "primitives": [{ "attributes": attributes }] });
    desk.put("m.gltf", square_gltf(serde_json::json!({
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0, "name": "kept" }, { "mesh": 1, "name": "gone" }],
        "meshes": [mesh(serde_json::json!({ "POSITION": 0 })), mesh(serde_json::json!({ "POSITION": 0, "TEXCOORD_0": 1 }))],
    })));
    desk.run("m.gltf --hide gone -o a.glb");
    assert_eq!(desk.gltf_json("a.glb")["buffers"][0]["byteLength"], 72);
    assert_eq!(desk.load("a.glb").mesh().area_and_volume().0, 1.0);
}
