//! The expressions in an op's description: its result type, what makes it valid, and its cost.

use smallvec::SmallVec;

use super::compile::{Compiler, Vocabulary};
use super::notation::Form;
use super::{Datum, Expr, Scope};
use crate::dialect::{Arity, Group, OpDef};
use crate::ir::{Dict, Type};
use crate::source::Result;
use crate::source::sexp::Sexp;

/// Their locals are the op's operands, attributes and results, in that order. Values stand as their types.
#[derive(Clone, Debug)]
pub(crate) struct Semantics {
    result_type: Option<Expr>,
    requires: Option<Expr>,
    cost: Option<Expr>,
}

impl Semantics {
    pub(super) fn compile(def: &OpDef, vocabulary: &Vocabulary) -> Result<Self> {
        let attributes = def.attributes.iter().map(|attribute| attribute.name);
        let names = def
            .operands
            .iter()
            .map(|group| group.name)
            .chain(attributes)
            .chain(def.results.iter().map(|group| group.name));
        let names: Vec<_> = names.map(|name| format!("?{name}")).collect();
        let compile = |sexp: &Option<Sexp>| {
            let mut compiler = Compiler::new(vocabulary, &[]);
            names.iter().for_each(|name| _ = compiler.declare_local((name, 0)));
            sexp.as_ref().map(|sexp| compiler.expr(&Form::new(sexp, &[]))).transpose()
        };
        Ok(Self {
            result_type: compile(&def.result_type)?,
            requires: compile(&def.requires)?,
            cost: compile(&def.cost)?,
        })
    }
}

/// An op that may be made, with all that its description asks about.
#[derive(Clone, Copy)]
pub(crate) struct Signature<'a> {
    pub def: &'a OpDef,
    pub semantics: Option<&'a Semantics>,
    pub operands: &'a [Type],
    pub props: Dict,
}

impl Signature<'_> {
    fn scope(&self, results: Option<&[Type]>) -> Option<Scope<'static>> {
        let group = |group: &Group, types: &[Type]| match group.arity {
            Arity::Variadic => types.iter().map(|&ty| Datum::Type(ty)).collect(),
            _ => types.first().map_or(Datum::Absent, |&ty| Datum::Type(ty)),
        };
        let (def, mut scope) = (self.def, Scope::new(None, &[], &[]));
        let ranges = def.operand_ranges(self.operands.len(), self.props)?;
        scope
            .locals
            .extend(def.operands.iter().zip(ranges).map(|(operand, range)| group(operand, &self.operands[range])));
        let plain = def.attributes.iter().map(|attribute| self.props.find(attribute.name).or(attribute.implied()));
        scope.locals.extend(plain.map(|plain| plain.map_or(Datum::Absent, Datum::of_attribute)));
        if let Some(results) = results {
            scope.locals.extend(
                def.results
                    .iter()
                    .zip(def.result_ranges(results.len())?)
                    .map(|(result, range)| group(result, &results[range])),
            );
        }
        Some(scope)
    }

    /// Whether the description has a way to work out the results, so that none means that the op is not valid.
    pub fn computes_results(&self) -> bool {
        self.def.result_type.is_some()
    }

    /// The result types, if the operands and properties settle them.
    pub fn infer_results(&self) -> Option<SmallVec<[Type; 1]>> {
        match self.semantics.and_then(|semantics| semantics.result_type.as_ref()) {
            Some(expr) => self.scope(None)?.evaluate(expr)?.as_types(),
            None => self.def.infer_results(self.operands, self.props),
        }
    }

    /// Whether the op is valid with these results, as far as its description tells. Where it computes a result's
    /// shape, the elements may still be of another type.
    pub fn is_valid(&self, results: &[Type]) -> bool {
        let requires = self.semantics.and_then(|semantics| semantics.requires.as_ref());
        let has_inferred_shape = || {
            self.infer_results()
                .is_some_and(|inferred| inferred.iter().zip(results).all(|(a, b)| a.shape() == b.shape()))
        };
        self.def.accepts(self.operands, results, self.props)
            && (!self.computes_results() || has_inferred_shape())
            && requires.is_none_or(|requires| self.scope(Some(results)).is_some_and(|mut scope| scope.holds(requires)))
    }

    /// The cost that the description gives, where each `?` is taken for `assumed_size`.
    pub fn cost(&self, results: &[Type], assumed_size: i64) -> Option<f64> {
        let (expr, mut scope) = (self.semantics?.cost.as_ref()?, self.scope(Some(results))?);
        scope.assumed_size = Some(assumed_size);
        scope.evaluate(expr)?.as_real()
    }
}

impl Datum {
    /// One type, or a list of them.
    pub(crate) fn as_types(&self) -> Option<SmallVec<[Type; 1]>> {
        self.as_list().unwrap_or(std::slice::from_ref(self)).iter().map(Self::as_type).collect()
    }
}
