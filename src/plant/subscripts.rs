//! The textbook's two kinds of edge, `Fl` and `Fr`: an `F` with a subscript is one symbol, which draws.

use super::cursor::Cursor;

/// The letters that a grammar uses as subscripts of `F`. Any other letter after an `F` is its own symbol.
#[derive(Default)]
pub struct Subscripts(Vec<char>);

impl Subscripts {
    /// Takes the subscript of a rule's head, if that head is an `F` with one and nothing more.
    pub fn learn(&mut self, mut head: Cursor) {
        let letter = subscript(&mut head).filter(|letter| !self.0.contains(letter));
        self.0.extend(letter.filter(|_| head.peek().is_none()));
    }

    /// The symbols that stand for them.
    pub fn symbols(&self) -> impl Iterator<Item = char> {
        self.0.iter().map(|&letter| circled(letter))
    }

    /// Moves past the symbol that starts with `first`, where the cursor stands, and returns it.
    pub fn take(&self, first: char, cursor: &mut Cursor) -> char {
        let mut ahead = cursor.clone();
        let Some(letter) = subscript(&mut ahead).filter(|letter| self.0.contains(letter)) else {
            cursor.at += 1;
            return first;
        };
        *cursor = ahead;
        circled(letter)
    }
}

/// Takes `Fl` or `F_l`, and returns the `l`.
fn subscript(cursor: &mut Cursor) -> Option<char> {
    (cursor.eat("F_") || cursor.eat("F")).then_some(())?;
    let letter = cursor.text.get(cursor.at).copied().filter(char::is_ascii_lowercase)?;
    cursor.at += 1;
    Some(letter)
}

/// One character that still reads as the letter when a word is printed.
fn circled(letter: char) -> char {
    ('ⓐ'..='ⓩ').zip('a'..).find_map(|(circled, plain)| (plain == letter).then_some(circled)).unwrap_or(letter)
}
