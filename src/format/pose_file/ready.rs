//! The poses that come with withy. Each is a list of edits in a figure's own space, so it fits any of its kind.

use super::edit::EditEntry;
use super::fold::{Space, fold};
use crate::Result;
use crate::error::bail;
use crate::rig::{BodyKind, Pose, Rig};
use crate::scene::Object;
use std::collections::BTreeMap;
use toml::Spanned;

/// Every name that some kind of body has a pose for, in the order in which they are offered.
pub const NAMES: [&str; 8] = ["stand", "walk", "run", "sit", "crouch", "rear", "wave", "wind"];

fn text(kind: BodyKind) -> &'static str {
    match kind {
        BodyKind::Person => include_str!("ready/person.toml"),
        BodyKind::TwoLegs => include_str!("ready/two-legs.toml"),
        BodyKind::FourLegs => include_str!("ready/four-legs.toml"),
        BodyKind::ManyLegs => include_str!("ready/many-legs.toml"),
        BodyKind::NoLegs => include_str!("ready/no-legs.toml"),
        BodyKind::Hand => "",
    }
}

/// Those that a kind of body has.
pub fn names(kind: BodyKind) -> Vec<&'static str> {
    let has = |name: &&str| text(kind).lines().any(|line| line.split(' ').next() == Some(name));
    NAMES.into_iter().filter(has).collect()
}

/// The pose of this name, made to fit an object. What it has of pulls stays.
pub fn pose(name: &str, object: &Object, rig: &Rig) -> Result<Pose> {
    let Some(body) = object.skeleton.body else {
        bail!(
            "the pose {name:?} is for a whole figure, and {} has none yet; find its limbs first",
            object.name
        );
    };
    let poses: BTreeMap<String, Vec<Spanned<EditEntry>>> =
        toml::from_str(text(body.kind)).map_err(crate::Error::new)?;
    let Some(edits) = poses.get(name) else {
        bail!("{} has no pose {name:?}; its poses are {:?}", body.kind.noun(), names(body.kind));
    };
    let pose = fold(edits, Space::Figure, object, rig, text(body.kind))?;
    Ok(Pose { pulls: object.pose.pulls.clone(), ..object.puppet(rig).settled(&pose) })
}
