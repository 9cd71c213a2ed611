//! Whole jobs, as a new user does them.

use crate::support::*;
use glam::{vec2, vec3};
use withy::editor::Command;
use withy::format::{self, ExportOptions};
use withy::scene::Stage;

#[test]
fn raise_a_limb_of_a_miniature_and_export_it_for_printing_at_its_own_size() {
    let folder = tempfile::tempdir().unwrap();
    let (source, mut small) = (folder.path().join("mini.stl"), format::creature().unwrap().scene().clone());
    small.objects[0].placement.scale = 0.02;
    save(&Stage::new(small).unwrap(), &source);
    let mut hands = Hands::on(Stage::default());
    hands.open(vec![source.clone()]);
    hands.settle();
    hands.press_key(Command::LookFrom(0.0, 0.0));
    let tail = hands.add_limb(&[vec3(-11.0, 0.0, 13.0), vec3(-27.5, 0.0, 13.5)]);
    hands.drag_tip(tail, vec2(90.0, -170.0));
    let target = hands.propose("-posed", "stl");
    hands.export(target.clone(), ExportOptions::default());
    hands.export(source.clone(), ExportOptions::default());
    hands.settle();
    assert!(target.ends_with("mini-posed.stl") && hands.errors()[0].contains("one of the inputs"));
    let [before, after] = [source, target].map(|path| format::load(path).unwrap());
    assert_eq!(before.rig.bounds().max, after.rig.bounds().max);
    assert!(after.rig.bounds().min.x > before.rig.bounds().min.x + 3.0);
    assert!((after.mesh().area_and_volume().1 / before.mesh().area_and_volume().1 - 1.0).abs() < 0.01);
}

#[test]
fn rig_a_model_key_a_loop_and_export_it() {
    let (mut hands, folder) = (Hands::on(bare("creature")), tempfile::tempdir().unwrap());
    let neck = hands.add_limb(&[vec3(0.5, 0.82, 0.0), vec3(1.05, 1.33, 0.0)]);
    hands.press_key(Command::SetKey);
    hands.drag_tip(neck, vec2(20.0, 140.0));
    hands.press_key(Command::SetKey);
    hands.press_key(Command::Play);
    let at = |hands: &mut Hands, seconds: f32| {
        hands.advance(seconds);
        gap(&vertices(&hands.shown(), 0).positions, &hands.stage().rig(0).mesh.positions)
    };
    assert!(at(&mut hands, 0.0) == 0.0 && at(&mut hands, 1.0) > 0.3 && at(&mut hands, 1.0) == 0.0);
    let path = folder.path().join("loop.glb");
    hands.export(path.clone(), ExportOptions::default());
    hands.settle();
    let source = format::load(path).unwrap().source;
    assert!(source.clips == 1 && source.bones > 3);
}

#[test]
fn build_a_grove_save_it_and_export_it() {
    let (mut hands, folder) = (Hands::on(format::creature().unwrap()), tempfile::tempdir().unwrap());
    hands.drag_tip(withy::rig::LimbId(0), vec2(0.0, 80.0));
    let named = |name: &str| withy::fractal::named(name).unwrap();
    for object in [fractal(named("terrain").with("level", 6.0)), fractal(named("grass")), sapling()] {
        hands.add_generated(object);
        hands.settle();
    }
    hands.scatter(49);
    hands.settle();
    let (stage, land) = (hands.stage().clone(), hands.stage().rig(1).clone());
    assert!(hands.errors().is_empty() && stage.scene().objects.len() == 53, "{:?}", hands.notices);
    for object in
        stage.scene().objects.iter().filter(|object| !["terrain", "grass"].contains(&object.name.as_str()))
    {
        let (foot, ground) = (
            object.placement.position,
            land.surface().bvh.nearest(&land.mesh.positions, object.placement.position).unwrap(),
        );
        assert!(ground.on(&land.mesh.positions).distance(foot) < 0.2, "{} floats", object.name);
    }
    let (project, model) = (folder.path().join("grove.withy"), folder.path().join("grove.glb"));
    hands.save_project(project.clone());
    hands.export(model.clone(), ExportOptions::default());
    hands.settle();
    assert!(!hands.has_unsaved_work() && hands.errors().is_empty());
    let triangles = |stage: &Stage| stage.objects().map(|(_, rig)| rig.mesh.triangles.len()).sum::<usize>();
    assert_eq!(
        [project, model].map(|path| triangles(&format::open(&path).unwrap().0)),
        [triangles(&stage); 2]
    );
}
