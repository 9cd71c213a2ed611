//! The one owner of what the graphics device holds of a stage. It uploads only what has changed.

use super::deformer::{Deformed, Kernels, vertex_buffer};
use super::pipelines::{Features, Layouts};
use super::{Gpu, Tint};
use crate::Result;
use crate::mesh::{Material, Mesh, Texture, bytes_from_linear, linear_from_bytes};
use crate::rig::Pose;
use crate::scene::{ObjectId, Stage};
use foldhash::HashMap;
use glam::{Affine3A, Mat4, Vec4};
use image::RgbaImage;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

/// What does not change about a mesh. Duplicates of an object share it.
struct Uploaded {
    mesh: Arc<Mesh>,
    rest: wgpu::Buffer,
    uvs: wgpu::Buffer,
    colors: wgpu::Buffer,
    indices: wgpu::Buffer,
    parts: Vec<(Range<u32>, Features, wgpu::BindGroup)>,
    textures: Vec<(Arc<Texture>, wgpu::TextureView)>,
}

struct Instance {
    uploaded: Arc<Uploaded>,
    /// Made when it first leaves the rest pose.
    deformed: Option<Deformed>,
    transform: wgpu::Buffer,
    group: wgpu::BindGroup,
}

pub struct Meshes {
    instances: Vec<(ObjectId, Instance)>,
    tint: Option<(Tint, wgpu::Buffer)>,
    kernels: Kernels,
    sampler: wgpu::Sampler,
    white: wgpu::TextureView,
}

impl Meshes {
    pub fn new(gpu: &Gpu) -> Self {
        let (linear, repeat) = (wgpu::FilterMode::Linear, wgpu::AddressMode::Repeat);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: repeat,
            address_mode_v: repeat,
            mag_filter: linear,
            min_filter: linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            anisotropy_clamp: if gpu.is_software() { 1 } else { 8 },
            ..Default::default()
        });
        let white = upload_texture(gpu, &RgbaImage::from_pixel(1, 1, [255; 4].into()));
        Self { instances: Vec::new(), tint: None, kernels: Kernels::new(gpu), sampler, white }
    }

    /// Brings the device up to date with `stage`, deforming what has been posed.
    pub fn follow(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        stage: &Stage,
        stage_from_world: Affine3A,
        tint: Option<&Tint>,
    ) -> Result<()> {
        let mut known: Vec<Arc<Uploaded>> =
            self.instances.iter().map(|(_, instance)| instance.uploaded.clone()).collect();
        let mut before: HashMap<ObjectId, Instance> = self.instances.drain(..).collect();
        for (object, rig) in stage.visible() {
            let uploaded = match known.iter().find(|known| Arc::ptr_eq(&known.mesh, &rig.mesh)) {
                Some(found) => found.clone(),
                None => Arc::new(self.upload(gpu, layouts, &rig.mesh, &known)?),
            };
            known.push(uploaded.clone());
            let mut instance = before.remove(&object.id).unwrap_or_else(|| {
                let transform = gpu.buffer(&[Mat4::IDENTITY], BufferUsages::UNIFORM);
                let group = gpu.bind(&layouts.object, [(0, transform.as_entire_binding())]);
                Instance { uploaded: uploaded.clone(), deformed: None, transform, group }
            });
            instance.deformed = instance.deformed.filter(|deformed| Arc::ptr_eq(&deformed.rig, rig));
            if instance.deformed.is_some() || object.pose != Pose::default() {
                let deformed =
                    instance.deformed.get_or_insert_with(|| Deformed::new(gpu, rig.clone(), &uploaded.rest));
                deformed.set_pose(gpu, &mut self.kernels, &object.pose)?;
            }
            gpu.queue.write_buffer(
                &instance.transform,
                0,
                bytemuck::bytes_of(&Mat4::from(stage_from_world * object.world_from_model())),
            );
            self.instances.push((object.id, Instance { uploaded, ..instance }));
        }
        if self.tint.as_ref().map(|(shown, _)| shown) != tint {
            self.tint = tint.map(|tint| (tint.clone(), gpu.buffer(&tint.marks, BufferUsages::VERTEX)));
        }
        Ok(())
    }

    /// Draws every part with the pipeline that `pipeline` gives for its features.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        mut pipeline: impl FnMut(Features) -> wgpu::RenderPipeline,
    ) {
        for (id, Instance { uploaded, deformed, group, .. }) in &self.instances {
            let tint = self
                .tint
                .as_ref()
                .filter(|(tint, _)| tint.object == *id && tint.marks.len() == uploaded.mesh.positions.len());
            let vertices = deformed.as_ref().map_or(&uploaded.rest, |deformed| &deformed.posed);
            for (slot, buffer) in (0..).zip([
                vertices,
                &uploaded.uvs,
                &uploaded.colors,
                tint.map_or(&uploaded.colors, |(_, marks)| marks),
            ]) {
                pass.set_vertex_buffer(slot, buffer.slice(..));
            }
            pass.set_index_buffer(uploaded.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.set_bind_group(1, group, &[]);
            for (indices, features, material) in &uploaded.parts {
                pass.set_pipeline(&pipeline(Features { tinted: tint.is_some(), ..*features }));
                pass.set_bind_group(2, material, &[]);
                pass.draw_indexed(indices.clone(), 0, 0..1);
            }
        }
    }

    fn upload(
        &self,
        gpu: &Gpu,
        layouts: &Layouts,
        mesh: &Arc<Mesh>,
        known: &[Arc<Uploaded>],
    ) -> Result<Uploaded> {
        gpu.check_room(size_of_val(&mesh.triangles[..]))?;
        let (mut parts, mut textures) = (Vec::new(), Vec::<(Arc<Texture>, wgpu::TextureView)>::new());
        let numbers = |material: &Material| {
            [
                material.color,
                Vec4::new(material.roughness, material.translucency, f32::from(material.cutout), 0.0),
            ]
        };
        let look = |material: &Material| (numbers(material), material.texture.as_ref().map(Arc::as_ptr));
        // Groups that look alike are drawn as one.
        for alike in mesh.parts.chunk_by(|a, b| look(&a.material) == look(&b.material)) {
            let material = &alike[0].material;
            let view = material.texture.as_ref().map_or(self.white.clone(), |texture| {
                let mut views = textures.iter().chain(known.iter().flat_map(|uploaded| &uploaded.textures));
                let view = views
                    .find(|known| Arc::ptr_eq(&known.0, texture))
                    .map_or_else(|| upload_texture(gpu, &texture.image), |known| known.1.clone());
                textures.push((texture.clone(), view.clone()));
                view
            });
            let uniform = gpu.buffer(&numbers(material), BufferUsages::UNIFORM);
            let resources = [
                uniform.as_entire_binding(),
                wgpu::BindingResource::TextureView(&view),
                wgpu::BindingResource::Sampler(&self.sampler),
            ];
            let textured = material.texture.is_some();
            let features = Features {
                mapped: textured && !mesh.uvs.is_empty(),
                colored: !mesh.colors.is_empty(),
                textured,
                cutout: textured && material.cutout,
                tinted: false,
                sheet: material.translucency > 0.0,
            };
            let indices =
                3 * alike[0].triangles.start as u32..3 * alike[alike.len() - 1].triangles.end as u32;
            parts.push((indices, features, gpu.bind(&layouts.material, (0..).zip(resources))));
        }
        Ok(Uploaded {
            mesh: mesh.clone(),
            rest: vertex_buffer(gpu, &mesh.positions, &mesh.normals)?,
            uvs: gpu.buffer(&mesh.uvs, BufferUsages::VERTEX),
            colors: gpu.buffer(&mesh.colors, BufferUsages::VERTEX),
            indices: gpu.buffer(&mesh.triangles, BufferUsages::INDEX),
            parts,
            textures,
        })
    }
}

/// With mipmaps, and without the levels that are too large for the adapter.
fn upload_texture(gpu: &Gpu, image: &RgbaImage) -> wgpu::TextureView {
    let smaller: Vec<RgbaImage> = std::iter::successors(halved(image), halved).collect();
    let fits = |level: &&RgbaImage| {
        level.width().max(level.height()) <= gpu.device.limits().max_texture_dimension_2d
    };
    let levels: Vec<&RgbaImage> = [image].into_iter().chain(&smaller).filter(fits).collect();
    let descriptor = wgpu::TextureDescriptor {
        mip_level_count: levels.len() as u32,
        ..super::targets::descriptor(
            levels[0].dimensions().into(),
            wgpu::TextureFormat::Rgba8UnormSrgb,
            wgpu::TextureUsages::TEXTURE_BINDING,
        )
    };
    let data = levels.iter().map(|level| &level.as_raw()[..]).collect::<Vec<_>>().concat();
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &data)
        .create_view(&Default::default())
}

/// The next mipmap, averaged in linear light.
fn halved(image: &RgbaImage) -> Option<RgbaImage> {
    let (width, height) = image.dimensions();
    let mut half =
        (width.max(height) > 1).then(|| RgbaImage::new((width / 2).max(1), (height / 2).max(1)))?;
    let row_bytes = 4 * half.width() as usize;
    half.par_chunks_mut(row_bytes).enumerate().for_each(|(y, row)| {
        for (pixel, x) in row.as_chunks_mut().0.iter_mut().zip(0..) {
            let texel = |(dx, dy): (u32, u32)| {
                linear_from_bytes(image[((2 * x + dx).min(width - 1), (2 * y as u32 + dy).min(height - 1))].0)
            };
            *pixel =
                bytes_from_linear([(0, 0), (1, 0), (0, 1), (1, 1)].map(texel).iter().sum::<Vec4>() / 4.0);
        }
    });
    Some(half)
}
