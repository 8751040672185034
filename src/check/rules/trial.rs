//! Rewriting one instance, and comparing it with what it was.

use std::sync::LazyLock;

use super::{Failure, folding};
use crate::check::instance::{Instance, function};
use crate::check::{Definitions, Options, Subject, Verdict, compare, verify_pair};
use crate::dialect::Traits;
use crate::eval::{Scope, has_flag};
use crate::ir::{Attr, Module, Op};
use crate::rule::{Claim, RuleSet, Variant};
use crate::saturate::{self, Forced};
use crate::source::{Diagnostic, Result, Source};
use crate::text::{self, Writer};

/// How many inputs an instance gets. One with up to three times as many gets them all.
const INPUTS: u64 = 100;
/// The flags that allow an op to be rounded otherwise. No comparison of values shows that one was gained.
const LICENCES: [&str; 4] = ["reassoc", "contract", "arcp", "afn"];

/// What the tests of all rules share.
pub(super) struct Bench<'a> {
    pub rules: &'a RuleSet,
    forced: Forced<'a>,
    definitions: Definitions,
    empty: Module,
}

/// An instance before and after a rewrite.
pub(super) struct Trial {
    /// It has the two as `@source` and `@target`.
    module: Module,
    pub options: Options,
    /// A flag that only the target has.
    pub gained: Option<&'static str>,
    /// An imported declaration or executable that the target needs. Nothing says what it computes.
    opaque: Option<String>,
}

impl<'a> Bench<'a> {
    pub fn new(rules: &'a RuleSet) -> Result<Self> {
        static OPTIONS: LazyLock<saturate::Options> = LazyLock::new(saturate::Options::default);
        let empty = text::read(&Source::new("<instance>", "")?, rules.dialects())?;
        let (forced, definitions) = (Forced::new(&empty, rules, &OPTIONS), Definitions::new(rules.dialects())?);
        Ok(Self { rules, forced, definitions, empty })
    }

    /// Applies `variant`, if it fires on `instance`.
    pub fn rewrite(&self, variant: &Variant, instance: Instance, seed: u64) -> Option<Trial> {
        let (rule, mut module, mut source) = (&self.rules.rules[variant.rule], self.empty.clone(), instance.function);
        *module.ops_mut() = instance.symbols;
        if rule.claim == Claim::Erasable {
            let mut block = std::mem::take(source.body_mut()?);
            block.ops.pop();
            source = function("source", block, &[]);
        }
        let (mut target, is_equality) = match rule.claim {
            Claim::Folds => (folding::fold(&source, self.rules.folding?.1)?, false),
            claim => {
                module.ops_mut().push(source);
                let rewritten = self.forced.apply(&module, module.ops().last()?, variant)?;
                source = module.ops_mut().pop()?;
                (rewritten.function, claim == Claim::Equal && !rewritten.drops_flags)
            }
        };
        target.set_prop("sym_name", Attr::string("target"));
        let is_gained = |flag: &&str| !rule.fast_math && has_licence(&target, flag) && !has_licence(&source, flag);
        let gained = LICENCES.into_iter().find(is_gained);
        module.ops_mut().extend([source, target]);
        let own = module.ops().len();
        saturate::link(&mut module, self.rules).ok()?;
        let opaque = module.ops()[..module.ops().len() - own].iter().find(|op| !self.can_run(op));
        let opaque = opaque.and_then(Op::symbol).map(|name| name.to_string());
        let options =
            Options { seed, cases: INPUTS, real: rule.fast_math, both_ways: is_equality, ..Options::default() };
        Some(Trial { module, options, gained, opaque })
    }

    fn can_run(&self, symbol: &Op) -> bool {
        let traits = self.rules.dialects().traits(symbol);
        traits.contains(Traits::GLOBAL)
            || traits.intersects(Traits::FUNCTION | Traits::INITIALIZER) && symbol.blocks().next().is_some()
    }

    pub fn compare(&self, trial: &Trial) -> Result<Verdict> {
        log::trace!("{}\n{}", text::SPLIT_MARKER, self.text(trial));
        if let Some(name) = &trial.opaque {
            return Err(Diagnostic::error(format!("the imported `@{name}` has no body that can be run")));
        }
        verify_pair(&*self.definitions.expand(&trial.module)?, &trial.options)
    }

    /// Whether an error of [`Self::compare`] is the rule's doing: the function that was drawn can be run, and no
    /// `:means` fell short of the types in the target.
    pub fn is_to_blame(&self, trial: &Trial) -> bool {
        let Ok(module) = self.definitions.expand(&trial.module) else { return false };
        let scope = Scope::new(&module);
        let source = scope.function("source").map(|function| Subject { scope: &scope, function });
        !self.definitions.occur_in(module.top())
            && source.is_some_and(|source| compare(source, source, &trial.options).is_ok())
    }

    fn text(&self, trial: &Trial) -> String {
        // The two functions share values, which the text must name apart.
        let mut module = trial.module.clone();
        module.ops_mut().iter_mut().for_each(|op| *op = op.duplicate(&mut Default::default()));
        Writer::new(self.rules.dialects()).to_string(&module).trim().to_owned()
    }

    /// Describes a trial that fails. The values are found again from the text that is shown, so they use its names.
    pub fn failure(&self, trial: &Trial) -> Failure {
        let text = self.text(trial);
        let read = Source::new("pair.mlir", text.clone()).and_then(|source| text::read(&source, self.rules.dialects()));
        let module = read.unwrap_or_else(|_| trial.module.clone());
        let counterexample =
            match self.compare(&Trial { module, options: trial.options.clone(), gained: None, opaque: None }) {
                Ok(Verdict::Differs(counterexample)) => Some(counterexample),
                _ => None,
            };
        let Options { seed, cases, real, .. } = trial.options;
        let mut flags = format!("--seed={seed} --cases={cases}");
        flags += if counterexample.as_ref().is_some_and(|found| found.is_reversed) { " --both-ways" } else { "" };
        flags += if real { " --fast-math" } else { "" };
        Failure { module: text, counterexample, gained_flag: trial.gained, verify_flags: flags }
    }
}

fn has_licence(function: &Op, flag: &str) -> bool {
    let mut found = false;
    function.walk(&mut |op| found |= has_flag(op.props(), "fastmath", flag));
    found
}
