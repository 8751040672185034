//! Remembering how one-line ops were read. Most lines of a program differ from an earlier one only in their names.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

use super::Reader;
use super::draft::{ALL, Draft, Use};
use crate::ir::{Attr, Dict, Form, Name, Region, Type};
use crate::source::Span;

/// A longer line is unlikely to come again.
const LONGEST_LINE: usize = 1024;
const MOST_REMEMBERED: usize = 1 << 13;
/// How much text there is for each slot of [`Repeats::sighted`].
const BYTES_PER_SLOT: usize = 256;

/// What a line turned out to say.
struct Reading {
    key: Box<[u8]>,
    hash: u64,
    default_dialect: Name,
    name: Name,
    form: Form,
    props: Dict,
    annotations: Vec<(Name, Attr)>,
    /// For each operand: which of the line's names it is, its position in a pack, the length of the `#…` that gives
    /// that, and its type.
    operands: Vec<(usize, u32, u32, Option<Type>)>,
    results: SmallVec<[(usize, Type); 1]>,
    /// Those that the text only implies.
    regions: usize,
}

/// The text from an op's name up to its location or the end of its line.
#[derive(Default)]
pub(super) struct Line {
    /// The text less the names of values, and then the first byte of the next token.
    key: Vec<u8>,
    hash: u64,
    names: Vec<Span>,
    end: usize,
}

#[derive(Default)]
pub(super) struct Repeats {
    hasher: DefaultHashBuilder,
    readings: HashTable<Reading>,
    /// Hashes of recent lines. A line is remembered only when it comes a second time.
    sighted: Vec<u32>,
}

impl Repeats {
    pub fn new(text_length: usize) -> Self {
        Self {
            sighted: vec![0; (text_length / BYTES_PER_SLOT).next_power_of_two().min(MOST_REMEMBERED)],
            ..Self::default()
        }
    }

    pub fn forget(&mut self) {
        self.readings = HashTable::new();
    }

    fn was_sighted(&mut self, hash: u64) -> bool {
        let slot = (hash >> 32) as usize & (self.sighted.len() - 1);
        std::mem::replace(&mut self.sighted[slot], hash as u32) == hash as u32
    }
}

impl<'a> Reader<'a> {
    /// Finds the line of the op whose name is here. `None` if what follows it could change how it is read.
    #[inline]
    pub(super) fn scan_line(&mut self, line: &mut Line) -> Option<()> {
        let (start, rest) = (self.cursor.at, self.cursor.rest());
        let mut text = &rest[..memchr::memchr(b'\n', &rest[..rest.len().min(LONGEST_LINE)])?];
        let location = text.ends_with(b")").then(|| memchr::memmem::rfind(text, b" loc(")).flatten();
        let next = match location {
            Some(length) => {
                text = &text[..length];
                b'l'
            }
            None => *rest[text.len()..].trim_ascii_start().first().filter(|byte| matches!(byte, b'%' | b'}'))?,
        };
        if text.ends_with(b"{") {
            return None;
        }
        line.key.clear();
        line.names.clear();
        let mut from = 0;
        while let Some(sigil) = memchr::memchr(b'%', &text[from..]).map(|offset| from + offset) {
            line.key.extend_from_slice(&text[from..=sigil]);
            from = Some(self.cursor.sigil_end_at(start + sigil) - start).filter(|&end| end > sigil + 1)?;
            line.names.push(Span::new(start + sigil, start + from));
        }
        line.key.extend_from_slice(&text[from..]);
        line.key.push(next);
        (line.hash, line.end) = (self.repeats.hasher.hash_one(&line.key[..]), start + text.len());
        Some(())
    }

    /// Reads the op on the draft's line as an earlier one was read, if there was one like it.
    #[inline]
    pub(super) fn repeat_op(&mut self, draft: &mut Draft<'a>) -> Option<(Name, Form)> {
        let (line, text) = (&draft.line, self.cursor.text);
        let is_alike =
            |known: &Reading| *known.key == line.key && known.default_dialect == self.context.default_dialect;
        let known = self.repeats.readings.find(line.hash, is_alike)?;
        draft.uses.extend(known.operands.iter().map(|&(index, position, suffix, ty)| {
            let span = line.names[index];
            Use { name: &text[span.range()], position, span: Span { end: span.end + suffix, ..span }, group: ALL, ty }
        }));
        draft.results.extend_from_slice(&known.results);
        draft.annotations.extend_from_slice(&known.annotations);
        draft.regions.extend((0..known.regions).map(|group| (group, Region::default(), None)));
        draft.props = known.props;
        self.cursor.advance_to(line.end);
        Some((known.name, known.form))
    }

    /// Notes how the op that has just ended was read, if that depended on nothing but its line.
    pub(super) fn remember_op(&mut self, draft: &Draft<'a>, name: Name, form: Form) {
        let line = &draft.line;
        let is_plain = form != Form::Opaque
            && self.cursor.last_end == line.end
            && !self.is_unrepeatable
            && draft.uses.len() == line.names.len()
            && draft.successors.is_empty()
            && draft.regions.iter().all(|(_, region, span)| region.blocks.is_empty() && span.is_none());
        if !is_plain || !self.repeats.was_sighted(line.hash) {
            return;
        }
        let operand = |operand: &Use| {
            let index = line.names.binary_search_by_key(&operand.span.start, |name| name.start).ok()?;
            Some((index, operand.position, operand.span.end - line.names[index].end, operand.ty))
        };
        let Some(operands) = draft.uses.iter().map(operand).collect() else { return };
        if self.repeats.readings.len() == MOST_REMEMBERED {
            self.repeats.forget();
        }
        let reading = Reading {
            key: line.key[..].into(),
            hash: line.hash,
            default_dialect: self.context.default_dialect,
            name,
            form,
            props: draft.props,
            annotations: draft.annotations.clone(),
            operands,
            results: draft.results[..].into(),
            regions: draft.regions.len(),
        };
        self.repeats.readings.insert_unique(line.hash, reading, |known| known.hash);
    }
}
