//! The files that a model refers to, and which of them it may pull in.
//!
//! Whatever a model pulls in goes out again in saves, which people share. So a downloaded model must not be
//! able to name a private file: buffers come from its own folder or below, and anything else has to be what it
//! claims to be. Outside that folder, a file is not even opened unless its name is an image's or a library's.

use super::files::{self, folder_of, has_extension};
use super::links::file_name;
use crate::error::bail;
use crate::mesh::Texture;
use crate::scene::Companion;
use crate::{Error, Result};
use foldhash::HashMap;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const IMAGE_EXTENSIONS: [&str; 14] =
    ["png", "jpg", "jpeg", "webp", "tif", "tiff", "ktx2", "bmp", "tga", "dds", "gif", "exr", "hdr", "avif"];
const MAX_WARNINGS: usize = 100;
/// No file system has longer paths.
const MAX_REFERENCE_BYTES: usize = 4096;
/// Each way of spelling a file's name holds the file once more.
const MAX_SPELLINGS: usize = 16;
/// A model's textures may have this many pixels, and some more for each byte of their files.
const FREE_PIXELS: u64 = 300_000_000;
const PIXELS_A_BYTE: u64 = 25;

/// An image file, and what to call it in a warning.
pub struct ImageFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Finds and remembers a model's companions, and collects the warnings of its reader.
pub struct Companions {
    model: PathBuf,
    /// The model's folder, and its target's if it is a link.
    homes: Vec<PathBuf>,
    /// Where references start from.
    starts: Vec<PathBuf>,
    pub found: Vec<Companion>,
    pub warnings: Vec<String>,
    by_reference: HashMap<String, usize>,
    spellings: HashMap<PathBuf, usize>,
    /// For each folder that has been searched, its entries by their names in lower case.
    listings: HashMap<PathBuf, HashMap<String, PathBuf>>,
    pixels_left: u64,
}

impl Companions {
    pub fn beside(model: &Path) -> Self {
        let target = model.canonicalize().ok().map(|target| folder_of(&target).to_owned());
        let folder = folder_of(model);
        Self {
            model: model.to_owned(),
            homes: folder.canonicalize().into_iter().chain(target.clone()).collect(),
            starts: [folder.to_owned(), folder.join("textures")].into_iter().chain(target).collect(),
            found: Vec::new(),
            warnings: Vec::new(),
            by_reference: HashMap::default(),
            spellings: HashMap::default(),
            listings: HashMap::default(),
            pixels_left: FREE_PIXELS,
        }
    }

    pub fn model(&self) -> &Path {
        &self.model
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// A glTF's binary data.
    pub fn buffer(&mut self, reference: &str) -> Result<Vec<u8>> {
        let found = self.fetch(reference, &[], |bytes, _| Ok(bytes));
        let number = found.map_err(|cause| Error::new(format_args!("the buffer {reference:?} {cause}")))?;
        Ok(self.found[number].bytes.clone())
    }

    /// An OBJ's material library. `vet` takes the file and whether it is from outside, and gives what to keep.
    pub fn library(
        &mut self,
        reference: &str,
        vet: impl FnOnce(Vec<u8>, bool) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let found = self.fetch(reference, &["mtl"], vet);
        let number =
            found.map_err(|cause| Error::new(format_args!("the material library {reference:?} {cause}")))?;
        let folder = folder_of(&self.found[number].path).to_owned();
        if !self.starts.contains(&folder) {
            self.starts.insert(0, folder);
        }
        Ok(self.found[number].bytes.clone())
    }

    /// The image that `reference` means; a warning if there is none.
    pub fn image(&mut self, reference: &str) -> Option<&Companion> {
        let vet = |bytes: Vec<u8>, _| match Texture::media_type(&bytes) {
            Some(_) => Ok(bytes),
            None => {
                bail!("cannot be read: {}", Texture::measure(&bytes).err().unwrap_or(Error::new("no image")))
            }
        };
        let found = self.fetch(reference, &IMAGE_EXTENSIONS, vet);
        let number = found.map_err(|cause| self.warn(format!("the texture {reference:?} {cause}"))).ok()?;
        self.found.get(number)
    }

    /// The textures that `references` mean. Those that are one file are one texture.
    pub fn textures<'a>(
        &mut self,
        references: impl IntoIterator<Item = &'a str>,
    ) -> HashMap<&'a str, Arc<Texture>> {
        let mut files = Vec::new();
        let mut number_of = HashMap::default();
        let mut uses = Vec::new();
        for reference in references {
            let Some(found) = self.image(reference) else { continue };
            let number = *number_of.entry(found.path.clone()).or_insert_with(|| {
                files.push(ImageFile { name: reference.to_owned(), bytes: found.bytes.clone() });
                files.len() - 1
            });
            uses.push((reference, number));
        }
        let textures = self.decode(files);
        uses.into_iter()
            .filter_map(|(reference, number)| Some((reference, textures[number].clone()?)))
            .collect()
    }

    /// Decodes images side by side. One that cannot be read is a warning.
    pub fn decode(&mut self, files: Vec<ImageFile>) -> Vec<Option<Arc<Texture>>> {
        self.pixels_left += PIXELS_A_BYTE * files.iter().map(|file| file.bytes.len() as u64).sum::<u64>();
        let pixels = files.iter().filter_map(|file| Texture::measure(&file.bytes).ok()).sum();
        let Some(left) = self.pixels_left.checked_sub(pixels) else {
            self.warn(format!(
                "its textures are left out: their {pixels} pixels are past the limit for files of their size"
            ));
            return vec![None; files.len()];
        };
        self.pixels_left = left;
        let decode = |ImageFile { name, bytes }| {
            Texture::decode(bytes).map_err(|error| format!("the texture {name:?} cannot be read: {error}"))
        };
        let decoded: Vec<_> = files.into_par_iter().map(decode).collect();
        decoded
            .into_iter()
            .map(|texture| texture.map(Arc::new).map_err(|warning| self.warn(warning)).ok())
            .collect()
    }

    /// The place in `found` of the file that `reference` means. It may lie outside the model's folder if it
    /// has one of `outside_extensions`. An error is the rest of a sentence about it.
    fn fetch(
        &mut self,
        reference: &str,
        outside_extensions: &[&str],
        vet: impl FnOnce(Vec<u8>, bool) -> Result<Vec<u8>>,
    ) -> Result<usize> {
        if let Some(&known) = self.by_reference.get(reference) {
            return Ok(known);
        }
        let candidates = self.candidates(reference);
        let is_outside = |path: &Path| !self.homes.iter().any(|home| path.starts_with(home));
        let is_allowed = |path: &&PathBuf| !is_outside(path) || has_extension(path, outside_extensions);
        let path = match candidates.iter().find(is_allowed) {
            Some(path) => path.clone(),
            None if candidates.is_empty() => bail!("is missing"),
            None => bail!(
                "lies outside the model's folder, so it is not read; if it belongs to the model, move it in"
            ),
        };
        let is_outside = is_outside(&path);
        let spellings = self.spellings.entry(path.clone()).or_default();
        *spellings += 1;
        if *spellings > MAX_SPELLINGS {
            bail!("is named in over {MAX_SPELLINGS} ways, which is the limit");
        }
        let bytes =
            files::read(&path).map_err(|error| Error::new(format_args!("cannot be read: {error}")))?;
        let bytes = vet(bytes, is_outside)?;
        if is_outside {
            let name = file_name(reference);
            self.warn(format!(
                "{name:?} comes from outside the model's folder, and goes into saves: {}",
                path.display()
            ));
        }
        self.by_reference.insert(reference.to_owned(), self.found.len());
        self.found.push(Companion { reference: reference.to_owned(), path, bytes });
        Ok(self.found.len() - 1)
    }

    /// The files that `reference` may mean, likeliest first. Exporters write paths with backslashes, in the
    /// wrong case, and absolute on another machine, so its ever shorter tails are tried too.
    fn candidates(&mut self, reference: &str) -> Vec<PathBuf> {
        if reference.len() > MAX_REFERENCE_BYTES {
            return Vec::new();
        }
        let reference = reference.trim_matches('"');
        let steps: Vec<&str> = reference.split(['/', '\\']).filter(|step| !step.is_empty()).collect();
        // Windows would log in to the host that such a path names.
        let is_remote = reference.bytes().take(2).all(|byte| b"/\\".contains(&byte));
        let mut paths: Vec<PathBuf> =
            self.starts.iter().take(usize::from(!is_remote)).map(|start| start.join(reference)).collect();
        for skip in 0..steps.len() {
            for start in self.starts.clone() {
                paths.extend(steps[skip..].iter().try_fold(start, |folder, step| self.entry(folder, step)));
            }
        }
        paths.into_iter().filter(|path| path.is_file()).filter_map(|path| path.canonicalize().ok()).collect()
    }

    /// The entry of `folder` with this name, in whatever case. Bytes that were not text match anything.
    fn entry(&mut self, folder: PathBuf, name: &str) -> Option<PathBuf> {
        if folder.join(name).exists() {
            return Some(folder.join(name));
        }
        let masked = |name: &str| name.replace(|c: char| !c.is_ascii(), "\u{fffd}");
        let listing = self.listings.entry(folder).or_insert_with_key(|folder| {
            let mut paths: Vec<PathBuf> =
                folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
            paths.sort_by(|a, b| b.cmp(a));
            let keyed = |path: PathBuf| {
                let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                [(masked(&name), path.clone()), (name, path)]
            };
            paths.into_iter().flat_map(keyed).collect()
        });
        let name = name.to_lowercase();
        listing.get(&if name.contains('\u{fffd}') { masked(&name) } else { name }).cloned()
    }
}
