//! Sharing and removing the ops that terms do not cover: branches, loops and reads, and what only they needed.

use hashbrown::{HashMap, HashSet};

use super::Context;
use super::skeleton::{Visit, schedule};
use super::symbols::{Freedom, is_table};
use crate::dialect::Traits;
use crate::ir::{Op, Region, StructureKey, Value};

pub(super) struct Cleanup<'a> {
    context: &'a Context<'a>,
    early: bool,
    erasable: &'a HashSet<Value>,
    used: HashSet<Value>,
    /// The results of the pure ops with regions that are in scope, and the keys to forget as scopes end.
    seen: HashMap<(StructureKey, u32), Vec<Value>>,
    undo: Vec<(StructureKey, u32)>,
    barriers: u32,
    replacements: HashMap<Value, Value>,
    /// How many ops were removed, and how many of those by an `erase-unused` rule.
    pub removed: u64,
    pub erased: Vec<Op>,
}

impl<'a> Cleanup<'a> {
    pub fn new(context: &'a Context<'a>, early: bool, erasable: &'a HashSet<Value>) -> Self {
        let (used, seen, replacements) = Default::default();
        Self {
            context,
            early,
            erasable,
            used,
            seen,
            undo: Vec::new(),
            barriers: 0,
            replacements,
            removed: 0,
            erased: Vec::new(),
        }
    }

    fn traits(&self, op: &Op) -> Traits {
        self.context.index.rules.dialects().traits(op)
    }

    fn is_verbatim(&self, op: &Op) -> bool {
        !op.regions().is_empty()
            && (self.traits(op).contains(Traits::VERBATIM) || is_table(op, self.context.index.rules.dialects()))
    }

    /// The freedom of `op` with all that is inside it.
    fn freedom(&self, op: &Op) -> Freedom {
        let own = self.context.symbols.freedom(op, self.traits(op), self.early);
        if own == Freedom::NONE || op.results().iter().any(|result| self.context.layout.pinned.contains(result)) {
            return Freedom::NONE;
        }
        let own = Freedom { removable: own.removable && !op.regions().iter().any(Region::has_loop), ..own };
        op.children()
            .try_fold(own, |all, child| Some(all.and(self.freedom(child))).filter(|&all| all != Freedom::NONE))
            .unwrap_or(Freedom::NONE)
    }

    /// Replaces the uses of each pure op with regions by those of an equal one before it. Says whether any was.
    pub fn share(&mut self, function: &mut Op) -> bool {
        self.share_inside(function, 0);
        !self.replacements.is_empty()
    }

    fn share_inside(&mut self, parent: &mut Op, barrier: u32) {
        let is_barrier = !parent.is_described() || self.traits(parent).contains(Traits::ISOLATED);
        for region in parent.regions_mut() {
            let mut outer: Vec<(usize, u32)> = Vec::new();
            for visit in schedule(region) {
                let Visit::Enter { block, is_barrier: is_apart } = visit else {
                    let length = outer.pop().map_or(0, |(length, _)| length);
                    self.undo.drain(length..).for_each(|key| _ = self.seen.remove(&key));
                    continue;
                };
                self.barriers += 1;
                let barrier = if is_apart || block == 0 && is_barrier {
                    self.barriers
                } else {
                    outer.last().map_or(barrier, |scope| scope.1)
                };
                outer.push((self.undo.len(), barrier));
                region.blocks[block].ops.iter_mut().for_each(|op| self.share_op(op, barrier));
            }
        }
    }

    fn share_op(&mut self, op: &mut Op, barrier: u32) {
        if !self.replacements.is_empty() {
            op.replace_uses(&self.replacements);
        }
        let traits = if op.regions().is_empty() || self.is_verbatim(op) { return } else { self.traits(op) };
        self.share_inside(op, barrier);
        // A formula whose ops are all pure was a term, and has been shared as one.
        let is_term = !traits.contains(Traits::CONTROL) && op.children().all(|child| child.regions().is_empty());
        if is_term || op.results().is_empty() || !self.freedom(op).shareable {
            return;
        }
        let key = (StructureKey::new(op, |value| value.id), barrier);
        match self.seen.get(&key) {
            Some(earlier) => self.replacements.extend(op.results().iter().copied().zip(earlier.iter().copied())),
            None => {
                self.seen.insert(key.clone(), op.results().to_vec());
                self.undo.push(key);
            }
        }
    }

    /// Removes the ops inside `parent` whose results are unused and that may go. It walks backwards, so that an op's
    /// users are gone before it is looked at; a value that is used ahead of its definition is pinned.
    pub fn remove_dead(&mut self, parent: &mut Op) {
        let has_terminator =
            self.context.index.rules.dialects().describe(parent).is_none_or(|def| def.implied_terminator.is_none());
        for block in parent.regions_mut().iter_mut().rev().flat_map(|region| region.blocks.iter_mut().rev()) {
            let (count, mut is_dead) = (block.ops.len(), vec![false; block.ops.len()]);
            for (position, op) in block.ops.iter_mut().enumerate().rev() {
                is_dead[position] = !(has_terminator && position + 1 == count) && self.is_dead(op);
                if is_dead[position] {
                    self.removed += 1;
                } else if op.regions().is_empty() || self.is_verbatim(op) {
                    op.walk(&mut |inner| self.used.extend(inner.operands()));
                } else {
                    self.remove_dead(op);
                    self.used.extend(op.operands());
                }
            }
            let mut is_dead = is_dead.into_iter();
            block.ops.retain(|_| is_dead.next() != Some(true));
        }
    }

    fn is_dead(&mut self, op: &Op) -> bool {
        if op.results().iter().any(|result| self.used.contains(result)) || self.traits(op).contains(Traits::TERMINATOR)
        {
            return false;
        }
        let first_is_in = |set: &dyn Fn(&Value) -> bool| op.results().first().is_some_and(set);
        if first_is_in(&|result| self.erasable.contains(result)) {
            self.erased.push(op.clone());
            return true;
        }
        first_is_in(&|result| self.replacements.contains_key(result)) || self.freedom(op).removable
    }
}
