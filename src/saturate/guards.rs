//! Whether a match passes its guards. A model asks the same of a few shapes over and over, so verdicts are kept.

use std::cell::RefCell;

use egg::Id;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::store::Store;
use crate::ir::{Attr, Type};
use crate::rule::{Bound, Input, Scope, Variant};

/// Where there are more questions than this, few come twice.
const MOST_VERDICTS: usize = 3000;

/// What guards can see of one of their inputs.
#[derive(PartialEq, Eq, Hash)]
enum Seen {
    Attr(Option<Attr>),
    /// A type and, if it has a `?`, where the sizes come from.
    Shape(Type, Option<u32>),
}

/// The address of a variant, and what its guards saw.
type Question = (usize, SmallVec<[Seen; 4]>);

#[derive(Default)]
pub(super) struct Verdicts(RefCell<HashMap<Question, bool>>);

impl Store<'_> {
    /// See [`Scope`] for the arguments.
    pub fn guards_hold(&self, variant: &Variant, slots: &[Bound], lists: &[Id], assumed_size: Option<i64>) -> bool {
        let evaluate = || {
            let mut scope = Scope::new(Some(self), slots, lists);
            scope.assumed_size = assumed_size;
            variant.guards.iter().all(|guard| scope.holds(&guard.expr))
        };
        let inputs = variant.guard_inputs.as_ref().filter(|_| assumed_size.is_none());
        match inputs.and_then(|inputs| inputs.iter().map(|&input| self.seen(input, slots)).collect()) {
            Some(seen) => {
                let question = (std::ptr::from_ref(variant).addr(), seen);
                let mut verdicts = self.verdicts.0.borrow_mut();
                if verdicts.len() == MOST_VERDICTS {
                    verdicts.clear();
                }
                *verdicts.entry(question).or_insert_with(evaluate)
            }
            None => evaluate(),
        }
    }

    /// `None` where a guard could tell one term from another of the same shape.
    fn seen(&self, input: Input, slots: &[Bound]) -> Option<Seen> {
        let (Input::Whole(slot) | Input::Shape(slot) | Input::Constant(slot)) = input;
        match (input, slots[slot]) {
            (_, Bound::Absent) => Some(Seen::Attr(None)),
            (_, Bound::Attr(attr)) => Some(Seen::Attr(Some(attr))),
            (Input::Constant(_), Bound::Term(term)) => Some(Seen::Attr(self.facts(term).constant)),
            (Input::Shape(_), Bound::Term(term)) => {
                let facts = self.facts(term);
                Some(Seen::Shape(facts.ty, facts.ty.dynamic_dims().next().map(|_| facts.shape_source)))
            }
            _ => None,
        }
    }
}
