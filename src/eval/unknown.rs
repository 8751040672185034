//! Stand-ins for what a module does not define: dispatches, external functions and unknown ops.
//!
//! Each is a hash, so two programs that ask the same question get the same answer.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::context::{Context, Flow};
use super::machine::{Action, Body, Event, action};
use super::operands::{Operands, Values};
use super::signature::Signature;
use super::value::{Datum, Scalar, Shape, Sort, dims_of};
use crate::ir::{DYNAMIC, Name, Type};

pub(crate) fn digest(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// Makes values of one type from seeds.
pub(super) struct Inventor {
    ty: Type,
    sort: Sort,
    dims: Vec<i64>,
}

impl Inventor {
    /// A value of a type without semantics, such as a fence, is a number that stands for it.
    pub fn new(ty: Type, index_width: u32) -> Self {
        Self { ty, sort: Sort::of(ty, index_width).unwrap_or(Sort::Int(64)), dims: dims_of(ty).unwrap_or_default() }
    }

    fn scalar(&self, seed: u64) -> Scalar {
        match (self.sort, seed % 4) {
            (Sort::Int(width), 0) => Scalar::int((seed as i64 >> 2).into(), width),
            (_, 1) => self.sort.number((seed >> 2) as i64 % 255 - 127),
            _ => self.sort.number((seed >> 2) as i64 % 6 - 1),
        }
    }

    fn with_shape(&self, seed: u64, shape: &[usize], context: &mut Context) -> Flow<Datum> {
        if self.ty.shaped().is_none() && shape.is_empty() {
            return Ok(self.scalar(seed).into());
        }
        let data = (0..context.allocate(shape)?).map(|at| self.scalar(digest((seed, at)))).collect();
        Ok(Datum::tensor(self.ty.element(), shape, data))
    }

    pub fn invent(&self, seed: u64, context: &mut Context) -> Flow<Datum> {
        let size = |&dim: &i64| if dim == DYNAMIC { 1 + seed as usize % 3 } else { dim as usize };
        self.with_shape(seed, &self.dims.iter().map(size).collect::<Shape>(), context)
    }
}

fn inventors(types: &[Type], index_width: u32) -> Vec<Inventor> {
    types.iter().map(|&ty| Inventor::new(ty, index_width)).collect()
}

fn invent_all(inventors: &[Inventor], seed: u64, context: &mut Context) -> Flow<Values> {
    inventors.iter().enumerate().map(|(at, inventor)| inventor.invent(digest((seed, at)), context)).collect()
}

/// A pure function of the operands, named by `key`. The last operands give the dynamic sizes of the results.
pub(super) fn pure_function(op: &Signature, key: String) -> Option<Action> {
    let results = inventors(op.results, op.index_width);
    let dynamic = results.iter().flat_map(|result| &result.dims).filter(|&&dim| dim == DYNAMIC).count();
    let (key, first_size) = (digest(key), op.operands.len().checked_sub(dynamic)?);
    action(move |machine, operands| {
        let (values, context, mut hasher) = (operands.rest(), &mut machine.context, DefaultHasher::new());
        (key, machine.salt).hash(&mut hasher);
        for value in &values {
            context.spend(value.elements().len())?;
            value.shape().hash(&mut hasher);
            for scalar in value.elements() {
                match scalar {
                    // A refinement may put any number in the place of poison, and the hash cannot follow that.
                    Scalar::Poison => context.vague = true,
                    Scalar::Int(value) => value.hash(&mut hasher),
                    Scalar::Wide(value) => value.hash(&mut hasher),
                    _ if scalar.has_nan() => hasher.write_u8(0),
                    Scalar::Float(x) => x.to_bits().hash(&mut hasher),
                    Scalar::Complex(z) => (z.re.to_bits(), z.im.to_bits()).hash(&mut hasher),
                }
            }
        }
        context.brittle = true;
        let mut sizes = Operands::new(values[first_size..].into());
        let result = |(at, result): (usize, &Inventor)| {
            result.with_shape(digest((hasher.finish(), at)), &sizes.shape(&result.dims)?, context)
        };
        results.iter().enumerate().map(result).collect()
    })
}

/// An op whose operands are seen from outside, and whose results depend on how much has been seen. Each region
/// runs once.
pub(super) fn observed(op: &Signature, name: Name, regions: Vec<(Body, Vec<Type>)>) -> Option<Action> {
    let (types, _) = Type::function(op.operands.to_vec(), Vec::new()).signature()?;
    let (key, results) = (digest(name.as_str()), inventors(op.results, op.index_width));
    let regions: Vec<_> = regions.into_iter().map(|(body, args)| (body, inventors(&args, op.index_width))).collect();
    action(move |machine, operands| {
        machine.context.spend(8)?;
        let seed = digest((key, machine.salt, machine.trace.len()));
        machine.record(Event { name, types, values: operands.rest() });
        for (at, (body, args)) in regions.iter().enumerate() {
            let args = invent_all(args, digest((seed, "region", at)), &mut machine.context)?;
            let values = machine.run(body, args)?;
            machine.record(Event { name, types: &[], values });
        }
        invent_all(&results, seed, &mut machine.context)
    })
}

/// A buffer of the interface. In a count function its shape is the argument that it names, given as an operand.
pub(super) fn placeholder(op: &Signature, key: String) -> Option<Action> {
    let (buffer, key) = (Inventor::new(*op.results.first()?, op.index_width), digest(key));
    action(move |machine, mut operands| {
        let seed = digest((key, machine.salt));
        let result = match operands.any() {
            Ok(shape) => buffer.with_shape(seed, shape.shape(), &mut machine.context),
            Err(_) => buffer.invent(seed, &mut machine.context),
        };
        Ok([result?].into_iter().collect())
    })
}
