//! Applies a rule whose guard and cost are written in Rust: `cargo run --example write_rules`.

use eqopt::dialect::Dialects;
use eqopt::rule::{Datum, RuleSet};
use eqopt::source::{Result, Source};
use eqopt::{saturate, text};

const RULES: &str = "
; x * (2^k + 1) = (x << k) + x, which pays where a multiplier takes a cycle for each bit.
(refine shift-and-add (arith.muli ?x (const ?c)) (arith.addi (arith.shli ?x (const (log2 ?c))) ?x)
  :when (one-above-power? ?c))

(cost (arith.muli ?x _) (multiplier-cycles ?x))
";

const INPUT: &str = "func.func @nine_times(%x: i16) -> i16 {
  %nine = arith.constant 9 : i16
  %product = arith.muli %x, %nine : i16
  return %product : i16
}";

fn main() -> Result<()> {
    let dialects = Dialects::builtin();
    let mut rules = RuleSet::new(&dialects)?;
    rules.define_function("one-above-power?", |arguments| {
        let constant = arguments.first()?.as_int()?;
        Some(Datum::Bool(constant > 2 && (constant - 1).count_ones() == 1))
    });
    rules.define_function("multiplier-cycles", |arguments| {
        Some(Datum::Int(arguments.first()?.as_type()?.width()?.into()))
    });
    rules.load("default")?;
    rules.load_source(&Source::new("slow-multiplier.rules", RULES)?)?;

    let mut module = text::read(&Source::new("input.mlir", INPUT)?, &dialects)?;
    let mut options = saturate::Options::default();
    options.measure = true;
    let report = saturate::run(&mut module, &rules, &options)?;
    print!("{}\n{report}", text::Writer::new(&dialects).to_string(&module));
    Ok(())
}
