//! Limbs as figures have them: stout, buried in a body, sharply bent, horned, and next to a twin.

#[expect(dead_code, reason = "the models use more of it")]
#[path = "../../examples/make_models/sculpt.rs"]
pub mod sculpt;

use crate::support::*;
use glam::{Quat, Vec3, vec3};
use sculpt::blend;
use std::sync::Arc;
use withy::mesh::{Mesh, shapes};
use withy::rig::{Area, Edit, Rig, Skeleton, Stroke, center_joints, trace_limb};

/// Rods (from, to, radius), fused into one skin. The first must start inside it.
pub fn figure(cell: f32, rods: &[([f32; 3], [f32; 3], f32)]) -> Mesh {
    let distance = |point: Vec3| {
        let rod = |&(from, to, radius): &([f32; 3], [f32; 3], f32)| {
            let (offset, along) = (point - Vec3::from(from), Vec3::from(to) - Vec3::from(from));
            offset.distance(along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0)) - radius
        };
        rods.iter().map(rod).reduce(|a, b| blend(a, b, 2.0 * cell)).unwrap()
    };
    sculpt::skin(rods[0].0.into(), cell, distance, |_, _| Vec3::ONE).completed()
}

/// A trunk on two legs, which part at about y = 0.
fn walker() -> Mesh {
    let leg = |x: f32| ([x, 0.3, 0.0], [1.5 * x, -2.0, 0.0], 0.19);
    figure(0.04, &[([0.0, 0.4, 0.0], [0.0, 1.5, 0.0], 0.36), leg(0.19), leg(-0.19)])
}

/// A body on one thin leg, whose joints start well inside the body.
fn stilt() -> Mesh {
    figure(0.04, &[([-0.6, 0.5, 0.0], [0.6, 0.5, 0.0], 0.6), ([0.0; 3], [0.0, -2.5, 0.0], 0.13)])
}

const STILT: [Vec3; 3] = [vec3(0.0, 0.3, 0.0), vec3(0.0, -1.3, 0.0), vec3(0.0, -2.5, 0.0)];

fn assert_holds(rig: &Arc<Rig>, edit: Edit) {
    assert_unstrained(&rig.mesh, &rig.posed(&pose(rig, &[edit])).positions, edit);
}

fn assert_turns_each_way(rig: &Arc<Rig>, joint: usize, degrees: f32) {
    for axis in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        assert_holds(rig, Edit::Turn { joint, rotation: axis * degrees.to_radians() });
    }
}

fn region(rig: &Rig) -> impl Iterator<Item = Vec3> {
    rig.weights(0, None).map(|(vertex, _)| rig.mesh.positions[vertex as usize])
}

#[test]
fn a_stout_limb_turns_within_the_limits_at_its_root_and_its_knee() {
    let rig = bound(tube(), &[&[3.2, 3.6, 4.0].map(|y| Vec3::Y * y)]);
    assert_turns_each_way(&rig, 0, 50.0);
    assert_turns_each_way(&rig, 1, 85.0);
}

#[test]
fn a_leg_whose_root_is_buried_turns_within_the_limits_and_its_foot_rigidly() {
    let (rig, root) = (bound(stilt(), &[&STILT]), STILT[0]);
    assert!(rig.limbs[0].rim > 2.0 * 0.13);
    assert_turns_each_way(&rig, 0, 40.0);
    let posed = rig.posed(&pose(&rig, &[Edit::Turn { joint: 0, rotation: Vec3::Z * 0.7 }])).positions;
    for (&rest, now) in rig.mesh.positions.iter().zip(posed).filter(|(rest, _)| rest.y < -1.6) {
        assert!(now.abs_diff_eq(root + Quat::from_rotation_z(0.7) * (rest - root), 1e-4), "{rest}");
    }
}

#[test]
fn a_root_spares_the_body_past_its_base_and_keeps_the_limb_on_its_bone() {
    let rig = with_limb(tube());
    let turned = |degrees: f32| {
        rig.posed(&pose(&rig, &[Edit::Turn { joint: 0, rotation: Vec3::Z * degrees.to_radians() }])).positions
    };
    let is_spared = |(&rest, now): (&Vec3, Vec3)| rest.y > -2.0 * TUBE_RADIUS || rest == now;
    assert!(rig.mesh.positions.iter().zip(turned(120.0)).all(is_spared));
    for degrees in [20f32, 45.0, 55.0, 70.0, 90.0, 120.0] {
        let bone = Quat::from_rotation_z(degrees.to_radians()) * Vec3::Y;
        let posed = turned(degrees);
        let centers = posed.chunks(16).take(151).skip(50).map(|ring| ring.iter().sum::<Vec3>() / 16.0);
        let lag = centers.map(|center| center.reject_from(bone).length()).fold(0.0, f32::max);
        assert!(lag < 0.55 * TUBE_RADIUS, "{degrees}: {lag}");
    }
    for degrees in (40..80).map(|degrees| degrees as f32) {
        assert!(gap(&turned(degrees), &turned(degrees + 1.0)) < 0.071, "{degrees}");
    }
}

#[test]
fn a_wide_turn_at_a_hip_or_a_knuckle_leaves_the_neighbour_alone_past_its_base() {
    let rig = bound(walker(), &[&[vec3(0.2, 0.1, 0.0), vec3(0.24, -0.9, 0.0), vec3(0.285, -2.0, 0.0)]]);
    let posed = rig.posed(&pose(&rig, &[Edit::Turn { joint: 0, rotation: Vec3::X * 1.6 }])).positions;
    let crotch =
        rig.mesh.positions.iter().filter(|rest| rest.x.abs() < 0.03).map(|rest| rest.y).fold(9.0, f32::min);
    assert!(
        rig.mesh
            .positions
            .iter()
            .zip(posed)
            .all(|(&rest, now)| rest.x > 0.0 || rest.y > crotch - 0.25 || rest == now)
    );

    let edit = |limb: &str| {
        format!("[[edit]]\nlimb = '{limb}'\nop = 'turn'\njoint = 0\naxis = [1, 0, 0]\ndegrees = 80\n")
    };
    let stage = rigged("hand", &["arm", "index", "middle"].map(edit).concat());
    let (alone, together) =
        (vertices(&rigged("hand", &edit("arm")), 0).positions, vertices(&stage, 0).positions);
    let (rig, skeleton) = (stage.rig(0), &stage.scene().objects[0].skeleton);
    let ring = rig.index_of(skeleton.named("ring").unwrap().id).unwrap();
    assert_eq!(rig.limbs[ring].parent, Some(0));
    for (vertex, _) in rig.weights(ring, None).filter(|&(_, weight)| weight > 0.2) {
        assert!(alone[vertex as usize].abs_diff_eq(together[vertex as usize], 1e-6));
    }
    assert!(strain(&rig.mesh, &together).1 < 4.0);
}

#[test]
fn two_points_bring_a_buried_root_out_to_where_the_leg_begins() {
    let joints = trace_limb(bound(stilt(), &[]).surface(), Vec3::Y * 0.6, STILT[2]);
    assert!(joints[0].abs_diff_eq(Vec3::ZERO, 0.15), "{joints:?}");
}

#[test]
fn a_haunch_that_is_added_behind_the_cut_moves_with_the_leg() {
    let outline = [[-0.7, 0.3], [0.7, 0.3], [0.7, -1.0], [-0.7, -1.0]].map(|[x, y]| vec3(x, y, 0.0)).into();
    let mut skeleton = Skeleton::default();
    skeleton.add_limb("leg", STILT.into());
    skeleton.limbs[0].region.strokes.push(Stroke::Add(Area::Outline {
        outline,
        view: Vec3::NEG_Z,
        eye: None,
    }));
    let rig = Arc::new(Rig::new(Arc::new(stilt())).bind(&skeleton).unwrap());
    let posed = rig.posed(&pose(&rig, &[Edit::Turn { joint: 0, rotation: Vec3::Z * 0.7 }])).positions;
    let belly = rig.surface().nearest_point(vec3(0.3, -0.1, 0.0)).unwrap() as usize;
    assert!(posed[belly].distance(rig.mesh.positions[belly]) > 0.02);
    assert_unstrained(&rig.mesh, &posed, "haunch");
}

#[test]
fn a_sharp_corner_opens_within_the_limits() {
    let (corner, tip) = ([0.0, 2.0, 0.0], [2.0, 2.0, 0.0]);
    let mesh = figure(0.04, &[([0.0, -1.0, 0.0], corner, 0.25), (corner, tip, 0.25)]);
    let rig = bound(mesh, &[&[Vec3::ZERO, corner.into(), tip.into()]]);
    assert_holds(&rig, knee(70.0));
    assert_holds(&rig, Edit::Bend(Vec3::Z * 1.5));
}

#[test]
fn a_horn_that_sweeps_back_past_the_joint_goes_with_the_head() {
    let (base, bend) = ([0.0, 3.6, 0.0], [0.8, 3.5, 0.0]);
    let rods = [([0.0, -1.0, 0.0], [0.0, 4.0, 0.0], 0.25), (base, bend, 0.08), (bend, [0.8, 1.0, 0.0], 0.08)];
    let rig = with_limb(figure(0.04, &rods));
    let posed = rig.posed(&pose(&rig, &[knee(60.0)])).positions;
    for (&rest, now) in rig.mesh.positions.iter().zip(posed).filter(|(rest, _)| rest.x > 0.5) {
        let turned = Quat::from_rotation_z(60f32.to_radians()) * (rest - Vec3::Y * 2.0) + Vec3::Y * 2.0;
        assert!(now.abs_diff_eq(turned, 1e-3), "{rest}");
    }
}

#[test]
fn a_leg_that_starts_at_the_hip_leaves_the_other_leg_alone() {
    let bare = bound(walker(), &[]);
    for height in [-0.1, 0.1, 0.25, 0.4, 0.55] {
        let (root, tip) = (vec3(0.17, height, 0.0), vec3(0.285, -2.0, 0.0));
        let clicked = center_joints(bare.surface(), &[root, vec3(0.24, -0.9, 0.0), tip]);
        for joints in [clicked, trace_limb(bare.surface(), root, tip)] {
            let rig = bound(Mesh::clone(&bare.mesh), &[&joints]);
            assert!(region(&rig).all(|point| point.x > 0.0 || point.y > -0.8), "{height}: {joints:?}");
            assert!(region(&rig).any(|point| point.y < -2.0) && joints[0].x > 0.1 && joints.len() == 3);
        }
    }
}

#[test]
fn a_trunk_that_starts_at_the_waist_keeps_its_arms() {
    let arm = |x: f32| [([0.0, 1.0, 0.0], [x, 1.0, 0.0], 0.12), ([x, 1.0, 0.0], [x, -0.2, 0.0], 0.12)];
    let trunk = [([0.0, -1.0, 0.0], [0.0, 0.9, 0.0], 0.36), ([0.0, 1.0, 0.0], [0.0, 1.9, 0.0], 0.17)];
    let mesh = figure(0.04, &[trunk, arm(0.7), arm(-0.7)].concat());
    let rig = bound(mesh, &[&[0.3, 1.0, 1.9].map(|y| Vec3::Y * y)]);
    assert!([-1.0, 1.0].iter().all(|side| region(&rig).any(|point| point.x * side > 0.6 && point.y < 0.0)));
}

#[test]
fn two_points_take_a_big_head_by_its_neck_and_leave_the_forelegs() {
    let leg = |z: f32| ([0.0, -0.2, z], [0.0, -0.6, z], 0.15);
    let (body, neck) =
        (([0.2, -0.08, 0.0], [0.7, -0.08, 0.0], 0.37), ([0.05, 0.05, 0.0], [-0.2, 0.45, 0.0], 0.22));
    let head = [([-0.2, 0.5, 0.0], [-0.22, 0.55, 0.0], 0.29), ([-0.25, 0.45, 0.0], [-0.45, 0.33, 0.0], 0.22)];
    let bare = bound(figure(0.025, &[body, neck, head[0], head[1], leg(0.2), leg(-0.2)]), &[]);
    for root in [vec3(0.15, 0.1, 0.0), vec3(0.2, 0.05, 0.0), vec3(0.1, 0.15, 0.0), vec3(0.05, 0.0, 0.0)] {
        let joints = trace_limb(bare.surface(), root, vec3(-0.6, 0.3, 0.0));
        let rig = bound(Mesh::clone(&bare.mesh), &[&joints]);
        assert!(joints.iter().any(|joint| joint.distance(vec3(-0.2, 0.42, 0.0)) < 0.16), "{joints:?}");
        let on_legs =
            rig.weights(0, None).filter(|&(vertex, _)| rig.mesh.positions[vertex as usize].y < -0.3);
        assert!(on_legs.fold(0.0, |most, (_, weight)| weight.max(most)) < 0.02, "{joints:?}");
    }
}

#[test]
fn a_big_head_nods_without_denting_the_back() {
    let (body, neck) =
        (([0.2, -0.08, 0.0], [0.7, -0.08, 0.0], 0.37), ([0.05, 0.05, 0.0], [-0.2, 0.45, 0.0], 0.22));
    let head = [([-0.2, 0.5, 0.0], [-0.22, 0.55, 0.0], 0.29), ([-0.25, 0.45, 0.0], [-0.45, 0.33, 0.0], 0.22)];
    let joints = [vec3(-0.06, 0.2, 0.0), vec3(-0.24, 0.42, 0.0), vec3(-0.58, 0.27, 0.0)];
    let rig = bound(figure(0.025, &[body, neck, head[0], head[1]]), &[&joints]);
    let posed = rig.posed(&pose(&rig, &[knee(-40.0)])).positions;
    let on_body = rig.mesh.positions.iter().zip(posed).filter(|(rest, _)| rest.x > 0.3 || rest.y < -0.1);
    assert!(on_body.into_iter().all(|(rest, now)| rest.distance(now) < 0.005));
}

#[test]
fn slits_at_t_junctions_do_not_break_a_section() {
    let path: Vec<Vec3> = (0..=12).map(|ring| Vec3::Y * (ring as f32 / 2.0 - 2.03)).collect();
    let whole = shapes::tube(&path, TUBE_RADIUS, 16);
    let (mut positions, mut triangles) = (whole.positions.clone(), Vec::new());
    // Every third triangle is split at the middle of an edge, and its neighbour there is not.
    for (nth, &[a, b, c]) in whole.triangles.iter().enumerate() {
        let middle = positions.len() as u32;
        if nth % 3 == 0 {
            positions.push(positions[b as usize].midpoint(positions[c as usize]) * vec3(1.01, 1.0, 1.01));
            triangles.extend([[a, b, middle], [a, middle, c]]);
        } else {
            triangles.push([a, b, c]);
        }
    }
    let rig = with_limb(Mesh::new(positions, triangles));
    for y in (0..16).map(|step| step as f32 / 4.1) {
        let rings = rig.surface().section(Vec3::Y * y, Vec3::Y, 1.0);
        assert!(rings.len() == 1 && rings[0].closed, "{y}");
    }
    assert!(rig.flaws.is_empty() && region(&rig).all(|point| point.y > -3.0 * TUBE_RADIUS));
}
