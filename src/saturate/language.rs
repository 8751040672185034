//! The e-graph's language. A node is a few small ids; what they stand for is in the [`Store`](super::store::Store).

use egg::{Id, Language};
use smallvec::SmallVec;

use crate::ir::{Dict, Name, Type, Value};

/// The position of a [`Head`](super::store::Head).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct HeadId(pub u32);

/// The position of a [`Leaf`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct LeafId(pub u32);

/// What a node does with its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Label {
    /// A block argument, or another value that the graph takes as given.
    Leaf(LeafId),
    Constant(HeadId),
    /// A load of a global that does not change.
    Load(HeadId),
    /// A call of a pure function.
    Call(HeadId),
    Dispatch(HeadId),
    /// Any other pure op. Its children are its operands, and then what its region yields.
    Op(HeadId),
    /// An op that keeps its place. Each has a head of its own, so no two are merged.
    Effect(HeadId),
    /// One result of its child, which has several.
    Result(u32),
    /// Its children, standing for the results of one op.
    Results,
    /// Its child, which refines the class that this node is in. Only extraction sees these.
    Refined,
}

impl Label {
    #[inline]
    pub fn head(self) -> Option<HeadId> {
        match self {
            Self::Constant(head)
            | Self::Load(head)
            | Self::Call(head)
            | Self::Dispatch(head)
            | Self::Op(head)
            | Self::Effect(head) => Some(head),
            _ => None,
        }
    }
}

pub(super) type Children = SmallVec<[Id; 4]>;

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Node {
    pub label: Label,
    pub children: Children,
}

impl Node {
    pub fn new(label: Label, children: &[Id]) -> Self {
        Self { label, children: Children::from_slice(children) }
    }
}

impl Clone for Node {
    /// Copies the children in one step, which the derived clone does not.
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.label, &self.children)
    }
}

impl Language for Node {
    /// Rules are found from a node's head, so egg's index of classes by op is not wanted.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        self.label == other.label && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

/// All that tells one op from another, but for its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub(super) struct OpKey {
    pub name: Name,
    pub props: Dict,
    pub attrs: Dict,
    pub operands: SmallVec<[Type; 3]>,
    pub results: SmallVec<[Type; 1]>,
    pub body: Option<Box<BodyKey>>,
    pub tie: Tie,
}

/// What keeps an op from being shared with its equals everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tie {
    Free,
    /// It belongs to the region at this level.
    Region(u8),
    /// It has effects. This is its moment, and a number that no other op has.
    Place(u32, u32),
}

/// The region of a pure op, but for what it yields.
///
/// Its ops are terms like any other, over [`Origin::Parameter`]s that go by level and position. So regions that
/// differ only in names are equal, and the values that they capture are simply their subterms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BodyKey {
    /// How many such regions are around this one.
    pub level: u8,
    pub parameters: Vec<Type>,
    pub terminator: Name,
}

/// How deep such regions may nest: one bit for each in a byte.
pub(super) const MAX_LEVELS: u8 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub origin: Origin,
    pub ty: Type,
    /// When the value comes into scope. See [`Facts::moment`](super::facts::Facts::moment).
    pub moment: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// An argument of a block.
    Argument(Value),
    /// A result of an op that keeps its place.
    Result(Value),
    /// An argument of a pure op's region: its level and its position.
    Parameter(u8, u32),
    /// A term from outside a region that may use no value that it did not use before.
    Captured(Id, Value),
}
