//! Timings that have no peer: the fractals, and the editor's hands-on work. Each is a median.

use glam::{Vec2, Vec3};
use std::sync::Arc;
use std::time::Instant;
use withy::editor::{Button, Editor, Keys};
use withy::fractal::{self, Escape, Particles};
use withy::recipe::Recipe;
use withy::render::Gpu;
use withy::rig::{Deformer, Edit, LimbId, Pose, Rig};

fn milliseconds<T>(runs: usize, mut work: impl FnMut(usize) -> T) -> f32 {
    let time = |run: usize| {
        let start = Instant::now();
        let result = std::hint::black_box(work(run));
        (start.elapsed().as_secs_f32() * 1e3, result).0
    };
    withy::mesh::median((0..runs).map(time)).unwrap_or_default()
}

fn row(work: &str, figure: f32, unit: &str) {
    println!("| {work} | {figure:.*} {unit} |", if figure < 10.0 { 3 } else { 0 });
}

fn named(name: &str) -> Recipe {
    fractal::named(name).expect("a built-in fractal")
}

fn fractals() -> withy::Result<()> {
    for (work, recipe) in [
        ("Sponge, level 4", named("sponge").with("level", 4.0)),
        ("Terrain, 2049²", named("terrain").with("level", 11.0)),
        ("Fern, 10 million points", named("fern").with("points", 1e7)),
    ] {
        row(work, milliseconds(5, |_| fractal::build(&recipe).expect("it fits")), "ms");
    }
    let (gpu, fire) = (Gpu::shared()?, fractal::build(&named("fire"))?);
    let emitter = fractal::emitter(&named("fire"), fire.bounds()).expect("fire has particles");
    let mut particles = Particles::new(&gpu, fractal::Emitter { slots: 1_000_000, ..emitter }, &fire.mesh);
    let step = |run: usize| {
        particles.go_to(run as f32 / 60.0);
        gpu.finish()
    };
    row(&format!("A step of a million fire particles, on {}", gpu.name()), milliseconds(21, step), "ms");
    let view = Escape::new(&named("mandelbrot").with("iterations", 1000.0))?;
    row(
        "Mandelbrot, 1280x720, 1,000 iterations, on the same",
        milliseconds(5, |_| view.picture([1280, 720])),
        "ms",
    );
    Ok(())
}

/// What a vertex costs while a limb's tip is dragged.
fn drag(work: &str, rig: &Arc<Rig>, index: usize) {
    let (limb, mut deformer) = (&rig.limbs[index], Deformer::new(rig.clone()));
    let reach = |run: usize| {
        let (mut pose, to) = (
            Pose::default(),
            limb.root + Vec3::new(0.6, -0.3, 0.01 * run as f32) * rig.center_line(index).length(),
        );
        pose.apply(rig, limb.id, Edit::Reach { joint: None, to, pole: None }).expect("a tip can reach");
        deformer.set_pose(&pose).positions[0]
    };
    row(work, milliseconds(41, reach) * 1e6 / rig.weights(index, Some(0)).count() as f32, "ns a vertex");
}

fn edits() -> withy::Result<()> {
    let creature = withy::format::creature()?;
    drag(
        "Dragging the creature's leg, CPU",
        creature.rig(0),
        creature.rig(0).index_of(LimbId(4)).unwrap_or_default(),
    );
    let oak =
        withy::plant::species("oak").expect("a built-in species").with("foliage", 2.3).with("triangles", 2e6);
    let oak = Arc::new(withy::plant::grow(&oak)?.rig);
    drag(&format!("Dragging a bough of an oak of {} triangles, CPU", oak.mesh.triangles.len()), &oak, 1);
    row("Hiding its leaves", milliseconds(9, |_| oak.without(|name| name == "leaves")), "ms");

    let mut editor = Editor::new(creature, None, Vec2::new(1000.0, 720.0));
    let mut edit = |run: usize| {
        let tip = editor.joint_place(LimbId(0), 3).unwrap_or_default();
        editor.press(tip, Button::Left, Keys::default());
        editor.point_at(Some(tip + Vec2::Y * [20.0, -20.0][run % 2]), Keys::default());
        editor.release();
        // Zooming picks on the posed shape.
        editor.zoom(1.0, tip);
    };
    let [first, _, last] = [20, 470, 20].map(|runs| milliseconds(runs, &mut edit));
    row("A drag and the pick after it, as edits 1 to 20", first, "ms");
    row("The same, as edits 491 to 510", last, "ms");
    Ok(())
}

fn main() -> withy::Result<()> {
    println!("\n| Work | Time |\n|---|---|");
    fractals().and_then(|()| edits())
}
