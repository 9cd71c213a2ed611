//! Grass: the trails of particles that are thrown upward, as thin tubes that the wind sways.

use super::particles::{Emitter, Particle, Particles};
use super::samples::level_places;
use crate::Result;
use crate::error::bail;
use crate::gpu::Gpu;
use crate::mesh::{Mesh, linear_from_bytes, srgb_from_linear};
use crate::plant::{self, Grammar, Pen, Surfaces};
use crate::random::Key;
use crate::recipe::{Params, Recipe};
use crate::rig::Rig;
use glam::{Vec2, Vec3, vec3};

const WOOD: &str = "axiom: F\nwood = tubes\nsides = 3\npipe = 0\nleaf = none\nshade = 0\nbark_color = #ffffff\ntriangles = 20000000";
const BLADES_PER_TUFT: usize = 6;
/// The seconds at which a trail has a ring. A particle that is thrown at mean speed peaks at 1.
const MOMENTS: [f32; 4] = [0.0, 0.3, 0.62, 0.98];

pub fn build(recipe: &Recipe, params: &Params) -> Result<Rig> {
    let [height, spread, radius, grain] =
        ["height", "spread", "radius", "grain"].map(|name| params.number(name));
    let (key, blades) = (Key(recipe.seed.into()), params.exact("blades") as usize);
    let in_patch = |nth: u64| {
        (Vec2::from_angle(7.0 * key.child(nth).unit(0)) * radius * key.child(nth).unit(1).sqrt()).extend(0.0)
    };
    let tufts = blades.div_ceil(BLADES_PER_TUFT);
    let roots = match &recipe.source {
        Some(ground) => {
            // Spread evenly over a hillside it would be stubble, so it gathers in meadows.
            let (mut places, scale) = (level_places(ground, 4 * tufts, key), 12.0 / ground.bounds().size());
            let lushness = |place: &Vec3| {
                key.noise(vec3(place.x, place.z, 0.0) * scale, glam::IVec3::splat(1 << 20))
                    + 0.2 * Key(place.x.to_bits().into()).signed(0)
            };
            places.sort_by_cached_key(|place| (-1e4 * lushness(place)) as i32);
            places.truncate(tufts);
            places
        }
        None => (0..tufts as u64).map(in_patch).map(|at| vec3(at.x, 0.0, at.y)).collect(),
    };
    if roots.is_empty() {
        bail!("the ground is too steep everywhere for grass");
    }
    let emitter = Emitter {
        slots: blades as u32,
        points: roots.len() as u32,
        seed: recipe.seed,
        life: 1.0,
        extent: vec3(0.4, 0.0, 0.4) * height,
        velocity: Vec3::Y * 2.0 * height,
        velocity_spread: vec3(spread, 0.55, spread) * height,
        gravity: Vec3::Y * -2.0 * height,
        colors: ["color", "second_color"].map(|name| srgb_from_linear(params.color(name)).extend(1.0)),
        sizes: [0.016, 0.002].map(|share| share * grain * height),
        ..Emitter::default()
    };
    let mut particles =
        Particles::new(&Gpu::shared()?, emitter, &Mesh::cloud(roots.clone(), vec![[255; 4]; roots.len()]));
    let at = |seconds: f32| {
        particles.go_to(seconds);
        particles.read()
    };
    let rings: Vec<Vec<Particle>> = MOMENTS.into_iter().map(at).collect::<Result<_>>()?;
    let (wood, mut pen) = (Grammar::parse(WOOD, &Default::default())?.params, Pen::default());
    let mut looks = Vec::new();
    for blade in 0..blades {
        pen.push(key.child(blade as u64))?;
        for pair in rings.windows(2) {
            pen.line(pair[0][blade].position, pair[1][blade].position, 1.0, Vec3::ONE)?;
        }
        pen.pop();
        // A blade that is too small to draw has no nodes.
        let tone = 0.7 + 0.3 * key.unit(blade as u64);
        looks.extend(
            rings
                .iter()
                .map(|ring| (ring[blade].size, linear_from_bytes(ring[blade].color).truncate() * tone)),
        );
        looks.truncate(pen.sketch.nodes.len());
    }
    let mut sketch = pen.finish(&wood)?;
    sketch.nodes.iter_mut().zip(looks).for_each(|(node, look)| (node.radius, node.color) = look);
    Ok(plant::build(sketch, Surfaces::new(&wood), &wood)?.rig)
}
