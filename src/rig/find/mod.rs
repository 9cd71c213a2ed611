//! From clicks or from nothing to joints, and from joints to the limb that they lie in.

mod cut;
mod figure;
mod profile;
mod region;
mod trace;
mod twin;

pub use figure::{Hints, find_limbs};
pub use profile::{Profile, Thickness};
pub use region::Extent;
pub use trace::{center_joints, trace_limb};
pub use twin::find_twin;
