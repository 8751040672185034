//! Attributes, and the way MLIR prints them.

use std::fmt::{self, Display};
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use num_bigint::BigInt;

use super::intern::{Cache, Interned, Pool};
use super::{AffineMap, Dict, FloatKind, Name, Payload, Quoted, Spelling, SymbolName, Type};

/// An interned attribute. It displays as MLIR prints it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attr(Interned<AttrData>);

struct AttrData {
    kind: AttrKind,
    /// See [`Attr::first_dict`].
    first_dict: OnceLock<Dict>,
}

/// What an [`Attr`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    /// Present, with no value.
    Unit,
    /// An integer, read as signed unless its type is `ui…`. So `true` is -1.
    Int(i128, Type),
    /// An integer that [`AttrKind::Int`] cannot hold.
    WideInt(BigInt, Type),
    /// The bits of a float.
    Float(u64, Type),
    /// A string, which need not be UTF-8.
    String(Vec<u8>),
    /// A case of an enumeration. Only the properties of described ops hold these.
    Keyword(Name),
    /// A type.
    Type(Type),
    /// `@root::@nested`.
    Symbol(Vec<Name>),
    /// `[a, b]`.
    Array(Vec<Attr>),
    /// `array<i64: 1, 2>`.
    DenseArray(Type, Vec<Attr>),
    /// `{key = value}`.
    Dict(Dict),
    /// `affine_map<…>`.
    Map(AffineMap),
    /// The elements of a shaped type.
    Dense(Payload, Type),
    /// Any other attribute, with aliases expanded, and the type after its colon.
    Other(Spelling, Option<Type>),
}

impl Attr {
    /// Interns an attribute. Integers and elements have constructors that keep them canonical.
    pub fn new(kind: AttrKind) -> Self {
        static CACHE: Cache<AttrData> = Cache::new();
        static POOL: Pool<AttrData> = Pool::new(&CACHE);
        let data = |kind| AttrData { kind, first_dict: OnceLock::new() };
        match &kind {
            AttrKind::Symbol(path) if let [name] = path[..] => {
                *name.reference().get_or_init(|| Self(Interned::unique(data(kind))))
            }
            _ => Self(POOL.intern(kind, |kind, known| *kind == known.kind, data)),
        }
    }

    /// A place for one of the dictionaries that hold this attribute.
    pub(super) fn first_dict(self) -> &'static OnceLock<Dict> {
        &self.0.get().first_dict
    }

    /// What the attribute is.
    pub fn kind(self) -> &'static AttrKind {
        &self.0.get().kind
    }

    /// The unit attribute.
    pub fn unit() -> Self {
        Self::new(AttrKind::Unit)
    }

    /// An integer, wrapped to the width of `ty`.
    pub fn int(value: i128, ty: Type) -> Self {
        match ty.width().unwrap_or(64) {
            128.. if value < 0 && ty.is_unsigned() => Self::wide_int(value.into(), ty),
            128.. => Self::new(AttrKind::Int(value, ty)),
            0 => Self::new(AttrKind::Int(0, ty)),
            width if ty.is_unsigned() => Self::new(AttrKind::Int(value & (i128::MAX >> (127 - width)), ty)),
            width => Self::new(AttrKind::Int(value << (128 - width) >> (128 - width), ty)),
        }
    }

    /// An integer of any size, wrapped to the width of `ty`.
    pub fn wide_int(value: BigInt, ty: Type) -> Self {
        let modulus = BigInt::from(1) << ty.width().unwrap_or(64);
        let mut value = value & (&modulus - 1);
        if !ty.is_unsigned() && &value * 2 >= modulus {
            value -= modulus;
        }
        Self::new(
            i128::try_from(&value).map_or_else(|_| AttrKind::WideInt(value, ty), |small| AttrKind::Int(small, ty)),
        )
    }

    /// An `i64`.
    pub fn i64(value: i64) -> Self {
        static SMALL: LazyLock<[Attr; 10]> =
            LazyLock::new(|| std::array::from_fn(|index| Attr::int(index as i128 - 1, Type::int(64))));
        if matches!(value, -1..=8) { SMALL[(value + 1) as usize] } else { Self::int(value.into(), Type::int(64)) }
    }

    /// `true` or `false`.
    pub fn bool(value: bool) -> Self {
        Self::int(value.into(), Type::int(1))
    }

    /// The float nearest to `value`.
    pub fn float(value: f64, kind: FloatKind) -> Self {
        Self::new(AttrKind::Float(kind.encode(value), Type::float(kind)))
    }

    /// A string.
    pub fn string(text: &str) -> Self {
        Self::new(AttrKind::String(text.into()))
    }

    /// A case of an enumeration.
    pub fn keyword(word: &str) -> Self {
        Self::new(AttrKind::Keyword(Name::new(word)))
    }

    /// A reference to a symbol of the nearest table.
    pub fn symbol(name: Name) -> Self {
        Self::new(AttrKind::Symbol(vec![name]))
    }

    /// An array.
    pub fn array(items: impl IntoIterator<Item = Attr>) -> Self {
        Self::new(AttrKind::Array(items.into_iter().collect()))
    }

    /// An array of `i64`, which is how described ops hold lists of sizes and dimensions.
    pub fn ints(items: impl IntoIterator<Item = i64>) -> Self {
        Self::array(items.into_iter().map(Self::i64))
    }

    /// A dialect's attribute, such as `#util.inline.never`.
    pub fn other(text: &str) -> Self {
        Self::new(AttrKind::Other(Spelling(text.into()), None))
    }

    /// The type of a number, of elements, or of another attribute that states one.
    pub fn ty(self) -> Option<Type> {
        match self.kind() {
            AttrKind::Int(_, ty) | AttrKind::WideInt(_, ty) | AttrKind::Float(_, ty) | AttrKind::Dense(_, ty) => {
                Some(*ty)
            }
            AttrKind::Other(_, ty) => *ty,
            _ => None,
        }
    }

    /// The value of an integer that fits.
    pub fn as_i64(self) -> Option<i64> {
        if let AttrKind::Int(value, _) = self.kind() { (*value).try_into().ok() } else { None }
    }

    /// The value of a float.
    pub fn as_f64(self) -> Option<f64> {
        if let AttrKind::Float(bits, ty) = self.kind() { Some(ty.float_kind()?.decode(*bits)) } else { None }
    }

    /// The text of a string or a keyword.
    pub fn as_str(self) -> Option<&'static str> {
        match self.kind() {
            AttrKind::String(bytes) => std::str::from_utf8(bytes).ok(),
            AttrKind::Keyword(word) => Some(word.as_str()),
            _ => None,
        }
    }

    /// The type that a type attribute holds.
    pub fn as_type(self) -> Option<Type> {
        if let AttrKind::Type(ty) = self.kind() { Some(*ty) } else { None }
    }

    /// The path of a symbol reference, root first.
    pub fn as_symbol(self) -> Option<&'static [Name]> {
        if let AttrKind::Symbol(path) = self.kind() { Some(path) } else { None }
    }

    /// The items of either kind of array.
    pub fn as_array(self) -> Option<&'static [Attr]> {
        if let AttrKind::Array(items) | AttrKind::DenseArray(_, items) = self.kind() { Some(items) } else { None }
    }

    /// The items of an array of integers.
    pub fn as_ints(self) -> Option<Vec<i64>> {
        self.as_array()?.iter().map(|item| item.as_i64()).collect()
    }

    /// The dictionary that this holds.
    pub fn as_dict(self) -> Option<Dict> {
        if let AttrKind::Dict(dict) = self.kind() { Some(*dict) } else { None }
    }

    /// The affine map that this holds.
    pub fn as_map(self) -> Option<&'static AffineMap> {
        if let AttrKind::Map(map) = self.kind() { Some(map) } else { None }
    }

    /// Displays the attribute without the type after its colon.
    pub fn literal(self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.kind() {
            AttrKind::Unit => f.write_str("unit"),
            AttrKind::Int(value, ty) if *ty == Type::int(1) => write!(f, "{}", *value != 0),
            AttrKind::Int(value, _) => write!(f, "{value}"),
            AttrKind::WideInt(value, _) => write!(f, "{value}"),
            AttrKind::Float(bits, ty) => ty.float_kind().unwrap_or(FloatKind::F64).write_literal(*bits, f),
            AttrKind::String(bytes) => Quoted(bytes).fmt(f),
            AttrKind::Keyword(word) => f.write_str(word),
            AttrKind::Type(ty) => ty.fmt(f),
            AttrKind::Symbol(path) => path.iter().enumerate().try_for_each(|(depth, name)| {
                f.write_str(if depth == 0 { "@" } else { "::@" }).and_then(|()| SymbolName(name).fmt(f))
            }),
            AttrKind::Array(items) => write!(f, "[{}]", items.iter().map(|item| item.in_list()).format(", ")),
            AttrKind::DenseArray(ty, items) if items.is_empty() => write!(f, "array<{ty}>"),
            AttrKind::DenseArray(ty, items) => {
                write!(f, "array<{ty}: {}>", items.iter().map(|item| item.literal()).format(", "))
            }
            AttrKind::Dict(dict) => write!(f, "{dict}"),
            AttrKind::Map(map) => write!(f, "{map}"),
            AttrKind::Dense(payload, ty) => payload.write(*ty, f),
            AttrKind::Other(text, _) => f.write_str(text),
        })
    }

    /// Displays the attribute as an array does, where `i64` and `f64` go without saying.
    pub(crate) fn in_list(self) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let is_default = match self.kind() {
                AttrKind::Int(_, ty) => *ty == Type::int(64),
                AttrKind::Float(bits, ty) => {
                    ty.float_kind() == Some(FloatKind::F64) && FloatKind::F64.literal(*bits).contains('.')
                }
                _ => false,
            };
            if is_default { write!(f, "{}", self.literal()) } else { write!(f, "{self}") }
        })
    }
}

impl From<Type> for Attr {
    fn from(ty: Type) -> Self {
        Self::new(AttrKind::Type(ty))
    }
}

impl From<Dict> for Attr {
    fn from(dict: Dict) -> Self {
        Self::new(AttrKind::Dict(dict))
    }
}

impl From<AffineMap> for Attr {
    fn from(map: AffineMap) -> Self {
        Self::new(AttrKind::Map(map))
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty() {
            Some(ty) if ty != Type::int(1) || !matches!(self.kind(), AttrKind::Int(..)) => {
                self.literal().fmt(f)?;
                f.write_str(" : ")?;
                ty.fmt(f)
            }
            _ => self.literal().fmt(f),
        }
    }
}

impl fmt::Debug for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
