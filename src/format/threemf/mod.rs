//! 3MF, for printing: a zip of XML. Its core, materials and production specifications are read, with triangle
//! sets and the names and roles that slicers keep beside the model.

mod build;
mod join;
mod model;
mod package;
mod properties;
mod slicer;
mod write;
mod xml;

pub use build::read;
pub use write::write;
