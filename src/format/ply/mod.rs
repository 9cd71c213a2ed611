//! PLY, in text and in both byte orders.

mod layout;
mod read;
mod write;

pub use read::read;
pub use write::{relink, rewrite, write};

const POSITION: [&[&str]; 3] = [&["x"], &["y"], &["z"]];
const NORMAL: [&[&str]; 3] = [&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]];
