//! From a grammar's text to a [`Grammar`]. `docs/plants.md` has the syntax.

use super::cursor::Cursor;
use super::expr::{Expr, Scope};
use super::grammar::{Grammar, Item, MAX_ARGUMENTS, Pattern, Rule};
use super::sorting::Sorted;
use super::statements::{RuleText, Setting, Statement, plain_characters, statements};
use super::subscripts::Subscripts;
use crate::Result;
use crate::error::bail;
use crate::random::Key;
use crate::recipe::{Domain, Param};
use foldhash::HashMap;
use std::collections::BTreeMap;

const DEFAULTS: &str = include_str!("defaults.txt");
const MAX_CHARACTERS: usize = 100_000;
/// The textbook calls the steps `n`.
const STEP_NAMES: [&str; 3] = ["steps", "iterations", "n"];
/// These mean the steps too, in whatever case, in a grammar that has no other use for them.
const OTHER_STEP_NAMES: [&str; 3] = ["iterations", "n", "generations"];
impl Grammar {
    /// Reads a grammar. `settings` take the place of the values that it gives its parameters.
    pub fn parse(text: &str, settings: &BTreeMap<String, f64>) -> Result<Self> {
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            bail!("a grammar may have at most {MAX_CHARACTERS} characters");
        }
        let text = plain_characters(text)?;
        let mut grammar = Self::default();
        let reads_age = grammar.define_all(DEFAULTS, false, settings)?;
        let built_in = grammar.params.0.len();
        let mut sorted = grammar.sort(statements(&text)?, settings)?;
        let mut axiom = sorted.settle()?;
        let Sorted { rules, own, .. } = sorted;
        let mut reads_age = reads_age || sorted.reads_age;
        let mut subscripts = Subscripts::default();
        rules.iter().for_each(|text| subscripts.learn(without_number(text.head())));
        grammar.drawing.extend(subscripts.symbols());
        if grammar.ignored.contains(&'F') {
            grammar.ignored.extend(subscripts.symbols());
        }
        for text in rules {
            let mut scope = Scope::new(&grammar.params);
            let (symbol, rule) = rule(&text, &mut scope, &subscripts)?;
            reads_age |= scope.reads_age;
            grammar.rules.entry(symbol).or_default().push(rule);
        }
        let mut scope = Scope::new(&grammar.params);
        grammar.axiom = word(&mut axiom, &mut scope, &subscripts)?;
        axiom.finish()?;
        let added = grammar.params.0[built_in..].iter().map(|param| &param.name);
        let mut unused = named_once(&text, added.filter(|name| !STEP_NAMES.contains(&name.as_str())));
        let is_set = |name: &&str| own.iter().any(|own| own == name) || settings.contains_key(*name);
        let steps = STEP_NAMES.into_iter().find(is_set).map(String::from).or_else(|| {
            let place =
                unused.iter().position(|name| OTHER_STEP_NAMES.contains(&name.to_lowercase().as_str()))?;
            Some(unused.remove(place))
        });
        let share = if reads_age || scope.reads_age { 1.0 } else { grammar.params.exact("age") };
        grammar.steps = (grammar.params.exact(steps.as_deref().unwrap_or("steps")) * share)
            .round()
            .clamp(0.0, 3000.0) as usize;
        // As in the textbook, a rule with a context counts before one with none.
        grammar
            .rules
            .values_mut()
            .for_each(|rules| rules.sort_by_key(|rule| rule.left.is_empty() && rule.right.is_empty()));
        Ok(Self { text, unused, ..grammar })
    }

    /// The parameters that `text` declares, for generators that are not grammars.
    pub(crate) fn declared(text: &str, settings: &BTreeMap<String, f64>) -> Result<crate::recipe::Params> {
        let mut grammar = Self::default();
        grammar.define_all(text, true, settings)?;
        Ok(grammar.params)
    }

    /// Reads a text of settings alone. Returns whether any depends on the age.
    fn define_all(&mut self, text: &str, is_own: bool, settings: &BTreeMap<String, f64>) -> Result<bool> {
        let mut reads_age = false;
        for statement in statements(&plain_characters(text)?)? {
            if let Statement::Setting(Setting { name, mut value, .. }) = statement {
                reads_age |= self.define(name, &mut value, is_own, settings)?;
            }
        }
        Ok(reads_age)
    }

    /// Reads a parameter's value and domain. Returns whether that depends on the age.
    pub(super) fn define(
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
            _ = ["°", "degrees", "deg"].into_iter().any(|unit| cursor.eat(unit));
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

/// Those of `names` that stand in the text only where they are set.
fn named_once<'a>(text: &[char], names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    for word in text.split(|&c| !c.is_alphanumeric() && c != '_') {
        // In `2x`, the name starts after the number.
        *counts.entry(word.iter().skip_while(|c| c.is_ascii_digit()).collect()).or_default() += 1;
    }
    names.filter(|&name| counts.get(name) == Some(&1)).cloned().collect()
}

fn constant(cursor: &mut Cursor, scope: &mut Scope) -> Result<f64> {
    let start = cursor.clone();
    Some(scope.expr(cursor)?.value(&[], Key::default()))
        .filter(|value| value.is_finite())
        .map_or_else(|| start.fail(super::derive::NOT_A_NUMBER), Ok)
}

/// Takes off the `p1 :` with which the textbook numbers its rules.
fn without_number(head: Cursor) -> Cursor {
    let mut label = head.clone();
    let is_numbered = (label.eat("p") || label.eat("P")) && label.number().is_some() && label.eat(":");
    if is_numbered { label } else { head }
}

fn rule(text: &RuleText, scope: &mut Scope, subscripts: &Subscripts) -> Result<(char, Rule)> {
    let mut head = without_number(text.head());
    let mut body = text.body();
    let mut rule = Rule { at: text.head().at, ..Rule::default() };
    // A lone rule is `p : F → FF`. That cannot be a condition on `p` unless a parameter is called `F`.
    let mut label = head.clone();
    if label.eat("p") && label.eat(":") && label.clone().name().is_some_and(|name| scope.is_unknown(&name)) {
        head = label;
    }
    // The textbook prints a rule's chance over its arrow, which gets typed on either side of that.
    let chance = chance_before_arrow(&mut head).or_else(|| chance_after_arrow(&mut body));
    rule.chance = chance.map(Expr::Number);
    let mut own = patterns(&mut head, scope, subscripts)?;
    if head.eat("<") {
        rule.left = std::mem::replace(&mut own, patterns(&mut head, scope, subscripts)?);
    }
    let [(symbol, arity)] = own[..] else {
        return head
            .fail("a rule rewrites one symbol, which is one character; put its context as in `A < B > C`");
    };
    if head.eat(">") {
        rule.right = patterns(&mut head, scope, subscripts)?;
    }
    if head.eat(":") && !head.eat("*") {
        rule.condition = Some(scope.expr(&mut head)?);
    }
    head.finish()?;
    (rule.arity, rule.successor) = (arity, word(&mut body, scope, subscripts)?);
    if body.eat(":") || body.peek() == Some('(') {
        rule.chance = Some(scope.expr(&mut body)?);
    }
    body.finish()?;
    Ok((symbol, Rule { cost: scope.terms, ..rule }))
}

/// Takes the `.33` off `F .33→`.
fn chance_before_arrow(head: &mut Cursor) -> Option<f64> {
    let is_in_number = |c: &char| c.is_ascii_digit() || *c == '.' || c.is_whitespace();
    let start = head.at + head.text[head.at..].iter().rposition(|c| !is_in_number(c))? + 1;
    let has_condition = head.text[head.at..].contains(&':');
    let mut rest = Cursor { at: start, ..head.clone() };
    let is_fraction = !has_condition && head.text[start..].contains(&'.');
    let chance = rest.number().filter(|_| is_fraction && rest.peek().is_none())?;
    head.text = &head.text[..start];
    Some(chance)
}

/// Takes the `(.33)` off `→(.33) F[+F]`.
fn chance_after_arrow(body: &mut Cursor) -> Option<f64> {
    let mut rest = body.clone();
    let chance = rest.eat("(").then(|| rest.number())?.filter(|_| rest.eat(")"))?;
    *body = rest;
    Some(chance)
}

fn patterns(cursor: &mut Cursor, scope: &mut Scope, subscripts: &Subscripts) -> Result<Vec<Pattern>> {
    let mut found = Vec::new();
    while let Some(symbol) = cursor.peek().filter(|c| !"<>:".contains(*c)) {
        if "[](),".contains(symbol) {
            return cursor.fail(format_args!("`{symbol}` cannot be rewritten or be a context"));
        }
        let symbol = subscripts.take(symbol, cursor);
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

fn word(cursor: &mut Cursor, scope: &mut Scope, subscripts: &Subscripts) -> Result<Vec<Item>> {
    let (mut items, mut open) = (Vec::new(), Vec::new());
    while let Some(symbol) = cursor.peek().filter(|&c| c != ':' && c != '(') {
        let at = cursor.at;
        match symbol {
            '[' => open.push(cursor.clone()),
            ']' if open.pop().is_none() => return cursor.fail("this `]` closes no `[`"),
            ')' | ',' => return cursor.fail(format_args!("`{symbol}` is not expected here")),
            _ => {}
        }
        let symbol = subscripts.take(symbol, cursor);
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
