//! The first half of a BVH file: its joints, and what each column of its frames means.

use crate::error::bail;
use crate::format::text::{coordinate, quoted};
use crate::motion::own::{Node, Property};
use crate::{Error, Result};

const MOST_JOINTS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Channel {
    pub node: usize,
    pub property: Property,
    pub axis: usize,
}

#[derive(Default)]
pub struct Hierarchy {
    /// Parents first.
    pub nodes: Vec<Node>,
    pub channels: Vec<Channel>,
    /// Where in the text the word MOTION ends.
    pub end: usize,
}

/// Words, of which a brace is one of its own.
struct Scanner<'a> {
    text: &'a [u8],
    /// Where the last word starts and ends.
    start: usize,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn word(&mut self, expected: &str) -> Result<&'a [u8]> {
        let Some(gap) = self.text[self.at..].iter().position(|&byte| byte > b' ') else {
            bail!("the file is cut short; {expected} should follow");
        };
        self.start = self.at + gap;
        let rest = &self.text[self.start..];
        let length =
            rest.iter().position(|&byte| byte <= b' ' || b"{}".contains(&byte)).unwrap_or(rest.len());
        self.at = self.start + length.max(1);
        Ok(&self.text[self.start..self.at])
    }

    /// The rest of the line up to any brace, as names have spaces.
    fn name(&mut self) -> String {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|byte| b"\r\n{".contains(byte)).unwrap_or(rest.len());
        self.at += length;
        String::from_utf8_lossy(&rest[..length]).trim().trim_matches('"').to_owned()
    }

    fn expect(&mut self, expected: &str) -> Result<()> {
        match self.word(expected)? {
            word if word.eq_ignore_ascii_case(expected.as_bytes()) => Ok(()),
            word => bail!("{} stands where {expected} should", quoted(word)),
        }
    }
}

impl Hierarchy {
    pub fn read(text: &[u8]) -> Result<Self> {
        if text.trim_ascii().is_empty() {
            bail!("the file is empty");
        }
        let mut scanner = Scanner { text, start: 0, at: 0 };
        Self::scan(&mut scanner).map_err(|error| error.at_offset(text, scanner.start))
    }

    fn scan(scanner: &mut Scanner) -> Result<Self> {
        scanner.expect("HIERARCHY").map_err(|error| Error::new(format_args!("this is not BVH: {error}")))?;
        let mut hierarchy = Self::default();
        let mut open: Vec<usize> = Vec::new();
        loop {
            let word = scanner.word(if open.is_empty() { "MOTION" } else { "a joint or }" })?;
            match (word.to_ascii_uppercase().as_slice(), open.last().copied()) {
                (b"MOTION", None) if hierarchy.channels.is_empty() => bail!("no joint has channels"),
                (b"MOTION", None) => return Ok(Self { end: scanner.at, ..hierarchy }),
                (b"MOTION", Some(node)) => {
                    bail!("the joint {:?} has no closing brace", hierarchy.nodes[node].name)
                }
                (kind @ b"ROOT", parent @ None) | (kind @ (b"JOINT" | b"END"), parent @ Some(_)) => {
                    if hierarchy.nodes.len() == MOST_JOINTS {
                        bail!("its joints are more than the limit of {MOST_JOINTS}");
                    }
                    let name = scanner.name();
                    scanner.expect("{")?;
                    open.push(hierarchy.nodes.len());
                    hierarchy.nodes.push(Node {
                        name: if kind == b"END" { "End Site".into() } else { name },
                        parent,
                        ..Node::default()
                    });
                }
                (b"OFFSET", Some(node)) => {
                    for axis in 0..3 {
                        hierarchy.nodes[node].rest.translation[axis] = coordinate(scanner.word("a number")?)?;
                    }
                }
                (b"CHANNELS", Some(node)) => hierarchy.channels.extend(channels(scanner, node)?),
                (b"}", Some(_)) => _ = open.pop(),
                (_, Some(_)) => {
                    bail!("{} stands where OFFSET, CHANNELS, JOINT, End Site or }} should", quoted(word))
                }
                (_, None) => bail!("{} stands where ROOT or MOTION should", quoted(word)),
            }
        }
    }
}

fn channels(scanner: &mut Scanner, node: usize) -> Result<Vec<Channel>> {
    const MOST: usize = 9;
    let word = scanner.word("the number of channels")?;
    let Some(count) =
        str::from_utf8(word).ok().and_then(|word| word.parse().ok()).filter(|&count| count <= MOST)
    else {
        bail!("{} is not a number of channels, from 0 to {MOST}", quoted(word));
    };
    let statement = scanner.start;
    let channel = |nth: usize| {
        let word = scanner.word("a channel")?;
        let lower = word.to_ascii_lowercase();
        let property = match &lower[1..] {
            b"position" => Some(Property::Translation),
            b"rotation" => Some(Property::Rotation),
            b"scale" => Some(Property::Scale),
            _ => None,
        };
        let Some((property, axis)) = property.zip(b"xyz".iter().position(|&axis| axis == lower[0])) else {
            let cause = format!(
                "CHANNELS promises {count}, and after {nth} comes {}, which is no channel",
                quoted(word)
            );
            return Err(Error::new(cause).at_offset(scanner.text, statement));
        };
        Ok(Channel { node, property, axis })
    };
    (0..count).map(channel).collect()
}
