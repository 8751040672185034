//! The checks that need a whole region: branches, terminators, dominance, symbols and signatures.

use std::sync::LazyLock;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use crate::dialect::{Dialects, Traits};
use crate::ir::{Attr, DominatorTree, Form, Name, Op, Region, Type, Value};
use crate::syntax::{Fault, Parsed};

/// The properties that must name a symbol that exists.
static TARGETS: LazyLock<[Name; 2]> = LazyLock::new(|| ["callee", "global"].map(Name::new));

fn fault<T>(op: &Op, message: String) -> Parsed<T> {
    Err(Fault::fatal(op.span().unwrap_or_default(), message))
}

/// Checks that each branch has a block to go to, and that each value is defined on every path to its uses.
pub(super) fn branches(region: &Region) -> Parsed<()> {
    let branches =
        || region.blocks.iter().filter_map(|block| block.ops.last()).filter(|op| !op.successors().is_empty());
    if region.blocks.len() <= 1 && branches().next().is_none() {
        return Ok(());
    }
    let mut labels = HashSet::new();
    for (label, header) in region.blocks.iter().filter_map(|block| block.label.zip(block.header)) {
        if !labels.insert(label) {
            let end = crate::source::Span { start: header.end - 1, ..header };
            return Err(Fault::fatal(end, format!("the block `^{label}` is defined twice")));
        }
    }
    for op in branches() {
        if let Some(label) = op.successors().iter().find(|label| !labels.contains(*label)) {
            return fault(op, format!("there is no block `^{label}`"));
        }
    }
    dominance(region)
}

fn dominance(region: &Region) -> Parsed<()> {
    let mut homes = HashMap::new();
    for (index, block) in region.blocks.iter().enumerate().skip(1) {
        homes.extend(block.args.iter().chain(block.ops.iter().flat_map(Op::results)).map(|&value| (value, index)));
    }
    let (tree, mut misplaced) = (DominatorTree::new(region), None);
    for (index, block) in region.blocks.iter().enumerate() {
        for op in &block.ops {
            op.walk(&mut |user| {
                if user
                    .operands()
                    .iter()
                    .any(|value| homes.get(value).is_some_and(|&home| !tree.dominates(home, index)))
                {
                    misplaced.get_or_insert(user);
                }
            });
        }
    }
    misplaced.map_or(Ok(()), |op| {
        fault(op, "an operand is used before its definition: not every path here defines it".into())
    })
}

/// Checks that no symbol in `table` is defined twice, that calls, loads and stores name one that is there and fits
/// them, and that functions keep to their signatures.
pub(super) fn symbols(table: &Op, dialects: &Dialects) -> Parsed<()> {
    check_table(table, dialects, None)
}

/// The symbols of a table, each with its op if that is described and sure to be the one that the name means.
type Symbols<'a> = HashMap<Name, Option<&'a Op>>;

/// The symbols of the tables around an op, and of the undescribed ops that may be tables, from the innermost.
struct Scopes<'a>(Symbols<'a>, Option<&'a Scopes<'a>>);

fn check_table(op: &Op, dialects: &Dialects, outer: Option<&Scopes>) -> Parsed<()> {
    /// With fewer ops in a table than this, starting threads costs more than it saves.
    const PARALLEL_FROM_OPS: usize = 256;
    let mut own = None;
    check_terminators(op, dialects)?;
    let traits = dialects.traits(op);
    let is_table = traits.contains(Traits::SYMBOL_TABLE);
    let may_be_table = is_table || !op.is_described();
    if may_be_table {
        let (mut all, mut certain) = (Symbols::new(), HashSet::new());
        for (child, name) in op.children().filter_map(|child| Some((child, child.symbol()?))) {
            all.insert(name, Some(child).filter(|_| is_table && child.is_described()));
            // An opaque op may only use the symbol, unless it is a function or a global in an unknown spelling.
            let defines = child.form() != Form::Opaque
                || dialects.get(child.name()).is_some_and(|def| def.has(Traits::FUNCTION | Traits::GLOBAL));
            if is_table && defines && !certain.insert(name) {
                return fault(child, format!("the symbol `@{name}` is defined twice"));
            }
        }
        own = Some(Scopes(all, outer));
    } else if traits.contains(Traits::FUNCTION) {
        check_function(op)?;
    }
    let scopes = own.as_ref().or(outer);
    let check_child = |child: &Op| {
        let target = |key| child.props().find(key).and_then(Attr::as_symbol).filter(|_| child.is_described());
        if let Some(&[name]) = TARGETS.iter().find_map(|&key| target(key)) {
            match std::iter::successors(scopes, |scope| scope.1).find_map(|scope| scope.0.get(&name)) {
                None => return fault(child, format!("the symbol `@{name}` is not defined")),
                Some(Some(target)) => check_reference(child, name, target, dialects)?,
                Some(None) => {}
            }
        }
        if child.regions().is_empty() { Ok(()) } else { check_table(child, dialects, scopes) }
    };
    op.blocks().try_for_each(|block| match is_table && block.ops.len() >= PARALLEL_FROM_OPS {
        true => block.ops.par_iter().find_map_first(|child| check_child(child).err()).map_or(Ok(()), Err),
        false => block.ops.iter().try_for_each(check_child),
    })
}

/// Checks that each block of `op` ends in a terminator, if it needs one. An undescribed op may be one.
fn check_terminators(op: &Op, dialects: &Dialects) -> Parsed<()> {
    let needs_one = dialects.describe(op).is_some_and(|def| {
        // The terminator that `scf.forall` implies has a region, so its description cannot name it.
        let is_implied = def.implied_terminator.is_some() || def.name == Name::new("scf.forall");
        !is_implied && (def.has(Traits::FUNCTION | Traits::INITIALIZER | Traits::CONTROL) || def.terminator.is_some())
    });
    for block in op.blocks().filter(|_| needs_one) {
        let Some(last) = block.ops.last() else {
            return fault(op, format!("a block of `{}` is empty, but needs a terminator", op.name()));
        };
        if dialects.describe(last).is_some_and(|def| !def.has(Traits::TERMINATOR)) {
            return fault(last, format!("this block of `{}` needs a terminator after `{}`", op.name(), last.name()));
        }
    }
    Ok(())
}

fn check_function(function: &Op) -> Parsed<()> {
    let (arguments, results) = function.function_signature();
    if let Some(entry) = function.body() {
        check_types(function, "its first block takes", &entry.args, arguments)?;
    }
    let ends = function.blocks().filter_map(|block| block.ops.last());
    ends.filter(|last| last.is_return())
        .try_for_each(|last| check_types(last, "this returns", last.operands(), results))
}

/// Checks that `target`, which `user` calls `name`, is what `user` takes it for.
fn check_reference(user: &Op, name: Name, target: &Op, dialects: &Dialects) -> Parsed<()> {
    let (role, kind) = (dialects.traits(user), dialects.traits(target));
    if role.contains(Traits::CALL) {
        if !kind.contains(Traits::FUNCTION) {
            return fault(user, format!("`@{name}` is not a function"));
        }
        let (arguments, results) = target.function_signature();
        check_types(user, "this call passes", user.operands(), arguments)?;
        check_types(user, "this call gives", user.results(), results)?;
    } else if role.contains(Traits::LOAD) {
        if !kind.contains(Traits::GLOBAL) {
            return fault(user, format!("`@{name}` is not a global"));
        }
        // IREE lets tensors and references be loaded as other types than they are stored in.
        let held = target.props().get("type").and_then(Attr::as_type).filter(|ty| ty.width().is_some());
        if let (Some(held), [loaded]) = (held, user.results())
            && loaded.ty.surely_differs(held)
        {
            return fault(user, format!("`@{name}` has type {held}, but is loaded as {}", loaded.ty));
        }
    }
    Ok(())
}

fn check_types(op: &Op, claim: &str, values: &[Value], wanted: &[Type]) -> Parsed<()> {
    let found = || values.iter().map(|value| value.ty);
    if values.len() == wanted.len() && !found().zip(wanted).any(|(found, &wanted)| found.surely_differs(wanted)) {
        return Ok(());
    }
    fault(
        op,
        format!(
            "{claim} ({}), but the function's signature has ({})",
            found().format(", "),
            wanted.iter().format(", ")
        ),
    )
}
