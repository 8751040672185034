//! The report as plain text.

use std::io::{self, Write};

use indicatif::HumanCount;
use itertools::Itertools;

use super::{Behaviour, Commutes, Plan, Rank, Report};

/// The most findings that are spelled out.
const MAX_FINDINGS: usize = 12;

impl Report<'_> {
    /// Writes the report for a terminal, with at most `rows` outcomes and as many errors.
    pub fn write_table(&self, rows: usize, sink: &mut dyn Write) -> io::Result<()> {
        let mut sections = vec![self.summary(), self.legend(), self.ranking(rows), self.findings()];
        sections.extend([self.commutation(), self.errors(rows)]);
        let diffs = self.diffs.iter().map(|diff| if diff.text.is_empty() { "No difference." } else { &diff.text });
        sections.extend(diffs.map(|diff| diff.strip_suffix('\n').unwrap_or(diff).to_owned()));
        writeln!(sink, "{}", sections.iter().filter(|section| !section.is_empty()).join("\n\n"))
    }

    fn summary(&self) -> String {
        let (total, tried) = (counted(self.orderings, "ordering"), HumanCount(self.tried));
        let scope = match self.exhaustive {
            true => format!("Exhaustive: {total}"),
            false => format!("Not exhaustive: {tried} of {total}, searched from seed {}", self.seed),
        };
        let failing: u64 = self.exploration.failures.iter().map(|failure| failure.orderings).sum();
        let (outcomes, states) = (self.outcomes.len() as u64, self.exploration.states() as u64);
        format!(
            "{scope}; {}, {} failing ({}, {}).",
            counted(outcomes, "distinct outcome"),
            HumanCount(failing),
            counted(states, "state"),
            counted(self.runs, "run"),
        )
    }

    fn legend(&self) -> String {
        let note = |idle| if idle { "  (never changed anything)" } else { "" };
        self.steps.iter().map(|step| format!("  {}  {}{}", step.letter, step.step, note(step.idle))).join("\n")
    }

    fn ranking(&self, rows: usize) -> String {
        let Some(best) = self.outcomes.first() else { return "Every ordering that was tried fails.".into() };
        let cost = |cost: f64| format!("{}", (cost * 100.0).round() / 100.0);
        let mut table = vec![
            ["rank", "cost", "ops", "orderings", "behaviour", "example"].map(String::from),
            ["input", &cost(self.input.cost), &self.input.ops.to_string(), "", "", ""].map(String::from),
        ];
        table.extend(self.outcomes.iter().take(rows).map(|row| {
            let behaviour = row.behaviour.map_or("unchecked", |behaviour| match behaviour {
                Behaviour::Alike => "alike",
                Behaviour::Untested => "untested",
                Behaviour::Differs => "DIFFERS",
            });
            let (ops, orderings) = (row.measure.ops.to_string(), HumanCount(row.orderings).to_string());
            [row.rank.to_string(), cost(row.measure.cost), ops, orderings, behaviour.into(), letters(row.ordering)]
        }));
        let [a, b, c, d, e] = std::array::from_fn(|at| table.iter().map(|row| row[at].len()).max().unwrap_or(0));
        let lines = table.iter().map(|[rank, cost, ops, orderings, behaviour, example]| {
            format!("  {rank:>a$}  {cost:>b$}  {ops:>c$}  {orderings:>d$}  {behaviour:e$}  {example}")
                .trim_end()
                .to_owned()
        });
        let measure = if self.ranked_by == Rank::Cost { "cost" } else { "op count" };
        let lines = lines.chain(remainder(self.outcomes.len(), rows)).join("\n");
        format!(
            "Outcomes by {measure}:\n{lines}\n\nBest: {}",
            if best.ordering.is_empty() { "no step" } else { &best.pipeline }
        )
    }

    /// What was found, the weightiest first, with the outcomes that each line holds for.
    fn findings(&self) -> String {
        let all = self.outcomes.iter().flat_map(|row| row.findings.iter().map(move |finding| (finding, row.rank)));
        let all = all.sorted_by_key(|(finding, _)| std::cmp::Reverse(finding.behaviour));
        let all = all.map(|(finding, rank)| (finding.to_string(), rank)).collect_vec();
        let ranks = all.iter().map(|(text, rank)| (text, rank)).into_group_map();
        let lines = all
            .iter()
            .map(|(text, _)| text)
            .unique()
            .take(MAX_FINDINGS)
            .map(|text| format!("  in {}, {}", ranks[text].iter().format(", "), text.replace('\n', "\n  ")));
        section("Behaviour:", lines.chain(remainder(ranks.len(), MAX_FINDINGS)))
    }

    fn commutation(&self) -> String {
        let kinds = [
            (Commutes::Never, "never"),
            (Commutes::Sometimes, "sometimes"),
            (Commutes::Always, "always"),
            (Commutes::Unknown, "not compared"),
        ];
        let lines = kinds.into_iter().filter_map(|(kind, title)| {
            let pairs = self.pairs.iter().filter(|pair| pair.commutes == kind);
            let pairs = pairs.map(|pair| pair.steps.map(Plan::letter).iter().join("")).join(" ");
            (!pairs.is_empty()).then(|| format!("  {title:12}  {pairs}"))
        });
        section("Pairs that commute, on the states where both orders were tried:", lines)
    }

    fn errors(&self, rows: usize) -> String {
        let failures = &self.exploration.failures;
        let lines = failures.iter().take(rows).map(|failure| {
            let error = failure.error.to_string().replace('\n', "\n    ");
            let (count, prefix) = (counted(failure.orderings, "ordering"), letters(&failure.prefix));
            format!("  {count}, as at the end of {prefix}\n    {error}")
        });
        section("Failures:", lines.chain(remainder(failures.len(), rows)))
    }
}

/// The lines under a title, or nothing if there are none.
fn section(title: &str, mut lines: impl Iterator<Item = String>) -> String {
    let body = lines.join("\n");
    if body.is_empty() { body } else { format!("{title}\n{body}") }
}

fn remainder(all: usize, shown: usize) -> Option<String> {
    (all > shown).then(|| format!("  … and {} more", HumanCount((all - shown) as u64)))
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

fn letters(ordering: &[usize]) -> String {
    if ordering.is_empty() { "no step".into() } else { ordering.iter().map(|&step| Plan::letter(step)).join(" ") }
}
