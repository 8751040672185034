//! Equality saturation: growing an egg e-graph from the live terms.
//!
//! Only true equalities merge classes. A match that is a refinement becomes an offer, which extraction may take but
//! which nothing can follow backwards.

use egg::{Analysis, DidMerge, EGraph, Id};
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::budget::{Budget, PER_MATCH, PER_NODE};
use super::build::{Plan, Site};
use super::facts::Facts;
use super::index::Entry;
use super::language::{Label, Node};
use super::matcher::{Limit, Match, Matcher, View};
use super::report::Tally;
use super::snapshot::Snapshot;
use super::store::Store;
use super::terms::Terms;
use crate::rule::Claim;

/// The e-class analysis. A class's data is the position of its [`Facts`] in the store, where patterns read them.
struct Analyser<'a, 'b> {
    store: &'a mut Store<'b>,
    /// The facts of a node that was looked at again, on their way to its class.
    remade: Option<Facts>,
    /// Classes that turned out to be constants, with the label that showed it.
    folded: Vec<(Id, Label)>,
}

type Graph<'a, 'b> = EGraph<Node, Analyser<'a, 'b>>;

fn analyse(graph: &mut Graph, node: &Node, id: Id) -> Facts {
    let mut node = node.clone();
    node.children.iter_mut().for_each(|child| *child = graph.find(*child));
    let facts = graph.analysis.store.analyse(&node, id, true);
    graph
        .analysis
        .folded
        .extend((facts.constant.is_some() && matches!(node.label, Label::Op(_))).then_some((id, node.label)));
    facts
}

impl Analysis<Node> for Analyser<'_, '_> {
    type Data = Option<Id>;

    fn make(graph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Option<Id> {
        let facts = analyse(graph, node, id);
        graph.analysis.store.facts.resize(usize::from(id) + 1, facts);
        Some(id)
    }

    fn remake(graph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Option<Id> {
        graph.analysis.remade = Some(analyse(graph, node, id));
        None
    }

    fn merge(&mut self, into: &mut Option<Id>, from: Option<Id>) -> DidMerge {
        match (*into, from.map(|id| *self.store.facts(id)).or(self.remade.take())) {
            (Some(into), Some(other)) => self.store.facts[usize::from(into)].merge(other),
            _ => DidMerge(false, false),
        }
    }
}

/// Replacements that extraction may make, but only all together: each root, and the class that refines it.
pub(super) struct Offer {
    pub rule: usize,
    pub replacements: SmallVec<[(Id, Id); 1]>,
}

/// A saturated graph. The store holds the facts of its classes.
pub(super) struct Searched {
    /// Each offer's replacements are among the nodes, as [`Label::Refined`].
    pub snapshot: Snapshot,
    /// The class of each live term.
    pub classes: Vec<Option<Id>>,
    pub offers: Vec<Offer>,
    /// The nodes that a legalization would replace.
    pub illegal: HashSet<usize>,
}

struct Search<'a, 'b> {
    graph: Graph<'a, 'b>,
    tally: &'a mut Tally,
    budget: &'a mut Budget,
    /// For each id, the term of the input that it descends from.
    origins: Vec<u32>,
    offers: Vec<Offer>,
    offered: HashSet<(Id, Id)>,
    /// Classes to be matched afresh: at first those with undecided refinements, later those that ran out of steps.
    unfinished: HashSet<Id>,
    plan: Plan,
    has_changed: bool,
}

/// Whether a search could find anything among the `live` terms.
pub(super) fn is_worthwhile(terms: &mut Terms, live: &[bool]) -> bool {
    let Terms { store, nodes, matcher, undecided, .. } = terms;
    nodes.iter().enumerate().filter(|(id, _)| live[*id]).any(|(id, node)| {
        let (id, entries) = (Id::from(id), store.info(node.label).map_or(&[][..], |info| &info.equalities));
        let matches = |entry: &Entry| {
            matcher.run(store, &View::of_terms(nodes), entry.variant, id, node, None);
            entry.variant.roots.len() > 1 || matcher.matches().next().is_some()
        };
        matches!(node.label, Label::Op(_)) && store.facts(id).constant.is_some()
            || undecided.contains(&id)
            || store.candidates(entries, node).any(matches)
    })
}

/// Saturates the `live` terms. The store's facts must be empty, to make room for those of the classes.
pub(super) fn search(terms: &mut Terms, live: &[bool], budget: &mut Budget) -> Searched {
    let graph = Graph::new(Analyser { store: &mut terms.store, remade: None, folded: Vec::new() });
    let (offered, unfinished) = Default::default();
    let mut search = Search {
        graph,
        tally: terms.tally,
        budget,
        origins: Vec::new(),
        offers: Vec::new(),
        offered,
        unfinished,
        plan: Plan::default(),
        has_changed: true,
    };
    let mut classes: Vec<Option<Id>> = Vec::with_capacity(live.len());
    for (node, &is_live) in terms.nodes.iter().zip(live) {
        let class = is_live.then(|| {
            let children = node.children.iter().filter_map(|&child| classes[usize::from(child)]).collect();
            search.add(Node { label: node.label, children }, search.origins.len() as u32)
        });
        classes.push(class);
    }
    search.unfinished = terms.undecided.drain().filter_map(|term| *classes.get(usize::from(term))?).collect();
    let before = search.saturate(&mut terms.matcher);
    classes.iter_mut().flatten().for_each(|class| *class = search.graph.find(*class));
    search.finish(before, classes, &mut terms.matcher)
}

impl Search<'_, '_> {
    #[inline]
    fn add(&mut self, mut node: Node, origin: u32) -> Id {
        node.children.iter_mut().for_each(|child| *child = self.graph.find(*child));
        self.graph.analysis.store.normalize(&mut node);
        let id = self.graph.add(node);
        self.origins.resize(self.graph.nodes().len(), origin);
        id
    }

    /// Restores congruence, and gives each class that has become a constant the node that says so.
    fn rebuild(&mut self) {
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.graph.analysis.folded.is_empty() {
            for (class, label) in std::mem::take(&mut self.graph.analysis.folded) {
                let (class, store) = (self.graph.find(class), &mut *self.graph.analysis.store);
                let (context, value) = (store.context, store.facts(class).constant);
                let constant_op =
                    label.head().map(|head| context.index.rules.dialects().constant_op(store.head(head).key.name));
                let is_closed = store.facts(class).moment == 0;
                let constant = constant_op.zip(value).and_then(|(op, value)| store.constant(op, value));
                let Some((constant, (rule, _))) = constant.zip(context.folding) else { continue };
                let node = self.add(constant, self.origins[usize::from(class)]);
                if is_closed { self.union(class, node, rule) } else { self.offer(rule, [(class, node)].into()) }
            }
            self.graph.rebuild();
        }
    }

    fn union(&mut self, a: Id, b: Id, rule: usize) {
        if self.graph.union(a, b) {
            self.has_changed = true;
            self.tally.fire(rule);
        }
    }

    fn offer(&mut self, rule: usize, replacements: SmallVec<[(Id, Id); 1]>) {
        let canonical = |&(old, new): &(Id, Id)| (self.graph.find(old), self.graph.find(new));
        // Several roots are replaced by one match at most, or the orders of the same siblings would all be tried.
        let keys: SmallVec<[_; 1]> = replacements
            .iter()
            .map(canonical)
            .map(|(old, new)| (old, if replacements.len() > 1 { old } else { new }))
            .collect();
        if replacements.iter().map(canonical).all(|(old, new)| old != new)
            && keys.iter().all(|key| !self.offered.contains(key))
        {
            self.offered.extend(keys);
            self.offers.push(Offer { rule, replacements });
            self.has_changed = true;
            self.tally.fire(rule);
        }
    }

    /// Takes the graph into `snapshot`, with `extra` nodes, sorted by class, after each class's own.
    fn take(&self, snapshot: &mut Snapshot, before: &Snapshot, extra: &[(Id, Node)]) {
        let mut classes = vec![&[][..]; self.graph.nodes().len()];
        self.graph.classes().for_each(|class| classes[usize::from(class.id)] = &class.nodes);
        let mut extra = extra;
        let with_extra = classes.into_iter().enumerate().map(|(id, nodes)| {
            let own;
            (own, extra) = extra.split_at(extra.iter().take_while(|(class, _)| usize::from(*class) == id).count());
            nodes.iter().chain(own.iter().map(|(_, node)| node))
        });
        snapshot.take(with_extra, before);
    }

    /// Runs the rules until nothing changes or the budget ends, and returns a snapshot to use again.
    fn saturate(&mut self, matcher: &mut Matcher) -> Snapshot {
        let (index, mut before, mut snapshot) =
            (self.graph.analysis.store.context.index, Snapshot::default(), Snapshot::default());
        self.budget.restart();
        let mut is_first = true;
        loop {
            let has_folded = !self.graph.analysis.folded.is_empty();
            if has_folded || !is_first {
                self.rebuild();
            }
            let has_work = std::mem::take(&mut self.has_changed) || !self.unfinished.is_empty();
            if !has_work || !self.budget.begin_iteration(self.graph.nodes().len()) {
                self.tally.ran_out |= has_work;
                return snapshot;
            }
            self.tally.iterations += 1;
            std::mem::swap(&mut before, &mut snapshot);
            self.take(&mut snapshot, &before, &[]);
            if index.has_joins {
                snapshot.find_users();
            }
            self.iterate(&snapshot, std::mem::take(&mut is_first), matcher);
            if !self.has_changed
                && self.unfinished.is_empty()
                && self.graph.analysis.folded.is_empty()
                && self.graph.nodes().len() == snapshot.ids()
            {
                return snapshot;
            }
        }
    }

    /// Applies every match that has a fresh node. In the first iteration the refinements have all been tried.
    fn iterate(&mut self, snapshot: &Snapshot, is_first: bool, matcher: &mut Matcher) {
        let again: HashSet<Id> =
            std::mem::take(&mut self.unfinished).into_iter().map(|class| self.graph.find(class)).collect();
        let depth = self.graph.analysis.store.context.index.depth;
        let (view, distances) = (snapshot.view(), snapshot.distances(if is_first { 0 } else { depth }));
        for (class, position) in snapshot.entries() {
            let (node, is_again) = (&snapshot.nodes[position], !again.is_empty() && again.contains(&class));
            let distance = if is_again { 0 } else { usize::from(snapshot.distance(position, &distances)) };
            let store = &*self.graph.analysis.store;
            let Some(info) =
                store.info(node.label).filter(|_| distance <= depth && !matches!(node.label, Label::Effect(_)))
            else {
                continue;
            };
            for entry in store.candidates(if is_first && !is_again { &info.equalities } else { &info.rewrites }, node) {
                if distance <= entry.variant.depth {
                    self.try_entry(entry, &view, class, node, distance == 0, matcher);
                }
            }
        }
    }

    fn try_entry(
        &mut self,
        entry: &Entry,
        view: &View,
        class: Id,
        node: &Node,
        root_is_fresh: bool,
        matcher: &mut Matcher,
    ) {
        let (origin, rule) = (self.origins[usize::from(class)], entry.variant.rule);
        let limit = Limit { root_is_fresh, max_steps: self.budget.share() };
        matcher.run(self.graph.analysis.store, view, entry.variant, class, node, Some(limit));
        if matcher.matches().next().is_none() && matcher.steps <= limit.max_steps {
            return;
        }
        if self.budget.is_closing() && entry.variant.grows {
            return self.tally.starve(rule);
        }
        let (allowance, mut steps) = (self.budget.allowance(origin, rule), matcher.steps.min(limit.max_steps / 2));
        let mut is_cut_short = matcher.steps > limit.max_steps;
        for found in matcher.matches() {
            if allowance == 0 || steps > limit.max_steps {
                is_cut_short = true;
                break;
            }
            let size = self.graph.nodes().len();
            self.apply(entry, found, node.label, origin);
            steps += PER_MATCH + PER_NODE * (self.graph.nodes().len() - size) as u64;
        }
        self.budget.spend(origin, rule, steps);
        self.tally.spend(rule, steps);
        if is_cut_short {
            self.unfinished.insert(class);
            self.tally.hold_back(rule);
        }
    }

    #[inline]
    fn apply(&mut self, entry: &Entry, found: Match, root: Label, origin: u32) {
        let (variant, mut plan) = (entry.variant, std::mem::take(&mut self.plan));
        let store = &mut *self.graph.analysis.store;
        if plan.build(store, variant, found, Site { root, moment: None, wants_cost: false }) {
            let roots = variant.roots.iter().map(|&slot| found.term(slot));
            let pairs = || roots.clone().zip(&plan.results).map(|(old, (_, new))| (store.facts(old), new));
            // Siblings come to need one another's operands, which must be in scope and safe to compute for each.
            let is_in_scope = variant.roots.len() == 1
                || pairs().all(|(old, new)| {
                    new.moment <= old.moment && !new.may_trap && old.moment == store.facts(found.term(0)).moment
                });
            let is_equal = entry.claim == Claim::Equal
                && variant.roots.len() == 1
                && !found.drops_flags
                && pairs().all(|(old, new)| {
                    (old.moment, old.levels) == (new.moment, new.levels) && !(variant.drops_values && old.may_trap)
                });
            if is_in_scope {
                let news = plan.commit(|node| self.add(node, origin));
                if is_equal {
                    self.union(found.term(0), news[0], variant.rule)
                } else {
                    self.offer(variant.rule, roots.zip(news).collect())
                }
            }
        }
        self.plan = plan;
    }

    fn finish(mut self, spare: Snapshot, classes: Vec<Option<Id>>, matcher: &mut Matcher) -> Searched {
        let mut extra = Vec::new();
        for (old, new) in self.offers.iter_mut().flat_map(|offer| &mut offer.replacements) {
            (*old, *new) = (self.graph.find(*old), self.graph.find(*new));
            extra.push((*old, Node::new(Label::Refined, &[*new])));
        }
        extra.sort();
        extra.dedup();
        let mut snapshot = spare;
        self.take(&mut snapshot, &Snapshot::default(), &extra);
        self.tally.nodes += (snapshot.nodes.len() - extra.len()) as u64;
        self.tally.classes += self.graph.number_of_classes() as u64;
        let (store, mut illegal) = (&mut *self.graph.analysis.store, HashSet::new());
        for (class, position) in
            snapshot.entries().filter(|_| store.context.index.has_legalizations).collect::<Vec<_>>()
        {
            let node = &snapshot.nodes[position];
            for entry in store.info(node.label).map_or(&[][..], |info| &info.legalizations) {
                matcher.run(store, &snapshot.view(), entry.variant, class, node, None);
                illegal.extend(matcher.matches().next().map(|_| position));
            }
        }
        Searched { snapshot, classes, offers: self.offers, illegal }
    }
}
