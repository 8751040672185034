//! Finds the best place for a pass of one's own among eqopt's: `cargo run --example orderings`.

use std::error::Error;

use eqopt::dialect::Dialects;
use eqopt::explore::{Options, Plan, Report, explore};
use eqopt::ir::Module;
use eqopt::pass::{Context, Pass, Pipeline, Registry, Setup, Step};
use eqopt::rule::RuleSet;
use eqopt::source::{self, Source};
use eqopt::text;

const INPUT: &str = r#"
func.func private @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func @main(%x: i32) -> i32 {
  %y = call @square(%x) : (i32) -> i32
  "acme.log"(%y) : (i32) -> ()
  return %x : i32
}
"#;

/// Removes logging. Only after that can saturation see that the call is dead, and `symbol-dce` that its callee is.
struct DropLogs;

impl Pass for DropLogs {
    fn run(&self, module: &mut Module, _: &mut Context) -> source::Result<()> {
        module.top_mut().walk_mut(&mut |op| {
            op.blocks_mut().for_each(|block| block.ops.retain(|op| op.name() != "acme.log"));
        });
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let dialects = Dialects::builtin();
    let module = text::read(&Source::new("logs.mlir", INPUT)?, &dialects)?;
    let builtin = Pipeline::parse("symbol-dce,saturate", &Registry::builtin(), &Setup::new(&dialects))?;
    let plan = Plan::new(builtin.steps().into_iter().flatten().chain([Step::new("drop-logs", DropLogs)]))?;
    let costs = RuleSet::new(&dialects)?;
    let found = explore(&module, &plan, &costs, &Options::default())?;
    let mut report = Report::new(&found, Vec::new());
    report.add_diff(0, 1)?;
    Ok(report.write_table(10, &mut std::io::stdout())?)
}
