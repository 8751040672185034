//! How the types of an op's operands and results follow from one another.

use smallvec::SmallVec;

use super::definition::is_buffer;
use super::{Arity, Group, OpDef, Traits};
use crate::ir::{Container, Dict, Name, Signedness, Type, TypeKind};

/// The most type variables that one op may have.
pub(super) const MAX_TYPE_VARS: usize = 4;

/// The type of each value in a group.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TypeExpr {
    Exact(Type),
    Var(usize),
    /// The element type of a variable.
    Element(usize),
    /// A variable's shape, with `i1` elements.
    Mask(usize),
    /// The type of an attribute.
    OfAttribute(Name),
    /// One result for each operand in this group, of the same type.
    Like(usize),
}

bitflags::bitflags! {
    /// What a type variable may stand for: one of the named elements, in one of the named containers. Naming no
    /// element, or no container, allows any.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct TypeClass: u16 {
        /// `i32`.
        const INT = 1;
        /// `ui32`.
        const UNSIGNED = 1 << 1;
        const INDEX = 1 << 2;
        const FLOAT = 1 << 3;
        const COMPLEX = 1 << 4;
        const SCALAR = 1 << 5;
        const TENSOR = 1 << 6;
        const VECTOR = 1 << 7;
        const MEMREF = 1 << 8;
    }
}

impl TypeClass {
    pub const CONTAINERS: Self = Self::SCALAR.union(Self::TENSOR).union(Self::VECTOR).union(Self::MEMREF);

    pub fn admits(self, ty: Type) -> bool {
        let element = match ty.element().kind() {
            TypeKind::Int(_, Signedness::Unsigned) => Self::UNSIGNED,
            TypeKind::Int(..) => Self::INT,
            TypeKind::Index => Self::INDEX,
            TypeKind::Float(_) => Self::FLOAT,
            TypeKind::Complex(_) => Self::COMPLEX,
            // It may be a small float, a quantized type or a scalable vector.
            _ => return true,
        };
        let container = match ty.shaped().map(|shaped| shaped.container) {
            None => Self::SCALAR,
            Some(Container::Vector) => Self::VECTOR,
            Some(Container::MemRef) => Self::MEMREF,
            Some(_) => Self::TENSOR,
        };
        let allows = |named: Self, found| named.is_empty() || named.contains(found);
        allows(self - Self::CONTAINERS, element) && allows(self & Self::CONTAINERS, container)
    }
}

/// What is known of an op's type variables.
#[derive(Clone, Copy, Default)]
pub(crate) struct TypeVars([Option<Type>; MAX_TYPE_VARS]);

impl TypeVars {
    /// Notes that a value of `group` has type `ty`.
    #[inline]
    pub fn learn(&mut self, group: &Group, ty: Type) {
        if let Some(TypeExpr::Var(var)) = group.ty {
            self.0[var].get_or_insert(ty);
        }
    }

    /// The type that the values of `group` must have, if that is known.
    #[inline]
    pub fn expected(&self, group: &Group, props: Dict) -> Option<Type> {
        match group.ty? {
            TypeExpr::Exact(ty) => Some(ty),
            TypeExpr::Var(var) => self.0[var],
            TypeExpr::Element(var) => self.0[var].map(Type::element),
            // The shape of a type that eqopt does not look into is not known.
            TypeExpr::Mask(var) => self.0[var]
                .filter(|ty| !matches!(ty.kind(), TypeKind::Other(text) if text.starts_with("vector")))
                .map(|ty| ty.with_element(Type::int(1))),
            TypeExpr::OfAttribute(name) => props.find(name)?.ty(),
            TypeExpr::Like(_) => None,
        }
    }
}

impl OpDef {
    /// Each value's group beside its type.
    fn typed<'a>(
        groups: &'a [Group],
        ranges: &'a [std::ops::Range<usize>],
        types: &'a [Type],
    ) -> impl Iterator<Item = (&'a Group, Type)> + Clone {
        groups.iter().zip(ranges).flat_map(|(group, range)| types[range.clone()].iter().map(move |&ty| (group, ty)))
    }

    /// The results that a [`TypeExpr::Like`] gives for operands of these types.
    pub fn results_like(&self, operands: impl Iterator<Item = Type>) -> impl Iterator<Item = Type> {
        operands.filter(|&ty| !(self.has(Traits::PURE_ON_TENSORS) && is_buffer(ty)))
    }

    /// The result types, if the operands and properties settle them.
    pub fn infer_results(&self, operands: &[Type], props: Dict) -> Option<SmallVec<[Type; 1]>> {
        let ranges = self.operand_ranges(operands.len(), props)?;
        let (mut vars, mut results) = (TypeVars::default(), SmallVec::new());
        Self::typed(&self.operands, &ranges, operands).for_each(|(group, ty)| vars.learn(group, ty));
        for group in self.results.iter() {
            match group.ty? {
                TypeExpr::Like(like) => {
                    results.extend(self.results_like(operands[ranges[like].clone()].iter().copied()))
                }
                _ if group.arity == Arity::One => results.push(vars.expected(group, props)?),
                _ => return None,
            }
        }
        Some(results)
    }

    /// Whether an op with these types and properties fits this description.
    pub fn accepts(&self, operands: &[Type], results: &[Type], props: Dict) -> bool {
        let (Some(operand_ranges), Some(result_ranges)) =
            (self.operand_ranges(operands.len(), props), self.result_ranges(results.len()))
        else {
            return false;
        };
        let mut all = Self::typed(&self.operands, &operand_ranges, operands).chain(Self::typed(
            &self.results,
            &result_ranges,
            results,
        ));
        let mut vars = TypeVars::default();
        all.clone().for_each(|(group, ty)| vars.learn(group, ty));
        all.all(|(group, ty)| vars.expected(group, props).is_none_or(|expected| !expected.surely_differs(ty)))
            && self.admits(&vars)
            && self.has_required(props)
    }

    /// Whether each variable stands for a type of its class.
    #[inline]
    pub fn admits(&self, vars: &TypeVars) -> bool {
        self.type_classes.iter().zip(vars.0).all(|(class, ty)| ty.is_none_or(|ty| class.admits(ty)))
    }

    #[inline]
    pub fn has_required(&self, props: Dict) -> bool {
        self.attributes.iter().all(|attribute| attribute.optional || props.find(attribute.name).is_some())
    }
}
