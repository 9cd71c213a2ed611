//! The references in a source to its companions, renamed for wherever it goes next.
//!
//! A reference may be a path of the user's machine, which must not go along.

use super::text::UniqueNames;
use super::{gltf, obj, ply};
use crate::Result;
use crate::mesh::Texture;
use crate::scene::{Companion, Format, Source};
use foldhash::HashMap;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// Takes a companion along, given its old reference and its contents, and returns its new reference.
type Take<'a> = &'a mut dyn FnMut(&str, &[u8]) -> String;

/// Gives a source's references their new names.
pub struct Relinker<'a> {
    companions: HashMap<&'a str, &'a Companion>,
    renamed: HashMap<String, String>,
    take: Take<'a>,
}

impl<'a> Relinker<'a> {
    pub fn new(source: &'a Source, take: Take<'a>) -> Self {
        let companions = source.companions.iter().map(|found| (found.reference.as_str(), found)).collect();
        Self { companions, renamed: HashMap::default(), take }
    }

    /// The new reference to an image. One that was not found, or is no image, is not taken along.
    pub fn image(&mut self, reference: &str) -> String {
        self.link(reference, |bytes| Texture::media_type(bytes).is_some())
    }

    /// Whether the source has a companion by this reference.
    pub fn has(&self, reference: &str) -> bool {
        self.companions.contains_key(reference)
    }

    /// The new reference to a buffer.
    pub fn buffer(&mut self, reference: &str) -> String {
        self.link(reference, |_| true)
    }

    /// The new reference to a companion whose contents have changed.
    pub fn changed(&mut self, reference: &str, bytes: &[u8]) -> String {
        (self.take)(reference, bytes)
    }

    fn link(&mut self, reference: &str, is_fit: impl Fn(&[u8]) -> bool) -> String {
        let rename = || match self.companions.get(reference).filter(|found| is_fit(&found.bytes)) {
            Some(found) => (self.take)(reference, &found.bytes),
            None => harmless(reference).to_owned(),
        };
        self.renamed.entry(reference.to_owned()).or_insert_with(rename).clone()
    }
}

/// The last step of a path, as any system writes it.
pub fn file_name(reference: &str) -> &str {
    reference.trim_matches('"').rsplit(['/', '\\']).next().unwrap_or_default()
}

/// Whether a reference stays in the model's folder or below, and so tells nothing of the machine.
pub fn is_local(reference: &str) -> bool {
    let path = reference.trim_matches('"');
    !path.starts_with(['/', '\\', '~'])
        && !path.contains(':')
        && !path.split(['/', '\\']).any(|step| step == "..")
}

/// A reference as it is if that is local, and else its file's name.
pub fn harmless(reference: &str) -> &str {
    // A statement may name several files.
    if reference.split_whitespace().all(is_local) { reference } else { file_name(reference) }
}

/// A source that names no path of this machine, for a project: its bytes, and all else of it.
pub fn portable(source: &Source) -> Result<(Cow<'_, [u8]>, Source)> {
    let mut companions = Vec::new();
    let mut names = UniqueNames::default();
    let local = source.companions.iter().filter(|found| is_local(&found.reference));
    local.for_each(|found| drop(names.take(&found.reference)));
    let mut take = |reference: &str, bytes: &[u8]| {
        let reference =
            if is_local(reference) { reference.to_owned() } else { names.take(file_name(reference)) };
        companions.push(Companion {
            path: file_name(&reference).into(),
            reference: reference.clone(),
            bytes: bytes.to_vec(),
        });
        reference
    };
    let relinker = &mut Relinker::new(source, &mut take);
    let bytes = match source.format {
        Format::Obj => obj::relink(source, relinker)?,
        Format::Ply => ply::relink(source, relinker)?,
        Format::Glb | Format::Gltf => gltf::relink(source, relinker)?,
        Format::Stl | Format::ThreeMf | Format::Fbx => (&source.bytes[..]).into(),
    };
    let marks = source.paths().map(|path| Source::mark_of(path));
    let rest = Source {
        path: name_as_text(&source.path),
        bytes: Vec::new(),
        companions,
        extras: source.extras.clone(),
        bodies: source.bodies.clone(),
        path_marks: source.path_marks.iter().copied().chain(marks).collect(),
        ..*source
    };
    Ok((bytes, rest))
}

/// A name that is not text could not be written down.
fn name_as_text(path: &Path) -> PathBuf {
    file_name(&path.to_string_lossy()).into()
}
