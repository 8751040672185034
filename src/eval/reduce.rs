//! StableHLO's ops that combine elements with a region.

use super::catalog;
use super::compile::Compiler;
use super::context::{Flow, ILL_TYPED, MISMATCH};
use super::contraction::Spread;
use super::elementwise::Kernel;
use super::float::FloatOp;
use super::layout::{self, View, others, pick};
use super::machine::{Action, Body, Machine, action};
use super::operands::Values;
use super::signature::Signature;
use super::stablehlo::{window_count, window_factors, window_padding};
use super::value::{Datum, Scalar, Shape};
use crate::ir::{FloatKind, Op, Type};
use crate::source::Result;

/// A region that takes partial results and then elements, each as a tensor of rank 0.
struct Combiner {
    body: Body,
    /// The body's only op, if it is no more than that.
    kernel: Option<Kernel>,
    /// For each input, what brings its elements to the result's type, and that type.
    casts: Vec<(Kernel, Type)>,
}

fn only_kernel(op: &Op, index_width: u32) -> Option<Kernel> {
    let body = op.body()?;
    let [inner, end] = &body.ops[..] else { return None };
    if inner.operands() != body.args || end.operands() != inner.results() || body.args.len() != 2 {
        return None;
    }
    let types = [body.args[0].ty; 2];
    let (name, props) = (inner.name().as_str(), inner.props());
    catalog::kernel(&Signature { name, props, operands: &types, results: &types[..1], index_width }, 0)
}

/// Notes a float sum or product that another order could round in another way.
fn depends_on_order<'a>(op: FloatOp, kind: FloatKind, terms: impl Iterator<Item = &'a Scalar>) -> bool {
    let terms = terms.filter_map(Scalar::as_float);
    match op {
        FloatOp::Add => {
            let mut spread = Spread::default();
            terms.for_each(|term| spread.add(term));
            spread.depends_on_order(kind)
        }
        FloatOp::Mul => {
            let factors: Vec<f64> = terms.map(f64::abs).filter(|&factor| factor != 1.0).collect();
            let bound: f64 = factors.iter().map(|factor| factor.max(1.0)).product();
            let is_exact =
                factors.iter().all(|factor| factor.fract() == 0.0) && bound * super::rounding::epsilon(kind) < 2.0;
            factors.len() > 2 && !is_exact
        }
        _ => false,
    }
}

impl Combiner {
    /// Combines, for each start, the elements that lie at `terms` from it.
    fn run(
        &self,
        machine: &mut Machine,
        values: &[Datum],
        shape: &[usize],
        starts: &[usize],
        terms: &[usize],
    ) -> Flow<Values> {
        machine.context.spend(starts.len().saturating_mul(terms.len()))?;
        let mut values = Values::from(values);
        for (value, (cast, element)) in values.iter_mut().zip(self.casts.iter().cycle()) {
            if !matches!(cast, Kernel::Identity) {
                *value = cast.map(&[value], *element, &mut machine.context)?;
            }
        }
        let (inputs, inits) = values.split_at(self.casts.len());
        let mut results = vec![Vec::with_capacity(starts.len()); inputs.len()];
        for &start in starts {
            if let (Some(kernel), [input], [init]) = (&self.kernel, inputs, inits) {
                let (context, init) = (&mut machine.context, &init.elements()[0]);
                let mut elements = terms.iter().map(|term| &input.elements()[start + term]);
                if let Kernel::Float(kernel) = kernel
                    && context.watch_order
                {
                    context.order_matters = context.order_matters
                        || depends_on_order(kernel.op, kernel.kind, elements.clone().chain([init]));
                }
                results[0]
                    .push(elements.try_fold(init.clone(), |partial, next| kernel.apply(&[&partial, next], context))?);
                continue;
            }
            let mut partial = Values::from(inits);
            for term in terms {
                let element = |(input, (_, ty)): (&Datum, &(Kernel, Type))| {
                    Datum::tensor(*ty, &[], vec![input.elements()[start + term].clone()])
                };
                partial.extend(inputs.iter().zip(&self.casts).map(element));
                partial = machine.run(&self.body, partial)?;
            }
            for (at, result) in results.iter_mut().enumerate() {
                result.push(partial.get(at).and_then(|value| value.elements().first()).ok_or(ILL_TYPED)?.clone());
            }
        }
        Ok(results
            .into_iter()
            .zip(&self.casts)
            .map(|(data, (_, element))| Datum::tensor(*element, shape, data))
            .collect())
    }

    /// The shape that the inputs share.
    fn check<'a>(&self, values: &'a [Datum]) -> Flow<&'a [usize]> {
        let (inputs, inits) = values.split_at(self.casts.len());
        let shape = inputs[0].shape();
        let fits =
            inputs.iter().all(|input| input.shape() == shape) && inits.iter().all(|init| init.shape().is_empty());
        if fits { Ok(shape) } else { Err(MISMATCH) }
    }
}

pub(super) fn compile(compiler: &mut Compiler, op: &Op, signature: &Signature) -> Result<Option<Action>> {
    let (inputs, results) = (signature.operands, signature.results);
    let cast = |(&from, &to): (&Type, &Type)| {
        Some((catalog::stablehlo_convert(from, to, signature.index_width)?, to.element()))
    };
    let casts: Option<Vec<_>> = inputs.iter().zip(results).map(cast).collect();
    let Some(casts) = casts.filter(|casts| !casts.is_empty() && inputs.len() == 2 * casts.len()) else {
        return Ok(None);
    };
    let combiner = Combiner { body: compiler.region(op, 0)?, kernel: only_kernel(op, signature.index_width), casts };
    Ok(if signature.name == "stablehlo.reduce" {
        reduce(combiner, signature)
    } else {
        reduce_window(combiner, signature)
    })
}

fn reduce(combiner: Combiner, op: &Signature) -> Option<Action> {
    let mut dims = op.sizes("dimensions")?;
    dims.sort_unstable();
    dims.dedup();
    action(move |machine, operands| {
        let values = operands.rest();
        let shape = combiner.check(&values)?;
        let (whole, kept) = (View::whole(shape), others(shape.len(), &dims));
        let (result, window) = (pick(shape, &kept)?, pick(shape, &dims)?);
        machine.context.allocate(&result)?;
        combiner.run(
            machine,
            &values,
            &result,
            &whole.select(&kept).places(&result),
            &whole.select(&dims).places(&window),
        )
    })
}

fn reduce_window(combiner: Combiner, op: &Signature) -> Option<Action> {
    let window = op.sizes("window_dimensions").filter(|window| !window.contains(&0))?;
    let rank = window.len();
    let [low, high] = window_padding(op, rank)?;
    let gaps: Vec<i64> = window_factors(op, "base_dilations", rank)?.iter().map(|dilation| dilation - 1).collect();
    let (steps, dilations) =
        (window_factors(op, "window_strides", rank)?, window_factors(op, "window_dilations", rank)?);
    action(move |machine, operands| {
        let (mut values, inputs) = (operands.rest(), combiner.casts.len());
        combiner.check(&values)?;
        for at in 0..inputs {
            let fill = &values[inputs + at].elements()[0];
            values[at] = layout::pad(values[at].as_tensor()?, fill, [&low, &high, &gaps], &mut machine.context)?;
        }
        let (shape, origin) = (values[0].shape(), vec![0; rank]);
        let result: Shape =
            (0..rank).map(|dim| window_count(shape[dim], window[dim], dilations[dim], steps[dim])).collect();
        let starts = View::window(shape, &origin, &result, &steps)?.places(&result);
        let terms = if starts.is_empty() {
            Vec::new()
        } else {
            View::window(shape, &origin, &window, &dilations)?.places(&window)
        };
        combiner.run(machine, &values, &result, &starts, &terms)
    })
}
