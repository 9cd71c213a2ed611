//! A flat-bladed screwdriver that lies along X with its tip toward +X. Units are metres.

use crate::sculpt::{attach, ease, joints};
use glam::{Vec3, vec3};
use std::f32::consts::TAU;
use withy::mesh::Mesh;
use withy::rig::Skeleton;

pub fn make() -> (Mesh, Skeleton) {
    let mut mesh = turned(-0.1, 0.0, 72, |x, angle| {
        let dome = (1.0 - (1.0 - (x + 0.1) / 0.012).max(0.0).powi(2)).max(0.0).sqrt();
        let waist = 0.0045 * (-((x + 0.019) / 0.009).powi(2)).exp() + 0.006 * ease(x, -0.007, 0.002);
        let flute =
            ease((6.0 * angle).cos(), -0.1, 0.9) * ease(x, -0.092, -0.082) * (1.0 - ease(x, -0.04, -0.031));
        let radius = (0.0145 - waist - 0.0016 * flute) * dome.max(0.05);
        ([radius; 2], vec3(0.86, 0.24, 0.14).lerp(vec3(0.17, 0.17, 0.19), ease(flute, 0.25, 0.5)))
    });
    let shaft = turned(-0.01, 0.11, 24, |x, _| {
        let width = 0.0032 + 0.0014 * ease(x, 0.084, 0.096) - 0.001 * ease(x, 0.096, 0.114);
        let steel = vec3(0.72, 0.74, 0.77).lerp(vec3(0.3, 0.31, 0.34), ease(x, 0.096, 0.099));
        ([width, 0.0032 - 0.0028 * ease(x, 0.082, 0.114)], steel)
    });
    attach(&mut mesh, shaft);
    let mut skeleton = Skeleton::default();
    skeleton.add_limb("shaft", joints(&[[0.004, 0.0, 0.0], [0.055, 0.0, 0.0], [0.108, 0.0, 0.0]]));
    skeleton.add_limb("handle", joints(&[[-0.014, 0.0, 0.0], [-0.05, 0.0, 0.0], [-0.085, 0.0, 0.0]]));
    (mesh, skeleton)
}

/// A solid about the X axis. `section(x, angle)` gives its radii in Y and Z, and its colour.
fn turned(from: f32, to: f32, sides: u32, section: impl Fn(f32, f32) -> ([f32; 2], Vec3)) -> Mesh {
    const RINGS: u32 = 90;
    let path: Vec<Vec3> =
        (0..=RINGS).map(|ring| Vec3::X * (from + (to - from) * ring as f32 / RINGS as f32)).collect();
    let tube = withy::mesh::shapes::tube(&path, 1.0, sides);
    let mut mesh = Mesh {
        triangles: tube
            .triangles
            .iter()
            .map(|triangle| triangle.map(|vertex| tube.original(vertex)))
            .collect(),
        ..Mesh::default()
    };
    for point in &tube.positions[..tube.original_count()] {
        let ([y, z], color) = section(point.x, point.z.atan2(point.y).rem_euclid(TAU));
        mesh.positions.push(*point * vec3(1.0, y, z));
        mesh.colors.push((color * 255.0).extend(255.0).to_array().map(|channel| channel as u8));
    }
    mesh
}
