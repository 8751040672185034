//! A rewrite engine for MLIR.

pub mod eval;
pub mod ir;
pub mod source;
