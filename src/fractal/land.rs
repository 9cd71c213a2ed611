//! Midpoint displacement on a line, a grid and a sphere. Each pass multiplies the range by 2^−H.
//!
//! Offsets are keyed on the pass and the place, so a higher level refines the same shape.

use crate::mesh::{Material, Mesh, Part, bytes_from_linear};
use crate::random::Key;
use crate::recipe::{Params, color_of};
use foldhash::HashMap;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

pub fn build(name: &str, seed: u32, params: &Params) -> Mesh {
    let (key, level) = (Key(seed.into()).child(0), params.exact("level") as u32);
    let [smoothness, height, size] = ["H", "height", "size"].map(|name| params.number(name));
    let mut mesh = match name {
        "ridge" => landscape(
            &[line(key, level, smoothness), line(key, level, smoothness)].concat(),
            2,
            size,
            height,
            0.3,
        ),
        "terrain" => {
            landscape(&grid(key, level, smoothness), (1 << level) + 1, size, height, params.number("snow"))
        }
        _ => {
            let mut rock = rock(key, level, smoothness, height, params.color("color"));
            rock.positions.iter_mut().for_each(|position| {
                *position = (*position * Vec3::new(0.55, 0.38, 0.45) + Vec3::Y * 0.25) * size
            });
            rock.completed()
        }
    };
    mesh.parts = vec![Part {
        name: String::new(),
        triangles: 0..mesh.triangles.len(),
        material: Material { name: name.into(), roughness: 0.95, ..Material::default() },
    }];
    mesh
}

fn range(pass: u32, smoothness: f32) -> f32 {
    (-smoothness * pass as f32).exp2()
}

fn line(key: Key, level: u32, smoothness: f32) -> Vec<f32> {
    (0..level).fold(vec![0.0, 0.0], |heights, pass| {
        // The first midpoint goes up, so that it is a ridge and not a valley.
        let offset = |nth: u64| {
            if pass == 0 { 0.6 } else { key.child(pass.into()).signed(nth) * range(pass, smoothness) }
        };
        let halves = heights
            .windows(2)
            .zip(0..)
            .flat_map(|(ends, nth)| [ends[0], ends[0].midpoint(ends[1]) + offset(nth)]);
        halves.chain([0.0]).collect()
    })
}

/// New points take the smooth four-point average, along rows and then columns; the plain mean leaves creases.
fn grid(key: Key, level: u32, smoothness: f32) -> Vec<f32> {
    let mut heights: Vec<f32> = (0..4).map(|corner| 0.3 * key.signed(100 + corner)).collect();
    for pass in 0..level {
        let (old, new, key, range) =
            ((1usize << pass) + 1, (2usize << pass) + 1, key.child(pass.into()), range(pass, smoothness));
        let between = |at: usize, value: &dyn Fn(usize) -> f32| match at / 2 {
            low if at.is_multiple_of(2) => value(low),
            low => {
                (9.0 * (value(low) + value(low + 1))
                    - value(low.saturating_sub(1))
                    - value((low + 2).min(old - 1)))
                    / 16.0
            }
        };
        let wide: Vec<f32> = (0..old * new)
            .into_par_iter()
            .map(|at| between(at % new, &|x| heights[at / new * old + x]))
            .collect();
        let point = |at: usize| {
            let is_new = at % new % 2 == 1 || at / new % 2 == 1;
            between(at / new, &|y| wide[y * new + at % new])
                + if is_new { key.signed(at as u64) * range } else { 0.0 }
        };
        heights = (0..new * new).into_par_iter().map(point).collect();
    }
    heights
}

/// A block of land from `rows` of heights, coloured by height and slope, with walls of earth.
fn landscape(heights: &[f32], rows: usize, size: f32, relief: f32, snow: f32) -> Mesh {
    let columns = heights.len() / rows;
    let (low, high) =
        heights.iter().fold((f32::MAX, f32::MIN), |(low, high), &height| (low.min(height), high.max(height)));
    let (depth, rise) = (if rows == 2 { 0.06 * size } else { size }, relief * size / (high - low).max(1e-6));
    let position = |x: usize, z: usize| {
        Vec3::new(
            (x as f32 / (columns - 1) as f32 - 0.5) * size,
            (heights[z * columns + x] - low) * rise,
            (z as f32 / (rows - 1) as f32 - 0.5) * depth,
        )
    };
    let [lush, dry, stone, white, earth] = [0x55803a, 0x8a9450, 0x80786e, 0xf4f6fa, 0x6a5540].map(color_of);
    let ramp = |value: f32, from: f32, to: f32| ((value - from) / (to - from)).clamp(0.0, 1.0);
    let color = |place: Vec3, normal: Vec3| {
        let patch = Key(1)
            .noise((place / size * 23.0).with_y(place.z / size * 23.0).with_z(0.0), IVec3::splat(1 << 20));
        let height = place.y / (relief * size).max(1e-9) + 0.05 * patch;
        let ground = lush
            .lerp(dry, ramp(height + 0.12 * patch, 0.15, 0.8))
            .lerp(stone, ramp(normal.y, 0.82, 0.68).max(ramp(height, 0.88 - snow, 1.05 - snow)));
        bytes_from_linear(
            ground.lerp(white, ramp(height, 1.04 - snow, 1.1 - snow) * ramp(normal.y, 0.35, 0.6)).extend(1.0),
        )
    };
    let normal = |x: usize, z: usize| {
        let across = position((x + 1).min(columns - 1), z) - position(x.saturating_sub(1), z);
        (position(x, (z + 1).min(rows - 1)) - position(x, z.saturating_sub(1)))
            .cross(across)
            .normalize_or(Vec3::Y)
    };
    let rim = (0..columns - 1).map(|x| (x, 0)).chain((0..rows - 1).map(|z| (columns - 1, z)));
    let rim: Vec<(usize, usize)> =
        rim.clone().chain(rim.map(|(x, z)| (columns - 1 - x, rows - 1 - z))).collect();
    let (room, mut mesh) = (heights.len() + 4 * rim.len() + 4, Mesh::default());
    (mesh.positions, mesh.normals, mesh.colors, mesh.triangles) = (
        Vec::with_capacity(room),
        Vec::with_capacity(room),
        Vec::with_capacity(room),
        Vec::with_capacity(2 * room),
    );
    let places = || {
        (0..heights.len() as u32)
            .into_par_iter()
            .map(|at| ((at % columns as u32) as usize, (at / columns as u32) as usize))
    };
    mesh.positions.par_extend(places().map(|(x, z)| position(x, z)));
    mesh.normals.par_extend(places().map(|(x, z)| normal(x, z)));
    mesh.colors.par_extend(
        mesh.positions.par_iter().zip(&mesh.normals).map(|(&place, &normal)| color(place, normal)),
    );
    mesh.triangles.par_extend(crate::mesh::shapes::grid_triangles(columns as u32, rows as u32));
    let floor = -0.025 * size;
    let mut wall = |corners: [Vec3; 4]| {
        let first = mesh.positions.len() as u32;
        mesh.positions.extend(corners);
        mesh.normals.extend([crate::mesh::face_normal([corners[0], corners[2], corners[3]]); 4]);
        mesh.colors.extend(corners.map(|corner| {
            match rows {
                // A ridge is seen from the side, so its wall is its face.
                2 if corner.y >= 0.0 => bytes_from_linear(
                    stone.lerp(white, ramp(corner.y / (relief * size), 0.35, 0.95)).extend(1.0),
                ),
                _ => bytes_from_linear((if rows == 2 { lush * 0.4 } else { earth }).extend(1.0)),
            }
        }));
        mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    };
    for (&(x, z), &next) in rim.iter().zip(rim.iter().cycle().skip(1)) {
        let (from, to) = (position(x, z), position(next.0, next.1));
        wall([from, to, to.with_y(floor), from.with_y(floor)]);
    }
    wall(
        [(0, 0), (columns - 1, 0), (columns - 1, rows - 1), (0, rows - 1)]
            .map(|(x, z)| position(x, z).with_y(floor)),
    );
    mesh
}

/// A rough ball of about unit radius, with colours and no normals.
pub fn rock(key: Key, level: u32, smoothness: f32, roughness: f32, color: Vec3) -> Mesh {
    let mut points: Vec<(Vec3, f32)> = (0..6)
        .map(|nth| {
            (
                Vec3::AXES[nth % 3] * if nth < 3 { 1.0 } else { -1.0 },
                1.0 + 0.5 * roughness * key.signed(nth as u64),
            )
        })
        .collect();
    let mut triangles =
        vec![[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]];
    for pass in 0..level {
        let mut middles: HashMap<(u32, u32), u32> = HashMap::default();
        let mut middle = |a: u32, b: u32| {
            *middles.entry((a.min(b), a.max(b))).or_insert_with(|| {
                let (from, to, offset) = (
                    points[a as usize],
                    points[b as usize],
                    key.signed(points.len() as u64) * range(pass, smoothness),
                );
                points.push((
                    (from.0 + to.0).normalize(),
                    (from.1.midpoint(to.1) + roughness * offset).max(0.1),
                ));
                points.len() as u32 - 1
            })
        };
        let split = |[a, b, c]: [u32; 3]| {
            let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        triangles = triangles.into_iter().flat_map(split).collect();
    }
    let mottle = |direction: Vec3| {
        [4.0, 17.0].map(|scale| key.noise(direction * scale, IVec3::splat(1 << 20))).iter().sum::<f32>()
    };
    let colors = points
        .iter()
        .map(|&(direction, radius)| {
            bytes_from_linear((color * (radius + 0.16 * mottle(direction))).extend(1.0))
        })
        .collect();
    Mesh {
        positions: points.iter().map(|&(direction, radius)| direction * radius).collect(),
        colors,
        triangles,
        ..Mesh::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean_square(values: impl Iterator<Item = f32>) -> f32 {
        let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value * value, count + 1.0));
        sum / count
    }

    #[test]
    fn the_variance_falls_by_four_to_the_h_from_pass_to_pass() {
        for smoothness in [0.2, 0.5, 0.9] {
            let heights = line(Key(3), 16, smoothness);
            let on_line = |gap: usize| {
                mean_square(
                    (gap..1 << 16)
                        .step_by(2 * gap)
                        .map(|at| heights[at] - heights[at - gap].midpoint(heights[at + gap])),
                )
            };
            let heights = grid(Key(3), 9, smoothness);
            let on_grid = |gap: usize| {
                let inner = (0..513)
                    .step_by(2 * gap)
                    .flat_map(|row| (3 * gap..510 - 3 * gap).step_by(2 * gap).map(move |x| row * 513 + x));
                mean_square(inner.map(|at| {
                    heights[at]
                        - (9.0 * (heights[at - gap] + heights[at + gap])
                            - heights[at - 3 * gap]
                            - heights[at + 3 * gap])
                            / 16.0
                }))
            };
            for ratio in [on_line(1) / on_line(2), on_grid(1) / on_grid(2)] {
                assert!((ratio / 4f32.powf(-smoothness) - 1.0).abs() < 0.04, "H {smoothness}: {ratio}");
            }
        }
    }

    #[test]
    fn the_ridges_spectrum_has_the_slope_of_its_h() {
        for smoothness in [0.3, 0.7] {
            let lines: Vec<Vec<f32>> = (0..40).map(|seed| line(Key(seed), 11, smoothness)).collect();
            let amplitude = |heights: &[f32], frequency: usize| {
                let wave = |at: usize| {
                    glam::Vec2::from_angle(std::f32::consts::TAU * (at * frequency % 2048) as f32 / 2048.0)
                };
                (0..2048).map(|at| wave(at) * heights[at]).sum::<glam::Vec2>().length()
            };
            let octave =
                |from: usize| {
                    mean_square(lines.iter().flat_map(|heights| {
                        (from..2 * from).map(move |frequency| amplitude(heights, frequency))
                    }))
                };
            let slope = (octave(64) / octave(8)).log2() / 3.0;
            assert!((slope + 2.0 * smoothness + 1.0).abs() < 0.2, "H {smoothness}: {slope}");
        }
    }
}
