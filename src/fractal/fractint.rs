//! Fractint's `.l` and `.ifs` files: their entries, and the turtle of the first.

use super::kinds::{FRACTINT, FRACTINT_IFS};
use crate::error::bail;
use crate::plant::{self, Grammar, Pen, Surfaces};
use crate::recipe::{Params, Recipe, color_of};
use crate::rig::Rig;
use crate::{Error, Result};
use glam::DVec2;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

/// With no level given, the deepest is taken that has at most this many symbols.
const PLEASANT_SYMBOLS: f64 = 12_000.0;
const MOST_SYMBOLS: f64 = 1_500_000.0;
/// Fractint's sixteen colours, made to show on a pale ground.
const PALETTE: [u32; 16] = [
    0x606060, 0x2038b8, 0x209030, 0x1898a0, 0xb82820, 0xa028a0, 0xa85818, 0x808080, 0x505050, 0x5068f0,
    0x48b848, 0x38b8c8, 0xf05048, 0xe050d8, 0xd8b020, 0x284870,
];

/// One named system of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its name.
    pub name: String,
    /// The line on which it starts, counted from 1.
    pub line: usize,
    /// What draws it.
    pub recipe: Recipe,
}

/// The entries in the text of an `.ifs` file if `is_ifs`, and else of an `.l` file.
pub fn entries(text: &str, is_ifs: bool) -> Vec<Entry> {
    let (mut entries, mut open) = (Vec::new(), None::<Entry>);
    for (line, number) in
        text.split('\u{1a}').next().unwrap_or_default().replace("\r\n", "\n").split(['\r', '\n']).zip(1..)
    {
        let mut rest = line.split(';').next().unwrap_or_default();
        if let Some((head, body)) = rest.split_once('{').filter(|_| open.is_none()) {
            let is_solid = head.to_lowercase().contains("(3d)");
            let name =
                head.split(['(', ' ', '\t']).find(|word| !word.is_empty()).unwrap_or_default().to_owned();
            let (kind, text) = (
                if is_ifs { FRACTINT_IFS.name } else { FRACTINT.name }.into(),
                if is_solid { "(3D) " } else { "" }.into(),
            );
            (open, rest) = (
                Some(Entry {
                    name,
                    line: number,
                    recipe: Recipe { kind, text, seed: 1, ..Recipe::default() },
                }),
                body,
            );
        }
        if let Some(entry) = &mut open {
            entry.recipe.text.extend([rest.split('}').next().unwrap_or_default().trim(), "\n"]);
        }
        // Blocks with no name, or called comment, hold prose.
        entries.extend(
            open.take_if(|_| rest.contains('}'))
                .filter(|entry| !entry.name.is_empty() && !entry.name.eq_ignore_ascii_case("comment")),
        );
    }
    entries.extend(open.filter(|entry| !entry.name.is_empty()));
    entries
}

type Token = (char, Option<f64>);

pub(super) struct System {
    grammar: Grammar,
    /// How many turns make a circle.
    divisions: f64,
    pub params: Params,
}

impl System {
    pub fn parse(recipe: &Recipe) -> Result<Self> {
        let (mut divisions, mut axiom, mut rules) = (None, None, BTreeMap::<char, Vec<Token>>::new());
        for (line, number) in recipe.text.lines().zip(1..) {
            let line: String =
                line.split(';').next().unwrap_or_default().to_uppercase().split_whitespace().collect();
            let mut read = || {
                match (line.strip_prefix("ANGLE"), line.strip_prefix("AXIOM"), line.chars().next()) {
                    (Some(number), ..) => {
                        divisions = Some(
                            number
                                .trim_start_matches('=')
                                .parse::<f64>()
                                .map_err(|_| Error::new("Angle needs a number"))?,
                        )
                    }
                    (_, Some(word), _) => axiom = Some(tokens(word.trim_start_matches('='))),
                    (.., Some(symbol)) => match line[symbol.len_utf8()..].strip_prefix('=') {
                        Some(word) => rules.entry(symbol).or_default().extend(tokens(word)),
                        None => bail!("{line:?} is not an angle, an axiom or a rule for one symbol"),
                    },
                    _ => {}
                }
                Ok(())
            };
            read().map_err(|error| error.at(format_args!("line {number} of the entry")))?;
        }
        let Some(axiom) = axiom else { bail!("it has no Axiom") };
        let mut grammar = Grammar::plain(axiom, rules);
        let [level, most] = [(PLEASANT_SYMBOLS, 12), (MOST_SYMBOLS, 100)]
            .map(|(symbols, steps)| grammar.most_steps(symbols, steps));
        let header = format!(
            "axiom: F\nlevel = {} in 0..{most}\nwood = lines\nthickness = 0.0016\nfit = 2\npipe = 0\nleaf = none\nshade = 0\nbark_color = #ffffff\ntriangles = 20000000",
            level.max(1).min(most)
        );
        let params = Grammar::parse(&header, &recipe.settings)?.params;
        grammar.steps = params.exact("level") as usize;
        Ok(Self {
            grammar,
            divisions: divisions
                .filter(|divisions| *divisions >= 1.0 && divisions.is_finite())
                .unwrap_or(1.0),
            params,
        })
    }

    pub fn build(&self) -> Result<Rig> {
        #[derive(Clone, Copy)]
        struct Turtle {
            position: DVec2,
            /// In radians: the one that turns by steps, and the one that turns by degrees.
            headings: [f64; 2],
            hand: f64,
            step: f64,
            color: i64,
        }
        let mut turtle =
            Turtle { position: DVec2::ZERO, headings: [0.0; 2], hand: 1.0, step: 1.0, color: 15 };
        let (mut pen, mut saved, unit) = (Pen::default(), Vec::new(), TAU / self.divisions);
        let mut lines = Vec::new();
        let word = self.grammar.derive(0)?;
        for (symbol, values, key) in word.keyed() {
            let (number, from) = (values.first().copied(), turtle.position);
            match symbol {
                'F' | 'G' | 'D' | 'M' => {
                    turtle.position +=
                        DVec2::from_angle(turtle.headings[usize::from(matches!(symbol, 'D' | 'M'))])
                            * turtle.step
                }
                '+' => turtle.headings[0] += turtle.hand * unit,
                '-' => turtle.headings[0] -= turtle.hand * unit,
                '|' => turtle.headings[0] += (self.divisions / 2.0).floor() * unit,
                '\\' => turtle.headings[1] += turtle.hand * number.unwrap_or(0.0).to_radians(),
                '/' => turtle.headings[1] -= turtle.hand * number.unwrap_or(0.0).to_radians(),
                '!' => turtle.hand = -turtle.hand,
                '@' => turtle.step *= number.unwrap_or(1.0),
                'C' => turtle.color = number.map_or(turtle.color, |color| color as i64 % 16),
                '<' => turtle.color += number.unwrap_or(1.0) as i64 % 16,
                '>' => turtle.color -= number.unwrap_or(1.0) as i64 % 16,
                '[' => saved.push(turtle),
                ']' => turtle = saved.pop().unwrap_or(turtle),
                _ => {}
            }
            if "FDGM[]".contains(symbol) {
                lines.push((symbol, key, from, turtle.position, turtle.color));
            }
        }
        // Steps may shrink or grow without bound, so the drawing is scaled before it is put in floats.
        let size = lines.iter().map(|line| line.3.abs().max_element()).fold(0.0, f64::max);
        if !size.is_finite() {
            bail!("its steps grow beyond the range of numbers");
        }
        for (symbol, key, from, to, color) in lines {
            let [from, to] =
                [from, to].map(|point| (point / size.max(f64::MIN_POSITIVE)).as_vec2().extend(0.0));
            match symbol {
                'F' | 'D' => pen.line(from, to, 1.0, color_of(PALETTE[color.rem_euclid(16) as usize]))?,
                '[' => pen.push(key)?,
                ']' => pen.pop(),
                _ => pen.lift(),
            }
        }
        Ok(plant::build(pen.finish(&self.params)?, Surfaces::new(&self.params), &self.params)?.rig)
    }
}

/// Numbers go with their commands before any rewriting, so that a rule for a digit or for `Q` leaves them alone.
fn tokens(mut word: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(symbol) = word.chars().next() {
        word = &word[symbol.len_utf8()..];
        let digits = if symbol == '@' { word.trim_start_matches(['I', 'Q']) } else { word };
        let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number =
            digits[..digits.len() - rest.len()].parse::<f64>().ok().filter(|_| "@\\/C<>".contains(symbol));
        let prefixes = word[..word.len() - digits.len()].chars();
        tokens.push((
            symbol,
            number.map(|number| {
                prefixes
                    .fold(number, |number, prefix| if prefix == 'I' { number.recip() } else { number.sqrt() })
            }),
        ));
        word = if number.is_some() { rest } else { word };
    }
    tokens
}

#[test]
fn numbers_are_digits_and_dots_with_prefixes_in_either_order() {
    assert_eq!(tokens("C10E-E"), [('C', Some(10.0)), ('E', None), ('-', None), ('E', None)]);
    assert_eq!(
        tokens("@IQ4@QI4\\22.5F2"),
        [('@', Some(0.5)), ('@', Some(0.5)), ('\\', Some(22.5)), ('F', None), ('2', None)]
    );
}
