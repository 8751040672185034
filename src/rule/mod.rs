//! Rule files: their reader, and the patterns, guards and costs that they compile to.

mod builtin;
mod compile;
mod datum;
mod expr;
mod form;
mod functions;
mod import;
mod load;
mod recipe;
mod semantics;
mod set;

pub use builtin::{BuiltinSet, builtin_sets};
pub(crate) use compile::Look;
pub use datum::{Datum, Term};
pub(crate) use expr::{Bound, Expr, Global, Input, KnownInt, MAX_LIST, Scope, World};
pub(crate) use form::*;
pub(crate) use import::Import;
pub use set::RuleSet;
pub(crate) use set::{Filing, WAITING_DEPTH};
