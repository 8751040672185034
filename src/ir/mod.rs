//! Modules, ops, regions, values and symbols, with interned types and attributes.
//!
//! A module is a tree that owns its ops. [`Name`], [`Type`], [`Attr`] and [`Dict`] are interned for the life of
//! the process, so they are `Copy` and compare in one step. They hash by address: never let the iteration order
//! of a table keyed by them reach the output.

mod affine;
mod attr;
mod dense;
mod dict;
mod dominance;
mod float;
mod function;
mod intern;
mod key;
pub(crate) mod layout;
mod module;
mod name;
mod nearby;
mod op;
mod region;
mod resources;
mod symbols;
mod types;

pub use affine::{AffineExpr, AffineMap, AffineOp};
pub use attr::{Attr, AttrKind};
pub use dense::{Elements, Payload};
pub use dict::Dict;
pub(crate) use dominance::DominatorTree;
pub use float::FloatKind;
pub(crate) use function::Side;
pub(crate) use key::StructureKey;
pub use module::Module;
pub use name::Name;
pub(crate) use name::{Quoted, Spelling, SymbolName, is_word_byte};
pub(crate) use nearby::{Nearby, ValueMap};
pub use op::{Form, Op, Value};
pub use region::{Block, Region};
pub(crate) use symbols::{Claimed, SymbolNames};
pub(crate) use types::ResultTypes;
pub use types::{Container, DYNAMIC, Shaped, Signedness, Type, TypeKind};
