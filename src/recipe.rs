//! What a generated shape is made from, and the parameters that it offers.

use crate::error::bail;
use crate::mesh::{Mesh, linear_from_bytes};
use crate::{Error, Result};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// All that decides a plant or a fractal. Equal recipes give equal meshes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    /// The species, or the kind of fractal.
    pub kind: String,
    /// Its grammar or its maps, if it has any.
    pub text: String,
    /// Picks among its random forms.
    pub seed: u32,
    /// The parameters that are not at their defaults. A colour is 0xRRGGBB; a choice counts from 0.
    pub settings: BTreeMap<String, f64>,
    /// A mesh that it is made on or from.
    #[serde(skip)]
    pub source: Option<Arc<Mesh>>,
}

impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        let source = |recipe: &Self| recipe.source.as_ref().map(Arc::as_ptr);
        (self.seed, &self.kind, &self.settings, &self.text, source(self))
            == (other.seed, &other.kind, &other.settings, &other.text, source(other))
    }
}

impl Recipe {
    /// The same, with one parameter set.
    pub fn with(mut self, name: &str, value: f64) -> Self {
        self.settings.insert(name.into(), value);
        self
    }
}

/// One value that the user can set.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// As in `--set`.
    pub name: String,
    /// What it is now.
    pub value: f64,
    /// What it may be.
    pub domain: Domain,
    /// Whether it is the recipe's own, and not one that every grammar has.
    pub is_main: bool,
}

/// The values that a [`Param`] may have.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// Any number. It gets no slider.
    Free,
    /// A number from the first to the second.
    Range(f64, f64),
    /// A whole number, likewise.
    Count(f64, f64),
    /// An sRGB colour.
    Color,
    /// One of these.
    Choice(Vec<String>),
}

impl Param {
    /// The value that `text` means here.
    pub fn parse(&self, text: &str) -> Result<f64> {
        let text = text.trim();
        let (value, form) = match &self.domain {
            Domain::Color => {
                let digits = Some(text.trim_start_matches('#')).filter(|digits| digits.len() == 6);
                (
                    digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(f64::from),
                    "a colour such as #4a7a2c".into(),
                )
            }
            Domain::Choice(names) => (
                names.iter().position(|name| name.eq_ignore_ascii_case(text)).map(|nth| nth as f64),
                format!("one of {}", names.join(", ")),
            ),
            _ => (text.parse().ok(), "a number".into()),
        };
        value.ok_or_else(|| Error::new(format_args!("{} must be {form}, not {text:?}", self.name)))
    }

    /// Fails, naming the limit, if its value is outside its domain.
    pub(crate) fn check(&self) -> Result<()> {
        let (name, value) = (&self.name, self.value);
        let (low, high) = match &self.domain {
            Domain::Free => (-1e15, 1e15),
            Domain::Range(low, high) | Domain::Count(low, high) => (*low, *high),
            Domain::Color => (0.0, 0xff_ffff.into()),
            Domain::Choice(names) => (0.0, names.len() as f64 - 1.0),
        };
        match value {
            _ if value > high => bail!("{name} = {value} cannot fit: the largest that can is {high}"),
            _ if value < low || value.is_nan() => bail!("{name} = {value} is too small: the least is {low}"),
            _ if matches!(self.domain, Domain::Count(..)) && value.fract() != 0.0 => {
                bail!("{name} must be a whole number, not {value}")
            }
            _ => Ok(()),
        }
    }
}

impl std::fmt::Display for Param {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { name, value, .. } = self;
        match &self.domain {
            Domain::Free => write!(f, "{name} = {value}"),
            Domain::Range(low, high) | Domain::Count(low, high) => {
                write!(f, "{name} = {value} in {low}..{high}")
            }
            Domain::Color => write!(f, "{name} = #{:06x}", *value as u32),
            Domain::Choice(names) => write!(
                f,
                "{name} = {} in {}",
                names.get(*value as usize).map_or("", String::as_str),
                names.join(", ")
            ),
        }
    }
}

/// The parameters of one recipe, in the order in which they are shown.
#[derive(Clone, Debug, Default)]
pub struct Params(pub Vec<Param>);

impl Params {
    /// The parameter called `name`.
    pub fn find(&self, name: &str) -> Option<&Param> {
        self.0.iter().find(|param| param.name == name)
    }

    /// Puts `NAME=VALUE` into `recipe`.
    pub fn assign(&self, recipe: &mut Recipe, assignment: &str) -> Result<()> {
        let Some((name, value)) = assignment.split_once('=') else {
            bail!("{assignment:?} is not of the form NAME=VALUE")
        };
        let Some(param) = self.find(name.trim()) else {
            let names: Vec<&str> = self.0.iter().map(|param| param.name.as_str()).collect();
            bail!("{} has no parameter {name:?}; it has {}", recipe.kind, names.join(", "))
        };
        recipe.settings.insert(param.name.clone(), param.parse(value)?);
        Ok(())
    }

    /// A number; zero if there is no such parameter.
    pub(crate) fn exact(&self, name: &str) -> f64 {
        self.find(name).map_or(0.0, |param| param.value)
    }

    pub(crate) fn number(&self, name: &str) -> f32 {
        self.exact(name) as f32
    }

    /// In linear light.
    pub(crate) fn color(&self, name: &str) -> Vec3 {
        color_of(self.exact(name) as u32)
    }

    pub(crate) fn choice(&self, name: &str) -> &str {
        match self.find(name) {
            Some(Param { domain: Domain::Choice(names), value, .. }) => {
                names.get(*value as usize).map_or("", String::as_str)
            }
            _ => "",
        }
    }
}

/// 0xRRGGBB in linear light.
pub(crate) fn color_of(packed: u32) -> Vec3 {
    linear_from_bytes((packed << 8).to_be_bytes()).truncate()
}
