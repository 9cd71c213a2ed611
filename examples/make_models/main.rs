//! Makes the files in `models/`: `cargo run --release --example make_models`.

mod creature;
mod hand;
mod person;
mod screwdriver;
mod sculpt;

use std::path::Path;
use std::sync::Arc;
use withy::format::{Export, ExportOptions, parse, pose_file};
use withy::mesh::Mesh;
use withy::rig::Skeleton;
use withy::scene::{Format, Object, Stage};

fn main() -> withy::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("models");
    for (name, (mesh, skeleton)) in [
        ("creature", creature::make()),
        ("hand", hand::make()),
        ("person", person::make()),
        ("screwdriver", screwdriver::make()),
    ] {
        let stage = stage_of(&mesh, skeleton)?;
        Export::new(&stage, Format::Ply, &ExportOptions::default())?
            .save(&folder.join(name).with_extension("ply"))?;
        pose_file::save(&stage.scene().objects[0], stage.rig(0), &folder.join(name).with_extension("toml"))?;
        println!("{name}: {} triangles", mesh.triangles.len());
    }
    Ok(())
}

/// Goes by way of OBJ text, as any other program's mesh would.
fn stage_of(mesh: &Mesh, skeleton: Skeleton) -> withy::Result<Stage> {
    let vertices = mesh
        .positions
        .iter()
        .zip(&mesh.colors)
        .map(|(p, [r, g, b, _])| format!("v {} {} {} {r} {g} {b}\n", p.x, p.y, p.z));
    let faces = mesh.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    let model = parse(vertices.chain(faces).collect::<String>().into_bytes(), Format::Obj, Path::new(""))?;
    Stage::of(Object { skeleton: Arc::new(skeleton), ..model.into() })
}
