//! What the expressions in rules compute with.

use std::sync::Arc;

use egg::Id;

use crate::dialect::Kind;
use crate::ir::{Attr, AttrKind, DYNAMIC, FloatKind, Type};

/// A value of the program being rewritten.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub(crate) id: Id,
    /// Its type.
    pub ty: Type,
}

/// The value of an expression.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Datum {
    /// An attribute that an op does not have.
    Absent,
    /// A truth value.
    Bool(bool),
    /// An exact integer.
    Int(i128),
    /// A number written with a point.
    Real(f64),
    /// An integer constant, sign-extended unless its type is unsigned. Arithmetic on it wraps.
    Bits(i128, Type),
    /// A float constant. Arithmetic on it rounds.
    Float(f64, FloatKind),
    /// The size of a `?` dimension: what it is known to be the size of, and the axis there.
    Size(u32, u32),
    /// A type.
    Type(Type),
    /// Any other attribute: a keyword, a string, a symbol, an affine map or a tensor.
    Attr(Attr),
    /// A list.
    List(Arc<[Datum]>),
    /// A value of the program.
    Term(Term),
}

impl FromIterator<Datum> for Datum {
    fn from_iter<I: IntoIterator<Item = Datum>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl Datum {
    pub(crate) fn ints<T: TryInto<i128>>(items: impl IntoIterator<Item = T>) -> Option<Self> {
        items.into_iter().map(|item| item.try_into().ok().map(Self::Int)).collect()
    }

    /// The value of an op's attribute. Its integers are exact.
    pub(crate) fn of_attribute(attr: Attr) -> Self {
        match attr.kind() {
            AttrKind::Int(value, ty) if *ty == Type::int(1) => Self::Bool(*value != 0),
            AttrKind::Int(value, _) => Self::Int(*value),
            AttrKind::Unit => Self::Bool(true),
            AttrKind::Float(..) => Self::of_constant(attr),
            AttrKind::Type(ty) => Self::Type(*ty),
            AttrKind::Array(items) | AttrKind::DenseArray(_, items) => {
                items.iter().map(|&item| Self::of_attribute(item)).collect()
            }
            _ => Self::Attr(attr),
        }
    }

    /// The value of a constant: a number for a scalar or a splat, and otherwise the whole attribute.
    pub(crate) fn of_constant(attr: Attr) -> Self {
        match attr.splat_value().map(Attr::kind) {
            Some(AttrKind::Int(value, ty))
                if ty.width() < Some(128) || ty.width() == Some(128) && !ty.is_unsigned() =>
            {
                Self::Bits(*value, *ty)
            }
            Some(AttrKind::Float(bits, ty)) => {
                ty.float_kind().map_or(Self::Attr(attr), |kind| Self::Float(kind.decode(*bits), kind))
            }
            _ => Self::Attr(attr),
        }
    }

    /// Whether this satisfies a guard: anything but `false` and `absent` does.
    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Bool(false) | Self::Absent)
    }

    /// The value of an integer of either kind.
    pub fn as_int(&self) -> Option<i128> {
        match self {
            Self::Int(value) | Self::Bits(value, _) => Some(*value),
            _ => None,
        }
    }

    /// The value of any number.
    pub fn as_real(&self) -> Option<f64> {
        match self {
            Self::Real(value) | Self::Float(value, _) => Some(*value),
            _ => self.as_int().map(|value| value as f64),
        }
    }

    /// The items of a list.
    pub fn as_list(&self) -> Option<&[Datum]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// A type itself, or the type of a value or a constant.
    pub fn as_type(&self) -> Option<Type> {
        match self {
            Self::Type(ty) | Self::Bits(_, ty) | Self::Term(Term { ty, .. }) => Some(*ty),
            Self::Float(_, kind) => Some(Type::float(*kind)),
            Self::Attr(attr) => attr.ty(),
            _ => None,
        }
    }

    pub(crate) fn as_index(&self) -> Option<usize> {
        self.as_int()?.try_into().ok()
    }

    /// A list of sizes or dimensions, with [`DYNAMIC`] for each `?`.
    pub(crate) fn as_sizes(&self) -> Option<Vec<i64>> {
        let size =
            |item: &Self| if matches!(item, Self::Size(..)) { Some(DYNAMIC) } else { item.as_int()?.try_into().ok() };
        self.as_list()?.iter().map(size).collect()
    }

    pub(crate) fn as_indices(&self) -> Option<Vec<usize>> {
        self.as_list()?.iter().map(Self::as_index).collect()
    }

    /// Whether the two are the same. A literal equals a constant if it spells it; floats compare bit by bit.
    pub fn equals(&self, other: &Self) -> bool {
        use Datum::*;
        match (self, other) {
            (Absent, Absent) => true,
            (Bool(a), Bool(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (Bits(a, _), Bits(b, _)) => a == b,
            (Bits(bits, ty), literal @ (Int(_) | Bool(_))) | (literal @ (Int(_) | Bool(_)), Bits(bits, ty)) => {
                literal.fitted(*ty) == Some(*bits)
            }
            (Float(value, kind), literal @ (Int(_) | Real(_))) | (literal @ (Int(_) | Real(_)), Float(value, kind)) => {
                literal.rounded(*kind).is_some_and(|rounded| rounded.to_bits() == value.to_bits())
            }
            (Float(a, _), Float(b, _)) | (Real(a), Real(b)) => a.to_bits() == b.to_bits(),
            (Real(a), Int(b)) | (Int(b), Real(a)) => *a == *b as f64,
            (Size(a, i), Size(b, j)) => (a, i) == (b, j),
            (Type(a), Type(b)) => a == b,
            (Attr(a), Attr(b)) => a == b || a.as_str().is_some() && a.as_str() == b.as_str(),
            (List(a), List(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(b)),
            (Term(a), Term(b)) => a == b,
            _ => false,
        }
    }

    /// This integer as a constant of `ty` holds it, if it fits as signed or as unsigned.
    fn fitted(&self, ty: Type) -> Option<i128> {
        let (value, width) = (if let Self::Bool(truth) = self { (*truth).into() } else { self.as_int()? }, ty.width()?);
        let fits = width >= 127 && (value >= 0 || !ty.is_unsigned())
            || (1..127).contains(&width) && (-1 << (width - 1)..1 << width).contains(&value);
        (fits && ty.is_integer()).then(|| wrapped(value, width, ty.is_unsigned()))
    }

    /// This number in a float format. Only one that is written with a point is rounded.
    fn rounded(&self, kind: FloatKind) -> Option<f64> {
        let exact = self.as_real()?;
        let rounded = kind.decode(kind.encode(exact));
        let is_exact = rounded == exact && self.as_int().is_none_or(|value| exact as i128 == value);
        (matches!(self, Self::Real(_)) || is_exact || exact.is_nan()).then_some(rounded)
    }

    /// The value of a constant of type `ty`. A number fills a shaped type.
    pub(crate) fn to_constant(&self, ty: Type) -> Option<Attr> {
        let element = ty.element();
        let scalar = match (self, element.float_kind()) {
            (Self::Attr(attr), _) => return (attr.ty() == Some(ty)).then_some(*attr),
            (Self::List(items), _) => return Self::tensor(items, ty),
            (Self::Bits(_, own), _) if *own != element => return None,
            (_, Some(kind)) => Attr::float(self.rounded(kind)?, kind),
            (_, None) => Attr::int(self.fitted(element)?, element),
        };
        Attr::splat(scalar, ty)
    }

    fn tensor(items: &[Datum], ty: Type) -> Option<Attr> {
        let mut elements = crate::ir::Elements::new(ty)
            .filter(|_| ty.shaped().is_some() && ty.element_count() == Some(items.len() as u64))?;
        for item in items {
            elements.push(item.to_constant(ty.element())?.number_bits()?);
        }
        Some(elements.into_attr(ty))
    }

    fn to_any_attribute(&self) -> Option<Attr> {
        Some(match self {
            Self::Bool(truth) => Attr::bool(*truth),
            Self::Int(value) => Attr::i64((*value).try_into().ok()?),
            Self::Size(..) => Attr::i64(DYNAMIC),
            Self::Real(value) => Attr::float(*value, FloatKind::F64),
            Self::Bits(value, ty) => Attr::int(*value, *ty),
            Self::Float(value, kind) => Attr::float(*value, *kind),
            Self::Type(ty) => (*ty).into(),
            Self::Attr(attr) => *attr,
            Self::List(items) => Attr::array(items.iter().map(Self::to_any_attribute).collect::<Option<Vec<_>>>()?),
            Self::Absent | Self::Term(_) => return None,
        })
    }

    /// The plain form of an attribute of this kind, which may be absent. `None` if this is no such attribute.
    pub(crate) fn to_attribute(&self, kind: &Kind) -> Option<Option<Attr>> {
        let raw = match (self, kind) {
            (Self::Absent, _) | (Self::Bool(false), Kind::Unit | Kind::Flag) => return Some(None),
            (Self::Bool(true), Kind::Unit | Kind::Flag) => Attr::unit(),
            (Self::Bool(truth), Kind::Numbered(..)) => Attr::keyword(&truth.to_string()),
            (_, Kind::Int(ty)) => Attr::int(self.fitted(*ty)?, *ty),
            (Self::Attr(word), Kind::Flags(..)) => Attr::array([*word]),
            (Self::List(items), Kind::Flags(..)) if items.is_empty() => return Some(None),
            (Self::List(items), Kind::List(item)) if matches!(**item, Kind::Int(_)) => {
                Attr::array(items.iter().map(|one| one.to_attribute(item)?).collect::<Option<Vec<_>>>()?)
            }
            (_, Kind::Any) => self.to_any_attribute().filter(|attr| !matches!(attr.kind(), AttrKind::Keyword(_)))?,
            _ => self.to_any_attribute()?,
        };
        kind.decode(kind.encode(raw)?).map(Some)
    }
}

/// `value` cut to `width` bits and extended again.
pub(super) fn wrapped(value: i128, width: u32, unsigned: bool) -> i128 {
    match 128u32.saturating_sub(width) {
        128 => 0,
        spare if unsigned => ((value << spare) as u128 >> spare) as i128,
        spare => value << spare >> spare,
    }
}
