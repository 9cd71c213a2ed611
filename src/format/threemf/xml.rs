//! The elements of an XML file, one after the other, without their namespaces.

use crate::error::bail;
use crate::format::text::quoted;
use crate::{Error, Result};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::borrow::Cow;

/// No 3MF nests its elements a tenth as deep.
const MAX_DEPTH: usize = 100;

pub enum Step<'a> {
    Start(Element<'a>),
    /// The end of the element with this name.
    End(&'a str),
}

#[derive(Clone, Copy)]
pub struct Element<'a>(&'a BytesStart<'a>);

/// Visits each start and end. An error gets the line that it is on.
pub fn walk(bytes: &[u8], mut visit: impl FnMut(Step) -> Result<()>) -> Result<()> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut reader = Reader::from_str(&text);
    let mut depth = 0;
    let mut run = || loop {
        match reader.read_event().map_err(|error| Error::new(format_args!("its XML is damaged: {error}")))? {
            Event::Start(_) if depth == MAX_DEPTH => {
                bail!("its elements nest over {MAX_DEPTH} deep, which is the limit")
            }
            Event::Start(start) => {
                depth += 1;
                visit(Step::Start(Element(&start)))?;
            }
            Event::Empty(start) => {
                visit(Step::Start(Element(&start)))?;
                visit(Step::End(Element(&start).name()))?;
            }
            Event::End(end) => {
                depth -= 1;
                visit(Step::End(end.local_name().into_inner()))?;
            }
            Event::Eof if depth > 0 => bail!("its XML is cut short"),
            Event::Eof => return Ok(()),
            _ => {}
        }
    };
    run().map_err(|error: Error| error.at_offset(text.as_bytes(), reader.buffer_position() as usize))
}

impl<'a> Element<'a> {
    #[inline]
    pub fn name(self) -> &'a str {
        self.0.local_name().into_inner()
    }

    /// Each attribute's whole name and its value as written.
    #[inline]
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        let mut attributes = self.0.attributes();
        attributes.with_checks(false);
        attributes.map_while(Result::ok).map(|attribute| (attribute.key.into_inner(), attribute.value))
    }

    /// The text of an attribute, with whatever prefix.
    pub fn text(self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes();
        let found = attributes
            .with_checks(false)
            .map_while(Result::ok)
            .find(|own| own.key.local_name().into_inner() == name)?;
        Some(found.normalized_value(XmlVersion::Implicit1_0).unwrap_or(found.value.clone()).into_owned())
    }

    pub fn index(self, name: &str) -> Result<Option<u32>> {
        self.text(name).map(|text| index(&text)).transpose()
    }

    pub fn required_index(self, name: &str) -> Result<u32> {
        self.index(name)?.ok_or_else(|| self.lacks(name))
    }

    pub fn lacks(self, name: &str) -> Error {
        Error::new(format_args!("this <{}> has no {name}", self.name()))
    }
}

#[inline]
pub fn index(text: &str) -> Result<u32> {
    text.trim_ascii()
        .parse()
        .map_err(|_| Error::new(format_args!("{} is not a whole number from 0 up", quoted(text.as_bytes()))))
}
