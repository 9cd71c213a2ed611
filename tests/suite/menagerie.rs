//! Small animals and things, sculpted from a few strokes. Each faces +Z with +Y up, and is alike on both sides.

use crate::figures::sculpt::{self, Sweep};
use glam::{Vec3, vec3};
use withy::mesh::Mesh;

/// A sweep that is thinner along the axes by these factors.
struct Stroke(Sweep, Vec3);

fn round(rows: &[[f32; 4]]) -> Stroke {
    flat(Vec3::ONE, rows)
}

fn flat(thinning: Vec3, rows: &[[f32; 4]]) -> Stroke {
    let rows: Vec<[f32; 4]> =
        rows.iter().map(|&row| (glam::Vec4::from(row) * thinning.extend(1.0)).into()).collect();
    Stroke(Sweep::through(&rows), thinning)
}

/// The mirrored `strokes`, and whatever else `more` is the distance to.
fn sculpted(inside: Vec3, strokes: &[Stroke], more: impl Fn(Vec3) -> f32 + Sync) -> Mesh {
    let distance = |point: Vec3| {
        let to = |Stroke(sweep, thinning): &Stroke| {
            sweep.distance(point.with_x(point.x.abs()) * thinning) / thinning.max_element()
        };
        strokes.iter().map(to).fold(more(point), f32::min)
    };
    let mesh = sculpt::skin(inside, 0.02, distance, |_, _| Vec3::ONE);
    Mesh::new(mesh.positions, mesh.triangles)
}

fn nothing(_: Vec3) -> f32 {
    f32::MAX
}

pub fn snake() -> Mesh {
    let row = |step: u8| {
        let along = f32::from(step) / 7.0 - 1.0;
        [0.25 * (7.0 * along).sin(), 0.0, along, (0.02 + 0.05 * (along + 1.0)).min(0.055)]
    };
    let body = Sweep::through(&(0..=14).map(row).collect::<Vec<_>>());
    sculpted(body.0[body.0.len() / 2].truncate(), &[], |point| body.distance(point))
}

pub fn fish() -> Mesh {
    let strokes = [
        flat(
            vec3(2.0, 1.0, 1.0),
            &[[0.0, 0.0, -0.75, 0.06], [0.0, 0.0, -0.2, 0.25], [0.0, 0.0, 0.35, 0.33], [0.0, 0.0, 0.8, 0.12]],
        ),
        flat(vec3(3.5, 1.0, 1.0), &[[0.0, 0.0, -0.72, 0.11], [0.0, 0.3, -1.0, 0.07]]),
        flat(vec3(3.5, 1.0, 1.0), &[[0.0, 0.0, -0.72, 0.11], [0.0, -0.3, -1.0, 0.07]]),
        flat(vec3(1.0, 3.0, 1.0), &[[0.1, -0.1, 0.35, 0.1], [0.4, -0.12, 0.15, 0.07]]),
    ];
    sculpted(Vec3::ZERO, &strokes, nothing)
}

pub fn eagle() -> Mesh {
    let strokes = [
        round(&[
            [0.0, 0.0, -0.35, 0.1],
            [0.0, 0.05, 0.0, 0.25],
            [0.0, 0.15, 0.28, 0.17],
            [0.0, 0.42, 0.4, 0.06],
            [0.0, 0.55, 0.47, 0.07],
        ]),
        round(&[[0.0, 0.55, 0.47, 0.11], [0.0, 0.53, 0.72, 0.025]]),
        flat(vec3(1.0, 5.0, 1.0), &[[0.0, 0.0, -0.35, 0.12], [0.0, 0.05, -0.8, 0.16]]),
        round(&[[0.1, -0.05, 0.0, 0.08], [0.11, -0.3, -0.1, 0.03], [0.11, -0.6, 0.0, 0.025]]),
        round(&[[0.11, -0.6, 0.0, 0.028], [0.11, -0.605, 0.16, 0.023]]),
        flat(vec3(1.0, 7.0, 1.0), &[[0.1, 0.18, 0.1, 0.2], [0.55, 0.2, 0.1, 0.22], [1.0, 0.2, -0.05, 0.13]]),
    ];
    sculpted(Vec3::ZERO, &strokes, nothing)
}

pub fn spider() -> Mesh {
    let leg = |degrees: f32| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let at = |out: f32, height: f32| [out * cos, height, 0.1 + out * sin, 0.028];
        round(&[at(0.05, 0.3), at(0.4, 0.6), at(0.7, 0.5), at(0.95, 0.0)])
    };
    let body = [
        round(&[[0.0, 0.3, 0.0, 0.12], [0.0, 0.3, 0.3, 0.1]]),
        round(&[[0.0, 0.32, -0.2, 0.1], [0.0, 0.36, -0.42, 0.2]]),
    ];
    let strokes: Vec<Stroke> = [55.0, 20.0, -12.0, -42.0].map(leg).into_iter().chain(body).collect();
    sculpted(vec3(0.0, 0.3, 0.1), &strokes, nothing)
}

/// The height of the top of the miniature's base.
pub const BASE_TOP: f32 = -0.91;

/// A man with a staff in his left hand, all in one piece with a round base.
pub fn miniature() -> Mesh {
    let strokes = [
        flat(vec3(1.0, 1.0, 1.5), &[[0.0, 0.0, 0.0, 0.17], [0.0, 0.45, 0.0, 0.19]]),
        round(&[[0.0, 0.5, 0.0, 0.06], [0.0, 0.75, 0.0, 0.055]]),
        round(&[[0.0, 0.8, 0.02, 0.11], [0.0, 0.85, 0.02, 0.11]]),
        round(&[
            [0.15, 0.53, 0.0, 0.07],
            [0.33, 0.27, -0.03, 0.05],
            [0.42, 0.0, 0.05, 0.035],
            [0.45, -0.13, 0.08, 0.04],
        ]),
        round(&[[0.1, -0.05, 0.0, 0.1], [0.13, -0.48, 0.04, 0.065], [0.15, -0.86, -0.02, 0.04]]),
        round(&[[0.15, -0.87, -0.02, 0.045], [0.16, -0.885, 0.15, 0.035]]),
    ];
    let staff = Sweep::through(&[[0.47, -0.3, 0.09, 0.022], [0.6, 0.9, 0.25, 0.022]]);
    let base = |point: Vec3| (point.with_y(0.0).length() - 0.5).max((point.y - BASE_TOP + 0.05).abs() - 0.05);
    sculpted(Vec3::ZERO, &strokes, |point| staff.distance(point).min(base(point)))
}

pub fn table() -> Mesh {
    let legs = [0.9, -0.9].map(|z| round(&[[0.5, 0.3, z, 0.05], [0.5, -0.5, z, 0.04]]));
    sculpted(vec3(0.0, 0.3, 0.0), &legs, |point| {
        ((point - vec3(0.0, 0.3, 0.0)).abs() - vec3(0.6, 0.04, 1.0)).max_element()
    })
}
