//! `stablehlo.gather`.

use super::context::ILL_TYPED;
use super::layout::{View, each_point, others, pick};
use super::operands::{Pure, decisive, pure};
use super::signature::Signature;
use super::stablehlo::clamp_start;
use super::value::{Datum, Shape};
use crate::ir::AttrKind;

/// The numbers of one field in the text of the dimension numbers. A field that is absent has none.
fn field(text: &str, key: &str) -> Option<Shape> {
    let Some((_, rest)) = text.split_once(key) else { return Some(Shape::new()) };
    let rest = rest.trim_start().strip_prefix('=')?.trim_start();
    let numbers =
        rest.strip_prefix('[').map_or_else(|| rest.split([',', '>']).next(), |list| list.split(']').next())?;
    numbers.split(',').map(str::trim).filter(|word| !word.is_empty()).map(|word| word.parse().ok()).collect()
}

pub(super) fn compile(op: &Signature) -> Option<Pure> {
    let AttrKind::Other(text, _) = op.props.get("dimension_numbers")?.kind() else { return None };
    let (offset_dims, start_dims) = (field(text, "offset_dims")?, field(text, "start_index_map")?);
    let batching = [field(text, "operand_batching_dims")?, field(text, "start_indices_batching_dims")?];
    let dropped = [field(text, "collapsed_slice_dims")?, batching[0].clone()].concat();
    let vector_dim = field(text, "index_vector_dim")?.first().copied().unwrap_or(0);
    let (sizes, index_type) = (op.sizes("slice_sizes")?, *op.operands.get(1)?);
    let kept = others(sizes.len(), &dropped);
    pure(move |mut operands, context| {
        let (source, indices) = (operands.tensor()?, operands.tensor()?);
        let (batch_dims, places) = (others(indices.shape.len(), &[vector_dim]), View::whole(&indices.shape));
        let (batch, window) = (pick(&indices.shape, &batch_dims)?, pick(&sizes, &kept)?);
        let limits = pick(&source.shape, &start_dims)?;
        let rank = batch.len() + window.len();
        let order = [&others(rank, &offset_dims)[..], &offset_dims].concat();
        let is_valid = order.len() == rank
            && offset_dims.len() == window.len()
            && sizes.len() == source.shape.len()
            && indices.shape.get(vector_dim).copied().unwrap_or(1) == start_dims.len();
        if !is_valid {
            return Err(ILL_TYPED);
        }
        // The slices are gathered one after another, and then their dimensions are put in order.
        let gathered = [&batch[..], &window].concat();
        let mut data = Vec::with_capacity(context.allocate(&gathered)?);
        each_point(&batch, |point| {
            let (mut offsets, first) = (vec![0; sizes.len()], places.select(&batch_dims).at(point));
            for (at, (&dim, &limit)) in start_dims.iter().zip(&limits).enumerate() {
                let start = decisive(
                    &indices.data[first + at * places.strides.get(vector_dim).map_or(0, |&stride| stride as usize)],
                )?;
                offsets[dim] = clamp_start(start, index_type, limit.saturating_sub(sizes[dim]));
            }
            for (&dim, paired) in batching[0].iter().zip(&batching[1]) {
                *offsets.get_mut(dim).ok_or(ILL_TYPED)? =
                    point[batch_dims.iter().position(|dim| dim == paired).ok_or(ILL_TYPED)?] as i64;
            }
            let slice = View::block(&source.shape, &offsets, &sizes)?.select(&kept).read(&source, &window, context)?;
            data.extend_from_slice(slice.elements());
            Ok(())
        })?;
        let permutation: Shape = (0..rank).filter_map(|dim| order.iter().position(|&at| at == dim)).collect();
        super::layout::transpose(Datum::tensor(source.element, &gathered, data).as_tensor()?, &permutation, context)
    })
}
