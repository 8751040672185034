//! Where the parts of a module stand in its text, so that the writer can copy what no pass touched.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::{Name, Value};
use crate::source::Span;

/// Where an op was written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    /// The end of the token before the op: blank space and comments run from here to `start`.
    pub lead: u32,
    pub start: u32,
    /// The start of the op's name, after its results.
    pub name: u32,
    /// The end of the op, before any `loc(…)`.
    pub loc: u32,
    pub end: u32,
    /// The op's part of [`Layout::holes`].
    pub holes: (u32, u32),
    /// The text still says what the op is, but for its holes.
    pub current: bool,
    /// The op has left the place where it was written, so its indentation and short name may not fit.
    pub moved: bool,
}

impl Origin {
    pub fn holes(&self) -> Range<usize> {
        self.holes.0 as usize..self.holes.1 as usize
    }
}

/// A part of an op's text that follows the op when it is edited.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hole {
    pub span: Span,
    pub slot: Slot,
}

/// What fills a [`Hole`]. `was` is the id of the value that the text names.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Operand {
        index: u32,
        was: u32,
    },
    /// An argument of a region's entry block that the op's header names.
    Argument {
        region: u16,
        index: u32,
        was: u32,
    },
    Region(u32),
    Successor(u32),
    /// An item of an opaque op's [`SYMBOLS`] property.
    Symbol(u32),
}

/// The property of an opaque op that lists the symbol references in its text.
pub(crate) const SYMBOLS: &str = "symbols";

/// The property of an opaque op that lists what the aliases in its text stand for.
pub(crate) const ALIASES: &str = "aliases";

/// How the text names a value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueName {
    /// The name with its `%`.
    pub span: Span,
    /// The value's position in a pack of results such as `%0:2`.
    pub position: Option<u32>,
}

/// An entry of the `dialect_resources` section.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResourceEntry {
    pub name: Name,
    /// From the key to the closing quote.
    pub span: Span,
    /// The hexadecimal digits.
    pub digits: Span,
}

/// What the reader found in one module's text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// The module's text within its source.
    pub span: Span,
    /// The end of the last token.
    pub tail: u32,
    pub holes: Vec<Hole>,
    /// Indexed by value id.
    pub names: Vec<ValueName>,
    /// The `loc(…)` of block arguments, by value id.
    pub argument_locs: HashMap<u64, Span>,
    /// Values that must keep their name and their definition: an undescribed op may redefine the name, or the text
    /// uses it ahead of its definition.
    pub pinned: HashSet<Value>,
    /// Above every number that names a value.
    pub next_number: u64,
    pub comments: Vec<Span>,
    /// Alias definitions and metadata sections, each with the blank space before it.
    pub directives: Vec<Span>,
    pub resources: Vec<ResourceEntry>,
    /// For each op that releases spell differently, whether the text puts its properties in `<…>`.
    pub angled_props: HashMap<Name, bool>,
}

impl Layout {
    /// The name that `text`, which this is the layout of, gives `value`.
    pub fn value_name(&self, text: &str, value: Value) -> Option<String> {
        let name = self.names.get(usize::try_from(value.id).ok()?)?;
        let base = &text[name.span.range()];
        Some(name.position.map_or_else(|| base.to_owned(), |position| format!("{base}#{position}")))
    }
}
