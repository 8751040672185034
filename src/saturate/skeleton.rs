//! What lowering leaves for placement: a record for each op, in one order that both follow.

use egg::Id;
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::language::Label;
use crate::ir::{DominatorTree, Op, Region, Value};

/// How the regions of an op that keeps its place are handled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Treatment {
    /// The body of the function itself.
    Function,
    /// They see and share all that is in scope.
    Inline,
    /// They may use no outer value that they did not use before.
    Barrier,
    /// Only their operands may change.
    Verbatim,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    /// The op, which had this label, became this term.
    Pure {
        term: Id,
        label: Label,
    },
    /// The op keeps its place. It has a label if rules can match it.
    Fixed {
        treatment: Treatment,
        label: Option<Label>,
    },
    Erased,
}

#[derive(Clone, Copy)]
pub(super) struct Record {
    pub entry: Entry,
    /// Where the op's part of [`Skeleton::operands`] starts, and that of [`Skeleton::projections`].
    pub operands: u32,
    pub projections: u32,
    /// For a pure op, the number of the first record after those of the ops in its region.
    pub end: u32,
}

/// A block, with the blocks that it dominates and the regions inside them.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// How often it is taken to run.
    pub weight: f64,
    /// The number of the first occurrence after it.
    pub end: u32,
}

pub(super) struct Skeleton {
    pub treatment: Treatment,
    pub records: Vec<Record>,
    /// The term of each operand, unless the operand is to stay as it is.
    pub operands: Vec<Option<Id>>,
    /// The term of each result of the ops that have several.
    pub projections: Vec<Id>,
    /// The terms that the ops that keep their places need.
    pub roots: Vec<Id>,
    /// The terms of the function's arguments.
    pub arguments: Vec<Id>,
    pub scopes: Vec<Scope>,
    /// The term that each op computes, and its scope.
    pub occurrences: Vec<(Id, u32)>,
    /// The first result of each op that a rule lets go when it is unused.
    pub erasable: HashSet<Value>,
    /// Some op that keeps its place may turn out dead, or equal to another.
    pub needs_cleanup: bool,
    /// The cost of the ops as they were written, if that was asked for.
    pub cost: f64,
}

impl Skeleton {
    pub fn new(size: usize) -> Self {
        Self {
            treatment: Treatment::Function,
            records: Vec::with_capacity(size),
            operands: Vec::with_capacity(2 * size),
            projections: Vec::new(),
            roots: Vec::new(),
            arguments: Vec::new(),
            scopes: Vec::new(),
            occurrences: Vec::with_capacity(size),
            erasable: HashSet::new(),
            needs_cleanup: false,
            cost: 0.0,
        }
    }

    /// Adds the record of an op with these operands, to be completed once its regions are lowered.
    #[inline]
    pub fn start_record(&mut self, operands: impl Iterator<Item = Option<Id>>) -> usize {
        self.records.push(Record {
            entry: Entry::Erased,
            operands: self.operands.len() as u32,
            projections: 0,
            end: 0,
        });
        self.operands.extend(operands);
        self.records.len() - 1
    }

    #[inline]
    pub fn occur(&mut self, term: Id, scope: u32) {
        self.occurrences.push((term, scope));
    }

    pub fn weight(&self, scope: u32) -> f64 {
        self.scopes.get(scope as usize).map_or(1.0, |scope| scope.weight)
    }

    /// Starts a scope that runs `factor` times as often as `outer`.
    pub fn open_scope(&mut self, outer: u32, factor: f64) -> u32 {
        const HEAVIEST: f64 = (1 << 24) as f64;
        self.scopes.push(Scope { weight: (self.weight(outer) * factor).min(HEAVIEST), end: 0 });
        self.scopes.len() as u32 - 1
    }

    /// Shows `visit` each op inside `parent` with its record, but not those inside pure ops. `next` is the number
    /// of the first record.
    pub fn visit(&self, parent: &Op, next: &mut usize, visit: &mut impl FnMut(&Op, Record)) {
        for (region, step) in
            parent.regions().iter().flat_map(|region| schedule(region).into_iter().map(move |step| (region, step)))
        {
            let Visit::Enter { block, .. } = step else { continue };
            for op in &region.blocks[block].ops {
                let record = self.records[*next];
                visit(op, record);
                *next += 1;
                match record.entry {
                    Entry::Pure { .. } => *next = record.end as usize,
                    _ => self.visit(op, next, visit),
                }
            }
        }
    }

    pub fn close_scope(&mut self, scope: u32) {
        self.scopes[scope as usize].end = self.occurrences.len() as u32;
    }
}

#[derive(Clone, Copy)]
pub(super) enum Visit {
    Enter { block: usize, is_barrier: bool },
    Leave,
}

/// A walk of a region's dominator tree, with the unreachable blocks last inside the entry block.
///
/// A block that is written ahead of its dominator is a barrier: a value that it came to share could have a name that
/// one of its own regions defines too.
pub(super) fn schedule(region: &Region) -> SmallVec<[Visit; 2]> {
    let entry = Visit::Enter { block: 0, is_barrier: false };
    match region.blocks.len() {
        0 => return SmallVec::new(),
        1 => return [entry, Visit::Leave].into(),
        _ => {}
    }
    let (tree, mut visits, mut work) = (DominatorTree::new(region), SmallVec::new(), vec![entry]);
    while let Some(visit) = work.pop() {
        visits.push(visit);
        if let Visit::Enter { block, .. } = visit {
            work.push(Visit::Leave);
            let unreachable =
                (1..if block == 0 { region.blocks.len() } else { 0 }).filter(|&other| !tree.is_reachable(other));
            work.extend(unreachable.rev().map(|block| Visit::Enter { block, is_barrier: true }));
            work.extend(
                tree.children[block]
                    .iter()
                    .rev()
                    .map(|&child| Visit::Enter { block: child, is_barrier: child < block }),
            );
        }
    }
    visits
}
