//! Comparing two functions on many inputs.

use std::cell::Cell;

use itertools::Itertools;
use rayon::prelude::*;

use super::domain::{Case, Domain, Input};
use super::draw::Drawer;
use super::judge::{Judge, Judgement};
use super::notation::Typed;
use super::profile::{Latitude, Profile};
use super::shrink::shrink;
use super::{Counterexample, Coverage, Verdict};
use crate::eval::scope::{input_types, result_types};
use crate::eval::{Datum, Outcome, Program, Scope, Settings, count};
use crate::ir::{Module, Name, Op, Type, TypeKind};
use crate::source::{Diagnostic, Result};

/// The steps that a comparison may take for each case asked for. Costly functions get fewer cases.
const STEPS_PER_CASE: u64 = 80;
/// So many cases are tried whatever they cost.
const FEWEST_CASES: u64 = 6;
/// Every input is tried if there are at most this many for each case asked for.
const EXHAUSTIVE_FACTOR: u64 = 3;
/// The steps that any run may take, and those added for each op and each element of its results.
const BASE_FUEL: u64 = 2048;
const FUEL_PER_ELEMENT: u64 = 64;
/// A few runs that need more are given this many times as much.
const RETRY_FACTOR: u64 = 512;
const RETRIES: u64 = 2;
const MAX_FUEL: u64 = 1 << 32;

/// How to compare two functions.
#[derive(Clone, Debug)]
pub struct Options {
    /// The same seed gives the same cases.
    pub seed: u64,
    /// How many cases to draw.
    pub cases: u64,
    /// Lets floats differ by this much, relative to the largest in their tensor. Only moderate floats are drawn.
    pub tolerance: Option<f64>,
    /// Compares floats as real numbers whatever the flags say. Only moderate floats are drawn.
    pub real: bool,
    /// Also requires the source to refine the target, so that the two are equal.
    pub both_ways: bool,
    /// Whether arguments may be poison. They never are where StableHLO is used.
    pub poison: bool,
    /// Treats an op without semantics as an unknown function whose calls can be seen, rather than as an error.
    pub unknown_ops: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            cases: 100_000,
            tolerance: None,
            real: false,
            both_ways: false,
            poison: true,
            unknown_ops: false,
        }
    }
}

/// A function, in its module.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The module's symbols.
    pub scope: &'a Scope<'a>,
    /// The function.
    pub function: &'a Op,
}

impl Subject<'_> {
    fn error(self, message: impl Into<String>) -> Diagnostic {
        self.scope.module.error(self.function, message)
    }
}

/// Tests each public function of `before` against its namesake in `after`, in parallel.
///
/// An error stands for a function that is missing or cannot be run.
pub fn verify(before: &Module, after: &Module, options: &Options) -> Vec<(Name, Result<Verdict>)> {
    let scopes = [Scope::new(before), Scope::new(after)];
    let public: Vec<_> =
        scopes[0].functions().filter(|op| op.is_public()).filter_map(|op| Some((op.symbol()?, op))).collect();
    let test = |&(name, function): &(Name, &Op)| {
        let source = Subject { scope: &scopes[0], function };
        let missing = || source.error(format!("{} defines no function @{name}", after.source().name()));
        let function = scopes[1].function(&name).filter(|op| op.body().is_some()).ok_or_else(missing)?;
        compare(source, Subject { scope: &scopes[1], function }, options)
    };
    public.par_iter().map(|entry| (entry.0, test(entry))).collect()
}

/// Tests the module's `@target` against its `@source`.
pub fn verify_pair(module: &Module, options: &Options) -> Result<Verdict> {
    let scope = Scope::new(module);
    let [source, target] = ["source", "target"].map(|name| {
        let missing = || {
            Diagnostic::error(format!(
                "{} defines no function @{name}; one file needs @source and @target",
                module.source().name()
            ))
        };
        scope
            .function(name)
            .filter(|op| op.body().is_some())
            .map(|function| Subject { scope: &scope, function })
            .ok_or_else(missing)
    });
    compare(source?, target?, options)
}

/// Looks for an input on which `target` does something that `source` does not allow.
///
/// An error says why the functions cannot be compared.
pub fn compare(source: Subject, target: Subject, options: &Options) -> Result<Verdict> {
    let pair = Pair::new([source, target], options)?;
    let has_index = pair.profiles.iter().any(|profile| profile.uses_index);
    let has_stand_ins = pair.profiles.iter().any(|profile| profile.uses_stand_ins);
    let mut coverage = Coverage { is_exhaustive: !has_stand_ins, has_index, has_stand_ins, ..Coverage::default() };
    let widths: &[u32] = if has_index { &[64, 32] } else { &[64] };
    for &width in widths {
        if let Some(found) = pair.search(width, options.cases.div_ceil(widths.len() as u64), &mut coverage)? {
            return Ok(Verdict::Differs(found));
        }
    }
    coverage.is_exhaustive &= coverage.too_long + coverage.open == 0;
    Ok(Verdict::Agrees(coverage))
}

struct Pair<'a> {
    subjects: [Subject<'a>; 2],
    profiles: [Profile; 2],
    options: &'a Options,
    /// The types of the arguments, then those of the first globals, whose values are drawn.
    inputs: Vec<Type>,
    arguments: usize,
    /// The mutable globals that both modules have and either function uses.
    globals: Vec<(Name, Type)>,
}

impl<'a> Pair<'a> {
    fn new(subjects: [Subject<'a>; 2], options: &'a Options) -> Result<Self> {
        let [source, target] = subjects;
        let [mut inputs, other_inputs] = subjects.map(|subject| input_types(subject.function));
        let [results, other_results] = subjects.map(|subject| result_types(subject.function));
        // A wrapped function returns its tensors as buffer views.
        let fits = |(a, b): (&Type, &Type)| a == b || [a, b].iter().any(|ty| matches!(ty.kind(), TypeKind::Other(_)));
        if inputs != other_inputs
            || results.len() != other_results.len()
            || !results.iter().zip(other_results).all(fits)
        {
            let (from, to) =
                (Type::function(inputs, results.into()), Type::function(other_inputs, other_results.into()));
            return Err(target.error(format!("this function has type `{to}`, but the source has type `{from}`")));
        }
        let profiles = subjects.map(Profile::new);
        let shared = |&name: &Name| {
            source
                .scope
                .mutable_type(name)
                .filter(|&ty| target.scope.mutable_type(name) == Some(ty))
                .map(|ty| (name, ty))
        };
        let mut globals: Vec<_> =
            profiles.iter().flat_map(|profile| &profile.globals).unique().filter_map(shared).collect();
        globals.sort_by_key(|(name, _)| !source.scope.is_varying(*name));
        let arguments = inputs.len();
        inputs.extend(globals.iter().filter(|(name, _)| source.scope.is_varying(*name)).map(|(_, ty)| *ty));
        Ok(Self { subjects, profiles, options, inputs, arguments, globals })
    }

    fn domain(&self, index_width: u32) -> Result<Domain> {
        let inputs: Vec<Input> = self.inputs.iter().map(|&ty| Input::new(ty, index_width)).collect();
        let sizes = inputs.iter().map(|input| count(&input.shape(|| 1)));
        if let Err(stop) = sizes.sum::<Result<usize, _>>().and_then(|total| count(&[total])) {
            return Err(self.subjects[0].error(format!("the arguments are too large: {stop}")));
        }
        let is_real = self.options.real || self.options.tolerance.is_some();
        Ok(Domain {
            inputs,
            has_poison: self.options.poison && !self.profiles.iter().any(|profile| profile.uses_stablehlo),
            wild_odds: (!is_real).then_some(if self.profiles[0].overall == Latitude::Real { 2 } else { 1 }),
        })
    }

    /// Tries cases at one width of `index`.
    fn search(&self, index_width: u32, cases: u64, coverage: &mut Coverage) -> Result<Option<Counterexample>> {
        let settings = Settings { index_width, stand_ins: true, unknown_ops: self.options.unknown_ops };
        let (domain, names) = (self.domain(index_width)?, self.globals.iter().map(|(name, _)| *name).collect_vec());
        let [source, target] =
            self.subjects.map(|subject| Program::new(subject.scope, subject.function, &names, settings));
        let (programs, spent) = ([source?, target?], Cell::new(0));
        let judges = [0, 1].map(|side| Judge {
            programs: [&programs[side], &programs[1 - side]],
            profile: &self.profiles[side],
            options: self.options,
            result_types: result_types(self.subjects[side].function),
            arguments: self.arguments,
            globals: names.len(),
            spent: &spent,
        });
        let size = self.profiles.iter().map(|profile| profile.size).max().unwrap_or(0);
        let mut fuel = size.saturating_mul(FUEL_PER_ELEMENT).saturating_add(BASE_FUEL).min(MAX_FUEL);
        let mut drawer = Drawer::new(
            self.options.seed,
            self.profiles.iter().flat_map(|profile| profile.constants.clone()).collect(),
        );

        let listed = domain.size().filter(|&size| !coverage.has_stand_ins && size / EXHAUSTIVE_FACTOR <= cases);
        let budget =
            cases.saturating_mul(STEPS_PER_CASE).saturating_mul(if listed.is_some() { EXHAUSTIVE_FACTOR } else { 1 });
        let (mut retries, mut has_finished, mut reversed) = (RETRIES, false, None);
        // Listing starts over as drawing if it turns out to cost too much.
        let (mut ordinal, mut listed) = (0, listed);
        while ordinal < listed.unwrap_or(cases) {
            let is_behind = |size: u64| spent.get() > budget / 8 && spent.get() / ordinal.max(1) > budget / size.max(1);
            if ordinal >= FEWEST_CASES && listed.is_some_and(is_behind) {
                (ordinal, listed) = (0, None);
            } else if ordinal >= FEWEST_CASES && listed.is_none() && spent.get() > budget {
                break;
            }
            let case = if listed.is_some() { domain.nth(ordinal) } else { domain.draw(&mut drawer, ordinal) };
            let (before, mut allowed) = (spent.get(), fuel);
            spent.set(before + case.values.iter().map(|value| 2 * value.elements().len() as u64).sum::<u64>());
            ordinal += 1;
            let mut judgement = judges[0].judge(&case, fuel);
            if matches!(judgement, Judgement::TooLong) && retries > 0 {
                (retries, allowed) = (retries - 1, (fuel * RETRY_FACTOR).min(MAX_FUEL));
                judgement = judges[0].judge(&case, allowed);
                fuel = if has_finished || matches!(judgement, Judgement::TooLong) { fuel } else { allowed };
            }
            let attempts = (budget.max(1 << 20) / (spent.get() - before).max(1)).min(1 << 12);
            let describe = |side: usize| {
                let differs = |case: &Case| matches!(judges[side].judge(case, allowed), Judgement::Differs(_));
                let case = shrink(&domain, case.clone(), attempts, differs);
                let Judgement::Differs(outcomes) = judges[side].judge(&case, allowed) else { return None };
                Some(self.counterexample(
                    &case,
                    [&outcomes[side], &outcomes[1 - side]],
                    coverage.has_index.then_some(index_width),
                    side == 1,
                ))
            };
            if matches!(judgement, Judgement::Differs(_)) {
                return Ok(describe(0));
            }
            if self.options.both_ways
                && reversed.is_none()
                && matches!(judges[1].judge(&case, allowed), Judgement::Differs(_))
            {
                reversed = describe(1);
            }
            has_finished |= matches!(judgement, Judgement::Agrees | Judgement::AgreesRoughly);
            coverage.approximate += u64::from(matches!(judgement, Judgement::AgreesRoughly));
            match judgement {
                Judgement::Agrees | Judgement::AgreesRoughly => coverage.agreed += 1,
                Judgement::Vacuous => coverage.vacuous += 1,
                Judgement::TooLong => coverage.too_long += 1,
                Judgement::Open | Judgement::Differs(_) => coverage.open += 1,
                Judgement::Invalid(outcome, is_target) => {
                    let subject = self.subjects[usize::from(is_target)];
                    outcome.results(subject.scope, subject.function)?;
                }
            }
        }
        coverage.is_exhaustive &= listed.is_some();
        Ok(reversed)
    }

    fn counterexample(
        &self,
        case: &Case,
        outcomes: [&Outcome; 2],
        index_width: Option<u32>,
        is_reversed: bool,
    ) -> Counterexample {
        let Subject { scope, function } = self.subjects[0];
        let args = function.body().map_or(&[][..], |body| &body.args).iter().enumerate();
        let names = args.map(|(at, &arg)| scope.module.value_name(arg).unwrap_or_else(|| format!("%arg{at}")));
        let names = names.chain(self.globals.iter().map(|(name, _)| format!("@{name}")));
        let inputs = names
            .zip(case.values.iter().zip(&self.inputs))
            .map(|(name, (value, &ty))| (name, show(value, ty)))
            .collect();
        let [source, target] = [0, 1].map(|side| self.describe(side, outcomes[side]));
        Counterexample { inputs, source, target, index_width, is_reversed, seed: self.options.seed }
    }

    /// All that can be seen of a run.
    fn describe(&self, side: usize, outcome: &Outcome) -> String {
        const MOST_EVENTS: usize = 32;
        let Subject { scope, function } = self.subjects[side];
        let list = |values: &[Datum], types: &[Type]| {
            values
                .iter()
                .enumerate()
                .map(|(at, value)| show(value, types.get(at).copied().unwrap_or(Type::int(64))))
                .join(", ")
        };
        let mut text = match outcome.results(scope, function) {
            Ok([]) => "nothing".to_owned(),
            Ok(results) => list(results, result_types(function)),
            Err(error) => {
                return format!("{} at {}", error.message, error.place.iter().map(|place| place.location()).format(""));
            }
        };
        if outcome.context.may_trap {
            text += ", or a trap in a remainder of the lowest integer by -1";
        }
        for event in outcome.trace.iter().take(MOST_EVENTS) {
            text += &format!("\n    after {}({})", event.name, list(&event.values, event.types));
        }
        for ((name, ty), value) in self.globals.iter().zip(&outcome.globals) {
            text += &format!("\n    leaving @{name}: {}", show(value, *ty));
        }
        text
    }
}

fn show(value: &Datum, ty: Type) -> String {
    const MOST_SHOWN: usize = 256;
    format!("{:#}", Typed::new(value.clone(), ty).display(MOST_SHOWN))
}
