//! Taking the ops of one file into the module of another.

use crate::dialect::Dialects;
use crate::ir::{AttrKind, Module, Op, Payload};
use crate::source::{Result, Source};
use crate::syntax::{Cursor, Fault, Parsed};

/// How long the text may grow when its aliases are written out.
const MAX_EXPANDED_BYTES: usize = 1 << 28;

/// The text of the ops in `module`, made to need nothing else in its file: aliases and resources are written out,
/// and locations left out.
pub(crate) fn self_contained(module: &Module, dialects: &Dialects) -> Result<String> {
    expand(module, dialects).map_err(|fault| fault.into_diagnostic(&module.source))
}

fn expand(module: &Module, dialects: &Dialects) -> Parsed<String> {
    let mut cursor = Cursor::new(&module.source, module.layout.span.range(), dialects.shaped_types());
    for directive in &module.layout.directives {
        cursor.advance_to(directive.start as usize);
        if matches!(cursor.peek(), b'#' | b'!') {
            cursor.alias_definition()?;
        }
    }
    let mut text = String::new();
    for origin in module.ops().iter().filter_map(|op| op.origin) {
        let mut cursor = cursor.fork(origin.start as usize);
        text.push('\n');
        while cursor.at < origin.end as usize {
            let (start, blank) = (cursor.at, &cursor.text[cursor.last_end.min(cursor.at)..cursor.at]);
            if cursor.location()?.is_some() {
                continue;
            }
            text += blank.rfind('\n').map_or(blank, |line| &blank[line..]);
            token(&mut cursor, &mut text)?;
            if text.len() > MAX_EXPANDED_BYTES {
                let message =
                    format!("with its aliases written out, this is past the limit of {MAX_EXPANDED_BYTES} bytes");
                return Err(Fault::fatal(cursor.span_from(start), message));
            }
        }
    }
    Ok(text + "\n")
}

/// Appends the next token, or what it stands for.
fn token(cursor: &mut Cursor, text: &mut String) -> Parsed<()> {
    let start = cursor.at;
    // The `#1` of `%0#1` is no alias.
    let alias = cursor
        .peek_alias()
        .filter(|_| cursor.peek() == b'!' || start > cursor.last_end || !text.ends_with(char::is_alphanumeric));
    let value = match alias {
        None if cursor.peek_word() == "dense_resource" => cursor.attr()?,
        None => return cursor.skip_token().map(|()| *text += &cursor.text[start..cursor.last_end]),
        Some(value) => cursor.skip_token().map(|()| value)?,
    };
    let is_resource = matches!(value.kind(), AttrKind::Dense(Payload::Resource(..), _));
    let value = match value.ty().filter(|_| is_resource) {
        Some(ty) => value.elements().map(|elements| elements.into_attr(ty)),
        None => Some(value),
    };
    let value = value
        .ok_or_else(|| Fault::fatal(cursor.span_from(start), "the data of this resource is missing or unreadable"))?;
    *text += &value.to_string();
    Ok(())
}

/// Reads the ops in a [`self_contained`] text, so that they can be put anywhere in `module`.
///
/// The text goes after the end of the module's source, where it disturbs no position and is never written by itself.
pub(crate) fn graft(module: &mut Module, text: &str, dialects: &Dialects) -> Result<Vec<Op>> {
    let source = Source::new(module.source.name(), [module.source.text(), text].concat())?;
    let part = module.source.text().len()..source.text().len();
    let (mut ops, layout) = super::read::more_ops(&source, part, &module.layout, dialects)
        .map_err(|fault| fault.into_diagnostic(&source))?;
    for op in &mut ops {
        op.walk_mut(&mut |op| op.origin.iter_mut().for_each(|origin| origin.moved = true));
    }
    (module.source, module.layout) = (source, layout.into());
    Ok(ops)
}
