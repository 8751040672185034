//! What a run did.

use std::fmt;

use itertools::Itertools;

use super::Explanation;
use crate::rule::RuleSet;
use crate::source::Diagnostic;

#[derive(Clone, Copy, Default)]
struct RuleTally {
    fired: u64,
    steps: u64,
    was_limited: bool,
}

/// Counts over any number of functions. They are sums, so they do not depend on how the work was divided.
#[derive(Clone, Default)]
pub(super) struct Tally {
    rules: Vec<RuleTally>,
    pub nodes: u64,
    pub classes: u64,
    pub iterations: u64,
    /// A limit ended the work on the current function.
    pub ran_out: bool,
    pub limited_functions: u64,
    pub has_changed: bool,
    pub explanations: Vec<Explanation>,
}

impl Tally {
    #[inline]
    fn rule(&mut self, rule: usize) -> &mut RuleTally {
        if self.rules.len() <= rule {
            self.rules.resize(rule + 1, RuleTally::default());
        }
        &mut self.rules[rule]
    }

    #[inline]
    pub fn fire(&mut self, rule: usize) {
        self.rule(rule).fired += 1;
    }

    pub fn has_fired(&self, rule: usize) -> bool {
        self.rules.get(rule).is_some_and(|tally| tally.fired > 0)
    }

    #[inline]
    pub fn spend(&mut self, rule: usize, steps: u64) {
        self.rule(rule).steps += steps;
    }

    /// Notes that `rule` had to leave matches for a later iteration.
    pub fn hold_back(&mut self, rule: usize) {
        self.rule(rule).was_limited = true;
    }

    /// Notes that `rule` had to leave matches for good.
    pub fn starve(&mut self, rule: usize) {
        self.hold_back(rule);
        self.ran_out = true;
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (rule, theirs) in other.rules.into_iter().enumerate() {
            let ours = self.rule(rule);
            *ours = RuleTally {
                fired: ours.fired + theirs.fired,
                steps: ours.steps + theirs.steps,
                was_limited: ours.was_limited || theirs.was_limited,
            };
        }
        self.nodes += other.nodes;
        self.classes += other.classes;
        self.iterations += other.iterations;
        self.limited_functions += other.limited_functions;
        self.has_changed |= other.has_changed;
        self.explanations.extend(other.explanations);
        self
    }

    pub fn into_report(self, rules: &RuleSet, functions: usize, remarks: Vec<Diagnostic>) -> Report {
        let named = || self.rules.iter().zip(&rules.rules).map(|(tally, rule)| (rule.name.to_string(), tally));
        let ranked = |counts: Vec<(String, u64)>| {
            counts
                .into_iter()
                .filter(|(_, count)| *count > 0)
                .sorted_by_key(|(_, count)| std::cmp::Reverse(*count))
                .collect()
        };
        Report {
            fired: ranked(named().map(|(name, tally)| (name, tally.fired)).collect()),
            limited_rules: ranked(
                named()
                    .filter(|(_, tally)| tally.was_limited && self.limited_functions > 0)
                    .map(|(name, tally)| (name, tally.steps))
                    .collect(),
            ),
            functions,
            limited_functions: self.limited_functions,
            nodes: self.nodes,
            classes: self.classes,
            iterations: self.iterations,
            has_changed: self.has_changed,
            costs: None,
            remarks,
            explanations: self.explanations,
        }
    }
}

/// What a run of the rules did. It displays as `--stats` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// How often each rule added something, most often first.
    pub fired: Vec<(String, u64)>,
    /// The rules that a limit held back, with the steps that each used.
    pub limited_rules: Vec<(String, u64)>,
    /// How many functions were optimized.
    pub functions: usize,
    /// In how many of them a limit ended the work.
    pub limited_functions: u64,
    /// The nodes in all the e-graphs.
    pub nodes: u64,
    /// The classes in all the e-graphs.
    pub classes: u64,
    /// The iterations of all the searches.
    pub iterations: u64,
    /// Whether any op changed.
    pub has_changed: bool,
    /// The cost before and after, if [`Options::measure`](super::Options::measure) asked for it.
    pub costs: Option<(f64, f64)>,
    /// What `diagnose` rules had to say.
    pub remarks: Vec<Diagnostic>,
    /// The answers to [`Options::inquiry`](super::Options::inquiry), one for each function.
    pub explanations: Vec<Explanation>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "functions: {}", self.functions)?;
        if let Some((before, after)) = self.costs {
            writeln!(f, "cost: {before:.0} before, {after:.0} after")?;
        }
        writeln!(f, "e-graphs: {} nodes in {} classes, {} iterations", self.nodes, self.classes, self.iterations)?;
        match self.limited_functions {
            0 => writeln!(f, "stopped: saturated")?,
            count => writeln!(f, "stopped: at a limit in {count} of the functions")?,
        }
        for (title, counts) in
            [("steps used by the rules that were held back", &self.limited_rules), ("rules fired", &self.fired)]
        {
            if !counts.is_empty() {
                writeln!(f, "{title}:")?;
                counts.iter().try_for_each(|(name, count)| writeln!(f, "{count:>10}  {name}"))?;
            }
        }
        Ok(())
    }
}
