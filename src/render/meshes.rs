//! The one owner of what the graphics device holds of a stage. It uploads only what has changed.

use super::deformer::{Deformed, Kernels, vertex_buffer};
use super::mipmaps::{Texels, upload_texture};
use super::pipelines::{Features, Layouts};
use super::{Gpu, Tint};
use crate::Result;
use crate::fractal::Particles;
use crate::mesh::{Material, Mesh, Texture};
use crate::rig::Pose;
use crate::scene::{ObjectId, Stage};
use foldhash::HashMap;
use glam::{Affine3A, Mat4, Vec4};
use image::RgbaImage;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use wgpu::BufferUsages;

/// What does not change about a mesh. Duplicates of an object share it.
struct Uploaded {
    mesh: Arc<Mesh>,
    rest: wgpu::Buffer,
    uvs: wgpu::Buffer,
    colors: wgpu::Buffer,
    indices: wgpu::Buffer,
    parts: Vec<(Range<u32>, Features, wgpu::BindGroup)>,
    textures: Vec<Known>,
    /// Three lines a triangle, made for the first wireframe.
    edges: OnceLock<wgpu::Buffer>,
}

type Known = (Arc<Texture>, Texels, wgpu::TextureView);

struct Instance {
    uploaded: Arc<Uploaded>,
    /// Made when it first leaves the rest pose.
    deformed: Option<Deformed>,
    particles: Option<Particles>,
    transform: wgpu::Buffer,
    group: wgpu::BindGroup,
}

pub struct Meshes {
    instances: Vec<(ObjectId, Instance)>,
    tint: Option<(Tint, wgpu::Buffer)>,
    kernels: Kernels,
    sampler: wgpu::Sampler,
    /// What stands in for each map that a material lacks.
    blanks: [wgpu::TextureView; 3],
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
        let blanks = [[255; 4], [128, 128, 255, 255], [255; 4]]
            .map(|texel| upload_texture(gpu, &RgbaImage::from_pixel(1, 1, texel.into()), Texels::Data));
        Self { instances: Vec::new(), tint: None, kernels: Kernels::default(), sampler, blanks }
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
                let transform = gpu.buffer(&[Vec4::ZERO; 5], BufferUsages::UNIFORM);
                let group = gpu.bind(&layouts.object, [(0, transform.as_entire_binding())]);
                Instance { uploaded: uploaded.clone(), deformed: None, particles: None, transform, group }
            });
            instance.deformed = instance.deformed.filter(|deformed| Arc::ptr_eq(&deformed.rig, rig));
            if instance.deformed.is_some() || object.pose != Pose::default() && !rig.mesh.is_cloud() {
                let deformed =
                    instance.deformed.get_or_insert_with(|| Deformed::new(gpu, rig.clone(), &uploaded.rest));
                deformed.set_pose(gpu, &mut self.kernels, &object.pose)?;
            }
            let emitter = object.emitter(rig);
            instance.particles.take_if(|running| {
                Some(running.emitter) != emitter || !Arc::ptr_eq(&instance.uploaded, &uploaded)
            });
            if let Some(emitter) = emitter {
                instance
                    .particles
                    .get_or_insert_with(|| Particles::new(gpu, emitter, &rig.mesh))
                    .go_to(stage.seconds());
                gpu.queue.write_buffer(
                    &instance.transform,
                    size_of::<Mat4>() as u64,
                    bytemuck::bytes_of(&[emitter.streak, emitter.glow]),
                );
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

    /// Draws each object's particles, with the pipeline for solid ones or for those that blend.
    pub fn draw_particles(
        &self,
        pass: &mut wgpu::RenderPass,
        mut pipeline: impl FnMut(bool) -> wgpu::RenderPipeline,
    ) {
        for (particles, group) in self
            .instances
            .iter()
            .filter_map(|(_, instance)| Some((instance.particles.as_ref()?, &instance.group)))
        {
            pass.set_pipeline(&pipeline(particles.emitter.points > 0));
            pass.set_bind_group(1, group, &[]);
            pass.set_vertex_buffer(0, particles.slots.slice(..));
            pass.draw(0..4, 0..particles.emitter.slots);
        }
    }

    /// Draws every part, or its edges, with the pipeline that `pipeline` gives for its features.
    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        as_edges: bool,
        mut pipeline: impl FnMut(Features) -> wgpu::RenderPipeline,
    ) {
        for (id, Instance { uploaded, deformed, group, particles, .. }) in &self.instances {
            // Points that have become particles are drawn as those.
            let has_no_edges =
                || uploaded.mesh.is_cloud() || gpu.check_room(2 * uploaded.indices.size() as usize).is_err();
            if particles.is_some() && uploaded.mesh.is_cloud() || as_edges && has_no_edges() {
                continue;
            }
            let tint = self.tint.as_ref().filter(|(tint, _)| tint.fits(*id, &uploaded.mesh));
            let vertices = deformed.as_ref().map_or(&uploaded.rest, |deformed| &deformed.posed);
            for (slot, buffer) in (0..).zip([
                vertices,
                &uploaded.uvs,
                &uploaded.colors,
                tint.map_or(&uploaded.colors, |(_, marks)| marks),
            ]) {
                pass.set_vertex_buffer(slot, buffer.slice(..));
            }
            let edges = || {
                gpu.buffer(
                    &uploaded
                        .mesh
                        .triangles
                        .par_iter()
                        .map(|&[a, b, c]| [a, b, b, c, c, a])
                        .collect::<Vec<_>>(),
                    BufferUsages::INDEX,
                )
            };
            let (indices, per_corner) =
                if as_edges { (uploaded.edges.get_or_init(edges), 2) } else { (&uploaded.indices, 1) };
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.set_bind_group(1, group, &[]);
            for (indices, features, material) in &uploaded.parts {
                pass.set_pipeline(&pipeline(Features { tinted: tint.is_some(), ..*features }));
                pass.set_bind_group(2, material, &[]);
                match features.points {
                    true => pass.draw(indices.clone(), 0..1),
                    false => pass.draw_indexed(per_corner * indices.start..per_corner * indices.end, 0, 0..1),
                }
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
        gpu.check_room(size_of_val(&mesh.triangles[..]).max(size_of_val(&mesh.positions[..])))?;
        let numbers = |material: &Material| {
            [material.color, Vec4::new(material.roughness, material.translucency, material.metallic, 0.0)]
        };
        let look = |material: &Material| {
            (
                numbers(material),
                material.cutout,
                material.unlit,
                material.maps().map(|map| map.map(Arc::as_ptr)),
            )
        };
        // Groups that look alike are drawn as one.
        let runs = mesh.parts.chunk_by(|a, b| look(&a.material) == look(&b.material));
        let runs = runs.map(|alike| {
            (3 * alike[0].triangles.start..3 * alike[alike.len() - 1].triangles.end, &alike[0].material)
        });
        let (dots, mut textures) =
            (Material { unlit: true, translucency: 1.0, ..Material::default() }, Vec::<Known>::new());
        let part = |(indices, material): (Range<usize>, &Material)| {
            let views: [_; 3] = std::array::from_fn(|nth| {
                let Some(map) = material.maps()[nth] else { return self.blanks[nth].clone() };
                let texels =
                    [if material.cutout { Texels::Cutout } else { Texels::Colors }, Texels::Data][nth.min(1)];
                let mut views = textures.iter().chain(known.iter().flat_map(|uploaded| &uploaded.textures));
                let found = views.find(|known| Arc::ptr_eq(&known.0, map) && known.1 == texels);
                let view =
                    found.map_or_else(|| upload_texture(gpu, &map.image, texels), |known| known.2.clone());
                textures.push((map.clone(), texels, view.clone()));
                view
            });
            let (uniform, [color, normal, finish]) = (
                gpu.buffer(&numbers(material), BufferUsages::UNIFORM),
                views.each_ref().map(wgpu::BindingResource::TextureView),
            );
            let resources = [
                uniform.as_entire_binding(),
                color,
                wgpu::BindingResource::Sampler(&self.sampler),
                normal,
                finish,
            ];
            let [textured, has_normals, has_finish] = material.maps().map(|map| map.is_some());
            let features = Features {
                mapped: (textured || has_normals || has_finish) && !mesh.uvs.is_empty(),
                colored: !mesh.colors.is_empty(),
                textured,
                cutout: textured && material.cutout,
                tinted: false,
                sheet: material.translucency > 0.0,
                detailed: has_normals || has_finish,
                unlit: material.unlit,
                points: mesh.is_cloud(),
            };
            (
                indices.start as u32..indices.end as u32,
                features,
                gpu.bind(&layouts.material, (0..).zip(resources)),
            )
        };
        let parts =
            runs.chain(mesh.is_cloud().then_some((0..mesh.positions.len(), &dots))).map(part).collect();
        Ok(Uploaded {
            mesh: mesh.clone(),
            edges: OnceLock::new(),
            rest: if mesh.is_cloud() {
                gpu.buffer(&mesh.positions, BufferUsages::VERTEX)
            } else {
                vertex_buffer(gpu, &mesh.positions, &mesh.normals)?
            },
            uvs: gpu.buffer(&mesh.uvs, BufferUsages::VERTEX),
            colors: gpu.buffer(&mesh.colors, BufferUsages::VERTEX),
            indices: gpu.buffer(&mesh.triangles, BufferUsages::INDEX),
            parts,
            textures,
        })
    }
}
