//! Finding the variants of a rule, or those that start from an op. Built-in ones are compiled as they are asked for.

use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::catalog;
use super::notation::Look;
use super::recipe::{Deed, Recipe};
use super::set::VALID;
use super::{Claim, Rule, RuleSet, Variant};
use crate::ir::Name;
use crate::source::Result;
use crate::source::sexp::{Arguments, Sexp};

/// How many variants the rows and the `or`s of one rule may make together.
const MAX_VARIANTS: usize = 1 << 14;

/// No row that waits to be compiled has a greater [`Variant::depth`].
pub(crate) const WAITING_DEPTH: usize = 4;

/// A row of a rule, under an op that its pattern can start from. The rows of a second direction follow the first's.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Filing {
    pub rule: u32,
    row: u32,
    root: Option<Name>,
}

#[derive(Clone, Default)]
pub(crate) struct Shelves {
    /// The rule that each form of the catalog became, if it was left unread.
    pub(super) waiting: HashMap<usize, u32>,
    /// The other rules' rows that can start from each op, or from a `result`.
    by_root: HashMap<Option<Name>, Vec<Filing>>,
    /// The ops that their patterns name, less those of costs, and whether one looks into the op's region.
    matched: HashMap<Name, bool>,
    /// Some pattern has several roots.
    pub has_joins: bool,
}

/// What a row that waits to be compiled asks of the first two operands of its root.
type Sketch = [Look<&'static str>; 2];

impl RuleSet {
    /// Compiles and files one direction of a rule.
    pub(super) fn add_variants(&mut self, rule: usize, left: &Sexp, deed: Deed, arguments: &Arguments) -> Result<()> {
        let (recipe, mut count) = (Recipe::new(rule, left, deed, arguments, &self.vocabulary)?, 0);
        for row in 0..recipe.rows.count {
            count += recipe.variants(row, &self.vocabulary)?.len();
            if count > MAX_VARIANTS {
                let message = format!("its rows and `or`s make more than the limit of {MAX_VARIANTS} variants");
                return Err(left.error(message));
            }
        }
        let (Rule { claim, recipes, .. }, shelves) = (&mut self.rules[rule], &mut self.shelves);
        let recipes = recipes.get_mut().expect("a rule that is being compiled has been read");
        let first_row = recipes.len() * recipe.rows.count;
        for row in 0..recipe.rows.count {
            let (variants, row) = (recipe.variants(row, &self.vocabulary)?, (first_row + row) as u32);
            for root in variants.iter().map(|variant| variant.first_op()).unique() {
                shelves.by_root.entry(root).or_default().push(Filing { rule: rule as u32, row, root });
            }
            shelves.has_joins |= variants.iter().any(|variant| variant.roots.len() > 1);
            for op in variants.iter().flat_map(|variant| variant.ops()).filter(|_| *claim != Claim::Costs) {
                *shelves.matched.entry(op.name).or_default() |= op.body.is_some();
            }
        }
        recipes.push(recipe);
        Ok(())
    }

    fn recipes(&self, number: usize) -> &[Recipe] {
        let rule = &self.rules[number];
        rule.recipes.get(|form, items| {
            let is_cost = rule.claim == Claim::Costs;
            let arguments = Arguments::split(&items[usize::from(!is_cost)..])?;
            let [left, right] = arguments.exactly(form, "LEFT RIGHT")?;
            let deed = if is_cost { Deed::Cost(right.clone()) } else { Deed::Replace(right.clone()) };
            Ok(vec![Recipe::new(number, left, deed, &arguments, self.deferred_vocabulary())?])
        })
    }

    fn compiled<'a>(&'a self, recipe: &'a Recipe, row: usize) -> &'a [Arc<Variant>] {
        recipe.variants(row, self.deferred_vocabulary()).expect(VALID)
    }

    /// The variants of the rule at this position.
    pub(crate) fn variants_of(&self, rule: usize) -> impl Iterator<Item = &Variant> {
        let rows = self.recipes(rule).iter().flat_map(|recipe| (0..recipe.rows.count).map(move |row| (recipe, row)));
        rows.flat_map(|(recipe, row)| self.compiled(recipe, row)).map(Arc::as_ref)
    }

    /// The rows that start from `root` or, for `None`, from a `result`, in the order of the files.
    pub(crate) fn filings(&self, root: Option<Name>) -> Vec<(Filing, Option<Sketch>)> {
        let compiled = self.shelves.by_root.get(&root).into_iter().flatten().map(|&filing| (filing, None));
        let waiting = root.into_iter().flat_map(|op| catalog::rows(op.as_str())).filter_map(|(form, row, sketch)| {
            Some((Filing { rule: *self.shelves.waiting.get(&form)?, row, root }, Some(sketch)))
        });
        compiled.chain(waiting).sorted_by_key(|(filing, _)| filing.rule).collect()
    }

    pub(crate) fn variants_in(&self, Filing { rule, row, root }: Filing) -> impl Iterator<Item = &Arc<Variant>> {
        let recipes = self.recipes(rule as usize);
        let (row, rows) = (row as usize, recipes[0].rows.count);
        self.compiled(&recipes[row / rows], row % rows).iter().filter(move |variant| variant.first_op() == root)
    }

    /// The ops that patterns name and no dialect describes, in order.
    pub(crate) fn undescribed_ops(&self) -> impl Iterator<Item = Name> {
        let named = self.shelves.matched.keys().chain(self.shelves.by_root.keys().flatten()).copied();
        named.filter(|&op| self.dialects().number(op).is_none()).sorted().dedup()
    }

    /// If a pattern that rewrites or reports may name `op`, whether one may look into its region. A built-in set is
    /// taken to do both for each op in its text, as its patterns may not be compiled yet.
    pub(crate) fn may_match(&self, op: Name) -> Option<bool> {
        let is_named = catalog::sets_naming(&op).any(|set| self.loaded.contains(set));
        if is_named { Some(true) } else { self.shelves.matched.get(&op).copied() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::{Dialects, OpDef};
    use crate::ir::Dict;
    use crate::rule::builtin_sets;
    use crate::source::Source;

    /// Every variant under its root, and the expressions of every description.
    fn listed(set: &RuleSet) -> Vec<String> {
        let ops = set.dialects().ops().sorted_by_key(|def| def.name);
        let entry = |def: &OpDef| {
            let variants =
                set.filings(Some(def.name)).into_iter().flat_map(|(filing, _)| set.variants_in(filing)).collect_vec();
            format!("{variants:?} {:?}", set.signature(def, &[], Dict::default()).semantics)
        };
        ops.map(entry).collect()
    }

    #[test]
    fn what_waits_compiles_as_it_would_have_at_once() {
        let mut other_dialects = Dialects::builtin();
        other_dialects.load(&Source::new("empty.dialect", "").unwrap()).unwrap();
        for builtin in builtin_sets() {
            RuleSet::new(&other_dialects).and_then(|mut alone| alone.load(builtin.name)).unwrap();
        }
        let [mut deferred, mut eager] = [Dialects::builtin(), other_dialects].map(|all| RuleSet::new(&all).unwrap());
        for builtin in builtin_sets() {
            deferred.load(builtin.name).and(eager.load(builtin.name)).unwrap();
        }
        assert!(deferred.shelves.waiting.len() > 150 && eager.shelves.waiting.is_empty());
        let heading = |rule: &Rule| (rule.name, rule.claim, rule.place.clone(), rule.fast_math, rule.trusted.clone());
        assert!(deferred.rules.iter().map(heading).eq(eager.rules.iter().map(heading)));
        let later = "(pattern (transposed ?x ?p) (arith.addi ?x ?p)) (define (rank ?x) 7) (table lattice-ops math.exp)";
        deferred.load_source(&Source::new("later.rules", later).unwrap()).unwrap();
        deferred.define_function("shape", |_| None);
        assert!(listed(&deferred) == listed(&eager));
        assert!(eager.shelves.matched.keys().all(|&op| deferred.may_match(op) == Some(true)));
        assert_eq!(deferred.undescribed_ops().collect_vec(), eager.undescribed_ops().collect_vec());
    }
}
