//! Which blocks of a region run before which.

use hashbrown::HashMap;
use petgraph::algo::{dominators, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::Region;

/// The dominator tree of a region's blocks, which go by their positions.
pub(crate) struct DominatorTree {
    /// The blocks that each block immediately dominates, in the order of the text.
    pub children: Vec<Vec<usize>>,
    /// Each reachable block's interval in a walk of the tree.
    intervals: Vec<Option<(usize, usize)>>,
}

impl Region {
    fn flow_graph(&self) -> DiGraph<(), ()> {
        let positions: HashMap<_, _> = self.blocks.iter().enumerate().map(|(at, block)| (block.label, at)).collect();
        let mut graph = DiGraph::new();
        self.blocks.iter().for_each(|_| _ = graph.add_node(()));
        for (from, block) in self.blocks.iter().enumerate() {
            for label in block.ops.iter().flat_map(|op| op.successors()) {
                if let Some(&to) = positions.get(&Some(*label)) {
                    graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
                }
            }
        }
        graph
    }

    /// Whether branches can lead from a block back to it.
    pub(crate) fn has_loop(&self) -> bool {
        self.blocks.len() > 1 && toposort(&self.flow_graph(), None).is_err()
    }
}

impl DominatorTree {
    /// The tree of a region that has at least one block.
    pub fn new(region: &Region) -> Self {
        let count = region.blocks.len();
        let found = dominators::simple_fast(&region.flow_graph(), NodeIndex::new(0));
        let mut children = vec![Vec::new(); count];
        for block in 1..count {
            if let Some(parent) = found.immediate_dominator(NodeIndex::new(block)) {
                children[parent.index()].push(block);
            }
        }
        let (mut intervals, mut stack, mut clock) = (vec![None; count], vec![0], 0);
        while let Some(&block) = stack.last() {
            clock += 1;
            if let Some((_, end)) = &mut intervals[block] {
                *end = clock;
                stack.pop();
            } else {
                intervals[block] = Some((clock, clock));
                stack.extend(&children[block]);
            }
        }
        Self { children, intervals }
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.intervals[block].is_some()
    }

    /// Whether every path to `block` passes through `ancestor`.
    pub fn dominates(&self, ancestor: usize, block: usize) -> bool {
        self.intervals[block]
            .is_none_or(|inner| self.intervals[ancestor].is_some_and(|outer| outer.0 <= inner.0 && inner.1 <= outer.1))
    }
}
