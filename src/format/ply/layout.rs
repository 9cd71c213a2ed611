//! A PLY header, and the rows that it describes, with the place of every value in the file.

use crate::error::bail;
use crate::format::check_count;
use crate::format::text::{Words, number, quoted, words, write_number};
use crate::{Error, Result};
use std::io::Write;
use std::ops::Range;

pub struct Layout {
    encoding: Encoding,
    /// Where the line after `format` starts, and how lines end.
    pub comments_start: usize,
    pub newline: &'static str,
    body_start: usize,
    pub elements: Vec<Element>,
    /// The images that comments name, and where they do.
    pub textures: Vec<(Range<usize>, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Text,
    Little,
    Big,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Property {
    pub name: String,
    pub kind: Kind,
    /// Where the header says that.
    pub kind_place: Range<usize>,
    /// For a list, the kind of its length.
    length: Option<Kind>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
}

impl Kind {
    fn named(name: &[u8]) -> Result<Self> {
        Ok(match name {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"int64" | b"uint64" => Self::I64,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            _ => bail!("{} is not a PLY type", quoted(name)),
        })
    }

    fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 4, 8][self as usize]
    }

    /// The value of a colour channel at full strength.
    pub fn full_color(self) -> f64 {
        match self {
            Self::F32 | Self::F64 => 1.0,
            Self::U16 => 65_535.0,
            _ => 255.0,
        }
    }
}

impl Property {
    pub fn is_whole_number(&self) -> bool {
        self.length.is_none() && !matches!(self.kind, Kind::F32 | Kind::F64)
    }
}

impl Element {
    /// The columns of these properties, each under any of its names, if it has them all.
    pub fn columns<const N: usize>(&self, names: [&[&str]; N]) -> Option<[usize; N]> {
        let columns = names
            .map(|names| self.properties.iter().position(|property| names.contains(&property.name.as_str())));
        columns.iter().all(Option::is_some).then(|| columns.map(Option::unwrap_or_default))
    }
}

impl Layout {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if !words(bytes).next().is_some_and(|first| first.to_ascii_lowercase().ends_with(b"ply")) {
            bail!("this is not a PLY file: it does not start with \"ply\"");
        }
        let mut layout = Self {
            encoding: Encoding::Text,
            comments_start: 0,
            newline: "\n",
            body_start: 0,
            elements: Vec::new(),
            textures: Vec::new(),
        };
        // Old Macintosh programs end lines with a carriage return alone.
        let ending = if bytes.starts_with(b"ply\r") && bytes.get(4) != Some(&b'\n') { b'\r' } else { b'\n' };
        for line in bytes.split_inclusive(|&byte| byte == ending) {
            let start = layout.body_start;
            layout.body_start += line.len();
            if line.trim_ascii() == b"end_header" {
                return layout.check_counts(bytes.len()).map(|()| layout);
            }
            layout.declare(line, start).map_err(|error| error.at_offset(bytes, start))?;
        }
        bail!("the header has no end_header")
    }

    fn declare(&mut self, line: &[u8], start: usize) -> Result<()> {
        let name = |name: &[u8]| String::from_utf8_lossy(name).to_lowercase();
        let second_word = Words { text: line, at: 0 }.nth(1).unwrap_or_default();
        let kind_place = start + second_word.start..start + second_word.end;
        let property = match words(line).take(6).collect::<Vec<_>>()[..] {
            [b"format", encoding, ..] => {
                self.encoding = match encoding {
                    b"ascii" => Encoding::Text,
                    b"binary_little_endian" => Encoding::Little,
                    b"binary_big_endian" => Encoding::Big,
                    _ => bail!("{} is not a PLY format", quoted(encoding)),
                };
                self.comments_start = start + line.len();
                self.newline =
                    ["\r\n", "\r"].into_iter().find(|end| line.ends_with(end.as_bytes())).unwrap_or("\n");
                return Ok(());
            }
            [b"comment", key, _, ..] if key.eq_ignore_ascii_case(b"TextureFile") => {
                let place =
                    Words { text: line, at: 0 }.nth(2).unwrap_or_default().start..line.trim_ascii_end().len();
                self.textures.push((
                    start + place.start..start + place.end,
                    String::from_utf8_lossy(&line[place]).into_owned(),
                ));
                return Ok(());
            }
            [b"element", element, count, ..] => {
                if self.elements.iter().any(|known| known.name == name(element)) {
                    bail!("the element {} is declared twice", quoted(element));
                }
                self.elements.push(Element {
                    name: name(element),
                    count: number(count)? as usize,
                    properties: Vec::new(),
                });
                return Ok(());
            }
            [b"property", b"list", length, kind, called, ..] => Property {
                name: name(called),
                kind: Kind::named(kind)?,
                kind_place,
                length: Some(Kind::named(length)?),
            },
            [b"property", kind, called, ..] => {
                Property { name: name(called), kind: Kind::named(kind)?, kind_place, length: None }
            }
            [b"element" | b"property", ..] => bail!("this declaration is incomplete"),
            _ => return Ok(()),
        };
        let Some(element) = self.elements.last_mut() else { bail!("a property comes before any element") };
        element.properties.push(property);
        Ok(())
    }

    fn check_counts(&self, file_size: usize) -> Result<()> {
        for Element { name, count, properties } in &self.elements {
            if count.saturating_mul(properties.len().max(1)) > file_size {
                bail!(
                    "the header promises {count} of {name:?}, which a file of {file_size} bytes cannot hold"
                );
            }
            check_count(*count, "elements")?;
        }
        Ok(())
    }

    pub fn body<'a>(&self, bytes: &'a [u8]) -> Body<'a> {
        Body { encoding: self.encoding, words: Words { text: bytes, at: self.body_start } }
    }

    pub fn write_value(&self, out: &mut impl Write, kind: Kind, value: f64) -> std::io::Result<()> {
        let (value, bits) = match kind {
            Kind::F32 => (f64::from(value as f32), u64::from((value as f32).to_bits())),
            Kind::F64 => (value, value.to_bits()),
            _ if self.encoding == Encoding::Text => return write!(out, "{}", value.round()),
            _ => (value, value.round() as i64 as u64),
        };
        match self.encoding {
            Encoding::Text => write_number(out, value),
            Encoding::Little => out.write_all(&bits.to_le_bytes()[..kind.size()]),
            Encoding::Big => out.write_all(&bits.to_be_bytes()[8 - kind.size()..]),
        }
    }
}

/// The values of one vertex, face or other element.
#[derive(Default)]
pub struct Row {
    values: Vec<f64>,
    /// For each column: its part of `values`, and its bytes in the file.
    columns: Vec<(Range<usize>, Range<usize>)>,
}

impl Row {
    #[inline]
    pub fn list(&self, column: usize) -> &[f64] {
        &self.values[self.columns[column].0.clone()]
    }

    #[inline]
    pub fn values<const N: usize>(&self, columns: [usize; N]) -> [f64; N] {
        columns.map(|column| self.list(column).first().copied().unwrap_or(0.0))
    }

    pub fn place(&self, column: usize) -> Range<usize> {
        self.columns[column].1.clone()
    }
}

/// Reads the elements after the header, in order.
pub struct Body<'a> {
    encoding: Encoding,
    words: Words<'a>,
}

impl Body<'_> {
    pub fn rows(&mut self, element: &Element, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut row = Row::default();
        for index in 0..element.count {
            self.fill(element, &mut row).and_then(|()| visit(&row)).map_err(|error| match self.encoding {
                Encoding::Text => error.at_offset(self.words.text, self.words.at),
                _ => error.at(format_args!("{} {index} of {}", element.name, element.count)),
            })?;
        }
        Ok(())
    }

    #[inline]
    fn fill(&mut self, element: &Element, row: &mut Row) -> Result<()> {
        row.values.clear();
        row.columns.clear();
        for property in &element.properties {
            let length = match property.length {
                Some(kind) => self.value(kind).ok_or_else(|| self.fault())?.0 as usize,
                None => 1,
            };
            let (first, mut start) = (row.values.len(), self.words.at);
            for _ in 0..length {
                let value;
                (value, start) = self.value(property.kind).ok_or_else(|| self.fault())?;
                row.values.push(value);
            }
            row.columns.push((first..row.values.len(), start..self.words.at));
        }
        Ok(())
    }

    /// Why the last value could not be read.
    #[cold]
    fn fault(&self) -> Error {
        let last =
            self.words.text[..self.words.at].rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
        let bad_word = number(last).err().filter(|_| self.encoding == Encoding::Text && !last.is_empty());
        bad_word.unwrap_or_else(|| Error::new("the file is cut short"))
    }

    /// The next value, and where it starts.
    #[inline(always)]
    fn value(&mut self, kind: Kind) -> Option<(f64, usize)> {
        if self.encoding == Encoding::Text {
            let word = self.words.next()?;
            return Some((number(&self.words.text[word.clone()]).ok()?, word.start));
        }
        let start = self.words.at;
        let value = match kind {
            Kind::I8 => i8::from_le_bytes(self.take()?).into(),
            Kind::U8 => u8::from_le_bytes(self.take()?).into(),
            Kind::I16 => i16::from_le_bytes(self.take()?).into(),
            Kind::U16 => u16::from_le_bytes(self.take()?).into(),
            Kind::I32 => i32::from_le_bytes(self.take()?).into(),
            Kind::U32 => u32::from_le_bytes(self.take()?).into(),
            Kind::I64 => i64::from_le_bytes(self.take()?) as f64,
            Kind::F32 => f32::from_le_bytes(self.take()?).into(),
            Kind::F64 => f64::from_le_bytes(self.take()?),
        };
        Some((value, start))
    }

    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = *self.words.text[self.words.at..].first_chunk()?;
        self.words.at += N;
        if self.encoding == Encoding::Big {
            bytes.reverse();
        }
        Some(bytes)
    }
}
