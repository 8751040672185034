//! Finding where a rule came closest to firing, by matching ever longer parts of its pattern.

use egg::Id;

use super::telling::Teller;
use super::trace::Trace;
use super::{NearMiss, Obstacle};
use crate::ir::Name;
use crate::rule::{Bound, Claim, OpPattern, Step, Variant};
use crate::saturate::build::{Plan, Site};
use crate::saturate::matcher::View;
use crate::saturate::terms::Terms;
use crate::source::Span;

/// How far one variant got at one op.
pub(super) struct Attempt {
    rule: usize,
    span: Span,
    closeness: (usize, Obstacle),
    reason: String,
    /// The trace's term that the reason ends with.
    culprit: Option<Id>,
}

/// An obstacle, in words that may end with one of the function's terms.
type Stop = (usize, Obstacle, String, Option<Id>);

impl Terms<'_> {
    /// Tries each variant of the rule `name` on each op, as it was written and as it has become.
    pub(super) fn closest_attempt(&mut self, name: &str, trace: &mut Trace) -> Option<Attempt> {
        let rules = self.store.context.index.rules;
        let rule = rules.rules.iter().position(|rule| rule.name == name)?;
        let users = self.users();
        let places: Vec<_> = trace
            .values
            .iter()
            .flat_map(|value| [Some(value.written), value.term].into_iter().flatten().map(|term| (term, value.span)))
            .collect();
        let mut best: Option<Attempt> = None;
        for (term, span) in places {
            for variant in rules.variants_of(rule) {
                let Some((progress, obstacle, reason, culprit)) = self.attempt(variant, term, &users, trace) else {
                    continue;
                };
                if best.as_ref().is_none_or(|best| best.closeness < (progress, obstacle)) {
                    let culprit = culprit.map(|culprit| trace.term(&self.nodes, culprit));
                    best = Some(Attempt { rule, span, closeness: (progress, obstacle), reason, culprit });
                }
            }
        }
        let kept = trace.values.iter().find(|value| value.rewrites.iter().any(|rewrite| rewrite.rule == rule));
        let fired = |value: &super::trace::Followed| Attempt {
            rule,
            span: value.span,
            closeness: (usize::MAX, Obstacle::None),
            reason: "it fired, and is part of the result".into(),
            culprit: None,
        };
        kept.map(fired).or(best)
    }

    /// The slots of the first match of `variant` at `term`.
    fn probe(&mut self, variant: &Variant, term: Id, users: &[Vec<Id>]) -> Option<Vec<Bound>> {
        let view = View { users, ..View::of_terms(&self.nodes) };
        self.matcher.run(&self.store, &view, variant, term, &self.nodes[usize::from(term)], None);
        self.matcher.matches().next().map(|found| found.slots.to_vec())
    }

    /// What stops `variant` at `term`. `None` if that is not even the right op.
    fn attempt(&mut self, variant: &Variant, term: Id, users: &[Vec<Id>], trace: &Trace) -> Option<Stop> {
        let mut part = Variant { steps: Vec::new(), guards: Vec::new(), guard_inputs: None, ..variant.clone() };
        let mut slots = vec![Bound::Term(term)];
        for (progress, step) in variant.steps.iter().enumerate() {
            part.steps.push(step.clone());
            match self.probe(&part, term, users) {
                Some(found) => slots = found,
                None => {
                    return self
                        .failed_step(part, term, users, &slots)
                        .map(|(obstacle, reason, culprit)| (progress, obstacle, reason, culprit));
                }
            }
        }
        for (progress, guard) in variant.guards.iter().enumerate() {
            part.guards.push(guard.clone());
            if self.probe(&part, term, users).is_none() {
                let text = itertools::join(guard.place.text().split_whitespace(), " ");
                let reason = format!("the pattern matches, but `{text}` ({}) does not hold", guard.place.location());
                return Some((usize::MAX / 2 + progress, Obstacle::Guard, reason, None));
            }
        }
        self.probe(variant, term, users);
        let (mut plan, site) = (Plan::default(), Site { root: self.node(term).label, moment: None, wants_cost: false });
        let is_built = self.matcher.matches().any(|found| plan.build(&mut self.store, variant, found, site));
        let (obstacle, reason) = match self.store.context.index.rules.rules[variant.rule].claim {
            Claim::Erasable => (Obstacle::None, "it matches, so the op goes once it is unused"),
            _ if !is_built => (
                Obstacle::RightSide,
                "it matches, but its right side has no value here, is not a valid op, or has another type",
            ),
            _ if trace.limited.contains(&variant.rule)
                || self.tally.ran_out && !trace.matched.contains_key(&variant.rule) =>
            {
                (Obstacle::Limit, "it matches, but a limit ended the work first; try `limits=none`")
            }
            _ if trace.matched.contains_key(&variant.rule) => {
                (Obstacle::Cost, "it matches, but with shared values counted once the result is no cheaper")
            }
            _ => (Obstacle::Cost, "it matches, but the op is unused or another rule replaced it first"),
        };
        Some((usize::MAX - 1, obstacle, reason.into(), None))
    }

    /// Why the last step of `part` fails, when those before it bind `slots`.
    fn failed_step(
        &mut self,
        mut part: Variant,
        term: Id,
        users: &[Vec<Id>],
        slots: &[Bound],
    ) -> Option<(Obstacle, String, Option<Id>)> {
        let at = |slot: usize| if let Some(Bound::Term(term)) = slots.get(slot) { Some(*term) } else { None };
        let (slot, wanted) = match part.steps.pop()? {
            Step::Op(op) => {
                let mut matches = |op: OpPattern| {
                    let steps = part.steps.iter().cloned().chain([Step::Op(Box::new(op))]).collect();
                    self.probe(&Variant { steps, ..part.clone() }, term, users).is_some()
                };
                let with = |count: usize| OpPattern {
                    attributes: op.attributes[..count].to_vec(),
                    kept: true,
                    ..(*op).clone()
                };
                match (0..=op.attributes.len()).find(|&count| !matches(with(count))) {
                    Some(0) if op.term == 0 && self.op_name(term) != Some(op.name) => return None,
                    Some(0) => (op.term, format!("`{}` with the operands written at {}", op.name, op.place.location())),
                    found => {
                        let wrong = found.map(|count| {
                            format!("its `{}` is not what the pattern asks for", op.attributes[count - 1].0)
                        });
                        let wrong =
                            wrong.unwrap_or_else(|| "it has an attribute that the pattern does not name".into());
                        return Some((
                            Obstacle::Attribute,
                            format!("the op at {} fits, but {wrong}", op.place.location()),
                            at(op.term),
                        ));
                    }
                }
            }
            Step::Result { term: 0, .. } => return None,
            Step::Result { term, index, .. } => (term, format!("result {index} of an op with several")),
            Step::Constant(slot, literal) => {
                (slot, if literal.is_some() { "a certain constant" } else { "a constant" }.into())
            }
            Step::Same(_, slot) => (slot, "a value that it has matched before".into()),
            Step::Parameter { term, index, .. } => (term, format!("argument {index} of the region")),
            Step::Captured { term, .. } => (term, "a value from outside the region".into()),
            Step::Join { anchor, .. } => (anchor, "another user of a shared value".into()),
        };
        Some((Obstacle::Op, format!("the pattern asks for {wanted}, and finds"), at(slot)))
    }

    fn op_name(&self, term: Id) -> Option<Name> {
        self.node(term).label.head().map(|head| self.store.head(head).key.name)
    }
}

impl Teller<'_, '_> {
    pub(super) fn near_miss(&self, attempt: Attempt) -> NearMiss {
        let Attempt { mut reason, closeness, .. } = attempt;
        if let Some(culprit) = attempt.culprit {
            reason += &format!(":\n  {}", self.op(culprit));
        }
        if let Some(rewrite) = self.trace.matched.get(&attempt.rule).filter(|_| closeness.1 == Obstacle::Cost) {
            let step = self.step(rewrite);
            reason += &format!(
                ", as in\n     {}\n  => {}\n  at a cost of {:.0} -> {:.0} if nothing is shared",
                step.from, step.to, step.costs.0, step.costs.1
            );
        }
        NearMiss { place: self.store.context.source.excerpt(attempt.span), obstacle: closeness.1, reason, closeness }
    }
}
