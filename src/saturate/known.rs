//! Known bits and ranges: how each integer op turns what is known of its operands into what is known of its result.
//!
//! All of it holds unless the value is poison, and none of it relies on an op's flags.

use crate::ir::Name;
use crate::rule::KnownInt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Transfer {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight { signed: bool },
    Divide,
    Remainder { signed: bool },
    Least { signed: bool },
    Greatest { signed: bool },
    Select,
    Extend { signed: bool },
    Truncate,
}

fn mask(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width).unwrap_or(0)
}

fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

impl KnownInt {
    pub(super) fn unknown(width: u32) -> Self {
        Self::of_bits(0, 0, width)
    }

    pub(super) fn exactly(value: i64, width: u32) -> Self {
        Self::of_bits(!value as u64, value as u64, width)
    }

    #[inline]
    fn of_bits(zeros: u64, ones: u64, width: u32) -> Self {
        let (zeros, ones, sign) = (zeros & mask(width), ones & mask(width), 1 << (width - 1));
        Self { zeros, ones, min: signed(ones | sign & !zeros, width), max: signed(!zeros & !sign | ones, width) }
    }

    /// A range, if it fits the width. The bits in which its ends agree, from the top, are known.
    #[inline]
    fn of_range(min: i128, max: i128, width: u32) -> Self {
        let limit = 1i128 << (width - 1);
        if min < -limit || max >= limit || min > max {
            return Self::unknown(width);
        }
        let (min, max) = (min as i64, max as i64);
        let agreed = !mask(64 - (min ^ max).leading_zeros()) & mask(width);
        Self { zeros: !min as u64 & agreed, ones: min as u64 & agreed, min, max }
    }

    /// An unsigned value of at most `most`.
    fn up_to(most: u64, width: u32) -> Self {
        Self::of_range(0, most.into(), width)
    }

    fn unsigned_max(self, width: u32) -> u64 {
        (!self.zeros & mask(width)).min(if self.min >= 0 { self.max as u64 } else { u64::MAX })
    }

    fn value(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// What is known when both are. They can be at odds only about poison, and then either will do.
    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        let both = Self {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            min: self.min.max(other.min),
            max: self.max.min(other.max),
        };
        if both.zeros & both.ones == 0 && both.min <= both.max { both } else { self }
    }

    /// What is known of a value that is one or the other.
    fn or(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }
}

/// The bits of `a + b + carry`: those where both operands and the carry into them are known.
fn sum(a: KnownInt, (b_zeros, b_ones): (u64, u64), carry: u64, width: u32) -> KnownInt {
    let (most, least) =
        ((!a.zeros).wrapping_add(!b_zeros).wrapping_add(carry), a.ones.wrapping_add(b_ones).wrapping_add(carry));
    let known = (a.zeros | a.ones) & (b_zeros | b_ones) & !(most ^ least);
    KnownInt::of_bits(!least & known, least & known, width)
}

fn product(a: KnownInt, b: KnownInt, width: u32) -> KnownInt {
    let corners =
        [(a.min, b.min), (a.min, b.max), (a.max, b.min), (a.max, b.max)].map(|(a, b)| i128::from(a) * i128::from(b));
    let range = KnownInt::of_range(
        corners.into_iter().fold(i128::MAX, i128::min),
        corners.into_iter().fold(i128::MIN, i128::max),
        width,
    );
    range.and(KnownInt::of_bits(mask((a.zeros.trailing_ones() + b.zeros.trailing_ones()).min(64)), 0, width))
}

impl Transfer {
    pub fn of(op: Name) -> Option<Self> {
        let name = op.strip_prefix("arith.")?;
        let signed = name.ends_with("si");
        Some(match name {
            "addi" => Self::Add,
            "subi" => Self::Subtract,
            "muli" => Self::Multiply,
            "andi" => Self::And,
            "ori" => Self::Or,
            "xori" => Self::Xor,
            "shli" => Self::ShiftLeft,
            "shrsi" | "shrui" => Self::ShiftRight { signed },
            "divui" => Self::Divide,
            "remsi" | "remui" => Self::Remainder { signed },
            "minsi" | "minui" => Self::Least { signed },
            "maxsi" | "maxui" => Self::Greatest { signed },
            "select" => Self::Select,
            "extsi" | "extui" => Self::Extend { signed },
            "trunci" => Self::Truncate,
            _ => return None,
        })
    }

    /// What is known of a result of `width` bits. `a` and `b` are the last two operands, or the only one twice, and
    /// `from` is their width.
    #[inline]
    pub fn apply(self, a: KnownInt, b: KnownInt, from: u32, width: u32) -> KnownInt {
        let range = |min: i64, max: i64| KnownInt::of_range(min.into(), max.into(), width);
        let bits = |zeros, ones| KnownInt::of_bits(zeros, ones, width);
        let amount = b.value().and_then(|amount| u32::try_from(amount).ok()).filter(|&amount| amount < width);
        let wide = |value: i64| i128::from(value);
        match (self, amount) {
            (Self::Add, _) => sum(a, (b.zeros, b.ones), 0, width).and(KnownInt::of_range(
                wide(a.min) + wide(b.min),
                wide(a.max) + wide(b.max),
                width,
            )),
            (Self::Subtract, _) => sum(a, (b.ones, b.zeros), 1, width).and(KnownInt::of_range(
                wide(a.min) - wide(b.max),
                wide(a.max) - wide(b.min),
                width,
            )),
            (Self::Multiply, _) => product(a, b, width),
            (Self::And, _) => bits(a.zeros | b.zeros, a.ones & b.ones)
                .and(KnownInt::up_to(a.unsigned_max(width).min(b.unsigned_max(width)), width)),
            (Self::Or, _) => bits(a.zeros & b.zeros, a.ones | b.ones),
            (Self::Xor, _) => bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
            (Self::ShiftLeft, Some(by)) => bits(a.zeros << by | mask(by), a.ones << by),
            (Self::ShiftLeft, None) => bits(mask(a.zeros.trailing_ones()), 0),
            (Self::ShiftRight { signed: true }, Some(by)) => {
                bits((signed(a.zeros, width) >> by) as u64, (signed(a.ones, width) >> by) as u64)
                    .and(range(a.min >> by, a.max >> by))
            }
            (Self::ShiftRight { signed: true }, None) => range(a.min.min(0), a.max.max(-1)),
            (Self::ShiftRight { signed: false }, Some(by)) => bits(a.zeros >> by | !(mask(width) >> by), a.ones >> by)
                .and(KnownInt::up_to(a.unsigned_max(width) >> by, width)),
            (Self::ShiftRight { signed: false }, None) => KnownInt::up_to(a.unsigned_max(width), width),
            (Self::Divide, _) => KnownInt::up_to(a.unsigned_max(width) / b.ones.max(1), width),
            (Self::Remainder { signed: false }, _) => {
                KnownInt::up_to(a.unsigned_max(width).min(b.unsigned_max(width).saturating_sub(1)), width)
            }
            (Self::Remainder { signed: true }, _) => {
                let largest = wide(b.min).abs().max(wide(b.max).abs()) - 1;
                KnownInt::of_range(wide(a.min).clamp(-largest.max(0), 0), wide(a.max).clamp(0, largest.max(0)), width)
            }
            (Self::Least { signed: true }, _) => a.or(b).and(range(a.min.min(b.min), a.max.min(b.max))),
            (Self::Greatest { signed: true }, _) => a.or(b).and(range(a.min.max(b.min), a.max.max(b.max))),
            (Self::Least { signed: false }, _) => {
                a.or(b).and(KnownInt::up_to(a.unsigned_max(width).min(b.unsigned_max(width)), width))
            }
            (Self::Greatest { signed: false } | Self::Select, _) => a.or(b),
            (Self::Extend { signed: true }, _) => {
                bits(signed(a.zeros, from) as u64, signed(a.ones, from) as u64).and(range(a.min, a.max))
            }
            (Self::Extend { signed: false }, _) => {
                bits(a.zeros | !mask(from), a.ones).and(KnownInt::up_to(a.unsigned_max(from), width))
            }
            (Self::Truncate, _) => bits(a.zeros, a.ones).and(range(a.min, a.max)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Attr, Dict, Type};

    const WIDTH: u32 = 3;

    fn holds(known: KnownInt, value: i64, width: u32) -> bool {
        let bits = value as u64 & mask(width);
        bits & known.zeros == 0 && bits & known.ones == known.ones && (known.min..=known.max).contains(&value)
    }

    /// Every range, and every pattern of known bits, each with the values that it allows.
    fn knowledge() -> Vec<(KnownInt, Vec<i64>)> {
        let ranges = (-4..4).flat_map(|min| (min..4).map(move |max| KnownInt::of_range(min, max, WIDTH)));
        let patterns = (0..8).flat_map(|zeros| {
            (0..8).filter(move |ones| zeros & ones == 0).map(move |ones| KnownInt::of_bits(zeros, ones, WIDTH))
        });
        ranges
            .chain(patterns)
            .map(|known| (known, (-4..4).filter(|&value| holds(known, value, WIDTH)).collect()))
            .collect()
    }

    #[test]
    fn transfers_agree_with_the_interpreter() {
        let binary = [
            "addi", "subi", "muli", "andi", "ori", "xori", "shli", "shrsi", "shrui", "divui", "remsi", "remui",
            "minsi", "minui", "maxsi", "maxui",
        ];
        let ops =
            binary.map(|name| (name, 2, WIDTH)).into_iter().chain([("extsi", 1, 5), ("extui", 1, 5), ("trunci", 1, 2)]);
        let all = knowledge();
        for (name, arity, width) in ops {
            let name = Name::new(&format!("arith.{name}"));
            let compute = |x: i64, y: i64| {
                let operands = [x, y].map(|value| Attr::int(value.into(), Type::int(WIDTH)));
                crate::eval::fold(name, Dict::default(), &operands[..arity], &[Type::int(width)], 1)?[0].as_i64()
            };
            let table: Vec<Vec<_>> = (-4..4).map(|x| (-4..4).map(|y| compute(x, y)).collect()).collect();
            assert!(table.concat().iter().any(Option::is_some), "{name} never folds");
            for ((a, xs), (b, ys)) in itertools::iproduct!(&all, &all) {
                let known = Transfer::of(name).unwrap().apply(*a, if arity == 1 { *a } else { *b }, WIDTH, width);
                for value in itertools::iproduct!(xs, ys).filter_map(|(x, y)| table[(x + 4) as usize][(y + 4) as usize])
                {
                    assert!(holds(known, value, width), "{name} of {a:?} and {b:?} gives {value}, not {known:?}");
                }
            }
        }
    }
}
