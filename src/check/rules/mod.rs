//! Testing rules: each is applied by the engine to drawn programs, which must still do what they did.

mod folding;
mod report;
mod search;
mod trial;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
pub use report::{Exercise, Failure, Finding, Report};

use self::search::{Tested, test_variant};
use self::trial::Bench;
use crate::rule::{Claim, RuleSet, Variant};
use crate::source::Result;

/// By default the rules share this many programs, within bounds for each.
const SHARED_CASES: u64 = 40_000;
const FEWEST_CASES: u64 = 300;
const MOST_CASES: u64 = 2000;
/// However many variants a rule has, each gets at least this fraction of its cases.
const LEAST_SHARE: u64 = 16;

/// How rules are tested.
///
/// ```
/// use eqopt::check::{Checker, Finding};
/// use eqopt::{dialect::Dialects, rule::RuleSet, source::Source};
///
/// let mut rules = RuleSet::new(&Dialects::builtin())?;
/// rules.load_source(&Source::new("mine.rules", "
///     (rule double (arith.addi ?x ?x) (arith.muli ?x (const 2)))
///     (rule halve (arith.divsi ?x (const 2)) (arith.shrsi ?x (const 1)))")?)?;
/// let reports = Checker::default().check(&rules)?;
/// assert!(reports[0].passes(), "{}", reports[0]);
/// assert!(matches!(reports[1].finding, Finding::Fails(_)));
/// # Ok::<(), eqopt::source::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker {
    /// The same seed gives the same cases.
    pub seed: u64,
    /// How many programs to draw for each rule. Each is run on many inputs. The default is 2,000 for a few rules,
    /// and down to 300 for many.
    pub cases: Option<u64>,
    /// The names of the rules to test. If there are none, all are.
    pub only: Vec<String>,
}

impl Checker {
    /// Tests the rules in parallel, and reports on each in the order of the set. A `cost` or a `diagnose` claims
    /// nothing, and has no report.
    ///
    /// It fails if a `:means` in the set's dialects is wrong.
    pub fn check(&self, rules: &RuleSet) -> Result<Vec<Report>> {
        self.check_with_progress(rules, |_| {})
    }

    /// Like [`Self::check`], and calls `done` with each report as soon as it is known.
    pub fn check_with_progress(&self, rules: &RuleSet, done: impl Fn(&Report) + Sync) -> Result<Vec<Report>> {
        let bench = Bench::new(rules)?;
        let selected: Vec<_> = (0..rules.rules.len()).filter(|&rule| self.selects(&rules.rules[rule].name)).collect();
        let cases = self.cases.unwrap_or((SHARED_CASES / selected.len().max(1) as u64).clamp(FEWEST_CASES, MOST_CASES));
        Ok(selected.par_iter().with_max_len(1).map(|&rule| self.report(&bench, rule, cases)).inspect(&done).collect())
    }

    /// Whether the rule with this name is tested.
    pub fn selects(&self, name: &str) -> bool {
        !name.is_empty() && (self.only.is_empty() || self.only.iter().any(|wanted| wanted == name))
    }

    fn report(&self, bench: &Bench, position: usize, cases: u64) -> Report {
        let rule = &bench.rules.rules[position];
        let made = if rule.claim == Claim::Folds { folding::variants(bench.rules, position) } else { Vec::new() };
        let variants: Vec<&Variant> = bench.rules.variants_of(position).chain(&made).collect();
        let cases = (cases / variants.len().max(1) as u64).max(cases.div_ceil(LEAST_SHARE));
        // Only the first variant that fails is reported, whichever thread gets there first.
        let first_failure = AtomicUsize::new(usize::MAX);
        let test = |(ordinal, variant): (usize, &&Variant)| {
            let seed = crate::eval::digest((self.seed, rule.name.as_str(), ordinal));
            let tested =
                (ordinal < first_failure.load(Ordering::Relaxed)).then(|| test_variant(bench, variant, cases, seed))?;
            if tested.failure.as_ref().is_some_and(|failure| !failure.is_reversed()) {
                first_failure.fetch_min(ordinal, Ordering::Relaxed);
            }
            Some(tested)
        };
        let mut tested: Vec<Tested> = variants.par_iter().enumerate().filter_map(test).collect();
        tested.truncate(first_failure.into_inner().saturating_add(1));
        if rule.claim == Claim::Folds {
            // Nothing claims that every op folds.
            tested.retain(|tested| tested.programs > 0 || tested.failure.is_some());
        }
        Report::new(rule, self.seed, tested)
    }
}
