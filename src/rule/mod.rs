//! Rule files: their reader, and the patterns, guards and costs that they compile to.

mod builtin;
mod catalog;
mod compile;
mod datum;
mod expr;
mod filing;
mod form;
mod functions;
mod import;
mod load;
mod notation;
mod recipe;
mod semantics;
mod set;

pub use builtin::{BuiltinSet, builtin_sets};
pub use datum::{Datum, Term};
pub(crate) use expr::{Bound, Expr, Global, Input, KnownInt, MAX_LIST, Scope, World};
pub(crate) use filing::{Filing, WAITING_DEPTH};
pub(crate) use form::*;
pub(crate) use import::Import;
pub(crate) use notation::Look;
pub use set::RuleSet;
