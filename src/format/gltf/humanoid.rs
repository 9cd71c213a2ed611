//! The names that engines know a person's bones by.
//!
//! They are those of Godot's `SkeletonProfileHumanoid`. Unity's `HumanBodyBones` has the same, but for the thumb,
//! whose three bones it calls proximal, intermediate and distal.

use crate::rig::{BodyKind, LimbId, Role, Side};
use crate::scene::Object;

pub const HIPS: &str = "Hips";
/// A collarbone spans this share of the way from the middle to the arm.
pub const COLLARBONE: f32 = 0.8;

/// Whether the object's bones get these names. A file's own keep theirs.
pub fn fits(object: &Object) -> bool {
    object.skeleton.body.is_some_and(|body| body.kind == BodyKind::Person) && !object.has_own_rig()
}

/// A limb's name without its side, and the word for that side.
fn parted(object: &Object, limb: LimbId) -> Option<(&str, &'static str)> {
    let name = &object.skeleton.limb(limb).filter(|_| fits(object))?.name;
    Some(match Side::named(name) {
        Some(side) => (name.strip_suffix(&side.name(""))?, if side == Side::Left { "Left" } else { "Right" }),
        None => (name, ""),
    })
}

/// That of the bone which starts at a joint, if engines have one for it.
pub fn name(object: &Object, limb: LimbId, joint: usize) -> Option<String> {
    let (part, side) = parted(object, limb)?;
    let last = object.skeleton.limb(limb)?.joints.len() - 2;
    let finger = |names: [&str; 3]| {
        Some(format!("{side}{}{}{}", part[..1].to_uppercase(), &part[1..], names.get(joint)?))
    };
    let names: &[&str] = match (part, side.is_empty()) {
        ("neck", true) if joint == last => return Some("Head".into()),
        ("neck", true) => &["Neck"],
        // The neck and the shoulders have to hang on the last, so any bones too many lie in the waist.
        ("spine", true) if last > 2 && joint > 0 => {
            return ["UpperChest", "Chest"].get(last - joint).map(|&name| name.into());
        }
        ("spine", true) => &["Spine", "Chest", "UpperChest"],
        ("arm", false) => &["UpperArm", "LowerArm", "Hand"],
        ("leg", false) => &["UpperLeg", "LowerLeg", "Foot", "Toes"],
        ("thumb", false) => return finger(["Metacarpal", "Proximal", "Distal"]),
        ("index" | "middle" | "ring" | "little", false) => {
            return finger(["Proximal", "Intermediate", "Distal"]);
        }
        _ => &[],
    };
    Some(format!("{side}{}", names.get(joint)?))
}

/// That of the bone which leads to a limb, if it is an arm.
pub fn shoulder(object: &Object, limb: LimbId) -> Option<String> {
    let (part, side) = parted(object, limb).filter(|_| object.skeleton.role_of(limb) == Some(Role::Arm))?;
    (part == "arm" && !side.is_empty()).then(|| format!("{side}Shoulder"))
}
