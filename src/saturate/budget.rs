//! How much work a search may do. It is counted in steps, never in time, so every run gives the same result.
//!
//! Each iteration shares what is left evenly between the pairs of a rule and a term of the input that are still at
//! work. So a rule that grows without end starves neither another rule nor another part of the function.

use hashbrown::HashMap;

/// The steps for any function, and those added for each of its terms.
const BASE: u64 = 20_000;
const PER_TERM: u64 = 64;
/// Ops on tensors cost enough at run time to deserve a longer search: this much more for each, up to a total.
const PER_TENSOR_OP: u64 = 400_000;
const FOR_TENSOR_OPS: u64 = 16_000_000;
/// A pair that has used this many steps may never end. Together such pairs get no more than the budget of a function
/// with so many terms, however large theirs is.
const HUNGRY_FROM: u64 = 4096;
const TERMS_FOR_THE_HUNGRY: usize = 2048;
/// The least that a pair gets in one iteration.
const LEAST_SHARE: u64 = 128;
/// The most for one rule at one node, whose matches are all held in memory.
const MOST_AT_ONCE: u64 = 1 << 14;
const MAX_ITERATIONS: usize = 32;
/// The iterations in which rules that shrink go on after the steps are used up.
const CLOSING_ITERATIONS: usize = 2;

/// What applying a match costs, and adding a node. Looking at a node costs one step.
pub(super) const PER_MATCH: u64 = 4;
pub(super) const PER_NODE: u64 = 16;

/// A term of the input, and a rule.
type Pair = (u32, u32);

pub(super) struct Budget {
    /// `None` if there is no limit.
    left: Option<u64>,
    share: u64,
    /// What each pair has used in this iteration.
    used: HashMap<Pair, u64>,
    /// The same for the iterations before.
    used_before: HashMap<Pair, u64>,
    left_for_the_hungry: u64,
    iterations: usize,
    closing: usize,
}

impl Budget {
    pub fn new(is_limited: bool, terms: usize, tensor_ops: usize) -> Self {
        let steps = |terms| BASE + PER_TERM * terms as u64 + (PER_TENSOR_OP * tensor_ops as u64).min(FOR_TENSOR_OPS);
        Self {
            left: is_limited.then(|| steps(terms)),
            share: u64::MAX,
            used: HashMap::new(),
            used_before: HashMap::new(),
            left_for_the_hungry: steps(TERMS_FOR_THE_HUNGRY),
            iterations: 0,
            closing: 0,
        }
    }

    /// Starts a search, which may do fewer iterations than the last.
    pub fn restart(&mut self) {
        (self.iterations, self.closing) = (0, 0);
        self.used.clear();
        self.used_before.clear();
    }

    /// Starts an iteration over this many nodes, if one may be made.
    pub fn begin_iteration(&mut self, nodes: usize) -> bool {
        let Some(left) = &mut self.left else { return true };
        *left = left.saturating_sub(nodes as u64);
        let pairs = if self.iterations == 0 { nodes } else { self.used.len() };
        self.share = (*left / (2 * pairs as u64).max(1)).max(LEAST_SHARE);
        self.closing += usize::from(*left == 0);
        self.iterations += 1;
        self.used.drain().for_each(|(pair, steps)| *self.used_before.entry(pair).or_default() += steps);
        self.iterations <= MAX_ITERATIONS && self.closing <= CLOSING_ITERATIONS
    }

    /// Whether the steps ran out before this iteration, so that rules that grow sit it out.
    pub fn is_closing(&self) -> bool {
        self.closing > 0
    }

    fn is_hungry(&self, pair: Pair) -> bool {
        self.used.get(&pair).into_iter().chain(self.used_before.get(&pair)).sum::<u64>() >= HUNGRY_FROM
    }

    /// Whether `rule` will get no more steps around the input term `origin`.
    #[inline]
    pub fn has_given_up(&self, origin: u32, rule: usize) -> bool {
        self.left_for_the_hungry == 0 && self.is_hungry((origin, rule as u32))
    }

    /// The steps that `rule` may still take around the input term `origin`.
    #[inline]
    pub fn allowance(&self, origin: u32, rule: usize) -> u64 {
        let Some(left) = self.left else { return u64::MAX };
        let used = self.used.get(&(origin, rule as u32)).copied().unwrap_or(0);
        self.share.min(left.max(LEAST_SHARE)).saturating_sub(used)
    }

    /// The steps for one run of the matcher. A few are always allowed, enough to see that most nodes do not match.
    #[inline]
    pub fn for_matching(&self, origin: u32, rule: usize) -> u64 {
        self.left.map_or(u64::MAX, |_| self.allowance(origin, rule).clamp(PER_NODE, MOST_AT_ONCE))
    }

    #[inline]
    pub fn spend(&mut self, origin: u32, rule: usize, steps: u64) {
        if let Some(left) = &mut self.left {
            *left = left.saturating_sub(steps);
            *self.used.entry((origin, rule as u32)).or_default() += steps;
            if self.is_hungry((origin, rule as u32)) {
                self.left_for_the_hungry = self.left_for_the_hungry.saturating_sub(steps);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_never_ends_gets_no_more_in_a_larger_function() {
        let steps_until_given_up = |terms| {
            let (mut budget, mut steps) = (Budget::new(true, terms, 0), 0);
            while !budget.has_given_up(0, 0) {
                budget.spend(0, 0, PER_NODE);
                steps += PER_NODE;
            }
            assert!(budget.begin_iteration(1) && budget.has_given_up(0, 0) && !budget.has_given_up(1, 0));
            steps
        };
        assert_eq!(steps_until_given_up(10_000), steps_until_given_up(1_000_000));
    }
}
