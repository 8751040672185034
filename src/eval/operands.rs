//! The values that an op is applied to.

use std::sync::Arc;

use smallvec::SmallVec;

use super::context::{Context, Flow, ILL_TYPED, Stop};
use super::layout::to_sizes;
use super::value::{Datum, Scalar, Shape, Tensor};
use crate::ir::DYNAMIC;

pub(crate) type Values = SmallVec<[Datum; 4]>;

/// What an op with one result, no region and no effect computes.
pub(super) type Pure = Box<dyn Fn(Operands, &mut Context) -> Flow<Datum> + Send + Sync>;

pub(super) fn pure(compute: impl Fn(Operands, &mut Context) -> Flow<Datum> + Send + Sync + 'static) -> Option<Pure> {
    Some(Box::new(compute))
}

/// An op's operands, taken from the front.
pub(super) struct Operands(smallvec::IntoIter<[Datum; 4]>);

/// An integer that decides a size, a place or a branch.
pub(super) fn decisive(scalar: &Scalar) -> Flow<i64> {
    match scalar {
        Scalar::Int(value) => Ok(*value),
        Scalar::Wide(value) => (&**value).try_into().map_err(|_| Stop::Limit("a bound or an index is past 64 bits")),
        Scalar::Poison => Err(Stop::Undefined("a branch, a size or an index depends on poison")),
        _ => Err(ILL_TYPED),
    }
}

impl Operands {
    pub fn new(values: Values) -> Self {
        Self(values.into_iter())
    }

    pub fn any(&mut self) -> Flow<Datum> {
        self.0.next().ok_or(ILL_TYPED)
    }

    pub fn tensor(&mut self) -> Flow<Arc<Tensor>> {
        if let Datum::Tensor(tensor) = self.any()? { Ok(tensor) } else { Err(ILL_TYPED) }
    }

    /// A scalar, or the only element of a tensor.
    pub fn scalar(&mut self) -> Flow<Scalar> {
        if let [only] = self.any()?.elements() { Ok(only.clone()) } else { Err(ILL_TYPED) }
    }

    pub fn index(&mut self) -> Flow<i64> {
        decisive(&self.scalar()?)
    }

    pub fn indices(&mut self, count: usize) -> Flow<Vec<i64>> {
        (0..count).map(|_| self.index()).collect()
    }

    /// A list of static entries, with an operand for each dynamic one.
    pub fn mixed(&mut self, list: &[i64]) -> Flow<Vec<i64>> {
        list.iter().map(|&entry| if entry == DYNAMIC { self.index() } else { Ok(entry) }).collect()
    }

    /// Like [`Self::mixed`], for sizes.
    pub fn shape(&mut self, list: &[i64]) -> Flow<Shape> {
        to_sizes(&self.mixed(list)?)
    }

    pub fn rest(self) -> Values {
        self.0.collect()
    }
}
