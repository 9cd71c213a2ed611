//! Which of a file's own bones a skeleton's limbs stand for.

use super::LimbId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Ties a skeleton to the nodes of its model's file, whose weights it then takes in place of binding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OwnBones {
    /// The node that the root follows, if there is one: a figure's pelvis.
    pub root: Option<usize>,
    /// One for each limb but the base, which holds what nothing in the file moves.
    pub limbs: BTreeMap<LimbId, OwnLimb>,
}

/// A chain of a file's own bones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OwnLimb {
    /// The node of each bone.
    pub nodes: Vec<usize>,
    /// Which of its parent's bones it hangs on.
    pub seat: usize,
    /// Whether it is a collarbone, a jaw or the like. Its name is then the file's, and says nothing of its role.
    pub is_minor: bool,
    /// Whether it only holds a prop, or keeps the skin in shape at another bone's joint.
    pub is_aide: bool,
}
