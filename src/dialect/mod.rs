//! What is known about each op, loaded from description files: syntax, effects and types.

mod attribute;
mod builtin;
mod carrier;
mod definition;
mod format;
mod load;
mod registry;
mod typing;

pub(crate) use attribute::{AttrDef, Kind};
pub(crate) use definition::{Arity, Group, OpDef, Ranges, Traits, is_buffer};
pub(crate) use format::{Element, Hook, Target};
pub use registry::Dialects;
pub(crate) use typing::{TypeClass, TypeExpr, TypeVars};
