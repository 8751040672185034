//! MLIR text in and out.
//!
//! ```
//! use eqopt::{dialect::Dialects, source::Source, text};
//!
//! let input = "func.func @f(%x: i32) -> i32 {\n  acme.log   %x  // unknown, and kept\n  return %x : i32\n}\n";
//! let dialects = Dialects::builtin();
//! let module = text::read(&Source::new("f.mlir", input)?, &dialects)?;
//! assert_eq!(text::Writer::new(&dialects).keep_comments(true).to_string(&module), input);
//! # Ok::<(), eqopt::source::Diagnostic>(())
//! ```

mod graft;
mod read;
mod write;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use graft::{graft, self_contained};
pub use write::Writer;

use crate::dialect::Dialects;
use crate::ir::Module;
use crate::source::{Result, Source};

/// The comment that separates the parts of a split file.
pub const SPLIT_MARKER: &str = "// -----";

/// Reads a module.
pub fn read(source: &Arc<Source>, dialects: &Dialects) -> Result<Module> {
    read_part(source, 0..source.text().len(), dialects)
}

/// Reads one of the parts that [`split`] finds.
pub fn read_part(source: &Arc<Source>, part: Range<usize>, dialects: &Dialects) -> Result<Module> {
    read::module(source, part, dialects).map_err(|fault| fault.into_diagnostic(source))
}

/// The parts of a text that lie between lines that start with [`SPLIT_MARKER`].
pub fn split(source: &Source) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    for line in source.text().split_inclusive('\n') {
        if line.trim_start().strip_prefix(SPLIT_MARKER).is_some_and(|rest| !rest.starts_with('-')) {
            parts.push(start..at);
            start = at + line.len();
        }
        at += line.len();
    }
    parts.push(start..at);
    parts
}
