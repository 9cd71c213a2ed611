//! What a material gives at a place on a mesh.

use super::{Alpha, Map, Mapping, Material, Mesh, blend, corners, linear_from_bytes};
use glam::{Vec2, Vec3, Vec4};

impl Mesh {
    /// The material of the triangle with this number.
    #[inline]
    pub fn material_of(&self, triangle: usize) -> &Material {
        &self.part_of(triangle).material
    }

    /// The UVs that `mapping` starts from. Where there are no second ones, the first stand in.
    #[inline]
    pub fn uvs_for(&self, mapping: Mapping) -> &[Vec2] {
        if mapping.second_uvs && !self.second_uvs.is_empty() { &self.second_uvs } else { &self.uvs }
    }

    /// Where a vertex lies in an image that is mapped so.
    #[inline]
    pub fn place_in_image(&self, mapping: Mapping, vertex: u32) -> Vec2 {
        let uv = self.uvs_for(mapping).get(vertex as usize).copied().filter(|uv| uv.is_finite());
        mapping.image_from_uv().transform_point2(uv.unwrap_or_default())
    }

    /// The linear colour and alpha of a material's maps at a place in a triangle.
    #[inline]
    pub fn texel(&self, material: &Material, triangle: [u32; 3], weights: Vec3) -> Vec4 {
        let sample = |map: &Map| map.sample(self.place_in_map(map, triangle, weights));
        let color = material.texture.as_ref().map_or(Vec4::ONE, sample);
        material.opacity_map.as_ref().map_or(color, |map| color.with_w(color.w * sample(map).w))
    }

    /// The same times the colours of the material and of the vertices.
    #[inline]
    pub fn color(&self, material: &Material, triangle: [u32; 3], weights: Vec3) -> Vec4 {
        let color = material.color * self.texel(material, triangle, weights);
        if self.colors.is_empty() {
            return color;
        }
        color * blend(corners(&self.colors, triangle).map(linear_from_bytes), weights)
    }

    /// The light that is given off there.
    #[inline]
    pub fn emission(&self, material: &Material, triangle: [u32; 3], weights: Vec3) -> Vec3 {
        let sample = |map: &Map| map.sample(self.place_in_map(map, triangle, weights)).truncate();
        material.emission * material.emission_map.as_ref().map_or(Vec3::ONE, sample)
    }

    /// The share of the sky's light that the occlusion map lets arrive there.
    #[inline]
    pub fn openness(&self, material: &Material, triangle: [u32; 3], weights: Vec3) -> f32 {
        let sample = |map: &Map| map.sample_data(self.place_in_map(map, triangle, weights)).x;
        1.0 - material.occlusion_strength * (1.0 - material.occlusion_map.as_ref().map_or(1.0, sample))
    }

    /// Whether any vertex's colour is less than opaque.
    pub fn has_vertex_alpha(&self) -> bool {
        self.colors.iter().any(|color| color[3] < u8::MAX)
    }

    /// A function that says what a material's alpha does on this mesh. Many files ask for blending,
    /// which is slow, where nothing is clear.
    pub fn alpha_in_effect(&self) -> impl Fn(&Material) -> Alpha + use<> {
        let asks = self.parts.iter().any(|part| part.material.alpha != Alpha::Opaque);
        let has_vertex_alpha = asks && self.has_vertex_alpha();
        move |material| match material.color.w < 1.0 || has_vertex_alpha || material.has_alpha_map() {
            true => material.alpha,
            false => Alpha::Opaque,
        }
    }

    #[inline]
    fn place_in_map(&self, map: &Map, triangle: [u32; 3], weights: Vec3) -> Vec2 {
        let uvs = self.uvs_for(map.mapping);
        let uv = if uvs.is_empty() { Vec2::ZERO } else { blend(corners(uvs, triangle), weights) };
        map.mapping.image_from_uv().transform_point2(uv)
    }
}
