//! The statements of an OBJ or MTL file: its lines, with continuations joined and comments dropped.

use crate::error::bail;
use crate::format::text::{Words, quoted};
use crate::{Error, Result};
use std::ops::Range;

pub struct Statement<'a> {
    text: &'a [u8],
    pub keyword: &'a [u8],
    /// Where the keyword ends, to where the last line does.
    pub rest: Range<usize>,
}

/// Where the statement that `from` is in ends.
pub fn end_of_statement(text: &[u8], mut from: usize) -> usize {
    while let Some(length) = memchr::memchr2(b'\n', b'\r', &text[from..]) {
        let end = from + length;
        let before = text[..end].strip_suffix(b"\r").unwrap_or(&text[..end]);
        let line = || before.rsplit(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        // A comment may end in a Windows folder.
        if !before.ends_with(b"\\") || line().contains(&b'#') {
            return end;
        }
        from = end + 1;
    }
    text.len()
}

pub fn statements(text: &[u8], span: Range<usize>) -> impl Iterator<Item = Statement<'_>> {
    let mut words = Words { text: &text[..span.end], at: span.start };
    std::iter::from_fn(move || {
        let keyword = words.next()?;
        words.at = end_of_statement(text, keyword.end);
        Some(Statement { text, rest: keyword.end..words.at, keyword: &text[keyword] })
    })
}

impl<'a> Statement<'a> {
    /// The places of the words after the keyword.
    #[inline]
    pub fn places(&self) -> impl Iterator<Item = Range<usize>> {
        let text = &self.text[..self.rest.end];
        let words = Words { text, at: self.rest.start }.take_while(|word| text[word.start] != b'#');
        words
            .map(|word| word.start..word.end - usize::from(text[word.end - 1] == b'\\'))
            .filter(|word| !word.is_empty())
    }

    #[inline]
    pub fn words(&self) -> impl Iterator<Item = &'a [u8]> {
        self.places().map(|place| &self.text[place])
    }

    /// The place of all that follows the first `skip` words: a name, which may hold blanks and `#`.
    pub fn name_place(&self, skip: usize) -> Range<usize> {
        let text = self.text[..self.rest.end].trim_ascii_end();
        let start = Words { text, at: self.rest.start }.nth(skip).map_or(text.len(), |word| word.start);
        let comment = memchr::memmem::find(&text[start..], b" # ").map_or(text.len(), |at| start + at);
        start..text[..comment].trim_ascii_end().len().max(start)
    }

    pub fn name(&self, skip: usize) -> String {
        String::from_utf8_lossy(&self.text[self.name_place(skip)]).into_owned()
    }

    pub fn blame(&self, error: Error) -> Error {
        error.at_offset(self.text, self.rest.start)
    }
}

/// The numbers of a face corner's position, UV and normal as written; 0 for one that is left out.
#[inline]
pub fn corner(word: &[u8]) -> Result<[i32; 3]> {
    let (mut numbers, mut slot, mut sign) = ([0i32; 3], 0, 1);
    for &byte in word {
        match byte {
            b'0'..=b'9' => {
                numbers[slot] = numbers[slot].saturating_mul(10).saturating_add(sign * i32::from(byte - b'0'))
            }
            b'/' if slot < 2 => (slot, sign) = (slot + 1, 1),
            b'-' if numbers[slot] == 0 => sign = -1,
            b'+' if numbers[slot] == 0 => {}
            _ => bail!("{} is not a face corner such as 7, 7/2 or 7/2/5", quoted(word)),
        }
    }
    Ok(numbers)
}

/// A written number as an index from 0. A negative one counts back from the `before` that came so far.
#[inline]
pub fn index(number: i32, before: usize) -> usize {
    if number < 0 { before.wrapping_add_signed(number as isize) } else { (number as usize).wrapping_sub(1) }
}
