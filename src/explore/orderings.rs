//! A plan as an automaton whose paths are the orderings that it allows, so that they can be counted and drawn.

use fastrand::Rng;

use super::{Ordering, Plan};
use crate::source::{Diagnostic, Result};

/// All that the constraints need to know of the steps so far: how often each has run, in a field of bits for each,
/// and in the lowest bit whether the latest is the one that must come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Progress(u32);

impl Progress {
    pub const START: Self = Self(0);
}

/// In [`Orderings::completions`], a progress that the start does not lead to.
const UNVISITED: u64 = u64::MAX;

/// Sets of steps are masks of bits.
pub(super) struct Orderings<'a> {
    plan: &'a Plan,
    /// The first bit of each step's field, and the end of the last. A field is no wider than its largest count.
    fields: Vec<u32>,
    /// For each step, those that may not run after it.
    earlier: Vec<u32>,
    /// For each step, those that may not run before it.
    later: Vec<u32>,
    /// For each progress, the number of ways to finish.
    completions: Vec<u64>,
}

impl<'a> Orderings<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let count = plan.steps().len();
        let mut fields = vec![1];
        for (step, times) in plan.times.iter().enumerate() {
            fields.push(fields[step] + times.end().ilog2() + 1);
        }
        let mut earlier = vec![0u32; count];
        plan.precedences.iter().for_each(|&(first, second)| earlier[second] |= 1 << first);
        for via in 0..count {
            let inherited = earlier[via];
            earlier.iter_mut().filter(|set| **set >> via & 1 == 1).for_each(|set| *set |= inherited);
        }
        if let Some(step) = (0..count).find(|&step| earlier[step] >> step & 1 == 1) {
            return Err(Diagnostic::error(format!("the constraints put `{}` before itself", plan.steps()[step])));
        }
        let later =
            (0..count).map(|step| (0..count).map(|other| (earlier[other] >> step & 1) << other).sum()).collect();
        let mut orderings = Self { plan, completions: vec![UNVISITED; 1 << fields[count]], fields, earlier, later };
        if orderings.count_from(Progress::START) == 0 {
            return Err(Diagnostic::error("no ordering meets all the constraints"));
        }
        Ok(orderings)
    }

    fn count_from(&mut self, progress: Progress) -> u64 {
        if self.completions(progress) == UNVISITED {
            let onward: u64 =
                members(self.allowed(progress)).map(|step| self.count_from(self.after(progress, step))).sum();
            self.completions[progress.0 as usize] = onward + u64::from(self.is_complete(progress));
        }
        self.completions(progress)
    }

    /// The steps whose number of runs so far passes `test`.
    fn steps_where(&self, progress: Progress, test: impl Fn(usize, usize) -> bool) -> u32 {
        let runs = |field: &[u32]| ((progress.0 & ((1 << field[1]) - 1)) >> field[0]) as usize;
        self.fields.windows(2).enumerate().map(|(step, field)| u32::from(test(step, runs(field))) << step).sum()
    }

    fn owed(&self, progress: Progress) -> u32 {
        self.steps_where(progress, |step, runs| runs < *self.plan.times[step].start())
    }

    /// The steps that break no constraint by running next, though they may lead to a dead end.
    fn allowed(&self, progress: Progress) -> u32 {
        let (started, owed) = (self.steps_where(progress, |_, runs| runs > 0), self.owed(progress));
        self.steps_where(progress, |step, runs| {
            runs < *self.plan.times[step].end()
                && self.later[step] & started == 0
                && self.earlier[step] & owed == 0
                && (started != 0 || self.plan.first.is_none_or(|first| first == step))
        })
    }

    pub fn after(&self, progress: Progress, step: usize) -> Progress {
        Progress((progress.0 & !1) + (1 << self.fields[step]) + u32::from(self.plan.last == Some(step)))
    }

    /// The steps with which some ordering goes on.
    pub fn next_steps(&self, progress: Progress) -> u32 {
        let leads_on = |&step: &usize| self.completions(self.after(progress, step)) > 0;
        members(self.allowed(progress)).filter(leads_on).map(|step| 1 << step).sum()
    }

    /// Whether an ordering may end here.
    pub fn is_complete(&self, progress: Progress) -> bool {
        self.owed(progress) == 0
            && (self.plan.last.is_none() || progress.0 & 1 == 1)
            && (self.plan.first.is_none() || progress != Progress::START)
    }

    pub fn completions(&self, progress: Progress) -> u64 {
        self.completions[progress.0 as usize]
    }

    pub fn total(&self) -> u64 {
        self.completions(Progress::START)
    }

    pub fn contains(&self, ordering: &[usize]) -> bool {
        let advance =
            |progress, &step: &usize| (self.allowed(progress) >> step & 1 == 1).then(|| self.after(progress, step));
        ordering.iter().try_fold(Progress::START, advance).is_some_and(|end| self.is_complete(end))
    }

    /// One of the orderings that start with `prefix`, which one must. All are equally likely.
    pub fn draw(&self, prefix: &[usize], rng: &mut Rng) -> Ordering {
        let mut progress = prefix.iter().fold(Progress::START, |progress, &step| self.after(progress, step));
        let (mut ordering, mut index) = (prefix.to_vec(), rng.u64(..self.completions(progress)));
        while let Some(step) = members(self.allowed(progress)).find(|&step| {
            index.checked_sub(self.completions(self.after(progress, step))).map(|rest| index = rest).is_none()
        }) {
            ordering.push(step);
            progress = self.after(progress, step);
        }
        ordering
    }
}

/// The steps in a set, in order.
pub(super) fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
