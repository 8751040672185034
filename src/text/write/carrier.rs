//! Printing an op as the op that carries it.

use super::Printer;
use super::names::Names;
use super::output::Output;
use crate::ir::Op;

impl Printer<'_> {
    /// Prints an op that is not in the module, and so does not live as long as this printer.
    pub(super) fn carrier(&mut self, op: &Op) {
        let Printer { dialects, module, layout, indent, in_func, .. } = *self;
        let mut text = Vec::new();
        let mut printer = Printer {
            out: Output::new(module.source.text(), layout, false, &mut text).continuing(),
            names: std::mem::replace(&mut self.names, Names::new(0)),
            after_new_op: false,
            formats: Default::default(),
            dialects,
            module,
            layout,
            indent,
            in_func,
        };
        printer.op_body(op);
        std::mem::swap(&mut self.names, &mut printer.names);
        { printer }.out.flush().expect("a vector takes every write");
        self.out.bytes(&text);
    }
}
