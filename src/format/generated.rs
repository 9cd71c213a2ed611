//! Files that hold a recipe: a grammar, or the entries of a Fractint file.

use super::{has_extension, read_text};
use crate::fractal::fractint::{self, Entry};
use crate::recipe::Recipe;
use crate::scene::{Object, Shape};
use crate::{Error, Result};
use std::path::Path;
use std::sync::Arc;

/// Whether `path` names a Fractint file.
pub fn is_fractint(path: &Path) -> bool {
    has_extension(path, &["l", "ifs"])
}

/// Whether `path` names a grammar.
pub fn is_grammar(path: &Path) -> bool {
    has_extension(path, &["txt", "lsys"])
}

/// The plant that a grammar file describes, not yet grown.
pub fn grammar(path: &Path) -> Result<Object> {
    let kind = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Object::generated(Shape::Plant(Arc::new(Recipe {
        kind,
        text: read_text(path)?,
        seed: 1,
        ..Recipe::default()
    }))))
}

/// The entries of a Fractint `.l` or `.ifs` file; at least one.
pub fn entries(path: &Path) -> Result<Vec<Entry>> {
    let entries = Some(fractint::entries(&read_text(path)?, has_extension(path, &["ifs"])))
        .filter(|entries| !entries.is_empty());
    entries.ok_or_else(|| Error::new("it has no entry of the form `name { … }`").in_file(path))
}

impl From<Entry> for Object {
    fn from(entry: Entry) -> Self {
        Self { name: entry.name, ..Self::generated(Shape::Fractal(Arc::new(entry.recipe))) }
    }
}
