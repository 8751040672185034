//! Which pairs of steps commute.

use itertools::Itertools;
use serde::Serialize;

use super::graph::Edge;
use super::{Exploration, StateId};

/// Whether two steps give the same module in either order, on the states where both orders were tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Commutes {
    /// On all of them.
    Always,
    /// On some.
    Sometimes,
    /// On none.
    Never,
    /// There is no such state, or both orders fail on each.
    Unknown,
}

/// How two steps commute. One order failing where the other does not is a difference.
#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    /// Their positions in the plan, the lower first.
    pub steps: [usize; 2],
    /// What the counts come to.
    pub commutes: Commutes,
    /// The number of states on which both orders give the same.
    pub same: usize,
    /// The number on which they do not.
    pub different: usize,
    /// The first of those.
    pub example: Option<StateId>,
}

impl Exploration<'_> {
    /// Every pair of steps. They are compared on each state at which an ordering could go on with either.
    pub fn pairs(&self) -> Vec<Pair> {
        (0..self.graph.plan.steps().len()).tuple_combinations().map(|(a, b)| self.pair(a, b)).collect()
    }

    /// The steps that were run, and never changed a module or failed. They commute with anything.
    pub fn idle_steps(&self) -> Vec<usize> {
        let is_idle = |&step: &usize| {
            let states = self.graph.states.iter().enumerate();
            states.filter_map(|(id, state)| Some(state.edges[step]? == Ok(StateId(id)))).all_equal_value() == Ok(true)
        };
        (0..self.graph.plan.steps().len()).filter(is_idle).collect()
    }

    /// Where two steps in turn lead from `state`, if that is known.
    pub(super) fn after_both(&self, state: StateId, first: usize, second: usize) -> Option<Edge> {
        self.graph.edge(state, first)?.map_or_else(|error| Some(Err(error)), |middle| self.graph.edge(middle, second))
    }

    fn pair(&self, a: usize, b: usize) -> Pair {
        let (mut same, mut different, mut example) = (0, 0, None);
        for state in self.graph.states.iter().positions(|state| state.rivals[a] >> b & 1 == 1).map(StateId) {
            match self.after_both(state, a, b).zip(self.after_both(state, b, a)) {
                None | Some((Err(_), Err(_))) => {}
                Some((one, other)) if one == other => same += 1,
                Some(_) => (different, example) = (different + 1, example.or(Some(state))),
            }
        }
        let commutes = match (same, different) {
            (0, 0) => Commutes::Unknown,
            (_, 0) => Commutes::Always,
            (0, _) => Commutes::Never,
            _ => Commutes::Sometimes,
        };
        Pair { steps: [a, b], commutes, same, different, example }
    }
}
