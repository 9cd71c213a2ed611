//! Models and pose files, in and out.

use crate::support::*;
use glam::Vec3;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use withy::format::{self, Export, ExportOptions, pose_file};
use withy::scene::{Format, Model, Stage};

pub const RAISE: &str = "[[edit]]\nlimb = 'tail'\nop = 'bend'\naxis = [0, 0, 1]\ndegrees = -80\n[[edit]]\nlimb = 'neck'\nop = 'turn'\njoint = 1\naxis = [0, 1, 1]\ndegrees = 60\n";
const SQUARE: &str = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nf 1 2 3 4\n";

fn parse(text: impl AsRef<[u8]>, format: Format) -> withy::Result<Model> {
    format::parse(text.as_ref().to_vec(), format, Path::new("nowhere/model"))
}

fn corners(stage: &Stage) -> Vec<Vec3> {
    let mesh = stage.world_mesh(0);
    mesh.triangles.as_flattened().iter().map(|&vertex| mesh.positions[vertex as usize]).collect()
}

#[test]
fn text_as_people_save_it_gives_the_same_square() {
    let stl = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 4 0\nendloop\nendfacet\nendsolid a\n";
    let ply = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n2 0 0\n2 2 0\n0 2 0\n4 0 1 2 3\n";
    let habits: [fn(&str) -> String; 6] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace(' ', " \t"),
        |text| text.trim_end().into(),
        |text| text.replace('\n', " \n"),
        |text| text.replace("\n", "\r"),
    ];
    let mut files: Vec<(String, Format)> = [(SQUARE, Format::Obj), (stl, Format::Stl), (ply, Format::Ply)]
        .into_iter()
        .flat_map(|(text, format)| habits.map(|habit| (habit(text), format)))
        .collect();
    files.extend(
        [
            SQUARE.replace(" 2 0", " 2,0 0"),
            SQUARE.replace("1 2 3 4", "-4 -3 \\\n -2 -1 # quad"),
            format!("{SQUARE}l 1 3\np 2\n"),
            SQUARE.replace("1 2 3 4", "1// 2// 3// 4//"),
        ]
        .map(|text| (text, Format::Obj)),
    );
    files.push((stl.to_uppercase(), Format::Stl));
    for (text, format) in files {
        assert_eq!(
            parse(&text, format)
                .unwrap_or_else(|error| panic!("{text:?}: {error}"))
                .mesh()
                .area_and_volume()
                .0,
            4.0,
            "{text:?}"
        );
    }
}

#[test]
fn broken_and_boastful_files_are_refused_with_their_cause() {
    let boastful_stl = [&[0; 80][..], &u32::MAX.to_le_bytes(), &[0; 50]].concat();
    let node_cycle =
        r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"children":[1]},{"children":[0]}]}"#;
    for (bytes, format, wanted) in [
        (&b""[..], Format::Obj, "empty"),
        (b"v 0 0 0\nf 1 2 3", Format::Obj, "line 2"),
        (b"v 0 0 0\nv 1 nan 0", Format::Obj, "line 2"),
        (b"ply\nformat binary_little_endian 1.0\nelement vertex 4000000000\nproperty float x\nproperty float y\nproperty float z\nend_header\n", Format::Ply, "4000000000"),
        (&boastful_stl, Format::Stl, "4294967295"),
        (node_cycle.as_bytes(), Format::Gltf, "its own ancestor"),
        (br#"{"asset":{"version":"2.0"},"extensionsRequired":["EXT_mesh_future"]}"#, Format::Gltf, "EXT_mesh_future"),
    ] {
        let error = parse(bytes, format).map(|model| model.warnings).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn a_posed_model_comes_back_from_every_format_upright_and_at_its_size() {
    let (folder, creature) = (tempfile::tempdir().unwrap(), format::creature().unwrap());
    let stage = pose_file::apply(&creature, 0, RAISE).unwrap();
    for (extension, tolerance) in
        [("obj", 1e-6), ("ply", 1e-6), ("stl", 1e-5), ("3mf", 1e-5), ("glb", 0.005), ("gltf", 0.005)]
    {
        let path = folder.path().join("posed").with_extension(extension);
        let report = save(&stage, &path);
        let gap =
            gap(&corners(&format::open(&path).unwrap().0), &corners(&stage)) / stage.rig(0).bounds().size();
        assert!(gap < tolerance && gap <= report.skin_error + 1e-5, "{extension}: {gap} {report}");
    }
}

#[test]
fn saving_in_the_sources_format_changes_only_what_moved() {
    let folder = tempfile::tempdir().unwrap();
    for extension in ["obj", "ply", "stl"] {
        let [source, same, posed] =
            ["source", "same", "posed"].map(|name| folder.path().join(name).with_extension(extension));
        save(&bare("screwdriver"), &source);
        let stage =
            pose_file::load(&format::open(&source).unwrap().0, 0, &model_path("screwdriver.toml")).unwrap();
        save(&stage, &same);
        assert!(std::fs::read(&source).unwrap() == std::fs::read(&same).unwrap(), "{extension}");
        let stage =
            pose_file::apply(&stage, 0, "[[edit]]\nlimb = 'shaft'\nop = 'twist'\ndegrees = 90").unwrap();
        save(&stage, &posed);
        let (before, after) = (&stage.rig(0).mesh, format::load(posed).unwrap());
        let count = before.original_count();
        assert!(
            after.mesh().positions[..count] == vertices(&stage, 0).positions[..count]
                && after.mesh().positions != before.positions,
            "{extension}"
        );
    }
}

#[test]
fn a_tree_keeps_its_leaves_and_colours_and_its_textures_overwrite_nothing() {
    let (folder, stage) = (tempfile::tempdir().unwrap(), Stage::of(sapling()).unwrap());
    std::fs::write(folder.path().join("tree-leaves.png"), "mine").unwrap();
    for extension in ["obj", "ply", "glb"] {
        let path = folder.path().join("tree").with_extension(extension);
        save(&stage, &path);
        let back = format::load(path).unwrap();
        let leaves = &back.mesh().parts.last().unwrap().material;
        assert!(back.warnings.is_empty() && leaves.alpha == withy::mesh::Alpha::CUTOUT, "{extension}");
        assert!(
            leaves.texture.as_ref().unwrap().image
                == stage.rig(0).mesh.parts[1].material.texture.as_ref().unwrap().image
        );
    }
    assert_eq!(std::fs::read(folder.path().join("tree-leaves.png")).unwrap(), b"mine");
    std::fs::remove_file(folder.path().join("tree-bark.png")).unwrap();
    assert!(format::load(folder.path().join("tree.obj")).unwrap().warnings[0].contains("tree-bark.png"));
}

#[test]
fn hostile_names_stay_text_and_nothing_is_written_outside_the_folder() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "../\"a'\nv 9 9 9\n<b>&\\ 树");
    let (inner, mut scene) = (folder.path().join("inner"), rigged("screwdriver", "").scene().clone());
    std::fs::create_dir(&inner).unwrap();
    (scene.objects[0].name, Arc::make_mut(&mut scene.objects[0].skeleton).limbs[0].name) =
        (name.into(), name.into());
    scene.add(withy::scene::Object { name: name.into(), ..sapling() });
    let stage = Stage::new(scene).unwrap();
    for format in Format::ALL {
        let path = inner.join("out").with_extension(format.extension());
        save(&stage, &path);
        let triangles: usize = stage.objects().map(|(_, rig)| rig.mesh.triangles.len()).sum();
        assert_eq!(format::load(&path).unwrap().mesh().triangles.len(), triangles, "{format:?}");
    }
    let (mut zip, mut xml) =
        (zip::ZipArchive::new(std::fs::File::open(inner.join("out.3mf")).unwrap()).unwrap(), String::new());
    zip.by_name("3D/3dmodel.model").unwrap().read_to_string(&mut xml).unwrap();
    assert!(!xml.contains("<b>") && !xml.contains("\"a'"));
    pose_file::save(&stage.scene().objects[0], stage.rig(0), &inner.join("pose.toml")).unwrap();
    assert_eq!(
        pose_file::load(&bare("screwdriver"), 0, &inner.join("pose.toml")).unwrap().scene().objects[0]
            .skeleton
            .limbs[0]
            .name,
        name
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_sources_own_skin_survives_or_the_save_stops() {
    let folder = tempfile::tempdir().unwrap();
    let [first, copy] = ["first.glb", "copy.glb"].map(|name| folder.path().join(name));
    save(&rigged("screwdriver", ""), &first);
    let skinned = format::open(&first).unwrap().0;
    save(&skinned, &copy);
    assert!(format::load(&copy).unwrap().source.bones > 2);
    let (posed, options) =
        (pose_file::load(&skinned, 0, &model_path("screwdriver.toml")).unwrap(), ExportOptions::default());
    let error = Export::new(&posed, Format::Glb, &options).unwrap().save(&copy).unwrap_err().to_string();
    assert!(error.contains("--bake") && error.contains("--replace-rig"));
    assert!(Export::new(&posed, Format::Stl, &options).unwrap().losses()[0].contains("own skin"));
}

#[test]
fn a_save_that_fails_midway_leaves_the_old_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.obj");
    std::fs::write(&path, SQUARE).unwrap();
    let failed = format::write_atomically(&path, |out| {
        std::io::Write::write_all(out, &vec![0; 1 << 20])?;
        Err(withy::Error::new("the disk is full"))
    });
    assert!(
        failed.is_err()
            && std::fs::read_to_string(&path).unwrap() == SQUARE
            && std::fs::read_dir(folder.path()).unwrap().count() == 1
    );
}

#[test]
fn a_saved_pose_gives_the_same_shape_and_keys() {
    let more = "[[edit]]\nlimb = 'left foreleg'\nop = 'reach'\nto = [0.45, 0.2, -0.16]\n[[edit]]\nlimb = 'tail'\nop = 'rotate'\naxis = [0, 1, 0]\ndegrees = 270\n\
        [[edit]]\nlimb = 'neck'\nop = 'scale'\nacross = [1.2, 0.8]\n[[edit]]\nlimb = 'neck'\nop = 'move'\nto = [1, 1.5, 0]\n[[edit]]\nop = 'pull'\nat = [0, 0.86, 0]\nradius = 0.2\nby = [0, 0.1, 0]\n\
        [[rigid]]\nfrom = [1.1, 1.33, 0]\nto = [0.9, 1.42, 0]\n[[key]]\nseconds = 0\n[[key]]\nseconds = 1\n[[key.edit]]\nlimb = 'tail'\nop = 'twist'\ndegrees = 720\n";
    let (stage, folder) = (rigged("creature", &format!("{RAISE}{more}")), tempfile::tempdir().unwrap());
    let path = folder.path().join("pose.toml");
    pose_file::save(&stage.scene().objects[0], stage.rig(0), &path).unwrap();
    std::fs::write(
        &path,
        format!("\u{feff}{}", std::fs::read_to_string(&path).unwrap().replace('\n', "\r\n")),
    )
    .unwrap();
    let back = pose_file::load(&bare("creature"), 0, &path).unwrap();
    for (a, b) in [(stage.clone(), back.clone()), (stage.at(0.6), back.at(0.6))] {
        assert!(gap(&vertices(&a, 0).positions, &vertices(&b, 0).positions) < 1e-4);
    }
}

#[test]
fn a_bad_pose_file_names_the_limb_and_the_cause() {
    let (stage, limb) =
        (bare("screwdriver"), "[[limb]]\nname = 'shaft'\njoints = [[0.01, 0, 0], [0.1, 0, 0]]\n");
    for (text, wanted) in [
        (limb.replace(", [0.1, 0, 0]", ""), ["shaft", "only one joint"]),
        (limb.replace("0.1,", "0.01,"), ["shaft", "coincide"]),
        (limb.replace("0.1,", "50,"), ["shaft", "far from the mesh"]),
        (format!("{limb}[[edit]]\nlimb = 'shat'\nop = 'twist'\ndegrees = 9"), ["shat", "line 4"]),
        (
            format!("{limb}[[edit]]\nlimb = 'shaft'\nop = 'bend'\naxis = [0, 0, 0]\ndegrees = 9"),
            ["shaft", "axis"],
        ),
        (format!("{limb}colour = 1"), ["colour", "line 4"]),
    ] {
        let error = pose_file::apply(&stage, 0, &text).unwrap_err().to_string();
        assert!(wanted.iter().all(|word| error.contains(word)), "{error}");
    }
}
