//! Interned words, and how MLIR quotes them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::OnceLock;

use super::Attr;
use super::intern::{Cache, Interned, Pool};

/// An interned string: the name of an op, an attribute, a symbol or a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(Interned<NameData>);

struct NameData {
    text: Box<str>,
    reference: OnceLock<Attr>,
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.as_str().cmp(other.as_str()) }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Name {
    /// Interns `text`.
    pub fn new(text: &str) -> Self {
        static CACHE: Cache<NameData> = Cache::new();
        static POOL: Pool<NameData> = Pool::new(&CACHE);
        let data = |text: &str| NameData { text: text.into(), reference: OnceLock::new() };
        Self(POOL.intern(text, |text, known| **text == *known.text, data))
    }

    /// The place of the attribute `@name`, which is found from here rather than through a table.
    pub(super) fn reference(self) -> &'static OnceLock<Attr> {
        &self.0.get().reference
    }

    /// The text.
    pub fn as_str(self) -> &'static str {
        &self.0.get().text
    }

    pub(super) fn address(self) -> u64 {
        std::ptr::from_ref(self.0.get()) as u64
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl PartialEq<&str> for Name {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// Whether `byte` may continue a bare identifier.
#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Displays bytes as an MLIR string literal.
pub(crate) struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        let needs_escape = |byte: &u8| !matches!(byte, b' '..=b'~') || matches!(byte, b'"' | b'\\');
        for run in self.0.split_inclusive(needs_escape) {
            let last = run.last().copied().filter(needs_escape);
            f.write_str(str::from_utf8(&run[..run.len() - usize::from(last.is_some())]).unwrap_or_default())?;
            match last {
                Some(b'\\') => f.write_str("\\\\")?,
                Some(byte) => write!(f, "\\{byte:02X}")?,
                None => {}
            }
        }
        f.write_str("\"")
    }
}

/// Displays a symbol or dictionary key: bare if it is an identifier, otherwise quoted.
pub(crate) struct SymbolName<'a>(pub &'a str);

impl fmt::Display for SymbolName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let starts_well = self.0.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        if starts_well && self.0.bytes().all(is_word_byte) {
            f.write_str(self.0)
        } else {
            Quoted(self.0.as_bytes()).fmt(f)
        }
    }
}

/// The text of a type or attribute that eqopt does not look into. Spacing does not count in comparisons.
#[derive(Clone, Debug)]
pub struct Spelling(pub(crate) Box<str>);

impl Spelling {
    /// The bytes, less the spaces that are outside strings and do not separate two words.
    fn significant(&self) -> impl Iterator<Item = u8> {
        let bytes = self.0.as_bytes();
        let (mut quoted, mut escaped) = (false, false);
        bytes.iter().enumerate().filter_map(move |(at, &byte)| {
            quoted ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            let is_word = |at: usize| bytes.get(at).is_some_and(|&byte| is_word_byte(byte));
            (byte != b' ' || quoted || (is_word(at.wrapping_sub(1)) && is_word(at + 1))).then_some(byte)
        })
    }
}

impl Deref for Spelling {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq for Spelling {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.significant().eq(other.significant())
    }
}

impl Eq for Spelling {}

impl Hash for Spelling {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.significant().for_each(|byte| state.write_u8(byte));
    }
}
