//! Writing 3MF, with shared vertices and outward faces as its specification asks.

use crate::format::archive::write_archive;
use crate::format::export::Piece;
use crate::format::text::{write_lines, write_number};
use crate::mesh::{NamedPart, Stitched, Stitcher};
use crate::scene::Body;
use crate::{Error, Result};
use foldhash::HashMap;
use std::io::{BufWriter, Seek, Write};
use zip::write::SimpleFileOptions;

const CONTENT_TYPES: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>"#;
const RELATIONSHIPS: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Target="/3D/3dmodel.model" Id="model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>"#;
const MODEL_START: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02" xmlns:t="http://schemas.microsoft.com/3dmanufacturing/trianglesets/2021/07">
<metadata name="Application">withy</metadata>
<resources>"#;

/// A triangle with its vertex and colours takes no more XML than this.
const MOST_BYTES_A_TRIANGLE: usize = 300;

pub fn write(pieces: &[Piece], out: &mut (impl Write + Seek)) -> Result<()> {
    let triangles: usize = pieces.iter().map(|piece| piece.mesh.triangles.len()).sum();
    write_archive(out, |zip| {
        let options = SimpleFileOptions::default().compression_level(Some(2));
        for (name, text) in [("[Content_Types].xml", CONTENT_TYPES), ("_rels/.rels", RELATIONSHIPS)] {
            zip.start_file(name, options).map_err(Error::new)?;
            writeln!(zip, "{text}")?;
        }
        let is_large = triangles * MOST_BYTES_A_TRIANGLE > u32::MAX as usize;
        zip.start_file("3D/3dmodel.model", options.large_file(is_large)).map_err(Error::new)?;
        let mut writer = Writer { xml: BufWriter::with_capacity(1 << 16, zip), last_id: 0 };
        writer.model(pieces)?;
        Ok(writer.xml.flush()?)
    })
}

fn bodies<'a>(piece: &'a Piece) -> &'a [Body] {
    piece.object.model().map_or(&[], |model| &model.source.bodies)
}

/// The build items of a piece, each with the named parts of each of its meshes. A 3MF keeps those that it had.
/// Anything else is one mesh, as a slicer would take its parts apart and drop each on the bed.
fn items<'a>(piece: &'a Piece) -> Vec<Vec<Vec<NamedPart<'a>>>> {
    let named_parts = piece.mesh.named_parts();
    let bodies = bodies(piece);
    if bodies.len() < 2 {
        return vec![vec![named_parts]];
    }
    let body_of: HashMap<&str, usize> = bodies
        .iter()
        .enumerate()
        .flat_map(|(at, body)| body.parts.iter().map(move |name| (name.as_str(), at)))
        .collect();
    let mut meshes = vec![Vec::new(); bodies.len()];
    named_parts
        .into_iter()
        .for_each(|named| meshes[body_of.get(named.name).copied().unwrap_or(0)].push(named));
    let mut items: std::collections::BTreeMap<usize, Vec<_>> = Default::default();
    for (body, mesh) in bodies.iter().zip(meshes).filter(|(_, mesh)| !mesh.is_empty()) {
        items.entry(body.item).or_default().push(mesh);
    }
    items.into_values().collect()
}

struct Writer<W> {
    xml: W,
    last_id: usize,
}

/// The colours of a mesh's corners.
struct Palette {
    id: usize,
    /// For each triangle, the entries of its corners.
    entries: Vec<[u32; 3]>,
}

impl<W: Write> Writer<W> {
    fn next_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    fn model(&mut self, pieces: &[Piece]) -> Result<()> {
        writeln!(self.xml, "{MODEL_START}")?;
        let mut built = Vec::new();
        for piece in pieces {
            let stitcher = Stitcher::new(&piece.mesh);
            let items = items(piece);
            let body_names: HashMap<&str, &str> = bodies(piece)
                .iter()
                .flat_map(|body| body.parts.iter().map(|part| (part.as_str(), body.name.as_str())))
                .collect();
            let is_alone = matches!(&items[..], [item] if item.len() == 1);
            for item in items {
                let mut ids = Vec::new();
                for named_parts in item {
                    let name = match &named_parts[..] {
                        [only] => piece.name_of(only.name, is_alone),
                        [first, ..] => piece.name_of(body_names.get(first.name).unwrap_or(&""), is_alone),
                        [] => continue,
                    };
                    let mut stitched = stitcher.stitch(named_parts.iter().flat_map(NamedPart::triangles));
                    let is_inside_out = stitched.is_inside_out(&piece.mesh);
                    if is_inside_out {
                        stitched.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
                    }
                    if !stitched.triangles.is_empty() {
                        let palette = piece
                            .has_colors()
                            .then(|| self.palette(piece, &stitched, is_inside_out))
                            .transpose()?;
                        ids.push(self.mesh(piece, name, &stitched, palette, &named_parts)?);
                    }
                }
                built.extend(if ids.len() > 1 {
                    Some(self.assembly(&piece.object.name, &ids)?)
                } else {
                    ids.pop()
                });
            }
        }
        writeln!(self.xml, "</resources>\n<build>")?;
        built.into_iter().try_for_each(|id| writeln!(self.xml, r#"<item objectid="{id}"/>"#))?;
        Ok(writeln!(self.xml, "</build>\n</model>")?)
    }

    fn assembly(&mut self, name: &str, components: &[usize]) -> Result<usize> {
        let id = self.next_id();
        writeln!(self.xml, r#"<object id="{id}" type="model" name="{}"><components>"#, escaped(name))?;
        components.iter().try_for_each(|id| writeln!(self.xml, r#"<component objectid="{id}"/>"#))?;
        writeln!(self.xml, "</components></object>")?;
        Ok(id)
    }

    fn palette(&mut self, piece: &Piece, stitched: &Stitched, is_inside_out: bool) -> Result<Palette> {
        let mut colors = Vec::new();
        let mut entry_of = HashMap::default();
        let entries = stitched.numbers.iter().map(|&number| {
            let material = piece.mesh.material_of(number as usize);
            let [a, b, c] = piece.mesh.triangles[number as usize].map(|vertex| {
                *entry_of.entry(piece.seen_color(material, vertex)).or_insert_with_key(|&color| {
                    colors.push(color);
                    colors.len() as u32 - 1
                })
            });
            if is_inside_out { [a, c, b] } else { [a, b, c] }
        });
        let palette = Palette { id: self.next_id(), entries: entries.collect() };
        writeln!(self.xml, r#"<m:colorgroup id="{}">"#, palette.id)?;
        colors
            .iter()
            .try_for_each(|[r, g, b]| writeln!(self.xml, r##"<m:color color="#{r:02X}{g:02X}{b:02X}"/>"##))?;
        writeln!(self.xml, "</m:colorgroup>")?;
        Ok(palette)
    }

    fn mesh(
        &mut self,
        piece: &Piece,
        name: &str,
        stitched: &Stitched,
        palette: Option<Palette>,
        named_parts: &[NamedPart],
    ) -> Result<usize> {
        let id = self.next_id();
        let properties =
            palette.as_ref().map_or(String::new(), |palette| format!(r#" pid="{}" pindex="0""#, palette.id));
        writeln!(
            self.xml,
            r#"<object id="{id}" type="model" name="{}"{properties}><mesh><vertices>"#,
            escaped(name)
        )?;
        write_lines(&mut self.xml, "<vertex", stitched.points.len(), |line, point| {
            for (before, value) in [r#" x=""#, r#"" y=""#, r#"" z=""#]
                .into_iter()
                .zip(piece.position(stitched.points[point]).to_array())
            {
                line.extend(before.as_bytes());
                write_number(line, value)?;
            }
            line.write_all(b"\"/>")
        })?;
        writeln!(self.xml, "</vertices><triangles>")?;
        write_lines(&mut self.xml, "<triangle", stitched.triangles.len(), |line, nth| {
            push_attributes(line, &["v1", "v2", "v3"], &stitched.triangles[nth]);
            if let Some(Palette { id, entries }) = &palette {
                let [a, b, c] = entries[nth];
                push_attributes(line, &["pid", "p1", "p2", "p3"], &[*id as u32, a, b, c]);
            }
            line.write_all(b"/>")
        })?;
        writeln!(self.xml, "</triangles>")?;
        if named_parts.len() > 1 {
            self.triangle_sets(piece, stitched)?;
        }
        writeln!(self.xml, "</mesh></object>")?;
        Ok(id)
    }

    /// The triangles come named part by named part, so each is one stretch.
    fn triangle_sets(&mut self, piece: &Piece, stitched: &Stitched) -> Result<()> {
        let name_of = |&number: &u32| &piece.mesh.part_of(number as usize).name;
        writeln!(self.xml, "<t:trianglesets>")?;
        let mut first = 0;
        for (nth, numbers) in stitched.numbers.chunk_by(|a, b| name_of(a) == name_of(b)).enumerate() {
            let name = escaped(piece.name_of(name_of(&numbers[0]), false));
            writeln!(self.xml, r#"<t:triangleset name="{name}" identifier="part{nth}">"#)?;
            // One `refrange` would do, but lib3mf does not know that element.
            write_lines(&mut self.xml, "<t:ref", numbers.len(), |line, nth| {
                push_attributes(line, &["index"], &[(first + nth) as u32]);
                line.write_all(b"/>")
            })?;
            writeln!(self.xml, "</t:triangleset>")?;
            first += numbers.len();
        }
        Ok(writeln!(self.xml, "</t:trianglesets>")?)
    }
}

#[inline]
fn push_attributes(line: &mut Vec<u8>, names: &[&str], values: &[u32]) {
    for (name, &value) in names.iter().zip(values) {
        for text in [" ", name, "=\"", itoa::Buffer::new().format(value), "\""] {
            line.extend(text.as_bytes());
        }
    }
}

/// Text as an XML attribute. XML has no way to write most control characters, so they become blanks.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\'' | '\n' | '\t' => format!("&#{};", c as u32),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => " ".into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}
