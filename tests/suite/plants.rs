//! Grown plants.

use crate::support::*;
use glam::{Vec2, Vec3};
use std::collections::HashMap;
use std::sync::Arc;
use withy::plant::{self, SPECIES};
use withy::render::{Backdrop, raster};
use withy::rig::{Edit, Pose, Wind};
use withy::scene::{Camera, Stage, View};

fn oak() -> withy::recipe::Recipe {
    plant::species("oak").unwrap()
}

#[test]
fn every_species_is_sound_at_any_age_and_stands_on_the_ground() {
    for (name, age) in SPECIES.iter().flat_map(|species| [0.1, 1.0, 1.5].map(|age| (species.0, age))) {
        let grown = plant::grow(&plant::species(name).unwrap().with("age", age))
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let bounds = grown.rig.bounds();
        assert!(grown.rig.is_sound() && grown.rig.mesh.is_sound() && grown.leaves > 0, "{name} at {age}");
        assert!(grown.rig.mesh.normals.iter().all(|normal| normal.is_normalized()), "{name} at {age}");
        assert!(age < 1.0 || bounds.min.y > -0.04 * bounds.max.y, "{name} at {age}: {bounds:?}");
        assert_eq!(grown.rig.skin.lists.len(), grown.rig.mesh.positions.len());
    }
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = |threads: usize, seed: u32| {
        let (path, pool) = (
            folder.path().join("oak.glb"),
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(),
        );
        pool.install(|| {
            save(
                &Stage::of(plant(withy::recipe::Recipe {
                    seed,
                    ..oak().with("age", 0.4).with("triangles", 50_000.0)
                }))
                .unwrap(),
                &path,
            )
        });
        std::fs::read(path).unwrap()
    };
    assert!(bytes(1, 7) == bytes(5, 7) && bytes(1, 7) != bytes(1, 8));
}

#[test]
fn one_slider_does_not_reshuffle_the_tree() {
    let before = plant::grow(&oak()).unwrap().rig;
    for (name, value) in [("height", 13.2), ("gnarl", 1.03), ("foliage", 0.5)] {
        let after = plant::grow(&oak().with(name, value)).unwrap().rig;
        let stays = |limb: &&withy::rig::Limb| {
            after.index_of(limb.id).is_some_and(|index| after.limbs[index].root.distance(limb.root) < 0.4)
        };
        assert!(before.limbs.iter().filter(stays).count() > before.limbs.len() * 8 / 10, "{name}");
    }
}

#[test]
fn each_branch_is_a_closed_tube_that_faces_outward() {
    let mesh = plant::grow(&oak().with("foliage", 0.0)).unwrap().rig.mesh;
    let (point_of, mut edges) = (withy::mesh::weld(&mesh.positions), HashMap::new());
    for [a, b, c] in mesh.triangles.iter().map(|triangle| triangle.map(|vertex| point_of[vertex as usize])) {
        [(a, b), (b, c), (c, a)].into_iter().for_each(|(from, to)| {
            *edges.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 }
        });
    }
    assert!(edges.values().all(|&balance| balance == 0) && mesh.area_and_volume().1 > 0.0);
}

#[test]
fn five_thousand_triangles_keep_the_silhouette() {
    for name in ["oak", "spruce", "willow"] {
        let [full, low] = [1e6, 5000.0]
            .map(|budget| Stage::of(plant(plant::species(name).unwrap().with("triangles", budget))).unwrap());
        assert!((4000..=5000).contains(&low.rig(0).mesh.triangles.len()));
        let mut view = View { camera: Camera::default(), size: Vec2::splat(256.0) };
        view.camera.frame(&full.outline(), 1.0);
        let [full, low] = [full, low]
            .map(|stage| image::imageops::thumbnail(&raster::draw(&stage, &view, Backdrop::Clear), 48, 48));
        let count = |both: fn(bool, bool) -> bool| {
            full.pixels().zip(low.pixels()).filter(|(a, b)| both(a[3] > 80, b[3] > 80)).count() as f32
        };
        assert!(
            count(|a, b| a && b) / count(|a, b| a || b) > 0.8,
            "{name}: {}",
            count(|a, b| a && b) / count(|a, b| a || b)
        );
    }
}

#[test]
fn a_bent_branch_carries_its_descendants_and_nothing_else() {
    let rig = Arc::new(plant::grow(&oak().with("triangles", 60_000.0)).unwrap().rig);
    let (bough, mut pose) = (&rig.limbs[1], Pose::default());
    pose.apply(&rig, bough.id, Edit::Bend(Vec3::Y)).unwrap();
    let posed = rig.posed(&pose).positions;
    let moved: Vec<usize> =
        (0..posed.len()).filter(|&vertex| posed[vertex] != rig.mesh.positions[vertex]).collect();
    assert!(
        moved.iter().all(|vertex| bough.moves.contains(vertex)) && moved.len() > bough.moves.len() * 9 / 10
    );
    let bones = withy::rig::PosedBones::new(&rig, &pose);
    for child in (0..rig.limbs.len()).filter(|&child| rig.limbs[child].parent == Some(1)) {
        let is_wood = |vertex: usize| rig.skin.influences_of(vertex)[0].arc_gradient().length() > 0.0;
        let wood =
            bough.moves.clone().filter(|&vertex| rig.limb_at(vertex as u32) == Some(1) && is_wood(vertex));
        let nearest = |positions: &[Vec3], root: Vec3| {
            wood.clone().map(|vertex| positions[vertex].distance(root)).fold(f32::MAX, f32::min)
        };
        assert!(
            nearest(&posed, bones.joint(&rig, child, 0).0)
                < nearest(&rig.mesh.positions, rig.limbs[child].root) + 0.03
        );
    }
}

#[test]
fn wind_sways_the_crown_holds_the_foot_and_loops() {
    let rig = Stage::of(sapling()).unwrap().rig(0).clone();
    let [start, middle, end] = [0.0, 2.0, Wind::PERIOD].map(|seconds| {
        rig.posed(&Pose { wind: Wind { strength: 1.0, seconds }, ..Pose::default() }).positions
    });
    assert!(gap(&start, &middle) > 0.05 && gap(&start, &end) < 1e-4 && start[0] == middle[0]);
}

#[test]
fn polygons_and_modelled_leaves_need_no_texture() {
    let text = "furrows = 0\nleaves = modelled\nleaf = palmate\naxiom: F[{+f-f-f+|+f-f}]F~";
    let mesh =
        plant::grow(&withy::recipe::Recipe { text: text.into(), ..Default::default() }).unwrap().rig.mesh;
    assert_eq!(
        mesh.parts
            .iter()
            .map(|part| (part.name.as_str(), part.material.texture.is_some()))
            .collect::<Vec<_>>(),
        [("wood", false), ("leaves", false), ("polygons", false)]
    );
}
