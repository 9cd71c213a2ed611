//! An L-system: deterministic, stochastic, parametric and context-sensitive rules, with brackets.

use super::expr::Expr;
use crate::recipe::Params;
use foldhash::HashMap;

/// The most values that a symbol carries, and that a rule binds.
pub const MAX_ARGUMENTS: usize = 12;

/// A grammar that has been read.
#[derive(Clone, Debug, Default)]
pub struct Grammar {
    /// Its own parameters, and those that every grammar has.
    pub params: Params,
    /// How many times it is rewritten.
    pub steps: usize,
    /// The names that it sets and never uses, which are probably mistyped.
    pub unused: Vec<String>,
    pub(super) axiom: Vec<Item>,
    /// By the symbol that they rewrite, in the order of the text.
    pub(super) rules: HashMap<char, Vec<Rule>>,
    /// The symbols that contexts look past.
    pub(super) ignored: Vec<char>,
    /// The symbols that draw as `F` does.
    pub(super) drawing: Vec<char>,
    /// For saying where a fault is.
    pub(super) text: Vec<char>,
}

/// A symbol to be written.
#[derive(Clone, Debug)]
pub struct Item {
    pub symbol: char,
    pub arguments: Vec<Expr>,
    /// Its place in the text.
    pub at: usize,
}

/// A symbol, and how many values it must have.
pub type Pattern = (char, usize);

/// It binds the values of its left context, its own symbol and its right context, in that order.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    pub left: Vec<Pattern>,
    pub arity: usize,
    pub right: Vec<Pattern>,
    pub condition: Option<Expr>,
    /// Its weight among the rules that fit. With none, the first that fits is taken.
    pub chance: Option<Expr>,
    pub successor: Vec<Item>,
    /// The work of trying it.
    pub cost: usize,
    pub at: usize,
}

impl Grammar {
    /// A grammar with no parameters or contexts, from words whose symbols may carry one number.
    pub(crate) fn plain<W: IntoIterator<Item = (char, Option<f64>)>>(
        axiom: W,
        rules: impl IntoIterator<Item = (char, W)>,
    ) -> Self {
        let item = |(symbol, number): (char, Option<f64>)| Item {
            symbol,
            arguments: number.map(Expr::Number).into_iter().collect(),
            at: 0,
        };
        let rule = |(symbol, word): (char, W)| {
            (symbol, vec![Rule { successor: word.into_iter().map(item).collect(), ..Rule::default() }])
        };
        Self {
            axiom: axiom.into_iter().map(item).collect(),
            rules: rules.into_iter().map(rule).collect(),
            ..Self::default()
        }
    }

    /// The most steps, up to `limit`, after which there are at most `symbols`, by each symbol's longest rule.
    pub(crate) fn most_steps(&self, symbols: f64, limit: usize) -> usize {
        let mut lengths: HashMap<char, f64> = HashMap::default();
        let fits = |_: &usize| {
            let length = |word: &[Item], lengths: &HashMap<char, f64>| {
                word.iter().map(|item| lengths.get(&item.symbol).unwrap_or(&1.0)).sum::<f64>()
            };
            let longest = |rules: &[Rule]| {
                rules.iter().map(|rule| length(&rule.successor, &lengths)).fold(0.0, f64::max)
            };
            lengths = self.rules.iter().map(|(&symbol, rules)| (symbol, longest(rules))).collect();
            length(&self.axiom, &lengths) <= symbols
        };
        (0..limit).take_while(fits).count()
    }
}
