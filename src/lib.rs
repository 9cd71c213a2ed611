mod error;
pub mod mesh;
pub mod rig;
pub use error::{Error, Result};
