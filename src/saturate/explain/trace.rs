//! The record of the rewrites in one function.

use egg::Id;
use hashbrown::{HashMap, HashSet};

use super::{MAX_STEPS, Picture};
use crate::ir::Value;
use crate::rule::{Bound, Operand, Slot, Variant};
use crate::saturate::build::Plan;
use crate::saturate::language::{Label, Node};
use crate::saturate::matcher::{Match, View};
use crate::source::Span;

/// One use of a rule, between two of the trace's own terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rewrite {
    pub rule: usize,
    pub from: Id,
    pub to: Id,
    /// The rule matched `to` and built `from`.
    pub is_backwards: bool,
}

/// A value of the input, and what has become of it.
pub(super) struct Followed {
    pub value: Value,
    pub span: Span,
    /// Its term as it was written, and now.
    pub written: Id,
    pub term: Option<Id>,
    pub rewrites: Vec<Rewrite>,
}

/// What one search did.
#[derive(Default)]
pub(super) struct SearchLog {
    /// The trace's term for each of egg's nodes.
    pub nodes: Vec<Id>,
    pub equalities: Vec<Rewrite>,
    /// Each offer, with egg's ids for its two sides.
    pub offers: Vec<(Rewrite, Id, Id)>,
    /// The terms whose structure a proof may have to look into.
    pub involved: HashSet<Id>,
    /// For each live term, egg's node; and for each position among the final classes, the same.
    pub loaded: Vec<Option<Id>>,
    pub sources: HashMap<usize, Id>,
}

/// It copies terms into a store of its own, so that recording changes no id and so no result.
#[derive(Default)]
pub struct Trace {
    pub(super) nodes: Vec<Node>,
    ids: HashMap<Node, Id>,
    /// The copy of each of the function's terms.
    pub(super) copies: Vec<Id>,
    /// The rewrites that made each of the function's terms into what it became.
    stories: HashMap<Id, Vec<Rewrite>>,
    /// The same for each live term, in the pass over them that is under way.
    pub(super) pending: HashMap<Id, Vec<Rewrite>>,
    pub(super) values: Vec<Followed>,
    /// The value of the input that each of the trace's terms stands for.
    pub(super) names: HashMap<Id, Value>,
    pub(super) search: SearchLog,
    /// The rules that matched, and those that a limit held back.
    pub(super) matched: HashMap<usize, Rewrite>,
    pub(super) limited: HashSet<usize>,
    pub(super) picture: Option<Picture>,
}

/// Continues a story, up to one step more than is told. Stories include each other, so they can double at each step.
fn append(story: &mut Vec<Rewrite>, more: &[Rewrite]) {
    story.extend(more.iter().take((MAX_STEPS + 1).saturating_sub(story.len())));
}

impl Trace {
    fn intern(&mut self, node: Node) -> Id {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Id::from(self.nodes.len() - 1)
        })
    }

    /// Extends `copies` to all of `nodes`.
    fn copy_all(&mut self, nodes: &[Node], mut copies: Vec<Id>) -> Vec<Id> {
        for node in &nodes[copies.len()..] {
            let children = node.children.iter().map(|&child| copies[usize::from(child)]).collect();
            copies.push(self.intern(Node { label: node.label, children }));
        }
        copies
    }

    /// The copy of one of the function's `terms`.
    pub(super) fn term(&mut self, terms: &[Node], id: Id) -> Id {
        let copies = std::mem::take(&mut self.copies);
        self.copies = self.copy_all(terms, copies);
        self.copies[usize::from(id)]
    }

    /// The copy of one of egg's `nodes`.
    pub(super) fn node(&mut self, nodes: &[Node], id: Id) -> Id {
        let copies = std::mem::take(&mut self.search.nodes);
        self.search.nodes = self.copy_all(nodes, copies);
        self.search.nodes[usize::from(id)]
    }

    /// The terms that `plan` builds, node by node, and then what replaces each root.
    fn planned(&mut self, plan: &Plan, copy: impl Fn(&mut Self, Id) -> Id) -> (Vec<Id>, Vec<Id>) {
        let mut built = Vec::new();
        let term =
            |trace: &mut Self, built: &[Id], id| plan.position(id).map_or_else(|| copy(trace, id), |at| built[at]);
        for node in &plan.nodes {
            let children = node.children.iter().map(|&child| term(self, &built, child)).collect();
            built.push(self.intern(Node { label: node.label, children }));
        }
        let results = plan.results.iter().map(|&(id, _)| term(self, &built, id)).collect();
        (built, results)
    }

    /// Notes that `rule` replaces the term `id` by what `plan` builds.
    pub fn replace(&mut self, terms: &[Node], rule: usize, id: Id, plan: &Plan) {
        let to = self.planned(plan, |trace, id| trace.term(terms, id)).1[0];
        let rewrite = Rewrite { rule, from: self.term(terms, id), to, is_backwards: false };
        self.matched.insert(rule, rewrite);
        self.stories.insert(id, vec![rewrite]);
    }

    /// Notes that `rule` folds the term `id` to `constant`.
    pub fn fold(&mut self, terms: &[Node], rule: usize, id: Id, constant: Id) {
        let rewrite = Rewrite { rule, from: self.term(terms, id), to: self.term(terms, constant), is_backwards: false };
        self.stories.insert(id, vec![rewrite]);
    }

    /// Notes that the rewrite of `id` built `part`, which has been simplified in turn.
    pub fn continue_with(&mut self, id: Id, part: Id) {
        let story = if part == id { Vec::new() } else { self.story(part) };
        append(self.stories.entry(id).or_default(), &story);
    }

    pub(super) fn story(&self, term: Id) -> Vec<Rewrite> {
        self.stories.get(&term).cloned().unwrap_or_default()
    }

    /// Starts to follow `value`, whose term was `written` and is now `term`.
    pub fn follow(&mut self, terms: &[Node], value: Value, span: Span, written: Id, term: Id) {
        let rewrites = if written == term { Vec::new() } else { self.story(written) };
        for id in [written, term].map(|id| self.term(terms, id)) {
            self.names.entry(id).or_insert(value);
        }
        self.values.push(Followed { value, span, written, term: Some(term), rewrites });
    }

    /// Notes that the live term `old`, with its children updated, is `written`, which has been simplified.
    pub fn revisit(&mut self, old: Id, written: Id) {
        let story = self.story(written);
        append(self.pending.entry(old).or_default(), &story);
    }

    /// Ends a pass in which each live term became what `step` gives. With no step, the pass was taken back.
    pub fn advance(&mut self, terms: &[Node], step: Option<&[Option<Id>]>) {
        let (pending, mut values) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.values));
        for (followed, step) in values.iter_mut().filter_map(|followed| Some((followed, step?))) {
            append(
                &mut followed.rewrites,
                followed.term.and_then(|term| pending.get(&term)).map_or(&[], Vec::as_slice),
            );
            followed.term = followed.term.and_then(|term| *step.get(usize::from(term))?);
            if let Some(term) = followed.term.map(|term| self.term(terms, term)) {
                self.names.entry(term).or_insert(followed.value);
            }
        }
        self.values = values;
    }

    /// The term that a pattern matched at `slot`: the nodes that it looked at, over the classes that it did not.
    fn instance(&mut self, view: &View, variant: &Variant, found: Match, slot: Slot) -> Id {
        let Some(id) = found.node(slot) else { return self.node(view.nodes, found.term(slot)) };
        let own = self.node(view.nodes, id);
        self.search.involved.insert(own);
        let op = variant.ops().find(|op| op.term == slot);
        let singles = op
            .iter()
            .flat_map(|op| op.operands.iter().flatten())
            .filter_map(|operand| if let Operand::One(slot) = operand { Some(*slot) } else { None });
        let yields =
            op.iter().filter_map(|op| op.body.as_ref()?.shape.as_ref()).flat_map(|(_, yields)| yields.iter().copied());
        let projected = variant.steps.iter().filter_map(|step| {
            if let crate::rule::Step::Result { term, of, .. } = *step
                && term == slot
            {
                Some(of)
            } else {
                None
            }
        });
        let mut below: Vec<_> = singles.chain(yields).chain(projected).collect();
        let mut node = view.nodes[usize::from(id)].clone();
        for child in &mut node.children {
            let is_here = |slot: &Slot| matches!(found.slots[*slot], Bound::Term(term) if view.leader(term) == view.leader(*child));
            *child = match below.iter().position(is_here) {
                Some(position) => self.instance(view, variant, found, below.remove(position)),
                None => self.node(view.nodes, view.leader(*child)),
            };
        }
        let instance = self.intern(node);
        self.search.involved.insert(instance);
        instance
    }

    /// The two sides of a match in a search, for each root, and the term of each of the plan's nodes.
    pub fn sides(&mut self, view: &View, variant: &Variant, found: Match, plan: &Plan) -> (Vec<Rewrite>, Vec<Id>) {
        let (built, results) = self.planned(plan, |trace, id| trace.node(view.nodes, id));
        self.search.involved.extend(&built);
        let side = |(&root, to)| Rewrite {
            rule: variant.rule,
            from: self.instance(view, variant, found, root),
            to,
            is_backwards: false,
        };
        let sides: Vec<_> = variant.roots.iter().zip(results).map(side).collect();
        self.matched.insert(variant.rule, sides[0]);
        (sides, built)
    }

    /// Notes that the term `built` went into the graph in the class `id`, which is a constant if `folding` folded it.
    pub fn added(&mut self, nodes: &[Node], built: Id, id: Id, folding: Option<usize>) {
        let to = self.node(nodes, id);
        self.search.involved.insert(to);
        let labels = [built, to].map(|term| self.nodes[usize::from(term)].label);
        if let (Some(rule), [Label::Op(_), Label::Constant(_)]) = (folding, labels) {
            self.search.equalities.push(Rewrite { rule, from: built, to, is_backwards: false });
        }
    }

    /// The rewrite by which `rule` folds egg's node `id` to the node `constant`.
    pub fn folding(&mut self, nodes: &[Node], rule: usize, id: Id, constant: Id) -> Rewrite {
        Rewrite { rule, from: self.node(nodes, id), to: self.node(nodes, constant), is_backwards: false }
    }

    /// Notes a union or, with egg's ids for its sides, an offer.
    pub fn relate(&mut self, rewrite: Rewrite, offer: Option<(Id, Id)>) {
        match offer {
            Some((old, new)) => self.search.offers.push((rewrite, old, new)),
            None => self.search.equalities.push(rewrite),
        }
    }

    pub fn hold_back(&mut self, rule: usize) {
        self.limited.insert(rule);
    }

    /// Ends a search. `loaded` is egg's node for each live term, and `positions` where each node went.
    pub fn end_search(&mut self, terms: &[Node], view: &View, loaded: Vec<Option<Id>>, positions: &[u32]) {
        for (id, member) in view.members.iter().enumerate() {
            let copy = self.node(view.nodes, id.into());
            self.search.involved.extend((usize::from(member.next) != id).then_some(copy));
            self.search.sources.extend((!member.is_duplicate).then_some((positions[id] as usize, id.into())));
        }
        for (_, old, new) in &mut self.search.offers {
            (*old, *new) = (view.leader(*old), view.leader(*new));
        }
        for (term, id) in loaded.iter().enumerate().filter_map(|(term, id)| Some((term, (*id)?))) {
            let copy = self.term(terms, term.into());
            if let Some(&value) = self.names.get(&copy) {
                self.names.entry(self.search.nodes[usize::from(id)]).or_insert(value);
            }
        }
        self.search.loaded = loaded;
    }
}
