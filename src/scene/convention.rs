//! What coordinates mean.

use crate::{Error, Result};
use glam::{Affine3A, DMat3, Mat3, Vec3};
use serde::{Deserialize, Serialize};

/// A coordinate axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// The name of the axis nearest to a direction, with its sign: `+X`, `-Z`.
    pub fn nearest(direction: Vec3) -> String {
        let axis = direction.abs().max_position();
        format!("{}{}", if direction[axis] < 0.0 { '-' } else { '+' }, ['X', 'Y', 'Z'][axis])
    }

    /// The direction that such a name stands for. The plus may be left out.
    pub fn direction_named(name: &str) -> Result<Vec3> {
        let wanted = name.trim().trim_start_matches('+');
        let mut ways = Vec3::AXES.into_iter().flat_map(|axis| [axis, Vec3::ZERO - axis]);
        let found = ways.find(|&way| Self::nearest(way).trim_start_matches('+').eq_ignore_ascii_case(wanted));
        found.ok_or_else(|| Error::new("give one of x, -x, y, -y, z and -z"))
    }
}

/// Which way is up in some coordinates, and how long their unit is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Convention {
    /// The axis that points to the sky.
    pub up: Axis,
    /// The unit.
    pub metres_per_unit: f32,
}

impl Convention {
    /// Y up, in metres.
    pub const WORLD: Self = Self { up: Axis::Y, metres_per_unit: 1.0 };
    /// The units that have names, with their lengths in metres.
    pub const UNITS: [(&str, f32); 5] =
        [("mm", 0.001), ("cm", 0.01), ("m", 1.0), ("in", 0.0254), ("ft", 0.3048)];

    /// From such coordinates to the world's.
    pub fn world_from_model(self) -> Affine3A {
        Affine3A::from_mat3(self.upright() * self.metres_per_unit)
    }

    /// From such coordinates to `other`'s, exactly enough for a survey's.
    pub fn conversion_to(self, other: Self) -> DMat3 {
        (other.upright().transpose() * self.upright()).as_dmat3() * (self.exact_unit() / other.exact_unit())
    }

    /// The decimal that the unit stands for. As a float, a millimetre is out by a quarter metre in 5,000 km.
    fn exact_unit(self) -> f64 {
        self.metres_per_unit.to_string().parse().unwrap_or(f64::NAN)
    }

    fn upright(self) -> Mat3 {
        match self.up {
            Axis::X => Mat3::from_cols(Vec3::Y, -Vec3::X, Vec3::Z),
            Axis::Y => Mat3::IDENTITY,
            Axis::Z => Mat3::from_cols(Vec3::X, -Vec3::Z, Vec3::Y),
        }
    }

    /// The metres in the unit of this name.
    pub fn unit_named(name: &str) -> Result<f32> {
        let found = Self::UNITS.iter().find(|unit| unit.0.eq_ignore_ascii_case(name));
        found.map(|unit| unit.1).ok_or_else(|| Error::new("the units are mm, cm, m, in and ft"))
    }

    /// The name of its unit.
    pub fn unit_name(self) -> &'static str {
        Self::UNITS.iter().find(|unit| unit.1 == self.metres_per_unit).map_or("units", |unit| unit.0)
    }
}

/// A length as people type it: `80`, `80mm` or `3.5 in`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    /// More than zero.
    pub number: f32,
    /// None if it is in whatever unit the file has.
    pub metres_per_unit: Option<f32>,
}

impl Length {
    /// How many of a file's units it is.
    pub fn in_units_of(self, file: Convention) -> f32 {
        self.number * self.metres_per_unit.map_or(1.0, |own| own / file.metres_per_unit)
    }
}

impl std::str::FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
        let number = number.trim().parse().ok().filter(|number| (1e-6..=1e9).contains(number));
        Ok(Self {
            number: number.ok_or_else(|| Error::new("give a number from 0.000001 to 1000000000"))?,
            metres_per_unit: (!unit.is_empty()).then(|| Convention::unit_named(unit)).transpose()?,
        })
    }
}
