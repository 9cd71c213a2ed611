//! Project files and autosave.

use crate::support::*;
use glam::{DVec3, vec3};
use std::io::Write;
use std::path::{Path, PathBuf};
use withy::editor::{Command, Recovery};
use withy::format::project;
use withy::scene::Stage;

pub fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1.withy")
}

/// The fixture was written by the first release and is never made again. Its source files are gone.
/// The stored figures are that release's; the skin has changed since, which moves a posed mesh's mean a little.
#[test]
fn a_version_one_project_opens_with_the_shapes_it_was_saved_with() {
    let (stage, camera) = project::load(&fixture()).unwrap();
    let mean = |stage: &Stage, index: usize| {
        let positions = stage.world_mesh(index).positions;
        positions.iter().map(|position| position.as_dvec3()).sum::<DVec3>() / positions.len() as f64
    };
    let found: Vec<String> = stage
        .objects()
        .enumerate()
        .map(|(index, (object, rig))| {
            let (now, later) = (mean(&stage, index), mean(&stage.at(0.5), index));
            format!("{} {} {} {now:.4} {later:.4}\n", object.name, rig.mesh.triangles.len(), rig.limbs.len())
        })
        .collect();
    let stored = std::fs::read_to_string(fixture().with_extension("txt")).unwrap();
    let (found, stored) = (found.concat(), stored.replace(['[', ']', ','], ""));
    let alike =
        |(a, b): (&str, &str)| a == b || (a.parse::<f64>().unwrap() - b.parse::<f64>().unwrap()).abs() < 4e-3;
    assert!(
        found.lines().count() == 5
            && found
                .replace(['[', ']', ','], "")
                .split_whitespace()
                .zip(stored.split_whitespace())
                .all(alike),
        "{found}"
    );
    assert_eq!(camera.azimuth, 35.0);
}

/// One pose of a stout limb, saved in each version.
#[test]
fn each_version_opens_with_its_limbs_and_pose_and_gets_the_same_skin() {
    let [first, second] = ["stout-1.withy", "stout-2.withy"]
        .map(|name| project::load(&fixture().with_file_name(name)).unwrap().0);
    let object = &second.scene().objects[0];
    assert!(object.skeleton.limbs.len() == 1 && !object.pose.limbs[&LIMB].turns.is_empty());
    assert!(vertices(&first, 0) == vertices(&second, 0));
    let tip_in_version_two = vec3(-0.63805, 1.01008, 0.76174);
    assert!(vertices(&second, 0).positions[205].distance(tip_in_version_two) < 0.01);
}

/// It holds a post with every kind of thing that a skeleton and a pose have, and a bent tree in the wind.
#[test]
fn a_version_two_project_opens_whole_and_is_saved_again_whole() {
    let stage = project::load(&fixture().with_file_name("version-2.withy")).unwrap().0;
    let post = &stage.scene().objects[0];
    let [lower, upper] = &post.skeleton.limbs[..] else { panic!("{:?}", post.skeleton) };
    assert!(lower.softness == [1.5; 3] && lower.region.strokes.len() == 1 && upper.parent == Some(lower.id));
    assert!(post.skeleton.rigid.len() == 1 && post.pose.pulls.len() == 1);
    assert!(post.animation.keys.len() == 2 && post.animation.looped);

    // Where version 2 put the last vertex of each object.
    let last = |stage: &Stage, index: usize| *stage.world_mesh(index).positions.last().unwrap();
    assert!(last(&stage, 0).distance(vec3(-0.59274, 1.85916, 0.1061)) < 0.04);
    assert!(last(&stage.at(1.0), 0).distance(vec3(0.1061, 1.81482, 0.40267)) < 0.04);
    assert!(last(&stage.at(1.0), 1).distance(vec3(-1.382795, 3.465847, -0.108231)) < 1e-5);

    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.withy");
    project::save(&stage, &Default::default(), &copy).unwrap();
    let again = project::load(&copy).unwrap().0;
    assert!([0, 1].into_iter().all(|index| vertices(&again, index) == vertices(&stage, index)));
}

/// It holds a GLB whose two primitives share their vertices, and a small box that is far from the origin.
#[test]
fn a_version_two_project_keeps_far_files_in_place_and_its_gltf_can_be_posed_and_saved() {
    let desk = crate::desk::Desk::new();
    desk.put("old.withy", std::fs::read(fixture().with_file_name("places-2.withy")).unwrap())
        .run("old.withy -o new.withy");
    desk.run("new.withy -o a.obj");
    assert_eq!(desk.corners("a.obj")[1].x, 954.0);

    let stage = project::load(&desk.path("new.withy")).unwrap().0;
    let mut scene = stage.scene().clone();
    scene.objects.truncate(1);
    let edit = "[[edit]]\nop = 'pull'\nat = [1, 1, 1]\nradius = 0.5\nby = [0, 2, 0]";
    let pulled = withy::format::pose_file::apply(&stage.rebuilt(scene).unwrap(), 0, edit).unwrap();
    save(&pulled, &desk.path("a.glb"));
    assert_eq!(desk.corners("a.glb")[1].y, 3.0);
}

#[test]
fn stored_shapes_outlast_edits_and_undo() {
    let stored = project::load(&fixture()).unwrap().0;
    let mut hands = Hands::on(stored.clone());
    (0..stored.scene().objects.len()).for_each(|_| hands.press_key(Command::DeleteObject));
    (0..stored.scene().objects.len()).for_each(|_| hands.press_key(Command::Undo));
    assert!(*hands.stage() == stored);
}

fn error_for(manifest: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("odd.withy");
    let mut zip = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    zip.start_file("project.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(manifest).unwrap();
    zip.finish().unwrap();
    project::load(&path).unwrap_err().to_string()
}

#[test]
fn a_newer_version_and_a_zip_bomb_are_refused() {
    assert!(error_for(br#"{"version": 4, "anything": []}"#).contains("a newer withy saved it"));
    assert!(error_for(&vec![b' '; 80 << 20]).contains("which is the limit"));
}

#[test]
fn work_that_was_never_saved_is_found_by_the_next_run_and_by_no_other() {
    let (folder, mut hands) = (tempfile::tempdir().unwrap(), Hands::on(rigged("screwdriver", "")));
    let (mut first, second) = (Recovery::new(folder.path()).unwrap(), Recovery::new(folder.path()).unwrap());
    hands.drag_tip(LIMB, glam::vec2(-60.0, -90.0));
    while first.follow(&mut hands).is_some() {
        std::thread::yield_now();
    }
    assert_eq!(second.abandoned(), None);
    drop(first);
    let mut next = Hands::on(Stage::default());
    // A process that another test is starting holds the lock for a moment.
    let found = (0..500).find_map(|_| {
        second.abandoned().or_else(|| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            None
        })
    });
    next.recover(found.unwrap());
    next.settle();
    assert!(next.has_unsaved_work() && vertices(next.stage(), 0) == vertices(hands.stage(), 0));
}
