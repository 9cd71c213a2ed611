//! Materials on the graphics device: their numbers, textures and samplers.

use super::mipmaps::{Texels, upload_texture};
use super::pipelines::{Features, Layouts};
use super::{Gpu, clear};
use crate::mesh::{Alpha, Map, Mapping, Material, Mesh, Sampler, Texture, Wrap};
use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::{Vec3, Vec4};
use image::RgbaImage;
use std::sync::{Arc, Weak};
use wgpu::BindingResource;

/// `Material` in `shaders/surface.wgsl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Numbers {
    color: Vec4,
    emission: Vec3,
    cutoff: f32,
    roughness: f32,
    translucency: f32,
    metallic: f32,
    normal_strength: f32,
    occlusion_strength: f32,
    padding: [f32; 3],
    mappings: [[Vec4; 2]; Material::MAPS],
}

/// A material that is ready to draw with.
#[derive(Clone)]
pub struct Bound {
    pub features: Features,
    pub alpha: Alpha,
    pub group: wgpu::BindGroup,
}

/// The textures and samplers that materials share.
pub struct Materials {
    /// By the texture's address, which the weak pointer keeps from being used again.
    textures: HashMap<(usize, Texels), (Weak<Texture>, wgpu::TextureView)>,
    samplers: HashMap<Sampler, wgpu::Sampler>,
    /// What stands in for each map that a material lacks.
    blanks: [wgpu::TextureView; Material::MAPS],
}

impl Materials {
    pub fn new(gpu: &Gpu) -> Self {
        let blank =
            |texel: [u8; 4]| upload_texture(gpu, &RgbaImage::from_pixel(1, 1, texel.into()), Texels::Data);
        let white = blank([255; 4]);
        let mut blanks: [_; Material::MAPS] = std::array::from_fn(|_| white.clone());
        let [_, normals, ..] = &mut blanks;
        *normals = blank([128, 128, 255, 255]);
        Self { textures: HashMap::default(), samplers: HashMap::default(), blanks }
    }

    /// Frees the textures that no mesh has any more.
    pub fn forget_unused(&mut self) {
        self.textures.retain(|_, (texture, _)| texture.strong_count() > 0);
    }

    /// `alpha` is what the material's does on `mesh`.
    pub fn bind(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        mesh: &Mesh,
        material: &Material,
        alpha: Alpha,
    ) -> Bound {
        let is_cutout = alpha == Alpha::CUTOUT && material.color.w == 1.0;
        let holed = |map: &Option<Map>| match is_cutout && map.as_ref().is_some_and(|map| map.has_alpha()) {
            true => Texels::Cutout,
            false => Texels::Colors,
        };
        let meanings = [
            holed(&material.texture),
            Texels::Data,
            Texels::Data,
            holed(&material.opacity_map),
            Texels::Colors,
            Texels::Data,
        ];
        let maps = material.maps();
        let views: [_; Material::MAPS] = std::array::from_fn(|nth| match maps[nth] {
            Some(map) => self.view(gpu, &map.texture, meanings[nth]),
            None => self.blanks[nth].clone(),
        });
        let samplers = maps.map(|map| self.sampler(gpu, map.map(|map| map.sampler).unwrap_or_default()));
        let uniform = gpu.buffer(&[numbers(mesh, material, alpha)], wgpu::BufferUsages::UNIFORM);
        let images = views.iter().zip(&samplers);
        let images = images.flat_map(|(view, sampler)| {
            [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]
        });
        let group =
            gpu.bind(&layouts.material, (0..).zip([uniform.as_entire_binding()].into_iter().chain(images)));
        Bound { features: features(mesh, material), alpha, group }
    }

    fn view(&mut self, gpu: &Gpu, texture: &Arc<Texture>, texels: Texels) -> wgpu::TextureView {
        let upload = || (Arc::downgrade(texture), upload_texture(gpu, &texture.image, texels));
        self.textures.entry((Arc::as_ptr(texture).addr(), texels)).or_insert_with(upload).1.clone()
    }

    fn sampler(&mut self, gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
        let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => wgpu::AddressMode::Repeat,
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        });
        let filter = if sampler.nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
        let descriptor = wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter: filter,
            min_filter: filter,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            // wgpu allows anisotropy only if every filter is linear.
            anisotropy_clamp: if gpu.is_software() || sampler.nearest { 1 } else { 8 },
            ..Default::default()
        };
        self.samplers.entry(sampler).or_insert_with(|| gpu.device.create_sampler(&descriptor)).clone()
    }
}

fn numbers(mesh: &Mesh, material: &Material, alpha: Alpha) -> Numbers {
    let rows = |map: Option<&Map>| {
        let mapping = map.map(|map| map.mapping).unwrap_or_default();
        let matrix = glam::Mat3::from(mapping.image_from_uv());
        [
            matrix.row(0).extend((mapping.second_uvs && !mesh.second_uvs.is_empty()).into()),
            matrix.row(1).extend(0.0),
        ]
    };
    Numbers {
        color: material.color,
        emission: material.emission,
        cutoff: clear::cutoff(alpha),
        roughness: material.roughness,
        translucency: material.translucency,
        metallic: material.metallic,
        normal_strength: material.normal_strength,
        occlusion_strength: material.occlusion_strength,
        padding: [0.0; 3],
        mappings: material.maps().map(rows),
    }
}

fn features(mesh: &Mesh, material: &Material) -> Features {
    let mut maps = material.maps().into_iter().flatten();
    Features {
        mapped: maps.clone().next().is_some() && !mesh.uvs.is_empty(),
        remapped: maps.any(|map| map.mapping != Mapping::default()),
        colored: !mesh.colors.is_empty(),
        textured: material.texture.is_some(),
        detailed: material.normal_map.is_some() || material.finish_map.is_some(),
        layered: material.opacity_map.is_some()
            || material.emission_map.is_some()
            || material.occlusion_map.is_some(),
        glows: material.emission != Vec3::ZERO,
        second_uvs: !mesh.second_uvs.is_empty(),
        sheet: material.translucency > 0.0,
        unlit: material.unlit,
        points: mesh.is_cloud(),
        ..Features::default()
    }
}
