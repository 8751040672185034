//! Printing the signature and body of a function.

use super::Printer;
use super::custom::Subject;
use crate::ir::{Attr, Side, Type, Value};

/// The properties that a signature writes.
pub(super) const SIGNATURE_PROPS: [&str; 4] = ["function_type", "arg_attrs", "res_attrs", "tied_operands"];

impl<'a> Printer<'a> {
    pub(super) fn function(&mut self, subject: &Subject<'a>) {
        let op = subject.op;
        let (inputs, results) = op.function_signature();
        let ties = op.props().get("tied_operands").and_then(Attr::as_ints).unwrap_or_default();
        // A declaration names its arguments only if its results refer to them.
        let named: Vec<Value> = match op.body() {
            Some(entry) => entry.args.clone(),
            None => inputs.iter().filter(|_| !ties.is_empty()).map(|&ty| Value::new(ty)).collect(),
        };
        self.list("(", inputs.iter().enumerate(), ")", |printer, (index, ty)| match named.get(index) {
            Some(&argument) => {
                printer.typed_argument(Value { ty: *ty, ..argument }, op.port_attrs(Side::Arguments, index))
            }
            None => {
                write!(printer.out, "{ty}");
                printer.dict(" ", op.port_attrs(Side::Arguments, index));
            }
        });
        if let Some(first) = results.first() {
            let is_bare =
                results.len() == 1 && first.signature().is_none() && op.port_attrs(Side::Results, 0).is_empty();
            let (open, close) = if is_bare { (" -> ", "") } else { (" -> (", ")") };
            self.list(open, results.iter().enumerate(), close, |printer, (index, &ty)| {
                printer.tied_result(&named, ties.get(index).copied(), ty);
                printer.dict(" ", op.port_attrs(Side::Results, index));
            });
        }
        self.dict(" attributes ", self.attr_dict(subject));
        if op.body().is_some() {
            self.out.text(" ");
            self.region_of(op, &op.regions()[0], None, false);
        }
    }

    /// `type`, `%operand` or `%operand as type`.
    pub(super) fn tied_result(&mut self, operands: &[Value], tie: Option<i64>, ty: Type) {
        let tied = tie.and_then(|tie| operands.get(usize::try_from(tie).ok()?));
        tied.inspect(|&&operand| self.value(operand));
        match tied {
            Some(operand) if operand.ty == ty => {}
            Some(_) => write!(self.out, " as {ty}"),
            None => write!(self.out, "{ty}"),
        }
    }
}
