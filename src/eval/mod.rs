//! What ops compute. Constant folding, `check`, `verify` and `run` all use this one definition.
//!
//! A function is compiled once into steps over numbered slots, each with a kernel picked from the op's name, types
//! and properties, and can then be run many times.

mod catalog;
mod compile;
mod complex;
mod context;
mod contraction;
mod control;
mod elementwise;
mod float;
mod fold;
mod gather;
mod integer;
mod layout;
mod linalg;
mod machine;
mod operands;
mod program;
mod reduce;
pub(crate) mod rounding;
pub(crate) mod scope;
mod signature;
mod stablehlo;
mod tensor;
mod unknown;
mod value;

pub(crate) use context::{Context, MISMATCH, Stop};
pub(crate) use float::is_approximated;
pub(crate) use fold::fold;
pub(crate) use linalg::implied_maps;
pub(crate) use program::{Outcome, Program, Settings, Start};
pub use scope::Scope;
pub(crate) use signature::has_flag;
pub(crate) use unknown::digest;
pub use value::{Datum, Scalar, Tensor};
pub(crate) use value::{Shape, Sort, conforms, count, dims_of, static_shape};
