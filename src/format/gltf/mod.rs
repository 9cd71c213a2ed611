//! glTF 2.0, as JSON and as GLB.
//!
//! The JSON is kept as a tree of values rather than as typed structs, so that a saved file keeps
//! every material, extension and extra that withy knows nothing of.

mod accessor;
mod armature;
mod bones;
mod compression;
mod container;
mod document;
mod extras;
mod fresh;
mod images;
mod material_read;
mod material_write;
mod placed;
mod read;
mod rewrite;
mod skin;
mod write;

pub use images::relink;
pub use read::read;
pub use write::write;
