//! Keeping the constants that rules over real numbers bring together within the range of their type.
//!
//! `(x * 300) * 300` is `x * (300 * 300)`, but in `f16` the second is `x * inf`.

use egg::Id;
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::ir::{Attr, FloatKind};
use crate::saturate::matcher::View;
use crate::saturate::store::Store;

/// The float ops on constants, which a search leaves unfolded if [`Store::folds_floats`] is off.
#[derive(Default)]
pub(super) struct Unfolded {
    /// What each will fold to.
    values: HashMap<Id, Attr>,
    /// Those that would overflow or underflow.
    pub out_of_range: Vec<Id>,
}

impl Unfolded {
    /// Looks at a new node.
    pub fn note(&mut self, store: &Store, view: &View, id: Id) -> Option<()> {
        let value = |&child: &Id| {
            let class = view.leader(child);
            let facts = Some(store.facts(class)).filter(|facts| facts.constant.is_some() || facts.is_static)?;
            facts.constant.or_else(|| view.class(class).find_map(|node| self.values.get(&node).copied()))
        };
        let node = &view.nodes[usize::from(id)];
        let operands: SmallVec<[Attr; 3]> = node.children.iter().map(value).collect::<Option<_>>()?;
        let &[result] = &store.compute(store.head(node.label.head()?), node.label, &operands)?[..] else { return None };
        self.values.insert(id, result);
        // With no extreme operand, a zero or an infinity is the exact answer.
        let is_extreme =
            |number: f64, kind: FloatKind| number != 0.0 && number.is_finite() && !kind.is_normal(number * number);
        let is_lost = operands.iter().any(|&operand| any_float(operand, is_extreme))
            && any_float(result, |number, kind| !kind.is_normal(number));
        self.out_of_range.extend(is_lost.then_some(id));
        Some(())
    }
}

fn any_float(constant: Attr, test: impl Fn(f64, FloatKind) -> bool) -> bool {
    let holds = |number: Attr| {
        number.as_f64().zip(number.ty().and_then(|ty| ty.float_kind())).is_some_and(|(number, kind)| test(number, kind))
    };
    match constant.elements() {
        Some(elements) => (0..elements.stored()).any(|index| holds(elements.number(index))),
        None => holds(constant),
    }
}
