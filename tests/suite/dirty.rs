//! Meshes as they really are, and limbs that nest, touch and curl.

use crate::support::*;
use glam::{Quat, Vec3, vec3};
use std::sync::Arc;
use withy::mesh::{Mesh, shapes};
use withy::rig::{Area, Edit, Flaw, FlawKind, Region, RegionStart, Rig, Skeleton, Stroke, trace_limb};

/// The vertices of each keep their order.
fn joined(meshes: &[Mesh]) -> Mesh {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for mesh in meshes {
        triangles.extend(
            mesh.triangles
                .iter()
                .map(|triangle| triangle.map(|vertex| positions.len() as u32 + mesh.original(vertex))),
        );
        positions.extend(&mesh.positions[..mesh.original_count()]);
    }
    Mesh::new(positions, triangles)
}

fn bent(mesh: Mesh) -> (Arc<Rig>, Vec<Vec3>) {
    let rig = with_limb(mesh);
    let posed = rig.posed(&pose(&rig, &[knee(80.0)])).positions;
    (rig, posed)
}

fn as_the_shin(point: Vec3) -> Vec3 {
    Quat::from_rotation_z(80f32.to_radians()) * (point - Vec3::Y * 2.0) + Vec3::Y * 2.0
}

#[test]
fn holes_winding_specks_and_fins_change_nothing() {
    let (clean, count) = (joined(&[tube()]), tube().original_count());
    let changed = |change: &dyn Fn(usize, [u32; 3]) -> Option<[u32; 3]>| {
        let triangles = clean
            .triangles
            .iter()
            .enumerate()
            .filter_map(|(nth, triangle)| change(nth, triangle.map(|vertex| clean.original(vertex))));
        Mesh::new(clean.positions[..count].to_vec(), triangles.collect())
    };
    let fin = Mesh::new(
        vec![clean.positions[16 * 130], clean.positions[16 * 131], vec3(0.3, 3.2, 0.0)],
        vec![[0, 1, 2]],
    );
    let speck = shapes::cuboid(Vec3::splat(3.0), Vec3::splat(3.01));
    let meshes = [
        changed(&|nth, triangle| (nth % 41 > 0).then_some(triangle)),
        changed(&|_, [a, b, c]| Some([a, c, b])),
        changed(&|nth, [a, b, c]| Some(if nth % 3 == 0 { [a, c, b] } else { [a, b, c] })),
        joined(&[tube(), fin, speck]),
    ];
    let wanted = bent(clean.clone()).1;
    for (nth, mesh) in meshes.into_iter().enumerate() {
        let gap = gap(&bent(mesh).1[..count], &wanted[..count]);
        assert!(gap < 0.1 * TUBE_RADIUS, "mesh {nth}: {gap}");
    }
}

#[test]
fn a_hollowed_prints_inner_wall_bends_with_the_outer_one() {
    let inner = shapes::tube(
        &(3..148).map(|ring| Vec3::Y * (ring as f32 / 25.0 - 2.0)).collect::<Vec<_>>(),
        0.16,
        16,
    );
    let (rig, posed) = bent(joined(&[tube(), inner]));
    for (&rest, &now) in rig.mesh.positions.iter().zip(&posed) {
        assert!(rest.y > 1.0 || now == rest, "{rest}");
        assert!(rest.y < 3.0 || now.abs_diff_eq(as_the_shin(rest), 1e-4), "{rest}");
    }
}

#[test]
fn a_prop_that_touches_the_tip_rides_rigidly_and_one_that_hangs_near_stays() {
    let (sword, roof) = (
        shapes::cuboid(vec3(0.15, 3.7, -0.05), vec3(2.0, 3.8, 0.05)),
        shapes::cuboid(vec3(-1.5, -2.0, -0.5), vec3(-0.4, 3.0, 0.5)),
    );
    let (rig, posed) = bent(joined(&[tube(), sword, roof]));
    let first = tube().original_count();
    for (nth, (&rest, &now)) in rig.mesh.positions.iter().zip(&posed).skip(first).take(16).enumerate() {
        assert!(now.abs_diff_eq(if nth < 8 { as_the_shin(rest) } else { rest }, 1e-4), "{rest}");
    }
}

#[test]
fn fingers_on_a_twisting_arm_do_not_tear_and_leave_each_other_alone() {
    let curl = "[[edit]]\nlimb = 'index'\nop = 'bend'\naxis = [1, 0, 0]\ndegrees = 90\n";
    let stage = rigged("hand", &format!("{curl}[[edit]]\nlimb = 'arm'\nop = 'twist'\ndegrees = 70"));
    let (squash, stretch) = strain(&stage.rig(0).mesh, &vertices(&stage, 0).positions);
    assert!(squash > 0.5 && stretch < 1.65, "{squash} {stretch}");
    let stage = rigged("hand", curl);
    let moved = stage
        .rig(0)
        .mesh
        .positions
        .iter()
        .zip(vertices(&stage, 0).positions)
        .filter(|(rest, now)| *rest != now);
    let reached: withy::mesh::Bounds = moved.map(|(rest, _)| *rest).filter(|rest| rest.y > 0.195).collect();
    assert!(reached.max.x < -0.016, "{reached:?}");
}

#[test]
fn two_points_give_a_centred_chain_along_a_curled_limb() {
    let on_arc = |share: f32| Quat::from_rotation_z(4.2 * share) * Vec3::X;
    let rig = bound(
        shapes::tube(&(0..=100).map(|ring| on_arc(ring as f32 / 100.0)).collect::<Vec<_>>(), 0.1, 16),
        &[],
    );
    let joints = trace_limb(rig.surface(), on_arc(0.1) + Vec3::Z * 0.06, on_arc(0.97));
    assert!(
        joints.len() > 4 && joints.iter().all(|joint| joint.distance(joint.with_z(0.0).normalize()) < 0.02),
        "{joints:?}"
    );
}

fn bent_with(change: impl FnOnce(&mut Skeleton), edit: Edit) -> (Mesh, Vec<Vec3>) {
    let mut skeleton = Skeleton::default();
    skeleton.add_limb("limb", [0.0, 2.0, 4.0].map(|y| Vec3::Y * y).into());
    change(&mut skeleton);
    let rig = Arc::new(Rig::new(Arc::new(tube())).bind(&skeleton).unwrap());
    (tube(), rig.posed(&pose(&rig, &[edit])).positions)
}

fn band(from: f32, to: f32) -> Area {
    Area::Outline {
        outline: vec![vec3(-1.0, from, 0.0), vec3(1.0, from, 0.0), vec3(1.0, to, 0.0), vec3(-1.0, to, 0.0)],
        view: Vec3::NEG_Z,
        eye: None,
    }
}

#[test]
fn any_region_blends_in_with_no_step() {
    let search = Area::Search { from: Vec3::Y * 4.0, to: vec3(0.2, 1.5, 0.0) };
    for (start, stroke) in [
        (RegionStart::None, Stroke::Add(band(1.5, 5.0))),
        (RegionStart::None, Stroke::Add(search)),
        (RegionStart::Auto, Stroke::Subtract(band(-1.0, 1.5))),
        (RegionStart::All, Stroke::Subtract(band(-3.0, 1.5))),
    ] {
        let region = Region { start, strokes: vec![stroke] };
        let (mesh, posed) = bent_with(|skeleton| skeleton.limbs[0].region = region.clone(), Edit::Twist(2.0));
        assert!(strain(&mesh, &posed).1 < 1.3 && gap(&mesh.positions, &posed) > 0.3, "{region:?}");
        assert!(
            mesh.positions.iter().zip(&posed).all(|(rest, now)| rest.y > 1.4 || rest == now),
            "{region:?}"
        );
    }
}

#[test]
fn a_rigid_area_keeps_its_shape_in_a_bend() {
    let (mesh, posed) = bent_with(|skeleton| skeleton.rigid.push(band(2.5, 5.0)), Edit::Bend(Vec3::Z * 1.5));
    let (a, b) = (16 * 115, 16 * 149);
    assert!(
        gap(&mesh.positions, &posed) > 1.0
            && (posed[a].distance(posed[b]) - mesh.positions[a].distance(mesh.positions[b])).abs() < 1e-4
    );
    assert!(
        (posed[a].distance(posed[b + 8]) - mesh.positions[a].distance(mesh.positions[b + 8])).abs() < 1e-4
    );
    assert!(strain(&mesh, &posed).1 < 1.65);
}

#[test]
fn softness_widens_a_joint() {
    let [crisp, soft] = [0.7, 3.0].map(|softness| {
        let (mesh, posed) = bent_with(|skeleton| skeleton.limbs[0].softness.fill(softness), knee(60.0));
        strain(&mesh, &posed).1
    });
    assert!(soft < 1.25 && crisp > 1.5, "{soft} {crisp}");
}

#[test]
fn a_limb_that_is_fused_at_its_far_end_has_a_bridge() {
    let on_ring = |share: f32| Quat::from_rotation_z(std::f32::consts::TAU * share) * Vec3::X;
    let point = |at: u32| {
        on_ring((at / 12) as f32 / 90.0) * (1.0 + 0.1 * (at as f32 * std::f32::consts::FRAC_PI_6).cos())
            + Vec3::Z * 0.1 * (at as f32 * std::f32::consts::FRAC_PI_6).sin()
    };
    let quad = |at: u32| {
        let next = at / 12 * 12 + (at + 1) % 12;
        [[at, (at + 12) % 1080, next], [next, (at + 12) % 1080, (next + 12) % 1080]]
    };
    let rig = bound(
        Mesh::new((0..1080).map(point).collect(), (0..1080).flat_map(quad).collect()),
        &[&[0.0, 0.1, 0.2, 0.3].map(on_ring)],
    );
    assert!(matches!(rig.flaws[..], [Flaw { kind: FlawKind::Fused(_), .. }]));
    assert!(with_limb(tube()).flaws.is_empty());
}
