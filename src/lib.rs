//! A rewrite engine for MLIR.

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
