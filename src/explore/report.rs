//! An exploration as data, from which the table, the JSON and the page are all made.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::graph::State;
use super::{Behaviour, Exploration, Finding, Measure, Ordering, Pair, Plan, Rank, StateId};
use crate::source::Result;

/// An exploration with its checks and diffs, ready to be written as a table, as JSON or as a page.
#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(skip)]
    pub(super) exploration: &'a Exploration<'a>,
    pub(super) file: &'a str,
    pub(super) input: Measure,
    pub(super) steps: Vec<StepRow>,
    pub(super) ranked_by: Rank,
    pub(super) exhaustive: bool,
    pub(super) seed: u64,
    pub(super) orderings: u64,
    pub(super) tried: u64,
    pub(super) runs: u64,
    pub(super) outcomes: Vec<OutcomeRow<'a>>,
    pub(super) pairs: Vec<Pair>,
    failures: Vec<FailureRow<'a>>,
    pub(super) diffs: Vec<Diff>,
    states: Vec<StateRow<'a>>,
}

#[derive(Serialize)]
pub(super) struct StepRow {
    pub letter: char,
    pub step: String,
    form: String,
    pub idle: bool,
}

#[derive(Serialize)]
pub(super) struct OutcomeRow<'a> {
    pub rank: usize,
    state: StateId,
    #[serde(flatten)]
    pub measure: Measure,
    pub orderings: u64,
    pub ordering: &'a [usize],
    pub pipeline: String,
    /// The weightiest of the findings. `None` if the outcome was not checked.
    pub behaviour: Option<Behaviour>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
struct FailureRow<'a> {
    orderings: u64,
    prefix: &'a [usize],
    pipeline: String,
    message: &'a str,
    location: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Diff {
    from: usize,
    to: usize,
    pub text: String,
}

#[derive(Serialize)]
struct StateRow<'a> {
    ops: usize,
    path: Ordering,
    next: Vec<Option<Target<'a>>>,
}

/// Where a step leads.
#[derive(Serialize)]
#[serde(untagged)]
enum Target<'a> {
    State(StateId),
    Error { error: &'a str },
}

impl<'a> Report<'a> {
    /// A report on `exploration`, with the findings that [`Exploration::check`] gave, or none.
    pub fn new(exploration: &'a Exploration<'a>, findings: Vec<Vec<Finding>>) -> Self {
        let (graph, idle, mut findings) = (&exploration.graph, exploration.idle_steps(), findings.into_iter());
        let steps = graph.plan.steps().iter().enumerate().map(|(at, step)| StepRow {
            letter: Plan::letter(at),
            step: step.to_string(),
            form: step.to_form(),
            idle: idle.contains(&at),
        });
        let outcomes = exploration.outcomes.iter().zip(1..).map(|(outcome, rank)| {
            let findings = findings.next();
            let weightiest = |findings: &Vec<Finding>| findings.iter().map(|finding| finding.behaviour).max();
            OutcomeRow {
                rank,
                state: outcome.state,
                measure: outcome.measure,
                orderings: outcome.orderings,
                ordering: &outcome.ordering,
                pipeline: graph.plan.spell(&outcome.ordering),
                behaviour: findings.as_ref().map(|findings| weightiest(findings).unwrap_or(Behaviour::Untested)),
                findings: findings.unwrap_or_default(),
            }
        });
        let failures = exploration.failures.iter().map(|failure| FailureRow {
            orderings: failure.orderings,
            prefix: &failure.prefix,
            pipeline: graph.plan.spell(&failure.prefix),
            message: &failure.error.message,
            location: failure.error.place.as_ref().map(|place| place.location()),
        });
        let failed = |error: usize| Target::Error { error: &graph.errors[error].message };
        let state = |(id, state): (usize, &State)| StateRow {
            ops: state.ops,
            path: graph.path(StateId(id)),
            next: state.edges.iter().map(|edge| edge.map(|edge| edge.map_or_else(failed, Target::State))).collect(),
        };
        Self {
            exploration,
            file: graph.input().source().name(),
            input: graph.measure(StateId::INPUT),
            steps: steps.collect(),
            ranked_by: graph.options.rank,
            exhaustive: exploration.is_exhaustive(),
            seed: graph.options.seed,
            orderings: exploration.orderings,
            tried: exploration.tried,
            runs: graph.runs,
            outcomes: outcomes.collect(),
            pairs: exploration.pairs(),
            failures: failures.collect(),
            diffs: Vec::new(),
            states: graph.states.iter().enumerate().map(state).collect_vec(),
        }
    }

    /// Adds what [`Exploration::diff`] gives.
    pub fn add_diff(&mut self, from: usize, to: usize) -> Result<()> {
        self.diffs.push(Diff { from, to, text: self.exploration.diff(from, to)? });
        Ok(())
    }

    /// Writes one JSON object.
    pub fn write_json(&self, sink: &mut dyn Write) -> io::Result<()> {
        writeln!(sink, "{}", inert_json(self)?)
    }
}

/// JSON that no text in it can make markup of, even inside a `<script>`.
pub(super) fn inert_json(value: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}
