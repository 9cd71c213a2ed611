//! The `[[edit]]` tables of a pose file: from them to a pose, and back.

use crate::error::bail;
use crate::rig::{Edit, LimbId, Pose, Pull, Rig, RootPose};
use crate::scene::Object;
use crate::{Error, Result};
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use toml::Spanned;

/// The largest angle in an edit, in degrees.
const MAX_DEGREES: f64 = 36_000.0;
/// The largest scale factor, and the longest move in model sizes.
const MAX_FACTOR: f64 = 1000.0;
const MAX_EDITS: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Op {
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
}

impl Op {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Turn => &["limb", "joint", "axis", "degrees"],
            Self::Reach => &["limb", "to", "joint", "pole"],
            Self::Bend | Self::Rotate => &["limb", "axis", "degrees"],
            Self::Twist => &["limb", "degrees"],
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
    limb: Option<String>,
    op: Op,
    joint: Option<Whole>,
    at: Option<Vec<f64>>,
    radius: Option<f64>,
    axis: Option<Vec<f64>>,
    degrees: Option<f64>,
    by: Option<Vec<f64>>,
    to: Option<Vec<f64>>,
    pole: Option<Vec<f64>>,
    along: Option<f64>,
    across: Option<Numbers>,
    factor: Option<f64>,
}

/// A joint's number, which programs that know only floats write as `1.0`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct Whole(usize);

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

/// The pose that `entries` make. Parents are posed first, since a target is a final position.
pub fn fold(entries: &[Spanned<EditEntry>], object: &Object, rig: &Rig, text: &str) -> Result<Pose> {
    if entries.len() > MAX_EDITS {
        bail!("{} edits are more than the limit of {MAX_EDITS}", entries.len());
    }
    let blame = |entry: &Spanned<EditEntry>, error: Error| {
        let limb = entry.as_ref().limb.as_ref().map_or(String::new(), |name| format!("limb {name:?}: "));
        let start = entry.span().start;
        let stray = entry.as_ref().stray_key().and_then(|key| text[start..].find(&format!("\n{key}")));
        Error::new(format_args!("{limb}{error}"))
            .at_offset(text.as_bytes(), start + stray.map_or(0, |at| at + 1))
    };
    let (mut pose, mut edits) = (Pose::default(), Vec::new());
    for entry in entries {
        let reader = Reader { entry: entry.as_ref(), object, rig };
        reader
            .add_to(&mut pose, |limb, edit| edits.push((limb, edit, entry)))
            .map_err(|error| blame(entry, error))?;
    }
    edits.sort_by_key(|(limb, edit, _)| (rig.index_of(*limb), edit.solving_order()));
    edits.into_iter().try_for_each(|(limb, edit, entry)| {
        pose.apply(rig, limb, edit).map_err(|error| blame(entry, error))
    })?;
    Ok(pose)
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

    fn with_rotation(self, rotation: Vec3) -> Self {
        let (axis, degrees) =
            (point(rotation.normalize(), DVec3::ZERO), short(rotation.length().to_degrees()));
        if rotation == Vec3::ZERO { self } else { Self { axis: Some(axis), degrees: Some(degrees), ..self } }
    }
}

/// Checks one entry's values and brings them into the object's terms.
struct Reader<'a> {
    entry: &'a EditEntry,
    object: &'a Object,
    rig: &'a Rig,
}

impl Reader<'_> {
    fn add_to(&self, pose: &mut Pose, add: impl FnOnce(LimbId, Edit)) -> Result<()> {
        let entry = self.entry;
        if let Some(key) = entry.stray_key() {
            bail!("this op takes {}, and not `{key}`", entry.op.keys().join(", "));
        }
        let joint = entry.joint.map(|joint| joint.0);
        let edit = match entry.op {
            Op::Turn => Edit::Turn { joint: needed("joint", joint)?, rotation: self.rotation()? },
            Op::Reach => Edit::Reach {
                joint,
                to: needed("to", self.point("to", &entry.to)?)?,
                pole: self.point("pole", &entry.pole)?,
            },
            Op::Bend => Edit::Bend(self.rotation()?),
            Op::Rotate => Edit::Rotate(self.rotation()?),
            Op::Twist => Edit::Twist(self.radians()?),
            Op::Move => match (self.vector("by", &entry.by, DVec3::ZERO)?, self.point("to", &entry.to)?) {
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
            Op::Pull => return self.pull().map(|pull| pose.pulls.push(pull)),
            Op::Root => return self.move_root(&mut pose.root),
        };
        add(self.limb()?, edit);
        Ok(())
    }

    fn limb(&self) -> Result<LimbId> {
        let name = needed("limb", self.entry.limb.as_ref())?;
        if let Some(id) = self.object.limb_named(name).filter(|&id| self.rig.index_of(id).is_some()) {
            return Ok(id);
        }
        let known: Vec<String> =
            self.rig.limbs.iter().take(12).map(|limb| self.object.limb_name(limb.id)).collect();
        bail!("there is no such limb; the limbs are {known:?}")
    }

    fn move_root(&self, root: &mut RootPose) -> Result<()> {
        if self.rig.limbs.is_empty() {
            bail!("the model has no limbs, and so no root to move");
        }
        root.turn(self.rotation_if_any()?);
        root.shift += self.vector("by", &self.entry.by, DVec3::ZERO)?.unwrap_or_default();
        Ok(())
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
        let by = self.vector("by", &entry.by, DVec3::ZERO)?.unwrap_or_default();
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
        Ok(axis.as_vec3() * self.radians()?)
    }

    fn point(&self, key: &str, numbers: &Option<Vec<f64>>) -> Result<Option<Vec3>> {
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

/// The fewest entries that make `pose`. They name no targets, so a better solver never changes it.
pub fn unfold(pose: &Pose, object: &Object, rig: &Rig) -> Vec<EditEntry> {
    let vector = |vector: Vec3| (vector != Vec3::ZERO).then(|| point(vector, DVec3::ZERO));
    let pull = |pull: &Pull| {
        let (at, radius) = (Some(point(pull.at, object.origin())), Some(short(pull.radius)));
        let factor = (pull.factor != 1.0).then(|| short(pull.factor));
        EditEntry { op: Op::Pull, at, radius, by: vector(pull.by), factor, ..EditEntry::default() }
            .with_rotation(pull.rotation)
    };
    let mut entries: Vec<EditEntry> = pose.pulls.iter().map(pull).collect();
    if pose.root != RootPose::default() && !rig.limbs.is_empty() {
        let root = EditEntry { op: Op::Root, by: vector(pose.root.shift), ..EditEntry::default() };
        entries.push(root.with_rotation(pose.root.rotation));
    }
    for (&id, posed) in &pose.limbs {
        let Some(index) = rig.index_of(id) else { continue };
        let entry = |op| EditEntry { limb: Some(object.limb_name(id)), op, ..EditEntry::default() };
        let turning = |entry: EditEntry, rotation: Vec3| {
            (rotation != Vec3::ZERO).then(|| entry.with_rotation(rotation))
        };
        let (along, across) =
            (Some(short(posed.scale.z)), Some(Numbers::of(&[posed.scale.x, posed.scale.y])));
        entries.extend((posed.scale != Vec3::ONE).then(|| EditEntry { along, across, ..entry(Op::Scale) }));
        entries.extend(
            (posed.twist != 0.0)
                .then(|| EditEntry { degrees: Some(short(posed.twist.to_degrees())), ..entry(Op::Twist) }),
        );
        entries.extend(turning(entry(Op::Bend), posed.bend));
        let joints = posed.turns.keys().filter(|&&joint| joint + 1 < rig.limbs[index].joints.len());
        entries.extend(joints.filter_map(|&joint| {
            turning(EditEntry { joint: Some(Whole(joint)), ..entry(Op::Turn) }, posed.turn_vector(joint))
        }));
        entries.extend(turning(entry(Op::Rotate), posed.rotate));
        entries.extend(vector(posed.shift).map(|by| EditEntry { by: Some(by), ..entry(Op::Move) }));
    }
    entries
}
