//! Finds a figure's limbs, squats it with its feet planted and clenches its hands.
//! `cargo run --release --example puppet -- OUT.glb`

use withy::format::{Export, ExportOptions};
use withy::glam::Vec3;
use withy::rig::{Grasp, Rules};
use withy::scene::{Format, Object, Stage};

fn main() -> withy::Result<()> {
    let model = withy::format::load("models/person.ply")?;
    let bare = model.rig.clone();
    let mut man = Object::from(model);
    man.find_limbs(&bare, &man.hints())?;
    let stage = Stage::of(man.clone())?;

    let puppet = man.puppet(stage.rig(0));
    let mut pose = puppet.standing();
    if let Some(mut pelvis) = puppet.grasp(&pose, Grasp::Root, Rules::default(), &[]) {
        pose = pelvis.to(&puppet, pelvis.origin() + Vec3::new(0.0, -0.3, -0.1));
    }
    puppet.hands().into_iter().for_each(|hand| puppet.clench(&mut pose, hand, 1.0));

    let path = std::env::args().nth(1).unwrap_or("squat.glb".into());
    let posed = stage.reposed(0.0, |_| pose.clone());
    Export::new(&posed, Format::Glb, &ExportOptions::default())?.save(path.as_ref())?;
    Ok(())
}
