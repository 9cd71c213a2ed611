//! From a glTF's scene to one mesh.

use super::document::{Document, floats, index, list, resolve};
use super::placed::{Placed, normal_matrix};
use crate::Result;
use crate::error::bail;
use crate::format::Contents;
use crate::format::companions::Companions;
use crate::mesh::{Material, Mesh, Part, Texture, bytes_from_linear};
use foldhash::HashMap;
use glam::{Affine2, Vec2, Vec3, Vec4};
use serde_json::Value;
use std::sync::Arc;

pub fn read(bytes: &[u8], companions: &mut Companions) -> Result<Contents> {
    let mut document = Document::open(bytes, |path| companions.find(path).map(|found| found.bytes.clone()))?;
    document.ensure_scene();
    let placed = document.placed()?;
    // Images that withy does not show still travel with the model.
    for uri in list(&document.json["images"])
        .iter()
        .filter_map(|image| image["uri"].as_str())
        .filter(|uri| !uri.starts_with("data:"))
    {
        if let Err(missing) = resolve(uri, |path| companions.find(path).map(|_| Vec::new())) {
            companions.warn(format!("a texture cannot be shown: {missing}"));
        }
    }
    if list(&document.json["nodes"])
        .iter()
        .any(|node| node["extensions"].get("EXT_mesh_gpu_instancing").is_some())
    {
        companions.warn("of each set of GPU instances (EXT_mesh_gpu_instancing), one is shown".into());
    }
    let mut reader =
        Reader { document: &document, companions, images: HashMap::default(), mesh: Mesh::default() };
    placed.iter().try_for_each(|placed| {
        reader.add(placed).map_err(|error| error.at(format_args!("nodes[{}]", placed.node)))
    })?;
    let mut mesh = reader.mesh;
    mesh.uvs.resize(if mesh.uvs.is_empty() { 0 } else { mesh.positions.len() }, Vec2::ZERO);
    mesh.colors.resize(if mesh.colors.is_empty() { 0 } else { mesh.positions.len() }, [255; 4]);
    let joints: foldhash::HashSet<usize> = list(&document.json["skins"])
        .iter()
        .flat_map(|skin| list(&skin["joints"]))
        .filter_map(index)
        .collect();
    let morphs = placed.iter().any(|placed| placed.primitive.get("targets").is_some());
    Ok(Contents {
        mesh,
        bones: joints.len(),
        clips: list(&document.json["animations"]).len() + usize::from(morphs),
        ..Contents::default()
    })
}

struct Reader<'a> {
    document: &'a Document,
    companions: &'a mut Companions,
    images: HashMap<usize, Option<Arc<Texture>>>,
    mesh: Mesh,
}

impl Reader<'_> {
    fn add(&mut self, placed: &Placed) -> Result<()> {
        let (document, first) = (self.document, placed.vertices.start);
        let described = placed
            .primitive
            .get("material")
            .map(|material| document.item("materials", material))
            .transpose()?;
        let colors = placed.attribute::<4>(document, "COLOR_0")?;
        let plain = if colors.is_some() { Material::default() } else { Material::clay() };
        let (material, texture) =
            described.map_or((plain, &Value::Null), |described| self.material(described));

        let (mesh, matrix) = (&mut self.mesh, placed.matrices(document)?);
        let positions = placed.attribute::<3>(document, "POSITION")?.into_iter().flatten().enumerate();
        mesh.positions
            .extend(positions.map(|(vertex, position)| matrix(vertex).transform_point3(position.into())));
        if !mesh.positions[first..].iter().all(|position| position.is_finite()) {
            bail!("a coordinate is not a finite number");
        }
        let normals = placed.attribute::<3>(document, "NORMAL")?.into_iter().flatten().enumerate();
        mesh.normals
            .extend(normals.map(|(vertex, normal)| normal_matrix(matrix(vertex)) * Vec3::from(normal)));
        mesh.normals.resize(placed.vertices.end, Vec3::ZERO);
        let moved = &texture["extensions"]["KHR_texture_transform"];
        let set = index(&moved["texCoord"]).or(index(&texture["texCoord"])).unwrap_or(0);
        if let Some(uvs) = placed.attribute::<2>(document, &format!("TEXCOORD_{set}"))? {
            let (scale, offset) = (
                floats(&moved["scale"]).map_or(Vec2::ONE, Vec2::from),
                floats(&moved["offset"]).map_or(Vec2::ZERO, Vec2::from),
            );
            let transform = Affine2::from_scale_angle_translation(
                scale,
                -moved["rotation"].as_f64().unwrap_or(0.0) as f32,
                offset,
            );
            mesh.uvs.resize(first, Vec2::ZERO);
            mesh.uvs.extend(uvs.into_iter().map(|uv| transform.transform_point2(uv.into())));
        }
        if let Some(colors) = colors {
            mesh.colors.resize(first, [255; 4]);
            mesh.colors.extend(colors.into_iter().map(|color| bytes_from_linear(color.into())));
        }

        let start = mesh.triangles.len();
        mesh.triangles.extend(
            triangles(document, placed)?.map(|triangle| triangle.map(|vertex| vertex + first as u32)),
        );
        mesh.parts.push(Part { name: placed.name.clone(), triangles: start..mesh.triangles.len(), material });
        Ok(())
    }

    /// Also returns the JSON that says how its texture is mapped.
    fn material<'v>(&mut self, described: &'v Value) -> (Material, &'v Value) {
        let (metal, glossy) = (
            &described["pbrMetallicRoughness"],
            &described["extensions"]["KHR_materials_pbrSpecularGlossiness"],
        );
        let texture = metal.get("baseColorTexture").unwrap_or(&glossy["diffuseTexture"]);
        let material = Material {
            name: described["name"].as_str().unwrap_or("material").to_owned(),
            color: floats(&metal["baseColorFactor"])
                .or(floats(&glossy["diffuseFactor"]))
                .map_or(Vec4::ONE, |color| Vec4::from(color).clamp(Vec4::ZERO, Vec4::ONE)),
            texture: self.image(texture),
            normal_map: self.image(&described["normalTexture"]),
            finish_map: self.image(&metal["metallicRoughnessTexture"]),
            metallic: metal["metallicFactor"]
                .as_f64()
                .map_or(f32::from(metal.is_object() && glossy.is_null()), |share| {
                    share.clamp(0.0, 1.0) as f32
                }),
            unlit: described["extensions"].get("KHR_materials_unlit").is_some(),
            roughness: metal["roughnessFactor"]
                .as_f64()
                .map_or(if metal.is_object() { 1.0 } else { 0.8 }, |roughness| {
                    roughness.clamp(0.0, 1.0) as f32
                }),
            cutout: matches!(described["alphaMode"].as_str(), Some("MASK" | "BLEND")),
            translucency: described["extras"]["translucency"]
                .as_f64()
                .map_or(0.0, |share| share.clamp(0.0, 1.0) as f32),
        };
        (material, texture)
    }

    fn image(&mut self, texture: &Value) -> Option<Arc<Texture>> {
        let (document, companions) = (self.document, &mut *self.companions);
        let texture = document.item("textures", texture.get("index")?).ok()?;
        let source = texture
            .get("source")
            .or_else(|| texture["extensions"].as_object()?.values().next()?.get("source"))?;
        let decode = || {
            let image = document.item("images", source).ok()?;
            let bytes = match image["uri"].as_str() {
                Some(uri) => resolve(uri, |path| companions.find(path).map(|found| found.bytes.clone())),
                None => document.view(&image["bufferView"]).map(|(bytes, _)| bytes.to_vec()),
            };
            let bytes =
                bytes.map_err(|error| companions.warn(format!("a texture cannot be shown: {error}"))).ok()?;
            companions.decode(&format!("images[{source}]"), bytes)
        };
        self.images.entry(index(source)?).or_insert_with(decode).clone()
    }
}

/// A primitive's triangles, facing outward even under a mirroring node.
fn triangles(document: &Document, placed: &Placed) -> Result<impl Iterator<Item = [u32; 3]>> {
    let count = placed.vertices.len() as u32;
    let indices: Vec<u32> = match placed.primitive.get("indices") {
        Some(accessor) => document.elements::<u32, 1>(accessor, |index| index as u32)?.into_flattened(),
        None => (0..count).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index >= count) {
        bail!("a face names vertex {index}, but there are {count}, counted from 0");
    }
    let (mode, mirrored) = (index(&placed.primitive["mode"]).unwrap_or(4), placed.is_mirrored());
    let total = if mode == 4 { indices.len() / 3 } else { indices.len().saturating_sub(2) };
    Ok((0..total).map(move |i| {
        let [a, b, c] = match mode {
            4 => [3 * i, 3 * i + 1, 3 * i + 2],
            5 => [i, i + 1 + i % 2, i + 2 - i % 2],
            _ => [i + 1, i + 2, 0],
        };
        if mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| indices[corner])
    }))
}
