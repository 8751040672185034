//! Removes the symbols that are not public and that nothing live refers to, with the resources that only they held.

use hashbrown::{HashMap, HashSet};

use super::{Context, OptionInfo, OptionKind, Pass, PassInfo};
use crate::dialect::{Dialects, Traits};
use crate::ir::{Module, Name, Op};
use crate::source::Result;

pub(super) const INFO: PassInfo = PassInfo {
    name: "symbol-dce",
    aliases: &[],
    help: "Remove private functions, globals and executables that nothing uses",
    options: &[OptionInfo { name: "drop-pinned", kind: OptionKind::Flag, help: "remove unused pinned globals too" }],
    per_function: false,
    build: |options, _| Ok(Box::new(SymbolDce { drop_pinned: options.flag("drop-pinned") })),
};

struct SymbolDce {
    drop_pinned: bool,
}

impl Pass for SymbolDce {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        let mut removed = Vec::new();
        self.sweep(module.top_mut(), context.dialects, &mut removed);
        context.record(format_args!("{}: {} symbols removed", INFO.name, removed.len()));
        module.drop_unused_resources(module.resources_of(&removed));
        Ok(())
    }
}

impl SymbolDce {
    fn sweep(&self, table: &mut Op, dialects: &Dialects, removed: &mut Vec<Op>) {
        let is_kept = |op: &Op| {
            op.is_public() || !self.drop_pinned && op.is_pinned() && dialects.traits(op).contains(Traits::GLOBAL)
        };
        let (mut unreached, mut pending, mut mentioned) = (HashMap::new(), Vec::new(), HashSet::new());
        for op in table.children() {
            match op.symbol().filter(|_| !is_kept(op) && op.results().is_empty()) {
                Some(name) => pending.extend(unreached.insert(name, op)),
                None => pending.push(op),
            }
        }
        table.visit_symbols(&mut |name| pending.extend(unreached.remove(&name)));
        // A name inside a nested table counts too: some dialects look symbols up in the tables around them.
        while let Some(live) = pending.pop() {
            live.walk(&mut |op| {
                op.visit_symbols(&mut |name| {
                    if mentioned.insert(name) {
                        pending.extend(unreached.remove(&name));
                    }
                });
            });
        }
        let dead: HashSet<Name> = unreached.into_keys().collect();
        for block in table.blocks_mut() {
            removed.extend(
                block.ops.extract_if(.., |op| !is_kept(op) && op.symbol().is_some_and(|name| dead.contains(&name))),
            );
        }
        // A reference into a module may name any of its symbols.
        let is_closed = |op: &Op| op.is("builtin.module") && op.symbol().is_none_or(|name| !mentioned.contains(&name));
        table.children_mut().filter(|op| is_closed(op)).for_each(|inner| self.sweep(inner, dialects, removed));
    }
}
