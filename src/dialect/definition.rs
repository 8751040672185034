//! The description of one op.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::carrier::Carrier;
use super::{AttrDef, Element, TypeClass, TypeExpr};
use crate::ir::{Attr, Container, Dict, Name, Op, Type};
use crate::source::sexp::Sexp;

bitflags::bitflags! {
    /// What an op promises. Files write these in lower case, with hyphens.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u32 {
        /// No effects but those of the ops in its regions.
        const PURE = 1;
        /// Pure if all its shaped operands are tensors or vectors.
        const PURE_ON_TENSORS = 1 << 1;
        /// Observes state and changes none: never shared, but removed when unused.
        const READS = 1 << 2;
        /// Undefined for some operands.
        const TRAPS = 1 << 3;
        /// Its first two operands may be swapped.
        const COMMUTATIVE = 1 << 4;
        /// Each element of the result comes from the operands' elements at the same place.
        const ELEMENTWISE = 1 << 5;
        /// Its result is its `value`.
        const CONSTANT = 1 << 6;
        const TERMINATOR = 1 << 7;
        /// Its regions cannot use values from outside.
        const ISOLATED = 1 << 8;
        /// Its regions run or not as a program does, rather than being a formula that it applies.
        const CONTROL = 1 << 9;
        /// Its regions may run many times.
        const LOOP = 1 << 10;
        /// It may run for ever.
        const DIVERGES = 1 << 11;
        /// Its value depends on the op around it, which it may not leave.
        const LOCAL = 1 << 12;
        /// Its regions are implied, or are data, and must stay as they are.
        const VERBATIM = 1 << 13;
        const FUNCTION = 1 << 14;
        const INITIALIZER = 1 << 15;
        const SYMBOL_TABLE = 1 << 16;
        /// Calls its `callee`.
        const CALL = 1 << 17;
        const GLOBAL = 1 << 18;
        /// Loads its `global`.
        const LOAD = 1 << 19;
        const DISPATCH = 1 << 20;
        /// Its variadic groups of operands are all of one size.
        const EQUAL_GROUPS = 1 << 21;
    }
}

/// How many values a [`Group`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arity {
    One,
    Optional,
    Variadic,
}

impl Arity {
    pub fn allows(self, count: usize) -> bool {
        match self {
            Self::One => count == 1,
            Self::Optional => count <= 1,
            Self::Variadic => true,
        }
    }
}

/// A named run of operands or results.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub name: Name,
    pub arity: Arity,
    pub ty: Option<TypeExpr>,
}

/// What a region takes for each of its op's operands.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Parameters {
    /// An element.
    Elements,
    /// An element in a tensor of rank 0.
    ElementTensors,
}

pub(crate) type Ranges = SmallVec<[Range<usize>; 4]>;

/// The description of an op. Its parts are shared between the ops of one form in a file.
#[derive(Clone, Debug)]
pub(crate) struct OpDef {
    pub name: Name,
    pub operands: Arc<[Group]>,
    pub results: Arc<[Group]>,
    pub attributes: Arc<[AttrDef]>,
    pub regions: Arc<[Group]>,
    pub successors: Arc<[Group]>,
    pub traits: Traits,
    /// What each type variable may stand for.
    pub type_classes: Arc<[TypeClass]>,
    pub syntax: Option<Arc<[Element]>>,
    /// The dialect of the ops in its regions that are written without one.
    pub default_dialect: Option<Name>,
    /// The terminator that its custom form may leave out.
    pub implied_terminator: Option<Name>,
    /// The op that ends a region that a rule builds, and how that region's arguments follow from the operands.
    pub terminator: Option<Name>,
    pub parameters: Option<Parameters>,
    /// The op that it is written as, and the value of that op's key.
    pub carrier: Option<(Carrier, Attr)>,
    /// Expressions and terms in the rule language, over the op's operands and attributes.
    pub result_type: Option<Sexp>,
    pub requires: Option<Sexp>,
    pub cost: Option<Sexp>,
    pub means: Option<Sexp>,
}

impl OpDef {
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub fn attribute(&self, name: Name) -> Option<&AttrDef> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// Whether the op needs [`Op::SEGMENTS`] to tell its groups of operands apart.
    pub fn has_segments(&self) -> bool {
        !self.has(Traits::EQUAL_GROUPS) && self.operands.iter().filter(|group| group.arity != Arity::One).count() > 1
    }

    /// Where each group lies among `count` operands. `None` if they do not fit.
    pub fn operand_ranges(&self, count: usize, props: Dict) -> Option<Ranges> {
        if !self.has_segments() {
            return even_ranges(&self.operands, count);
        }
        let sizes = props.get(Op::SEGMENTS)?.as_array().filter(|sizes| sizes.len() == self.operands.len())?;
        ranges(&self.operands, sizes.iter().map(|size| size.as_i64()?.try_into().ok()), count)
    }

    /// The types of the arguments of the op's region, if its description says.
    pub fn body_parameters(&self, operands: &[Type]) -> Option<Vec<Type>> {
        let parameter = match self.parameters? {
            Parameters::Elements => |ty: &Type| ty.element(),
            Parameters::ElementTensors => |ty: &Type| Type::tensor(&[], ty.element()),
        };
        Some(operands.iter().map(parameter).collect())
    }

    pub fn result_ranges(&self, count: usize) -> Option<Ranges> {
        even_ranges(&self.results, count)
    }

    pub fn region_ranges(&self, count: usize) -> Option<Ranges> {
        even_ranges(&self.regions, count)
    }

    pub fn successor_ranges(&self, count: usize) -> Option<Ranges> {
        even_ranges(&self.successors, count)
    }
}

/// Whether an op can write through a value of this type.
pub(crate) fn is_buffer(ty: Type) -> bool {
    ty.is_unknown() || ty.shaped().is_some_and(|shaped| shaped.container == Container::MemRef)
}

/// Shares `count` items among `groups`, evenly between those that are not single.
fn even_ranges(groups: &[Group], count: usize) -> Option<Ranges> {
    let singles = groups.iter().filter(|group| group.arity == Arity::One).count();
    let share = count.checked_sub(singles)? / (groups.len() - singles).max(1);
    ranges(groups, groups.iter().map(|group| Some(if group.arity == Arity::One { 1 } else { share })), count)
}

fn ranges(groups: &[Group], sizes: impl Iterator<Item = Option<usize>>, count: usize) -> Option<Ranges> {
    let (mut all, mut end) = (Ranges::new(), 0usize);
    for (group, size) in groups.iter().zip(sizes) {
        let start = end;
        end = end.checked_add(size.filter(|&size| group.arity.allows(size))?)?;
        all.push(start..end);
    }
    (end == count).then_some(all)
}
