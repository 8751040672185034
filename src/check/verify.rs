//! Comparing two functions on many inputs.

use rayon::prelude::*;

use super::pair::Pair;
use super::search::search;
use super::{Coverage, Verdict};
use crate::eval::Scope;
use crate::ir::{Module, Name, Op};
use crate::source::{Diagnostic, Result};

/// How to compare two functions.
#[derive(Clone, Debug)]
pub struct Options {
    /// The same seed gives the same cases.
    pub seed: u64,
    /// How many cases to draw.
    pub cases: u64,
    /// Lets floats differ by this much, relative to the largest in their tensor. Only moderate floats are drawn.
    pub tolerance: Option<f64>,
    /// Compares floats as real numbers whatever the flags say. Only moderate floats are drawn.
    pub real: bool,
    /// Also requires the source to refine the target, so that the two are equal.
    pub both_ways: bool,
    /// Whether arguments may be poison. They never are where StableHLO is used.
    pub poison: bool,
    /// Treats an op without semantics as an unknown function whose calls can be seen, rather than as an error.
    pub unknown_ops: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            cases: 100_000,
            tolerance: None,
            real: false,
            both_ways: false,
            poison: true,
            unknown_ops: false,
        }
    }
}

/// A function, in its module.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The module's symbols.
    pub scope: &'a Scope<'a>,
    /// The function.
    pub function: &'a Op,
}

impl Subject<'_> {
    pub(super) fn error(self, message: impl Into<String>) -> Diagnostic {
        self.scope.module.error(self.function, message)
    }
}

/// Tests each public function of `before` against its namesake in `after`, in parallel.
///
/// An error stands for a function that is missing or cannot be run.
pub fn verify(before: &Module, after: &Module, options: &Options) -> Vec<(Name, Result<Verdict>)> {
    let scopes = [Scope::new(before), Scope::new(after)];
    let public: Vec<_> =
        scopes[0].functions().filter(|op| op.is_public()).filter_map(|op| Some((op.symbol()?, op))).collect();
    let test = |&(name, function): &(Name, &Op)| {
        let source = Subject { scope: &scopes[0], function };
        let missing = || source.error(format!("{} defines no function @{name}", after.source().name()));
        let function = scopes[1].function(&name).filter(|op| op.body().is_some()).ok_or_else(missing)?;
        compare(source, Subject { scope: &scopes[1], function }, options)
    };
    public.par_iter().map(|entry| (entry.0, test(entry))).collect()
}

/// Tests the module's `@target` against its `@source`.
pub fn verify_pair(module: &Module, options: &Options) -> Result<Verdict> {
    let scope = Scope::new(module);
    let [source, target] = ["source", "target"].map(|name| {
        let missing = || {
            Diagnostic::error(format!(
                "{} defines no function @{name}; one file needs @source and @target",
                module.source().name()
            ))
        };
        scope
            .function(name)
            .filter(|op| op.body().is_some())
            .map(|function| Subject { scope: &scope, function })
            .ok_or_else(missing)
    });
    compare(source?, target?, options)
}

/// Looks for an input on which `target` does something that `source` does not allow.
///
/// An error says why the functions cannot be compared.
pub fn compare(source: Subject, target: Subject, options: &Options) -> Result<Verdict> {
    let pair = Pair::new([source, target], options)?;
    let has_index = pair.profiles.iter().any(|profile| profile.uses_index);
    let has_stand_ins = pair.profiles.iter().any(|profile| profile.uses_stand_ins);
    let mut coverage = Coverage { is_exhaustive: !has_stand_ins, has_index, has_stand_ins, ..Coverage::default() };
    let widths: &[u32] = if has_index { &[64, 32] } else { &[64] };
    let mut reversed = None;
    for &width in widths {
        match search(&pair, width, options.cases.div_ceil(widths.len() as u64), &mut coverage)? {
            Some(found) if !found.is_reversed => return Ok(Verdict::Differs(found)),
            found => reversed = reversed.or(found),
        }
    }
    coverage.is_exhaustive &= coverage.too_long + coverage.open == 0;
    Ok(reversed.map_or(Verdict::Agrees(coverage), Verdict::Differs))
}
