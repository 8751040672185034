//! The inputs of a pair of functions: drawn, or listed one by one.

use super::draw::{Drawer, Mood};
use crate::eval::{Datum, Scalar, Shape, Sort, count, dims_of};
use crate::ir::{DYNAMIC, Type};

/// The arguments, then the values of the globals that earlier calls may have changed.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub values: Vec<Datum>,
    /// Varies the results of unknown functions.
    pub salt: u64,
}

pub(super) struct Input {
    pub ty: Type,
    pub sort: Sort,
    /// `None` if unranked.
    pub dims: Option<Vec<i64>>,
    /// Whether the type has numbers. A value of any other type is a number that stands for it.
    is_numeric: bool,
}

impl Input {
    pub fn new(ty: Type, index_width: u32) -> Self {
        let sort = Sort::of(ty, index_width);
        Self { ty, sort: sort.unwrap_or(Sort::Int(64)), dims: dims_of(ty), is_numeric: sort.is_some() }
    }

    fn is_scalar(&self) -> bool {
        self.ty.shaped().is_none() && self.dims.as_ref().is_some_and(Vec::is_empty)
    }

    /// The shape in which each dynamic dimension is what `size` gives. An unranked type gets two dimensions.
    pub fn shape(&self, mut size: impl FnMut() -> usize) -> Shape {
        let dims = self.dims.as_deref().unwrap_or(&[DYNAMIC; 2]);
        dims.iter().map(|&dim| if dim == DYNAMIC { size() } else { dim as usize }).collect()
    }

    fn build(&self, shape: &[usize], mut element: impl FnMut() -> Scalar) -> Datum {
        match self.is_scalar() {
            true => element().into(),
            false => Datum::tensor(self.ty.element(), shape, (0..shape.iter().product()).map(|_| element()).collect()),
        }
    }
}

/// The largest size that a dynamic dimension is given.
pub(super) const MAX_DYNAMIC_SIZE: usize = 8;

pub(super) struct Domain {
    pub inputs: Vec<Input>,
    pub has_poison: bool,
    /// One case in this many has wild floats. With none, floats are always moderate.
    pub wild_odds: Option<usize>,
}

impl Domain {
    /// How many values an element has, if that is few.
    fn radix(&self, input: &Input) -> Option<u64> {
        let width = match input.sort {
            Sort::Int(width) => width,
            Sort::Float(kind) => self.wild_odds.map(|_| kind.width())?,
            Sort::Complex(_) => return None,
        };
        (width < 32).then(|| (1 << width) + u64::from(self.has_poison))
    }

    /// How many cases there are, if that fits.
    pub fn size(&self) -> Option<u64> {
        self.inputs.iter().try_fold(1u64, |size, input| {
            size.checked_mul(self.radix(input)?.checked_pow(input.ty.element_count()?.try_into().ok()?)?)
        })
    }

    /// One of the [`Self::size`] cases.
    pub fn nth(&self, mut index: u64) -> Case {
        let value = |input: &Input| {
            let radix = self.radix(input).unwrap_or(1);
            input.build(&input.shape(|| 0), || {
                let digit = index % radix;
                index /= radix;
                if self.has_poison && digit == radix - 1 {
                    Scalar::Poison
                } else {
                    input.sort.decode(0, |_| digit.into())
                }
            })
        };
        Case { values: self.inputs.iter().map(value).collect(), salt: 0 }
    }

    /// Draws a case. The first few are plain, so that they show what a run costs.
    pub fn draw(&self, drawer: &mut Drawer, ordinal: u64) -> Case {
        const PLAIN_CASES: u64 = 3;
        let is_plain = ordinal < PLAIN_CASES;
        let is_wild = !is_plain && self.wild_odds.is_some_and(|odds| drawer.one_in(odds));
        let style = if is_plain { ordinal as usize + 1 } else { drawer.below(16) };
        let has_poison = self.has_poison && !is_plain && drawer.one_in(12);
        let (common, are_equal) = (drawer.pick(&[1, 2, 2, 3, 3, 4, 6, MAX_DYNAMIC_SIZE]), is_plain || drawer.one_in(2));
        // An empty tensor hides a division by zero, which real arithmetic has no value for.
        let least = usize::from(self.wild_odds.is_none());
        drawer.start_case();
        let mut sizes = vec![common];
        let value = |input: &Input| {
            let mut shape =
                input.shape(|| if are_equal || drawer.one_in(2) { common } else { drawer.below(5).max(least) });
            if count(&shape).is_err() {
                shape = input.shape(|| 1);
            }
            shape.iter().for_each(|&size| drawer.remember(&Scalar::Int(size as i64)));
            if input.ty == Type::index() && style % 4 == 1 && (is_plain || !drawer.one_in(4)) {
                return Scalar::Int(common as i64).into();
            }
            // An index often states a size, though not always that of the dimension that one expects.
            if input.ty == Type::index() && style % 4 == 2 && sizes.len() > 1 {
                let at = 1 + drawer.below(sizes.len() - 1);
                return Scalar::Int(if drawer.one_in(2) { sizes[at] } else { sizes.swap_remove(at) } as i64).into();
            }
            sizes.extend(
                shape.iter().zip(input.dims.iter().flatten()).filter(|(_, dim)| **dim == DYNAMIC).map(|(size, _)| size),
            );
            // Weights are scaled so that the sums over them stay moderate.
            let moderate = Mood::Moderate(2.0 / (shape.iter().rev().nth(1).copied().unwrap_or(1).max(1) as f64).sqrt());
            let may_be_wild = is_wild || !is_plain && matches!(input.sort, Sort::Int(_));
            let mood = match style {
                0 | 1 if shape.iter().all(|&size| size <= MAX_DYNAMIC_SIZE) => Mood::Small,
                0..3 => moderate,
                _ if !may_be_wild || !input.is_numeric => drawer.pick(&[Mood::Small, moderate]),
                3 | 4 if !input.is_scalar() => Mood::Sparse,
                3..10 => drawer.pick(&[Mood::Small, moderate, Mood::Wild, Mood::Wild]),
                _ => Mood::Wild,
            };
            let is_poisoned = has_poison && input.is_numeric;
            input.build(&shape, || {
                let scalar = drawer.scalar(input.sort, mood);
                drawer.remember(&scalar);
                if is_poisoned && drawer.one_in(3) { Scalar::Poison } else { scalar }
            })
        };
        Case { values: self.inputs.iter().map(value).collect(), salt: drawer.bits() }
    }
}
