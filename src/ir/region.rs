//! Regions and blocks.

use super::{Name, Op, Type, Value};
use crate::source::Span;

/// The blocks between a pair of braces.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The entry block, then the others. A declaration has none.
    pub blocks: Vec<Block>,
    /// The text from the last token inside to the end of the closing brace.
    pub(crate) closing: Option<Span>,
}

impl From<Block> for Region {
    fn from(block: Block) -> Self {
        Self { blocks: vec![block], closing: None }
    }
}

/// A list of ops with arguments. A terminator that the text leaves implied is not in the list.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The name that branches use, without its `^`. An entry block needs none.
    pub label: Option<Name>,
    /// The arguments.
    pub args: Vec<Value>,
    /// The ops, in order.
    pub ops: Vec<Op>,
    /// The text of the label and arguments, with the blank space before it. Clear it when either changes.
    pub(crate) header: Option<Span>,
}

impl Block {
    /// An empty block with new arguments.
    pub fn new(arg_types: &[Type]) -> Self {
        Self { args: arg_types.iter().map(|&ty| Value::new(ty)).collect(), ..Self::default() }
    }

    /// Appends an op and returns its results.
    pub fn push(&mut self, op: Op) -> &[Value] {
        self.ops.push_mut(op).results()
    }
}
