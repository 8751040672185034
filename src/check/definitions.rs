//! Giving semantics to the ops that a dialect file defines with `:means`.

use std::borrow::Cow;

use crate::dialect::Dialects;
use crate::ir::{Module, Op};
use crate::rule::RuleSet;
use crate::saturate::{self, Strategy};
use crate::source::Result;

/// What the ops with a `:means` stand for.
pub struct Definitions(Option<RuleSet>);

impl Definitions {
    /// It fails if a `:means` in `dialects` is wrong.
    pub fn new(dialects: &Dialects) -> Result<Self> {
        dialects.ops().any(|def| def.means.is_some()).then(|| RuleSet::definitions(dialects)).transpose().map(Self)
    }

    /// `module` with each such op replaced by what it means, so that the interpreter can run it. An op stays where
    /// its definition does not fit its types.
    pub fn expand<'m>(&self, module: &'m Module) -> Result<Cow<'m, Module>> {
        let Some(rules) = &self.0 else { return Ok(Cow::Borrowed(module)) };
        let uses_any = |op: &Op| self.occur_in(op);
        let (mut module, mut options) = (Cow::Borrowed(module), saturate::Options::default());
        options.strategy = Strategy::Greedy { max_rewrites: None };
        if uses_any(module.top()) {
            saturate::run_on(module.to_mut(), rules, &options, uses_any)?;
        }
        Ok(module)
    }

    /// Whether `outer` holds an op that has a definition.
    pub(super) fn occur_in(&self, outer: &Op) -> bool {
        let (Some(rules), mut found) = (&self.0, false) else { return false };
        outer.walk(&mut |op| found |= rules.dialects().describe(op).is_some_and(|def| def.means.is_some()));
        found
    }

    /// Like [`Self::expand`], for a module that is not needed as it was.
    pub fn expanded(&self, module: Module) -> Result<Module> {
        let changed = if let Cow::Owned(changed) = self.expand(&module)? { Some(changed) } else { None };
        Ok(changed.unwrap_or(module))
    }
}
