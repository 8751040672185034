//! Finding the matches of one pattern at one node, by backtracking over its steps.

use egg::Id;

use super::graph::{Member, Time};
use super::index::{Entry, Group};
use super::language::{HeadId, Label, Node, Origin};
use super::store::{Head, Store};
use crate::ir::{Dict, Op};
use crate::rule::{Action, AttrPattern, BodyPattern, Bound, Datum, OpPattern, Operand, Slot, Step, Variant};

/// How many users of a shared value are tried for each further root of a rule.
const MAX_JOINED: usize = 256;

/// The classes that patterns are matched against.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub nodes: &'a [Node],
    /// If this is empty, each node is a class of its own.
    pub members: &'a [Member],
    /// The nodes that use each class, for rules with several roots.
    pub users: &'a [Vec<Id>],
}

impl<'a> View<'a> {
    pub fn of_terms(nodes: &'a [Node]) -> Self {
        Self { nodes, members: &[], users: &[] }
    }

    #[inline]
    pub fn leader(&self, id: Id) -> Id {
        self.members.get(usize::from(id)).map_or(id, |member| member.leader)
    }

    /// The distinct nodes in the class that `leader` leads.
    #[inline]
    pub fn class(&self, leader: Id) -> impl Iterator<Item = Id> + use<'a> {
        let members = self.members;
        let ring = std::iter::successors(Some(leader), move |&id| {
            members.get(usize::from(id)).map(|member| member.next).filter(|&next| next != leader)
        });
        ring.filter(move |&id| members.get(usize::from(id)).is_none_or(|member| !member.is_duplicate))
    }
}

/// One way in which a pattern fits.
#[derive(Clone, Copy)]
pub(super) struct Match<'a> {
    pub slots: &'a [Bound],
    pub lists: &'a [Id],
    /// An op that the rewrite drops has a flag, so the rewrite is only a refinement.
    pub drops_flags: bool,
    /// An op below the root has effects.
    pub spans_effects: bool,
    nodes: &'a [Bound],
}

impl Match<'_> {
    pub fn term(&self, slot: Slot) -> Id {
        term_in(self.slots, slot)
    }

    /// The node that the op in `slot` matched, if the matcher [records](Matcher::recorded_root) them.
    pub fn node(&self, slot: Slot) -> Option<Id> {
        if let Bound::Term(id) = self.nodes.get(slot)? { Some(*id) } else { None }
    }

    /// The term or terms in a slot, or those that its region yields.
    pub fn terms(&self, slot: Slot) -> &[Id] {
        match &self.slots[slot] {
            Bound::Term(term) => std::slice::from_ref(term),
            Bound::Terms(start, end) | Bound::Body(_, start, end) => &self.lists[*start as usize..*end as usize],
            Bound::Absent | Bound::Attr(_) => &[],
        }
    }
}

#[inline]
fn term_in(slots: &[Bound], slot: Slot) -> Id {
    match slots[slot] {
        Bound::Term(id) => id,
        _ => unreachable!("a step reads only slots that earlier steps filled with terms"),
    }
}

/// Keeps its buffers from one run to the next.
#[derive(Default)]
pub(super) struct Matcher {
    slots: Vec<Bound>,
    lists: Vec<Id>,
    /// The slots of each match, one after another.
    found: Vec<Bound>,
    paths: Vec<Path>,
    /// How many nodes the last run looked at.
    pub steps: u64,
    /// See [`crate::rule::Scope::assumed_size`].
    pub assumed_size: Option<i64>,
    /// The id of the root node, if each match is to say which nodes it went through. They follow its slots.
    pub recorded_root: Option<Id>,
}

/// What holds for the path of choices so far.
#[derive(Clone, Copy)]
struct Path {
    has_fresh: bool,
    drops_flags: bool,
    spans_effects: bool,
}

struct Run<'a, 'b> {
    store: &'a Store<'b>,
    view: &'a View<'a>,
    variant: &'a Variant,
    root: &'a Node,
    limit: Limit<'a>,
    matcher: &'a mut Matcher,
}

/// What limits a run in a search.
#[derive(Clone, Copy)]
pub(super) struct Limit<'a> {
    /// Matches in which no node was seen anew after this time have been found before, and are left out.
    pub since: Option<Time>,
    pub max_steps: u64,
    /// Whether a match would add nothing, which is quicker to tell than whether its guards hold.
    pub is_redundant: Option<SlotTest<'a>>,
}

type SlotTest<'a> = &'a dyn Fn(&[Bound]) -> bool;

impl<'a> Store<'a> {
    /// The entries in `groups` that may match at `node`.
    #[inline]
    pub fn candidates(&self, groups: &'a [Group], node: &Node) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let marks =
            |child: Option<&Id>| child.filter(|_| !groups.is_empty()).map_or(0, |&child| self.facts(child).marks);
        let marks = [marks(node.children.first()), marks(node.children.get(1)), marks(node.children.last())];
        let (twins, commutative) = (matches!(node.children[..], [a, b, ..] if a == b), self.is_commutative(node.label));
        let entries = self.context.index.opened(groups, marks[0] | marks[1] | marks[2], self.integers.clone());
        entries.filter(move |entry| entry.may_match(marks, twins, commutative))
    }
}

impl Matcher {
    /// Finds the matches that start at `root`, a node of the class `id`, and pass their guards.
    pub fn run(&mut self, store: &Store, view: &View, variant: &Variant, id: Id, root: &Node, limit: Option<Limit>) {
        self.slots.resize(variant.slots, Bound::Absent);
        self.slots[0] = Bound::Term(id);
        if let Some(root) = self.recorded_root {
            self.slots.push(Bound::Term(root));
            self.slots.resize(2 * variant.slots, Bound::Absent);
        }
        self.lists.clear();
        self.found.clear();
        self.paths.clear();
        self.steps = 0;
        let limit = limit.unwrap_or(Limit { since: None, max_steps: u64::MAX, is_redundant: None });
        let path = Path { has_fresh: limit.since.is_none(), drops_flags: false, spans_effects: false };
        Run { store, view, variant, root, limit, matcher: self }.from(0, path);
    }

    #[inline]
    pub fn has_matches(&self) -> bool {
        !self.paths.is_empty()
    }

    pub fn matches(&self) -> impl Iterator<Item = Match<'_>> {
        let all = self.found.chunks_exact(self.slots.len().max(1)).zip(&self.paths);
        all.map(|(slots, &Path { drops_flags, spans_effects, .. })| {
            let (slots, nodes) = slots.split_at(slots.len() >> u8::from(self.recorded_root.is_some()));
            Match { slots, lists: &self.lists, drops_flags, spans_effects, nodes }
        })
    }
}

impl Run<'_, '_> {
    #[inline]
    fn term(&self, slot: Slot) -> Id {
        term_in(&self.matcher.slots, slot)
    }

    /// Runs the steps from number `next` on.
    fn from(&mut self, next: usize, mut path: Path) {
        let variant = self.variant;
        for (position, step) in variant.steps.iter().enumerate().skip(next) {
            let holds = match step {
                Step::Op(op) => {
                    return self.each_node(op.term, path, |run, node, path| run.op(op, node, position + 1, path));
                }
                Step::Result { term, index, of } => {
                    return self.each_node(*term, path, |run, node, path| {
                        if node.label == Label::Result(*index) {
                            run.matcher.slots[*of] = Bound::Term(run.view.leader(node.children[0]));
                            run.from(position + 1, path);
                        }
                    });
                }
                Step::Join { root, anchor, depth } => return self.join(*root, *anchor, *depth, position + 1, path),
                Step::Constant(slot, literal) => {
                    let term = self.term(*slot);
                    path.has_fresh = path.has_fresh || self.is_recent(term, |member| member.grew.max(member.seen_anew));
                    self.store.facts(term).constant.is_some_and(|value| {
                        literal.as_ref().is_none_or(|literal| Datum::of_constant(value).equals(literal))
                    })
                }
                Step::Same(a, b) => self.same(self.matcher.slots[*a], self.matcher.slots[*b]),
                Step::Parameter { term, body, index } => self.is_parameter(self.term(*term), self.level(*body), *index),
                Step::Captured { term, body } => {
                    self.store.facts(self.term(*term)).levels >> self.level(*body) & 1 == 0
                }
            };
            if !holds {
                return;
            }
        }
        if path.has_fresh
            && !self.limit.is_redundant.is_some_and(|test| test(&self.matcher.slots))
            && self.guards_hold()
        {
            self.matcher.found.extend_from_slice(&self.matcher.slots);
            self.matcher.paths.push(path);
        }
    }

    #[inline]
    fn is_recent(&self, id: Id, time: impl Fn(&Member) -> Time) -> bool {
        self.view.members.get(usize::from(id)).map(time) > self.limit.since
    }

    #[inline]
    fn guards_hold(&self) -> bool {
        let Matcher { slots, lists, assumed_size, .. } = &*self.matcher;
        self.variant.guards.is_empty() || self.store.guards_hold(self.variant, slots, lists, *assumed_size)
    }

    #[inline]
    fn each_node(&mut self, slot: Slot, path: Path, mut visit: impl FnMut(&mut Self, &Node, Path)) {
        if slot == 0 {
            return visit(self, self.root, path);
        }
        let (view, class) = (self.view, self.term(slot));
        if view.members.get(usize::from(class)).is_some_and(Member::is_solved) {
            return;
        }
        for node in view.class(class) {
            self.matcher.steps += 1;
            if self.matcher.steps > self.limit.max_steps {
                return;
            }
            if let Some(recorded) = self.matcher.slots.get_mut(self.variant.slots + slot) {
                *recorded = Bound::Term(node);
            }
            let has_fresh = path.has_fresh || self.is_recent(node, |member| member.seen_anew);
            visit(self, &view.nodes[usize::from(node)], Path { has_fresh, ..path });
        }
    }

    #[inline]
    fn op(&mut self, pattern: &OpPattern, node: &Node, next: usize, mut path: Path) {
        let store = self.store;
        let Some((id, head)) =
            node.label.head().map(|id| (id, store.head(id))).filter(|(_, head)| head.key.name == pattern.name)
        else {
            return;
        };
        if head.has_foreign_elements
            && store.context.index.rules.rules[self.variant.rule].is_builtin
            && matches!(self.variant.action, Action::Replace(_))
        {
            return;
        }
        path.spans_effects |= pattern.term != 0 && matches!(node.label, Label::Effect(_));
        let is_bare = head.key.props.is_empty()
            && head.key.attrs.is_empty()
            && pattern.attributes.is_empty()
            && pattern.rest.is_none();
        let (operands, yields) = node.children.split_at(head.key.operands.len());
        if !(is_bare || self.attributes(pattern, head, &mut path))
            || !pattern.body.as_ref().is_none_or(|body| self.body(body, id, yields))
            || !store.is_well_formed(head)
        {
            return;
        }
        if let ([flat], false) = (&pattern.operands[..], pattern.searches) {
            if self.operands(flat, operands, None) {
                self.from(next, path);
            }
            if operands.len() > 1
                && self.view.leader(operands[0]) != self.view.leader(operands[1])
                && store.is_commutative(node.label)
            {
                let mut swapped = super::language::Children::from_slice(operands);
                swapped.swap(0, 1);
                if self.operands(flat, &swapped, None) {
                    self.from(next, path);
                }
            }
        } else {
            self.grouped_operands(pattern, head, operands, next, path);
        }
    }

    /// Goes on with each way in which the lists of `pattern` fit.
    fn grouped_operands(&mut self, pattern: &OpPattern, head: &Head, operands: &[Id], next: usize, path: Path) {
        let all = 0..operands.len();
        let ranges = if pattern.operands.len() == 1 { std::slice::from_ref(&all) } else { &head.groups };
        for first in 0..=if pattern.searches { operands.len() } else { 0 } {
            let mut groups = pattern.operands.iter().zip(ranges.iter().cloned());
            if groups.all(|(group, range)| self.operands(group, &operands[range], Some(first))) {
                self.from(next, path);
            }
        }
    }

    fn list(&mut self, terms: &[Id]) -> (u32, u32) {
        let start = self.matcher.lists.len() as u32;
        self.matcher.lists.extend(terms.iter().map(|&term| self.view.leader(term)));
        (start, self.matcher.lists.len() as u32)
    }

    /// Where there are two splices, `first` is the length of the first.
    #[inline]
    fn operands(&mut self, patterns: &[Operand], mut terms: &[Id], first: Option<usize>) -> bool {
        for (position, pattern) in patterns.iter().enumerate() {
            match (*pattern, terms.len()) {
                (Operand::One(slot), 1..) => {
                    (self.matcher.slots[slot], terms) = (Bound::Term(self.view.leader(terms[0])), &terms[1..])
                }
                (Operand::Splice(slot), left) => {
                    let later = &patterns[position + 1..];
                    let is_last = later.iter().all(|operand| matches!(operand, Operand::One(_)));
                    let length = if is_last { left.checked_sub(later.len()) } else { first };
                    let Some(length) = length.filter(|&length| length <= left) else { return false };
                    let (start, end) = self.list(&terms[..length]);
                    (self.matcher.slots[slot], terms) = (Bound::Terms(start, end), &terms[length..]);
                }
                _ => return false,
            }
        }
        terms.is_empty()
    }

    /// Tests and binds the attributes that the pattern names. Of the others, the op may have only flags.
    fn attributes(&mut self, pattern: &OpPattern, head: &Head, path: &mut Path) -> bool {
        let described = |name| head.info.def().and_then(|def| def.attribute(name));
        for &(name, test) in &pattern.attributes {
            let value = head.key.props.find(name).or_else(|| head.key.attrs.find(name));
            match test {
                AttrPattern::Is(wanted) if wanted == value => {}
                AttrPattern::Is(_) => return false,
                AttrPattern::Bind(slot) => {
                    self.matcher.slots[slot] =
                        value.or_else(|| described(name)?.implied()).map_or(Bound::Absent, Bound::Attr)
                }
            }
        }
        let is_named = |name| pattern.attributes.iter().any(|(named, _)| *named == name);
        if let Some(slot) = pattern.rest {
            let rest: Dict = head.key.props.filter(|name| !is_named(name) && name != Op::SEGMENTS);
            self.matcher.slots[slot] = Bound::Attr(rest.into());
        }
        if pattern.kept {
            return true;
        }
        path.drops_flags |= head.has_flags;
        if pattern.rest.is_none() && !head.meaningful.entries().iter().all(|(name, _)| is_named(*name)) {
            return false;
        }
        let passes_on = pattern.term == 0 && self.store.context.index.rules.passes_on_annotations(self.variant);
        passes_on || head.key.attrs.entries().iter().all(|(name, _)| is_named(*name))
    }

    fn body(&mut self, pattern: &BodyPattern, head: HeadId, yields: &[Id]) -> bool {
        let Some(body) = &self.store.head(head).key.body else { return false };
        let (start, end) = self.list(yields);
        self.matcher.slots[pattern.slot] = Bound::Body(head.0, start, end);
        pattern.shape.as_ref().is_none_or(|(parameters, slots)| {
            slots
                .iter()
                .zip(yields)
                .for_each(|(&slot, &term)| self.matcher.slots[slot] = Bound::Term(self.view.leader(term)));
            *parameters == body.parameters.len() && slots.len() == yields.len()
        })
    }

    fn level(&self, body: Slot) -> u8 {
        match self.matcher.slots[body] {
            Bound::Body(head, ..) => self.store.head(HeadId(head)).key.body.as_ref().map_or(0, |body| body.level),
            _ => unreachable!("a region is bound before the steps inside it"),
        }
    }

    fn is_parameter(&self, term: Id, level: u8, index: usize) -> bool {
        self.view.class(term).any(|node| match self.view.nodes[usize::from(node)].label {
            Label::Leaf(leaf) => matches!(self.store.leaves[leaf.0 as usize].origin, Origin::Parameter(at, position) if (at, position as usize) == (level, index)),
            _ => false,
        })
    }

    #[inline]
    fn same(&self, a: Bound, b: Bound) -> bool {
        let list = |start: u32, end: u32| &self.matcher.lists[start as usize..end as usize];
        match (a, b) {
            (Bound::Terms(a, a_end), Bound::Terms(b, b_end)) => list(a, a_end) == list(b, b_end),
            (Bound::Body(one, a, a_end), Bound::Body(other, b, b_end)) => {
                self.store.head(HeadId(one)).key.body == self.store.head(HeadId(other)).key.body
                    && list(a, a_end) == list(b, b_end)
            }
            _ => a == b,
        }
    }

    /// Tries as a further root each class that uses the anchor within `depth` ops, and is not a root already.
    fn join(&mut self, root: Slot, anchor: Slot, depth: usize, next: usize, path: Path) {
        let Bound::Term(anchor) = self.matcher.slots[anchor] else { return };
        let (mut found, mut level) = (vec![anchor], 0..1);
        for _ in 0..depth {
            for position in level.clone() {
                for &user in self.view.users.get(usize::from(found[position])).into_iter().flatten().take(MAX_JOINED) {
                    if found.len() <= MAX_JOINED && !found.contains(&self.view.leader(user)) {
                        found.push(self.view.leader(user));
                    }
                }
            }
            level = level.end..found.len();
        }
        for &user in &found[1..] {
            if self
                .variant
                .roots
                .iter()
                .take_while(|&&earlier| earlier != root)
                .all(|&earlier| self.term(earlier) != user)
            {
                self.matcher.slots[root] = Bound::Term(user);
                self.from(next, path);
            }
        }
    }
}
