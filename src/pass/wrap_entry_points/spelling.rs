//! How IREE prints its dialects' types and attributes, which eqopt otherwise keeps as they were written.

use std::fmt::Write;

use crate::source::Source;
use crate::syntax::Cursor;

/// The text of a type or an attribute, with the spacing, maps and implied types of IREE's printing.
pub(super) fn as_iree_prints(text: String) -> String {
    if text.starts_with("!torch.") {
        return text.replace(", ", ",");
    }
    let has_iree_attribute = ["#iree_", "#hal.", "#stream."].iter().any(|prefix| text.contains(prefix));
    has_iree_attribute.then(|| respaced(&text)).flatten().unwrap_or(text)
}

fn respaced(text: &str) -> Option<String> {
    let source = Source::new("", text).ok()?;
    let (mut cursor, mut out) = (Cursor::new(&source, 0..source.text().len(), &[]), String::new());
    while !cursor.at_end() {
        let start = cursor.at;
        if start > cursor.last_end || out.ends_with(',') || out.ends_with(" =") || cursor.sees("=") {
            out.push(' ');
        }
        if cursor.sees("affine_map") || out.ends_with("operand_index = ") {
            write!(out, "{}", cursor.attr().ok()?).ok()?;
        } else {
            cursor.skip_token().ok()?;
            out += &cursor.text[start..cursor.last_end];
        }
    }
    Some(out)
}
