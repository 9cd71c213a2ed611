//! A grammar's arithmetic. Constants are folded as it is read; a fault is NaN, which spreads.

use super::cursor::Cursor;
use crate::Result;
use crate::random::Key;
use crate::recipe::Params;

/// The most terms in one expression. It bounds the depth of the recursion too.
const MAX_TERMS: usize = 200;

type Binary = fn(f64, f64) -> f64;

#[derive(Clone, Debug)]
pub enum Expr {
    Number(f64),
    Argument(usize),
    Apply(Binary, Box<[Expr; 2]>),
    /// From 0 to 1. The number tells it from others in its rule.
    Random(u64),
    /// Only the side that is taken is worked out.
    If(Box<[Expr; 3]>),
}

/// From the loosest to the tightest. Of two that start alike, the longer comes first.
const OPERATORS: [&[(&str, Binary)]; 5] = [
    &[("||", |a, b| f64::from(a != 0.0 || b != 0.0)), ("|", |a, b| f64::from(a != 0.0 || b != 0.0))],
    &[("&&", |a, b| f64::from(a != 0.0 && b != 0.0)), ("&", |a, b| f64::from(a != 0.0 && b != 0.0))],
    &[
        ("<=", |a, b| f64::from(a <= b)),
        ("≤", |a, b| f64::from(a <= b)),
        (">=", |a, b| f64::from(a >= b)),
        ("≥", |a, b| f64::from(a >= b)),
        ("!=", |a, b| f64::from(a != b)),
        ("≠", |a, b| f64::from(a != b)),
        ("==", |a, b| f64::from(a == b)),
        ("=", |a, b| f64::from(a == b)),
        ("<", |a, b| f64::from(a < b)),
        (">", |a, b| f64::from(a > b)),
    ],
    &[("+", |a, b| a + b), ("-", |a, b| a - b)],
    &[("*", |a, b| a * b), ("/", |a, b| if b == 0.0 { f64::NAN } else { a / b }), ("%", f64::rem_euclid)],
];

/// Each with the number of its arguments. The last three are crowns: a limb's length by its height from 0 to 1.
const FUNCTIONS: [(&str, usize, Binary); 15] = [
    ("sin", 1, |a, _| a.to_radians().sin()),
    ("cos", 1, |a, _| a.to_radians().cos()),
    ("tan", 1, |a, _| a.to_radians().tan()),
    ("sqrt", 1, |a, _| a.sqrt()),
    ("abs", 1, |a, _| a.abs()),
    ("floor", 1, |a, _| a.floor()),
    ("round", 1, |a, _| a.round()),
    ("exp", 1, |a, _| a.exp()),
    ("log", 1, |a, _| a.ln()),
    ("min", 2, f64::min),
    ("max", 2, f64::max),
    ("pow", 2, f64::powf),
    ("sphere", 1, |t, _| 0.25 + 1.5 * (t * (1.0 - t)).max(0.0).sqrt()),
    ("cone", 1, |t, _| 1.0 - 0.94 * t.clamp(0.0, 1.0)),
    ("flame", 1, |t, _| 0.2 + 0.8 * (std::f64::consts::PI * t.clamp(0.0, 1.0).powf(0.55)).sin()),
];

impl Expr {
    #[inline]
    pub fn value(&self, arguments: &[f64], key: Key) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Argument(nth) => arguments[*nth],
            _ => self.worked_out(arguments, key),
        }
    }

    fn worked_out(&self, arguments: &[f64], key: Key) -> f64 {
        match self {
            Self::Apply(apply, sides) => {
                match [sides[0].value(arguments, key), sides[1].value(arguments, key)] {
                    [a, b] if a.is_nan() || b.is_nan() => f64::NAN,
                    [a, b] => apply(a, b),
                }
            }
            Self::Random(site) => key.unit(*site).into(),
            Self::If(parts) => match parts[0].value(arguments, key) {
                test if test.is_nan() => test,
                test => parts[if test != 0.0 { 1 } else { 2 }].value(arguments, key),
            },
            _ => self.value(arguments, key),
        }
    }

    fn apply(apply: Binary, a: Self, b: Self) -> Self {
        let is_constant = matches!((&a, &b), (Self::Number(_), Self::Number(_)));
        let applied = Self::Apply(apply, Box::new([a, b]));
        if is_constant { Self::Number(applied.value(&[], Key::default())) } else { applied }
    }
}

/// What names mean in one statement.
pub struct Scope<'a> {
    constants: &'a Params,
    pub arguments: Vec<String>,
    /// The terms read so far in the statement, which measure the work of applying it.
    pub terms: usize,
    pub reads_age: bool,
    first_term: usize,
}

impl<'a> Scope<'a> {
    pub fn new(constants: &'a Params) -> Self {
        Self { constants, arguments: Vec::new(), terms: 0, reads_age: false, first_term: 0 }
    }

    /// Whether a name is neither a parameter nor a function.
    pub fn is_unknown(&self, name: &str) -> bool {
        let functions = FUNCTIONS.iter().map(|function| function.0);
        self.constants.find(name).is_none()
            && !functions.chain(["if", "rand"]).any(|function| function == name)
    }

    pub fn expr(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        self.first_term = self.terms;
        self.level(cursor, 0)
    }

    fn level(&mut self, cursor: &mut Cursor, level: usize) -> Result<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.factor(cursor) };
        let mut left = self.level(cursor, level + 1)?;
        while let Some(&(_, apply)) = operators.iter().find(|operator| cursor.eat(operator.0)) {
            left = Expr::apply(apply, left, self.level(cursor, level + 1)?);
        }
        Ok(left)
    }

    fn factor(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        self.terms += 1;
        if self.terms - self.first_term > MAX_TERMS {
            return cursor.fail(format_args!("an expression may have at most {MAX_TERMS} terms"));
        }
        let signs: [(&str, Binary); 3] =
            [("-", |_, b| -b), ("+", |_, b| b), ("!", |_, b| f64::from(b == 0.0))];
        if let Some(&(_, apply)) = signs.iter().find(|sign| cursor.eat(sign.0)) {
            return Ok(Expr::apply(apply, Expr::Number(0.0), self.factor(cursor)?));
        }
        let base = if let Some(number) = cursor.number() {
            // The textbook writes 2x.
            if cursor.text.get(cursor.at).is_some_and(|&c| c.is_alphabetic() || c == '(') {
                return Ok(Expr::apply(|a, b| a * b, Expr::Number(number), self.factor(cursor)?));
            }
            Expr::Number(number)
        } else if cursor.eat("(") {
            let inner = self.level(cursor, 0)?;
            cursor.expect(")").map(|()| inner)?
        } else {
            self.named(cursor)?
        };
        if cursor.eat("^") { Ok(Expr::apply(f64::powf, base, self.factor(cursor)?)) } else { Ok(base) }
    }

    fn named(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        let start = cursor.clone();
        let Some(name) = cursor.name() else { return cursor.fail("a number, a name or `(` is missing here") };
        if cursor.peek() != Some('(') {
            self.reads_age |= name == "age";
            let argument = self.arguments.iter().position(|argument| *argument == name).map(Expr::Argument);
            let known = argument.or_else(|| Some(Expr::Number(self.constants.find(&name)?.value)));
            return known.map_or_else(
                || start.fail(format_args!("`{name}` is not defined; give it a value, as in `{name} = 1`")),
                Ok,
            );
        }
        let site = 1000 + self.terms as u64;
        let given = cursor.list(|cursor| self.level(cursor, 0))?;
        match (name.as_str(), &given[..], FUNCTIONS.iter().find(|function| function.0 == name)) {
            ("if", [test, then, otherwise], _) => {
                Ok(Expr::If(Box::new([test.clone(), then.clone(), otherwise.clone()])))
            }
            ("rand", [low, high], _) => {
                // The bound is written out twice, so it counts twice.
                self.terms += self.terms - (site as usize - 1000);
                let span = Expr::apply(|a, b| a - b, high.clone(), low.clone());
                Ok(Expr::apply(
                    |a, b| a + b,
                    low.clone(),
                    Expr::apply(|a, b| a * b, span, Expr::Random(site)),
                ))
            }
            (_, [a], Some(&(_, 1, apply))) => Ok(Expr::apply(apply, a.clone(), Expr::Number(0.0))),
            (_, [a, b], Some(&(_, 2, apply))) => Ok(Expr::apply(apply, a.clone(), b.clone())),
            (_, _, None) if name != "if" && name != "rand" => {
                start.fail(format_args!("there is no function `{name}`"))
            }
            _ => start.fail(format_args!("`{name}` does not take {} values", given.len())),
        }
    }
}
