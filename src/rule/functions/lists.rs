//! Lists: of sizes, dimensions, flags or values.

use itertools::Itertools;

use super::{Entry, MANY, count, truth};
use crate::rule::expr::MAX_LIST;
use crate::rule::{Datum, Scope};

pub(super) const TABLE: &[Entry] = &[
    ("list", 0..=MANY, |_, items| Some(items.iter().cloned().collect())),
    ("length", 1..=1, |_, x| count(x[0].as_list()?.len())),
    ("nth", 2..=2, |_, x| x[0].as_list()?.get(offset(&x[0], &x[1])?).cloned()),
    ("take", 2..=2, |_, x| Some(x[0].as_list()?.get(..offset(&x[0], &x[1])?)?.iter().cloned().collect())),
    ("drop", 2..=2, |_, x| Some(x[0].as_list()?.get(offset(&x[0], &x[1])?..)?.iter().cloned().collect())),
    ("concat", 0..=MANY, |_, lists| concat(lists)),
    ("flatten", 1..=1, |_, x| concat(x[0].as_list()?)),
    ("range", 1..=2, range),
    ("repeat", 2..=2, |_, x| {
        Some(std::iter::repeat_n(x[0].clone(), x[1].as_index().filter(|&n| n <= MAX_LIST)?).collect())
    }),
    ("reverse", 1..=1, |_, x| Some(x[0].as_list()?.iter().rev().cloned().collect())),
    ("sort", 1..=1, |_, x| Datum::ints(x[0].as_sizes()?.into_iter().sorted())),
    ("contains?", 2..=2, |_, x| truth(position(&x[0], &x[1]).is_some())),
    ("position", 2..=2, |_, x| count(position(&x[0], &x[1])?)),
    ("distinct?", 1..=1, |_, x| truth(x[0].as_sizes()?.iter().all_unique())),
    ("common", 2..=2, |scope, x| {
        scope.spend(x[0].as_list()?.len() * x[1].as_list().map_or(0, <[_]>::len))?;
        Some(x[0].as_list()?.iter().filter(|item| position(&x[1], item).is_some()).cloned().collect())
    }),
    ("permute", 2..=2, |_, x| x[1].as_indices()?.into_iter().map(|at| x[0].as_list()?.get(at).cloned()).collect()),
    ("with-nth", 3..=3, |_, x| {
        let mut items = x[0].as_list()?.to_vec();
        *items.get_mut(offset(&x[0], &x[1])?)? = x[2].clone();
        Some(Datum::List(items.into()))
    }),
    ("without", 2..=2, without),
    ("identity?", 1..=1, |_, x| truth(x[0].as_indices()?.iter().enumerate().all(|(at, &item)| at == item))),
];

/// A position in a list, which counts from the end if it is negative.
fn offset(list: &Datum, position: &Datum) -> Option<usize> {
    let position = position.as_int()?;
    (if position < 0 { position + list.as_list()?.len() as i128 } else { position }).try_into().ok()
}

fn position(list: &Datum, item: &Datum) -> Option<usize> {
    list.as_list()?.iter().position(|other| other.equals(item))
}

fn concat(lists: &[Datum]) -> Option<Datum> {
    let lists: Vec<_> = lists.iter().map(Datum::as_list).collect::<Option<_>>()?;
    (lists.iter().map(|list| list.len()).sum::<usize>() <= MAX_LIST)
        .then(|| lists.into_iter().flatten().cloned().collect())
}

fn range(_: &Scope, bounds: &[Datum]) -> Option<Datum> {
    let (end, start) = bounds.split_last()?;
    let (start, end) = (start.first().map_or(Some(0), Datum::as_int)?, end.as_int()?);
    Datum::ints(start..end.checked_sub(start).filter(|&length| length <= MAX_LIST as i128).map(|_| end)?)
}

/// A list less the items at some positions, which must be distinct and in range.
fn without(scope: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let (items, positions) = (arguments[0].as_list()?, arguments[1].as_indices()?);
    scope.spend(items.len() * positions.len())?;
    let kept: Vec<_> =
        items.iter().enumerate().filter(|(at, _)| !positions.contains(at)).map(|(_, item)| item.clone()).collect();
    (kept.len() + positions.len() == items.len()).then(|| Datum::List(kept.into()))
}
