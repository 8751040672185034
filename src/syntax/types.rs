//! Reading types.

use super::{Cursor, Fault, Parsed};
use crate::ir::{Container, DYNAMIC, FloatKind, Name, Shaped, Signedness, Type, TypeKind, is_word_byte};

/// The widest integer type.
const MAX_INTEGER_WIDTH: u32 = 1 << 16;

/// Whether `word` starts a builtin type.
fn is_type_word(word: &str) -> bool {
    let sized = ["i", "si", "ui", "f", "bf", "tf"].iter().filter_map(|prefix| word.strip_prefix(prefix));
    sized.into_iter().any(|rest| rest.starts_with(|first: char| first.is_ascii_digit()) && !rest.contains('.'))
        || matches!(word, "index" | "none" | "token" | "tensor" | "vector" | "memref" | "complex" | "tuple")
}

impl Cursor<'_> {
    pub fn sees_type(&self) -> bool {
        matches!(self.peek(), b'!' | b'(') || is_type_word(self.peek_word())
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        let start = self.at;
        let likely_end = self.likely_type_end();
        let likely = &self.text[start..likely_end];
        if let Some(&known) = self.known_types.get(likely) {
            self.advance_to(likely_end);
            return Ok(known);
        }
        let ty = self.nested(Self::new_type)?;
        // Aliases are looked up each time, so that their growth is counted.
        if self.last_end == likely_end && (likely.contains(['.', '<']) || !likely.starts_with('!')) {
            self.known_types.insert(likely, ty);
        }
        Ok(ty)
    }

    /// Where the type here ends if it has no more than one pair of angle brackets.
    fn likely_type_end(&self) -> usize {
        const LONGEST: usize = 128;
        let end = self.run_end(self.at + usize::from(self.peek() == b'!'), is_word_byte);
        let rest = &self.text.as_bytes()[end..];
        match rest.first() {
            Some(b'<') => {
                memchr::memchr(b'>', &rest[..rest.len().min(LONGEST)]).map_or(self.at, |length| end + length + 1)
            }
            _ => end,
        }
    }

    fn new_type(&mut self) -> Parsed<Type> {
        let mark = self.mark();
        let word = self.peek_word();
        let kind = match word {
            _ if self.sees("(") => {
                let (inputs, results) = self.function_type()?;
                TypeKind::Function(inputs, results)
            }
            _ if self.sees("!") => return self.dialect_type(),
            "tensor" | "vector" | "memref" => match self.shaped_type() {
                Err(fault) if !fault.fatal && word == "vector" => {
                    self.reset(mark);
                    TypeKind::Other(self.spelling()?)
                }
                shaped => TypeKind::Shaped(shaped?),
            },
            "complex" | "tuple" => {
                self.word()?;
                match self.list("<", ">", Self::ty)? {
                    parts if word == "tuple" => TypeKind::Tuple(parts),
                    parts if parts.len() == 1 => TypeKind::Complex(parts[0]),
                    _ => {
                        return Err(Fault::fatal(
                            self.span_from(self.last_end - 1),
                            "a complex type has one element type",
                        ));
                    }
                }
            }
            _ if is_type_word(word) => return self.scalar_type(),
            _ => return Err(self.expected("a type")),
        };
        Ok(Type::new(kind))
    }

    fn scalar_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        let word = self.word()?;
        let floats = [FloatKind::F16, FloatKind::BF16, FloatKind::F32, FloatKind::F64];
        if let Some(kind) = floats.into_iter().find(|kind| kind.name() == word) {
            return Ok(Type::float(kind));
        }
        let (signedness, digits) = match word.split_once('i') {
            _ if word == "index" => return Ok(Type::index()),
            Some(("", digits)) => (Signedness::Signless, digits),
            Some(("s", digits)) => (Signedness::Signed, digits),
            Some(("u", digits)) => (Signedness::Unsigned, digits),
            _ => return Ok(Type::other(word)),
        };
        match digits.parse() {
            Ok(width @ 0..=MAX_INTEGER_WIDTH) => Ok(Type::new(TypeKind::Int(width, signedness))),
            _ => Err(Fault::fatal(
                self.span_from(start),
                format!("an integer's width must be a number up to the limit of {MAX_INTEGER_WIDTH}"),
            )),
        }
    }

    /// `(inputs) -> results`.
    pub fn function_type(&mut self) -> Parsed<(Vec<Type>, Vec<Type>)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// One type, or any number in parentheses.
    pub fn result_types(&mut self) -> Parsed<Vec<Type>> {
        if self.sees("(") { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    fn dimension(&mut self) -> Parsed<i64> {
        if self.eat("?") {
            return Ok(DYNAMIC);
        }
        let (start, end) = (self.at, self.run_end(self.at, |byte| byte.is_ascii_digit()));
        if start == end {
            return Err(self.expected("a size"));
        }
        self.take(end)
            .parse()
            .map_err(|_| Fault::fatal(self.span_from(start), "this size is past the limit of 63 bits"))
    }

    fn times(&mut self) -> Parsed<()> {
        (self.peek() == b'x').then(|| self.advance_to(self.at + 1)).ok_or_else(|| self.expected("`x`"))
    }

    fn shaped_type(&mut self) -> Parsed<Shaped> {
        let container = match self.word()? {
            "tensor" => Container::Tensor,
            "vector" => Container::Vector,
            _ => Container::MemRef,
        };
        self.expect("<")?;
        let mut shape = None;
        if self.eat("*") {
            self.times()?;
        } else {
            let sizes: &mut Vec<_> = shape.get_or_insert_default();
            while matches!(self.peek(), b'?' | b'0'..=b'9') {
                sizes.push(self.dimension()?);
                self.times()?;
            }
        }
        let (element, mut extras) = (self.ty()?, Vec::new());
        while self.eat(",") {
            extras.push(self.attr()?);
        }
        self.expect(">")?;
        Ok(Shaped { container, shape, element, extras })
    }

    fn dialect_type(&mut self) -> Parsed<Type> {
        if let Some(ty) = self.alias()?.and_then(|alias| alias.as_type()) {
            return Ok(ty);
        }
        let (mark, name) = (self.mark(), &self.text[self.at..self.sigil_end()]);
        if let Some(&name) = self.declared_types.iter().find(|declared| **declared == name) {
            match self.declared_type(name) {
                Ok(shaped) => return Ok(Type::new(TypeKind::Shaped(shaped))),
                Err(_) => self.reset(mark),
            }
        }
        Ok(Type::new(TypeKind::Other(self.spelling()?)))
    }

    /// `!name<[sizes],element>`.
    fn declared_type(&mut self, name: Name) -> Parsed<Shaped> {
        self.skip_token()?;
        self.expect("<")?;
        let shape = if self.eat("*") { None } else { Some(self.list("[", "]", Self::dimension)?) };
        self.expect(",")?;
        let element = self.ty()?;
        self.expect(">")?;
        Ok(Shaped { container: Container::Declared(name), shape, element, extras: Vec::new() })
    }
}
