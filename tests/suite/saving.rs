//! Places, axes and sizes in saved files; options that cannot act; and what a save does to its folder.

use crate::desk::*;
use crate::support::*;
use glam::DVec3;

const FORMATS: [&str; 5] = ["obj", "ply", "stl", "glb", "3mf"];

fn extent(desk: &Desk, name: &str) -> DVec3 {
    let [low, high] = desk.corners(name);
    high - low
}

/// A box of 1 by 4 by 2, standing on the XZ plane.
fn desk_with_box() -> Desk {
    let desk = Desk::new();
    desk.put("box.obj", box_obj([0.0; 3], [1.0, 4.0, 2.0]));
    desk
}

#[test]
fn a_small_part_far_along_a_large_one_keeps_its_place() {
    let desk = Desk::new();
    desk.put("beam.obj", box_obj([0.0; 3], [900.0, 10.0, 10.0]))
        .put("nut.obj", box_obj([950.0, 0.0, 0.0], [4.0; 3]));
    desk.run("beam.obj -o beam.stl");
    desk.run("nut.obj -o nut.stl");
    assert_ne!(desk.load("nut.stl").origin, DVec3::ZERO);
    desk.run("nut.stl beam.stl -o both.withy");
    for inputs in ["beam.stl nut.stl", "nut.stl beam.stl", "both.withy"] {
        for format in FORMATS {
            desk.run(&format!("{inputs} -o a.{format}"));
            let millimetres = if format == "glb" { 1000.0 } else { 1.0 };
            let [low, high] = desk.corners(&format!("a.{format}")).map(|corner| corner.x * millimetres);
            assert!(low.abs() < 1e-3 && (high - 954.0).abs() < 1e-3, "{inputs} to {format}: {low} to {high}");
        }
    }
    let stage = withy::format::open(&desk.path("both.withy")).unwrap().0;
    assert!((stage.rest_bounds().max.x - stage.rest_bounds().min.x - 0.954).abs() < 1e-6);
}

#[test]
fn a_survey_keeps_its_coordinates_and_its_detail() {
    let desk = Desk::new();
    let place = [512_345.678, 431.25, -5_412_345.678];
    desk.put("site.obj", box_obj(place, [2.0, 3.0, 1.0]));
    let joints = [0.5, 2.9].map(|up| [place[0] + 1.0, place[1] + up, place[2] + 0.5]);
    desk.put("limb.toml", format!("[[limb]]\nname = 'a'\nregion = 'all'\njoints = {joints:?}"));
    for steps in [&["a.glb"][..], &["a.glb", "b.glb"], &["a.3mf"], &["a.ply", "a.gltf", "a.withy"]] {
        let mut last = "site.obj";
        for next in steps.iter().chain(&["back.obj"]) {
            assert!(!desk.run(&format!("{last} -o {next}")).contains("digits"));
            last = next;
        }
        assert_near(desk.corners("back.obj")[0], place, 1e-5);
    }
    for words in ["site.obj --pose limb.toml", "a.glb --pose limb.toml", "a.glb --pose limb.toml --bake"] {
        desk.run(&format!("{words} -o posed.glb"));
        assert_near(desk.corners("posed.glb")[0], place, 1e-4);
    }
    assert_says(&desk.run("site.obj -o a.stl"), "too few digits");
}

#[test]
fn what_stands_upright_does_so_in_an_stl_and_a_stated_length_is_in_millimetres() {
    let desk = desk_with_box();
    desk.run("box.obj -o box.stl");
    desk.run("box.obj -o box.glb");
    for (words, wanted) in [
        ("box.obj", [1.0, 2.0, 4.0]),
        ("box.obj --height 80mm", [20.0, 40.0, 80.0]),
        ("box.obj --height 8cm", [20.0, 40.0, 80.0]),
        ("box.obj --height 80", [20.0, 40.0, 80.0]),
        ("box.obj --units m", [1000.0, 2000.0, 4000.0]),
        ("box.obj --units mm", [1.0, 2.0, 4.0]),
        ("box.obj --up z --units cm", [10.0, 40.0, 20.0]),
        ("box.stl --units in", [25.4, 50.8, 101.6]),
        ("box.stl --up y", [1.0, 4.0, 2.0]),
        ("box.glb", [1000.0, 2000.0, 4000.0]),
    ] {
        desk.run(&format!("{words} -o a.stl"));
        assert!(
            extent(&desk, "a.stl").abs_diff_eq(wanted.into(), 1e-3),
            "{words}: {}",
            extent(&desk, "a.stl")
        );
    }
    desk.run("box.obj --units cm -o a.withy");
    desk.run("a.withy -o a.stl");
    assert_near(extent(&desk, "a.stl"), [10.0, 20.0, 40.0], 1e-4);
    std::fs::copy(model_path("hand.ply"), desk.path("hand.ply")).unwrap();
    assert_says(&desk.run("hand.ply --height 80mm -o h.stl"), "80.0 mm tall");
    assert!((extent(&desk, "h.stl").z - 80.0).abs() < 1e-3);
}

#[test]
fn a_model_comes_back_from_each_format_to_each_with_its_coordinates() {
    let desk = desk_with_box();
    for first in FORMATS {
        desk.run(&format!("box.obj -o first.{first}"));
        for other in FORMATS {
            desk.run(&format!("first.{first} -o other.{other}"));
            desk.run(&format!("other.{other} -o back.{first}"));
            let [before, after] = ["first", "back"].map(|name| desk.corners(&format!("{name}.{first}")));
            assert!(
                (0..2).all(|end| before[end].abs_diff_eq(after[end], 1e-6 * before[1].length())),
                "{first} by {other}: {after:?}"
            );
        }
    }
}

#[test]
fn a_save_for_printing_says_its_size_and_warns_if_that_is_absurd() {
    let desk = desk_with_box();
    assert_eq!(
        desk.run("box.obj --units cm -o a.3mf"),
        "withy: a.3mf: it is 10.0 mm wide, 20.0 mm deep and 40.0 mm tall\n"
    );
    assert_says(&desk.run("box.obj -o a.3mf"), "too large for most printers");
    assert_says(&desk.run("box.obj --height 0.08 -o a.stl"), "too small to print");
    assert_eq!(desk.run("box.obj -o a.glb"), "");
}

#[test]
fn an_option_acts_or_is_refused() {
    let desk = desk_with_box();
    desk.run("box.obj -o box.glb");
    desk.run("box.glb --up z -o a.glb");
    assert_near(extent(&desk, "a.glb"), [1.0, 2.0, 4.0], 1e-6);
    desk.run("box.glb --units cm -o a.glb");
    assert_near(extent(&desk, "a.glb"), [0.01, 0.04, 0.02], 1e-8);
    for (status, words, option) in [
        (2, "box.glb --height 2 -o no.withy", "--height"),
        (2, "box.glb --height 2 -o no.png", "--height"),
        (2, "box.glb --height 2", "--height"),
        (2, "box.glb --zoom 2 -o no.stl", "--zoom"),
        (2, "box.glb --turntable -o no.png", "--turntable"),
        (2, "--bones 9 -o no.obj", "--bones"),
        (1, "box.glb --bones 9 -o no.glb", "--bones"),
        (1, "box.glb --time 1 -o no.glb", "--time"),
        (1, "box.obj --up z -o no.ply", "--up"),
        (1, "box.obj --units cm -o no.obj", "--units"),
        (1, "fractal sponge --level 1 --up z -o no.obj", "--up"),
        (1, "fractal sponge --level 1 --wind 1 -o no.glb", "--wind"),
        (1, "fractal sponge --entry a -o no.glb", "--entry"),
        (1, "box.obj --hide lid -o no.glb", "lid"),
    ] {
        assert_says(&desk.ending_in(status, words), option);
    }
    assert_eq!(desk.list(""), ["a.glb", "box.glb", "box.obj"]);
}

#[cfg(unix)]
#[test]
fn a_link_stays_one_and_its_target_is_replaced() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = desk_with_box();
    desk.put("prints/old.stl", "old");
    std::fs::set_permissions(desk.path("prints/old.stl"), PermissionsExt::from_mode(0o640)).unwrap();
    for (link, target) in [("link.stl", "prints/old.stl"), ("dangling.stl", "prints/new.stl")] {
        symlink(target, desk.path(link)).unwrap();
        desk.run(&format!("box.obj -o {link}"));
        assert!(desk.path(link).is_symlink());
        assert_eq!(desk.load(target).mesh().triangles.len(), 12);
    }
    assert_eq!(desk.path("prints/old.stl").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    symlink("prints/real.obj", desk.path("link.obj")).unwrap();
    desk.run("-o link.obj");
    assert_eq!(desk.list("prints"), ["new.stl", "old.stl", "real.mtl", "real.obj"]);
    assert!(desk.load("link.obj").warnings.is_empty());
    symlink("round.stl", desk.path("round.stl")).unwrap();
    assert_says(&desk.ending_in(1, "box.obj -o round.stl"), "circle");
}

#[test]
fn a_read_only_file_and_a_folder_are_refused_with_nothing_left_behind() {
    let desk = desk_with_box();
    for name in ["kept.obj", "kept.png", "kept.withy"] {
        let mut permissions = desk.put(name, "mine").path(name).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(desk.path(name), permissions).unwrap();
        assert_says(&desk.ending_in(1, &format!("box.obj -o {name}")), "read-only");
        assert_eq!(desk.read(name), b"mine");
    }
    std::fs::create_dir(desk.path("dir.stl")).unwrap();
    assert_eq!(
        desk.ending_in(1, "box.obj -o dir.stl"),
        "withy: dir.stl: this is a folder or a device, not a file\n"
    );
    assert_eq!(desk.list(""), ["box.obj", "dir.stl", "kept.obj", "kept.png", "kept.withy"]);
}

/// A limit on the size of files makes writes fail as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_nothing_behind_and_gets_one_plain_message() {
    let desk = Desk::new();
    for name in ["a.obj", "a.ply", "a.3mf", "a.withy", "a.glb"] {
        let script =
            format!("trap '' XFSZ; ulimit -f 100; exec \"$0\" grow birch --triangles 30000 -o {name}");
        let shell = std::process::Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_withy")])
            .current_dir(desk.0.path())
            .output();
        let said = String::from_utf8(shell.unwrap().stderr).unwrap();
        let errors: Vec<&str> = said.lines().filter(|line| !line.starts_with("withy: warning")).collect();
        assert!(
            matches!(errors[..], [only] if only.starts_with(&format!("withy: {name}: File too large"))),
            "{said}"
        );
        assert_eq!(desk.list(""), [""; 0], "{name}");
    }
}

#[test]
fn a_repeated_save_replaces_its_own_files_and_none_of_the_users() {
    let desk = Desk::new();
    let grow = |settings: &str, out: &str| {
        desk.run(&format!("grow birch --triangles 3000 --set {settings} -o {out}"))
    };
    for out in ["tree.ply", "tree.obj"] {
        grow("leaf_color=#ff0000", out);
        let first = desk.list("");
        grow("leaf_color=#00ff00", out);
        grow("leaf_color=#0000ff", out);
        assert_eq!(desk.list(""), first);
    }
    let model = desk.load("tree.obj");
    let leaves = &model.mesh().parts[1].material.texture.as_ref().unwrap().image;
    let total = |channel: usize| leaves.pixels().map(|pixel| u64::from(pixel[channel])).sum::<u64>();
    assert!(total(2) > 2 * total(0));

    desk.put("tree-bark.png", "repainted");
    grow("leaf=none", "tree.obj");
    assert_eq!(desk.read("tree-bark.png"), b"repainted");
    assert!(!desk.path("tree-leaves.png").exists());
    assert!(desk.load("tree.obj").warnings.is_empty());

    // A model that was saved from it needs its files too.
    desk.run("tree.obj --height 1 -o small.obj");
    desk.run("-o tree.obj");
    assert!(desk.load("small.obj").mesh().parts[0].material.texture.is_some());

    // A copy lists the files of its original, and they are not its to remove.
    std::fs::copy(desk.path("tree.obj"), desk.path("copy.obj")).unwrap();
    desk.run("-o copy.obj");
    assert!(desk.load("tree.obj").warnings.is_empty());
}

#[test]
fn a_source_that_keeps_changing_or_is_written_over_piles_up_no_libraries() {
    let desk = Desk::new();
    desk.put("in/m.obj", format!("mtllib m.mtl\no a\n{TRIANGLE}o b\nf 3 2 1\n")).put("out/keep", "");
    for red in 1..5 {
        desk.put("in/m.mtl", format!("newmtl a\nKd 0.{red} 0 0")).run("in/m.obj -o out/k.obj");
    }
    assert_eq!(desk.list("out"), ["k-m.mtl", "k.obj", "keep", "m.mtl"]);
    assert_eq!(corner_colors(desk.load("out/k.obj").mesh())[0][0], [102, 0, 0, 255]);
    desk.run("out/k.obj --hide b --overwrite -o out/k.obj");
    assert_eq!(desk.list("out"), ["k.mtl", "k.obj", "keep", "m.mtl"]);
}

#[test]
fn a_texture_that_two_saves_share_outlasts_either() {
    let desk = Desk::new();
    desk.put("in/m.obj", TRIANGLE.replace("usemtl a", "usemtl texture"))
        .put("in/m.mtl", "newmtl texture\nmap_Kd a.png");
    desk.put("in/a.png", png(&[RED])).run("in/m.obj -o in/m.glb");
    desk.run("in/m.glb -o t.obj");
    desk.run("in/m.glb -o t.ply");
    desk.put("in/a.png", png(&[BLUE])).run("in/m.obj -o in/m.glb");
    desk.run("in/m.glb -o t.obj");
    assert_eq!(["t.ply", "t.obj"].map(|name| corner_colors(desk.load(name).mesh())[0][0]), [RED, BLUE]);
}

#[test]
fn whole_numbers_in_a_ply_make_room_for_a_moved_vertex() {
    let desk = Desk::new();
    let header = "element vertex 3\nproperty short x\nproperty short y\nproperty short z\nelement face 1\nproperty list uchar uchar vertex_indices\nend_header\n";
    let corners: [i16; 9] = [0, 0, 0, 13, 0, 0, 4, 10, 0];
    desk.put("text.ply", format!("ply\nformat ascii 1.0\n{header}0 0 0\n13 0 0\n4 10 0\n3 0 1 2\n"));
    desk.put(
        "binary.ply",
        [
            format!("ply\nformat binary_little_endian 1.0\n{header}").as_bytes(),
            bytemuck::cast_slice(&corners),
            &[3, 0, 1, 2],
        ]
        .concat(),
    );
    for source in ["text.ply", "binary.ply"] {
        for height in [1.0, 40_000.0] {
            desk.run(&format!("{source} --height {height} -o a.ply"));
            assert_near(extent(&desk, "a.ply") / height, [1.3, 1.0, 0.0], 1e-6);
        }
        desk.run(&format!("{source} -o a.ply"));
        assert_eq!(desk.read("a.ply"), desk.read(source));
    }
}

#[test]
fn a_part_that_is_too_far_from_the_others_for_its_detail_is_named() {
    let desk = Desk::new();
    desk.put(
        "m.obj",
        format!("o near\n{}o far\n{}", box_obj([0.0; 3], [1.0; 3]), box_obj([5e6; 3], [1.0; 3])),
    );
    assert_says(&desk.run("info m.obj"), "\"far\" is so far");
}
