//! What is known about every term of a class.

use egg::Id;
use smallvec::SmallVec;

use super::index::{Marks, PARAMETER, constant_marks};
use super::language::{Label, Leaf, Node, Origin, Tie};
use super::store::{Head, Store};
use crate::dialect::{Traits, TypeExpr};
use crate::ir::{Attr, Type, TypeKind};
use crate::rule::KnownInt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Facts {
    pub ty: Type,
    pub constant: Option<Attr>,
    pub marks: Marks,
    /// Meaningful where `width` is not zero.
    pub known: KnownInt,
    /// When the last of the values that the term needs comes into scope. Moments grow in the order of the program,
    /// and the values that a term needs all dominate one place, so terms with one moment can stand at the same places.
    pub moment: u32,
    /// Equal for terms that are known to have the same shape.
    pub shape_source: u32,
    /// The width of its elements, if they are integers of a fixed width up to 64.
    pub width: u8,
    /// A bit for the level of each region whose arguments the term uses.
    pub levels: u8,
    pub may_trap: bool,
    /// Nothing in it, but those arguments, is unknown until run time.
    pub is_static: bool,
    pub is_argument: bool,
}

impl Facts {
    fn plain(ty: Type, id: Id) -> Self {
        let width = if let TypeKind::Int(width @ 1..=64, _) = ty.element().kind() { *width as u8 } else { 0 };
        Self {
            ty,
            constant: None,
            marks: 0,
            known: KnownInt::unknown(width.max(1).into()),
            moment: 0,
            shape_source: usize::from(id) as u32,
            width: if ty.element().is_unsigned() { 0 } else { width },
            levels: 0,
            may_trap: false,
            is_static: true,
            is_argument: false,
        }
    }

    /// What a head says of its nodes before their children are looked at.
    pub fn of_head(ty: Type, constant: Option<Attr>, mark: Marks) -> Self {
        let mut facts = Self { marks: mark, ..Self::plain(ty, Id::from(0)) };
        constant.inspect(|&value| facts.set_constant(value));
        facts
    }

    fn set_constant(&mut self, value: Attr) {
        self.constant = Some(value);
        self.marks |= constant_marks(value);
        if let Some(number) = value.splat_value().and_then(Attr::as_i64).filter(|_| self.width > 0) {
            self.known = KnownInt::exactly(number, self.width.into());
        }
    }

    pub fn is_made_of_constants(&self) -> bool {
        self.is_static && self.levels == 0
    }

    /// Adds what is known about an equal term, and says which of the two had something to learn that their users can
    /// learn from in turn.
    pub fn merge(&mut self, other: Self) -> egg::DidMerge {
        let before = *self;
        self.constant = self.constant.or(other.constant);
        self.marks |= other.marks;
        self.known = self.known.and(other.known);
        self.shape_source = self.shape_source.min(other.shape_source);
        self.is_static |= other.is_static;
        self.is_argument |= other.is_argument;
        self.may_trap |= other.may_trap;
        let learnt = |old: &Self| {
            (old.constant.is_some(), old.known, old.is_static) != (self.constant.is_some(), self.known, self.is_static)
        };
        egg::DidMerge(learnt(&before), learnt(&other))
    }
}

impl Store<'_> {
    /// The facts of `node`, which is to have the number `id`. Its children must be canonical.
    #[inline]
    pub fn analyse(&self, node: &Node, id: Id, fold: bool) -> Facts {
        let head = node.label.head().map(|head| self.head(head));
        let mut facts = match (node.label, head) {
            (_, Some(head)) => Facts { shape_source: usize::from(id) as u32, ..head.facts },
            (Label::Leaf(leaf), _) => return self.analyse_leaf(&self.leaves[leaf.0 as usize], id),
            (Label::Result(index), _) => match self.facts(node.children[0]).ty.kind() {
                TypeKind::Tuple(types) => Facts::plain(types[index as usize], id),
                _ => unreachable!("only an op with several results is projected"),
            },
            _ => Facts::plain(
                Type::new(TypeKind::Tuple(node.children.iter().map(|&child| self.facts(child).ty).collect())),
                id,
            ),
        };
        let operands = head.map_or(node.children.len(), |head| head.key.operands.len());
        let bound = head.and_then(|head| head.key.body.as_ref()).map_or(0, |body| 1 << body.level);
        let mut all_constant = operands > 0;
        for (position, &child) in node.children.iter().enumerate() {
            let child = self.facts(child);
            facts.moment = facts.moment.max(child.moment);
            facts.levels |= child.levels & !if position < operands { 0 } else { bound };
            facts.may_trap |= child.may_trap;
            facts.is_static &= child.is_static;
            all_constant &= child.constant.is_some();
        }
        if let Some(head) = head {
            self.analyse_op(head, node, &mut facts);
            if let Some(&[value]) = (fold && all_constant).then(|| self.fold(head, node)).flatten().as_deref() {
                facts.set_constant(value);
            }
        }
        self.integers.iter().zip(facts.constant).for_each(|(integers, constant)| integers.add(constant));
        facts
    }

    fn analyse_leaf(&self, leaf: &Leaf, id: Id) -> Facts {
        let mut facts = Facts { moment: leaf.moment, is_static: false, ..Facts::plain(leaf.ty, id) };
        match leaf.origin {
            Origin::Argument(_) => facts.is_argument = true,
            Origin::Result(_) => {}
            Origin::Parameter(level, _) => {
                (facts.levels, facts.marks, facts.is_static, facts.is_argument) = (1 << level, PARAMETER, true, true)
            }
            Origin::Captured(term, _) => {
                self.captured_constants.get(&term).into_iter().for_each(|&value| facts.set_constant(value))
            }
        }
        facts
    }

    #[inline]
    fn analyse_op(&self, head: &Head, node: &Node, facts: &mut Facts) {
        let traits = head.info.traits;
        facts.may_trap |= traits.intersects(Traits::TRAPS | Traits::CALL) || head.info.def().is_none();
        match head.key.tie {
            Tie::Place(moment, _) => (facts.moment, facts.is_static, facts.may_trap) = (moment, false, false),
            Tie::Region(level) => facts.levels |= 1 << level,
            // A scalar that an op makes from nothing comes from outside the program.
            Tie::Free if node.children.is_empty() => {
                facts.is_static = facts.ty.shaped().is_some() || traits.intersects(Traits::CONSTANT | Traits::LOAD)
            }
            Tie::Free => {}
        }
        if let (Some(transfer), [.., last]) = (head.info.transfer, &node.children[..]) {
            let (a, b) = (self.facts(node.children[node.children.len().saturating_sub(2)]), self.facts(*last));
            if facts.width > 0 && a.width > 0 && self.is_well_formed(head) {
                facts.known = transfer.apply(a.known, b.known, a.width.into(), facts.width.into());
            }
        }
        if let Some(like) = head.shape_operand {
            facts.shape_source = self.facts(node.children[like]).shape_source;
        }
    }

    /// The values of a node whose operands are all constants, if folding is on and they are certain.
    pub fn fold(&self, head: &Head, node: &Node) -> Option<SmallVec<[Attr; 1]>> {
        let is_float =
            |ty: &Type| ty.element().float_kind().is_some() || matches!(ty.element().kind(), TypeKind::Complex(_));
        if !self.folds_floats && head.key.results.iter().any(is_float) {
            return None;
        }
        let operands: SmallVec<[Attr; 3]> =
            node.children.iter().map(|&child| self.facts(child).constant).collect::<Option<_>>()?;
        self.compute(head, node.label, &operands)
    }

    /// The same for an op with these operands.
    pub fn compute(&self, head: &Head, label: Label, operands: &[Attr]) -> Option<SmallVec<[Attr; 1]>> {
        let is_plain = matches!(label, Label::Op(_)) && head.is_plain && head.key.body.is_none();
        let (_, max_elements) = self.context.folding.filter(|_| is_plain && self.is_well_formed(head))?;
        let values = crate::eval::fold(head.key.name, head.key.props, operands, &head.key.results, max_elements)?;
        values.iter().zip(&head.key.results).all(|(value, &ty)| value.ty() == Some(ty)).then_some(values)
    }
}

impl Head<'_> {
    /// The operand whose shape at run time is that of the only result, where the result's type does not say.
    pub fn find_shape_operand(&self) -> Option<usize> {
        let (def, &[result]) = (self.info.def()?, &self.key.results[..]) else { return None };
        result.dynamic_dims().next()?;
        if def.has(Traits::ELEMENTWISE) {
            return self.key.operands.iter().position(|operand| operand.shape() == result.shape());
        }
        let Some(TypeExpr::Like(group)) = def.results[0].ty.filter(|_| !def.has(Traits::CONTROL)) else { return None };
        Some(def.operand_ranges(self.key.operands.len(), self.key.props)?[group].start)
            .filter(|&at| self.key.operands.get(at) == Some(&result))
    }
}
