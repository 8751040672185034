//! Drawing a function in which a rule's left side occurs.
//!
//! A [`Sketch`] is worked out from the root down: each op is given the type of its result, and picks attributes and
//! operand types that lead to it. Every choice is read from a [`Tape`], so that a sketch that fails can be repaired
//! by changing the choices that are to blame, and one that shows a fault can be shrunk.

mod attributes;
mod draft;
mod emit;
mod layouts;
mod palette;
mod pattern;
mod sketch;
mod structured;
mod tape;

pub(super) use emit::{Instance, function};
pub(super) use pattern::Pattern;
pub(super) use sketch::{Miss, Obstacle, Sketch};
pub(super) use tape::{Chooser, Tape};
