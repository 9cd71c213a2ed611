//! The textures that passes draw into.

use super::Gpu;
use super::pipelines::SAMPLES;
use wgpu::{TextureFormat, TextureUsages, TextureView};

/// Shaders encode sRGB themselves, as egui takes textures that way on every back end.
pub const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub const EXPOSURE: TextureFormat = TextureFormat::Rg8Unorm;

pub fn descriptor(
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

pub fn target(gpu: &Gpu, size: [u32; 2], format: TextureFormat, sample_count: u32) -> TextureView {
    let mut usage = TextureUsages::RENDER_ATTACHMENT;
    usage.set(TextureUsages::TEXTURE_BINDING, sample_count == 1);
    usage.set(TextureUsages::COPY_SRC, sample_count == 1 && format == COLOR);
    gpu.device
        .create_texture(&wgpu::TextureDescriptor { sample_count, ..descriptor(size, format, usage) })
        .create_view(&Default::default())
}

pub struct Targets {
    pub size: [u32; 2],
    pub color: TextureView,
    pub depth: TextureView,
    /// Made for the first picture of full quality.
    pub full: Option<FullTargets>,
}

pub struct FullTargets {
    pub shadow_map: TextureView,
    pub noisy_exposure: TextureView,
    pub exposure: TextureView,
    pub sampled_color: TextureView,
    pub sampled_depth: TextureView,
}

impl Targets {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        Self { size, color: target(gpu, size, COLOR, 1), depth: target(gpu, size, DEPTH, 1), full: None }
    }
}

impl FullTargets {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let side = if gpu.is_software() && size[1] <= 1200 { 2048 } else { 4096 };
        Self {
            shadow_map: target(gpu, [side.min(gpu.device.limits().max_texture_dimension_2d); 2], DEPTH, 1),
            noisy_exposure: target(gpu, size, EXPOSURE, 1),
            exposure: target(gpu, size, EXPOSURE, 1),
            sampled_color: target(gpu, size, COLOR, SAMPLES),
            sampled_depth: target(gpu, size, DEPTH, SAMPLES),
        }
    }
}

/// Starts a pass that clears what it draws into. `color` is (target, where it resolves to, clear colour).
pub fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: Option<(&TextureView, Option<&TextureView>, glam::Vec4)>,
    depth: Option<&TextureView>,
) -> wgpu::RenderPass<'a> {
    fn clear<T>(value: T) -> wgpu::Operations<T> {
        wgpu::Operations { load: wgpu::LoadOp::Clear(value), store: wgpu::StoreOp::Store }
    }
    let color = color.map(|(view, resolve_target, clear_to)| {
        let [r, g, b, a] = clear_to.as_dvec4().to_array();
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target,
            ops: clear(wgpu::Color { r, g, b, a }),
        })
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: color.as_slice(),
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(clear(0.0)),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// A picture that was drawn on the CPU, in the form of one that was drawn here.
pub fn upload_picture(gpu: &Gpu, image: &image::RgbaImage) -> TextureView {
    use wgpu::util::DeviceExt;
    let descriptor = descriptor(image.dimensions().into(), COLOR, TextureUsages::TEXTURE_BINDING);
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), image)
        .create_view(&Default::default())
}
