//! The checks that need a whole region: branches, dominance and symbols.

use std::sync::LazyLock;

use hashbrown::{HashMap, HashSet};

use crate::dialect::{Dialects, Traits};
use crate::ir::{Attr, DominatorTree, Form, Name, Op, Region};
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

/// Checks that no symbol in `table` is defined twice, and that calls, loads and stores name one that is there.
pub(super) fn symbols(table: &Op, dialects: &Dialects) -> Parsed<()> {
    check_table(table, dialects, &mut Vec::new())
}

/// `scopes` are the symbols of the tables around `op`, and of the undescribed ops that may be tables.
fn check_table(op: &Op, dialects: &Dialects, scopes: &mut Vec<HashSet<Name>>) -> Parsed<()> {
    let is_table = dialects.traits(op).contains(Traits::SYMBOL_TABLE);
    let may_be_table = is_table || !op.is_described();
    if may_be_table {
        let (mut all, mut certain) = (HashSet::new(), HashSet::new());
        for (child, name) in op.children().filter_map(|child| Some((child, child.symbol()?))) {
            all.insert(name);
            if is_table && child.form() != Form::Opaque && !certain.insert(name) {
                return fault(child, format!("the symbol `@{name}` is defined twice"));
            }
        }
        scopes.push(all);
    }
    for child in op.children() {
        let target = |key| child.props().find(key).and_then(Attr::as_symbol).filter(|_| child.is_described());
        if let Some(&[name]) = TARGETS.iter().find_map(|&key| target(key))
            && !scopes.iter().any(|scope| scope.contains(&name))
        {
            return fault(child, format!("the symbol `@{name}` is not defined"));
        }
        if !child.regions().is_empty() {
            check_table(child, dialects, scopes)?;
        }
    }
    if may_be_table {
        scopes.pop();
    }
    Ok(())
}
