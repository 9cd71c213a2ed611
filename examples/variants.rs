//! Writes 1,000 seeded poses of the hand from one bind: `cargo run --release --example variants -- FOLDER`.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use std::path::{Path, PathBuf};
use withy::format::{self, Export, ExportOptions, pose_file};
use withy::glam::Vec3;
use withy::rig::Edit;
use withy::scene::{Format, Stage};

fn main() -> withy::Result<()> {
    let folder = std::env::args_os().nth(1).map_or(PathBuf::from("variants"), PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    let bound =
        pose_file::load(&Stage::of(format::load("models/hand.ply")?)?, 0, Path::new("models/hand.toml"))?;
    for seed in 0..1000 {
        let (mut random, mut scene) = (Xoshiro256PlusPlus::seed_from_u64(seed), bound.scene().clone());
        let hand = &mut scene.objects[0];
        for finger in hand.skeleton.limbs.iter().filter(|limb| limb.name != "arm") {
            for joint in 0..finger.joints.len() - 1 {
                let curl = Edit::Turn { joint, rotation: Vec3::X * random.random_range(0.0..0.9) };
                hand.pose.apply(bound.rig(0), finger.id, curl)?;
            }
        }
        let path = folder.join(format!("hand-{seed:03}.ply"));
        Export::new(&bound.rebuilt(scene)?, Format::Ply, &ExportOptions::default())?.save(&path)?;
    }
    Ok(())
}
