//! The material libraries and textures that are saved beside an OBJ or a PLY.
//!
//! They go into no other folder, and never over a file of the user's. To tell its own from those, withy lists
//! what it made in the model's header, with checksums. The next save under that name replaces or removes
//! the listed files that are still as they were made, unless a copy of the model lists them too.

use super::files::{Draft, folder_of, has_extension};
use super::links::{file_name, is_local};
use super::text::plain_name;
use crate::mesh::Texture;
use crate::scene::Scene;
use crate::{Result, progress};
use foldhash::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Start the comments that list a file: one that this save made, and one that it found there.
const MADE: &str = "withy made ";
const USES: &str = "withy uses ";
/// The list is looked for in this much of a model.
const MAX_HEADER_BYTES: u64 = 16 << 20;

/// Collects the files that a model needs beside it. None is written until the model is.
pub struct Sidecars<'a> {
    out: &'a Path,
    scene: &'a Scene,
    /// The checksums of what the last save under this name made.
    earlier: HashMap<String, u32>,
    /// The names that this save uses, in lower case, as some disks know no other.
    used: HashSet<String>,
    /// For each name that was asked for, how many like it have been tried.
    tries: HashMap<String, usize>,
    textures: HashMap<*const Texture, (Arc<Texture>, String)>,
    /// Each with its checksum, if it is withy's own.
    listed: Vec<(String, Option<u32>)>,
    to_write: Vec<(PathBuf, Vec<u8>)>,
}

impl<'a> Sidecars<'a> {
    pub fn beside(out: &'a Path, scene: &'a Scene) -> Self {
        let mut sidecars = Self {
            out,
            scene,
            earlier: HashMap::default(),
            used: HashSet::from_iter([file_name(&out.to_string_lossy()).to_lowercase()]),
            tries: HashMap::default(),
            textures: HashMap::default(),
            listed: Vec::new(),
            to_write: Vec::new(),
        };
        sidecars.earlier = sidecars.replaceable();
        sidecars
    }

    /// The name of the saved file without its extension, fit to be part of another's.
    pub fn stem(&self) -> String {
        plain_name(&self.out.file_stem().unwrap_or_default().to_string_lossy())
    }

    /// Makes `bytes` available under `reference` or a name like it, and returns the reference to write.
    pub fn put(&mut self, reference: &str, bytes: &[u8]) -> String {
        let name = match self.is_in_place(reference, bytes) {
            true => reference.to_owned(),
            false => self.free_name(file_name(reference), bytes),
        };
        self.used.insert(name.to_lowercase());
        let checksum = crc32fast::hash(bytes);
        let is_there = self.holds(&name, bytes);
        if !is_there {
            self.to_write.push((folder_of(self.out).join(&name), bytes.to_vec()));
        }
        let is_own = !is_there || self.earlier.get(&name) == Some(&checksum);
        self.listed.push((name.clone(), is_own.then_some(checksum)));
        name
    }

    /// The same for a source's companion. While that can keep its name, the source needs no list and stays as it is.
    pub fn carry(&mut self, reference: &str, bytes: &[u8]) -> String {
        let name = file_name(reference);
        let is_taken = folder_of(self.out).join(name).symlink_metadata().is_ok() && !self.holds(name, bytes);
        if is_taken && !self.is_in_place(reference, bytes) {
            return self.put(&format!("{}-{name}", self.stem()), bytes);
        }
        let name = self.put(reference, bytes);
        self.listed.pop();
        name
    }

    /// The same for a texture, which is named after the model and `name`.
    pub fn put_texture(&mut self, texture: &Arc<Texture>, name: &str) -> Result<String> {
        if let Some((_, known)) = self.textures.get(&Arc::as_ptr(texture)) {
            return Ok(known.clone());
        }
        let (format, bytes) = texture.encode()?;
        let name =
            self.put(&format!("{}-{}.{}", self.stem(), plain_name(name), format.extensions_str()[0]), &bytes);
        self.textures.insert(Arc::as_ptr(texture), (texture.clone(), name.clone()));
        Ok(name)
    }

    /// Lists the files so far as comments, which start with `mark`.
    pub fn write_list(&self, mark: &str, newline: &str, out: &mut impl Write) -> std::io::Result<()> {
        self.listed.iter().try_for_each(|(name, checksum)| match checksum {
            Some(checksum) => write!(out, "{mark} {MADE}{name} {checksum:08x}{newline}"),
            None => write!(out, "{mark} {USES}{name}{newline}"),
        })
    }

    /// Writes the files and then gives `model` its name. If that fails, the folder is as it was.
    pub fn commit(self, model: Draft) -> Result<()> {
        let mut added = Vec::new();
        let mut write = || {
            let mut replacements = Vec::new();
            for (path, bytes) in &self.to_write {
                let draft = Draft::write(path, |out| Ok(out.write_all(bytes)?))?;
                if path.exists() {
                    replacements.push(draft);
                } else {
                    draft.commit()?;
                    added.push(path);
                }
            }
            // The last moment at which a cancelled save can leave the old files alone.
            progress::report(1, 1)?;
            Ok(replacements)
        };
        let saved = write()
            .and_then(|replacements| replacements.into_iter().chain([model]).try_for_each(Draft::commit));
        let stale =
            self.earlier.keys().filter(|name| !self.used.contains(&name.to_lowercase()) && self.is_own(name));
        let litter: Vec<PathBuf> = match saved {
            Ok(()) => stale.map(|name| folder_of(self.out).join(name)).collect(),
            Err(_) => added.into_iter().cloned().collect(),
        };
        // A file that cannot be removed does not make the save any worse.
        litter.into_iter().for_each(|path| drop(std::fs::remove_file(path)));
        saved
    }

    fn holds(&self, name: &str, bytes: &[u8]) -> bool {
        let path = folder_of(self.out).join(name);
        path.metadata().is_ok_and(|found| found.len() == bytes.len() as u64)
            && std::fs::read(path).is_ok_and(|found| found == bytes)
    }

    fn is_in_place(&self, reference: &str, bytes: &[u8]) -> bool {
        is_local(reference) && !self.used.contains(&reference.to_lowercase()) && self.holds(reference, bytes)
    }

    /// The first name like `wish` that nothing has, or whose file may be replaced or already holds `bytes`.
    fn free_name(&mut self, wish: &str, bytes: &[u8]) -> String {
        let (stem, extension) = wish.rsplit_once('.').unwrap_or((wish, "bin"));
        loop {
            let tries = self.tries.entry(wish.to_owned()).or_default();
            *tries += 1;
            let number = if *tries > 1 { format!("-{tries}") } else { String::new() };
            let name = format!("{}{number}.{}", plain_name(stem), plain_name(extension));
            let is_free = || folder_of(self.out).join(&name).symlink_metadata().is_err();
            if !self.used.contains(&name.to_lowercase())
                && (is_free() || self.holds(&name, bytes) || self.is_own(&name))
            {
                return name;
            }
        }
    }

    /// Whether the last save made this file, and nobody has changed it or locked it since, or opened it but
    /// through the model that is being replaced.
    fn is_own(&self, name: &str) -> bool {
        let path = folder_of(self.out).join(name);
        let is_plain =
            || path.symlink_metadata().is_ok_and(|found| found.is_file() && !found.permissions().readonly());
        let is_unchanged =
            |&checksum: &u32| std::fs::read(&path).is_ok_and(|bytes| crc32fast::hash(&bytes) == checksum);
        self.earlier.get(name).is_some_and(|checksum| is_plain() && is_unchanged(checksum))
            && (!self.scene.was_read_from(&path) || self.scene.was_read_from(self.out))
    }

    /// What the last save made, less what a copy of it or a model that was saved from it still needs. Those have
    /// its list too, so in turn only the files that are named after this model count as its own.
    fn replaceable(&self) -> HashMap<String, u32> {
        let stem = self.stem();
        let mut own: HashMap<String, u32> =
            read_list(self.out).into_iter().filter_map(|(name, checksum)| Some((name, checksum?))).collect();
        own.retain(|name, _| {
            name.strip_prefix(&stem).is_some_and(|rest| rest.starts_with(['.', '-']))
                && file_name(name) == name
        });
        let neighbours =
            folder_of(self.out).read_dir().into_iter().filter(|_| !own.is_empty()).flatten().flatten();
        let is_other_model = |path: &PathBuf| {
            has_extension(path, &["obj", "ply"])
                && path.file_name() != self.out.file_name()
                && !path.is_symlink()
        };
        let shared: HashSet<String> = neighbours
            .map(|entry| entry.path())
            .filter(is_other_model)
            .flat_map(|path| read_list(&path).into_keys())
            .collect();
        own.retain(|name, _| !shared.contains(name));
        own
    }
}

/// The files in a model's header, with the checksums of those that it made.
fn read_list(model: &Path) -> HashMap<String, Option<u32>> {
    let Some(file) = model.is_file().then(|| File::open(model).ok()).flatten() else {
        return HashMap::default();
    };
    let lines = BufReader::new(file.take(MAX_HEADER_BYTES)).lines().map_while(Result::ok);
    let header = lines
        .take_while(|line| ["#", "ply", "format", "comment"].iter().any(|start| line.starts_with(start)));
    let entry = |line: String| {
        if let Some((_, name)) = line.split_once(USES) {
            return Some((name.to_owned(), None));
        }
        let (name, checksum) = line.split_once(MADE)?.1.split_once(' ')?;
        Some((name.to_owned(), u32::from_str_radix(checksum, 16).ok()))
    };
    header.filter_map(entry).collect()
}
