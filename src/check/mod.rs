//! Testing rules, testing that one function does what another does, and running functions.
//!
//! ```
//! use eqopt::check::{Options, Verdict, verify_pair};
//! use eqopt::{dialect::Dialects, source::Source, text};
//!
//! let source = Source::new("pair.mlir", "
//!     func.func @source(%x: i8) -> i8 {
//!       %two = arith.constant 2 : i8
//!       %half = arith.divsi %x, %two : i8
//!       return %half : i8
//!     }
//!     func.func @target(%x: i8) -> i8 {
//!       %one = arith.constant 1 : i8
//!       %half = arith.shrsi %x, %one : i8
//!       return %half : i8
//!     }")?;
//! let verdict = verify_pair(&text::read(&source, &Dialects::builtin())?, &Options::default())?;
//! assert!(matches!(verdict, Verdict::Differs(_)));
//! # Ok::<(), eqopt::source::Diagnostic>(())
//! ```

mod definitions;
mod domain;
mod draw;
mod instance;
mod judge;
mod notation;
mod npy;
mod pair;
mod profile;
mod rules;
mod run;
mod search;
mod shrink;
mod verdict;
mod verify;

pub use definitions::Definitions;
pub use notation::Typed;
pub use rules::{Checker, Exercise, Failure, Finding, Report};
pub use run::Call;
pub use verdict::{Counterexample, Coverage, Verdict};
pub use verify::{Options, Subject, compare, verify, verify_pair};
