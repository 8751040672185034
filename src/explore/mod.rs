//! Experiments with the order of passes: does it matter, and which is best?
//!
//! A *state* is a module up to the names of its values. Each step runs at most once on each state, however many
//! orderings lead there, and the orderings are counted as paths through the graph of states.
//!
//! ```
//! use eqopt::explore::{Options, Plan, explore};
//! use eqopt::pass::{Registry, Setup};
//! use eqopt::{dialect::Dialects, rule::RuleSet, source::Source, text};
//!
//! let dialects = Dialects::builtin();
//! let source = Source::new("in.mlir", "
//!     func.func private @minus(%a: i8, %b: i8) -> i8 {
//!       %0 = arith.subi %a, %b : i8
//!       return %0 : i8
//!     }
//!     func.func @main(%x: i8) -> i8 {
//!       %0 = call @minus(%x, %x) : (i8, i8) -> i8
//!       return %0 : i8
//!     }")?;
//! let plan = Plan::parse("saturate,inline", &Registry::builtin(), &Setup::new(&dialects))?;
//! let costs = RuleSet::new(&dialects)?;
//! let found = explore(&text::read(&source, &dialects)?, &plan, &costs, &Options::default())?;
//! assert_eq!(found.outcomes.len(), 2);
//! assert_eq!(plan.pipeline(&found.outcomes[0].ordering).to_string(), "(inline)\n(saturate)\n");
//! # Ok::<(), eqopt::source::Diagnostic>(())
//! ```

mod behaviour;
mod fingerprint;
mod graph;
mod html;
mod orderings;
mod pairs;
mod plan;
mod report;
mod save;
mod search;
mod table;

pub use behaviour::{Behaviour, Finding};
pub use graph::{Measure, StateId};
pub use pairs::{Commutes, Pair};
pub use plan::{Ordering, Plan};
pub use report::Report;

use self::graph::Graph;
use self::orderings::Orderings;
use crate::ir::Module;
use crate::pass::Context;
use crate::rule::RuleSet;
use crate::source::{Diagnostic, Result};
use crate::text::Writer;

/// What makes one outcome better than another. The other measure breaks ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rank {
    /// The cost that saturation minimizes, over all functions.
    #[default]
    Cost,
    /// The number of ops.
    Ops,
}

/// The settings of an exploration.
#[derive(Clone, Debug)]
pub struct Options {
    /// How outcomes are ordered.
    pub rank: Rank,
    /// The most runs of a step. If trying every ordering needs over three quarters of them, the rest go to a seeded
    /// search, which tries one ordering at least.
    pub budget: u64,
    /// The same seed gives the same search.
    pub seed: u64,
    /// Past this many ops in memory, a state's module is not kept, but made again when it is needed.
    pub max_kept_ops: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { rank: Rank::Cost, budget: 20_000, seed: 0, max_kept_ops: 4_000_000 }
    }
}

/// A module that some orderings end in.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The module, up to the names of its values.
    pub state: StateId,
    /// Its cost and size.
    pub measure: Measure,
    /// How many of the orderings that were tried end here.
    pub orderings: u64,
    /// The shortest of them, and of those the nearest to the order of the plan.
    pub ordering: Ordering,
}

/// An error that stops some orderings at one step.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What the last step of `prefix` reports.
    pub error: Diagnostic,
    /// How many of the orderings that were tried stop with this message at this step.
    pub orderings: u64,
    /// The shortest start of one, with the step that fails last.
    pub prefix: Ordering,
}

/// What the orderings of a plan do to a module.
pub struct Exploration<'a> {
    /// The distinct outcomes, best first.
    pub outcomes: Vec<Outcome>,
    /// The distinct errors, commonest first.
    pub failures: Vec<Failure>,
    /// How many orderings the plan allows.
    pub orderings: u64,
    /// How many of them were tried.
    pub tried: u64,
    graph: Graph<'a>,
}

/// Tries the orderings that `plan` allows on `module`, and ranks the outcomes by the costs in `costs`.
///
/// It fails only if the plan allows none. The result does not depend on the number of threads.
pub fn explore<'a>(module: &Module, plan: &'a Plan, costs: &'a RuleSet, options: &Options) -> Result<Exploration<'a>> {
    explore_observed(module, plan, costs, options, &|_, _| {})
}

/// Like [`explore`], and calls `observe` now and then with the runs of steps made so far and those known to be needed.
pub fn explore_observed<'a>(
    module: &Module,
    plan: &'a Plan,
    costs: &'a RuleSet,
    options: &Options,
    observe: &(dyn Fn(u64, u64) + Sync),
) -> Result<Exploration<'a>> {
    let orderings = Orderings::new(plan)?;
    let mut graph = Graph::new(module, plan, costs, options);
    let tally = search::exhaust(&mut graph, &orderings, observe)
        .unwrap_or_else(|| search::sample(&mut graph, &orderings, observe));
    let tried = tally.tried();
    let (outcomes, failures) = tally.finish(&graph);
    Ok(Exploration { outcomes, failures, orderings: orderings.total(), tried, graph })
}

impl Exploration<'_> {
    /// Whether every ordering was tried.
    pub fn is_exhaustive(&self) -> bool {
        self.tried == self.orderings
    }

    /// How many distinct modules were seen, with the input.
    pub fn states(&self) -> usize {
        self.graph.states.len()
    }

    /// How many times a step was tried on a state.
    pub fn runs(&self) -> u64 {
        self.graph.runs
    }

    /// The module that `outcome` stands for, as a fresh run of its ordering gives it.
    ///
    /// It fails if that run ends elsewhere, which takes a step that depends on more than the module's structure.
    pub fn module(&self, outcome: &Outcome) -> Result<Module> {
        let (mut module, plan) = (self.graph.input().clone(), self.graph.plan);
        plan.pipeline(&outcome.ordering).run(&mut module, &mut Context::new(self.graph.costs.dialects()))?;
        if self.graph.find(&module) != Some(outcome.state) {
            let steps = plan.spell(&outcome.ordering);
            return Err(Diagnostic::error(format!("`{steps}` gave another module when it was run again")));
        }
        Ok(module)
    }

    /// A unified diff between two outcomes, given by their ranks from 1. Rank 0 is the input.
    pub fn diff(&self, from: usize, to: usize) -> Result<String> {
        let writer = Writer::new(self.graph.costs.dialects());
        let side = |rank: usize| {
            let Some(position) = rank.checked_sub(1) else {
                return Ok(("input".to_owned(), writer.to_string(self.graph.input())));
            };
            let outcome = self.outcomes.get(position).ok_or_else(|| {
                Diagnostic::error(format!("there is no outcome {rank}; the orderings have {}", self.outcomes.len()))
            })?;
            let title = format!("outcome {rank}: {}", self.graph.plan.spell(&outcome.ordering));
            Result::Ok((title, writer.to_string(&self.module(outcome)?)))
        };
        let (old, new) = (side(from)?, side(to)?);
        Ok(similar::TextDiff::from_lines(&old.1, &new.1).unified_diff().header(&old.0, &new.0).to_string())
    }
}
