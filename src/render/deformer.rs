//! Runs `shaders/deform.wgsl`. Its output is the vertex buffer that the renderer draws.

use super::Gpu;
use crate::Result;
use crate::mesh::Vertices;
use crate::rig::{Grabbed, Link, Pose, Posture, PullChange, Pulls, Rig};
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
    limb: [glam::Vec4; 10],
    turn: [glam::Vec4; 5],
}

/// The compiled shader, in as many variants as have been needed.
#[derive(Default)]
pub(super) struct Kernels {
    pipelines: HashMap<(&'static str, [bool; 6]), wgpu::ComputePipeline>,
}

impl Kernels {
    fn get(&mut self, gpu: &Gpu, entry: &'static str, uses: [bool; 6]) -> wgpu::ComputePipeline {
        let compile = || {
            let constants: Vec<(&str, f64)> =
                ["any_spine", "any_turn", "any_rotate", "any_bend", "many_limbs", "many_turns"]
                    .into_iter()
                    .zip(uses.map(f64::from))
                    .collect();
            gpu.kernel(SOURCE, entry, &constants)
        };
        self.pipelines.entry((entry, uses)).or_insert_with(compile).clone()
    }
}

/// Positions and normals, interleaved, for both the deformer and the renderer.
pub(super) fn vertex_buffer(gpu: &Gpu, positions: &[Vec3], normals: &[Vec3]) -> Result<wgpu::Buffer> {
    gpu.check_room(positions.len() * VERTEX_BYTES)?;
    let vertices: Vec<[Vec3; 2]> =
        positions.par_iter().zip(normals).map(|(&position, &normal)| [position, normal]).collect();
    Ok(gpu.buffer(&vertices, BufferUsages::VERTEX | BufferUsages::STORAGE | BufferUsages::COPY_SRC))
}

/// One run of vertices, with its links numbered from its own start.
struct Chunk {
    vertices: Range<usize>,
    /// The place in the rig's list of each of its innermost links.
    places: Vec<u32>,
    links: wgpu::Buffer,
    grabbed: Option<wgpu::Buffer>,
    batches: [wgpu::Buffer; 2],
}

impl Chunk {
    fn all(gpu: &Gpu, rig: &Rig) -> Vec<Self> {
        let count = rig.mesh.positions.len();
        let mut places = vec![Vec::new(); count.div_ceil(CHUNK_VERTICES)];
        rig.links
            .iter()
            .zip(0..)
            .for_each(|(link, place)| places[link.vertex as usize / CHUNK_VERTICES].push(place));
        let chunk = |(places, start): (Vec<u32>, usize)| {
            let own = |&place: &u32| Link {
                vertex: rig.links[place as usize].vertex - start as u32,
                ..rig.links[place as usize]
            };
            let (mut links, mut at): (Vec<Link>, usize) = (places.iter().map(own).collect(), 0);
            while let Some(link) = links.get(at) {
                if let Some(&further) = rig.further_links.get(link.next as usize) {
                    links[at].next = links.len() as u32;
                    links.push(further);
                }
                at += 1;
            }
            let batches = [(); 2].map(|()| gpu.buffer(&[Batch::default()], BufferUsages::UNIFORM));
            Self {
                vertices: start..count.min(start + CHUNK_VERTICES),
                places,
                links: gpu.buffer(&links, BufferUsages::STORAGE),
                grabbed: None,
                batches,
            }
        };
        places.into_iter().zip((0..).step_by(CHUNK_VERTICES)).map(chunk).collect()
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
    /// Limbs, turns and stations: all that a drag uploads.
    posture: [wgpu::Buffer; 3],
}

impl Deformed {
    pub fn new(gpu: &Gpu, rig: Arc<Rig>, rest: &wgpu::Buffer) -> Self {
        let posed = gpu.blank_buffer(rest.size(), rest.usage());
        gpu.submit(|encoder| encoder.copy_buffer_to_buffer(rest, 0, &posed, 0, None));
        let (chunks, joints) = (Chunk::all(gpu, &rig), gpu.buffer(&rig.joints, BufferUsages::STORAGE));
        let posture = [(); 3].map(|()| gpu.blank_buffer(4096, BufferUsages::STORAGE));
        Self {
            rig,
            posed,
            pose: Pose::default(),
            pulls: Pulls::default(),
            shape: rest.clone(),
            chunks,
            joints,
            posture,
        }
    }

    /// Returns the bytes that it uploaded.
    pub fn set_pose(&mut self, gpu: &Gpu, kernels: &mut Kernels, pose: &Pose) -> Result<usize> {
        let (mut uploaded, mut passes) = (0, Vec::new());
        let change = self.pulls.follow(&self.rig, &pose.pulls);
        if change == PullChange::Everything {
            uploaded += self.upload_pulls(gpu)?;
        }
        if let Some(pull) = pose.pulls.last().filter(|_| change != PullChange::Nothing) {
            let pipeline = kernels.get(gpu, "pull", [true; 6]);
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
                let resources = vec![(8, chunk.part_of(&self.shape)), (9, grabbed.as_entire_binding())];
                passes.push((
                    pipeline.clone(),
                    self.bind(gpu, &pipeline, chunk, &chunk.batches[0], batch, resources),
                    count,
                ));
            }
        }
        let stale = self.rig.stale_links(&self.pose, pose);
        if !stale.is_empty() {
            let posture = Posture::new(&self.rig, pose);
            let parts: [&[u8]; 3] = [
                bytemuck::cast_slice(&posture.limbs),
                bytemuck::cast_slice(&posture.turns),
                bytemuck::cast_slice(&posture.stations),
            ];
            for (buffer, bytes) in self.posture.iter_mut().zip(parts) {
                if buffer.size() < bytes.len() as u64 {
                    *buffer = gpu.blank_buffer(bytes.len().next_power_of_two() as u64, BufferUsages::STORAGE);
                }
                gpu.queue.write_buffer(buffer, 0, bytes);
                uploaded += bytes.len();
            }
            // A card branches well, and compiling a variant would only stall the first drag.
            let ([spine, turn, rotate], limb) = (posture.features(), self.rig.links[stale.start].limb);
            let many_limbs = limb != self.rig.links[stale.end - 1].limb || !self.rig.further_links.is_empty();
            let pipeline = kernels.get(
                gpu,
                "deform",
                if gpu.is_software() {
                    [spine, turn, rotate, !posture.stations.is_empty(), many_limbs, posture.turns.len() > 1]
                } else {
                    [true; 6]
                },
            );
            for chunk in &self.chunks {
                let [first, end] = [stale.start, stale.end]
                    .map(|place| chunk.places.partition_point(|&own| (own as usize) < place) as u32);
                let whole = [&chunk.links, &self.joints]
                    .into_iter()
                    .chain(&self.posture)
                    .map(wgpu::Buffer::as_entire_binding);
                let resources = (2..).zip([chunk.part_of(&self.shape)].into_iter().chain(whole)).collect();
                let batch = Batch {
                    first,
                    count: end - first,
                    limb: bytemuck::cast(posture.limbs[limb as usize]),
                    turn: posture.turns.first().map(|&turn| bytemuck::cast(turn)).unwrap_or_default(),
                    ..Batch::default()
                };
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
