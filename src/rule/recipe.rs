//! A rule before it is compiled: its text, and the rows of its tables.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::compile::{self, Compiler, Form, Sides, Sketch, Vocabulary};
use super::{Action, Variant};
use crate::ir::Name;
use crate::source::sexp::{Arguments, Sexp};
use crate::source::{Result, Severity};

/// How many rows the tables of one rule may make together.
const MAX_ROWS: usize = 4096;

/// The variables of a rule that stand for text, with that text.
type Bindings<'a> = SmallVec<[(&'a str, &'a Sexp); 12]>;

/// What a rule does where it matches.
#[derive(Debug)]
pub(super) enum Deed {
    Replace(Sexp),
    Cost(Sexp),
    Erase,
    Diagnose(Severity, String),
}

/// One direction of a rule.
#[derive(Debug)]
pub(super) struct Recipe {
    pub rule: usize,
    pub left: Sexp,
    deed: Deed,
    guard: Option<Sexp>,
    undescribed: Vec<Sexp>,
    /// Each header with its entries. A `:let` is a table of one entry.
    tables: Vec<(Sexp, Vec<Sexp>)>,
    /// How many combinations of entries there are.
    pub rows: usize,
}

/// The variants of one row of a rule.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub recipe: Arc<Recipe>,
    pub number: usize,
    pub variants: OnceLock<Vec<Arc<Variant>>>,
}

/// Each variable in `header`, with its part of `entry`.
fn cells<'a>(header: &'a Sexp, entry: &'a Sexp) -> (&'a [Sexp], &'a [Sexp]) {
    (header.one_or_many(), if header.list().is_some() { entry.one_or_many() } else { std::slice::from_ref(entry) })
}

fn check_variable(word: &Sexp) -> Result<()> {
    word.variable().map(drop).ok_or_else(|| word.error("expected a variable"))
}

impl Recipe {
    /// `named` are the tables that `:for` may name.
    pub fn new(
        rule: usize,
        left: &Sexp,
        deed: Deed,
        arguments: &Arguments,
        named: &HashMap<String, Vec<Sexp>>,
    ) -> Result<Self> {
        let (mut tables, mut rows) = (Vec::new(), 1usize);
        for table in arguments.items("for") {
            let (header, entries) =
                table.list().and_then(<[_]>::split_first).ok_or_else(|| table.error("expected `(?variable ROW …)`"))?;
            let mut all = Vec::with_capacity(entries.len());
            for entry in entries {
                let listed = entry.word().and_then(|word| named.get(word));
                all.extend_from_slice(listed.map_or(std::slice::from_ref(entry), Vec::as_slice));
                if rows.saturating_mul(all.len()) > MAX_ROWS {
                    break;
                }
            }
            let width = header.one_or_many().len();
            if let Some(misfit) = all.iter().find(|entry| cells(header, entry).1.len() != width) {
                return Err(misfit.error(format!("expected a row of {width}")));
            }
            header.one_or_many().iter().try_for_each(check_variable)?;
            rows = rows.saturating_mul(all.len());
            if !(1..=MAX_ROWS).contains(&rows) {
                return Err(
                    table.error(format!("the tables of a rule must make from 1 up to the limit of {MAX_ROWS} rows"))
                );
            }
            tables.push((header.clone(), all));
        }
        for binding in arguments.items("let") {
            let Some([name, value]) = binding.list() else { return Err(binding.error("expected `(?name VALUE)`")) };
            check_variable(name)?;
            tables.push((name.clone(), vec![value.clone()]));
        }
        let (guard, undescribed) = (arguments.get("when").cloned(), arguments.items("undescribed").to_vec());
        Ok(Self { rule, left: left.clone(), deed, guard, undescribed, tables, rows })
    }

    /// Rows are numbered so that the last table changes fastest.
    fn bindings(&self, row: usize) -> Bindings<'_> {
        let (mut bindings, mut stride) = (Bindings::new(), self.rows);
        for (header, entries) in &self.tables {
            stride /= entries.len();
            let (names, values) = cells(header, &entries[row / stride % entries.len()]);
            bindings.extend(names.iter().map(|name| name.place.text()).zip(values));
        }
        bindings
    }

    /// The ops that a row's pattern can start from, if that can be told without compiling it.
    pub fn sketch(&self, row: usize, vocabulary: &Vocabulary) -> Option<SmallVec<[(Name, Sketch); 2]>> {
        let (bindings, mut found) = (self.bindings(row), SmallVec::new());
        let left = Form::new(&self.left, &bindings).beside(&self.left);
        Compiler::new(vocabulary, &[]).sketch(&left, &mut found).map(|()| found)
    }

    pub fn compile(&self, row: usize, vocabulary: &Vocabulary) -> Result<Vec<Arc<Variant>>> {
        let bindings = self.bindings(row);
        let left = Form::new(&self.left, &bindings);
        let sides = Sides { left, guard: self.guard.as_ref(), undescribed: &self.undescribed };
        let variants = compile::variants(vocabulary, self.rule, &sides, |compiler, roots| match &self.deed {
            Deed::Replace(right) => compiler.replacement(&sides.left.beside(right), roots),
            Deed::Cost(cost) => compiler.expr(&sides.left.beside(cost)).map(Action::Cost),
            Deed::Erase => Ok(Action::Erase),
            Deed::Diagnose(severity, message) => Ok(Action::Diagnose(*severity, message.clone())),
        })?;
        let is_cost = matches!(self.deed, Deed::Cost(_));
        match variants.iter().filter(|_| is_cost).find_map(|variant| variant.ops().nth(1)) {
            Some(inner) => {
                Err(inner.place.error("a cost belongs to one op, whose operands may only be variables or constants"))
            }
            None => Ok(variants),
        }
    }
}
