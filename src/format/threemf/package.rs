//! The files in a 3MF's zip.

use super::xml::{Step, walk};
use crate::error::bail;
use crate::format::archive::Archive;
use crate::format::limits::unpacking_room;
use crate::{Error, Result};
use foldhash::HashMap;

const USUAL_ROOT: &str = "3D/3dmodel.model";

pub struct Package<'a> {
    archive: Archive<'a>,
    /// Each member's name in the zip, by its [`key`].
    names: HashMap<String, String>,
}

/// A path in the one form of all that mean the same member.
pub fn key(path: &str) -> String {
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    path.replace('\\', "/").trim_start_matches("./").trim_start_matches('/').to_lowercase()
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = Archive::open(bytes, unpacking_room(bytes.len()) as u64).map_err(|error| {
            Error::new(format_args!("it is not a whole zip file, as a 3MF must be: {error}"))
        })?;
        let names = archive.names().into_iter().map(|name| (key(&name), name)).collect();
        Ok(Self { archive, names })
    }

    pub fn has(&self, path: &str) -> bool {
        self.names.contains_key(&key(path))
    }

    pub fn get(&mut self, path: &str) -> Result<Vec<u8>> {
        let Some(name) = self.names.get(&key(path)) else {
            bail!("it refers to {path:?}, which it does not hold")
        };
        self.archive.get(name)
    }

    /// Walks the XML of a member.
    pub fn walk(&mut self, path: &str, visit: impl FnMut(Step) -> Result<()>) -> Result<()> {
        walk(&self.get(path)?, visit).map_err(|error| Error::new(error).at(path.trim_start_matches('/')))
    }

    /// The path of the model that has the build.
    pub fn root(&mut self) -> Result<String> {
        let mut root = None;
        if self.has("_rels/.rels") {
            self.walk("_rels/.rels", |step| {
                if let Step::Start(element) = step
                    && element.text("Type").is_some_and(|kind| kind.ends_with("/3dmodel"))
                {
                    root = element.text("Target");
                }
                Ok(())
            })?;
        }
        Ok(root.unwrap_or(USUAL_ROOT.into()))
    }

    /// Whether it has a slicer's settings or toolpaths.
    pub fn has_slicer_files(&self) -> bool {
        self.names
            .keys()
            .any(|name| [".config", ".gcode", ".cfg"].iter().any(|extension| name.ends_with(extension)))
    }
}
