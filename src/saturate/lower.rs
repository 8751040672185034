//! Turning a function into terms, and a skeleton of the ops that keep their places.

use egg::Id;
use hashbrown::{HashMap, HashSet};

use super::index::OpInfo;
use super::language::{BodyKey, Children, Label, Leaf, MAX_LEVELS, Node, OpKey, Origin, Tie};
use super::matcher::View;
use super::skeleton::{Entry, Record, Skeleton, Treatment, Visit, schedule};
use super::symbols::{Freedom, is_table};
use super::terms::Terms;
use crate::dialect::Traits;
use crate::ir::{Block, Form, Op, Region, Value, ValueMap};
use crate::rule::Action;
use crate::source::Diagnostic;

/// What a loop's body is taken to run, for each time that the loop does.
const LOOP_WEIGHT: f64 = 8.0;

#[derive(Clone, Copy)]
struct Binding {
    meaning: Meaning,
    /// The barrier that the value is defined behind.
    barrier: u32,
}

#[derive(Clone, Copy)]
enum Meaning {
    Term(Id),
    /// A value that stays as it is: whether it is an argument, its moment, and its leaf once one is needed.
    Given(bool, u32, Option<Id>),
}

/// Where the ops being lowered stand.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The nearest region that may use no outer value that it did not use before, and its moment.
    barrier: u32,
    barrier_moment: u32,
    scope: u32,
    /// How many regions of pure ops are around.
    level: u8,
    is_verbatim: bool,
}

pub(super) struct Lowering<'a, 'b> {
    terms: &'a mut Terms<'b>,
    skeleton: Skeleton,
    values: ValueMap<Binding>,
    /// The leaf of each value from outside a barrier, or of each pinned value within one scope.
    outsiders: HashMap<(Value, u32, bool), Id>,
    place: Place,
    barriers: u32,
    moment: u32,
    /// No pure op can stand between the last moment and now, so that moment still serves.
    moment_is_current: bool,
    early: bool,
    diagnostics: &'a mut Vec<Diagnostic>,
}

/// Lowers `function`, which may run `early`, while globals are initialized.
pub(super) fn lower(
    function: &Op,
    early: bool,
    size: usize,
    terms: &mut Terms,
    diagnostics: &mut Vec<Diagnostic>,
) -> Skeleton {
    let mut lowering = Lowering {
        terms,
        skeleton: Skeleton::new(size),
        values: ValueMap::with_capacity_and_hasher(size, Default::default()),
        outsiders: HashMap::new(),
        place: Place::default(),
        barriers: 0,
        moment: 0,
        moment_is_current: false,
        early,
        diagnostics,
    };
    let treatment =
        if function.is_described() && function.regions().len() == 1 { Treatment::Function } else { Treatment::Barrier };
    lowering.skeleton.treatment = treatment;
    lowering.regions(function, treatment);
    lowering.terms.store.arguments.clear();
    lowering.skeleton
}

impl<'b> Lowering<'_, 'b> {
    fn now(&mut self) -> u32 {
        self.moment += u32::from(!std::mem::replace(&mut self.moment_is_current, true));
        self.moment
    }

    fn is_pinned(&self, value: &Value) -> bool {
        let pinned = &self.terms.store.context.layout.pinned;
        !pinned.is_empty() && pinned.contains(value)
    }

    #[inline]
    fn bind(&mut self, value: Value, meaning: Meaning) {
        if !self.is_pinned(&value) {
            self.values.insert(value, Binding { meaning, barrier: self.place.barrier });
        }
    }

    fn bind_given(&mut self, values: &[Value], are_arguments: bool) {
        let moment = self.now();
        values.iter().for_each(|&value| self.bind(value, Meaning::Given(are_arguments, moment, None)));
    }

    fn leaf(&mut self, origin: Origin, value: Value, moment: u32) -> Id {
        let node = self.terms.store.leaf(Leaf { origin, ty: value.ty, moment });
        self.terms.intern(node)
    }

    /// The term of a value that an op uses.
    #[inline]
    fn term(&mut self, value: Value) -> Id {
        match self.values.get(&value).copied() {
            Some(Binding { meaning: Meaning::Term(term) | Meaning::Given(_, _, Some(term)), barrier })
                if barrier == self.place.barrier =>
            {
                term
            }
            binding => self.first_term(value, binding),
        }
    }

    fn first_term(&mut self, value: Value, binding: Option<Binding>) -> Id {
        let given = |is_argument| if is_argument { Origin::Argument(value) } else { Origin::Result(value) };
        if let Some(Binding { meaning: Meaning::Given(is_argument, moment, _), barrier }) = binding
            && barrier == self.place.barrier
        {
            let term = self.leaf(given(is_argument), value, moment);
            self.bind(value, Meaning::Given(is_argument, moment, Some(term)));
            return term;
        }
        let key = (value, if binding.is_some() { self.place.barrier } else { self.place.scope }, binding.is_some());
        if let Some(&term) = self.outsiders.get(&key).filter(|&&term| self.terms.store.facts(term).ty == value.ty) {
            return term;
        }
        let term = match binding.map(|binding| binding.meaning) {
            Some(Meaning::Term(outer)) => {
                self.skeleton.roots.push(outer);
                let constant = self.terms.store.facts(outer).constant;
                self.terms.store.captured_constants.extend(constant.map(|constant| (outer, constant)));
                self.leaf(Origin::Captured(outer, value), value, self.place.barrier_moment)
            }
            Some(Meaning::Given(is_argument, ..)) => self.leaf(given(is_argument), value, self.place.barrier_moment),
            None => {
                self.moment_is_current = false;
                let moment = self.now();
                self.leaf(given(false), value, moment)
            }
        };
        self.outsiders.insert(key, term);
        term
    }

    fn info(&self, op: &Op) -> &'b OpInfo {
        let index = self.terms.store.context.index;
        if op.is_described() { index.op(op.name()) } else { index.undescribed(op.name()) }
    }

    fn regions(&mut self, op: &Op, treatment: Treatment) {
        let (outer, traits) = (self.place, self.info(op).traits);
        for region in op.regions() {
            self.place.is_verbatim |= treatment == Treatment::Verbatim;
            let weight = if traits.contains(Traits::LOOP) { LOOP_WEIGHT } else { 1.0 };
            let has_terminator = self.info(op).def().is_none_or(|def| def.implied_terminator.is_none());
            self.region(region, treatment, weight, has_terminator);
            self.set_place(outer);
        }
    }

    fn set_place(&mut self, place: Place) {
        if place.barrier != self.place.barrier {
            self.terms.store.arguments = if place.barrier == 0 { self.skeleton.arguments.clone() } else { Vec::new() };
        }
        (self.place, self.moment_is_current) = (place, false);
    }

    fn region(&mut self, region: &Region, treatment: Treatment, weight: f64, has_terminator: bool) {
        let (mut outer, has_loop) = (Vec::new(), region.has_loop());
        for visit in schedule(region) {
            let Visit::Enter { block: position, is_barrier } = visit else {
                self.skeleton.close_scope(self.place.scope);
                self.set_place(outer.pop().unwrap_or_default());
                continue;
            };
            let (block, mut place) = (&region.blocks[position], self.place);
            outer.push(place);
            let factor = if position == 0 {
                weight
            } else if has_loop && outer.len() == 2 {
                LOOP_WEIGHT
            } else {
                1.0
            };
            place.scope = self.skeleton.open_scope(place.scope, factor);
            self.moment_is_current = false;
            if is_barrier || position == 0 && treatment == Treatment::Barrier {
                self.barriers += 1;
                (place.barrier, place.barrier_moment) = (self.barriers, self.now());
            }
            self.set_place(place);
            self.bind_given(&block.args, true);
            if position == 0 && treatment == Treatment::Function {
                self.skeleton.arguments = block.args.iter().map(|&argument| self.term(argument)).collect();
                self.terms.store.arguments = self.skeleton.arguments.clone();
            }
            for (position, op) in block.ops.iter().enumerate() {
                self.op(op, has_terminator && position + 1 == block.ops.len());
            }
        }
    }

    /// Whether `op` can be a term, inside this many regions of pure ops.
    #[inline]
    fn floats(&self, op: &Op, info: &OpInfo, level: u8) -> bool {
        let traits = info.traits;
        !op.results().is_empty()
            && op.successors().is_empty()
            && self.terms.store.context.symbols.freedom(op, traits, self.early) == Freedom::FULL
            && (level > 0 || !traits.contains(Traits::LOCAL))
            && !op.results().iter().any(|result| self.is_pinned(result))
            && (op.regions().is_empty() || self.region_floats(op, info, level))
    }

    fn region_floats(&self, op: &Op, info: &OpInfo, level: u8) -> bool {
        let (traits, [Region { blocks, .. }]) = (info.traits, op.regions()) else { return false };
        let [block] = &blocks[..] else { return false };
        if traits.intersects(Traits::VERBATIM | Traits::ISOLATED) && captures(op) {
            return false;
        } else if traits.contains(Traits::VERBATIM) {
            return op
                .props()
                .entries()
                .iter()
                .all(|(name, _)| info.def().is_some_and(|def| def.attribute(*name).is_some()));
        }
        let Some((last, ops)) = block.ops.split_last() else { return false };
        let is_plain_terminator =
            self.info(last).traits.contains(Traits::TERMINATOR) && last.props().is_empty() && last.attrs().is_empty();
        (!traits.contains(Traits::CONTROL) || info.body_is_matched)
            && level < MAX_LEVELS
            && is_plain_terminator
            && last.regions().is_empty()
            && !block.args.iter().chain(block.ops.iter().flat_map(Op::operands)).any(|value| self.is_pinned(value))
            && ops.iter().all(|inner| self.floats(inner, self.info(inner), level + 1))
    }

    fn key(op: &Op, tie: Tie) -> OpKey {
        let (operands, results) =
            (op.operands().iter().map(|value| value.ty).collect(), op.results().iter().map(|value| value.ty).collect());
        OpKey { name: op.name(), props: op.props(), attrs: op.attrs(), operands, results, body: None, tie }
    }

    #[inline]
    fn op(&mut self, op: &Op, must_stay: bool) {
        let info = self.info(op);
        if !must_stay && !self.place.is_verbatim && (self.place.level > 0 || self.floats(op, info, 0)) {
            self.pure_op(op, info)
        } else {
            self.fixed_op(op, info, must_stay)
        }
    }

    #[inline]
    fn pure_op(&mut self, op: &Op, info: &'b OpInfo) {
        let mut children: Children = op.operands().iter().map(|&operand| self.term(operand)).collect();
        let position = self.skeleton.start_record(children.iter().copied().map(Some));
        let mut key = Self::key(
            op,
            if info.traits.contains(Traits::LOCAL) { Tie::Region(self.place.level - 1) } else { Tie::Free },
        );
        if let Some(block) = op.body().filter(|_| !info.traits.contains(Traits::VERBATIM)) {
            key.body = self.body(block, &mut children);
        }
        let label = self.terms.store.label(key, info);
        let written = self.terms.intern(Node { label, children });
        if self.terms.store.context.options.measure {
            self.skeleton.cost +=
                self.terms.store.cost(self.terms.node(written), written) * self.skeleton.weight(self.place.scope);
        }
        self.notice(op, info, written);
        let term = self.terms.simplified(written);
        self.follow(op, written, term);
        self.moment_is_current = false;
        self.bind_results(op, term, position, Entry::Pure { term, label });
    }

    /// Tells the trace, if there is one, that the term of `op` was `written` and is now `term`.
    #[inline]
    fn follow(&mut self, op: &Op, written: Id, term: Id) {
        if let (Some(trace), Some(&value)) = (&mut self.terms.trace, op.results().first()) {
            trace.follow(&self.terms.nodes, value, op.span().unwrap_or_default(), written, term);
        }
    }

    /// Binds the results of `op` to `term`, or to its projections, and completes the op's record.
    #[inline]
    fn bind_results(&mut self, op: &Op, term: Id, position: usize, entry: Entry) {
        self.skeleton.occur(term, self.place.scope);
        let projections = self.skeleton.projections.len() as u32;
        if let [only] = op.results() {
            self.bind(*only, Meaning::Term(term));
        } else {
            for (index, &result) in op.results().iter().enumerate() {
                let projection = self.terms.simplify(Node::new(Label::Result(index as u32), &[term]));
                self.skeleton.projections.push(projection);
                self.skeleton.occur(projection, self.place.scope);
                self.bind(result, Meaning::Term(projection));
            }
        }
        let end = self.skeleton.records.len() as u32;
        let record = &mut self.skeleton.records[position];
        *record = Record { entry, projections, end, ..*record };
    }

    /// Lowers the region of a pure op, and appends what it yields to `children`.
    fn body(&mut self, block: &Block, children: &mut Children) -> Option<Box<BodyKey>> {
        let (outer, (last, ops)) = (self.place, block.ops.split_last()?);
        self.place = Place { level: outer.level + 1, scope: self.skeleton.open_scope(outer.scope, 1.0), ..outer };
        for (index, &argument) in block.args.iter().enumerate() {
            let node = self.terms.store.parameter(outer.level, index, argument.ty);
            let term = self.terms.intern(node);
            self.bind(argument, Meaning::Term(term));
        }
        ops.iter().for_each(|op| self.op(op, false));
        children.extend(last.operands().iter().map(|&value| self.term(value)));
        self.skeleton.close_scope(self.place.scope);
        self.place = outer;
        Some(Box::new(BodyKey {
            level: outer.level,
            parameters: block.args.iter().map(|value| value.ty).collect(),
            terminator: last.name(),
        }))
    }

    fn fixed_op(&mut self, op: &Op, info: &'b OpInfo, must_stay: bool) {
        let context = self.terms.store.context;
        let is_matched =
            info.is_matched && op.form() != Form::Opaque && op.regions().is_empty() && !self.place.is_verbatim;
        let needs_term = |lowering: &Self, value: &Value| {
            is_matched || matches!(lowering.values.get(value), Some(Binding { meaning: Meaning::Term(_), .. }))
        };
        let operands: smallvec::SmallVec<[_; 4]> =
            op.operands().iter().map(|value| needs_term(self, value).then(|| self.operand(*value))).collect();
        let position = self.skeleton.start_record(operands.iter().copied());
        let traits = context.index.rules.dialects().traits(op);
        self.skeleton.cost += self.skeleton.weight(self.place.scope) * f64::from(!traits.contains(Traits::TERMINATOR));
        self.skeleton.needs_cleanup |= !must_stay
            && context.symbols.freedom(op, traits, self.early) != Freedom::NONE
            && !traits.contains(Traits::TERMINATOR);
        let treatment = match traits {
            _ if op.regions().is_empty() => Treatment::Inline,
            _ if traits.contains(Traits::VERBATIM) || is_table(op, context.index.rules.dialects()) => {
                Treatment::Verbatim
            }
            _ if !op.is_described() || traits.contains(Traits::ISOLATED) => Treatment::Barrier,
            _ => Treatment::Inline,
        };
        let mut entry = Entry::Fixed { treatment, label: None };
        if is_matched {
            let moment = self.now();
            let label =
                self.terms.store.label(Self::key(op, Tie::Place(moment, self.terms.store.unused_number())), info);
            let written = self.terms.intern(Node { label, children: operands.iter().flatten().copied().collect() });
            let is_free = !must_stay && !op.results().iter().any(|result| self.is_pinned(result));
            if self.notice(op, info, written) && is_free {
                self.skeleton.needs_cleanup = true;
                match op.results().first() {
                    Some(&result) => _ = self.skeleton.erasable.insert(result),
                    None => return self.bind_results(op, written, position, Entry::Erased),
                }
            }
            if let Some(term) = is_free.then(|| self.terms.rewrite_effect(written, moment)).flatten() {
                self.follow(op, written, term);
                self.skeleton.roots.extend(matches!(self.terms.node(term).label, Label::Effect(_)).then_some(term));
                self.moment_is_current = false;
                return self.bind_results(op, term, position, Entry::Pure { term, label });
            }
            entry = Entry::Fixed { treatment, label: Some(label) };
            self.skeleton.roots.extend(operands.iter().flatten());
            return self.bind_results(op, written, position, entry);
        }
        self.skeleton.roots.extend(operands.iter().flatten());
        self.regions(op, treatment);
        self.bind_given(op.results(), false);
        self.skeleton.records[position].entry = entry;
    }

    /// The term of an operand of an op that keeps its place. An opaque op does not state its operands' types.
    fn operand(&mut self, value: Value) -> Id {
        let known = match self.values.get(&value) {
            Some(Binding { meaning: Meaning::Term(term), .. }) => self.terms.store.facts(*term).ty,
            _ => value.ty,
        };
        self.term(Value { ty: known, ..value })
    }

    /// Reports the diagnostics that match `op`, and says whether it may be erased when unused.
    #[inline]
    fn notice(&mut self, op: &Op, info: &OpInfo, term: Id) -> bool {
        let (terms, mut is_erasable) = (&mut *self.terms, false);
        for entry in &info.notices {
            terms.matcher.run(
                &terms.store,
                &View::of_terms(&terms.nodes),
                &entry.variant,
                term,
                &terms.nodes[usize::from(term)],
                None,
            );
            match &entry.variant.action {
                _ if !terms.matcher.has_matches() => {}
                Action::Diagnose(severity, message) => {
                    let place = Some(terms.store.context.source.excerpt(op.span().unwrap_or_default()));
                    self.diagnostics.push(Diagnostic { severity: *severity, message: message.clone(), place });
                }
                _ => is_erasable = true,
            }
        }
        is_erasable
    }
}

/// Whether the ops inside `op` use a value from outside it.
fn captures(op: &Op) -> bool {
    let (mut defined, mut found) = (HashSet::new(), false);
    op.walk(&mut |inner| {
        found |= !std::ptr::eq(inner, op) && inner.operands().iter().any(|value| !defined.contains(value));
        defined.extend(inner.results().iter().chain(inner.blocks().flat_map(|block| &block.args)).copied());
    });
    found
}
