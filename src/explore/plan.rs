//! The steps to be ordered, and the constraints on them.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::pass::{Pipeline, Registry, Setup, Step};
use crate::source::{Diagnostic, Result, did_you_mean};

/// The longest that an ordering may be. Up to here their number fits in 64 bits.
const MAX_LENGTH: usize = 20;

/// Steps in an order, as positions in [`Plan::steps`].
pub type Ordering = Vec<usize>;

/// A set of orderings. Methods take a step by its position in [`Self::steps`], and panic on any other number.
#[derive(Clone, Debug)]
pub struct Plan {
    steps: Vec<Step>,
    /// How often each step may run.
    pub(super) times: Vec<RangeInclusive<usize>>,
    /// No run of the first of a pair comes after a run of the second.
    pub(super) precedences: Vec<(usize, usize)>,
    pub(super) first: Option<usize>,
    pub(super) last: Option<usize>,
}

impl Plan {
    /// Every ordering of `steps`. Those that display alike are one step, which runs as often as it is listed.
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Result<Self> {
        let listed = steps.into_iter().collect_vec();
        if listed.is_empty() {
            return Err(Diagnostic::error("there are no steps to order"));
        }
        check_length(listed.len())?;
        let counts = listed.iter().map(Step::to_string).counts();
        let steps = listed.into_iter().unique_by(Step::to_string).collect_vec();
        let times = steps.iter().map(|step| counts[&step.to_string()]).map(|count| count..=count).collect();
        Ok(Self { steps, times, precedences: Vec::new(), first: None, last: None })
    }

    /// Every ordering of the steps in a list such as `inline,saturate{rules=a,b}`.
    pub fn parse(text: &str, registry: &Registry, setup: &Setup) -> Result<Self> {
        let steps = Pipeline::parse(text, registry, setup)?.steps();
        Self::new(steps.ok_or_else(|| Diagnostic::error("the steps must be a flat list, with none inside `OP(…)`"))?)
    }

    /// The distinct steps.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The letter that reports give a step: `A` for the first.
    pub fn letter(step: usize) -> char {
        ('A'..='Z').nth(step).unwrap_or('?')
    }

    /// The step that `word` names: by its letter, in full, or by the name of its pass if no other step has it.
    pub fn find(&self, word: &str) -> Result<usize> {
        let word = word.trim();
        let is_it = |(at, step): (usize, &Step)| word.chars().eq([Self::letter(at)]) || step.to_string() == word;
        if let Some(step) = self.steps.iter().enumerate().position(is_it) {
            return Ok(step);
        }
        let name = Registry::builtin().get(word).map_or(word, |info| info.name);
        match self.steps.iter().positions(|step| step.name() == name).collect_vec()[..] {
            [only] => Ok(only),
            [] => {
                let hint = did_you_mean(word, self.steps.iter().map(|step| step.name()));
                Err(Diagnostic::error(format!("`{word}` is not one of the steps{hint}")))
            }
            ref several => {
                let choices = several.iter().map(|&at| format!("{} for `{}`", Self::letter(at), self.steps[at]));
                Err(Diagnostic::error(format!("`{word}` names several steps; write {}", choices.format(" or "))))
            }
        }
    }

    /// The steps in a list of such words. A comma inside braces belongs to a step's options.
    pub fn find_all(&self, list: &str) -> Result<Vec<usize>> {
        let mut depth = 0;
        let ends_word = |next: char| {
            depth += isize::from(next == '{') - isize::from(next == '}');
            next == ',' && depth == 0
        };
        list.split(ends_word).map(|word| self.find(word)).collect()
    }

    /// Keeps the orderings in which no run of `earlier` comes after a run of `later`. Such constraints chain, even
    /// through a step that is left out.
    pub fn require_before(&mut self, earlier: usize, later: usize) {
        self.precedences.push((earlier, later));
    }

    /// Keeps the orderings that start with `step`.
    pub fn require_first(&mut self, step: usize) {
        self.first = Some(step);
    }

    /// Keeps the orderings that end with `step`.
    pub fn require_last(&mut self, step: usize) {
        self.last = Some(step);
    }

    /// Adds the orderings in which `step` runs less often, or not at all.
    pub fn allow_skipping(&mut self, step: usize) {
        self.times[step] = 0..=*self.times[step].end();
    }

    /// Adds the orderings in which `step` runs up to `most` times.
    pub fn allow_repeats(&mut self, step: usize, most: usize) -> Result<()> {
        let (fewest, so_far) = self.times[step].clone().into_inner();
        check_length(self.longest().saturating_add(most.saturating_sub(so_far)))?;
        self.times[step] = fewest..=most.max(so_far);
        Ok(())
    }

    /// The steps of `ordering`, ready to run.
    pub fn pipeline(&self, ordering: &[usize]) -> Pipeline {
        ordering.iter().map(|&step| self.steps[step].clone()).collect()
    }

    /// `ordering` as `--pass-pipeline` takes it.
    pub fn spell(&self, ordering: &[usize]) -> String {
        ordering.iter().map(|&step| &self.steps[step]).join(",")
    }

    /// The length of the longest ordering.
    pub(super) fn longest(&self) -> usize {
        self.times.iter().map(|times| times.end()).sum()
    }
}

fn check_length(length: usize) -> Result<()> {
    if length > MAX_LENGTH {
        return Err(Diagnostic::error(format!("an ordering of {length} steps is past the limit of {MAX_LENGTH}")));
    }
    Ok(())
}
