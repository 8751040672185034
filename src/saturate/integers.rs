//! Which integers a function's constants may equal. A rule that names any other need not be tried.

use std::cell::Cell;

use crate::ir::Attr;
use crate::rule::Datum;

const WORDS: usize = 64;

/// A bit for each remainder of an integer.
pub(super) struct Integers([Cell<u64>; WORDS]);

impl Default for Integers {
    fn default() -> Self {
        Self([const { Cell::new(0) }; WORDS])
    }
}

impl Integers {
    fn place(&self, integer: i32) -> (&Cell<u64>, u64) {
        (&self.0[(integer as u32 / u64::BITS) as usize % WORDS], 1 << (integer as u32 % u64::BITS))
    }

    /// Adds each literal that [`Datum::equals`] the constant.
    pub fn add(&self, constant: Attr) {
        let (value, wrap) = match Datum::of_constant(constant) {
            Datum::Bits(value, ty) => (value as i32, ty.width().and_then(|width| 1i32.checked_shl(width)).unwrap_or(0)),
            Datum::Float(value, _) => (value as i32, 0),
            _ => return,
        };
        for (word, bit) in [value, value.wrapping_add(wrap), value.wrapping_sub(wrap)].map(|one| self.place(one)) {
            word.set(word.get() | bit);
        }
    }

    #[inline]
    pub fn may_hold(&self, integer: i32) -> bool {
        let (word, bit) = self.place(integer);
        word.get() & bit != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::read_attr;

    #[test]
    fn every_literal_that_equals_a_constant_is_held() {
        for text in [
            "true",
            "-3 : i4",
            "200 : ui8",
            "-1 : i8",
            "-700 : i11",
            "4000 : i12",
            "-5 : index",
            "dense<-6.0> : tensor<2xf16>",
        ] {
            let (constant, integers) = (read_attr(text, &[]).ok().unwrap(), Integers::default());
            integers.add(constant);
            let equal: Vec<_> = (-5000..5000)
                .filter(|&literal| Datum::of_constant(constant).equals(&Datum::Int(literal.into())))
                .collect();
            assert!(!equal.is_empty() && equal.iter().all(|&literal| integers.may_hold(literal)), "{text}");
            assert!(!integers.may_hold(77));
        }
    }
}
