//! Arithmetic and comparisons. Literals are exact; with a constant they wrap or round as its type does.

use std::cmp::Ordering;

use super::{Entry, MANY, count, truth};
use crate::rule::datum::wrapped;
use crate::rule::{Datum, Scope};

pub(super) const TABLE: &[Entry] = &[
    ("=", 2..=MANY, |_, all| truth(all.windows(2).all(|pair| pair[0].equals(&pair[1])))),
    ("!=", 2..=2, |_, pair| differ(&pair[0], &pair[1]).map(Datum::Bool)),
    ("not", 1..=1, |_, x| truth(!x[0].is_true())),
    ("<", 2..=MANY, |_, all| ordered(all, Ordering::is_lt)),
    ("<=", 2..=MANY, |_, all| ordered(all, Ordering::is_le)),
    (">", 2..=MANY, |_, all| ordered(all, Ordering::is_gt)),
    (">=", 2..=MANY, |_, all| ordered(all, Ordering::is_ge)),
    ("+", 1..=MANY, |scope, all| fold(scope, all, ADD)),
    ("*", 1..=MANY, |scope, all| fold(scope, all, MULTIPLY)),
    ("-", 1..=MANY, |scope, all| {
        if let [x] = all { apply(scope, x, &Datum::Int(-1), MULTIPLY) } else { fold(scope, all, SUBTRACT) }
    }),
    ("/", 2..=2, |scope, all| fold(scope, all, Operator { real: |a, b| Some(a / b), ..exact(i128::checked_div) })),
    ("rem", 2..=2, |scope, all| fold(scope, all, exact(i128::checked_rem))),
    ("min", 1..=MANY, |scope, all| {
        fold(scope, all, Operator { real: |a, b| Some(a.min(b)), ..exact(|a, b| Some(a.min(b))) })
    }),
    ("max", 1..=MANY, |scope, all| {
        fold(scope, all, Operator { real: |a, b| Some(a.max(b)), ..exact(|a, b| Some(a.max(b))) })
    }),
    ("sum", 1..=1, |scope, list| list[0].as_list()?.iter().try_fold(Datum::Int(0), |a, b| apply(scope, &a, b, ADD))),
    ("product", 1..=1, |scope, list| {
        list[0].as_list()?.iter().try_fold(Datum::Int(1), |a, b| apply(scope, &a, b, MULTIPLY))
    }),
    ("bit-and", 2..=MANY, |scope, all| fold(scope, all, exact(|a, b| Some(a & b)))),
    ("bit-or", 2..=MANY, |scope, all| fold(scope, all, exact(|a, b| Some(a | b)))),
    ("bit-xor", 2..=MANY, |scope, all| fold(scope, all, exact(|a, b| Some(a ^ b)))),
    ("bit-not", 1..=1, |scope, x| apply(scope, &x[0], &Datum::Int(-1), exact(|a, b| Some(a ^ b)))),
    ("shl", 2..=2, |scope, x| shift(scope, &x[0], x[0].as_int()?, &x[1], |value, by| value << by)),
    ("shr", 2..=2, |scope, x| shift(scope, &x[0], x[0].as_int()?, &x[1], |value, by| value >> by)),
    ("shr-unsigned", 2..=2, |scope, x| shift(scope, &x[0], unsigned(scope, &x[0])?, &x[1], |value, by| value >> by)),
    ("signed", 1..=1, |scope, x| count(wrapped(x[0].as_int()?, width(scope, &x[0]), false))),
    ("unsigned", 1..=1, |scope, x| count(unsigned(scope, &x[0])?)),
    ("cast", 2..=2, cast),
    ("power-of-two?", 1..=1, |scope, x| truth(unsigned(scope, &x[0]).is_some_and(|bits| bits.count_ones() == 1))),
    ("log2", 1..=1, |scope, x| count(unsigned(scope, &x[0])?.checked_ilog2()?)),
    ("sqrt", 1..=1, |scope, x| {
        apply(scope, &x[0], &Datum::Real(0.0), Operator { real: |a, _| Some(a.sqrt()), ..exact(|_, _| None) })
    }),
    ("finite?", 1..=1, |_, x| truth(x[0].as_real()?.is_finite())),
    ("normal?", 1..=1, |_, x| truth(matches!(x[0], Datum::Float(value, kind) if kind.is_normal(value)))),
    ("exact-reciprocal?", 1..=1, exact_reciprocal),
];

#[derive(Clone, Copy)]
struct Operator {
    exact: fn(i128, i128) -> Option<i128>,
    /// For constants, where `exact` overflows.
    wrapping: fn(i128, i128) -> Option<i128>,
    real: fn(f64, f64) -> Option<f64>,
}

const fn exact(exact: fn(i128, i128) -> Option<i128>) -> Operator {
    Operator { exact, wrapping: exact, real: |_, _| None }
}

const ADD: Operator =
    Operator { exact: i128::checked_add, wrapping: |a, b| Some(a.wrapping_add(b)), real: |a, b| Some(a + b) };
const SUBTRACT: Operator =
    Operator { exact: i128::checked_sub, wrapping: |a, b| Some(a.wrapping_sub(b)), real: |a, b| Some(a - b) };
const MULTIPLY: Operator =
    Operator { exact: i128::checked_mul, wrapping: |a, b| Some(a.wrapping_mul(b)), real: |a, b| Some(a * b) };

fn fold(scope: &Scope, all: &[Datum], operator: Operator) -> Option<Datum> {
    all[1..].iter().try_fold(all[0].clone(), |a, b| apply(scope, &a, b, operator))
}

/// Applies an operator to two numbers, or item by item to lists.
fn apply(scope: &Scope, a: &Datum, b: &Datum, operator: Operator) -> Option<Datum> {
    use Datum::{Bits, Float, Int, List, Real};
    match (a, b) {
        (Int(a), Int(b)) => (operator.exact)(*a, *b).map(Int),
        (Bits(_, one), Bits(_, other)) if one != other => None,
        (Bits(a, ty), Int(b) | Bits(b, _)) | (Int(a), Bits(b, ty)) => scope.bits((operator.wrapping)(*a, *b)?, *ty),
        (List(a), List(b)) if a.len() == b.len() => {
            a.iter().zip(b.iter()).map(|(a, b)| apply(scope, a, b, operator)).collect()
        }
        (List(_), List(_)) => None,
        (List(items), _) => items.iter().map(|item| apply(scope, item, b, operator)).collect(),
        (_, List(items)) => items.iter().map(|item| apply(scope, a, item, operator)).collect(),
        (Float(_, kind), _) | (_, Float(_, kind)) => {
            Some(Float(kind.decode(kind.encode((operator.real)(a.as_real()?, b.as_real()?)?)), *kind))
        }
        _ => (operator.real)(a.as_real()?, b.as_real()?).map(Real),
    }
}

/// Whether two are surely different. Of a `?` that is not known.
fn differ(a: &Datum, b: &Datum) -> Option<bool> {
    match (a, b) {
        _ if a.equals(b) => Some(false),
        (Datum::Size(..), _) | (_, Datum::Size(..)) => None,
        (Datum::List(a), Datum::List(b)) if a.len() == b.len() => {
            a.iter().zip(b.iter()).any(|(a, b)| differ(a, b) == Some(true)).then_some(true)
        }
        _ => Some(true),
    }
}

fn ordered(all: &[Datum], test: fn(Ordering) -> bool) -> Option<Datum> {
    for pair in all.windows(2) {
        let order = match (pair[0].as_int(), pair[1].as_int()) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => pair[0].as_real()?.partial_cmp(&pair[1].as_real()?)?,
        };
        if !test(order) {
            return truth(false);
        }
    }
    truth(true)
}

fn width(scope: &Scope, number: &Datum) -> u32 {
    number.as_type().and_then(|ty| scope.width(ty)).unwrap_or(128)
}

fn unsigned(scope: &Scope, number: &Datum) -> Option<i128> {
    Some(wrapped(number.as_int()?, width(scope, number), true)).filter(|&value| value >= 0)
}

/// Shifts `value`, which is how `number` is to be read. A shift by its width or more has no value.
fn shift(scope: &Scope, number: &Datum, value: i128, by: &Datum, shift: fn(i128, u32) -> i128) -> Option<Datum> {
    let by = u32::try_from(unsigned(scope, by)?).ok().filter(|&by| by < width(scope, number))?;
    let shifted = shift(value, by);
    match number {
        Datum::Bits(_, ty) => scope.bits(shifted, *ty),
        _ => (shifted >> by == value || shifted == value >> by).then_some(Datum::Int(shifted)),
    }
}

/// A number as a constant with the elements of a type or a value: wrapped, or rounded.
fn cast(scope: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let element = arguments[1].as_type()?.element();
    match element.float_kind() {
        Some(kind) => Some(Datum::Float(kind.decode(kind.encode(arguments[0].as_real()?)), kind)),
        None => scope.bits(arguments[0].as_int()?, element),
    }
}

/// Whether a float and its reciprocal are both normal powers of two, so that dividing by one is multiplying by the
/// other even where subnormal numbers are flushed.
fn exact_reciprocal(_: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let Datum::Float(value, kind) = arguments[0] else { return truth(false) };
    truth(value.to_bits() << 12 == 0 && kind.is_normal(value) && kind.is_normal(1.0 / value))
}
