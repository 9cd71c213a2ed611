//! The particle system, which `shaders/particles.wgsl` runs.

use crate::Result;
use crate::gpu::Gpu;
use crate::mesh::{Bounds, Mesh};
use crate::rig::Wind;
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use wgpu::BufferUsages;

pub const SOURCE: &str = include_str!("../../shaders/particles.wgsl");

/// How particles are born and move. The shader has the same layout, and says what the fields mean.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[expect(missing_docs)]
pub struct Emitter {
    pub center: Vec3,
    pub slots: u32,
    pub extent: Vec3,
    pub cycles: u32,
    pub velocity: Vec3,
    pub life: f32,
    pub velocity_spread: Vec3,
    pub life_spread: f32,
    pub gravity: Vec3,
    pub swirl: f32,
    pub obstacle: Vec4,
    pub colors: [Vec4; 2],
    pub sizes: [f32; 2],
    pub bounce: f32,
    pub gather: f32,
    pub sweep: Vec4,
    pub seed: u32,
    pub points: u32,
    pub streak: f32,
    pub glow: f32,
}

impl Emitter {
    /// The same, with enough slots to give birth to `rate` particles a second.
    pub fn at_rate(self, rate: f32) -> Self {
        let cycles = (Wind::PERIOD / (self.life + self.life_spread)).floor().max(1.0);
        Self { cycles: cycles as u32, slots: ((rate * Wind::PERIOD / cycles) as u32).max(1), ..self }
    }

    /// Roughly where its particles go, given the box around its own mesh.
    pub fn reach(&self, mesh: Bounds) -> Bounds {
        let seconds = 1.08 * self.life;
        let flight = self.velocity * seconds + self.gravity * seconds * seconds / 2.0;
        match self.bounce > 0.0 {
            true => mesh,
            false if self.points > 0 => {
                mesh.union(Bounds { min: mesh.min + flight / 4.0, max: mesh.max + flight / 4.0 })
            }
            false => {
                mesh.union(Bounds { min: self.center - self.extent, max: self.center + self.extent + flight })
            }
        }
    }
}

/// One slot of a particle system. The shader has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Particle {
    /// Where it was after its last whole step.
    pub position: Vec3,
    /// The seconds since then.
    pub lead: f32,
    /// Its velocity then.
    pub velocity: Vec3,
    /// Its radius; zero if the slot is empty.
    pub size: f32,
    /// sRGB, and opacity.
    pub color: [u8; 4],
    /// How many steps of 1/60 s it has made.
    pub steps: u32,
    birth: u32,
    knocks: u32,
}

/// A running particle system.
pub struct Particles {
    gpu: Gpu,
    pub(crate) emitter: Emitter,
    pub(crate) slots: wgpu::Buffer,
    clock: wgpu::Buffer,
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
}

impl Particles {
    /// If the emitter has `points`, particles start at those of `mesh`, in their colours.
    pub fn new(gpu: &Gpu, emitter: Emitter, mesh: &Mesh) -> Self {
        let start = |at: usize| {
            mesh.positions[at]
                .extend(f32::from_ne_bytes(mesh.colors.get(at).copied().unwrap_or_default()))
                .to_array()
                .map(f32::to_bits)
        };
        let starts: Vec<[u32; 4]> =
            (0..mesh.positions.len().min(emitter.points as usize)).map(start).collect();
        let usage = BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::COPY_SRC;
        let slots = gpu.blank_buffer(u64::from(emitter.slots.max(1)) * size_of::<Particle>() as u64, usage);
        let (clock, pipeline) =
            (gpu.buffer(&[Vec4::ZERO], BufferUsages::UNIFORM), gpu.kernel(SOURCE, "advance", &[]));
        let buffers = [
            &gpu.buffer(&[emitter], BufferUsages::UNIFORM),
            &clock,
            &gpu.buffer(&starts, BufferUsages::STORAGE),
            &slots,
        ];
        let group = gpu.bind(
            &pipeline.get_bind_group_layout(0),
            (0..).zip(buffers.map(wgpu::Buffer::as_entire_binding)),
        );
        Self { gpu: gpu.clone(), emitter, slots, clock, pipeline, group }
    }

    /// Starts bringing every particle to a moment. The result does not depend on the moments before.
    pub fn go_to(&mut self, seconds: f32) {
        self.gpu.queue.write_buffer(
            &self.clock,
            0,
            bytemuck::bytes_of(&[seconds.rem_euclid(Wind::PERIOD), Wind::PERIOD]),
        );
        self.gpu.dispatch(&self.pipeline, &self.group, [self.emitter.slots.div_ceil(64), 1]);
    }

    /// Every slot, as it is now.
    pub fn read(&self) -> Result<Vec<Particle>> {
        self.gpu.fetch(&self.slots)
    }
}
