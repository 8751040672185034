//! Printing an op as the op that carries it.

use super::Printer;
use super::names::Names;
use crate::ir::Op;

impl Printer<'_> {
    /// Prints an op that is not in the module, and so does not live as long as this printer.
    pub(super) fn carrier(&mut self, op: &Op) {
        let mut text = Vec::new();
        let mut printer = self.stance().printer(std::mem::replace(&mut self.names, Names::new(0)), &mut text);
        printer.op_body(op);
        std::mem::swap(&mut self.names, &mut printer.names);
        { printer }.out.flush().expect("a vector takes every write");
        self.out.bytes(&text);
    }
}
