//! A rewrite engine for MLIR: it reads a module, applies rule files by equality saturation, and writes the cheapest
//! equivalent program.
//!
//! ```
//! use eqopt::pass::{Context, Pipeline, Rewrite, Step};
//! use eqopt::{dialect::Dialects, rule::RuleSet, source::Source, text};
//!
//! let dialects = Dialects::builtin();
//! let mut rules = RuleSet::new(&dialects)?;
//! rules.define_function("even?", |arguments| Some(eqopt::rule::Datum::Bool(arguments[0].as_int()? % 2 == 0)));
//! let rule = "(refine low-bit (arith.andi (arith.muli _ (const ?c)) (const 1)) (const 0) :when (even? ?c))";
//! rules.load_source(&Source::new("mine.rules", rule)?)?;
//!
//! let input = "func.func @f(%x: i8) -> i8 {
//!   %one = arith.constant 1 : i8
//!   %six = arith.constant 6 : i8
//!   %product = arith.muli %x, %six : i8
//!   %bit = arith.andi %product, %one : i8
//!   return %bit : i8
//! }";
//! let mut module = text::read(&Source::new("f.mlir", input)?, &dialects)?;
//! let pipeline = Pipeline::from_iter([Step::new("mine", Rewrite { rules, options: Default::default() })]);
//! pipeline.run(&mut module, &mut Context::new(&dialects))?;
//! assert!(text::Writer::new(&dialects).to_string(&module).contains("%bit = arith.constant 0 : i8"));
//! # Ok::<(), eqopt::source::Diagnostic>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Read and write modules | [`text`], [`source`], [`dialect`] |
//! | Load rules, and add a guard or a cost written in Rust | [`rule::RuleSet`] |
//! | Apply them, and ask why a value changed | [`saturate`] |
//! | Write a pass, or run a pipeline | [`pass`], [`ir`] |
//! | Property-test rules, or compare two modules | [`check`] |
//! | Try orderings of passes | [`explore`] |

#![warn(missing_docs)]

pub mod check;
pub mod cli;
pub mod dialect;
pub mod eval;
pub mod explore;
pub mod ir;
pub mod pass;
pub mod rule;
pub mod saturate;
pub mod source;
mod syntax;
pub mod text;

/// Compiles the README's Rust.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
