//! Makes a game character of a plain mesh: its gaits, and the clips of any motion files, in one GLB.
//! `cargo run --release --example walk -- OUT.glb [MOTION.bvh ...]`

use withy::format::{self, Export, ExportOptions};
use withy::motion::{Gait, Pace};
use withy::scene::{Format, Object, Stage};

fn main() -> withy::Result<()> {
    let model = format::load("models/person.ply")?;
    let bare = model.rig.clone();
    let mut man = Object::from(model);
    man.find_limbs(&bare, &man.hints())?;
    let stage = Stage::of(man.clone())?;

    for pace in Pace::ALL {
        man.add_clip(man.gait(stage.rig(0), Gait::new(pace))?);
    }
    for path in std::env::args().skip(2) {
        man.add_clip(man.fitted(stage.rig(0), &format::motion::load(path)?, 0)?);
    }

    let path = std::env::args().nth(1).unwrap_or("walk.glb".into());
    let moving = stage.rebuilt(withy::scene::Scene { objects: vec![man] })?;
    Export::new(&moving, Format::Glb, &ExportOptions::default())?.save(path.as_ref())?;
    Ok(())
}
