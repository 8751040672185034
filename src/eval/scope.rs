//! The functions and globals of a module, and which of them a function can reach.

use hashbrown::{HashMap, HashSet};

use crate::ir::{Module, Name, Op, Type};

/// A module's symbols, indexed once for all its functions.
pub struct Scope<'m> {
    pub(crate) module: &'m Module,
    symbols: HashMap<Name, &'m Op>,
    /// The initializers that store to each global, as positions among the module's ops.
    pub(super) initializers: HashMap<Name, Vec<usize>>,
    /// The globals to which a function stores something other than a constant.
    varying: HashSet<Name>,
}

pub(crate) fn is_function(op: &Op) -> bool {
    op.is_described() && matches!(op.name().as_str(), "func.func" | "util.func" | "builtin.func")
}

pub(crate) fn is_constant(op: &Op) -> bool {
    let name = op.name().as_str();
    op.is_described() && (name.ends_with("constant") || name.ends_with(".Constant")) && op.props().has("value")
}

fn symbol_under(op: &Op, key: &str) -> Option<Name> {
    if let [name] = op.props().get(key).filter(|_| op.is_described())?.as_symbol()? { Some(*name) } else { None }
}

/// The function that a call names.
pub(crate) fn callee(op: &Op) -> Option<Name> {
    symbol_under(op, "callee").filter(|_| matches!(op.name().as_str(), "func.call" | "util.call" | "std.call"))
}

/// The global that a load or a store names.
pub(crate) fn accessed_global(op: &Op) -> Option<Name> {
    symbol_under(op, "global").filter(|_| matches!(op.name().as_str(), "util.global.load" | "util.global.store"))
}

/// The types of the values that a function takes. A buffer view counts as the tensor that is imported from it.
pub(crate) fn input_types(function: &Op) -> Vec<Type> {
    let mut imported = HashMap::new();
    for import in function.children().filter(|op| op.is("hal.tensor.import")) {
        imported.extend(import.operands().first().copied().zip(import.results().first().map(|tensor| tensor.ty)));
    }
    function.body().iter().flat_map(|body| &body.args).map(|arg| *imported.get(arg).unwrap_or(&arg.ty)).collect()
}

pub(crate) fn result_types(function: &Op) -> &'static [Type] {
    function.get("function_type").and_then(|ty| ty.as_type()?.signature()).map_or(&[], |(_, results)| results)
}

impl<'m> Scope<'m> {
    /// Indexes `module`.
    pub fn new(module: &'m Module) -> Self {
        let symbols = module.ops().iter().filter_map(|op| Some((op.symbol()?, op))).collect();
        let mut scope = Self { module, symbols, initializers: HashMap::new(), varying: HashSet::new() };
        for (position, op) in module.ops().iter().enumerate().filter(|(_, op)| op.name() == "util.initializer") {
            for function in scope.reachable(op) {
                function.walk(&mut |inner| {
                    if inner.name() == "util.global.store" || inner.name() == "util.global.address" {
                        inner.visit_symbols(&mut |global| scope.initializers.entry(global).or_default().push(position));
                    }
                });
            }
        }
        let mut constants = HashSet::new();
        for function in module.ops().iter().filter(|op| is_function(op)) {
            function.walk(&mut |op| match op.operands() {
                [] if is_constant(op) => constants.extend(op.results().iter().copied()),
                [stored] if !constants.contains(stored) => scope.varying.extend(accessed_global(op)),
                _ => {}
            });
        }
        scope
    }

    /// The functions that have bodies, in the order of the text.
    pub fn functions(&self) -> impl Iterator<Item = &'m Op> {
        self.module.ops().iter().filter(|op| is_function(op) && op.body().is_some())
    }

    /// The function called `name`, which may be only declared.
    pub fn function(&self, name: &str) -> Option<&'m Op> {
        self.symbols.get(&Name::new(name)).copied().filter(|op| is_function(op))
    }

    pub(crate) fn global(&self, name: Name) -> Option<&'m Op> {
        self.symbols.get(&name).copied().filter(|op| op.is("util.global"))
    }

    /// The type of a global that can change after initialization.
    pub(crate) fn mutable_type(&self, name: Name) -> Option<Type> {
        self.global(name).filter(|global| global.props().has("is_mutable"))?.get("type")?.as_type()
    }

    /// Whether earlier calls may have left any value in a mutable global.
    pub(crate) fn is_varying(&self, name: Name) -> bool {
        self.varying.contains(&name)
    }

    /// `root`, then the functions that it calls, directly or not.
    pub(crate) fn reachable<'a>(&self, root: &'a Op) -> Vec<&'a Op>
    where
        'm: 'a,
    {
        let (mut found, mut seen, mut next) = (vec![root], HashSet::new(), 0);
        while let Some(&function) = found.get(next) {
            function.walk(&mut |op| {
                found.extend(callee(op).filter(|&name| seen.insert(name)).and_then(|name| self.function(&name)))
            });
            next += 1;
        }
        found
    }
}
