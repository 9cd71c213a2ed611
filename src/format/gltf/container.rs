//! The files that a glTF comes in, and the URIs by which it names others.

use crate::error::bail;
use crate::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;
use std::io::Write;

/// A glTF or GLB file, taken apart.
pub struct Container<'a> {
    pub json: Value,
    pub binary: Option<&'a [u8]>,
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let (text, binary) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
        let json = serde_json::from_str(encoding_rs::UTF_8.decode(text).0.trim_end_matches('\0'))
            .map_err(|error| Error::new(format_args!("its JSON is damaged: {error}")))?;
        Ok(Self { json, binary })
    }

    /// As a GLB if it has binary data.
    pub fn write(&self, out: &mut impl Write) -> Result<()> {
        let Some(data) = self.binary else {
            return serde_json::to_writer_pretty(out, &self.json).map_err(Error::new);
        };
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let size = |bytes: usize| (bytes as u32).to_le_bytes();
        let parts: [&[u8]; 9] = [
            b"glTF",
            &size(2),
            &size(28 + text.len() + data.len()),
            &size(text.len()),
            b"JSON",
            &text,
            &size(data.len()),
            b"BIN\0",
            data,
        ];
        Ok(parts.into_iter().try_for_each(|part| out.write_all(part))?)
    }
}

/// What a URI stands for.
pub enum Resource<'a> {
    /// Base64.
    Data(&'a str),
    File(String),
}

impl<'a> Resource<'a> {
    pub fn at(uri: &'a str) -> Self {
        match uri.strip_prefix("data:") {
            Some(data) => Self::Data(data.split_once(',').map_or("", |(_, data)| data)),
            None => Self::File(percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned()),
        }
    }
}

pub fn from_base64(data: &str) -> Result<Vec<u8>> {
    let bytes = STANDARD_NO_PAD.decode(data.trim_end_matches('='));
    bytes.map_err(|error| Error::new(format_args!("a data URI is damaged: {error}")))
}

/// The JSON and the binary chunk of a GLB.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let chunk = |at: usize| {
        let length = u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize;
        bytes.get(at + 8..)?.get(..length)
    };
    if bytes.get(4) != Some(&2) {
        bail!("it is not GLB version 2, which is the version that withy reads");
    }
    let Some(text) = chunk(12) else { bail!("the file is cut short inside its JSON") };
    match chunk(20 + text.len()) {
        None if bytes.len() >= 28 + text.len() => bail!("the file is cut short inside its binary data"),
        binary => Ok((text, binary)),
    }
}
