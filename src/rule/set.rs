//! A loaded set of rules.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::compile::{Sketch, Vocabulary};
use super::import::Imports;
use super::recipe::{Recipe, Row};
use super::semantics::{Semantics, Signature};
use super::{Claim, Datum, Rule, Variant, builtin_sets};
use crate::dialect::{Dialects, OpDef};
use crate::ir::{Dict, Name, Type};
use crate::source::sexp::Sexp;
use crate::source::{Result, Source};

const VALID: &str = "what is built in compiles with the built-in vocabulary";

/// No row that waits to be compiled has a greater [`Variant::depth`].
pub(crate) const WAITING_DEPTH: usize = 4;

/// A row of a rule, under an op that its pattern can start from.
#[derive(Clone, Debug)]
pub(crate) struct Filing {
    pub rule: usize,
    row: usize,
    root: Option<Name>,
    /// For a row that waits to be compiled: what all its variants with this root ask for.
    pub sketch: Option<Sketch>,
}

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
    pub(super) rows: Vec<Row>,
    /// The rows whose patterns can start from each op, or from a `result`.
    rows_by_root: HashMap<Option<Name>, Vec<Filing>>,
    /// The ops that compiled patterns name, less those of costs, and whether one looks into the op's region.
    matched: HashMap<Name, bool>,
    /// Built-in rules and descriptions are known to compile, so each waits until it is needed. That holds only while
    /// every word in them has its built-in meaning. After that, this keeps the meanings for those still waiting.
    stock_vocabulary: Option<Vocabulary>,
    /// Some pattern has several roots.
    pub(crate) has_joins: bool,
    /// The rule that folds constants, and the most elements that it computes.
    pub(crate) folding: Option<(usize, u64)>,
    pub(super) tables: HashMap<String, Vec<Sexp>>,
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
            rows: Vec::new(),
            rows_by_root: HashMap::new(),
            matched: HashMap::new(),
            stock_vocabulary: None,
            has_joins: false,
            folding: None,
            tables: HashMap::new(),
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

    fn deferred_vocabulary(&self) -> &Vocabulary {
        self.stock_vocabulary.as_ref().unwrap_or(&self.vocabulary)
    }

    /// Adds a row of the last rule, and says how many variants it has compiled.
    pub(super) fn add_row(&mut self, recipe: &Arc<Recipe>, number: usize) -> Result<usize> {
        let (rule, position) = (&mut self.rules[recipe.rule], self.rows.len());
        let may_wait = rule.is_builtin && self.stock_vocabulary.is_none();
        let variants = OnceLock::new();
        let mut file = |root, sketch: Option<Sketch>| {
            let filings = self.rows_by_root.entry(root).or_default();
            match filings.last_mut().filter(|last| last.row == position) {
                Some(last) => last.sketch = last.sketch.zip(sketch).map(|(a, b)| [a[0].or(b[0]), a[1].or(b[1])]),
                None => filings.push(Filing { rule: recipe.rule, row: position, root, sketch }),
            }
        };
        if let Some(roots) = may_wait.then(|| recipe.sketch(number, &self.vocabulary)).flatten() {
            roots.into_iter().for_each(|(root, sketch)| file(Some(root), Some(sketch)));
        } else {
            let compiled = recipe.compile(number, &self.vocabulary)?;
            for variant in variants.get_or_init(|| compiled) {
                file(variant.first_op(), None);
                self.has_joins |= variant.roots.len() > 1;
                for op in variant.ops().filter(|_| rule.claim != Claim::Costs) {
                    *self.matched.entry(op.name).or_default() |= op.body.is_some();
                }
            }
        }
        let count = variants.get().map_or(0, Vec::len);
        self.rows.push(Row { recipe: recipe.clone(), number, variants });
        rule.rows.end = self.rows.len();
        Ok(count)
    }

    fn compiled<'a>(&'a self, Row { recipe, number, variants }: &'a Row) -> &'a [Arc<Variant>] {
        variants.get_or_init(|| recipe.compile(*number, self.deferred_vocabulary()).expect(VALID))
    }

    /// The variants of the rule at this position.
    pub(crate) fn variants_of(&self, rule: usize) -> impl Iterator<Item = &Variant> {
        self.rows[self.rules[rule].rows.clone()].iter().flat_map(|row| self.compiled(row)).map(Arc::as_ref)
    }

    /// The rows that start from `root` or, for `None`, from a `result`, in the order of the files.
    pub(crate) fn filings(&self, root: Option<Name>) -> &[Filing] {
        self.rows_by_root.get(&root).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn variants_in(&self, filing: &Filing) -> impl Iterator<Item = &Arc<Variant>> {
        let root = filing.root;
        self.compiled(&self.rows[filing.row]).iter().filter(move |variant| variant.first_op() == root)
    }

    /// The ops that patterns name and no dialect describes, in order.
    pub(crate) fn undescribed_ops(&self) -> impl Iterator<Item = Name> {
        let named = self.matched.keys().chain(self.rows_by_root.keys().flatten()).copied();
        named.filter(|&op| self.dialects().number(op).is_none()).sorted().dedup()
    }

    /// If a pattern that rewrites or reports may name `op`, whether one may look into its region. A built-in set is
    /// taken to do both for each op in its text, as its patterns may not be compiled yet.
    pub(crate) fn may_match(&self, op: Name) -> Option<bool> {
        let mut texts = builtin_sets().iter().filter(|set| self.loaded.contains(set.name)).map(|set| set.text);
        let finder = memchr::memmem::Finder::new(op.as_str());
        if texts.any(|text| finder.find(text.as_bytes()).is_some()) {
            Some(true)
        } else {
            self.matched.get(&op).copied()
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Every variant under its root, and the expressions of every description.
    fn listed(set: &RuleSet) -> Vec<String> {
        let ops = set.dialects().ops().sorted_by_key(|def| def.name);
        let entry = |def: &OpDef| {
            let variants = set.filings(Some(def.name)).iter().flat_map(|filing| set.variants_in(filing)).collect_vec();
            format!("{variants:?} {:?}", set.signature(def, &[], Dict::default()).semantics)
        };
        ops.map(entry).collect()
    }

    #[test]
    fn what_waits_compiles_as_it_would_have_at_once() {
        let mut other_dialects = Dialects::builtin();
        other_dialects.load(&Source::new("empty.dialect", "").unwrap()).unwrap();
        let [mut deferred, mut eager] = [Dialects::builtin(), other_dialects].map(|all| RuleSet::new(&all).unwrap());
        for builtin in builtin_sets() {
            deferred.load(builtin.name).and(eager.load(builtin.name)).unwrap();
        }
        assert!(deferred.stock_vocabulary.is_none(), "two built-in fragments have one name");
        assert!(deferred.rows.iter().any(|row| row.variants.get().is_none()));
        assert!(eager.rows.iter().all(|row| row.variants.get().is_some()));
        let later = "(pattern (transposed ?x ?p) (arith.addi ?x ?p)) (define (rank ?x) 7) (table matmuls math.exp)";
        deferred.load_source(&Source::new("later.rules", later).unwrap()).unwrap();
        deferred.define_function("shape", |_| None);
        assert!(listed(&deferred) == listed(&eager));
        assert!(eager.matched.keys().all(|&op| deferred.may_match(op) == Some(true)));
        assert_eq!(deferred.undescribed_ops().collect_vec(), eager.undescribed_ops().collect_vec());
    }
}
