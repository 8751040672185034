//! Questions about the program: its values, arguments and globals.

use super::{Entry, count, truth};
use crate::ir::AttrKind;
use crate::rule::datum::wrapped;
use crate::rule::{Datum, Global, KnownInt, Scope, Term};

/// The most elements that `element-values` lists.
const MAX_LISTED: u64 = 4096;

pub(super) const TABLE: &[Entry] = &[
    ("constant?", 1..=1, |scope, x| truth(scope.world?.is_made_of_constants(term(&x[0])?.id))),
    ("value", 1..=1, |scope, x| scope.constant(scope.world?.constant(term(&x[0])?.id)?)),
    ("element-values", 1..=1, element_values),
    ("has-elements?", 1..=1, has_elements),
    ("block-argument?", 1..=1, |scope, x| truth(scope.world?.is_block_argument(term(&x[0])?.id))),
    ("argument", 1..=1, |scope, x| scope.term(scope.world?.argument(x[0].as_index()?)?)),
    ("has-argument?", 1..=1, |scope, x| {
        truth(x[0].as_index().and_then(|index| scope.world?.argument(index)).is_some())
    }),
    ("initial-value", 1..=1, |scope, x| global(scope, &x[0])?.fixed_value.map(Datum::Attr)),
    ("pinned?", 1..=1, |scope, x| truth(global(scope, &x[0])?.pinned)),
    ("known-zeros", 1..=1, |scope, x| bits(scope, &x[0], |known| known.zeros)),
    ("known-ones", 1..=1, |scope, x| bits(scope, &x[0], |known| known.ones)),
    ("possible-ones", 1..=1, |scope, x| bits(scope, &x[0], |known| !known.zeros)),
    ("known-value", 1..=1, |scope, x| {
        known(scope, &x[0]).filter(|known| known.min == known.max).and_then(|known| count(known.min))
    }),
    ("covers?", 2..=2, covers),
    ("signed-min", 1..=1, |scope, x| count(known(scope, &x[0])?.min)),
    ("signed-max", 1..=1, |scope, x| count(known(scope, &x[0])?.max)),
    ("unsigned-min", 1..=1, |scope, x| count(unsigned_range(scope, &x[0])?.0)),
    ("unsigned-max", 1..=1, |scope, x| count(unsigned_range(scope, &x[0])?.1)),
];

fn term(datum: &Datum) -> Option<Term> {
    if let Datum::Term(term) = datum { Some(*term) } else { None }
}

fn known(scope: &Scope, value: &Datum) -> Option<KnownInt> {
    scope.world?.known_int(term(value)?.id)
}

fn bits(scope: &Scope, value: &Datum, pick: fn(KnownInt) -> u64) -> Option<Datum> {
    scope.bits(pick(known(scope, value)?).into(), value.as_type()?.element())
}

/// Whether the first value is known to have a one wherever the second may.
fn covers(scope: &Scope, pair: &[Datum]) -> Option<Datum> {
    let width = pair[0].as_type()?.element().width()?;
    truth((known(scope, &pair[0])?.ones | known(scope, &pair[1])?.zeros).count_ones() == width)
}

fn unsigned_range(scope: &Scope, value: &Datum) -> Option<(i128, i128)> {
    let (known, width) = (known(scope, value)?, value.as_type()?.element().width()?);
    let (least, most) = (known.ones.into(), wrapped((!known.zeros).into(), width, true));
    if (known.min < 0) != (known.max < 0) {
        return Some((least, most));
    }
    Some((wrapped(known.min.into(), width, true).max(least), wrapped(known.max.into(), width, true).min(most)))
}

fn global(scope: &Scope, symbol: &Datum) -> Option<Global> {
    let Datum::Attr(symbol) = symbol else { return None };
    let &[name] = symbol.as_symbol()? else { return None };
    scope.world?.global(name)
}

/// The elements of a small constant, in row-major order.
fn element_values(scope: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let constant =
        if let Datum::Attr(attr) = arguments[0] { attr } else { scope.world?.constant(term(&arguments[0])?.id)? };
    let length = constant.ty()?.element_count().filter(|&length| length <= MAX_LISTED)?;
    let elements = constant.elements().filter(|elements| !elements.is_complex())?;
    (0..length as usize).map(|index| scope.constant(elements.number(index))).collect()
}

/// Whether a constant is a number, or lists its numbers in the module, as a parameter or a device does not.
fn has_elements(_: &Scope, arguments: &[Datum]) -> Option<Datum> {
    truth(match arguments[0] {
        Datum::Attr(attr) => attr.splat_value().is_some() || matches!(attr.kind(), AttrKind::Dense(..)),
        ref other => other.as_real().is_some(),
    })
}
