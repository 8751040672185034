//! Integer ops, defined once on unbounded numbers and then wrapped.

use std::cmp::Ordering;
use std::ops::{BitAnd, BitOr, BitXor, Shl, Shr};

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};

use super::context::{Context, Flow, ILL_TYPED, Stop};
use super::value::Scalar;

/// The outcomes of a comparison that make it true.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Relation {
    /// Reads `eq`, `ne`, `lt`, `le`, `gt` or `ge`, or `any` or `none` for all or no ordered outcomes.
    pub fn new(word: &str, unordered: bool) -> Option<Self> {
        let (less, equal, greater) = match word {
            "eq" | "EQ" => (false, true, false),
            "ne" | "NE" => (true, false, true),
            "lt" | "LT" => (true, false, false),
            "le" | "LE" => (true, true, false),
            "gt" | "GT" => (false, false, true),
            "ge" | "GE" => (false, true, true),
            "any" => (true, true, true),
            "none" => (false, false, false),
            _ => return None,
        };
        Some(Self { less, equal, greater, unordered })
    }

    pub fn test(self, order: Option<Ordering>) -> Scalar {
        Scalar::bool(match order {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum IntOp {
    Add,
    Sub,
    Mul,
    MulHigh,
    Carry,
    Div,
    CeilDiv,
    FloorDiv,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Max,
    Min,
    Pow,
    Compare(Relation),
    Not,
    Neg,
    Abs,
    Sign,
    LeadingZeros,
    TrailingZeros,
    Ones,
    /// Extends or truncates to this width.
    Resize(u32),
}

/// An integer op at one width.
#[derive(Clone, Copy, Debug)]
pub(super) struct IntKernel {
    pub op: IntOp,
    pub width: u32,
    /// Whether the operands are read as unsigned.
    pub unsigned: bool,
    /// Whether every input has a result, as in StableHLO.
    pub total: bool,
    pub nsw: bool,
    pub nuw: bool,
    pub exact: bool,
    pub nneg: bool,
}

/// Numbers with room for the product of two operands.
trait Number:
    Integer
    + Signed
    + Clone
    + From<i64>
    + ToPrimitive
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    fn read(scalar: &Scalar, width: u32, unsigned: bool) -> Option<Self>;
    fn wrap(self, width: u32) -> Scalar;
    fn times(self, other: Self) -> Self;
    /// The length in bits, the trailing zeros and the ones of a positive number.
    fn census(&self) -> [u64; 3];

    fn fits(&self, width: u32, unsigned: bool) -> bool {
        let rest = self.clone() >> if unsigned { width } else { width - 1 };
        rest.is_zero() || !unsigned && rest == Self::from(-1)
    }
}

impl Number for i128 {
    fn read(scalar: &Scalar, width: u32, unsigned: bool) -> Option<Self> {
        let Scalar::Int(value) = *scalar else { return None };
        Some(if unsigned { (value as u64 & u64::MAX >> (64 - width)).into() } else { value.into() })
    }

    fn wrap(self, width: u32) -> Scalar {
        Scalar::int(self, width)
    }

    /// Only a product of unsigned numbers can wrap. It keeps all its bits and turns negative, so it does not fit.
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    fn census(&self) -> [u64; 3] {
        [Self::BITS - self.leading_zeros(), self.trailing_zeros(), self.count_ones()].map(u64::from)
    }
}

impl Number for BigInt {
    fn read(scalar: &Scalar, width: u32, unsigned: bool) -> Option<Self> {
        scalar.to_big(width, unsigned)
    }

    fn wrap(self, width: u32) -> Scalar {
        Scalar::wide(self, width)
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn census(&self) -> [u64; 3] {
        [self.bits(), self.trailing_zeros().unwrap_or(0), self.magnitude().count_ones()]
    }
}

impl IntKernel {
    pub fn new(op: IntOp, width: u32, unsigned: bool) -> Self {
        Self { op, width, unsigned, total: false, nsw: false, nuw: false, exact: false, nneg: false }
    }

    /// Applies the op. One with a single operand gets it twice.
    #[inline]
    pub fn apply(&self, a: &Scalar, b: &Scalar, context: &mut Context) -> Flow<Scalar> {
        let divides = matches!(self.op, IntOp::Div | IntOp::CeilDiv | IntOp::FloorDiv | IntOp::Rem) && !self.total;
        if divides && b.is_poison() {
            Err(Stop::Undefined("division by poison"))
        } else if divides && (matches!(b, Scalar::Int(0)) || matches!(b, Scalar::Wide(b) if b.bits() == 0)) {
            Err(Stop::Undefined("division by zero"))
        } else if a.is_poison() || b.is_poison() {
            Ok(Scalar::Poison)
        } else if self.width <= 64 && !matches!(self.op, IntOp::Resize(65..)) {
            self.compute::<i128>(a, b, context)
        } else {
            self.compute::<BigInt>(a, b, context)
        }
    }

    fn compute<N: Number>(&self, a: &Scalar, b: &Scalar, context: &mut Context) -> Flow<Scalar> {
        let width = self.width;
        let read = |scalar, unsigned| N::read(scalar, width, unsigned).ok_or(ILL_TYPED);
        let (x, y) = (read(a, self.unsigned)?, read(b, self.unsigned)?);
        // Wraps to `to` bits, or gives poison if a flag promises that wrapping changes nothing and it does.
        let flagged = |to: u32, exact: &dyn Fn(N, N) -> N| {
            for (promised, unsigned) in [(self.nsw, false), (self.nuw, true)] {
                if promised && !exact(read(a, unsigned)?, read(b, unsigned)?).fits(to, unsigned) {
                    return Ok(Scalar::Poison);
                }
            }
            Ok(exact(x.clone(), y.clone()).wrap(to))
        };
        let result = match self.op {
            IntOp::Add => return flagged(width, &|x, y| x + y),
            IntOp::Sub => return flagged(width, &|x, y| x - y),
            IntOp::Mul => return flagged(width, &N::times),
            IntOp::Resize(_) if self.nneg && read(a, false)?.is_negative() => return Ok(Scalar::Poison),
            IntOp::Resize(to) => return flagged(to, &|x, _| x),
            IntOp::Shl | IntOp::Shr => match read(b, true)?.to_u32().filter(|&amount| amount < width) {
                None if !self.total => return Ok(Scalar::Poison),
                None if self.op == IntOp::Shl => N::zero(),
                None => x >> width,
                Some(amount) if self.op == IntOp::Shl => return flagged(width, &|x, _| x << amount),
                Some(amount) if self.exact && x.clone() >> amount << amount != x => return Ok(Scalar::Poison),
                Some(amount) => x >> amount,
            },
            IntOp::Div | IntOp::CeilDiv | IntOp::FloorDiv | IntOp::Rem => return self.divide(x, y, context),
            IntOp::Pow => return self.power(x, y, context),
            IntOp::Carry => return Ok(Scalar::bool(!(x + y).fits(width, true))),
            IntOp::Compare(relation) => return Ok(relation.test(Some(x.cmp(&y)))),
            IntOp::MulHigh => x.times(y) >> width,
            IntOp::And => x & y,
            IntOp::Or => x | y,
            IntOp::Xor => x ^ y,
            IntOp::Max => x.max(y),
            IntOp::Min => x.min(y),
            IntOp::Not => -x - N::one(),
            IntOp::Neg => -x,
            IntOp::Abs => x.abs(),
            IntOp::Sign => x.signum(),
            IntOp::TrailingZeros if x.is_zero() => i64::from(width).into(),
            IntOp::LeadingZeros => (i64::from(width) - read(a, true)?.census()[0] as i64).into(),
            IntOp::TrailingZeros => (read(a, true)?.census()[1] as i64).into(),
            IntOp::Ones => (read(a, true)?.census()[2] as i64).into(),
        };
        Ok(result.wrap(width))
    }

    fn divide<N: Number>(&self, x: N, y: N, context: &mut Context) -> Flow<Scalar> {
        // StableHLO leaves division by zero and its overflow to the target. These are XLA's results.
        if y.is_zero() {
            context.unportable = true;
            return Ok(if self.op == IntOp::Rem { x } else { N::from(-1) }.wrap(self.width));
        }
        let (quotient, remainder) = x.div_rem(&y);
        if !quotient.fits(self.width, self.unsigned) {
            if !self.total && self.op != IntOp::Rem {
                return Err(Stop::Undefined("signed division overflows"));
            }
            context.unportable = true;
            context.may_trap |= !self.total;
        }
        let result = match self.op {
            IntOp::Rem => remainder,
            _ if remainder.is_zero() => quotient,
            _ if self.exact => return Ok(Scalar::Poison),
            IntOp::CeilDiv if x.is_negative() == y.is_negative() => quotient + N::one(),
            IntOp::FloorDiv if x.is_negative() != y.is_negative() => quotient - N::one(),
            _ => quotient,
        };
        Ok(result.wrap(self.width))
    }

    fn power<N: Number>(&self, mut base: N, mut exponent: N, context: &mut Context) -> Flow<Scalar> {
        if exponent.is_negative() {
            if base.is_zero() && !self.total {
                return Err(Stop::Undefined("zero to a negative power"));
            }
            context.unportable |= base.is_zero();
            if !base.abs().is_one() {
                return Ok(N::zero().wrap(self.width));
            }
            exponent = -exponent;
        }
        let (mask, mut result) = ((N::one() << self.width) - N::one(), N::one());
        while !exponent.is_zero() {
            context.spend((self.width as usize / 64).pow(2))?;
            if exponent.is_odd() {
                result = result.times(base.clone()) & mask.clone();
            }
            base = base.clone().times(base) & mask.clone();
            exponent = exponent >> 1;
        }
        Ok(result.wrap(self.width))
    }
}
