//! Runs `shaders/deform.wgsl`. Its output is the vertex buffer that the renderer draws.

use super::Gpu;
use crate::Result;
use crate::mesh::Vertices;
use crate::rig::{Grabbed, Influence, Pose, PosedBones, PullChange, Pulls, Rig};
use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use wgpu::BufferUsages;

pub(super) const SOURCE: &str = include_str!("../../shaders/deform.wgsl");
/// A storage binding may hold as little as 128 MiB, so vertices are bound this many at a time.
const CHUNK_VERTICES: usize = 1 << 19;
const VERTEX_BYTES: usize = size_of::<[Vec3; 2]>();
const GROUP_SIZE: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Batch {
    pivot: Vec3,
    first: u32,
    by: Vec3,
    count: u32,
    rotation: Vec3,
    factor: f32,
    roundness: f32,
    padding: [u32; 3],
}

/// The parts of the shader that a pose needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Needs {
    any_curve: bool,
    any_line: bool,
}

impl Needs {
    const ALL: Self = Self { any_curve: true, any_line: true };

    fn of(bones: &PosedBones) -> Self {
        Self {
            any_curve: !bones.curves.is_empty(),
            any_line: bones.curves.iter().any(|curve| curve.follows_line != 0),
        }
    }
}

/// The compiled shader, in as many variants as have been needed.
#[derive(Default)]
pub(super) struct Kernels {
    pipelines: HashMap<(&'static str, Needs), wgpu::ComputePipeline>,
}

impl Kernels {
    fn get(&mut self, gpu: &Gpu, entry: &'static str, needs: Needs) -> wgpu::ComputePipeline {
        let constants = [("any_curve", needs.any_curve.into()), ("any_line", needs.any_line.into())];
        self.pipelines.entry((entry, needs)).or_insert_with(|| gpu.kernel(SOURCE, entry, &constants)).clone()
    }
}

/// Positions and normals, interleaved, for both the deformer and the renderer.
pub(super) fn vertex_buffer(gpu: &Gpu, positions: &[Vec3], normals: &[Vec3]) -> Result<wgpu::Buffer> {
    gpu.check_room(positions.len() * VERTEX_BYTES)?;
    let vertices: Vec<[Vec3; 2]> =
        positions.par_iter().zip(normals).map(|(&position, &normal)| [position, normal]).collect();
    Ok(gpu.buffer(&vertices, BufferUsages::VERTEX | BufferUsages::STORAGE | BufferUsages::COPY_SRC))
}

/// One run of vertices.
struct Chunk {
    vertices: Range<usize>,
    /// For each vertex, the word at which its influences start; and after those, the influences.
    skin: wgpu::Buffer,
    grabbed: Option<wgpu::Buffer>,
    batches: [wgpu::Buffer; 2],
}

impl Chunk {
    fn new(gpu: &Gpu, rig: &Rig, vertices: Range<usize>) -> Self {
        let lists = rig.skin.lists.get(vertices.clone()).unwrap_or_default();
        let mut words: Vec<u32> = Vec::new();
        // Lists lie in the order of their vertices, so those of a run of vertices are a run too.
        if let [first, .., last] | [first @ last] = *lists {
            let end = last as usize + rig.skin.influences_of(vertices.end - 1).len();
            let word_of =
                |list: u32| (lists.len() + (list - first) as usize * size_of::<Influence>() / 4) as u32;
            words.extend(lists.iter().copied().map(word_of));
            words.extend(bytemuck::cast_slice::<_, u32>(&rig.skin.influences[first as usize..end]));
        }
        let batches = [(); 2].map(|()| gpu.buffer(&[Batch::default()], BufferUsages::UNIFORM));
        Self { vertices, skin: gpu.buffer(&words, BufferUsages::STORAGE), grabbed: None, batches }
    }

    fn part_of<'a>(&self, buffer: &'a wgpu::Buffer) -> wgpu::BindingResource<'a> {
        let (offset, size) =
            ((self.vertices.start * VERTEX_BYTES) as u64, (self.vertices.len() * VERTEX_BYTES) as u64);
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: size.try_into().ok() })
    }
}

/// One rig's buffers, and the pose that they are in.
pub(super) struct Deformed {
    pub rig: Arc<Rig>,
    pub posed: wgpu::Buffer,
    pose: Pose,
    pulls: Pulls,
    /// The vertices before any limb moves them: the mesh at rest, or else a pulled copy.
    shape: wgpu::Buffer,
    chunks: Vec<Chunk>,
    joints: wgpu::Buffer,
    /// Bones, motions, curves and stations: all that a drag uploads.
    posed_bones: [wgpu::Buffer; 4],
}

impl Deformed {
    pub fn new(gpu: &Gpu, rig: Arc<Rig>, rest: &wgpu::Buffer) -> Self {
        let posed = gpu.blank_buffer(rest.size(), rest.usage());
        gpu.submit(|encoder| encoder.copy_buffer_to_buffer(rest, 0, &posed, 0, None));
        let count = rig.mesh.positions.len();
        let chunk = |start: usize| Chunk::new(gpu, &rig, start..count.min(start + CHUNK_VERTICES));
        let chunks = (0..count).step_by(CHUNK_VERTICES).map(chunk).collect();
        let joints = gpu.buffer(&rig.joints, BufferUsages::STORAGE);
        let posed_bones = [(); 4].map(|()| gpu.blank_buffer(4096, BufferUsages::STORAGE));
        Self {
            rig,
            posed,
            pose: Pose::default(),
            pulls: Pulls::default(),
            shape: rest.clone(),
            chunks,
            joints,
            posed_bones,
        }
    }

    /// Returns the bytes that it uploaded.
    pub fn set_pose(&mut self, gpu: &Gpu, kernels: &mut Kernels, pose: &Pose) -> Result<usize> {
        let (mut uploaded, mut passes) = (0, Vec::new());
        let change = self.pulls.follow(&self.rig, pose);
        if change == PullChange::Everything {
            uploaded += self.upload_pulls(gpu)?;
        }
        if let Some(pull) = pose.pulls.last().filter(|_| change != PullChange::Nothing) {
            let pipeline = kernels.get(gpu, "pull", Needs::ALL);
            for (chunk, grabbed) in
                self.chunks.iter().filter_map(|chunk| Some((chunk, chunk.grabbed.as_ref()?)))
            {
                let count = grabbed.size() as u32 / size_of::<Grabbed>() as u32;
                let batch = Batch {
                    pivot: self.pulls.pivot,
                    first: 0,
                    by: pull.by,
                    count,
                    rotation: pull.rotation,
                    factor: pull.factor,
                    ..Batch::default()
                };
                let resources = vec![(9, chunk.part_of(&self.shape)), (10, grabbed.as_entire_binding())];
                passes.push((
                    pipeline.clone(),
                    self.bind(gpu, &pipeline, chunk, &chunk.batches[0], batch, resources),
                    count,
                ));
            }
        }
        let stale = self.rig.stale(&self.pose, pose).vertices;
        if !stale.is_empty() {
            let bones = PosedBones::new(&self.rig, pose);
            uploaded += self.upload_bones(gpu, &bones);
            // A card branches well, and compiling a variant would only stall the first drag.
            let pipeline =
                kernels.get(gpu, "deform", if gpu.is_software() { Needs::of(&bones) } else { Needs::ALL });
            for chunk in &self.chunks {
                let Range { start, end } = chunk.vertices;
                let [first, end] =
                    [stale.start, stale.end].map(|vertex| (vertex.clamp(start, end) - start) as u32);
                let whole = [&chunk.skin, &self.joints].into_iter().chain(&self.posed_bones);
                let resources = [chunk.part_of(&self.shape)]
                    .into_iter()
                    .chain(whole.map(wgpu::Buffer::as_entire_binding));
                let resources = (2..).zip(resources).collect();
                let roundness = self.rig.skin.blend.roundness();
                let batch = Batch { first, count: end - first, roundness, ..Batch::default() };
                passes.push((
                    pipeline.clone(),
                    self.bind(gpu, &pipeline, chunk, &chunk.batches[1], batch, resources),
                    batch.count,
                ));
            }
        }
        if !passes.is_empty() {
            gpu.submit(|encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                for (pipeline, group, count) in &passes {
                    pass.set_pipeline(pipeline);
                    pass.set_bind_group(0, group, &[]);
                    pass.dispatch_workgroups(count.div_ceil(GROUP_SIZE as u32), 1, 1);
                }
            });
        }
        self.pose.clone_from(pose);
        Ok(uploaded + passes.len() * size_of::<Batch>())
    }

    fn bind<'a>(
        &'a self,
        gpu: &Gpu,
        pipeline: &wgpu::ComputePipeline,
        chunk: &'a Chunk,
        uniform: &'a wgpu::Buffer,
        batch: Batch,
        more: Vec<(u32, wgpu::BindingResource<'a>)>,
    ) -> wgpu::BindGroup {
        gpu.queue.write_buffer(uniform, 0, bytemuck::bytes_of(&batch));
        gpu.bind(
            &pipeline.get_bind_group_layout(0),
            [(0, uniform.as_entire_binding()), (1, chunk.part_of(&self.posed))].into_iter().chain(more),
        )
    }

    fn upload_bones(&mut self, gpu: &Gpu, bones: &PosedBones) -> usize {
        let parts: [&[u8]; 4] = [
            bytemuck::cast_slice(&bones.bones),
            bytemuck::cast_slice(&bones.motions),
            bytemuck::cast_slice(&bones.curves),
            bytemuck::cast_slice(&bones.stations),
        ];
        for (buffer, bytes) in self.posed_bones.iter_mut().zip(parts) {
            if buffer.size() < bytes.len() as u64 {
                *buffer = gpu.blank_buffer(bytes.len().next_power_of_two() as u64, BufferUsages::STORAGE);
            }
            gpu.queue.write_buffer(buffer, 0, bytes);
        }
        parts.iter().map(|bytes| bytes.len()).sum()
    }

    fn upload_pulls(&mut self, gpu: &Gpu) -> Result<usize> {
        let (positions, normals) = self.pulls.shape(&self.rig);
        self.shape = vertex_buffer(gpu, positions, normals)?;
        gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&self.shape, 0, &self.posed, 0, None));
        for chunk in &mut self.chunks {
            let held =
                self.pulls.grabbed.iter().filter(|held| chunk.vertices.contains(&(held.vertex as usize)));
            let mut held: Vec<Grabbed> = held.copied().collect();
            held.iter_mut().for_each(|held| held.vertex -= chunk.vertices.start as u32);
            chunk.grabbed = (!held.is_empty()).then(|| gpu.buffer(&held, BufferUsages::STORAGE));
        }
        Ok(self.shape.size() as usize + size_of_val(&self.pulls.grabbed[..]))
    }
}

/// The compute-shader deformer on its own, without a picture.
pub struct GpuDeformer {
    gpu: Gpu,
    kernels: Kernels,
    deformed: Deformed,
}

impl GpuDeformer {
    /// Uploads `rig`, at rest.
    pub fn new(gpu: &Gpu, rig: Arc<Rig>) -> Result<Self> {
        let rest = vertex_buffer(gpu, &rig.mesh.positions, &rig.mesh.normals)?;
        Ok(Self { gpu: gpu.clone(), kernels: Kernels::default(), deformed: Deformed::new(gpu, rig, &rest) })
    }

    /// Starts moving the vertices to `pose`, and returns the bytes that this uploaded.
    pub fn set_pose(&mut self, pose: &Pose) -> Result<usize> {
        self.deformed.set_pose(&self.gpu, &mut self.kernels, pose)
    }

    /// Waits for the vertices and fetches them.
    pub fn vertices(&self) -> Result<Vertices> {
        let (positions, normals) =
            self.gpu.fetch::<[Vec3; 2]>(&self.deformed.posed)?.into_iter().map(<(Vec3, Vec3)>::from).unzip();
        Ok(Vertices { positions, normals })
    }
}
