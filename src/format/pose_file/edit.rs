//! The `[[edit]]` tables of a pose file: their keys, and what each asks for.

use super::fold::Space;
use crate::error::bail;
use crate::rig::{Edit, LimbId, Offset, Pull, Puppet, Rig, Role};
use crate::scene::Object;
use crate::{Error, Result};
use glam::{DVec3, Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// The largest angle in an edit, in degrees.
const MAX_DEGREES: f64 = 36_000.0;
/// The largest scale factor, and the longest move in model sizes.
const MAX_FACTOR: f64 = 1000.0;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    #[default]
    Turn,
    Reach,
    Bend,
    Rotate,
    Twist,
    Move,
    Scale,
    Pull,
    Root,
    Curve,
    Fold,
    Fist,
    Ground,
    Morph,
    Offset,
}

impl Op {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Turn => &["limb", "joint", "axis", "degrees"],
            Self::Reach => &["limb", "to", "by", "joint", "pole"],
            Self::Bend | Self::Rotate | Self::Curve => &["limb", "axis", "degrees"],
            Self::Twist | Self::Fold => &["limb", "degrees"],
            Self::Fist => &["limb", "amount"],
            Self::Ground => &[],
            Self::Morph => &["name", "amount"],
            Self::Offset => &["limb", "joint", "by", "stretch"],
            Self::Move => &["limb", "by", "to"],
            Self::Scale => &["limb", "along", "across"],
            Self::Pull => &["at", "radius", "by", "axis", "degrees", "factor"],
            Self::Root => &["by", "axis", "degrees"],
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditEntry {
    pub limb: Option<String>,
    pub op: Op,
    pub joint: Option<Whole>,
    pub at: Option<Vec<f64>>,
    pub radius: Option<f64>,
    pub axis: Option<Vec<f64>>,
    pub degrees: Option<f64>,
    pub by: Option<Vec<f64>>,
    pub to: Option<Vec<f64>>,
    pub pole: Option<Vec<f64>>,
    pub along: Option<f64>,
    pub across: Option<Numbers>,
    pub factor: Option<f64>,
    pub name: Option<String>,
    pub amount: Option<f64>,
    pub stretch: Option<[f64; 9]>,
}

/// What one entry asks for, in the model's coordinates.
#[derive(Clone, Copy)]
pub enum Step {
    Edit(LimbId, Edit),
    Pull(Pull),
    Root {
        rotation: Vec3,
        by: Vec3,
    },
    /// A rotation that all of a limb's joints share.
    Curve(LimbId, Vec3),
    Fold(LimbId, f32),
    /// Of one arm, or of all.
    Fist(Option<LimbId>, f32),
    /// Puts a joint this far from where it started.
    Stride {
        limb: LimbId,
        joint: Option<usize>,
        by: Vec3,
    },
    Ground,
    /// By its number, with how much more of it there is than at rest.
    Morph(usize, f32),
    Offset(LimbId, usize, Offset),
}

impl Step {
    /// Whether it acts on the pose as all before it have left it, and so keeps its place in the list.
    pub fn sees_whole_pose(&self) -> bool {
        matches!(self, Self::Fold(..) | Self::Fist(..) | Self::Stride { .. } | Self::Ground)
    }
}

/// A joint's number, which programs that know only floats write as `1.0`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        if number >= 0.0 && number.fract() == 0.0 {
            Ok(Self(number as usize))
        } else {
            Err(format!("{number} is not a joint's number; the root is 0"))
        }
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, or a list of numbers")]
pub enum Numbers {
    One(f64),
    Many(Vec<f64>),
}

impl Numbers {
    pub fn of(values: &[f32]) -> Self {
        match values {
            [first, rest @ ..] if rest.iter().all(|value| value == first) => Self::One(short(*first)),
            _ => Self::Many(values.iter().map(|&value| short(value)).collect()),
        }
    }
}

/// The double with the fewest digits that gives `value` back.
pub fn short(value: f32) -> f64 {
    (value + 0.0).to_string().parse().unwrap_or_default()
}

pub fn point(point: Vec3, origin: DVec3) -> Vec<f64> {
    (DVec3::from(point.to_array().map(short)) + origin).to_array().into()
}

pub fn triple(what: &str, numbers: &[f64]) -> Result<DVec3> {
    match *numbers {
        [x, y, z] if DVec3::new(x, y, z).as_vec3().is_finite() => Ok(DVec3::new(x, y, z)),
        _ => bail!("{what} needs three finite numbers, and has {numbers:?}"),
    }
}

impl EditEntry {
    /// A key that the entry has and its op does not take.
    fn stray_key(&self) -> Option<String> {
        toml::Table::try_from(self)
            .ok()?
            .into_iter()
            .map(|(key, _)| key)
            .find(|key| key != "op" && !self.op.keys().contains(&key.as_str()))
    }

    /// Says that `error` concerns this entry, which starts at an offset in `text`.
    pub fn blame(&self, error: Error, text: &str, start: usize) -> Error {
        let limb = self.limb.as_ref().map_or(String::new(), |name| format!("limb {name:?}: "));
        let stray = self.stray_key().and_then(|key| text[start..].find(&format!("\n{key}")));
        Error::new(format_args!("{limb}{error}"))
            .at_offset(text.as_bytes(), start + stray.map_or(0, |at| at + 1))
    }
}

/// Checks one entry's values and brings them into the object's terms.
pub struct Reader<'a> {
    pub entry: &'a EditEntry,
    pub object: &'a Object,
    pub rig: &'a Rig,
    pub puppet: &'a Puppet<'a>,
    pub space: Space,
}

impl Reader<'_> {
    /// None for an edit in a figure's space of a part that this figure lacks, such as a tail.
    pub fn step(&self) -> Result<Option<Step>> {
        let entry = self.entry;
        if let Some(key) = entry.stray_key() {
            let keys = if entry.op == Op::Ground { "no keys".into() } else { entry.op.keys().join(", ") };
            bail!("this op takes {keys}, and not `{key}`");
        }
        let is_lacking = |name: &String| {
            let is_part_of_bodies =
                Role::named(name).is_some() || ["ear.", "fin."].iter().any(|part| name.starts_with(part));
            self.space == Space::Figure && is_part_of_bodies && self.puppet.limb_named(name).is_none()
        };
        if entry.limb.as_ref().is_some_and(is_lacking) { Ok(None) } else { self.checked().map(Some) }
    }

    fn checked(&self) -> Result<Step> {
        let entry = self.entry;
        let joint = entry.joint.map(|joint| joint.0);
        let edit = match entry.op {
            Op::Turn => {
                Edit::Turn { joint: self.own_joint(needed("joint", joint)?)?, rotation: self.rotation()? }
            }
            Op::Reach if entry.by.is_some() => {
                if entry.to.is_some() || entry.pole.is_some() {
                    bail!("a reach with `by` takes neither `to` nor `pole`");
                }
                return Ok(Step::Stride { limb: self.limb()?, joint, by: needed("by", self.shift()?)? });
            }
            Op::Reach => Edit::Reach {
                joint,
                to: needed("to", self.point("to", &entry.to)?)?,
                pole: self.point("pole", &entry.pole)?,
            },
            Op::Bend => Edit::Bend(self.rotation()?),
            Op::Rotate => Edit::Rotate(self.rotation()?),
            Op::Twist => Edit::Twist(self.radians()?),
            Op::Move => match (self.shift()?, self.point("to", &entry.to)?) {
                (Some(by), None) => Edit::MoveBy(by),
                (None, Some(to)) => Edit::MoveTo(to),
                _ => bail!("a move needs either `by` or `to`"),
            },
            Op::Scale => {
                let [x, y] = match entry.across.as_ref().unwrap_or(&Numbers::One(1.0)) {
                    Numbers::One(both) => [*both; 2],
                    Numbers::Many(pair) => {
                        pair[..].try_into().map_err(|_| Error::new("`across` is a number or a pair"))?
                    }
                };
                Edit::Scale(Vec3::new(
                    factor("across", x)?,
                    factor("across", y)?,
                    factor("along", entry.along.unwrap_or(1.0))?,
                ))
            }
            Op::Pull => return self.pull().map(Step::Pull),
            Op::Root | Op::Ground if self.rig.limbs.is_empty() => {
                bail!("the model has no limbs, and so no root to move")
            }
            Op::Root => {
                return Ok(Step::Root {
                    rotation: self.rotation_if_any()?,
                    by: self.shift()?.unwrap_or_default(),
                });
            }
            Op::Ground => return Ok(Step::Ground),
            Op::Morph => return self.morph(),
            Op::Offset => return self.offset(needed("joint", joint)?),
            Op::Curve => return Ok(Step::Curve(self.limb()?, self.rotation()?)),
            Op::Fold => return Ok(Step::Fold(self.limb()?, self.radians()?)),
            Op::Fist => {
                let amount = entry.amount.unwrap_or(1.0);
                if !(0.0..=1.0).contains(&amount) {
                    bail!("`amount` is {amount}, and must be from 0 to 1");
                }
                return Ok(Step::Fist(entry.limb.as_ref().map(|_| self.limb()).transpose()?, amount as f32));
            }
        };
        Ok(Step::Edit(self.limb()?, edit))
    }

    fn morph(&self) -> Result<Step> {
        let name = needed("name", self.entry.name.as_ref())?;
        let Some(number) = self.rig.morphs.iter().position(|morph| morph.name == *name) else {
            let known: Vec<&String> = self.rig.morphs.iter().take(20).map(|morph| &morph.name).collect();
            bail!("there is no morph target {name:?}; the model has {known:?}");
        };
        match self.entry.amount.unwrap_or(1.0) {
            amount if amount.abs() <= MAX_FACTOR => {
                Ok(Step::Morph(number, amount as f32 - self.rig.morphs[number].rest))
            }
            amount => bail!("`amount` is {amount}, and must be within {MAX_FACTOR} of zero"),
        }
    }

    fn offset(&self, joint: usize) -> Result<Step> {
        let limb = self.limb()?;
        let stretch = self
            .entry
            .stretch
            .map_or(Mat3::IDENTITY, |own| Mat3::from_cols_array(&own.map(|part| part as f32)));
        if self.rig.bone_at(limb, joint).is_none() || !stretch.is_finite() {
            bail!("an offset needs a joint before the tip, and a `stretch` of finite numbers");
        }
        Ok(Step::Offset(limb, joint, Offset { slide: self.shift()?.unwrap_or_default(), stretch }))
    }

    fn limb(&self) -> Result<LimbId> {
        let name = needed("limb", self.entry.limb.as_ref())?;
        let exact = self.object.limb_named(name).filter(|&id| self.rig.index_of(id).is_some());
        if let Some(id) =
            exact.or_else(|| self.puppet.limb_named(name).filter(|_| self.space == Space::Figure))
        {
            return Ok(id);
        }
        let known: Vec<String> =
            self.rig.limbs.iter().take(20).map(|limb| self.object.limb_name(limb.id)).collect();
        bail!("there is no such limb; the limbs are {known:?}")
    }

    /// Necks, spines and tails differ in length from figure to figure, so the last joint stands for any beyond it.
    fn own_joint(&self, joint: usize) -> Result<usize> {
        let limb = self.limb()?;
        let varies = self.space == Space::Figure
            && matches!(self.puppet.role(limb), Some(Role::Neck | Role::Spine | Role::Tail));
        let bones = self.rig.index_of(limb).filter(|_| varies).map(|index| self.rig.limbs[index].bones.len());
        Ok(bones.map_or(joint, |bones| joint.min(bones - 1)))
    }

    /// From the file's axes to the model's.
    fn axes(&self) -> Quat {
        self.object
            .skeleton
            .body
            .filter(|_| self.space == Space::Figure)
            .map_or(Quat::IDENTITY, |body| body.axes())
    }

    fn shift(&self) -> Result<Option<Vec3>> {
        let unit = if self.space == Space::Figure { self.puppet.leg_length() } else { 1.0 };
        let by = self.entry.by.as_ref().map(|by| by.iter().map(|number| number * f64::from(unit)).collect());
        Ok(self.vector("by", &by, DVec3::ZERO)?.map(|by| self.axes() * by))
    }

    fn rotation_if_any(&self) -> Result<Vec3> {
        if self.entry.axis.is_some() || self.entry.degrees.is_some() {
            self.rotation()
        } else {
            Ok(Vec3::ZERO)
        }
    }

    fn pull(&self) -> Result<Pull> {
        let entry = self.entry;
        let (at, radius) =
            (needed("at", self.point("at", &entry.at)?)?, needed("radius", entry.radius)? as f32);
        if !(radius > 0.0 && radius.is_finite()) {
            bail!("a pull's radius must be above zero");
        }
        if self
            .rig
            .surface()
            .bvh
            .nearest(&self.rig.mesh.positions, at)
            .is_none_or(|hit| hit.distance >= radius)
        {
            bail!("the pull at {at} is further from the mesh than its radius");
        }
        let rotation = self.rotation_if_any()?;
        let by = self.shift()?.unwrap_or_default();
        Ok(Pull { at, radius, by, rotation, factor: factor("factor", entry.factor.unwrap_or(1.0))? })
    }

    fn radians(&self) -> Result<f32> {
        match needed("degrees", self.entry.degrees)? {
            degrees if degrees.abs() <= MAX_DEGREES => Ok(degrees.to_radians() as f32),
            degrees => bail!("{degrees} degrees are not within the limit of {MAX_DEGREES}"),
        }
    }

    fn rotation(&self) -> Result<Vec3> {
        let Some(axis) = triple("`axis`", needed("axis", self.entry.axis.as_ref())?)?.try_normalize() else {
            bail!("the axis is zero, so it has no direction");
        };
        Ok(self.axes() * axis.as_vec3() * self.radians()?)
    }

    fn point(&self, key: &str, numbers: &Option<Vec<f64>>) -> Result<Option<Vec3>> {
        if numbers.is_some() && self.space == Space::Figure {
            bail!("`{key}` is a place on one model, and has no meaning in a figure's space; use `by`");
        }
        self.vector(key, numbers, self.object.origin())
    }

    fn vector(&self, key: &str, numbers: &Option<Vec<f64>>, origin: DVec3) -> Result<Option<Vec3>> {
        let Some(numbers) = numbers else { return Ok(None) };
        let vector = triple(&format!("`{key}`"), numbers)? - origin;
        if vector.length()
            > MAX_FACTOR * f64::from(self.rig.bounds().size() + self.rig.bounds().center().length())
        {
            bail!("`{key}` is over {MAX_FACTOR} times the model's size");
        }
        Ok(Some(vector.as_vec3()))
    }
}

fn needed<T>(key: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::new(format_args!("this edit needs `{key}`")))
}

fn factor(key: &str, value: f64) -> Result<f32> {
    if !(0.0..=MAX_FACTOR).contains(&value) {
        bail!("`{key}` is {value}, and must be from 0 to {MAX_FACTOR}");
    }
    Ok(value as f32)
}
