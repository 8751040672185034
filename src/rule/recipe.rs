//! One direction of a rule: its text, and the variants of each of its rows once they are compiled.

use std::sync::{Arc, OnceLock};

use super::compile::{self, Sides, Vocabulary};
use super::notation::{Form, Rows};
use super::{Action, Variant};
use crate::source::sexp::{Arguments, Sexp};
use crate::source::{Result, Severity};

/// What a rule does where it matches.
#[derive(Clone, Debug)]
pub(super) enum Deed {
    Replace(Sexp),
    Cost(Sexp),
    Erase,
    Diagnose(Severity, String),
}

#[derive(Clone, Debug)]
pub(super) struct Recipe {
    rule: usize,
    left: Sexp,
    deed: Deed,
    guard: Option<Sexp>,
    undescribed: Vec<Sexp>,
    pub rows: Rows,
    compiled: Vec<OnceLock<Vec<Arc<Variant>>>>,
}

impl Recipe {
    pub fn new(rule: usize, left: &Sexp, deed: Deed, arguments: &Arguments, vocabulary: &Vocabulary) -> Result<Self> {
        let rows = vocabulary.definitions.rows(arguments)?;
        let (guard, undescribed) = (arguments.get("when").cloned(), arguments.items("undescribed").to_vec());
        Ok(Self {
            rule,
            left: left.clone(),
            deed,
            guard,
            undescribed,
            compiled: vec![OnceLock::new(); rows.count],
            rows,
        })
    }

    /// The variants of a row, which are compiled the first time.
    pub fn variants(&self, row: usize, vocabulary: &Vocabulary) -> Result<&[Arc<Variant>]> {
        match self.compiled[row].get() {
            Some(variants) => Ok(variants),
            None => self.compile(row, vocabulary).map(|variants| &self.compiled[row].get_or_init(|| variants)[..]),
        }
    }

    fn compile(&self, row: usize, vocabulary: &Vocabulary) -> Result<Vec<Arc<Variant>>> {
        let bindings = self.rows.bindings(row);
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
