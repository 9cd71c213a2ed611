//! Tells a grammar's settings, rules and axiom apart, where books write them alike.

use super::cursor::Cursor;
use super::grammar::Grammar;
use super::statements::{RuleText, Setting, Statement};
use crate::{Error, Result};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

/// Other names for the axiom. In a grammar that has an `axiom` line, they are parameters like any other.
const AXIOM_NAMES: [&str; 4] = ["start", "initiator", "w", "premise"];
/// Lines that only list the symbols.
const ALPHABET_NAMES: [&str; 3] = ["variables", "constants", "alphabet"];

/// A grammar's statements, sorted by what they turned out to be.
#[derive(Default)]
pub struct Sorted<'a> {
    axiom: Option<Cursor<'a>>,
    pub rules: Vec<RuleText<'a>>,
    /// Each `X = …` that is no setting, with why not.
    unsettled: Vec<(RuleText<'a>, Error)>,
    bare: Vec<Cursor<'a>>,
    /// The names that it sets itself.
    pub own: Vec<String>,
    pub reads_age: bool,
}

impl<'a> Sorted<'a> {
    /// Takes `X = …` as a rule if X is a symbol, and a bare word as the axiom if there is no other.
    pub fn settle(&mut self) -> Result<Cursor<'a>> {
        let is_rewritten = |symbol: &char| {
            let rules = self.rules.iter().chain(self.unsettled.iter().map(|(rule, _)| rule));
            rules.map(RuleText::head).any(|head| head.text[head.at..].contains(symbol))
        };
        if let [bare] = &self.bare[..]
            && self.axiom.is_none()
            && symbols_of(bare).iter().any(is_rewritten)
        {
            self.axiom = self.bare.pop();
        }
        if let Some(bare) = self.bare.first() {
            return bare
                .fail("this is neither `name = value` nor a rule; a rule has an arrow, as in `F -> FF`");
        }
        let bodies = self.rules.iter().map(RuleText::body).chain(self.axiom.clone());
        let mut uses: HashMap<char, usize> = HashMap::default();
        for word in bodies.chain(self.unsettled.iter().map(|(rule, _)| rule.body())) {
            symbols_of(&word).into_iter().for_each(|symbol| *uses.entry(symbol).or_default() += 1);
        }
        for (rule, error) in self.unsettled.drain(..) {
            let symbol = rule.head().peek().unwrap_or_default();
            let is_used_elsewhere = uses
                .get(&symbol)
                .is_some_and(|&count| count > usize::from(symbols_of(&rule.body()).contains(&symbol)));
            let starts_as_number = rule.body().number().is_some();
            if starts_as_number && symbol.is_uppercase() || !symbol.is_uppercase() && !is_used_elsewhere {
                return Err(error);
            }
            self.rules.push(rule);
        }
        self.rules.sort_by_key(|rule| rule.whole.at);
        self.axiom.clone().ok_or_else(|| Error::new("there is no axiom; add a line such as `axiom: F`"))
    }
}

impl Grammar {
    /// Defines the parameters, and sets the other statements aside.
    pub(super) fn sort<'a>(
        &mut self,
        statements: Vec<Statement<'a>>,
        settings: &BTreeMap<String, f64>,
    ) -> Result<Sorted<'a>> {
        let names = || {
            let settings = statements
                .iter()
                .filter_map(|own| if let Statement::Setting(setting) = own { Some(setting) } else { None });
            settings.map(|setting| setting.name.to_lowercase())
        };
        let axiom_name =
            ["axiom"].into_iter().chain(AXIOM_NAMES).find(|known| names().any(|name| name == *known));
        let mut sorted = Sorted::default();
        for statement in statements {
            match statement {
                Statement::Rule(rule) => sorted.rules.push(rule),
                Statement::Bare(word) => sorted.bare.push(word),
                Statement::Setting(Setting { name, value, .. })
                    if Some(name.to_lowercase().as_str()) == axiom_name =>
                {
                    if sorted.axiom.replace(value.clone()).is_some() {
                        return value.fail("there is already an axiom");
                    }
                }
                Statement::Setting(Setting { name, value, .. }) if name == "ignore" => {
                    self.ignored.extend(&value.text[value.at..])
                }
                Statement::Setting(Setting { name, value: listed, as_rule }) => {
                    match (self.define(name.clone(), &mut listed.clone(), true, settings), as_rule) {
                        (Ok(reads_age), _) => {
                            sorted.own.push(name);
                            sorted.reads_age |= reads_age;
                        }
                        (Err(_), _) if ALPHABET_NAMES.contains(&name.to_lowercase().as_str()) => {}
                        (Err(_), _) if name.eq_ignore_ascii_case("ignore") => {
                            self.ignored.extend(&listed.text[listed.at..])
                        }
                        (Err(_), _) if name == "draw" => self
                            .drawing
                            .extend(listed.text[listed.at..].iter().filter(|c| c.is_alphanumeric())),
                        (Err(error), Some(rule)) => sorted.unsettled.push((rule, error)),
                        (Err(error), None) => return Err(error),
                    }
                }
            }
        }
        Ok(sorted)
    }
}

/// The signs of a word that are outside its round brackets.
fn symbols_of(word: &Cursor) -> HashSet<char> {
    let mut depth = 0;
    let is_outside = |&sign: &char| {
        depth += i32::from(sign == '(') - i32::from(sign == ')');
        depth == 0 && sign != ')' && !sign.is_whitespace()
    };
    word.text[word.at..].iter().copied().filter(is_outside).collect()
}
