//! A position in MLIR text, and the tokens found there.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::spelling::Aliases;
use crate::ir::layout::ResourceEntry;
use crate::ir::{Name, Type, is_word_byte};
use crate::source::{Diagnostic, Source, Span};

/// How deep regions, types and attributes may nest.
pub(crate) const MAX_NESTING: usize = 256;

/// Why some text could not be read.
pub(crate) struct Fault {
    pub span: Span,
    pub message: String,
    /// The text is wrong however it is read. Otherwise it may be a spelling that eqopt does not know.
    pub fatal: bool,
}

pub(crate) type Parsed<T> = Result<T, Box<Fault>>;

impl Fault {
    pub fn fatal(span: Span, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { span, message: message.into(), fatal: true })
    }

    pub fn into_diagnostic(self, source: &Arc<Source>) -> Diagnostic {
        source.excerpt(self.span).error(self.message)
    }
}

/// A place to come back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    at: usize,
    last_end: usize,
}

/// Always stands at the start of a token, or at the end.
pub(crate) struct Cursor<'a> {
    pub source: &'a Arc<Source>,
    /// The source up to the end of the part being read.
    pub text: &'a str,
    pub at: usize,
    /// The end of the token before `at`.
    pub last_end: usize,
    pub comments: Vec<Span>,
    pub(super) aliases: Aliases<'a>,
    pub(super) declared_types: &'a [Name],
    pub(super) known_types: HashMap<&'a str, Type>,
    pub(super) known_names: HashMap<&'a str, Name>,
    pub(super) resources: Option<HashMap<Name, ResourceEntry>>,
    pub(super) depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Arc<Source>, part: Range<usize>, declared_types: &'a [Name]) -> Self {
        let mut cursor = Self {
            source,
            text: &source.text()[..part.end],
            at: 0,
            last_end: 0,
            comments: Vec::new(),
            aliases: Aliases::default(),
            declared_types,
            known_types: HashMap::new(),
            known_names: HashMap::new(),
            resources: None,
            depth: 0,
        };
        cursor.advance_to(part.start);
        cursor
    }

    /// A cursor at `start` that knows the same aliases.
    pub fn fork(&self, start: usize) -> Self {
        Self { aliases: self.aliases.clone(), ..Self::new(self.source, start..self.text.len(), self.declared_types) }
    }

    /// Moves to where a fork of this cursor has got to.
    pub fn join(&mut self, fork: Self) {
        self.reset(fork.mark());
        let last = self.comments.last().map(|comment| comment.start);
        self.comments.extend(fork.comments.into_iter().filter(|comment| Some(comment.start) > last));
    }

    /// Ends a token at `end`, and skips the blank space and comments after it.
    #[inline]
    pub fn advance_to(&mut self, end: usize) {
        self.last_end = end;
        self.at = end;
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\t' => self.at += 1,
                b'/' if self.byte_at(self.at + 1) == b'/' => self.skip_comment(),
                _ => return,
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self) {
        let start = self.at;
        self.at = memchr::memchr(b'\n', self.rest()).map_or(self.text.len(), |length| start + length);
        if self.comments.last().is_none_or(|last| (last.start as usize) < start) {
            self.comments.push(Span::new(start, self.at));
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { at: self.at, last_end: self.last_end }
    }

    pub fn reset(&mut self, mark: Mark) {
        (self.at, self.last_end) = (mark.at, mark.last_end);
    }

    /// Runs `look` and comes back.
    pub fn look_ahead<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let found = look(self);
        self.reset(mark);
        found
    }

    /// The byte at `at`, or zero past the end.
    #[inline]
    pub fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.at)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn on_new_line(&self) -> bool {
        self.text.as_bytes()[self.last_end..self.at].contains(&b'\n')
    }

    /// From `start` to the end of the last token.
    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.last_end.max(start))
    }

    #[inline]
    pub(super) fn run_end(&self, from: usize, goes_on: impl Fn(u8) -> bool) -> usize {
        from + self.text.as_bytes()[from..].iter().take_while(|&&byte| goes_on(byte)).count()
    }

    /// Takes the text up to `end` as a token.
    #[inline]
    pub(super) fn take(&mut self, end: usize) -> &'a str {
        let token = &self.text[self.at..end];
        self.advance_to(end);
        token
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Fault> {
        let (span, message) = match self.at_end() {
            true => (Span::new(self.last_end, self.last_end), format!("expected {what}, but the file ends")),
            false => (Span::new(self.at, self.text.ceil_char_boundary(self.at + 1)), format!("expected {what}")),
        };
        Box::new(Fault { span, message, fatal: self.at_end() })
    }

    /// Whether the next token is this keyword or punctuation.
    #[inline]
    pub fn sees(&self, token: &str) -> bool {
        let (rest, token) = (self.rest(), token.as_bytes());
        match token {
            [only] if !is_word_byte(*only) => rest.first() == Some(only),
            _ => {
                rest.starts_with(token)
                    && !(is_word_byte(token[0]) && is_word_byte(self.byte_at(self.at + token.len())))
            }
        }
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.advance_to(self.at + token.len());
        }
        seen
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// The bare identifier here, or nothing.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        let starts = self.peek().is_ascii_alphabetic() || self.peek() == b'_';
        if starts { &self.text[self.at..self.run_end(self.at, is_word_byte)] } else { "" }
    }

    pub fn word(&mut self) -> Parsed<&'a str> {
        match self.peek_word().len() {
            0 => Err(self.expected("a name")),
            length => Ok(self.take(self.at + length)),
        }
    }

    /// The end of the `%value`, `^block`, `#attribute` or `!type` name that starts here.
    #[inline]
    pub fn sigil_end(&self) -> usize {
        self.sigil_end_at(self.at)
    }

    #[inline]
    pub fn sigil_end_at(&self, sigil: usize) -> usize {
        match self.byte_at(sigil + 1) {
            b'0'..=b'9' => self.run_end(sigil + 1, |byte| byte.is_ascii_digit()),
            _ => {
                let end = self.run_end(sigil + 1, |byte| is_word_byte(byte) || byte == b'-');
                end - usize::from(self.byte_at(end - 1) == b'-' && self.byte_at(end) == b'>')
            }
        }
    }

    /// A name that starts with `sigil`, which it includes.
    #[inline]
    pub fn sigil_name(&mut self, sigil: u8) -> Parsed<&'a str> {
        match (self.peek() == sigil).then(|| self.sigil_end()) {
            Some(end) if end > self.at + 1 => Ok(self.take(end)),
            _ => Err(self.expected(&format!("a name that starts with `{}`", char::from(sigil)))),
        }
    }

    /// Interns text of the source.
    pub fn name(&mut self, text: &'a str) -> Name {
        *self.known_names.entry(text).or_insert_with(|| Name::new(text))
    }

    /// A string literal: what stands between its quotes.
    pub fn raw_string(&mut self) -> Parsed<&'a str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (bytes, mut end) = (self.text.as_bytes(), self.at + 1);
        while let Some(length) = bytes.get(end..).and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest)) {
            end += length;
            match bytes[end] {
                b'\\' => end += 2,
                b'"' => return Ok(&self.take(end + 1)[1..]).map(|quoted| &quoted[..quoted.len() - 1]),
                _ => break,
            }
        }
        Err(Fault::fatal(Span::new(self.at, self.at + 1), "this string never ends"))
    }

    /// A string literal, with its escapes decoded.
    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        let start = self.at;
        let (mut rest, mut bytes) = (self.raw_string()?.as_bytes(), Vec::new());
        while let Some(plain) = memchr::memchr(b'\\', rest) {
            bytes.extend_from_slice(&rest[..plain]);
            let (byte, length) = match &rest[plain + 1..] {
                [b'n', ..] => (Some(b'\n'), 1),
                [b't', ..] => (Some(b'\t'), 1),
                [byte @ (b'"' | b'\\'), ..] => (Some(*byte), 1),
                digits => (digits.get(..2).and_then(|pair| hex::decode(pair).ok()).map(|byte| byte[0]), 2),
            };
            bytes.push(byte.ok_or_else(|| Fault::fatal(self.span_from(start), "this string has an unknown escape"))?);
            rest = &rest[plain + 1 + length..];
        }
        bytes.extend_from_slice(rest);
        Ok(bytes)
    }

    /// A bare identifier or a string.
    pub fn word_or_string(&mut self) -> Parsed<Name> {
        if self.peek() != b'"' {
            return self.word().map(|word| self.name(word));
        }
        let start = self.at;
        let text = String::from_utf8(self.string()?);
        text.map(|text| Name::new(&text)).map_err(|_| Fault::fatal(self.span_from(start), "this name is not UTF-8"))
    }

    /// `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Parsed<Name> {
        self.expect("@")?;
        self.word_or_string()
    }

    /// The text of a number, without its sign.
    pub(super) fn number_text(&mut self) -> Parsed<&'a str> {
        let digits = |from| self.run_end(from, |byte| byte.is_ascii_digit());
        let mut end = digits(self.at);
        if end == self.at {
            return Err(self.expected("a number"));
        } else if self.rest().starts_with(b"0x") && self.byte_at(self.at + 2).is_ascii_hexdigit() {
            end = self.run_end(self.at + 2, |byte| byte.is_ascii_hexdigit());
        } else if self.byte_at(end) == b'.' {
            end = digits(end + 1);
            let exponent = end + 1 + usize::from(matches!(self.byte_at(end + 1), b'+' | b'-'));
            if matches!(self.byte_at(end), b'e' | b'E') && self.byte_at(exponent).is_ascii_digit() {
                end = digits(exponent);
            }
        }
        Ok(self.take(end))
    }

    /// A decimal integer.
    pub fn integer(&mut self) -> Parsed<i64> {
        let mark = self.mark();
        let sign = if self.eat("-") { -1 } else { 1 };
        let magnitude = self.number_text()?.parse::<i128>().ok();
        magnitude.and_then(|magnitude| (sign * magnitude).try_into().ok()).ok_or_else(|| {
            self.reset(mark);
            self.expected("a 64-bit decimal integer")
        })
    }

    /// Items between `open` and `close`, with commas between them.
    pub fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while self.list_goes_on(items.is_empty(), close)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes what stands before an item of a list, or else its `close`.
    pub fn list_goes_on(&mut self, is_first: bool, close: &str) -> Parsed<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if is_first || self.eat(",") { Ok(true) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    /// Runs `read` one level deeper.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        self.aliases.reach(self.depth);
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub fn too_deep(&self) -> Box<Fault> {
        Fault::fatal(Span::new(self.at, self.at), format!("this nests past the limit of {MAX_NESTING} levels"))
    }

    /// Skips one token of any kind.
    pub fn skip_token(&mut self) -> Parsed<()> {
        match self.peek() {
            _ if self.at_end() => return Err(self.expected("more text")),
            b'"' => _ = self.raw_string()?,
            b'%' | b'^' | b'#' | b'!' => self.advance_to(self.sigil_end()),
            byte if is_word_byte(byte) => self.advance_to(self.run_end(self.at, is_word_byte)),
            _ if self.eat("->") || self.eat("=>") || self.eat("<=") => {}
            byte if byte.is_ascii_graphic() => self.advance_to(self.at + 1),
            _ => {
                let found = self.text[self.at..].chars().next().unwrap_or_default();
                let span = Span::new(self.at, self.at + found.len_utf8());
                return Err(Fault::fatal(
                    span,
                    format!("the character {found:?} may stand only in a string or a comment"),
                ));
            }
        }
        Ok(())
    }

    /// Updates the positions of the `open` brackets for the token here. An angle bracket may also be a comparison,
    /// so those need not pair up inside other brackets.
    pub fn track_bracket(&self, open: &mut Vec<usize>) -> Parsed<()> {
        let innermost = |open: &[usize]| open.last().map(|&at| self.byte_at(at));
        let opener = match self.peek() {
            b'(' | b'[' | b'{' | b'<' if !self.sees("<=") => {
                open.push(self.at);
                return Ok(());
            }
            b'>' if innermost(open) == Some(b'<') => b'<',
            b')' => b'(',
            b']' => b'[',
            b'}' => b'{',
            _ if self.at_end() && !open.is_empty() => return Err(self.unclosed(open[open.len() - 1])),
            _ => return Ok(()),
        };
        while opener != b'<' && open.len() > 1 && innermost(open) == Some(b'<') {
            open.pop();
        }
        match open.pop() {
            Some(at) if self.byte_at(at) == opener => Ok(()),
            Some(at) => Err(self.unclosed(at)),
            None => Err(Fault::fatal(
                Span::new(self.at, self.at + 1),
                format!("this `{}` closes nothing", char::from(self.peek())),
            )),
        }
    }

    pub fn unclosed(&self, at: usize) -> Box<Fault> {
        Fault::fatal(Span::new(at, at + 1), format!("this `{}` is never closed", char::from(self.byte_at(at))))
    }

    /// Skips from an opening bracket past its partner, showing each token to `visit` before it is passed.
    pub(super) fn bracketed(&mut self, mut visit: impl FnMut(&mut Self)) -> Parsed<()> {
        let mut open = Vec::new();
        loop {
            self.track_bracket(&mut open)?;
            visit(self);
            self.skip_token()?;
            if open.is_empty() {
                return Ok(());
            }
        }
    }

    /// Skips a `loc(…)`, if one is here.
    pub fn location(&mut self) -> Parsed<Option<Span>> {
        let start = self.at;
        if self.peek() != b'l' || !self.look_ahead(|ahead| ahead.eat("loc") && ahead.sees("(")) {
            return Ok(None);
        }
        self.expect("loc")?;
        self.bracketed(|_| {})?;
        Ok(Some(self.span_from(start)))
    }
}
