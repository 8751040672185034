//! Affine maps and permutations.

use itertools::Itertools;

use super::{Entry, count, truth};
use crate::ir::{AffineExpr, AffineMap, DYNAMIC};
use crate::rule::expr::MAX_LIST;
use crate::rule::{Datum, Scope};
use crate::syntax::MAX_NESTING;

pub(super) const TABLE: &[Entry] = &[
    ("affine-map", 2..=2, affine_map),
    ("identity-map", 1..=1, |_, x| {
        x[0].as_index().filter(|&rank| rank <= MAX_LIST).map(|rank| datum(AffineMap::projection(rank, 0..rank)))
    }),
    ("map-results", 1..=1, |_, x| map(&x[0])?.results.iter().map(result).collect()),
    ("map-dims", 1..=1, |_, x| count(map(&x[0])?.dims)),
    ("compose", 2..=2, compose),
    ("inverse", 1..=1, inverse),
    ("iterates?", 3..=3, |_, x| {
        truth(loop_sizes(&x[0], &x[2]).is_some_and(|sizes| Some(sizes.len()) == x[1].as_list().map(<[_]>::len)))
    }),
    ("loop-sizes", 2..=2, |scope, x| {
        Datum::ints(
            loop_sizes(&x[0], &x[1])?
                .into_iter()
                .map(|size| scope.assumed_size.filter(|_| size == DYNAMIC).unwrap_or(size)),
        )
    }),
];

fn map(datum: &Datum) -> Option<&'static AffineMap> {
    if let Datum::Attr(attr) = datum { attr.as_map() } else { None }
}

fn datum(map: AffineMap) -> Datum {
    Datum::Attr(map.into())
}

/// A dimension's position, or -1 for the constant 0 that indexes a dimension of size one.
fn result(expr: &AffineExpr) -> Option<Datum> {
    match expr {
        AffineExpr::Dim(position) => count(*position),
        AffineExpr::Constant(0) => count(-1),
        _ => None,
    }
}

fn affine_map(_: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let dims = arguments[0].as_index().filter(|&dims| dims <= MAX_LIST)?;
    let expr = |item: &Datum| match item.as_int()? {
        -1 => Some(AffineExpr::Constant(0)),
        _ => item.as_index().filter(|&position| position < dims).map(AffineExpr::Dim),
    };
    Some(datum(AffineMap {
        dims,
        symbols: 0,
        results: arguments[1].as_list()?.iter().map(expr).collect::<Option<_>>()?,
    }))
}

/// Whether no result has more operators than the reader takes. Composing a map with itself squares their number.
fn is_modest(map: &AffineMap) -> bool {
    fn operators(expr: &AffineExpr) -> usize {
        if let AffineExpr::Binary(_, both) = expr { 1 + both.iter().map(operators).sum::<usize>() } else { 0 }
    }
    map.results.iter().all(|result| operators(result) <= MAX_NESTING)
}

/// The first after the second: `a(b(i))` for maps, and `a[b[i]]` for permutations.
fn compose(_: &Scope, pair: &[Datum]) -> Option<Datum> {
    match (map(&pair[0]), map(&pair[1])) {
        (Some(outer), Some(inner)) => {
            // MLIR would read `(d0 * 2) floordiv 2` as `d0`, which ties a loop's size to an operand that did not set it.
            let selects = outer.results.iter().all(|expr| matches!(expr, AffineExpr::Dim(_) | AffineExpr::Constant(_)));
            let renames = inner.positions().is_some_and(|positions| positions.iter().all_unique());
            (selects || renames).then(|| outer.compose(inner))?.filter(is_modest).map(datum)
        }
        _ => pair[1].as_indices()?.into_iter().map(|at| pair[0].as_list()?.get(at).cloned()).collect(),
    }
}

fn inverse(scope: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let given = map(&arguments[0]);
    let positions =
        given.map_or_else(|| arguments[0].as_indices(), |map| map.positions().filter(|all| all.len() == map.dims))?;
    scope.spend(positions.len() * positions.len())?;
    let inverse: Vec<_> =
        (0..positions.len()).map(|wanted| positions.iter().position(|&at| at == wanted)).collect::<Option<_>>()?;
    if given.is_some() { Some(datum(AffineMap::projection(inverse.len(), inverse))) } else { Datum::ints(inverse) }
}

/// The size of each loop of a structured op, if its maps and its operands' shapes agree and settle them all.
fn loop_sizes(maps: &Datum, operands: &Datum) -> Option<Vec<i64>> {
    let (maps, operands) = (maps.as_list()?, operands.as_list()?);
    let mut sizes = vec![None; map(maps.first().filter(|_| maps.len() == operands.len())?)?.dims];
    for (indexing, operand) in maps.iter().zip(operands) {
        let (indexing, shape) = (map(indexing)?, operand.as_type()?.shape()?);
        (indexing.dims == sizes.len() && indexing.symbols == 0 && indexing.results.len() == shape.len())
            .then_some(())?;
        for (expr, &size) in indexing.results.iter().zip(shape) {
            match *expr {
                AffineExpr::Dim(at) if sizes[at].is_none_or(|known| known == DYNAMIC) => sizes[at] = Some(size),
                AffineExpr::Dim(at) if size != DYNAMIC && sizes[at] != Some(size) => return None,
                AffineExpr::Constant(index) if size != DYNAMIC && !(0..size).contains(&index) => return None,
                _ => {}
            }
        }
    }
    sizes.into_iter().collect()
}
