//! Printing the ops of a large module on several threads.

use rayon::prelude::*;

use super::Printer;
use super::names::Names;
use crate::ir::Op;

/// How many of a module's ops make one task. It is fixed, so the text does not depend on the number of threads.
const SHARE: usize = 128;
/// How many tasks are held in memory before their text is written.
const WAVE: usize = 16;
/// Tasks print into memory, which is a loss for a text that has more bytes than this for each value: it is weights.
const MOST_BYTES_PER_VALUE: usize = 1024;

impl<'a> Printer<'a> {
    /// Writes ops that stand directly in a symbol table.
    pub(super) fn table_ops(&mut self, ops: &'a [Op]) {
        let is_worthwhile = ops.len() >= 4 * SHARE
            && self.layout.span.range().len() < self.layout.names.len() * MOST_BYTES_PER_VALUE
            && !self.out.keeps_comments()
            && ops.iter().all(|op| op.results().is_empty() && op.operands().is_empty());
        let Some((first, rest)) = ops.split_first().filter(|_| is_worthwhile) else {
            return ops.iter().for_each(|op| self.op(op));
        };
        self.op(first);
        let (stance, first_number) = (self.stance(), self.names.next_number());
        // `window` is a share with the op before it.
        let print = |window: &[Op]| {
            let mut text = Vec::new();
            let mut printer = stance.printer(Names::new(first_number), &mut text);
            printer.after_new_op = is_new(&window[0]);
            window[1..].iter().for_each(|op| printer.op(op));
            { printer }.out.flush().expect("a vector takes every write");
            text
        };
        let windows: Vec<_> =
            (0..rest.len()).step_by(SHARE).map(|at| &ops[at..ops.len().min(at + SHARE + 1)]).collect();
        let mut printed: Vec<Vec<u8>> = Vec::new();
        for wave in windows.chunks(WAVE).chain([&[][..]]) {
            let earlier = std::mem::take(&mut printed);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| printed = wave.par_iter().map(|window| print(window)).collect());
                earlier.iter().for_each(|text| self.out.bytes(text));
            });
        }
        self.after_new_op = rest.last().is_some_and(is_new);
    }
}

fn is_new(op: &Op) -> bool {
    op.origin.is_none_or(|origin| origin.moved)
}
