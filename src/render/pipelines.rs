//! The drawing pipelines. Each is compiled when first needed, for just the features in use.

use super::Gpu;
use super::targets::{COLOR, DEPTH, EXPOSURE};
use crate::mesh::Material;
use foldhash::HashMap;
use wgpu::{BindingType, VertexFormat};

const FRAME: &str = include_str!("../../shaders/frame.wgsl");
const SURFACE: &str = include_str!("../../shaders/surface.wgsl");
const EXPOSURE_PASSES: &str = include_str!("../../shaders/exposure.wgsl");
const BACKDROP: &str = include_str!("../../shaders/backdrop.wgsl");

const SPRITES: &str = include_str!("../../shaders/sprites.wgsl");

/// The samples a pixel at full quality.
pub const SAMPLES: u32 = 4;

/// What one part of a mesh needs of the shader.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Features {
    pub mapped: bool,
    pub colored: bool,
    pub textured: bool,
    /// Places whose alpha is under the cutoff are left out.
    pub cutout: bool,
    /// Only those are drawn, over what is behind.
    pub blended: bool,
    /// A map has a transform, or the second UVs.
    pub remapped: bool,
    /// It has a map of opacity, emission or occlusion.
    pub layered: bool,
    pub glows: bool,
    /// Each vertex has two UVs, one after the other.
    pub second_uvs: bool,
    pub tinted: bool,
    pub sheet: bool,
    /// It has a normal map or a finish map.
    pub detailed: bool,
    pub unlit: bool,
    pub points: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pass {
    Plain { mipmapped: bool },
    Shadow,
    Normals,
    Measure,
    Blur,
    Backdrop { shadowed: bool },
    Full,
    XRay { sampled: bool },
    Wire { sampled: bool },
    Sprites { sampled: bool, solid: bool },
}

pub struct Layouts {
    pub frame: wgpu::BindGroupLayout,
    pub object: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub exposure: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(gpu: &Gpu) -> Self {
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = |filterable| BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let layout = |kinds: &[BindingType]| {
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
                ty,
                count: None,
            };
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &(0..).zip(kinds).map(entry).collect::<Vec<_>>(),
            })
        };
        let map = [texture(true), BindingType::Sampler(wgpu::SamplerBindingType::Filtering)];
        Self {
            frame: layout(&[uniform, texture(false)]),
            object: layout(&[uniform]),
            material: layout(&[&[uniform], [map; Material::MAPS].as_flattened()].concat()),
            exposure: layout(&[texture(false); 3]),
        }
    }
}

#[derive(Default)]
pub struct Pipelines {
    modules: HashMap<&'static str, wgpu::ShaderModule>,
    compiled: HashMap<(Pass, Features), wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn get(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        pass: Pass,
        mut features: Features,
    ) -> wgpu::RenderPipeline {
        features.detailed &= pass == Pass::Full;
        if matches!(pass, Pass::Shadow | Pass::Normals) {
            let cutout = features.cutout;
            features = Features {
                mapped: features.mapped && cutout,
                textured: features.textured && cutout,
                remapped: features.remapped && cutout,
                layered: features.layered && cutout,
                colored: features.colored && cutout,
                tinted: false,
                ..features
            };
        }
        if let Some(compiled) = self.compiled.get(&(pass, features)) {
            return compiled.clone();
        }
        let pipeline = self.compile(gpu, layouts, pass, features);
        self.compiled.entry((pass, features)).or_insert(pipeline).clone()
    }

    fn compile(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        pass: Pass,
        features: Features,
    ) -> wgpu::RenderPipeline {
        let (source, vertex, fragment, target) = match pass {
            Pass::Plain { .. } => (SURFACE, "seen", "plain", Some(COLOR)),
            Pass::Shadow => (SURFACE, "sunlit", "shadow", None),
            Pass::Normals => (SURFACE, "seen", "normals", Some(COLOR)),
            Pass::Full => (SURFACE, "seen", "full", Some(COLOR)),
            Pass::XRay { .. } => (SURFACE, "seen", "xray", Some(COLOR)),
            Pass::Wire { .. } => (SURFACE, "lifted", "wire", Some(COLOR)),
            Pass::Sprites { .. } => (SPRITES, "sprite", "disc", Some(COLOR)),
            Pass::Measure => (EXPOSURE_PASSES, "whole_screen", "measure", Some(EXPOSURE)),
            Pass::Blur => (EXPOSURE_PASSES, "whole_screen", "blur", Some(EXPOSURE)),
            Pass::Backdrop { .. } => (BACKDROP, "whole_screen", "backdrop", Some(COLOR)),
        };
        let Features { mapped, colored, cutout, blended, tinted, points, .. } = features;
        let (groups, switches) = match pass {
            Pass::Measure | Pass::Blur => (vec![&layouts.frame, &layouts.exposure], vec![]),
            Pass::Backdrop { shadowed } => (vec![&layouts.frame], vec![("shadowed", shadowed)]),
            Pass::Sprites { solid, .. } => (vec![&layouts.frame, &layouts.object], vec![("solid", solid)]),
            _ => {
                let mipmapped = pass != Pass::Plain { mipmapped: false };
                let switches = vec![
                    ("colored", colored),
                    ("textured", features.textured),
                    ("cutout", cutout),
                    ("blended", blended),
                    ("remapped", features.remapped),
                    ("layered", features.layered),
                    ("glows", features.glows),
                    ("tinted", tinted),
                    ("sheet", features.sheet),
                    ("detailed", features.detailed),
                    ("unlit", features.unlit),
                    ("mipmapped", mipmapped),
                ];
                (vec![&layouts.frame, &layouts.object, &layouts.material], switches)
            }
        };
        let constants: Vec<(&str, f64)> = switches.into_iter().map(|(name, on)| (name, on.into())).collect();
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };

        // With a stride of zero, an attribute that the mesh lacks reads one dummy value.
        let single = |format, shader_location| [wgpu::VertexAttribute { format, offset: 0, shader_location }];
        let (shape, uv) = (
            [
                single(VertexFormat::Float32x3, 0)[0],
                wgpu::VertexAttribute {
                    offset: if points { 0 } else { 12 },
                    ..single(VertexFormat::Float32x3, 1)[0]
                },
            ],
            single(if features.second_uvs { VertexFormat::Float32x4 } else { VertexFormat::Float32x2 }, 2),
        );
        let (color, tint) = (single(VertexFormat::Unorm8x4, 3), single(VertexFormat::Unorm8x4, 4));
        let buffers = [
            (&shape[..], if points { 12 } else { 24 }, true),
            (&uv, uv[0].format.size(), mapped),
            (&color, 4, colored),
            (&tint, 4, tinted),
        ]
        .map(|(attributes, stride, present)| {
            Some(wgpu::VertexBufferLayout {
                array_stride: stride * u64::from(present),
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes,
            })
        });
        let particle = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<crate::fractal::Particle>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Unorm8x4],
        })];
        let blends = blended
            || matches!(pass, Pass::XRay { .. } | Pass::Wire { .. } | Pass::Sprites { solid: false, .. });
        let topology = match pass {
            Pass::Sprites { .. } => wgpu::PrimitiveTopology::TriangleStrip,
            _ if points => wgpu::PrimitiveTopology::PointList,
            Pass::Wire { .. } => wgpu::PrimitiveTopology::LineList,
            _ => wgpu::PrimitiveTopology::TriangleList,
        };
        let depth = wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(!blends && source != BACKDROP),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        };
        let bind_group_layouts: Vec<_> = groups.into_iter().map(Some).collect();
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &bind_group_layouts,
            immediate_size: 0,
        });
        let module = self.modules.entry(source).or_insert_with(|| gpu.shader(&[FRAME, source].concat()));
        let targets: Vec<_> = target
            .into_iter()
            .map(|format| {
                Some(wgpu::ColorTargetState {
                    blend: blends.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                    ..format.into()
                })
            })
            .collect();
        let count = if matches!(
            pass,
            Pass::Full
                | Pass::Backdrop { shadowed: true }
                | Pass::XRay { sampled: true }
                | Pass::Wire { sampled: true }
                | Pass::Sprites { sampled: true, .. }
        ) {
            SAMPLES
        } else {
            1
        };
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: compilation_options.clone(),
                buffers: match source {
                    SURFACE => &buffers,
                    SPRITES => &particle,
                    _ => &[],
                },
            },
            primitive: wgpu::PrimitiveState { topology, ..Default::default() },
            depth_stencil: (source != EXPOSURE_PASSES).then_some(depth),
            multisample: wgpu::MultisampleState { count, ..Default::default() },
            fragment: (target.is_some() || cutout).then_some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options,
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

#[test]
fn every_shader_passes_naga() {
    use wgpu::naga::{front::wgsl, valid};
    let shaders = [
        super::deformer::SOURCE.to_owned(),
        [FRAME, SURFACE].concat(),
        [FRAME, EXPOSURE_PASSES].concat(),
        [FRAME, BACKDROP].concat(),
        [FRAME, SPRITES].concat(),
        crate::fractal::ESCAPE_SHADER.into(),
        crate::fractal::PARTICLE_SHADER.into(),
    ];
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap() {
        let text = std::fs::read_to_string(file.as_ref().unwrap().path()).unwrap();
        assert!(shaders.iter().any(|shader| shader.contains(&text)), "{file:?} is not checked");
    }
    for source in &shaders {
        let module =
            wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        let checked = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::empty())
            .validate(&module);
        checked.unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    }
}
