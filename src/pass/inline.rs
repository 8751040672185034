//! Replaces calls by the bodies of their callees, and removes the private functions that this leaves unused.
//!
//! Callers are expanded from the outside in, from the callees' original bodies, so the work is in proportion to the
//! output however deep the calls go.

use hashbrown::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::builder::Flavor;
use super::{Context, Pass, PassInfo};
use crate::dialect::{Dialects, Traits};
use crate::ir::{Block, Module, Name, Op, Region, Value, ValueMap};
use crate::source::Result;
use crate::syntax::MAX_NESTING;

pub(super) const INFO: PassInfo = PassInfo {
    name: "inline",
    aliases: &[],
    help: "Replace calls by the callee's body, unless it is recursive or marked noinline",
    options: &[],
    per_function: false,
    build: |_, _| Ok(Box::new(Inline)),
};

/// How many ops inlining may add to a module. Calls that double at each level pass any limit.
const MAX_GROWTH: u64 = 4_000_000;

struct Inline;

impl Pass for Inline {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        let count = inline_table(module, context.dialects)?;
        context.record(format_args!("{}: {count} calls inlined", INFO.name));
        Ok(())
    }
}

/// A function that may be inlined, with what it comes to once its own calls are.
struct Callee {
    function: Op,
    size: Size,
}

#[derive(Clone, Copy, Default)]
struct Size {
    ops: u64,
    depth: usize,
}

/// Inlines in `module` and the modules nested in it, and returns the number of calls replaced.
fn inline_table(module: &mut Module, dialects: &Dialects) -> Result<usize> {
    let (callees, mut ops) = (callees(module, dialects), std::mem::take(module.ops_mut()));
    let mut inliner = Inliner {
        module,
        dialects,
        callees: &callees,
        replacements: ValueMap::default(),
        count: 0,
        labels: HashSet::new(),
    };
    // A private callee is worth expanding only if something still refers to it afterwards.
    let (mut dormant, mut pending) = (HashMap::new(), Vec::new());
    for (index, op) in ops.iter().enumerate() {
        match op.symbol().filter(|name| !op.is_public() && callees.contains_key(name)) {
            Some(name) => pending.extend(dormant.insert(name, index)),
            None => pending.push(index),
        }
    }
    module.top().visit_symbols(&mut |name| pending.extend(dormant.remove(&name)));
    let mut budget = MAX_GROWTH + ops.iter().map(|op| size(op, &HashMap::new()).ops).sum::<u64>();
    while let Some(index) = pending.pop() {
        let op = &mut ops[index];
        if op.is("builtin.module") {
            inliner.count += module.without_ops().lend(op, |inner| inline_table(inner, dialects))?;
        } else if dialects.describe(op).is_some_and(|def| def.has(Traits::FUNCTION | Traits::INITIALIZER)) {
            let Size { ops, depth } = size(op, &callees);
            let refusal = |limit: String| module.error(op, format!("inlining here {limit}; mark a callee `noinline`"));
            budget = budget
                .checked_sub(ops)
                .ok_or_else(|| refusal(format!("adds more than the limit of {MAX_GROWTH} ops")))?;
            if depth >= MAX_NESTING {
                return Err(refusal(format!("nests past the limit of {MAX_NESTING} levels")));
            }
            inliner.expand_function(op);
        }
        op.walk(&mut |op| op.visit_symbols(&mut |name| pending.extend(dormant.remove(&name))));
    }
    let count = inliner.count;
    ops.retain(|op| op.symbol().is_none_or(|name| !dormant.contains_key(&name)));
    *module.ops_mut() = ops;
    Ok(count)
}

/// The functions that are called and may be inlined.
fn callees(module: &Module, dialects: &Dialects) -> HashMap<Name, Callee> {
    let mut called = HashSet::new();
    module.top().walk(&mut |op| called.extend(op.local_callee()));
    let functions =
        module.ops().iter().filter(|op| op.is_described() && dialects.traits(op).contains(Traits::FUNCTION));
    let functions: Vec<_> =
        functions.filter_map(|op| Some((op.symbol().filter(|name| called.contains(name))?, op))).collect();
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: HashMap<Name, NodeIndex> = functions.iter().map(|(name, _)| (*name, graph.add_node(()))).collect();
    for (name, function) in &functions {
        function.walk(&mut |op| {
            if let Some(&callee) = op.local_callee().and_then(|callee| nodes.get(&callee)) {
                graph.add_edge(nodes[name], callee, ());
            }
        });
    }
    let mut callees = HashMap::new();
    for component in kosaraju_scc(&graph) {
        let (name, function) = functions[component[0].index()];
        let is_recursive = component.len() > 1 || graph.contains_edge(component[0], component[0]);
        if !is_recursive && may_inline(function, module) {
            callees.insert(name, Callee { size: size(function, &callees), function: function.clone() });
        }
    }
    callees
}

/// Whether a function or a call says that it must stay as it is. An affinity places the call as a whole.
fn is_held(op: &Op) -> bool {
    op.is_pinned() || op.get("stream.affinity").is_some()
}

fn may_inline(function: &Op, module: &Module) -> bool {
    let result_count = function.function_signature().1.len();
    let ends_well =
        |last: &Op| !last.successors().is_empty() || last.is_return() && last.operands().len() == result_count;
    // Most affine ops take only operands that are defined at the top of their own function.
    let mut is_affine = false;
    function.walk(&mut |op| {
        is_affine |= op.name().strip_prefix("affine.").is_some_and(|rest| !matches!(rest, "apply" | "min" | "max"));
    });
    function.body().is_some()
        && function.blocks().all(|block| block.ops.last().is_some_and(ends_well))
        && Flavor::of(function).is_some()
        && !(is_held(function) || is_affine || module.defines_pinned_value(function))
}

/// An upper bound on what `op` comes to with its calls inlined.
fn size(op: &Op, callees: &HashMap<Name, Callee>) -> Size {
    let own = op
        .local_callee()
        .and_then(|name| callees.get(&name))
        .map_or(Size::default(), |callee| Size { depth: callee.size.depth.saturating_sub(1), ..callee.size });
    op.children().map(|child| size(child, callees)).fold(
        Size { ops: own.ops.saturating_add(1), ..own },
        |all, child| Size { ops: all.ops.saturating_add(child.ops), depth: all.depth.max(child.depth + 1) },
    )
}

struct Inliner<'a> {
    module: &'a Module,
    dialects: &'a Dialects,
    callees: &'a HashMap<Name, Callee>,
    /// For the results of inlined calls and the arguments of their bodies. A replacement may have one in turn, but
    /// never in a cycle: a value that is used ahead of its definition is pinned, and its call is not inlined.
    replacements: ValueMap<Value>,
    /// The labels in the body of the current function.
    labels: HashSet<Name>,
    count: usize,
}

/// What is still to be placed in a region.
enum Item {
    Op(Op),
    /// The start of a block, which has no ops yet.
    Block(Block),
}

impl Inliner<'_> {
    fn expand_function(&mut self, function: &mut Op) {
        self.labels = function.blocks().filter_map(|block| block.label).collect();
        function.regions_mut().iter_mut().for_each(|region| self.expand(region, true));
        let mut replacements = std::mem::take(&mut self.replacements);
        function.walk_mut(&mut |op| {
            for operand in op.operands_mut() {
                let first = *operand;
                while let Some(&next) = replacements.get(operand) {
                    *operand = Value { ty: first.ty, ..next };
                }
                // Each value on the way now leads straight to the end.
                let mut on_the_way = first;
                while let Some(next) = replacements.get_mut(&on_the_way).filter(|next| **next != *operand) {
                    on_the_way = std::mem::replace(next, *operand);
                }
            }
        });
    }

    /// Inlines the calls in `region`. A callee with branches fits only in one that `may_branch`.
    fn expand(&mut self, region: &mut Region, may_branch: bool) {
        let mut pending = Vec::new();
        push_blocks(&mut pending, std::mem::take(&mut region.blocks));
        while let Some(item) = pending.pop() {
            match item {
                Item::Block(block) => region.blocks.push(block),
                Item::Op(call) if self.inline(&call, may_branch, &mut pending) => self.count += 1,
                Item::Op(mut op) => {
                    let closed = Traits::VERBATIM | Traits::ISOLATED;
                    if self.dialects.describe(&op).is_some_and(|def| !def.has(closed)) {
                        op.regions_mut().iter_mut().for_each(|inner| self.expand(inner, false));
                    }
                    region.blocks.last_mut().expect("a block comes before its ops").ops.push(op);
                }
            }
        }
    }

    /// If `call` can be inlined, adds a copy of its callee's body to `pending`.
    fn inline(&mut self, call: &Op, may_branch: bool, pending: &mut Vec<Item>) -> bool {
        let Some(Callee { function, .. }) = call.local_callee().and_then(|name| self.callees.get(&name)) else {
            return false;
        };
        let is_straight =
            matches!(&function.regions()[0].blocks[..], [only] if only.ops.last().is_some_and(Op::is_return));
        let fits = function.body().is_some_and(|entry| entry.args.len() == call.operands().len())
            && function.function_signature().1.len() == call.results().len()
            && self.dialects.traits(call).contains(Traits::CALL);
        if !fits || !(is_straight || may_branch) || is_held(call) || self.module.defines_pinned_value(call) {
            return false;
        }
        let mut blocks = std::mem::take(&mut function.duplicate(&mut HashMap::new()).regions_mut()[0].blocks);
        self.replacements.extend(blocks[0].args.iter().copied().zip(call.operands().iter().copied()));
        let results = if is_straight {
            blocks[0].ops.pop().map_or(Vec::new(), |last| last.operands().to_vec())
        } else {
            self.join_returns(&mut blocks, call)
        };
        self.replacements.extend(call.results().iter().copied().zip(results));
        push_blocks(pending, blocks);
        // The entry block continues that of the call.
        pending.pop();
        true
    }

    /// Relabels a callee's blocks, and makes them return by branching to a new last one, whose arguments it gives.
    fn join_returns(&mut self, blocks: &mut Vec<Block>, call: &Op) -> Vec<Value> {
        let labels: HashMap<_, _> =
            blocks.iter().filter_map(|block| block.label).map(|old| (old, self.new_label())).collect();
        let exit = self.new_label();
        for block in blocks.iter_mut() {
            (block.label, block.header) = (block.label.map(|old| labels[&old]), None);
            let Some(last) = block.ops.last_mut() else { continue };
            if last.is_return() {
                *last = Op { successors: [exit].into(), ..Op::new("cf.br", last.operands(), &[]).located_at(last) };
            } else {
                last.successors.iter_mut().for_each(|label| *label = labels[&*label]);
            }
        }
        let types: Vec<_> = call.results().iter().map(|result| result.ty).collect();
        blocks.push_mut(Block { label: Some(exit), ..Block::new(&types) }).args.clone()
    }

    fn new_label(&mut self) -> Name {
        let mut label = Name::new(&format!("inlined{}", self.labels.len()));
        while !self.labels.insert(label) {
            label = Name::new(&format!("{label}_"));
        }
        label
    }
}

/// Stacks `blocks` so that they come off in order.
fn push_blocks(pending: &mut Vec<Item>, blocks: Vec<Block>) {
    for mut block in blocks.into_iter().rev() {
        pending.extend(std::mem::take(&mut block.ops).into_iter().rev().map(Item::Op));
        pending.push(Item::Block(block));
    }
}
