//! Reading the ops of a large module on several threads.
//!
//! Each worker starts at a line that looks as if it began an op of the module. That is only a guess, so its work
//! counts only if the reader, coming from the text before, stops at exactly that byte and in the state that the
//! worker assumed. Otherwise the reader goes on alone, and the result is the same either way.

use rayon::prelude::*;

use super::Reader;
use crate::ir::layout::{Layout, Slot};
use crate::ir::{Op, Value};
use crate::syntax::Parsed;

/// Less text than this is not worth a thread.
const SMALLEST_SHARE: usize = 1 << 18;
/// More shares than threads even out the work.
const SHARES_PER_THREAD: usize = 8;

impl<'a> Reader<'a> {
    /// Adds to `ops` any number of the ops that start here, directly in the file or in its outermost module, and
    /// says whether it tried.
    pub(super) fn ops_in_parallel(&mut self, ops: &mut Vec<Op>) -> Parsed<bool> {
        let is_large = self.cursor.rest().len() >= 2 * SMALLEST_SHARE;
        if !(std::mem::take(&mut self.may_share) && is_large && self.scope.is_empty()) {
            return Ok(false);
        }
        let starts = self.likely_op_starts();
        if starts.len() < 2 {
            return Ok(false);
        }
        let ends = starts[1..].iter().copied().chain([usize::MAX]);
        let shares: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| (self.worker(start), start, end)).collect();
        let read = |(mut worker, start, end): (Reader<'a>, usize, usize)| (start, worker.ops_up_to(end), worker);
        let (done, mut adopted) = (shares.into_par_iter().map(read).collect::<Vec<_>>(), Vec::new());
        let (mut first_id, mut first_hole) = (self.layout.names.len(), self.layout.holes.len());
        let mut layouts = Vec::new();
        for (start, share, worker) in done {
            if self.cursor.at != start || !worker.scope.is_empty() {
                break;
            }
            let mut share = share?;
            if let Some(origin) = share.first_mut().and_then(|first| first.origin.as_mut()) {
                origin.lead = self.cursor.last_end as u32;
            }
            adopted.push((share, first_id as u32, first_hole as u32));
            first_id += worker.layout.names.len();
            first_hole += worker.layout.holes.len();
            self.cursor.join(worker.cursor);
            layouts.push(worker.layout);
        }
        let layout = &mut self.layout;
        layout.holes.reserve(first_hole - layout.holes.len());
        layout.names.reserve(first_id - layout.names.len());
        rayon::join(
            || layouts.into_iter().for_each(|other| layout.append(other)),
            || {
                adopted.par_iter_mut().for_each(|(share, first_id, first_hole)| {
                    share.iter_mut().for_each(|op| renumber(op, *first_id, *first_hole));
                })
            },
        );
        ops.extend(adopted.into_iter().flat_map(|(share, ..)| share));
        Ok(true)
    }

    /// Whether a module starts here, so that the ops to share are inside it.
    pub(super) fn sees_module(&self) -> bool {
        ["module", "builtin.module", "\"builtin.module\""].iter().any(|name| self.cursor.sees(name))
    }

    /// Here, and evenly spaced lines further on that are indented as this one is and start with a name.
    fn likely_op_starts(&self) -> Vec<usize> {
        let (text, here) = (self.cursor.text, self.cursor.at);
        let threads = rayon::current_num_threads();
        let count =
            if threads == 1 { 1 } else { (threads * SHARES_PER_THREAD).min((text.len() - here) / SMALLEST_SHARE) };
        let indent = &text[text[..here].trim_end_matches([' ', '\t']).len()..here];
        let (line_start, size) = (format!("\n{indent}"), (text.len() - here) / count);
        let first_in_share = |share: usize| {
            let from = here + share * size;
            let lines = memchr::memmem::find_iter(&text.as_bytes()[from..from + size], line_start.as_bytes());
            lines
                .map(|offset| from + offset + line_start.len())
                .find(|&at| matches!(self.cursor.byte_at(at), b'a'..=b'z' | b'"'))
        };
        std::iter::once(here).chain((1..count).filter_map(first_in_share)).collect()
    }

    fn worker(&self, start: usize) -> Reader<'a> {
        Reader {
            context: self.context,
            may_share: false,
            ..Reader::new(self.cursor.fork(start), self.dialects, Layout::default())
        }
    }

    /// Reads ops up to `end`, or up to anything else.
    fn ops_up_to(&mut self, end: usize) -> Parsed<Vec<Op>> {
        let mut ops = Vec::new();
        while self.cursor.at < end && matches!(self.cursor.peek(), b'a'..=b'z' | b'"') && self.scope.is_empty() {
            ops.push(self.op()?);
        }
        Ok(ops)
    }
}

/// Shifts the ids and holes that a worker counted from zero.
fn renumber(outer: &mut Op, first_id: u32, first_hole: u32) {
    let shift = |value: &mut Value| value.id += if value.is_fresh() { 0 } else { u64::from(first_id) };
    outer.walk_mut(&mut |op| {
        op.operands.iter_mut().chain(&mut op.results).for_each(shift);
        op.blocks_mut().flat_map(|block| &mut block.args).for_each(shift);
        if let Some(origin) = &mut op.origin {
            origin.holes = (origin.holes.0 + first_hole, origin.holes.1 + first_hole);
        }
    });
}

impl Layout {
    /// Adds what a worker found in the text that follows.
    fn append(&mut self, other: Layout) {
        let first_id = self.names.len() as u64;
        self.holes.extend(other.holes.into_iter().map(|mut hole| {
            if let Slot::Operand { was, .. } | Slot::Argument { was, .. } = &mut hole.slot {
                *was += first_id as u32;
            }
            hole
        }));
        self.names.extend(other.names);
        self.argument_locs.extend(other.argument_locs.into_iter().map(|(id, span)| (id + first_id, span)));
        self.pinned.extend(other.pinned.into_iter().map(|value| Value { id: value.id + first_id, ..value }));
        self.next_number = self.next_number.max(other.next_number);
        self.angled_props.extend(other.angled_props);
    }
}
