//! The table of fractals. Parameters are declared as in a grammar; a range's end is what can fit.

use crate::recipe::Recipe;

/// A way of making fractals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// L-systems, as lines or tubes.
    Grammar,
    /// A shape with its middle taken out, over and over.
    Solid,
    /// The chaos game.
    Iterated,
    /// Midpoint displacement.
    Random,
    /// Presets of one particle system.
    Particles,
    /// Iteration in the complex plane.
    Escape,
}

/// One fractal.
pub struct Kind {
    /// As in `withy fractal NAME`.
    pub name: &'static str,
    /// How it is made.
    pub family: Family,
    pub(super) params: &'static [&'static str],
    pub(super) text: &'static str,
}

const fn kind(name: &'static str, family: Family, params: &'static [&'static str]) -> Kind {
    Kind { name, family, params, text: "" }
}

macro_rules! grammar {
    ($name:literal) => {
        Kind { text: include_str!(concat!("grammars/", $name, ".txt")), ..kind($name, Family::Grammar, &[]) }
    };
}

const POINTS: &str = "points = 1500000 in 1000..30000000";
const PLANE: &str = "zoom = 1 in 0.1..100000\niterations = 400 in 1..20000\nhue = 0 in 0.0..1\nrelief = 0 in 0.0..1\npixels = 1024 in 16..4096";
const CENTER: &str = "x = 0 in -8.0..8\ny = 0 in -8.0..8";

const FERN: &str = "\
0     0     0     0.16  0  0     0.01
0.85  0.04 -0.04  0.85  0  1.6   0.85
0.2  -0.26  0.23  0.22  0  1.6   0.07
-0.15 0.28  0.26  0.24  0  0.44  0.07
";

/// One map turns and shrinks; four put small copies on the rim, where the arms start.
const SPIRAL: &str = "\
0.8667 -0.2323 0.2323 0.8667  0  0  0.8
0.2  0    0    0.2   1  0  0.05
0   -0.2  0.2  0     0  1  0.05
-0.2 0    0   -0.2  -1  0  0.05
0    0.2 -0.2  0     0 -1  0.05
";

use Family::*;

/// The built-in fractals.
pub static KINDS: [Kind; 23] = [
    grammar!("koch"),
    grammar!("snowflake"),
    grammar!("graftal"),
    grammar!("fir"),
    kind("gasket", Solid, &["level = 6 in 0..13\ncolor = #c2502e"]),
    kind("carpet", Solid, &["level = 4 in 0..7\ndepth = 0.01 in 0.001..0.5\ncolor = #2f7f95"]),
    kind("sponge", Solid, &["level = 3 in 0..5\ncolor = #d9b25a"]),
    Kind { text: FERN, ..kind("fern", Iterated, &[POINTS, "color = #1e5c22\nsecond_color = #8cc23c"]) },
    Kind { text: SPIRAL, ..kind("spiral", Iterated, &[POINTS, "color = #1d3c96\nsecond_color = #e8553a"]) },
    kind(
        "ridge",
        Random,
        &["level = 9 in 1..18\nH = 0.75 in 0.0..1\nheight = 0.45 in 0.0..2\nsize = 4 in 0.1..1000"],
    ),
    kind(
        "terrain",
        Random,
        &[
            "level = 8 in 1..11\nH = 1 in 0.0..1\nheight = 0.14 in 0.0..1\nsize = 90 in 1.0..5000\nsnow = 0.1 in 0.0..1",
        ],
    ),
    kind(
        "rock",
        Random,
        &[
            "level = 6 in 0..9\nH = 0.85 in 0.0..1\nheight = 0.26 in 0.0..0.6\nsize = 1.5 in 0.01..100\ncolor = #8d877c",
        ],
    ),
    kind(
        "fire",
        Particles,
        &[
            "rate = 19000 in 10..500000\nlife = 0.95 in 0.2..2\nspeed = 0.5 in 0.0..3\nspread = 0.12 in 0.0..2\nradius = 0.24 in 0.02..1\nswirl = 1 in 0.0..3\ngrain = 1 in 0.1..4\ncolor = #ffc838\nsecond_color = #e02800",
        ],
    ),
    kind(
        "grass",
        Particles,
        &[
            "blades = 9000 in 10..200000\nheight = 0.45 in 0.02..3\nspread = 0.4 in 0.0..1.5\nradius = 1 in 0.05..100\ngrain = 1 in 0.1..4\ncolor = #3f7d24\nsecond_color = #c9cf58",
        ],
    ),
    kind(
        "waterfall",
        Particles,
        &[
            "rate = 30000 in 10..300000\nlife = 2.3 in 0.5..4\nspeed = 1.15 in 0.0..3\nspread = 0.1 in 0.0..1\nradius = 0.45 in 0.05..0.9\nbounce = 0.22 in 0.0..1\ngrain = 1 in 0.1..4\ncolor = #8cc4e6\nsecond_color = #ffffff",
        ],
    ),
    kind(
        "dissolve",
        Particles,
        &[
            "points = 150000 in 1000..2000000\nspeed = 0.25 in 0.0..2\nspread = 0.08 in 0.0..1\nswirl = 1 in 0.0..3\ngrain = 1 in 0.1..4",
        ],
    ),
    kind("mandelbrot", Escape, &["x = -0.65 in -8.0..8\ny = 0 in -8.0..8", PLANE]),
    kind("multibrot", Escape, &["power = 4 in 2..12", CENTER, PLANE]),
    kind(
        "julia",
        Escape,
        &[
            "c = rabbit in rabbit, dendrite, swirls, petals, custom\ncx = -0.8 in -2.0..2\ncy = 0.156 in -2.0..2",
            CENTER,
            PLANE,
        ],
    ),
    kind("sine-julia", Escape, &["cx = 1 in -3.0..3\ncy = 0.3 in -3.0..3", CENTER, PLANE]),
    kind(
        "texture",
        Escape,
        &[
            "x = -0.4328 in -8.0..8\ny = 0.1127 in -8.0..8",
            PLANE,
            "zoom = 220 in 0.1..100000\niterations = 800 in 1..20000",
        ],
    ),
    kind("newton", Escape, &[CENTER, PLANE]),
    kind(
        "nova",
        Escape,
        &[
            "x = -0.35 in -8.0..8\ny = 0 in -8.0..8",
            PLANE,
            "zoom = 1.4 in 0.1..100000\niterations = 150 in 1..20000",
        ],
    ),
];

/// The entries of Fractint's `.l` and `.ifs` files.
pub static FRACTINT: Kind = kind("lsystem", Grammar, &[]);
pub static FRACTINT_IFS: Kind = kind("ifs", Iterated, &[POINTS, "color = #1d3c96\nsecond_color = #e8553a"]);

pub fn of(recipe: &Recipe) -> Option<&'static Kind> {
    KINDS.iter().chain([&FRACTINT, &FRACTINT_IFS]).find(|kind| kind.name == recipe.kind)
}
