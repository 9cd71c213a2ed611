//! Pictures of a stage: the wgpu passes, and the reference rasterizer that needs no driver.

mod clear;
mod deformer;
mod look;
mod materials;
mod meshes;
mod mipmaps;
mod painter;
mod pipelines;
pub mod raster;
mod renderer;
mod targets;

pub use crate::gpu::Gpu;
pub use deformer::GpuDeformer;
pub use look::{Backdrop, Look, Quality, Style, Tint};
pub use painter::{Device, Film, Painter, Shot};
pub use renderer::Renderer;
pub(crate) use targets::{begin, upload_picture};
