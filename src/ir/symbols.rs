//! The symbols that ops define and mention.

use std::sync::LazyLock;

use hashbrown::HashSet;
use rayon::prelude::*;

use super::{Attr, AttrKind, Dict, Name, Op, Spelling, SymbolName, is_word_byte};

/// A name that has been claimed. Making its text can wait for another thread.
#[derive(Clone, Copy)]
pub(crate) struct Claimed {
    wanted: Name,
    suffix: Option<u32>,
}

impl Claimed {
    pub fn name(self) -> Name {
        self.suffix
            .map_or(self.wanted, |number| Name::new(&[&self.wanted, "_", itoa::Buffer::new().format(number)].concat()))
    }
}

/// A name in two parts: all but a final `_N`, and that N.
type Parts = (&'static str, Option<u32>);

fn parts(name: &'static str) -> Parts {
    let is_plain = |digits: &str| digits == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
    let split = name.rsplit_once('_').filter(|(_, digits)| is_plain(digits));
    split.and_then(|(stem, digits)| Some((stem, Some(digits.parse().ok()?)))).unwrap_or((name, None))
}

/// The symbols of one table, for making new ones.
pub(crate) struct SymbolNames {
    taken: HashSet<Parts>,
    /// As in MLIR, all names share one counter.
    next_suffix: u32,
}

impl SymbolNames {
    pub fn new(ops: &[Op]) -> Self {
        const PARALLEL_FROM_OPS: usize = 4096;
        let name = |op: &Op| op.symbol_text().map(parts);
        let mut taken = HashSet::with_capacity(ops.len() + ops.len() / 4);
        if ops.len() < PARALLEL_FROM_OPS {
            taken.extend(ops.iter().filter_map(name));
        } else {
            taken.extend(ops.par_iter().map(name).collect::<Vec<_>>().into_iter().flatten());
        }
        Self { taken, next_suffix: 0 }
    }

    pub fn reserve(&mut self, claims: usize) {
        self.taken.reserve(claims);
    }

    /// Takes `wanted` or, if that is in use, `wanted_N`.
    pub fn claim(&mut self, wanted: Name) -> Claimed {
        let (mut name, mut suffix) = (parts(wanted.as_str()), None);
        while !self.taken.insert(name) {
            suffix = Some(self.next_suffix);
            name = (wanted.as_str(), suffix);
            self.next_suffix += 1;
        }
        Claimed { wanted, suffix }
    }
}

impl Op {
    /// The symbol that the op defines. For an opaque op this is a guess: the symbol just after its name.
    pub fn symbol(&self) -> Option<Name> {
        self.symbol_text().map(Name::new)
    }

    fn symbol_text(&self) -> Option<&'static str> {
        static KEY: LazyLock<Name> = LazyLock::new(|| Name::new("sym_name"));
        self.props.find(*KEY).or_else(|| self.attrs.find(*KEY))?.as_str()
    }

    /// Whether the op's symbol is visible outside its module.
    pub fn is_public(&self) -> bool {
        self.get("sym_visibility").is_none_or(|visibility| visibility.as_str() == Some("public"))
    }

    /// Whether a function or a global is marked so that it is never inlined.
    pub fn is_pinned(&self) -> bool {
        let is_never = |policy: Attr| matches!(policy.kind(), AttrKind::Other(text, _) if text.ends_with("never") || text.ends_with("never>"));
        self.get("noinline").or(self.get("no_inline")).is_some() || self.get("inlining_policy").is_some_and(is_never)
    }

    /// Visits the root of each symbol reference in this op's attributes, but not in its regions.
    pub fn visit_symbols(&self, visit: &mut impl FnMut(Name)) {
        let mut rename = |name| {
            visit(name);
            None
        };
        renamed_dict(self.props, &mut rename);
        renamed_dict(self.attrs, &mut rename);
    }

    /// Replaces the root of each symbol reference for which `rename` gives a name, but not in the op's regions.
    pub fn rename_symbols(&mut self, rename: &mut impl FnMut(Name) -> Option<Name>) {
        self.set_props(renamed_dict(self.props, rename).unwrap_or(self.props));
        self.set_attrs(renamed_dict(self.attrs, rename).unwrap_or(self.attrs));
    }
}

/// The items with `change` applied, or `None` if it changes none.
fn changed<T: Copy>(items: &[T], mut change: impl FnMut(T) -> Option<T>) -> Option<Vec<T>> {
    let mut copy: Option<Vec<T>> = None;
    for (index, &item) in items.iter().enumerate() {
        if let Some(new) = change(item) {
            copy.get_or_insert_with(|| items.to_vec())[index] = new;
        }
    }
    copy
}

fn renamed_dict(dict: Dict, rename: &mut impl FnMut(Name) -> Option<Name>) -> Option<Dict> {
    changed(dict.entries(), |(key, value)| Some((key, renamed(value, rename)?))).map(Dict::from_iter)
}

fn renamed(attr: Attr, rename: &mut impl FnMut(Name) -> Option<Name>) -> Option<Attr> {
    Some(Attr::new(match attr.kind() {
        AttrKind::Symbol(path) => AttrKind::Symbol([&[rename(path[0])?], &path[1..]].concat()),
        AttrKind::Array(items) => AttrKind::Array(changed(items, |item| renamed(item, rename))?),
        AttrKind::Dict(dict) => AttrKind::Dict(renamed_dict(*dict, rename)?),
        AttrKind::Other(text, ty) if text.contains('@') => {
            AttrKind::Other(Spelling(renamed_text(text, rename)?.into()), *ty)
        }
        _ => return None,
    }))
}

/// Renames the references in the body of a dialect's attribute, such as `#hal.device.affinity<@device>`.
fn renamed_text(text: &str, rename: &mut impl FnMut(Name) -> Option<Name>) -> Option<String> {
    let bytes = text.as_bytes();
    let string_end = |mut at: usize| {
        while at < bytes.len() && bytes[at] != b'"' {
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        (at + 1).min(bytes.len())
    };
    let (mut out, mut copied, mut at) = (String::new(), 0, 0);
    while at < bytes.len() {
        at += 1;
        match bytes[at - 1] {
            b'"' => at = string_end(at),
            b'@' if !text[..at].ends_with("::@") => {
                let start = at;
                at = match bytes.get(at) {
                    Some(b'"') => string_end(at + 1),
                    _ => at + bytes[at..].iter().take_while(|&&byte| is_word_byte(byte)).count(),
                };
                if let Some(new) = rename(Name::new(text[start..at].trim_matches('"'))) {
                    out += &format!("{}{}", &text[copied..start], SymbolName(&new));
                    copied = at;
                }
            }
            _ => {}
        }
    }
    (copied > 0).then(|| out + &text[copied..])
}
