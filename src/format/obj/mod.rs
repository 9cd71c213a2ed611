//! Wavefront OBJ and MTL.
//!
//! tobj parses the vertex data and the materials. On its own it would renumber vertices, fan concave
//! faces and stop at much that exporters write, so a pre-pass tidies the text for it, in parallel
//! blocks, and keeps the faces' own numbering.

mod block;
mod mtl;
mod read;
mod statements;
mod write;

pub use read::read;
pub use write::{rewrite, write};
