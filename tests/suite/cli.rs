//! The program, as a shell runs it.

use crate::support::*;
use serde_json::Value;
use std::path::Path;

fn workplace() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("models")).unwrap();
    for file in std::fs::read_dir(model_path("")).unwrap().map(|entry| entry.unwrap().path()) {
        std::fs::copy(&file, folder.path().join("models").join(file.file_name().unwrap())).unwrap();
    }
    folder
}

fn printed(folder: &Path, words: &str) -> String {
    let output = withy(folder, words);
    assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn json(folder: &Path, words: &str) -> Value {
    serde_json::from_str(&printed(folder, words)).unwrap()
}

#[test]
fn every_command_in_the_docs_that_needs_no_window_runs() {
    let (folder, root) = (workplace(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let pages = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    let text: String =
        pages.chain([root.join("README.md")]).map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let lines = text
        .lines()
        .filter_map(|line| line.strip_prefix("withy ").or(line.strip_prefix("cargo run --release -- ")));
    let commands: Vec<&str> = lines
        .filter_map(|line| line.split(" #").next())
        .filter(|line| {
            [" -o ", "--list", "--params", "info ", "bench "].iter().any(|word| line.contains(word))
        })
        .collect();
    assert!(commands.len() > 15);
    for extension in ["bvh", "glb", "fbx"] {
        let file = format!("walker.{extension}");
        std::fs::copy(motion_fixture(&file), folder.path().join(file)).unwrap();
    }
    // Small pictures keep it quick.
    let small = |words: &str| {
        if words.contains(".gif") || words.contains(".png") && !words.contains("--resolution") {
            " --resolution 64x48"
        } else {
            ""
        }
    };
    commands.into_iter().for_each(|words| drop(printed(folder.path(), &format!("{words}{}", small(words)))));
}

#[test]
fn reports_have_their_keys() {
    let folder = workplace();
    let keys = |words: &str, keys: &str| {
        let report = json(folder.path(), words);
        assert!(keys.split(' ').all(|key| !report[key].is_null()), "{report}");
        report
    };
    keys(
        "bench models/creature.ply models/creature-prance.toml",
        "adapter triangles load_ms bind_ms pick_ms pose_cpu_ms pose_gpu_ms frame_ms",
    );
    let grown = keys(
        "grow bush --triangles 6000 --set leaf=heart --json -o bush.glb",
        "triangles leaves limbs grow_ms built_triangles",
    );
    let info = keys(
        "info bush.glb --json",
        "triangles vertices area volume min max textures bones warnings box_dimension",
    );
    assert_eq!((&info["triangles"], &info["textures"]), (&grown["triangles"], &2.into()));
    assert_eq!(printed(folder.path(), "fractal --list").lines().count(), 23);
    assert!(printed(folder.path(), "completions bash").contains("--replace-rig"));
}

#[test]
fn sizes_and_axes_convert() {
    let folder = workplace();
    printed(folder.path(), "--height 37mm -o mini.stl");
    printed(folder.path(), "mini.stl -o mini.glb");
    let [stl, glb] = ["mini.stl", "mini.glb"].map(|name| json(folder.path(), &format!("info {name} --json")));
    let extent =
        |info: &Value, axis: usize| info["max"][axis].as_f64().unwrap() - info["min"][axis].as_f64().unwrap();
    assert!((extent(&stl, 2) - 37.0).abs() < 1e-3 && (extent(&glb, 1) - 0.037).abs() < 1e-6);
}

#[test]
fn bad_input_exits_with_one_and_bad_usage_with_two() {
    let folder = workplace();
    std::fs::write(folder.path().join("empty.stl"), "").unwrap();
    for (words, code, wanted) in [
        ("gone.obj -o a.png", 1, "gone.obj: there is no such file"),
        ("info empty.stl", 1, "empty.stl: the file is empty"),
        ("models/hand.ply -o models/hand.ply", 1, "--overwrite"),
        ("-o nowhere/a.obj", 1, "does not exist"),
        ("grow baobab -o a.obj", 1, "--list"),
        ("grow oak --set hieght=3 -o a.obj", 1, "height"),
        ("fractal sponge --level 9 -o a.stl", 1, "the largest that can is 5"),
        ("fractal fern -o a.stl", 1, "points with no surface"),
        ("-o a.fbx", 2, "must end in"),
        ("--resolution 0x5 -o a.png", 2, "from 1 to 8192"),
    ]
    .into_iter()
    .chain(cfg!(target_os = "linux").then_some(("", 1, "no display")))
    {
        let output = withy(folder.path(), words);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && said.contains(wanted) && output.stdout.is_empty(),
            "{words}: {said}"
        );
    }
}

#[test]
fn with_no_driver_the_cpu_still_draws_and_gpu_says_what_to_install() {
    let folder = workplace();
    let run = |device: &str| {
        let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_withy"));
        program
            .args(["--device", device, "-o", "a.png"])
            .env("WGPU_BACKEND", "noop")
            .current_dir(folder.path())
            .output()
            .unwrap()
    };
    let [cpu, auto, gpu] = ["cpu", "auto", "gpu"].map(run);
    assert!(
        cpu.status.success()
            && cpu.stderr.is_empty()
            && image::open(folder.path().join("a.png")).unwrap().width() == 1280
    );
    assert!(auto.status.success() && String::from_utf8_lossy(&auto.stderr).contains("plain"));
    assert!(
        gpu.status.code() == Some(1) && String::from_utf8_lossy(&gpu.stderr).contains("mesa-vulkan-drivers")
    );
}
