//! Telling when two modules are one state.

use std::hash::Hash;

use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3Default;

use crate::ir::{Module, StructureKey};

/// A digest of all that a pass can see of a module. It is wide enough that none is expected to collide, and only
/// means something among modules from one text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(u128);

impl Fingerprint {
    pub fn new(module: &Module) -> Self {
        let mut digest = Xxh3Default::new();
        StructureKey::new(&module.root, |value| value.id).hash(&mut digest);
        // Passes also treat an op by whether it is described, and a value by whether it must keep its name.
        let (pinned, mut marks) = (&module.layout.pinned, Vec::new());
        module.root.walk(&mut |op| {
            marks.push(u64::from(op.is_described()));
            if !pinned.is_empty() {
                let defined = op.results().iter().chain(op.blocks().flat_map(|block| &block.args));
                marks.extend(defined.map(|value| if pinned.contains(value) { value.id + 1 } else { 0 }));
            }
        });
        marks.hash(&mut digest);
        module.dropped_resources.iter().map(|name| name.as_str()).sorted().for_each(|name| name.hash(&mut digest));
        Self(digest.digest128())
    }
}
