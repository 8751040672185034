//! The text of one input.

use std::fmt;
use std::fs::File;
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use memmap2::{Mmap, MmapOptions};

use super::{Diagnostic, Result};

/// Offsets are 32 bits wide, which bounds the size of an input.
const MAX_BYTES: u64 = u32::MAX as u64 - 1;
/// Where messages say that the built-in files are.
const BUILTIN_FOLDER: &str = "<built-in>/";
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

enum Bytes {
    Owned(Vec<u8>),
    Embedded(&'static [u8]),
    Mapped(Mmap),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(bytes) => bytes,
            Self::Embedded(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// A named UTF-8 text, with LF line ends and no byte-order mark.
pub struct Source {
    name: String,
    /// Valid UTF-8.
    bytes: Bytes,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// Wraps text that is already in memory. `name` is what diagnostics call it.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Result<Arc<Self>> {
        Self::from_bytes(name.into(), Bytes::Owned(text.into().into_bytes()))
    }

    /// A file that is part of the binary.
    pub(crate) fn builtin(name: &str, text: &'static str) -> Arc<Self> {
        let (name, bytes) = ([BUILTIN_FOLDER, name].concat(), Bytes::Embedded(text.as_bytes()));
        Arc::new(Self { name, bytes, line_starts: OnceLock::new() })
    }

    pub(crate) fn is_builtin(&self) -> bool {
        matches!(self.bytes, Bytes::Embedded(_))
    }

    /// Reads a stream to its end.
    pub fn read(name: impl Into<String>, reader: impl Read) -> Result<Arc<Self>> {
        let (name, mut bytes) = (name.into(), Vec::with_capacity(1 << 12));
        reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&name, error))?;
        Self::from_bytes(name, Bytes::Owned(bytes))
    }

    /// Opens a file. A large one is mapped, so it must not be written to while it is in use.
    pub fn open(path: impl AsRef<Path>) -> Result<Arc<Self>> {
        const MAPPED_FROM: u64 = 1 << 20;
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, error))?;
        let size = file.metadata().map_err(|error| unreadable(&name, error))?.len();
        if size < MAPPED_FROM {
            return Self::read(name, file);
        }
        check_size(&name, size)?;
        // SAFETY: the caller leaves the file alone, and eqopt replaces files only by renaming.
        let map = unsafe { MmapOptions::new().populate().map(&file) };
        let map = map.map_err(|error| unreadable(&name, error))?;
        Self::from_bytes(name, Bytes::Mapped(map))
    }

    fn from_bytes(name: String, mut bytes: Bytes) -> Result<Arc<Self>> {
        check_size(&name, bytes.len() as u64)?;
        let text = match simdutf8::compat::from_utf8(&bytes) {
            Ok(_) if is_utf16_without_mark(&bytes) => return Err(not_text(name, &bytes, 0)),
            Ok(text) => text,
            Err(error) => return Err(not_text(name, &bytes, error.valid_up_to())),
        };
        if bytes.starts_with(BYTE_ORDER_MARK) || memchr::memchr(b'\r', &bytes).is_some() {
            bytes = Bytes::Owned(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").into());
        }
        Ok(Arc::new(Self { name, bytes, line_starts: OnceLock::new() }))
    }

    /// What diagnostics call this text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        // SAFETY: every constructor validates the bytes.
        unsafe { std::str::from_utf8_unchecked(&self.bytes) }
    }

    /// The line and column of a byte, both counted from 1. Columns count bytes, as MLIR's do.
    pub fn position(&self, offset: u32) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, (offset - starts[line - 1]) as usize + 1)
    }

    /// A part of this text.
    pub fn excerpt(self: &Arc<Self>, span: Span) -> Excerpt {
        Excerpt { source: self.clone(), span }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn unreadable(name: &str, error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {name}: {error}"))
}

fn check_size(name: &str, size: u64) -> Result<()> {
    if size > MAX_BYTES {
        return Err(Diagnostic::error(format!("{name} is past the limit of 4 GiB; keep weights in a parameter file")));
    }
    Ok(())
}

/// Every input starts with ASCII, which in UTF-16 has a zero in every other byte, and so passes for UTF-8.
fn is_utf16_without_mark(bytes: &[u8]) -> bool {
    matches!(bytes, [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..])
}

fn not_text(name: String, bytes: &[u8], valid: usize) -> Diagnostic {
    let (message, valid) = match bytes {
        [b'M', b'L', 0xEF, b'R', ..] => ("this is MLIR bytecode; convert it with `iree-opt IN -o OUT.mlir`", 0),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => ("this is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`", 0),
        [0, ..] if is_utf16_without_mark(bytes) => ("this is UTF-16; convert it with `iconv -f UTF-16BE -t UTF-8`", 0),
        _ if is_utf16_without_mark(bytes) => ("this is UTF-16; convert it with `iconv -f UTF-16LE -t UTF-8`", 0),
        _ => ("this byte is not UTF-8; save the file as UTF-8", valid),
    };
    let source = Source { name, bytes: Bytes::Owned(bytes[..valid].to_vec()), line_starts: OnceLock::new() };
    Arc::new(source).excerpt(Span::new(valid, valid)).error(message)
}

/// A part of a [`Source`] that keeps it alive. Excerpts are equal when their text is.
#[derive(Clone)]
pub struct Excerpt {
    /// The whole text.
    pub source: Arc<Source>,
    /// Where the part lies.
    pub span: Span,
}

impl Excerpt {
    /// The text of the part.
    #[inline]
    pub fn text(&self) -> &str {
        &self.source.text()[self.span.range()]
    }

    /// An error that points here.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.clone())
    }

    /// `file:line:column` of the first byte.
    pub fn location(&self) -> String {
        let (line, column) = self.source.position(self.span.start);
        format!("{}:{line}:{column}", self.source.name)
    }
}

impl PartialEq for Excerpt {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.text(), other.text()) || self.text() == other.text()
    }
}

impl Eq for Excerpt {}

impl Hash for Excerpt {
    /// Hashes evenly spaced samples, so that interning weights does not read them.
    fn hash<H: Hasher>(&self, state: &mut H) {
        const SAMPLES: usize = 16;
        const SAMPLE_BYTES: usize = 64;
        let bytes = self.text().as_bytes();
        bytes.len().hash(state);
        for chunk in bytes.chunks((bytes.len() / SAMPLES).max(SAMPLE_BYTES)) {
            chunk[..chunk.len().min(SAMPLE_BYTES)].hash(state);
        }
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.location())
    }
}
