//! The states seen so far, and what each step does to each.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{self, AtomicU64};

use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::fingerprint::Fingerprint;
use super::orderings::members;
use super::{Options, Ordering, Plan, Rank};
use crate::ir::Module;
use crate::pass::Context;
use crate::rule::RuleSet;
use crate::saturate;
use crate::source::{Diagnostic, Result};

/// The runs of one batch all hold their modules at once. A batch has about this many ops, within these bounds.
const OPS_PER_BATCH: usize = 1 << 17;
const RUNS_PER_BATCH: (usize, usize) = (4, 512);

/// Sees the runs that have been made, and those known to be needed.
pub(super) type Observer<'a> = dyn Fn(u64, u64) + Sync + 'a;

/// A module up to the names of its values. States are numbered as they are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct StateId(pub(super) usize);

impl StateId {
    /// The module before any step.
    pub const INPUT: Self = Self(0);
}

/// What outcomes are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Measure {
    /// The cost of all the functions.
    pub cost: f64,
    /// The number of ops, at any depth.
    pub ops: usize,
}

impl Measure {
    pub(super) fn compare(&self, other: &Self, rank: Rank) -> std::cmp::Ordering {
        let (by_cost, by_ops) = (self.cost.total_cmp(&other.cost), self.ops.cmp(&other.ops));
        if rank == Rank::Cost { by_cost.then(by_ops) } else { by_ops.then(by_cost) }
    }
}

/// Where a step leads: to a state, or to an error in [`Graph::errors`].
pub(super) type Edge = Result<StateId, usize>;

pub(super) struct State {
    module: Option<Module>,
    /// The state and step that first gave this one.
    pub parent: Option<(StateId, usize)>,
    pub ops: usize,
    cost: OnceLock<f64>,
    /// For each step, `None` until it has been run here.
    pub edges: Vec<Option<Edge>>,
    /// For each step, the set of those that some ordering could have run here in its place.
    pub rivals: Vec<u32>,
}

pub(super) struct Graph<'a> {
    pub plan: &'a Plan,
    pub costs: &'a RuleSet,
    pub options: Options,
    pub states: Vec<State>,
    pub errors: Vec<Diagnostic>,
    pub runs: u64,
    input: Module,
    ids: HashMap<Fingerprint, StateId>,
    kept_ops: usize,
}

impl<'a> Graph<'a> {
    pub fn new(input: &Module, plan: &'a Plan, costs: &'a RuleSet, options: &Options) -> Self {
        let (states, errors, ids, options) = (Vec::new(), Vec::new(), HashMap::new(), options.clone());
        let mut graph = Self { plan, costs, options, states, errors, runs: 0, input: input.clone(), ids, kept_ops: 0 };
        graph.add(Fingerprint::new(input), input.clone(), None);
        graph
    }

    pub fn input(&self) -> &Module {
        &self.input
    }

    pub fn find(&self, module: &Module) -> Option<StateId> {
        self.ids.get(&Fingerprint::new(module)).copied()
    }

    pub fn edge(&self, state: StateId, step: usize) -> Option<Edge> {
        self.states[state.0].edges[step]
    }

    /// The steps that first led to `state`.
    pub fn path(&self, state: StateId) -> Ordering {
        let links = std::iter::successors(self.states[state.0].parent, |(parent, _)| self.states[parent.0].parent);
        let mut path = links.map(|(_, step)| step).collect_vec();
        path.reverse();
        path
    }

    /// The module of `state`, made again if it was not kept.
    pub fn module(&self, state: StateId) -> Result<Cow<'_, Module>> {
        match &self.states[state.0] {
            State { module: Some(module), .. } => Ok(Cow::Borrowed(module)),
            State { parent: Some((parent, step)), .. } => self.run(*parent, *step).map(Cow::Owned),
            _ => Ok(Cow::Borrowed(&self.input)),
        }
    }

    pub fn measure(&self, id: StateId) -> Measure {
        let (state, options) = (&self.states[id.0], saturate::Options::default());
        // No lock is held meanwhile, as making the module may run other tasks of the pool on this thread.
        let cost = state.cost.get().copied().unwrap_or_else(|| {
            self.module(id).map_or(f64::INFINITY, |module| saturate::cost(&module, self.costs, &options) + 0.0)
        });
        Measure { cost: *state.cost.get_or_init(|| cost), ops: state.ops }
    }

    /// Notes that an ordering that has come to `state` could go on with any of `steps`.
    pub fn note_choice(&mut self, state: StateId, steps: u32) {
        members(steps).for_each(|step| self.states[state.0].rivals[step] |= steps);
    }

    /// Those of the `wanted` runs that have not been made, each once.
    pub fn missing(&self, wanted: impl Iterator<Item = (StateId, usize)>) -> Vec<(StateId, usize)> {
        wanted.filter(|&(state, step)| self.edge(state, step).is_none()).unique().collect()
    }

    /// Makes `runs` in parallel. States are numbered in the order of the list, whichever run ends first.
    pub fn expand(&mut self, runs: &[(StateId, usize)], observe: &Observer) {
        let (done, needed) = (AtomicU64::new(self.runs), self.runs + runs.len() as u64);
        let largest = runs.iter().map(|(state, _)| self.states[state.0].ops).max().unwrap_or(0);
        for batch in runs.chunks((OPS_PER_BATCH / (largest + 1)).clamp(RUNS_PER_BATCH.0, RUNS_PER_BATCH.1)) {
            let attempt = |&(state, step): &(StateId, usize)| {
                let result = self.run(state, step).map(|module| {
                    let print = Fingerprint::new(&module);
                    self.ids.get(&print).map_or_else(|| Arrival::New(print, Box::new(module)), |&id| Arrival::Known(id))
                });
                observe(done.fetch_add(1, atomic::Ordering::Relaxed) + 1, needed);
                result
            };
            let results: Vec<_> = batch.par_iter().map(attempt).collect();
            for (&(state, step), result) in batch.iter().zip(results) {
                self.states[state.0].edges[step] = Some(match result {
                    Ok(Arrival::Known(id)) => Ok(id),
                    Ok(Arrival::New(print, module)) => Ok(self.add(print, *module, Some((state, step)))),
                    Err(error) => {
                        self.errors.push(error);
                        Err(self.errors.len() - 1)
                    }
                });
            }
        }
        self.runs = needed;
    }

    fn run(&self, state: StateId, step: usize) -> Result<Module> {
        let mut module = self.module(state)?.into_owned();
        self.plan.steps()[step].run(&mut module, &mut Context::new(self.costs.dialects()))?;
        Ok(module)
    }

    fn add(&mut self, print: Fingerprint, module: Module, parent: Option<(StateId, usize)>) -> StateId {
        *self.ids.entry(print).or_insert_with(|| {
            let (mut ops, steps) = (0, self.plan.steps().len());
            module.root.children().for_each(|op| op.walk(&mut |_| ops += 1));
            self.kept_ops += ops;
            let module = (self.kept_ops <= self.options.max_kept_ops).then_some(module);
            let (edges, rivals) = (vec![None; steps], vec![0; steps]);
            self.states.push(State { module, parent, ops, cost: OnceLock::new(), edges, rivals });
            StateId(self.states.len() - 1)
        })
    }
}

/// What a run gave, as far as the states from before its batch can tell.
enum Arrival {
    Known(StateId),
    New(Fingerprint, Box<Module>),
}
