//! `--saturate` and `--greedy`: apply rule files to every function.

use super::{Context, OptionInfo, OptionKind, Options, Pass, PassInfo, Setup};
use crate::ir::{Module, Name, Op};
use crate::rule::RuleSet;
use crate::saturate::{self, Strategy};
use crate::source::Result;

const RULES: OptionInfo = OptionInfo {
    name: "rules",
    kind: OptionKind::Text("LIST"),
    help: "Built-in sets and files, with commas between them [default: default]",
};

pub(super) const SATURATE: PassInfo = PassInfo {
    name: "saturate",
    aliases: &[],
    help: "Apply rules in an e-graph, and keep the cheapest program",
    options: &[
        RULES,
        OptionInfo {
            name: "limits",
            kind: OptionKind::Choice(&["default", "none"]),
            help: "With none, search until no rule adds anything, which may be never",
        },
        OptionInfo {
            name: "dynamic-size",
            kind: OptionKind::Count,
            help: "The size that costs take each ? to be [default: 128]",
        },
    ],
    per_function: true,
    build: |options, setup| Rewrite::build(options, setup, Strategy::Saturate),
};

pub(super) const GREEDY: PassInfo = PassInfo {
    name: "greedy",
    aliases: &[],
    help: "Apply rules one at a time and for good: at each op, the first that matches",
    options: &[
        RULES,
        OptionInfo {
            name: "max-rewrites",
            kind: OptionKind::Count,
            help: "The most rewrites in one function [default: 10000, and 16 for each op]",
        },
    ],
    per_function: true,
    build: |options, setup| {
        Rewrite::build(options, setup, Strategy::Greedy { max_rewrites: options.count("max-rewrites") })
    },
};

/// The pass that applies a set of rules.
pub struct Rewrite {
    /// The rules and costs.
    pub rules: RuleSet,
    /// How they are applied.
    pub options: saturate::Options,
}

impl Rewrite {
    fn build(options: &Options, setup: &Setup, strategy: Strategy) -> Result<Box<dyn Pass>> {
        let mut rules = RuleSet::new(setup.dialects)?;
        for name in options.text("rules").unwrap_or("default").split(',').map(str::trim).filter(|name| !name.is_empty())
        {
            rules.load_from(name, setup.folder)?;
        }
        let defaults = saturate::Options::default();
        let dynamic_size =
            options.count("dynamic-size").map_or(defaults.dynamic_size, |size| size.try_into().unwrap_or(i64::MAX));
        let options = saturate::Options {
            strategy,
            is_limited: options.text("limits") != Some("none"),
            dynamic_size,
            ..defaults
        };
        Ok(Box::new(Self { rules, options }))
    }

    /// Applies the rules to the functions that are `wanted`.
    pub(super) fn run_on(
        &self,
        module: &mut Module,
        context: &mut Context,
        wanted: impl Fn(&Context, &Op) -> bool,
    ) -> Result<()> {
        let options = saturate::Options {
            measure: context.statistics.is_some(),
            inquiry: context.inquiry.clone(),
            ..self.options.clone()
        };
        let mut report = saturate::run_on(module, &self.rules, &options, |op| wanted(context, op))?;
        context.remarks.append(&mut report.remarks);
        context.explanations.append(&mut report.explanations);
        context.rule_names.extend(self.rules.names().filter(|_| options.inquiry.is_some()).map(Name::new));
        context.record(report.to_string().trim_end());
        Ok(())
    }
}

impl Pass for Rewrite {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        self.run_on(module, context, |context, op| context.selects(op))
    }
}
