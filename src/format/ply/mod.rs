//! PLY, in text and in both byte orders.

mod layout;

use super::companions::{Companions, Folder};
use super::export::{Moved, Piece};
use super::text::Splicer;
use super::{Contents, check_count, recentered};
use crate::error::bail;
use crate::mesh::{Material, Mesh, Part, triangulate};
use crate::{Error, Result};
use foldhash::HashMap;
use glam::{DVec3, Vec2, Vec3};
use layout::{Element, Layout, Row};
use std::io::Write;

const POSITION: [&[&str]; 3] = [&["x"], &["y"], &["z"]];
const NORMAL: [&[&str]; 3] = [&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]];
const UV: [&[&str]; 2] = [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];
const COLOR: [&[&str]; 3] =
    [&["red", "diffuse_red", "r"], &["green", "diffuse_green", "g"], &["blue", "diffuse_blue", "b"]];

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
                body.rows(element, |row| {
                    let position = DVec3::from(row.values(position));
                    if !position.as_vec3().is_finite() {
                        bail!("a coordinate is not a finite number");
                    }
                    exact.push(position);
                    mesh.normals.extend(normal.map(|normal| DVec3::from(row.values(normal)).as_vec3()));
                    mesh.uvs.extend(
                        uv.map(|uv| row.values(uv)).map(|[u, v]| Vec2::new(u as f32, 1.0 - v as f32)),
                    );
                    mesh.colors.extend(color.map(|color| color_of(element, row, color)));
                    Ok(())
                })?;
            }
            "face" | "tristrips" => faces.read(element, &mut body, vertex_count)?,
            _ => body.rows(element, |_| Ok(()))?,
        }
    }
    let origin;
    (mesh.positions, origin) = recentered(&exact);
    let textures: Vec<_> = layout.textures.iter().map(|(_, name)| companions.texture(name)).collect();
    let is_holed = |image: &image::RgbaImage| {
        (1..image.pixels().len()).contains(&image.pixels().filter(|pixel| pixel[3] == 0).count())
    };
    let has_holes: Vec<bool> = textures
        .iter()
        .map(|texture| texture.as_ref().is_some_and(|texture| is_holed(&texture.image)))
        .collect();
    for (triangles, number) in faces.add_to(&mut mesh) {
        let texture = textures.get(number).cloned().flatten().filter(|_| !mesh.uvs.is_empty());
        let plain =
            if texture.is_none() && mesh.colors.is_empty() { Material::clay() } else { Material::default() };
        let cutout = texture.is_some() && has_holes[number];
        mesh.parts.push(Part {
            name: String::new(),
            triangles,
            material: Material { texture, cutout, ..plain },
        });
    }
    // Vertex colours beside a texture repeat it, for programs that show none.
    if mesh.parts.iter().all(|part| part.material.texture.is_some()) {
        mesh.colors = Vec::new();
    }
    check_count(mesh.triangles.len(), "triangles")?;
    Ok(Contents { mesh, origin, ..Contents::default() })
}

fn color_of(element: &Element, row: &Row, columns: [usize; 3]) -> [u8; 4] {
    let [r, g, b] = row
        .values(columns)
        .map(|value| (value * 255.0 / element.properties[columns[0]].kind.full_color()).round() as u8);
    [r, g, b, 255]
}

/// Polygons as the file lists them.
#[derive(Default)]
struct Faces {
    sizes: Vec<u32>,
    corners: Vec<u32>,
    /// Empty, or one a corner.
    uvs: Vec<Vec2>,
    /// Each is empty, or has one a face.
    colors: Vec<[u8; 4]>,
    textures: Vec<usize>,
}

impl Faces {
    fn read(&mut self, element: &Element, body: &mut layout::Body, vertex_count: usize) -> Result<()> {
        let Some([indices]) = element.columns([&["vertex_indices", "vertex_index"]]) else {
            return body.rows(element, |_| bail!("it has no vertex_indices"));
        };
        let (uvs, texture, color) =
            (element.columns([&["texcoord"]]), element.columns([&["texnumber"]]), element.columns(COLOR));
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
                self.uvs.extend(
                    row.list(uvs).as_chunks().0.iter().map(|&[u, v]| Vec2::new(u as f32, 1.0 - v as f32)),
                );
                self.uvs.resize(self.corners.len(), Vec2::ZERO);
            }
            self.textures.extend(texture.map(|texture| row.values(texture)[0] as usize));
            self.colors.extend(color.map(|color| color_of(element, row, color)));
            Ok(())
        })
    }

    /// Returns the runs of triangles that share a texture, with its number.
    fn add_to(mut self, mesh: &mut Mesh) -> Vec<(std::ops::Range<usize>, usize)> {
        let count = mesh.positions.len();
        if !mesh.colors.is_empty() {
            self.colors.clear();
        }
        mesh.uvs.resize(if self.uvs.is_empty() { mesh.uvs.len() } else { count }, Vec2::ZERO);
        mesh.colors.resize(if self.colors.is_empty() { mesh.colors.len() } else { count }, [255; 4]);
        let (mut variants, mut claimed) = (HashMap::default(), vec![false; count]);
        let (mut runs, mut start, mut points) =
            (Vec::<(std::ops::Range<usize>, usize)>::new(), 0, Vec::new());
        mesh.triangles.reserve(self.sizes.len());
        for (face, &size) in self.sizes.iter().enumerate() {
            let polygon = &mut self.corners[start..start + size as usize];
            // A vertex whose corners differ in UV or colour is copied for each kind but the first.
            for (corner, vertex) in
                polygon.iter_mut().enumerate().filter(|_| !self.uvs.is_empty() || !self.colors.is_empty())
            {
                let (uv, color) = (self.uvs.get(start + corner), self.colors.get(face));
                *vertex = *variants
                    .entry((*vertex, uv.map(|uv| uv.to_array().map(f32::to_bits)), color))
                    .or_insert_with(|| {
                        let own = if std::mem::replace(&mut claimed[*vertex as usize], true) {
                            mesh.copy_vertex(*vertex)
                        } else {
                            *vertex
                        };
                        uv.into_iter().for_each(|&uv| mesh.uvs[own as usize] = uv);
                        color.into_iter().for_each(|&color| mesh.colors[own as usize] = color);
                        own
                    });
            }
            start += size as usize;
            let (before, texture) = (mesh.triangles.len(), self.textures.get(face).copied().unwrap_or(0));
            if let &mut [a, b, c] = polygon {
                mesh.triangles.push([a, b, c]);
            } else {
                points.clear();
                points.extend(polygon.iter().map(|&vertex| mesh.positions[vertex as usize]));
                triangulate(&points, |triangle| mesh.triangles.push(triangle.map(|corner| polygon[corner])));
            }
            match runs.last_mut() {
                Some((run, last)) if *last == texture => run.end = mesh.triangles.len(),
                _ => runs.push((before..mesh.triangles.len(), texture)),
            }
        }
        runs
    }
}

/// Writes the source again with only the moved vertices changed.
pub fn rewrite(moved: &Moved, folder: &Folder, out: &mut impl Write) -> Result<()> {
    let source = &moved.model.source;
    let layout = Layout::parse(&source.bytes)?;
    let mut splicer = Splicer::new(&source.bytes, out);
    for (place, reference) in &layout.textures {
        if let Some(texture) = source.companions.iter().find(|companion| companion.reference == *reference) {
            splicer.replace(place.clone())?.write_all(folder.put(reference, &texture.bytes)?.as_bytes())?;
        }
    }
    let mut body = layout.body(&source.bytes);
    for element in layout.elements.iter().take_while(|element| element.name != "vertex") {
        body.rows(element, |_| Ok(()))?;
    }
    let element = layout
        .elements
        .iter()
        .find(|element| element.name == "vertex")
        .ok_or_else(|| Error::new("it has no vertices"))?;
    let (position, normal) = (element.columns(POSITION), element.columns(NORMAL));
    let (mut vertex, mut changes) = (0, Vec::new());
    body.rows(element, |row| {
        for (columns, triple) in [(position, moved.position(vertex)), (normal, moved.normal(vertex))] {
            changes.extend(
                columns
                    .zip(triple)
                    .into_iter()
                    .flat_map(|(columns, triple)| columns.into_iter().zip(triple.to_array())),
            );
        }
        changes.sort_by_key(|change| change.0);
        for (column, value) in changes.drain(..) {
            layout.write_value(
                splicer.replace(row.place(column))?,
                element.properties[column].kind,
                value,
            )?;
        }
        vertex += 1;
        Ok(())
    })?;
    splicer.finish()
}

/// Writes a binary file. Materials become vertex colours, and UVs go with the faces, as MeshLab has them.
pub fn write(pieces: &[Piece], folder: &Folder, out: &mut impl Write) -> Result<()> {
    let mut textures = Vec::new();
    let mut texture_of = Vec::new();
    for material in pieces.iter().flat_map(|piece| &piece.mesh.parts).map(|part| &part.material) {
        let name =
            material.texture.as_ref().map(|texture| folder.put_texture(texture, "texture")).transpose()?;
        textures.extend(name.clone().filter(|name| !textures.contains(name)));
        texture_of.push(
            textures.iter().position(|known| Some(known) == name.as_ref()).map_or(-1, |number| number as i32),
        );
    }
    let colored = pieces.iter().any(Piece::has_colors);
    let (mapped, far) = (
        pieces.iter().any(|piece| !piece.mesh.uvs.is_empty()),
        pieces.iter().any(|piece| piece.origin != DVec3::ZERO),
    );
    // With one image and no seams, UVs can go with the vertices, which more programs read.
    let per_vertex = textures.len() <= 1 && pieces.iter().all(|piece| piece.mesh.copied_from.is_empty());
    let per_face = mapped && !per_vertex;

    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment Written by withy")?;
    textures.iter().try_for_each(|name| writeln!(out, "comment TextureFile {name}"))?;
    writeln!(
        out,
        "element vertex {}",
        pieces.iter().map(|piece| piece.mesh.original_count()).sum::<usize>()
    )?;
    let properties = [
        (true, if far { "double" } else { "float" }, "x y z"),
        (mapped && per_vertex, "float", "s t"),
        (colored, "uchar", "red green blue"),
    ];
    for (_, kind, names) in properties.into_iter().filter(|property| property.0) {
        names.split(' ').try_for_each(|name| writeln!(out, "property {kind} {name}"))?;
    }
    writeln!(out, "element face {}", pieces.iter().map(|piece| piece.mesh.triangles.len()).sum::<usize>())?;
    writeln!(out, "property list uchar int vertex_indices")?;
    if per_face {
        writeln!(out, "property list uchar float texcoord\nproperty int texnumber")?;
    }
    writeln!(out, "end_header")?;

    let uv = |piece: &Piece, vertex: u32| {
        piece.mesh.uvs.get(vertex as usize).map_or(Vec2::ZERO, |uv| Vec2::new(uv.x, 1.0 - uv.y))
    };
    for piece in pieces {
        let colors = if colored { piece.flat_colors() } else { Vec::new() };
        for vertex in 0..piece.mesh.original_count() as u32 {
            let (double, single): (DVec3, Vec3) = (piece.position(vertex), piece.position(vertex).as_vec3());
            out.write_all(if far { bytemuck::bytes_of(&double) } else { bytemuck::bytes_of(&single) })?;
            if mapped && per_vertex {
                out.write_all(bytemuck::bytes_of(&uv(piece, vertex)))?;
            }
            out.write_all(colors.get(vertex as usize).map_or(&[], |color| &color[..3]))?;
        }
    }
    let (mut first, mut texture_of) = (0, texture_of.into_iter());
    for piece in pieces {
        for (part, texture) in piece.mesh.parts.iter().zip(&mut texture_of) {
            for triangle in &piece.mesh.triangles[part.triangles.clone()] {
                out.write_all(&[3])?;
                out.write_all(bytemuck::bytes_of(
                    &triangle.map(|vertex| first + piece.mesh.original(vertex)),
                ))?;
                if per_face {
                    out.write_all(&[6])?;
                    out.write_all(bytemuck::bytes_of(&triangle.map(|vertex| uv(piece, vertex))))?;
                    out.write_all(&texture.to_le_bytes())?;
                }
            }
        }
        first += piece.mesh.original_count() as u32;
    }
    Ok(())
}
