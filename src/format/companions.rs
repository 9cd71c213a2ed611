//! The files that a model refers to: finding them as it is read, and taking them along as it is saved.

use super::files::{self, folder_of, write_atomically};
use super::text::plain_name;
use crate::Result;
use crate::mesh::Texture;
use crate::scene::Companion;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Finds and remembers a model's companions, and collects the warnings of its reader.
pub struct Companions {
    model: PathBuf,
    pub found: Vec<Companion>,
    pub warnings: Vec<String>,
    textures: Vec<(PathBuf, Option<Arc<Texture>>)>,
}

impl Companions {
    pub fn beside(model: &Path) -> Self {
        Self { model: model.to_owned(), found: Vec::new(), warnings: Vec::new(), textures: Vec::new() }
    }

    pub fn model(&self) -> &Path {
        &self.model
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < 100 && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// The file that `reference` means. Exporters write paths with backslashes, in the wrong case,
    /// and absolute on another machine, so its ever shorter tails are tried too.
    pub fn find(&mut self, reference: &str) -> Option<&Companion> {
        if let Some(known) = self.found.iter().position(|companion| companion.reference == reference) {
            return self.found.get(known);
        }
        let parts: Vec<&str> =
            reference.trim_matches('"').split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        let libraries = self.found.iter().filter(|found| files::has_extension(&found.path, &["mtl"]));
        let mut folders: Vec<PathBuf> =
            libraries.map(|library| folder_of(&library.path).to_owned()).collect();
        folders.extend(["", "textures"].map(|below| folder_of(&self.model).join(below)));
        let tails = (0..parts.len()).flat_map(|skip| folders.iter().map(move |folder| (folder, skip)));
        let mut candidates = std::iter::once(folder_of(&self.model).join(reference)).chain(tails.filter_map(
            |(folder, skip)| parts[skip..].iter().try_fold(folder.clone(), |at, part| entry(&at, part)),
        ));
        let path = candidates.find(|path| path.is_file())?.canonicalize().ok()?;
        self.found.push(Companion { reference: reference.to_owned(), bytes: files::read(&path).ok()?, path });
        self.found.last()
    }

    /// The image that `reference` means; a warning if there is none.
    pub fn texture(&mut self, reference: &str) -> Option<Arc<Texture>> {
        let Some(Companion { path, bytes, .. }) = self.find(reference).cloned() else {
            self.warn(format!("the texture {reference:?} is missing"));
            return None;
        };
        if let Some((_, known)) = self.textures.iter().find(|known| known.0 == path) {
            return known.clone();
        }
        let texture = self.decode(reference, bytes);
        self.textures.push((path, texture.clone()));
        texture
    }

    pub fn decode(&mut self, name: &str, bytes: Vec<u8>) -> Option<Arc<Texture>> {
        Texture::decode(bytes)
            .map_err(|error| self.warn(format!("the texture {name:?} cannot be read: {error}")))
            .ok()
            .map(Arc::new)
    }
}

/// The entry of `folder` with this name, in whatever case. Bytes that were not text match anything.
fn entry(folder: &Path, name: &str) -> Option<PathBuf> {
    let key = |name: &str| {
        name.to_lowercase().chars().map(|c| if c.is_ascii() { c } else { '?' }).collect::<String>()
    };
    let alike = |other: &str| {
        other.to_lowercase() == name.to_lowercase() || (name.contains('\u{fffd}') && key(other) == key(name))
    };
    Some(folder.join(name)).filter(|exact| exact.exists()).or_else(|| {
        let entries = std::fs::read_dir(folder).ok()?.flatten();
        entries.filter(|entry| alike(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).min()
    })
}

/// Puts companions beside a file that is being saved. It writes in no other folder, and over no
/// file with other contents.
pub struct Folder<'a> {
    pub out: &'a Path,
}

impl Folder<'_> {
    /// The name of the saved file without its extension, fit to be part of another's.
    pub fn stem(&self) -> String {
        plain_name(&self.out.file_stem().unwrap_or_default().to_string_lossy())
    }

    /// Makes `bytes` available under `reference` or a name like it, and returns the reference to write.
    pub fn put(&self, reference: &str, bytes: &[u8]) -> Result<String> {
        let folder = folder_of(self.out);
        let holds = |name: &str| {
            let path = folder.join(name);
            path.metadata().is_ok_and(|found| found.len() == bytes.len() as u64)
                && std::fs::read(path).is_ok_and(|found| found == bytes)
        };
        if Path::new(reference).is_relative() && !reference.contains("..") && holds(reference) {
            return Ok(reference.to_owned());
        }
        let wish = reference.trim_matches('"').rsplit(['/', '\\']).next().unwrap_or_default();
        let (stem, extension) = wish.rsplit_once('.').map_or((wish, "bin"), |split| split);
        let (stem, extension) = (plain_name(stem), plain_name(extension));
        let mut name = format!("{stem}.{extension}");
        for number in 2.. {
            let path = folder.join(&name);
            if holds(&name) {
                break;
            } else if path.symlink_metadata().is_err() && path.file_name() != self.out.file_name() {
                write_atomically(&path, |out| Ok(out.write_all(bytes)?))?;
                break;
            }
            name = format!("{stem}-{number}.{extension}");
        }
        Ok(name)
    }

    pub fn put_texture(&self, texture: &Texture, name: &str) -> Result<String> {
        let (format, bytes) = texture.encode()?;
        self.put(&format!("{}-{}.{}", self.stem(), plain_name(name), format.extensions_str()[0]), &bytes)
    }
}
