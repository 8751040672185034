//! Whether outcomes behave alike, as far as the interpreter can tell.

use std::fmt;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::{Exploration, StateId};
use crate::check::{Options, Subject, Verdict, compare};
use crate::eval::Scope;
use crate::eval::scope::{input_types, result_types};
use crate::ir::{Name, Op, SymbolName};
use crate::source::Result;

/// What running a function showed. A later variant outweighs an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Behaviour {
    /// No input that was tried shows a difference.
    Alike,
    /// It cannot be run, or there is nothing to compare it with.
    Untested,
    /// Some input shows a difference.
    Differs,
}

/// How one function of an outcome compares with its namesake.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The function, with its `@`.
    pub function: String,
    /// The rank of the outcome that it was compared with, or 0 for the input.
    pub against: Option<usize>,
    /// What that showed.
    pub behaviour: Behaviour,
    /// The inputs that were tried, the counterexample, or why there was no test.
    pub detail: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, detail, .. } = self;
        let other = self.against.filter(|&rank| rank > 0).map_or("the input".into(), |rank| format!("outcome {rank}"));
        match self.behaviour {
            Behaviour::Alike => write!(f, "{function} behaves like {other}: {detail}"),
            Behaviour::Differs => write!(f, "{function} differs from {other}: {detail}"),
            Behaviour::Untested => write!(f, "{function} was not tested: {detail}"),
        }
    }
}

impl Exploration<'_> {
    /// Tests the `best` outcomes, and gives for each a finding on every function that it or the input exports.
    ///
    /// A function must refine its namesake in the input. If the input has none of that type, as after wrapping, it is
    /// held against that of the first other outcome that does, and either may refine the other.
    /// One whose values have over `max_elements` elements in all, with those of its callees, is left untested.
    pub fn check(&self, best: usize, max_elements: u64, options: &Options) -> Result<Vec<Vec<Finding>>> {
        let states = self.outcomes.iter().take(best).map(|outcome| outcome.state);
        let modules: Vec<_> =
            [StateId::INPUT].into_iter().chain(states).map(|id| self.graph.module(id)).try_collect()?;
        let scopes = modules.iter().map(|module| Scope::new(module)).collect_vec();
        let findings = |rank: usize| {
            let functions = scopes[0].functions().chain(scopes[rank].functions());
            let exported = functions.filter(|op| op.is_public()).filter_map(Op::symbol).unique().collect_vec();
            exported.par_iter().map(|&name| examine(&scopes, rank, name, max_elements, options)).collect()
        };
        Ok((1..scopes.len()).into_par_iter().map(findings).collect())
    }
}

/// `scopes` are those of the input and of the outcomes, by rank.
fn examine(scopes: &[Scope], rank: usize, name: Name, max_elements: u64, options: &Options) -> Finding {
    let finding = |against, behaviour, detail| Finding {
        function: format!("@{}", SymbolName(&name)),
        against,
        behaviour,
        detail,
    };
    let subject = |rank: usize| {
        let function = scopes[rank].function(&name).filter(|op| op.body().is_some())?;
        Some(Subject { scope: &scopes[rank], function })
    };
    let Some(target) = subject(rank) else {
        return finding(None, Behaviour::Untested, "the outcome no longer defines it".into());
    };
    let signature = |subject: Subject| (input_types(subject.function), result_types(subject.function));
    let mut others =
        (0..scopes.len()).filter(|&other| other != rank).filter_map(|other| Some((other, subject(other)?)));
    let Some((against, source)) = others.find(|&(_, other)| signature(other) == signature(target)) else {
        let reason = "neither the input nor another outcome that was checked has it with this type";
        return finding(None, Behaviour::Untested, reason.into());
    };
    let size = elements(source).max(elements(target));
    if size > max_elements {
        let reason = format!("its values have {size} elements, past the limit of {max_elements} (--max-elements)");
        return finding(None, Behaviour::Untested, reason);
    }
    // Two outcomes may each have settled poison in their own way.
    let options = Options { poison: options.poison && against == 0, ..options.clone() };
    let mut verdict = compare(source, target, &options);
    if against > 0
        && matches!(verdict, Ok(Verdict::Differs(_)))
        && let Ok(Verdict::Agrees(coverage)) = compare(target, source, &options)
        && coverage.agreed > 0
    {
        verdict = Ok(Verdict::Agrees(coverage));
    }
    let caveat = if signature(target).1.is_empty() { "; it returns nothing, so only its effects count" } else { "" };
    let (behaviour, detail) = match verdict {
        Ok(Verdict::Agrees(coverage)) if coverage.is_meaningful() => (Behaviour::Alike, format!("{coverage}{caveat}")),
        Ok(Verdict::Agrees(coverage)) => (Behaviour::Untested, format!("nothing was decided by {coverage}")),
        Ok(Verdict::Differs(counterexample)) => (Behaviour::Differs, counterexample.to_string()),
        Err(error) => (Behaviour::Untested, error.message),
    };
    finding(Some(against), behaviour, detail)
}

/// The elements of all the values that a run of `subject` may define, which the interpreter's time follows.
fn elements(subject: Subject) -> u64 {
    let mut total = 0u64;
    for function in subject.scope.reachable(subject.function) {
        function.walk(&mut |op| {
            let defined = op.results().iter().chain(op.blocks().flat_map(|block| &block.args));
            total = defined.map(|value| value.ty.element_count().unwrap_or(1)).fold(total, u64::saturating_add);
        });
    }
    total
}
