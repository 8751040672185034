//! From a term of the input to the one chosen in its place, by egg's explanations.
//!
//! The equalities of a search are replayed, as pairs of whole terms, in an e-graph that keeps proofs. A refinement is
//! no equality, so it joins two such proofs.

use std::rc::Rc;

use egg::{EGraph, Id, Symbol, TreeTerm};
use hashbrown::{HashMap, HashSet};

use super::trace::{Rewrite, SearchLog, Trace};
use crate::saturate::extract::Extractor;
use crate::saturate::language::{Label, Node};
use crate::saturate::search::Searched;
use crate::saturate::store::Store;

struct Prover<'a> {
    graph: EGraph<Node, ()>,
    /// The graph's id for each of the trace's terms.
    ids: Vec<Id>,
    /// The equality that each of the graph's reasons stands for.
    reasons: HashMap<Symbol, Rewrite>,
    log: &'a SearchLog,
    searched: &'a Searched,
    extractor: &'a Extractor<'a>,
    /// The classes of the input, each of which has a story of its own.
    inputs: HashSet<Id>,
}

impl Trace {
    /// Notes how each live term became the node that `extractor` chose for its class.
    pub fn prove(&mut self, store: &Store, searched: &Searched, extractor: &Extractor) {
        let log = std::mem::take(&mut self.search);
        let graph = EGraph::default().with_explanations_enabled().without_explanation_length_optimization();
        let inputs = searched.classes.iter().flatten().copied().collect();
        let mut prover =
            Prover { graph, ids: Vec::new(), reasons: HashMap::new(), log: &log, searched, extractor, inputs };
        for (id, node) in self.nodes.iter().enumerate() {
            let id = prover.add(node, id, store);
            prover.ids.push(id);
        }
        for (number, &rewrite) in log.equalities.iter().enumerate() {
            let reason = Symbol::from(number.to_string());
            prover.reasons.insert(reason, rewrite);
            prover.graph.union_trusted(
                prover.ids[usize::from(rewrite.from)],
                prover.ids[usize::from(rewrite.to)],
                reason,
            );
        }
        prover.graph.rebuild();
        for (term, (node, class)) in log.loaded.iter().zip(&searched.classes).enumerate() {
            if let (Some(node), Some(class)) = (*node, *class)
                && extractor.chosen(class).is_some()
            {
                self.pending.insert(term.into(), prover.story(class, log.nodes[usize::from(node)]));
            }
        }
    }
}

impl Trace {
    /// Adds the refinements that were made as the chosen nodes became terms: `simplified` gives each such class with
    /// its term as it was chosen. Those of a new class belong to the nearest classes of the input above it.
    pub fn after_extraction(&mut self, searched: &Searched, extractor: &Extractor, simplified: &[(Id, Id)]) {
        let simplified: HashMap<_, _> = simplified.iter().copied().collect();
        let inputs: HashSet<_> = searched.classes.iter().flatten().collect();
        for (term, class) in searched.classes.iter().enumerate().filter_map(|(term, class)| Some((term, (*class)?))) {
            let (mut classes, mut next) = (Vec::from_iter(extractor.chosen(class).map(|_| class)), 0);
            while let Some(&class) = classes.get(next) {
                let children = extractor.choice(class).children.iter();
                classes.extend(
                    children.filter(|child| !inputs.contains(child) && !classes.contains(child)).collect::<Vec<_>>(),
                );
                next += 1;
            }
            classes
                .iter()
                .rev()
                .filter_map(|class| simplified.get(class))
                .for_each(|&written| self.revisit(term.into(), written));
        }
    }
}

impl Prover<'_> {
    /// Adds the trace's term number `id`. One that no proof looks into is a leaf, which keeps proofs shallow.
    fn add(&mut self, node: &Node, id: usize, store: &Store) -> Id {
        if !self.log.involved.contains(&Id::from(id)) {
            return self.graph.add_uncanonical(Node::new(Label::Result(id as u32), &[]));
        }
        let mut node = Node {
            label: node.label,
            children: node.children.iter().map(|&child| self.ids[usize::from(child)]).collect(),
        };
        let added = self.graph.add_uncanonical(node.clone());
        if store.is_commutative(node.label) {
            node.children.swap(0, 1);
            let swapped = self.graph.add_uncanonical(node);
            self.graph.union_trusted(added, swapped, "commutativity");
        }
        added
    }

    /// The rewrites that lead from the trace's term `start`, which is in `class`, to what was chosen there.
    fn story(&mut self, class: Id, start: Id) -> Vec<Rewrite> {
        let (mut rewrites, mut work, mut told) = (Vec::new(), vec![(class, start)], HashSet::new());
        while let Some((class, start)) = work.pop() {
            let Some(position) = self.extractor.chosen(class).filter(|_| told.insert(class)) else { continue };
            let (chosen, log) = (&self.searched.graph.nodes[position], self.log);
            let below: Vec<_> = match log
                .offers
                .iter()
                .find(|(_, old, new)| chosen.label == Label::Refined && (*old, *new) == (class, chosen.children[0]))
            {
                Some(&(offer, _, new)) => {
                    self.explain(start, offer.from, &mut rewrites);
                    rewrites.push(offer);
                    self.explain(offer.to, log.nodes[usize::from(new)], &mut rewrites);
                    vec![new]
                }
                None => {
                    log.sources
                        .get(&position)
                        .inspect(|&&goal| self.explain(start, log.nodes[usize::from(goal)], &mut rewrites));
                    chosen.children.to_vec()
                }
            };
            work.extend(
                below
                    .into_iter()
                    .rev()
                    .filter(|child| !self.inputs.contains(child))
                    .map(|child| (child, log.nodes[usize::from(child)])),
            );
        }
        rewrites
    }

    /// Appends the rule steps of the proof that two terms are equal.
    fn explain(&mut self, from: Id, to: Id, rewrites: &mut Vec<Rewrite>) {
        let (from, to) = (self.ids[usize::from(from)], self.ids[usize::from(to)]);
        if from == to || self.graph.find(from) != self.graph.find(to) {
            return;
        }
        let explanation = self.graph.explain_id_equivalence(from, to);
        let (mut work, mut seen): (Vec<&Rc<TreeTerm<Node>>>, _) =
            (explanation.explanation_trees.iter().rev().collect(), HashSet::new());
        while let Some(tree) = work.pop() {
            if seen.insert(Rc::as_ptr(tree)) {
                let rewrite = |reason: Option<Symbol>| self.reasons.get(&reason?).copied();
                rewrites.extend(rewrite(tree.forward_rule));
                rewrites.extend(rewrite(tree.backward_rule).map(|rewrite| Rewrite {
                    from: rewrite.to,
                    to: rewrite.from,
                    is_backwards: true,
                    ..rewrite
                }));
                work.extend(tree.child_proofs.iter().flatten().rev());
            }
        }
    }
}
