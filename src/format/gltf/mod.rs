//! glTF 2.0, as JSON and as GLB.
//!
//! The JSON is kept as a tree of values rather than as typed structs, so that a saved file keeps
//! every material, extension and extra that withy knows nothing of.

pub(super) mod accessor;
mod armature;
mod bones;
mod channels;
mod compression;
mod container;
pub(super) mod document;
mod extras;
mod fresh;
mod humanoid;
mod images;
mod material_read;
mod material_write;
mod own_clips;
mod own_read;
mod own_write;
mod placed;
mod read;
mod refit;
mod rewrite;
mod skin;
mod write;

pub use channels::{ClipWriter, set_transform};
pub use images::relink;
pub use own_read::{rig_parts_of, unusable_rig};
pub use read::{open, read};
pub use write::write;
