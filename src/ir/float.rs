//! The float formats whose values eqopt understands.

use std::fmt;

use arrayvec::ArrayString;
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
        self.whole_literal(bits).map_or_else(|| self.any_literal(bits), |text| text.as_str().into())
    }

    pub(super) fn write_literal(self, bits: u64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.whole_literal(bits) {
            Some(text) => f.write_str(&text),
            None => f.write_str(&self.any_literal(bits)),
        }
    }

    /// The literal of a whole number of up to six digits. Rounding is slow for the very numbers that need none.
    fn whole_literal(self, bits: u64) -> Option<ArrayString<16>> {
        let number = self.decode(bits);
        let whole = Some(number.abs() as u32).filter(|&whole| whole < 1_000_000 && f64::from(whole) == number.abs())?;
        let (exponent, mut text) = (whole.max(1).ilog10(), *b"-0.000000e+00");
        let mut digits = whole * 10u32.pow(5 - exponent);
        for at in [7, 6, 5, 4, 3, 1] {
            text[at] += (digits % 10) as u8;
            digits /= 10;
        }
        text[12] += exponent as u8;
        ArrayString::from(str::from_utf8(&text[usize::from(number.is_sign_positive())..]).ok()?).ok()
    }

    fn any_literal(self, bits: u64) -> String {
        let number = self.decode(bits);
        if number.is_finite() {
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
