//! Turning ops into steps over numbered slots.

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::context::{ILL_TYPED, MISMATCH};
use super::machine::{Action, Body, Edge, Event, Exit, Function, Sequence, Slots, Step, Work, action};
use super::operands::{Pure, Values, pure};
use super::program::Settings;
use super::scope::{Scope, accessed_global, callee, is_constant};
use super::signature::Signature;
use super::value::{Datum, Scalar, Sort};
use super::{catalog, control, linalg, reduce, stablehlo, tensor, unknown};
use crate::ir::{Attr, Block, Name, Op, Region, Type, TypeKind, Value, ValueMap};
use crate::source::{Diagnostic, Result};

/// What a region-less op with one result computes, if it is not elementwise.
pub(super) fn pure_op(op: &Signature) -> Option<Pure> {
    tensor::compile(op).or_else(|| stablehlo::compile(op)).or_else(|| linalg::named(op))
}

/// Numbers things in the order of their first mention.
#[derive(Default)]
pub(super) struct Numbering {
    pub names: Vec<Name>,
    positions: HashMap<Name, usize>,
}

impl Numbering {
    pub fn number(&mut self, name: Name) -> usize {
        *self.positions.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }
}

/// Where a value is defined and last read.
#[derive(Clone, Default)]
struct Lifetime {
    /// How many blocks are open around the definition.
    depth: usize,
    /// The last step of the defining block that reads it, and whether that is from inside a region.
    last_read: Option<(usize, bool)>,
}

pub(super) struct Compiler<'a, 'm> {
    pub scope: &'a Scope<'m>,
    pub settings: Settings,
    pub callees: Numbering,
    pub globals: Numbering,
    slots: ValueMap<usize>,
    lifetimes: Vec<Lifetime>,
    /// The step being compiled in each open block.
    cursor: Vec<usize>,
    arguments: Vec<Value>,
    /// The types that described ops state for the results of unknown ones.
    stated: HashMap<Value, Type>,
}

impl<'a, 'm> Compiler<'a, 'm> {
    pub fn new(scope: &'a Scope<'m>, settings: Settings) -> Self {
        let (callees, globals, slots, lifetimes, cursor, arguments, stated) = Default::default();
        Self { scope, settings, callees, globals, slots, lifetimes, cursor, arguments, stated }
    }

    pub fn function(&mut self, op: &Op) -> Result<Function> {
        self.slots.clear();
        self.lifetimes.clear();
        self.arguments = op.body().map_or_else(Vec::new, |body| body.args.clone());
        if self.settings.unknown_ops {
            op.walk(&mut |op| {
                self.stated.extend(op.operands().iter().filter(|_| op.is_described()).map(|&used| (used, used.ty)))
            });
        }
        Ok(Function { body: self.region(op, 0)?, slots: self.lifetimes.len() })
    }

    fn slot(&mut self, value: Value) -> usize {
        *self.slots.entry(value).or_insert_with(|| {
            self.lifetimes.push(Lifetime::default());
            self.lifetimes.len() - 1
        })
    }

    fn define(&mut self, values: &[Value]) -> Slots {
        let slots: Slots = values.iter().map(|&value| self.slot(value)).collect();
        slots.iter().for_each(|&slot| self.lifetimes[slot].depth = self.cursor.len());
        slots
    }

    fn read(&mut self, values: &[Value]) -> Slots {
        let slots: Slots = values.iter().map(|&value| self.slot(value)).collect();
        for &slot in &slots {
            let lifetime = &mut self.lifetimes[slot];
            if let Some(&step) = self.cursor.get(lifetime.depth.wrapping_sub(1)) {
                let is_nested = lifetime.depth < self.cursor.len() || lifetime.last_read == Some((step, true));
                lifetime.last_read = Some((step, is_nested));
            }
        }
        slots
    }

    /// Compiles one region of `op`. A region that is not there is empty.
    pub fn region(&mut self, op: &Op, position: usize) -> Result<Body> {
        let Some(region) = op.regions().get(position) else { return Ok(Body::default()) };
        let labels = region.blocks.iter().enumerate().filter_map(|(at, block)| Some((block.label?, at))).collect();
        Ok(Body {
            blocks: region.blocks.iter().map(|block| self.block(block, region, &labels)).collect::<Result<_>>()?,
        })
    }

    fn block(&mut self, block: &Block, region: &Region, labels: &HashMap<Name, usize>) -> Result<Sequence> {
        let depth = self.cursor.len();
        self.cursor.push(0);
        let mut code = Sequence { args: self.define(&block.args), steps: Vec::new(), exit: Exit::Yield(Slots::new()) };
        for op in &block.ops {
            self.cursor[depth] = code.steps.len();
            let ends = matches!(op.name().rsplit('.').next(), Some("return" | "yield" | "condition"));
            if !op.successors().is_empty() {
                code.exit = self.branch(op, labels).ok_or_else(|| self.no_semantics(op))?;
            } else if ends && op.is_described() {
                code.exit = Exit::Yield(self.read(op.operands()));
            } else {
                self.op(op, &mut code.steps)?;
            }
        }
        self.cursor.pop();
        let defined = block.args.iter().chain(block.ops.iter().flat_map(Op::results));
        for value in defined.filter(|value| region.blocks.len() == 1 && value.ty.shaped().is_some()) {
            let slot = self.slot(*value);
            if let Some((last, is_nested)) = self.lifetimes[slot].last_read
                && let Some(step) = code.steps.get_mut(last + usize::from(is_nested))
            {
                step.dead.push(slot);
            }
        }
        Ok(code)
    }

    fn branch(&mut self, op: &Op, labels: &HashMap<Name, usize>) -> Option<Exit> {
        let targets: Vec<usize> =
            op.successors().iter().map(|label| labels.get(label).copied()).collect::<Option<_>>()?;
        let name = op.name().as_str().split_once('.').filter(|_| op.is_described())?;
        let (operands, span) = (self.read(op.operands()), op.span());
        let (keys, sizes) = match name {
            ("cf" | "std", "br") => {
                return Some(Exit::Branch { selector: None, cases: Vec::new(), default: (targets[0], operands), span });
            }
            ("cf" | "std", "cond_br") => (vec![0], vec![op.operand_group(2)?.len() as i64]),
            ("cf", "switch") => {
                let signature = Signature { name: "", props: op.props(), operands: &[], results: &[], index_width: 64 };
                (signature.ints("case_values")?, signature.ints("case_operand_segments")?)
            }
            _ => return None,
        };
        let mut rest = operands.get(1..)?.iter().copied();
        let sizes = [op.operand_group(1)?.len() as i64].into_iter().chain(sizes);
        let mut edges = targets
            .into_iter()
            .zip(sizes)
            .map(|(target, size)| -> Edge { (target, rest.by_ref().take(size as usize).collect()) });
        Some(Exit::Branch {
            selector: Some(operands[0]),
            default: edges.next()?,
            cases: keys.into_iter().zip(edges).collect(),
            span,
        })
    }

    fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        let known = |value: &Value| if value.ty.is_unknown() { self.stated.get(value).copied() } else { None };
        values.iter().map(|value| known(value).unwrap_or(value.ty)).collect()
    }

    fn op(&mut self, op: &Op, steps: &mut Vec<Step>) -> Result<()> {
        let (inputs, outputs, index_width) =
            (self.types(op.operands()), self.types(op.results()), self.settings.index_width);
        let signature = Signature {
            name: op.name().as_str(),
            props: op.props(),
            operands: &inputs,
            results: &outputs,
            index_width,
        };
        let (mut operands, results) = (self.read(op.operands()), self.define(op.results()));
        if op.name() == "iree.placeholder" {
            let position = op.get("operand_result_index").and_then(|index| usize::try_from(index.as_i64()?).ok());
            let shape = position.and_then(|at| self.arguments.get(at).copied());
            operands =
                self.read(shape.filter(|shape| shape.ty.to_string().starts_with("!shapex.ranked_shape")).as_slice());
        }
        let work = match op.is_described() {
            true => self.work(op, &signature)?,
            false => None,
        };
        let work = match work {
            Some(work) => work,
            None if self.settings.unknown_ops => Work::Action(self.unknown(op, &signature)?),
            None => return Err(self.no_semantics(op)),
        };
        steps.push(Step { work, operands, results, dead: Slots::new(), span: op.span() });
        Ok(())
    }

    fn work(&mut self, op: &Op, signature: &Signature) -> Result<Option<Work>> {
        if let Some(work) = elementwise(signature) {
            return Ok(Some(work));
        }
        let action = match (signature.name, signature.results) {
            (_, [_]) if is_constant(op) => {
                let value = op.props().get("value").and_then(|value| Datum::from_attr(value, signature.index_width));
                return Ok(value.map(Work::Constant));
            }
            ("linalg.index", [_]) => return Ok(signature.size("dim").map(Work::Index)),
            ("linalg.generic" | "linalg.map" | "linalg.reduce", _) => linalg::with_region(self, op, signature)?,
            ("stablehlo.reduce" | "stablehlo.reduce_window", _) => reduce::compile(self, op, signature)?,
            (name, _) if control::OPS.contains(&name) => control::compile(self, op, signature)?,
            _ => match pure_op(signature) {
                Some(pure) => {
                    return Ok(Some(Work::Pure(
                        pure,
                        signature.results[0].shaped().and_then(|ty| ty.shape.as_deref()),
                    )));
                }
                None => self.effect(op, signature),
            },
        };
        Ok(action.map(Work::Action))
    }

    /// Calls, globals, barriers, and what stands for the world outside.
    fn effect(&mut self, op: &Op, signature: &Signature) -> Option<Action> {
        if let Some(name) = callee(op) {
            if self.scope.function(&name)?.body().is_none() {
                let name = self.settings.stand_ins.then(|| Name::new(&format!("@{name}")))?;
                return unknown::observed(signature, name, Vec::new());
            }
            let function = self.callees.number(name);
            return action(move |machine, operands| machine.call(function, operands.rest()));
        }
        if let Some(name) = accessed_global(op) {
            let global = self.scope.global(name).map(|_| self.globals.number(name))?;
            return match signature.results {
                [] => action(move |machine, mut operands| {
                    machine.globals[global] = operands.any()?;
                    machine.effects += 1;
                    Ok(Values::new())
                }),
                _ => action(move |machine, _| Ok(smallvec![machine.globals[global].clone()])),
            };
        }
        let key = || format!("{} {}", signature.name, op.props().without("arg_attrs").without("res_attrs"));
        let (count, name) = (signature.results.len(), op.name());
        match signature.name {
            "util.optimization_barrier"
            | "stablehlo.optimization_barrier"
            | "hal.tensor.barrier"
            | "hal.tensor.alias" => action(move |_, operands| Ok(operands.rest().into_iter().take(count).collect())),
            "cf.assert" | "std.assert" => action(move |machine, mut operands| {
                if operands.index()? == 0 {
                    machine.record(Event { name, types: &[], values: Values::new() });
                }
                Ok(Values::new())
            }),
            "flow.tensor.trace" if !self.settings.stand_ins => action(|_, _| Ok(Values::new())),
            _ if !self.settings.stand_ins => None,
            "flow.tensor.trace" => unknown::observed(signature, Name::new(&key()), Vec::new()),
            "flow.dispatch" => {
                let entry = op.props().get("entry_points").or(op.props().get("entry_point"));
                unknown::pure_function(signature, entry.as_ref().map_or_else(key, Attr::to_string))
            }
            "hal.interface.load.constant" => unknown::pure_function(signature, key()),
            "iree.placeholder" => unknown::placeholder(signature, format!("{} {}", key(), op.attrs())),
            _ => None,
        }
    }

    fn unknown(&mut self, op: &Op, signature: &Signature) -> Result<Action> {
        let mut regions = Vec::new();
        for (position, region) in op.regions().iter().enumerate() {
            let args = region.blocks.first().map_or_else(Vec::new, |entry| self.types(&entry.args).to_vec());
            regions.push((self.region(op, position)?, args));
        }
        let name = if op.props().is_empty() { op.name() } else { Name::new(&format!("{} {}", op.name(), op.props())) };
        unknown::observed(signature, name, regions).ok_or_else(|| self.no_semantics(op))
    }

    fn no_semantics(&self, op: &Op) -> Diagnostic {
        let types = || op.operands().iter().chain(op.results()).map(|value| value.ty);
        let is_number =
            |ty: &Type| !matches!(ty.kind(), TypeKind::Other(text) if text.starts_with('!')) && !ty.is_unknown();
        let odd = types().map(Type::element).filter(is_number).find(|&ty| Sort::of(ty, 64).is_none());
        let name = op.name();
        self.scope.module.error(
            op,
            match odd {
                _ if !op.is_described() => {
                    format!("`{name}` has no semantics: no dialect file describes it in this form")
                }
                Some(ty) => format!("`{name}` has no semantics on `{ty}`"),
                None if is_constant(op) => {
                    format!("the data of this `{name}` is missing, unreadable or past 2^26 elements")
                }
                None if let Some(callee) = callee(op) => format!("the module does not define @{callee}"),
                None if name == "flow.dispatch" => format!("`{name}` can be verified but not run"),
                None => format!("`{name}` has no semantics{}", if types().any(is_memref) { " on memrefs" } else { "" }),
            },
        )
    }
}

fn is_memref(ty: Type) -> bool {
    ty.shaped().is_some_and(|shaped| shaped.container == crate::ir::Container::MemRef)
}

fn elementwise(op: &Signature) -> Option<Work> {
    let kernel = |(at, ty): (usize, &Type)| Some((catalog::kernel(op, at)?, ty.element()));
    let mut kernels: SmallVec<[_; 1]> = op.results.iter().enumerate().map(kernel).collect::<Option<_>>()?;
    if kernels.len() > 1 {
        return action(move |machine, operands| {
            let values = operands.rest();
            let values: SmallVec<[&Datum; 3]> = values.iter().collect();
            kernels.iter().map(|(kernel, element)| kernel.map(&values, *element, &mut machine.context)).collect()
        })
        .map(Work::Action);
    }
    let (kernel, element) = kernels.pop()?;
    if op.operands.iter().all(|&ty| Sort::of(ty, 64).is_some() && ty.shaped().is_none()) {
        return Some(Work::Scalar(kernel));
    }
    let compute = pure(move |operands, context| match &operands.rest()[..] {
        // A scalar condition picks a whole value, whatever the shape of the other.
        [Datum::Scalar(Scalar::Int(condition)), yes, no] => Ok(if *condition == 0 { no } else { yes }.clone()),
        [Datum::Scalar(Scalar::Poison), yes, no] if yes.shape() != no.shape() => Err(MISMATCH),
        [] => Err(ILL_TYPED),
        values => kernel.map(&values.iter().collect::<SmallVec<[_; 3]>>(), element, context),
    });
    Some(Work::Pure(compute?, op.results[0].shaped().and_then(|ty| ty.shape.as_deref())))
}
