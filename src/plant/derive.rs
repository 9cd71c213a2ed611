//! Rewriting. Each symbol's random numbers are keyed on its path from the axiom.
//!
//! Without contexts a symbol is followed through all steps at once, so nothing is copied twice.

use super::cursor::blame;
use super::grammar::{Grammar, Item, MAX_ARGUMENTS, Pattern, Rule};
use crate::Result;
use crate::error::bail;
use crate::random::Key;

/// The longest word.
pub const MAX_SYMBOLS: usize = 4_000_000;
/// The most symbols written and terms worked out, over all steps.
const MAX_WORK: usize = 40_000_000;
const NONE: u32 = u32::MAX;

pub const NOT_A_NUMBER: &str = "this divides by zero, or in some other way gives no finite number";

/// Symbols with their values.
#[derive(Clone, Debug, Default)]
pub struct Word {
    modules: Vec<Module>,
    values: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Module {
    symbol: char,
    /// Where its values end; they start where the last symbol's do.
    end: u32,
    key: Key,
}

impl Word {
    /// Each symbol with its values.
    pub fn symbols(&self) -> impl Iterator<Item = (char, &[f64])> {
        self.keyed().map(|(symbol, values, _)| (symbol, values))
    }

    pub(crate) fn keyed(&self) -> impl Iterator<Item = (char, &[f64], Key)> {
        self.modules.iter().enumerate().map(|(at, module)| (module.symbol, self.values_of(at), module.key))
    }

    fn values_of(&self, at: usize) -> &[f64] {
        &self.values[at.checked_sub(1).map_or(0, |before| self.modules[before].end as usize)
            ..self.modules[at].end as usize]
    }

    /// For each symbol, the nearest that counts as its context, leftward or rightward.
    fn neighbours(&self, ignored: &[char], leftward: bool) -> Vec<u32> {
        let (mut found, mut nearest, mut outer) = (vec![NONE; self.modules.len()], NONE, Vec::new());
        for nth in 0..found.len() {
            let at = if leftward { nth } else { found.len() - 1 - nth };
            found[at] = nearest;
            match (self.modules[at].symbol, leftward) {
                ('[', true) => outer.push(nearest),
                (']', false) => outer.push(std::mem::replace(&mut nearest, NONE)),
                ('[' | ']', _) => nearest = outer.pop().unwrap_or(NONE),
                (symbol, _) if !ignored.contains(&symbol) => nearest = at as u32,
                _ => {}
            }
        }
        found
    }
}

impl std::fmt::Display for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.symbols().try_for_each(|(symbol, values)| match values {
            [] => write!(f, "{symbol}"),
            _ => write!(f, "{symbol}({})", values.iter().map(f64::to_string).collect::<Vec<_>>().join(",")),
        })
    }
}

impl Grammar {
    /// The word after [`Self::steps`] steps.
    pub fn derive(&self, seed: u32) -> Result<Word> {
        let has_contexts =
            self.rules.values().flatten().any(|rule| !rule.left.is_empty() || !rule.right.is_empty());
        let mut rewriter = Rewriter {
            grammar: self,
            written: Word::default(),
            open: Vec::new(),
            work: 0,
            before: Word::default(),
            neighbours: Default::default(),
            at: 0,
        };
        let (key, steps) = (Key(seed.into()).child(0), if has_contexts { 0 } else { self.steps });
        rewriter.open.push(Successor { items: &self.axiom, done: 0, bound: Bound::default(), key, steps });
        rewriter.write_open()?;
        let mut ignored = self.ignored.clone();
        ignored.sort_unstable();
        ignored.dedup();
        for _ in (0..self.steps).filter(|_| has_contexts) {
            rewriter.before = std::mem::take(&mut rewriter.written);
            rewriter.neighbours =
                [true, false].map(|leftward| rewriter.before.neighbours(&ignored, leftward));
            rewriter.work += (2 + ignored.len() / 8) * rewriter.before.modules.len();
            let mut values = Vec::new();
            for at in 0..rewriter.before.modules.len() {
                let Module { symbol, key, .. } = rewriter.before.modules[at];
                rewriter.before.values_of(at).clone_into(&mut values);
                rewriter.at = at;
                rewriter.rewrite(symbol, &values, key, 1)?;
                rewriter.write_open()?;
            }
        }
        Ok(rewriter.written)
    }
}

struct Rewriter<'a> {
    grammar: &'a Grammar,
    written: Word,
    /// One for each step that is under way. Calls nested so deep would overflow a thread's stack.
    open: Vec<Successor<'a>>,
    work: usize,
    /// With contexts: the last step's word, its neighbours to each side, and the place in it.
    before: Word,
    neighbours: [Vec<u32>; 2],
    at: usize,
}

type Bound = [f64; MAX_ARGUMENTS];

/// A rule's right side while it is being written.
struct Successor<'a> {
    items: &'a [Item],
    done: usize,
    bound: Bound,
    key: Key,
    /// The steps that are left for its symbols.
    steps: usize,
}

impl<'a> Rewriter<'a> {
    fn write_open(&mut self) -> Result<()> {
        let mut values = Bound::default();
        while let Some(last) = self.open.len().checked_sub(1) {
            let Successor { items, done, ref bound, key, steps } = self.open[last];
            let Some(item) = items.get(done) else {
                self.open.truncate(last);
                continue;
            };
            for (value, argument) in values.iter_mut().zip(&item.arguments) {
                *value = self.checked(argument.value(bound, key), item.at)?;
            }
            self.open[last].done += 1;
            self.rewrite(item.symbol, &values[..item.arguments.len()], key.child(done as u64), steps)?;
        }
        Ok(())
    }

    #[inline]
    fn rewrite(&mut self, symbol: char, values: &[f64], key: Key, steps: usize) -> Result<()> {
        self.work += 1;
        if self.work > MAX_WORK || self.written.modules.len() >= MAX_SYMBOLS {
            return self.refuse();
        }
        if let Some(rules) = self.grammar.rules.get(&symbol).filter(|_| steps > 0) {
            let mut bound = Bound::default();
            if let Some(rule) = self.choose(rules, values, key, &mut bound)? {
                self.open.push(Successor { items: &rule.successor, done: 0, bound, key, steps: steps - 1 });
                return Ok(());
            }
        }
        values.iter().for_each(|&value| self.written.values.push(value));
        self.written.modules.push(Module { symbol, end: self.written.values.len() as u32, key });
        Ok(())
    }

    /// The rule that applies, with its values in `bound`.
    fn choose(
        &mut self,
        rules: &'a [Rule],
        values: &[f64],
        key: Key,
        bound: &mut Bound,
    ) -> Result<Option<&'a Rule>> {
        let (mut chosen, mut total, mut trial) = (None, 0.0, Bound::default());
        for (rule, nth) in rules.iter().zip(0..) {
            self.work += 1 + rule.cost + rule.left.len() + rule.right.len();
            if rule.arity != values.len() || !self.bind(rule, values, &mut trial) {
                continue;
            }
            let value = |expr: &super::expr::Expr| self.checked(expr.value(&trial, key), rule.at);
            if rule.condition.as_ref().map(value).transpose()? == Some(0.0) {
                continue;
            }
            let Some(weight) = rule.chance.as_ref().map(value).transpose()? else {
                if chosen.is_none() {
                    (chosen, *bound) = (Some(rule), trial);
                }
                break;
            };
            // Each in turn takes over with its share of the weight so far, which comes out fair.
            total += weight.max(0.0);
            if f64::from(key.unit(u64::MAX / 2 + nth)) * total < weight {
                (chosen, *bound) = (Some(rule), trial);
            }
        }
        Ok(chosen)
    }

    /// Whether the rule's contexts fit.
    fn bind(&self, rule: &Rule, values: &[f64], bound: &mut Bound) -> bool {
        let before: usize = rule.left.iter().map(|pattern| pattern.1).sum();
        bound[before..before + values.len()].copy_from_slice(values);
        let mut fits = |side: usize, patterns: &mut dyn Iterator<Item = &Pattern>, mut slot: usize| {
            let mut at = self.at;
            for &(symbol, arity) in patterns {
                at = self.neighbours[side][at] as usize;
                if at == NONE as usize
                    || (self.before.modules[at].symbol, self.before.values_of(at).len()) != (symbol, arity)
                {
                    return false;
                }
                slot = if side == 0 { slot - arity } else { slot + arity };
                bound[slot - side * arity..][..arity].copy_from_slice(self.before.values_of(at));
            }
            true
        };
        (rule.left.is_empty() || fits(0, &mut rule.left.iter().rev(), before))
            && (rule.right.is_empty() || fits(1, &mut rule.right.iter(), before + values.len()))
    }

    #[inline]
    fn checked(&self, value: f64, at: usize) -> Result<f64> {
        if value.is_finite() { Ok(value) } else { Err(blame(&self.grammar.text, at, NOT_A_NUMBER)) }
    }

    #[cold]
    fn refuse(&self) -> Result<()> {
        let steps = self.grammar.steps;
        if self.work > MAX_WORK {
            bail!(
                "in {steps} steps the grammar takes over {MAX_WORK} operations, which is the limit; take fewer steps"
            );
        }
        bail!(
            "in {steps} steps the grammar grows past {MAX_SYMBOLS} symbols, which is the limit; take fewer steps"
        )
    }
}
