//! Writing PLY: a source again with only what moved changed, or a new file.

use super::layout::{Kind, Layout};
use super::{NORMAL, POSITION};
use crate::format::baker::Baker;
use crate::format::export::{Moved, Piece};
use crate::format::links::Relinker;
use crate::format::sidecars::Sidecars;
use crate::format::splitter::{Splitter, flipped};
use crate::format::text::{Splicer, with_replacements};
use crate::mesh::Mapping;
use crate::scene::Source;
use crate::{Error, Result};
use foldhash::HashMap;
use glam::DVec3;
use std::borrow::Cow;
use std::io::Write;

/// The source with the names of its textures changed.
pub fn relink<'a>(source: &'a Source, relinker: &mut Relinker) -> Result<Cow<'a, [u8]>> {
    let textures = Layout::parse(&source.bytes)?.textures;
    let changes = textures.into_iter().map(|(place, reference)| (place, relinker.image(&reference)));
    with_replacements((&source.bytes[..]).into(), changes.collect())
}

/// Writes the source again with only the moved vertices changed.
pub fn rewrite(moved: &Moved, sidecars: &mut Sidecars, out: &mut impl Write) -> Result<()> {
    let source = &moved.model.source;
    let bytes =
        relink(source, &mut Relinker::new(source, &mut |reference, bytes| sidecars.carry(reference, bytes)))?;
    let layout = Layout::parse(&bytes)?;
    let mut splicer = Splicer::new(&bytes, out);
    let mut body = layout.body(&bytes);
    for element in layout.elements.iter().take_while(|element| element.name != "vertex") {
        body.rows(element, |_| Ok(()))?;
    }
    let element = layout
        .elements
        .iter()
        .find(|element| element.name == "vertex")
        .ok_or_else(|| Error::new("it has no vertices"))?;
    let position = element.columns(POSITION);
    let normal = element.columns(NORMAL);
    let first_property = element.properties.first().map_or(0, |property| property.kind_place.start);
    if (1..first_property).contains(&layout.comments_start) {
        sidecars.write_list(
            "comment",
            layout.newline,
            splicer.replace(layout.comments_start..layout.comments_start)?,
        )?;
    }
    // Whole numbers cannot hold a vertex that has moved.
    let has_moved = || (0..element.count as u32).any(|vertex| moved.position(vertex).is_some());
    let is_whole = |&column: &usize| element.properties[column].is_whole_number();
    let mut widened: Vec<usize> =
        position.into_iter().flatten().filter(|column| is_whole(column) && has_moved()).collect();
    widened.sort_unstable();
    for &column in &widened {
        splicer.replace(element.properties[column].kind_place.clone())?.write_all(b"double")?;
    }
    let mut vertex = 0;
    let mut changes = Vec::new();
    body.rows(element, |row| {
        for (columns, triple) in [(position, moved.position(vertex)), (normal, moved.normal(vertex))] {
            changes.extend(
                columns
                    .zip(triple)
                    .into_iter()
                    .flat_map(|(columns, triple)| columns.into_iter().zip(triple.to_array())),
            );
        }
        changes.extend(widened.iter().map(|&column| (column, row.values([column])[0])));
        changes.sort_by_key(|change| change.0);
        changes.dedup_by_key(|change| change.0);
        for (column, value) in changes.drain(..) {
            let kind = if widened.contains(&column) { Kind::F64 } else { element.properties[column].kind };
            layout.write_value(splicer.replace(row.place(column))?, kind, value)?;
        }
        vertex += 1;
        Ok(())
    })?;
    splicer.finish()
}

/// How a part is textured.
#[derive(Clone, Copy, PartialEq)]
struct Texturing {
    /// Among the images in the header; −1 for none.
    number: i32,
    mapping: Mapping,
}

/// Writes a binary file. Materials become vertex colours, with a vertex for each where they meet.
/// UVs go with the faces, as MeshLab has them.
pub fn write(pieces: &[Piece], sidecars: &mut Sidecars, out: &mut impl Write) -> Result<()> {
    let (images, texturings) = put_textures(pieces, sidecars)?;
    let is_colored = pieces.iter().any(Piece::has_colors);
    let is_mapped = !images.is_empty() || pieces.iter().any(|piece| !piece.mesh.uvs.is_empty());
    let is_far = pieces.iter().any(|piece| piece.origin != DVec3::ZERO);
    let painted: Vec<Painted> = pieces.iter().map(|piece| Painted::new(piece, is_colored)).collect();
    // With one image and no seams, UVs can go with the vertices, which more programs read.
    let first = texturings.iter().flatten().next().copied();
    let shared = first.filter(|first| texturings.iter().flatten().all(|other| other == first));
    let by_vertex =
        shared.filter(|_| is_mapped && pieces.iter().all(|piece| piece.mesh.copied_from.is_empty()));
    let has_face_uvs = is_mapped && by_vertex.is_none();

    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment Written by withy")?;
    sidecars.write_list("comment", "\n", out)?;
    images.iter().try_for_each(|name| writeln!(out, "comment TextureFile {name}"))?;
    writeln!(out, "element vertex {}", painted.iter().map(|own| own.colors.values.len()).sum::<usize>())?;
    let properties = [
        (true, if is_far { "double" } else { "float" }, "x y z"),
        (by_vertex.is_some(), "float", "s t"),
        (is_colored, "uchar", "red green blue"),
    ];
    for (_, kind, names) in properties.into_iter().filter(|property| property.0) {
        names.split(' ').try_for_each(|name| writeln!(out, "property {kind} {name}"))?;
    }
    writeln!(out, "element face {}", pieces.iter().map(|piece| piece.mesh.triangles.len()).sum::<usize>())?;
    writeln!(out, "property list uchar int vertex_indices")?;
    if has_face_uvs {
        writeln!(out, "property list uchar float texcoord\nproperty int texnumber")?;
    }
    writeln!(out, "end_header")?;

    for (piece, own) in pieces.iter().zip(&painted) {
        for (number, color) in own.colors.values.iter().enumerate() {
            let vertex = own.colors.source(number);
            match piece.position(vertex) {
                position if is_far => out.write_all(bytemuck::bytes_of(&position))?,
                position => out.write_all(bytemuck::bytes_of(&position.as_vec3()))?,
            }
            if let Some(Texturing { mapping, .. }) = by_vertex {
                out.write_all(bytemuck::bytes_of(&flipped(piece.mesh.place_in_image(mapping, vertex))))?;
            }
            if is_colored {
                let unused = piece.mesh.colors.get(vertex as usize).unwrap_or(&[255; 4]);
                out.write_all(color.as_ref().map_or(&unused[..3], |color| color))?;
            }
        }
    }
    let mut first = 0;
    for ((piece, own), texturings) in pieces.iter().zip(&painted).zip(texturings) {
        for (part, texturing) in piece.mesh.shown_parts().zip(texturings) {
            for number in part.triangles.clone() {
                out.write_all(&[3])?;
                out.write_all(bytemuck::bytes_of(&own.triangles[number].map(|vertex| first + vertex)))?;
                if has_face_uvs {
                    let uv = |vertex| flipped(piece.mesh.place_in_image(texturing.mapping, vertex));
                    out.write_all(&[6])?;
                    out.write_all(bytemuck::bytes_of(&piece.mesh.triangles[number].map(uv)))?;
                    out.write_all(&texturing.number.to_le_bytes())?;
                }
            }
        }
        first += own.colors.values.len() as u32;
    }
    Ok(())
}

/// The names of the images, and the texturing of each part of each piece.
fn put_textures(pieces: &[Piece], sidecars: &mut Sidecars) -> Result<(Vec<String>, Vec<Vec<Texturing>>)> {
    let mut baker = Baker::new(pieces.iter().map(|piece| &*piece.mesh));
    let mut images = Vec::new();
    let mut number_of = HashMap::default();
    let mut texturing = |part: &crate::mesh::Part| {
        let Some(map) = baker.tinted_with_opacity(&part.material) else {
            return Ok(Texturing { number: -1, mapping: Mapping::default() });
        };
        let number =
            *number_of.entry(sidecars.put_texture(&map.texture, "texture")?).or_insert_with_key(|name| {
                images.push(name.clone());
                images.len() as i32 - 1
            });
        Ok(Texturing { number, mapping: map.mapping })
    };
    let texturings = pieces.iter().map(|piece| piece.mesh.shown_parts().map(&mut texturing).collect());
    let texturings = texturings.collect::<Result<_>>()?;
    Ok((images, texturings))
}

/// A piece's vertices with their colours, and its triangles over those.
struct Painted {
    colors: Splitter<[u8; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl Painted {
    fn new(piece: &Piece, is_colored: bool) -> Self {
        let mesh = &piece.mesh;
        let mut colors = Splitter::new(mesh.original_count());
        let mut triangles: Vec<[u32; 3]> =
            mesh.triangles.iter().map(|triangle| triangle.map(|vertex| mesh.original(vertex))).collect();
        // A texture's colours at the vertices are only for programs that show no textures, so they split none.
        let (textured, plain): (Vec<_>, Vec<_>) =
            mesh.parts.iter().partition(|part| part.material.texture.is_some());
        for part in plain.into_iter().chain(textured).filter(|_| is_colored) {
            let written = triangles[part.triangles.clone()].as_flattened_mut();
            for (written, &vertex) in
                written.iter_mut().zip(mesh.triangles[part.triangles.clone()].as_flattened())
            {
                if part.material.texture.is_none() || colors.values[*written as usize].is_none() {
                    *written = colors.corner(*written, piece.seen_color(&part.material, vertex));
                }
            }
        }
        Self { colors, triangles }
    }
}
