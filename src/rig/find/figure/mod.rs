//! From a mesh and no clicks to a whole skeleton.
//!
//! | File | Finds |
//! |---|---|
//! | `shape`, `grid`, `solid`, `pieces`, `plinth` | The figure as a solid of cells, without what it holds or stands on |
//! | `tree`, `line` | Its centre lines |
//! | `planes`, `pairs`, `stance`, `plan`, `signs` | Which way it stands and faces, and which lines are which limbs |
//! | `person`, `beast`, `legless`, `hand` | The joints of each kind of body |
//! | `arms`, `fingers`, `appendages`, `hinges` | Those of the parts that the kinds share |
//! | `draft` | The skeleton, evened out where the figure is symmetric |
//!
//! Lengths here are shares of the model's longest side.

mod appendages;
mod arms;
mod beast;
mod draft;
mod fingers;
mod grid;
mod hand;
mod hinges;
mod legless;
mod line;
mod pairs;
mod person;
mod pieces;
mod plan;
mod planes;
mod plinth;
mod shape;
mod signs;
mod solid;
mod stance;
mod tree;

use crate::mesh::Surface;
use crate::rig::{BodyKind, Skeleton};
use crate::{Error, Result};
use draft::Draft;
use glam::Vec3;
use grid::{Fill, Grid};
use pairs::Pair;
use plan::{LEAST_MERIT, Plan};
use planes::Mirror;
use plinth::Plinth;
use shape::Shape;
use solid::Solid;
use stance::Stance;
use tree::Tree;

/// The grid has about this many cells, but along the longest side a number within this range.
const CELLS: f32 = 560_000.0;
const CELLS_ALONG: [f32; 2] = [80.0, 180.0];
/// A reading with this much merit is surely of a body.
const SURE_MERIT: f32 = 1.4;

/// What is known of a figure beforehand, in its model's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hints {
    /// Its kind, if the user has said.
    pub kind: Option<BodyKind>,
    /// Its up, if the user has said.
    pub up: Option<Vec3>,
    /// The way that it faces, if the user has said.
    pub forward: Option<Vec3>,
    /// Up by the custom of its file. It settles only what the shape leaves in doubt.
    pub usual_up: Vec3,
    /// The same for forward.
    pub usual_forward: Vec3,
}

impl Default for Hints {
    fn default() -> Self {
        Self { kind: None, up: None, forward: None, usual_up: Vec3::Y, usual_forward: Vec3::Z }
    }
}

/// Finds a figure's kind, its bearing and all its limbs. It fails if the shape is not of any body.
pub fn find_limbs(surface: &Surface, hints: &Hints) -> Result<Skeleton> {
    let no_limbs = || match hints.kind {
        Some(kind) => Error::new(format_args!("the shape lacks the limbs of {}", kind.noun())),
        None => Error::new("no limbs were found: the shape is not like a person, an animal or a hand"),
    };
    let whole = Shape::new(surface).ok_or_else(no_limbs)?;
    let cast = Cast::new(&whole, hints);
    let read = |shape: &Shape, cast: Cast| {
        let scan = Scan::new(shape, cast, hints)?;
        let (merit, draft) = scan.read(hints)?;
        Some((merit, draft.into_skeleton(shape, scan.plinth)))
    };
    // What looked like a weapon may have been an odd arm.
    let found = match whole
        .unarmed(cast.mirrors[0].plane)
        .and_then(|unarmed| read(&unarmed, Cast::new(&unarmed, hints)))
    {
        Some(unarmed) if unarmed.0 > SURE_MERIT => Some(unarmed),
        unarmed => read(&whole, cast).into_iter().chain(unarmed).max_by(|a, b| a.0.total_cmp(&b.0)),
    };
    found.map(|(_, skeleton)| skeleton).filter(|skeleton| !skeleton.limbs.is_empty()).ok_or_else(no_limbs)
}

/// A shape in cells, in one piece and off its plinth.
struct Cast {
    grid: Grid,
    fills: Vec<Fill>,
    plinth: Option<Plinth>,
    mirrors: Vec<Mirror>,
}

impl Cast {
    fn new(shape: &Shape, hints: &Hints) -> Self {
        let bounds = shape.bounds();
        let cell = ((bounds.max - bounds.min).element_product() / CELLS).cbrt();
        let grid = Grid::around(bounds, cell.clamp(1.0 / CELLS_ALONG[1], 1.0 / CELLS_ALONG[0]));
        let mut fills = grid.fill(shape.facets());
        let plinth = plinth::remove(&grid, &mut fills);
        grid::air_nooks(&mut fills);
        pieces::unite(&grid, &mut fills);
        let left = hints.up.zip(hints.forward).and_then(|(up, forward)| up.cross(forward).try_normalize());
        Self { mirrors: planes::mirrors(&grid, &fills, left), grid, fills, plinth }
    }
}

/// All that is measured before anything is named.
struct Scan<'a> {
    shape: &'a Shape<'a>,
    solid: Solid,
    plinth: Option<Plinth>,
    centroid: Vec3,
    tree: Tree,
    pairs: Vec<Pair>,
    stances: Vec<Stance>,
}

impl<'a> Scan<'a> {
    fn new(shape: &'a Shape, cast: Cast, hints: &Hints) -> Option<Self> {
        let Cast { grid, fills, plinth, mirrors } = cast;
        let solid = Solid::new(grid, fills);
        let sum: glam::Vec4 = solid.cells().map(|cell| grid.center_of(cell).extend(1.0)).sum();
        let (tree, stances) =
            rayon::join(|| Tree::new(&solid), || Stance::all(&solid, &mirrors, plinth, hints));
        let tree = tree?;
        let pairs = Pair::all(&solid, &tree);
        Some(Self { shape, solid, plinth, centroid: sum.truncate() / sum.w, tree, pairs, stances })
    }

    /// The limbs, and how much of a body they make.
    fn read(&self, hints: &Hints) -> Option<(f32, Draft)> {
        let hand = || hand::draft(self, hints).map(|draft| (SURE_MERIT, draft));
        let legless = || legless::draft(self, hints).map(|draft| (LEAST_MERIT, draft));
        let legged = |plan: Plan| match plan.kind {
            BodyKind::Person => (plan.merit, person::draft(self, &plan)),
            _ => (plan.merit, beast::draft(self, &plan)),
        };
        match hints.kind {
            Some(BodyKind::Hand) => hand(),
            Some(BodyKind::NoLegs) => legless(),
            Some(_) => plan::best(self, hints).map(legged),
            None => hand().or_else(|| match plan::best(self, hints) {
                Some(plan) if plan.has_fins() && legless::is_fish(self) => legless(),
                Some(plan) if plan.merit > SURE_MERIT || plan.arms.is_some() => Some(legged(plan)),
                doubtful => legless().or_else(|| doubtful.map(legged)),
            }),
        }
    }
}
