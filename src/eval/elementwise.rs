//! Ops that work element by element.

use num_bigint::BigInt;
use num_complex::Complex64;
use num_traits::{FromPrimitive, Zero};

use super::complex::{self, ComplexOp};
use super::context::{Context, Flow, ILL_TYPED, MISMATCH};
use super::float::{FloatKernel, FloatOp, is_arithmetic_nan};
use super::integer::{IntKernel, IntOp, Relation};
use super::rounding::{from_integer, nearest, to_bits};
use super::value::{Datum, Scalar, Sort};
use crate::ir::{FloatKind, Type};

/// What one result of an elementwise op is, given one element of each operand.
#[derive(Clone, Debug)]
pub(super) enum Kernel {
    Int(IntKernel),
    Float(FloatKernel),
    Complex(ComplexOp, Sort),
    CompareComplex(Relation),
    Identity,
    Select,
    /// Whether the operand, or its real part, is not zero.
    NonZero,
    /// `nneg` makes poison of a set top bit.
    IntToFloat {
        width: u32,
        unsigned: bool,
        nneg: bool,
        kind: FloatKind,
    },
    /// Out of range the result is poison, unless it saturates.
    FloatToInt {
        width: u32,
        unsigned: bool,
        saturates: bool,
    },
    Bitcast(Sort, Sort),
    /// A float to the power of an integer of this width.
    IntegerPower(FloatKernel, u32),
    /// The first kernel on the first two operands, or the only one, then the second on that and the last operand.
    Chain(Box<[Kernel; 2]>),
}

impl Kernel {
    /// Applies the kernel to between one and three operands.
    #[inline]
    pub fn apply(&self, operands: &[&Scalar], context: &mut Context) -> Flow<Scalar> {
        match (self, operands) {
            (Self::Int(kernel), [a, b]) => kernel.apply(a, b, context),
            (Self::Int(kernel), [a]) => kernel.apply(a, a, context),
            (Self::Float(kernel), _) => kernel.apply(operands, context),
            (Self::Select, [Scalar::Int(0), _, picked] | [Scalar::Int(_), picked, _]) => Ok((*picked).clone()),
            (Self::Identity, [only]) => Ok((*only).clone()),
            _ => self.apply_rare(operands, context),
        }
    }

    fn apply_rare(&self, operands: &[&Scalar], context: &mut Context) -> Flow<Scalar> {
        let (Some(&first), Some(&last)) = (operands.first(), operands.last()) else { return Err(ILL_TYPED) };
        if operands.iter().any(|operand| operand.is_poison()) {
            return Ok(Scalar::Poison);
        }
        let as_complex = |scalar: &Scalar| match scalar {
            Scalar::Complex(z) => Ok(**z),
            Scalar::Float(x) => Ok(Complex64::from(*x)),
            _ => Err(ILL_TYPED),
        };
        Ok(match (self, first) {
            (Self::Chain(kernels), _) => {
                let middle = kernels[0].apply(&operands[..operands.len().min(2)], context)?;
                kernels[1].apply(&[&middle, last][..if operands.len() > 2 { 2 } else { 1 }], context)?
            }
            (Self::Complex(function, sort), _) => {
                context.unportable = true;
                match (function(as_complex(first)?, as_complex(last)?), *sort) {
                    (z, Sort::Complex(kind)) => complex::rounded(z, kind),
                    (z, Sort::Float(kind)) => Scalar::Float(nearest(z.re, kind)),
                    _ => return Err(ILL_TYPED),
                }
            }
            (Self::CompareComplex(relation), _) => relation.test(complex::order(as_complex(first)?, as_complex(last)?)),
            (Self::NonZero, Scalar::Int(value)) => Scalar::bool(*value != 0),
            (Self::NonZero, Scalar::Wide(value)) => Scalar::bool(!value.is_zero()),
            (Self::NonZero, _) => Scalar::bool(as_complex(first)?.re != 0.0),
            (&Self::IntToFloat { width, unsigned, nneg, kind }, _) => {
                let value = first.to_big(width, unsigned).ok_or(ILL_TYPED)?;
                if nneg && value.bit((width - 1).into()) {
                    return Ok(Scalar::Poison);
                }
                Scalar::Float(from_integer(&value, if context.real.is_some() { FloatKind::F64 } else { kind }))
            }
            (&Self::FloatToInt { width, unsigned, saturates }, &Scalar::Float(x)) => {
                FloatKernel::new(FloatOp::Whole(f64::trunc), FloatKind::F64).apply(operands, context)?;
                let end = BigInt::from(1) << if unsigned { width } else { width - 1 };
                let start = if unsigned { BigInt::ZERO } else { -&end };
                match BigInt::from_f64(x) {
                    Some(whole) if start <= whole && whole < end => Scalar::wide(whole, width),
                    _ if !saturates => Scalar::Poison,
                    _ => {
                        context.unportable = true;
                        let nearest = if x > 0.0 { end - 1 } else { start };
                        Scalar::wide(if x.is_nan() { BigInt::ZERO } else { nearest }, width)
                    }
                }
            }
            (Self::Bitcast(Sort::Float(kind), to), &Scalar::Float(x)) => {
                context.vague |= is_arithmetic_nan(x);
                context.brittle = true;
                to.decode(0, |_| to_bits(x, *kind).into())
            }
            (Self::Bitcast(_, to), &Scalar::Int(bits)) => to.decode(0, |_| match to {
                Sort::Float(kind) => (bits as u64 & u64::MAX >> (64 - kind.width())).into(),
                _ => bits as u128,
            }),
            (Self::IntegerPower(kernel, width), &Scalar::Float(x)) => {
                let exponent = last.to_big(*width, false).ok_or(ILL_TYPED)?;
                // A large exponent loses its parity as a float, so the sign is settled apart.
                let operands = [x.abs(), from_integer(&exponent, FloatKind::F64)].map(Scalar::Float);
                match kernel.apply(&[&operands[0], &operands[1]], context)? {
                    Scalar::Float(power) if exponent.bit(0) && !power.is_nan() => Scalar::Float(power * x.signum()),
                    other => other,
                }
            }
            _ => return Err(ILL_TYPED),
        })
    }

    /// Applies the kernel across operands of one shape. An operand of rank 0 goes with every element.
    pub fn map(&self, operands: &[&Datum], element: Type, context: &mut Context) -> Flow<Datum> {
        let widest = operands.iter().max_by_key(|operand| (operand.shape().len(), matches!(operand, Datum::Tensor(_))));
        let widest = widest.filter(|_| operands.len() <= 3).ok_or(ILL_TYPED)?;
        let mut lanes = [(widest.elements(), 0); 3];
        for (lane, operand) in lanes.iter_mut().zip(operands) {
            if !operand.shape().is_empty() && operand.shape() != widest.shape() {
                return Err(MISMATCH);
            }
            *lane = (operand.elements(), usize::from(!operand.shape().is_empty()));
        }
        let count = widest.elements().len();
        context.spend(count + 8)?;
        let mut at =
            |index: usize| self.apply(&lanes.map(|(data, step)| &data[index * step])[..operands.len()], context);
        if let Datum::Scalar(_) = widest {
            return Ok(at(0)?.into());
        }
        let mut data = Vec::with_capacity(count);
        for index in 0..count {
            data.push(at(index)?);
        }
        Ok(Datum::tensor(element, widest.shape(), data))
    }

    /// A conversion that keeps the number where it can. Integers are read and written as `unsigned` says.
    pub fn convert(from: Sort, to: Sort, unsigned: [bool; 2], saturates: bool) -> Self {
        let chain = |middle| {
            let steps = [(from, middle), (middle, to)];
            Self::Chain(Box::new(steps.map(|(from, to)| Self::convert(from, to, unsigned, saturates))))
        };
        match (from, to) {
            _ if from == to => Self::Identity,
            (Sort::Int(from), Sort::Int(to)) => Self::Int(IntKernel::new(IntOp::Resize(to), from, unsigned[0])),
            (Sort::Int(width), Sort::Float(kind)) => {
                Self::IntToFloat { width, unsigned: unsigned[0], nneg: false, kind }
            }
            (Sort::Float(_), Sort::Int(width)) => Self::FloatToInt { width, unsigned: unsigned[1], saturates },
            (Sort::Float(_), Sort::Float(kind)) => Self::Float(FloatKernel::new(FloatOp::Convert, kind)),
            (Sort::Int(_), Sort::Complex(kind)) | (Sort::Complex(kind), Sort::Int(_)) => chain(Sort::Float(kind)),
            _ => Self::Complex(|z, _| z, to),
        }
    }
}
