//! Deciding where each function stops, and refusing the breaks that cannot happen.

use hashbrown::{HashMap, HashSet};

use super::Dispatch;
use crate::dialect::Dialects;
use crate::ir::{Attr, Block, Module, Name, Op, Value};
use crate::pass::builder::Flavor;
use crate::pass::symbols::walk_scope;
use crate::source::{Diagnostic, Result};

/// Where one function stops: after a chosen dispatch, or after a call to a function that stops.
pub(super) struct Site {
    /// The function's position in the module.
    pub function: usize,
    pub flavor: Flavor,
    /// The blocks that are sure to run, from the entry to that of the site.
    pub blocks: Vec<usize>,
    /// The position of an op in the last block and then, while that is a loop, of an op in its body.
    pub path: Vec<usize>,
    pub is_called: bool,
    /// Some op of the function names a function whose results change.
    pub calls_stopping: bool,
}

/// The sites for breaks at `targets`. Each comes after that of the function that it calls.
pub(super) fn plan(module: &Module, dialects: &Dialects, targets: &[&Dispatch]) -> Result<Vec<Site>> {
    // For each symbol, the ops that name it, with the positions of their functions.
    let mut users: HashMap<Name, Vec<(usize, &Op)>> = HashMap::new();
    for (position, outer) in module.ops().iter().enumerate() {
        walk_scope(outer, dialects, &mut |op| {
            op.visit_symbols(&mut |name| users.entry(name).or_default().push((position, op)))
        });
    }
    let users_of =
        |position: usize| module.ops()[position].symbol().and_then(|name| users.get(&name)).into_iter().flatten();

    let mut stops: HashSet<*const Op> = targets.iter().map(|target| std::ptr::from_ref(target.op)).collect();
    let holders: HashSet<*const Op> = targets.iter().map(|target| std::ptr::from_ref(target.function)).collect();
    let mut stopping: Vec<_> =
        (0..module.ops().len()).filter(|&at| holders.contains(&(&raw const module.ops()[at]))).collect();
    let (mut seen, mut callers, mut next) = (stopping.iter().copied().collect::<HashSet<_>>(), HashSet::new(), 0);
    while let Some(&position) = stopping.get(next) {
        next += 1;
        for &(caller, user) in users_of(position) {
            if user.local_callee() != module.ops()[position].symbol() {
                let reason = "its results would change, and this use of it is not a call that eqopt can follow";
                return Err(impossible(module, user, &module.ops()[position], reason));
            }
            stops.insert(user);
            callers.insert(caller);
            stopping.extend(seen.insert(caller).then_some(caller));
        }
    }

    let (mut ready, mut waiting) = (Vec::new(), HashMap::<Name, Vec<(Site, &Op)>>::new());
    for position in stopping {
        let function = &module.ops()[position];
        let mut finder = Finder { module, function, stops: &stops, constants: HashMap::new() };
        let (blocks, path, op) = finder.in_function()?;
        let Some(flavor) = Flavor::of_editable(function, module)? else {
            return Err(impossible(module, op, function, "it cannot return values to a caller"));
        };
        let (is_called, calls_stopping) = (users_of(position).next().is_some(), callers.contains(&position));
        let site = Site { function: position, flavor, blocks, path, is_called, calls_stopping };
        match op.local_callee() {
            Some(callee) => waiting.entry(callee).or_default().push((site, op)),
            None => ready.push(site),
        }
    }
    next = 0;
    while let Some(site) = ready.get(next) {
        next += 1;
        let released = module.ops()[site.function].symbol().and_then(|name| waiting.remove(&name));
        ready.extend(released.into_iter().flatten().map(|(site, _)| site));
    }
    match waiting.values().flatten().min_by_key(|(site, _)| site.function) {
        Some((site, call)) => Err(impossible(
            module,
            call,
            &module.ops()[site.function],
            "this call recurs before it reaches the dispatch",
        )),
        None => Ok(ready),
    }
}

fn impossible(module: &Module, at: &Op, function: &Op, reason: &str) -> Diagnostic {
    let name = function.symbol().map_or_else(|| function.name().to_string(), |name| format!("@{name}"));
    module.error(at, format!("cannot break in `{name}`: {reason}"))
}

/// Finds the first stop in a function, and checks that every run reaches it.
struct Finder<'a> {
    module: &'a Module,
    function: &'a Op,
    stops: &'a HashSet<*const Op>,
    /// The integers that are known on the way there.
    constants: HashMap<Value, i64>,
}

impl<'a> Finder<'a> {
    fn first_stop(&self, outer: &'a Op) -> Option<&'a Op> {
        if self.stops.contains(&std::ptr::from_ref(outer)) {
            Some(outer)
        } else {
            outer.children().find_map(|child| self.first_stop(child))
        }
    }

    fn in_function(&mut self) -> Result<(Vec<usize>, Vec<usize>, &'a Op)> {
        let all: Vec<&Block> = self.function.blocks().collect();
        let mut unvisited: HashMap<_, _> =
            all.iter().enumerate().skip(1).map(|(at, block)| (block.label, at)).collect();
        let (mut blocks, mut path, mut next) = (Vec::new(), Vec::new(), (!all.is_empty()).then_some(0));
        while let Some(position) = next {
            blocks.push(position);
            if let Some(op) = self.in_block(all[position], &mut path)? {
                return Ok((blocks, path, op));
            }
            let jump = all[position].ops.last().filter(|last| last.is("cf.br"));
            next = jump.and_then(|jump| unvisited.remove(&jump.successors().first().copied()));
        }
        let stop = self.first_stop(self.function).unwrap_or(self.function);
        Err(impossible(
            self.module,
            stop,
            self.function,
            "this is behind a branch, so it may not run; trace it instead",
        ))
    }

    fn in_block(&mut self, block: &'a Block, path: &mut Vec<usize>) -> Result<Option<&'a Op>> {
        for (position, op) in block.ops.iter().enumerate() {
            if op.is("arith.constant") {
                self.constants
                    .extend(op.props().get("value").and_then(Attr::as_i64).map(|value| (op.results()[0], value)));
            }
            let Some(stop) = self.first_stop(op) else { continue };
            path.push(position);
            if std::ptr::eq(stop, op) {
                return Ok(Some(op));
            }
            let body =
                self.first_iteration(op).map_err(|reason| impossible(self.module, stop, self.function, &reason))?;
            return self.in_block(body, path);
        }
        Ok(None)
    }

    /// The body of `op`, if it is a loop that is sure to run.
    fn first_iteration(&mut self, op: &'a Op) -> Result<&'a Block, String> {
        let Some(body) = op.body().filter(|body| op.is("scf.for") && body.args.len() + 2 == op.operands().len()) else {
            return Err(format!("this is inside `{}`, where it may not run; trace it instead", op.name()));
        };
        let [Some(&lower), Some(&upper)] = [0, 1].map(|index| self.constants.get(&op.operands()[index])) else {
            return Err("this is inside an `scf.for` whose bounds are not constants, so it may not run".into());
        };
        if !if op.props().has("unsignedCmp") { (lower as u64) < upper as u64 } else { lower < upper } {
            return Err("this is inside an `scf.for` that never runs".into());
        }
        if self.module.defines_pinned_value(op) {
            return Err(
                "an op of unknown syntax ties the values of its loop down; convert the file to generic form".into()
            );
        }
        self.constants.insert(body.args[0], lower);
        Ok(body)
    }
}
