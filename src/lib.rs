//! Pose a static mesh by its joints, with no weight painting, and grow trees that come rigged.
//!
//! ```
//! use glam::Vec3;
//! use std::sync::Arc;
//! use withy::rig::{Edit, Pose, Skeleton};
//!
//! let model = withy::format::load("models/screwdriver.ply")?;
//! let mut skeleton = Skeleton::default();
//! let joints = vec![Vec3::new(0.02, 0.0, 0.0), Vec3::new(0.06, 0.0, 0.0), Vec3::new(0.1, 0.0, 0.0)];
//! let shaft = skeleton.add_limb("shaft", joints);
//! let rig = Arc::new(model.rig.bind(&skeleton)?);
//!
//! let mut pose = Pose::default();
//! pose.apply(&rig, shaft, Edit::Turn { joint: 1, rotation: Vec3::Z * 90f32.to_radians() })?;
//! assert!(rig.posed(&pose).positions.iter().any(|position| position.y > 0.04));
//! # Ok::<(), withy::Error>(())
//! ```
//!
//! Each module uses only those before it: [`mesh`], [`rig`], [`motion`], [`recipe`], [`plant`], [`fractal`], [`scene`],
//! [`format`](mod@format), [`render`], [`editor`].

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod app;
#[doc(hidden)]
pub mod cli;
pub mod editor;
mod error;
pub mod format;
pub mod fractal;
mod gpu;
pub mod mesh;
pub mod motion;
pub mod plant;
pub mod progress;
mod random;
pub mod recipe;
pub mod render;
pub mod rig;
pub mod scene;

pub use error::{Error, Result};
pub use glam;
