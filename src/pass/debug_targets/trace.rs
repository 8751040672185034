//! Putting `flow.tensor.trace` around dispatches.

use hashbrown::{HashMap, HashSet};

use super::{dims, has_code, is_dispatch};
use crate::dialect::Dialects;
use crate::ir::{Attr, Module, Op, Value};
use crate::pass::symbols::is_table;

/// Traces the dispatches whose numbers have a label.
pub(super) fn insert(module: &mut Module, dialects: &Dialects, labels: &HashMap<usize, String>) {
    let mut next_number = 0;
    for function in module.ops_mut().iter_mut().filter(|op| has_code(op, dialects)) {
        let (defined, used, visible) = Default::default();
        let mut tracer = Tracer { dialects, labels, next_number, defined, used, visible };
        tracer.note_uses(function);
        tracer.trace_inside(function);
        next_number = tracer.next_number;
    }
}

/// Several ops may state the dimensions of one tensor with different values. This picks those that IREE picks: the
/// ones from its definition, or else from the latest use whose values are in scope.
struct Tracer<'a> {
    dialects: &'a Dialects,
    labels: &'a HashMap<usize, String>,
    next_number: usize,
    defined: HashMap<Value, Vec<Value>>,
    used: HashMap<Value, Vec<Vec<Value>>>,
    /// Values that are sure to be in scope at the current op.
    visible: HashSet<Value>,
}

impl Tracer<'_> {
    fn note_uses(&mut self, outer: &Op) {
        outer.walk(&mut |op| {
            for (tensor, dims) in dims::of_operands(op, self.dialects) {
                self.used.entry(tensor).or_default().push(dims);
            }
        });
    }

    fn note_results(&mut self, op: &Op) {
        for (index, &result) in op.results().iter().enumerate() {
            let inherited = dims::tied_operand(op, index).and_then(|operand| self.defined.get(&operand)).cloned();
            self.defined.extend(inherited.map(|dims| (result, dims)));
        }
        self.defined.extend(dims::of_results(op, self.dialects));
        self.visible.extend(op.results());
    }

    fn trace_inside(&mut self, outer: &mut Op) {
        // Only the entry block is sure to have run before another block.
        for region in outer.regions_mut() {
            let mut entry_values = Vec::new();
            for (position, block) in region.blocks.iter_mut().enumerate() {
                self.visible.extend(&block.args);
                for op in std::mem::take(&mut block.ops) {
                    self.trace_op(op, &mut block.ops);
                }
                for value in block.args.iter().chain(block.ops.iter().flat_map(Op::results)) {
                    if position == 0 { entry_values.push(*value) } else { _ = self.visible.remove(value) }
                }
            }
            entry_values.iter().for_each(|value| _ = self.visible.remove(value));
        }
    }

    /// Adds `op` to `ops`, between its traces if it has any.
    fn trace_op(&mut self, mut op: Op, ops: &mut Vec<Op>) {
        let label = self.labels.get(&self.next_number).filter(|_| is_dispatch(&op));
        self.next_number += usize::from(is_dispatch(&op));
        if !is_table(&op, self.dialects) {
            self.trace_inside(&mut op);
        }
        let inputs = op.operand_group(1).unwrap_or_default();
        ops.extend(label.into_iter().flat_map(|label| self.traces(&op, &format!("{label} inputs"), inputs)));
        self.note_results(&op);
        let after = label.map(|label| self.traces(&op, &format!("{label} outputs"), op.results()));
        ops.push(op);
        ops.extend(after.into_iter().flatten());
    }

    /// The traces of the tensors among `values`. IREE cannot read back its own printing of a trace that has no tensor
    /// or two dynamic ones, so each further dynamic tensor starts a new trace with the same key.
    fn traces(&mut self, dispatch: &Op, key: &str, values: &[Value]) -> Vec<Op> {
        let own: HashMap<_, _> = dims::of_operands(dispatch, self.dialects).into_iter().collect();
        let mut parts: Vec<(Vec<Value>, Vec<Value>)> = Vec::new();
        for tensor in values.iter().filter(|value| value.ty.is_tensor()) {
            let is_in_scope = |dims: &&Vec<Value>| dims.iter().all(|dim| self.visible.contains(dim));
            let found = self.defined.get(tensor).or_else(|| self.used.get(tensor)?.iter().rfind(is_in_scope));
            let dims = found.or(own.get(tensor)).cloned().unwrap_or_default();
            match parts.last_mut().filter(|(_, earlier)| earlier.is_empty() || dims.is_empty()) {
                Some((tensors, earlier)) => {
                    tensors.push(*tensor);
                    earlier.extend(dims);
                }
                None => parts.push((vec![*tensor], dims)),
            }
        }
        let trace = |(tensors, dims): (Vec<Value>, Vec<Value>)| {
            let trace = Op::grouped("flow.tensor.trace", &[&tensors, &dims], &[]).with_prop("key", Attr::string(key));
            self.note_uses(&trace);
            trace.located_at(dispatch)
        };
        parts.into_iter().map(trace).collect()
    }
}
