//! Strided views of row-major data, on which all data movement is built.

use smallvec::{SmallVec, smallvec};

use super::context::{Context, Flow, ILL_TYPED, Stop};
use super::value::{Datum, Scalar, Shape, Tensor};

pub(super) const OUT_OF_BOUNDS: Stop = Stop::Undefined("an access is out of bounds");

/// Where each point of an iteration space lies in a tensor's data.
#[derive(Clone, Debug, Default)]
pub(super) struct View {
    pub start: isize,
    pub strides: SmallVec<[isize; 8]>,
}

impl View {
    /// The view of a whole tensor.
    pub fn whole(shape: &[usize]) -> Self {
        let mut strides = smallvec![1; shape.len()];
        for dim in (1..shape.len()).rev() {
            strides[dim - 1] = strides[dim] * shape[dim].max(1) as isize;
        }
        Self { start: 0, strides }
    }

    /// The view in a space of `rank` dimensions in which the tensor's dimension `d` follows dimension `dims[d]`.
    pub fn spread(shape: &[usize], dims: &[usize], rank: usize) -> Flow<Self> {
        let mut view = Self { start: 0, strides: smallvec![0; rank] };
        if dims.len() != shape.len() {
            return Err(ILL_TYPED);
        }
        for ((&dim, stride), &size) in dims.iter().zip(Self::whole(shape).strides).zip(shape) {
            *view.strides.get_mut(dim).ok_or(ILL_TYPED)? += if size == 1 { 0 } else { stride };
        }
        Ok(view)
    }

    /// The view of `sizes` elements from `offsets` on, `steps` apart.
    pub fn window(shape: &[usize], offsets: &[i64], sizes: &[usize], steps: &[i64]) -> Flow<Self> {
        if [offsets.len(), sizes.len(), steps.len()] != [shape.len(); 3] {
            return Err(ILL_TYPED);
        }
        let mut view = Self::whole(shape);
        for (dim, stride) in view.strides.iter_mut().enumerate() {
            let (first, end) = (i128::from(offsets[dim]), shape[dim] as i128);
            let last = first + (sizes[dim] as i128 - 1) * i128::from(steps[dim]);
            let fits = if sizes[dim] == 0 {
                (0..=end).contains(&first)
            } else {
                0 <= first.min(last) && first.max(last) < end
            };
            if !fits {
                return Err(OUT_OF_BOUNDS);
            }
            view.start += *stride * first as isize;
            *stride *= if sizes[dim] > 1 { steps[dim] as isize } else { 0 };
        }
        Ok(view)
    }

    /// The view of a dense block.
    pub fn block(shape: &[usize], offsets: &[i64], sizes: &[usize]) -> Flow<Self> {
        Self::window(shape, offsets, sizes, &vec![1; shape.len()])
    }

    /// The same view over only the dimensions `dims`, in that order.
    pub fn select(&self, dims: &[usize]) -> Self {
        Self { start: self.start, strides: dims.iter().map(|&dim| self.strides[dim]).collect() }
    }

    pub fn at(&self, point: &[usize]) -> usize {
        (self.start + point.iter().zip(&self.strides).map(|(&at, stride)| at as isize * stride).sum::<isize>()) as usize
    }

    /// The place of every point of `sizes`, in row-major order.
    pub fn places(&self, sizes: &[usize]) -> Vec<usize> {
        let mut places = vec![self.start as usize];
        if sizes.contains(&0) {
            return Vec::new();
        }
        for (&size, &stride) in sizes.iter().zip(&self.strides).rev() {
            let inner = places.len();
            places.reserve(inner * (size - 1));
            for step in 1..size as isize {
                let from = places.len();
                places.extend_from_within(..inner);
                places[from..].iter_mut().for_each(|place| *place = place.wrapping_add_signed(step * stride));
            }
        }
        places
    }

    /// Copies the elements in view into a tensor of `sizes`.
    pub fn read(&self, source: &Tensor, sizes: &[usize], context: &mut Context) -> Flow<Datum> {
        let mut data = Vec::with_capacity(context.allocate(sizes)?);
        for place in self.places(sizes) {
            data.push(source.data.get(place).ok_or(ILL_TYPED)?.clone());
        }
        Ok(Datum::tensor(source.element, sizes, data))
    }

    /// Overwrites the elements in view.
    pub fn write(&self, target: &mut Datum, sizes: &[usize], source: &[Scalar], context: &mut Context) -> Flow<()> {
        if context.allocate(sizes)? != source.len() {
            return Err(super::context::MISMATCH);
        }
        let data = target.to_mut(context)?;
        for (place, scalar) in self.places(sizes).into_iter().zip(source) {
            data.get_mut(place).ok_or(ILL_TYPED)?.clone_from(scalar);
        }
        Ok(())
    }
}

/// Visits the points of a space in row-major order.
pub(super) fn each_point(sizes: &[usize], mut visit: impl FnMut(&[usize]) -> Flow<()>) -> Flow<()> {
    if sizes.contains(&0) {
        return Ok(());
    }
    let point = &mut *vec![0; sizes.len()];
    loop {
        visit(point)?;
        let Some(dim) = (0..sizes.len()).rfind(|&dim| point[dim] + 1 < sizes[dim]) else { return Ok(()) };
        point[dim] += 1;
        point[dim + 1..].iter_mut().for_each(|at| *at = 0);
    }
}

/// The sizes at `dims`.
pub(super) fn pick(shape: &[usize], dims: &[usize]) -> Flow<Shape> {
    dims.iter().map(|&dim| shape.get(dim).copied().ok_or(ILL_TYPED)).collect()
}

/// The dimensions below `rank` that are not among `dims`.
pub(super) fn others(rank: usize, dims: &[usize]) -> Shape {
    (0..rank).filter(|dim| !dims.contains(dim)).collect()
}

pub(super) fn to_sizes(sizes: &[i64]) -> Flow<Shape> {
    sizes.iter().map(|&size| size.try_into().map_err(|_| Stop::Undefined("a size is negative"))).collect()
}

/// `source` with `fill` before, after and between its elements. Negative padding cuts elements off.
pub(super) fn pad(
    source: &Tensor,
    fill: &Scalar,
    [low, high, gaps]: [&[i64]; 3],
    context: &mut Context,
) -> Flow<Datum> {
    if [low.len(), high.len(), gaps.len()] != [source.shape.len(); 3] || gaps.iter().any(|&gap| gap < 0) {
        return Err(ILL_TYPED);
    }
    let narrow = |number: i128| number.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    let [mut padded, mut skipped, mut kept, mut offsets, mut steps] = [const { Vec::new() }; 5];
    for (dim, &size) in source.shape.iter().enumerate() {
        let (size, before, step) = (size as i128, i128::from(low[dim]), i128::from(gaps[dim]) + 1);
        let total = before + ((size - 1) * step + 1).max(0) + i128::from(high[dim]);
        let first_from = |place: i128| (place - before + step - 1).div_euclid(step).clamp(0, size);
        let (first, count) = (first_from(0), (first_from(total) - first_from(0)).max(0));
        padded.push(narrow(total));
        skipped.push(narrow(first));
        kept.push(narrow(count));
        offsets.push(if count == 0 { 0 } else { narrow(before + first * step) });
        steps.push(narrow(step));
    }
    let (padded, kept) = (to_sizes(&padded)?, to_sizes(&kept)?);
    let mut result = Datum::filled(source.element, &padded, fill, context)?;
    let inner = View::block(&source.shape, &skipped, &kept)?.read(source, &kept, context)?;
    View::window(&padded, &offsets, &kept, &steps)?.write(&mut result, &kept, inner.elements(), context)?;
    Ok(result)
}

pub(super) fn transpose(source: &Tensor, permutation: &[usize], context: &mut Context) -> Flow<Datum> {
    let sizes = pick(&source.shape, permutation)?;
    View::whole(&source.shape).select(permutation).read(source, &sizes, context)
}

pub(super) fn reverse(source: &Tensor, dims: &[usize], context: &mut Context) -> Flow<Datum> {
    let mut view = View::whole(&source.shape);
    for (&dim, size) in dims.iter().zip(pick(&source.shape, dims)?) {
        view.start += view.strides[dim] * (size as isize - 1);
        view.strides[dim] *= -1;
    }
    view.read(source, &source.shape, context)
}
