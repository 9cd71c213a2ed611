//! Wavefront OBJ and MTL.
//!
//! tobj reads the numbers of `v`, `vt` and `vn` lines, and the statements of a material library, once a
//! pre-pass has tidied their text. Faces are read here: tobj would renumber the vertices by first use within
//! each group and drop the unused ones, and a save could then no longer change the source in place.

mod block;
mod libraries;
mod maps;
mod mtl;
mod mtl_write;
mod read;
mod rewrite;
mod statements;
mod write;

pub use mtl_write::shared_mapping;
pub use read::read;
pub use rewrite::{relink, rewrite};
pub use write::write;
