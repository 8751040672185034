//! The rules of a set, filed under the ops that they start from.

use hashbrown::HashMap;

use super::known::Transfer;
use crate::dialect::{OpDef, Traits};
use crate::ir::{Attr, AttrKind, Name};
use crate::rule::{Action, Claim, Datum, Expr, OpPattern, Operand, RuleSet, Slot, Step, Variant};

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
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub variant: &'a Variant,
    /// It is tried on terms as they are made.
    pub is_direct: bool,
    pub claim: Claim,
    needs: [Marks; 3],
    needs_twins: bool,
}

impl Entry<'_> {
    #[inline]
    pub fn may_match(&self, [a, b, c]: [Marks; 3], twins: bool, commutative: bool) -> bool {
        let [x, y, z] = self.needs;
        z & !c == 0 && (twins || !self.needs_twins) && (x & !a | y & !b == 0 || commutative && x & !b | y & !a == 0)
    }
}

/// What is known about all the ops of one name. Each list is in the order of the files, unless it says otherwise.
#[derive(Default)]
pub(super) struct OpInfo<'a> {
    pub def: Option<&'a OpDef>,
    pub traits: Traits,
    pub transfer: Option<Transfer>,
    /// The op that makes constants beside it.
    pub constant_op: Option<Name>,
    pub mark: Marks,
    /// Some pattern that rewrites or reports names the op, or looks into its region.
    pub is_matched: bool,
    pub body_is_matched: bool,
    pub legalizations: Vec<Entry<'a>>,
    /// Refinements and equalities.
    pub rewrites: Vec<Entry<'a>>,
    pub refinements: Vec<Entry<'a>>,
    pub equalities: Vec<Entry<'a>>,
    /// Diagnostics and erasures.
    pub notices: Vec<Entry<'a>>,
    /// The last in the files comes first.
    pub costs: Vec<Entry<'a>>,
    /// Two ops with the same types and attributes can differ in cost.
    pub cost_looks_at_values: bool,
}

pub(super) struct Index<'a> {
    pub rules: &'a RuleSet,
    ops: HashMap<Name, OpInfo<'a>>,
    unknown: OpInfo<'a>,
    /// The rules that start from `(result N …)`.
    pub projections: OpInfo<'a>,
    pub has_legalizations: bool,
    pub has_joins: bool,
    /// Some equality treats floats as real numbers.
    pub has_reals: bool,
    /// The greatest [`Variant::depth`].
    pub depth: usize,
    /// The name of a constant's attribute.
    pub value_key: Name,
}

impl<'a> Index<'a> {
    /// An index of the costs in `rules`, and of the other variants that are `wanted`.
    pub fn new(rules: &'a RuleSet, wanted: impl Fn(usize) -> bool) -> Self {
        let info = |def: &'a OpDef| OpInfo {
            def: Some(def),
            traits: def.traits,
            transfer: Transfer::of(def.name),
            constant_op: Some(rules.dialects().constant_op(def.name)),
            ..OpInfo::default()
        };
        let mut index = Self {
            rules,
            ops: rules.dialects().ops().map(|def| (def.name, info(def))).collect(),
            unknown: OpInfo::default(),
            projections: OpInfo::default(),
            has_legalizations: false,
            has_joins: false,
            has_reals: false,
            depth: 0,
            value_key: Name::new("value"),
        };
        let mut marked = 0;
        for (number, variant) in rules.variants.iter().enumerate() {
            let rule = &rules.rules[variant.rule];
            // A constant that is worked out is rounded, so the two sides are not equal even as real numbers.
            let is_rounded = rule.claim == Claim::Equal && rule.fast_math && variant.computes_constant;
            let claim = if is_rounded { Claim::Refines } else { rule.claim };
            if claim != Claim::Costs && !wanted(number) {
                continue;
            }
            for op in variant.ops().filter(|_| claim != Claim::Costs) {
                let info = index.see(op);
                if info.mark == 0 && op.term != 0 {
                    info.mark = 1 << (FIRST_OP_BIT + marked % (Marks::BITS as usize - FIRST_OP_BIT));
                    marked += 1;
                }
            }
            index.has_reals |= rule.fast_math && claim == Claim::Equal;
            index.file(index.entry(variant, claim));
        }
        index
    }

    /// Makes every op that a rule names a node, though no rule is filed.
    pub fn see_all_ops(&mut self) {
        for op in self
            .rules
            .variants
            .iter()
            .filter(|variant| !matches!(variant.action, Action::Cost(_)))
            .flat_map(Variant::ops)
        {
            self.see(op);
        }
    }

    fn see(&mut self, op: &OpPattern) -> &mut OpInfo<'a> {
        let info = self.ops.entry(op.name).or_default();
        (info.is_matched, info.body_is_matched) = (true, info.body_is_matched || op.body.is_some());
        info
    }

    #[inline]
    pub fn op(&self, name: Name) -> &OpInfo<'a> {
        self.ops.get(&name).unwrap_or(&self.unknown)
    }

    /// The information on an op that follows no description.
    pub fn undescribed(&self, name: Name) -> &OpInfo<'a> {
        Some(self.op(name)).filter(|info| info.def.is_none()).unwrap_or(&self.unknown)
    }

    fn entry(&self, variant: &'a Variant, claim: Claim) -> Entry<'a> {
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
        let mut entry = Entry { variant, is_direct, claim, needs: [0; 3], needs_twins: false };
        for step in &variant.steps {
            let (slot, marks) = match step {
                Step::Op(op) => (op.term, self.op(op.name).mark),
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

    fn file(&mut self, entry: Entry<'a>) {
        let variant = entry.variant;
        self.depth = self.depth.max(variant.depth);
        self.has_joins |= variant.roots.len() > 1;
        self.has_legalizations |= matches!(entry.claim, Claim::Required | Claim::Notable | Claim::Erasable);
        let info = match &variant.steps[0] {
            Step::Op(op) => self.ops.entry(op.name).or_default(),
            _ => &mut self.projections,
        };
        match (&variant.action, entry.claim) {
            (Action::Cost(cost), _) => {
                let looks = |expr: &Expr| {
                    expr.any(&mut |part| matches!(part, Expr::Call(function, _) if function.looks_at_values()))
                };
                info.cost_looks_at_values |=
                    variant.steps.len() > 1 || looks(cost) || variant.guards.iter().any(|guard| looks(&guard.expr));
                info.costs.insert(0, entry);
            }
            (Action::Replace(_), Claim::Required) => info.legalizations.push(entry),
            (Action::Replace(_), _) => {
                info.rewrites.push(entry);
                if entry.is_direct { &mut info.refinements } else { &mut info.equalities }.push(entry);
            }
            _ => info.notices.push(entry),
        }
    }
}
