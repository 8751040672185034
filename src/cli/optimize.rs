//! The command without a subcommand: read, run passes, write.

use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;

use super::emit::Emit;
use super::passes::PassFlags;
use super::{Failure, expectations, open_input, output, report};
use crate::dialect::Dialects;
use crate::ir::Module;
use crate::pass::{Context, Pipeline};
use crate::source::{Diagnostic, Result, Source, Span};
use crate::text::{self, SPLIT_MARKER, Writer};

#[derive(Args)]
pub(super) struct Optimize {
    /// The MLIR file to read, or - for standard input [default: -]
    #[arg(value_name = "FILE")]
    input: Option<PathBuf>,
    /// Write here in place of standard output; the file is replaced only on success
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "FORM", default_value = "mlir")]
    emit: Emit,
    /// Treat the parts between `// -----` lines as separate modules
    #[arg(long)]
    split_input_file: bool,
    /// Copy comments to the output
    #[arg(long)]
    keep_comments: bool,
    /// Print what each pass did to standard error
    #[arg(long)]
    stats: bool,
    /// Print the module to standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the time that each pass took to standard error
    #[arg(long)]
    mlir_timing: bool,
    /// Succeed only if the errors and remarks are those that `// expected-error {{…}}` comments state
    #[arg(long)]
    verify_diagnostics: bool,
    /// Accepted for mlir-opt's sake: eqopt always allows them.
    #[arg(long, hide = true)]
    allow_unregistered_dialect: bool,
    #[command(flatten)]
    passes: PassFlags,
}

/// How long each phase took, over all the parts of the input.
#[derive(Default)]
struct Timings(Vec<(String, Duration)>);

impl Timings {
    fn add(&mut self, phase: &str, time: Duration) {
        match self.0.iter_mut().find(|(name, _)| name == phase) {
            Some((_, total)) => *total += time,
            None => self.0.push((phase.into(), time)),
        }
    }

    fn measure<T>(&mut self, phase: &str, action: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = action();
        self.add(phase, start.elapsed());
        outcome
    }

    fn report(&self) {
        let total: Duration = self.0.iter().map(|(_, time)| *time).sum();
        report("Execution time report (wall time)");
        for (phase, time) in self.0.iter().chain([&("Total".into(), total)]) {
            report(format!("{:10.4} s ({:5.1}%)  {phase}", time.as_secs_f64(), 100.0 * time.div_duration_f64(total)));
        }
    }
}

impl Optimize {
    pub fn run(&self, dialects: &Dialects) -> Result<(), Failure> {
        if std::env::args_os().len() == 1 && io::stdin().is_terminal() {
            return Err(Failure::Usage(Diagnostic::error("no input; name a file, or see `eqopt --help`")));
        }
        let (mut timings, mut context) = (Timings::default(), Context::new(dialects));
        context.statistics = self.stats.then(String::new);
        let pipeline = ManuallyDrop::new(timings.measure("Setup", || self.passes.pipeline(dialects))?);
        let source = timings.measure("Parser", || open_input(self.input.as_deref().unwrap_or("-".as_ref())))?;
        let whole = 0..source.text().len();
        // The process is about to end, so freeing the passes and the modules would only cost time.
        let (mut modules, mut has_failed) = (ManuallyDrop::new(Vec::new()), false);
        for part in if self.split_input_file { text::split(&source) } else { vec![whole] } {
            let outcome = self.transform(&source, part.clone(), &pipeline, &mut context, &mut timings);
            let mut diagnostics = std::mem::take(&mut context.remarks);
            diagnostics.extend(outcome.as_ref().err().cloned());
            if self.verify_diagnostics {
                diagnostics = expectations::mismatches(&source.excerpt(Span::new(part.start, part.end)), &diagnostics);
            }
            has_failed |= if self.verify_diagnostics { !diagnostics.is_empty() } else { outcome.is_err() };
            diagnostics.iter().for_each(report);
            modules.push(outcome.ok());
        }
        context.statistics.iter().filter(|text| !text.is_empty()).for_each(|text| report(text.trim_end()));
        if has_failed {
            return Err(Failure::Reported);
        }
        if let Some(listing) = &context.listing {
            output::write(None, |sink| sink.write_all(listing.as_bytes()))?;
        }
        if context.listing.is_none() || self.output.is_some() {
            let fill = |sink: &mut dyn Write| self.write(&modules, dialects, sink);
            timings.measure("Output", || output::write_from(self.input.as_deref(), self.output.as_deref(), fill))?;
        }
        if self.mlir_timing {
            timings.report();
        }
        Ok(())
    }

    fn transform(
        &self,
        source: &Arc<Source>,
        part: Range<usize>,
        pipeline: &Pipeline,
        context: &mut Context,
        timings: &mut Timings,
    ) -> Result<Module> {
        let dialects = context.dialects;
        let mut module = timings.measure("Parser", || text::read_part(source, part, dialects))?;
        pipeline.run_observed(&mut module, context, &mut |step, module, time| {
            timings.add(step.name(), time);
            if self.mlir_print_ir_after_all {
                report(format!(
                    "// -----// IR Dump After {step} //----- //\n{}",
                    Writer::new(dialects).to_string(module)
                ));
            }
        })?;
        Ok(module)
    }

    /// Writes the parts. One that failed as expected is left empty.
    fn write(&self, modules: &[Option<Module>], dialects: &Dialects, sink: &mut dyn Write) -> io::Result<()> {
        for (index, module) in modules.iter().enumerate() {
            if index > 0 {
                writeln!(sink, "{SPLIT_MARKER}")?;
            }
            module.iter().try_for_each(|module| self.emit.write(module, dialects, self.keep_comments, sink))?;
        }
        Ok(())
    }
}
