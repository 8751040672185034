//! What a comparison found, and how that reads.

use std::fmt;

use itertools::Itertools;

/// The result of comparing two functions that could both be run.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// No case that was tried tells them apart.
    Agrees(Coverage),
    /// This one does.
    Differs(Counterexample),
}

/// What was tried.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Cases on which the target did what the source allows.
    pub agreed: u64,
    /// Those of them in which floats were compared as real numbers or within a tolerance.
    pub approximate: u64,
    /// Cases on which the source has undefined behaviour or never ends, so that anything is allowed.
    pub vacuous: u64,
    /// Cases that ran past the bound on steps or sizes.
    pub too_long: u64,
    /// Cases with a difference that the source's freedoms may or may not allow.
    pub open: u64,
    /// Whether the cases were all that there are, and each was decided.
    pub is_exhaustive: bool,
    /// Whether `index` was tried at 32 and 64 bits.
    pub has_index: bool,
    /// Whether dispatches or external functions were replaced by made-up functions.
    pub has_stand_ins: bool,
}

impl Coverage {
    /// Whether the cases show anything.
    pub fn is_meaningful(&self) -> bool {
        self.agreed > 0 || self.is_exhaustive
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.agreed + self.vacuous + self.too_long + self.open;
        let plural = if total == 1 { "" } else { "s" };
        match self.is_exhaustive {
            true => write!(f, "{total} input{plural}, exhaustive")?,
            false => write!(f, "{total} input{plural}, not exhaustive")?,
        }
        let counts = [
            (self.approximate, "equal only up to rounding"),
            (self.vacuous, "undefined in the source"),
            (self.too_long, "past the bound on steps or sizes"),
            (self.open, "undecided, as the source leaves the result open"),
        ];
        counts.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| write!(f, "; {count} {what}"))?;
        let notes =
            [(self.has_index, "index at 32 and 64 bits"), (self.has_stand_ins, "with made-up unknown functions")];
        notes.iter().filter(|(applies, _)| *applies).try_for_each(|(_, note)| write!(f, "; {note}"))
    }
}

/// An input on which the target does something that the source does not allow.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The name and value of each argument, and of each global that was set. Values are as `eqopt run` takes them.
    pub inputs: Vec<(String, String)>,
    /// What the source did.
    pub source: String,
    /// What the target did.
    pub target: String,
    /// The width of `index`, if the functions use it.
    pub index_width: Option<u32>,
    /// Whether it is the source that does what the target does not allow, which only a test both ways reports.
    pub is_reversed: bool,
    /// The seed that finds it again.
    pub seed: u64,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "counterexample (seed {}", self.seed)?;
        self.index_width.iter().try_for_each(|width| write!(f, ", index at {width} bits"))?;
        f.write_str(if self.is_reversed { ", to the source refining the target" } else { "" })?;
        let inputs = self.inputs.iter().map(|(name, value)| format!("\n  {name}: {value}")).format("");
        write!(f, "){inputs}\n  source gives {}\n  target gives {}", self.source, self.target)
    }
}
