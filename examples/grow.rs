//! Grows a tree and saves it with its sway: `cargo run --release --example grow`.

use std::path::Path;
use std::sync::Arc;
use withy::format::{Export, ExportOptions};
use withy::scene::{Format, Object, Shape, Stage};

fn main() -> withy::Result<()> {
    let recipe = withy::plant::species("birch")
        .expect("a built-in species")
        .with("height", 9.0)
        .with("triangles", 40_000.0);
    let mut birch = Object::generated(Shape::Plant(Arc::new(recipe)));
    birch.pose.wind.strength = 0.7;
    let report = Export::new(&Stage::of(birch)?, Format::Glb, &ExportOptions::default())?
        .save(Path::new("birch.glb"))?;
    println!("birch.glb: {report}");
    Ok(())
}
