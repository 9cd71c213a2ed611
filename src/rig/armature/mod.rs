//! One tree of bones, the limbs that are chains in it, and poses for them.

mod area;
mod body;
mod center_line;
mod mirror;
mod own;
mod palm;
mod pose;
mod skeleton;
mod tree;
mod wind;

pub use area::Area;
pub use body::{Body, BodyKind, Role, Side};
pub use center_line::{CenterLine, Joint};
pub use own::{OwnBones, OwnLimb};
pub(crate) use palm::Digits;
pub(crate) use pose::the_short_way;
pub use pose::{Edit, LimbPose, Offset, Pose, RootPose};
pub use skeleton::{LimbId, LimbSpec, Region, RegionStart, Skeleton, Stroke};
pub(crate) use skeleton::{MAX_JOINTS, MAX_LIMBS};
pub(crate) use tree::spanning;
pub use tree::{Armature, Bone, Limb, Share};
pub use wind::Wind;
