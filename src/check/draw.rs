//! Drawing the numbers that are most likely to tell two functions apart.

use num_bigint::BigInt;
use num_complex::Complex64;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::eval::rounding::{
    epsilon, from_bits, largest, max_exponent, nearest, power_of_two, precision, smallest_normal, spacing,
};
use crate::eval::{Scalar, Sort};
use crate::ir::FloatKind;

/// A NaN that arithmetic does not give, so that its bits are known.
const INPUT_NAN: f64 = f64::from_bits(0x7FFC << 48);

/// The kind of numbers in one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mood {
    /// Few distinct numbers, on which arithmetic is exact, loops are short and indices are in bounds.
    Small,
    /// Floats of about this size, with all their bits.
    Moderate(f64),
    /// Edges, neighbours of constants and of other values, and random bits.
    Wild,
    /// Mostly zeros, and otherwise wild.
    Sparse,
}

/// The number whose wrapped product with `factor` is `product`, if there is one.
pub(super) fn undo_product(product: i64, factor: i64) -> i64 {
    let zeros = factor.trailing_zeros() % 64;
    let odd = factor >> zeros;
    // Newton's iteration doubles the correct bits of an odd number's inverse.
    let inverse = (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(inverse))));
    inverse.wrapping_mul(product >> zeros)
}

pub(super) struct Drawer {
    rng: TestRng,
    /// The constants of both functions, then the numbers that the current case already has.
    known: Vec<Scalar>,
    constants: usize,
}

impl Drawer {
    pub fn new(seed: u64, constants: Vec<Scalar>) -> Self {
        let seeds = [1u8, 2].map(|half| crate::eval::digest((seed, half)).to_le_bytes());
        Self {
            rng: TestRng::from_seed(RngAlgorithm::XorShift, seeds.as_flattened()),
            constants: constants.len(),
            known: constants,
        }
    }

    pub fn bits(&mut self) -> u64 {
        self.rng.next_u64()
    }

    pub fn below(&mut self, end: usize) -> usize {
        ((u64::from(self.rng.next_u32()) * end as u64) >> 32) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Forgets the numbers of the last case.
    pub fn start_case(&mut self) {
        self.known.truncate(self.constants);
    }

    /// Makes later numbers of this case more likely to be related to `scalar`.
    pub fn remember(&mut self, scalar: &Scalar) {
        const MOST_REMEMBERED: usize = 32;
        if self.known.len() < self.constants + MOST_REMEMBERED {
            self.known.push(scalar.clone());
        }
    }

    /// A constant, or a number of this case.
    fn recall(&mut self) -> Scalar {
        let own = self.known.len() - self.constants;
        let at =
            if own > 0 && self.one_in(2) { self.constants + self.below(own) } else { self.below(self.known.len()) };
        self.known.get(at).cloned().unwrap_or(Scalar::Int(1))
    }

    pub fn scalar(&mut self, sort: Sort, mood: Mood) -> Scalar {
        match (sort, mood) {
            (_, Mood::Sparse) if !self.one_in(4) => sort.number(0),
            (Sort::Int(width), Mood::Small) => Scalar::int(self.pick(&[0, 0, 1, 1, 1, 2, 2, 3, 4, -1]), width),
            (Sort::Int(width), Mood::Moderate(_)) => Scalar::int(self.below(40) as i128 - 8, width),
            (Sort::Int(width @ ..=64), _) => Scalar::int(self.integer(width).into(), width),
            (Sort::Int(width), _) => Scalar::wide(self.wide(width), width),
            (Sort::Float(kind), _) => Scalar::Float(self.float(kind, mood)),
            (Sort::Complex(kind), _) => {
                Scalar::Complex(Box::new(Complex64::new(self.float(kind, mood), self.float(kind, mood))))
            }
        }
    }

    fn bit(&mut self, width: u32) -> i64 {
        1 << self.below(width as usize)
    }

    fn simple_integer(&mut self, width: u32) -> i64 {
        let lowest = -1i64 << (width - 1);
        match self.below(8) {
            0..4 => match self.recall() {
                Scalar::Int(value) => value,
                Scalar::Float(x) => x as i64,
                _ => 0,
            },
            4 | 5 => self.pick(&[lowest, lowest, !lowest, !lowest, -1, 0, 1, width.into()]),
            6 => self.bit(width),
            _ => self.below(9) as i64 - 4,
        }
    }

    /// A number at which an op on two simple ones overflows, or gives a third.
    fn related_integer(&mut self, width: u32, depth: u32) -> i64 {
        let a = if depth > 0 && self.one_in(3) {
            self.related_integer(width, depth - 1)
        } else {
            self.simple_integer(width)
        };
        let (b, mask) = (self.simple_integer(width), u64::MAX >> (64 - width));
        match self.below(12) {
            0 => a.wrapping_add(b),
            1 | 2 => a.wrapping_sub(b),
            3 => a.wrapping_mul(b),
            4 => a.checked_div(b).unwrap_or(a),
            5 => (a as u64 & mask).checked_div(b as u64 & mask).unwrap_or(0) as i64,
            6 => a ^ b,
            7 => a.wrapping_shl(b as u32),
            8 => (a as u64 & mask).wrapping_shr(b as u32) as i64,
            9 => a.wrapping_neg(),
            10 => (!(-1i64 << (width - 1)) as u64 * self.pick(&[1, 2])).isqrt() as i64,
            _ => undo_product(a, b),
        }
    }

    fn integer(&mut self, width: u32) -> i64 {
        let value = match self.below(16) {
            0..5 => self.simple_integer(width),
            5..9 => self.related_integer(width, 1),
            9 => self.below(width as usize + 2) as i64,
            10 => (self.bit(width) | self.bit(width) | self.bit(width)).wrapping_mul(self.pick(&[1, 1, -1])),
            11 => {
                // Halfway between two floats.
                let top = self.bit(width) as u64;
                (top + (top >> self.pick(&[8, 11, 24, 53])) * self.pick(&[1, 3])) as i64
            }
            12 | 13 => self.bits() as i64 >> (63 - self.below(width as usize)),
            _ => self.bits() as i64,
        };
        value.wrapping_add(self.pick(&[0, 0, 0, 0, 1, -1]))
    }

    fn simple_wide(&mut self, width: u32) -> BigInt {
        match (self.below(8), self.recall()) {
            (0 | 1, Scalar::Wide(value)) => *value,
            (0..3, _) => self.integer(64).into(),
            (3, _) => BigInt::from(1) << (width - 1),
            (4, _) => BigInt::from(1) << self.below(width as usize),
            (5, _) => self.below(width as usize + 2).into(),
            _ => {
                let bytes: Vec<u8> = (0..width.div_ceil(64)).flat_map(|_| self.bits().to_le_bytes()).collect();
                BigInt::from_signed_bytes_le(&bytes) >> (self.below(width as usize) * self.below(2))
            }
        }
    }

    fn wide(&mut self, width: u32) -> BigInt {
        let a = self.simple_wide(width);
        let value = match self.below(8) {
            0 => -a,
            1 => a + self.simple_wide(width),
            2 => a - self.simple_wide(width),
            3 => a.checked_div(&self.simple_wide(width)).unwrap_or(a),
            _ => a,
        };
        value + self.pick(&[0, 0, 0, 1, -1])
    }

    /// A number from 0 up to 1.
    fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn simple_float(&mut self, kind: FloatKind) -> f64 {
        let format = if self.one_in(2) { kind } else { self.pick(&[FloatKind::F16, FloatKind::BF16, FloatKind::F32]) };
        let magnitude = match self.below(10) {
            0..3 => match self.recall() {
                Scalar::Float(x) => return x,
                Scalar::Int(value) => return value as f64,
                _ => 1.0,
            },
            3..6 => self.pick(&[0.0, 0.0, 1.0, f64::INFINITY, INPUT_NAN]),
            6 => self.pick(&[0.5, 1.5, 2.0, 2.5, 3.0, 0.1, 10.0, 100.0]),
            7 => self.pick::<fn(FloatKind) -> f64>(&[largest, smallest_normal, epsilon, |kind| spacing(0.0, kind)])(
                format,
            ),
            8 => power_of_two(self.pick(&[7, 8, 11, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64])),
            _ => power_of_two(self.below(2 * max_exponent(format) as usize) as i32 - max_exponent(format)),
        };
        if self.one_in(2) { -magnitude } else { magnitude }
    }

    fn float(&mut self, kind: FloatKind, mood: Mood) -> f64 {
        let digits = precision(kind) as usize;
        let x = match mood {
            Mood::Small => {
                return self.pick(&[0.0, -0.0, 1.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 0.5, -0.5, 4.0, 1.5, 5.0]);
            }
            Mood::Moderate(scale) => return nearest((2.0 * self.fraction() - 1.0) * scale, kind),
            Mood::Wild | Mood::Sparse => match self.below(16) {
                0..6 => self.simple_float(kind),
                6..9 => {
                    let (a, b) = (self.simple_float(kind), self.simple_float(kind));
                    self.pick(&[a + b, a - b, a * b, a / b, a.abs().sqrt()])
                }
                9 | 10 => {
                    // Few bits make ties, and so show double rounding.
                    let tie = self.pick(&[8, 11, 24, digits as i32 / 2]);
                    let [a, b] = [(); 2].map(|()| 1 + self.below(digits) as i32);
                    let significand =
                        1.0 + power_of_two(-self.pick(&[tie, a])) + power_of_two(-b) * self.pick(&[0.0, 1.0, -1.0]);
                    significand * power_of_two(self.below(9) as i32 - 4) * self.pick(&[1.0, -1.0])
                }
                11..14 => (2.0 * self.fraction() - 1.0) * power_of_two(self.below(16) as i32 - 4),
                _ => return from_bits(self.bits() >> (64 - kind.width()), kind),
            },
        };
        let x = nearest(x, kind);
        match x.is_nan() {
            true => self.pick(&[INPUT_NAN, -INPUT_NAN]),
            false if x.is_finite() && self.one_in(5) => {
                nearest(x + spacing(x, kind) * self.pick(&[1.0, -1.0, -0.5]), kind)
            }
            false => x,
        }
    }
}
