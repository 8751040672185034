//! The s-expressions of rule, dialect and pipeline files, with their positions.

use std::sync::Arc;

use super::{Diagnostic, Excerpt, Result, Source, Span, did_you_mean};

/// How deep lists may nest.
const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Sexp {
    pub form: Form,
    pub place: Excerpt,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    /// A bare word or number; its text is that of its place.
    Word,
    Text(Arc<str>),
    List(Arc<[Sexp]>),
}

/// Reads every form in a file.
pub(crate) fn read(source: &Arc<Source>) -> Result<Vec<Sexp>> {
    without_version(read_part(&source.excerpt(Span::new(0, source.text().len())))?)
}

/// Reads every form in a part of a file.
pub(crate) fn read_part(Excerpt { source, span }: &Excerpt) -> Result<Vec<Sexp>> {
    let bytes = &source.text().as_bytes()[..span.end as usize];
    let place = |start, end| source.excerpt(Span::new(start, end));
    let (mut items, mut open, mut at) = (Vec::new(), Vec::new(), span.start as usize);
    while let Some(&byte) = bytes.get(at) {
        let mut start = at;
        at += 1;
        let form = match byte {
            b';' => {
                at = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                continue;
            }
            b'(' if open.len() == MAX_DEPTH => {
                return Err(place(start, at).error(format!("lists nest past the limit of {MAX_DEPTH}")));
            }
            b'(' => {
                open.push((start, items.len()));
                continue;
            }
            b')' => {
                let first;
                (start, first) = open.pop().ok_or_else(|| place(start, at).error("this `)` closes nothing"))?;
                Form::List(items.drain(first..).collect())
            }
            b'"' => {
                let (text, length) =
                    quoted(&source.text()[at..]).ok_or_else(|| place(start, at).error("this string never ends"))?;
                at += length;
                Form::Text(text.into())
            }
            _ if byte.is_ascii_whitespace() => continue,
            _ => {
                at = word_end(bytes, start);
                Form::Word
            }
        };
        items.push(Sexp { form, place: place(start, at) });
    }
    match open.last() {
        Some(&(start, _)) => Err(place(start, start + 1).error("this `(` is never closed")),
        None => Ok(items),
    }
}

/// Checks and removes a leading `(version N)`. A file without one is of version 1.
fn without_version(mut forms: Vec<Sexp>) -> Result<Vec<Sexp>> {
    match forms.first().and_then(Sexp::call) {
        Some(("version", [number])) if number.word() == Some("1") => _ = forms.remove(0),
        Some(("version", _)) => return Err(forms[0].error("this eqopt reads only files of `(version 1)`")),
        _ => {}
    }
    Ok(forms)
}

fn word_end(bytes: &[u8], start: usize) -> usize {
    let ends = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b'(' | b')' | b';' | b'"');
    bytes[start..].iter().position(ends).map_or(bytes.len(), |length| start + length)
}

/// The string that `rest` starts inside, and its length in the file with the closing quote.
/// A backslash escapes a quote or a backslash; any other stays, as regexes need it.
fn quoted(rest: &str) -> Option<(String, usize)> {
    let (mut text, mut chars) = (String::new(), rest.char_indices().peekable());
    loop {
        match chars.next()? {
            (at, '"') => return Some((text, at + 1)),
            (_, '\\') => {
                text.push(chars.next_if(|(_, next)| matches!(next, '"' | '\\')).map_or('\\', |(_, next)| next))
            }
            (_, other) => text.push(other),
        }
    }
}

impl Sexp {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.place.error(message)
    }

    pub fn word(&self) -> Option<&str> {
        matches!(self.form, Form::Word).then(|| self.place.text())
    }

    /// The word, if it starts with `?`.
    #[inline]
    pub fn variable(&self) -> Option<&str> {
        let first = self.place.source.text().as_bytes()[self.place.span.start as usize];
        (first == b'?').then(|| self.place.text())
    }

    pub fn list(&self) -> Option<&[Sexp]> {
        match &self.form {
            Form::List(items) => Some(items),
            _ => None,
        }
    }

    /// The text of a word or of a string.
    pub fn atom(&self) -> Option<&str> {
        match &self.form {
            Form::Text(text) => Some(text),
            _ => self.word(),
        }
    }

    /// The first word of a list, and the items after it.
    pub fn call(&self) -> Option<(&str, &[Sexp])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.word()?, rest))
    }

    /// The items of a list, or this alone.
    pub fn one_or_many(&self) -> &[Sexp] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    pub fn expect_atom(&self, what: &str) -> Result<&str> {
        self.atom().ok_or_else(|| self.error(format!("expected {what}")))
    }

    /// An error for a `what` named `word` that is none of `known`.
    pub fn unknown<'a>(&self, what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        self.error(format!("unknown {what} `{word}`{}", did_you_mean(word, known)))
    }
}

/// The items of a form, split into those that stand alone and `:key value` pairs.
pub(crate) struct Arguments<'a> {
    pub positional: Vec<&'a Sexp>,
    /// Each key without its colon, the key's word, and the value.
    pub keyed: Vec<(&'a str, &'a Sexp, &'a Sexp)>,
}

impl<'a> Arguments<'a> {
    pub fn split(items: &'a [Sexp]) -> Result<Self> {
        let (mut split, mut items) = (Self { positional: Vec::new(), keyed: Vec::new() }, items.iter());
        while let Some(item) = items.next() {
            let Some(key) = item.word().and_then(|word| word.strip_prefix(':')) else {
                split.positional.push(item);
                continue;
            };
            if split.get(key).is_some() {
                return Err(item.error(format!("`:{key}` is given twice")));
            }
            let value = items.next().ok_or_else(|| item.error(format!("`:{key}` needs a value")))?;
            split.keyed.push((key, item, value));
        }
        Ok(split)
    }

    /// Like [`Self::split`], for a form that takes only the `known` keys.
    pub fn with_keys(items: &'a [Sexp], known: &[&str]) -> Result<Self> {
        let split = Self::split(items)?;
        match split.keyed.iter().find(|(key, ..)| !known.contains(key)) {
            Some((key, word, _)) => Err(word.unknown("option", key, known.iter().copied())),
            None => Ok(split),
        }
    }

    pub fn get(&self, key: &str) -> Option<&'a Sexp> {
        self.keyed.iter().find(|(name, ..)| *name == key).map(|(.., value)| *value)
    }

    /// The items under `key`; none if it is absent.
    pub fn items(&self, key: &str) -> &'a [Sexp] {
        self.get(key).map_or(&[], Sexp::one_or_many)
    }

    /// The positional items of `form`, which is written as `usage`.
    pub fn exactly<const N: usize>(&self, form: &Sexp, usage: &str) -> Result<[&'a Sexp; N]> {
        self.positional.as_slice().try_into().map_err(|_| form.error(format!("expected `{usage}`")))
    }
}
