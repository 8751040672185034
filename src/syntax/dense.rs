//! Reading `dense<…>`.

use super::{Cursor, Fault, Parsed};
use crate::ir::{Attr, AttrKind, Elements, Type};
use crate::source::Span;

impl Cursor<'_> {
    pub(super) fn dense(&mut self) -> Parsed<Attr> {
        let (start, opening) = (self.at, self.mark());
        self.word()?;
        if !self.sees("<") {
            return Err(self.expected("`<`"));
        }
        if self.look_ahead(|ahead| ahead.eat("<") && !ahead.sees("(") && ahead.sees_type()) {
            // `dense<TYPE : …>`, which lists attributes, is kept as it is written.
            self.reset(opening);
            return Ok(Attr::new(AttrKind::Other(self.spelling()?, None)));
        }
        // Otherwise the type comes last, and says how to read the elements.
        let body = self.mark();
        let is_string = self.look_ahead(|ahead| ahead.eat("<") && ahead.sees("\""));
        let is_splat = self.look_ahead(|ahead| ahead.eat("<") && !matches!(ahead.peek(), b'[' | b'>'));
        let mut hex = None;
        if is_string {
            self.expect("<")?;
            let quote = self.at;
            hex = self.raw_string()?.starts_with("0x").then(|| Span::new(quote + 3, self.last_end - 1));
            self.expect(">")?;
        } else if let Some(length) =
            memchr::memchr3(b'>', b'"', b'/', self.rest()).filter(|&at| self.rest()[at] == b'>')
        {
            // With no string or comment, these are numbers, and they are checked as they are read.
            self.advance_to(self.at + length + 1);
        } else {
            self.bracketed(|_| {})?;
        }
        self.expect(":")?;
        let ty = self.ty()?;
        let (end, whole) = (self.mark(), self.span_from(start));
        let attr = match (hex, Elements::new(ty).filter(|_| ty.shaped().is_some() && ty.element_count().is_some())) {
            (Some(digits), _) => return Ok(Attr::from_hex(self.source.excerpt(digits), ty)),
            // MLIR tells a splat of no elements from `dense<>`, so that keeps its spelling.
            (None, Some(elements)) if !(is_string || is_splat && ty.element_count() == Some(0)) => {
                self.reset(body);
                self.listed_elements(elements, ty, whole)?
            }
            _ => {
                self.reset(opening);
                Attr::new(AttrKind::Other(self.spelling()?, Some(ty)))
            }
        };
        self.reset(end);
        Ok(attr)
    }

    fn listed_elements(&mut self, mut elements: Elements, ty: Type, whole: Span) -> Parsed<Attr> {
        let body = self.mark();
        self.expect("<")?;
        let fits = match self.peek() {
            b'>' => ty.element_count() == Some(0),
            b'[' => self.element_rows(&mut elements, ty.shape().unwrap_or_default())?,
            _ => self.element_rows(&mut elements, &[])?,
        };
        if !fits || !self.sees(">") {
            self.reset(body);
            self.bracketed(|_| {})?;
            return Err(Fault::fatal(whole, format!("these elements do not have the shape of {ty}")));
        }
        Ok(elements.into_attr(ty))
    }

    /// Reads nested lists of elements, and says whether they have this shape.
    fn element_rows(&mut self, elements: &mut Elements, shape: &[i64]) -> Parsed<bool> {
        let Some((&size, inner)) = shape.split_first() else {
            if self.sees("[") {
                return Ok(false);
            }
            let is_pair = elements.is_complex();
            let mut number =
                |cursor: &mut Self| cursor.literal()?.bits(elements.number_type()).map(|bits| elements.push(bits));
            return if is_pair { Ok(self.list("(", ")", number)?.len() == 2) } else { number(self).map(|()| true) };
        };
        if !self.sees("[") {
            return Ok(false);
        }
        let mut fits = true;
        let rows = self.list("[", "]", |cursor| {
            fits &= cursor.nested(|cursor| cursor.element_rows(elements, inner))?;
            if fits { Ok(()) } else { Err(cursor.expected("elements in the shape of their type")) }
        });
        if fits { Ok(rows?.len() as i64 == size) } else { Ok(false) }
    }
}
