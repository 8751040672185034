//! What the build script has found in the built-in sets, so that a run reads only the forms that it needs.

use std::ops::Range;

use super::Claim;
use super::notation::Look;
use crate::source::Span;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A rule or a cost whose rows are all in [`ROWS`].
    Rule(Claim),
    /// The same, for a refinement with `:fast-math true`.
    FastRefinement,
    Fragment,
    Table,
    /// It has to be read at once.
    Other,
}

/// A form at the top of a file.
pub(super) struct Entry {
    pub kind: Kind,
    pub span: Span,
    /// Empty if it has none.
    pub name: Span,
}

/// A row of a rule: the position of its form, its number, and what it asks of the first two operands of its root.
type Row = (u16, u16, [Look<u8>; 2]);

/// An op that some set names, a bit for each set that does, and the part of [`ROWS`] that can start from it.
type Mention = (&'static str, u32, Range<u16>);

// `SETS` has the name of each set and its part of `FORMS`. `OPS` is sorted.
include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

/// The forms of a set, with their positions.
pub(super) fn forms(set: &str) -> impl Iterator<Item = (usize, &'static Entry)> {
    let parts = SETS.iter().filter(move |(name, _)| *name == set);
    parts.flat_map(|(_, part)| part.clone().map(|position| (position, &FORMS[position])))
}

fn mention(op: &str) -> Option<&'static Mention> {
    OPS.binary_search_by_key(&op, |(name, ..)| name).ok().map(|position| &OPS[position])
}

/// The sets whose text names `op`.
pub(super) fn sets_naming(op: &str) -> impl Iterator<Item = &'static str> {
    let bits = mention(op).map_or(0, |(_, bits, _)| *bits);
    SETS.iter().enumerate().filter(move |(position, _)| bits >> position & 1 == 1).map(|(_, (name, _))| *name)
}

/// The rows that can start from `op`.
pub(super) fn rows(op: &str) -> impl Iterator<Item = (usize, u32, [Look<&'static str>; 2])> {
    let named = |look| match look {
        Look::Anything => Look::Anything,
        Look::Op(position) => Look::Op(OPS[usize::from(position)].0),
        Look::Constant(value) => Look::Constant(value),
    };
    let rows = mention(op).into_iter().flat_map(|(.., part)| part.clone()).map(|position| ROWS[usize::from(position)]);
    rows.map(move |(form, row, looks)| (form.into(), row.into(), looks.map(named)))
}
