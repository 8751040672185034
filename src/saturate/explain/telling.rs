//! Putting a trace into words.

use egg::Id;
use hashbrown::HashSet;
use symbolic_expressions::Sexp;

use super::trace::{Rewrite, Trace};
use super::{Change, Explanation, Inquiry, MAX_STEPS, Step};
use crate::ir::{Op, Value};
use crate::saturate::sexpr::spell;
use crate::saturate::store::Store;
use crate::saturate::terms::Terms;

/// How many ops of one side are written before the rest is left out.
const MAX_OPS: usize = 48;

/// A trace, with a store that holds the facts of its terms.
pub(super) struct Teller<'a, 'b> {
    pub trace: &'a Trace,
    pub store: &'a Store<'b>,
}

impl Terms<'_> {
    /// What the trace says about `function`, if one was kept.
    pub(in crate::saturate) fn explanation(&mut self, function: &Op, inquiry: &Inquiry) -> Option<Explanation> {
        let mut trace = self.trace.take()?;
        let attempt = inquiry.why_not.as_ref().and_then(|rule| self.closest_attempt(rule, &mut trace));
        let facts = std::mem::take(&mut self.store.facts);
        for (id, node) in trace.nodes.iter().enumerate() {
            let facts = self.store.analyse(node, id.into(), true);
            self.store.facts.push(facts);
        }
        let teller = Teller { trace: &trace, store: &self.store };
        let changed = trace.values.iter().filter(|followed| !followed.rewrites.is_empty());
        let change = |followed: &super::trace::Followed| Change {
            value: teller.name(followed.value),
            place: teller.store.context.source.excerpt(followed.span),
            steps: followed.rewrites.iter().take(MAX_STEPS).map(|rewrite| teller.step(rewrite)).collect(),
            is_cut_short: followed.rewrites.len() > MAX_STEPS,
        };
        let (changes, near_miss) = (changed.map(change).collect(), attempt.map(|attempt| teller.near_miss(attempt)));
        #[cfg(test)]
        super::replay::replay(&trace, &mut self.store);
        self.store.facts = facts;
        let function = function.symbol().unwrap_or(function.name()).to_string();
        Some(Explanation { function, changes, near_miss, picture: trace.picture })
    }
}

impl Store<'_> {
    pub fn value_name(&self, value: Value) -> String {
        self.context.layout.value_name(self.context.source.text(), value).unwrap_or_else(|| "%new".into())
    }
}

impl Teller<'_, '_> {
    fn name(&self, value: Value) -> String {
        self.store.value_name(value)
    }

    /// The terms nearest to `root`, breadth first.
    fn nearby(&self, root: Id) -> HashSet<Id> {
        let (mut found, mut next) = (vec![root], 0);
        while let Some(&term) = found.get(next).filter(|_| found.len() < 4 * MAX_OPS) {
            let children = &self.trace.nodes[usize::from(term)].children;
            found.extend(children.iter().filter(|child| !found.contains(child)).collect::<Vec<_>>());
            next += 1;
        }
        found.into_iter().collect()
    }

    /// `term`, with the program's names for the parts that are `shared` or lie more than `depth` ops down. The
    /// cost of the other parts is added to `written`.
    fn write(&self, term: Id, depth: Option<usize>, shared: &HashSet<Id>, written: &mut Vec<(Id, f64)>) -> Sexp {
        let (node, facts) = (&self.trace.nodes[usize::from(term)], self.store.facts(term));
        let is_plain = node.children.is_empty()
            && (node.label.head().is_none() || facts.constant.is_some_and(|value| value.splat_value().is_some()));
        match self
            .trace
            .names
            .get(&term)
            .filter(|_| !is_plain && facts.levels == 0 && (depth.is_none() || shared.contains(&term)))
        {
            Some(&value) => return Sexp::String(self.name(value)),
            None if written.len() > MAX_OPS && !is_plain => return Sexp::String("...".into()),
            None => {}
        }
        let is_counted = shared.contains(&term) || written.iter().any(|(known, _)| *known == term);
        written.push((term, if is_counted { 0.0 } else { self.store.cost(node, term) }));
        let children = node
            .children
            .iter()
            .map(|&child| self.write(child, depth.and_then(|depth| depth.checked_sub(1)), shared, written))
            .collect();
        self.store.to_sexp(node, children, &mut |value| self.name(value))
    }

    /// One op over the names of its operands.
    pub fn op(&self, term: Id) -> String {
        spell(&self.write(term, Some(0), &HashSet::new(), &mut Vec::new()))
    }

    pub fn step(&self, rewrite: &Rewrite) -> Step {
        let rules = self.store.context.index.rules;
        let depth = rules.variants_of(rewrite.rule).map(|variant| variant.depth).max();
        let shared = self.nearby(rewrite.from).intersection(&self.nearby(rewrite.to)).copied().collect();
        let side = |term, is_matched: bool| {
            let mut written = Vec::new();
            let text = spell(&self.write(
                term,
                Some(if is_matched { depth.unwrap_or(0) } else { MAX_OPS }),
                &shared,
                &mut written,
            ));
            (text, written.iter().fold(0.0, |sum, (_, cost)| sum + cost))
        };
        let (from, to) = (side(rewrite.from, !rewrite.is_backwards), side(rewrite.to, rewrite.is_backwards));
        let rule = &rules.rules[rewrite.rule];
        Step {
            rule: rule.name.to_string(),
            place: rule.place.clone(),
            is_backwards: rewrite.is_backwards,
            from: from.0,
            to: to.0,
            costs: (from.1, to.1),
        }
    }
}
