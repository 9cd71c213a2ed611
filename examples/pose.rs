//! Loads a model, adds a limb, poses it and saves it: `cargo run --release --example pose`.

use std::path::Path;
use std::sync::Arc;
use withy::format::{Export, ExportOptions};
use withy::glam::vec3;
use withy::rig::Edit;
use withy::scene::{Format, Stage};

fn main() -> withy::Result<()> {
    let stage = Stage::of(withy::format::load("models/creature.ply")?)?;
    let mut scene = stage.scene().clone();
    let joints = vec![vec3(0.257, 0.44, 0.16), vec3(0.285, 0.25, 0.165), vec3(0.285, 0.03, 0.165)];
    let leg = Arc::make_mut(&mut scene.objects[0].skeleton).add_limb("leg", joints);

    // Binding happens here. The second rebuild finds the rig that it needs.
    let stage = stage.rebuilt(scene.clone())?;
    let step = Edit::Reach { joint: None, to: vec3(0.5, 0.2, 0.165), pole: Some(vec3(1.0, 0.6, 0.165)) };
    scene.objects[0].pose.apply(stage.rig(0), leg, step)?;
    let stage = stage.rebuilt(scene)?;

    let report =
        Export::new(&stage, Format::Glb, &ExportOptions::default())?.save(Path::new("stepping.glb"))?;
    println!("stepping.glb: {report}");
    Ok(())
}
