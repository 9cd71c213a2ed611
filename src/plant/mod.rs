//! Plants: a grammar is rewritten, a turtle sketches the result, and the sketch becomes a rigged mesh.
//!
//! ```
//! let recipe = withy::plant::species("birch").unwrap().with("height", 9.0);
//! let birch = withy::plant::grow(&recipe)?;
//! assert!(birch.leaves > 1000 && birch.rig.limbs.len() > 100);
//! # Ok::<(), withy::Error>(())
//! ```

mod bark;
mod build;
mod card;
mod crown;
mod cursor;
mod derive;
mod expr;
mod foliage;
mod grammar;
mod leaf;
mod limbs;
mod parse;
mod sketch;
mod sorting;
mod statements;
mod subscripts;
mod turtle;
mod wood;
mod writer;

pub(crate) use build::{Surfaces, build};
pub use derive::Word;
pub use grammar::Grammar;
pub(crate) use sketch::Pen;

use crate::Result;
use crate::recipe::Recipe;
use crate::rig::Rig;

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("species/", $name, ".txt")))),*] };
}

/// The built-in species, with their grammars.
pub const SPECIES: &[(&str, &str)] =
    &embedded!("oak", "birch", "maple", "pine", "spruce", "willow", "poplar", "cherry", "bush", "classic");

/// A grown plant.
#[derive(Debug)]
pub struct Plant {
    /// Its mesh, bound to a limb for each branch.
    pub rig: Rig,
    /// How many leaves it has, or cards of several at a low triangle budget.
    pub leaves: usize,
}

/// The recipe of a built-in species.
pub fn species(name: &str) -> Option<Recipe> {
    let (kind, text) = SPECIES.iter().find(|species| species.0.eq_ignore_ascii_case(name))?;
    Some(Recipe { kind: (*kind).into(), text: (*text).into(), seed: 1, ..Recipe::default() })
}

/// Grows `recipe.text`. The result is the same on any number of threads.
pub fn grow(recipe: &Recipe) -> Result<Plant> {
    let grammar = Grammar::parse(&recipe.text, &recipe.settings)?;
    // Rewriting is serial, so the textures are painted meanwhile.
    let (sketch, surfaces) = rayon::join(
        || turtle::follow(&grammar.derive(recipe.seed)?, &grammar),
        || Surfaces::new(&grammar.params),
    );
    crate::progress::report(1, 3)?;
    build(sketch?, surfaces, &grammar.params)
}
