//! A file's own bones, weights, morph targets and clips: playing them, and keeping them in a save.

use crate::desk::{Desk, assert_says, data_uri};
use crate::support::*;
use glam::{Affine3A, Quat, Vec3, vec3};
use serde_json::{Value, json};
use std::sync::Arc;
use withy::format::{self, pose_file};
use withy::rig::{BodyKind, Pull};
use withy::scene::{Format, Stage};

const CORNERS: [Vec3; 3] = [vec3(0.0, 0.0, 0.0), vec3(1.0, 1.0, 0.0), vec3(0.0, 2.0, 0.0)];
/// The share of each that the upper bone has.
const UPPER: [f32; 3] = [0.0, 0.5, 1.0];
const BULGE: Vec3 = vec3(0.0, 0.0, 0.4);
/// It rests turned by this many radians from how it was bound.
const RESTING_TURN: f32 = 0.5;

/// A triangle on two bones, with a morph target, a helper bone, and a clip that has each kind of key.
pub fn flag_gltf() -> Value {
    let mut data: Vec<u8> = Vec::new();
    let mut accessors = Vec::new();
    let mut add = |kind: &str, width: usize, numbers: &[f32]| {
        accessors.push(json!({ "bufferView": 0, "byteOffset": data.len(), "componentType": 5126, "count": numbers.len() / width, "type": kind }));
        data.extend(bytemuck::cast_slice(numbers));
        accessors.len() - 1
    };
    let attributes = json!({
        "POSITION": add("VEC3", 3, bytemuck::cast_slice(&CORNERS)),
        "JOINTS_0": add("VEC4", 4, &[0.0, 1.0, 0.0, 0.0].repeat(3)),
        "WEIGHTS_0": add("VEC4", 4, &UPPER.map(|upper| [1.0 - upper, upper, 0.0, 0.0]).concat()),
    });
    let target = add("VEC3", 3, bytemuck::cast_slice(&[Vec3::ZERO, BULGE, Vec3::ZERO]));
    let inverses = add(
        "MAT4",
        16,
        bytemuck::cast_slice(&[0.0, -1.0].map(|y| glam::Mat4::from_translation(Vec3::Y * y))),
    );
    let times = add("SCALAR", 1, &[0.0, 2.0]);
    let channels = [
        (
            1,
            "rotation",
            "LINEAR",
            add("VEC4", 4, bytemuck::cast_slice(&[0.0, 1.6].map(Quat::from_rotation_z))),
        ),
        (1, "scale", "STEP", add("VEC3", 3, &[1.0, 2.0, 1.0, 3.0, 1.0, 1.0])),
        (
            1,
            "translation",
            "CUBICSPLINE",
            add("VEC3", 3, &[0., 0., 0., 0., 1., 0., 2., 0., 0., 0., 0., 0., 0., 1., 0., 0., 0., 0.]),
        ),
        (3, "weights", "LINEAR", add("SCALAR", 1, &[0.0, 1.0])),
    ];
    let sway = add("VEC3", 3, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let channel = |sampler: usize, node: usize, path: &str| json!({ "sampler": sampler, "target": { "node": node, "path": path } });
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 3] }],
        "nodes": [
            { "name": "pole", "children": [1, 2] },
            { "name": "top", "translation": [0, 1, 0], "rotation": Quat::from_rotation_x(RESTING_TURN) },
            { "name": "handle.ik", "translation": [5, 0, 0] },
            { "name": "cloth", "mesh": 0, "skin": 0 },
        ],
        "skins": [{ "joints": [0, 1, 2], "inverseBindMatrices": inverses }],
        "meshes": [{ "primitives": [{ "attributes": attributes, "targets": [{ "POSITION": target }] }], "extras": { "targetNames": ["bulge"] } }],
        "animations": [
            {
                "name": "Flap",
                "samplers": channels.map(|(.., kind, output)| json!({ "input": times, "interpolation": kind, "output": output })),
                "channels": channels.iter().enumerate().map(|(nth, own)| channel(nth, own.0, own.1)).collect::<Vec<_>>(),
            },
            { "name": "Sway", "samplers": [{ "input": times, "output": sway }], "channels": [channel(0, 0, "translation")] },
        ],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": data.len() }],
        "buffers": [{ "byteLength": data.len(), "uri": data_uri(&data) }],
    })
}

fn opened(gltf: &Value) -> Stage {
    Stage::of(format::parse(gltf.to_string().into(), Format::Gltf, "flag.gltf".as_ref()).unwrap()).unwrap()
}

pub fn flag() -> Stage {
    opened(&flag_gltf())
}

/// The flag in its first clip, by the formulas of glTF's specification.
fn flapping(seconds: f32) -> Vec<Vec3> {
    let share = seconds / 2.0;
    let leaving = (share.powi(3) - 2.0 * share * share + share) * 2.0 * 2.0;
    let top = Affine3A::from_scale_rotation_translation(
        vec3(1.0, 2.0, 1.0),
        Quat::from_rotation_z(1.6 * share),
        vec3(leaving, 1.0, 0.0),
    );
    let corner = |nth: usize| {
        let morphed = CORNERS[nth] + if nth == 1 { BULGE * share } else { Vec3::ZERO };
        morphed.lerp(top.transform_point3(morphed - Vec3::Y), UPPER[nth])
    };
    (0..3).map(corner).collect()
}

fn saved_and_opened(stage: &Stage, desk: &Desk) -> Stage {
    save(stage, &desk.path("saved.glb"));
    Stage::of(desk.load("saved.glb")).unwrap()
}

const TURN: &str = "[[edit]]\nlimb = 'pole'\nop = 'turn'\njoint = 1\naxis = [0, 1, 1]\ndegrees = 50\n[[edit]]\nop = 'morph'\nname = 'bulge'\n";

#[test]
fn a_clip_plays_as_the_specification_says() {
    let mut gltf = flag_gltf();
    // A morph is exact where the file rests as it was bound.
    gltf["nodes"][1]["rotation"] = json!(Quat::IDENTITY);
    for seconds in [0.0, 0.3, 1.1, 1.9] {
        assert!(gap(&frame_of(&opened(&gltf), "Flap", seconds), &flapping(seconds)) < 1e-3, "{seconds}");
    }
}

#[test]
fn a_file_that_rests_in_another_pose_than_it_was_bound_in_plays_alike() {
    assert!(gap(&flag().rig(0).mesh.positions, &CORNERS) > 0.1);
    assert!(gap(&frame_of(&flag(), "Flap", 0.0), &flapping(0.0)) < 2e-3);
}

#[test]
fn a_bone_that_moves_nothing_is_no_limb() {
    let stage = flag();
    let limbs: Vec<_> =
        first(&stage).skeleton.limbs.iter().map(|limb| (limb.name.as_str(), limb.joints.len())).collect();
    assert_eq!(limbs, [("pole", 3)]);
}

#[test]
fn a_persons_bones_become_the_usual_limbs_whatever_they_are_called() {
    let desk = Desk::new();
    save(&walker(), &desk.path("a.gltf"));
    let mut gltf: Value = serde_json::from_slice(&desk.read("a.gltf")).unwrap();
    gltf["nodes"].as_array_mut().unwrap().iter_mut().for_each(|node| node["name"] = "".into());
    let nameless = opened(&gltf);
    for name in ["spine", "neck", "arm.L", "arm.R", "leg.L", "leg.R"] {
        let joints = |stage: &Stage| first(stage).skeleton.named(name).unwrap().joints.clone();
        assert_eq!(joints(&nameless), joints(&walker()), "{name}");
    }
    let body = first(&nameless).skeleton.body.unwrap();
    assert_eq!((body.kind, body.up, body.forward), (BodyKind::Person, Vec3::Y, Vec3::Z));
}

#[test]
fn a_posed_save_keeps_every_node_and_clip_and_shows_the_pose() {
    let (desk, posed) = (Desk::new(), pose_file::apply(&flag(), 0, TURN).unwrap());
    let again = saved_and_opened(&posed, &desk);
    let names = |gltf: &Value| {
        gltf["nodes"].as_array().unwrap().iter().map(|node| node["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(names(&desk.gltf_json("saved.glb")), names(&flag_gltf()));
    assert_eq!(clip_names(&again), ["Flap", "Sway"]);
    assert!(gap(&vertices(&posed, 0).positions, &flag().rig(0).mesh.positions) > 0.2);
    // The morph is blended in before the bones, which rest otherwise than they were bound.
    assert!(gap(&again.rig(0).mesh.positions, &vertices(&posed, 0).positions) < 0.06);
    // Sway has no channel for the bone that was posed, and must not inherit the pose.
    assert!(gap(&frame_of(&again, "Sway", 1.0)[2..], &frame_of(&flag(), "Sway", 1.0)[2..]) < 1e-3);
}

#[test]
fn clips_are_saved_as_they_were_renamed_keyed_deleted_and_added() {
    let edit = "edit = [{ limb = 'neck', op = 'turn', joint = 0, axis = [1, 0, 0], degrees = 40 }]";
    let clips = format!(
        "[[clip]]\nname = 'Sad'\nown = 'Walk'\n[[clip.key]]\nseconds = 0.5\n{edit}\n[[clip]]\nname = 'Jog'\ngait = 'run'\n[[clip]]\nname = 'Same'\nown = 'Walk'"
    );
    let stage = changed(&pose_file::apply(&walker(), 0, &clips).unwrap(), |object| {
        object.retain_clips(|clip| clip.name != "Walk")
    });
    let again = saved_and_opened(&stage, &Desk::new());
    assert_eq!(clip_names(&again), ["Sad", "Jog", "Same"]);
    assert!(gap(&frame_of(&stage, "Sad", 0.2), &frame_of(&stage, "Same", 0.2)) > 0.05);
    for clip in clip_names(&stage) {
        assert!(gap(&frame_of(&again, clip, 0.2), &frame_of(&stage, clip, 0.2)) < 0.004, "{clip}");
    }
}

#[test]
fn a_pull_goes_into_the_saved_mesh_and_the_rig_stays() {
    let at = walker().rig(0).mesh.positions[0];
    let pulled =
        changed(&walker(), |object| object.pose.pulls.push(Pull { by: Vec3::Z * 0.1, ..Pull::new(at, 0.3) }));
    let again = saved_and_opened(&pulled, &Desk::new());
    assert!(gap(&frame_of(&pulled, "Walk", 0.4), &frame_of(&walker(), "Walk", 0.4)) > 0.05);
    assert!(gap(&frame_of(&again, "Walk", 0.4), &frame_of(&pulled, "Walk", 0.4)) < 1e-3);
}

#[test]
fn beside_another_object_the_bones_keep_their_names_and_the_clip() {
    let desk = Desk::new();
    let again = saved_and_opened(&walker().joined(bare("screwdriver")), &desk);
    let nodes = desk.gltf_json("saved.glb")["nodes"].clone();
    assert!(nodes.as_array().unwrap().iter().any(|node| node["name"] == "LeftLowerArm"));
    let wanted = frame_of(&walker(), "Walk", 0.5);
    assert!(gap(&frame_of(&again, "Walk", 0.5)[..wanted.len()], &wanted) < 0.002);
}

#[test]
fn an_fbx_plays_as_the_glb_that_it_was_made_of() {
    let fbx = format::open(&motion_fixture("walker.fbx")).unwrap().0;
    let again = saved_and_opened(&fbx, &Desk::new());
    assert!(shape_gap(&fbx.rig(0).mesh.positions, &walker().rig(0).mesh.positions) < 1e-3);
    for (stage, seconds) in [(&fbx, 0.2), (&fbx, 0.7), (&again, 0.5)] {
        assert!(
            shape_gap(&frame_of(stage, "Walk", seconds), &frame_of(&walker(), "Walk", seconds)) < 0.009,
            "{seconds}"
        );
    }
}

#[test]
fn a_damaged_clip_is_a_warning_and_the_others_play() {
    let mut gltf = flag_gltf();
    gltf["animations"][0]["samplers"][0]["interpolation"] = "CUBICSPLINE".into();
    let stage = opened(&gltf);
    assert_eq!(clip_names(&stage), ["Sway"]);
    assert_says(&stage.scene().warnings().collect::<String>(), "the clip \"Flap\" cannot be played");
}

#[test]
fn a_limb_that_a_program_adds_takes_the_place_of_the_files_bones() {
    let joints = first(&walker()).skeleton.named("leg.L").unwrap().joints.clone();
    let stage = changed(&walker(), |object| _ = Arc::make_mut(&mut object.skeleton).add_limb("leg", joints));
    assert_eq!((stage.rig(0).limbs.len(), clip_names(&stage).len()), (1, 0));
}

#[test]
fn the_command_line_lists_clips_and_bakes_a_frame() {
    let desk = Desk::new();
    desk.put("flag.gltf", flag_gltf().to_string()).run("flag.gltf --clip sway --time 1 --bake -o a.ply");
    assert!(gap(&desk.load("a.ply").mesh().positions, &frame_of(&flag(), "Sway", 1.0)) < 1e-6);
    let info: Value = serde_json::from_slice(&withy(desk.0.path(), "info flag.gltf --json").stdout).unwrap();
    assert_eq!((&info["clips"], &info["morphs"]), (&json!(["Flap", "Sway"]), &json!(["bulge"])));
    assert_says(&desk.ending_in(1, "flag.gltf --clip Fly -o b.ply"), "the clips are [\"Flap\", \"Sway\"]");
}
