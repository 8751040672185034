//! The class of each op that a rewrite has made or found. In a dense graph most matches only find again what is
//! there, and this tells so without working out any type.

use egg::Id;
use hashbrown::HashMap;

use crate::ir::{Dict, Name};

/// Matches that follow one another tend to share an operand, so a small table for each stays in the cache.
#[derive(Default)]
pub(super) struct Outlines(HashMap<(Name, Dict, Id), HashMap<Id, Id>>);

/// An op with one or two operands, told by no more than a right side states.
pub(super) type Outline = (Name, Dict, Id, Id);

impl Outlines {
    #[inline]
    pub fn get(&self, (name, props, a, b): Outline) -> Option<Id> {
        self.0.get(&(name, props, a))?.get(&b).copied()
    }

    pub fn insert(&mut self, (name, props, a, b): Outline, class: Id) {
        self.0.entry((name, props, a)).or_default().insert(b, class);
    }
}
