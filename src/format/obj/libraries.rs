//! Finding an OBJ's material libraries, and telling what wrote them.

use super::maps::MapStatement;
use super::statements::{Statement, statements};
use crate::Result;
use crate::error::bail;
use crate::format::companions::Companions;
use crate::format::links::file_name;
use crate::format::text::without_mark;
use crate::mesh::{Texture, linear_from_srgb};
use foldhash::HashSet;
use glam::Vec3;

/// The first line of a library whose `Kd` always multiplies its texture.
pub const WRITTEN_BY_WITHY: &str = "# Written by withy";
/// The statements besides maps that a library from outside the model's folder may bring along.
const KEYWORDS: [&str; 13] =
    ["newmtl", "ka", "kd", "ks", "ke", "ns", "ni", "d", "tr", "tf", "illum", "pr", "pm"];

/// What wrote a library, by its first line. Programs differ in what they mean by the same statements.
#[derive(Clone, Copy, PartialEq)]
pub enum Exporter {
    Withy,
    /// Its colours are linear, and it writes how metallic a surface is in `Ka`.
    Blender,
    Other,
}

impl Exporter {
    const FIRST_LINES: [(&str, Self); 2] = [(WRITTEN_BY_WITHY, Self::Withy), ("# Blender", Self::Blender)];

    pub fn of(text: &[u8]) -> Self {
        Self::FIRST_LINES
            .into_iter()
            .find(|(start, _)| text.starts_with(start.as_bytes()))
            .map_or(Self::Other, |known| known.1)
    }

    /// What passes 1 is a strength, and no part of the colour.
    pub fn linear(self, color: Vec3) -> Vec3 {
        let strength = color.max_element().max(1.0);
        if self == Self::Blender { color } else { linear_from_srgb(color / strength) * strength }
    }
}

pub fn is_library(bytes: &[u8]) -> bool {
    let text = without_mark(bytes);
    Texture::media_type(bytes).is_none()
        && statements(&text, 0..text.len()).any(|statement| is(&statement, "newmtl"))
}

fn is(statement: &Statement, keyword: &str) -> bool {
    statement.keyword.eq_ignore_ascii_case(keyword.as_bytes())
}

/// A library's text, and the reference that led to it.
pub struct Library {
    pub reference: String,
    pub text: Vec<u8>,
}

/// An image that a library names, as the model would name it. Two libraries may each have a `diffuse.png`.
pub fn from_model(library: &str, image: &str) -> String {
    let library = library.trim_matches('"');
    let image = image.trim_matches('"');
    let is_absolute = image.starts_with(['/', '\\']) || image.contains(':');
    let folder = library
        .strip_suffix(file_name(library))
        .filter(|folder| !is_absolute && !["./", ".\\"].contains(folder));
    format!("{}{image}", folder.unwrap_or_default())
}

pub fn find_libraries(references: &[String], is_used: bool, companions: &mut Companions) -> Vec<Library> {
    let find = |companions: &mut Companions, reference: &str| {
        companions.library(reference, vetted).map(|text| Library { reference: reference.to_owned(), text })
    };
    let mut texts = Vec::new();
    let mut warnings = Vec::new();
    let mut asked = HashSet::default();
    for reference in references.iter().filter(|reference| asked.insert(*reference)) {
        // A statement names one file with blanks in its name, or else several.
        match find(companions, reference) {
            Ok(text) => texts.push(text),
            Err(error) => {
                let before = texts.len();
                texts.extend(reference.split_whitespace().filter_map(|one| find(companions, one).ok()));
                warnings.extend((texts.len() == before).then(|| error.to_string()));
            }
        }
    }
    // People rename an OBJ and its MTL together, and leave the statement as it was.
    let namesake = companions.model().with_extension("mtl");
    if texts.is_empty()
        && is_used
        && let Ok(text) = find(companions, file_name(&namesake.to_string_lossy()))
    {
        return vec![text];
    }
    warnings.into_iter().for_each(|warning| companions.warn(warning));
    texts
}

/// What may be kept of a file that is named as a library. From outside the model's folder, that is its materials.
fn vetted(bytes: Vec<u8>, is_outside: bool) -> Result<Vec<u8>> {
    if !is_library(&bytes) {
        bail!("holds no materials");
    }
    if !is_outside {
        return Ok(bytes);
    }
    let text = without_mark(&bytes);
    let is_known = |statement: &Statement| {
        KEYWORDS.iter().any(|keyword| is(statement, keyword)) || MapStatement::of(statement).is_some()
    };
    let lines = statements(&text, 0..text.len()).filter(is_known);
    let lines = lines.flat_map(|line| [line.keyword, b" ", &text[line.name_place(0)], b"\n"].concat());
    let first_line = Exporter::FIRST_LINES
        .iter()
        .filter(|known| known.1 == Exporter::of(&text))
        .flat_map(|known| known.0.bytes().chain(*b"\n"));
    Ok(first_line.chain(lines).collect())
}
