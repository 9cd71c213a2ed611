//! The real window, under Xvfb and driven by xdotool.

use crate::editor::LEG;
use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Kills its process however the test ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("still waiting until {what}");
}

#[test]
fn joints_are_placed_dragged_undone_and_saved_in_the_real_window() {
    let folder = tempfile::tempdir().unwrap();
    let (source, target) = (folder.path().join("beast.ply"), folder.path().join("beast-posed.ply"));
    std::fs::copy(model_path("creature.ply"), &source).unwrap();
    let server = Command::new("Xvfb")
        .args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset"])
        .stdout(Stdio::piped())
        .spawn();
    let (mut server, mut number) =
        (Running(server.expect("Xvfb is needed; scripts/test installs it")), String::new());
    BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
    let on_display = |program: &str| {
        let mut command = Command::new(program);
        command
            .env("DISPLAY", format!(":{}", number.trim()))
            .env_remove("WAYLAND_DISPLAY")
            .env("WINIT_X11_SCALE_FACTOR", "1");
        command
            .envs(["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder.path())));
        command
    };
    let xdotool = |words: &str| {
        String::from_utf8(on_display("xdotool").args(words.split(' ')).output().unwrap().stdout).unwrap()
    };
    let mut program = Running(
        on_display(env!("CARGO_BIN_EXE_withy"))
            .arg(&source)
            .args(["--azimuth", "0", "--elevation", "0", "--quality", "plain"])
            .spawn()
            .unwrap(),
    );
    wait_until("the window has drawn", || !xdotool("search --name ^beast").is_empty());
    let window = xdotool("search --name ^beast").trim().to_owned();
    let is_changed = || xdotool(&format!("getwindowname {window}")).contains('*');
    xdotool(&format!(
        "windowsize --sync {window} 1 1 sleep 0.5 windowsize --sync {window} 1280 800 windowfocus --sync {window} sleep 1"
    ));

    // The same interface with no window says where things are.
    let mut twin = crate::panels::bench(bare("creature"), [1280.0, 800.0], 1.0);
    twin.state_mut().editor.run(withy::editor::Command::LookFrom(0.0, 0.0));
    let (view, corner) = (twin.state().editor.view, twin.state().viewport.min);
    let to = |point: glam::Vec3| {
        view.project(point)
            .map(|place| format!("mousemove {:.0} {:.0} sleep 0.2", corner.x + place.x, corner.y + place.y))
            .unwrap()
    };
    xdotool(&format!(
        "key j {} click 1 {} click 1 {} click 1 key Return",
        to(LEG[0]),
        to(LEG[1]),
        to(LEG[2])
    ));
    wait_until("the limb is made", is_changed);
    let (raised, further) = (glam::vec3(0.5, 0.25, 0.165), glam::vec3(0.0, 0.3, 0.165));
    xdotool(&format!(
        "sleep 1 {} mousedown 1 {} mouseup 1 sleep 0.5 mousedown 1 {} mouseup 1 key ctrl+z key ctrl+e",
        to(LEG[2]),
        to(raised),
        to(further)
    ));
    wait_until("the model is saved", || target.exists() || !xdotool("sleep 1 key Return").is_empty());
    xdotool("sleep 0.5 key ctrl+q");
    wait_until("the work is saved and withy has quit", || {
        program.0.try_wait().unwrap().is_some() || !xdotool("sleep 1 key Return").is_empty()
    });

    let [before, after] = [source, target]
        .map(|path| withy::format::load(path).unwrap().mesh().clone())
        .map(|mesh| mesh.positions[..mesh.original_count()].to_vec());
    let foot = (0..before.len())
        .filter(|&vertex| before[vertex].distance(LEG[2]) < 0.09)
        .map(|vertex| after[vertex])
        .collect::<withy::mesh::Bounds>();
    assert!(foot.center().distance(raised) < 0.07, "{foot:?}");
    let moved: withy::mesh::Bounds = before
        .iter()
        .zip(&after)
        .filter(|(before, after)| before != after)
        .map(|(before, _)| *before)
        .collect();
    let saved = withy::format::open(&folder.path().join("beast.withy")).unwrap().0;
    assert!(moved.min.z > 0.0 && moved.max.y < 0.7, "{moved:?} {:?}", saved.scene().objects[0].skeleton);
    assert!(program.0.wait().unwrap().success() && saved.rig(0).limbs.len() == 1);
}
