//! `--iree-codegen-legalize-num-workgroups-fn`: makes each entry point's count of workgroups runnable on the host.
//!
//! ```text
//! %tied = shapex.tie_shape %buffer, %device_shape      →      %tied = shapex.tie_shape %buffer, %arg0
//! ```
//!
//! This only finds the functions. What happens to them is in the rule set `workgroups`.

use hashbrown::{HashMap, HashSet};

use super::{Context, OptionInfo, OptionKind, Pass, PassInfo, Rewrite};
use crate::dialect::Traits;
use crate::ir::{Module, Op, SymbolName};
use crate::rule::RuleSet;
use crate::source::Result;

/// The attributes by which an entry point names the function that counts its workgroups.
const COUNT_ATTRIBUTES: [&str; 2] = ["vkspv.num_workgroups_fn", "hal.num_workgroups_fn"];

pub(super) const INFO: PassInfo = PassInfo {
    name: "iree-codegen-legalize-num-workgroups-fn",
    aliases: &[],
    help: "Make the functions that count workgroups runnable on the host",
    options: &[OptionInfo {
        name: "resolve-shapes",
        kind: OptionKind::Flag,
        help: "Also read each dim from the tied shape",
    }],
    per_function: false,
    build: |options, setup| {
        let mut rules = RuleSet::new(setup.dialects)?;
        rules.load(if options.flag("resolve-shapes") { "workgroups-shapes" } else { "workgroups" })?;
        Ok(Box::new(LegalizeWorkgroups(Rewrite { rules, options: Default::default() })))
    },
};

struct LegalizeWorkgroups(Rewrite);

impl Pass for LegalizeWorkgroups {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        let mut counters = HashSet::new();
        find_counters(module, module.top(), context, &mut counters)?;
        self.0.run_on(module, context, |_, op| counters.contains(&std::ptr::from_ref(op)))
    }
}

/// Adds the addresses of the counting functions in `table`, and in the modules inside it.
fn find_counters(module: &Module, table: &Op, context: &Context, counters: &mut HashSet<*const Op>) -> Result<()> {
    let is_function = |op: &&Op| context.dialects.traits(op).contains(Traits::FUNCTION);
    let functions: HashMap<_, _> =
        table.children().filter(is_function).filter_map(|op| Some((op.symbol()?, op))).collect();
    for entry in table.children().filter(is_function).filter(|op| op.is_public()) {
        for name in COUNT_ATTRIBUTES.iter().filter_map(|key| entry.get(key)?.as_symbol()?.last()) {
            let missing = || {
                module.error(
                    entry,
                    format!("unable to find function to compute number of workgroups @{}", SymbolName(name)),
                )
            };
            counters.insert(std::ptr::from_ref(*functions.get(name).ok_or_else(missing)?));
        }
    }
    table.children().filter(|op| !is_function(op)).try_for_each(|inner| find_counters(module, inner, context, counters))
}
