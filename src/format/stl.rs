//! STL, binary and text.

use super::export::{Moved, Piece};
use super::splitter::Splitter;
use super::text::{Splicer, UniqueNames, Words, coordinate, without_mark, write_number};
use super::{Contents, check_count, recentered};
use crate::error::bail;
use crate::mesh::{Material, Mesh, Part, bytes_from_linear, corners, face_normal, weld};
use crate::{Error, Result};
use glam::{DVec3, Vec3};
use std::io::Write;
use std::ops::Range;

const HEADER: usize = 84;
const FACET: usize = 50;

/// The facets of a binary file, or none if it is text. Many binary files start with "solid" too,
/// so the bytes after the header decide.
fn binary_facets(bytes: &[u8]) -> Result<Option<&[[u8; FACET]]>> {
    let count =
        bytes.get(80..HEADER).map(|count| bytemuck::pod_read_unaligned::<u32>(count).to_le() as usize);
    let start = without_mark(&bytes[..bytes.len().min(1024)]);
    let is_text = start.trim_ascii_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"solid"))
        && !start.iter().any(|&byte| byte < 9);
    if is_text && count.is_none_or(|count| bytes.len() != HEADER + FACET * count) {
        return Ok(None);
    }
    let Some(count) = count else { bail!("it is too short to be an STL file") };
    let facets = bytes[HEADER..].as_chunks().0;
    match facets.get(..count) {
        // Exporters that stream their facets leave the count at zero.
        Some([]) => Ok(Some(facets)),
        Some(counted) => Ok(Some(counted)),
        None => Err(Error::new(format_args!("the file is cut short: its header promises {count} triangles"))
            .at(format_args!("triangle {}", facets.len() + 1))),
    }
}

/// The places of one text facet's numbers.
#[derive(Default)]
struct TextFacet {
    normal: Vec<Range<usize>>,
    corners: Vec<Range<usize>>,
    /// The name of the solid that it is in.
    solid: Range<usize>,
}

fn each_text_facet(text: &[u8], mut found: impl FnMut(&TextFacet) -> Result<()>) -> Result<()> {
    let (mut words, mut facet) = (Words { text, at: 0 }, TextFacet::default());
    let mut last_was_end = false;
    while let Some(word) = words.next() {
        let is = |keyword: &str| text[word.clone()].eq_ignore_ascii_case(keyword.as_bytes());
        // Some programs write `end loop` and `end solid`.
        let follows_end = std::mem::replace(&mut last_was_end, is("end"));
        if is("vertex") {
            facet.corners.extend(words.by_ref().take(3));
        } else if is("normal") {
            facet.normal = words.by_ref().take(3).collect();
        } else if is("endloop") || follows_end && is("loop") {
            if facet.corners.len() != 9 {
                return Err(
                    Error::new("a facet needs three vertices of three numbers").at_offset(text, word.start)
                );
            }
            found(&facet)?;
            facet.corners.clear();
            facet.normal.clear();
        } else if is("solid") || is("endsolid") {
            // The name may hold any word. In a file of one line, it ends at the first facet.
            let line = text[word.end..].split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
            words.at += memchr::memmem::find(line, b"facet normal").unwrap_or(line.len());
            facet.solid = word.end..words.at;
        }
    }
    match facet.corners.first() {
        Some(unfinished) => {
            Err(Error::new("the file is cut short inside a facet").at_offset(text, unfinished.start))
        }
        None => Ok(()),
    }
}

pub fn read(bytes: &[u8]) -> Result<Contents> {
    let binary = binary_facets(bytes)?;
    let mut solids: Vec<Part> = Vec::new();
    let (soup, origin) = if let Some(facets) = binary {
        check_count(facets.len(), "triangles")?;
        let soup: Vec<Vec3> = facets
            .iter()
            .flat_map(|facet| bytemuck::pod_read_unaligned::<[Vec3; 3]>(&facet[12..48]))
            .collect();
        if let Some(corner) = soup.iter().position(|corner| !corner.is_finite()) {
            return Err(Error::new("a coordinate is not a finite number")
                .at(format_args!("triangle {}", corner / 3 + 1)));
        }
        (soup, None)
    } else {
        let (text, mut numbers) = (without_mark(bytes), Vec::new());
        let mut names = UniqueNames::default();
        let mut last_solid = None;
        each_text_facet(&text, |facet| {
            if last_solid.replace(facet.solid.start) != Some(facet.solid.start) {
                let name = String::from_utf8_lossy(text[facet.solid.clone()].trim_ascii());
                let name = names.take(if name.is_empty() { "solid" } else { &name });
                let first = numbers.len() / 9;
                solids.push(Part { name, triangles: first..first, material: Material::clay() });
            }
            solids.last_mut().into_iter().for_each(|solid| solid.triangles.end += 1);
            for word in &facet.corners {
                numbers.push(
                    coordinate(&text[word.clone()]).map_err(|error| error.at_offset(&text, word.start))?,
                );
            }
            Ok(())
        })?;
        let (soup, origin) = recentered(bytemuck::cast_slice(&numbers));
        (soup, Some(origin))
    };
    // Sharing vertices makes the mesh a sixth of the size. Triangles keep their order.
    let (mut numbers, mut positions) = (weld(&soup), Vec::new());
    for corner in 0..soup.len() {
        numbers[corner] = match numbers[corner] as usize {
            first if first < corner => numbers[first],
            _ => {
                positions.push(soup[corner]);
                positions.len() as u32 - 1
            }
        };
    }
    let (positions, origin) = match origin {
        Some(origin) => (positions, origin),
        None => recentered(&positions.iter().map(|position| position.as_dvec3()).collect::<Vec<_>>()),
    };
    let mut mesh = Mesh { positions, triangles: bytemuck::cast_slice(&numbers).to_vec(), ..Mesh::default() };
    // The name of a lone solid is mostly that of the program that wrote it.
    if solids.len() > 1 {
        mesh.parts = solids;
    }
    if let Some(colors) = binary.and_then(|facets| facet_colors(&bytes[..80], facets)) {
        let mut splitter = Splitter::new(mesh.positions.len());
        for (triangle, color) in mesh.triangles.iter_mut().zip(colors) {
            *triangle = triangle.map(|vertex| splitter.corner(vertex, color));
        }
        mesh.colors = splitter.finish(&mut mesh).into_iter().map(Option::unwrap_or_default).collect();
    }
    Ok(Contents { mesh, origin, ..Contents::default() })
}

/// The colours that some programs put in a facet's last two bytes, five bits a channel. Others leave one
/// meaningless value there throughout.
fn facet_colors(header: &[u8], facets: &[[u8; FACET]]) -> Option<Vec<[u8; 4]>> {
    let attributes = || facets.iter().map(|&[.., low, high]| u16::from_le_bytes([low, high]));
    let first = attributes().next()?;
    // Materialise's programs name the plain colour in the header, put red lowest and clear the top bit.
    let materialise = memchr::memmem::find(header, b"COLOR=").and_then(|at| header[at + 6..].first_chunk());
    let is_colored = |attribute: u16| (attribute >> 15 == 0) == materialise.is_some();
    if attributes().all(|attribute| attribute == first) || !attributes().any(is_colored) {
        return None;
    }
    let plain = materialise.map_or(bytes_from_linear(Material::CLAY), |&[r, g, b]| [r, g, b, 255]);
    let color = |attribute: u16| {
        let [low, middle, high] = [0, 5, 10].map(|shift| ((attribute >> shift & 31) * 255 / 31) as u8);
        if materialise.is_some() { [low, middle, high, 255] } else { [high, middle, low, 255] }
    };
    Some(attributes().map(|attribute| if is_colored(attribute) { color(attribute) } else { plain }).collect())
}

/// Writes the source again with only the moved facets changed.
pub fn rewrite(moved: &Moved, out: &mut impl Write) -> Result<()> {
    let bytes = &moved.model.source.bytes;
    let changes = |&triangle: &[u32; 3]| {
        let positions = triangle.map(|vertex| moved.position(vertex));
        let normal = || face_normal(corners(&moved.vertices.positions, triangle)).as_dvec3();
        positions
            .iter()
            .any(Option::is_some)
            .then(|| [Some(normal()), positions[0], positions[1], positions[2]])
    };
    let mut facets = moved.model.mesh().triangles.iter().map(changes);
    if binary_facets(bytes)?.is_some() {
        let mut splicer = Splicer::new(bytes, out);
        for (facet, triples) in facets.enumerate() {
            for (slot, triple) in triples.into_iter().flatten().enumerate() {
                if let Some(triple) = triple {
                    let at = HEADER + FACET * facet + 12 * slot;
                    splicer.replace(at..at + 12)?.write_all(bytemuck::bytes_of(&triple.as_vec3()))?;
                }
            }
        }
        return splicer.finish();
    }
    let text = without_mark(bytes);
    let mut splicer = Splicer::new(&text, out);
    each_text_facet(&text, |facet| {
        let normal = if facet.normal.iter().all(|word| word.end < facet.corners[0].start) {
            &facet.normal[..]
        } else {
            &[]
        };
        let places = [normal].into_iter().chain(facet.corners.chunks(3));
        for (words, triple) in places.zip(facets.next().flatten().into_iter().flatten()) {
            for (word, value) in words.iter().zip(triple.iter().flat_map(DVec3::to_array)) {
                write_number(splicer.replace(word.clone())?, value)?;
            }
        }
        Ok(())
    })?;
    splicer.finish()
}

pub fn write(pieces: &[Piece], out: &mut impl Write) -> Result<()> {
    write!(out, "{:80}", "Binary STL written by withy")?;
    out.write_all(
        &(pieces.iter().map(|piece| piece.mesh.triangles.len()).sum::<usize>() as u32).to_le_bytes(),
    )?;
    for piece in pieces {
        for &triangle in &piece.mesh.triangles {
            let [a, b, c] = triangle.map(|vertex| piece.position(vertex).as_vec3());
            out.write_all(bytemuck::bytes_of(&[
                face_normal(corners(&piece.vertices.positions, triangle)),
                a,
                b,
                c,
            ]))?;
            out.write_all(&[0, 0])?;
        }
    }
    Ok(())
}
