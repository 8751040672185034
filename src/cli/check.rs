//! `eqopt check`.

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use super::{Failure, output};
use crate::check::{Checker, Finding, Report};
use crate::dialect::Dialects;
use crate::rule::RuleSet;
use crate::source::{Diagnostic, did_you_mean};

#[derive(Args)]
pub(super) struct Check {
    /// Rule files and built-in sets
    #[arg(required = true, value_delimiter = ',')]
    rules: Vec<String>,
    /// The same seed gives the same cases
    #[arg(long, value_name = "N", default_value_t = Checker::default().seed)]
    seed: u64,
    /// How many programs to draw for each rule; each is run on many inputs [default: 2000, down to 300 for many rules]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Test only the rule with this name (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Print the reports as JSON
    #[arg(long)]
    json: bool,
}

fn summary(reports: &[Report]) -> String {
    let count = |test: fn(&Finding) -> bool| reports.iter().filter(|report| test(&report.finding)).count();
    format!(
        "{} ok, {} failed, {} untested, {} trusted",
        count(|finding| matches!(finding, Finding::Holds)),
        count(|finding| matches!(finding, Finding::Fails(_))),
        count(|finding| matches!(finding, Finding::Untested(_))),
        count(|finding| matches!(finding, Finding::Trusted(_))),
    )
}

impl Check {
    pub fn run(self, dialects: &Dialects) -> Result<(), Failure> {
        let mut rules = RuleSet::new(dialects)?;
        self.rules.iter().try_for_each(|name| rules.load(name))?;
        if let Some(name) = self.only.iter().find(|name| !rules.names().contains(name.as_str())) {
            let hint = did_you_mean(name, rules.names());
            return Err(Failure::Usage(Diagnostic::error(format!("there is no rule named `{name}`{hint}"))));
        }
        let checker = Checker { seed: self.seed, cases: self.cases, only: self.only };
        let bar = ProgressBar::new(rules.names().filter(|name| checker.selects(name)).count() as u64);
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")
            .into_iter()
            .for_each(|style| bar.set_style(style));
        let reports = checker.check_with_progress(&rules, |report| {
            bar.set_message(report.name.clone());
            bar.inc(1);
        });
        bar.finish_and_clear();
        let reports = reports?;
        let text = match self.json {
            true => format!(
                "{:#}\n",
                serde_json::json!({"seed": self.seed, "rules": reports.iter().map(Report::to_json).collect_vec()})
            ),
            false => reports.iter().map(|report| format!("{report}\n")).join("") + &summary(&reports) + "\n",
        };
        output::write(None, |sink| sink.write_all(text.as_bytes()))?;
        if reports.iter().all(Report::passes) { Ok(()) } else { Err(Failure::Reported) }
    }
}
