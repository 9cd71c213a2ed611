//! From a grammar's text to a [`Grammar`]. `docs/plants.md` has the syntax.

use super::cursor::Cursor;
use super::expr::{Expr, Scope};
use super::grammar::{Grammar, Item, MAX_ARGUMENTS, Pattern, Rule};
use crate::Result;
use crate::error::bail;
use crate::random::Key;
use crate::recipe::{Domain, Param};
use std::collections::BTreeMap;

const DEFAULTS: &str = include_str!("defaults.txt");
const MAX_CHARACTERS: usize = 100_000;

impl Grammar {
    /// Reads a grammar. `settings` take the place of the values that it gives its parameters.
    pub fn parse(text: &str, settings: &BTreeMap<String, f64>) -> Result<Self> {
        let (mut grammar, defaults, text) =
            (Self::default(), plain_characters(DEFAULTS), plain_characters(text));
        if text.len() > MAX_CHARACTERS {
            bail!("a grammar may have at most {MAX_CHARACTERS} characters");
        }
        let (mut reads_age, mut words, mut axiom, mut own) = (false, Vec::new(), None, Vec::new());
        for (cursor, is_own) in
            statements(&defaults).map(|s| (s, false)).chain(statements(&text).map(|s| (s, true)))
        {
            match heading(&cursor) {
                Some((name, rest)) if name == "axiom" && axiom.is_some() => {
                    return rest.fail("there is already an axiom");
                }
                Some((name, rest)) if name == "axiom" => axiom = Some(rest),
                Some((name, rest)) if name == "ignore" => grammar.ignored.extend(&rest.text[rest.at..]),
                Some((name, mut rest)) => {
                    own.extend(is_own.then(|| name.clone()));
                    reads_age |= grammar.define(name, &mut rest, is_own, settings)?;
                }
                None if arrow(&cursor).is_some() => words.push(cursor),
                None => {
                    return cursor.fail(
                        "this is neither `name = value` nor a rule; a rule has an arrow, as in `F -> FF`",
                    );
                }
            }
        }
        for cursor in words {
            let mut scope = Scope::new(&grammar.params);
            let (symbol, rule) = rule(cursor, &mut scope)?;
            reads_age |= scope.reads_age;
            grammar.rules.entry(symbol).or_default().push(rule);
        }
        let Some(mut axiom) = axiom else { bail!("there is no axiom; add a line such as `axiom: F`") };
        let mut scope = Scope::new(&grammar.params);
        grammar.axiom = word(&mut axiom, &mut scope)?;
        axiom.finish()?;
        // The textbook calls the steps n.
        let steps = ["steps", "iterations", "n"]
            .into_iter()
            .find(|&name| own.iter().any(|own| own == name) || settings.contains_key(name));
        let share = if reads_age || scope.reads_age { 1.0 } else { grammar.params.exact("age") };
        grammar.steps =
            (grammar.params.exact(steps.unwrap_or("steps")) * share).round().clamp(0.0, 3000.0) as usize;
        // As in the textbook, a rule with a context counts before one with none.
        grammar
            .rules
            .values_mut()
            .for_each(|rules| rules.sort_by_key(|rule| rule.left.is_empty() && rule.right.is_empty()));
        Ok(Self { text, ..grammar })
    }

    /// The parameters that `text` declares, for generators that are not grammars.
    pub(crate) fn declared(text: &str, settings: &BTreeMap<String, f64>) -> Result<crate::recipe::Params> {
        let (mut grammar, text) = (Self::default(), plain_characters(text));
        for (name, mut rest) in statements(&text).filter_map(|statement| heading(&statement)) {
            grammar.define(name, &mut rest, true, settings)?;
        }
        Ok(grammar.params)
    }

    /// Reads a parameter's value and domain. Returns whether that depends on the age.
    fn define(
        &mut self,
        name: String,
        cursor: &mut Cursor,
        is_own: bool,
        settings: &BTreeMap<String, f64>,
    ) -> Result<bool> {
        let (mut scope, known, start) = (Scope::new(&self.params), self.params.find(&name), cursor.clone());
        let mut param = Param {
            name,
            value: 0.0,
            domain: known.map_or(Domain::Free, |known| known.domain.clone()),
            is_main: false,
        };
        let mut ahead = cursor.clone();
        let is_choice =
            ahead.name().is_some() && ahead.eat("in ") && ahead.name().is_some() && ahead.peek() == Some(',');
        if cursor.peek() == Some('#')
            || is_choice
            || matches!(param.domain, Domain::Choice(_) | Domain::Color)
        {
            let given = cursor.take_while(|c| !c.is_whitespace());
            if given.starts_with('#') && known.is_none() {
                param.domain = Domain::Color;
            } else if known.is_none() && cursor.eat("in") {
                param.domain = Domain::Choice(
                    cursor.take_while(|_| true).split(',').map(|name| name.trim().to_owned()).collect(),
                );
            }
            param.value = param.parse(&given).or_else(|error| start.fail(error))?;
        } else {
            param.value = constant(cursor, &mut scope)?;
            cursor.eat("°");
            if cursor.eat("in") {
                let (from, low) = (cursor.at, constant(cursor, &mut scope)?);
                cursor.expect("..")?;
                let high = constant(cursor, &mut scope)?;
                let is_whole = cursor.text[from..].iter().filter(|&&c| c == '.').count() == 2
                    && param.value.fract() == 0.0;
                // A built-in parameter's limits may be narrowed, and no more.
                known
                    .into_iter()
                    .flat_map(|known| [low, high].map(|value| Param { value, ..known.clone() }))
                    .try_for_each(|end| end.check())
                    .or_else(|error| start.fail(error))?;
                (param.domain, param.is_main) =
                    (if is_whole { Domain::Count(low, high) } else { Domain::Range(low, high) }, is_own);
            }
        }
        cursor.finish()?;
        param.check().or_else(|error| start.fail(error))?;
        param.is_main |= is_own && known.is_none() && param.domain != Domain::Free;
        param.value = settings.get(&param.name).copied().unwrap_or(param.value);
        param.check()?;
        let reads_age = scope.reads_age;
        match self.params.0.iter().position(|known| known.name == param.name) {
            Some(known) => self.params.0[known] = param,
            None => self.params.0.push(param),
        }
        Ok(reads_age)
    }
}

/// The text with comments blanked, and typeset signs as they are typed.
fn plain_characters(text: &str) -> Vec<char> {
    let (mut last, mut is_comment) = ('\n', false);
    let plain = |c: char| {
        // After `=`, a `#` starts a colour.
        is_comment = c != '\n' && (is_comment || c == '#' && last != '=' && last != ':');
        last = if c.is_whitespace() && c != '\n' { last } else { c };
        match c {
            _ if is_comment => ' ',
            '−' | '–' => '-',
            '×' | '·' | '∗' => '*',
            '∧' => '^',
            '’' | '′' => '\'',
            '∼' => '~',
            '\u{feff}' | '\u{1a}' => ' ',
            c => c,
        }
    };
    text.replace("\r\n", "\n").replace('\r', "\n").chars().map(plain).collect()
}

/// A statement is a line, with the indented lines after it that start none of their own.
fn statements(text: &[char]) -> impl Iterator<Item = Cursor<'_>> {
    let (mut found, mut start) = (Vec::<Cursor>::new(), 0);
    for line in text.split(|&c| c == '\n') {
        let mut cursor = Cursor { text: &text[..start + line.len()], at: start };
        start += line.len() + 1;
        let goes_on = line.first().is_some_and(|c| c.is_whitespace())
            && heading(&cursor).is_none()
            && arrow(&cursor).is_none();
        match (cursor.peek(), found.last_mut()) {
            (None, _) => {}
            (_, Some(last)) if goes_on => last.text = cursor.text,
            _ => found.push(cursor),
        }
    }
    found.into_iter()
}

/// Where the arrow starts and ends.
fn arrow(cursor: &Cursor) -> Option<(usize, usize)> {
    (cursor.at..cursor.text.len()).find_map(|at| match cursor.text[at..] {
        ['→' | '⟶', ..] => Some((at, at + 1)),
        ['-' | '=', '>', ..] => Some((at, at + 2)),
        _ => None,
    })
}

/// The name before `=` or `:`, and what follows, if this is no rule.
fn heading<'a>(cursor: &Cursor<'a>) -> Option<(String, Cursor<'a>)> {
    let mut rest = cursor.clone();
    let name = rest.name().filter(|_| arrow(cursor).is_none() && (rest.eat("=") || rest.eat(":")))?;
    rest.peek();
    let name = match name.to_lowercase().as_str() {
        "axiom" | "ω" => "axiom".into(),
        "δ" | "angle" => "angle".into(),
        "steps" => "steps".into(),
        _ => name,
    };
    Some((name, rest))
}

fn constant(cursor: &mut Cursor, scope: &mut Scope) -> Result<f64> {
    let start = cursor.clone();
    Some(scope.expr(cursor)?.value(&[], Key::default()))
        .filter(|value| value.is_finite())
        .map_or_else(|| start.fail(super::derive::NOT_A_NUMBER), Ok)
}

fn rule(mut body: Cursor, scope: &mut Scope) -> Result<(char, Rule)> {
    let (from, to) = arrow(&body).unwrap_or_default();
    let (mut head, mut rule) =
        (Cursor { text: &body.text[..from], at: body.at }, Rule { at: body.at, ..Rule::default() });
    // The textbook numbers its rules.
    let mut label = head.clone();
    if label.eat("p") && label.number().is_some() && label.eat(":") {
        head = label;
    }
    let mut own = patterns(&mut head, scope)?;
    if head.eat("<") {
        rule.left = std::mem::replace(&mut own, patterns(&mut head, scope)?);
    }
    let [(symbol, arity)] = own[..] else {
        return head.fail("a rule rewrites one symbol; put its context as in `A < B > C`");
    };
    if head.eat(">") {
        rule.right = patterns(&mut head, scope)?;
    }
    if head.eat(":") && !head.eat("*") {
        rule.condition = Some(scope.expr(&mut head)?);
    }
    head.finish()?;
    body.at = to;
    (rule.arity, rule.successor) = (arity, word(&mut body, scope)?);
    if body.eat(":") || body.peek() == Some('(') {
        rule.chance = Some(scope.expr(&mut body)?);
    }
    body.finish()?;
    Ok((symbol, Rule { cost: scope.terms, ..rule }))
}

fn patterns(cursor: &mut Cursor, scope: &mut Scope) -> Result<Vec<Pattern>> {
    let mut found = Vec::new();
    while let Some(symbol) = cursor.peek().filter(|c| !"<>:".contains(*c)) {
        if "[](),".contains(symbol) {
            return cursor.fail(format_args!("`{symbol}` cannot be rewritten or be a context"));
        }
        cursor.at += 1;
        let names =
            cursor.list(|cursor| cursor.name().map_or_else(|| cursor.fail("a name is missing here"), Ok))?;
        found.extend((symbol != '*').then_some((symbol, names.len())));
        scope.arguments.extend(names);
        if scope.arguments.len() > MAX_ARGUMENTS {
            return cursor.fail(format_args!("a rule may name at most {MAX_ARGUMENTS} values"));
        }
    }
    Ok(found)
}

fn word(cursor: &mut Cursor, scope: &mut Scope) -> Result<Vec<Item>> {
    let (mut items, mut open) = (Vec::new(), Vec::new());
    while let Some(symbol) = cursor.peek().filter(|&c| c != ':' && c != '(') {
        let at = cursor.at;
        match symbol {
            '[' => open.push(cursor.clone()),
            ']' if open.pop().is_none() => return cursor.fail("this `]` closes no `[`"),
            ')' | ',' => return cursor.fail(format_args!("`{symbol}` is not expected here")),
            _ => {}
        }
        cursor.at += 1;
        // A number in brackets that stands apart at the end is the rule's chance.
        let mut ahead = cursor.clone();
        let is_apart = ahead.text.get(ahead.at) != Some(&'(');
        let is_chance = is_apart
            && ahead.eat("(")
            && ahead.number().is_some()
            && ahead.eat(")")
            && ahead.peek().is_none();
        let arguments: Vec<Expr> =
            if is_chance { Vec::new() } else { cursor.list(|cursor| scope.expr(cursor))? };
        if arguments.len() > MAX_ARGUMENTS {
            return cursor.fail(format_args!("a symbol may carry at most {MAX_ARGUMENTS} values"));
        }
        items.push(Item { symbol, arguments, at });
    }
    open.pop().map_or(Ok(items), |unclosed| unclosed.fail("this `[` is never closed"))
}
