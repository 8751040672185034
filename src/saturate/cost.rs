//! What one node costs.

use egg::Id;

use super::language::{Label, Node};
use super::matcher::{Matcher, View};
use super::store::{Head, Store};
use crate::rule::{Action, Scope};

/// A term made only of constants is folded downstream, and costs nothing at run time. It keeps this trace of a cost,
/// so that of two such terms the simpler wins.
const FOLDED: f64 = 1.0 / 1024.0;
/// Above any real cost, and small enough that sums of costs stay finite.
const GREATEST: f64 = 1e30;

impl Store<'_> {
    /// The cost of `node`, which is in the class `id`, without that of its children.
    #[inline]
    pub fn cost(&self, node: &Node, id: Id) -> f64 {
        let Some(head) =
            node.label.head().filter(|_| !matches!(node.label, Label::Constant(_))).map(|head| self.head(head))
        else {
            return 0.0;
        };
        let cost = head.cost.get().unwrap_or_else(|| {
            let cost = self
                .stated_cost(head, node, id)
                .filter(|cost| !cost.is_nan())
                .unwrap_or_else(|| self.default_cost(head))
                .clamp(0.0, GREATEST);
            head.cost.set((!head.info.cost_looks_at_values).then_some(cost));
            cost
        });
        let is_folded = self.facts(id).is_made_of_constants() && matches!(node.label, Label::Op(_));
        if is_folded { cost.min(1.0) * FOLDED } else { cost }
    }

    /// The cost that a rule file or the op's description gives.
    fn stated_cost(&self, head: &Head, node: &Node, id: Id) -> Option<f64> {
        let (mut matcher, assumed) = (Matcher::default(), self.context.options.dynamic_size);
        matcher.assumed_size = Some(assumed);
        for entry in &head.info.costs {
            matcher.run(self, &View::of_terms(&[]), &entry.variant, id, node, None);
            if let (Some(found), Action::Cost(expr)) = (matcher.matches().next(), &entry.variant.action) {
                let mut scope = Scope::new(Some(self), found.slots, found.lists);
                scope.assumed_size = Some(assumed);
                if let Some(cost) = scope.evaluate(expr).and_then(|cost| cost.as_real()) {
                    return Some(cost);
                }
            }
        }
        self.context
            .index
            .rules
            .signature(head.info.def()?, &head.key.operands, head.key.props)
            .cost(&head.key.results, assumed)
    }

    /// One, and one more for each element of a tensor or vector that the op reads or writes.
    fn default_cost(&self, head: &Head) -> f64 {
        let size = |&size: &i64| if size < 0 { self.context.options.dynamic_size } else { size } as f64;
        let shaped = head.key.operands.iter().chain(&head.key.results).filter(|ty| ty.shaped().is_some());
        1.0 + shaped.map(|ty| ty.shape().unwrap_or_default().iter().map(size).product::<f64>()).sum::<f64>()
    }
}
