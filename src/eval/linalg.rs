//! Structured ops on tensors. Their loops run in row-major order.

use itertools::Itertools;

use super::catalog;
use super::compile::Compiler;
use super::context::{Context, Flow, ILL_TYPED, MISMATCH};
use super::contraction::{Contraction, Space};
use super::elementwise::Kernel;
use super::layout::{OUT_OF_BOUNDS, View, each_point, others};
use super::machine::{Action, action};
use super::operands::{Pure, Values, pure};
use super::signature::Signature;
use super::stablehlo::window_factors;
use super::value::{Datum, Scalar, Shape, Sort};
use crate::ir::{AffineExpr, AffineMap, AffineOp, Attr, Dict, Op, Type};
use crate::source::Result;

/// The loops of a structured op, as one map for each operand.
struct Nest(Vec<AffineMap>);

/// Where an operand holds the element of each point.
enum Access<'a> {
    Linear(View),
    General(&'a AffineMap, Shape),
}

impl Access<'_> {
    #[inline]
    fn at(&self, point: &[usize]) -> Flow<usize> {
        match self {
            Self::Linear(view) => Ok(view.at(point)),
            Self::General(map, shape) => {
                let point: Vec<i64> = point.iter().map(|&at| at as i64).collect();
                map.results.iter().zip(shape).try_fold(0, |place, (result, &size)| {
                    let index = result.at(&point).filter(|index| (0..size as i64).contains(index));
                    Ok(place * size + index.ok_or(OUT_OF_BOUNDS)? as usize)
                })
            }
        }
    }
}

fn is_linear(expr: &AffineExpr) -> bool {
    match expr {
        AffineExpr::Binary(AffineOp::Add | AffineOp::Sub, both) => both.iter().all(is_linear),
        AffineExpr::Binary(AffineOp::Mul, both) => {
            both.iter().all(is_linear) && both.iter().any(|side| matches!(side, AffineExpr::Constant(_)))
        }
        other => matches!(other, AffineExpr::Dim(_) | AffineExpr::Constant(_)),
    }
}

/// The view of a linear map over loops that are not empty.
fn linear_view(map: &AffineMap, shape: &[usize], sizes: &[usize]) -> Option<View> {
    let mut view = View { start: 0, strides: sizes.iter().map(|_| 0).collect() };
    let mut point = vec![0; sizes.len()];
    for ((result, &size), stride) in map.results.iter().zip(shape).zip(View::whole(shape).strides) {
        let origin = result.at(&point)?;
        let (mut low, mut high) = (origin, origin);
        for dim in (0..sizes.len()).filter(|&dim| sizes[dim] > 1) {
            point[dim] = 1;
            let step = result.at(&point)?.checked_sub(origin).filter(|step| step.unsigned_abs() <= size as u64)?;
            point[dim] = 0;
            let reach = step * (sizes[dim] as i64 - 1);
            (low, high) = (low.saturating_add(reach.min(0)), high.saturating_add(reach.max(0)));
            view.strides[dim] += step as isize * stride;
        }
        (low >= 0 && high < size as i64).then_some(())?;
        view.start += origin as isize * stride;
    }
    Some(view)
}

impl Nest {
    fn stated(op: &Signature) -> Option<Self> {
        op.props
            .get("indexing_maps")?
            .as_array()?
            .iter()
            .map(|map| map.as_map().cloned())
            .collect::<Option<_>>()
            .map(Self)
    }

    /// The nest in which each operand takes the loops listed for it.
    fn of(rank: usize, operands: impl IntoIterator<Item = Shape>) -> Self {
        Self(operands.into_iter().map(|dims| AffineMap::projection(rank, dims)).collect())
    }

    /// The nest in which scalars stay put and every other operand takes all loops.
    fn elementwise(op: &Signature) -> Option<Self> {
        let ranks: Vec<usize> = op.operands.iter().map(|ty| Some(ty.shape()?.len())).collect::<Option<_>>()?;
        Some(Self::of(*ranks.last()?, ranks.iter().map(|&rank| (0..rank).collect())))
    }

    /// The size of each loop, and how each operand is reached. With an empty loop there are no accesses.
    fn resolve(&self, values: &[Datum]) -> Flow<(Shape, Vec<Access<'_>>)> {
        let mut sizes = vec![None; self.0.first().ok_or(ILL_TYPED)?.dims];
        if self.0.len() != values.len() {
            return Err(ILL_TYPED);
        }
        for (map, value) in self.0.iter().zip(values) {
            if map.results.len() != value.shape().len() {
                return Err(ILL_TYPED);
            }
            for (result, &size) in map.results.iter().zip(value.shape()) {
                if let AffineExpr::Dim(dim) = result
                    && *sizes.get_mut(*dim).ok_or(ILL_TYPED)?.get_or_insert(size) != size
                {
                    return Err(MISMATCH);
                }
            }
        }
        let sizes: Shape = sizes.into_iter().collect::<Option<_>>().ok_or(ILL_TYPED)?;
        let accesses = self.0.iter().zip(values).filter(|_| !sizes.contains(&0)).map(|(map, value)| {
            if !map.results.iter().all(is_linear) {
                return Ok(Access::General(map, value.shape().into()));
            }
            linear_view(map, value.shape(), &sizes).map(Access::Linear).ok_or(OUT_OF_BOUNDS)
        });
        let accesses = accesses.collect::<Flow<_>>()?;
        Ok((sizes, accesses))
    }

    /// The op with one result that sets each element to what `body` gives for the elements of all operands.
    fn with_body(
        self,
        body: impl Fn(&[&Scalar], &mut Context) -> Flow<Scalar> + Send + Sync + 'static,
    ) -> Option<Pure> {
        pure(move |operands, context| {
            let mut values = operands.rest();
            let (sizes, accesses) = self.resolve(&values)?;
            context.spend(sizes.iter().fold(8, |work: usize, &size| work.saturating_mul(size)) / 8 + 16)?;
            let mut result = values.pop().ok_or(ILL_TYPED)?;
            let data = result.to_mut(context)?;
            each_point(&sizes, |point| {
                let place = accesses[values.len()].at(point)?;
                let mut scalars = smallvec::SmallVec::<[&Scalar; 4]>::new();
                for (value, access) in values.iter().zip(&accesses) {
                    scalars.push(&value.elements()[access.at(point)?]);
                }
                scalars.push(&data[place]);
                let scalar = body(&scalars, context)?;
                drop(scalars);
                data[place] = scalar;
                Ok(())
            })?;
            Ok(result)
        })
    }
}

/// `linalg.generic`, `linalg.map` and `linalg.reduce`.
pub(super) fn with_region(compiler: &mut Compiler, op: &Op, signature: &Signature) -> Result<Option<Action>> {
    let outputs = signature.results.len();
    let nest = || match signature.name {
        "linalg.generic" => Nest::stated(signature),
        "linalg.map" => Nest::elementwise(signature),
        _ => {
            let rank = signature.operands.first()?.shape()?.len();
            let lists = [(0..rank).collect(), others(rank, &signature.sizes("dimensions")?)];
            Some(Nest::of(rank, lists.into_iter().flat_map(|dims| std::iter::repeat_n(dims, outputs))))
        }
    };
    let inputs = signature.operands.len().checked_sub(outputs).filter(|_| outputs > 0);
    let (Some(nest), Some(inputs)) = (nest(), inputs) else { return Ok(None) };
    let body = compiler.region(op, 0)?;
    if body.blocks.len() != 1 || body.blocks[0].yielded().len() != outputs {
        return Ok(None);
    }
    Ok(action(move |machine, operands| {
        let (mut values, block) = (operands.rest(), &body.blocks[0]);
        let (sizes, accesses) = nest.resolve(&values)?;
        let mut results: Values = values.drain(inputs..).collect();
        machine.context.spend(16)?;
        let mut targets: Vec<&mut [Scalar]> =
            results.iter_mut().map(|result| result.to_mut(&mut machine.context)).try_collect()?;
        let outer = std::mem::replace(&mut machine.point, sizes.to_vec());
        each_point(&sizes, |point| {
            machine.point.copy_from_slice(point);
            let sources = values.iter().map(Datum::elements).chain(targets.iter().map(|target| &**target));
            for ((&slot, source), access) in block.args.iter().zip(sources).zip(&accesses) {
                machine.slots[slot] = source[access.at(point)?].clone().into();
            }
            machine.run_steps(block)?;
            for ((&slot, target), access) in block.yielded().iter().zip(&mut targets).zip(&accesses[inputs..]) {
                let Datum::Scalar(scalar) = &machine.slots[slot] else { return Err(ILL_TYPED) };
                target[access.at(point)?].clone_from(scalar);
            }
            Ok(())
        })?;
        machine.point = outer;
        Ok(results)
    }))
}

/// The kernel of an arith or math op on the result's elements. The op is named for floats and for integers.
fn scalar_op(op: &Signature, [float, int]: [&str; 2]) -> Option<Kernel> {
    let name = match op.result_sort(0)? {
        Sort::Int(1) if int == "addi" => "ori",
        Sort::Int(_) => int,
        _ => float,
    };
    catalog::arith(&Signature { operands: op.results, props: Dict::default(), ..*op }, name, 0)
}

/// What brings an input's elements to the result's type.
fn cast(op: &Signature, input: usize) -> Option<Kernel> {
    let says_unsigned = |cast: Attr| cast.to_string().contains("unsigned");
    let unsigned = op.props.get("cast").is_some_and(says_unsigned) || op.name.ends_with("_unsigned");
    Some(Kernel::convert(op.operand_sort(input)?, op.result_sort(0)?, [unsigned; 2], false))
}

/// The nest of a product, from the loops that each operand takes.
fn product_nest(name: &str) -> Option<Nest> {
    let operands = match name {
        "dot" => ["k", "k", ""],
        "matvec" => ["mk", "k", "m"],
        "vecmat" => ["k", "kn", "n"],
        "matmul" => ["mk", "kn", "mn"],
        "matmul_transpose_a" => ["km", "kn", "mn"],
        "matmul_transpose_b" => ["mk", "nk", "mn"],
        "batch_matvec" => ["bmk", "bk", "bm"],
        "batch_vecmat" => ["bk", "bkn", "bn"],
        "batch_matmul" => ["bmk", "bkn", "bmn"],
        "batch_matmul_transpose_a" => ["bkm", "bkn", "bmn"],
        "batch_matmul_transpose_b" => ["bmk", "bnk", "bmn"],
        "batch_reduce_matmul" => ["bmk", "bkn", "mn"],
        "mmt4d" => ["mkMK", "nkNK", "mnMN"],
        "batch_mmt4d" => ["bmkMK", "bnkNK", "bmnMN"],
        _ => return None,
    };
    let loops: String = operands[2].chars().chain(operands[0].chars()).unique().collect();
    Some(Nest::of(
        loops.len(),
        operands.map(|letters| letters.chars().filter_map(|letter| loops.find(letter)).collect()),
    ))
}

/// The nest of a convolution or a pooling, from the layouts in its name. A window's loops are in upper case.
fn window_nest(op: &Signature, name: &str) -> Option<Nest> {
    const SPATIAL: [char; 3] = ['d', 'h', 'w'];
    let words: Vec<&str> = name.trim_start_matches("depthwise_").split('_').collect();
    let (input, filter) = match words[..] {
        ["conv", "1d"] => ("w", "w".to_owned()),
        ["conv", "2d"] => ("hw", "hw".to_owned()),
        ["conv", "3d"] => ("dhw", "dhw".to_owned()),
        ["conv", _, input, filter] => (input, filter.to_owned()),
        ["pooling", input, ..] => (input, input.matches(SPATIAL).collect()),
        _ => return None,
    };
    let mut result = if filter.contains('f') { input.replace('c', "f") } else { input.to_owned() };
    result.extend(filter.matches('m'));
    let filter: String =
        filter.chars().map(|at| if SPATIAL.contains(&at) { at.to_ascii_uppercase() } else { at }).collect();
    let loops: String = result.chars().chain(filter.chars()).unique().collect();
    let rank = input.matches(SPATIAL).count();
    let mut factors = window_factors(op, "strides", rank)?.into_iter().zip(window_factors(op, "dilations", rank)?);
    let binary = |op, a, b| AffineExpr::Binary(op, Box::new([a, b]));
    let mut index = |letter: char| {
        let Some(inner) = loops.find(letter.to_ascii_uppercase()) else {
            return loops.find(letter).map(AffineExpr::Dim);
        };
        let scaled = |dim, factor| binary(AffineOp::Mul, AffineExpr::Dim(dim), AffineExpr::Constant(factor));
        let (step, dilation) = factors.next()?;
        Some(binary(AffineOp::Add, scaled(loops.find(letter)?, step), scaled(inner, dilation)))
    };
    let input =
        AffineMap { dims: loops.len(), symbols: 0, results: input.chars().map(&mut index).collect::<Option<_>>()? };
    let plain =
        |letters: &str| AffineMap::projection(loops.len(), letters.chars().filter_map(|letter| loops.find(letter)));
    Some(Nest(vec![input, plain(&filter), plain(&result)]))
}

/// The indexing maps that the name of a product, a convolution or a pooling implies.
pub(crate) fn implied_maps(name: &'static str, props: Dict) -> Option<Vec<AffineMap>> {
    let (op, name) =
        (Signature { name, props, operands: &[], results: &[], index_width: 64 }, name.strip_prefix("linalg.")?);
    product_nest(name).or_else(|| window_nest(&op, name)).map(|nest| nest.0)
}

fn product(op: &Signature, nest: Nest) -> Option<Pure> {
    let contraction = Contraction {
        casts: [cast(op, 0)?, cast(op, 1)?],
        multiply: scalar_op(op, ["mulf", "muli"])?,
        add: scalar_op(op, ["addf", "addi"])?,
        sort: op.result_sort(0)?,
        element: op.results[0].element(),
        is_unordered: false,
    };
    nest.0.last()?.positions().filter(|dims| dims.iter().all_unique())?;
    pure(move |operands, context| {
        let values = operands.rest();
        let (sizes, accesses) = nest.resolve(&values)?;
        let views =
            accesses.into_iter().filter_map(|access| if let Access::Linear(view) = access { Some(view) } else { None });
        let space = Space { sizes, views: views.collect_array().unwrap_or_default() };
        let [a, b, sums] = values.into_iter().collect_array().ok_or(ILL_TYPED)?;
        contraction.run(&space, [a, b], sums, context)
    })
}

/// The arith or math ops, for floats and for integers, of a named elementwise op or a pooling.
fn function(name: &str) -> Option<[&str; 2]> {
    Some(match name {
        "add" | "sum" => ["addf", "addi"],
        "sub" => ["subf", "subi"],
        "mul" => ["mulf", "muli"],
        "div" => ["divf", "divsi"],
        "div_unsigned" => ["", "divui"],
        "max" => ["maximumf", "maxsi"],
        "min" => ["minimumf", "minsi"],
        "max_unsigned" => ["maximumf", "maxui"],
        "min_unsigned" => ["minimumf", "minui"],
        "abs" => ["absf", "absi"],
        "exp" | "log" | "ceil" | "floor" | "negf" | "round" | "sqrt" | "rsqrt" | "tanh" | "erf" | "powf" | "select" => {
            [name; 2]
        }
        _ => return None,
    })
}

fn softmax(op: &Signature, element: Type) -> Option<Pure> {
    let dim = op.size("dimension")?;
    let [max, subtract, exp, add, divide] =
        ["maxnumf", "subf", "exp", "addf", "divf"].map(|name| scalar_op(op, [name, ""]));
    let (max, subtract, exp, add, divide) = (max?, subtract?, exp?, add?, divide?);
    pure(move |mut operands, context| {
        let source = operands.tensor()?;
        let (whole, rest) = (View::whole(&source.shape), others(source.shape.len(), &[dim]));
        let length = super::layout::pick(&source.shape, &[dim])?;
        let (row, mut data) = (whole.select(&[dim]).places(&length), source.data.clone());
        context.spend(5 * data.len())?;
        for start in whole.select(&rest).places(&super::layout::pick(&source.shape, &rest)?) {
            let (places, mut sum) = (row.iter().map(|step| start + step), Scalar::Float(0.0));
            let top =
                places.clone().try_fold(Scalar::Float(f64::NAN), |top, at| max.apply(&[&top, &data[at]], context))?;
            for at in places.clone() {
                data[at] = exp.apply(&[&subtract.apply(&[&data[at], &top], context)?], context)?;
                sum = add.apply(&[&sum, &data[at]], context)?;
            }
            for at in places {
                data[at] = divide.apply(&[&data[at], &sum], context)?;
            }
        }
        Ok(Datum::tensor(element, &source.shape, data))
    })
}

/// The named ops, whose bodies are implied.
pub(super) fn named(op: &Signature) -> Option<Pure> {
    let (&[result], Some(name)) = (op.results, op.name.strip_prefix("linalg.")) else { return None };
    let rank = result.shape()?.len();
    let copy = |nest: Nest| {
        let cast = cast(op, 0).filter(|_| op.operands.len() == 2)?;
        nest.with_body(move |scalars, context| cast.apply(&scalars[..1], context))
    };
    match name {
        "fill" if op.operands.len() == 2 => {
            let cast = cast(op, 0)?;
            pure(move |mut operands, context| {
                let fill = cast.apply(&[&operands.scalar()?], context)?;
                Datum::filled(result.element(), operands.any()?.shape(), &fill, context)
            })
        }
        "copy" => copy(Nest::elementwise(op)?),
        "transpose" => copy(Nest::of(rank, [(0..rank).collect(), op.sizes("permutation")?])),
        "broadcast" => copy(Nest::of(rank, [others(rank, &op.sizes("dimensions")?), (0..rank).collect()])),
        "softmax" => softmax(op, result.element()),
        "contract" => product(op, Nest::stated(op)?),
        _ if name.contains("conv_") => product(op, window_nest(op, name)?),
        _ if name.starts_with("pooling_") && op.operands.len() == 3 => {
            let (combine, cast) = (scalar_op(op, function(name.splitn(3, '_').nth(2)?)?)?, cast(op, 0)?);
            window_nest(op, name)?.with_body(move |scalars, context| {
                combine.apply(&[scalars[2], &cast.apply(&scalars[..1], context)?], context)
            })
        }
        _ => match product_nest(name) {
            Some(nest) => product(op, Nest::stated(op).unwrap_or(nest)),
            None => {
                let kernel = scalar_op(op, function(name)?)?;
                Nest::elementwise(op)?
                    .with_body(move |scalars, context| kernel.apply(&scalars[..scalars.len() - 1], context))
            }
        },
    }
}
