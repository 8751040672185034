//! Turning terms back into ops. An op that still computes a needed term stays as it is, where it is; a term with a
//! new form is computed where its old one was.
//!
//! So nothing runs earlier than something that it refines did, and an op that can trap never leaves its guard.

use std::collections::VecDeque;

use egg::Id;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::language::{Children, HeadId, Label, MAX_LEVELS, Node, Origin};
use super::skeleton::{Entry, Record, Skeleton, Treatment, Visit, schedule};
use super::terms::Terms;
use crate::dialect::Traits;
use crate::ir::{Block, Form, Op, Region, Value, layout};

const NONE: u32 = u32::MAX;

/// A term that has been computed in an enclosing scope.
struct Computed {
    term: Id,
    /// Where its results start in [`Placer::values`].
    values: u32,
    /// The entry for the same term that this one hides.
    hidden: u32,
}

/// What the current block may use.
#[derive(Clone, Copy, Default)]
struct Horizon {
    /// Entries below this lie behind a barrier.
    floor: u32,
    /// For each level, the first entry made inside the region at that level, and where its arguments start.
    regions: [(u32, u32); MAX_LEVELS as usize],
}

struct Placer<'a, 'b> {
    terms: &'a Terms<'b>,
    skeleton: &'a Skeleton,
    /// What each of the lowered terms became.
    image: &'a [Option<Id>],
    live: Vec<bool>,
    next_record: usize,
    computed: Vec<Computed>,
    /// For each term, its latest entry in `computed`.
    latest: Vec<u32>,
    values: Vec<Value>,
    effects: HashMap<Label, u32>,
    horizon: Horizon,
    /// Where the op that is being placed was written. New ops take their location from it.
    anchor: Option<layout::Origin>,
    changes: u64,
}

/// Rewrites `function` to compute what `image` gives for each term of its `skeleton`. Says whether it changed.
pub(super) fn place(function: &mut Op, terms: &Terms, skeleton: &Skeleton, image: &[Option<Id>], roots: &[Id]) -> bool {
    let mut placer = Placer {
        terms,
        skeleton,
        image,
        live: terms.live(roots),
        next_record: 0,
        computed: Vec::with_capacity(skeleton.records.len()),
        latest: vec![NONE; terms.nodes.len()],
        values: Vec::with_capacity(skeleton.records.len()),
        effects: HashMap::new(),
        horizon: Horizon::default(),
        anchor: None,
        changes: 0,
    };
    placer.regions(function, skeleton.treatment);
    placer.changes > 0
}

impl Placer<'_, '_> {
    #[inline]
    fn image(&self, term: Id) -> Option<Id> {
        self.image[usize::from(term)]
    }

    fn regions(&mut self, op: &mut Op, treatment: Treatment) {
        let mut must_reprint = false;
        for region in op.regions_mut() {
            let before = self.changes;
            self.region(region, treatment);
            must_reprint |= region.closing.is_none() && self.changes > before;
        }
        if must_reprint {
            op.reprint();
        }
    }

    fn region(&mut self, region: &mut Region, treatment: Treatment) {
        let mut outer = Vec::new();
        for visit in schedule(region) {
            match visit {
                Visit::Enter { block, is_barrier } => {
                    outer.push(self.enter(is_barrier || block == 0 && treatment == Treatment::Barrier));
                    self.ops(&mut region.blocks[block].ops);
                }
                Visit::Leave => outer.pop().into_iter().for_each(|scope| self.leave(scope)),
            }
        }
    }

    /// Places the ops of a block. They go round one buffer, so that a large block is not held twice.
    fn ops(&mut self, ops: &mut Vec<Op>) {
        let (mut ring, mut placed) = (VecDeque::from(std::mem::take(ops)), Vec::new());
        for _ in 0..ring.len() {
            ring.pop_front().into_iter().for_each(|op| self.op(op, &mut placed));
            ring.extend(placed.drain(..));
        }
        *ops = ring.into();
    }

    fn enter(&mut self, is_barrier: bool) -> (usize, Horizon) {
        let outer = (self.computed.len(), self.horizon);
        if is_barrier {
            self.horizon.floor = self.computed.len() as u32;
        }
        outer
    }

    fn leave(&mut self, (length, horizon): (usize, Horizon)) {
        for entry in self.computed.drain(length..).rev() {
            self.latest[usize::from(entry.term)] = entry.hidden;
        }
        self.horizon = horizon;
    }

    #[inline]
    fn record(&mut self, term: Id, results: &[Value]) -> u32 {
        let values = self.values.len() as u32;
        self.values.extend_from_slice(results);
        let hidden = std::mem::replace(&mut self.latest[usize::from(term)], self.computed.len() as u32);
        self.computed.push(Computed { term, values, hidden });
        values
    }

    /// Where the results of `term` are, if they can be used here.
    #[inline]
    fn available(&self, term: Id) -> Option<u32> {
        let (entry, levels) = (self.latest[usize::from(term)], self.terms.store.facts(term).levels);
        let floor =
            levels.checked_ilog2().map_or(0, |level| self.horizon.regions[level as usize].0).max(self.horizon.floor);
        (entry != NONE && entry >= floor).then(|| self.computed[entry as usize].values)
    }

    #[inline]
    fn op(&mut self, mut op: Op, out: &mut Vec<Op>) {
        let record = self.skeleton.records[self.next_record];
        self.next_record += 1;
        self.anchor = op.origin.or(self.anchor);
        match record.entry {
            Entry::Pure { term, label } => self.pure_op(op, record, term, label, out),
            Entry::Erased => self.changes += 1,
            Entry::Fixed { treatment, label } => {
                self.set_operands(&mut op, record, out);
                self.regions(&mut op, treatment);
                self.effects.extend(label.map(|label| (label, self.values.len() as u32)));
                self.values.extend(label.map_or(&[][..], |_| op.results()));
                out.push(op);
            }
        }
    }

    #[inline]
    fn set_operands(&mut self, op: &mut Op, record: Record, out: &mut Vec<Op>) {
        let terms = &self.skeleton.operands[record.operands as usize..];
        for (operand, term) in op.operands_mut().iter_mut().zip(terms) {
            if let Some(term) = term.and_then(|term| self.image(term)) {
                let value = self.value(term, out);
                self.changes += u64::from(value != *operand);
                operand.id = value.id;
            }
        }
    }

    /// The term that the lowered `term` became, if it is needed, is an op, and has yet to be computed.
    #[inline]
    fn wanted(&self, term: Id) -> Option<Id> {
        let is_op = |term: Id| {
            self.terms.node(term).label.head().is_some()
                && (self.effects.is_empty() || !self.effects.contains_key(&self.terms.node(term).label))
        };
        self.image(term).filter(|&term| self.live[usize::from(term)] && is_op(term) && self.available(term).is_none())
    }

    #[inline]
    fn pure_op(&mut self, mut op: Op, record: Record, lowered: Id, label: Label, out: &mut Vec<Op>) {
        let (terms, several) = (self.terms, if op.results().len() > 1 { op.results().len() } else { 0 });
        match self.wanted(lowered) {
            Some(term) if self.is_unchanged(terms.node(term), label, record, op.operands().len()) => {
                self.set_operands(&mut op, record, out);
                if terms.node(term).children.len() > op.operands().len() || record.end as usize > self.next_record {
                    self.keep_body(&mut op, term, out);
                }
                self.record(term, op.results());
                out.push(op);
            }
            Some(term) => {
                self.compute(term, Some(&op), out);
                self.changes += 1;
            }
            None => self.changes += 1,
        }
        self.next_record = record.end as usize;
        for &projection in &self.skeleton.projections[record.projections as usize..][..several] {
            self.wanted(projection).inspect(|&term| _ = self.compute(term, None, out));
        }
    }

    /// Whether `node` is the op that was written, but for its operands' own rewrites.
    #[inline]
    fn is_unchanged(&self, node: &Node, label: Label, record: Record, count: usize) -> bool {
        let written = |position: usize| {
            self.skeleton.operands[record.operands as usize + position].and_then(|term| self.image(term))
        };
        let agrees = |a: usize, b: usize| written(a) == Some(node.children[b]);
        node.label == label
            && (2.min(count)..count).all(|position| agrees(position, position))
            && ((0..2.min(count)).all(|position| agrees(position, position))
                || self.terms.store.is_commutative(label) && agrees(0, 1) && agrees(1, 0))
    }

    /// Places the ops in the region of a pure op that stays.
    fn keep_body(&mut self, op: &mut Op, term: Id, out: &mut Vec<Op>) {
        let (before, is_written) = (self.changes, op.regions()[0].closing.is_some());
        let Some(block) = op.body_mut() else { return };
        let (mut old, mut ops) = (std::mem::take(&mut block.ops), Vec::new());
        let Some(mut terminator) = old.pop() else { return };
        let (scope, yields) = self.enter_body(term, &block.args, false, out);
        old.into_iter().for_each(|inner| self.op(inner, &mut ops));
        for (operand, &term) in terminator.operands_mut().iter_mut().zip(&yields) {
            let value = self.value(term, &mut ops);
            self.changes += u64::from(std::mem::replace(operand, value) != value);
        }
        self.leave(scope);
        ops.push(terminator);
        block.ops = ops;
        if !is_written && self.changes > before {
            op.reprint();
        }
    }

    /// Starts the region of `term`, with these arguments, and returns the terms that it yields. For a new region it
    /// first computes outside what does not depend on them and is safe there.
    fn enter_body(
        &mut self,
        term: Id,
        arguments: &[Value],
        is_new: bool,
        out: &mut Vec<Op>,
    ) -> ((usize, Horizon), Children) {
        let (terms, node) = (self.terms, self.terms.node(term));
        let head = node.label.head().map(|head| terms.store.head(head)).expect("only an op has a region");
        let (level, is_isolated) =
            (head.key.body.as_ref().map_or(0, |body| body.level), head.info.traits.contains(Traits::ISOLATED));
        let yields = Children::from_slice(&node.children[head.key.operands.len()..]);
        let (mut work, mut seen) =
            (if is_new && !is_isolated { yields.to_vec() } else { Vec::new() }, hashbrown::HashSet::new());
        while let Some(inner) = work.pop() {
            let facts = terms.store.facts(inner);
            if facts.levels >> level == 0 && !facts.may_trap {
                self.compute(inner, None, out);
            } else if seen.insert(inner) && (facts.levels >> level != 0 || self.available(inner).is_none()) {
                work.extend(terms.node(inner).children.iter().rev());
            }
        }
        let scope = self.enter(is_isolated);
        self.horizon.regions[level as usize] = (self.computed.len() as u32, self.values.len() as u32);
        self.values.extend_from_slice(arguments);
        (scope, yields)
    }

    #[inline]
    fn value(&mut self, term: Id, out: &mut Vec<Op>) -> Value {
        let position = self.available(term).unwrap_or_else(|| self.compute(term, None, out));
        self.values[position as usize]
    }

    /// The terms whose values `term` is made from, outside any region of its own.
    fn inputs(&self, term: Id) -> &[Id] {
        let node = self.terms.node(term);
        match node.label {
            label @ Label::Effect(_) if self.effects.contains_key(&label) => &[],
            label => {
                &node.children
                    [..label.head().map_or(node.children.len(), |head| self.terms.store.head(head).key.operands.len())]
            }
        }
    }

    /// Computes `goal` and whatever it lacks, and returns where its results are. It takes the place of `replaced`.
    fn compute(&mut self, goal: Id, replaced: Option<&Op>, out: &mut Vec<Op>) -> u32 {
        let (mut work, mut position): (SmallVec<[Id; 8]>, _) = ([goal][..].into(), 0);
        while let Some(&term) = work.last() {
            let pending = work.len();
            if self.available(term).is_none() {
                work.extend(self.inputs(term).iter().rev().copied().filter(|&input| self.available(input).is_none()));
            }
            if work.len() == pending {
                work.pop();
                position =
                    self.available(term).unwrap_or_else(|| self.make(term, replaced.filter(|_| term == goal), out));
            }
        }
        position
    }

    /// Computes a term whose inputs are all available.
    fn make(&mut self, term: Id, replaced: Option<&Op>, out: &mut Vec<Op>) -> u32 {
        let terms = self.terms;
        let node = terms.node(term);
        let position = |placer: &Self, input: Id| placer.available(input).expect("inputs are computed first") as usize;
        let mut inputs: SmallVec<[Value; 2]> =
            self.inputs(term).iter().filter_map(|&input| self.values.get(position(self, input)).copied()).collect();
        let head = match node.label {
            Label::Leaf(leaf) => {
                let value = self.leaf_value(terms.store.leaves[leaf.0 as usize].origin, out);
                return self.record(term, &[value]);
            }
            Label::Result(index) => {
                return self.record(term, &[self.values[position(self, node.children[0]) + index as usize]]);
            }
            label if let Some(&start) = self.effects.get(&label) => {
                let count = label.head().map_or(0, |head| terms.store.head(head).key.results.len());
                let results: SmallVec<[Value; 2]> = self.values[start as usize..][..count].into();
                return self.record(term, &results);
            }
            label if let Some(head) = label.head() => head,
            _ => return self.record(term, &inputs),
        };
        let is_constant = |position: usize| terms.store.facts(node.children[position]).constant.is_some();
        if terms.store.is_commutative(node.label) && is_constant(0) && !is_constant(1) {
            inputs.swap(0, 1);
        }
        let op = self.new_op(term, head, &inputs, replaced, out);
        let values = self.record(term, op.results());
        self.effects.extend(matches!(node.label, Label::Effect(_)).then_some((node.label, values)));
        self.changes += 1;
        out.push(op);
        values
    }

    fn leaf_value(&mut self, origin: Origin, out: &mut Vec<Op>) -> Value {
        match origin {
            Origin::Argument(value) | Origin::Result(value) => value,
            Origin::Parameter(level, index) => self.values[(self.horizon.regions[level as usize].1 + index) as usize],
            Origin::Captured(outer, value) => {
                let floor = std::mem::take(&mut self.horizon.floor);
                let value = self.image(outer).map_or(value, |outer| self.value(outer, out));
                self.horizon.floor = floor;
                value
            }
        }
    }

    fn new_op(&mut self, term: Id, head: HeadId, operands: &[Value], replaced: Option<&Op>, out: &mut Vec<Op>) -> Op {
        let terms = self.terms;
        let (key, form) = (
            &terms.store.head(head).key,
            if terms.store.head(head).info.def().is_some() { Form::Custom } else { Form::Foreign },
        );
        let origin = self.anchor.map(|origin| layout::Origin { current: false, moved: true, ..origin });
        let mut op =
            Op { form, props: key.props, attrs: key.attrs, origin, ..Op::new(key.name, operands, &key.results) };
        if let Some(old) = replaced.filter(|old| old.results().len() == op.results().len()) {
            op.results.iter_mut().zip(old.results()).for_each(|(result, old)| result.id = old.id);
            op.origin = old.origin.map(|origin| layout::Origin { current: false, ..origin });
        }
        if let Some(body) = &key.body {
            let mut block = Block::new(&body.parameters);
            let (scope, yields) = self.enter_body(term, &block.args, true, out);
            let values: Vec<_> = yields.iter().map(|&term| self.value(term, &mut block.ops)).collect();
            self.leave(scope);
            block.push(Op { origin, ..Op::new(body.terminator, &values, &[]) });
            op = op.with_region(block.into());
        }
        op
    }
}
