//! Passes over a module, and the pipelines that order them.
//!
//! ```
//! use eqopt::pass::{Context, Pass, Pipeline, Step};
//! use eqopt::{dialect::Dialects, ir::Module, source::Result, source::Source, text};
//!
//! struct DropLogs;
//!
//! impl Pass for DropLogs {
//!     fn run(&self, module: &mut Module, _: &mut Context) -> Result<()> {
//!         module.ops_mut().retain(|op| op.name() != "acme.log");
//!         Ok(())
//!     }
//! }
//!
//! let dialects = Dialects::builtin();
//! let mut module = text::read(&Source::new("in.mlir", "acme.start\nacme.log\n")?, &dialects)?;
//! Pipeline::from_iter([Step::new("drop-logs", DropLogs)]).run(&mut module, &mut Context::new(&dialects))?;
//! assert_eq!(text::Writer::new(&dialects).to_string(&module), "acme.start\n");
//! # Ok::<(), eqopt::source::Diagnostic>(())
//! ```

mod builder;
mod debug_targets;
mod export_benchmarks;
mod inline;
mod options;
mod outline_constants;
mod pipeline;
mod registry;
mod saturate;
mod symbol_dce;
mod symbols;
mod workgroups;
mod wrap_entry_points;

pub use options::{OptionInfo, OptionKind, Options};
pub use pipeline::{Pipeline, Step};
pub use registry::{PassInfo, Registry, Setup};
pub use saturate::Rewrite;

use crate::dialect::Dialects;
use crate::ir::{Module, Name, Op};
use crate::saturate::{Explanation, Inquiry};
use crate::source::{Diagnostic, Result, did_you_mean};

/// A change to a module.
pub trait Pass: Send + Sync {
    /// Changes `module`. After an error the module may be half changed, and must not be written.
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()>;
}

/// What a pass can see besides the module, and what it has to say.
#[derive(Debug)]
pub struct Context<'a> {
    /// The ops that the module was read with.
    pub dialects: &'a Dialects,
    /// Diagnostics that do not stop the run.
    pub remarks: Vec<Diagnostic>,
    /// Lines of statistics. `None` unless they were asked for.
    pub statistics: Option<String>,
    /// What passes that only inspect the module found. The command prints it in place of the module.
    pub listing: Option<String>,
    /// What the passes that apply rules should explain, and their answers.
    pub inquiry: Option<Inquiry>,
    /// See [`Self::inquiry`].
    pub explanations: Vec<Explanation>,
    /// The rules of the passes that have run with an inquiry.
    rule_names: Vec<Name>,
    /// The kind of function that a nested pipeline is limited to.
    anchor: Option<Name>,
}

impl<'a> Context<'a> {
    /// A context that keeps no statistics.
    pub fn new(dialects: &'a Dialects) -> Self {
        Self {
            dialects,
            remarks: Vec::new(),
            statistics: None,
            listing: None,
            inquiry: None,
            explanations: Vec::new(),
            rule_names: Vec::new(),
            anchor: None,
        }
    }

    /// Adds a line to the statistics, if they are kept.
    pub fn record(&mut self, line: impl std::fmt::Display) {
        if let Some(statistics) = &mut self.statistics {
            *statistics += &format!("{line}\n");
        }
    }

    /// Fails unless a pass that has run with an [inquiry](Self::inquiry) had a rule of this name.
    pub(crate) fn expect_rule(&self, name: &str) -> Result<()> {
        if self.rule_names.iter().any(|known| *known == name) {
            return Ok(());
        }
        let hint = did_you_mean(name, self.rule_names.iter().map(|known| known.as_str()));
        Err(Diagnostic::error(format!("no pass has a rule named `{name}`{hint}")))
    }

    /// Whether a pass that is [`PassInfo::per_function`] may change `op`, which is directly in the module. Inside
    /// `func.func(…)` it may change only ops of that name.
    pub fn selects(&self, op: &Op) -> bool {
        self.anchor.is_none_or(|anchor| op.name() == anchor)
    }
}
