//! The uses of the symbols of one table.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::dialect::{Dialects, Traits};
use crate::ir::layout::ALIASES;
use crate::ir::{Form, Module, Name, Op};
use crate::source::Result;

/// Whether the symbols named inside `op` are looked up there. An undescribed op is taken for a table if it holds a
/// definition.
pub(super) fn is_table(op: &Op, dialects: &Dialects) -> bool {
    let defines =
        |child: &Op| child.symbol().is_some() && (child.form() != Form::Opaque || !child.regions().is_empty());
    !op.regions().is_empty()
        && (dialects.traits(op).contains(Traits::SYMBOL_TABLE) || !op.is_described() && op.children().any(defines))
}

/// Visits `op` and the ops inside it that look symbols up in the same table.
pub(super) fn walk_scope<'a>(op: &'a Op, dialects: &Dialects, visit: &mut impl FnMut(&'a Op)) {
    visit(op);
    if !is_table(op, dialects) {
        op.children().for_each(|child| walk_scope(child, dialects, visit));
    }
}

/// Like [`walk_scope`], with the ops open to edits. `visit` also gets what it returned for the op around each.
pub(super) fn walk_scope_mut<T: Copy>(
    op: &mut Op,
    dialects: &Dialects,
    outer: T,
    visit: &mut impl FnMut(&mut Op, T) -> T,
) {
    let own = visit(op, outer);
    if !is_table(op, dialects) {
        op.children_mut().for_each(|child| walk_scope_mut(child, dialects, own, visit));
    }
}

/// Changes each reference to a symbol of the module's own table as `renames` says. Definitions stay.
pub(super) fn rename_uses(module: &mut Module, dialects: &Dialects, renames: &HashMap<Name, Name>) -> Result<()> {
    let rename_in = |outers: &mut [Op]| {
        // Many ops share their attributes, and most of those name nothing that is renamed.
        let (mut unaffected, mut stuck) = (HashSet::new(), None);
        for outer in outers {
            walk_scope_mut(outer, dialects, (), &mut |op, ()| {
                let attributes = (op.props(), op.attrs());
                if unaffected.contains(&attributes) {
                    return;
                }
                op.rename_symbols(&mut |name| renames.get(&name).copied());
                if (op.props(), op.attrs()) == attributes {
                    unaffected.insert(attributes);
                } else if op.form() == Form::Opaque && op.props().get(ALIASES) != attributes.0.get(ALIASES) {
                    stuck.get_or_insert_with(|| op.clone());
                }
            });
        }
        stuck
    };
    let stuck = map_shares(module.ops_mut(), rename_in).into_iter().flatten().next();
    stuck.map_or(Ok(()), |op| Err(module.unknown_syntax(&op, "rename a symbol that an alias holds")))
}

/// Runs `work` on consecutive parts of `items`: on several threads if there are enough to be worth starting them.
pub(super) fn map_shares<T: Send, R: Send>(items: &mut [T], work: impl Fn(&mut [T]) -> R + Send + Sync) -> Vec<R> {
    const SHARE: usize = 128;
    if items.len() < 4 * SHARE { vec![work(items)] } else { items.par_chunks_mut(SHARE).map(work).collect() }
}

/// Makes room for each count of ops before the op at its position, and fills it with blanks. Positions must rise.
pub(super) fn make_room(ops: &mut Vec<Op>, rooms: impl DoubleEndedIterator<Item = (usize, usize)> + Clone) {
    // Working from the end moves each op once, and needs no second list.
    let (mut unmoved, mut gap) = (ops.len(), rooms.clone().map(|(_, count)| count).sum());
    let name = Name::new("");
    ops.reserve_exact(gap);
    ops.resize_with(unmoved + gap, || Op::new(name, &[], &[]));
    for (position, count) in rooms.rev() {
        (position..unmoved).rev().for_each(|at| ops.swap(at, at + gap));
        (unmoved, gap) = (position, gap - count);
    }
}
