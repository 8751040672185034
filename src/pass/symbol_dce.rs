//! Removes the symbols that are not public and that nothing live refers to, with the resources that only they held.

use hashbrown::{HashMap, HashSet};

use super::{Context, OptionInfo, OptionKind, Pass, PassInfo};
use crate::dialect::{Dialects, Traits};
use crate::ir::{Attr, AttrKind, Form, Module, Name, Op, Payload};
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
        if !module.layout.resources.is_empty() {
            let kept = resources([module.top()], module);
            let orphans = resources(&removed, module).into_iter().filter(|name| !kept.contains(name));
            module.dropped_resources.extend(orphans);
        }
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

/// The entries of `dialect_resources` that `ops` use.
fn resources<'a>(ops: impl IntoIterator<Item = &'a Op>, module: &Module) -> HashSet<Name> {
    fn in_text(text: &str, found: &mut HashSet<Name>) {
        let names = text.split("dense_resource<").skip(1).filter_map(|rest| rest.split_once('>'));
        found.extend(names.map(|(name, _)| Name::new(name.trim().trim_matches('"'))));
    }
    fn in_attr(attr: Attr, found: &mut HashSet<Name>) {
        match attr.kind() {
            AttrKind::Dense(Payload::Resource(name, _), _) => _ = found.insert(*name),
            AttrKind::Array(items) => items.iter().for_each(|&item| in_attr(item, found)),
            AttrKind::Dict(dict) => dict.entries().iter().for_each(|&(_, value)| in_attr(value, found)),
            AttrKind::Other(text, _) => in_text(text, found),
            _ => {}
        }
    }
    let mut found = HashSet::new();
    for outer in ops {
        outer.walk(&mut |op| {
            op.props().entries().iter().chain(op.attrs().entries()).for_each(|&(_, value)| in_attr(value, &mut found));
            if op.form() == Form::Opaque {
                in_text(module.place(op).text(), &mut found);
            }
        });
    }
    found
}
