//! Deciding whether one run of the target is allowed by the source.

use std::cell::Cell;

use super::Options;
use super::domain::Case;
use super::profile::{Latitude, Profile};
use crate::eval::rounding::{epsilon, spacing};
use crate::eval::{Context, Datum, MISMATCH, Outcome, Program, Scalar, Start, Stop};
use crate::ir::{FloatKind, Type};

/// The source's open choices are all tried if there are no more than this.
const MOST_CHOICES: u32 = 8;
/// How many units in the last place a result of [`Latitude::LastBits`] may be off.
const LAST_BITS: f64 = 2.0;

pub(super) enum Judgement {
    Agrees,
    /// The results agree as real numbers or within the tolerance, but not to the bit.
    AgreesRoughly,
    /// The source has undefined behaviour or never ends, which allows anything.
    Vacuous,
    /// The source's dynamic sizes disagree. That allows anything too, but no valid program has such an input.
    Misshapen,
    /// A run is past a bound.
    TooLong,
    /// The results differ, but the source may allow that.
    Open,
    /// The program is not valid. The flag says whether that is the target.
    Invalid(Box<Outcome>, bool),
    /// The outcomes of the source and the target.
    Differs(Box<[Outcome; 2]>),
}

/// Compares runs in one direction.
pub(super) struct Judge<'a> {
    pub programs: [&'a Program; 2],
    /// That of the source.
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub result_types: &'a [Type],
    pub arguments: usize,
    /// How many globals are compared.
    pub globals: usize,
    /// The steps taken so far.
    pub spent: &'a Cell<u64>,
}

/// Whether the target's scalar is allowed, if floats may be `slack` apart.
fn allows(source: &Scalar, target: &Scalar, slack: impl Fn(f64) -> f64) -> bool {
    let close = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan() || (a - b).abs() < slack(a);
    match (source, target) {
        (Scalar::Poison, _) => true,
        (Scalar::Float(a), Scalar::Float(b)) => close(*a, *b),
        (Scalar::Complex(a), Scalar::Complex(b)) => a.is_nan() && b.is_nan() || close(a.re, b.re) && close(a.im, b.im),
        _ => source == target,
    }
}

fn floats(value: &Datum) -> impl Iterator<Item = f64> {
    value.elements().iter().filter_map(Scalar::as_float)
}

/// Whether real arithmetic on these inputs stays far from overflow and underflow.
fn is_moderate(case: &Case) -> bool {
    case.values.iter().flat_map(floats).all(|x| x == 0.0 || (1e-12..=1e3).contains(&x.abs()))
}

impl Judge<'_> {
    fn run(&self, side: usize, case: &Case, context: Context) -> Outcome {
        let ((args, globals), fuel) = (case.values.split_at(self.arguments), context.fuel);
        let outcome = self.programs[side].run(Start { args, globals, salt: case.salt }, context);
        self.spent.set(self.spent.get() + fuel - outcome.context.fuel);
        outcome
    }

    /// Whether all that can be seen of `target` is allowed by `source`, as `accepts` says of each pair of values.
    fn matches(
        &self,
        source: &Outcome,
        target: &Outcome,
        accepts: impl Fn(&Datum, &Datum, Option<usize>) -> bool,
    ) -> bool {
        let (Ok(expected), Ok(results)) = (&source.results, &target.results) else { return false };
        let all = |a: &[Datum], b: &[Datum], are_results: bool| {
            let pair = |(at, (a, b)): (usize, (&Datum, &Datum))| {
                a.shape() == b.shape() && accepts(a, b, are_results.then_some(at))
            };
            a.len() == b.len() && a.iter().zip(b).enumerate().all(pair)
        };
        (source.context.may_trap || !target.context.may_trap)
            && all(expected, results, true)
            && all(&source.globals[..self.globals], &target.globals[..self.globals], false)
            && source.trace.len() == target.trace.len()
            && source.trace.iter().zip(&target.trace).all(|(a, b)| a.name == b.name && all(&a.values, &b.values, false))
    }

    fn latitude(&self, result: Option<usize>) -> Latitude {
        result.map_or(self.profile.overall, |at| self.profile.latitude(at))
    }

    /// Whether `target` is `source`, but for poison in the source and the last bits of library functions.
    fn is_same(&self, source: &Datum, target: &Datum, result: Option<usize>) -> bool {
        let kind = || result.and_then(|at| self.result_types.get(at)?.element().float_kind()).or(self.profile.coarsest);
        let slack = |x: f64| match kind() {
            Some(kind) if self.latitude(result) > Latitude::Exact && x.is_normal() => {
                LAST_BITS.next_up() * spacing(x, kind)
            }
            _ => 0.0,
        };
        source.elements().iter().zip(target.elements()).all(|(a, b)| allows(a, b, slack))
    }

    /// Whether the floats differ by no more than `floor`, plus `relative` and the tolerance times the largest in
    /// `source`.
    fn is_close(&self, source: &Datum, target: &Datum, floor: f64, relative: f64) -> bool {
        let scale = floats(source).map(f64::abs).filter(|x| x.is_finite()).fold(0.0, f64::max);
        let slack = (floor + (relative + self.options.tolerance.unwrap_or(0.0)) * scale).next_up();
        source.elements().iter().zip(target.elements()).all(|(a, b)| allows(a, b, |_| slack))
    }

    /// Runs both functions on `case`, for each way in which the target may go.
    pub fn judge(&self, case: &Case, fuel: u64) -> Judgement {
        /// A target may take this many times as many steps as the source may.
        const TARGET_ALLOWANCE: u64 = 8;
        const TARGET_CHOICES: u32 = 3;
        let source = self.run(0, case, Context { fuel, ..Context::default() });
        match source.results {
            Ok(_) => {}
            Err(stop) if stop == MISMATCH => return Judgement::Misshapen,
            Err(Stop::Undefined(_) | Stop::Endless) => return Judgement::Vacuous,
            Err(Stop::Limit(_)) => return Judgement::TooLong,
            Err(Stop::Invalid(_)) => return Judgement::Invalid(Box::new(source), false),
        }
        let (mut ordinal, mut choices, mut verdict) = (0, 0, Judgement::Agrees);
        while ordinal < 1 << choices.min(TARGET_CHOICES) {
            // With more choices than can be tried, the bits of the ordinal are repeated over all of them.
            let script = (0..u64::BITS).step_by(TARGET_CHOICES as usize).fold(0, |script, at| script | ordinal << at);
            let target = self.run(1, case, Context { fuel: fuel * TARGET_ALLOWANCE, script, ..Context::default() });
            (ordinal, choices) = (ordinal + 1, choices.max(target.context.choices));
            match target.results {
                Err(Stop::Limit(_)) => return Judgement::TooLong,
                Err(Stop::Invalid(_)) => return Judgement::Invalid(Box::new(target), true),
                _ if self.matches(&source, &target, |a, b, result| self.is_same(a, b, result)) => {}
                _ => match self.excuse(case, fuel, target) {
                    Judgement::Agrees => {}
                    lenient @ (Judgement::AgreesRoughly | Judgement::Open) => verdict = lenient,
                    decisive => return decisive,
                },
            }
        }
        verdict
    }

    /// Looks for a freedom of the source that allows `target`, which differs from its first run.
    fn excuse(&self, case: &Case, fuel: u64, target: Outcome) -> Judgement {
        let source = self.run(0, case, Context { fuel, watch_order: true, ..Context::default() });
        let (mut script, mut choices) = (1, source.context.choices);
        while script < 1 << choices.min(MOST_CHOICES) {
            let other = self.run(0, case, Context { fuel, script, ..Context::default() });
            if matches!(other.results, Err(Stop::Undefined(_))) {
                return Judgement::Vacuous;
            }
            if self.matches(&other, &target, |a, b, result| self.is_same(a, b, result)) {
                return Judgement::Agrees;
            }
            (script, choices) = (script + 1, choices.max(other.context.choices));
        }
        let has_tolerance = self.options.tolerance.is_some();
        if has_tolerance && self.matches(&source, &target, |a, b, _| self.is_close(a, b, 0.0, 0.0)) {
            return Judgement::AgreesRoughly;
        }
        let is_all_free = self.options.real || has_tolerance || source.context.order_matters;
        let is_free = |result| is_all_free || self.latitude(result) == Latitude::Real;
        let is_open = source.context.vague || choices > MOST_CHOICES && !is_free(None);
        let rest_is_same = match target.results {
            Ok(_) if source.trace.len() == target.trace.len() => {
                self.matches(&source, &target, |a, b, result| is_free(result) || self.is_same(a, b, result))
            }
            _ => is_free(None),
        };
        match (is_open, rest_is_same && is_moderate(case)) {
            (true, _) => Judgement::Open,
            (false, true) => self.judge_as_reals(case, fuel, [source, target]),
            (false, false) if rest_is_same || choices > MOST_CHOICES => Judgement::Open,
            (false, false) => Judgement::Differs(Box::new([source, target])),
        }
    }

    /// Runs both functions again without rounding to their formats.
    fn judge_as_reals(&self, case: &Case, fuel: u64, rounded: [Outcome; 2]) -> Judgement {
        /// What rounding in `f64` can add up to.
        const NOISE: f64 = 1e-12;
        const MODEST: f64 = 4.0;
        // Either function may hold constants that were rounded to their format.
        let rounding = (16.0 * epsilon(self.profile.coarsest.unwrap_or(FloatKind::F64))).clamp(NOISE, 1.0 / 32.0);
        let is_identity =
            self.options.real || self.profile.overall == Latitude::Real && self.options.tolerance.is_none();
        let real = Some(if is_identity { rounding } else { NOISE });
        let [source, target] =
            [0, 1].map(|side| self.run(side, case, Context { fuel: 8 * fuel, real, ..Context::default() }));
        // A huge number that nothing cancels, such as a mask, must not hide a difference in the small ones.
        let peak = source.context.peak.max(target.context.peak);
        let cancelled = source.context.cancelled.max(target.context.cancelled);
        let floor = rounding * cancelled.max(peak.min(MODEST)) + NOISE * peak.min(MODEST / NOISE.sqrt());
        let is_unfinished = source.results.is_err() || matches!(target.results, Err(Stop::Limit(_)));
        let returns_infinite = source.results.iter().flatten().flat_map(floats).any(|x| !x.is_finite());
        let left_reals = source.context.left_reals && (is_identity || returns_infinite);
        if self.matches(&source, &target, |a, b, _| self.is_close(a, b, floor, 4.0 * rounding)) {
            Judgement::AgreesRoughly
        } else if is_unfinished || left_reals || source.context.brittle || target.context.brittle {
            Judgement::Open
        } else {
            Judgement::Differs(Box::new(rounded))
        }
    }
}
