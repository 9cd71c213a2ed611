//! The second half of a BVH file: a line of numbers for each frame.

use crate::format::text::{coordinate, number, quoted, words};
use crate::motion::Animation;
use crate::{Error, Result};
use rayon::prelude::*;

pub struct Table {
    pub seconds_apart: f64,
    /// There is at least one.
    pub rows: Vec<Vec<f32>>,
}

/// A line that is not blank, and where it starts.
#[derive(Clone, Copy)]
struct Line<'a> {
    start: usize,
    text: &'a [u8],
}

impl Table {
    /// From `start` on in the whole file's `text`, with `width` numbers a frame.
    pub fn read(text: &[u8], start: usize, width: usize) -> Result<Self> {
        let blame = |line: Line, cause: String| Error::new(cause).at_offset(text, line.start);
        let mut next = start;
        let ends = memchr::memchr_iter(b'\n', &text[start..]).map(|end| start + end).chain([text.len()]);
        let lines = ends.map(|end| {
            let start = std::mem::replace(&mut next, end + 1);
            Line { start, text: &text[start..end] }
        });
        let lines: Vec<Line> = lines.filter(|line| words(line.text).next().is_some()).collect();
        let last = lines.last().copied().unwrap_or(Line { start, text: &[] });
        let [count_line, time_line, rows @ ..] = &lines[..] else {
            return Err(blame(
                last,
                "the file is cut short; \"Frames:\" and \"Frame Time:\" should follow".into(),
            ));
        };
        let stated = |line: Line, label: &str| {
            stated(line.text, label).map_err(|error| error.at_offset(text, line.start))
        };
        let count = stated(*count_line, "Frames")?;
        let seconds_apart = stated(*time_line, "Frame Time")?;
        if count < 1.0 || count.fract() != 0.0 {
            return Err(blame(
                *count_line,
                format!("a clip needs a whole number of frames from 1 on, and this has {count}"),
            ));
        }
        if !(seconds_apart >= 1e-6 || count == 1.0 && seconds_apart >= 0.0) {
            return Err(blame(*time_line, format!("a frame cannot last {seconds_apart} seconds")));
        }
        let duration = (count - 1.0) * seconds_apart;
        if duration.is_nan() || duration > f64::from(Animation::LONGEST) {
            return Err(blame(
                *time_line,
                format!("the clip lasts {duration:.0} seconds, and the limit is {}", Animation::LONGEST),
            ));
        }

        let row = |line: &Line| {
            words(line.text).map(|word| Ok(coordinate(word)? as f32)).collect::<Result<Vec<f32>>>()
        };
        let parsed: Vec<Result<Vec<f32>>> = rows.par_iter().map(row).collect();
        let checked = |(nth, row): (usize, Result<Vec<f32>>)| match row {
            _ if nth as f64 >= count => {
                Err(blame(rows[nth], format!("\"Frames:\" promises {count}, and there are {}", rows.len())))
            }
            Ok(row) if row.len() != width => {
                let cause = format!(
                    "frame {} has {} numbers, and the joints have {width} channels",
                    nth + 1,
                    row.len()
                );
                Err(blame(rows[nth], cause))
            }
            row => row.map_err(|error| error.at_offset(text, rows[nth].start)),
        };
        let rows = parsed.into_iter().enumerate().map(checked).collect::<Result<Vec<_>>>()?;
        if (rows.len() as f64) < count {
            return Err(blame(
                last,
                format!("the file ends after {} frames, and \"Frames:\" promises {count}", rows.len()),
            ));
        }
        Ok(Self { seconds_apart, rows })
    }
}

/// The number in a line such as `Frames: 91`.
fn stated(line: &[u8], label: &str) -> Result<f64> {
    let split =
        line.iter().position(|&byte| byte == b':' || byte == b'.' || byte == b'-' || byte.is_ascii_digit());
    let (name, value) = line.split_at(split.unwrap_or(line.len()));
    let letters = |text: &[u8]| words(text).collect::<Vec<_>>().concat().to_ascii_lowercase();
    if letters(name) != letters(label.as_bytes()) {
        return Err(Error::new(format_args!(
            "{} stands where \"{label}:\" should",
            quoted(line.trim_ascii())
        )));
    }
    number(value.strip_prefix(b":").unwrap_or(value).trim_ascii())
}
