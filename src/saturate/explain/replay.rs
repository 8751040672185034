//! Replays every explanation that this crate's own tests produce.

use std::cell::Cell;

use egg::{EGraph, Id};

use super::Inquiry;
use super::trace::{Rewrite, Trace};
use crate::dialect::Dialects;
use crate::rule::{Claim, RuleSet};
use crate::saturate::build::{Plan, Site};
use crate::saturate::language::Node;
use crate::saturate::matcher::{Matcher, View};
use crate::saturate::store::Store;
use crate::saturate::{Options, Strategy, run};
use crate::source::Source;

thread_local!(static REPLAYED: Cell<usize> = const { Cell::new(0) });

/// Whether `plan` builds the trace's term `to` at `id`, up to the order of commutative operands.
fn builds(plan: &Plan, id: Id, to: Id, trace: &Trace, store: &Store) -> bool {
    let Some(node) = plan.position(id).map(|position| &plan.nodes[position]) else { return id == to };
    let wanted = &trace.nodes[usize::from(to)];
    let agree =
        |children: &[Id]| children.iter().zip(&wanted.children).all(|(&a, &b)| builds(plan, a, b, trace, store));
    node.label == wanted.label
        && (agree(&node.children) || store.is_commutative(node.label) && agree(&[node.children[1], node.children[0]]))
}

/// Whether the rule, matched afresh on one side, builds the other.
fn follows(rewrite: &Rewrite, trace: &Trace, store: &mut Store) -> bool {
    let (from, to) = if rewrite.is_backwards { (rewrite.to, rewrite.from) } else { (rewrite.from, rewrite.to) };
    let (rules, node, mut matcher, mut plan) =
        (store.context.index.rules, &trace.nodes[usize::from(from)], Matcher::default(), Plan::default());
    if rules.rules[rewrite.rule].claim == Claim::Folds {
        return store.facts(from).constant.is_some() && store.facts(from).constant == store.facts(to).constant;
    }
    assert!(!rewrite.is_backwards || rules.rules[rewrite.rule].claim == Claim::Equal, "a refinement is used backwards");
    rules.variants_of(rewrite.rule).any(|variant| {
        matcher.run(store, &View::of_terms(&trace.nodes), variant, from, node, None);
        let site = Site { root: node.label, moment: None, wants_cost: false };
        matcher
            .matches()
            .any(|found| plan.build(store, variant, found, site) && builds(&plan, plan.results[0].0, to, trace, store))
    })
}

/// Checks each step, and that the steps alone lead from each value's old term to its new one.
pub(super) fn replay(trace: &Trace, store: &mut Store) {
    let (mut graph, mut ids) = (EGraph::<Node, ()>::default(), Vec::new());
    for node in &trace.nodes {
        let mut node =
            Node { label: node.label, children: node.children.iter().map(|&child| ids[usize::from(child)]).collect() };
        ids.push(graph.add(node.clone()));
        if store.is_commutative(node.label) {
            node.children.swap(0, 1);
            let swapped = graph.add(node);
            graph.union(swapped, ids[ids.len() - 1]);
        }
    }
    for rewrite in trace.values.iter().flat_map(|value| &value.rewrites) {
        assert!(
            follows(rewrite, trace, store),
            "{} does not give this step",
            store.context.index.rules.rules[rewrite.rule].name
        );
        graph.union(ids[usize::from(rewrite.from)], ids[usize::from(rewrite.to)]);
        REPLAYED.set(REPLAYED.get() + 1);
    }
    graph.rebuild();
    let class = |term: Id| graph.find(ids[usize::from(trace.copies[usize::from(term)])]);
    for value in &trace.values {
        assert!(
            value.term.is_none_or(|term| class(term) == class(value.written)),
            "the steps of {} have a gap",
            store.value_name(value.value)
        );
    }
}

#[test]
fn every_step_replays() {
    let inputs = [
        include_str!("../../../tests/golden/explain/scalars.mlir"),
        include_str!("../../../tests/golden/explain/products.mlir"),
    ];
    let (dialects, mut told) = (Dialects::builtin(), 0);
    let mut rules = RuleSet::new(&dialects).unwrap();
    ["default", "fast-math"].into_iter().for_each(|set| rules.load(set).unwrap());
    for (input, strategy) in
        itertools::iproduct!(inputs, [Strategy::Saturate, Strategy::Greedy { max_rewrites: Some(20) }])
    {
        let read = || crate::text::read(&Source::new("input", input).unwrap(), &dialects).unwrap();
        let (mut explained, mut plain, options) = (read(), read(), Options { strategy, ..Options::default() });
        let report =
            run(&mut explained, &rules, &Options { inquiry: Some(Inquiry::default()), ..options.clone() }).unwrap();
        told += report
            .explanations
            .iter()
            .flat_map(|function| &function.changes)
            .map(|change| change.steps.len())
            .sum::<usize>();
        run(&mut plain, &rules, &options).unwrap();
        let writer = crate::text::Writer::new(&dialects);
        assert_eq!(writer.to_string(&explained), writer.to_string(&plain), "explaining changed the result");
    }
    assert!(told > 30, "only {told} steps were told");
    assert_eq!(REPLAYED.get(), told);
}
