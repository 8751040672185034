//! A loaded set of rules.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::compile::Vocabulary;
use super::filing::Shelves;
use super::import::Imports;
use super::semantics::{Semantics, Signature};
use super::{Claim, Datum, Rule, Variant};
use crate::dialect::{Dialects, OpDef};
use crate::ir::{Dict, Name, Type};
use crate::source::{Result, Source};

pub(super) const VALID: &str = "what is built in compiles with the built-in vocabulary";

/// Rules, costs and fragments, in the order that they were loaded.
///
/// ```
/// use eqopt::{dialect::Dialects, rule::RuleSet, source::Source};
///
/// let mut rules = RuleSet::new(&Dialects::builtin())?;
/// rules.load("default")?;
/// rules.load_source(&Source::new("mine.rules", "(rule double (arith.addi ?x ?x) (arith.shli ?x (const 1)))")?)?;
/// assert_eq!(rules.names().last(), Some("double"));
/// # Ok::<(), eqopt::source::Diagnostic>(())
/// ```
#[derive(Clone)]
pub struct RuleSet {
    pub(super) vocabulary: Vocabulary,
    pub(crate) rules: Vec<Rule>,
    pub(crate) shelves: Shelves,
    /// Built-in rules and descriptions are known to compile, so each waits until it is needed. That holds only while
    /// every word in them has its built-in meaning. After that, this keeps the meanings for those still waiting.
    stock_vocabulary: Option<Vocabulary>,
    /// The rule that folds constants, and the most elements that it computes.
    pub(crate) folding: Option<(usize, u64)>,
    pub(super) names: HashMap<Name, usize>,
    /// The files and built-in sets loaded so far. Each is loaded once.
    pub(super) loaded: HashSet<String>,
    /// By the number of the op.
    semantics: Vec<OnceLock<Box<Semantics>>>,
}

impl RuleSet {
    /// A set with no rules, only the built-in costs and fragments. It fails if an expression in `dialects` is wrong.
    pub fn new(dialects: &Dialects) -> Result<Self> {
        let mut set = Self {
            vocabulary: Vocabulary { dialects: dialects.clone(), ..Vocabulary::default() },
            rules: Vec::new(),
            shelves: Shelves::default(),
            stock_vocabulary: None,
            folding: None,
            names: HashMap::new(),
            loaded: HashSet::new(),
            semantics: vec![OnceLock::new(); dialects.numbered().len()],
        };
        if !dialects.is_stock() {
            set.stop_deferring();
        }
        set.load("prelude")?;
        for form in dialects.fragments() {
            set.fragment(form, form.call().unwrap_or_default().1)?;
        }
        if !dialects.is_stock() {
            for (def, number) in dialects.numbered().sorted().filter_map(|(op, at)| Some((dialects.get(op)?, at))) {
                set.semantics[number] = Box::new(Semantics::compile(def, &set.vocabulary)?).into();
            }
        }
        Ok(set)
    }

    pub(super) fn stop_deferring(&mut self) {
        self.stock_vocabulary.get_or_insert_with(|| self.vocabulary.clone());
    }

    pub(super) fn is_deferring(&self) -> bool {
        self.stock_vocabulary.is_none()
    }

    pub(super) fn deferred_vocabulary(&self) -> &Vocabulary {
        self.stock_vocabulary.as_ref().unwrap_or(&self.vocabulary)
    }

    /// Adds a built-in set or, if there is none of that name, a file.
    pub fn load(&mut self, name: &str) -> Result<()> {
        self.load_from(name, Path::new(""))
    }

    /// Like [`Self::load`], with a file's path taken from `folder`.
    pub fn load_from(&mut self, name: &str, folder: &Path) -> Result<()> {
        self.include(name, folder, None, &mut Vec::new())
    }

    /// Adds the rules in a text. Its includes are taken from the folder in its name.
    pub fn load_source(&mut self, source: &Arc<Source>) -> Result<()> {
        self.read(source, &mut Vec::new())
    }

    /// Lets the guards, costs and computed values of rules loaded later call `function` by `name`. Where it gives
    /// `None`, the rule does not fire. It must give the same answer each time for the same arguments.
    pub fn define_function(
        &mut self,
        name: &str,
        function: impl Fn(&[Datum]) -> Option<Datum> + Send + Sync + 'static,
    ) {
        self.stop_deferring();
        self.vocabulary.functions.insert(name.to_owned(), Arc::new(function));
    }

    /// The names of the rules.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|rule| rule.name.as_str()).filter(|name| !name.is_empty())
    }

    /// The dialects that the rules were checked against.
    pub fn dialects(&self) -> &Dialects {
        &self.vocabulary.dialects
    }

    pub(crate) fn imports(&self) -> &Imports {
        &self.vocabulary.imports
    }

    /// Whether the op that `variant` makes takes over the annotations of the one that it replaces. A legalization
    /// must fire whatever they are, while other rules leave an annotated op alone.
    pub(crate) fn passes_on_annotations(&self, variant: &Variant) -> bool {
        self.rules[variant.rule].claim == Claim::Required
    }

    pub(crate) fn signature<'a>(&'a self, def: &'a OpDef, operands: &'a [Type], props: Dict) -> Signature<'a> {
        let compile = || Box::new(Semantics::compile(def, self.deferred_vocabulary()).expect(VALID));
        let semantics = self.dialects().number(def.name).map(|number| &**self.semantics[number].get_or_init(compile));
        Signature { def, semantics, operands, props }
    }
}
