//! Trying cases within a budget. The budget counts steps, not time, so every machine tries the same cases.

use std::cell::Cell;

use itertools::Itertools;

use super::domain::{Case, Domain};
use super::draw::Drawer;
use super::judge::{Judge, Judgement};
use super::pair::Pair;
use super::shrink::shrink;
use super::{Counterexample, Coverage};
use crate::eval::scope::result_types;
use crate::eval::{Program, Settings};
use crate::source::Result;

/// The steps that a comparison may take for each case asked for. Costly functions get fewer cases.
const STEPS_PER_CASE: u64 = 80;
/// So many cases are tried past the budget, unless they take more steps than this.
const FEWEST_CASES: u64 = 6;
const FEWEST_CASES_STEPS: u64 = 1 << 26;
/// Every input is tried if there are at most this many for each case asked for.
const EXHAUSTIVE_FACTOR: u64 = 3;
/// The steps that any run may take, and those added for each op and each element of its results.
const BASE_FUEL: u64 = 2048;
const FUEL_PER_ELEMENT: u64 = 64;
/// A few runs that need more are given this many times as much.
const RETRY_FACTOR: u64 = 512;
const RETRIES: u64 = 2;
/// A short search gets none, as one would cost more than all its other runs. Its first run, which is plain, still does.
const CASES_PER_RETRY: u64 = 500;
const MAX_RETRY_FUEL: u64 = 1 << 26;
const MAX_FUEL: u64 = 1 << 28;
/// Shrinking stops after this many steps or tries.
const SHRINKING_STEPS: u64 = 1 << 23;
const MOST_SHRINKS: u64 = 1 << 12;

/// The cases to try, in order.
struct Schedule<'a> {
    domain: &'a Domain,
    drawer: Drawer,
    cases: u64,
    /// How many inputs there are, while they are being listed.
    listed: Option<u64>,
    ordinal: u64,
    budget: u64,
}

impl Schedule<'_> {
    fn next(&mut self, spent: u64) -> Option<Case> {
        if self.ordinal >= self.listed.unwrap_or(self.cases) {
            return None;
        }
        if self.ordinal >= FEWEST_CASES || spent > FEWEST_CASES_STEPS {
            match self.listed {
                // Listing gives way to drawing if it will not finish within the budget.
                Some(size) if spent > self.budget / 8 && spent / self.ordinal.max(1) > self.budget / size => {
                    (self.ordinal, self.listed, self.budget) =
                        (0, None, spent.saturating_add(self.budget / EXHAUSTIVE_FACTOR));
                }
                None if spent > self.budget => return None,
                _ => {}
            }
        }
        self.ordinal += 1;
        Some(match self.listed {
            Some(_) => self.domain.nth(self.ordinal - 1),
            None => self.domain.draw(&mut self.drawer, self.ordinal - 1),
        })
    }
}

/// The steps that one run may take.
struct Allowance {
    fuel: u64,
    retries: u64,
    is_first: bool,
    has_finished: bool,
}

impl Allowance {
    /// The judgement of `case`, and the fuel that it was reached with.
    fn judge(&mut self, judge: &Judge, case: &Case) -> (Judgement, u64) {
        let is_first = std::mem::take(&mut self.is_first);
        let (mut judgement, mut fuel) = (judge.judge(case, self.fuel), self.fuel);
        if matches!(judgement, Judgement::TooLong) && (self.retries > 0 || is_first) {
            self.retries = self.retries.saturating_sub(1);
            fuel = (fuel * RETRY_FACTOR).min(self.fuel.max(MAX_RETRY_FUEL));
            judgement = judge.judge(case, fuel);
        }
        if !self.has_finished && matches!(judgement, Judgement::Agrees | Judgement::AgreesRoughly) {
            (self.fuel, self.has_finished) = (fuel, true);
        }
        (judgement, fuel)
    }
}

/// Tries cases at one width of `index`. A difference in the forward direction ends the search.
pub(super) fn search(
    pair: &Pair,
    index_width: u32,
    cases: u64,
    coverage: &mut Coverage,
) -> Result<Option<Counterexample>> {
    let Pair { subjects, profiles, options, .. } = pair;
    let settings = Settings { index_width, stand_ins: true, unknown_ops: options.unknown_ops };
    let (domain, names) = (pair.domain(index_width)?, pair.globals.iter().map(|(name, _)| *name).collect_vec());
    let [source, target] = subjects.map(|subject| Program::new(subject.scope, subject.function, &names, settings));
    let (programs, spent) = ([source?, target?], Cell::new(0));
    let judges = [0, 1].map(|side| Judge {
        programs: [&programs[side], &programs[1 - side]],
        profile: &profiles[side],
        options,
        result_types: result_types(subjects[side].function),
        arguments: pair.arguments,
        globals: names.len(),
        spent: &spent,
    });
    let fuel = profiles[0].size.max(profiles[1].size).saturating_mul(FUEL_PER_ELEMENT).min(MAX_FUEL) + BASE_FUEL;
    let mut allowance =
        Allowance { fuel, retries: RETRIES.min(cases / CASES_PER_RETRY), is_first: true, has_finished: false };
    let drawer = Drawer::new(options.seed, [&profiles[0].constants[..], &profiles[1].constants].concat());
    let listed = domain.size().filter(|&size| !coverage.has_stand_ins && size / EXHAUSTIVE_FACTOR <= cases);
    let budget = cases.saturating_mul(STEPS_PER_CASE * listed.map_or(1, |_| EXHAUSTIVE_FACTOR));
    let mut schedule = Schedule { domain: &domain, drawer, cases, listed, ordinal: 0, budget };

    let (mut reversed, shown_width) = (None, coverage.has_index.then_some(index_width));
    while let Some(case) = schedule.next(spent.get()) {
        let before = spent.get();
        spent.set(before + case.values.iter().map(|value| 2 * value.elements().len() as u64).sum::<u64>());
        let (judgement, fuel) = allowance.judge(&judges[0], &case);
        let differs = |side: usize, case: &Case| matches!(judges[side].judge(case, fuel), Judgement::Differs(_));
        let smallest = |side: usize| {
            let attempts = (SHRINKING_STEPS / (spent.get() - before).max(1)).min(MOST_SHRINKS);
            let case = shrink(&domain, case.clone(), attempts, |case| differs(side, case));
            let Judgement::Differs(outcomes) = judges[side].judge(&case, fuel) else { return None };
            Some(pair.counterexample(&case, [&outcomes[side], &outcomes[1 - side]], shown_width, side == 1))
        };
        coverage.approximate += u64::from(matches!(judgement, Judgement::AgreesRoughly));
        let is_well_shaped = !matches!(judgement, Judgement::Misshapen);
        match judgement {
            Judgement::Differs(_) => return Ok(smallest(0)),
            Judgement::Agrees | Judgement::AgreesRoughly => coverage.agreed += 1,
            Judgement::Vacuous | Judgement::Misshapen => coverage.vacuous += 1,
            Judgement::TooLong => coverage.too_long += 1,
            Judgement::Open => coverage.open += 1,
            Judgement::Invalid(outcome, is_target) => {
                let subject = subjects[usize::from(is_target)];
                outcome.results(subject.scope, subject.function)?;
            }
        }
        if options.both_ways && is_well_shaped && reversed.is_none() && differs(1, &case) {
            reversed = smallest(1);
        }
    }
    coverage.is_exhaustive &= schedule.listed.is_some();
    Ok(reversed)
}
