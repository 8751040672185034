//! A rewrite engine for MLIR.

pub mod dialect;
pub mod eval;
pub mod ir;
pub mod source;
mod syntax;
pub mod text;
