//! Reading an op whose syntax is unknown: finding its end, and the values, symbols and regions in it.

use hashbrown::HashMap;

use super::Reader;
use super::draft::{Draft, Use};
use crate::dialect::Traits;
use crate::ir::layout::{ALIASES, Hole, SYMBOLS, Slot};
use crate::ir::{Attr, Block, Dict, Value};
use crate::syntax::{Cursor, Parsed};

/// The names that the header of an opaque op is taken to define.
type Defined<'a> = HashMap<&'a str, (Use<'a>, Value, Slot)>;

impl<'a> Reader<'a> {
    pub(super) fn opaque_op(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        self.guess_symbol(draft);
        let (mut open, mut symbols, mut aliases, mut defined) = (Vec::new(), Vec::new(), Vec::new(), Defined::new());
        let mut braces = Vec::new();
        while !(open.is_empty() && self.sees_end_of_opaque_op()) {
            let start = self.cursor.at;
            match self.cursor.peek() {
                b'%' => {
                    let mention = self.mention(0)?;
                    match defined.get(mention.name) {
                        Some(&(.., slot)) => draft.holes.push(Hole { span: mention.span, slot }),
                        // IREE accepts any name for a result whose tie is fixed.
                        None if self.cursor.sees("as") && !self.scope.is_visible(mention.name) => {
                            self.scope.doubt([mention.name])
                        }
                        None => draft.uses.push(mention),
                    }
                }
                b'^' => self.successor(draft)?,
                b'@' if self.cursor.look_ahead(|ahead| ahead.symbol_ref().is_ok()) => {
                    let slot = Slot::Symbol(symbols.len() as u32);
                    symbols.push(self.cursor.symbol_ref()?);
                    draft.holes.push(Hole { span: self.cursor.span_from(start), slot });
                }
                b'{' if self.sees_region()
                    || open.is_empty() && self.cursor.look_ahead(|ahead| ahead.eat("{") && ahead.sees("}")) =>
                {
                    self.opaque_region(&mut defined, draft)?
                }
                byte => {
                    braces.extend((byte == b'{' && open.is_empty()).then(|| self.cursor.mark()));
                    aliases.extend(self.cursor.peek_alias());
                    self.cursor.track_bracket(&mut open)?;
                    self.cursor.skip_token()?;
                }
            }
        }
        // Annotations such as affinities hold for the ops inside, so passes need those of an op with regions.
        for mark in braces.into_iter().filter(|_| !draft.regions.is_empty()) {
            let entries = self.cursor.look_ahead(|ahead| {
                ahead.reset(mark);
                ahead.dict_entries()
            });
            draft.annotations.extend(entries.into_iter().flatten().filter(|(key, _)| key.contains('.')));
        }
        // The names in a declaration's signature stand for nothing.
        if !draft.entries.is_empty() && !self.context.ordered {
            self.scope.doubt(draft.uses.iter().map(|mention| mention.name));
            draft.uses.retain(|mention| self.scope.is_visible(mention.name));
        }
        // What aliases stand for is kept so that the symbols in it count as used.
        for (key, items) in [(SYMBOLS, symbols), (ALIASES, aliases)] {
            if !items.is_empty() {
                draft.set(key, Attr::array(items));
            }
        }
        draft.props = Dict::from_entries(&mut draft.entries);
        Ok(())
    }

    /// Takes a symbol just after the op's name for the one that it defines.
    fn guess_symbol(&mut self, draft: &mut Draft<'a>) {
        self.cursor.look_ahead(|ahead| {
            let visibility = ["public", "private", "nested"].into_iter().find(|word| ahead.eat(word));
            while !ahead.on_new_line() && ahead.word().is_ok() {}
            if ahead.sees("@")
                && let Ok(name) = ahead.symbol_name()
            {
                draft.set("sym_name", Attr::string(&name));
                visibility.inspect(|word| draft.set("sym_visibility", Attr::string(word)));
            }
        });
    }

    fn opaque_region(&mut self, defined: &mut Defined<'a>, draft: &mut Draft<'a>) -> Parsed<()> {
        let (start, mut args) = (self.cursor.at, Vec::new());
        let names_its_own =
            self.cursor.look_ahead(|ahead| ahead.eat("{") && ahead.sigil_name(b'^').is_ok() && ahead.sees("("));
        for mention in std::mem::take(&mut draft.uses) {
            if names_its_own || mention.position > 0 || self.scope.is_visible(mention.name) {
                draft.uses.push(mention);
                continue;
            }
            let (.., slot) = *defined.entry(mention.name).or_insert_with(|| {
                let value = self.guess_argument(&mention);
                args.push(value);
                (
                    mention,
                    value,
                    Slot::Argument {
                        region: draft.regions.len() as u16,
                        index: args.len() as u32 - 1,
                        was: value.id as u32,
                    },
                )
            });
            draft.holes.push(Hole { span: mention.span, slot });
        }
        let was_opaque = std::mem::replace(&mut self.context.in_opaque, true);
        let mut region = self.in_nested_scope(|reader| {
            for mention in &draft.uses {
                let value = reader.resolve(mention)?;
                if reader.scope.is_visible(mention.name) {
                    reader.show_in_region(mention, value, true);
                }
            }
            defined.values().for_each(|(mention, value, _)| reader.show_in_region(mention, *value, false));
            reader.region(None, &[])
        })?;
        self.context.in_opaque = was_opaque;
        if !args.is_empty() {
            region.blocks.resize_with(region.blocks.len().max(1), Block::default);
            region.blocks[0].args = args;
        }
        draft.regions.push((0, region, Some(self.cursor.span_from(start))));
        Ok(())
    }

    /// Whether the `{` here opens a region, rather than a dictionary or a list of values.
    pub(super) fn sees_region(&mut self) -> bool {
        let mark = self.cursor.mark();
        self.cursor.eat("{");
        let word = self.cursor.peek_word();
        let is_region = match self.cursor.peek() {
            b'^' => true,
            b'%' => self.sees_results(),
            b'"' => self.sees_generic_op(),
            _ if word.is_empty() || self.cursor.word().is_err() => false,
            _ if self.cursor.sees("}") => self.is_terminator(word),
            _ => {
                !matches!(self.cursor.peek(), b'=' | b',' | b':' | b'<')
                    || word.contains('.') && matches!(self.cursor.peek(), b':' | b'<')
            }
        };
        self.cursor.reset(mark);
        is_region
    }

    /// Whether `word` is described as a terminator or, if it is not described, is named as terminators are.
    fn is_terminator(&mut self, word: &'a str) -> bool {
        let is_named_so = || [".yield", ".return", ".terminator"].iter().any(|ending| word.ends_with(ending));
        self.resolve_op(word).1.map_or_else(is_named_so, |def| def.has(Traits::TERMINATOR))
    }

    /// Whether `%a, %b:2 = op` starts here.
    pub(super) fn sees_results(&mut self) -> bool {
        let mark = self.cursor.mark();
        self.is_unrepeatable = true;
        let (first, named) = (self.cursor.on_new_line(), self.names_then_equals());
        let word = self.cursor.peek_word();
        let seen = named
            && (self.sees_generic_op()
                || word.contains('.')
                || !word.is_empty() && (first || self.resolve_op(word).1.is_some()));
        self.cursor.reset(mark);
        seen
    }

    /// Passes `%a, %b:2 =`. It gives up on a long list, which is then no quadratic cost to each of its items.
    fn names_then_equals(&mut self) -> bool {
        !self.cursor.text[..self.cursor.last_end].ends_with(',')
            && self.result_names().is_ok_and(|names| !names.is_empty())
            && self.cursor.text[..self.cursor.last_end].ends_with('=')
    }

    pub(super) fn sees_generic_op(&mut self) -> bool {
        self.cursor.sees("\"")
            && self.cursor.look_ahead(|ahead| {
                ahead.raw_string().is_ok_and(|name| name.contains('.') || ahead.at == ahead.last_end) && ahead.sees("(")
            })
    }

    /// Whether nothing more of an op that fitted its format follows.
    #[inline]
    pub(super) fn sees_end_of_custom_op(&mut self) -> bool {
        match self.cursor.peek() {
            b'%' if self.cursor.on_new_line() => true,
            b'l' if self.cursor.sees("loc") => true,
            b'"' => self.sees_generic_op(),
            _ => self.sees_next_op(true),
        }
    }

    fn sees_end_of_opaque_op(&mut self) -> bool {
        let before = &self.cursor.text[..self.cursor.last_end];
        if before.ends_with([',', ':', '=']) || before.ends_with("->") || before.ends_with("=>") {
            return self.cursor.sees("}");
        }
        let mark = self.cursor.mark();
        let is_located = self.cursor.location().is_ok_and(|loc| loc.is_some());
        let seen = self.sees_next_op(is_located || self.cursor.on_new_line());
        self.cursor.reset(mark);
        seen
    }

    /// Whether another op or block starts here, or the region ends. One is `likely` at the start of a line.
    fn sees_next_op(&mut self, likely: bool) -> bool {
        let word = self.cursor.peek_word();
        let followed_by =
            |cursor: &mut Cursor, token| cursor.look_ahead(|ahead| ahead.skip_token().is_ok() && ahead.sees(token));
        match self.cursor.peek() {
            _ if self.cursor.at_end() => true,
            b'}' => true,
            b'%' => self.sees_results(),
            b'"' => {
                self.sees_generic_op()
                    && (likely
                        || self.cursor.look_ahead(|ahead| {
                            ahead.raw_string().is_ok_and(|name| name.contains('.')) && ahead.at == ahead.last_end
                        }) && self.cursor.text[..self.cursor.last_end].ends_with(['}', '>', ')']))
            }
            b'^' => likely && self.cursor.look_ahead(sees_block_header),
            b'#' | b'!' => self.context.depth == 0 && followed_by(&mut self.cursor, "="),
            b'{' => self.cursor.sees("{-#"),
            _ if word.is_empty() || followed_by(&mut self.cursor, "=") => false,
            _ if likely => word.contains('.') || self.resolve_op(word).1.is_some(),
            _ => self.is_terminator(word),
        }
    }
}

fn sees_block_header(cursor: &mut Cursor) -> bool {
    cursor.skip_token().is_ok()
        && (!cursor.sees("(") || cursor.append_bracketed(&mut String::new()).is_ok())
        && cursor.sees(":")
}
