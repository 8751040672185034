//! Structured control flow, and the tensor ops that run a region for each element.

use smallvec::smallvec;

use super::compile::Compiler;
use super::context::{Flow, ILL_TYPED, Stop};
use super::layout::{View, each_point, to_sizes};
use super::machine::{Action, Body, CycleWatch, Machine, action};
use super::operands::{Operands, Values};
use super::signature::Signature;
use super::value::{Datum, Scalar, Sort};
use crate::ir::{Op, Type};
use crate::source::Result;

pub(super) const OPS: &[&str] = &[
    "scf.if",
    "scf.for",
    "scf.while",
    "scf.execute_region",
    "scf.index_switch",
    "stablehlo.if",
    "stablehlo.case",
    "stablehlo.while",
    "tensor.generate",
    "tensor.pad",
];

pub(super) fn compile(compiler: &mut Compiler, op: &Op, signature: &Signature) -> Result<Option<Action>> {
    let count = op.regions().len().max(2);
    let regions = (0..count).map(|position| compiler.region(op, position)).collect::<Result<_>>()?;
    Ok(build(signature, regions, op.regions().len()))
}

/// `regions` has at least two bodies, of which the op has `stated`.
fn build(op: &Signature, regions: Vec<Body>, stated: usize) -> Option<Action> {
    match op.name {
        "scf.execute_region" => action(move |machine, _| machine.run(&regions[0], Values::new())),
        "scf.if" | "stablehlo.if" => action(move |machine, mut operands| {
            machine.run(&regions[usize::from(operands.index()? == 0)], Values::new())
        }),
        "scf.index_switch" => {
            let case = |case: i64| Scalar::int(case.into(), op.index_width);
            let cases: Vec<Scalar> =
                op.ints("cases").filter(|cases| cases.len() + 1 == stated)?.into_iter().map(case).collect();
            action(move |machine, mut operands| {
                let key = Scalar::Int(operands.index()?);
                machine.run(&regions[cases.iter().position(|case| *case == key).map_or(0, |at| at + 1)], Values::new())
            })
        }
        "stablehlo.case" => {
            let last = stated.checked_sub(1)?;
            action(move |machine, mut operands| {
                machine.run(&regions[usize::try_from(operands.index()?).unwrap_or(last).min(last)], Values::new())
            })
        }
        "scf.for" => {
            let (Sort::Int(width), unsigned) = (op.operand_sort(0)?, op.props.has("unsignedCmp")) else { return None };
            action(move |machine, operands| counted_loop(machine, &regions[0], width, unsigned, operands))
        }
        "scf.while" | "stablehlo.while" => {
            let forwards = op.name == "scf.while";
            action(move |machine, operands| {
                let (mut state, mut watch) = (operands.rest(), CycleWatch::default());
                loop {
                    watch.check(&state, machine)?;
                    let args = if forwards { std::mem::take(&mut state) } else { state.clone() };
                    let mut verdict = Operands::new(machine.run(&regions[0], args)?);
                    let goes_on = verdict.index()? != 0;
                    if forwards {
                        state = verdict.rest();
                    }
                    if !goes_on {
                        return Ok(state);
                    }
                    state = machine.run(&regions[1], state)?;
                }
            })
        }
        "tensor.generate" => {
            let (dims, element) = (op.results.first()?.shape()?, op.results[0].element());
            action(move |machine, mut operands| {
                Ok(smallvec![generate(machine, &regions[0], element, &operands.shape(dims)?, |_| false)?])
            })
        }
        "tensor.pad" => {
            let (low, high) = (op.ints("static_low")?, op.ints("static_high")?);
            action(move |machine, mut operands| {
                let (source, low, high) = (operands.tensor()?, operands.mixed(&low)?, operands.mixed(&high)?);
                if [low.len(), high.len()] != [source.shape.len(); 2] {
                    return Err(ILL_TYPED);
                }
                let (before, after) = (to_sizes(&low)?, to_sizes(&high)?);
                let shape: Vec<usize> =
                    (0..low.len()).map(|dim| (before[dim] + source.shape[dim]).saturating_add(after[dim])).collect();
                let is_inside = |point: &[usize]| {
                    (0..point.len()).all(|dim| point[dim].wrapping_sub(before[dim]) < source.shape[dim])
                };
                let mut result = generate(machine, &regions[0], source.element, &shape, is_inside)?;
                View::block(&shape, &low, &source.shape)?.write(
                    &mut result,
                    &source.shape,
                    &source.data,
                    &mut machine.context,
                )?;
                Ok(smallvec![result])
            })
        }
        _ => None,
    }
}

/// The induction variable counts in whole numbers, so it never wraps around.
fn counted_loop(
    machine: &mut Machine,
    body: &Body,
    width: u32,
    unsigned: bool,
    mut operands: Operands,
) -> Flow<Values> {
    let mut bound = || {
        let value = i128::from(operands.index()?);
        Ok(if unsigned && value < 0 { value + (1 << width.min(126)) } else { value })
    };
    let (mut at, end, step) = (bound()?, bound()?, bound()?);
    if step <= 0 {
        return Err(Stop::Undefined("the step of a loop is not positive"));
    }
    if (end - at) / step > machine.context.fuel.into() {
        machine.context.spend(usize::MAX)?;
    }
    let mut state = operands.rest();
    while at < end {
        state.insert(0, Scalar::int(at, width).into());
        state = machine.run(body, state)?;
        at += step;
    }
    Ok(state)
}

/// The tensor whose elements `body` gives from their indices. Those that are skipped are poison.
fn generate(
    machine: &mut Machine,
    body: &Body,
    element: Type,
    shape: &[usize],
    skips: impl Fn(&[usize]) -> bool,
) -> Flow<Datum> {
    let mut data = Vec::with_capacity(machine.context.allocate(shape)?);
    each_point(shape, |point| {
        let indices = || point.iter().map(|&at| Scalar::Int(at as i64).into()).collect();
        data.push(if skips(point) { Scalar::Poison } else { Operands::new(machine.run(body, indices())?).scalar()? });
        Ok(())
    })?;
    Ok(Datum::tensor(element, shape, data))
}
