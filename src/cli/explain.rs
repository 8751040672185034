//! `eqopt explain`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::passes::PassFlags;
use super::{Failure, open_input, output, report};
use crate::dialect::Dialects;
use crate::ir::Module;
use crate::pass::Context;
use crate::saturate::{Explanation, Inquiry, Obstacle, Picture};
use crate::source::{Diagnostic, Severity};
use crate::text;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
    /// The chain of rules behind each changed value
    Steps,
    /// The e-graph, for Graphviz
    Dot,
    /// The e-graph, in the JSON of egraph-serialize
    EgraphJson,
}

#[derive(Args)]
pub(super) struct Explain {
    /// The MLIR file to read, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only this value, such as %0
    #[arg(long, value_name = "NAME", conflicts_with_all = ["why_not", "emit"])]
    value: Option<String>,
    /// Say where this rule came closest to firing, and what stopped it
    #[arg(long, value_name = "RULE", conflicts_with = "emit")]
    why_not: Option<String>,
    /// What to write
    #[arg(long, value_name = "FORM", default_value = "steps")]
    emit: Form,
    #[command(flatten)]
    passes: PassFlags,
}

impl Explain {
    pub fn run(&self, dialects: &Dialects) -> Result<(), Failure> {
        let pipeline = self.passes.or_saturate().pipeline(dialects)?;
        let mut module = text::read(&open_input(&self.input)?, dialects)?;
        let unnamed = self.value.as_ref().and_then(|value| expect_value(value, &module).err());
        let (function, mut context) =
            (self.function.as_ref().map(|name| name.trim_start_matches('@').to_owned()), Context::new(dialects));
        context.inquiry = Some(Inquiry { function, why_not: self.why_not.clone(), pictures: self.emit != Form::Steps });
        pipeline.run(&mut module, &mut context)?;
        context.remarks.iter().for_each(report);
        let found = &context.explanations;
        if let (Some(name), []) = (&self.function, &found[..]) {
            return Err(Diagnostic::error(format!("no pass applied rules to a function named `{name}`")).into());
        }
        let pictures: Vec<_> =
            found.iter().filter_map(|one| Some((one.function.as_str(), one.picture.as_ref()?))).collect();
        let text = match (self.emit, &self.why_not) {
            (Form::Steps, Some(rule)) => why_not(rule, found, &context)?,
            (Form::Steps, None) => match (self.steps(found), unnamed) {
                (Some(steps), _) => steps,
                (None, Some(error)) => return Err(error.into()),
                (None, None) => format!("No rule changed {}.\n", self.value.as_deref().unwrap_or("any value")),
            },
            _ if pictures.is_empty() => return Err(Diagnostic::error("no pass made an e-graph; add --saturate").into()),
            (Form::Dot, _) => Picture::to_dot(&pictures),
            (Form::EgraphJson, _) => Picture::to_json(&pictures),
        };
        Ok(output::write(self.output.as_deref(), |sink| sink.write_all(text.as_bytes()))?)
    }

    fn steps(&self, found: &[Explanation]) -> Option<String> {
        let is_wanted =
            |name: &str| self.value.as_ref().is_none_or(|value| value.trim_start_matches('%') == &name[1..]);
        let mut text = String::new();
        for function in found {
            let changes: String =
                function.changes.iter().filter(|change| is_wanted(&change.value)).map(ToString::to_string).collect();
            if !changes.is_empty() {
                text += &format!("In @{}:\n{changes}", function.function);
            }
        }
        Some(text).filter(|text| !text.is_empty())
    }
}

/// Checks that `module` names a value or a pack so, with or without the `%`.
fn expect_value(wanted: &str, module: &Module) -> Result<(), Diagnostic> {
    let (wanted, mut is_found) = (format!("%{}", wanted.trim_start_matches('%')), false);
    module.top().walk(&mut |op| {
        let values = op.results().iter().chain(op.blocks().flat_map(|block| &block.args));
        let is_wanted = |name: String| name == wanted || name.split('#').next() == Some(&wanted);
        is_found = is_found || values.filter_map(|&value| module.value_name(value)).any(is_wanted);
    });
    is_found.then_some(()).ok_or_else(|| Diagnostic::error(format!("the input has no value named `{wanted}`")))
}

fn why_not(rule: &str, found: &[Explanation], context: &Context) -> Result<String, Diagnostic> {
    context.expect_rule(rule)?;
    let Some(miss) =
        found.iter().filter_map(|function| function.near_miss.as_ref()).rev().max_by_key(|miss| miss.closeness)
    else {
        return Ok(format!("`{rule}` did not fire: the input has no op that it starts from.\n"));
    };
    let verdict = if miss.obstacle == Obstacle::None { "" } else { " came closest here" };
    let message = format!("`{rule}`{verdict}: {}", miss.reason);
    Ok(format!("{}\n", Diagnostic { severity: Severity::Remark, message, place: Some(miss.place.clone()) }))
}
