//! Why each value changed, why a rule did not fire, and what the e-graph looked like.

mod picture;
mod proof;
#[cfg(test)]
mod replay;
mod telling;
mod trace;
mod why_not;

use std::fmt;

pub use picture::Picture;
pub(super) use trace::Trace;

use crate::source::Excerpt;

/// The most steps that are told of one value.
const MAX_STEPS: usize = 100;

/// What a run should find out about itself. A run with no inquiry records nothing.
#[derive(Clone, Debug, Default)]
pub struct Inquiry {
    /// Only this function, named without its `@`.
    pub function: Option<String>,
    /// The rule whose nearest miss is wanted.
    pub why_not: Option<String>,
    /// Whether to keep a picture of each function's first e-graph.
    pub pictures: bool,
}

/// What happened in one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The function's name.
    pub function: String,
    /// The values that rules changed, in the order of the text.
    pub changes: Vec<Change>,
    /// Where the rule of [`Inquiry::why_not`] came closest, if the function has an op that it starts from.
    pub near_miss: Option<NearMiss>,
    /// The e-graph, if [`Inquiry::pictures`] asked for it.
    pub picture: Option<Picture>,
}

/// How one value came to be computed differently.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The value's name, such as `%0`.
    pub value: String,
    /// The op that defined it.
    pub place: Excerpt,
    /// The rewrites that lead from its old term to its new one. Each acts on the whole term or on a part.
    pub steps: Vec<Step>,
    /// There were more steps than these, which are the first.
    pub is_cut_short: bool,
}

/// One use of a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The rule's name.
    pub rule: String,
    /// Where it is written.
    pub place: Excerpt,
    /// The equality is used from the side that it built to the side that it matched.
    pub is_backwards: bool,
    /// The term before, in the notation of rule files.
    pub from: String,
    /// The term after.
    pub to: String,
    /// The cost of the ops that only the first has, and of those that only the second has.
    pub costs: (f64, f64),
}

/// How far a rule got. Later obstacles are closer to success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// An operand is not what the pattern asks for.
    Op,
    /// An op has the wrong attribute, or one that the pattern does not name.
    Attribute,
    /// A guard does not hold.
    Guard,
    /// The right side has no value, or no valid one of the right type.
    RightSide,
    /// A limit ended the work first.
    Limit,
    /// The rule matched, but its result is no cheaper.
    Cost,
    /// Nothing: the rule is part of the result.
    None,
}

/// The place where a rule came closest to firing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NearMiss {
    /// The op that the rule's root was tried on.
    pub place: Excerpt,
    /// What stopped it.
    pub obstacle: Obstacle,
    /// The same in words, with the details.
    pub reason: String,
    /// Greater for a closer miss.
    pub closeness: (usize, Obstacle),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.place.location(), self.value)?;
        for step in &self.steps {
            let (direction, (before, after)) = (if step.is_backwards { ", backwards" } else { "" }, step.costs);
            writeln!(f, "  {}{direction} ({}), cost {before:.0} -> {after:.0}", step.rule, step.place.location())?;
            writeln!(f, "       {}\n    => {}", step.from, step.to)?;
        }
        if self.is_cut_short {
            writeln!(f, "  ... only the first {MAX_STEPS} steps are shown")?;
        }
        Ok(())
    }
}
