//! Equality saturation: growing the e-graph from the live terms.
//!
//! Rules are tried on each node as it is added, so a class is usually complete before anything uses it and few nodes
//! are made twice. Later iterations go back only to the nodes above a class that has grown since.
//!
//! Only true equalities merge classes. A match that is a refinement becomes an offer, which extraction may take but
//! which nothing can follow backwards.

mod outlines;
mod range;
mod rewrite;

use std::collections::VecDeque;

use egg::Id;
use hashbrown::HashSet;
use smallvec::SmallVec;

use self::outlines::Outlines;
use self::range::Unfolded;
use super::budget::Budget;
use super::build::Plan;
use super::explain::Trace;
use super::graph::{Analyser, Classes, Graph, Time, view};
use super::index::{Entry, Marks};
use super::language::{Label, Node};
use super::matcher::{Matcher, View};
use super::report::Tally;
use super::terms::Terms;

/// How many new classes may each wait for the next to be completed. Past that, nodes wait for the next iteration.
const MAX_NESTING: usize = 96;

/// Replacements that extraction may make, but only all together: each root, and the class that refines it.
pub(super) struct Offer {
    pub replacements: SmallVec<[(Id, Id); 1]>,
}

/// A saturated graph. The store holds the facts of its classes.
pub(super) struct Searched {
    /// Each offer's replacements are among the nodes, as [`Label::Refined`].
    pub graph: Classes,
    /// The class of each live term.
    pub classes: Vec<Option<Id>>,
    pub offers: Vec<Offer>,
    /// The nodes that a legalization would replace, or that would fold to a number out of range.
    pub illegal: HashSet<usize>,
}

/// How far the work on one node has got.
#[derive(Clone, Copy)]
struct Progress {
    /// The term of the input that it descends from.
    origin: u32,
    /// When all its matches were last applied.
    matched: Option<Time>,
}

struct Search<'a, 'b> {
    graph: Graph<'a, 'b>,
    tally: &'a mut Tally,
    trace: Option<&'a mut Trace>,
    budget: &'a mut Budget,
    progress: Vec<Progress>,
    users: Vec<Vec<Id>>,
    offers: Vec<Offer>,
    offered: HashSet<(Id, Id)>,
    outlines: Outlines,
    /// The nodes whose matches were not all applied.
    unfinished: Vec<Id>,
    unfolded: Unfolded,
    spare: Vec<(Matcher, Plan)>,
    nesting: usize,
}

/// Whether a search could find anything among the `live` terms.
pub(super) fn is_worthwhile(terms: &mut Terms, live: &[bool]) -> bool {
    if terms.has_foldable(live) {
        return true;
    }
    let Terms { store, nodes, matcher, undecided, .. } = terms;
    nodes.iter().enumerate().filter(|(id, _)| live[*id]).any(|(id, node)| {
        let (id, entries) = (Id::from(id), store.info(node.label).map_or(&[][..], |info| &info.equalities));
        let matches = |entry: &Entry| {
            matcher.run(store, &View::of_terms(nodes), &entry.variant, id, node, None);
            entry.variant.roots.len() > 1 || matcher.has_matches()
        };
        undecided.contains(&id) || store.candidates(entries, node).any(matches)
    })
}

/// Saturates the `live` terms. The store's facts must be empty, to make room for those of the classes.
pub(super) fn search(terms: &mut Terms, live: &[bool], budget: &mut Budget) -> Searched {
    let size = live.iter().filter(|&&is_live| is_live).count();
    terms.store.folds_floats = !terms.store.context.index.has_reals;
    let (users, offers, offered, outlines, unfinished, spare) = Default::default();
    let (graph, progress) =
        (Graph::new(Analyser::new(&mut terms.store, size + size / 4)), Vec::with_capacity(size + size / 4));
    let mut search = Search {
        graph,
        tally: terms.tally,
        trace: terms.trace.as_deref_mut(),
        budget,
        progress,
        users,
        offers,
        offered,
        outlines,
        unfinished,
        spare,
        unfolded: Unfolded::default(),
        nesting: 0,
    };
    search.budget.restart();
    search.budget.begin_iteration(size);
    search.tally.iterations += 1;
    // Each live term's class, and how far below it the nearest class lies that is more than one term of the input.
    let mut loaded: Vec<Option<(Id, u8)>> = Vec::with_capacity(live.len());
    for (term, node) in terms.nodes.iter().enumerate().take(live.len()) {
        let children = node.children.iter().filter_map(|&child| loaded[usize::from(child)]);
        let is_undecided = !terms.undecided.is_empty() && terms.undecided.contains(&Id::from(term));
        loaded.push(live[term].then(|| search.load(node.label, children, term as u32, is_undecided)));
    }
    terms.undecided.clear();
    search.saturate();
    search.graph.analysis.store.folds_floats = true;
    search.finish(&terms.nodes, loaded.into_iter().map(|entry| entry.map(|(id, _)| id)).collect())
}

impl Search<'_, '_> {
    #[inline]
    fn leader(&self, id: Id) -> Id {
        self.graph.analysis.leader(id)
    }

    /// Adds a node, and returns its id and whether it is new.
    #[inline]
    fn add(&mut self, mut node: Node, origin: u32) -> (Id, bool) {
        node.children.iter_mut().for_each(|child| *child = self.graph.analysis.leader(*child));
        self.graph.analysis.store.normalize(&mut node);
        let id = self.graph.add(node);
        let is_new = self.graph.nodes().len() > self.progress.len();
        if is_new {
            self.progress.push(Progress { origin, matched: None });
            if !self.graph.analysis.store.folds_floats {
                self.unfolded.note(self.graph.analysis.store, &view(&self.graph, &[]), id);
            }
        }
        (id, is_new)
    }

    /// Adds a term of the input, on which the refinements have been tried as far as terms alone go.
    #[inline]
    fn load(
        &mut self,
        label: Label,
        children: impl Iterator<Item = (Id, u8)>,
        term: u32,
        is_undecided: bool,
    ) -> (Id, u8) {
        let (mut node, mut distance) = (Node::new(label, &[]), u8::MAX);
        for (child, below) in children {
            node.children.push(child);
            let has_grown = self.graph.analysis.members[usize::from(self.leader(child))].grew > 0;
            distance = distance.min(if has_grown { 1 } else { below.saturating_add(1) });
        }
        let (id, is_new) = self.add(node, term);
        if is_new {
            self.graph.analysis.members[usize::from(id)].seen_anew = 0;
            self.complete(id, Some(if is_undecided { 0 } else { distance }));
        }
        (id, distance)
    }

    /// Applies the rules at a new node, and at those that they add to its class. For a term of the input, `changed`
    /// says how far below it there is anything that the refinements have not seen.
    #[inline]
    fn complete(&mut self, first: Id, changed: Option<u8>) {
        if self.nesting == MAX_NESTING {
            return self.unfinished.push(first);
        }
        self.nesting += 1;
        let mut added = VecDeque::new();
        self.visit(first, 0, changed, &mut added);
        while let Some(next) = added.pop_front() {
            self.visit(next, 0, None, &mut added);
        }
        self.nesting -= 1;
        self.add_constants();
    }

    /// Gives each class that has become a constant the node that says so.
    #[inline]
    fn add_constants(&mut self) {
        while let Some((id, label)) = self.graph.analysis.folded.pop() {
            let (class, store) = (self.leader(id), &mut *self.graph.analysis.store);
            let (context, facts) = (store.context, *store.facts(class));
            let constant = facts.constant.and_then(|value| store.folded(label, value));
            let Some((constant, (rule, _))) = constant.zip(context.folding) else { continue };
            let (node, _) = self.add(constant, self.progress[usize::from(class)].origin);
            if let Some(trace) = &mut self.trace {
                let rewrite = trace.folding(self.graph.nodes(), rule, id, node);
                trace.relate(rewrite, (facts.moment != 0).then_some((class, node)));
            }
            if facts.moment == 0 { self.union(class, node, rule) } else { self.offer(rule, [(class, node)].into()) }
        }
    }

    fn union(&mut self, a: Id, b: Id, rule: usize) {
        if self.leader(a) != self.leader(b) && self.graph.union(a, b) {
            self.tally.fire(rule);
        }
    }

    fn offer(&mut self, rule: usize, replacements: SmallVec<[(Id, Id); 1]>) {
        let canonical = |&(old, new): &(Id, Id)| (self.leader(old), self.leader(new));
        // Several roots are replaced by one match at most, or the orders of the same siblings would all be tried.
        let key = |(old, new)| (old, if replacements.len() > 1 { old } else { new });
        let keys: SmallVec<[_; 1]> = replacements.iter().map(canonical).map(key).collect();
        if replacements.iter().map(canonical).all(|(old, new)| old != new)
            && keys.iter().all(|key| !self.offered.contains(key))
        {
            if let [(old, new)] = replacements.iter().map(canonical).collect::<SmallVec<[_; 1]>>()[..]
                && matches!(self.graph.id_to_node(new).label, Label::Constant(_))
            {
                self.graph.analysis.members[usize::from(old)].has_constant = true;
            }
            self.offered.extend(keys);
            self.offers.push(Offer { replacements });
            self.tally.fire(rule);
        }
    }

    /// Goes back to the nodes that have something new below them, until there are none or the budget ends.
    fn saturate(&mut self) {
        let mut wants_joins = self.graph.analysis.store.context.index.rules.shelves.has_joins;
        loop {
            self.add_constants();
            while std::mem::take(&mut self.graph.analysis.needs_repair) {
                self.graph.rebuild();
                self.graph.analysis.read_notes();
                self.graph.analysis.needs_repair = false;
                self.add_constants();
            }
            if std::mem::take(&mut wants_joins) {
                self.find_users();
            }
            let work = self.stale_nodes();
            if work.is_empty() {
                return;
            } else if !self.budget.begin_iteration(work.len()) {
                return self.tally.ran_out = true;
            }
            self.tally.iterations += 1;
            for (id, distance) in work {
                let mut added = VecDeque::new();
                self.visit(id, distance, None, &mut added);
                added.into_iter().for_each(|new| self.complete(new, None));
            }
        }
    }

    /// Lets the rules with several roots see who uses what, and has them tried everywhere.
    fn find_users(&mut self) {
        self.users = vec![Vec::new(); self.progress.len()];
        for (id, node) in self.graph.nodes().iter().enumerate() {
            node.children
                .iter()
                .for_each(|&child| self.users[usize::from(self.graph.analysis.leader(child))].push(id.into()));
            let info = self.graph.analysis.store.info(node.label);
            if info.is_some_and(|info| info.has_joins) {
                self.progress[id].matched = None;
                self.unfinished.push(id.into());
            }
        }
    }

    /// The nodes to go back to, in the order that they were added, each with how far below it the nearest change is.
    fn stale_nodes(&mut self) -> Vec<(Id, u8)> {
        let mut work: Vec<_> = self.unfinished.drain(..).map(|id| (id, 0)).collect();
        let (analyser, mut seen) = (&mut self.graph.analysis, HashSet::new());
        let mut level: Vec<_> = std::mem::take(&mut analyser.grown)
            .into_iter()
            .map(|class| (class, analyser.members[usize::from(analyser.leader(class))].grew))
            .collect();
        for distance in 1..=analyser.store.depth.clamp(1, u8::MAX.into()) as u8 {
            level.iter_mut().for_each(|(class, _)| *class = self.graph.analysis.leader(*class));
            level.sort_by_key(|&(class, time)| (class, std::cmp::Reverse(time)));
            level.dedup_by_key(|(class, _)| *class);
            seen.clear();
            let users =
                level.iter().flat_map(|&(class, time)| self.graph[class].parents().map(move |user| (user, time)));
            level = users
                .filter(|&(user, time)| {
                    self.progress[usize::from(user)].matched < Some(time) && seen.insert((user, time))
                })
                .collect();
            work.extend(level.iter().map(|&(user, _)| (user, distance)));
        }
        work.sort();
        work.dedup_by_key(|(id, _)| *id);
        work
    }

    /// Applies the new matches at one node, of the rules that look at least `distance` ops down.
    #[inline]
    fn visit(&mut self, id: Id, distance: u8, changed: Option<u8>, added: &mut VecDeque<Id>) {
        let (analyser, member) = (&self.graph.analysis, self.graph.analysis.members[usize::from(id)]);
        let mut node = self.graph.id_to_node(id).clone();
        let is_open = !member.is_duplicate && !analyser.members[usize::from(member.leader)].is_solved();
        let Some(info) = analyser.store.info(node.label).filter(|_| is_open && !matches!(node.label, Label::Effect(_)))
        else {
            return;
        };
        node.children.iter_mut().for_each(|child| *child = analyser.leader(*child));
        let (now, matched) = (analyser.now, self.progress[usize::from(id)].matched);
        let since = matched.filter(|&matched| member.seen_anew <= matched);
        let is_settled = changed.is_some_and(|changed| usize::from(changed) > info.depth);
        let mut is_finished = true;
        for entry in analyser.store.candidates(if is_settled { &info.equalities } else { &info.rewrites }, &node) {
            let (since, distance) = match changed {
                Some(changed @ 1..) if entry.is_direct => (Some(0), changed),
                _ => (since, distance),
            };
            if since.is_none() || usize::from(distance) <= entry.variant.depth {
                is_finished &= self.try_entry(entry, id, &node, since, added);
            }
        }
        if is_finished { self.progress[usize::from(id)].matched = Some(now) } else { self.unfinished.push(id) }
    }

    fn finish(mut self, terms: &[Node], mut classes: Vec<Option<Id>>) -> Searched {
        let mut extra = Vec::new();
        for (old, new) in self.offers.iter_mut().flat_map(|offer| &mut offer.replacements) {
            (*old, *new) = (self.graph.analysis.leader(*old), self.graph.analysis.leader(*new));
            extra.push((*old, Node::new(Label::Refined, &[*new])));
        }
        extra.sort();
        extra.dedup();
        let (graph, positions) = Classes::new(&self.graph, &extra);
        self.tally.nodes += (graph.nodes.len() - extra.len()) as u64;
        self.tally.classes += self.graph.number_of_classes() as u64;
        let (store, view) = (&*self.graph.analysis.store, view(&self.graph, &[]));
        self.trace.iter_mut().for_each(|trace| trace.end_search(terms, &view, classes.clone(), &positions));
        classes.iter_mut().flatten().for_each(|class| *class = view.leader(*class));
        let out_of_range =
            self.unfolded.out_of_range.iter().map(|&id| usize::from(id)).filter(|&id| !view.members[id].is_duplicate);
        let (mut matcher, mut illegal) =
            (Matcher::default(), out_of_range.map(|id| positions[id] as usize).collect::<HashSet<_>>());
        for (id, node) in view
            .nodes
            .iter()
            .enumerate()
            .filter(|(id, _)| store.context.index.has_legalizations && !view.members[*id].is_duplicate)
        {
            for entry in store.context.index.opened(
                store.info(node.label).map_or(&[], |info| &info.legalizations),
                Marks::MAX,
                None,
            ) {
                matcher.run(store, &view, &entry.variant, view.leader(id.into()), node, None);
                illegal.extend(matcher.has_matches().then_some(positions[id] as usize));
            }
        }
        Searched { graph, classes, offers: self.offers, illegal }
    }
}
