//! `eqopt verify`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Failure, open_input, output};
use crate::check::{Definitions, Options, Verdict, verify, verify_pair};
use crate::dialect::Dialects;
use crate::ir::Name;
use crate::source::{Diagnostic, Result};
use crate::text;

#[derive(Args)]
pub(super) struct Verify {
    /// The module before the change, or one with both @source and @target
    before: PathBuf,
    /// The module after the change
    after: Option<PathBuf>,
    /// Let floats differ by this much, relative to the largest in their tensor [default if bare: 1e-4]
    #[arg(long, value_name = "FRACTION", num_args = 0..=1, default_missing_value = "1e-4", value_parser = fraction)]
    tolerance: Option<f64>,
    /// The same seed gives the same inputs
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// How many inputs to draw for each function; costly functions get fewer
    #[arg(long, value_name = "N", default_value_t = Options::default().cases, value_parser = clap::value_parser!(u64).range(1..))]
    cases: u64,
    /// Also require that BEFORE refines AFTER, so that the two are equal
    #[arg(long)]
    both_ways: bool,
    /// Compare floats as real numbers, whatever their flags
    #[arg(long)]
    fast_math: bool,
    /// Never pass poison as an argument
    #[arg(long)]
    no_poison: bool,
    /// Treat an op without semantics as an unknown function whose calls must stay the same
    #[arg(long)]
    unknown_ops: bool,
}

pub(super) fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..1.0).contains(number))
        .ok_or("expected a number from 0 up to 1, such as 1e-4")
}

impl Verify {
    pub fn run(&self, dialects: &Dialects) -> Result<(), Failure> {
        let Self { seed, cases, tolerance, both_ways, unknown_ops, .. } = *self;
        let options =
            Options { seed, cases, tolerance, both_ways, unknown_ops, poison: !self.no_poison, real: self.fast_math };
        let definitions = Definitions::new(dialects)?;
        let read = |path: &Path| definitions.expanded(text::read(&open_input(path)?, dialects)?);
        let before = read(&self.before)?;
        let findings = match &self.after {
            Some(after) => verify(&before, &read(after)?, &options),
            None => vec![(Name::new("target"), Ok(verify_pair(&before, &options)?))],
        };
        if findings.is_empty() {
            return Err(Diagnostic::error(format!("{} defines no public function", before.source().name())).into());
        }
        let (mut lines, mut agreeing, mut differing) = (String::new(), 0, 0);
        for (name, verdict) in &findings {
            lines += &match verdict {
                Ok(Verdict::Agrees(coverage)) if coverage.is_meaningful() => {
                    agreeing += 1;
                    format!("@{name}: no difference in {coverage}\n")
                }
                Ok(Verdict::Agrees(coverage)) => format!("@{name}: not tested: nothing was decided by {coverage}\n"),
                Ok(Verdict::Differs(counterexample)) => {
                    differing += 1;
                    format!("@{name}: {counterexample}\n")
                }
                Err(error) => format!("@{name}: not tested: {error}\n"),
            };
        }
        if findings.len() > 1 {
            lines += &format!(
                "{agreeing} agree, {differing} differ, {} not tested\n",
                findings.len() - agreeing - differing
            );
        }
        output::write(None, |sink| sink.write_all(lines.as_bytes()))?;
        if agreeing == findings.len() { Ok(()) } else { Err(Failure::Reported) }
    }
}
