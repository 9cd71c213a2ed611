//! The one error type: a cause, and the file and place that it concerns.

use std::fmt;
use std::path::{Path, PathBuf};

/// What went wrong, in words meant for the user.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    file: Option<PathBuf>,
    place: Option<String>,
    cause: String,
}

/// A result whose error is withy's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with a cause and, so far, no file or place.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { file: None, place: None, cause: cause.to_string() }
    }

    /// Names the file, unless one nearer to the cause is already named.
    pub fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// Names the place in the file, unless one is already named.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }

    /// Names the line, counted from 1, on which byte `offset` of `text` lies.
    pub fn at_offset(self, text: &[u8], offset: usize) -> Self {
        let line = 1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count();
        self.at(format_args!("line {line}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", file.display())?;
        }
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

/// Returns an [`Error`] with a formatted cause.
macro_rules! bail {
    ($($cause:tt)*) => { return Err($crate::Error::new(format_args!($($cause)*))) };
}
pub(crate) use bail;
