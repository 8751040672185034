//! The egg e-graph, with its analysis and the flat lists that patterns are matched against while it grows.

use egg::{Analysis, DidMerge, EGraph, Id, Justification};

use super::facts::Facts;
use super::language::{Label, Node};
use super::matcher::View;
use super::store::Store;

/// A tick of the clock that orders changes to the graph. The input is at time zero.
pub(super) type Time = u32;

/// What is kept for each of egg's ids, which names both a node and the class that it started.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// The canonical id of its class.
    pub leader: Id,
    /// The next node of that class, in a ring.
    pub next: Id,
    /// When the node last came to be seen in a new way: it was added, changed class, or one of its children did.
    pub seen_anew: Time,
    /// For a leader, when its class last gained a node.
    pub grew: Time,
    /// Another node of its class has become the same as this one.
    pub is_duplicate: bool,
    /// For a leader, whether a constant is on offer for its class, and how many nodes have joined that.
    pub has_constant: bool,
    size: u16,
}

impl Member {
    /// Whether patterns should look no further into the class that this leads. They would find no end: where `x` is
    /// 0, its class has an `x * k` for every `k`.
    #[inline]
    pub fn is_solved(&self) -> bool {
        const MOST_FORMS_OF_A_CONSTANT: u16 = 16;
        self.has_constant && self.size > MOST_FORMS_OF_A_CONSTANT
    }
}

/// The e-class analysis. A class's data is the position of its [`Facts`] in the store, where patterns read them.
pub(super) struct Analyser<'a, 'b> {
    pub store: &'a mut Store<'b>,
    pub members: Vec<Member>,
    pub now: Time,
    /// The facts of a node that was looked at again, on their way to its class.
    remade: Option<Facts>,
    /// Classes that turned out to be constants, with the label that showed it.
    pub folded: Vec<(Id, Label)>,
    /// Classes that have gained nodes since they were first used.
    pub grown: Vec<Id>,
    /// A class with users was merged into another, so those users may now be the same as others.
    pub needs_repair: bool,
    /// What [`Analysis::pre_union`] saw, which has no way to change this.
    notes: std::cell::RefCell<Vec<Note>>,
}

enum Note {
    Duplicate(Id),
    Grown(Id),
    ChildMerged(Id),
}

pub(super) type Graph<'a, 'b> = EGraph<Node, Analyser<'a, 'b>>;

impl<'a, 'b> Analyser<'a, 'b> {
    pub fn new(store: &'a mut Store<'b>, size: usize) -> Self {
        store.facts.reserve(size);
        let (members, folded, grown, notes) = (Vec::with_capacity(size), Vec::new(), Vec::new(), Default::default());
        Self { store, members, now: 0, remade: None, folded, grown, needs_repair: false, notes }
    }

    #[inline]
    pub fn leader(&self, id: Id) -> Id {
        self.members[usize::from(id)].leader
    }

    #[inline]
    fn analyse(&mut self, node: &Node, id: Id) -> Facts {
        let facts = self.store.analyse(node, id, true);
        self.folded
            .extend((facts.constant.is_some() && matches!(node.label, Label::Op(_))).then_some((id, node.label)));
        facts
    }

    /// Moves the nodes of the class `from` into the class `into`.
    fn join(&mut self, into: Id, from: Id) {
        self.now += 1;
        let mut id = from;
        while self.leader(id) != into {
            let member = &mut self.members[usize::from(id)];
            (member.leader, member.seen_anew, id) = (into, self.now, member.next);
        }
        let (into, from) = (usize::from(into), usize::from(from));
        (self.members[into].next, self.members[from].next) = (self.members[from].next, self.members[into].next);
        self.members[into].grew = self.now;
        self.members[into].has_constant |= self.members[from].has_constant;
        self.members[into].size = self.members[into].size.saturating_add(self.members[from].size);
        self.read_notes();
    }

    pub fn read_notes(&mut self) {
        for note in self.notes.get_mut().drain(..) {
            match note {
                Note::Duplicate(id) => self.members[usize::from(id)].is_duplicate = true,
                Note::Grown(id) => self.grown.push(id),
                Note::ChildMerged(id) => {
                    (self.members[usize::from(id)].seen_anew, self.needs_repair) = (self.now, true)
                }
            }
        }
    }
}

/// What patterns see of `graph`.
pub(super) fn view<'a>(graph: &'a Graph, users: &'a [Vec<Id>]) -> View<'a> {
    View { nodes: graph.nodes(), members: &graph.analysis.members, users }
}

impl Analysis<Node> for Analyser<'_, '_> {
    type Data = Id;

    #[inline]
    fn make(graph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Id {
        let analyser = &mut graph.analysis;
        let facts = analyser.analyse(node, id);
        analyser.store.facts.push(facts);
        analyser.members.push(Member {
            leader: id,
            next: id,
            seen_anew: analyser.now,
            grew: 0,
            is_duplicate: false,
            has_constant: false,
            size: 1,
        });
        id
    }

    fn remake(graph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Id {
        let (analyser, mut node) = (&mut graph.analysis, node.clone());
        node.children.iter_mut().for_each(|child| *child = analyser.leader(*child));
        analyser.remade = Some(analyser.analyse(&node, id));
        id
    }

    fn pre_union(graph: &EGraph<Node, Self>, a: Id, b: Id, why: &Option<Justification>) {
        let (analyser, mut notes) = (&graph.analysis, graph.analysis.notes.borrow_mut());
        if matches!(why, Some(Justification::Congruence)) && a != b {
            notes.push(Note::Duplicate(a.max(b)));
        }
        if analyser.leader(a) != analyser.leader(b) {
            // egg keeps the class with more users, and the first of two with as many.
            let (kept, merged) = if graph[a].parents().len() < graph[b].parents().len() { (b, a) } else { (a, b) };
            notes.extend((graph[kept].parents().len() > 0).then_some(Note::Grown(kept)));
            notes.extend(graph[merged].parents().map(Note::ChildMerged));
        }
    }

    fn merge(&mut self, &mut into: &mut Id, from: Id) -> DidMerge {
        let other = self.remade.take().unwrap_or_else(|| {
            self.join(into, from);
            *self.store.facts(from)
        });
        self.store.facts[usize::from(into)].merge(other)
    }
}

/// The distinct nodes of each class, with canonical children, in one array.
pub(super) struct Classes {
    pub nodes: Vec<Node>,
    /// Where the nodes of each id start, and then where they all end. An id that is not canonical has none.
    starts: Vec<u32>,
}

impl Classes {
    /// The classes of `graph`, with the `extra` nodes, which are sorted by class. Also gives the position of each
    /// of egg's nodes that is not a duplicate.
    pub fn new(graph: &Graph, extra: &[(Id, Node)]) -> (Self, Vec<u32>) {
        let (view, mut extra) = (view(graph, &[]), extra.iter().peekable());
        let mut classes = Self { nodes: Vec::with_capacity(view.nodes.len() + extra.len()), starts: vec![0] };
        let mut positions = vec![0; view.nodes.len()];
        for class in (0..view.nodes.len()).map(Id::from) {
            if view.leader(class) == class {
                for id in view.class(class) {
                    positions[usize::from(id)] = classes.nodes.len() as u32;
                    let node = classes.nodes.push_mut(view.nodes[usize::from(id)].clone());
                    node.children.iter_mut().for_each(|child| *child = view.leader(*child));
                }
            }
            classes.nodes.extend(
                std::iter::from_fn(|| extra.next_if(|(owner, _)| *owner == class)).map(|(_, node)| node.clone()),
            );
            classes.starts.push(classes.nodes.len() as u32);
        }
        (classes, positions)
    }

    /// How many ids there are, canonical or not.
    pub fn ids(&self) -> usize {
        self.starts.len() - 1
    }

    /// The positions of a class's nodes.
    #[inline]
    pub fn class(&self, id: Id) -> std::ops::Range<usize> {
        self.starts[usize::from(id)] as usize..self.starts[usize::from(id) + 1] as usize
    }

    /// Each node's class and position.
    pub fn entries(&self) -> impl Iterator<Item = (Id, usize)> {
        (0..self.ids()).map(Id::from).flat_map(|id| self.class(id).map(move |node| (id, node)))
    }
}
