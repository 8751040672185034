//! A whole program, with the text that it came from.

use std::sync::Arc;

use hashbrown::HashSet;

use super::layout::Layout;
use super::{Block, Name, Op, Value};
use crate::source::{Diagnostic, Excerpt, Source, Span};

/// An MLIR file, or one part of a split file. Cloning copies the ops and shares the text.
#[derive(Clone, Debug)]
pub struct Module {
    /// A `builtin.module` that is not written, around the file's top-level ops.
    pub(crate) root: Op,
    pub(crate) source: Arc<Source>,
    pub(crate) layout: Arc<Layout>,
    /// Entries of `dialect_resources` that the writer leaves out.
    pub(crate) dropped_resources: HashSet<Name>,
}

impl Module {
    fn is_explicit(&self) -> bool {
        self.root.body().is_some_and(|body| matches!(&body.ops[..], [only] if only.is("builtin.module")))
    }

    /// The module op that passes run on: the file's only op if that is a module, or else one around all its ops.
    pub fn top(&self) -> &Op {
        if self.is_explicit() { &self.root.regions[0].blocks[0].ops[0] } else { &self.root }
    }

    /// Like [`Self::top`], to be edited.
    pub fn top_mut(&mut self) -> &mut Op {
        if self.is_explicit() { &mut self.root.regions[0].blocks[0].ops[0] } else { &mut self.root }
    }

    /// The ops directly in [`Self::top`].
    pub fn ops(&self) -> &[Op] {
        self.top().body().map_or(&[], |body| &body.ops)
    }

    /// Like [`Self::ops`], to be edited.
    pub fn ops_mut(&mut self) -> &mut Vec<Op> {
        let blocks = &mut self.top_mut().regions[0].blocks;
        if blocks.is_empty() {
            blocks.push(Default::default());
        }
        &mut blocks[0].ops
    }

    /// An empty module over the same text.
    pub(crate) fn without_ops(&self) -> Module {
        let root = Op::new("builtin.module", &[], &[]).with_region(Block::default().into());
        Module { root, source: self.source.clone(), layout: self.layout.clone(), dropped_resources: HashSet::new() }
    }

    /// Takes back the text of a module from [`Self::without_ops`], which may have grown, and drops the resources that
    /// it dropped unless this one uses them.
    pub(crate) fn adopt_text(&mut self, other: Module) {
        (self.source, self.layout) = (other.source, other.layout);
        self.drop_unused_resources(other.dropped_resources);
    }

    /// Makes `nested`, a module op from the same text, the top of this empty module while `action` runs.
    pub(crate) fn lend<T>(&mut self, nested: &mut Op, action: impl FnOnce(&mut Module) -> T) -> T {
        self.ops_mut().push(std::mem::replace(nested, Op::new("builtin.module", &[], &[])));
        let outcome = action(self);
        *nested = self.root.regions[0].blocks[0].ops.remove(0);
        outcome
    }

    /// The text that the module was read from.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// Where `op` stands in the text. An op that stands nowhere is placed at the start.
    pub fn place(&self, op: &Op) -> Excerpt {
        let start = self.layout.span.start;
        self.source.excerpt(op.span().unwrap_or(Span { start, end: start }))
    }

    /// An error that points at `op`.
    pub fn error(&self, op: &Op, message: impl Into<String>) -> Diagnostic {
        self.place(op).error(message)
    }

    /// An error for an op that a pass would have to edit without knowing its syntax.
    pub(crate) fn unknown_syntax(&self, op: &Op, action: &str) -> Diagnostic {
        let advice = "describe it with --dialect, or convert the file with `iree-opt --mlir-print-op-generic`";
        self.error(op, format!("cannot {action}: eqopt does not know this form of `{}`; {advice}", op.name()))
    }

    /// Whether `op` defines a value that must keep its name, so that the op can be neither copied nor dissolved.
    pub(crate) fn defines_pinned_value(&self, op: &Op) -> bool {
        let mut found = false;
        if !self.layout.pinned.is_empty() {
            op.walk(&mut |op| {
                let mut defined = op.results().iter().chain(op.blocks().flat_map(|block| &block.args));
                found |= defined.any(|value| self.layout.pinned.contains(value));
            });
        }
        found
    }

    /// The name that the text gives `value`, such as `%x` or `%0#1`.
    pub fn value_name(&self, value: Value) -> Option<String> {
        self.layout.value_name(self.source.text(), value)
    }
}
