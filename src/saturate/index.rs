//! The rules of a set, filed under the ops that they start from.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::known::Transfer;
use crate::dialect::{OpDef, Traits};
use crate::ir::{Attr, AttrKind, Name};
use crate::rule::{Action, Claim, Datum, Expr, Operand, RuleSet, Slot, Step, Variant};

/// A summary of what a class holds, one bit for each kind of node, which rules out most patterns in one step.
/// Ops may share a bit.
pub(super) type Marks = u64;

const CONSTANT: Marks = 1;
const ZERO: Marks = 1 << 1;
const ONE: Marks = 1 << 2;
const ALL_ONES: Marks = 1 << 3;
pub(super) const PARAMETER: Marks = 1 << 4;
const FIRST_OP_BIT: usize = 5;

/// The marks of a class that is this constant.
pub(super) fn constant_marks(value: Attr) -> Marks {
    let mark = |holds: bool, mark: Marks| if holds { mark } else { 0 };
    CONSTANT
        | match value.splat_value().map(Attr::kind) {
            Some(&AttrKind::Int(value, ty)) if ty != crate::ir::Type::index() && !ty.is_unsigned() => {
                mark(value == 0, ZERO)
                    | mark(value == 1 || value == -1 && ty.width() == Some(1), ONE)
                    | mark(value == -1, ALL_ONES)
            }
            Some(_) => ZERO | ONE | ALL_ONES,
            None => 0,
        }
}

/// A variant, with what a node's first two children and its last must show for it to match.
#[derive(Clone)]
pub(super) struct Entry {
    pub variant: Arc<Variant>,
    /// It is tried on terms as they are made.
    pub is_direct: bool,
    pub claim: Claim,
    needs: [Marks; 3],
    needs_twins: bool,
}

impl Entry {
    #[inline]
    pub fn may_match(&self, [a, b, c]: [Marks; 3], twins: bool, commutative: bool) -> bool {
        let [x, y, z] = self.needs;
        z & !c == 0 && (twins || !self.needs_twins) && (x & !a | y & !b == 0 || commutative && x & !b | y & !a == 0)
    }
}

/// What is known about all the ops of one name. Each list is in the order of the files, unless it says otherwise.
#[derive(Default)]
pub(super) struct OpInfo {
    def: Option<OpDef>,
    pub traits: Traits,
    pub transfer: Option<Transfer>,
    /// The op that makes constants beside it.
    pub constant_op: Option<Name>,
    pub mark: Marks,
    /// Some pattern that rewrites or reports may name the op, or look into its region.
    pub is_matched: bool,
    pub body_is_matched: bool,
    pub legalizations: Vec<Entry>,
    /// Refinements and equalities.
    pub rewrites: Vec<Entry>,
    pub refinements: Vec<Entry>,
    pub equalities: Vec<Entry>,
    /// Diagnostics and erasures.
    pub notices: Vec<Entry>,
    /// The last in the files comes first.
    pub costs: Vec<Entry>,
    /// Two ops with the same types and attributes can differ in cost.
    pub cost_looks_at_values: bool,
    /// The greatest [`Variant::depth`].
    pub depth: usize,
}

/// Which variants an index has, beside the costs.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    All,
    Only(&'a Variant),
    None,
}

/// The rules under an op are filed when it is first met.
pub(super) struct Index<'a> {
    pub rules: &'a RuleSet,
    wanted: Wanted<'a>,
    ops: HashMap<Name, (Marks, OnceLock<Box<OpInfo>>)>,
    unknown: OpInfo,
    /// The rules that start from `(result N …)`.
    pub projections: OpInfo,
    pub has_legalizations: bool,
    /// Some equality treats floats as real numbers.
    pub has_reals: bool,
    /// The name of a constant's attribute.
    pub value_key: Name,
}

impl<'a> Index<'a> {
    pub fn new(rules: &'a RuleSet, wanted: Wanted<'a>) -> Self {
        let (dialects, bits) = (rules.dialects(), Marks::BITS as usize - FIRST_OP_BIT);
        let ops = dialects.numbered().chain(rules.undescribed_ops().zip(dialects.numbered().len()..));
        let chosen = match wanted {
            Wanted::All => &rules.rules[..],
            Wanted::Only(variant) => &rules.rules[variant.rule..=variant.rule],
            Wanted::None => &[],
        };
        let is_obligation = |claim| matches!(claim, Claim::Required | Claim::Notable | Claim::Erasable);
        let mut index = Self {
            rules,
            wanted,
            ops: ops.map(|(name, number)| (name, (1 << (FIRST_OP_BIT + number % bits), OnceLock::new()))).collect(),
            unknown: OpInfo::default(),
            projections: OpInfo::default(),
            has_legalizations: chosen.iter().any(|rule| is_obligation(rule.claim)),
            has_reals: chosen.iter().any(|rule| rule.fast_math && rule.claim == Claim::Equal),
            value_key: Name::new("value"),
        };
        index.projections = index.filed(None);
        index
    }

    /// The variants that start from `root`.
    fn filed(&self, root: Option<Name>) -> OpInfo {
        let mut info = OpInfo::default();
        for variant in self.rules.variants_from(root) {
            let rule = &self.rules.rules[variant.rule];
            // A constant that is worked out is rounded, so the two sides are not equal even as real numbers.
            let is_rounded = rule.claim == Claim::Equal && rule.fast_math && variant.computes_constant;
            let is_wanted = match self.wanted {
                Wanted::All => true,
                Wanted::Only(only) => std::ptr::eq(only, &**variant),
                Wanted::None => false,
            };
            if is_wanted || rule.claim == Claim::Costs {
                info.file(self.entry(variant, if is_rounded { Claim::Refines } else { rule.claim }));
            }
        }
        info.costs.reverse();
        info
    }

    #[cold]
    fn first_met(&self, name: Name, mark: Marks) -> Box<OpInfo> {
        let (def, matched) = (self.rules.dialects().get(name), self.rules.may_match(name));
        Box::new(OpInfo {
            def: def.cloned(),
            traits: def.map(|def| def.traits).unwrap_or_default(),
            transfer: def.and_then(|_| Transfer::of(name)),
            constant_op: def.map(|_| self.rules.dialects().constant_op(name)),
            mark,
            is_matched: matched.is_some(),
            body_is_matched: matched == Some(true),
            ..self.filed(Some(name))
        })
    }

    #[inline]
    pub fn op(&self, name: Name) -> &OpInfo {
        self.ops.get(&name).map_or(&self.unknown, |(mark, info)| info.get_or_init(|| self.first_met(name, *mark)))
    }

    /// The information on an op that follows no description.
    pub fn undescribed(&self, name: Name) -> &OpInfo {
        Some(self.op(name)).filter(|info| info.def().is_none()).unwrap_or(&self.unknown)
    }

    fn entry(&self, variant: &Arc<Variant>, claim: Claim) -> Entry {
        let first_two: Vec<Slot> = match &variant.steps[0] {
            Step::Op(op) => op.operands[0]
                .iter()
                .map_while(|operand| if let Operand::One(slot) = operand { Some(*slot) } else { None })
                .take(2)
                .collect(),
            Step::Result { of, .. } => vec![*of],
            _ => Vec::new(),
        };
        let last =
            variant.ops().next().filter(|op| op.term == 0).and_then(|op| op.body.as_ref()?.shape.as_ref()?.1.last());
        let is_direct = variant.roots.len() == 1 && (claim == Claim::Refines || variant.uses_arguments);
        let mut entry = Entry { variant: variant.clone(), is_direct, claim, needs: [0; 3], needs_twins: false };
        for step in &variant.steps {
            let (slot, marks) = match step {
                Step::Op(op) => (op.term, self.ops.get(&op.name).map_or(0, |(mark, _)| *mark)),
                Step::Constant(slot, Some(Datum::Int(0))) => (*slot, ZERO),
                Step::Constant(slot, Some(Datum::Int(1))) => (*slot, ONE),
                Step::Constant(slot, Some(Datum::Int(-1))) => (*slot, ALL_ONES),
                Step::Constant(slot, _) => (*slot, CONSTANT),
                Step::Parameter { term, .. } => (*term, PARAMETER),
                Step::Same(a, b) => {
                    entry.needs_twins |= first_two == [*a, *b];
                    continue;
                }
                _ => continue,
            };
            first_two.iter().position(|&operand| operand == slot).inspect(|&position| entry.needs[position] |= marks);
            entry.needs[2] |= if last == Some(&slot) { marks } else { 0 };
        }
        entry
    }
}

impl OpInfo {
    #[inline]
    pub fn def(&self) -> Option<&OpDef> {
        self.def.as_ref()
    }

    fn file(&mut self, entry: Entry) {
        let variant = entry.variant.clone();
        self.depth = self.depth.max(variant.depth);
        match (&variant.action, entry.claim) {
            (Action::Cost(cost), _) => {
                let looks = |expr: &Expr| {
                    expr.any(&mut |part| matches!(part, Expr::Call(function, _) if function.looks_at_values()))
                };
                self.cost_looks_at_values |=
                    variant.steps.len() > 1 || looks(cost) || variant.guards.iter().any(|guard| looks(&guard.expr));
                self.costs.push(entry);
            }
            (Action::Replace(_), Claim::Required) => self.legalizations.push(entry),
            (Action::Replace(_), _) => {
                self.rewrites.push(entry.clone());
                if entry.is_direct { &mut self.refinements } else { &mut self.equalities }.push(entry);
            }
            _ => self.notices.push(entry),
        }
    }
}
