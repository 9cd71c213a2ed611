//! The fractals against their known values. Particles and escape times are read back from the shaders.

use glam::{DVec3, Vec3, Vec4};
use std::collections::HashMap;
use withy::fractal::{self, Emitter, Escape, Particles, Pixel, fractint};
use withy::mesh::Mesh;
use withy::plant::Grammar;
use withy::recipe::Recipe;
use withy::render::Gpu;

fn named(name: &str) -> Recipe {
    fractal::named(name).unwrap()
}

fn mesh(recipe: &Recipe) -> std::sync::Arc<Mesh> {
    fractal::build(recipe).unwrap().mesh
}

#[test]
fn all_twenty_three_build_and_follow_their_seed_alone() {
    assert_eq!(fractal::KINDS.len(), 23);
    let source = Some(withy::format::creature().unwrap().rig(0).mesh.clone());
    for kind in &fractal::KINDS {
        let recipe = Recipe {
            source: source.clone().filter(|_| kind.name == "dissolve"),
            ..named(kind.name).with("pixels", 64.0).with("points", 20_000.0)
        };
        let (first, again, other) =
            (mesh(&recipe), mesh(&recipe), mesh(&Recipe { seed: 2, ..recipe.clone() }));
        assert!(
            first.is_sound() && first.positions == again.positions && first.colors == again.colors,
            "{}",
            kind.name
        );
        let is_random = matches!(
            kind.family,
            fractal::Family::Iterated | fractal::Family::Random | fractal::Family::Particles
        );
        assert!(!is_random || first.positions != other.positions, "{}", kind.name);
    }
}

#[test]
fn the_grammars_have_their_counts() {
    let word = |recipe: Recipe| {
        Grammar::parse(&recipe.text, &recipe.settings).unwrap().derive(0).unwrap().to_string()
    };
    let (fir, graftal) = (word(named("fir")), word(named("graftal").with("level", 6.0)));
    assert_eq!((fir.len(), fir.matches('F').count()), (12_458, 3664));
    assert_eq!((graftal.matches('~').count(), graftal.matches('F').count()), (64, 3 * 6 * 32));
    assert_eq!(word(named("snowflake")).matches('F').count(), 768);
}

#[test]
fn a_sponge_is_closed_with_no_inner_faces() {
    for level in 0..4 {
        let (sponge, mut edges) = (mesh(&named("sponge").with("level", level.into())), HashMap::new());
        assert_eq!(sponge.triangles.len(), 2 * (2 * 20usize.pow(level) + 4 * 8usize.pow(level)));
        assert!((sponge.area_and_volume().1 - (20.0f64 / 27.0).powi(level as i32)).abs() < 1e-5);
        for [a, b, c] in
            sponge.triangles.iter().map(|triangle| triangle.map(|vertex| sponge.original(vertex)))
        {
            [(a, b), (b, c), (c, a)].into_iter().for_each(|edge| *edges.entry(edge).or_insert(0) += 1);
        }
        assert!(edges.iter().all(|(&(a, b), &count)| count == 1 && edges.contains_key(&(b, a))));
    }
}

#[test]
fn dimensions_match_theory() {
    for (name, levels, theory) in [
        ("koch", 4..7, 1.261_859_5),
        ("gasket", 6..10, 1.584_962_5),
        ("carpet", 4..6, 1.892_789_3),
        ("sponge", 3..5, 2.726_833),
    ] {
        assert!((fractal::similarity_dimension(&named(name)).unwrap() - theory).abs() < 1e-7);
        for counted in
            levels.map(|level| fractal::box_dimension(&mesh(&named(name).with("level", level.into()))))
        {
            assert!((counted - theory).abs() < 0.1, "{name}: {counted}");
        }
    }
    assert_eq!(fractal::similarity_dimension(&named("fern")), None);
}

#[test]
fn the_fern_has_its_extent_and_its_mean() {
    let fern = mesh(&named("fern").with("points", 4e6));
    let (bounds, mean) =
        (fern.bounds(), fern.positions.iter().map(|point| point.as_dvec3()).sum::<DVec3>() / 4e6);
    assert!(
        bounds.min.abs_diff_eq(Vec3::new(-2.181916, 0.0, 0.0), 0.02)
            && bounds.max.abs_diff_eq(Vec3::new(2.655783, 9.998265, 0.0), 0.01),
        "{bounds:?}"
    );
    assert!(mean.abs_diff_eq(DVec3::new(0.796833, 6.167579, 0.0), 0.01), "{mean}");
}

fn pixel(recipe: Recipe, x: f64, y: f64) -> Pixel {
    Escape::new(&recipe.with("x", x).with("y", y).with("iterations", 1000.0)).unwrap().pixels([1, 1]).unwrap()
        [0]
}

#[test]
fn mandelbrot_points_escape_when_they_should_and_the_texture_is_the_same_set_shifted() {
    for (x, y, steps) in [
        (0.0, 0.0, 0),
        (-1.0, 0.0, 0),
        (-2.0, 0.0, 0),
        (0.0, 1.0, 0),
        (0.25, 0.0, 0),
        (-0.75, 0.0, 0),
        (1.0, 0.0, 3),
        (0.5, 0.0, 5),
        (0.26, 0.0, 30),
        (-0.75, 0.1, 33),
    ] {
        assert_eq!(
            [pixel(named("mandelbrot"), x, y).steps, pixel(named("texture"), x + 5.0 / 16.0, y).steps],
            [steps; 2],
            "{x} {y}"
        );
        assert_eq!(pixel(named("multibrot").with("power", 2.0), x, y).steps, steps);
        // A Julia set is connected exactly when its critical point stays.
        assert_eq!(
            pixel(named("julia").with("c", Escape::CUSTOM_CONSTANT).with("cx", x).with("cy", y), 0.0, 0.0)
                .steps,
            steps
        );
    }
    let view = Escape::new(&named("mandelbrot").with("iterations", 1000.0)).unwrap();
    let area = view.pixels([1024; 2]).unwrap().iter().filter(|pixel| pixel.steps == 0).count() as f64
        * (view.span / 1024.0).powi(2);
    assert!((area - 1.510).abs() < 0.003, "{area}");
    assert_eq!([3.0, 5.0].map(|y| pixel(named("sine-julia").with("cy", 0.0), 0.0, y).steps), [2, 1]);
}

#[test]
fn newtons_basins_have_threefold_symmetry() {
    for point in (0..12).map(|nth| glam::DVec2::from_angle(0.1 + 0.17 * f64::from(nth)) * 0.9) {
        let turned = [0.0, 1.0, 2.0]
            .map(|third| glam::DVec2::from_angle(third * std::f64::consts::TAU / 3.0).rotate(point));
        let [a, b, c] = turned.map(|point| pixel(named("newton"), point.x, point.y).root);
        assert_eq!([b, c], [(a + 1) % 3, (a + 2) % 3]);
    }
    assert_eq!([pixel(named("newton"), 1.1, 0.0).root, pixel(named("nova"), 0.0, 0.0).steps], [0, 1]);
}

fn running(emitter: Emitter) -> Particles {
    Particles::new(&Gpu::shared().unwrap(), emitter, &Mesh::default())
}

#[test]
fn particles_fly_ballistically_and_their_steady_count_is_rate_times_life() {
    let (velocity, gravity) = (Vec3::new(1.0, 4.0, 0.0), Vec3::Y * -9.8);
    let mut particles = running(
        Emitter {
            velocity,
            gravity,
            life: 0.8,
            life_spread: 0.3,
            sizes: [1.0; 2],
            colors: [Vec4::ONE; 2],
            ..Emitter::default()
        }
        .at_rate(20_000.0),
    );
    particles.go_to(2.5);
    let alive: Vec<_> =
        particles.read().unwrap().into_iter().filter(|particle| particle.size > 0.0).collect();
    assert!((alive.len() as f32 / 16_000.0 - 1.0).abs() < 0.015, "{}", alive.len());
    for particle in alive {
        let seconds = particle.steps as f32 / 60.0;
        assert!(particle.position.abs_diff_eq(velocity * seconds + gravity * seconds * seconds / 2.0, 1e-4));
    }
}

#[test]
fn water_goes_round_the_boulder_and_stays_above_ground_whichever_way_time_was_reached() {
    let recipe = named("waterfall").with("rate", 2000.0);
    let emitter = fractal::emitter(&recipe, mesh(&recipe).bounds()).unwrap();
    let (mut jumped, mut stepped) = (running(emitter), running(emitter));
    jumped.go_to(1.0);
    (0..=20).for_each(|step| stepped.go_to(step as f32 / 20.0));
    let [jumped, stepped] = [jumped, stepped].map(|particles| {
        particles.read().unwrap().into_iter().map(|particle| particle.position).collect::<Vec<_>>()
    });
    assert!(jumped.iter().zip(&stepped).filter(|(a, b)| a.distance(**b) > 1e-2).count() < jumped.len() / 100);
    assert!(
        jumped
            .iter()
            .all(|at| at.y > -0.05 && at.distance(emitter.obstacle.truncate()) > emitter.obstacle.w - 0.05)
    );
    assert!(jumped.iter().any(|at| at.x.abs() > 0.9));
}

#[test]
fn what_cannot_fit_is_refused_with_the_largest_that_can() {
    for (name, setting, largest) in [
        ("sponge", "level", "5"),
        ("terrain", "level", "11"),
        ("koch", "level", "9"),
        ("fern", "points", "30000000"),
    ] {
        assert!(
            fractal::build(&named(name).with(setting, 1e9))
                .unwrap_err()
                .to_string()
                .ends_with(&format!("the largest that can is {largest}"))
        );
    }
}

#[test]
fn fractint_files_read_as_people_wrote_them() {
    let text = "; a { brace\r\n{ prose\r\n}\r\nStairs{ ; x }\r\n\tAngle=4\r\n axiom g\r\n AXIOM x\r\n x=f+f\r\n x=-@2x\r\n}\r\nBroken {\r\n Angle 4\r\n}\r\n\u{1a}junk {";
    let entries = fractint::entries(text, false);
    assert_eq!(
        entries.iter().map(|entry| (entry.name.as_str(), entry.line)).collect::<Vec<_>>(),
        [("Stairs", 4), ("Broken", 11)]
    );
    // Right 1, up 1, right 2, up 2.
    let stairs = fractal::build(&entries[0].recipe.clone().with("level", 2.0)).unwrap();
    assert!(
        stairs
            .joints
            .iter()
            .map(|joint| joint.offset * 1.5)
            .zip([(0, 0), (1, 0), (1, 1), (3, 1), (3, 3)])
            .all(|(at, (x, y))| at.abs_diff_eq(Vec3::new(x as f32, y as f32, 0.0), 1e-5))
    );
    assert!(fractal::build(&entries[1].recipe).unwrap_err().to_string().contains("no Axiom"));

    let entries = fractint::entries(
        "cube (3D) {\n.5 0 0 0 .5 0 0 0 .5 0 0 0 .4\n.5 0 0 0 .5 0 0 0 .5 1 2 3 .1 }\nwild {2 0 0 2 1 1 1}",
        true,
    );
    assert!(
        mesh(&entries[0].recipe.clone().with("points", 50_000.0))
            .bounds()
            .max
            .abs_diff_eq(Vec3::new(2.0, 4.0, 6.0), 1e-3)
    );
    assert!(fractal::build(&entries[1].recipe).unwrap_err().to_string().contains("do not contract"));
}
