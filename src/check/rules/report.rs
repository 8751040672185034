//! What testing a rule found, and how that reads.

use std::fmt;

use itertools::Itertools;
use serde_json::{Value, json};

use super::search::Tested;
use crate::check::Counterexample;
use crate::check::instance::Obstacle;
use crate::rule::Rule;
use crate::source::Excerpt;

/// What testing one rule found. It displays as `eqopt check` prints it.
#[derive(Clone, Debug)]
pub struct Report {
    /// The rule's name.
    pub name: String,
    /// Where it is written.
    pub place: Excerpt,
    /// Whether floats were compared as real numbers, as for `:fast-math true`.
    pub is_real: bool,
    /// The seed of the run.
    pub seed: u64,
    /// The outcome.
    pub finding: Finding,
    /// What was tried.
    pub exercise: Exercise,
}

/// The outcome for one rule.
#[derive(Clone, Debug)]
pub enum Finding {
    /// It fired, and no case tells its two sides apart.
    Holds,
    /// It is wrong.
    Fails(Box<Failure>),
    /// It could not be tested, for this reason.
    Untested(String),
    /// It could not be tested, and states this reason to be believed.
    Trusted(String),
}

/// How far a rule was exercised.
#[derive(Clone, Debug, Default)]
pub struct Exercise {
    /// The different programs that it rewrote, and on which some input was decided.
    pub programs: u64,
    /// Those of them on which every input was.
    pub exhaustive: u64,
    /// The inputs on which the two sides agreed. Those on which the left is undefined do not count.
    pub inputs: u64,
    /// How many rows and alternatives the rule has.
    pub variants: usize,
    /// For each variant that was never exercised: the ops of its left side, and the reason.
    pub idle: Vec<(String, String)>,
}

/// A program on which a rule is wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    /// A module with the program as `@source`, and what the rule makes of it as `@target`.
    pub module: String,
    /// The input that tells them apart. There is none if the only fault is a gained flag.
    pub counterexample: Option<Counterexample>,
    /// A fast-math flag that the target has and the source does not.
    pub gained_flag: Option<&'static str>,
    /// The flags with which `eqopt verify` finds the same counterexample in the module.
    pub verify_flags: String,
}

impl Failure {
    /// Whether the rule holds from left to right, so that it would pass as a `refine`.
    pub fn is_reversed(&self) -> bool {
        self.gained_flag.is_none() && self.counterexample.as_ref().is_some_and(|found| found.is_reversed)
    }

    fn summary(&self) -> String {
        match self.gained_flag {
            Some(flag) => format!("the right side has the flag `{flag}`, and the left side does not"),
            None if self.is_reversed() => "it holds only from left to right: write `refine` for `rule`".into(),
            None => "the right side does what the left side does not allow".into(),
        }
    }
}

fn reason(tested: &Tested) -> String {
    let reason = match (&tested.error, tested.obstacle) {
        (Some((error, _)), _) => error,
        (_, Obstacle::Types) => "no valid program was found for its left side",
        (_, Obstacle::Guard) => "no program was found on which its guard holds",
        (_, Obstacle::Engine) => "it never fired: a guard failed, or its right side was not valid or changed the type",
        (_, Obstacle::Inputs) => "it fired, but no input was found on which its left side is defined",
    };
    reason.to_owned()
}

impl Report {
    pub(super) fn new(rule: &Rule, seed: u64, tested: Vec<Tested>) -> Self {
        let idle = || tested.iter().filter(|tested| tested.programs == 0 && tested.failure.is_none());
        let exercise = Exercise {
            programs: tested.iter().map(|tested| tested.programs).sum(),
            exhaustive: tested.iter().map(|tested| tested.exhaustive).sum(),
            inputs: tested.iter().map(|tested| tested.inputs).sum(),
            variants: tested.len(),
            idle: idle().map(|tested| (tested.ops.clone(), reason(tested))).collect(),
        };
        // A variant that cannot fire is harmless. One that fires where nothing can be compared is not.
        let unrunnable = tested.iter().find(|tested| tested.error.as_ref().is_some_and(|(_, is_own)| *is_own));
        let furthest = idle().max_by_key(|tested| tested.obstacle);
        let gap =
            unrunnable.or(furthest.filter(|tested| tested.obstacle == Obstacle::Inputs || exercise.programs == 0));
        let failure =
            tested.iter().filter_map(|tested| tested.failure.as_ref()).min_by_key(|found| found.is_reversed());
        let finding = match (failure, gap, &rule.trusted) {
            (Some(failure), ..) => Finding::Fails(Box::new(failure.clone())),
            (_, Some(_), Some(why)) => Finding::Trusted(why.clone()),
            (_, Some(gap), None) => Finding::Untested(reason(gap)),
            (_, None, _) if exercise.programs == 0 => Finding::Untested("it never fired".into()),
            _ => Finding::Holds,
        };
        Self {
            name: rule.name.to_string(),
            place: rule.place.clone(),
            is_real: rule.fast_math,
            seed,
            finding,
            exercise,
        }
    }

    /// Whether the rule holds or is trusted.
    pub fn passes(&self) -> bool {
        matches!(self.finding, Finding::Holds | Finding::Trusted(_))
    }

    /// The report as `eqopt check --json` prints it.
    pub fn to_json(&self) -> Value {
        let Exercise { programs, exhaustive, inputs, variants, idle } = &self.exercise;
        let (status, reason) = match &self.finding {
            Finding::Holds => ("ok", None),
            Finding::Fails(failure) => ("failed", Some(failure.summary())),
            Finding::Untested(reason) => ("untested", Some(reason.clone())),
            Finding::Trusted(reason) => ("trusted", Some(reason.clone())),
        };
        let failure = if let Finding::Fails(failure) = &self.finding { Some(failure) } else { None };
        let counterexample = |found: &Counterexample| {
            let inputs: Vec<_> =
                found.inputs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
            json!({"inputs": inputs, "source": found.source, "target": found.target, "index_width": found.index_width})
        };
        json!({
            "name": self.name, "location": self.place.location(), "status": status, "reason": reason,
            "real_arithmetic": self.is_real, "programs": programs, "exhaustive_programs": exhaustive, "inputs": inputs,
            "variants": variants,
            "idle_variants": idle.iter().map(|(ops, reason)| json!({"ops": ops, "reason": reason})).collect::<Vec<_>>(),
            "failure": failure.map(|failure| json!({
                "should_be_refine": failure.is_reversed(), "module": failure.module,
                "verify_flags": failure.verify_flags, "counterexample": failure.counterexample.as_ref().map(counterexample),
            })),
        })
    }
}

impl fmt::Display for Exercise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { programs, exhaustive, inputs, variants, idle } = self;
        let plural = |count: u64| if count == 1 { "" } else { "s" };
        write!(f, "{inputs} case{} in {programs} program{}", plural(*inputs), plural(*programs))?;
        if *exhaustive > 0 {
            write!(f, ", {exhaustive} of them exhaustively")?;
        }
        if !idle.is_empty() {
            write!(f, "; {} of {variants} variants never fired", idle.len())?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, location) = (&self.name, self.place.location());
        let manner = if self.is_real { "; as real arithmetic" } else { "" };
        match &self.finding {
            Finding::Holds => {
                write!(f, "ok        {name}: {}{manner}", self.exercise)?;
                self.exercise
                    .idle
                    .iter()
                    .unique()
                    .try_for_each(|(ops, reason)| write!(f, "\n            {ops}: {reason}"))
            }
            Finding::Trusted(why) => write!(f, "trusted   {name}: {why}"),
            Finding::Untested(reason) => write!(f, "UNTESTED  {name} at {location}: {reason}"),
            Finding::Fails(failure) => {
                writeln!(f, "FAILED    {name} at {location}: {}{manner}", failure.summary())?;
                if let Some(found) = &failure.counterexample {
                    writeln!(f, "{}", Counterexample { seed: self.seed, ..found.clone() })?;
                    writeln!(f, "// eqopt verify pair.mlir {}", failure.verify_flags)?;
                }
                writeln!(f, "{}", failure.module)
            }
        }
    }
}
