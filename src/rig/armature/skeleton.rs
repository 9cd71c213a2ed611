//! Limbs as the user gave them: positions only, so that they fit any mesh of the same shape.

use super::{Area, Body, OwnBones, Role};
use crate::error::bail;
use crate::mesh::Bounds;
use crate::{Error, Result};
use glam::Vec3;
use serde::{Deserialize, Serialize};

/// The most limbs that one loaded model may have.
pub const MAX_LIMBS: usize = 1000;
/// The most joints that one limb may have.
pub const MAX_JOINTS: usize = 256;

/// Names a limb through renaming, reordering and regrowing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LimbId(pub u64);

impl LimbId {
    /// Names the root bone, where that can be picked as a limb can.
    pub const ROOT: Self = Self(u64::MAX);
    /// As a limb's parent, says that nothing carries it: a plinth stays where it is when the root moves.
    pub const FLOOR: Self = Self(u64::MAX - 1);
}

/// All that is needed to rig a mesh.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skeleton {
    /// In any order.
    pub limbs: Vec<LimbSpec>,
    /// Areas that move, but never bend.
    pub rigid: Vec<Area>,
    /// What kind of figure the limbs make and how it stands, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
    /// If the limbs are the bones of the model's own file, which those are. Their joints are then not to be changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own: Option<OwnBones>,
}

/// One limb, before binding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimbSpec {
    /// What poses know it by.
    pub id: LimbId,
    /// What people know it by.
    pub name: String,
    /// In rest coordinates, root first.
    pub joints: Vec<Vec3>,
    /// The limb that carries it. By default, the smallest that holds it, or else the root.
    pub parent: Option<LimbId>,
    /// The part of the surface that it moves.
    pub region: Region,
    /// For each joint, how widely a turn there is spread: 1 is a knee, 4 a tentacle.
    pub softness: Vec<f32>,
}

/// The part of the surface that a limb moves: a start, changed by strokes in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Region {
    /// What is selected before any stroke.
    pub start: RegionStart,
    /// Additions and subtractions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strokes: Vec<Stroke>,
}

/// What a region is before any stroke.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RegionStart {
    /// All that lies beyond a cut at the root.
    #[default]
    Auto,
    /// Nothing.
    None,
    /// The whole model.
    All,
}

/// One change to a region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stroke {
    /// Selects an area.
    Add(Area),
    /// Deselects one.
    Subtract(Area),
}

impl Skeleton {
    /// Adds a limb that finds its own region and parent. If `name` is taken, it gets a number.
    /// A file's own bones make way for it, as they have no weights to share.
    pub fn add_limb(&mut self, name: &str, joints: Vec<Vec3>) -> LimbId {
        if self.own.is_some() {
            *self = Self::default();
        }
        let id = LimbId(self.limbs.iter().map(|limb| limb.id.0.wrapping_add(1)).max().unwrap_or(0));
        let (name, softness) = (self.free_name(name), vec![1.0; joints.len()]);
        self.limbs.push(LimbSpec { id, name, joints, parent: None, region: Region::default(), softness });
        id
    }

    /// `wish`, numbered if a limb already has that name.
    pub fn free_name(&self, wish: &str) -> String {
        let mut name = wish.to_owned();
        for number in 2.. {
            if self.named(&name).is_none() {
                break;
            }
            name = format!("{wish} {number}");
        }
        name
    }

    /// The limb with this name.
    pub fn named(&self, name: &str) -> Option<&LimbSpec> {
        self.limbs.iter().find(|limb| limb.name == name)
    }

    /// The limb with this id.
    pub fn limb(&self, id: LimbId) -> Option<&LimbSpec> {
        self.limbs.iter().find(|limb| limb.id == id)
    }

    /// The same, to change.
    pub fn limb_mut(&mut self, id: LimbId) -> Option<&mut LimbSpec> {
        self.limbs.iter_mut().find(|limb| limb.id == id)
    }

    /// Whether a limb is one of a file's lesser bones; see [`super::OwnLimb::is_minor`].
    pub fn is_minor(&self, id: LimbId) -> bool {
        self.own.as_ref().and_then(|own| own.limbs.get(&id)).is_some_and(|own| own.is_minor)
    }

    /// Whether a limb would only be in the way among the others: a file's bone that only aids, or its pelvis, which
    /// the root stands for.
    pub fn is_unobtrusive(&self, id: LimbId) -> bool {
        let Some((own, limb)) = self.own.as_ref().and_then(|own| Some((own, own.limbs.get(&id)?))) else {
            return false;
        };
        limb.is_aide || limb.is_minor && limb.nodes == own.root.as_slice()
    }

    /// What a limb's name says that it is.
    pub fn role_of(&self, id: LimbId) -> Option<Role> {
        Role::named(&self.limb(id).filter(|_| !self.is_minor(id))?.name)
    }

    /// Removes a limb. Those that named it as their parent find another.
    pub fn remove_limb(&mut self, id: LimbId) {
        self.limbs.retain(|limb| limb.id != id);
        self.limbs.iter_mut().for_each(|limb| limb.parent = limb.parent.filter(|&parent| parent != id));
    }

    /// Every area that it holds.
    pub fn areas_mut(&mut self) -> impl Iterator<Item = &mut Area> {
        let strokes = self.limbs.iter_mut().flat_map(|limb| &mut limb.region.strokes);
        strokes.map(|(Stroke::Add(area) | Stroke::Subtract(area))| area).chain(&mut self.rigid)
    }

    pub(crate) fn check_count(limbs: usize) -> Result<()> {
        if limbs > MAX_LIMBS {
            bail!("{limbs} limbs are more than the limit of {MAX_LIMBS}");
        }
        Ok(())
    }

    /// The same as [`Self::check`] for a file's own bones, which may lie anywhere.
    pub(crate) fn check_apart_from_mesh(&self) -> Result<()> {
        self.check(self.limbs.iter().flat_map(|limb| limb.joints.iter().copied()).collect())
    }

    pub(crate) fn check(&self, model: Bounds) -> Result<()> {
        Self::check_count(self.limbs.len())?;
        self.rigid.iter().try_for_each(Area::check)?;
        self.body.iter().try_for_each(Body::check)?;
        self.limbs.iter().try_for_each(|limb| limb.check(model).map_err(|error| limb.blame(error)))
    }
}

impl LimbSpec {
    /// Whether it hangs on the floor; see [`LimbId::FLOOR`].
    pub fn is_fixed(&self) -> bool {
        self.parent == Some(LimbId::FLOOR)
    }

    /// Says that `error` concerns this limb.
    pub fn blame(&self, error: Error) -> Error {
        Error::new(format_args!("limb {:?}: {error}", self.name))
    }

    fn check(&self, model: Bounds) -> Result<()> {
        match self.joints.len() {
            0 => bail!("it has no joints; a limb needs at least two, a root and a tip"),
            1 => bail!("it has only one joint; a limb needs at least two, a root and a tip"),
            count if count > MAX_JOINTS => bail!("{count} joints are more than the limit of {MAX_JOINTS}"),
            _ => {}
        }
        if let Some(joint) = self.joints.iter().position(|joint| !joint.is_finite()) {
            bail!("joint {joint} is not a finite position");
        }
        if let Some(joint) = self.joints.iter().position(|&joint| model.distance(joint) > 0.25 * model.size())
        {
            bail!(
                "joint {joint} at {} is far from the mesh, which spans {} to {}",
                self.joints[joint],
                model.min,
                model.max
            );
        }
        if let Some(joint) =
            self.joints.windows(2).position(|pair| pair[0].distance(pair[1]) <= 1e-5 * model.size())
        {
            bail!("joints {joint} and {} coincide", joint + 1);
        }
        if self.softness.len() != self.joints.len() {
            bail!(
                "softness has {} values for {} joints; give one number, or one a joint",
                self.softness.len(),
                self.joints.len()
            );
        }
        if let Some(softness) = self.softness.iter().find(|softness| !(0.05..=100.0).contains(*softness)) {
            bail!("softness {softness} is not between 0.05 and 100");
        }
        self.region.strokes.iter().try_for_each(|(Stroke::Add(area) | Stroke::Subtract(area))| area.check())
    }
}
