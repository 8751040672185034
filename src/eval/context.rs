//! The state that kernels share during one run, and the ways in which a run can stop.

use std::fmt;

/// Why a run has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The program has undefined behaviour on this input.
    Undefined(&'static str),
    /// The run is past a bound.
    Limit(&'static str),
    /// A loop came back to a state that it had been in.
    Endless,
    /// The program is not valid MLIR.
    Invalid(&'static str),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(why) => write!(f, "undefined behaviour: {why}"),
            Self::Limit(why) | Self::Invalid(why) => f.write_str(why),
            Self::Endless => f.write_str("a loop never ends"),
        }
    }
}

pub(crate) type Flow<T> = Result<T, Stop>;

/// An operand whose contents are not of the type that the op expects.
pub(crate) const ILL_TYPED: Stop = Stop::Invalid("the operands do not fit the op's types and attributes");
/// Operands whose sizes, known only at run time, disagree.
pub(crate) const MISMATCH: Stop = Stop::Undefined("the sizes of the operands do not agree");

/// The settings of one run, and what the kernels noticed during it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    /// Bit `n` answers the `n`th open choice, such as the sign of a zero under `nsz`.
    pub script: u64,
    /// How many choices were made.
    pub choices: u32,
    /// How many more ops and elements may be computed.
    pub fuel: u64,
    /// If set, floats stand for real numbers, and those within this relative distance are not told apart.
    pub real: Option<f64>,
    /// Whether to look for sums whose value depends on an order that is left open.
    pub watch_order: bool,
    /// The largest finite magnitude among the real numbers so far.
    pub peak: f64,
    /// The largest real number that a sum mostly cancelled, leaving its rounding error behind.
    pub cancelled: f64,
    /// An infinity or a NaN appeared among the real numbers.
    pub left_reals: bool,
    /// A real number overflowed, or came within rounding of a jump such as that of `floor`.
    pub brittle: bool,
    /// The result is one of many that are allowed, too many to list.
    pub vague: bool,
    /// A sum or product whose order is open would round differently in another order.
    pub order_matters: bool,
    /// Some target may give other bits.
    pub unportable: bool,
    /// The run computed `remsi MIN, -1`, which is 0 or a trap.
    pub may_trap: bool,
}

impl Context {
    /// Picks one of two behaviours that are both allowed.
    pub fn choose(&mut self) -> bool {
        let answer = self.script >> (self.choices % u64::BITS) & 1 == 1;
        self.choices = self.choices.saturating_add(1);
        answer
    }

    /// Takes note of a result that stands for a real number.
    pub fn note_real(&mut self, x: f64) {
        if x.is_finite() {
            self.peak = self.peak.max(x.abs());
        } else {
            self.left_reals = true;
        }
    }

    /// Pays for a new tensor, and gives the number of its elements.
    pub fn allocate(&mut self, shape: &[usize]) -> Flow<usize> {
        let count = super::value::count(shape)?;
        self.spend(count / 2 + 8).map(|()| count)
    }

    /// Pays for some work.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Flow<()> {
        self.fuel = self.fuel.checked_sub(work as u64).ok_or(Stop::Limit("the run is past the limit on steps"))?;
        Ok(())
    }
}
