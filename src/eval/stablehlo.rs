//! The region-less StableHLO ops that are not elementwise.

use super::catalog::{self, reads_unsigned, stablehlo_convert};
use super::context::{Context, Flow, ILL_TYPED, MISMATCH};
use super::contraction::{Contraction, Space};
use super::layout::{self, View, others, pick};
use super::operands::{Operands, Pure, pure};
use super::signature::Signature;
use super::tensor::{concatenate, reshape, shape_operand};
use super::value::{Datum, Scalar, Shape, Tensor, static_shape};
use crate::ir::{AttrKind, Type};

pub(super) fn compile(op: &Signature) -> Option<Pure> {
    let (&[result], Some(name)) = (op.results, op.name.strip_prefix("stablehlo.")) else { return None };
    let element = result.element();
    match name {
        "reshape" => {
            let shape = static_shape(result)?;
            pure(move |mut operands, context| reshape(operands.tensor()?, &shape, context))
        }
        "broadcast_in_dim" | "dynamic_broadcast_in_dim" | "broadcast" => {
            let rank = result.shape()?.len();
            let dims = match name {
                "broadcast" => (op.sizes("broadcast_sizes")?.len()..rank).collect(),
                _ => op.sizes("broadcast_dimensions")?,
            };
            let stated = static_shape(result).filter(|_| op.operands.len() == 1);
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                let shape = stated.clone().map_or_else(|| shape_operand(&mut operands), Ok)?;
                if source.shape.iter().zip(pick(&shape, &dims)?).any(|(&from, to)| from != 1 && from != to) {
                    return Err(MISMATCH);
                }
                View::spread(&source.shape, &dims, shape.len())?.read(&source, &shape, context)
            })
        }
        "transpose" => {
            let permutation = op.sizes("permutation")?;
            pure(move |mut operands, context| layout::transpose(&*operands.tensor()?, &permutation, context))
        }
        "reverse" => {
            let dims = op.sizes("dimensions")?;
            pure(move |mut operands, context| layout::reverse(&*operands.tensor()?, &dims, context))
        }
        "slice" => {
            let (starts, limits, steps) = (op.ints("start_indices")?, op.ints("limit_indices")?, op.ints("strides")?);
            let size = |(start, limit, step): (&i64, &i64, &i64)| {
                let step = usize::try_from(*step).ok().filter(|&step| step > 0)?;
                Some(usize::try_from(limit.checked_sub(*start)?).ok()?.div_ceil(step))
            };
            let sizes: Shape = itertools::izip!(&starts, &limits, &steps).map(size).collect::<Option<_>>()?;
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                View::window(&source.shape, &starts, &sizes, &steps)?.read(&source, &sizes, context)
            })
        }
        "dynamic_slice" => {
            let (sizes, index) = (op.sizes("slice_sizes")?, *op.operands.last()?);
            pure(move |mut operands, context| {
                let source = operands.tensor()?;
                clamped_block(&source.shape, &sizes, index, operands)?.read(&source, &sizes, context)
            })
        }
        "dynamic_update_slice" => {
            let index = *op.operands.last()?;
            pure(move |mut operands, context| {
                let (mut target, update) = (operands.any()?, operands.tensor()?);
                let view = clamped_block(target.shape(), &update.shape, index, operands)?;
                view.write(&mut target, &update.shape, &update.data, context).map(|()| target)
            })
        }
        "gather" => super::gather::compile(op),
        "concatenate" => concatenate(op.size("dimension")?, element),
        "pad" => {
            let (low, high) = (op.ints("edge_padding_low")?, op.ints("edge_padding_high")?);
            let gaps = op.ints_or("interior_padding", 0, low.len())?;
            pure(move |mut operands, context| {
                layout::pad(&*operands.tensor()?, &operands.scalar()?, [&low, &high, &gaps], context)
            })
        }
        "iota" | "dynamic_iota" => {
            let (dim, sort) = (op.size("iota_dimension")?, op.result_sort(0)?);
            let stated = static_shape(result).filter(|_| op.operands.is_empty());
            pure(move |mut operands, context| {
                let shape = stated.clone().map_or_else(|| shape_operand(&mut operands), Ok)?;
                let length = pick(&shape, &[dim])?;
                let data = (0..context.allocate(&length)? as i64).map(|at| sort.number(at)).collect();
                View::spread(&length, &[dim], shape.len())?.read(
                    &Tensor { element, shape: length, data },
                    &shape,
                    context,
                )
            })
        }
        "get_dimension_size" => {
            let dim = op.size("dimension")?;
            pure(move |mut operands, context| {
                Datum::filled(element, &[], &Scalar::Int(pick(operands.any()?.shape(), &[dim])?[0] as i64), context)
            })
        }
        "dot_general" => {
            let keys = ["lhs_batching", "rhs_batching", "lhs_contracting", "rhs_contracting"];
            let [a, b, c, d] = keys.map(|key| op.sizes(&format!("{key}_dimensions")));
            dot(op, [a?, b?], [c?, d?])
        }
        "dot" => {
            let last = op.operands.first()?.shape()?.len().checked_sub(1)?;
            dot(op, Default::default(), [last, 0].map(|dim| Shape::from_slice(&[dim])))
        }
        "convolution" => {
            let convolution = Convolution::new(op)?;
            pure(move |mut operands, context| convolution.run(&*operands.tensor()?, &*operands.tensor()?, context))
        }
        _ => None,
    }
}

/// A start of type `index`, brought between 0 and `last`.
pub(super) fn clamp_start(start: i64, index: Type, last: usize) -> i64 {
    let mask = u64::MAX >> 64u32.saturating_sub(index.element().width().unwrap_or(64)).min(63);
    (if reads_unsigned(index) { start as u64 & mask } else { start.max(0) as u64 }).min(last as u64) as i64
}

/// The block that the operands start, moved to lie inside the tensor.
fn clamped_block(shape: &[usize], sizes: &[usize], index: Type, mut operands: Operands) -> Flow<View> {
    let offset =
        |(&whole, &size): (&usize, &usize)| Ok(clamp_start(operands.index()?, index, whole.saturating_sub(size)));
    View::block(shape, &shape.iter().zip(sizes).map(offset).collect::<Flow<Vec<_>>>()?, sizes)
}

fn contraction(op: &Signature) -> Option<Contraction> {
    let (&[a, b], &[result]) = (op.operands, op.results) else { return None };
    let on_results = Signature { operands: op.results, ..*op };
    Some(Contraction {
        casts: [stablehlo_convert(a, result, op.index_width)?, stablehlo_convert(b, result, op.index_width)?],
        multiply: catalog::stablehlo(&on_results, "multiply")?,
        add: catalog::stablehlo(&on_results, "add")?,
        sort: op.result_sort(0)?,
        element: result.element(),
        is_unordered: true,
    })
}

fn dot(op: &Signature, batch: [Shape; 2], summed: [Shape; 2]) -> Option<Pure> {
    let contraction = contraction(op)?;
    pure(move |mut operands, context| {
        let inputs = [operands.any()?, operands.any()?];
        let [a, b] = [inputs[0].shape(), inputs[1].shape()];
        if pick(a, &batch[0])? != pick(b, &batch[1])? || pick(a, &summed[0])? != pick(b, &summed[1])? {
            return Err(MISMATCH);
        }
        let free = [0, 1].map(|side| others(inputs[side].shape().len(), &[&batch[side][..], &summed[side]].concat()));
        let shape = [pick(a, &batch[0])?, pick(a, &free[0])?, pick(b, &free[1])?].concat();
        let sums = Datum::filled(contraction.element, &shape, &contraction.sort.number(0), context)?;
        let mut views = [View::default(), View::default(), View::whole(&shape)];
        for (side, input) in inputs.iter().enumerate() {
            let whole = View::whole(input.shape());
            let free =
                |of: usize| free[of].iter().map(|&dim| if of == side { whole.strides[dim] } else { 0 }).collect();
            let groups = [whole.select(&batch[side]).strides, free(0), free(1), whole.select(&summed[side]).strides];
            views[side].strides = groups.concat().into();
        }
        views[2].strides.extend(summed[0].iter().map(|_| 0));
        let sizes = shape.into_iter().chain(pick(a, &summed[0])?).collect();
        contraction.run(&Space { sizes, views }, inputs, sums, context)
    })
}

/// The padding before and after each dimension of a window.
pub(super) fn window_padding(op: &Signature, rank: usize) -> Option<[Vec<i64>; 2]> {
    let padding = op.ints_or("padding", 0, 2 * rank)?;
    Some([0, 1].map(|side| padding.iter().copied().skip(side).step_by(2).collect()))
}

/// How many windows of `window` elements, `dilation` apart, fit in `size` when they start `step` apart.
pub(super) fn window_count(size: usize, window: usize, dilation: i64, step: i64) -> usize {
    let span = (window as i128 - 1) * i128::from(dilation) + 1;
    if size == 0 || span > size as i128 { 0 } else { ((size as i128 - span.max(0)) / i128::from(step)) as usize + 1 }
}

/// A positive number for each dimension of a window, which is 1 if absent.
pub(super) fn window_factors(op: &Signature, key: &str, rank: usize) -> Option<Vec<i64>> {
    op.ints_or(key, 1, rank).filter(|factors| factors.iter().all(|&factor| (1..=i32::MAX.into()).contains(&factor)))
}

struct Convolution {
    contraction: Contraction,
    /// For the input, the filter and the result: the two dimensions named by letters, then the spatial ones.
    layouts: [Shape; 3],
    /// Before, after and between the elements of the input, in the order of its layout.
    padding: [Vec<i64>; 3],
    steps: Vec<i64>,
    dilations: Vec<i64>,
    reversed: Shape,
    batch_groups: usize,
    feature_groups: usize,
}

impl Convolution {
    fn new(op: &Signature) -> Option<Self> {
        let AttrKind::Other(text, _) = op.props.get("dimension_numbers")?.kind() else { return None };
        let mut lists = text.split('[').skip(1).filter_map(|list| list.split(']').next());
        let mut layout = |letters: [&str; 2]| -> Option<Shape> {
            let words: Vec<&str> = lists.next()?.split(',').map(str::trim).collect();
            let names = letters
                .map(String::from)
                .into_iter()
                .chain((0..words.len().checked_sub(2)?).map(|dim| dim.to_string()));
            names.map(|name| words.iter().position(|word| *word == name)).collect()
        };
        let layouts = [layout(["b", "f"])?, layout(["o", "i"])?, layout(["b", "f"])?];
        let rank = layouts.iter().all(|layout| layout.len() == layouts[0].len()).then(|| layouts[0].len() - 2)?;
        let [low, high] = window_padding(op, rank)?;
        let gaps = window_factors(op, "lhs_dilation", rank)?.iter().map(|dilation| dilation - 1).collect();
        let reversal = op.ints_or("window_reversal", 0, rank)?;
        let groups = |key| op.props.get(key).map_or(Some(1), |_| op.size(key).filter(|&groups| groups > 0));
        Some(Self {
            contraction: contraction(op)?,
            layouts,
            padding: [low, high, gaps].map(|spatial| [vec![0, 0], spatial].concat()),
            steps: window_factors(op, "window_strides", rank)?,
            dilations: window_factors(op, "rhs_dilation", rank)?,
            reversed: (0..rank).filter(|&dim| reversal[dim] != 0).map(|dim| dim + 2).collect(),
            batch_groups: groups("batch_group_count")?,
            feature_groups: groups("feature_group_count")?,
        })
    }

    fn run(&self, input: &Tensor, filter: &Tensor, context: &mut Context) -> Flow<Datum> {
        let zero = super::value::Sort::of(input.element, 64).ok_or(ILL_TYPED)?.number(0);
        let input = layout::transpose(input, &self.layouts[0], context)?;
        let input = layout::pad(input.as_tensor()?, &zero, self.padding.each_ref().map(Vec::as_slice), context)?;
        let filter = layout::transpose(filter, &self.layouts[1], context)?;
        let filter = layout::reverse(filter.as_tensor()?, &self.reversed, context)?;
        let (from, window, groups) = (input.shape(), filter.shape(), self.batch_groups.max(self.feature_groups));
        let (batch, features) = (from[0] / self.batch_groups, window[0] / groups);
        if from[1] != window[1].saturating_mul(self.feature_groups) || features * groups != window[0] {
            return Err(MISMATCH);
        }
        let spatial = 0..self.steps.len();
        let counts = spatial
            .clone()
            .map(|dim| window_count(from[dim + 2], window[dim + 2], self.dilations[dim], self.steps[dim]));
        let ordered: Shape = [batch, window[0]].into_iter().chain(counts).collect();
        let mut shape = ordered.clone();
        self.layouts[2].iter().zip(&ordered).for_each(|(&dim, &size)| shape[dim] = size);
        let sums = Datum::filled(self.contraction.element, &shape, &self.contraction.sort.number(0), context)?;

        let [x, w] = [from, window].map(|shape| View::whole(shape).strides);
        let y = View::whole(&shape).select(&self.layouts[2]).strides;
        let group = if self.batch_groups > 1 { x[0] * batch as isize } else { x[1] * window[1] as isize };
        let mut loops = vec![
            (groups, [group, w[0] * features as isize, y[1] * features as isize]),
            (batch, [x[0], 0, y[0]]),
            (features, [0, w[0], y[1]]),
        ];
        loops.extend(
            spatial.clone().map(|dim| (ordered[dim + 2], [x[dim + 2] * self.steps[dim] as isize, 0, y[dim + 2]])),
        );
        loops.extend(spatial.map(|dim| (window[dim + 2], [x[dim + 2] * self.dilations[dim] as isize, w[dim + 2], 0])));
        loops.push((window[1], [x[1], w[1], 0]));
        let views =
            [0, 1, 2].map(|at| View { start: 0, strides: loops.iter().map(|(_, strides)| strides[at]).collect() });
        let space = Space { sizes: loops.iter().map(|(size, _)| *size).collect(), views };
        self.contraction.run(&space, [input, filter], sums, context)
    }
}
