//! Passes in an order.

mod file;
mod textual;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Context, Options, Pass, PassInfo, Setup};
use crate::ir::{Module, Name, Op, StructureKey};
use crate::source::{Excerpt, Result};

/// A pass with its options. Cloning shares the pass. It displays as `--pass-pipeline` takes it: `name{key=value}`.
#[derive(Clone)]
pub struct Step {
    name: Name,
    options: Options,
    pass: Arc<dyn Pass>,
}

impl Step {
    /// A step for a pass that is in no registry.
    pub fn new(name: &str, pass: impl Pass + 'static) -> Self {
        Self { name: name.into(), options: Options::default(), pass: Arc::new(pass) }
    }

    /// Makes the pass that `info` describes.
    pub fn build(info: &PassInfo, options: Options, setup: &Setup) -> Result<Self> {
        Ok(Self { name: info.name.into(), pass: (info.build)(&options, setup)?.into(), options })
    }

    /// The name of the pass.
    pub fn name(&self) -> &'static str {
        self.name.as_str()
    }

    /// The options that it was given.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The step as one argument of the command, not quoted for a shell: `--name=key=value`.
    pub fn to_flag(&self) -> String {
        format!("--{}{}{}", self.name, if self.options.is_empty() { "" } else { "=" }, self.options)
    }

    /// Runs the pass.
    pub fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        log::debug!("running {self}");
        self.pass.run(module, context)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.options.is_empty() { self.name.fmt(f) } else { f.pad(&format!("{}{{{}}}", self.name, self.options)) }
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Debug)]
enum Stage {
    Step(Step),
    /// Runs until a round changes nothing, which must happen within `rounds`.
    Repeat {
        body: Pipeline,
        rounds: u64,
        place: Excerpt,
    },
    /// Runs on the ops named `anchor`, directly in the op that the pipeline around it runs on.
    Nested {
        anchor: Name,
        body: Pipeline,
    },
}

/// Steps in order, with groups that repeat or are nested. It displays as a pipeline file.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    stages: Vec<Stage>,
}

/// Sees each step that has run, with the module that it left and the time that it took.
type Observer<'a> = dyn FnMut(&Step, &Module, Duration) + 'a;

impl Pipeline {
    /// Adds a step at the end.
    pub fn push(&mut self, step: Step) {
        self.stages.push(Stage::Step(step));
    }

    /// Adds another pipeline at the end.
    pub fn append(&mut self, other: Pipeline) {
        self.stages.extend(other.stages);
    }

    /// The steps, unless some are in a group that repeats or is nested.
    pub fn steps(&self) -> Option<Vec<Step>> {
        self.stages.iter().map(|stage| if let Stage::Step(step) = stage { Some(step.clone()) } else { None }).collect()
    }

    /// Runs the steps, and stops at the first error.
    pub fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        self.run_observed(module, context, &mut |_, _, _| {})
    }

    /// Like [`Self::run`], and calls `observe` after each step with the module and the time taken.
    pub fn run_observed(&self, module: &mut Module, context: &mut Context, observe: &mut Observer) -> Result<()> {
        self.run_at(&[], module, context, observe)
    }

    /// Runs on the ops that `path` leads to from the top of `module`.
    fn run_at(&self, path: &[Name], module: &mut Module, context: &mut Context, observe: &mut Observer) -> Result<()> {
        for stage in &self.stages {
            match stage {
                Stage::Step(step) => {
                    let start = Instant::now();
                    run_step(step, path, module, context)?;
                    observe(step, module, start.elapsed());
                }
                Stage::Nested { anchor, body } => {
                    body.run_at(&[path, &[*anchor]].concat(), module, context, observe)?
                }
                Stage::Repeat { body, rounds, place } => {
                    let key = |module: &Module| StructureKey::new(&module.root, |value| value.id);
                    let mut before = key(module);
                    for round in 1.. {
                        body.run_at(path, module, context, observe)?;
                        let after = key(module);
                        if after == before {
                            break;
                        } else if round >= *rounds {
                            return Err(place.error(format!("the module still changes in round {round} of this group")));
                        }
                        before = after;
                    }
                }
            }
        }
        Ok(())
    }
}

impl FromIterator<Step> for Pipeline {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self { stages: steps.into_iter().map(Stage::Step).collect() }
    }
}

/// Runs `step` on the innermost modules along `path`, limited to the ops that the rest of the path starts with.
fn run_step(step: &Step, path: &[Name], module: &mut Module, context: &mut Context) -> Result<()> {
    let depth = path.iter().rposition(|name| *name == "builtin.module").map_or(0, |last| last + 1);
    context.anchor = path.get(depth).copied();
    let outcome = if depth == 0 {
        step.run(module, context)
    } else {
        let mut inner = module.without_ops();
        let outcome =
            visit_path(module.top_mut(), &path[..depth], &mut |op| inner.lend(op, |inner| step.run(inner, context)));
        module.adopt_text(inner);
        outcome
    };
    context.anchor = None;
    outcome
}

fn visit_path(op: &mut Op, path: &[Name], visit: &mut dyn FnMut(&mut Op) -> Result<()>) -> Result<()> {
    let Some((first, rest)) = path.split_first() else { return visit(op) };
    op.children_mut().filter(|child| child.name() == *first).try_for_each(|child| visit_path(child, rest, visit))
}
