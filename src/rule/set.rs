//! A loaded set of rules.

use std::path::Path;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::compile::Vocabulary;
use super::import::Imports;
use super::semantics::{Semantics, Signature};
use super::{Claim, Datum, Rule, Variant};
use crate::dialect::{Dialects, OpDef};
use crate::ir::{Dict, Name, Type};
use crate::source::sexp::Sexp;
use crate::source::{Result, Source};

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
    pub(crate) variants: Vec<Variant>,
    /// The rule that folds constants, and the most elements that it computes.
    pub(crate) folding: Option<(usize, u64)>,
    pub(super) tables: HashMap<String, Vec<Sexp>>,
    pub(super) names: HashMap<Name, usize>,
    /// The files and built-in sets loaded so far. Each is loaded once.
    pub(super) loaded: HashSet<String>,
    semantics: HashMap<Name, Semantics>,
}

impl RuleSet {
    /// A set with no rules, only the built-in costs and fragments. It fails if an expression in `dialects` is wrong.
    pub fn new(dialects: &Dialects) -> Result<Self> {
        let mut set = Self {
            vocabulary: Vocabulary { dialects: dialects.clone(), ..Vocabulary::default() },
            rules: Vec::new(),
            variants: Vec::new(),
            folding: None,
            tables: HashMap::new(),
            names: HashMap::new(),
            loaded: HashSet::new(),
            semantics: HashMap::new(),
        };
        set.load("prelude")?;
        for form in dialects.fragments() {
            set.fragment(form, form.call().unwrap_or_default().1)?;
        }
        let mut described: Vec<_> = dialects
            .ops()
            .filter(|def| def.result_type.is_some() || def.requires.is_some() || def.cost.is_some())
            .collect();
        described.sort_by_key(|def| def.name);
        for def in described {
            set.semantics.insert(def.name, Semantics::compile(def, &set.vocabulary)?);
        }
        Ok(set)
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
        Signature { def, semantics: self.semantics.get(&def.name), operands, props }
    }
}
