//! The region-less ops of `tensor`, `flow.tensor`, `vector` and `shapex`.

use std::sync::Arc;

use super::catalog::bitcast;
use super::context::{Context, Flow, ILL_TYPED, MISMATCH};
use super::layout::{OUT_OF_BOUNDS, View, pick, to_sizes};
use super::operands::{Operands, Pure, decisive, pure};
use super::signature::Signature;
use super::value::{Datum, Scalar, Shape, Sort, Tensor, count, dims_of, static_shape};
use crate::ir::{Attr, DYNAMIC, Type};

pub(super) fn reshape(mut source: Arc<Tensor>, shape: &[usize], context: &mut Context) -> Flow<Datum> {
    if context.allocate(shape)? != source.data.len() {
        return Err(MISMATCH);
    }
    Arc::make_mut(&mut source).shape = shape.into();
    Ok(Datum::Tensor(source))
}

pub(super) fn concatenate(dim: usize, element: Type) -> Option<Pure> {
    pure(move |operands, context| {
        let parts = operands.rest();
        let mut shape = Shape::from(parts.first().ok_or(ILL_TYPED)?.shape());
        let length = parts.iter().map(|part| part.shape().get(dim)).sum::<Option<usize>>().ok_or(ILL_TYPED)?;
        shape[dim] = length;
        let mut result = Datum::filled(element, &shape, &Scalar::Poison, context)?;
        let mut offsets = vec![0; shape.len()];
        for part in &parts {
            let sizes = part.shape();
            if sizes[..dim] != shape[..dim] || sizes[dim + 1..] != shape[dim + 1..] {
                return Err(MISMATCH);
            }
            View::block(&shape, &offsets, sizes)?.write(&mut result, sizes, part.elements(), context)?;
            offsets[dim] += sizes[dim] as i64;
        }
        Ok(result)
    })
}

/// The sizes in a tensor of integers.
pub(super) fn shape_operand(operands: &mut Operands) -> Flow<Shape> {
    to_sizes(&operands.any()?.elements().iter().map(decisive).collect::<Flow<Vec<_>>>()?)
}

/// The place of the element that the next operands name.
fn place(shape: &[usize], operands: &mut Operands) -> Flow<usize> {
    shape.iter().try_fold(0, |place, &size| {
        let index = usize::try_from(operands.index()?).ok().filter(|&index| index < size);
        Ok(place * size + index.ok_or(OUT_OF_BOUNDS)?)
    })
}

type Slice = (View, Shape);

/// Reads the offsets, sizes and strides of a slice of a tensor.
fn slicer(op: &Signature) -> Option<impl Fn(&[usize], &mut Operands) -> Flow<Slice> + use<>> {
    let (offsets, sizes, steps) = (op.ints("static_offsets")?, op.ints("static_sizes")?, op.ints("static_strides")?);
    Some(move |shape: &[usize], operands: &mut Operands| {
        let (offsets, sizes) = (operands.mixed(&offsets)?, operands.shape(&sizes)?);
        Ok((View::window(shape, &offsets, &sizes, &operands.mixed(&steps)?)?, sizes))
    })
}

/// The dimensions of a slice that remain in `reduced`, which may leave out some of size 1.
fn kept_dims(op: &Signature, reduced: Type) -> Option<Shape> {
    let (sizes, mut wanted) = (op.ints("static_sizes")?, reduced.shape()?.iter().peekable());
    let mut spare = sizes.len().checked_sub(wanted.len())?;
    let mut keeps = |&dim: &usize| {
        let is_dropped = spare > 0 && sizes[dim] == 1 && wanted.peek() != Some(&&1);
        spare -= usize::from(is_dropped);
        !is_dropped && wanted.next().is_some()
    };
    Some((0..sizes.len()).filter(&mut keeps).collect())
}

fn groups(op: &Signature) -> Option<Vec<Shape>> {
    let group = |group: &Attr| to_sizes(&group.as_ints()?).ok();
    op.props.get("reassociation").map_or(Some(Vec::new()), |groups| groups.as_array()?.iter().map(group).collect())
}

fn collapse(shape: &[usize], groups: &[Shape]) -> Flow<Shape> {
    groups.iter().map(|group| count(&pick(shape, group)?)).collect()
}

/// Checks the dynamic sizes that an op states for its operand.
fn tied(source: &[usize], dims: &[i64], operands: &mut Operands) -> Flow<()> {
    if *operands.shape(dims)? == *source { Ok(()) } else { Err(MISMATCH) }
}

/// The little-endian bytes of `data`, read as elements of another sort and width.
fn repacked(data: &[Scalar], [from, to]: [Sort; 2], widths: [usize; 2]) -> Vec<Scalar> {
    let bytes = |scalar: &Scalar| {
        let bits = from.encode(scalar).filter(|_| !scalar.is_poison()).map(|parts| parts[0]);
        (0..widths[0] / 8).map(move |at| bits.map(|bits| bits.to_le_bytes()[at]))
    };
    let element = |bytes: &[Option<u8>]| {
        let bits = bytes.iter().try_rfold(0, |bits, byte| Some(bits << 8 | u128::from((*byte)?)));
        bits.map_or(Scalar::Poison, |bits| to.decode(0, |_| bits))
    };
    data.iter().flat_map(bytes).collect::<Vec<_>>().chunks(widths[1] / 8).map(element).collect()
}

pub(super) fn compile(op: &Signature) -> Option<Pure> {
    let &[result] = op.results else { return None };
    let (element, dims, index_width) = (result.element(), dims_of(result), op.index_width);
    let operand_dims = |position: usize| dims_of(*op.operands.get(position)?);
    match op.name {
        "tensor.cast"
        | "flow.tensor.clone"
        | "flow.tensor.transfer"
        | "flow.tensor.barrier"
        | "hal.tensor.export"
        | "hal.tensor.transients" => pure(|mut operands, _| operands.any()),
        "hal.tensor.import" => pure(move |mut operands, _| match operands.tensor()? {
            tensor if tensor.element == element => Ok(Datum::Tensor(tensor)),
            _ => Err(MISMATCH),
        }),
        "tensor.bitcast" => {
            let kernel = bitcast(op.operand_sort(0)?, op.result_sort(0)?)?;
            pure(move |mut operands, context| kernel.map(&[&operands.any()?], element, context))
        }
        "tensor.empty"
        | "flow.tensor.empty"
        | "flow.tensor.alloca"
        | "shapex.make_ranked_shape"
        | "shapex.const_ranked_shape"
        | "ub.poison" => {
            let dims = dims?;
            pure(move |mut operands, context| match result.shaped() {
                None if dims.is_empty() => Ok(Datum::default()),
                _ => Datum::filled(element, &operands.shape(&dims)?, &Scalar::Poison, context),
            })
        }
        "tensor.splat" | "flow.tensor.splat" | "vector.splat" | "std.splat" => {
            let dims = dims?;
            pure(move |mut operands, context| {
                let fill = operands.scalar()?;
                Datum::filled(element, &operands.shape(&dims)?, &fill, context)
            })
        }
        "vector.broadcast" => {
            let shape = static_shape(result)?;
            pure(move |mut operands, context| match operands.any()? {
                Datum::Scalar(fill) => Datum::filled(element, &shape, &fill, context),
                Datum::Tensor(source) => {
                    let dims: Shape = (shape.len().saturating_sub(source.shape.len())..shape.len()).collect();
                    View::spread(&source.shape, &dims, shape.len())?.read(&source, &shape, context)
                }
            })
        }
        "tensor.from_elements" | "vector.from_elements" => {
            let shape = static_shape(result).filter(|shape| count(shape) == Ok(op.operands.len()))?;
            pure(move |mut operands, _| {
                let data = (0..count(&shape)?).map(|_| operands.scalar()).collect::<Flow<_>>()?;
                Ok(Datum::tensor(element, &shape, data))
            })
        }
        "tensor.rank" => pure(|mut operands, _| Ok(Scalar::Int(operands.any()?.shape().len() as i64).into())),
        "tensor.dim" | "memref.dim" | "std.dim" | "shapex.ranked_dim" | "hal.buffer_view.dim" => {
            let stated = op.props.get("index").and_then(Attr::as_i64);
            pure(move |mut operands, _| {
                let (source, dim) = (operands.any()?, stated.map_or_else(|| operands.index(), Ok)?);
                let size = usize::try_from(dim).ok().and_then(|dim| source.shape().get(dim)).ok_or(OUT_OF_BOUNDS)?;
                Ok(Scalar::int(*size as i128, index_width).into())
            })
        }
        "tensor.extract" | "flow.tensor.load" | "std.extract_element" => {
            let stated = operand_dims(0).filter(|_| op.name.starts_with("flow."));
            pure(move |mut operands, _| {
                let source = operands.tensor()?;
                stated.iter().try_for_each(|dims| tied(&source.shape, dims, &mut operands))?;
                Ok(source.data[place(&source.shape, &mut operands)?].clone().into())
            })
        }
        "tensor.insert" | "flow.tensor.store" => {
            let stated = dims.filter(|_| op.name.starts_with("flow."));
            pure(move |mut operands, context| {
                let (scalar, mut target) = (operands.scalar()?, operands.any()?);
                stated.iter().try_for_each(|dims| tied(target.shape(), dims, &mut operands))?;
                let place = place(target.shape(), &mut operands)?;
                target.to_mut(context)?[place] = scalar;
                Ok(target)
            })
        }
        "tensor.extract_slice" => {
            let (slice, kept) = (slicer(op)?, kept_dims(op, result)?);
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                let (view, sizes) = slice(&source.shape, &mut operands)?;
                view.select(&kept).read(&source, &pick(&sizes, &kept)?, context)
            })
        }
        "tensor.insert_slice" => {
            let (slice, kept) = (slicer(op)?, kept_dims(op, *op.operands.first()?)?);
            pure(move |mut operands, context| {
                let (source, mut target) = (operands.tensor()?, operands.any()?);
                let (view, sizes) = slice(target.shape(), &mut operands)?;
                if pick(&sizes, &kept)? != source.shape {
                    return Err(MISMATCH);
                }
                view.write(&mut target, &sizes, &source.data, context).map(|()| target)
            })
        }
        "tensor.collapse_shape" => {
            let groups = groups(op)?;
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                let shape = collapse(&source.shape, &groups)?;
                reshape(source, &shape, context)
            })
        }
        "tensor.expand_shape" => {
            let (groups, sizes) = (groups(op)?, op.ints("static_output_shape")?);
            let sizes = if sizes.is_empty() { dims? } else { sizes };
            pure(move |mut operands, context| {
                let (source, shape) = (operands.tensor()?, operands.shape(&sizes)?);
                if collapse(&shape, &groups)? == source.shape {
                    reshape(source, &shape, context)
                } else {
                    Err(MISMATCH)
                }
            })
        }
        "tensor.reshape" | "stablehlo.dynamic_reshape" => {
            pure(|mut operands, context| reshape(operands.tensor()?, &shape_operand(&mut operands)?, context))
        }
        "flow.tensor.reshape" | "vector.shape_cast" => {
            let (from, to) = (operand_dims(0)?, dims?);
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                tied(&source.shape, &from, &mut operands)?;
                reshape(source, &operands.shape(&to)?, context)
            })
        }
        "flow.tensor.bitcast" => {
            let (from, to, sorts) = (operand_dims(0)?, dims?, [op.operand_sort(0)?, op.result_sort(0)?]);
            let bits =
                |ty: Type| ty.element().width().filter(|width| width.is_power_of_two() && (8..=64).contains(width));
            let widths = [bits(op.operands[0])? as usize, bits(result)? as usize];
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                tied(&source.shape, &from, &mut operands)?;
                let shape = operands.shape(&to)?;
                if context.allocate(&shape)? * widths[1] != source.data.len() * widths[0] {
                    return Err(MISMATCH);
                }
                context.vague |= source.data.iter().any(Scalar::has_nan);
                Ok(Datum::tensor(element, &shape, repacked(&source.data, sorts, widths)))
            })
        }
        "flow.tensor.tie_shape" => {
            let dims = dims?;
            pure(move |mut operands, _| {
                let source = operands.any()?;
                tied(source.shape(), &dims, &mut operands).map(|()| source)
            })
        }
        "shapex.tie_shape" => pure(|mut operands, _| {
            let buffer = operands.any()?;
            if buffer.shape() == operands.any()?.shape() { Ok(buffer) } else { Err(MISMATCH) }
        }),
        "shapex.get_ranked_shape" => {
            pure(move |mut operands, context| Datum::filled(element, operands.any()?.shape(), &Scalar::Poison, context))
        }
        "flow.tensor.slice" => {
            let from = operand_dims(0)?;
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                tied(&source.shape, &from, &mut operands)?;
                let (offsets, sizes) = (operands.indices(from.len())?, operands.shape(&vec![DYNAMIC; from.len()])?);
                View::block(&source.shape, &offsets, &sizes)?.read(&source, &sizes, context)
            })
        }
        "flow.tensor.update" => {
            let dims = dims?;
            pure(move |mut operands, context| {
                let mut target = operands.any()?;
                tied(target.shape(), &dims, &mut operands)?;
                let (offsets, update) = (operands.indices(dims.len())?, operands.tensor()?);
                let view = View::block(target.shape(), &offsets, &update.shape)?;
                view.write(&mut target, &update.shape, &update.data, context).map(|()| target)
            })
        }
        "tensor.concat" => concatenate(op.size("dim")?, element),
        _ => None,
    }
}
