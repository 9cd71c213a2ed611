//! Words and numbers in the text forms of OBJ, MTL, PLY and STL, which come in no fixed encoding.

use crate::{Error, Result};
use glam::DVec3;
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

/// The byte ranges of the words in `text[from..]`.
pub struct Words<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let start = self.at + self.text.get(self.at..)?.iter().position(|&byte| byte > b' ')?;
        self.at = self.text[start..]
            .iter()
            .position(|&byte| byte <= b' ')
            .map_or(self.text.len(), |length| start + length);
        Some(start..self.at)
    }
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    Words { text, at: 0 }.map(|range| &text[range])
}

/// The text without a byte order mark, and as UTF-8 if that mark named UTF-16.
pub fn without_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => bytes[length..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// A number, with a decimal point or a decimal comma.
#[inline]
pub fn number(word: &[u8]) -> Result<f64> {
    let parsed = str::from_utf8(word)
        .ok()
        .and_then(|word| word.parse().ok().or_else(|| word.replace(',', ".").parse().ok()));
    parsed.ok_or_else(|| Error::new(format_args!("{} is not a number", quoted(word))))
}

/// A number that can be a coordinate.
#[inline]
pub fn coordinate(word: &[u8]) -> Result<f64> {
    match number(word)? {
        value if (value as f32).is_finite() => Ok(value),
        _ => Err(Error::new(format_args!("the coordinate {} is not a finite number", quoted(word)))),
    }
}

/// A word as it may stand in a message.
pub fn quoted(word: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&word[..word.len().min(40)]))
}

/// Writes a number in the fewest digits that give it back: as a float, if it is exactly one.
pub fn write_number(out: &mut impl Write, value: f64) -> std::io::Result<()> {
    let mut digits = zmij::Buffer::new();
    out.write_all(
        if f64::from(value as f32) == value { digits.format(value as f32) } else { digits.format(value) }
            .as_bytes(),
    )
}

/// Writes ` x y z`.
pub fn write_triple(out: &mut impl Write, triple: DVec3) -> std::io::Result<()> {
    triple
        .to_array()
        .into_iter()
        .try_for_each(|value| out.write_all(b" ").and_then(|()| write_number(out, value)))
}

/// A name as one word that cannot start a comment, a new line or a path.
pub fn plain_name(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let name: String = name.trim_start_matches(['.', '-']).chars().take(60).map(safe).collect();
    if name.is_empty() { "unnamed".into() } else { name }
}

/// A name as the rest of a line, which it can neither end, continue nor turn into a comment.
pub fn line_name(name: &str) -> String {
    let safe = |c: char| if c.is_control() || "#\\\u{2028}\u{2029}".contains(c) { '_' } else { c };
    let name: String = name.trim().chars().take(250).map(safe).collect();
    if name.is_empty() { "unnamed".into() } else { name }
}

/// Hands out names so that no two are the same.
#[derive(Default)]
pub struct UniqueNames {
    /// Each name that is taken, and the last number that was put after it.
    taken: foldhash::HashMap<String, usize>,
}

impl UniqueNames {
    /// `wish` the first time, and then with `.2`, `.3` and so on.
    pub fn take(&mut self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while self.taken.contains_key(&name) {
            let number = self.taken.entry(wish.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wish}.{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// Words joined as in a sentence.
pub fn listed(words: &[impl AsRef<str>], last_joint: &str) -> String {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    match words.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {last_joint} {last}", others.join(", ")),
        _ => words.concat(),
    }
}

/// Writes `count` lines. Turning numbers into text is the slow part, so batches run in parallel,
/// and while the ones before are written and perhaps compressed.
pub fn write_lines(
    out: &mut impl Write,
    start: &str,
    count: usize,
    rest: impl Fn(&mut Vec<u8>, usize) -> std::io::Result<()> + Sync,
) -> Result<()> {
    const BATCH: usize = 4096;
    let batch = |&first: &usize| -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for nth in first..count.min(first + BATCH) {
            text.extend(start.as_bytes());
            rest(&mut text, nth)?;
            text.push(b'\n');
        }
        Ok(text)
    };
    if count <= BATCH {
        return Ok(out.write_all(&batch(&0)?)?);
    }
    let mut ready: Vec<Vec<u8>> = Vec::new();
    // Each round writes what the last one made, so a last one makes nothing.
    for firsts in (0..count).step_by(BATCH).collect::<Vec<_>>().chunks(16).chain([&[][..]]) {
        let mut next = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = firsts.par_iter().map(batch).collect::<Result<_>>());
            ready.iter().try_for_each(|text| out.write_all(text))
        })?;
        ready = next?;
    }
    Ok(())
}

/// `source` with some stretches of it replaced. They come in order.
pub fn with_replacements(
    source: Cow<'_, [u8]>,
    mut changes: Vec<(Range<usize>, String)>,
) -> Result<Cow<'_, [u8]>> {
    changes.retain(|(place, new)| source[place.clone()] != *new.as_bytes());
    if changes.is_empty() {
        return Ok(source);
    }
    let mut changed = Vec::new();
    let mut splicer = Splicer::new(&source, &mut changed);
    for (place, new) in changes {
        splicer.replace(place)?.write_all(new.as_bytes())?;
    }
    splicer.finish()?;
    Ok(changed.into())
}

/// Copies a file while parts of it are replaced, front to back.
pub struct Splicer<'a, W> {
    source: &'a [u8],
    copied: usize,
    out: &'a mut W,
}

impl<'a, W: Write> Splicer<'a, W> {
    pub fn new(source: &'a [u8], out: &'a mut W) -> Self {
        Self { source, copied: 0, out }
    }

    /// Copies up to `range` and skips it. What is written next takes its place.
    pub fn replace(&mut self, range: Range<usize>) -> std::io::Result<&mut W> {
        self.out.write_all(&self.source[self.copied..range.start])?;
        self.copied = range.end;
        Ok(self.out)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.out.write_all(&self.source[self.copied..])?)
    }
}
