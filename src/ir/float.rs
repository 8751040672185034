//! The float formats whose values eqopt understands.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// A float format. Values travel as their bits, in the low end of a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    /// IEEE half precision.
    F16,
    /// The upper half of an `f32`.
    BF16,
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

impl FloatKind {
    /// The number of bits.
    pub fn width(self) -> u32 {
        match self {
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// The type's name in MLIR.
    pub fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The number that `bits` stand for, exactly.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f64::from_bits(convert::<Half, Double>(bits)),
            Self::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of the value nearest to `number`, ties to even.
    pub fn encode(self, number: f64) -> u64 {
        match self {
            Self::F16 => convert::<Double, Half>(number.to_bits()),
            Self::BF16 => convert::<Double, BFloat>(number.to_bits()),
            Self::F32 => (number as f32).to_bits().into(),
            Self::F64 => number.to_bits(),
        }
    }

    /// Whether `number` is within this format's range, and neither zero nor subnormal there.
    pub fn is_normal(self, number: f64) -> bool {
        let smallest = match self {
            Self::F16 => 2f64.powi(-14),
            Self::BF16 | Self::F32 => f32::MIN_POSITIVE.into(),
            Self::F64 => f64::MIN_POSITIVE,
        };
        number.abs() >= smallest && self.decode(self.encode(number)).is_finite()
    }

    /// The literal that MLIR prints: six digits if they are enough, else all of them, else hexadecimal.
    pub fn literal(self, bits: u64) -> String {
        let number = self.decode(bits);
        if number.fract() == 0.0 && number.abs() < 1e6 {
            // Rounding to six digits is slow for the very numbers that need none.
            let digits = (number.abs() as u32).to_string();
            let sign = if number.is_sign_negative() { "-" } else { "" };
            return format!("{sign}{}.{:0<6}e+0{}", &digits[..1], &digits[1..], digits.len() - 1);
        } else if number.is_finite() {
            let short = format!("{number:.5e}");
            if short.parse().is_ok_and(|read| self.encode(read) == bits)
                && let Some((digits, exponent)) = short.split_once('e')
                && let Ok(exponent) = exponent.parse::<i32>()
            {
                return format!("{digits}0e{exponent:+03}");
            }
            let long = match self {
                Self::F16 => Half::from_bits(bits.into()).to_string(),
                Self::BF16 => BFloat::from_bits(bits.into()).to_string(),
                Self::F32 => Single::from_bits(bits.into()).to_string(),
                Self::F64 => Double::from_bits(bits.into()).to_string(),
            };
            if long.contains('.') {
                return long;
            }
        }
        format!("0x{bits:X}")
    }
}
