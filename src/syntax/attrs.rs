//! Reading attributes.

use num_bigint::BigInt;
use num_traits::Num;

use super::{Cursor, Fault, Parsed};
use crate::ir::{Attr, AttrKind, Dict, FloatKind, Name, Signedness, Spelling, Type, TypeKind};
use crate::source::Span;

/// A number or a truth value, before its type is known.
#[derive(Clone, Copy)]
pub(super) struct Literal<'a> {
    negative: bool,
    text: &'a str,
    span: Span,
}

impl Literal<'_> {
    fn digits(&self) -> (&str, u32) {
        match self.text {
            "true" => ("1", 10),
            "false" => ("0", 10),
            text => text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16)),
        }
    }

    fn misfit(&self, ty: Type) -> Box<Fault> {
        Fault::fatal(self.span, format!("this is not a value of type {ty}"))
    }

    /// The bits of the literal, for a float or an integer of at most 128 bits.
    pub fn bits(&self, ty: Type) -> Parsed<u128> {
        let (digits, radix) = self.digits();
        if let (Some(kind), 10) = (ty.float_kind(), radix) {
            let magnitude: f64 = digits.parse().map_err(|_| self.misfit(ty))?;
            return Ok(kind.encode(if self.negative { -magnitude } else { magnitude }).into());
        }
        let magnitude = u128::from_str_radix(digits, radix).map_err(|_| self.misfit(ty))?;
        let largest = if self.negative { magnitude.saturating_sub(1) } else { magnitude };
        self.check_fit((128 - largest.leading_zeros()).into(), ty)?;
        Ok(if self.negative { magnitude.wrapping_neg() } else { magnitude })
    }

    /// Checks that `ty` has room for this many bits and any sign.
    fn check_fit(&self, bits: u64, ty: Type) -> Parsed<()> {
        let signed = self.negative || matches!(ty.kind(), TypeKind::Int(_, Signedness::Signed));
        if bits + u64::from(signed) > ty.width().unwrap_or(0).into() && bits > 0 {
            Err(self.misfit(ty))
        } else {
            Ok(())
        }
    }

    fn attr(&self, ty: Type) -> Parsed<Attr> {
        /// No integer type needs more digits, and converting them takes quadratic time.
        const MOST_DIGITS: usize = 20_000;
        Ok(match ty.kind() {
            TypeKind::Float(_) => Attr::new(AttrKind::Float(self.bits(ty)? as u64, ty)),
            TypeKind::Index | TypeKind::Int(..128, _) => Attr::int(self.bits(ty)? as i128, ty),
            TypeKind::Int(..) => {
                let (digits, radix) = self.digits();
                let magnitude = (digits.len() <= MOST_DIGITS).then(|| BigInt::from_str_radix(digits, radix).ok());
                let magnitude = magnitude.flatten().ok_or_else(|| self.misfit(ty))?;
                self.check_fit((&magnitude - u8::from(self.negative)).bits(), ty)?;
                Attr::wide_int(if self.negative { -magnitude } else { magnitude }, ty)
            }
            _ => {
                let text = format!("{}{}", if self.negative { "-" } else { "" }, self.text);
                Attr::new(AttrKind::Other(Spelling(text.into()), Some(ty)))
            }
        })
    }
}

impl<'a> Cursor<'a> {
    pub fn attr(&mut self) -> Parsed<Attr> {
        self.nested(Self::any_attr)
    }

    fn any_attr(&mut self) -> Parsed<Attr> {
        let kind = match self.peek() {
            b'-' | b'0'..=b'9' => {
                let literal = self.literal()?;
                let default = || if literal.text.contains('.') { Type::float(FloatKind::F64) } else { Type::int(64) };
                return literal.attr(self.stated_type()?.unwrap_or_else(default));
            }
            b'"' => {
                let start = self.at;
                let bytes = self.string()?;
                let text = &self.text[start..self.last_end];
                self.stated_type()?
                    .map_or(AttrKind::String(bytes), |ty| AttrKind::Other(Spelling(text.into()), Some(ty)))
            }
            b'@' => return self.symbol_ref(),
            b'[' => AttrKind::Array(self.list("[", "]", Self::attr)?),
            b'{' => AttrKind::Dict(self.dict()?),
            b'#' => match self.alias()? {
                Some(value) => return Ok(value),
                None => AttrKind::Other(self.spelling()?, self.stated_type()?),
            },
            _ => return self.keyword_attr(),
        };
        Ok(Attr::new(kind))
    }

    fn keyword_attr(&mut self) -> Parsed<Attr> {
        let kind = match self.peek_word() {
            "true" | "false" => return self.literal()?.attr(Type::int(1)),
            "unit" => return self.word().map(|_| Attr::unit()),
            "dense" => return self.dense(),
            "dense_resource" => return self.dense_resource(),
            "affine_map" => return self.affine_map(),
            "array" => self.dense_array()?,
            "affine_set" | "strided" => AttrKind::Other(self.spelling()?, None),
            "sparse" | "opaque" => AttrKind::Other(self.spelling()?, self.stated_type()?),
            word @ ("loc" | "distinct") => {
                let mut text = self.word()?.to_owned();
                self.append_bracketed(&mut text)?;
                if word == "distinct" {
                    self.append_bracketed(&mut text)?;
                }
                AttrKind::Other(Spelling(text.into()), None)
            }
            _ if self.sees_type() => AttrKind::Type(self.ty()?),
            _ => return Err(self.expected("an attribute")),
        };
        Ok(Attr::new(kind))
    }

    fn stated_type(&mut self) -> Parsed<Option<Type>> {
        if self.eat(":") { self.ty().map(Some) } else { Ok(None) }
    }

    pub(super) fn literal(&mut self) -> Parsed<Literal<'a>> {
        let start = self.at;
        let negative = self.eat("-");
        let text = if self.sees("true") || self.sees("false") { self.word()? } else { self.number_text()? };
        Ok(Literal { negative, text, span: self.span_from(start) })
    }

    /// A number of type `ty`, written without it.
    pub fn number(&mut self, ty: Type) -> Parsed<Attr> {
        self.literal()?.attr(ty)
    }

    fn dense_array(&mut self) -> Parsed<AttrKind> {
        self.word()?;
        self.expect("<")?;
        let ty = self.ty()?;
        let items = if self.eat(">") { Vec::new() } else { self.list(":", ">", |cursor| cursor.number(ty))? };
        Ok(AttrKind::DenseArray(ty, items))
    }

    /// `@root::@nested`.
    pub fn symbol_ref(&mut self) -> Parsed<Attr> {
        let mut path = vec![self.symbol_name()?];
        while self.eat("::") {
            path.push(self.symbol_name()?);
        }
        Ok(Attr::new(AttrKind::Symbol(path)))
    }

    pub fn dict(&mut self) -> Parsed<Dict> {
        self.dict_entries().map(|mut entries| Dict::from_entries(&mut entries))
    }

    pub fn dict_entries(&mut self) -> Parsed<Vec<(Name, Attr)>> {
        self.list("{", "}", Self::dict_entry)
    }

    /// `key = value`, or a key alone.
    pub fn dict_entry(&mut self) -> Parsed<(Name, Attr)> {
        Ok((self.word_or_string()?, if self.eat("=") { self.attr()? } else { Attr::unit() }))
    }
}
