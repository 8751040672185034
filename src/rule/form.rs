//! What the forms of a rule file compile to.

use std::sync::Arc;

use super::notation::Lazy;
use super::recipe::Recipe;
use super::{Datum, Expr, Input};
use crate::dialect::Kind;
use crate::ir::{Attr, Dict, Name, Type};
use crate::source::{Excerpt, Severity};

/// The position of a pattern's variable among those of its [`Variant`].
pub(crate) type Slot = usize;

/// What a rule claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// `rule`: both sides are equal.
    Equal,
    /// `refine`: the right side is at least as defined as the left.
    Refines,
    /// `legalize`: the right side is required.
    Required,
    /// `erase-unused`.
    Erasable,
    /// `diagnose`.
    Notable,
    /// `cost`.
    Costs,
    /// `fold-constants`, which has no variants.
    Folds,
}

/// One form of a rule file.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub name: Name,
    pub claim: Claim,
    pub place: Excerpt,
    /// It holds for real numbers, but not for floats.
    pub fast_math: bool,
    pub is_builtin: bool,
    /// Why it is believed though it cannot be tested.
    pub trusted: Option<String>,
    /// One for each direction.
    pub(super) recipes: Lazy<Vec<Recipe>>,
}

/// A rule with one row of its `:for` table, one alternative of each `or`, and one direction.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    /// The position of its [`Rule`] in the set.
    pub rule: usize,
    /// The slots of the terms that it replaces. The first is slot 0.
    pub roots: Vec<Slot>,
    /// Each step looks at slots that earlier steps filled.
    pub steps: Vec<Step>,
    pub guards: Vec<Guard>,
    /// All that the guards depend on, if their verdict is worth remembering.
    pub guard_inputs: Option<Vec<Input>>,
    pub action: Action,
    pub slots: usize,
    /// How many ops lie on the longest path down from a root, less one. A constant counts as an op.
    pub depth: usize,
    /// The slots of the values that the left side uses and the right does not.
    pub dropped: Vec<Slot>,
    /// The right side has no fewer ops than the left.
    pub grows: bool,
    /// The right side works out a constant.
    pub computes_constant: bool,
    /// It names the function's arguments, which are in scope only at some places.
    pub uses_arguments: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Guard {
    pub expr: Expr,
    pub place: Excerpt,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// A term for each root.
    Replace(Vec<Template>),
    Erase,
    Diagnose(Severity, String),
    Cost(Expr),
}

/// One test of a pattern.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Op(Box<OpPattern>),
    /// The term is a constant, and equal to the literal if there is one.
    Constant(Slot, Option<Datum>),
    /// Two slots hold the same term, or the same list of terms.
    Same(Slot, Slot),
    /// `term` is result number `index` of the op that goes into `of`.
    Result {
        term: Slot,
        index: u32,
        of: Slot,
    },
    /// `term` is argument number `index` of the region in `body`.
    Parameter {
        term: Slot,
        body: Slot,
        index: usize,
    },
    /// `term` does not depend on the arguments of the region in `body`.
    Captured {
        term: Slot,
        body: Slot,
    },
    /// `root` is any term that uses `anchor` within `depth` ops.
    Join {
        root: Slot,
        anchor: Slot,
        depth: usize,
    },
}

/// A pattern over one op.
#[derive(Clone, Debug)]
pub(crate) struct OpPattern {
    pub term: Slot,
    pub name: Name,
    /// One list for all the operands or, for an op that records their sizes, one for each group.
    pub operands: Vec<Vec<Operand>>,
    pub attributes: Vec<(Name, AttrPattern)>,
    /// Takes the properties that `attributes` does not name.
    pub rest: Option<Slot>,
    pub body: Option<BodyPattern>,
    /// The op outlives the rewrite, so it may have attributes that the pattern does not name.
    pub kept: bool,
    /// One of its lists of operands has two splices.
    pub searches: bool,
    pub place: Excerpt,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand {
    One(Slot),
    /// Any number. One list of an op may have two, and then every way to divide its operands is a match.
    Splice(Slot),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum AttrPattern {
    Bind(Slot),
    /// This plain value, or absent.
    Is(Option<Attr>),
}

#[derive(Clone, Debug)]
pub(crate) struct BodyPattern {
    pub slot: Slot,
    /// How many arguments the region has, and where its yielded values go. `None` takes any region.
    pub shape: Option<(usize, Vec<Slot>)>,
}

/// A term to build.
#[derive(Clone, Debug)]
pub(crate) enum Template {
    /// The term, or the terms, in a slot.
    Slot(Slot),
    /// The term, or the list of terms, that an expression gives.
    Computed(Expr),
    Constant {
        value: Expr,
        ty: Option<Expr>,
    },
    Op(Box<OpTemplate>),
    Result(u32, Box<Template>),
    /// What stands for the several results of one op.
    Results(Vec<Template>),
    /// Builds a term and puts it in a slot.
    Named(Slot, Box<Template>),
    /// An argument of a region being built, counted from the outermost region.
    Parameter {
        region: usize,
        index: usize,
    },
    /// A term for each item of a list, which is the local with this number.
    Each(usize, Expr, Box<Template>),
}

#[derive(Clone, Debug)]
pub(crate) struct OpTemplate {
    pub name: Name,
    /// The op that makes constants for its operands.
    pub constant_op: Name,
    /// Grouped as in [`OpPattern::operands`].
    pub operands: Vec<Vec<Template>>,
    /// The properties that are the same at every match.
    pub props: Dict,
    /// The other attributes. Those with no kind are annotations.
    pub computed: Vec<(Name, Option<Arc<Kind>>, Expr)>,
    /// A dictionary of further properties.
    pub rest: Option<Expr>,
    /// A type, or a list of types.
    pub ty: Option<Expr>,
    pub body: Option<BodyTemplate>,
    /// The types that its operands must have, if it calls an imported function.
    pub inputs: Option<&'static [Type]>,
}

#[derive(Clone, Debug)]
pub(crate) enum BodyTemplate {
    /// The region that the pattern bound.
    Slot(Slot),
    /// How many arguments a new region has, and what it yields.
    New(usize, Vec<Template>),
}

impl Variant {
    /// The patterns over ops, outermost first.
    pub fn ops(&self) -> impl Iterator<Item = &OpPattern> {
        self.steps.iter().filter_map(|step| if let Step::Op(op) = step { Some(&**op) } else { None })
    }

    /// The op that the pattern starts from, unless it starts from a `result`.
    pub fn first_op(&self) -> Option<Name> {
        if let Step::Op(op) = &self.steps[0] { Some(op.name) } else { None }
    }

    /// The outermost op of its first root.
    pub fn root_op(&self) -> Option<Name> {
        self.ops().next().map(|op| op.name)
    }
}
