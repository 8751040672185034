//! A rewrite engine for MLIR.

pub mod ir;
pub mod source;
