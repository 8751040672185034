//! What a symbol table says about effects: which functions are pure, and which globals never change.

use hashbrown::{HashMap, HashSet};

use crate::dialect::{Dialects, Traits};
use crate::ir::{Attr, Name, Op, Region, TypeKind};
use crate::rule::Global;

/// What may be done with an op, as far as the op itself is concerned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Freedom {
    /// It can go when its results are unused.
    pub removable: bool,
    /// It can be replaced by an equal op that ran before it.
    pub shareable: bool,
}

impl Freedom {
    pub const FULL: Self = Self { removable: true, shareable: true };
    pub const NONE: Self = Self { removable: false, shareable: false };

    pub fn and(self, other: Self) -> Self {
        Self { removable: self.removable && other.removable, shareable: self.shareable && other.shareable }
    }
}

#[derive(Clone, Copy)]
struct GlobalUse {
    known: Global,
    /// Nothing changes it once the initializers have run.
    settles: bool,
    /// Something other than a load names it.
    touched: bool,
}

#[derive(Default)]
pub(super) struct Symbols {
    globals: HashMap<Name, GlobalUse>,
    pure_functions: HashSet<Name>,
    /// The functions that an initializer can reach.
    early: HashSet<Name>,
}

/// The symbol that `op` names under `key`, if it is of the nearest table.
fn target(op: &Op, key: &str) -> Option<Name> {
    if let &[name] = op.props().get(key)?.as_symbol()? { Some(name) } else { None }
}

/// What the ops inside one member of a table name.
#[derive(Default)]
struct Mentions {
    others: Vec<Name>,
    stores: Vec<Name>,
}

impl Mentions {
    fn of(member: &Op) -> Self {
        let mut mentions = Self::default();
        member.walk(&mut |op| {
            if op.props().is_empty() && op.attrs().is_empty() || op.is("util.global.load") {
                return;
            }
            op.visit_symbols(&mut |name| mentions.others.push(name));
            if op.name() == "util.global.store" {
                op.visit_symbols(&mut |name| mentions.stores.push(name));
            }
        });
        mentions
    }
}

impl Symbols {
    pub fn new(table: &Op, dialects: &Dialects) -> Self {
        let members: Vec<_> =
            table.children().map(|op| (op, op.symbol(), dialects.traits(op), Mentions::of(op))).collect();
        let mut symbols = Self::default();
        if members.iter().all(|(.., mentions)| mentions.others.is_empty())
            && !members.iter().any(|(_, _, traits, _)| traits.contains(Traits::GLOBAL))
        {
            return symbols;
        }
        let graph: HashMap<_, _> =
            members.iter().filter_map(|(_, name, _, mentions)| Some(((*name)?, &mentions.others))).collect();
        let reached = |mut work: Vec<Name>| {
            let mut seen = HashSet::new();
            while let Some(name) = work.pop() {
                if seen.insert(name) {
                    work.extend(graph.get(&name).into_iter().flat_map(|names| names.iter()));
                }
            }
            seen
        };
        let is_initializer = |traits: &Traits| traits.contains(Traits::INITIALIZER);
        symbols.early = reached(
            members
                .iter()
                .filter(|member| is_initializer(&member.2))
                .flat_map(|member| member.3.others.clone())
                .collect(),
        );
        let late =
            reached(members.iter().filter(|member| member.0.is_public()).filter_map(|member| member.1).collect());
        let runs_late =
            |name: &Option<Name>| name.is_none_or(|name| late.contains(&name) || !symbols.early.contains(&name));
        let stored_late: HashSet<_> = members
            .iter()
            .filter(|member| !is_initializer(&member.2) && runs_late(&member.1))
            .flat_map(|member| &member.3.stores)
            .collect();
        let touched: HashSet<_> = members.iter().flat_map(|member| &member.3.others).collect();
        for (op, name) in members
            .iter()
            .filter(|member| member.2.contains(Traits::GLOBAL))
            .filter_map(|member| Some((member.0, member.1?)))
        {
            let (settles, touched) =
                (op.get("is_mutable").is_none() && !stored_late.contains(&name), touched.contains(&name));
            let pinned =
                op.get("noinline").is_some() || op.get("inlining_policy") == Some(Attr::other("#util.inline.never"));
            let fixed_value = op.get("initial_value").filter(|_| settles && !touched);
            symbols.globals.insert(name, GlobalUse { known: Global { fixed_value, pinned }, settles, touched });
        }
        let called = members
            .iter()
            .filter(|member| member.2.contains(Traits::FUNCTION))
            .filter_map(|member| Some((member.1?, member.0)));
        symbols.find_pure_functions(called.filter(|(name, _)| touched.contains(name)), dialects);
        symbols
    }

    /// A function is pure once all its callees are, which those in a cycle never become.
    fn find_pure_functions<'a>(&mut self, functions: impl Iterator<Item = (Name, &'a Op)>, dialects: &Dialects) {
        let (mut waiting, mut callers, mut ready) = (HashMap::new(), HashMap::<Name, Vec<Name>>::new(), Vec::new());
        for (name, function) in functions.filter(|(_, function)| function.body().is_some()) {
            let (mut callees, mut is_pure, early) = (Vec::new(), true, self.early.contains(&name));
            function.walk(&mut |op| {
                let traits = dialects.traits(op);
                is_pure &= !op.regions().iter().any(Region::has_loop);
                match target(op, "callee").filter(|_| traits.contains(Traits::CALL)) {
                    Some(callee) => callees.push(callee),
                    None => is_pure &= std::ptr::eq(op, function) || self.freedom(op, traits, early) == Freedom::FULL,
                }
            });
            if is_pure {
                ready.extend(callees.is_empty().then_some(name));
                waiting.insert(name, callees.len());
                callees.into_iter().for_each(|callee| callers.entry(callee).or_default().push(name));
            }
        }
        while let Some(name) = ready.pop() {
            self.pure_functions.insert(name);
            for caller in callers.remove(&name).unwrap_or_default() {
                let left = waiting.entry(caller).or_insert(1);
                *left -= 1;
                ready.extend((*left == 0).then_some(caller));
            }
        }
    }

    pub fn global(&self, name: Name) -> Option<Global> {
        self.globals.get(&name).map(|global| global.known)
    }

    /// Whether `member` of the table may run while globals are being initialized.
    pub fn runs_early(&self, member: &Op, traits: Traits) -> bool {
        traits.contains(Traits::INITIALIZER)
            || !self.early.is_empty() && member.symbol().is_some_and(|name| self.early.contains(&name))
    }

    /// The freedom of `op`, which has these traits and may run `early`, leaving aside the ops in its regions.
    #[inline]
    pub fn freedom(&self, op: &Op, traits: Traits, early: bool) -> Freedom {
        let is_steady = |global: &GlobalUse| global.settles && !(early && global.touched);
        let is_pure = if traits.contains(Traits::DISPATCH) {
            let is_handle = |ty: crate::ir::Type| {
                matches!(ty.kind(), TypeKind::Other(text) if text.starts_with('!')) || crate::dialect::is_buffer(ty)
            };
            !op.results().is_empty() && !op.operands().iter().any(|operand| is_handle(operand.ty))
        } else if traits.intersects(Traits::PURE | Traits::TERMINATOR) {
            true
        } else if traits.contains(Traits::CALL) {
            target(op, "callee").is_some_and(|callee| self.pure_functions.contains(&callee))
        } else if traits.contains(Traits::LOAD) {
            target(op, "global").and_then(|name| self.globals.get(&name)).is_some_and(is_steady)
        } else {
            traits.contains(Traits::PURE_ON_TENSORS)
                && !op.operands().iter().any(|operand| crate::dialect::is_buffer(operand.ty))
        };
        Freedom {
            removable: (is_pure || traits.contains(Traits::READS)) && !traits.contains(Traits::DIVERGES),
            shareable: is_pure,
        }
    }
}

/// Whether `op` is, or may be, a table of functions and globals rather than code.
pub(super) fn is_table(op: &Op, dialects: &Dialects) -> bool {
    let members = Traits::FUNCTION | Traits::GLOBAL | Traits::INITIALIZER | Traits::SYMBOL_TABLE;
    dialects.traits(op).contains(Traits::SYMBOL_TABLE)
        || !op.is_described() && op.children().any(|child| dialects.traits(child).intersects(members))
}
