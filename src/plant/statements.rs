//! A grammar's text cut into statements, as withy writes them and as books and web pages print them.
//!
//! Comments are blanked and nothing is moved, so a statement's place is its place in the user's text.

use super::cursor::{Cursor, blame};
use crate::Result;
use std::ops::Range;

/// One thing that a grammar says.
#[derive(Clone)]
pub enum Statement<'a> {
    /// `name = value`, `name: value` or `#define name value`.
    Setting(Setting<'a>),
    Rule(RuleText<'a>),
    /// Anything else. Books print the axiom so.
    Bare(Cursor<'a>),
}

#[derive(Clone)]
pub struct Setting<'a> {
    /// withy's own name for it, if it has several.
    pub name: String,
    pub value: Cursor<'a>,
    /// What it is if it is no setting but a rule such as `X=FX`.
    pub as_rule: Option<RuleText<'a>>,
}

#[derive(Clone)]
pub struct RuleText<'a> {
    pub whole: Cursor<'a>,
    /// Where its arrow, or its `=`, is.
    pub arrow: Range<usize>,
}

impl<'a> RuleText<'a> {
    pub fn head(&self) -> Cursor<'a> {
        Cursor { text: &self.whole.text[..self.arrow.start], at: self.whole.at }
    }

    pub fn body(&self) -> Cursor<'a> {
        Cursor { text: self.whole.text, at: self.arrow.end }
    }
}

/// The text with comments blanked, and typeset signs as they are typed.
pub fn plain_characters(text: &str) -> Result<Vec<char>> {
    let typed = |c: char| match c {
        '−' | '–' => '-',
        '×' | '·' | '∗' => '*',
        '∧' => '^',
        '’' | '′' => '\'',
        '∼' => '~',
        '◦' | 'º' | '˚' => '°',
        '\u{feff}' | '\u{1a}' => ' ',
        c => c,
    };
    let mut text: Vec<char> = text.replace("\r\n", "\n").replace('\r', "\n").chars().map(typed).collect();
    let mut last = '\n';
    for at in 0..text.len() {
        let end = comment_end(&text, at, last)?;
        text[at..end].iter_mut().filter(|c| **c != '\n').for_each(|c| *c = ' ');
        if text[at] == '\n' || !text[at].is_whitespace() {
            last = text[at];
        }
    }
    Ok(text)
}

/// Where the comment that starts at `at` ends; `at` itself if none does. `last` is the sign before it on its line.
fn comment_end(text: &[char], at: usize, last: char) -> Result<usize> {
    let line_end = || text[at..].iter().position(|&c| c == '\n').map_or(text.len(), |length| at + length);
    match text[at..] {
        ['/', '*', ..] => match text[at + 2..].windows(2).position(|pair| pair == ['*', '/']) {
            Some(length) => Ok(at + length + 4),
            None => Err(blame(text, at, "this `/*` is never closed")),
        },
        // Anywhere else these are two rolls.
        ['/', '/', ..] if at == 0 || text[at - 1] == '\n' => Ok(line_end()),
        ['#', '(', ..] if last != '\n' && is_in_word(text, at) => {
            Err(blame(text, at, "withy has no symbol `#`; `!(w)` sets a width, and `# ` starts a comment"))
        }
        // After `=`, a `#` starts a colour.
        ['#', ..] if last == '=' || last == ':' => Ok(at),
        ['#', first, ..] if last == '\n' && first.is_alphabetic() => {
            let line = Cursor { text: &text[..line_end()], at: at + 1 };
            let mut rest = line.clone();
            let is_known =
                rest.name().is_some_and(|name| ["define", "ignore"].contains(&name.to_lowercase().as_str()));
            let is_switched_off = !is_known && (rest.eat("=") || arrow(&line).is_some());
            Ok(if is_switched_off { line_end() } else { at })
        }
        ['#', ..] => Ok(line_end()),
        _ => Ok(at),
    }
}

/// Whether the `#(` at `at` touches a symbol on either side, as the textbook's width does and a comment does not.
fn is_in_word(text: &[char], at: usize) -> bool {
    let rest = text[at..].split(|&c| c == '\n').next().unwrap_or_default();
    let after = rest.iter().position(|&c| c == ')').and_then(|close| rest.get(close + 1));
    let is_symbol = |c: &char| c.is_alphabetic() || "[]".contains(*c);
    is_symbol(&text[at - 1]) || after.is_some_and(is_symbol)
}

pub fn statements(text: &[char]) -> Result<Vec<Statement<'_>>> {
    let mut found = Vec::new();
    for mut line in lines(text) {
        if line.peek() == Some('#') {
            found.push(Statement::Setting(directive(line)?));
            continue;
        }
        let mut rest = line.clone();
        let is_label = |name: String| {
            ["rule", "rules", "production", "productions"].contains(&name.to_lowercase().as_str())
        };
        let is_labelled = rest.name().is_some_and(is_label) && {
            // As in `Production rules:` and `Rule 2:`.
            _ = rest.eat("rules") || rest.eat("Rules") || rest.number().is_some();
            (rest.eat(":") || rest.eat("=")) && (rest.peek().is_none() || starts_statement(&rest))
        };
        found.extend(pieces(if is_labelled { rest } else { line }).into_iter().map(classified));
    }
    Ok(found)
}

/// Each line, with the indented lines after it that start no statement of their own.
fn lines(text: &[char]) -> Vec<Cursor<'_>> {
    let mut found: Vec<Cursor> = Vec::new();
    let mut start = 0;
    for line in text.split(|&c| c == '\n') {
        let mut cursor = Cursor { text: &text[..start + line.len()], at: start };
        start += line.len() + 1;
        let is_indented = line.first().is_some_and(|c| c.is_whitespace());
        match (cursor.peek(), found.last_mut()) {
            (None, _) => {}
            (Some(first), Some(last))
                if is_indented && first != '#' && !starts_statement(&cursor) && !is_directive(last) =>
            {
                last.text = cursor.text
            }
            _ => found.push(cursor),
        }
    }
    found
}

fn is_directive(line: &Cursor) -> bool {
    line.clone().peek() == Some('#')
}

fn directive(line: Cursor) -> Result<Setting> {
    let mut value = Cursor { at: line.at + 1, ..line.clone() };
    let name = match value.name().unwrap_or_default() {
        word if word.eq_ignore_ascii_case("ignore") => "ignore".into(),
        word if word.eq_ignore_ascii_case("define") => match value.name() {
            Some(name) if value.text.get(value.at) != Some(&'(') => own_name(name),
            _ => return value.fail("`#define` takes a name and a number, as in `#define r 0.8`"),
        },
        word => {
            return line.fail(format_args!(
                "withy does not know `#{word}`, only `#define` and `#ignore`; if this is a comment, put a blank after the `#`"
            ));
        }
    };
    _ = value.eat(":") || value.eat("=");
    value.peek();
    Ok(Setting { name, value, as_rule: None })
}

/// The statements of a line. A comma or a semicolon parts two, and so does a blank after a number.
fn pieces(line: Cursor) -> Vec<Cursor> {
    let is_setting = heading(&line).is_some();
    let mut cuts = Vec::new();
    let mut depth = 0;
    for at in line.at..line.text.len() {
        depth += i32::from(line.text[at] == '(') - i32::from(line.text[at] == ')');
        let follows_number = at > line.at && (line.text[at - 1].is_ascii_digit() || line.text[at - 1] == '°');
        let parts = match line.text[at] {
            ',' | ';' => true,
            ' ' | '\t' => is_setting && follows_number && heading(&Cursor { at, ..line.clone() }).is_some(),
            _ => false,
        };
        cuts.extend((parts && depth == 0).then_some(at));
    }
    let mut pieces: Vec<Cursor> = Vec::new();
    let mut start = line.at;
    for end in cuts.into_iter().chain([line.text.len()]) {
        let mut piece = Cursor { text: &line.text[..end], at: start };
        start = end + 1;
        match (piece.peek(), pieces.last_mut()) {
            (None, _) => {}
            (_, Some(last)) if !starts_statement(&piece) => last.text = piece.text,
            _ => pieces.push(piece),
        }
    }
    pieces
}

fn starts_statement(cursor: &Cursor) -> bool {
    !matches!(classified(cursor.clone()), Statement::Bare(_))
}

fn classified(piece: Cursor) -> Statement {
    let whole = unwrapped(piece.clone());
    if let Some(arrow) = arrow(&whole) {
        return Statement::Rule(RuleText { whole, arrow });
    }
    let as_rule = equals_sign(&whole).map(|at| RuleText { whole: whole.clone(), arrow: at..at + 1 });
    match (heading(&whole), as_rule) {
        (Some((name, value)), as_rule) => Statement::Setting(Setting { name, value, as_rule }),
        (None, Some(rule)) if rule.whole.text[rule.arrow.start] == '=' => Statement::Rule(rule),
        _ => Statement::Bare(piece),
    }
}

/// Without the round brackets that web pages put around each rule.
fn unwrapped(mut piece: Cursor) -> Cursor {
    let end = piece.text.iter().rposition(|c| !c.is_whitespace()).unwrap_or(0);
    match piece.peek() {
        Some('(') if piece.text[end] == ')' => Cursor { text: &piece.text[..end], at: piece.at + 1 },
        _ => piece,
    }
}

fn arrow(cursor: &Cursor) -> Option<Range<usize>> {
    (cursor.at..cursor.text.len()).find_map(|at| match cursor.text[at..] {
        ['→' | '⟶', ..] => Some(at..at + 1),
        // With nothing before it, the first minus is the symbol that is rewritten.
        ['-', '-', '>', ..] if cursor.text[cursor.at..at].iter().any(|c| !c.is_whitespace()) => {
            Some(at..at + 3)
        }
        ['-' | '=', '>', ..] => Some(at..at + 2),
        _ => None,
    })
}

/// The place of an `=` or `:` that follows one symbol, with any values that it names.
fn equals_sign(cursor: &Cursor) -> Option<usize> {
    let mut rest = cursor.clone();
    rest.peek().filter(|c| c.is_alphanumeric())?;
    rest.at += 1;
    if rest.eat("(") {
        rest.take_while(|c| c != ')');
        rest.eat(")");
    }
    rest.peek().filter(|sign| ['=', ':'].contains(sign)).map(|_| rest.at)
}

/// The name before `=` or `:`, and what follows. After `axiom` or `angle` at the start of a line,
/// a blank will do.
fn heading<'a>(cursor: &Cursor<'a>) -> Option<(String, Cursor<'a>)> {
    let mut rest = cursor.clone();
    let name = own_name(rest.name()?);
    let is_indented = cursor.text.get(cursor.at).is_some_and(|c| c.is_whitespace());
    let starts_line = !is_indented && (cursor.at == 0 || cursor.text[cursor.at - 1] == '\n');
    let needs_no_sign = starts_line && ["axiom", "angle"].contains(&name.as_str()) && rest.peek().is_some();
    (rest.eat("=") || rest.eat(":") || needs_no_sign).then(|| {
        rest.peek();
        (name, rest)
    })
}

fn own_name(name: String) -> String {
    match name.to_lowercase().as_str() {
        "axiom" | "ω" => "axiom".into(),
        "δ" | "angle" => "angle".into(),
        "steps" => "steps".into(),
        _ => name,
    }
}
