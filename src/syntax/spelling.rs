//! Aliases, and the text of types and attributes that eqopt does not look into.

use std::fmt::Write;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Cursor, Fault, MAX_NESTING, Parsed};
use crate::ir::{Attr, Spelling, Type};

/// Aliases that use aliases can double in size at each step. One that grows by more than this stands for itself.
const MAX_GROWTH: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Alias {
    /// A type is held as a type attribute.
    value: Attr,
    size: usize,
    depth: usize,
}

#[derive(Clone, Default)]
pub(super) struct Aliases<'a> {
    defined: Arc<HashMap<&'a str, Alias>>,
    /// How much text the aliases used in the current definition stand for.
    growth: usize,
    deepest: usize,
}

impl Aliases<'_> {
    pub fn reach(&mut self, depth: usize) {
        self.deepest = self.deepest.max(depth);
    }
}

impl<'a> Cursor<'a> {
    /// Reads `#name = attribute` or `!name = type`.
    pub fn alias_definition(&mut self) -> Parsed<()> {
        let (start, sigil) = (self.at, self.peek());
        let name = self.sigil_name(sigil)?;
        let name_span = self.span_from(start);
        self.expect("=")?;
        (self.aliases.growth, self.aliases.deepest) = (0, 0);
        let itself = || if sigil == b'!' { Type::other(name).into() } else { Attr::other(name) };
        let value = match sigil {
            b'!' => {
                self.eat("type");
                self.ty()?.into()
            }
            _ if self.location()?.is_some() => itself(),
            _ => self.attr()?,
        };
        let Aliases { growth, deepest, .. } = self.aliases;
        let alias = match growth <= MAX_GROWTH && deepest <= MAX_NESTING {
            true => Alias { value, size: growth + self.last_end - start, depth: deepest },
            false => Alias { value: itself(), size: name.len(), depth: 1 },
        };
        match Arc::make_mut(&mut self.aliases.defined).insert(name, alias) {
            Some(_) => Err(Fault::fatal(name_span, format!("the alias `{name}` is defined twice"))),
            None => Ok(()),
        }
    }

    /// What the alias here stands for, if this is one. The cursor stays.
    pub fn peek_alias(&mut self) -> Option<Attr> {
        if !matches!(self.peek(), b'#' | b'!') || self.byte_at(self.sigil_end()) == b'<' {
            return None;
        }
        let alias = *self.aliases.defined.get(&self.text[self.at..self.sigil_end()])?;
        self.aliases.growth = self.aliases.growth.saturating_add(alias.size);
        self.aliases.reach(self.depth + alias.depth);
        Some(alias.value)
    }

    /// Reads the alias here, if this is one; fails if it is one that was never defined.
    pub(super) fn alias(&mut self) -> Parsed<Option<Attr>> {
        let (start, end) = (self.at, self.sigil_end());
        let name = &self.text[start..end];
        if name.contains('.') || self.byte_at(end) == b'<' {
            return Ok(None);
        }
        let value = self.peek_alias();
        self.advance_to(end);
        // A location may be named before it is defined.
        let value = value.or_else(|| name.starts_with("#loc").then(|| Attr::other(name)));
        value.map(Some).ok_or_else(|| Fault::fatal(self.span_from(start), format!("the alias `{name}` is not defined")))
    }

    /// Reads a name and any body in angle brackets, with aliases expanded and blank space tidied.
    pub(super) fn spelling(&mut self) -> Parsed<Spelling> {
        let start = self.at;
        self.skip_token()?;
        let mut text = self.text[start..self.last_end].to_owned();
        if self.peek() == b'<' && (self.at == self.last_end || !text.starts_with(['#', '!'])) {
            self.append_bracketed(&mut text)?;
        }
        Ok(Spelling(text.into()))
    }

    /// Appends the text from the opening bracket here to its partner.
    pub fn append_bracketed(&mut self, text: &mut String) -> Parsed<()> {
        let (first, mut copy_from) = (self.at, None);
        self.bracketed(|cursor| {
            text.push_str(copy_from.map_or("", |from| &cursor.text[from..cursor.last_end]));
            let hugs = cursor.at == first || text.ends_with(['<', '(', '[', '{']) || b">)]},".contains(&cursor.peek());
            if cursor.at > cursor.last_end && !hugs {
                text.push(' ');
            }
            copy_from = match cursor.peek_alias() {
                Some(value) => write!(text, "{value}").ok().and(None),
                None => Some(cursor.at),
            };
        })?;
        text.push_str(copy_from.map_or("", |from| &self.text[from..self.last_end]));
        Ok(())
    }
}
