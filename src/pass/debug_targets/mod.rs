//! Traces the tensors around chosen dispatches, or makes the program return what one computes.
//!
//! With a trace and a break on it,
//! ```mlir
//! %0 = flow.dispatch @ex::@a(%x) : (tensor<4xf32>) -> tensor<2xf32>
//! ```
//! becomes
//! ```mlir
//! flow.tensor.trace "ex::a inputs" = [%x : tensor<4xf32>]
//! %0 = flow.dispatch @ex::@a(%x) : (tensor<4xf32>) -> tensor<2xf32>
//! flow.tensor.trace "ex::a outputs" = [%0 : tensor<2xf32>]
//! …
//! %1 = hal.tensor.export %0 : tensor<2xf32> -> !hal.buffer_view
//! util.return %1 : !hal.buffer_view
//! ```

mod breaks;
mod dims;
mod site;
mod trace;

use hashbrown::HashMap;
use itertools::Itertools;
use regex_lite::Regex;

use super::{Context, OptionInfo, OptionKind, Options, Pass, PassInfo, symbols};
use crate::dialect::{Dialects, Traits};
use crate::ir::{Module, Name, Op, Type, Value};
use crate::source::{Diagnostic, Result, did_you_mean};

const BREAK: &str = "break-debug-target";
const TRACE: &str = "trace-debug-target";
const OCCURRENCE: &str = "occurrence";

pub(super) const AT_ORDINAL: PassInfo = PassInfo {
    name: "iree-flow-insert-debug-target-at-ordinal",
    aliases: &[],
    help: "Trace or break at a dispatch, by its position in a function's body, from 0",
    options: &[
        OptionInfo { name: BREAK, kind: OptionKind::Text("@FUNCTION:N"), help: "return this dispatch's results" },
        OptionInfo { name: TRACE, kind: OptionKind::Text("@FUNCTION:N"), help: "print its tensors at run time" },
    ],
    per_function: false,
    build: |options, _| DebugTargets::build(options, Target::ordinal),
};

pub(super) const AT_SYMBOL: PassInfo = PassInfo {
    name: "iree-flow-insert-debug-target-at-symbol",
    aliases: &[],
    help: "Trace or break at the dispatches whose `executable::entry` matches",
    options: &[
        OptionInfo { name: BREAK, kind: OptionKind::Text("REGEX"), help: "return the results of the first match" },
        OptionInfo {
            name: TRACE,
            kind: OptionKind::Text("REGEX"),
            help: "print the tensors of each match at run time",
        },
        OptionInfo { name: OCCURRENCE, kind: OptionKind::Count, help: "take only the Nth match in the file, from 1" },
    ],
    per_function: false,
    build: |options, _| DebugTargets::build(options, Target::symbol),
};

pub(super) const LIST: PassInfo = PassInfo {
    name: "list-dispatches",
    aliases: &[],
    help: "Print each dispatch's line, ordinal, symbol and types in place of the module",
    options: &[],
    per_function: false,
    build: |_, _| Ok(Box::new(ListDispatches)),
};

/// A `flow.dispatch` in a function.
struct Dispatch<'a> {
    op: &'a Op,
    function: &'a Op,
    /// Its position among all the dispatches of the module.
    number: usize,
    /// Its position among the dispatches that are directly in the function's body, if it is one.
    ordinal: Option<usize>,
}

impl Dispatch<'_> {
    /// `executable::entry`.
    fn symbol(&self) -> String {
        let first = || self.op.props().get("entry_points")?.as_array()?.first()?.as_symbol();
        first().unwrap_or_default().iter().join("::")
    }
}

fn is_dispatch(op: &Op) -> bool {
    op.name() == "flow.dispatch"
}

fn has_code(op: &Op, dialects: &Dialects) -> bool {
    dialects.traits(op).intersects(Traits::FUNCTION | Traits::INITIALIZER) || op.name().ends_with(".func")
}

/// The dispatches of the module's own functions, in the order of the text.
fn dispatches<'a>(module: &'a Module, dialects: &Dialects) -> Result<Vec<Dispatch<'a>>> {
    let mut all = Vec::new();
    for function in module.ops().iter().filter(|op| has_code(op, dialects)) {
        let mut ordinals = 0..;
        for child in function.children() {
            symbols::walk_scope(child, dialects, &mut |op| {
                if is_dispatch(op) {
                    let ordinal = if std::ptr::eq(op, child) { ordinals.next() } else { None };
                    all.push(Dispatch { op, function, number: all.len(), ordinal });
                }
            });
        }
    }
    match all.iter().find(|dispatch| !dispatch.op.is_described()) {
        Some(dispatch) => Err(module.unknown_syntax(dispatch.op, "tell what this dispatch runs")),
        None => Ok(all),
    }
}

enum Target {
    Ordinal { function: Name, ordinal: usize },
    Symbol { pattern: Regex, occurrence: Option<usize> },
}

impl Target {
    fn ordinal(options: &Options, key: &str, text: &str) -> Result<Self> {
        let read = || {
            let (function, ordinal) = text.strip_prefix('@')?.rsplit_once(':')?;
            let function = Some(function.trim_matches('"')).filter(|name| !name.is_empty())?;
            Some(Self::Ordinal { function: function.into(), ordinal: ordinal.parse().ok()? })
        };
        read().ok_or_else(|| options.error(key, "malformed target; expected `@function:ordinal`, such as `@main:0`"))
    }

    fn symbol(options: &Options, key: &str, text: &str) -> Result<Self> {
        let pattern = Regex::new(text).map_err(|error| options.error(key, format!("bad regex: {error}")))?;
        match options.count(OCCURRENCE) {
            Some(0) => Err(options.error(OCCURRENCE, "occurrences count from 1")),
            count => {
                Ok(Self::Symbol { pattern, occurrence: count.map(|count| count.try_into().unwrap_or(usize::MAX)) })
            }
        }
    }

    /// The dispatches that this names: at least one.
    fn select<'a>(&self, all: &'a [Dispatch<'a>], module: &Module) -> Result<Vec<&'a Dispatch<'a>>> {
        let error = |op: Option<&Op>, message: String| -> Diagnostic {
            module.error(op.or(module.ops().first()).unwrap_or(module.top()), message + "; see --list-dispatches")
        };
        let counted = |count| format!("{count} dispatch{}", if count == 1 { "" } else { "es" });
        match self {
            Self::Ordinal { function: name, ordinal } => {
                let Some(function) = module.ops().iter().find(|op| op.symbol() == Some(*name)) else {
                    let hint = did_you_mean(name, module.ops().iter().filter_map(|op| Some(op.symbol()?.as_str())));
                    let at = module.ops().first().unwrap_or(module.top());
                    return Err(module.error(at, format!("there is no function `@{name}` to break or trace in{hint}")));
                };
                let own = all.iter().filter(|found| std::ptr::eq(found.function, function) && found.ordinal.is_some());
                let own = own.collect_vec();
                let count = counted(own.len());
                let message = format!("ordinal {ordinal} is out of range: `@{name}` has {count} directly in its body");
                own.get(*ordinal).map(|&found| vec![found]).ok_or_else(|| error(Some(function), message))
            }
            Self::Symbol { pattern, occurrence } => {
                let mut verdicts = HashMap::new();
                let mut is_match =
                    |symbol| *verdicts.entry(symbol).or_insert_with_key(|symbol: &String| pattern.is_match(symbol));
                let matches = all.iter().filter(|found| is_match(found.symbol())).collect_vec();
                match (matches.last(), occurrence) {
                    (None, _) => {
                        Err(error(all.first().map(|first| first.function), format!("no dispatch matches `{pattern}`")))
                    }
                    (Some(last), Some(nth)) => matches.get(nth - 1).map(|&found| vec![found]).ok_or_else(|| {
                        let count = counted(matches.len());
                        error(Some(last.op), format!("occurrence {nth} is out of range: `{pattern}` matches {count}"))
                    }),
                    (Some(_), None) => Ok(matches),
                }
            }
        }
    }

    /// What a trace calls `dispatch`.
    fn label(&self, dispatch: &Dispatch) -> String {
        match self {
            Self::Ordinal { ordinal, .. } => format!("{}::{ordinal}", dispatch.symbol()),
            Self::Symbol { .. } => dispatch.symbol(),
        }
    }
}

struct DebugTargets {
    break_at: Option<Target>,
    trace_at: Option<Target>,
}

impl DebugTargets {
    fn build(options: &Options, read: fn(&Options, &str, &str) -> Result<Target>) -> Result<Box<dyn Pass>> {
        let target = |key| options.text(key).filter(|text| !text.is_empty()).map(|text| read(options, key, text));
        Ok(Box::new(Self { break_at: target(BREAK).transpose()?, trace_at: target(TRACE).transpose()? }))
    }
}

impl Pass for DebugTargets {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        if let Some(target) = &self.trace_at {
            let all = dispatches(module, context.dialects)?;
            let chosen = target.select(&all, module)?.into_iter();
            let labels: HashMap<_, _> = chosen.map(|found| (found.number, target.label(found))).collect();
            trace::insert(module, context.dialects, &labels);
        }
        if let Some(target) = &self.break_at {
            let all = dispatches(module, context.dialects)?;
            let plan = site::plan(module, context.dialects, &target.select(&all, module)?)?;
            breaks::insert(module, context.dialects, plan);
        }
        Ok(())
    }
}

struct ListDispatches;

impl Pass for ListDispatches {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        let listing = context.listing.get_or_insert_default();
        for dispatch in dispatches(module, context.dialects)? {
            let types = |values: &[Value]| values.iter().map(|value| value.ty).collect();
            let signature =
                Type::function(types(dispatch.op.operand_group(1).unwrap_or_default()), types(dispatch.op.results()));
            let place = match (dispatch.function.symbol(), dispatch.ordinal) {
                (Some(function), Some(ordinal)) => format!("@{function}:{ordinal}"),
                (Some(function), None) => format!("@{function} (nested)"),
                (None, _) => "(initializer)".into(),
            };
            let line = module.place(dispatch.op).location();
            *listing += &format!("{line}: {place} {} : {signature}\n", dispatch.symbol());
        }
        Ok(())
    }
}
