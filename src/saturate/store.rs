//! What the ids in one function's nodes stand for.

use std::cell::{Cell, OnceCell};
use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

use egg::Id;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use smallvec::SmallVec;

use super::Context;
use super::facts::Facts;
use super::guards::Verdicts;
use super::index::OpInfo;
use super::integers::Integers;
use super::language::{HeadId, Label, Leaf, LeafId, Node, OpKey, Origin, Tie};
use crate::dialect::Traits;
use crate::ir::{Attr, Dict, Name, Op, Type, TypeKind};
use crate::rule::{Global, KnownInt, World};

/// An [`OpKey`], with what follows from it. What the matcher reads comes first, to share a cache line.
#[repr(C)]
pub(super) struct Head<'a> {
    /// It has no annotations, and no properties that its description lacks.
    pub is_plain: bool,
    pub has_flags: bool,
    /// It works on elements of a dialect's type, such as quantized ones, whose arithmetic no built-in rule knows.
    pub has_foreign_elements: bool,
    is_well_formed: OnceCell<bool>,
    /// The properties that a pattern must name: all but flags and the sizes of groups.
    pub meaningful: Dict,
    pub info: &'a OpInfo,
    pub key: OpKey,
    pub label: Label,
    pub facts: Facts,
    /// Where each group of operands lies, for an op that records their sizes.
    pub groups: Vec<Range<usize>>,
    pub shape_operand: Option<usize>,
    /// Its cost, once known, if that does not depend on its operands' values.
    pub cost: Cell<Option<f64>>,
}

/// Ids are given out in the order of first use, so they are the same on every run.
pub(super) struct Store<'a> {
    pub context: &'a Context<'a>,
    heads: Vec<Head<'a>>,
    head_ids: HashTable<HeadId>,
    hasher: DefaultHashBuilder,
    constants: HashMap<(Name, Attr), Option<Label>>,
    /// The head that each op of a rule's right side turned out to have, or that it was not valid.
    pub built: HashMap<OpKey, Option<Label>>,
    pub leaves: Vec<Leaf>,
    parameters: HashMap<(u8, u32, Type), Label>,
    /// The values of the [`Origin::Captured`] terms that are constants.
    pub captured_constants: HashMap<Id, Attr>,
    /// The function's arguments, while they are in scope for every new term.
    pub arguments: Vec<Id>,
    /// For each term or, during a search, for each class.
    pub facts: Vec<Facts>,
    /// Off during a search with rules that treat floats as real numbers. Rounding contradicts those rules, and an
    /// e-graph follows a contradiction to its end: from `(1 + 1e9) - 1e9 = 0` it would prove `x + 1 = x`.
    pub folds_floats: bool,
    /// How far down the rules of the ops so far can look.
    pub depth: usize,
    pub verdicts: Verdicts,
    /// Kept only where there are rules that are not built in.
    pub integers: Option<Rc<Integers>>,
}

impl<'a> Store<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            heads: Vec::new(),
            head_ids: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            constants: HashMap::new(),
            built: HashMap::new(),
            leaves: Vec::new(),
            parameters: HashMap::new(),
            captured_constants: HashMap::new(),
            arguments: Vec::new(),
            facts: Vec::new(),
            folds_floats: true,
            integers: context.index.has_users_rules.then(Rc::default),
            verdicts: Verdicts::default(),
            depth: context.index.projections.depth,
        }
    }

    #[inline]
    pub fn head(&self, id: HeadId) -> &Head<'a> {
        &self.heads[id.0 as usize]
    }

    #[inline]
    pub fn facts(&self, id: Id) -> &Facts {
        &self.facts[usize::from(id)]
    }

    /// The rules that can start from a node with this label.
    #[inline]
    pub fn info(&self, label: Label) -> Option<&'a OpInfo> {
        match label {
            Label::Result(_) => Some(&self.context.index.projections),
            _ => label.head().map(|head| self.head(head).info),
        }
    }

    #[inline]
    pub fn is_commutative(&self, label: Label) -> bool {
        matches!(label, Label::Op(head) if self.head(head).info.traits.contains(Traits::COMMUTATIVE) && matches!(self.head(head).key.operands[..], [a, b, ..] if a == b))
    }

    /// Whether a pure op is what its description allows. Rules assume so, and would give any other a meaning.
    #[inline]
    pub fn is_well_formed(&self, head: &Head) -> bool {
        *head.is_well_formed.get_or_init(|| {
            let Some(def) = head.info.def().filter(|_| matches!(head.label, Label::Op(_))) else { return true };
            let OpKey { name, operands, results, props, .. } = &head.key;
            let is_valid = self.context.index.rules.signature(def, operands, *props).is_valid(results);
            if !is_valid {
                log::info!("no rule applies to `{name}` from {operands:?} to {results:?}: its description rejects it");
            }
            is_valid
        })
    }

    /// Puts the operands of a commutative op in the one order that the graph keeps.
    #[inline]
    pub fn normalize(&self, node: &mut Node) {
        if matches!(node.children[..], [a, b, ..] if a > b) && self.is_commutative(node.label) {
            node.children.swap(0, 1);
        }
    }

    /// A number that no op has yet, for a [`Tie::Place`].
    pub fn unused_number(&self) -> u32 {
        self.heads.len() as u32
    }

    #[inline]
    pub fn label(&mut self, key: OpKey, info: &'a OpInfo) -> Label {
        let hash = self.hasher.hash_one(&key);
        match self.head_ids.find(hash, |&id| self.head(id).key == key) {
            Some(&id) => self.head(id).label,
            None => self.add_head(hash, key, info),
        }
    }

    fn add_head(&mut self, hash: u64, key: OpKey, info: &'a OpInfo) -> Label {
        let id = HeadId(self.heads.len() as u32);
        self.depth = self.depth.max(info.depth);
        let label = match info.traits {
            _ if matches!(key.tie, Tie::Place(..)) => Label::Effect(id),
            traits if traits.contains(Traits::CONSTANT) => Label::Constant(id),
            traits if traits.contains(Traits::LOAD) => Label::Load(id),
            traits if traits.contains(Traits::CALL) => Label::Call(id),
            traits if traits.contains(Traits::DISPATCH) => Label::Dispatch(id),
            _ => Label::Op(id),
        };
        let is_declared = |(name, _): &(Name, Attr)| {
            info.def().is_some_and(|def| def.attribute(*name).is_some()) || *name == Op::SEGMENTS
        };
        let is_plain = info.def().is_some() && key.attrs.is_empty() && key.props.entries().iter().all(is_declared);
        let ty = if let [only] = key.results[..] { only } else { Type::new(TypeKind::Tuple(key.results.to_vec())) };
        let value =
            key.props.find(self.context.index.value_key).filter(|_| is_plain && matches!(label, Label::Constant(_)));
        let facts = Facts::of_head(ty, value.and_then(|value| value.as_value_of(ty)), info.mark);
        let grouped = info.def().filter(|def| def.has_segments());
        let groups =
            grouped.and_then(|def| def.operand_ranges(key.operands.len(), key.props)).unwrap_or_default().into_vec();
        let is_flag = |name: Name| {
            info.def().and_then(|def| def.attribute(name)).is_some_and(|attribute| attribute.kind.is_droppable())
        };
        let has_flags = key.props.entries().iter().any(|(name, _)| is_flag(*name));
        let meaningful = key.props.filter(|name| !(is_flag(name) || grouped.is_some() && name == Op::SEGMENTS));
        let is_foreign = |ty: &Type| ty.shaped().is_some() && ty.element().dialect().is_some();
        let mut head = Head {
            has_foreign_elements: key.operands.iter().chain(&key.results).any(is_foreign),
            key,
            info,
            label,
            facts,
            is_plain,
            has_flags,
            meaningful,
            groups,
            shape_operand: None,
            cost: Cell::new(None),
            is_well_formed: OnceCell::new(),
        };
        head.shape_operand = head.find_shape_operand();
        self.heads.push(head);
        self.head_ids.insert_unique(hash, id, |id| self.hasher.hash_one(&self.heads[id.0 as usize].key));
        label
    }

    /// The node of the constant op `name` with this value, if that op can have it.
    pub fn constant(&mut self, name: Name, value: Attr) -> Option<Node> {
        if let Some(known) = self.constants.get(&(name, value)) {
            return known.map(|label| Node::new(label, &[]));
        }
        let index = self.context.index;
        let (info, ty, props) =
            (index.op(name), value.ty()?, Dict::from_entries(&mut vec![(index.value_key, value.as_written()?)]));
        let is_usual = ty.width().is_some()
            && !ty.is_unsigned()
            && name == "arith.constant"
            && !matches!(ty.kind(), TypeKind::Int(_, crate::ir::Signedness::Signed));
        let is_valid = is_usual || info.def().is_some_and(|def| index.rules.signature(def, &[], props).is_valid(&[ty]));
        let key = OpKey {
            name,
            props,
            attrs: Dict::default(),
            operands: SmallVec::new(),
            results: [ty].into(),
            body: None,
            tie: Tie::Free,
        };
        let label = is_valid.then(|| self.label(key, info));
        self.constants.insert((name, value), label);
        label.map(|label| Node::new(label, &[]))
    }

    /// The node of the constant that an op with this label folds to.
    pub fn folded(&mut self, label: Label, value: Attr) -> Option<Node> {
        self.constant(self.head(label.head()?).info.constant_op?, value)
    }

    pub fn leaf(&mut self, leaf: Leaf) -> Node {
        self.leaves.push(leaf);
        Node::new(Label::Leaf(LeafId(self.leaves.len() as u32 - 1)), &[])
    }

    /// The argument at this position of whichever region is at this level.
    pub fn parameter(&mut self, level: u8, index: usize, ty: Type) -> Node {
        let key = (level, index as u32, ty);
        if let Some(&label) = self.parameters.get(&key) {
            return Node::new(label, &[]);
        }
        let node = self.leaf(Leaf { origin: Origin::Parameter(level, index as u32), ty, moment: 0 });
        self.parameters.insert(key, node.label);
        node
    }
}

impl World for Store<'_> {
    fn type_of(&self, term: Id) -> Type {
        self.facts(term).ty
    }

    fn constant(&self, term: Id) -> Option<Attr> {
        self.facts(term).constant
    }

    fn known_int(&self, term: Id) -> Option<KnownInt> {
        Some(self.facts(term)).filter(|facts| facts.width > 0).map(|facts| facts.known)
    }

    fn is_made_of_constants(&self, term: Id) -> bool {
        self.facts(term).is_made_of_constants() || self.facts(term).constant.is_some()
    }

    fn is_block_argument(&self, term: Id) -> bool {
        self.facts(term).is_argument
    }

    fn shape_source(&self, term: Id) -> u32 {
        self.facts(term).shape_source
    }

    fn argument(&self, index: usize) -> Option<Id> {
        self.arguments.get(index).copied()
    }

    fn global(&self, name: Name) -> Option<Global> {
        self.context.symbols.global(name)
    }
}
