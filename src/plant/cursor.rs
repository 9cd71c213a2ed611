//! Reading one statement of a grammar, and saying where it is wrong.

use crate::{Error, Result};

#[derive(Clone)]
pub struct Cursor<'a> {
    /// From the start of the grammar to the end of the statement.
    pub text: &'a [char],
    pub at: usize,
}

/// Names the line and column of the character at `at`.
pub fn blame(text: &[char], at: usize, cause: impl std::fmt::Display) -> Error {
    let before = &text[..at.min(text.len())];
    let (line, column) =
        (before.split(|&c| c == '\n').count(), before.iter().rev().take_while(|&&c| c != '\n').count());
    Error::new(cause).at(format_args!("line {line}, column {}", column + 1))
}

impl Cursor<'_> {
    pub fn fail<T>(&self, cause: impl std::fmt::Display) -> Result<T> {
        Err(blame(self.text, self.at, cause))
    }

    /// The next character that is not blank.
    pub fn peek(&mut self) -> Option<char> {
        let blanks = self.text[self.at..].iter().position(|c| !c.is_whitespace())?;
        self.at += blanks;
        Some(self.text[self.at])
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek().is_some()
            && token.chars().enumerate().all(|(nth, c)| self.text.get(self.at + nth) == Some(&c));
        self.at += if found { token.chars().count() } else { 0 };
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.fail(format_args!("`{token}` is missing here")) }
    }

    pub fn take_while(&mut self, fits: impl Fn(char) -> bool) -> String {
        let taken: String = self.text[self.at..].iter().take_while(|&&c| fits(c)).collect();
        self.at += taken.chars().count();
        taken
    }

    pub fn name(&mut self) -> Option<String> {
        self.peek().filter(|&c| c.is_alphabetic() || c == '_')?;
        Some(self.take_while(|c| c.is_alphanumeric() || c == '_'))
    }

    /// A number with no sign. The dots of a range are not part of it.
    pub fn number(&mut self) -> Option<f64> {
        self.peek()?;
        let is_digit = |at: usize| self.text.get(at).is_some_and(char::is_ascii_digit);
        let digits = |from: usize| (from..).find(|&at| !is_digit(at)).unwrap_or(from);
        let mut end = digits(self.at);
        if self.text.get(end) == Some(&'.') && self.text.get(end + 1) != Some(&'.') {
            end = digits(end + 1);
        }
        if let Some('e' | 'E') = self.text.get(end) {
            let power = end + 1 + usize::from(matches!(self.text.get(end + 1), Some('+' | '-')));
            end = if is_digit(power) { digits(power) } else { end };
        }
        let number = self.text[self.at..end].iter().collect::<String>().parse().ok()?;
        self.at = end;
        Some(number)
    }

    /// Items between round brackets, if an opening one comes next.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.eat("(") && !self.eat(")") {
            items.push(item(self)?);
            while self.eat(",") {
                items.push(item(self)?);
            }
            self.expect(")")?;
        }
        Ok(items)
    }

    pub fn finish(&mut self) -> Result<()> {
        match self.peek() {
            Some(stray) => self.fail(format_args!("`{stray}` is not expected here")),
            None => Ok(()),
        }
    }
}
