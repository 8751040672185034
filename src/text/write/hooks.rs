//! Printing the forms that no format can express. An op with a form that is only read is printed generically.

use itertools::{Itertools, izip};

use super::Printer;
use super::custom::Subject;
use crate::dialect::Element::{self, Attribute, Operands, Types};
use crate::dialect::Hook;
use crate::ir::{Attr, DYNAMIC, Name, Op, Type, Value};

fn ints(subject: &Subject, attribute: usize) -> Vec<i64> {
    subject.attribute(attribute).and_then(Attr::as_ints).unwrap_or_default()
}

/// The op that is all that a `stablehlo.reduce` of one input applies.
fn applied_op(reduce: &Op) -> Option<Name> {
    let (body, [input, _]) = (reduce.body()?, reduce.operands()) else { return None };
    let [op, terminator] = &body.ops[..] else { return None };
    let is_plain = op.operands() == body.args
        && op.results() == terminator.operands()
        && op.props().is_empty()
        && op.attrs().is_empty();
    let is_short = ["add", "multiply", "maximum", "minimum", "and", "or", "xor"]
        .iter()
        .any(|name| op.name().strip_prefix("stablehlo.") == Some(name));
    (is_plain && is_short && body.args[0].ty == Type::tensor(&[], input.ty.element())).then_some(op.name())
}

/// Whether text that names tied operands reads back as these `ties`: a value that is passed twice names its first.
fn ties_read_back(operands: &[Value], ties: &[i64]) -> bool {
    let is_first = |index: usize| operands.get(index).is_some_and(|tied| !operands[..index].contains(tied));
    ties.iter().all(|&tie| usize::try_from(tie).map_or(true, is_first))
}

fn dim_count(values: &[Value]) -> usize {
    values.iter().map(|value| value.ty.dynamic_dims().count()).sum()
}

impl<'a> Printer<'a> {
    pub(super) fn can_print_hook(&self, subject: &Subject, hook: Hook, arguments: &[Element]) -> bool {
        match (hook, arguments) {
            (
                Hook::ShapedFunctionType,
                &[Operands(inputs), Operands(input_dims), Operands(result_dims), Attribute(ties)],
            ) => {
                dim_count(subject.operands(inputs)) == subject.operands(input_dims).len()
                    && dim_count(subject.op.results()) == subject.operands(result_dims).len()
                    && ties_read_back(subject.operands(inputs), &ints(subject, ties))
            }
            (Hook::TiedFunctionType, &[Operands(inputs), Attribute(ties)]) => {
                ties_read_back(subject.operands(inputs), &ints(subject, ties))
            }
            (Hook::StablehloReduce, _) => applied_op(subject.op).is_some(),
            (Hook::SameOrFunctionalType, _) => subject.op.results().len() == 1,
            (Hook::SelectType | Hook::ConditionType, _) => {
                subject.op.results().len() == 1 && !subject.op.operands().is_empty()
            }
            (Hook::Function, _) => true,
            _ => !arguments.is_empty(),
        }
    }

    pub(super) fn hook(&mut self, subject: &mut Subject<'a>, hook: Hook, arguments: &[Element]) {
        if !matches!(hook, Hook::Function | Hook::StablehloReduce) {
            self.space(subject);
        }
        let op = subject.op;
        match (hook, arguments) {
            (Hook::Function, _) => self.function(subject),
            (Hook::TypeOrValue, &[Attribute(ty), Attribute(value)]) => {
                match (subject.attribute(ty).and_then(Attr::as_type), subject.attribute(value)) {
                    (Some(ty), None) => write!(self.out, ": {ty}"),
                    (Some(ty), Some(value)) if value.ty() != Some(ty) && !ty.is_unknown() => {
                        write!(self.out, ": {ty} = {value}")
                    }
                    (_, value) => write!(self.out, "= {}", value.iter().format("")),
                }
            }
            (Hook::DynamicIndexList, &[Operands(group), Attribute(sizes)]) => {
                let mut values = subject.operands(group).iter();
                self.list("[", ints(subject, sizes), "]", |printer, size| {
                    match (size == DYNAMIC).then(|| values.next()).flatten() {
                        Some(&value) => printer.value(value),
                        None => write!(printer.out, "{size}"),
                    }
                });
            }
            (Hook::SameOrFunctionalType | Hook::SelectType | Hook::ConditionType, _) => self.shared_type(op, hook),
            (
                Hook::ShapedFunctionType,
                &[Operands(inputs), Operands(input_dims), Operands(result_dims), Attribute(ties)],
            ) => {
                let dims = [subject.operands(input_dims), subject.operands(result_dims)];
                self.tied_function_type(op, subject.operands(inputs), dims, &ints(subject, ties));
            }
            (Hook::TiedFunctionType, &[Operands(inputs), Attribute(ties)]) => {
                self.tied_function_type(op, subject.operands(inputs), [&[], &[]], &ints(subject, ties));
            }
            (Hook::TiedResult, &[Operands(target)]) => {
                self.values("", subject.operands(target), " as ");
                self.types_of("", op.results(), "");
            }
            (Hook::ShapedOperands, &[Operands(values), Operands(dims)]) => {
                let mut dims = subject.operands(dims);
                self.list("", subject.operands(values), "", |printer, &value| {
                    printer.value(value);
                    write!(printer.out, " : {}", value.ty);
                    printer.dims(value.ty, &mut dims);
                });
            }
            (Hook::TypeAlias, &[Attribute(encoding), Types(target)]) => {
                let values = subject.values(target);
                let encoding = subject
                    .attribute(encoding)
                    .and_then(Attr::as_type)
                    .filter(|&ty| values.iter().any(|value| value.ty != ty));
                encoding.inspect(|encoding| write!(self.out, "{encoding} as "));
                self.types_of("", values, "");
            }
            (Hook::EntryPoints, &[Attribute(entries)]) => {
                match subject.attribute(entries).and_then(Attr::as_array).unwrap_or_default() {
                    [only] => write!(self.out, "{only}"),
                    symbols => write!(self.out, "{{{}}}", symbols.iter().format(", ")),
                }
            }
            (Hook::SliceRanges, &[Attribute(starts), Attribute(limits), Attribute(strides)]) => {
                let ranges = izip!(ints(subject, starts), ints(subject, limits), ints(subject, strides));
                self.list("[", ranges, "]", |printer, (start, limit, stride)| match stride {
                    1 => write!(printer.out, "{start}:{limit}"),
                    _ => write!(printer.out, "{start}:{limit}:{stride}"),
                });
            }
            _ => self.short_reduce(op),
        }
    }

    fn short_reduce(&mut self, op: &Op) {
        self.values("(", &op.operands()[..1], " init: ");
        self.values("", &op.operands()[1..], ")");
        let (applied, dimensions) = (applied_op(op), op.props().get("dimensions"));
        write!(self.out, " applies {} across dimensions = {}", applied.iter().format(""), dimensions.iter().format(""));
        self.dict(" ", op.attrs());
        self.out.text(" : ");
        self.functional_type(op.operands(), op.results());
    }

    fn shared_type(&mut self, op: &Op, hook: Hook) {
        let ty = op.results()[0].ty;
        let (condition, shared) = op.operands().split_at(usize::from(hook != Hook::SameOrFunctionalType));
        if hook != Hook::ConditionType && shared.iter().any(|value| value.ty != ty) {
            return self.functional_type(op.operands(), op.results());
        }
        if condition.iter().any(|value| hook == Hook::SelectType || value.ty != Type::int(1)) {
            self.types_of("", condition, ", ");
        }
        write!(self.out, "{ty}");
    }

    /// Writes the dynamic dimensions of `ty`, which it takes from the front of `dims`.
    fn dims(&mut self, ty: Type, dims: &mut &[Value]) {
        if let Some(own) = dims.split_off(..ty.dynamic_dims().count()).filter(|own| !own.is_empty()) {
            self.values("{", own, "}");
        }
    }

    fn tied_function_type(
        &mut self,
        op: &Op,
        inputs: &[Value],
        [mut input_dims, mut result_dims]: [&[Value]; 2],
        ties: &[i64],
    ) {
        self.list("(", inputs, ") -> ", |printer, value| {
            write!(printer.out, "{}", value.ty);
            printer.dims(value.ty, &mut input_dims);
        });
        let is_bare = matches!(op.results(), [only] if only.ty.signature().is_none());
        let (open, close) = if is_bare { ("", "") } else { ("(", ")") };
        self.list(open, op.results().iter().enumerate(), close, |printer, (index, result)| {
            printer.tied_result(inputs, ties.get(index).copied(), result.ty);
            printer.dims(result.ty, &mut result_dims);
        });
    }
}
