//! The classic fractal models: grammars, solids, iterated functions, random interpolation,
//! particles and escape-time sets. The last two run in compute shaders, so they need an adapter.

mod dimension;
mod effects;
mod escape;
pub mod fractint;
mod grass;
mod ifs;
mod kinds;
mod land;
mod particles;
mod samples;
mod solids;

pub use dimension::{box_dimension, similarity_dimension};
pub use effects::emitter;
pub use escape::{Escape, Pixel};
pub use kinds::{Family, KINDS, Kind};
pub use particles::{Emitter, Particle, Particles};
pub(crate) use samples::level_places;
#[cfg(test)]
pub(crate) use {escape::SOURCE as ESCAPE_SHADER, particles::SOURCE as PARTICLE_SHADER};

use crate::plant::{self, Grammar};
use crate::recipe::{Params, Recipe};
use crate::rig::Rig;
use crate::{Error, Result};
use std::sync::Arc;

/// The recipe of a built-in fractal.
pub fn named(name: &str) -> Option<Recipe> {
    let kind = KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name))?;
    Some(Recipe { kind: kind.name.into(), text: kind.text.into(), seed: 1, ..Recipe::default() })
}

/// Which family a recipe is of; none if this release does not know its kind.
pub fn family(recipe: &Recipe) -> Option<Family> {
    kinds::of(recipe).map(|kind| kind.family)
}

fn known_kind(recipe: &Recipe) -> Result<&'static Kind> {
    kinds::of(recipe).ok_or_else(|| Error::new(format_args!("there is no fractal called {:?}", recipe.kind)))
}

/// A recipe's parameters. It fails if a setting is out of range or the text cannot be read.
pub fn params(recipe: &Recipe) -> Result<Params> {
    let kind = known_kind(recipe)?;
    match kind.family {
        Family::Grammar if kind.name == kinds::FRACTINT.name => Ok(fractint::System::parse(recipe)?.params),
        Family::Grammar => Ok(Grammar::parse(&recipe.text, &recipe.settings)?.params),
        family => {
            if family == Family::Iterated {
                ifs::maps(&recipe.text)?;
            }
            Grammar::declared(&kind.params.join("\n"), &recipe.settings)
        }
    }
}

/// Makes a recipe's mesh. Grammars and grass come with limbs.
pub fn build(recipe: &Recipe) -> Result<Rig> {
    let (kind, params) = (known_kind(recipe)?, || params(recipe));
    let mesh = match (kind.family, kind.name) {
        (_, "lsystem") => return fractint::System::parse(recipe)?.build(),
        (_, "grass") => return grass::build(recipe, &params()?),
        (Family::Grammar, _) => return Ok(plant::grow(recipe)?.rig),
        (Family::Solid, name) => solids::build(name, &params()?),
        (Family::Iterated, _) => ifs::build(recipe, &params()?)?,
        (Family::Random, name) => land::build(name, recipe.seed, &params()?),
        (Family::Particles, _) => effects::scenery(recipe, &params()?)?,
        (Family::Escape, _) => Escape::new(recipe)?.mesh(recipe.source.as_deref())?,
    };
    Ok(Rig::new(Arc::new(mesh)))
}
