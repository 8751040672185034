//! Trying one rule at one node of the e-graph, and adding what it builds.

use std::collections::VecDeque;

use egg::Id;

use super::Search;
use crate::rule::{Action, Bound, Claim, Template};
use crate::saturate::budget::{PER_MATCH, PER_NODE};
use crate::saturate::build::{Plan, Site};
use crate::saturate::graph::{Time, view};
use crate::saturate::index::Entry;
use crate::saturate::language::{Label, Node};
use crate::saturate::matcher::{Limit, Match};
use crate::saturate::siblings;

impl Search<'_, '_> {
    /// The class of what `template` builds, if all its ops are known to be there.
    #[inline]
    fn outlined(&self, template: &Template, slots: &[Bound]) -> Option<Id> {
        match template {
            Template::Slot(slot) => {
                if let Bound::Term(term) = slots[*slot] {
                    Some(term)
                } else {
                    None
                }
            }
            Template::Named(_, inner) => self.outlined(inner, slots),
            Template::Op(op) if op.computed.is_empty() && op.rest.is_none() && op.body.is_none() => {
                let (a, b) = match &op.operands[..] {
                    [operands] if (1..=2).contains(&operands.len()) => (operands.first()?, operands.last()?),
                    _ => return None,
                };
                let outline = (op.name, op.props, self.outlined(a, slots)?, self.outlined(b, slots)?);
                self.outlines.get(outline).map(|class| self.leader(class))
            }
            _ => None,
        }
    }

    /// Says whether it got through all the matches.
    pub(super) fn try_entry(
        &mut self,
        entry: &Entry,
        id: Id,
        node: &Node,
        since: Option<Time>,
        added: &mut VecDeque<Id>,
    ) -> bool {
        let (class, variant, origin) = (self.leader(id), &entry.variant, self.progress[usize::from(id)].origin);
        if self.budget.has_given_up(origin, variant.rule) {
            self.tally.starve(variant.rule);
            self.trace.iter_mut().for_each(|trace| trace.hold_back(variant.rule));
            return true;
        }
        let (rule, max_steps) = (variant.rule, self.budget.for_matching(origin, variant.rule));
        let (mut matcher, mut plan) = self.spare.pop().unwrap_or_default();
        matcher.recorded_root = self.trace.is_some().then_some(id);
        let is_redundant = |slots: &[Bound]| matches!(&variant.action, Action::Replace(right) if self.outlined(&right[0], slots) == Some(class));
        let limit = Limit { since, max_steps, is_redundant: variant.grows.then_some(&is_redundant) };
        matcher.run(self.graph.analysis.store, &view(&self.graph, &self.users), variant, class, node, Some(limit));
        let mut is_finished = matcher.steps <= max_steps;
        if matcher.has_matches() && self.budget.is_closing() && variant.grows {
            self.tally.starve(rule);
            self.trace.iter_mut().for_each(|trace| trace.hold_back(rule));
            is_finished = true;
        } else if matcher.has_matches() || matcher.steps > PER_NODE {
            for found in matcher.matches() {
                if self.budget.allowance(origin, rule) == 0 {
                    is_finished = false;
                    break;
                }
                self.spend(origin, rule, PER_MATCH);
                self.apply(entry, found, node.label, origin, &mut plan, added);
            }
            self.spend(origin, rule, matcher.steps);
        }
        if !is_finished {
            self.tally.hold_back(rule);
        }
        self.spare.push((matcher, plan));
        is_finished
    }

    #[inline]
    fn spend(&mut self, origin: u32, rule: usize, steps: u64) {
        self.budget.spend(origin, rule, steps);
        self.tally.spend(rule, steps);
    }

    fn apply(
        &mut self,
        entry: &Entry,
        found: Match,
        root: Label,
        origin: u32,
        plan: &mut Plan,
        added: &mut VecDeque<Id>,
    ) {
        // What a join makes is not joined again, and nor is a root that has been.
        let is_taken = |&slot: &usize| {
            let root = self.leader(found.term(slot));
            usize::from(root) >= self.users.len() || self.offered.contains(&(root, root))
        };
        if entry.variant.roots.len() > 1 && entry.variant.roots.iter().any(is_taken) {
            return;
        }
        let (variant, store) = (&entry.variant, &mut *self.graph.analysis.store);
        if !plan.build(store, variant, found, Site { root, moment: None, wants_cost: false }) {
            return;
        }
        let roots = variant.roots.iter().map(|&slot| found.term(slot));
        let mut pairs = roots.clone().zip(&plan.results).map(|(old, (_, new))| (store.facts(old), new));
        let drops_trap =
            || variant.dropped.iter().flat_map(|&slot| found.terms(slot)).any(|&term| store.facts(term).may_trap);
        if variant.roots.len() > 1 && !siblings::can_share(store, variant, found, plan) {
            return;
        }
        let is_equal = entry.claim == Claim::Equal
            && variant.roots.len() == 1
            && !found.drops_flags
            && pairs.all(|(old, new)| (old.moment, old.levels) == (new.moment, new.levels))
            && !drops_trap();
        let traced = self.trace.as_mut().map(|trace| trace.sides(&view(&self.graph, &[]), variant, found, plan));
        let (count, mut position, folding) = (plan.nodes.len(), 0, self.graph.analysis.store.context.folding);
        let news = plan.commit(|node| {
            position += 1;
            let id = self.add_built(node, origin, entry, (is_equal && position == count).then_some(&mut *added));
            if let (Some(trace), Some((_, built))) = (&mut self.trace, &traced) {
                trace.added(self.graph.nodes(), built[position - 1], id, folding.map(|(rule, _)| rule));
            }
            id
        });
        if let (Some(trace), Some((sides, _))) = (&mut self.trace, traced) {
            sides
                .into_iter()
                .zip(roots.clone().zip(&news))
                .for_each(|(side, (old, &new))| trace.relate(side, (!is_equal).then_some((old, new))));
        }
        if is_equal {
            self.union(found.term(0), news[0], variant.rule)
        } else {
            self.offer(variant.rule, roots.zip(news).collect())
        }
    }

    /// Adds a node of a right side. A new one is completed now, unless it is to be `added` to the class at work.
    fn add_built(&mut self, node: Node, origin: u32, entry: &Entry, added: Option<&mut VecDeque<Id>>) -> Id {
        // A scalar that folds is added only as its value, or each constant's class would fill with ways to spell it.
        let store = &mut *self.graph.analysis.store;
        let is_scalar =
            |child: &Id| store.facts(*child).constant.is_some() && store.facts(*child).ty.shaped().is_none();
        let value = node
            .label
            .head()
            .filter(|_| node.children.iter().all(is_scalar))
            .and_then(|head| store.fold(store.head(head), &node));
        let node = value
            .filter(|values| values.len() == 1)
            .and_then(|values| store.folded(node.label, values[0]))
            .unwrap_or(node);
        let head = node
            .label
            .head()
            .map(|head| &self.graph.analysis.store.head(head).key)
            .filter(|_| entry.variant.grows && node.children.len() <= 2);
        let ends = node.children.first().zip(node.children.last());
        let outline = head.zip(ends).map(|(key, (&a, &b))| (key.name, key.props, self.leader(a), self.leader(b)));
        self.graph.analysis.now += 1;
        let (id, is_new) = self.add(node, origin);
        outline.into_iter().for_each(|outline| self.outlines.insert(outline, id));
        if is_new {
            self.spend(origin, entry.variant.rule, PER_NODE);
            match added {
                Some(added) => added.push_back(id),
                None => self.complete(id, None),
            }
        }
        id
    }
}
