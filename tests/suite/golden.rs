//! Each `tests/golden/**/NAME.mlir` is run through the binary, from its own folder, once for each `// FLAGS:` line.
//! `NAME.expected` holds what must come out. The file's name is the last argument, unless the flags hold `%s`.
//!
//! `UPDATE_EXPECT=1 cargo test golden` writes the expected files anew; `GOLDEN=word` picks the paths that hold a word.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use expect_test::expect_file;

use crate::command::{eqopt, finish, root};

fn inputs(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { inputs(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "mlir")).collect()
}

fn transcript(path: &Path) -> String {
    let (name, bytes) = (path.file_name().unwrap().to_str().unwrap(), fs::read(path).unwrap());
    let mut transcript = String::new();
    for flags in String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.strip_prefix("// FLAGS:")) {
        let line = if flags.contains("%s") { flags.replace("%s", name) } else { format!("{flags} {name}") };
        let arguments = shlex::split(&line).expect("the flags have balanced quotes");
        let outcome = finish(eqopt().current_dir(path.parent().unwrap()).args(arguments));
        transcript += &format!("$ eqopt{line}\n{}", outcome.stdout);
        if !outcome.stderr.is_empty() {
            transcript += &format!("--- stderr\n{}", outcome.stderr);
        }
        let status = outcome.status.filter(|status| *status <= 2);
        transcript += &format!("--- exit {}\n", status.unwrap_or_else(|| panic!("crashed: {}", outcome.stderr)));
    }
    assert!(!transcript.is_empty(), "{name} has no `// FLAGS:` line");
    transcript
}

#[test]
fn golden_files() {
    let word = std::env::var("GOLDEN").unwrap_or_default();
    let mut paths = inputs(&root().join("tests/golden"));
    paths.retain(|path| path.to_string_lossy().contains(&word));
    assert!(!paths.is_empty(), "no golden file matches");
    paths.retain(|path| {
        catch_unwind(|| expect_file![path.with_extension("expected")].assert_eq(&transcript(path))).is_err()
    });
    assert!(paths.is_empty(), "these differ: {paths:#?}");
}
