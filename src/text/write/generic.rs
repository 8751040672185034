//! Printing an op in generic form.

use super::Printer;
use crate::dialect::{OpDef, Traits};
use crate::ir::{Block, Op, Quoted, ResultTypes, Value};

impl<'a> Printer<'a> {
    pub(super) fn generic_op(&mut self, op: &'a Op, def: Option<&OpDef>) {
        write!(self.out, "{}", Quoted(op.name().as_bytes()));
        self.values("(", op.operands(), ")");
        if !op.successors().is_empty() {
            self.list("[", op.successors(), "]", |printer, label| write!(printer.out, "^{label}"));
        }
        let props = def.map_or(op.props(), |def| def.generic_props(op.props()));
        match props.get("") {
            Some(unnamed) => write!(self.out, " <{unnamed}>"),
            None if props.is_empty() => {}
            None => write!(self.out, " <{props}>"),
        }
        if !op.regions().is_empty() {
            self.list(" (", op.regions(), ")", |printer, region| printer.region_of(op, region, None, true));
        }
        self.dict(" ", op.attrs());
        self.out.text(" : ");
        self.functional_type(op.operands(), op.results());
    }

    pub(super) fn functional_type(&mut self, inputs: &[Value], results: &[Value]) {
        self.types_of("(", inputs, ")");
        write!(self.out, " -> {}", ResultTypes(&results.iter().map(|value| value.ty).collect::<Vec<_>>()));
    }

    /// Ends a block of `op` with the terminator that its custom form left out, if it did.
    pub(super) fn implied_terminator(&mut self, op: &Op, block: &Block) {
        let implied = self.dialects.describe(op).and_then(|def| def.implied_terminator);
        let ends = |last: &Op| Some(last.name()) == implied || self.dialects.traits(last).contains(Traits::TERMINATOR);
        if let Some(name) = implied.filter(|_| !block.ops.last().is_some_and(ends)) {
            self.new_line();
            write!(self.out, "\"{name}\"() : () -> ()");
        }
    }
}
