//! Writing a new OBJ file.

use super::mtl_write::{Library, shared_mapping};
use crate::Result;
use crate::format::export::Piece;
use crate::format::sidecars::Sidecars;
use crate::format::splitter::{Splitter, flipped, uv_bits};
use crate::format::text::{UniqueNames, line_name, plain_name, write_lines, write_triple};
use crate::mesh::{Mapping, Mesh, Part};
use glam::Vec2;
use std::borrow::Cow;
use std::io::Write;

/// How many `v`, `vt` and `vn` lines have been written.
#[derive(Clone, Copy, Default)]
struct Counts {
    positions: u32,
    uvs: u32,
    normals: u32,
}

pub fn write(pieces: &[Piece], sidecars: &mut Sidecars, out: &mut impl Write) -> Result<()> {
    let library = Library::new(pieces, sidecars)?;
    writeln!(out, "# Written by withy")?;
    sidecars.write_list("#", "\n", out)?;
    library.file.iter().try_for_each(|name| writeln!(out, "mtllib {name}"))?;
    let mut names = UniqueNames::default();
    let mut before = Counts::default();
    for piece in pieces {
        let mesh = &*piece.mesh;
        let named_parts = mesh.named_parts();
        // A model's parts are objects, as programs that import OBJ keep those apart. A plant is one thing.
        let is_one_object = piece.object.model().is_none() || named_parts.len() < 2;
        let first_name = match &named_parts[..] {
            [first, others @ ..] if !is_one_object || others.is_empty() => {
                piece.name_of(first.name, others.is_empty())
            }
            _ => &piece.object.name,
        };
        writeln!(out, "o {}", names.take(&line_name(first_name)))?;
        let positions = write_positions(piece, out)?;
        let uvs = write_uvs(mesh, out)?;
        write_lines(out, "vn", mesh.normals.len(), |line, vertex| {
            write_triple(line, piece.vertices.normals[vertex].as_dvec3())
        })?;
        for (nth, named) in named_parts.iter().enumerate() {
            let name = piece.name_of(named.name, false);
            if is_one_object && named_parts.len() > 1 {
                writeln!(out, "g {}", plain_name(name))?;
            } else if nth > 0 {
                writeln!(out, "o {}", names.take(&line_name(name)))?;
            }
            for part in &named.parts {
                library.name_of(piece, part).map_or(Ok(()), |name| writeln!(out, "usemtl {name}"))?;
                write_lines(out, "f", part.triangles.len(), |line, nth| {
                    let number = part.triangles.start + nth;
                    for corner in 0..3 {
                        push_index(line, b' ', Some(before.positions + positions.triangles[number][corner]));
                        push_index(
                            line,
                            b'/',
                            (uvs.count > 0).then(|| before.uvs + uvs.triangles[number][corner]),
                        );
                        push_index(line, b'/', Some(before.normals + mesh.triangles[number][corner]));
                    }
                    Ok(())
                })?;
            }
        }
        before.positions += positions.count;
        before.uvs += uvs.count;
        before.normals += mesh.normals.len() as u32;
    }
    Ok(())
}

#[inline]
fn push_index(line: &mut Vec<u8>, mark: u8, index: Option<u32>) {
    line.push(mark);
    if let Some(index) = index {
        line.extend(itoa::Buffer::new().format(index + 1).as_bytes());
    }
}

/// Lines of one kind, and which of them each triangle's corners have.
struct Written<'a> {
    count: u32,
    triangles: Cow<'a, [[u32; 3]]>,
}

/// A position is written once for each colour that it has.
fn write_positions<'a>(piece: &Piece, out: &mut impl Write) -> Result<Written<'a>> {
    let mesh = &*piece.mesh;
    let own_color = |vertex: u32| mesh.colors.get(vertex as usize).map(|&[r, g, b, _]| [r, g, b]);
    let mut colors = Splitter::new(mesh.original_count());
    let triangles = corner_by_corner(mesh, |part, vertex| match own_color(vertex) {
        None => mesh.original(vertex),
        // Beside a texture, vertex colours multiply it; alone, they are the whole colour.
        Some(own) if part.material.texture.is_some() => colors.corner(mesh.original(vertex), own),
        Some(_) => colors.corner(mesh.original(vertex), piece.seen_color(&part.material, vertex)),
    });
    write_lines(out, "v", colors.values.len(), |line, number| {
        let vertex = colors.source(number);
        write_triple(line, piece.position(vertex))?;
        let mut channels = colors.values[number].or(own_color(vertex)).into_iter().flatten();
        channels.try_for_each(|channel| write!(line, " {:.3}", f32::from(channel) / 255.0))
    })?;
    Ok(Written { count: colors.values.len() as u32, triangles: triangles.into() })
}

/// A mapping that all of a material's maps share is worked into the UVs, as few programs read one in a library.
fn write_uvs<'a>(mesh: &'a Mesh, out: &mut impl Write) -> Result<Written<'a>> {
    let mapping_of = |part: &Part| shared_mapping(&part.material).unwrap_or_default();
    let mut uvs = Cow::from(&mesh.uvs);
    let mut triangles = Cow::from(&mesh.triangles);
    if mesh.parts.iter().any(|part| mapping_of(part) != Mapping::default()) {
        let mut split = Splitter::new(mesh.positions.len());
        triangles = corner_by_corner(mesh, |part, vertex| {
            split.corner(vertex, uv_bits(mesh.place_in_image(mapping_of(part), vertex)))
        })
        .into();
        uvs = split.values.into_iter().map(|uv| bytemuck::cast(uv.unwrap_or_default())).collect();
    }
    write_lines(out, "vt", uvs.len(), |line, number| {
        let Vec2 { x, y } = Some(flipped(uvs[number])).filter(|uv| uv.is_finite()).unwrap_or_default();
        write!(line, " {x} {y}")
    })?;
    Ok(Written { count: uvs.len() as u32, triangles })
}

fn corner_by_corner(mesh: &Mesh, mut number: impl FnMut(&Part, u32) -> u32) -> Vec<[u32; 3]> {
    let mut triangles = Vec::with_capacity(mesh.triangles.len());
    for part in &mesh.parts {
        triangles.extend(
            mesh.triangles[part.triangles.clone()]
                .iter()
                .map(|triangle| triangle.map(|vertex| number(part, vertex))),
        );
    }
    triangles
}
