//! Pictures of a stage: the wgpu passes, and the reference rasterizer that needs no driver.

mod deformer;
mod gpu;
mod look;
mod meshes;
mod painter;
mod pipelines;
pub mod raster;
mod renderer;
mod targets;

pub use deformer::GpuDeformer;
pub use gpu::Gpu;
pub use look::{Backdrop, Look, Quality, Style, Tint};
pub use painter::{Film, Painter, Shot};
pub use renderer::Renderer;
pub(crate) use targets::{begin, upload_picture};
