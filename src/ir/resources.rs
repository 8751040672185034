//! Which entries of `dialect_resources` a module still needs.

use hashbrown::HashSet;

use super::{Attr, AttrKind, Form, Module, Name, Op, Payload};

impl Module {
    /// The entries that `ops`, and the ops inside them, use.
    pub(crate) fn resources_of<'a>(&self, ops: impl IntoIterator<Item = &'a Op>) -> HashSet<Name> {
        let mut found = HashSet::new();
        for outer in ops.into_iter().filter(|_| !self.layout.resources.is_empty()) {
            outer.walk(&mut |op| {
                let attributes = op.props().entries().iter().chain(op.attrs().entries());
                attributes.for_each(|&(_, value)| in_attr(value, &mut found));
                if op.form() == Form::Opaque {
                    in_text(self.place(op).text(), &mut found);
                }
            });
        }
        found
    }

    /// Drops those of the `candidates` that no op uses.
    pub(crate) fn drop_unused_resources(&mut self, candidates: HashSet<Name>) {
        if !candidates.is_empty() {
            let used = self.resources_of([&self.root]);
            self.dropped_resources.extend(candidates.difference(&used));
        }
    }
}

fn in_text(text: &str, found: &mut HashSet<Name>) {
    let names =
        text.split("dense_resource").skip(1).filter_map(|rest| rest.trim_start().strip_prefix('<')?.split_once('>'));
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
