//! The values that programs compute with.

use std::sync::Arc;

use num_bigint::BigInt;
use num_complex::Complex64;
use smallvec::SmallVec;

use super::context::{Context, Flow, ILL_TYPED, Stop};
use super::rounding::{from_bits, to_bits};
use crate::ir::{Attr, AttrKind, DYNAMIC, Elements, FloatKind, Type, TypeKind};

/// The most elements in one tensor.
pub(crate) const MAX_ELEMENTS: usize = 1 << 26;
/// The widest integer. A product takes time quadratic in this.
const MAX_WIDTH: u32 = 1 << 16;

/// Sizes, or a position among them.
pub(crate) type Shape = SmallVec<[usize; 4]>;

/// One number. Its type says how wide it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Scalar {
    /// The result of a broken promise, or an element that nothing has written.
    #[default]
    Poison,
    /// An integer of at most 64 bits, sign-extended whatever its type. So `true` is -1.
    Int(i64),
    /// A wider integer, read as signed.
    Wide(Box<BigInt>),
    /// A float of any format, which an `f64` holds exactly.
    Float(f64),
    /// A complex number.
    Complex(Box<Complex64>),
}

impl Scalar {
    pub(crate) fn bool(value: bool) -> Self {
        Self::Int(-i64::from(value))
    }

    /// `value`, wrapped to `width` bits.
    pub(crate) fn int(value: i128, width: u32) -> Self {
        match width {
            ..=64 => Self::Int((value as i64) << (64 - width) >> (64 - width)),
            _ => Self::wide(value.into(), width),
        }
    }

    /// `value`, wrapped to `width` bits.
    pub(crate) fn wide(value: BigInt, width: u32) -> Self {
        if width <= 64 {
            return Self::int((value & BigInt::from(u64::MAX)).try_into().unwrap_or(0), width);
        }
        let half = BigInt::from(1) << (width - 1);
        Self::Wide(Box::new(((value + &half) & (&half * 2 - 1)) - half))
    }

    /// The value of a number attribute.
    pub(crate) fn from_attr(attr: Attr, index_width: u32) -> Option<Self> {
        Some(match (attr.kind(), Sort::of(attr.ty()?, index_width)?) {
            (AttrKind::Int(value, _), Sort::Int(width)) => Self::int(*value, width),
            (AttrKind::WideInt(value, _), Sort::Int(width)) => Self::wide(value.clone(), width),
            (AttrKind::Float(bits, _), Sort::Float(kind)) => Self::Float(from_bits(*bits, kind)),
            _ => return None,
        })
    }

    /// The value of an integer of `width` bits.
    pub(crate) fn to_big(&self, width: u32, unsigned: bool) -> Option<BigInt> {
        let signed = match self {
            Self::Int(value) => BigInt::from(*value),
            Self::Wide(value) => (**value).clone(),
            _ => return None,
        };
        Some(if unsigned && signed < BigInt::ZERO { signed + (BigInt::from(1) << width) } else { signed })
    }

    pub(crate) fn as_float(&self) -> Option<f64> {
        if let Self::Float(x) = self { Some(*x) } else { None }
    }

    /// Whether the bits are the same, which tells zeros apart and lets a NaN be itself.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            _ => self == other,
        }
    }

    pub(crate) fn is_poison(&self) -> bool {
        matches!(self, Self::Poison)
    }

    pub(crate) fn has_nan(&self) -> bool {
        matches!(self, Self::Float(x) if x.is_nan()) || matches!(self, Self::Complex(z) if z.is_nan())
    }
}

/// How the scalars of a type behave, once the width of `index` is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Int(u32),
    Float(FloatKind),
    Complex(FloatKind),
}

impl Sort {
    /// The sort of the elements of `ty`.
    pub fn of(ty: Type, index_width: u32) -> Option<Self> {
        match ty.element().kind() {
            TypeKind::Int(width @ 1..=MAX_WIDTH, _) => Some(Self::Int(*width)),
            TypeKind::Index => Some(Self::Int(index_width)),
            TypeKind::Float(kind) => Some(Self::Float(*kind)),
            TypeKind::Complex(part) => part.float_kind().map(Self::Complex),
            _ => None,
        }
    }

    /// A small whole number.
    pub fn number(self, value: i64) -> Scalar {
        match self {
            Self::Int(width) => Scalar::int(value.into(), width),
            Self::Float(kind) => Scalar::Float(super::rounding::nearest(value as f64, kind)),
            Self::Complex(_) => Scalar::Complex(Box::new((value as f64).into())),
        }
    }

    /// The element at `index` of a list in which `bits` gives each number.
    pub fn decode(self, index: usize, bits: impl Fn(usize) -> u128) -> Scalar {
        let float = |at, kind| from_bits(bits(at) as u64, kind);
        match self {
            Self::Int(width) => Scalar::int(bits(index) as i128, width),
            Self::Float(kind) => Scalar::Float(float(index, kind)),
            Self::Complex(kind) => {
                Scalar::Complex(Box::new(Complex64::new(float(2 * index, kind), float(2 * index + 1, kind))))
            }
        }
    }

    /// The bits of the one or two numbers in `scalar`. `None` for poison and past 128 bits.
    pub fn encode(self, scalar: &Scalar) -> Option<SmallVec<[u128; 2]>> {
        Some(match (self, scalar) {
            (_, Scalar::Int(value)) => [*value as u128][..].into(),
            (_, Scalar::Wide(value)) => [i128::try_from(&**value).ok()? as u128][..].into(),
            (Self::Float(kind), Scalar::Float(x)) => [to_bits(*x, kind).into()][..].into(),
            (Self::Complex(kind), Scalar::Complex(z)) => [z.re, z.im].map(|part| to_bits(part, kind).into()).into(),
            _ => return None,
        })
    }
}

/// The contents of a tensor or a vector.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub(crate) element: Type,
    pub(crate) shape: Shape,
    /// As many as the shape says, in row-major order.
    pub(crate) data: Vec<Scalar>,
}

/// The number of elements in `shape`, if that is within the limit.
pub(crate) fn count(shape: &[usize]) -> Flow<usize> {
    // Zeros count as ones here, so that the strides of an empty tensor cannot overflow either.
    match shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size.max(1))) {
        Some(..=MAX_ELEMENTS) => Ok(shape.iter().product()),
        _ => Err(Stop::Limit("a tensor is past the limit of 2^26 elements")),
    }
}

/// The sizes of a type that has no dynamic ones.
pub(crate) fn static_shape(ty: Type) -> Option<Shape> {
    ty.shape()?.iter().map(|&size| size.try_into().ok()).collect()
}

/// The dimensions of a type. A `!shapex.ranked_shape` is held as a tensor of that shape with nothing in it.
pub(crate) fn dims_of(ty: Type) -> Option<Vec<i64>> {
    if let TypeKind::Other(text) = ty.kind()
        && let Some(rest) = text.strip_prefix("!shapex.ranked_shape<[")
    {
        let sizes = rest.split(']').next()?.split(',').map(str::trim).filter(|size| !size.is_empty());
        return sizes.map(|size| if size == "?" { Some(DYNAMIC) } else { size.parse().ok() }).collect();
    }
    ty.shape().map(<[i64]>::to_vec)
}

/// Whether a value of `shape` can have a type with these dimensions.
pub(crate) fn conforms(shape: &[usize], dims: &[i64]) -> bool {
    shape.len() == dims.len() && shape.iter().zip(dims).all(|(&size, &dim)| dim == DYNAMIC || dim == size as i64)
}

/// The value of an SSA value: a scalar, or a tensor or vector of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// One number.
    Scalar(Scalar),
    /// A tensor or a vector.
    Tensor(Arc<Tensor>),
}

impl Default for Datum {
    fn default() -> Self {
        Self::Scalar(Scalar::Poison)
    }
}

impl From<Scalar> for Datum {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Datum {
    pub(crate) fn tensor(element: Type, shape: &[usize], data: Vec<Scalar>) -> Self {
        debug_assert_eq!(shape.iter().product::<usize>(), data.len());
        Self::Tensor(Arc::new(Tensor { element, shape: shape.into(), data }))
    }

    pub(crate) fn filled(element: Type, shape: &[usize], fill: &Scalar, context: &mut Context) -> Flow<Self> {
        Ok(Self::tensor(element, shape, vec![fill.clone(); context.allocate(shape)?]))
    }

    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.elements().iter().zip(other.elements()).all(|(a, b)| a.is_identical(b))
    }

    pub(crate) fn as_tensor(&self) -> Flow<&Tensor> {
        if let Self::Tensor(tensor) = self { Ok(tensor) } else { Err(ILL_TYPED) }
    }

    /// The elements, to be changed. Shared ones are copied, and that is paid for.
    pub(crate) fn to_mut(&mut self, context: &mut Context) -> Flow<&mut [Scalar]> {
        if matches!(self, Self::Tensor(tensor) if Arc::strong_count(tensor) > 1) {
            context.spend(self.elements().len() / 4)?;
        }
        Ok(self.elements_mut())
    }

    /// The sizes. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        match self {
            Self::Scalar(_) => &[],
            Self::Tensor(tensor) => &tensor.shape,
        }
    }

    /// The elements in row-major order. A scalar is its own.
    pub fn elements(&self) -> &[Scalar] {
        match self {
            Self::Scalar(scalar) => std::slice::from_ref(scalar),
            Self::Tensor(tensor) => &tensor.data,
        }
    }

    pub(crate) fn elements_mut(&mut self) -> &mut [Scalar] {
        match self {
            Self::Scalar(scalar) => std::slice::from_mut(scalar),
            Self::Tensor(tensor) => &mut Arc::make_mut(tensor).data,
        }
    }

    /// The value of a constant. `None` if it has no numbers that can be read, or too many.
    pub(crate) fn from_attr(attr: Attr, index_width: u32) -> Option<Self> {
        Some(match (attr.kind(), Sort::of(attr.ty()?, index_width)?) {
            (AttrKind::Other(_, Some(ty)), _) if ty.element_count() == Some(0) => {
                Self::tensor(ty.element(), &static_shape(*ty).filter(|shape| count(shape).is_ok())?, Vec::new())
            }
            (AttrKind::Dense(_, ty), sort) => {
                let shape = static_shape(*ty)?;
                let (count, elements) = (count(&shape).ok()?, attr.elements()?);
                let data = (0..count).map(|index| sort.decode(index, |at| elements.bits(at))).collect();
                Self::tensor(ty.element(), &shape, data)
            }
            _ => Scalar::from_attr(attr, index_width)?.into(),
        })
    }

    /// The constant of type `ty` with this value. `None` if it holds poison or has another shape.
    pub(crate) fn to_attr(&self, ty: Type) -> Option<Attr> {
        let sort = Sort::of(ty, 64)?;
        match self {
            Self::Scalar(_) if ty.shaped().is_some() => None,
            Self::Scalar(Scalar::Int(value)) => Some(Attr::int((*value).into(), ty)),
            Self::Scalar(Scalar::Wide(value)) => Some(Attr::wide_int((**value).clone(), ty)),
            Self::Scalar(Scalar::Float(x)) => Some(Attr::new(AttrKind::Float(to_bits(*x, ty.float_kind()?), ty))),
            Self::Tensor(tensor) if ty.shaped().is_some() && static_shape(ty)? == tensor.shape => {
                let mut elements = Elements::new(ty)?;
                for scalar in &tensor.data {
                    sort.encode(scalar)?.into_iter().for_each(|bits| elements.push(bits));
                }
                Some(elements.into_attr(ty))
            }
            _ => None,
        }
    }
}
