//! Writing an ordering as a pipeline file.

use std::path::Path;

use itertools::Itertools;

use super::{Exploration, Outcome};
use crate::pass::{Options, Pipeline, Registry, Setup, Step};
use crate::rule::builtin_sets;
use crate::source::{Diagnostic, Result, Source, Span};

/// The option that can name files.
const RULES: &str = "rules";

impl Exploration<'_> {
    /// The text of a pipeline file that gives `outcome`, which a fresh run confirms.
    ///
    /// `registry` and `setup` are those that the steps were made with. The file is to be kept in `folder`, where its
    /// paths start.
    pub fn pipeline_file(
        &self,
        outcome: &Outcome,
        folder: &Path,
        registry: &Registry,
        setup: &Setup,
    ) -> Result<String> {
        self.module(outcome)?;
        let steps = outcome.ordering.iter().map(|&step| moved(&self.graph.plan.steps()[step], folder, registry, setup));
        let pipeline: Pipeline = steps.try_collect()?;
        let (input, measure) = (self.graph.input().source().name().escape_debug(), outcome.measure);
        Ok(format!("; On {input} this leaves {} ops, at a cost of {}.\n{pipeline}", measure.ops, measure.cost))
    }
}

/// `step`, with its rule files named from `folder`.
fn moved(step: &Step, folder: &Path, registry: &Registry, setup: &Setup) -> Result<Step> {
    let Some((info, rules)) = registry.get(step.name()).zip(step.options().text(RULES)) else {
        return Ok(step.clone());
    };
    let names = rules.split(',').map(str::trim).filter(|name| !name.is_empty());
    let rules = names.map(|name| relative(name, setup.folder, folder)).collect::<Result<Vec<_>>>()?.join(",");
    let (place, mut options) = (Source::new("<pipeline>", "")?.excerpt(Span::default()), Options::default());
    for (key, value) in step.options().iter() {
        options.set(info.options, key, &place, if key == RULES { &rules } else { value }, &place)?;
    }
    Step::build(info, options, &Setup { folder, ..*setup })
}

/// What the rule set that is `name` in the folder `from` is called in the folder `to`.
fn relative(name: &str, from: &Path, to: &Path) -> Result<String> {
    let is_builtin = |name: &str| builtin_sets().iter().any(|set| set.name == name);
    if is_builtin(name) || Path::new(name).is_absolute() {
        return Ok(name.to_owned());
    }
    let resolve = |folder: &Path| {
        let resolved = Path::new(".").join(folder).canonicalize();
        resolved.map_err(|error| Diagnostic::error(format!("cannot find {}: {error}", folder.display())))
    };
    // The file itself is not resolved: if it is a link, its includes start beside the link.
    let file = from.join(name);
    let file = resolve(file.parent().unwrap_or(from))?.join(file.file_name().unwrap_or_default());
    let name = pathdiff::diff_paths(&file, resolve(to)?).unwrap_or(file).display().to_string();
    Ok(if is_builtin(&name) { format!("./{name}") } else { name })
}
