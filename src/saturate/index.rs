//! The rules of a set, filed under the ops that they start from.

use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::integers::Integers;
use super::known::Transfer;
use crate::dialect::{OpDef, Traits};
use crate::ir::{Attr, AttrKind, Name};
use crate::rule::{Action, Claim, Datum, Expr, Filing, Look, Operand, RuleSet, Slot, Step, Variant, WAITING_DEPTH};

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

/// The entries of one row of a rule. They are compiled when a node first passes a rougher test than theirs.
#[derive(Clone)]
pub(super) struct Group {
    /// What a node's children must show between them.
    needs: Marks,
    /// An integer that the pattern names.
    literal: Option<i32>,
    /// Where the entries come from, until they are there.
    filing: Filing,
    entries: OnceLock<SmallVec<[Entry; 1]>>,
}

impl From<Entry> for Group {
    fn from(entry: Entry) -> Self {
        let [a, b, c] = entry.needs;
        let literal = entry.variant.steps.iter().find_map(|step| match step {
            Step::Constant(_, Some(Datum::Int(value))) => (*value).try_into().ok(),
            _ => None,
        });
        Self { needs: a | b | c, literal, filing: Filing::default(), entries: OnceLock::from(SmallVec::from([entry])) }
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
    pub legalizations: Vec<Group>,
    /// Refinements and equalities.
    pub rewrites: Vec<Group>,
    pub refinements: Vec<Group>,
    pub equalities: Vec<Group>,
    /// Diagnostics and erasures.
    pub notices: Vec<Entry>,
    /// The last in the files comes first.
    pub costs: Vec<Entry>,
    /// Two ops with the same types and attributes can differ in cost.
    pub cost_looks_at_values: bool,
    /// Some rule has several roots.
    pub has_joins: bool,
    /// No [`Variant::depth`] is greater.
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
    pub has_users_rules: bool,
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
            has_users_rules: chosen.iter().any(|rule| !rule.is_builtin),
            has_reals: chosen.iter().any(|rule| rule.fast_math && rule.claim == Claim::Equal),
            value_key: Name::new("value"),
        };
        index.projections = index.filed(None);
        index
    }

    /// The variants that start from `root`.
    fn filed(&self, root: Option<Name>) -> OpInfo {
        let mut info = OpInfo::default();
        for (filing, sketch) in self.rules.filings(root) {
            let rule = &self.rules.rules[filing.rule as usize];
            match self.wanted {
                _ if rule.claim == Claim::Costs => self.entries(filing).for_each(|entry| info.file(entry)),
                Wanted::All if let Some([a, b]) = sketch => {
                    let needs = self.marks(a) | self.marks(b);
                    info.depth = info.depth.max(WAITING_DEPTH);
                    let group = Group { needs, literal: None, filing, entries: OnceLock::new() };
                    info.file_rewrite(group, rule.claim == Claim::Refines);
                }
                Wanted::All => self.entries(filing).for_each(|entry| info.file(entry)),
                Wanted::Only(only) if only.rule == filing.rule as usize => self
                    .entries(filing)
                    .filter(|entry| std::ptr::eq(only, &*entry.variant))
                    .for_each(|entry| info.file(entry)),
                _ => {}
            }
        }
        info.costs.reverse();
        info
    }

    fn entries(&self, filing: Filing) -> impl Iterator<Item = Entry> {
        self.rules.variants_in(filing).map(|variant| self.entry(variant))
    }

    /// The entries in `groups` that may match at a node whose children show these marks between them, in a function
    /// with these integers.
    #[inline]
    pub fn opened<'g>(
        &'g self,
        groups: &'g [Group],
        marks: Marks,
        integers: Option<Rc<Integers>>,
    ) -> impl Iterator<Item = &'g Entry> {
        let may_match = move |group: &&Group| {
            group.needs & !marks == 0
                && integers.as_ref().zip(group.literal).is_none_or(|(all, literal)| all.may_hold(literal))
        };
        groups.iter().filter(may_match).flat_map(|Group { filing, entries, .. }| {
            entries.get_or_init(|| self.entries(*filing).collect()).as_slice()
        })
    }

    fn marks(&self, look: Look<impl Into<Name>>) -> Marks {
        match look {
            Look::Anything => 0,
            Look::Op(name) => self.ops.get(&name.into()).map_or(0, |(mark, _)| *mark),
            Look::Constant(Some(0)) => CONSTANT | ZERO,
            Look::Constant(Some(1)) => CONSTANT | ONE,
            Look::Constant(Some(-1)) => CONSTANT | ALL_ONES,
            Look::Constant(_) => CONSTANT,
        }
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

    fn entry(&self, variant: &Arc<Variant>) -> Entry {
        let rule = &self.rules.rules[variant.rule];
        // A constant that is worked out is rounded, so the two sides are not equal even as real numbers.
        let is_rounded = rule.claim == Claim::Equal && rule.fast_math && variant.computes_constant;
        let claim = if is_rounded { Claim::Refines } else { rule.claim };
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
                Step::Op(op) => (op.term, self.marks(Look::Op(op.name))),
                Step::Constant(slot, Some(Datum::Int(value))) => {
                    (*slot, self.marks(Look::<Name>::Constant((*value).try_into().ok())))
                }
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

    fn file_rewrite(&mut self, group: Group, is_direct: bool) {
        self.rewrites.push(group.clone());
        if is_direct { &mut self.refinements } else { &mut self.equalities }.push(group);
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
            (Action::Replace(_), Claim::Required) => self.legalizations.push(entry.into()),
            (Action::Replace(_), _) => {
                self.has_joins |= variant.roots.len() > 1;
                let is_direct = entry.is_direct;
                self.file_rewrite(entry.into(), is_direct);
            }
            _ => self.notices.push(entry),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::Dialects;
    use crate::rule::builtin_sets;

    #[test]
    fn a_row_that_waits_is_filed_as_its_entries_would_be() {
        let mut rules = RuleSet::new(&Dialects::builtin()).unwrap();
        builtin_sets().iter().for_each(|set| rules.load(set.name).unwrap());
        let (index, mut filtered) = (Index::new(&rules, Wanted::All), 0);
        for info in index.ops.keys().map(|&name| index.op(name)) {
            for (groups, is_direct) in [(&info.refinements, true), (&info.equalities, false)] {
                for group in groups {
                    filtered += usize::from(group.needs != 0 && group.entries.get().is_none());
                    for entry in index.opened(std::slice::from_ref(group), Marks::MAX, None) {
                        let name = rules.rules[entry.variant.rule].name;
                        assert_eq!(group.needs & !Group::from(entry.clone()).needs, 0, "{name}");
                        assert!(entry.variant.depth <= info.depth && entry.is_direct == is_direct, "{name}");
                    }
                }
            }
        }
        assert!(filtered > 200);
    }
}
