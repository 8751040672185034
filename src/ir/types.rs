//! Types, and the way MLIR prints them.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;

use super::intern::{Cache, Interned, Pool};
use super::{Attr, FloatKind, Name, Spelling};

/// The size of a dimension written `?`, and the mark of a dynamic entry in a list of static sizes.
pub const DYNAMIC: i64 = i64::MIN;

/// An interned type. It displays as MLIR prints it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(Interned<TypeData>);

struct TypeData {
    kind: TypeKind,
    /// A module has few types, and prints each many times.
    text: OnceLock<String>,
}

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// An integer of some width.
    Int(u32, Signedness),
    /// `index`: 32 or 64 bits, as the target decides.
    Index,
    /// A float in a format that eqopt computes with.
    Float(FloatKind),
    /// `complex<…>`.
    Complex(Type),
    /// A tensor, vector or memref, or a dialect's own shaped type.
    Shaped(Shaped),
    /// Argument types and result types.
    Function(Vec<Type>, Vec<Type>),
    /// `tuple<…>`.
    Tuple(Vec<Type>),
    /// Any other type, with aliases expanded.
    Other(Spelling),
    /// The type of a value that an undescribed op defines. Described ops that use the value state its real type.
    Unknown,
}

/// The prefix of an integer type: `i`, `si` or `ui`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`.
    Signless,
    /// `si32`.
    Signed,
    /// `ui32`.
    Unsigned,
}

/// The family of a [`Shaped`] type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Container {
    /// `tensor<2x?xf32>`.
    Tensor,
    /// `vector<2xf32>`.
    Vector,
    /// `memref<2x?xf32>`.
    MemRef,
    /// A type that a dialect file declares, written `!name<[2,?],f32>`.
    Declared(Name),
}

/// A type with dimensions and elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shaped {
    /// Which family it is of.
    pub container: Container,
    /// Sizes, or [`DYNAMIC`]; `None` if unranked.
    pub shape: Option<Vec<i64>>,
    /// The type of an element.
    pub element: Type,
    /// A tensor's encoding, or a memref's layout and memory space.
    pub extras: Vec<Attr>,
}

impl Type {
    /// Interns a type.
    pub fn new(kind: TypeKind) -> Self {
        static CACHE: Cache<TypeData> = Cache::new();
        static POOL: Pool<TypeData> = Pool::new(&CACHE);
        Self(POOL.intern(kind, |kind, known| *kind == known.kind, |kind| TypeData { kind, text: OnceLock::new() }))
    }

    /// What the type is.
    pub fn kind(self) -> &'static TypeKind {
        &self.0.get().kind
    }

    /// A signless integer.
    pub fn int(width: u32) -> Self {
        static COMMON: LazyLock<[Type; 3]> =
            LazyLock::new(|| [1, 32, 64].map(|width| Type::new(TypeKind::Int(width, Signedness::Signless))));
        match width {
            1 => COMMON[0],
            32 => COMMON[1],
            64 => COMMON[2],
            _ => Self::new(TypeKind::Int(width, Signedness::Signless)),
        }
    }

    /// `index`.
    pub fn index() -> Self {
        static INDEX: LazyLock<Type> = LazyLock::new(|| Type::new(TypeKind::Index));
        *INDEX
    }

    /// See [`TypeKind::Unknown`].
    pub fn unknown() -> Self {
        static UNKNOWN: LazyLock<Type> = LazyLock::new(|| Type::new(TypeKind::Unknown));
        *UNKNOWN
    }

    /// A float.
    pub fn float(kind: FloatKind) -> Self {
        Self::new(TypeKind::Float(kind))
    }

    /// A ranked tensor with no encoding.
    pub fn tensor(shape: &[i64], element: Type) -> Self {
        let shaped = Shaped { container: Container::Tensor, shape: Some(shape.to_vec()), element, extras: Vec::new() };
        Self::new(TypeKind::Shaped(shaped))
    }

    /// A function type.
    pub fn function(inputs: Vec<Type>, results: Vec<Type>) -> Self {
        Self::new(TypeKind::Function(inputs, results))
    }

    /// A dialect's type, such as `!hal.buffer_view`.
    pub fn other(text: &str) -> Self {
        Self::new(TypeKind::Other(Spelling(text.into())))
    }

    /// The parts of a shaped type.
    pub fn shaped(self) -> Option<&'static Shaped> {
        match self.kind() {
            TypeKind::Shaped(shaped) => Some(shaped),
            _ => None,
        }
    }

    /// The argument and result types of a function type.
    pub fn signature(self) -> Option<(&'static [Type], &'static [Type])> {
        match self.kind() {
            TypeKind::Function(inputs, results) => Some((inputs, results)),
            _ => None,
        }
    }

    /// Whether this is a builtin tensor, ranked or not.
    pub fn is_tensor(self) -> bool {
        self.shaped().is_some_and(|shaped| shaped.container == Container::Tensor)
    }

    /// Whether this is a shaped type that a dialect file declares.
    pub(crate) fn is_declared(self) -> bool {
        self.shaped().is_some_and(|shaped| matches!(shaped.container, Container::Declared(_)))
    }

    /// Whether this is [`TypeKind::Unknown`].
    pub fn is_unknown(self) -> bool {
        matches!(self.kind(), TypeKind::Unknown)
    }

    /// The dimensions: none for a scalar, and `None` if unranked.
    pub fn shape(self) -> Option<&'static [i64]> {
        self.shaped().map_or(Some(&[]), |shaped| shaped.shape.as_deref())
    }

    /// The positions of the dimensions written `?`.
    pub fn dynamic_dims(self) -> impl Iterator<Item = usize> {
        self.shape().unwrap_or_default().iter().positions(|&size| size == DYNAMIC)
    }

    /// The number of elements, if it is static and fits.
    pub fn element_count(self) -> Option<u64> {
        self.shape()?.iter().try_fold(1u64, |count, &size| count.checked_mul(size.try_into().ok()?))
    }

    /// The element type of a shaped type; any other type is its own.
    pub fn element(self) -> Type {
        self.shaped().map_or(self, |shaped| shaped.element)
    }

    /// The same shape with other elements.
    pub fn with_element(self, element: Type) -> Type {
        self.shaped().map_or(element, |shaped| Self::new(TypeKind::Shaped(Shaped { element, ..shaped.clone() })))
    }

    /// The same elements in another shape. A scalar becomes a tensor.
    pub fn with_shape(self, shape: &[i64]) -> Type {
        match self.shaped() {
            Some(shaped) => Self::new(TypeKind::Shaped(Shaped { shape: Some(shape.to_vec()), ..shaped.clone() })),
            None => Self::tensor(shape, self),
        }
    }

    /// The bits in an integer or a float; 64 for `index`, which is how its constants are stored.
    pub fn width(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Int(width, _) => Some(*width),
            TypeKind::Index => Some(64),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// Whether this is an integer or `index`.
    pub fn is_integer(self) -> bool {
        matches!(self.kind(), TypeKind::Int(..) | TypeKind::Index)
    }

    /// Whether this is a `ui` integer.
    pub fn is_unsigned(self) -> bool {
        matches!(self.kind(), TypeKind::Int(_, Signedness::Unsigned))
    }

    /// The format of a float type.
    pub fn float_kind(self) -> Option<FloatKind> {
        match self.kind() {
            TypeKind::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    /// Whether MLIR is sure to tell the two apart. A dialect may have several spellings for one type.
    pub(crate) fn surely_differs(self, other: Type) -> bool {
        self != other
            && match (self.kind(), other.kind()) {
                (TypeKind::Unknown, _) | (_, TypeKind::Unknown) => false,
                (TypeKind::Other(a), TypeKind::Other(b)) => !a.contains('<') && !b.contains('<'),
                (TypeKind::Shaped(a), TypeKind::Shaped(b)) => {
                    a.container != b.container || a.shape != b.shape || a.element.surely_differs(b.element)
                }
                (TypeKind::Function(..), TypeKind::Function(..)) | (TypeKind::Tuple(_), TypeKind::Tuple(_)) => false,
                _ => true,
            }
    }

    /// The dialect of a type that is not builtin.
    pub(crate) fn dialect(self) -> Option<&'static str> {
        let name = match self.kind() {
            TypeKind::Other(text) => text,
            TypeKind::Shaped(Shaped { container: Container::Declared(name), .. }) => name.as_str(),
            _ => return None,
        };
        name.strip_prefix('!')?.split(['.', '<']).next()
    }

    /// How MLIR prints it.
    pub(crate) fn text(self) -> &'static str {
        self.0.get().text.get_or_init(|| self.kind().to_string())
    }

    pub(super) fn address(self) -> u64 {
        std::ptr::from_ref(self.kind()) as u64
    }
}

/// Displays what follows the arrow of a function type.
pub(crate) struct ResultTypes<'a>(pub &'a [Type]);

impl fmt::Display for ResultTypes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [only] if only.signature().is_none() => only.fmt(f),
            types => write!(f, "({})", types.iter().format(", ")),
        }
    }
}

impl fmt::Display for Shaped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |&size: &i64| fmt::from_fn(move |f| if size == DYNAMIC { f.write_str("?") } else { size.fmt(f) });
        f.write_str(match (self.container, &self.shape) {
            (Container::Tensor, _) => "tensor<",
            (Container::Vector, _) => "vector<",
            (Container::MemRef, _) => "memref<",
            (Container::Declared(name), None) => return write!(f, "{name}<*,{}>", self.element),
            (Container::Declared(name), Some(shape)) => {
                return write!(f, "{name}<[{}],{}>", shape.iter().map(size).format(","), self.element);
            }
        })?;
        match &self.shape {
            Some(shape) => shape.iter().try_for_each(|dim| write!(f, "{}x", size(dim)))?,
            None => f.write_str("*x")?,
        }
        self.element.fmt(f)?;
        self.extras.iter().try_for_each(|extra| match self.container {
            Container::MemRef => write!(f, ", {}", extra.in_list()),
            _ => write!(f, ", {extra}"),
        })?;
        f.write_str(">")
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Display for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TypeKind::Int(width, Signedness::Signless) => write!(f, "i{width}"),
            TypeKind::Int(width, Signedness::Signed) => write!(f, "si{width}"),
            TypeKind::Int(width, Signedness::Unsigned) => write!(f, "ui{width}"),
            TypeKind::Index => f.write_str("index"),
            TypeKind::Float(kind) => f.write_str(kind.name()),
            TypeKind::Complex(part) => write!(f, "complex<{part}>"),
            TypeKind::Shaped(shaped) => shaped.fmt(f),
            TypeKind::Function(inputs, results) => {
                write!(f, "({}) -> {}", inputs.iter().format(", "), ResultTypes(results))
            }
            TypeKind::Tuple(types) => write!(f, "tuple<{}>", types.iter().format(", ")),
            TypeKind::Other(text) => f.write_str(text),
            TypeKind::Unknown => f.write_str("<unknown type>"),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
