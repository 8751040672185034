//! The flags that name passes, kept in the order given.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint};

use super::Failure;
use crate::dialect::Dialects;
use crate::pass::{Options, PassInfo, Pipeline, Registry, Setup, Step};
use crate::source::{Diagnostic, Source, Span};

const HEADING: &str = "Passes (run in the order given; options are written --pass=\"key=value key=value\")";
const RULES: &str = "rules";
const TEXTUAL: &str = "pass-pipeline";
const FILE: &str = "pipeline";

/// Each pass flag with its value. Flatten this into any command that runs passes.
pub(super) struct PassFlags(Vec<(&'static str, String)>);

impl PassFlags {
    /// These flags or, if there are none, `--saturate`.
    pub fn or_saturate(&self) -> Self {
        Self(if self.0.is_empty() { vec![("saturate", String::new())] } else { self.0.clone() })
    }

    /// Makes the passes.
    pub fn pipeline(&self, dialects: &Dialects) -> Result<Pipeline, Failure> {
        let (registry, setup, mut pipeline) = (Registry::builtin(), Setup::new(dialects), Pipeline::default());
        for (flag, value) in &self.0 {
            match *flag {
                TEXTUAL => pipeline.append(Pipeline::parse(value, &registry, &setup)?),
                FILE => pipeline.append(Pipeline::open(value, &registry, &setup)?),
                _ => pipeline.push(step(flag, value, &registry, &setup)?),
            }
        }
        Ok(pipeline)
    }
}

fn step(flag: &str, value: &str, registry: &Registry, setup: &Setup) -> Result<Step, Failure> {
    let name = if flag == RULES { "saturate" } else { flag };
    let info = registry.get(name).ok_or_else(|| Diagnostic::error(format!("unknown pass `{name}`")))?;
    let source = Source::new(format!("<--{flag}>"), value)?;
    let (text, mut options) = (source.excerpt(Span::new(0, source.text().len())), Options::default());
    if flag == RULES {
        if value.split(',').all(|name| name.trim().is_empty()) {
            return Err(Failure::Usage(Diagnostic::error("--rules needs a rule set or a file, such as `default`")));
        }
        options.set(info.options, RULES, &text, value, &text).map_err(Failure::Usage)?;
    } else {
        options = Options::parse(&text, info.options).map_err(Failure::Usage)?;
    }
    Ok(Step::build(info, options, setup)?)
}

fn flag(name: &'static str, value_name: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value_name).action(ArgAction::Append).help_heading(HEADING)
}

fn pass_flag(info: &PassInfo) -> Arg {
    let options = info.options.iter().map(|option| format!("\n  {}={}: {}", option.name, option.kind, option.help));
    flag(info.name, "OPTIONS")
        .aliases(info.aliases)
        .help(info.help.to_owned() + &options.collect::<String>())
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("")
}

impl Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        command.args(Registry::builtin().passes().iter().map(pass_flag)).args([
            flag(RULES, "LIST").help("Short for --saturate=\"rules=LIST\""),
            flag(TEXTUAL, "PIPELINE").help("Run passes written as 'builtin.module(a{key=value},func.func(b))'"),
            flag(FILE, "FILE").value_hint(ValueHint::FilePath).help("Run the passes that a pipeline file lists"),
        ])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut found = Vec::new();
        for name in Registry::builtin().passes().iter().map(|info| info.name).chain([RULES, TEXTUAL, FILE]) {
            let values = matches.get_many::<String>(name).into_iter().flatten();
            found.extend(matches.indices_of(name).into_iter().flatten().zip(values.map(|value| (name, value.clone()))));
        }
        found.sort();
        Ok(Self(found.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
