//! Types and shapes. Wherever a type is expected, a value stands for its type.

use itertools::{Itertools, izip};

use super::{Entry, count, truth};
use crate::ir::{DYNAMIC, Signedness, Type, TypeKind};
use crate::rule::{Datum, Scope};

/// The most dimensions in a type that an expression makes. Types are never freed, so they must not grow for ever.
const MAX_RANK: usize = 256;

pub(super) const TABLE: &[Entry] = &[
    ("type", 1..=1, |_, x| x[0].as_type().map(Datum::Type)),
    ("element-type", 1..=1, |_, x| element(&x[0]).map(Datum::Type)),
    ("real-type", 1..=1, |_, x| {
        Some(Datum::Type(if let TypeKind::Complex(part) = element(&x[0])?.kind() { *part } else { element(&x[0])? }))
    }),
    ("width", 1..=1, |scope, x| count(scope.width(x[0].as_type()?)?)),
    ("int?", 1..=1, |_, x| truth(element(&x[0])?.is_integer())),
    ("signless?", 1..=1, |_, x| {
        truth(matches!(element(&x[0])?.kind(), TypeKind::Int(_, Signedness::Signless) | TypeKind::Index))
    }),
    ("index?", 1..=1, |_, x| truth(element(&x[0])? == Type::index())),
    ("float?", 1..=1, |_, x| truth(element(&x[0])?.float_kind().is_some())),
    ("scalar?", 1..=1, |_, x| truth(x[0].as_type()?.width().is_some())),
    ("shaped?", 1..=1, |_, x| truth(x[0].as_type()?.shaped().is_some())),
    ("tensor?", 1..=1, |_, x| truth(x[0].as_type()?.is_tensor())),
    ("static?", 1..=1, |_, x| truth(sizes(&x[0]).is_some_and(|sizes| !sizes.contains(&DYNAMIC)))),
    ("rank", 1..=1, |_, x| count(x[0].as_type()?.shape()?.len())),
    ("shape", 1..=1, |scope, x| shape(scope, &x[0])),
    ("elements", 1..=1, |scope, x| elements(scope, &x[0])),
    ("dynamic-dims", 1..=1, |_, x| Datum::ints(sizes(&x[0])?.iter().positions(|&size| size == DYNAMIC))),
    ("same-shape?", 2..=2, same_shape),
    ("compatible?", 2..=2, |_, x| truth(each_pair(&x[0], &x[1], compatible)?)),
    ("broadcasts?", 2..=2, |_, x| truth(each_pair(&x[0], &x[1], |from, to| from == 1 || compatible(from, to))?)),
    ("broadcast-shape", 2..=2, broadcast_shape),
    ("with-shape", 2..=2, |_, x| shaped(x[0].as_type()?, &x[1].as_sizes()?)),
    ("with-element", 2..=2, |_, x| Some(Datum::Type(x[0].as_type()?.with_element(element(&x[1])?)))),
    ("collapse", 2..=2, collapse),
    ("slice-shape", 4..=4, slice_shape),
    ("concatenated-type", 2..=2, concatenated_type),
    ("contracted-type", 6..=6, contracted_type),
];

fn element(datum: &Datum) -> Option<Type> {
    datum.as_type().map(Type::element)
}

/// The sizes in a list, or the shape of a type.
fn sizes(datum: &Datum) -> Option<Vec<i64>> {
    datum.as_sizes().or_else(|| datum.as_type()?.shape().map(<[_]>::to_vec))
}

fn shaped(like: Type, shape: &[i64]) -> Option<Datum> {
    (shape.len() <= MAX_RANK && shape.iter().all(|&size| size >= 0 || size == DYNAMIC))
        .then(|| Datum::Type(like.with_shape(shape)))
}

fn compatible(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

fn each_pair(a: &Datum, b: &Datum, test: fn(i64, i64) -> bool) -> Option<bool> {
    let (a, b) = (sizes(a)?, sizes(b)?);
    Some(a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| test(a, b)))
}

/// A value's `?` stands for its size at run time, but a type's is only a mark.
fn shape(scope: &Scope, of: &Datum) -> Option<Datum> {
    let size = |(axis, &size): (usize, &i64)| match (of, scope.assumed_size) {
        _ if size != DYNAMIC => count(size),
        (_, Some(assumed)) => count(assumed),
        (Datum::Term(term), None) => Some(Datum::Size(scope.world?.shape_source(term.id), axis as u32)),
        _ => count(DYNAMIC),
    };
    of.as_type()?.shape()?.iter().enumerate().map(size).collect()
}

/// The elements in a value, or in all of a list of values.
fn elements(scope: &Scope, of: &Datum) -> Option<Datum> {
    if let Some(items) = of.as_list() {
        return count(items.iter().try_fold(0i128, |sum, item| sum.checked_add(elements(scope, item)?.as_int()?))?);
    }
    let mut sizes =
        of.as_type()?.shape()?.iter().map(|&size| if size == DYNAMIC { scope.assumed_size } else { Some(size) });
    count(sizes.try_fold(1i128, |product, size| product.checked_mul(size?.into()))?)
}

fn same_shape(scope: &Scope, pair: &[Datum]) -> Option<Datum> {
    let container = |datum: &Datum| datum.as_type().map(|ty| ty.shaped().map(|shaped| shaped.container));
    truth(container(&pair[0])? == container(&pair[1])? && shape(scope, &pair[0])?.equals(&shape(scope, &pair[1])?))
}

/// The shape that two broadcast to when their last dimensions are aligned, as in NumPy.
fn broadcast_shape(_: &Scope, pair: &[Datum]) -> Option<Datum> {
    let (a, b) = (sizes(&pair[0])?, sizes(&pair[1])?);
    let size = |shape: &[i64], from_end: usize| shape.iter().nth_back(from_end).copied().unwrap_or(1);
    let merged = |from_end| match (size(&a, from_end), size(&b, from_end)) {
        (1, other) | (other, 1) => count(other),
        (a, b) => count(compatible(a, b).then_some(a.max(b))?),
    };
    (0..a.len().max(b.len())).rev().map(merged).collect()
}

/// The sizes left when each group of consecutive dimensions becomes one.
fn collapse(_: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let sizes = arguments[0].as_sizes()?;
    let groups: Vec<_> = arguments[1].as_list()?.iter().map(Datum::as_indices).collect::<Option<_>>()?;
    let covers = if groups.is_empty() {
        sizes.iter().all(|&size| size == 1)
    } else {
        groups.concat().into_iter().eq(0..sizes.len())
    };
    let merged = |group: &Vec<usize>| match group.iter().any(|&at| sizes[at] == DYNAMIC) {
        true => count(DYNAMIC),
        false => count(group.iter().try_fold(1i64, |product, &at| product.checked_mul(sizes[at]))?),
    };
    (covers && !groups.iter().any(Vec::is_empty)).then(|| groups.iter().map(merged).collect())?
}

fn slice_shape(_: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let lists: Vec<_> = arguments.iter().map(Datum::as_sizes).collect::<Option<_>>()?;
    lists.iter().map(Vec::len).all_equal().then_some(())?;
    let size = |(&size, &start, &limit, &stride): (&i64, &i64, &i64, &i64)| {
        let fits = 0 <= start && start <= limit && (limit <= size || size == DYNAMIC) && stride > 0;
        fits.then(|| count((limit - start).unsigned_abs().div_ceil(stride.unsigned_abs())))?
    };
    izip!(&lists[0], &lists[1], &lists[2], &lists[3]).map(size).collect()
}

fn concatenated_type(_: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let ((first, rest), axis) = (arguments[0].as_list()?.split_first()?, arguments[1].as_index()?);
    let mut shape = sizes(first).filter(|shape| axis < shape.len())?;
    for other in rest {
        let sizes = sizes(other).filter(|sizes| sizes.len() == shape.len() && element(other) == element(first))?;
        for (at, (total, size)) in shape.iter_mut().zip(sizes).enumerate() {
            *total = match (*total, size) {
                (DYNAMIC, _) | (_, DYNAMIC) if at == axis => DYNAMIC,
                (total, size) if at == axis => total.checked_add(size)?,
                (total, size) => compatible(total, size).then_some(total.max(size))?,
            };
        }
    }
    shaped(first.as_type()?, &shape)
}

/// The type of a `dot_general`, from its operands, their batch dimensions and their contracted dimensions.
fn contracted_type(_: &Scope, arguments: &[Datum]) -> Option<Datum> {
    let (left, right) = (arguments[0].as_type()?, arguments[1].as_type()?);
    let (lhs, rhs) = (left.shape()?, right.shape()?);
    let dims: Vec<_> = arguments[2..].iter().map(Datum::as_indices).collect::<Option<_>>()?;
    let (lhs_used, rhs_used) = ([&dims[0][..], &dims[2]].concat(), [&dims[1][..], &dims[3]].concat());
    let pairs_agree = lhs_used
        .iter()
        .zip(&rhs_used)
        .all(|(&a, &b)| lhs.get(a).zip(rhs.get(b)).is_some_and(|(&a, &b)| compatible(a, b)));
    let free = |shape: &'static [i64], used: &[usize]| {
        (0..shape.len()).filter(|at| !used.contains(at)).map(|at| shape[at]).collect_vec()
    };
    let (lhs_free, rhs_free) = (free(lhs, &lhs_used), free(rhs, &rhs_used));
    let is_valid = pairs_agree
        && left.element() == right.element()
        && (dims[0].len(), dims[2].len()) == (dims[1].len(), dims[3].len())
        && (lhs_free.len() + lhs_used.len(), rhs_free.len() + rhs_used.len()) == (lhs.len(), rhs.len());
    is_valid.then(|| {
        shaped(
            left,
            &[dims[0].iter().zip(&dims[1]).map(|(&a, &b)| lhs[a].max(rhs[b])).collect(), lhs_free, rhs_free].concat(),
        )
    })?
}
