//! From a PLY's elements to a mesh.

use super::layout::{Body, Element, Layout, Row};
use super::{NORMAL, POSITION};
use crate::Result;
use crate::error::bail;
use crate::format::companions::Companions;
use crate::format::splitter::{Splitter, flipped, uv_bits};
use crate::format::{Contents, check_count, recentered};
use crate::mesh::{Alpha, Material, Mesh, Part, Texture, triangulate};
use crate::scene::Extra;
use glam::{DVec3, Vec2};
use std::collections::BTreeSet;
use std::sync::Arc;

const UV: [&[&str]; 2] = [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];
const COLOR: [&[&str]; 3] =
    [&["red", "diffuse_red", "r"], &["green", "diffuse_green", "g"], &["blue", "diffuse_blue", "b"]];

const ALPHA: [&[&str]; 1] = [&["alpha", "diffuse_alpha", "a"]];
const INDICES: [&[&str]; 1] = [&["vertex_indices", "vertex_index"]];
const CORNER_UVS: [&[&str]; 1] = [&["texcoord"]];
const CORNER_COLORS: [&[&str]; 1] = [&["color"]];
const TEXTURE: [&[&str]; 1] = [&["texnumber"]];
const WHITE: [u8; 4] = [255; 4];

pub fn read(bytes: &[u8], companions: &mut Companions) -> Result<Contents> {
    let layout = Layout::parse(bytes)?;
    let vertex_count =
        layout.elements.iter().find(|element| element.name == "vertex").map_or(0, |element| element.count);
    let (mut mesh, mut exact, mut faces) = (Mesh::default(), Vec::new(), Faces::default());
    let mut body = layout.body(bytes);
    for element in &layout.elements {
        match element.name.as_str() {
            "vertex" => {
                let Some(position) = element.columns(POSITION) else {
                    bail!("its vertices have no x, y and z")
                };
                let (normal, uv, color) =
                    (element.columns(NORMAL), element.columns(UV), element.columns(COLOR));
                let alpha = element.columns(ALPHA);
                body.rows(element, |row| {
                    let position = DVec3::from(row.values(position));
                    if !position.as_vec3().is_finite() {
                        bail!("a coordinate is not a finite number");
                    }
                    exact.push(position);
                    mesh.normals.extend(normal.map(|normal| DVec3::from(row.values(normal)).as_vec3()));
                    mesh.uvs.extend(uv.map(|uv| uv_of(row.values(uv))));
                    mesh.colors.extend(color.map(|color| color_of(element, row, color, alpha)));
                    Ok(())
                })?;
            }
            "face" | "tristrips" => faces.read(element, &mut body, vertex_count)?,
            _ => body.rows(element, |_| Ok(()))?,
        }
    }
    let origin;
    (mesh.positions, origin) = recentered(&exact);
    let mut extras = extras(&layout);
    extras.extend(faces.sizes.iter().any(|&size| size > 3).then_some(Extra::Polygons));
    extras.extend((!mesh.normals.is_empty()).then_some(Extra::Normals));
    let materials = materials(&layout, &faces, !mesh.uvs.is_empty() || !faces.uvs.is_empty(), companions);
    faces.add_to(&mut mesh, &materials);
    check_count(mesh.triangles.len(), "triangles")?;
    Ok(Contents { mesh, origin, extras, ..Contents::default() })
}

/// The elements and properties that withy does not read.
fn extras(layout: &Layout) -> BTreeSet<Extra> {
    let mut extras = BTreeSet::new();
    for element in layout.elements.iter().filter(|element| element.count > 0) {
        let known: Vec<&[&str]> = match element.name.as_str() {
            "vertex" => [&POSITION[..], &NORMAL, &UV, &COLOR, &ALPHA].concat(),
            "face" | "tristrips" => {
                [&INDICES[..], &CORNER_UVS, &CORNER_COLORS, &TEXTURE, &COLOR, &ALPHA].concat()
            }
            other => {
                extras.insert(format!("{other:?} element").as_str().into());
                continue;
            }
        };
        let names = element.properties.iter().map(|property| property.name.as_str());
        let unknown = names.filter(|name| !known.iter().any(|names| names.contains(name)));
        extras.extend(unknown.take(20).map(|name| format!("{name:?} property").as_str().into()));
    }
    extras
}

/// For each image in the header, its material if a face uses it and it can be shown.
fn materials(
    layout: &Layout,
    faces: &Faces,
    has_uvs: bool,
    companions: &mut Companions,
) -> Vec<Option<Material>> {
    let used: BTreeSet<Option<usize>> =
        (0..faces.textures.len().max(1)).map(|face| faces.texture_of(face)).collect();
    let names = used.into_iter().filter_map(|number| layout.textures.get(number?)).filter(|_| has_uvs);
    let textures = companions.textures(names.map(|(_, name)| name.as_str()));
    let material = |texture: &Arc<Texture>| {
        let pixels = texture.image.pixels();
        let is_holed =
            texture.has_alpha() && (1..pixels.len()).contains(&pixels.filter(|pixel| pixel[3] == 0).count());
        let alpha = if is_holed { Alpha::CUTOUT } else { Alpha::Opaque };
        Material { texture: Some(texture.clone().into()), alpha, ..Material::default() }
    };
    let materials: foldhash::HashMap<&str, Material> =
        textures.iter().map(|(&name, texture)| (name, material(texture))).collect();
    layout.textures.iter().map(|(_, name)| materials.get(name.as_str()).cloned()).collect()
}

fn uv_of([u, v]: [f64; 2]) -> Vec2 {
    flipped(Vec2::new(u as f32, v as f32))
}

/// The alpha is kept for other programs. Scanners put anything there, so withy draws the surface opaque.
fn color_of(element: &Element, row: &Row, columns: [usize; 3], alpha: Option<[usize; 1]>) -> [u8; 4] {
    let channel = |column: usize| byte_of(element, column, row.values([column])[0]);
    let [r, g, b] = columns.map(channel);
    [r, g, b, alpha.map_or(255, |[column]| channel(column))]
}

#[inline]
fn byte_of(element: &Element, column: usize, value: f64) -> u8 {
    (value * 255.0 / element.properties[column].kind.full_color()).round() as u8
}

/// Polygons as the file lists them.
#[derive(Default)]
struct Faces {
    sizes: Vec<u32>,
    corners: Vec<u32>,
    /// Each is empty, or has one a corner.
    uvs: Vec<Vec2>,
    colors: Vec<[u8; 4]>,
    /// Empty, or one a face; none for a face with no texture.
    textures: Vec<Option<usize>>,
}

impl Faces {
    fn read(&mut self, element: &Element, body: &mut Body, vertex_count: usize) -> Result<()> {
        let Some([indices]) = element.columns(INDICES) else {
            return body.rows(element, |_| bail!("it has no vertex_indices"));
        };
        let uvs = element.columns(CORNER_UVS);
        let texture = element.columns(TEXTURE);
        let color = element.columns(COLOR);
        let alpha = element.columns(ALPHA);
        let corner_colors = element.columns(CORNER_COLORS);
        let is_strip = element.name == "tristrips";
        body.rows(element, |row| {
            let indices = row.list(indices);
            if let Some(index) = indices
                .iter()
                .find(|&&index| !(index >= 0.0 && index < vertex_count as f64 || is_strip && index == -1.0))
            {
                bail!("it names vertex {index}, but there are {vertex_count}, counted from 0");
            }
            if is_strip {
                for (nth, corners) in
                    indices.split(|&index| index < 0.0).flat_map(|strip| strip.windows(3).enumerate())
                {
                    self.sizes.push(3);
                    self.corners.extend([nth % 2, 1 - nth % 2, 2].map(|corner| corners[corner] as u32));
                }
                return Ok(());
            }
            self.sizes.push(indices.len() as u32);
            self.corners.extend(indices.iter().map(|&index| index as u32));
            if let Some([uvs]) = uvs {
                self.uvs.extend(row.list(uvs).as_chunks().0.iter().copied().map(uv_of));
                self.uvs.resize(self.corners.len(), Vec2::ZERO);
            }
            self.textures.extend(texture.map(|texture| usize::try_from(row.values(texture)[0] as i64).ok()));
            if let Some([column]) = corner_colors {
                let channels = row.list(column);
                let corners = channels.chunks_exact((channels.len() / indices.len().max(1)).max(3));
                let byte = |value: f64| byte_of(element, column, value);
                self.colors
                    .extend(corners.map(|corner| [byte(corner[0]), byte(corner[1]), byte(corner[2]), 255]));
            }
            if color.is_some() || corner_colors.is_some() {
                self.colors.resize(
                    self.corners.len(),
                    color.map_or(WHITE, |color| color_of(element, row, color, alpha)),
                );
            }
            Ok(())
        })
    }

    fn texture_of(&self, face: usize) -> Option<usize> {
        self.textures.get(face).copied().unwrap_or(Some(0))
    }

    fn add_to(mut self, mesh: &mut Mesh, materials: &[Option<Material>]) {
        let material_of = |texture: Option<usize>| materials.get(texture?)?.as_ref();
        self.move_corner_values_to(mesh, |texture| material_of(texture).is_some());
        let plain = Material::stand_in(!mesh.colors.is_empty());
        let mut corners = &self.corners[..];
        let mut points = Vec::new();
        mesh.triangles.reserve(self.sizes.len());
        for (face, &size) in self.sizes.iter().enumerate() {
            let polygon = corners.split_off(..size as usize).unwrap_or_default();
            let start = mesh.triangles.len();
            if let &[a, b, c] = polygon {
                mesh.triangles.push([a, b, c]);
            } else {
                points.clear();
                points.extend(polygon.iter().map(|&vertex| mesh.positions[vertex as usize]));
                triangulate(&points, |triangle| mesh.triangles.push(triangle.map(|corner| polygon[corner])));
            }
            let end = mesh.triangles.len();
            match mesh.parts.last_mut().filter(|_| self.texture_of(face - 1) == self.texture_of(face)) {
                Some(part) => part.triangles.end = end,
                None => {
                    let material = material_of(self.texture_of(face)).unwrap_or(&plain).clone();
                    mesh.parts.push(Part { name: String::new(), triangles: start..end, material });
                }
            }
        }
    }

    /// Gives the vertices the corners' UVs and colours, with a copy for each where those differ.
    fn move_corner_values_to(&mut self, mesh: &mut Mesh, is_shown: impl Fn(Option<usize>) -> bool) {
        // Beside colours of the vertices, those of the faces are a program's default, unless the former are.
        if mesh.colors.iter().any(|color| *color != mesh.colors[0])
            || self.colors.iter().all(|color| *color == WHITE)
        {
            self.colors.clear();
        }
        // Colours beside a texture repeat it, for programs that show none.
        let faces = 0..self.textures.len().max(1);
        let textured = faces.clone().filter(|&face| is_shown(self.texture_of(face))).count();
        if textured == faces.len() {
            self.colors.clear();
            mesh.colors.clear();
        }
        let is_colored = !mesh.colors.is_empty() || !self.colors.is_empty();
        if self.uvs.is_empty() && self.colors.is_empty() && !(is_colored && textured > 0) {
            return;
        }
        let mut splitter = Splitter::new(mesh.positions.len());
        let mut corners = 0..0;
        for face in 0..self.sizes.len() {
            corners = corners.end..corners.end + self.sizes[face] as usize;
            let is_textured = is_shown(self.texture_of(face));
            for corner in corners.clone() {
                let vertex = self.corners[corner];
                let uv = self.uvs.get(corner).or(mesh.uvs.get(vertex as usize)).copied().unwrap_or_default();
                let color =
                    self.colors.get(corner).or(mesh.colors.get(vertex as usize)).filter(|_| !is_textured);
                self.corners[corner] =
                    splitter.corner(vertex, (uv_bits(uv), color.copied().unwrap_or(WHITE)));
            }
        }
        let values = splitter.finish(mesh).into_iter().map(|value| value.unwrap_or(([0; 2], WHITE)));
        if !self.uvs.is_empty() {
            mesh.uvs = values.clone().map(|(uv, _)| bytemuck::cast(uv)).collect();
        }
        if is_colored {
            mesh.colors = values.map(|(_, color)| color).collect();
        }
    }
}
