//! The options of a pass: `key=value key=value`.

use std::fmt;

use itertools::Itertools;

use crate::source::{Diagnostic, Excerpt, Result, Span, did_you_mean};

/// An option that a pass takes.
#[derive(Clone, Copy, Debug)]
pub struct OptionInfo {
    /// What comes before the `=`.
    pub name: &'static str,
    /// What may come after it.
    pub kind: OptionKind,
    /// What it does, in one line.
    pub help: &'static str,
}

/// The values that an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// `true` or `false`. The name alone means `true`.
    Flag,
    /// A whole number, zero or more.
    Count,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any text, which help shows as this placeholder.
    Text(&'static str),
}

impl OptionKind {
    fn allows(self, value: &str) -> bool {
        match self {
            Self::Flag => matches!(value, "true" | "false" | "1" | "0"),
            Self::Count => value.parse::<u64>().is_ok(),
            Self::Choice(words) => words.contains(&value),
            Self::Text(_) => true,
        }
    }
}

impl fmt::Display for OptionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("true|false"),
            Self::Count => f.write_str("N"),
            Self::Choice(words) => f.write_str(&words.join("|")),
            Self::Text(placeholder) => f.write_str(placeholder),
        }
    }
}

#[derive(Clone, Debug)]
struct Setting {
    name: &'static str,
    value: String,
    place: Excerpt,
}

/// The options given to one pass. They display as a flag takes them.
#[derive(Clone, Debug, Default)]
pub struct Options(Vec<Setting>);

impl Options {
    /// Reads `key=value key=value`. Quotes or braces around a value let it hold spaces.
    pub fn parse(text: &Excerpt, known: &[OptionInfo]) -> Result<Self> {
        let (mut options, mut rest) = (Self::default(), trimmed(text));
        while !rest.text().is_empty() {
            let end = find_outside_groups(&rest, |byte| byte.is_ascii_whitespace())?.unwrap_or(rest.text().len());
            let item = part(&rest, 0, end);
            match item.text().split_once('=') {
                Some((key, value)) => {
                    options.set(known, key, &item, unwrapped(value), &part(&item, key.len() + 1, end))?
                }
                None => options.set(known, item.text(), &item, "", &item)?,
            }
            rest = trimmed(&part(&rest, end, rest.text().len()));
        }
        Ok(options)
    }

    /// Checks and adds one option.
    pub(crate) fn set(
        &mut self,
        known: &[OptionInfo],
        key: &str,
        key_place: &Excerpt,
        value: &str,
        place: &Excerpt,
    ) -> Result<()> {
        let names = || known.iter().map(|info| info.name);
        let Some(info) = known.iter().find(|info| info.name == key) else {
            let hint = match did_you_mean(key, names()) {
                _ if known.is_empty() => "; this pass takes none".into(),
                hint if hint.is_empty() => format!("; this pass takes {}", names().format(", ")),
                hint => hint,
            };
            return Err(key_place.error(format!("unknown option `{key}`{hint}")));
        };
        let value = if info.kind == OptionKind::Flag && value.is_empty() { "true" } else { value };
        if self.text(key).is_some() {
            return Err(key_place.error(format!("`{key}` is given twice")));
        }
        if !info.kind.allows(value) {
            return Err(place.error(format!("expected `{key}={}`", info.kind)));
        }
        self.0.push(Setting { name: info.name, value: value.into(), place: place.clone() });
        Ok(())
    }

    /// Each option that was given, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|setting| (setting.name, setting.value.as_str()))
    }

    /// Whether none was given.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The value of an option of any kind.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// Whether an [`OptionKind::Flag`] is set.
    pub fn flag(&self, name: &str) -> bool {
        matches!(self.text(name), Some("true" | "1"))
    }

    /// The value of an [`OptionKind::Count`].
    pub fn count(&self, name: &str) -> Option<u64> {
        self.text(name)?.parse().ok()
    }

    /// An error that points at the value of an option.
    pub fn error(&self, name: &str, message: impl Into<String>) -> Diagnostic {
        let place = self.0.iter().find(|setting| setting.name == name).map(|setting| setting.place.clone());
        Diagnostic { place, ..Diagnostic::error(message) }
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = self.iter().format_with(" ", |(name, value), emit| {
            let is_plain = !value.contains(|next: char| next.is_ascii_whitespace() || "{}'\"".contains(next));
            let (open, close) = match value {
                _ if is_plain => ("", ""),
                _ if !value.contains('"') => ("\"", "\""),
                _ if !value.contains('\'') => ("'", "'"),
                _ => ("{", "}"),
            };
            emit(&format_args!("{name}={open}{value}{close}"))
        });
        write!(f, "{settings}")
    }
}

fn unwrapped(value: &str) -> &str {
    let mut pairs = [('"', '"'), ('\'', '\''), ('{', '}')].into_iter();
    pairs.find_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close)).unwrap_or(value)
}

/// The bytes of `text` from `start` up to `end`.
pub(super) fn part(text: &Excerpt, start: usize, end: usize) -> Excerpt {
    let base = text.span.start as usize;
    text.source.excerpt(Span::new(base + start, base + end))
}

pub(super) fn trimmed(text: &Excerpt) -> Excerpt {
    let start = text.text().len() - text.text().trim_ascii_start().len();
    part(text, start, start + text.text().trim_ascii().len())
}

/// The offset of the first byte that passes `wanted` and is outside all quotes and braces.
pub(super) fn find_outside_groups(text: &Excerpt, mut wanted: impl FnMut(u8) -> bool) -> Result<Option<usize>> {
    let mut open: Vec<(usize, u8)> = Vec::new();
    for (at, byte) in text.text().bytes().enumerate() {
        match (open.last(), byte) {
            (Some(&(_, closer)), _) if byte == closer => _ = open.pop(),
            (Some((_, b'"' | b'\'')), _) => {}
            (None, _) if wanted(byte) => return Ok(Some(at)),
            (_, b'"' | b'\'') => open.push((at, byte)),
            (_, b'{') => open.push((at, b'}')),
            _ => {}
        }
    }
    let unclosed = open.last().map(|&(at, _)| part(text, at, at + 1));
    unclosed.map_or(Ok(None), |opener| Err(opener.error(format!("this `{}` is never closed", opener.text()))))
}
