//! MLIR's tokens, types and attributes: all of its syntax that does not depend on an op.

mod affine;
mod attrs;
mod cursor;
mod dense;
mod resources;
mod spelling;
mod types;

pub(crate) use cursor::{Cursor, Fault, MAX_NESTING, Parsed};

use crate::ir::{Attr, Name, Type};
use crate::source::{Result, Source};

/// Reads a type that is all of `text`. `declared` are the shaped types of dialects.
pub(crate) fn read_type(text: &str, declared: &[Name]) -> Result<Type> {
    read_whole(text, declared, |cursor| cursor.ty())
}

/// Reads an attribute that is all of `text`.
pub(crate) fn read_attr(text: &str, declared: &[Name]) -> Result<Attr> {
    read_whole(text, declared, |cursor| cursor.attr())
}

fn read_whole<T>(text: &str, declared: &[Name], read: impl FnOnce(&mut Cursor) -> Parsed<T>) -> Result<T> {
    let source = Source::new("<text>", text)?;
    let mut cursor = Cursor::new(&source, 0..source.text().len(), declared);
    let whole = read(&mut cursor)
        .and_then(|value| if cursor.at_end() { Ok(value) } else { Err(cursor.expected("no more text")) });
    whole.map_err(|fault| fault.into_diagnostic(&source))
}
