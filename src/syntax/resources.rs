//! The metadata section `{-# … #-}`, and the constants that keep their data there.

use hashbrown::HashMap;

use super::{Cursor, Parsed};
use crate::ir::layout::ResourceEntry;
use crate::ir::{Attr, AttrKind, Name, Payload};
use crate::source::Span;

impl Cursor<'_> {
    /// Reads a metadata section, and adds its hexadecimal resources to `entries`.
    pub fn metadata(&mut self, entries: &mut Vec<ResourceEntry>) -> Parsed<()> {
        self.list("{-#", "#-}", |cursor| cursor.metadata_entry(entries)).map(|_| ())
    }

    fn metadata_entry(&mut self, entries: &mut Vec<ResourceEntry>) -> Parsed<()> {
        let start = self.at;
        let name = self.word_or_string()?;
        self.expect(":")?;
        let quote = self.at;
        match self.peek() {
            b'{' => _ = self.nested(|cursor| cursor.list("{", "}", |cursor| cursor.metadata_entry(entries)))?,
            b'"' => {
                if self.raw_string()?.starts_with("0x") {
                    let digits = Span::new(quote + 3, self.last_end - 1);
                    entries.push(ResourceEntry { name, span: self.span_from(start), digits });
                }
            }
            _ => _ = self.word()?,
        }
        Ok(())
    }

    pub(super) fn dense_resource(&mut self) -> Parsed<Attr> {
        self.word()?;
        self.expect("<")?;
        let name = self.word_or_string()?;
        self.expect(">")?;
        self.expect(":")?;
        let ty = self.ty()?;
        if self.resources.is_none() {
            self.resources = Some(self.resources_ahead());
        }
        let entry = self.resources.as_ref().and_then(|entries| entries.get(&name));
        Ok(Attr::new(AttrKind::Dense(
            Payload::Resource(name, entry.map(|entry| self.source.excerpt(entry.digits))),
            ty,
        )))
    }

    /// The resources in the sections that start a line further on. A broken section is reported when it is reached.
    fn resources_ahead(&self) -> HashMap<Name, ResourceEntry> {
        let (mut entries, mut from) = (Vec::new(), self.at);
        while let Some(found) = memchr::memmem::find(&self.text.as_bytes()[from..], b"{-#").map(|offset| from + offset)
        {
            let mut ahead = Cursor::new(self.source, found..self.text.len(), &[]);
            let starts_line = self.text[..found].trim_end_matches([' ', '\t']).ends_with('\n');
            from = if starts_line && ahead.metadata(&mut entries).is_ok() { ahead.at } else { found + 1 };
        }
        entries.into_iter().map(|entry| (entry.name, entry)).collect()
    }
}
