//! `eqopt explore`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;

use super::verify::fraction;
use super::{Failure, open_input, output};
use crate::dialect::Dialects;
use crate::explore::{Options, Plan, Rank, Report, explore_observed};
use crate::pass::{Registry, Setup};
use crate::rule::RuleSet;
use crate::source::{Diagnostic, Result};
use crate::{check, text};

const CONSTRAINTS: &str = "Constraints (name a step in full, by its pass, or by its letter: A is the first)";
const OUTPUT: &str = "Output";

#[derive(Args)]
pub(super) struct Explore {
    /// The MLIR file to read, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The steps to order, as 'inline,saturate{rules=a,b}'; one that is listed twice runs twice
    #[arg(long, value_name = "STEPS", required = true)]
    passes: Vec<String>,
    /// What to rank the outcomes by
    #[arg(long, value_name = "MEASURE", default_value = "cost", value_parser = rank())]
    rank: Rank,
    /// Rule files whose costs override the built-in ones in the ranking
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    costs: Vec<String>,
    /// The most runs of a step; if that is too few for every ordering, some are searched
    #[arg(long, value_name = "N", default_value_t = Options::default().budget)]
    budget: u64,
    /// The same seed gives the same search and the same test inputs
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Test the behaviour of this many of the best outcomes
    #[arg(long, value_name = "N", default_value_t = 10)]
    check: usize,
    /// How many inputs to draw for each function in those tests
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    cases: u64,
    /// Leave out of those tests a function whose values have more elements than this
    #[arg(long, value_name = "N", default_value_t = 500_000)]
    max_elements: u64,
    /// Let floats differ by this much in those tests, as fast-math rules need [default if bare: 1e-4]
    #[arg(long, value_name = "FRACTION", num_args = 0..=1, default_missing_value = "1e-4", value_parser = fraction)]
    tolerance: Option<f64>,
    /// In those tests, treat an op without semantics as an unknown function whose calls must stay the same
    #[arg(long)]
    unknown_ops: bool,

    /// Keep these steps in this order, as a,b (repeatable)
    #[arg(long, value_name = "STEPS", help_heading = CONSTRAINTS)]
    before: Vec<String>,
    /// Start with this step
    #[arg(long, value_name = "STEP", help_heading = CONSTRAINTS)]
    first: Option<String>,
    /// End with this step
    #[arg(long, value_name = "STEP", help_heading = CONSTRAINTS)]
    last: Option<String>,
    /// Also try leaving out any of these steps
    #[arg(long, value_name = "STEPS", help_heading = CONSTRAINTS)]
    optional: Vec<String>,
    /// Also try running this step up to N times (repeatable) [default N: 2]
    #[arg(long, value_name = "STEP[:N]", help_heading = CONSTRAINTS)]
    repeat: Vec<String>,

    /// Write here in place of standard output
    #[arg(short, long, value_name = "FILE", help_heading = OUTPUT)]
    output: Option<PathBuf>,
    /// Write JSON: to FILE, or else in place of the table
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", help_heading = OUTPUT)]
    json: Option<PathBuf>,
    /// Write a self-contained page: to FILE, or else in place of the table
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", help_heading = OUTPUT)]
    html: Option<PathBuf>,
    /// Write the best ordering as a file for --pipeline
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = OUTPUT)]
    save: Option<PathBuf>,
    /// Add a diff between two outcomes, by rank; 0 is the input (repeatable)
    #[arg(long, value_name = "M,N", value_parser = ranks, help_heading = OUTPUT)]
    diff: Vec<(usize, usize)>,
    /// The most outcomes in the table
    #[arg(long, value_name = "N", default_value_t = 20, help_heading = OUTPUT)]
    top: usize,
}

fn rank() -> impl TypedValueParser<Value = Rank> {
    PossibleValuesParser::new(["cost", "ops"]).map(|word| if word == "ops" { Rank::Ops } else { Rank::Cost })
}

fn ranks(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once(',').and_then(|(from, to)| from.trim().parse().ok().zip(to.trim().parse().ok()));
    numbers.ok_or("expected two ranks, such as 1,2")
}

impl Explore {
    pub fn run(&self, dialects: &Dialects) -> Result<(), Failure> {
        let to_stdout = [&self.json, &self.html, &self.save].into_iter().flatten().filter(|path| *path == "-").count();
        if to_stdout > 1 {
            return Err(Failure::Usage(Diagnostic::error(
                "only one of --json, --html and --save can go without a file",
            )));
        }
        let (registry, setup) = (Registry::builtin(), Setup::new(dialects));
        let mut plan = Plan::parse(&self.passes.join(","), &registry, &setup)?;
        self.constrain(&mut plan).map_err(Failure::Usage)?;
        let mut costs = RuleSet::new(dialects)?;
        self.costs.iter().try_for_each(|name| costs.load(name))?;
        let module = text::read(&open_input(&self.input)?, dialects)?;

        let Self { rank, budget, seed, cases, tolerance, unknown_ops, .. } = *self;
        let (options, bar) = (Options { rank, budget, seed, ..Options::default() }, progress_bar());
        let found = explore_observed(&module, &plan, &costs, &options, &|done, needed| {
            bar.set_length(needed);
            bar.set_position(done);
        })?;
        bar.set_message("testing behaviour");
        let tests = check::Options { seed, cases, tolerance, unknown_ops, ..check::Options::default() };
        let mut report = Report::new(&found, found.check(self.check, self.max_elements, &tests)?);
        self.diff.iter().try_for_each(|&(from, to)| report.add_diff(from, to))?;
        drop(bar);

        let destination = |path: &PathBuf| if path == "-" { self.output.clone() } else { Some(path.clone()) };
        if to_stdout == 0 {
            output::write(self.output.as_deref(), |sink| report.write_table(self.top, sink))?;
        }
        if let Some(path) = self.json.as_ref().map(destination) {
            output::write(path.as_deref(), |sink| report.write_json(sink))?;
        }
        if let Some(path) = self.html.as_ref().map(destination) {
            output::write(path.as_deref(), |sink| report.write_html(sink))?;
        }
        let best = found.outcomes.first().ok_or_else(|| Diagnostic::error("no ordering that was tried succeeds"))?;
        if let Some(path) = self.save.as_ref().map(destination) {
            let folder = path.as_deref().and_then(Path::parent).unwrap_or(setup.folder);
            let text = found.pipeline_file(best, folder, &registry, &setup)?;
            output::write(path.as_deref(), |sink| sink.write_all(text.as_bytes()))?;
        }
        Ok(())
    }

    fn constrain(&self, plan: &mut Plan) -> Result<()> {
        for list in &self.before {
            let chain = plan.find_all(list)?;
            if chain.len() < 2 {
                return Err(Diagnostic::error("--before takes two steps or more, as --before=a,b"));
            }
            chain.into_iter().tuple_windows().for_each(|(earlier, later)| plan.require_before(earlier, later));
        }
        if let Some(word) = &self.first {
            plan.require_first(plan.find(word)?);
        }
        if let Some(word) = &self.last {
            plan.require_last(plan.find(word)?);
        }
        for list in &self.optional {
            plan.find_all(list)?.into_iter().for_each(|step| plan.allow_skipping(step));
        }
        for item in &self.repeat {
            // A colon inside braces belongs to the step's options.
            let (word, most) = item.rsplit_once(':').filter(|_| !item.ends_with('}')).unwrap_or((item, "2"));
            let most = most.parse().ok().filter(|&most| most > 0);
            let most = most.ok_or_else(|| Diagnostic::error("--repeat takes a count of 1 or more, as --repeat=a:3"))?;
            plan.allow_repeats(plan.find(word)?, most)?;
        }
        Ok(())
    }
}

/// A bar that shows only on a terminal, and is gone once dropped.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {human_pos}/{human_len} runs, {elapsed} {msg}");
    ProgressBar::new(0).with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}
