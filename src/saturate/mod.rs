//! Rewriting by equality saturation.
//!
//! Each function is lowered to shared terms, beside a skeleton of the ops that have effects. Refinements replace
//! terms outright; equalities are explored in an egg e-graph; extraction picks the cheapest shared graph; and
//! placement edits the function to compute it.
//!
//! ```
//! use eqopt::{dialect::Dialects, rule::RuleSet, saturate, source::Source, text};
//!
//! let dialects = Dialects::builtin();
//! let mut rules = RuleSet::new(&dialects)?;
//! rules.load("default")?;
//! let input = "func.func @f(%x: i8, %y: i8) -> i8 {
//!   %sum = arith.addi %x, %y : i8
//!   %back = arith.subi %sum, %y : i8
//!   return %back : i8
//! }";
//! let mut module = text::read(&Source::new("f.mlir", input)?, &dialects)?;
//! saturate::run(&mut module, &rules, &saturate::Options::default())?;
//! assert!(text::Writer::new(&dialects).to_string(&module).contains("{\n  return %x : i8\n}"));
//! # Ok::<(), eqopt::source::Diagnostic>(())
//! ```

mod budget;
mod build;
mod cleanup;
mod cost;
mod explain;
mod extract;
mod facts;
mod function;
mod graph;
mod guards;
mod index;
mod integers;
mod known;
mod language;
mod link;
mod lower;
mod matcher;
mod once;
mod place;
mod report;
mod search;
mod sexpr;
mod siblings;
mod sites;
mod skeleton;
mod store;
mod symbols;
mod terms;

use std::sync::Arc;

pub use explain::{Change, Explanation, Inquiry, NearMiss, Obstacle, Picture, Step};
pub(crate) use link::link;
pub(crate) use once::Forced;
use rayon::prelude::*;
pub use report::Report;
pub use sexpr::to_sexpr;

use self::index::{Index, Wanted};
use self::report::Tally;
use self::symbols::{Symbols, is_table};
use crate::dialect::{Dialects, Traits};
use crate::ir::layout::Layout;
use crate::ir::{Module, Op};
use crate::rule::RuleSet;
use crate::source::{Result, Severity, Source};

/// With less text than this, starting threads costs more than it saves.
pub(crate) const PARALLEL_FROM_BYTES: usize = 1 << 16;

/// How rules are applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// All at once, in an e-graph, keeping the cheapest result.
    Saturate,
    /// One at a time and for good, whatever they cost: at each op, the first in the files that matches.
    Greedy {
        /// The most rewrites in one function. `None` leaves a limit that grows with the function.
        max_rewrites: Option<u64>,
    },
}

/// The settings of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How rules are applied.
    pub strategy: Strategy,
    /// Whether the work on a function is limited by its size. Without limits, some rules never end.
    pub is_limited: bool,
    /// The size that costs take each `?` to be.
    pub dynamic_size: i64,
    /// Whether the report gives the cost before and after.
    pub measure: bool,
    /// What the report should explain.
    pub inquiry: Option<Inquiry>,
}

impl Default for Options {
    fn default() -> Self {
        Self { strategy: Strategy::Saturate, is_limited: true, dynamic_size: 128, measure: false, inquiry: None }
    }
}

/// What the work on one function reads.
struct Context<'a> {
    index: &'a Index<'a>,
    /// The rule that folds constants, and the most elements that it computes.
    folding: Option<(usize, u64)>,
    options: &'a Options,
    symbols: &'a Symbols,
    source: &'a Arc<Source>,
    layout: &'a Layout,
}

/// What all the functions of a run share.
struct Run<'a> {
    index: Index<'a>,
    folding: Option<(usize, u64)>,
    options: &'a Options,
    source: Arc<Source>,
    layout: Arc<Layout>,
}

impl<'a> Run<'a> {
    /// A run with the costs of `rules`, and with the rest of them too if it `rewrites`.
    fn new(module: &Module, rules: &'a RuleSet, rewrites: bool, options: &'a Options) -> Self {
        let (source, layout) = (module.source.clone(), module.layout.clone());
        Self {
            index: Index::new(rules, if rewrites { Wanted::All } else { Wanted::None }),
            folding: rules.folding.filter(|_| rewrites),
            options,
            source,
            layout,
        }
    }

    fn context<'b>(&'b self, symbols: &'b Symbols) -> Context<'b> {
        Context {
            index: &self.index,
            folding: self.folding,
            options: self.options,
            symbols,
            source: &self.source,
            layout: &self.layout,
        }
    }
}

/// A function, or an unknown op with code in it, with the symbols around it and whether it may run early.
struct Unit<T> {
    op: T,
    symbols: Arc<Symbols>,
    early: bool,
}

/// Collects the units in `table` and in the tables inside it. `members` opens a table.
fn units<T: std::ops::Deref<Target = Op>>(
    table: T,
    dialects: &Dialects,
    members: &impl Fn(T) -> Vec<T>,
    found: &mut Vec<Unit<T>>,
) {
    let symbols = Arc::new(Symbols::new(&table, dialects));
    for op in members(table).into_iter().filter(|op| op.blocks().next().is_some()) {
        let traits = dialects.traits(&op);
        if is_table(&op, dialects) {
            units(op, dialects, members, found);
        } else if !traits.contains(Traits::VERBATIM)
            && (!op.is_described() || traits.intersects(Traits::FUNCTION | Traits::INITIALIZER))
        {
            found.push(Unit { early: symbols.runs_early(&op, traits), op, symbols: symbols.clone() });
        }
    }
}

fn shared_units<'a>(module: &'a Module, dialects: &Dialects) -> Vec<Unit<&'a Op>> {
    let mut found = Vec::new();
    units(module.top(), dialects, &|table| table.children().collect(), &mut found);
    found
}

/// Applies `rules` to every function in `module`, at any depth.
pub fn run(module: &mut Module, rules: &RuleSet, options: &Options) -> Result<Report> {
    run_on(module, rules, options, |_| true)
}

/// Like [`run`], for the functions that are `wanted`.
pub fn run_on(module: &mut Module, rules: &RuleSet, options: &Options, wanted: impl Fn(&Op) -> bool) -> Result<Report> {
    let before = options.measure.then(|| cost(module, rules, options));
    let unmeasured = Options { measure: false, ..options.clone() };
    let (run, mut found) = (Run::new(module, rules, true, &unmeasured), Vec::new());
    let resources = module.resources_of([module.top()]);
    let is_own = |op: &&mut Op| !link::is_copy(op, &run.source, rules);
    units(module.top_mut(), rules.dialects(), &|table| table.children_mut().filter(is_own).collect(), &mut found);
    found.retain(|unit| wanted(unit.op));
    let optimize = |(mut tally, mut diagnostics): (Tally, Vec<_>), unit: Unit<&mut Op>| {
        function::optimize(unit.op, unit.early, &run.context(&unit.symbols), &mut tally, &mut diagnostics);
        tally.limited_functions += u64::from(std::mem::take(&mut tally.ran_out));
        (tally, diagnostics)
    };
    let functions = found.len();
    let (tally, diagnostics) = if functions > 1 && run.layout.span.range().len() >= PARALLEL_FROM_BYTES {
        found
            .into_par_iter()
            .fold(Default::default, optimize)
            .reduce(Default::default, |a, b| (a.0.merge(b.0), [a.1, b.1].concat()))
    } else {
        found.into_iter().fold(Default::default(), optimize)
    };
    if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
        return Err(error.clone());
    }
    link(module, rules)?;
    module.drop_unused_resources(resources);
    let costs = before.map(|before| (before, cost(module, rules, options)));
    Ok(Report { costs, ..tally.into_report(rules, functions, diagnostics) })
}

/// The cost of all the functions in `module`, by the costs in `rules`.
pub fn cost(module: &Module, rules: &RuleSet, options: &Options) -> f64 {
    let options = Options { measure: true, inquiry: None, ..options.clone() };
    let run = Run::new(module, rules, false, &options);
    shared_units(module, rules.dialects())
        .iter()
        .map(|unit| function::cost(unit.op, unit.early, &run.context(&unit.symbols)))
        .sum()
}
