//! The one owner of what the graphics device holds of a stage. It uploads only what has changed.

use super::deformer::{Deformed, Kernels, vertex_buffer};
use super::materials::{Bound, Materials};
use super::pipelines::{Features, Layouts};
use super::{Gpu, Tint, clear};
use crate::Result;
use crate::fractal::Particles;
use crate::mesh::{Alpha, Material, Mesh};
use crate::rig::Pose;
use crate::scene::{ObjectId, Stage, View};
use foldhash::HashMap;
use glam::{Affine3A, Mat4, Vec2, Vec4};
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
    /// Neighbouring parts of one material are drawn as one.
    runs: Vec<Run>,
    /// Three lines a triangle, made for the first wireframe.
    edges: OnceLock<wgpu::Buffer>,
}

struct Run {
    /// Corners of triangles, or points.
    indices: Range<u32>,
    material: Bound,
}

/// What a pass draws of the meshes.
#[derive(Clone, Copy, PartialEq)]
pub enum Drawn {
    /// What hides the things behind it.
    Solids,
    /// Those, and what can be seen through.
    Faces,
    Edges,
}

/// The triangles that can be seen through, back to front.
struct Sorted {
    indices: wgpu::Buffer,
    batches: Vec<Batch>,
}

/// A stretch of those with one object and material.
struct Batch {
    instance: usize,
    run: usize,
    indices: Range<u32>,
}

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
    materials: Materials,
    clear: Option<Sorted>,
}

impl Meshes {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            instances: Vec::new(),
            tint: None,
            kernels: Kernels::default(),
            materials: Materials::new(gpu),
            clear: None,
        }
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
        let mut known: HashMap<*const Mesh, Arc<Uploaded>> = self
            .instances
            .iter()
            .map(|(_, instance)| (Arc::as_ptr(&instance.uploaded.mesh), instance.uploaded.clone()))
            .collect();
        let mut before: HashMap<ObjectId, Instance> = self.instances.drain(..).collect();
        for (object, rig) in stage.visible() {
            let uploaded = match known.get(&Arc::as_ptr(&rig.mesh)) {
                Some(found) => found.clone(),
                None => Arc::new(self.upload(gpu, layouts, &rig.mesh)?),
            };
            known.insert(Arc::as_ptr(&rig.mesh), uploaded.clone());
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
        self.materials.forget_unused();
        Ok(())
    }

    /// Puts what can be seen through in order for `view`. `stage` is the one that was last followed.
    pub fn sort_clear(&mut self, gpu: &Gpu, stage: &Stage, view: &View) {
        let runs = || self.instances.iter().flat_map(|(_, instance)| &instance.uploaded.runs);
        if !runs().any(|run| run.material.alpha == Alpha::Blend) {
            self.clear = None;
            return;
        }
        let mut triangles = Vec::new();
        let mut batches: Vec<Batch> = Vec::new();
        for clear::Triangle { object: instance, number } in clear::back_to_front(stage, view) {
            let uploaded = &self.instances[instance].1.uploaded;
            let run = uploaded.runs.partition_point(|run| run.indices.end as usize <= 3 * number);
            triangles.push(uploaded.mesh.triangles[number]);
            let end = 3 * triangles.len() as u32;
            match batches.last_mut().filter(|last| last.instance == instance && last.run == run) {
                Some(last) => last.indices.end = end,
                None => batches.push(Batch { instance, run, indices: end - 3..end }),
            }
        }
        let fits = gpu.check_room(size_of_val(&triangles[..])).is_ok();
        self.clear = fits.then(|| Sorted { indices: gpu.buffer(&triangles, BufferUsages::INDEX), batches });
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

    /// Draws every part, with the pipeline that `pipeline` gives for its features.
    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        drawn: Drawn,
        mut pipeline: impl FnMut(Features) -> wgpu::RenderPipeline,
    ) {
        for (number, (_, Instance { uploaded, particles, .. })) in self.instances.iter().enumerate() {
            // Points that have become particles are drawn as those.
            let has_no_edges =
                || uploaded.mesh.is_cloud() || gpu.check_room(2 * uploaded.indices.size() as usize).is_err();
            if particles.is_some() && uploaded.mesh.is_cloud() || drawn == Drawn::Edges && has_no_edges() {
                continue;
            }
            let tinted = self.set_instance(pass, number);
            let edges = || {
                let ends = uploaded.mesh.triangles.par_iter().map(|&[a, b, c]| [a, b, b, c, c, a]);
                gpu.buffer(&ends.collect::<Vec<_>>(), BufferUsages::INDEX)
            };
            let (indices, per_corner) = match drawn {
                Drawn::Edges => (uploaded.edges.get_or_init(edges), 2),
                _ => (&uploaded.indices, 1),
            };
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            for Run { indices, material } in &uploaded.runs {
                let cutout = match material.alpha {
                    Alpha::Opaque => false,
                    Alpha::Mask(_) => true,
                    Alpha::Blend => drawn == Drawn::Solids,
                };
                pass.set_pipeline(&pipeline(Features { tinted, cutout, ..material.features }));
                pass.set_bind_group(2, &material.group, &[]);
                match material.features.points {
                    true => pass.draw(indices.clone(), 0..1),
                    false => pass.draw_indexed(per_corner * indices.start..per_corner * indices.end, 0, 0..1),
                }
            }
        }
    }

    /// Draws what can be seen through, in the order that was last found.
    pub fn draw_clear(
        &self,
        pass: &mut wgpu::RenderPass,
        mut pipeline: impl FnMut(Features) -> wgpu::RenderPipeline,
    ) {
        let Some(Sorted { indices, batches }) = &self.clear else { return };
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for of_instance in batches.chunk_by(|a, b| a.instance == b.instance) {
            let tinted = self.set_instance(pass, of_instance[0].instance);
            for batch in of_instance {
                let material = &self.instances[batch.instance].1.uploaded.runs[batch.run].material;
                pass.set_pipeline(&pipeline(Features { tinted, blended: true, ..material.features }));
                pass.set_bind_group(2, &material.group, &[]);
                pass.draw_indexed(batch.indices.clone(), 0, 0..1);
            }
        }
    }

    /// Binds an object's vertices and transform. Returns whether it is tinted.
    fn set_instance(&self, pass: &mut wgpu::RenderPass, number: usize) -> bool {
        let (id, Instance { uploaded, deformed, group, .. }) = &self.instances[number];
        let tint = self.tint.as_ref().filter(|(tint, _)| tint.fits(*id, &uploaded.mesh));
        let buffers = [
            deformed.as_ref().map_or(&uploaded.rest, |deformed| &deformed.posed),
            &uploaded.uvs,
            &uploaded.colors,
            tint.map_or(&uploaded.colors, |(_, marks)| marks),
        ];
        (0..).zip(buffers).for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
        pass.set_bind_group(1, group, &[]);
        tint.is_some()
    }

    fn upload(&mut self, gpu: &Gpu, layouts: &Layouts, mesh: &Arc<Mesh>) -> Result<Uploaded> {
        gpu.check_room(size_of_val(&mesh.triangles[..]).max(size_of_val(&mesh.positions[..])))?;
        let dots = Material { unlit: true, translucency: 1.0, ..Material::default() };
        let spans = mesh.parts.chunk_by(|a, b| a.material == b.material).map(|alike| {
            (3 * alike[0].triangles.start..3 * alike[alike.len() - 1].triangles.end, &alike[0].material)
        });
        let alpha_of = mesh.alpha_in_effect();
        let mut known: HashMap<&Material, Bound> = HashMap::default();
        let mut runs = Vec::new();
        for (indices, material) in spans.chain(mesh.is_cloud().then_some((0..mesh.positions.len(), &dots))) {
            let bind = || self.materials.bind(gpu, layouts, mesh, material, alpha_of(material));
            let material = known.entry(material).or_insert_with(bind).clone();
            runs.push(Run { indices: indices.start as u32..indices.end as u32, material });
        }
        runs.retain(|run| !run.indices.is_empty());
        let both_uvs: Vec<Vec2> =
            mesh.uvs.iter().zip(&mesh.second_uvs).flat_map(|(&first, &second)| [first, second]).collect();
        Ok(Uploaded {
            mesh: mesh.clone(),
            edges: OnceLock::new(),
            rest: if mesh.is_cloud() {
                gpu.buffer(&mesh.positions, BufferUsages::VERTEX)
            } else {
                vertex_buffer(gpu, &mesh.positions, &mesh.normals)?
            },
            uvs: gpu.buffer(if both_uvs.is_empty() { &mesh.uvs } else { &both_uvs }, BufferUsages::VERTEX),
            colors: gpu.buffer(&mesh.colors, BufferUsages::VERTEX),
            indices: gpu.buffer(&mesh.triangles, BufferUsages::INDEX),
            runs,
        })
    }
}
