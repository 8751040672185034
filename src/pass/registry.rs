//! The passes that flags and pipelines can name.

use std::path::Path;

use super::{OptionInfo, Options, Pass};
use crate::dialect::Dialects;
use crate::source::{Excerpt, Result, did_you_mean};

/// The passes that come with eqopt, in the order of `--help`.
const BUILTIN: &[PassInfo] = &[
    super::saturate::SATURATE,
    super::saturate::GREEDY,
    super::inline::INFO,
    super::symbol_dce::INFO,
    super::wrap_entry_points::INFO,
    super::export_benchmarks::INFO,
    super::outline_constants::INFO,
    super::debug_targets::AT_ORDINAL,
    super::debug_targets::AT_SYMBOL,
    super::debug_targets::LIST,
    super::workgroups::INFO,
];

/// How a pass is named, described and made.
#[derive(Clone, Copy, Debug)]
pub struct PassInfo {
    /// Its flag, without the dashes.
    pub name: &'static str,
    /// Other spellings of the name.
    pub aliases: &'static [&'static str],
    /// What it does, in one line.
    pub help: &'static str,
    /// The options that it takes.
    pub options: &'static [OptionInfo],
    /// Whether it heeds [`Context::selects`](super::Context::selects), and so can run inside `func.func(…)`.
    pub per_function: bool,
    /// Makes the pass from options that are known to be of the right kinds.
    pub build: fn(&Options, &Setup) -> Result<Box<dyn Pass>>,
}

/// What a pass may need while it is made.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// The ops that its modules are read with.
    pub dialects: &'a Dialects,
    /// Where relative paths in options start: the folder of a pipeline file, or the empty path for a flag.
    pub folder: &'a Path,
}

impl<'a> Setup<'a> {
    /// A setup in which paths start at the working directory.
    pub fn new(dialects: &'a Dialects) -> Self {
        Self { dialects, folder: Path::new("") }
    }
}

/// A set of passes.
#[derive(Clone, Debug)]
pub struct Registry {
    passes: Vec<PassInfo>,
}

impl Registry {
    /// The passes that come with eqopt.
    pub fn builtin() -> Self {
        Self { passes: BUILTIN.to_vec() }
    }

    /// Adds a pass. It hides any earlier one of the same name.
    pub fn add(&mut self, info: PassInfo) {
        self.passes.push(info);
    }

    /// All the passes.
    pub fn passes(&self) -> &[PassInfo] {
        &self.passes
    }

    /// The pass with this name or alias.
    pub fn get(&self, name: &str) -> Option<&PassInfo> {
        self.passes.iter().rfind(|info| info.name == name || info.aliases.contains(&name))
    }

    /// The pass that `name` spells, if it can run there: on a module, or else on single functions.
    pub(super) fn expect(&self, name: &Excerpt, on_module: bool) -> Result<&PassInfo> {
        let word = name.text();
        match self.get(word) {
            Some(info) if on_module || info.per_function => Ok(info),
            Some(_) => Err(name.error(format!("`{word}` runs on a whole module; move it out to `builtin.module`"))),
            None => {
                let hint = did_you_mean(word, self.passes.iter().map(|info| info.name));
                Err(name.error(format!("unknown pass `{word}`{hint}")))
            }
        }
    }
}
