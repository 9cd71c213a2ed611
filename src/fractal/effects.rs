//! Fire, a waterfall and dissolving: presets of the particle system, each with its scenery.

use super::land::rock;
use super::particles::Emitter;
use super::samples::samples;
use crate::Result;
use crate::error::bail;
use crate::mesh::{Bounds, Material, Mesh, bytes_from_linear, shapes, srgb_from_linear};
use crate::random::Key;
use crate::recipe::{Params, Recipe, color_of};
use glam::{Quat, Vec3, Vec4, vec3};

const BOULDER: Vec3 = vec3(0.1, 0.62, 0.62);
const LIP: Vec3 = vec3(0.0, 2.42, -0.1);

/// The particles that a recipe adds to its mesh, whose bounds are given, if it adds any.
pub fn emitter(recipe: &Recipe, bounds: Bounds) -> Option<Emitter> {
    let params = super::params(
        Some(recipe).filter(|recipe| ["fire", "waterfall", "dissolve"].contains(&recipe.kind.as_str()))?,
    )
    .ok()?;
    let [rate, life, speed, spread, radius, swirl, grain] =
        ["rate", "life", "speed", "spread", "radius", "swirl", "grain"].map(|name| params.number(name));
    let color = |name: &str, opacity: f32| srgb_from_linear(params.color(name)).extend(opacity);
    let common =
        Emitter { seed: recipe.seed, life, velocity_spread: Vec3::splat(spread), ..Emitter::default() };
    Some(match recipe.kind.as_str() {
        "fire" => Emitter {
            center: Vec3::Y * 0.22,
            extent: vec3(radius, 0.6 * radius, radius),
            velocity: Vec3::Y * speed,
            life_spread: 0.3 * life,
            gravity: Vec3::Y * 1.5,
            swirl: 2.8 * swirl,
            gather: 4.0,
            colors: [color("color", 0.16), color("second_color", 0.3)],
            sizes: [0.042 * grain, 0.008 * grain],
            streak: 0.035,
            glow: 0.36,
            ..common
        }
        .at_rate(rate),
        "waterfall" => Emitter {
            center: LIP,
            extent: vec3(0.5, 0.02, 0.1),
            velocity: Vec3::Z * speed,
            life_spread: 0.25 * life,
            gravity: Vec3::Y * -9.8,
            swirl: 0.5,
            obstacle: BOULDER.extend(radius),
            bounce: params.number("bounce").max(1e-3),
            colors: [color("color", 0.3), color("second_color", 0.2)],
            sizes: [0.011 * grain, 0.02 * grain],
            streak: 0.022,
            glow: 0.06,
            ..common
        }
        .at_rate(rate),
        _ => {
            let (size, points, long) =
                (bounds.size(), params.exact("points") as u32, (bounds.max - bounds.min).max_position());
            // A front crosses the model's longest side in three seconds, and frees the particles that it passes.
            let sweep = Vec3::AXES[long] * 3.0 / (bounds.max - bounds.min)[long];
            Emitter {
                slots: points,
                points,
                life: 1.5,
                life_spread: 0.7,
                velocity: vec3(-0.5, 0.6, 0.0) * speed * size,
                velocity_spread: Vec3::splat(spread * size),
                gravity: Vec3::Y * 0.06 * size,
                swirl: 0.35 * swirl * size,
                extent: Vec3::splat(0.25 * size),
                sweep: sweep.extend(0.6 - sweep.dot(bounds.min)),
                colors: [Vec4::ONE; 2],
                sizes: [1.3 * grain * size / (points as f32).sqrt(), 0.0],
                ..common
            }
        }
    })
}

pub fn scenery(recipe: &Recipe, params: &Params) -> Result<Mesh> {
    let (key, mut mesh) = (Key(recipe.seed.into()), Mesh::default());
    let stone =
        |mesh: &mut Mesh, nth: u64, level: u32, center: Vec3, radii: Vec3, roughness: f32, color: u32| {
            add(mesh, rock(key.child(nth), level, 0.9, roughness, color_of(color)), |position| {
                center + (position * radii).with_y((position.y * radii.y).max(-center.y))
            });
        };
    match (recipe.kind.as_str(), &recipe.source) {
        ("fire", _) => {
            let ring = params.number("radius") + 0.24;
            for nth in 0..13 {
                let out = Quat::from_rotation_y(nth as f32 * std::f32::consts::TAU / 13.0) * Vec3::X;
                stone(
                    &mut mesh,
                    nth,
                    3,
                    out * ring + Vec3::Y * 0.05,
                    vec3(0.24, 0.17, 0.24) * ring,
                    0.25,
                    0x7c766e,
                );
                if nth % 2 == 0 {
                    let mut log = shapes::tube(
                        &[out * (ring - 0.12) + Vec3::Y * 0.04, out * 0.03 + Vec3::Y * 0.26],
                        0.04,
                        9,
                    );
                    log.colors = log
                        .positions
                        .iter()
                        .map(|at| {
                            bytes_from_linear(
                                color_of(0x5a3c26).lerp(color_of(0x120a06), at.y * 3.5).extend(1.0),
                            )
                        })
                        .collect();
                    add(&mut mesh, log, |position| position);
                }
            }
            stone(&mut mesh, 20, 3, Vec3::ZERO, vec3(ring, 0.03, ring), 0.05, 0x2a2220);
        }
        ("waterfall", _) => {
            let cliff = [
                (0.0, 1.0, -0.75, 0.95, 1.45),
                (-1.15, 1.0, -0.5, 0.7, 1.65),
                (1.15, 1.0, -0.55, 0.72, 1.6),
                (0.0, 2.1, -0.62, 0.85, 0.3),
                (-1.6, 0.2, 0.15, 0.5, 0.55),
                (1.65, 0.2, 0.1, 0.45, 0.7),
            ];
            for ((x, y, z, wide, high), nth) in cliff.into_iter().zip(0..) {
                stone(
                    &mut mesh,
                    nth,
                    5,
                    vec3(x, y, z),
                    vec3(wide, high, 0.62),
                    if nth == 3 { 0.08 } else { 0.17 },
                    0x5f5d57,
                );
            }
            let radius = params.number("radius");
            stone(&mut mesh, 10, 5, BOULDER, Vec3::splat(0.95 * radius), 0.06, 0x4b4c4a);
            stone(
                &mut mesh,
                11,
                5,
                BOULDER.with_y(0.0),
                vec3(1.1 * radius, BOULDER.y, radius),
                0.15,
                0x4b4c4a,
            );
            let mut pool = rock(key, 5, 1.0, 0.1, Vec3::ONE);
            pool.colors.fill(bytes_from_linear(color_of(0x2f6f8c).extend(1.0)));
            add(&mut mesh, pool, |position| {
                vec3(0.0, 0.0, 0.75) + (position * vec3(2.1, 0.004, 1.7)).with_y(position.y.max(0.0) * 0.004)
            });
        }
        (_, Some(source)) => return dust(source, params.exact("points") as usize, key),
        (_, None) => bail!("dissolve needs an object to dissolve"),
    }
    let mut mesh = mesh.completed();
    mesh.parts[0].material = Material { name: "scenery".into(), roughness: 0.7, ..Material::default() };
    Ok(mesh)
}

fn add(mesh: &mut Mesh, piece: Mesh, place: impl Fn(Vec3) -> Vec3) {
    let first = mesh.positions.len() as u32;
    mesh.positions.extend(piece.positions.into_iter().map(place));
    mesh.colors.extend(piece.colors);
    mesh.triangles.extend(piece.triangles.into_iter().map(|triangle| triangle.map(|corner| first + corner)));
}

/// Points on a surface, with its shading in their colours.
fn dust(source: &Mesh, count: usize, key: Key) -> Result<Mesh> {
    let lit = |normal: Vec3| 0.42 + 0.15 * normal.y + 0.85 * normal.dot(vec3(-0.15, 0.74, 0.65)).max(0.0);
    let points = samples(source, count, key, |_| true)
        .into_iter()
        .map(|sample| (sample.position, bytes_from_linear((sample.color * lit(sample.normal)).extend(1.0))));
    let (positions, colors): (Vec<_>, _) = points.unzip();
    if positions.is_empty() {
        bail!("dissolve needs an object with a surface");
    }
    Ok(Mesh::cloud(positions, colors))
}
