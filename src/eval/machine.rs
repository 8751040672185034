//! Compiled code, and the machine that runs it.

use smallvec::SmallVec;

use super::context::{Context, Flow, ILL_TYPED, MISMATCH, Stop};
use super::elementwise::Kernel;
use super::operands::{Operands, Pure, Values, decisive};
use super::value::{Datum, conforms};
use crate::ir::{Name, Type};
use crate::source::Span;

/// The most calls and regions that may be open at once. The machine recurses on the native stack.
const MAX_DEPTH: usize = 256;

/// Positions in a function's table of values.
pub(super) type Slots = SmallVec<[usize; 3]>;

/// What an op with regions, effects or several results does.
pub(super) type Action = Box<dyn Fn(&mut Machine, Operands) -> Flow<Values> + Send + Sync>;

pub(super) fn action(run: impl Fn(&mut Machine, Operands) -> Flow<Values> + Send + Sync + 'static) -> Option<Action> {
    Some(Box::new(run))
}

pub(super) enum Work {
    Constant(Datum),
    /// A kernel on scalars.
    Scalar(Kernel),
    /// `linalg.index` of a dimension.
    Index(usize),
    /// The result must turn out to have these dimensions, if there are any.
    Pure(Pure, Option<&'static [i64]>),
    Action(Action),
}

pub(super) struct Step {
    pub work: Work,
    pub operands: Slots,
    pub results: Slots,
    /// Tensors that nothing reads once this step has its operands. Letting go of them allows updates in place.
    pub dead: Slots,
    pub span: Option<Span>,
}

/// A block to go to, and its arguments.
pub(super) type Edge = (usize, Slots);

pub(super) enum Exit {
    Yield(Slots),
    /// Takes the edge of the case that equals the selector, or else the default.
    Branch {
        selector: Option<usize>,
        cases: Vec<(i64, Edge)>,
        default: Edge,
        span: Option<Span>,
    },
}

pub(super) struct Sequence {
    pub args: Slots,
    pub steps: Vec<Step>,
    pub exit: Exit,
}

impl Sequence {
    pub fn yielded(&self) -> &[usize] {
        if let Exit::Yield(slots) = &self.exit { slots } else { &[] }
    }
}

/// A compiled region. With no blocks it yields nothing.
#[derive(Default)]
pub(super) struct Body {
    pub blocks: Vec<Sequence>,
}

#[derive(Default)]
pub(super) struct Function {
    pub body: Body,
    pub slots: usize,
}

/// Something that the world outside can see: a call to an external function, or an unknown op.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub name: Name,
    pub types: &'static [Type],
    pub values: Values,
}

pub(super) struct Machine<'a> {
    pub functions: &'a [Function],
    /// The values of the function that is running.
    pub slots: Vec<Datum>,
    pub globals: Vec<Datum>,
    pub trace: Vec<Event>,
    /// How many stores and events there have been.
    pub effects: u64,
    /// Varies the results of unknown functions from one run to the next.
    pub salt: u64,
    /// The point that the innermost structured op is at.
    pub point: Vec<usize>,
    pub context: Context,
    pub depth: usize,
    /// The innermost op that stopped the run.
    pub stopped_at: Option<Span>,
}

/// Finds a loop that repeats its state, by comparing with the state at the last power of two.
#[derive(Default)]
pub(super) struct CycleWatch {
    rounds: u64,
    saved: Option<(Values, (u64, u32))>,
}

impl CycleWatch {
    pub fn check(&mut self, state: &[Datum], machine: &Machine) -> Flow<()> {
        const PATIENCE: u64 = 16;
        let progress = (machine.effects, machine.context.choices);
        if let Some((saved, then)) = &self.saved
            && *then == progress
            && saved.iter().zip(state).all(|(a, b)| a.is_identical(b))
        {
            return Err(Stop::Endless);
        }
        self.rounds += 1;
        if self.rounds >= PATIENCE && self.rounds.is_power_of_two() {
            self.saved = Some((state.into(), progress));
        }
        Ok(())
    }
}

impl Machine<'_> {
    pub fn call(&mut self, function: usize, args: Values) -> Flow<Values> {
        let function = &self.functions[function];
        self.context.spend(function.slots / 4)?;
        let caller = std::mem::replace(&mut self.slots, vec![Datum::default(); function.slots]);
        let results = self.run(&function.body, args);
        self.slots = caller;
        results
    }

    pub fn record(&mut self, event: Event) {
        self.effects += 1;
        self.trace.push(event);
    }

    /// Runs a region of the current function.
    pub fn run(&mut self, body: &Body, mut args: Values) -> Flow<Values> {
        let Some(mut block) = body.blocks.first() else { return Ok(Values::new()) };
        if self.depth == MAX_DEPTH {
            return Err(Stop::Limit("calls and regions nest past the limit of 256"));
        }
        self.depth += 1;
        loop {
            self.store(&block.args, args)?;
            self.run_steps(block)?;
            match &block.exit {
                Exit::Yield(slots) => {
                    self.depth -= 1;
                    return Ok(self.load(slots));
                }
                Exit::Branch { selector, cases, default, span } => {
                    let key = selector.map(|slot| decisive(self.slots[slot].elements().first().ok_or(ILL_TYPED)?));
                    let key = key.transpose().inspect_err(|_| self.stopped_at = *span)?;
                    let (next, slots) =
                        cases.iter().find(|(case, _)| Some(*case) == key).map_or(default, |(_, edge)| edge);
                    (block, args) = (&body.blocks[*next], self.load(slots));
                }
            }
        }
    }

    fn load(&self, slots: &[usize]) -> Values {
        let mut values = Values::new();
        slots.iter().for_each(|&slot| values.push(self.slots[slot].clone()));
        values
    }

    fn store(&mut self, slots: &[usize], values: Values) -> Flow<()> {
        if slots.len() != values.len() {
            return Err(Stop::Invalid("the number of values passed is not the number expected"));
        }
        slots.iter().zip(values).for_each(|(&slot, value)| self.slots[slot] = value);
        Ok(())
    }

    #[inline]
    pub fn run_steps(&mut self, block: &Sequence) -> Flow<()> {
        self.context.spend(block.steps.len() + 1)?;
        for step in &block.steps {
            if let Err(stop) = self.step(step) {
                self.stopped_at = self.stopped_at.or(step.span);
                return Err(stop);
            }
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, step: &Step) -> Flow<()> {
        self.slots[step.results.first().copied().unwrap_or(0)] = match &step.work {
            Work::Constant(value) => value.clone(),
            Work::Scalar(kernel) => {
                let scalar = |slot: usize| {
                    if let Datum::Scalar(scalar) = &self.slots[slot] { Ok(scalar) } else { Err(ILL_TYPED) }
                };
                Datum::Scalar(match step.operands[..] {
                    [a] => kernel.apply(&[scalar(a)?], &mut self.context),
                    [a, b] => kernel.apply(&[scalar(a)?, scalar(b)?], &mut self.context),
                    [a, b, c] => kernel.apply(&[scalar(a)?, scalar(b)?, scalar(c)?], &mut self.context),
                    _ => Err(ILL_TYPED),
                }?)
            }
            Work::Index(dim) => super::value::Scalar::Int(*self.point.get(*dim).ok_or(ILL_TYPED)? as i64).into(),
            Work::Pure(compute, dims) => {
                let result = compute(self.take_operands(step), &mut self.context)?;
                if dims.is_some_and(|dims| !conforms(result.shape(), dims)) {
                    return Err(MISMATCH);
                }
                result
            }
            Work::Action(run) => {
                let operands = self.take_operands(step);
                let results = run(self, operands)?;
                return self.store(&step.results, results);
            }
        };
        Ok(())
    }

    fn take_operands(&mut self, step: &Step) -> Operands {
        let values = self.load(&step.operands);
        step.dead.iter().for_each(|&slot| self.slots[slot] = Datum::default());
        Operands::new(values)
    }
}
