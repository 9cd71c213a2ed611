//! Each op against its closed form, on a straight tube.

use crate::support::*;
use glam::{Quat, Vec3};
use withy::rig::{Edit, Pose, PosedBones, Pull, potential};

/// Checks every vertex against `expected(rest, weight)`.
fn check(edits: &[Edit], tolerance: f32, expected: impl Fn(Vec3, f32) -> Vec3) {
    let rig = with_limb(tube());
    let rim = rig.limbs[0].rim;
    assert!(rim.abs() < TUBE_RADIUS);
    let wanted: Vec<Vec3> =
        rig.mesh.positions.iter().map(|&rest| expected(rest, weight(rest.y, rim))).collect();
    let gap = gap(&rig.posed(&pose(&rig, edits)).positions, &wanted);
    assert!(gap < tolerance, "{edits:?} is off by {gap}");
}

fn weight(y: f32, rim: f32) -> f32 {
    potential((4.0 - y) / (4.0 - rim))
}

#[test]
fn the_potential_is_wyvills() {
    for (t, f) in [
        (-1.0, 1.0),
        (0.0, 1.0),
        (0.25, 875.0 / 1024.0),
        (0.5, 0.5),
        (0.75, 147.0 / 1024.0),
        (1.0, 0.0),
        (2.0, 0.0),
    ] {
        assert!((potential(t) - f).abs() < 1e-6, "{t}");
    }
}

#[test]
fn rotate_turns_about_the_root_by_the_weight_even_past_half_a_turn() {
    for radians in [0.7, 4.7] {
        check(&[Edit::Rotate(Vec3::X * radians)], 2e-3, |rest, f| Quat::from_rotation_x(f * radians) * rest);
    }
}

#[test]
fn twists_add_and_keep_whole_turns() {
    check(&[Edit::Twist(6.0), Edit::Twist(6.5)], 1e-3, |rest, f| Quat::from_rotation_y(f * 12.5) * rest);
}

#[test]
fn scale_acts_by_the_weight_on_each_axis() {
    check(&[Edit::Scale(Vec3::new(2.0, 0.5, 1.5))], 1e-3, |rest, f| {
        rest * (1.0 + f * Vec3::new(1.0, 0.5, -0.5))
    });
}

#[test]
fn move_translates_the_spine_and_turns_each_section_to_its_new_tangent() {
    let (by, rim) = (Vec3::new(1.5, 0.5, 0.0), with_limb(tube()).limbs[0].rim);
    check(&[Edit::MoveBy(by)], 2e-3, |rest, f| {
        let tangent = Vec3::Y + by * (weight(rest.y + 0.01, rim) - weight(rest.y - 0.01, rim)) / 0.02;
        Vec3::Y * rest.y + by * f + Quat::from_rotation_arc(Vec3::Y, tangent.normalize()) * rest.with_y(0.0)
    });
}

#[test]
fn bend_integrates_the_turned_tangents() {
    let rim = with_limb(tube()).limbs[0].rim;
    check(&[Edit::Bend(Vec3::Z * 2.5)], 2e-3, |rest, f| {
        let step = |nth: i32| {
            Quat::from_rotation_z(2.5 * weight((nth as f32 + 0.5) / 400.0 * rest.y, rim)) * Vec3::Y * rest.y
                / 400.0
        };
        (0..400).map(step).sum::<Vec3>() + Quat::from_rotation_z(2.5 * f) * rest.with_y(0.0)
    });
}

#[test]
fn a_turn_is_rigid_away_from_its_joint() {
    let rig = with_limb(tube());
    let posed = rig.posed(&pose(&rig, &[knee(50.0), knee(40.0)])).positions;
    for (&rest, &now) in rig.mesh.positions.iter().zip(&posed) {
        let turned = Quat::from_rotation_z(90f32.to_radians()) * (rest - Vec3::Y * 2.0) + Vec3::Y * 2.0;
        assert!(rest.y > 2.0 - 4.0 * TUBE_RADIUS || now == rest, "{rest}");
        assert!(rest.y < 2.0 + 4.0 * TUBE_RADIUS || now.abs_diff_eq(turned, 1e-5), "{rest}");
    }
    assert_unstrained(&rig.mesh, &posed, "knee");
}

#[test]
fn reach_arrives_or_comes_as_near_as_it_can_and_bows_toward_its_pole() {
    let rig = with_limb(tube());
    let joint = |to: Vec3, joint: usize| {
        PosedBones::new(&rig, &pose(&rig, &[Edit::Reach { joint: None, to, pole: Some(Vec3::Z * 9.0) }]))
            .joint(&rig, 0, joint)
            .0
    };
    assert!(joint(Vec3::new(1.0, 2.5, 0.0), 2).abs_diff_eq(Vec3::new(1.0, 2.5, 0.0), 1e-3));
    assert!((joint(Vec3::new(1.0, 2.5, 0.0), 1).z - (4.0f32 - 7.25 / 4.0).sqrt()).abs() < 1e-2);
    assert!(joint(Vec3::new(6.0, 8.0, 0.0), 2).abs_diff_eq(Vec3::new(2.4, 3.2, 0.0), 1e-3));
}

#[test]
fn move_to_names_the_final_position_whatever_else_is_done() {
    let rig = with_limb(tube());
    let posed = pose(&rig, &[knee(30.0), Edit::Twist(1.0), Edit::MoveTo(Vec3::new(1.0, 4.0, 1.0))]);
    assert!(PosedBones::new(&rig, &posed).joint(&rig, 0, 2).0.abs_diff_eq(Vec3::new(1.0, 4.0, 1.0), 1e-4));
}

#[test]
fn a_pull_falls_off_with_distance_over_the_surface() {
    let (rig, at) = (bound(tube(), &[]), Vec3::new(TUBE_RADIUS, 1.0, 0.0));
    let posed = rig
        .posed(&Pose { pulls: vec![Pull { by: Vec3::X, ..Pull::new(at, 1.0) }], ..Pose::default() })
        .positions;
    for (&rest, &now) in rig.mesh.positions.iter().zip(&posed).filter(|(rest, _)| rest.y.abs() < 1.9) {
        let distance = (rest.y - 1.0).hypot(TUBE_RADIUS * rest.z.atan2(rest.x));
        assert!(now.abs_diff_eq(rest + Vec3::X * potential(distance), 0.07), "{rest}: {now}");
    }
}

#[test]
fn normals_stay_true_where_the_weight_varies() {
    let rig = with_limb(tube());
    let posed =
        rig.posed(&pose(&rig, &[Edit::Scale(Vec3::new(4.0, 4.0, 1.0)), Edit::Bend(Vec3::X), knee(20.0)]));
    let true_normals = withy::mesh::Mesh::new(posed.positions.clone(), rig.mesh.triangles.clone()).normals;
    let sides =
        (0..rig.mesh.original_count()).filter(|&vertex| (-1.5..3.9).contains(&rig.mesh.positions[vertex].y));
    let least = sides.map(|vertex| posed.normals[vertex].dot(true_normals[vertex])).fold(1.0, f32::min);
    assert!(least > 0.995, "{least}");
}
