//! When the several roots of one match may be replaced together.

use egg::Id;

use super::build::Plan;
use super::matcher::Match;
use super::store::Store;
use crate::dialect::Traits;
use crate::rule::{Bound, Step, Variant};

/// Siblings come to need one another's operands, which must be in scope and safe to compute for each of them.
pub(super) fn can_share(store: &Store, variant: &Variant, found: Match, plan: &Plan) -> bool {
    let moment = store.facts(found.term(0)).moment;
    let mut pairs = variant.roots.iter().zip(&plan.results);
    pairs.all(|(&root, (_, new))| store.facts(found.term(root)).moment == moment && new.moment <= moment)
        && (plan.results.iter().all(|(_, new)| !new.may_trap) || adds_no_trap(store, variant, found, plan))
}

/// The right side is as defined as the whole left. So if no matched op can trap, only a value that it takes from the
/// match can, which is harmless if every root needed that value anyway.
fn adds_no_trap(store: &Store, variant: &Variant, found: Match, plan: &Plan) -> bool {
    let is_total = |name| {
        let info = store.context.index.op(name);
        info.def().is_some() && !info.traits.intersects(Traits::TRAPS | Traits::CALL)
    };
    let anchors = variant.steps.iter().filter_map(|step| match step {
        Step::Join { anchor, .. } => Some(found.slots[*anchor]),
        _ => None,
    });
    let is_safe = |term: Id| {
        let is_planned = usize::from(term) >= store.facts.len();
        is_planned || !store.facts(term).may_trap || anchors.clone().all(|anchor| anchor == Bound::Term(term))
    };
    let used = plan.nodes.iter().flat_map(|node| &node.children).chain(plan.results.iter().map(|(term, _)| term));
    variant.ops().all(|op| is_total(op.name)) && used.copied().all(is_safe)
}
