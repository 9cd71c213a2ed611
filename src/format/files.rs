//! Reading and writing whole files safely.

use crate::error::bail;
use crate::scene::Scene;
use crate::{Error, Result, progress};
use atomic_write_file::AtomicWriteFile;
use std::io::{BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

/// The largest model, texture or project that is read.
pub const MAX_FILE_BYTES: u64 = 8 << 30;
/// The largest pose file or grammar that is read.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;
const NOT_A_FILE: &str = "this is a folder or a device, not a file";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_at_most(path, MAX_FILE_BYTES)
}

/// Reads a small text file, in UTF-8 or in the encoding that its byte order mark names.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_at_most(path, MAX_TEXT_BYTES)?).0.into_owned())
}

fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || match std::fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("there is no such file"),
        Ok(found) if !found.is_file() => bail!("{NOT_A_FILE}"),
        Ok(found) if found.len() > limit => {
            bail!("its {} bytes are more than the limit of {} MiB", found.len(), limit >> 20)
        }
        _ => Ok(std::fs::read(path)?),
    };
    read().map_err(|error| error.in_file(path))
}

/// Writes a file so that it is either whole or as it was before, even after a kill or a full disk.
/// A symbolic link stays one, and a file that is read-only is refused.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<AtomicWriteFile>) -> Result<()>,
) -> Result<()> {
    let draft = Draft::write(path, write)?;
    // The last moment at which a cancelled save can leave the old file alone.
    progress::report(1, 1)?;
    draft.commit()
}

/// A file that is on the disk but does not have its name yet. Dropping it leaves nothing.
pub struct Draft {
    file: AtomicWriteFile,
    path: PathBuf,
}

impl Draft {
    pub fn write(
        path: &Path,
        write: impl FnOnce(&mut BufWriter<AtomicWriteFile>) -> Result<()>,
    ) -> Result<Self> {
        let target = check_writable(path)?;
        let draft = || -> Result<Self> {
            let mut out = BufWriter::with_capacity(1 << 18, AtomicWriteFile::open(target)?);
            write(&mut out)?;
            let file = out.into_inner().map_err(|error| error.into_error())?;
            // Some disks say only now that they are full.
            file.sync_all()?;
            Ok(Self { file, path: path.to_owned() })
        };
        draft().map_err(|error| error.in_file(path))
    }

    pub fn commit(self) -> Result<()> {
        self.file.commit().map_err(|error| Error::new(error).in_file(&self.path))
    }
}

/// Fails if a save may not take the place of `path`. Returns the file that it stands for, past any links.
pub fn check_writable(path: &Path) -> Result<PathBuf> {
    let check = || {
        let followed = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
        let links: Vec<PathBuf> =
            std::iter::successors(Some(path.to_owned()), followed).take(MAX_LINKS).collect();
        let Some(target) = links.last().filter(|_| links.len() < MAX_LINKS) else {
            bail!("this link leads round in a circle")
        };
        if !folder_of(target).is_dir() {
            bail!("the folder {} does not exist", folder_of(target).display());
        }
        if let Ok(found) = target.metadata() {
            if !found.is_file() {
                bail!("{NOT_A_FILE}");
            }
            // A rename would replace it whatever its permissions, so they are asked for here.
            let opened = std::fs::File::options().append(true).open(target);
            if found.permissions().readonly()
                || opened.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
            {
                bail!("this file is read-only; choose another name, or allow writing to it");
            }
        }
        Ok(target.clone())
    };
    check().map_err(|error| error.in_file(path))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails if `out` is one of `inputs`, under whatever name.
pub fn refuse_overwriting(out: &Path, inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let target = out.canonicalize().ok();
    if target.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == target) {
        return Err(is_an_input(out));
    }
    Ok(())
}

/// Fails if `scene` was read from `out`.
pub fn refuse_overwriting_scene(out: &Path, scene: &Scene) -> Result<()> {
    if scene.was_read_from(out) { Err(is_an_input(out)) } else { Ok(()) }
}

fn is_an_input(out: &Path) -> Error {
    Error::new("this is one of the inputs; choose another name, or pass --overwrite").in_file(out)
}

/// Whether `path` ends in one of `extensions`, in whatever case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
