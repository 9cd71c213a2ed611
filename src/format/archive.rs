//! Zip files, which projects and 3MF both are.

use crate::error::bail;
use crate::{Error, Result};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use zip::{ZipArchive, ZipWriter};

/// A zip that may unpack to only so many bytes.
pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    limit: u64,
    unpacked: u64,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8], limit: u64) -> Result<Self> {
        Ok(Self { zip: ZipArchive::new(Cursor::new(bytes)).map_err(Error::new)?, limit, unpacked: 0 })
    }

    pub fn names(&self) -> Vec<String> {
        self.zip.file_names().filter_map(|name| Some(name.ok()?.into_owned())).collect()
    }

    /// Unpacks a member.
    pub fn get(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut read = || {
            let member = self.zip.by_name(name).map_err(Error::new)?;
            let size = member.size();
            self.unpacked = self.unpacked.saturating_add(size);
            if self.unpacked > self.limit {
                bail!(
                    "it unpacks to over {} MiB, which is the limit for a file of its size",
                    self.limit >> 20
                );
            }
            let mut bytes = Vec::new();
            member.take(size + 1).read_to_end(&mut bytes)?;
            if bytes.len() as u64 != size {
                bail!("it is not of the right size");
            }
            Ok(bytes)
        };
        read().map_err(|error| error.at(name))
    }
}

/// Writes a zip whose members `fill` adds.
pub fn write_archive<W: Write + Seek>(
    out: W,
    fill: impl FnOnce(&mut ZipWriter<&mut Muffled<W>>) -> Result<()>,
) -> Result<()> {
    let mut muffled = Muffled { out, position: 0, length: 0, failure: None };
    let mut zip = ZipWriter::new(&mut muffled);
    fill(&mut zip)?;
    zip.finish().map_err(Error::new)?;
    muffled.failure.map_or(Ok(()), |failure| Err(failure.into()))
}

/// Keeps its first failure to itself. A `ZipWriter` that meets one tries again as it is dropped, and prints
/// what went wrong to standard error.
pub struct Muffled<W> {
    out: W,
    position: u64,
    length: u64,
    failure: Option<io::Error>,
}

impl<W> Muffled<W> {
    fn attempt(&mut self, step: impl FnOnce(&mut W) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = step(&mut self.out).err();
        }
    }
}

impl<W: Write> Write for Muffled<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write_all(bytes));
        self.position += bytes.len() as u64;
        self.length = self.length.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(W::flush);
        Ok(())
    }
}

impl<W: Seek> Seek for Muffled<W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(by) => self.position.saturating_add_signed(by),
            SeekFrom::End(by) => self.length.saturating_add_signed(by),
        };
        if position != self.position {
            self.attempt(|out| out.seek(SeekFrom::Start(position)).map(drop));
        }
        self.position = position;
        Ok(position)
    }
}
