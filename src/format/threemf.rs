//! 3MF, for printing: a zip of XML, with shared vertices and outward faces as its specification asks.

use super::export::Piece;
use super::text::write_number;
use crate::mesh::{corners, weld};
use crate::{Error, Result};
use std::io::{BufWriter, Seek, Write};
use zip::ZipWriter;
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
<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02">
<metadata name="Application">withy</metadata>
<resources>"#;

pub fn write(pieces: &[Piece], out: &mut (impl Write + Seek)) -> Result<()> {
    let mut zip = ZipWriter::new(out);
    let options = SimpleFileOptions::default().compression_level(Some(2));
    for (name, text) in [
        ("[Content_Types].xml", CONTENT_TYPES),
        ("_rels/.rels", RELATIONSHIPS),
        ("3D/3dmodel.model", MODEL_START),
    ] {
        zip.start_file(name, options).map_err(Error::new)?;
        writeln!(zip, "{text}")?;
    }
    let mut xml = BufWriter::with_capacity(1 << 16, &mut zip);
    for (number, piece) in pieces.iter().enumerate() {
        write_object(&mut xml, piece, 2 * number + 2)?;
    }
    writeln!(xml, "</resources>\n<build>")?;
    (0..pieces.len()).try_for_each(|number| writeln!(xml, r#"<item objectid="{}"/>"#, 2 * number + 2))?;
    writeln!(xml, "</build>\n</model>")?;
    xml.into_inner().map_err(|error| error.into_error())?;
    zip.finish().map(drop).map_err(Error::new)
}

fn write_object(xml: &mut impl Write, piece: &Piece, id: usize) -> Result<()> {
    let first_at = weld(&piece.mesh.positions);
    let points: Vec<u32> =
        (0..).zip(&first_at).filter(|(vertex, first)| vertex == *first).map(|(vertex, _)| vertex).collect();
    let mut number_of = vec![0; first_at.len()];
    points.iter().zip(0..).for_each(|(&point, number)| number_of[point as usize] = number);

    let (colored, mut properties) = (piece.has_colors(), String::new());
    if colored {
        let colors = piece.flat_colors();
        writeln!(xml, r#"<m:colorgroup id="{}">"#, id - 1)?;
        for [r, g, b, _] in points.iter().map(|&point| colors[point as usize]) {
            writeln!(xml, r##"<m:color color="#{r:02X}{g:02X}{b:02X}"/>"##)?;
        }
        writeln!(xml, "</m:colorgroup>")?;
        properties = format!(r#" pid="{}" pindex="0""#, id - 1);
    }
    writeln!(
        xml,
        r#"<object id="{id}" type="model" name="{}"{properties}><mesh><vertices>"#,
        escaped(&piece.name)
    )?;
    for &point in &points {
        for (before, value) in
            [r#"<vertex x=""#, r#"" y=""#, r#"" z=""#].into_iter().zip(piece.position(point).to_array())
        {
            xml.write_all(before.as_bytes())?;
            write_number(xml, value)?;
        }
        xml.write_all(b"\"/>\n")?;
    }
    writeln!(xml, "</vertices><triangles>")?;
    let inside_out = piece.mesh.area_and_volume().1 < 0.0;
    for &[a, b, c] in &piece.mesh.triangles {
        let [a, b, c] =
            corners::<u32>(&number_of, corners(&first_at, if inside_out { [a, c, b] } else { [a, b, c] }));
        if a != b && b != c && c != a {
            write!(xml, r#"<triangle v1="{a}" v2="{b}" v3="{c}""#)?;
            if colored {
                write!(xml, r#" pid="{}" p1="{a}" p2="{b}" p3="{c}""#, id - 1)?;
            }
            writeln!(xml, "/>")?;
        }
    }
    Ok(writeln!(xml, "</triangles></mesh></object>")?)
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
