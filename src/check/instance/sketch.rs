//! Giving types, attributes and constants to a pattern, from its roots down.

use std::cell::Cell;
use std::collections::VecDeque;

use egg::Id;

use super::draft::Draft;
use super::palette::Palette;
use super::pattern::{Formula, Part, Role};
use super::{Chooser, Pattern};
use crate::ir::{Attr, Dict, Name, Type};
use crate::rule::{Bound, Datum, Global, KnownInt, OpPattern, Scope, Slot, World};

/// How often an op is drawn again before the blame goes to those around it.
const TRIES_FOR_AN_OP: usize = 4;

/// The lane of the palette.
const PALETTE_LANE: usize = 0;

/// The lane of the choices for a node.
pub(super) fn lane(node: usize) -> usize {
    node + 1
}

/// Why a drawing is not an instance, from the earliest stage to the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::check) enum Obstacle {
    /// The ops are not valid together.
    #[default]
    Types,
    /// A guard does not hold.
    Guard,
    /// The engine does not apply the rule.
    Engine,
    /// No input was decided.
    Inputs,
}

/// A drawing that is not an instance.
pub(in crate::check) struct Miss {
    pub obstacle: Obstacle,
    /// How many ops and guards were settled.
    pub progress: usize,
    /// The lanes that may be at fault, some several times. Empty if any may be.
    pub blamed: Vec<usize>,
}

/// The region of an op.
#[derive(Clone)]
pub(super) struct Body {
    pub slot: Slot,
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
    /// The nodes that it yields, unless the pattern takes any region.
    pub yields: Option<Vec<usize>>,
}

#[derive(Clone)]
pub(super) struct Operation {
    pub name: Name,
    pub props: Dict,
    pub attrs: Dict,
    pub operands: Vec<usize>,
    pub results: Vec<Type>,
    pub body: Option<Body>,
}

/// A value, or an op with several. The first nodes are the pattern's slots, and the rest fill its splices.
#[derive(Clone, Default)]
pub(super) struct Node {
    pub ty: Option<Type>,
    /// The op that chose its type.
    pub user: Option<usize>,
    /// It is a size or an index.
    pub is_position: bool,
    pub constant: Option<Attr>,
    pub op: Option<Box<Operation>>,
    /// For a slot that holds no term: whether it has been drawn.
    pub is_filled: bool,
}

pub(in crate::check) struct Sketch<'a> {
    pub(super) pattern: &'a Pattern<'a>,
    pub(super) palette: Palette<'a>,
    pub(super) nodes: Vec<Node>,
    slots: Vec<Bound>,
    pub(super) lists: Vec<Id>,
    /// Which conditions are known to hold.
    settled: Vec<bool>,
    progress: usize,
    /// The nodes that have a type but have not been visited.
    pub(super) waiting: VecDeque<usize>,
}

/// The sketch as expressions see it. Only the engine knows what its analysis finds, so some answers are left open.
struct View<'a> {
    nodes: &'a [Node],
    /// Stands for the types that are not drawn yet.
    guess: Type,
    is_open: Cell<bool>,
}

impl View<'_> {
    fn open<T: Default>(&self) -> T {
        self.is_open.set(true);
        T::default()
    }
}

impl World for View<'_> {
    fn type_of(&self, term: Id) -> Type {
        self.nodes[usize::from(term)].ty.unwrap_or(self.guess)
    }

    fn constant(&self, term: Id) -> Option<Attr> {
        self.nodes[usize::from(term)].constant.or_else(|| self.open())
    }

    fn known_int(&self, _: Id) -> Option<KnownInt> {
        self.open()
    }

    fn is_made_of_constants(&self, _: Id) -> bool {
        self.open()
    }

    fn is_block_argument(&self, _: Id) -> bool {
        self.open()
    }

    fn shape_source(&self, _: Id) -> u32 {
        0
    }

    fn argument(&self, _: usize) -> Option<Id> {
        self.open()
    }

    fn global(&self, _: Name) -> Option<Global> {
        self.open()
    }
}

impl<'a> Sketch<'a> {
    pub fn draw(pattern: &'a Pattern<'a>, chooser: &mut Chooser) -> Result<Self, Miss> {
        chooser.enter(PALETTE_LANE);
        let mut sketch = Self {
            pattern,
            palette: Palette::new(pattern, chooser),
            nodes: vec![Node::default(); pattern.class.len()],
            slots: pattern.class.iter().map(|&class| Bound::Term(class.into())).collect(),
            lists: Vec::new(),
            settled: vec![false; pattern.conditions.len()],
            progress: 0,
            waiting: VecDeque::new(),
        };
        for &root in &pattern.variant.roots {
            sketch.waiting.push_back(pattern.class[root]);
            while let Some(node) = sketch.waiting.pop_front() {
                sketch.visit(node, chooser)?;
            }
        }
        sketch.draw_constants(chooser)?;
        match sketch.broken_condition() {
            Some(condition) => Err(sketch.guard_miss(condition, None)),
            None => Ok(sketch),
        }
    }

    pub(super) fn role(&self, node: usize) -> Role<'a> {
        self.pattern.roles.get(node).copied().unwrap_or(Role::Free)
    }

    /// A miss for which `nodes`, and less likely the ops above them, are to blame.
    fn miss(&self, obstacle: Obstacle, nodes: impl IntoIterator<Item = usize>) -> Miss {
        let mut blamed = Vec::new();
        for node in nodes {
            let above = std::iter::successors(Some(node), |&node| self.nodes[node].user).take(self.nodes.len());
            blamed.extend(above.enumerate().flat_map(|(depth, node)| vec![lane(node); if depth < 2 { 3 } else { 2 }]));
        }
        blamed.push(PALETTE_LANE);
        Miss { obstacle, progress: self.progress, blamed }
    }

    fn guard_miss(&self, condition: usize, op: Option<usize>) -> Miss {
        let Formula { slots, constants, .. } = &self.pattern.conditions[condition];
        let mut miss = self.miss(Obstacle::Guard, slots.iter().chain(constants).copied().chain(op));
        // Changing types to satisfy a guard on constants would leave only the narrowest.
        let weight = miss.blamed.len() * 2 / constants.len().max(1);
        miss.blamed.extend(constants.iter().flat_map(|&constant| vec![lane(constant); weight]));
        miss
    }

    fn visit(&mut self, node: usize, chooser: &mut Chooser) -> Result<(), Miss> {
        let ty = self.nodes[node].ty;
        let fits = match self.role(node) {
            Role::Op(op) => return self.op(node, op, ty.map(|ty| (0, ty)), chooser),
            Role::Result(index, of) => {
                if let (Role::Op(op), None) = (self.role(of), &self.nodes[of].op) {
                    self.nodes[of].user = Some(node);
                    self.op(of, op, ty.map(|ty| (index, ty)), chooser)?;
                }
                let found = self.nodes[of].op.as_ref().and_then(|op| op.results.get(index).copied());
                self.nodes[node].ty = ty.or(found);
                found.is_some() && self.nodes[node].ty == found
            }
            Role::Parameter(index, slot) => {
                let mut bodies = self.nodes.iter().filter_map(|node| node.op.as_ref()?.body.as_ref());
                bodies.any(|body| body.slot == slot && body.parameters.get(index).copied() == ty)
            }
            Role::Constant(Some(literal)) => {
                self.nodes[node].constant = ty.and_then(|ty| literal.to_constant(ty));
                self.nodes[node].constant.is_some()
            }
            Role::Constant(None) => ty.and_then(Type::element_count).is_some(),
            Role::Free => true,
        };
        self.progress += usize::from(fits);
        if fits { Ok(()) } else { Err(self.miss(Obstacle::Types, self.nodes[node].user.or(Some(node)))) }
    }

    /// Draws the op at `node`, one of whose results may have to be of a given type.
    fn op(
        &mut self,
        node: usize,
        op: &'a OpPattern,
        wanted: Option<(usize, Type)>,
        chooser: &mut Chooser,
    ) -> Result<(), Miss> {
        if self.nodes[node].op.is_some() {
            return Ok(());
        }
        chooser.enter(lane(node));
        let (nodes, slots, waiting, mut broken) = (self.nodes.len(), self.slots.clone(), self.waiting.len(), None);
        let before: Vec<_> = self.nodes.iter().map(|node| (node.ty, node.is_filled)).collect();
        for tries_left in (0..TRIES_FOR_AN_OP).rev() {
            if Draft::draw(self, chooser, node, op, wanted).is_some() {
                let (settled, progress) = (self.settled.clone(), self.progress);
                self.progress += 1;
                let Some(condition) = self.broken_condition() else { return Ok(()) };
                (self.settled, self.progress, broken) = (settled, progress, Some(condition));
            }
            self.nodes.truncate(nodes);
            self.nodes.iter_mut().zip(&before).for_each(|(node, &old)| (node.ty, node.is_filled) = old);
            self.nodes[node].op = None;
            self.slots.clone_from(&slots);
            self.waiting.truncate(waiting);
            if tries_left == 0 || !chooser.redraw(lane(node)) {
                break;
            }
        }
        Err(broken.map_or_else(|| self.miss(Obstacle::Types, [node]), |broken| self.guard_miss(broken, Some(node))))
    }

    fn draw_constants(&mut self, chooser: &mut Chooser) -> Result<(), Miss> {
        let is_open = |node: &usize| matches!(self.role(*node), Role::Constant(None));
        let open: Vec<_> = (0..self.nodes.len()).filter(is_open).collect();
        for &node in &open {
            chooser.enter(lane(node));
            let Node { ty, is_position, .. } = self.nodes[node];
            self.nodes[node].constant = ty.and_then(|ty| self.palette.constant(ty, is_position, chooser));
            if self.nodes[node].constant.is_none() {
                return Err(self.miss(Obstacle::Types, [node]));
            }
        }
        for node in open {
            let Node { ty: Some(ty), constant, .. } = self.nodes[node] else { continue };
            let solved = self.solve(node, ty).find(|(part, _)| *part == Part::Value);
            self.nodes[node].constant = solved.and_then(|(_, value)| value.to_constant(ty)).or(constant);
        }
        Ok(())
    }

    /// Puts an attribute, a list of terms or a region in `slot` and in those that must hold the same.
    pub(super) fn fill(&mut self, slot: Slot, value: Bound, user: usize) {
        let class = self.pattern.class[slot];
        let members = self.slots.iter_mut().zip(&self.pattern.class).filter(|(_, other)| **other == class);
        members.for_each(|(slot, _)| *slot = value);
        self.nodes[class].is_filled = true;
        self.nodes[class].user = Some(user);
    }

    /// The nodes of a splice, if they have been drawn.
    pub(super) fn spliced(&self, slot: Slot) -> Option<Vec<usize>> {
        let Bound::Terms(start, end) = self.slots[slot] else { return None };
        Some(self.lists[start as usize..end as usize].iter().map(|&id| id.into()).collect())
    }

    fn has_constants(&self, formula: &Formula) -> bool {
        formula.constants.iter().all(|&slot| self.nodes[slot].constant.is_some())
    }

    /// The value of `formula`, and whether the engine may find another.
    fn evaluate(&self, formula: &Formula, guess: Type) -> (Option<Datum>, bool) {
        let view = View { nodes: &self.nodes, guess, is_open: Cell::new(false) };
        let value = Scope::new(Some(&view), &self.slots, &self.lists).evaluate(formula.expr);
        (value, view.is_open.get())
    }

    /// What the equations say about parts of `slot`, if the terms that have no type yet have type `guess`.
    pub(super) fn solve(&self, slot: Slot, guess: Type) -> impl Iterator<Item = (Part, Datum)> {
        let equations = self.pattern.equations.iter();
        equations.filter(move |equation| equation.slot == slot && self.has_constants(&equation.value)).filter_map(
            move |equation| {
                // A slot that is not drawn yet reads as a term, which no equation can use.
                let value = self.evaluate(&equation.value, guess).0.filter(|value| !matches!(value, Datum::Term(_)))?;
                let is_guessed = || equation.value.slots.iter().any(|&slot| !self.is_drawn(slot));
                let is_of_type = matches!(equation.part, Part::Type | Part::Element | Part::Rank | Part::Shape);
                (!is_of_type || !is_guessed()).then_some((equation.part, value))
            },
        )
    }

    fn is_drawn(&self, slot: Slot) -> bool {
        self.nodes[slot].ty.is_some() || self.nodes[slot].is_filled
    }

    /// Tests the conditions whose slots are all drawn, and gives the first that fails.
    fn broken_condition(&mut self) -> Option<usize> {
        let mut broken = None;
        for (position, condition) in self.pattern.conditions.iter().enumerate() {
            if self.settled[position]
                || !condition.slots.iter().all(|&slot| self.is_drawn(slot))
                || !self.has_constants(condition)
            {
                continue;
            }
            let (value, is_open) = self.evaluate(condition, Type::unknown());
            self.settled[position] = is_open || value.is_some_and(|value| value.is_true());
            self.progress += usize::from(self.settled[position]);
            broken = broken.or((!self.settled[position]).then_some(position));
        }
        broken
    }
}
