//! Runs the commands that the README and `docs/` show, with the built binary on `PATH`.
//!
//! - A `sh` block is a script, which must succeed.
//! - In a `console` block each line after `$ ` is a command. It must succeed, unless it ends in `# exits with N`. Any
//!   lines under it are its standard output and error, where `…` stands for any text within a line or, alone on a
//!   line, for any lines.
//! - A block is left out only if its first line says so to the reader: `# Not run by the tests: needs …`.
//!
//! Each page is run from top to bottom by one shell, in a temporary folder. That of a page in `docs/` has a copy of
//! `examples/`. The README's is empty, since its commands must work with only an installed binary.

#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;
use regex_lite::Regex;

use crate::command::{eqopt, finish, root};

const NOT_RUN: &str = "# Not run by the tests: needs ";

/// Written before and after each step's exit status, to tell the steps' outputs apart.
const SEPARATOR: char = '\x1e';

/// A command or a script, and the output that a page shows for it.
struct Step<'a> {
    command: String,
    shown: Vec<&'a str>,
}

impl Step<'_> {
    fn accepts(&self, output: &str, status: &str) -> bool {
        let line_pattern = |line: &&str| match *line {
            "…" => "(?:.*\n)*".to_owned(),
            _ => line.split('…').map(regex_lite::escape).join(".*") + "\n",
        };
        let pattern = Regex::new(&format!("^{}$", self.shown.iter().map(line_pattern).join(""))).unwrap();
        let stated = self.command.split_once("# exits with ").map_or("0", |(_, status)| status);
        status == stated && (self.shown.is_empty() || pattern.is_match(output))
    }
}

/// The steps of `page` that are to be run.
fn steps(page: &str) -> Vec<Step<'_>> {
    let fenced = Regex::new(r"(?ms)^ *```(\w*)\n(.*?)^ *```$").unwrap();
    let mut steps = Vec::new();
    for (_, [language, body]) in fenced.captures_iter(page).map(|found| found.extract()) {
        match language {
            "sh" if body.starts_with(NOT_RUN) => {}
            "sh" => steps.push(Step { command: format!("(set -e\n{body})"), shown: Vec::new() }),
            "console" => steps.extend(session(body)),
            _ => assert!(
                !body.lines().any(|line| line.starts_with("eqopt ") || line.starts_with("$ ")),
                "commands belong in a `sh` or `console` block:\n{body}"
            ),
        }
    }
    steps
}

fn session(body: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for line in body.lines() {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push(Step { command: command.to_owned(), shown: Vec::new() }),
            None => steps.last_mut().expect("a `console` block starts with a command").shown.push(line),
        }
    }
    steps
}

/// Runs the steps of `page`, and describes those that do not do what it says.
fn faults(page: &str, folder: &Path) -> Vec<String> {
    let binary_folder = Path::new(eqopt().get_program()).parent().unwrap().to_owned();
    let path = format!("{}:{}", binary_folder.display(), env::var("PATH").unwrap());
    let steps = steps(page);
    let script = steps.iter().map(|step| format!("{}\nprintf '{SEPARATOR}%s{SEPARATOR}' $?\n", step.command));
    let script = format!("exec 2>&1\n{}", script.format(""));
    let outcome =
        finish(Command::new("sh").args(["-c", &script]).current_dir(folder).env("PATH", path).env_remove("RUST_LOG"));
    let results = outcome.stdout.split(SEPARATOR).tuples().collect_vec();
    assert_eq!(results.len(), steps.len(), "the shell stopped early:\n{script}\n{outcome:?}");
    let wrong = steps.iter().zip(results).filter(|(step, (output, status))| !step.accepts(output, status));
    wrong.map(|(step, (output, status))| format!("$ {}\n{output}--- exit {status}", step.command)).collect()
}

fn assert_holds(page: &Path, folder: &Path) {
    let faults = faults(&fs::read_to_string(page).unwrap(), folder);
    assert!(faults.is_empty(), "{} does not show this:\n{}", page.display(), faults.join("\n"));
}

#[test]
fn the_readme_works_in_an_empty_folder() {
    assert_holds(&root().join("README.md"), tempfile::tempdir().unwrap().path());
}

#[test]
fn the_manual_works_beside_the_examples() {
    let paths = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect();
    assert!(!pages.is_empty());
    for page in pages {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(
            finish(Command::new("cp").arg("-R").arg(root().join("examples")).arg(folder.path())).status,
            Some(0)
        );
        assert_holds(&page, folder.path());
    }
}

#[test]
fn a_page_that_is_wrong_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    for (block, count) in [
        ("console\n$ printf 'one\\ntwo\\nthree\\n'\no…e\n…", 0),
        ("console\n$ printf 'one\\ntwo\\n'\no…", 1),
        ("console\n$ echo one >&2\ntwo", 1),
        ("console\n$ false  # exits with 1\n$ false\n$ true  # exits with 1", 2),
        ("sh\nfalse\ntrue", 1),
        ("sh\n# Not run by the tests: needs luck.\nfalse", 0),
    ] {
        assert_eq!(faults(&format!("Text.\n\n```{block}\n```\n"), folder.path()).len(), count, "{block}");
    }
}
