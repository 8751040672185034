//! Input files, and messages that point into them.

mod diagnostic;
mod file;
pub(crate) mod sexp;

pub(crate) use diagnostic::did_you_mean;
pub use diagnostic::{Diagnostic, Result, Severity};
pub use file::{Excerpt, Source, Span};
