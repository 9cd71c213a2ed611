//! From a glTF's scene to one mesh.

use super::document::{Document, index, list};
use super::extras::extras;
use super::material_read::{Described, read_materials};
use super::own_read::unusable_rig;
use super::placed::{Placed, mode_of, normal_matrix};
use crate::Result;
use crate::error::bail;
use crate::format::companions::Companions;
use crate::format::{Contents, recentered};
use crate::mesh::{Material, Mesh, Part, bytes_from_linear};
use glam::{DVec3, Vec2, Vec3};

pub fn open(bytes: &[u8], companions: &mut Companions) -> Result<Document> {
    Document::open(bytes, |path| companions.buffer(path))
}

pub fn read(mut document: Document, companions: &mut Companions) -> Result<Contents> {
    document.expand_instances()?;
    let placed = document.placed(false)?;
    let materials = read_materials(&document, &placed, companions);
    let mut reader = Reader { document: &document, positions: Vec::new(), mesh: Mesh::default() };
    for placed in &placed {
        let mut add = || {
            let reference = placed.primitive.get("material");
            reference.map(|material| document.item("materials", material)).transpose()?;
            reader.add(placed, reference.and_then(|material| materials.get(&index(material)?)))
        };
        add().map_err(|error| error.at(format_args!("nodes[{}]", placed.node)))?;
    }
    let Reader { mut mesh, positions, .. } = reader;
    let origin;
    (mesh.positions, origin) = recentered(&positions);
    if !mesh.second_uvs.is_empty() {
        mesh.second_uvs.resize(positions.len(), Vec2::ZERO);
    }
    if !mesh.uvs.is_empty() || !mesh.second_uvs.is_empty() {
        mesh.uvs.resize(positions.len(), Vec2::ZERO);
    }
    if !mesh.colors.is_empty() {
        mesh.colors.resize(positions.len(), [255; 4]);
    }
    let joints =
        list(&document.json["skins"]).iter().flat_map(|skin| list(&skin["joints"])).filter_map(index);
    let mut warnings = Vec::new();
    let rig_parts = document.rig_parts(&placed, origin, &mut warnings).unwrap_or_else(|error| {
        warnings.push(unusable_rig(&error));
        None
    });
    warnings.into_iter().for_each(|warning| companions.warn(warning));
    Ok(Contents {
        rig_parts,
        mesh,
        origin,
        bones: joints.collect::<foldhash::HashSet<_>>().len(),
        clips: list(&document.json["animations"]).len(),
        extras: extras(&document),
        ..Contents::default()
    })
}

struct Reader<'a> {
    document: &'a Document,
    positions: Vec<DVec3>,
    mesh: Mesh,
}

impl Reader<'_> {
    fn add(&mut self, placed: &Placed, described: Option<&Described>) -> Result<()> {
        if placed.vertices.start == self.positions.len() {
            self.add_vertices(placed, described.map_or(1, |described| described.second_uv_set))?;
        }
        let has_colors = placed.primitive["attributes"].get("COLOR_0").is_some();
        let material =
            described.map_or_else(|| Material::stand_in(has_colors), |described| described.material.clone());
        let mesh = &mut self.mesh;
        let start = mesh.triangles.len();
        let first = placed.vertices.start as u32;
        mesh.triangles
            .extend(triangles(self.document, placed)?.map(|triangle| triangle.map(|vertex| vertex + first)));
        mesh.parts.push(Part { name: placed.name.clone(), triangles: start..mesh.triangles.len(), material });
        Ok(())
    }

    fn add_vertices(&mut self, placed: &Placed, second_uv_set: usize) -> Result<()> {
        let Self { document, positions, mesh } = self;
        let first = placed.vertices.start;
        let matrix = placed.matrices(document)?;
        let vectors = |name: &str| -> Result<_> {
            let values = placed.attribute::<3>(document, name)?.into_iter().flatten();
            Ok(values.map(|value| Vec3::from(value).as_dvec3()).enumerate())
        };
        positions
            .extend(vectors("POSITION")?.map(|(vertex, position)| matrix(vertex).transform_point3(position)));
        if !positions[first..].iter().all(|position| position.as_vec3().is_finite()) {
            bail!("a coordinate is not a finite number");
        }
        let turned = |(vertex, normal): (usize, DVec3)| {
            (normal_matrix(matrix(vertex)) * normal).normalize_or_zero().as_vec3()
        };
        mesh.normals.extend(vectors("NORMAL")?.map(turned));
        mesh.normals.resize(placed.vertices.end, Vec3::ZERO);
        for (all, set) in [(&mut mesh.uvs, 0), (&mut mesh.second_uvs, second_uv_set)] {
            if let Some(uvs) = placed.attribute::<2>(document, &format!("TEXCOORD_{set}"))? {
                all.resize(first, Vec2::ZERO);
                all.extend(uvs.into_iter().map(Vec2::from));
            }
        }
        if let Some(colors) = placed.attribute::<4>(document, "COLOR_0")? {
            mesh.colors.resize(first, [255; 4]);
            mesh.colors.extend(colors.into_iter().map(|color| bytes_from_linear(color.into())));
        }
        Ok(())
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
    let (mode, mirrored) = (mode_of(&placed.primitive), placed.is_mirrored());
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
