//! One picture: the frame's constants, and its passes in order.
//!
//! At full quality: a shadow map; depth and normals; sky and sun exposure from those; then the
//! backdrop and the meshes, multisampled.

use super::look::Lights;
use super::meshes::{Drawn, Meshes};
use super::pipelines::{Features, Layouts, Pass, Pipelines};
use super::targets::{EXPOSURE, FullTargets, Targets, begin, target};
use super::{Gpu, Look, Quality, Style, clear};
use crate::Result;
use crate::error::bail;
use crate::mesh::Bounds;
use crate::scene::{Stage, View};
use bytemuck::{Pod, Zeroable};
use glam::camera::rh::{proj::directx, view::look_to_mat4};
use glam::{Affine3A, Mat4, Vec2, Vec3, Vec3Swizzles, Vec4};
use image::RgbaImage;
use wgpu::BindingResource::TextureView;

/// `shaders/frame.wgsl` has the same layout, and says what the fields mean.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Frame {
    clip_from_stage: Mat4,
    stage_from_clip: Mat4,
    shadow_from_stage: Mat4,
    eye: Vec4,
    to_sun: Vec3,
    ground_height: f32,
    to_headlight: Vec3,
    grid_step: f32,
    sun: Vec3,
    headlight: f32,
    sky: Vec3,
    occlusion_radius: f32,
    bounce: Vec3,
    shadow_width: f32,
    backdrop: [Vec4; 2],
    grid_origin: Vec2,
    size: Vec2,
    shadow_depth: f32,
    padding: [f32; 3],
}

impl Frame {
    fn new(view: &View, bounds: Bounds, floor: f32, stage_from_world: Affine3A, look: &Look) -> Self {
        let (lights, size) = (Lights::new(&view.camera), bounds.size());
        let mut staged = *view;
        (staged.camera.target, staged.camera.distance) =
            (stage_from_world.transform_point3(view.camera.target), view.camera.distance / size);
        let camera = &staged.camera;
        let clip_from_stage = staged.clip_from_world(bounds.transformed(stage_from_world));
        // The shadow map covers the scene with room for raised limbs, or in a close-up what is seen.
        let reach = camera.distance.clamp(0.05, 0.65);
        let center = camera.target.clamp_length_max(0.65 - reach);
        let shadow_from_stage = directx::orthographic(-reach, reach, -reach, reach, 2.0, -2.0)
            * look_to_mat4(center, -lights.to_sun, Vec3::Y);
        let decade = 10f32.powf((size / 20.0).log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|digit| digit * decade)
            .into_iter()
            .find(|&step| step >= size / 20.0)
            .unwrap_or(decade);
        Self {
            clip_from_stage,
            stage_from_clip: clip_from_stage.as_dmat4().inverse().as_mat4(),
            shadow_from_stage,
            eye: if camera.orthographic { (-staged.forward()).extend(0.0) } else { camera.eye().extend(1.0) },
            to_sun: lights.to_sun,
            ground_height: (floor - bounds.center().y) / size,
            to_headlight: lights.to_headlight,
            grid_step: if look.grid { step / size } else { 0.0 },
            sun: Lights::SUN,
            headlight: Lights::HEADLIGHT,
            sky: Lights::SKY,
            occlusion_radius: (0.05 * camera.distance).min(0.08),
            bounce: Lights::BOUNCE,
            shadow_width: 2.0 * reach,
            backdrop: look.backdrop.colors(),
            grid_origin: bounds.center().xz() % (5.0 * step) / size,
            size: view.size,
            shadow_depth: 4.0,
            padding: [0.0; 3],
        }
    }
}

/// One thing to draw.
#[derive(Clone, Copy)]
enum Step {
    /// A triangle over every pixel.
    Screen(Pass),
    Meshes(Pass, Drawn),
    /// What can be seen through.
    Clear(Pass),
    Particles {
        sampled: bool,
    },
}

/// Draws stages through wgpu. It keeps what it has uploaded, so a second picture costs little.
pub struct Renderer {
    gpu: Gpu,
    layouts: Layouts,
    pipelines: Pipelines,
    meshes: Meshes,
    frame: wgpu::Buffer,
    /// The frame with no exposure texture, for passes that run before there is one.
    unexposed: wgpu::BindGroup,
    targets: Targets,
}

impl Renderer {
    /// A renderer on `gpu`.
    pub fn new(gpu: &Gpu) -> Self {
        let (layouts, frame) =
            (Layouts::new(gpu), gpu.buffer(&[Frame::zeroed()], wgpu::BufferUsages::UNIFORM));
        let unexposed = gpu.bind(
            &layouts.frame,
            [(0, frame.as_entire_binding()), (1, TextureView(&target(gpu, [1; 2], EXPOSURE, 1)))],
        );
        Self {
            gpu: gpu.clone(),
            layouts,
            pipelines: Pipelines::default(),
            meshes: Meshes::new(gpu),
            frame,
            unexposed,
            targets: Targets::new(gpu, [1; 2]),
        }
    }

    /// Starts drawing a picture the size of `view`, in pixels, and returns the texture that will hold it.
    pub fn draw(&mut self, stage: &Stage, view: &View, look: &Look) -> Result<&wgpu::TextureView> {
        let Self { gpu, layouts, pipelines, meshes, frame, unexposed, targets } = self;
        let (size, limit) = (
            view.size.as_uvec2().to_array().map(|side| side.max(1)),
            gpu.device.limits().max_texture_dimension_2d,
        );
        if size[0].max(size[1]) > limit {
            bail!("this graphics adapter draws at most {limit} pixels a side; `--device cpu` can draw more");
        }
        if targets.size != size {
            *targets = Targets::new(gpu, size);
        }
        let bounds = Some(stage.rest_bounds())
            .filter(|bounds| !bounds.is_empty())
            .unwrap_or(Bounds { min: Vec3::new(-1.0, 0.0, -1.0), max: Vec3::ONE });
        let stage_from_world = Affine3A::from_scale(Vec3::splat(1.0 / bounds.size()))
            * Affine3A::from_translation(-bounds.center());
        meshes.follow(gpu, layouts, stage, stage_from_world, look.tint.as_ref())?;
        meshes.sort_clear(gpu, stage, view);
        gpu.queue.write_buffer(
            frame,
            0,
            bytemuck::bytes_of(&Frame::new(view, bounds, stage.floor(), stage_from_world, look)),
        );

        let mut run = |pass: &mut wgpu::RenderPass, step: Step, frame: &wgpu::BindGroup| {
            let mut pipeline = |kind: Pass, features: Features| pipelines.get(gpu, layouts, kind, features);
            pass.set_bind_group(0, frame, &[]);
            match step {
                Step::Screen(kind) => {
                    pass.set_pipeline(&pipeline(kind, Features::default()));
                    pass.draw(0..3, 0..1);
                }
                Step::Meshes(kind, drawn) => {
                    meshes.draw(gpu, pass, drawn, |features| pipeline(kind, features))
                }
                Step::Clear(kind) => meshes.draw_clear(pass, |features| pipeline(kind, features)),
                Step::Particles { sampled } => meshes.draw_particles(pass, |solid| {
                    pipeline(Pass::Sprites { sampled, solid }, Features::default())
                }),
            }
        };
        let (color, depth, sampled) = (&targets.color, &targets.depth, look.quality == Quality::Full);
        let shading =
            if sampled { Pass::Full } else { Pass::Plain { mipmapped: look.quality == Quality::Draft } };
        let is_x_rayed = look.style == Style::XRay;
        // What is opaque comes first, then the backdrop where that left room, then what blends.
        let last_passes = [
            (!is_x_rayed).then_some(Step::Meshes(shading, Drawn::Solids)),
            (look.quality != Quality::Plain).then_some(Step::Screen(Pass::Backdrop { shadowed: sampled })),
            Some(if is_x_rayed {
                Step::Meshes(Pass::XRay { sampled }, Drawn::Faces)
            } else {
                Step::Clear(shading)
            }),
            (look.style == Style::Wireframe).then_some(Step::Meshes(Pass::Wire { sampled }, Drawn::Edges)),
            Some(Step::Particles { sampled }),
        ];
        gpu.submit(|encoder| {
            if look.quality != Quality::Full {
                let mut pass = begin(encoder, Some((color, None, look.backdrop.colors()[0])), Some(depth));
                return last_passes.into_iter().flatten().for_each(|step| run(&mut pass, step, unexposed));
            }
            let full = targets.full.get_or_insert_with(|| FullTargets::new(gpu, size));
            run(
                &mut begin(encoder, None, Some(&full.shadow_map)),
                Step::Meshes(Pass::Shadow, Drawn::Solids),
                unexposed,
            );
            let mut pass = begin(encoder, Some((color, None, Vec4::ZERO)), Some(depth));
            if !is_x_rayed {
                run(&mut pass, Step::Meshes(Pass::Normals, Drawn::Solids), unexposed);
            }
            drop(pass);
            for (kind, from, to) in [
                (Pass::Measure, &full.shadow_map, &full.noisy_exposure),
                (Pass::Blur, &full.noisy_exposure, &full.exposure),
            ] {
                let mut pass = begin(encoder, Some((to, None, Vec4::ONE)), None);
                pass.set_bind_group(
                    1,
                    &gpu.bind(&layouts.exposure, (0..).zip([depth, color, from].map(TextureView))),
                    &[],
                );
                run(&mut pass, Step::Screen(kind), unexposed);
            }
            let exposed =
                gpu.bind(&layouts.frame, [(0, frame.as_entire_binding()), (1, TextureView(&full.exposure))]);
            let mut pass = begin(
                encoder,
                Some((&full.sampled_color, Some(color), Vec4::ZERO)),
                Some(&full.sampled_depth),
            );
            last_passes.into_iter().flatten().for_each(|step| run(&mut pass, step, &exposed));
        });
        gpu.check().map(|()| &targets.color)
    }

    /// Draws a picture and fetches it.
    pub fn picture(&mut self, stage: &Stage, view: &View, look: &Look) -> Result<RgbaImage> {
        let texture = self.draw(stage, view, look)?.texture().clone();
        let (width, height) = (texture.width(), texture.height());
        let row = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: None };
        let bytes = self.gpu.read_back(
            u64::from(row) * u64::from(height),
            |encoder, buffer| {
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    texture.size(),
                )
            },
            |bytes| {
                bytes.chunks(row as usize).map(|row| &row[..4 * width as usize]).collect::<Vec<_>>().concat()
            },
        )?;
        let mut image = RgbaImage::from_raw(width, height, bytes).unwrap_or_default();
        clear::unmultiply(&mut image);
        Ok(image)
    }
}
