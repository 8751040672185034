//! Property-tests three rules, of which two are wrong: `cargo run --example check_rules`.

use eqopt::check::{Checker, Finding};
use eqopt::dialect::Dialects;
use eqopt::rule::RuleSet;
use eqopt::source::{Result, Source};

const RULES: &str = "
(rule double (arith.addi ?x ?x) (arith.muli ?x (const 2)))

; The left side is poison where ?y is, and the right is not.
(rule cancel (arith.subi (arith.addi ?x ?y) ?y) ?x)

; Signed division rounds towards zero, and a shift rounds down.
(refine halve (arith.divsi ?x (const 2)) (arith.shrsi ?x (const 1)))
";

fn main() -> Result<()> {
    let mut rules = RuleSet::new(&Dialects::builtin())?;
    rules.load_source(&Source::new("mine.rules", RULES)?)?;

    // In a test, `assert!(report.passes(), "{report}")` is all that each report needs.
    for report in (Checker { seed: 1, ..Checker::default() }).check(&rules)? {
        let name = &report.name;
        match &report.finding {
            Finding::Holds => println!("{name} holds on {} inputs", report.exercise.inputs),
            Finding::Fails(failure) if failure.is_reversed() => println!("{name} holds only as a `refine`"),
            Finding::Fails(failure) => println!("{name} is wrong, as in\n{}", failure.module),
            Finding::Untested(reason) | Finding::Trusted(reason) => println!("{name} was not tested: {reason}"),
        }
    }
    Ok(())
}
