//! Pipeline files: `(pass :key value)`, `(repeat …)` and `(on OP …)`.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::{Pipeline, Stage, Step};
use crate::pass::{Options, Registry, Setup};
use crate::source::sexp::{self, Arguments, Sexp};
use crate::source::{Result, Source};

/// How often a group runs, at most, unless it says otherwise.
const DEFAULT_ROUNDS: u64 = 32;

impl Pipeline {
    /// Reads a pipeline file. Relative paths in it start at its folder.
    pub fn open(path: impl AsRef<Path>, registry: &Registry, setup: &Setup) -> Result<Self> {
        let folder = path.as_ref().parent().unwrap_or(setup.folder);
        Self::read(&Source::open(&path)?, registry, &Setup { folder, ..*setup })
    }

    /// Reads the text of a pipeline file.
    pub fn read(source: &Arc<Source>, registry: &Registry, setup: &Setup) -> Result<Self> {
        group(&sexp::read(source)?, true, registry, setup)
    }
}

fn group<'a>(
    forms: impl IntoIterator<Item = &'a Sexp>,
    on_module: bool,
    registry: &Registry,
    setup: &Setup,
) -> Result<Pipeline> {
    Ok(Pipeline { stages: forms.into_iter().map(|form| stage(form, on_module, registry, setup)).try_collect()? })
}

fn stage(form: &Sexp, on_module: bool, registry: &Registry, setup: &Setup) -> Result<Stage> {
    let head = form.one_or_many().split_first().filter(|(head, _)| head.word().is_some());
    let (head, items) =
        head.ok_or_else(|| form.error("expected `(PASS :key value …)`, `(repeat …)` or `(on OP …)`"))?;
    match (head.place.text(), items) {
        ("repeat", _) => {
            let arguments = Arguments::with_keys(items, &["at-most"])?;
            let rounds = arguments.get("at-most").map_or(Ok(DEFAULT_ROUNDS), |count| {
                let rounds = count.word().and_then(|word| word.parse().ok()).filter(|&rounds| rounds > 0);
                rounds.ok_or_else(|| count.error("expected a number of rounds, 1 or more"))
            })?;
            let body = group(arguments.positional, on_module, registry, setup)?;
            Ok(Stage::Repeat { body, rounds, place: head.place.clone() })
        }
        ("on", [anchor, body @ ..]) if anchor.word().is_some_and(|word| word.contains('.')) => {
            let anchor = anchor.place.text();
            Ok(Stage::Nested { anchor: anchor.into(), body: group(body, anchor == "builtin.module", registry, setup)? })
        }
        ("on", _) => Err(form.error("expected `(on OP PASS …)`, with an op such as `func.func`")),
        _ => {
            let (info, arguments) = (registry.expect(&head.place, on_module)?, Arguments::split(items)?);
            if let Some(stray) = arguments.positional.first() {
                return Err(stray.error("expected `:key value`"));
            }
            let mut options = Options::default();
            for (key, word, value) in arguments.keyed {
                let items: Vec<_> = value.one_or_many().iter().map(|item| item.expect_atom("a value")).try_collect()?;
                options.set(info.options, key, &word.place, &items.join(","), &value.place)?;
            }
            Step::build(info, options, setup).map(Stage::Step)
        }
    }
}

impl Step {
    /// The step as a pipeline file lists it: `(name :key value)`.
    pub fn to_form(&self) -> String {
        let options = self.options.iter().format_with("", |(key, value), emit| {
            if value.is_empty() || value.contains(|next: char| next.is_ascii_whitespace() || "();\"".contains(next)) {
                emit(&format_args!(" :{key} \"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")))
            } else {
                emit(&format_args!(" :{key} {value}"))
            }
        });
        format!("({}{options})", self.name)
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let indented = |body: &Pipeline| body.to_string().lines().map(|line| format!("\n  {line}")).join("");
        self.stages.iter().try_for_each(|stage| match stage {
            Stage::Step(step) => writeln!(f, "{}", step.to_form()),
            Stage::Repeat { body, rounds, .. } => writeln!(f, "(repeat :at-most {rounds}{})", indented(body)),
            Stage::Nested { anchor, body } => writeln!(f, "(on {anchor}{})", indented(body)),
        })
    }
}
