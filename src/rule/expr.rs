//! Guards and computed values, and how they are evaluated.

use std::cell::Cell;
use std::sync::Arc;

use egg::Id;
use smallvec::SmallVec;

use super::datum::wrapped;
use super::functions::Function;
use super::{Datum, Slot, Term};
use crate::ir::{Attr, Name, Type};

/// The longest list that an expression may make.
pub(crate) const MAX_LIST: usize = 1 << 16;
/// How deep its lists may nest, which keeps an attribute that a rule wraps again and again readable.
const MAX_LIST_DEPTH: usize = 32;
/// The most work in one evaluation: a step for each turn of a loop, and for each item of each list on the way.
const MAX_STEPS: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Literal(Datum),
    /// What a pattern bound.
    Slot(Slot),
    /// The value of the constant that a pattern bound.
    Constant(Slot),
    /// The item of an enclosing loop, counted from the outermost.
    Local(usize),
    Call(Function, Arc<[Expr]>),
    And(Arc<[Expr]>),
    Or(Arc<[Expr]>),
    If(Arc<[Expr; 3]>),
    /// A loop over the first expression, with the second as its body. Its item is the local with this number.
    Each(Loop, usize, Arc<[Expr; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Loop {
    Map,
    Filter,
    Every,
}

/// A part of a match that an expression reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Input {
    Whole(Slot),
    /// The attribute in a slot, or only the type and the sizes of the term there.
    Shape(Slot),
    Constant(Slot),
}

/// What a match puts in a [`Slot`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bound {
    Absent,
    Term(Id),
    /// A range of [`Scope::lists`].
    Terms(u32, u32),
    Attr(Attr),
    /// An op's region: the engine's number for the op's signature, and what the region yields.
    Body(u32, u32, u32),
}

/// What is known of each element of an integer value, unless it is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KnownInt {
    /// The bits known to be zero, and to be one, within the type's width.
    pub zeros: u64,
    pub ones: u64,
    /// The least and greatest value, read as signed.
    pub min: i64,
    pub max: i64,
}

/// What a module says about a global.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Global {
    /// The value that it holds for ever, if it does.
    pub fixed_value: Option<Attr>,
    pub pinned: bool,
}

/// What expressions can ask about the program.
pub(crate) trait World {
    fn type_of(&self, term: Id) -> Type;
    fn constant(&self, term: Id) -> Option<Attr>;
    /// `None` unless the elements are integers of a fixed width, up to 64.
    fn known_int(&self, term: Id) -> Option<KnownInt>;
    fn is_made_of_constants(&self, term: Id) -> bool;
    fn is_block_argument(&self, term: Id) -> bool;
    /// Equal for values that are known to have the same shape.
    fn shape_source(&self, term: Id) -> u32;
    fn argument(&self, index: usize) -> Option<Id>;
    fn global(&self, name: Name) -> Option<Global>;
}

/// Where an expression is evaluated. Evaluation gives `None` where an expression has no value, and then its rule
/// does not fire.
pub(crate) struct Scope<'a> {
    pub world: Option<&'a dyn World>,
    pub slots: &'a [Bound],
    pub lists: &'a [Id],
    pub locals: Vec<Datum>,
    /// In a cost, the size that stands for `?`.
    pub assumed_size: Option<i64>,
    index_bits: u32,
    used_index_bits: Cell<bool>,
    steps: Cell<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(world: Option<&'a dyn World>, slots: &'a [Bound], lists: &'a [Id]) -> Self {
        Self {
            world,
            slots,
            lists,
            locals: Vec::new(),
            assumed_size: None,
            index_bits: 64,
            used_index_bits: Cell::new(false),
            steps: Cell::new(0),
        }
    }

    /// Counts work. Past the limit, the expression has no value.
    pub(super) fn spend(&self, steps: usize) -> Option<()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        (self.steps.get() <= MAX_STEPS).then_some(())
    }

    /// Counts every item at every level. Lists share their items, so one that is cheap to make can be dear to use.
    fn weigh(&self, items: &[Datum], depth: usize) -> Option<()> {
        self.spend(items.len()).filter(|()| depth < MAX_LIST_DEPTH)?;
        items.iter().filter_map(Datum::as_list).try_for_each(|inner| self.weigh(inner, depth + 1))
    }

    /// The bits in an element of `ty`.
    pub(super) fn width(&self, ty: Type) -> Option<u32> {
        if ty.element() == Type::index() {
            self.used_index_bits.set(true);
            return Some(self.index_bits);
        }
        ty.element().width()
    }

    /// The constant of integer type `ty` that `value` wraps to.
    pub(super) fn bits(&self, value: i128, ty: Type) -> Option<Datum> {
        Some(Datum::Bits(
            wrapped(value, self.width(ty).filter(|&width| width <= 128 && ty.is_integer())?, ty.is_unsigned()),
            ty,
        ))
    }

    pub(super) fn term(&self, id: Id) -> Option<Datum> {
        Some(Datum::Term(Term { id, ty: self.world?.type_of(id) }))
    }

    pub(super) fn constant(&self, attr: Attr) -> Option<Datum> {
        match Datum::of_constant(attr) {
            Datum::Bits(value, ty) => self.bits(value, ty),
            other => Some(other),
        }
    }

    /// The value of `expr`, if it is the same whether `index` has 32 bits or 64.
    pub fn evaluate(&mut self, expr: &Expr) -> Option<Datum> {
        self.used_index_bits.set(false);
        self.steps.set(0);
        let wide = self.value(expr)?;
        if !self.used_index_bits.get() || self.assumed_size.is_some() {
            return Some(wide);
        }
        self.index_bits = 32;
        let narrow = self.value(expr);
        self.index_bits = 64;
        match (&wide, narrow?) {
            (Datum::Bits(wide, ty), Datum::Bits(narrow, _)) if *ty == Type::index() => {
                wrapped(*wide, 32, false) == narrow
            }
            (_, narrow) => wide.equals(&narrow),
        }
        .then_some(wide)
    }

    pub fn holds(&mut self, guard: &Expr) -> bool {
        self.evaluate(guard).is_some_and(|value| value.is_true())
    }

    fn value(&mut self, expr: &Expr) -> Option<Datum> {
        let value = match expr {
            Expr::Literal(value) => value.clone(),
            Expr::Slot(slot) => match self.slots[*slot] {
                Bound::Absent => Datum::Absent,
                Bound::Term(id) => self.term(id)?,
                Bound::Terms(start, end) => {
                    self.lists[start as usize..end as usize].iter().map(|&id| self.term(id)).collect::<Option<_>>()?
                }
                Bound::Attr(attr) => Datum::of_attribute(attr),
                Bound::Body(_, start, end) => {
                    self.lists[start as usize..end as usize].iter().map(|&id| self.term(id)).collect::<Option<_>>()?
                }
            },
            Expr::Constant(slot) => match self.slots[*slot] {
                Bound::Term(id) => self.constant(self.world?.constant(id)?)?,
                _ => return None,
            },
            Expr::Local(index) => self.locals.get(*index)?.clone(),
            Expr::Call(function, arguments) => {
                let mut values = SmallVec::<[Datum; 3]>::new();
                for argument in arguments.iter() {
                    values.push(self.value(argument)?);
                }
                function.call(self, &values)?
            }
            Expr::And(all) => {
                for part in all.iter() {
                    if !self.value(part)?.is_true() {
                        return Some(Datum::Bool(false));
                    }
                }
                Datum::Bool(true)
            }
            Expr::Or(any) => {
                // An alternative with no value may yet be outvoted by a true one, but never counts as false.
                let mut all_false = true;
                for part in any.iter() {
                    match self.value(part) {
                        Some(value) if value.is_true() => return Some(value),
                        value => all_false &= value.is_some(),
                    }
                }
                all_false.then_some(Datum::Bool(false))?
            }
            Expr::If(parts) => {
                let branch = if self.value(&parts[0])?.is_true() { 1 } else { 2 };
                self.value(&parts[branch])?
            }
            Expr::Each(kind, local, parts) => self.each(*kind, *local, &parts[0], &parts[1])?,
        };
        value.as_list().map_or(Some(()), |items| self.weigh(items, 0)).map(|()| value)
    }

    /// Makes `item` the local with this number, and returns what was there.
    pub fn set_local(&mut self, local: usize, item: Datum) -> Datum {
        if self.locals.len() <= local {
            self.locals.resize(local + 1, Datum::Absent);
        }
        std::mem::replace(&mut self.locals[local], item)
    }

    fn each(&mut self, kind: Loop, local: usize, list: &Expr, body: &Expr) -> Option<Datum> {
        let (list, mut results) = (self.value(list)?, Vec::new());
        for item in list.as_list()? {
            self.spend(1)?;
            let outer = self.set_local(local, item.clone());
            let value = self.value(body);
            self.set_local(local, outer);
            match (kind, value?) {
                (Loop::Map, value) => results.push(value),
                (Loop::Filter, value) => results.extend(value.is_true().then(|| item.clone())),
                (Loop::Every, value) if value.is_true() => {}
                (Loop::Every, _) => return Some(Datum::Bool(false)),
            }
        }
        Some(if kind == Loop::Every { Datum::Bool(true) } else { Datum::List(results.into()) })
    }
}

impl Expr {
    fn parts(&self) -> &[Expr] {
        match self {
            Self::Call(_, parts) | Self::And(parts) | Self::Or(parts) => parts,
            Self::If(parts) => &**parts,
            Self::Each(.., parts) => &**parts,
            _ => &[],
        }
    }

    /// Adds what this reads to `inputs`, and counts its calls. `None` if it asks the program anything else.
    pub fn find_inputs(&self, inputs: &mut Vec<Input>) -> Option<usize> {
        let mut calls = 0;
        let note = |input, inputs: &mut Vec<Input>| inputs.extend((!inputs.contains(&input)).then_some(input));
        match self {
            Self::Slot(slot) => note(Input::Whole(*slot), inputs),
            Self::Constant(slot) => note(Input::Constant(*slot), inputs),
            Self::Call(function, _) if function.looks_at_values() => return None,
            Self::Call(..) => calls += 1,
            _ => {}
        }
        for part in self.parts() {
            match (self, part) {
                (Self::Call(function, _), Self::Slot(slot)) if function.is_about_types() => {
                    note(Input::Shape(*slot), inputs)
                }
                _ => calls += part.find_inputs(inputs)?,
            }
        }
        Some(calls)
    }

    /// Whether `test` holds for this expression or any inside it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }
}
