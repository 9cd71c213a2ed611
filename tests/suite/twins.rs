//! The shaders against their twins on the CPU. These need an adapter; a software one will do.

use crate::support::*;
use glam::Vec2;
use withy::render::{Backdrop, Gpu, GpuDeformer, Look, Quality, Renderer, Style, Tint, raster};
use withy::rig::Wind;
use withy::scene::{Camera, Stage, View};

const EDITS: [&str; 10] = [
    "limb = 'index'\nop = 'turn'\njoint = 1\naxis = [1, 0, 0.2]\ndegrees = 80",
    "limb = 'thumb'\nop = 'reach'\nto = [-0.03, 0.14, 0.05]",
    "limb = 'middle'\nop = 'bend'\naxis = [1, 0, 0]\ndegrees = 130",
    "limb = 'arm'\nop = 'rotate'\naxis = [0, 0, 1]\ndegrees = 40",
    "limb = 'arm'\nop = 'twist'\ndegrees = 400",
    "limb = 'ring'\nop = 'move'\nby = [0.02, 0.01, 0.02]",
    "limb = 'arm'\nop = 'scale'\nalong = 1.3\nacross = [0.8, 1.4]",
    "op = 'pull'\nat = [0, 0.13, 0.012]\nradius = 0.04\nby = [0, 0, 0.02]\nfactor = 1.2",
    "op = 'pull'\nat = [0.02, 0.03, 0]\nradius = 0.03\naxis = [1, 0, 0]\ndegrees = 50",
    "limb = 'ring'\nop = 'turn'\njoint = 0\naxis = [1, 0, 0]\ndegrees = 60",
];

fn posed_hand(edits: &[&str]) -> Stage {
    rigged("hand", &edits.iter().map(|edit| format!("[[edit]]\n{edit}\n")).collect::<String>())
}

fn check_deformers(stage: &Stage, shader: &mut GpuDeformer) {
    shader.set_pose(&stage.scene().objects[0].pose).unwrap();
    let (on_gpu, on_cpu, size) =
        (shader.vertices().unwrap(), vertices(stage, 0), stage.rig(0).bounds().size());
    assert!(gap(&on_cpu.positions, &stage.rig(0).mesh.positions) > 0.005 * size);
    let (apart, turned) = (
        gap(&on_gpu.positions, &on_cpu.positions) / size,
        on_gpu.normals.iter().zip(&on_cpu.normals).filter(|(a, b)| a.distance(**b) > 0.02).count(),
    );
    // Where a corner of the spine begins, the surface has a crease with two normals.
    assert!(
        apart < 1e-5 && turned <= on_cpu.normals.len() / 200,
        "{apart} {turned}: {:?}",
        stage.scene().objects[0].pose
    );
}

#[test]
fn the_deformers_agree_on_every_op_alone_and_on_all_together() {
    let mut shader = GpuDeformer::new(&Gpu::shared().unwrap(), posed_hand(&[]).rig(0).clone()).unwrap();
    EDITS
        .chunks(1)
        .chain([&EDITS[..], &EDITS[..1]])
        .for_each(|edits| check_deformers(&posed_hand(edits), &mut shader));
}

/// On the CPU, such a limb takes its frames from a table.
#[test]
fn the_deformers_agree_on_a_limb_with_many_vertices() {
    let limb = "[[limb]]\nname = 'arm'\nregion = 'all'\njoints = [[-1.3, 0.6, 0], [-0.2, 0.6, 0], [0.5, 0.8, 0], [1, 1.4, 0]]\n";
    let stage = withy::format::pose_file::apply(&bare("creature"), 0, limb).unwrap();
    let mut shader = GpuDeformer::new(&Gpu::shared().unwrap(), stage.rig(0).clone()).unwrap();
    for edit in &EDITS[..7] {
        let edit = format!("[[edit]]\nlimb = 'arm'\n{}", edit.split_once('\n').unwrap().1);
        check_deformers(&withy::format::pose_file::apply(&stage, 0, &edit).unwrap(), &mut shader);
    }
}

#[test]
fn the_deformers_agree_on_a_crouching_figure() {
    let stage = crate::bodies::person(&crate::bodies::crouch());
    check_deformers(&stage, &mut GpuDeformer::new(&Gpu::shared().unwrap(), stage.rig(0).clone()).unwrap());
}

#[test]
fn the_deformers_agree_on_a_files_own_skin_with_morphs_slides_and_stretches() {
    let stage = changed(&crate::own_rigs::flag(), |object| object.show_clip(Some(0)));
    let mut shader = GpuDeformer::new(&Gpu::shared().unwrap(), stage.rig(0).clone()).unwrap();
    [0.4, 1.3, 2.0].into_iter().for_each(|seconds| check_deformers(&stage.at(seconds), &mut shader));
}

#[test]
fn the_deformers_agree_on_a_tree_in_the_wind() {
    let mut tree = sapling();
    tree.pose.wind = Wind { strength: 2.0, seconds: 1.3 };
    let stage = Stage::of(tree).unwrap();
    check_deformers(&stage, &mut GpuDeformer::new(&Gpu::shared().unwrap(), stage.rig(0).clone()).unwrap());
}

#[test]
fn a_drag_uploads_joint_data_only() {
    let rig = with_limb(tube());
    let mut shader = GpuDeformer::new(&Gpu::shared().unwrap(), rig.clone()).unwrap();
    let uploads = [10.0, 20.0].map(|degrees| shader.set_pose(&pose(&rig, &[knee(degrees)])).unwrap());
    assert!((1..1000).contains(&uploads[1]), "{uploads:?}");
}

fn view_of(stage: &Stage, camera: Camera, zoom: f32) -> View {
    let mut view = View { camera, size: Vec2::new(480.0, 360.0) };
    view.camera.frame(&stage.outline(), 4.0 / 3.0);
    view.camera.distance /= zoom;
    view
}

#[test]
fn the_rasterizers_differ_in_under_one_pixel_in_a_hundred() {
    let (mut renderer, camera) = (Renderer::new(&Gpu::shared().unwrap()), Camera::default());
    let (creature, land) = (
        withy::format::creature().unwrap(),
        Stage::of(fractal(withy::fractal::named("terrain").unwrap().with("level", 2.0))).unwrap(),
    );
    let fern = Stage::of(fractal(withy::fractal::named("fern").unwrap().with("points", 5000.0))).unwrap();
    // The terrain comes through the near plane.
    let cases = [
        (posed_hand(&EDITS[..3]), camera, 1.0),
        (creature.clone(), camera, 3.0),
        (creature, Camera { orthographic: true, ..camera }, 1.0),
        (land, Camera { elevation: 50.0, ..camera }, 12.0),
        (Stage::of(sapling()).unwrap(), camera, 1.0),
        (fern, camera, 1.0),
    ];
    for (nth, (stage, camera, zoom)) in cases.into_iter().enumerate() {
        let view = view_of(&stage, camera, zoom);
        let (on_gpu, on_cpu) = (
            renderer.picture(&stage, &view, &Look::new(Quality::Plain)).unwrap(),
            raster::draw(&stage, &view, Backdrop::Light),
        );
        let differing = |other: &image::RgbaImage| {
            on_gpu
                .pixels()
                .zip(other.pixels())
                .filter(|(a, b)| (0..4).any(|c| a[c].abs_diff(b[c]) > 3))
                .count()
        };
        assert!(
            differing(&raster::draw(&Stage::default(), &view, Backdrop::Light)) > 2000,
            "case {nth} shows nothing"
        );
        assert!(differing(&on_cpu) < 480 * 360 / 100, "case {nth}: {}", differing(&on_cpu));
    }
}

#[test]
fn the_rasterizers_tint_alike() {
    let stage = posed_hand(&[]);
    let mark = |position: &glam::Vec3| {
        let weight = (position.y * 1500.0) as u8;
        [weight, weight.saturating_mul(3), if position.x > 0.02 { 255 } else { 0 }, 0]
    };
    let marks = std::sync::Arc::new(stage.rig(0).mesh.positions.iter().map(mark).collect());
    let plain = Look { backdrop: Backdrop::Clear, ..Look::new(Quality::Plain) };
    let tinted = Look { tint: Some(Tint { object: stage.scene().objects[0].id, marks }), ..plain.clone() };
    let view = view_of(&stage, Camera::default(), 1.0);
    let on_gpu = Renderer::new(&Gpu::shared().unwrap()).picture(&stage, &view, &tinted).unwrap();
    let differing = |look: &Look| {
        let on_cpu = raster::draft(&stage, &view, look);
        on_gpu.pixels().zip(on_cpu.pixels()).filter(|(a, b)| (0..4).any(|c| a[c].abs_diff(b[c]) > 3)).count()
    };
    assert!(differing(&plain) > 5000 && differing(&tinted) < 500, "{}", differing(&tinted));
}

#[test]
fn each_quality_and_style_gives_another_picture_and_a_clear_background_is_clear() {
    let (mut renderer, stage) = (Renderer::new(&Gpu::shared().unwrap()), Stage::of(sapling()).unwrap());
    let (view, mut seen) = (view_of(&stage, Camera::default(), 1.0), Vec::new());
    for quality in [Quality::Plain, Quality::Full] {
        for style in [Style::Solid, Style::Wireframe, Style::XRay] {
            let picture = renderer
                .picture(&stage, &view, &Look { style, backdrop: Backdrop::Clear, ..Look::new(quality) })
                .unwrap();
            assert!(
                picture[(0, 0)][3] == 0
                    && picture.pixels().any(|pixel| pixel[3] > 100)
                    && !seen.contains(&picture),
                "{quality:?} {style:?}"
            );
            seen.push(picture);
        }
    }
}
