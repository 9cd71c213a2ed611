//! Reading and writing whole files safely.

use crate::error::bail;
use crate::{Error, Result, progress};
use atomic_write_file::AtomicWriteFile;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// The largest model, texture or project that is read.
pub const MAX_FILE_BYTES: u64 = 8 << 30;
/// The largest pose file or grammar that is read.
const MAX_TEXT_BYTES: u64 = 16 << 20;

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
        Ok(found) if !found.is_file() => bail!("this is a folder or a device, not a file"),
        Ok(found) if found.len() > limit => {
            bail!("its {} bytes are more than the limit of {} MiB", found.len(), limit >> 20)
        }
        _ => Ok(std::fs::read(path)?),
    };
    read().map_err(|error| error.in_file(path))
}

/// Writes a file so that it is either whole or as it was before, even after a kill or a full disk.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<AtomicWriteFile>) -> Result<()>,
) -> Result<()> {
    let commit = || {
        if !folder_of(path).is_dir() {
            bail!("the folder {} does not exist", folder_of(path).display());
        }
        let mut out = BufWriter::with_capacity(1 << 18, AtomicWriteFile::open(path)?);
        write(&mut out)?;
        out.flush()?;
        // The last moment at which a cancelled save can leave the old file alone.
        progress::report(1, 1)?;
        Ok(out.into_inner().map_err(Error::new)?.commit()?)
    };
    commit().map_err(|error| error.in_file(path))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails if `out` is one of `inputs`, under whatever name.
pub fn refuse_overwriting(out: &Path, inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let target = out.canonicalize().ok();
    if target.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == target) {
        return Err(
            Error::new("this is one of the inputs; choose another name, or pass --overwrite").in_file(out)
        );
    }
    Ok(())
}

/// Whether `path` ends in one of `extensions`, in whatever case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
