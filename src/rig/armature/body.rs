//! What a skeleton is a skeleton of: the kind of body, how it stands, and what each limb's name says it is.

use crate::Result;
use crate::error::bail;
use crate::mesh::Plane;
use glam::{Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A plan of the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum BodyKind {
    /// Upright on two legs.
    Person,
    /// A bird or a dinosaur on two legs.
    TwoLegs,
    /// A horse, a dog or a lizard.
    FourLegs,
    /// A spider or an insect.
    ManyLegs,
    /// A snake, a fish, or an animal that sits on its legs.
    NoLegs,
    /// A hand alone. Up is along its fingers, and forward is out of its palm.
    Hand,
}

impl BodyKind {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Person, Self::TwoLegs, Self::FourLegs, Self::ManyLegs, Self::NoLegs, Self::Hand];

    /// Whether it stands and walks on legs.
    pub fn has_legs(self) -> bool {
        !matches!(self, Self::NoLegs | Self::Hand)
    }

    /// The joint by which a leg of so many bones is set down: its ankle, or its tip if it has no foot.
    pub(crate) fn ankle(self, bones: usize) -> usize {
        if bones > 2 && self != Self::ManyLegs { bones - 1 } else { bones }
    }

    /// What it is called in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Person => "a person",
            Self::TwoLegs => "an animal on two legs",
            Self::FourLegs => "an animal on four legs",
            Self::ManyLegs => "an animal on many legs",
            Self::NoLegs => "an animal with no free legs",
            Self::Hand => "a hand",
        }
    }
}

/// A whole figure's kind and bearing, in rest coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    /// Its plan.
    pub kind: BodyKind,
    /// From its feet to the sky.
    pub up: Vec3,
    /// The way that it faces.
    pub forward: Vec3,
    /// A point of the plane between its left and its right.
    pub center: Vec3,
}

impl Body {
    /// From the figure's own axes (left, up, forward) to the model's.
    pub fn axes(&self) -> Quat {
        let up = self.up.normalize();
        let left = up.cross(self.forward).normalize();
        Quat::from_mat3(&Mat3::from_cols(left, up, left.cross(up)))
    }

    /// The plane between its sides. The normal points to its left.
    pub fn mirror(&self) -> Plane {
        Plane { point: self.center, normal: self.up.cross(self.forward).normalize() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let across = self.up.normalize_or_zero().cross(self.forward.normalize_or_zero());
        if !(across.length() > 0.1 && self.center.is_finite()) {
            bail!("the body needs a finite `center`, and `up` and `forward` that lie across each other");
        }
        Ok(())
    }
}

/// A figure's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// Both, left first.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// 1 on the left, and −1 on the right.
    pub fn sign(self) -> f32 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    /// The other one.
    pub fn opposite(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    /// The side that a name such as `arm.L` ends in.
    pub fn named(name: &str) -> Option<Self> {
        Self::BOTH.into_iter().find(|side| name.ends_with(&side.name("")))
    }

    /// The name of the limb on this side.
    pub fn name(self, pair: &str) -> String {
        format!("{pair}.{}", if self == Self::Left { "L" } else { "R" })
    }
}

/// What a limb does in a body, which decides how its joints move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Role {
    Spine,
    Neck,
    Tail,
    Arm,
    Leg,
    Foreleg,
    Hindleg,
    Wing,
    Thumb,
    Finger,
}

impl Role {
    /// What a name says: `hindleg.L`, `left hind leg` and `Hind_Leg 2` all name a hind leg.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let words: Vec<&str> = name.split(|letter: char| !letter.is_alphabetic()).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let roles: [(&[&str], Self); 11] = [
            (&["thumb"], Self::Thumb),
            (&["finger", "fingers", "index", "ring", "little", "pinky"], Self::Finger),
            (&["foreleg"], Self::Foreleg),
            (&["hindleg"], Self::Hindleg),
            (&["leg"], Self::Leg),
            (&["arm"], Self::Arm),
            (&["wing"], Self::Wing),
            (&["spine", "torso"], Self::Spine),
            (&["neck", "head"], Self::Neck),
            (&["tail"], Self::Tail),
            (&["middle"], Self::Finger),
        ];
        match roles.into_iter().find(|(wanted, _)| has(wanted))?.1 {
            Self::Leg if has(&["front", "fore"]) => Some(Self::Foreleg),
            Self::Leg if has(&["hind", "back", "rear"]) => Some(Self::Hindleg),
            role => Some(role),
        }
    }

    /// Whether the figure stands on it.
    pub fn is_leg(self) -> bool {
        matches!(self, Self::Leg | Self::Foreleg | Self::Hindleg)
    }

    /// Whether it curls in a fist.
    pub fn is_digit(self) -> bool {
        matches!(self, Self::Thumb | Self::Finger)
    }
}

#[test]
fn names_say_what_limbs_are() {
    for (name, role) in [
        ("hindleg.L", Some(Role::Hindleg)),
        ("left hind leg", Some(Role::Hindleg)),
        ("leg3.R", Some(Role::Leg)),
        ("middle leg", Some(Role::Leg)),
        ("middle.L", Some(Role::Finger)),
        ("armour", None),
    ] {
        assert_eq!(Role::named(name), role, "{name}");
    }
}
