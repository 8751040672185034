//! The elements of constant tensors and vectors. Large ones stay text until someone asks for them.

use std::borrow::Cow;
use std::fmt::{self, Display};

use super::{Attr, AttrKind, Name, SymbolName, Type, TypeKind};
use crate::source::Excerpt;

/// How an [`AttrKind::Dense`] holds its elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Payload {
    /// Little-endian bytes, each number padded to whole bytes. A splat holds one element.
    Bytes(Vec<u8>),
    /// The digits of a large `dense<"0x…">` that is not a splat.
    Hex(Excerpt),
    /// `dense_resource<name>`, and the digits of its data if the file has them.
    Resource(Name, Option<Excerpt>),
}

/// Decoded elements, in row-major order.
#[derive(Clone, Debug)]
pub struct Elements {
    bytes: Cow<'static, [u8]>,
    /// The type of one number: the element type, or a part of a complex element.
    number: Type,
    parts: usize,
    stride: usize,
}

impl Elements {
    /// An empty list for elements of `ty`, if they are made of numbers of at most 128 bits.
    pub fn new(ty: Type) -> Option<Self> {
        let (number, parts) = match ty.element().kind() {
            TypeKind::Complex(part) => (*part, 2),
            _ => (ty.element(), 1),
        };
        let width = number.width().filter(|width| (1..=128).contains(width))?;
        Some(Self { bytes: Cow::Borrowed(&[]), number, parts, stride: width.div_ceil(8) as usize })
    }

    /// Appends the bits of a number. A complex element is two numbers.
    pub fn push(&mut self, bits: u128) {
        let bits = bits & self.mask();
        self.bytes.to_mut().extend_from_slice(&bits.to_le_bytes()[..self.stride]);
    }

    fn mask(&self) -> u128 {
        u128::MAX >> (128 - self.number.width().unwrap_or(128))
    }

    /// How many numbers are stored. A splat stores those of one element.
    pub fn stored(&self) -> usize {
        self.bytes.len() / self.stride
    }

    /// The bytes in one element.
    pub(crate) fn element_size(&self) -> usize {
        self.stride * self.parts
    }

    /// Whether each element is two numbers.
    pub fn is_complex(&self) -> bool {
        self.parts == 2
    }

    /// The type of one number.
    pub fn number_type(&self) -> Type {
        self.number
    }

    /// Whether one element stands for all.
    pub fn is_splat(&self) -> bool {
        self.stored() == self.parts
    }

    /// The bits of the number at `index`, zero-extended. A splat repeats.
    pub fn bits(&self, index: usize) -> u128 {
        let index = if self.is_splat() { index % self.parts } else { index };
        let mut bytes = [0; 16];
        bytes[..self.stride].copy_from_slice(&self.bytes[index * self.stride..][..self.stride]);
        u128::from_le_bytes(bytes) & self.mask()
    }

    /// The number at `index`, as an attribute.
    pub fn number(&self, index: usize) -> Attr {
        match self.number.kind() {
            TypeKind::Float(_) => Attr::new(AttrKind::Float(self.bits(index) as u64, self.number)),
            _ => Attr::int(self.bits(index) as i128, self.number),
        }
    }

    /// The attribute of type `ty` with these elements: one for a splat, otherwise all.
    pub fn into_attr(self, ty: Type) -> Attr {
        let size = self.element_size();
        let mut bytes = self.bytes.into_owned();
        if ty.element_count() == Some(0) {
            bytes.clear();
        } else if repeats(&bytes, size) {
            bytes.truncate(size);
        }
        Attr::new(AttrKind::Dense(Payload::Bytes(bytes), ty))
    }

    /// Decodes hexadecimal digits, which must give one element of `ty` or all of them.
    pub(crate) fn from_hex(digits: &str, ty: Type) -> Option<Self> {
        let mut elements = Self::new(ty)?;
        let (bytes, count) = (hex::decode(digits).ok()?, usize::try_from(ty.element_count()?).ok()?);
        if bytes.len() == elements.element_size() || Some(bytes.len()) == count.checked_mul(elements.element_size()) {
            elements.bytes = bytes.into();
            return Some(elements);
        }
        None
    }

    fn literal(&self, index: usize) -> impl Display {
        fmt::from_fn(move |f| match self.number.float_kind() {
            Some(kind) => kind.write_literal(self.bits(index) as u64, f),
            None => self.number(index).literal().fmt(f),
        })
    }

    fn write_nested(&self, shape: &[i64], next: &mut usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((&size, inner)) = shape.split_first() else {
            *next += self.parts;
            let part = |back: usize| self.literal(*next - back);
            return if self.parts == 2 { write!(f, "({},{})", part(2), part(1)) } else { part(1).fmt(f) };
        };
        f.write_str("[")?;
        for position in 0..size {
            f.write_str(if position == 0 { "" } else { ", " })?;
            self.write_nested(inner, next, f)?;
        }
        f.write_str("]")
    }
}

/// Whether `bytes` are their first `size` over and over.
fn repeats(bytes: &[u8], size: usize) -> bool {
    bytes.len() >= size && bytes[size..] == bytes[..bytes.len() - size]
}

impl Payload {
    pub(super) fn write(&'static self, ty: Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// MLIR prints more elements than this in hexadecimal.
        const MOST_IN_DECIMAL: usize = 100;
        match (self, Elements::new(ty)) {
            (Self::Resource(name, _), _) => write!(f, "dense_resource<{}>", SymbolName(name)),
            (Self::Hex(digits), _) => write!(f, "dense<\"0x{}\">", digits.text()),
            (Self::Bytes(bytes), _) if bytes.is_empty() => f.write_str("dense<>"),
            // Releases of MLIR disagree on how `i1` is packed in hexadecimal.
            (Self::Bytes(bytes), Some(empty))
                if bytes.len() <= MOST_IN_DECIMAL * empty.element_size() || empty.mask() == 1 =>
            {
                let elements = Elements { bytes: Cow::Borrowed(bytes), ..empty };
                f.write_str("dense<")?;
                let shape = if elements.is_splat() { &[] } else { ty.shape().unwrap_or_default() };
                elements.write_nested(shape, &mut 0, f)?;
                f.write_str(">")
            }
            (Self::Bytes(bytes), _) => write!(f, "dense<\"0x{}\">", hex::encode_upper(bytes)),
        }
    }
}

impl Attr {
    /// The bits of a float or of an integer of at most 128, as [`Elements::push`] takes them.
    pub(crate) fn number_bits(self) -> Option<u128> {
        match self.kind() {
            AttrKind::Int(value, _) => Some(*value as u128),
            AttrKind::Float(bits, _) => Some((*bits).into()),
            _ => None,
        }
    }

    /// The constant of type `ty` in which every element is the number `scalar`. For a scalar type that is `scalar`.
    pub fn splat(scalar: Attr, ty: Type) -> Option<Attr> {
        if scalar.ty()? != ty.element() {
            return None;
        }
        if ty.shaped().is_none() {
            return Some(scalar);
        }
        ty.element_count()?;
        let mut elements = Elements::new(ty)?;
        elements.push(scalar.number_bits()?);
        Some(elements.into_attr(ty))
    }

    /// This constant as the value of type `ty` that an op makes of it. The elements of a dialect's own shaped type
    /// are written with a builtin tensor type.
    pub(crate) fn as_value_of(self, ty: Type) -> Option<Attr> {
        match self.kind() {
            _ if !ty.is_declared() => self.ty().map(|_| self),
            AttrKind::Dense(payload, own) if (own.shape(), own.element()) == (ty.shape(), ty.element()) => {
                Some(Attr::new(AttrKind::Dense(payload.clone(), ty)))
            }
            _ => None,
        }
    }

    /// The reverse of [`Self::as_value_of`].
    pub(crate) fn as_written(self) -> Option<Attr> {
        match self.kind() {
            AttrKind::Dense(payload, ty) if ty.is_declared() => {
                Some(Attr::new(AttrKind::Dense(payload.clone(), Type::tensor(ty.shape()?, ty.element()))))
            }
            _ => Some(self),
        }
    }

    /// The attribute written `dense<"0x{digits}">`. Only a splat or a short one is decoded now.
    pub(crate) fn from_hex(digits: Excerpt, ty: Type) -> Attr {
        const MOST_DECODED_DIGITS: usize = 2048;
        let text = digits.text();
        let first =
            Elements::new(ty).map(|empty| 2 * empty.element_size()).filter(|&size| repeats(text.as_bytes(), size));
        let needed = first.and_then(|size| text.get(..size)).or((text.len() <= MOST_DECODED_DIGITS).then_some(text));
        // Packed `i1` has the length of a splat, so a single byte of it is left undecoded.
        let is_clear = |elements: &Elements| {
            elements.mask() != 1
                || elements.bytes.iter().all(|&byte| byte <= 1)
                    && (text.len() as u64 / 2 == ty.element_count().unwrap_or(0)
                        || first.is_some() && text.starts_with("00"))
        };
        match needed.and_then(|digits| Elements::from_hex(digits, ty)).filter(is_clear) {
            Some(elements) => elements.into_attr(ty),
            None => Attr::new(AttrKind::Dense(Payload::Hex(digits), ty)),
        }
    }

    /// Decodes the elements. `None` if this has none, or they are missing or in a format that eqopt does not know.
    pub fn elements(self) -> Option<Elements> {
        /// The data of a resource starts with its alignment, in four bytes.
        const ALIGNMENT_DIGITS: usize = 8;
        let AttrKind::Dense(payload, ty) = self.kind() else { return None };
        match payload {
            Payload::Bytes(bytes) => Some(Elements { bytes: Cow::Borrowed(bytes), ..Elements::new(*ty)? }),
            Payload::Hex(_) if ty.element().width() == Some(1) => None,
            Payload::Hex(digits) => Elements::from_hex(digits.text(), *ty),
            Payload::Resource(_, digits) => Elements::from_hex(digits.as_ref()?.text().get(ALIGNMENT_DIGITS..)?, *ty),
        }
    }

    /// A number itself, or the number that fills a splat. It never decodes a large constant.
    pub fn splat_value(self) -> Option<Attr> {
        match self.kind() {
            AttrKind::Int(..) | AttrKind::WideInt(..) | AttrKind::Float(..) => Some(self),
            AttrKind::Dense(payload, ty) if matches!(payload, Payload::Bytes(_)) || ty.element_count() == Some(1) => {
                self.elements().filter(|elements| elements.stored() == 1).map(|elements| elements.number(0))
            }
            _ => None,
        }
    }
}
