//! What ops compute. Constant folding, `check`, `verify` and `run` all use this one definition.

mod catalog;
mod complex;
mod context;
mod elementwise;
mod float;
mod fold;
mod integer;
mod rounding;
mod signature;
mod value;

pub(crate) use fold::fold;
pub use value::{Datum, Scalar, Tensor};
