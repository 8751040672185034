//! Making a counterexample small enough to read.

use proptest::num::i64::BinarySearch;
use proptest::strategy::ValueTree;

use super::domain::{Case, Domain, Input, MAX_DYNAMIC_SIZE};
use crate::eval::rounding::{nearest, power_of_two};
use crate::eval::{Datum, Scalar, Sort};
use crate::ir::DYNAMIC;

struct Shrinker<F> {
    best: Case,
    fails: F,
    attempts: u64,
}

/// The simplest case found, in at most `attempts` tries, for which `fails` still holds.
pub(super) fn shrink(domain: &Domain, case: Case, attempts: u64, fails: impl FnMut(&Case) -> bool) -> Case {
    const PASSES: usize = 3;
    let mut shrinker = Shrinker { best: case, fails, attempts };
    for _ in 0..PASSES {
        for size in (2..=MAX_DYNAMIC_SIZE).rev() {
            shrinker.shorten(domain, size);
        }
        for (position, input) in domain.inputs.iter().enumerate() {
            shrinker.simplify(position, input.sort);
        }
    }
    shrinker.best
}

/// `value` with one less in each dynamic dimension of this size.
fn shortened(value: &Datum, input: &Input, size: usize) -> Datum {
    let (old, dims) = (value.shape(), input.dims.as_deref().unwrap_or_default());
    let shape: Vec<usize> =
        (0..old.len()).map(|dim| old[dim] - usize::from(old[dim] == size && dims.get(dim) == Some(&DYNAMIC))).collect();
    if shape == old {
        return value.clone();
    }
    let is_kept = |place: usize| {
        old.iter().zip(&shape).try_rfold(place, |rest, (old, new)| (rest % old < *new).then(|| rest / old)).is_some()
    };
    let data =
        value.elements().iter().enumerate().filter(|(place, _)| is_kept(*place)).map(|(_, scalar)| scalar.clone());
    Datum::tensor(input.ty.element(), &shape, data.collect())
}

impl<F: FnMut(&Case) -> bool> Shrinker<F> {
    /// Keeps the edit if the case still fails.
    fn attempt(&mut self, edit: impl FnOnce(&mut [Datum])) -> bool {
        let Some(left) = self.attempts.checked_sub(1) else { return false };
        let mut case = self.best.clone();
        edit(&mut case.values);
        self.attempts = left;
        let fails = (self.fails)(&case);
        if fails {
            self.best = case;
        }
        fails
    }

    /// Dimensions of one size shrink together, as they often have to be equal.
    fn shorten(&mut self, domain: &Domain, size: usize) {
        if self.best.values.iter().any(|value| value.shape().contains(&size)) {
            self.attempt(|values| {
                values.iter_mut().zip(&domain.inputs).for_each(|(value, input)| *value = shortened(value, input, size))
            });
        }
    }

    fn simplify(&mut self, position: usize, sort: Sort) {
        let (zero, count) = (sort.number(0), self.best.values[position].elements().len());
        if count == 0 || self.attempt(|values| values[position].elements_mut().fill(zero.clone())) {
            return;
        }
        for place in 0..count {
            let current = self.best.values[position].elements()[place].clone();
            let mut set = |scalar: Scalar| {
                scalar.is_identical(&current) || self.attempt(|values| values[position].elements_mut()[place] = scalar)
            };
            if [0, 1, -1, 2].into_iter().any(|number| set(sort.number(number))) {
                continue;
            }
            match (&current, sort) {
                (&Scalar::Int(value), _) => {
                    let mut search = BinarySearch::new(value);
                    let mut goes_on = search.simplify();
                    while goes_on {
                        goes_on =
                            if set(Scalar::Int(search.current())) { search.simplify() } else { search.complicate() };
                    }
                }
                (Scalar::Wide(value), Sort::Int(width)) => {
                    _ = (1..=value.bits())
                        .rev()
                        .step_by(1 + width as usize / 256)
                        .any(|shift| set(Scalar::wide(&**value >> shift, width)));
                }
                (&Scalar::Float(x), Sort::Float(kind)) if x.is_finite() && x != 0.0 => {
                    let units = (0..f64::MANTISSA_DIGITS as i32).map(|bits| power_of_two(libm::ilogb(x) - bits));
                    _ = units
                        .take_while(|&unit| unit > 0.0)
                        .any(|unit| set(Scalar::Float(nearest((x / unit).round() * unit, kind))));
                }
                _ => {}
            }
        }
    }
}
