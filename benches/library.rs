//! Times each phase through the library, on a small and a large module: `cargo bench`.

use std::fmt::Write;
use std::time::{Duration, Instant};

use eqopt::dialect::Dialects;
use eqopt::rule::RuleSet;
use eqopt::source::{Result, Source};
use eqopt::{saturate, text};

const RUNS: usize = 5;

/// Functions of 400 ops, in which each group of five has a constant to drop and a product to factor.
fn program(ops: usize) -> String {
    let mut text = String::new();
    for function in 0..ops / 400 {
        _ = writeln!(text, "func.func @f{function}(%v0: i32, %a: i32, %b: i32) -> i32 {{");
        for (old, new) in (0..80).zip(1..) {
            _ = writeln!(
                text,
                "  %zero{new} = arith.constant 0 : i32\n  %x{new} = arith.addi %v{old}, %zero{new} : i32"
            );
            _ = writeln!(text, "  %p{new} = arith.muli %x{new}, %v{} : i32", old / 2);
            _ = writeln!(
                text,
                "  %q{new} = arith.muli %a, %x{new} : i32\n  %v{new} = arith.subi %p{new}, %q{new} : i32"
            );
        }
        text += "  return %v80 : i32\n}\n";
    }
    text
}

fn timed<T>(best: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = work();
    *best = start.elapsed().min(*best);
    value
}

fn main() -> Result<()> {
    let dialects = Dialects::builtin();
    println!("| Ops | Load `default` | Read | Saturate | Write |\n|---|---|---|---|---|");
    for ops in [400, 20_000, 200_000] {
        let (source, mut best) = (Source::new("input", program(ops))?, [Duration::MAX; 4]);
        for _ in 0..RUNS {
            let rules = timed(&mut best[0], || {
                RuleSet::new(&dialects).and_then(|mut rules| rules.load("default").map(|()| rules))
            })?;
            let mut module = timed(&mut best[1], || text::read(&source, &dialects))?;
            timed(&mut best[2], || saturate::run(&mut module, &rules, &saturate::Options::default()))?;
            std::hint::black_box(timed(&mut best[3], || text::Writer::new(&dialects).to_string(&module)));
        }
        println!("| {ops} | {} |", best.map(|time| format!("{:.2} ms", time.as_secs_f64() * 1e3)).join(" | "));
    }
    Ok(())
}
