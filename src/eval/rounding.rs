//! Rounding an `f64` to a narrower format, and the bits of the result.

use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;
use rustc_apfloat::Round;

use crate::ir::FloatKind;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The bits in a significand, with the hidden one.
pub(crate) fn precision(kind: FloatKind) -> u32 {
    match kind {
        FloatKind::F16 => 11,
        FloatKind::BF16 => 8,
        FloatKind::F32 => 24,
        FloatKind::F64 => 53,
    }
}

/// The exponent of the largest finite value.
pub(crate) fn max_exponent(kind: FloatKind) -> i32 {
    (1 << (kind.width() - precision(kind) - 1)) - 1
}

pub(crate) fn power_of_two(exponent: i32) -> f64 {
    libm::scalbn(1.0, exponent)
}

/// The gap between 1 and the next value.
pub(crate) fn epsilon(kind: FloatKind) -> f64 {
    power_of_two(1 - precision(kind) as i32)
}

pub(crate) fn largest(kind: FloatKind) -> f64 {
    (2.0 - epsilon(kind)) * power_of_two(max_exponent(kind))
}

pub(crate) fn smallest_normal(kind: FloatKind) -> f64 {
    power_of_two(1 - max_exponent(kind))
}

/// The gap between the values around the finite `x`.
pub(crate) fn spacing(x: f64, kind: FloatKind) -> f64 {
    power_of_two(libm::ilogb(x).max(1 - max_exponent(kind)) + 1 - precision(kind) as i32)
}

/// The value of `kind` nearest to `x`, ties to even.
#[inline]
pub(crate) fn nearest(x: f64, kind: FloatKind) -> f64 {
    match kind {
        FloatKind::F32 => (x as f32).into(),
        FloatKind::F64 => x,
        _ => round(x, kind, Round::NearestTiesToEven),
    }
}

pub(super) fn round(x: f64, kind: FloatKind, mode: Round) -> f64 {
    if !x.is_finite() {
        return x;
    }
    let unit = spacing(x, kind);
    let (units, saturates) = match mode {
        Round::NearestTiesToEven => ((x / unit).round_ties_even(), false),
        Round::NearestTiesToAway => ((x / unit).round(), false),
        Round::TowardZero => ((x / unit).trunc(), true),
        Round::TowardPositive => ((x / unit).ceil(), x < 0.0),
        Round::TowardNegative => ((x / unit).floor(), x > 0.0),
    };
    match units * unit {
        rounded if rounded.abs() <= largest(kind) => rounded,
        _ if saturates => largest(kind).copysign(x),
        _ => f64::INFINITY.copysign(x),
    }
}

/// The value of `kind` nearest to an integer, in one rounding.
pub(super) fn from_integer(value: &BigInt, kind: FloatKind) -> f64 {
    let kept = if kind == FloatKind::F64 { u64::BITS } else { f64::MANTISSA_DIGITS };
    let dropped = value.bits().saturating_sub(kept.into());
    // The lowest bit stands for all that were dropped, so that what is above a tie stays above it.
    let sticky = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let top = (value.magnitude() >> dropped).to_u64().unwrap_or(0) | u64::from(sticky);
    let magnitude = nearest(libm::scalbn(top as f64, dropped as i32), kind);
    if value.sign() == Sign::Minus { -magnitude } else { magnitude }
}

/// The number that `bits` stand for. A NaN keeps its sign and payload.
pub(crate) fn from_bits(bits: u64, kind: FloatKind) -> f64 {
    let (x, fraction) = (kind.decode(bits), precision(kind) - 1);
    if !x.is_nan() {
        return x;
    }
    let (sign, payload) = (bits >> (kind.width() - 1), bits & ((1 << fraction) - 1));
    f64::from_bits(sign << 63 | f64::INFINITY.to_bits() | payload << (FRACTION_BITS - fraction))
}

/// The inverse of [`from_bits`].
pub(crate) fn to_bits(x: f64, kind: FloatKind) -> u64 {
    if !x.is_nan() {
        return kind.encode(x);
    }
    let payload = (x.to_bits() & ((1 << FRACTION_BITS) - 1)) >> (f64::MANTISSA_DIGITS - precision(kind));
    kind.encode(f64::INFINITY.copysign(x)) | payload.max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_formats_agree_with_apfloat_at_every_value_and_tie() {
        for kind in [FloatKind::F16, FloatKind::BF16] {
            for bits in 0..=u64::from(u16::MAX) {
                let x = from_bits(bits, kind);
                assert_eq!(to_bits(x, kind), bits);
                if x.is_finite() {
                    let tie = x + spacing(x, kind).copysign(x) / 2.0;
                    for near in [x, tie, tie.next_up(), tie.next_down()] {
                        assert_eq!(nearest(near, kind).to_bits(), kind.decode(kind.encode(near)).to_bits(), "{near}");
                    }
                }
            }
        }
    }

    #[test]
    fn integers_round_once() {
        for value in [(1i128 << 60) + (1 << 36) + 1, -(1 << 100) - (1 << 47) - 1, 16_777_217, 0, i128::MAX] {
            assert_eq!(from_integer(&value.into(), FloatKind::F32), f64::from(value as f32));
            assert_eq!(from_integer(&value.into(), FloatKind::F64), value as f64);
        }
    }
}
