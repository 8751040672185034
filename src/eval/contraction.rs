//! Sums of products: matrix products and convolutions of every dialect.

use super::context::{Context, Flow, ILL_TYPED};
use super::elementwise::Kernel;
use super::layout::{View, pick};
use super::rounding::{largest, precision};
use super::value::{Datum, Scalar, Shape, Sort, count};
use crate::ir::{FloatKind, Type};

/// Native products that cost as much as one interpreted op.
const PRODUCTS_PER_STEP: usize = 32;

/// The arithmetic of a contraction, in the type of its result.
pub(super) struct Contraction {
    /// What brings each input to the result's type.
    pub casts: [Kernel; 2],
    pub multiply: Kernel,
    pub add: Kernel,
    pub sort: Sort,
    pub element: Type,
    /// Whether a target may add in any order.
    pub is_unordered: bool,
}

/// The points of a contraction, and where the two inputs and the result hold each. The result has stride 0 in the
/// dimensions that are summed over.
pub(super) struct Space {
    pub sizes: Shape,
    pub views: [View; 3],
}

impl Space {
    /// Calls `accumulate` on every point. Each sum gets its terms in row-major order.
    fn sweep<T: Clone, S: Default>(
        &self,
        a: &[T],
        b: &[T],
        sums: &mut [S],
        mut accumulate: impl FnMut(&mut S, &T, &T),
    ) {
        let [left, right, result] = &self.views;
        let (kept, summed): (Vec<usize>, Vec<usize>) = (0..self.sizes.len()).partition(|&dim| result.strides[dim] != 0);
        // A row of sums shares its left factors, and its right factors are packed side by side.
        let (row, mut free): (Vec<usize>, Vec<usize>) = kept.into_iter().partition(|&dim| left.strides[dim] == 0);
        free.sort_by_key(|&dim| right.strides[dim] == 0);
        let places = |view: &View, dims: &[usize]| {
            View { start: 0, ..view.select(dims) }.places(&pick(&self.sizes, dims).unwrap_or_default())
        };
        let (left_terms, right_terms) = (places(left, &summed), places(right, &summed));
        let (right_row, result_row) = (places(right, &row), places(result, &row));
        let (mut panel, mut packed_at, mut partial) = (Vec::new(), None, Vec::new());
        for starts in itertools::izip!(places(left, &free), places(right, &free), places(result, &free)) {
            let [from_a, from_b, to] = [(starts.0, left), (starts.1, right), (starts.2, result)]
                .map(|(at, view)| at.wrapping_add_signed(view.start));
            if packed_at.replace(from_b) != Some(from_b) {
                panel.clear();
                for term in right_terms.iter().map(|term| term.wrapping_add(from_b)) {
                    panel.extend(right_row.iter().map(|column| b[term.wrapping_add(*column)].clone()));
                }
            }
            partial.extend(result_row.iter().map(|column| std::mem::take(&mut sums[to.wrapping_add(*column)])));
            for (term, factors) in left_terms.iter().zip(panel.chunks_exact(right_row.len())) {
                let x = a[from_a.wrapping_add(*term)].clone();
                partial.iter_mut().zip(factors).for_each(|(sum, y)| accumulate(sum, &x, y));
            }
            for (column, sum) in result_row.iter().zip(partial.drain(..)) {
                sums[to.wrapping_add(*column)] = sum;
            }
        }
    }

    /// Whether every point lies inside data of these lengths.
    fn is_within(&self, lengths: [usize; 3]) -> bool {
        self.views.iter().zip(lengths).all(|(view, length)| {
            let reaches =
                || view.strides.iter().zip(&self.sizes).map(|(&stride, &size)| stride as i128 * (size as i128 - 1));
            let end =
                |side: fn(i128, i128) -> i128| view.start as i128 + reaches().map(|reach| side(reach, 0)).sum::<i128>();
            view.strides.len() == self.sizes.len() && end(i128::min) >= 0 && end(i128::max) < length as i128
        })
    }

    /// Sums natively. `None` if an element is not a float.
    fn sum_floats<T>(&self, operands: [&Datum; 3], narrow: fn(f64) -> T) -> Option<Vec<f64>>
    where
        T: Copy + Default + Into<f64> + std::ops::Mul<Output = T> + std::ops::AddAssign,
    {
        let [a, b, sums] = operands.map(|operand| -> Option<Vec<T>> {
            operand.elements().iter().map(|scalar| scalar.as_float().map(narrow)).collect()
        });
        let mut sums = sums?;
        self.sweep(&a?, &b?, &mut sums, |sum, x, y| *sum += *x * *y);
        Some(sums.into_iter().map(T::into).collect())
    }
}

impl Contraction {
    /// Adds the products of `a` and `b` to `sums`.
    pub fn run(&self, space: &Space, [a, b]: [Datum; 2], mut sums: Datum, context: &mut Context) -> Flow<Datum> {
        if space.sizes.contains(&0) {
            return Ok(sums);
        }
        if !space.is_within([&a, &b, &sums].map(|operand| operand.elements().len())) {
            return Err(ILL_TYPED);
        }
        let products = space.sizes.iter().fold(1usize, |products, &size| products.saturating_mul(size));
        count(&[products / sums.elements().len()])?;
        context.spend(products / PRODUCTS_PER_STEP)?;
        let mut cast = |kernel: &Kernel, operand: Datum| match kernel {
            Kernel::Identity => Ok(operand),
            _ => kernel.map(&[&operand], self.element, context),
        };
        let (a, b) = (cast(&self.casts[0], a)?, cast(&self.casts[1], b)?);
        if let Sort::Float(kind) = self.sort
            && self.is_unordered
        {
            context.unportable = true;
            if context.watch_order && !context.order_matters {
                let mut spreads = vec![Spread::default(); sums.elements().len()];
                space.sweep(a.elements(), b.elements(), &mut spreads, |spread, x, y| {
                    spread.add(x.as_float().unwrap_or(0.0) * y.as_float().unwrap_or(0.0));
                });
                context.order_matters = spreads.iter().any(|spread| spread.depends_on_order(kind));
            }
        }
        let native = match self.sort {
            Sort::Float(kind) if kind == FloatKind::F64 || context.real.is_some() => {
                space.sum_floats([&a, &b, &sums], |x| x)
            }
            Sort::Float(FloatKind::F32) => space.sum_floats([&a, &b, &sums], |x| x as f32),
            _ => None,
        };
        let data = sums.to_mut(context)?;
        if let Some(native) = native {
            for (element, sum) in data.iter_mut().zip(native) {
                context.note_real(sum);
                *element = Scalar::Float(if sum.is_nan() { super::float::ARITHMETIC_NAN } else { sum });
            }
            return Ok(sums);
        }
        context.spend(products)?;
        let mut outcome = Ok(());
        space.sweep(a.elements(), b.elements(), data, |sum, x, y| {
            match self.multiply.apply(&[x, y], context).and_then(|product| self.add.apply(&[sum, &product], context)) {
                Ok(next) => *sum = next,
                Err(stop) => outcome = Err(stop),
            }
        });
        outcome.map(|()| sums)
    }
}

/// What decides whether a sum is the same in every order.
#[derive(Clone, Default)]
pub(super) struct Spread {
    /// How many terms are finite and not zero.
    terms: usize,
    /// The sum of their magnitudes.
    total: f64,
    /// The inverse of the lowest bit in any of them.
    fineness: f64,
}

impl Spread {
    pub fn add(&mut self, term: f64) {
        if term != 0.0 && term.is_finite() {
            let zeros = (term.to_bits() | 1 << (f64::MANTISSA_DIGITS - 1)).trailing_zeros();
            let lowest_bit = (term.abs().next_up() - term.abs()) * (1u64 << zeros) as f64;
            *self = Self {
                terms: self.terms + 1,
                total: self.total + term.abs(),
                fineness: self.fineness.max(1.0 / lowest_bit),
            };
        }
    }

    /// False if there is only one way to add the terms, or no partial sum needs rounding.
    pub fn depends_on_order(&self, kind: FloatKind) -> bool {
        self.terms > 2 && (self.total * self.fineness > (1u64 << precision(kind)) as f64 || self.total > largest(kind))
    }
}
