//! What golden files cannot show: output files, pipes, encodings, limits and threads.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use eqopt::dialect::Dialects;
use eqopt::pass::{Pipeline, Registry, Setup};
use eqopt::source::Source;
use tempfile::TempDir;

use crate::command::{Outcome, eqopt, finish};

const SMALL: &str = "func.func private @unused()\nfunc.func @main() {\n  return\n}\n";
const STRUCTURAL: [&str; 3] =
    ["--iree-abi-wrap-entry-points", "--iree-flow-outline-constants", "--iree-flow-export-benchmark-funcs"];

fn input(text: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("in.mlir");
    fs::write(&path, text).unwrap();
    (folder, path)
}

fn run(text: impl AsRef<[u8]>, flags: &[&str]) -> Outcome {
    let (folder, _) = input(text);
    finish(eqopt().current_dir(&folder).arg("in.mlir").args(flags))
}

fn file_count(folder: impl AsRef<Path>) -> usize {
    fs::read_dir(folder).unwrap().count()
}

/// Enough functions to be shared between threads, with lines that only look like the start of one.
fn large_module() -> String {
    let function = |index| {
        let body: String = (0..8).map(|at| format!("  %{at} = arith.addi %x, %c : tensor<2xi32> // sum\n")).collect();
        format!(
            "// Function {index}.\nutil.func public @f{index}(%x: tensor<2xi32> loc(\"x\")) -> tensor<2xi32> {{\n  \
             %c = arith.constant dense<[-1, {index}]> : tensor<2xi32>\n{body}{}util.return %7 : tensor<2xi32>\n}}\n",
            if index > 1200 { "" } else { "  " }
        )
    };
    (0..2000).map(function).collect()
}

#[test]
fn a_failed_run_leaves_the_output_alone() {
    let (folder, path) = input("func.func @broken(");
    assert_eq!(finish(eqopt().arg(&path).arg("-o").arg(&path)).status, Some(1));
    assert_eq!(fs::read_to_string(&path).unwrap(), "func.func @broken(");
    assert_eq!(file_count(&folder), 1);
}

#[cfg(unix)]
#[test]
fn the_input_is_replaced_through_a_link_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, path) = input(SMALL);
    let link = folder.path().join("link.mlir");
    symlink("in.mlir", &link).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(finish(eqopt().arg(&link).arg("--symbol-dce").arg("-o").arg(&link)).status, Some(0));
    assert_eq!(fs::read_to_string(&path).unwrap(), "func.func @main() {\n  return\n}\n");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
    assert_eq!(file_count(&folder), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_cut_short_leaves_the_old_file_and_no_other() {
    // Past the size limit the process is killed or, with the signal ignored, its write fails as on a full disk.
    for (prelude, status) in [("", None), ("trap '' XFSZ;", Some(1))] {
        let (folder, path) = input(large_module());
        let script = format!("{prelude} ulimit -c 0; ulimit -f 8; exec \"$0\" in.mlir -o in.mlir");
        let outcome = finish(Command::new("sh").args(["-c", &script]).arg(eqopt().get_program()).current_dir(&folder));
        assert_eq!(outcome.status, status, "{}", outcome.stderr);
        assert!(fs::read_to_string(&path).unwrap() == large_module());
        assert_eq!(file_count(&folder), 1);
    }
}

#[cfg(unix)]
#[test]
fn devices_are_written_in_place() {
    for (target, expected) in [("/dev/null", ""), ("/dev/stdout", SMALL), ("-", SMALL)] {
        let outcome = run(SMALL, &["-o", target]);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(0), expected), "{target}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (_folder, path) = input(large_module());
    let mut child = eqopt().arg(path).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn line_ends_and_a_byte_order_mark_do_not_matter() {
    assert_eq!(run(format!("\u{feff}{}", SMALL.replace('\n', "\r\n").trim_end()), &[]).stdout, SMALL);
}

#[test]
fn other_formats_are_told_how_to_convert() {
    assert!(run(b"ML\xEFR\x00", &[]).stderr.contains("iree-opt"));
    assert!(run(b"\xFF\xFEf\x00", &[]).stderr.contains("iconv"));
    assert!(run(b"f\x00u\x00", &[]).stderr.contains("iconv -f UTF-16LE"));
    assert!(run(b"\x00f\x00u", &[]).stderr.contains("iconv -f UTF-16BE"));
}

#[test]
fn nesting_is_handled_up_to_its_limit_and_refused_past_it() {
    let nested = |depth| {
        format!("func.func @f(%c: i1) {{\n{}{}return\n}}\n", "scf.if %c {\n".repeat(depth), "}\n".repeat(depth))
    };
    assert_eq!(run(nested(254), &[&STRUCTURAL[..], &["--inline", "--symbol-dce"]].concat()).status, Some(0));
    assert!(run(nested(100_000), &[]).stderr.contains("limit of 256"));
}

/// `@f{count}` makes `calls` calls to the function before it, and so on down.
fn call_chain(count: usize, calls: usize) -> String {
    let function = |index: usize| {
        let body = format!("  call @f{}() : () -> ()\n", index - 1).repeat(calls);
        format!("func.func {}@f{index}() {{\n{body}  return\n}}\n", if index == count { "" } else { "private " })
    };
    "func.func private @f0() {\n  acme.log\n  return\n}\n".to_owned() + &(1..=count).map(function).collect::<String>()
}

#[test]
fn inlining_follows_a_long_chain_and_refuses_an_exponential_one() {
    assert_eq!(
        run(call_chain(30_000, 1), &["--inline"]).stdout.trim(),
        "func.func @f30000() {\n  acme.log\n  return\n}"
    );
    assert!(run(call_chain(80, 2), &["--inline"]).stderr.contains("more than the limit"));
}

#[test]
fn the_number_of_threads_does_not_change_the_result() {
    let plain = large_module();
    let broken = plain.replace("dense<[-1, 1100]>", "dense<[-1]>");
    for (text, status) in [(format!("module {{\n{plain}}}\n"), 0), (plain.clone(), 0), (broken, 1)] {
        let [one, many] =
            ["--threads=1", "--threads=5"].map(|threads| run(&text, &[&STRUCTURAL[..], &[threads]].concat()));
        assert_eq!((one.status, many.status), (Some(status), Some(status)));
        assert!(one.stdout == many.stdout && one.stderr == many.stderr);
    }
    assert!(run(&plain, &["--keep-comments", "--threads=5"]).stdout == plain);
}

#[test]
fn a_pipeline_reads_back_from_its_own_printing() {
    let (dialects, registry) = (Dialects::builtin(), Registry::builtin());
    let setup = Setup::new(&dialects);
    let text = r#"inline,iree-flow-insert-debug-target-at-symbol{trace-debug-target='(a|b) "\d{2}' occurrence=2}"#;
    let pipeline = Pipeline::parse(text, &registry, &setup).unwrap();
    let from_file = Pipeline::read(&Source::new("p", pipeline.to_string()).unwrap(), &registry, &setup).unwrap();
    let steps = from_file.steps().unwrap();
    assert_eq!(steps[1].options().text("trace-debug-target"), Some(r#"(a|b) "\d{2}"#));
    assert_eq!(format!("{},{}", steps[0], steps[1]), text);
    assert_eq!(steps[0].to_flag(), "--inline");
}

#[test]
fn completions_and_help_name_every_pass() {
    let [help, script] = [&["--help"][..], &["completions", "bash"]].map(|flags| finish(eqopt().args(flags)).stdout);
    for info in Registry::builtin().passes() {
        assert!(help.contains(info.name) && script.contains(info.name), "{}", info.name);
        assert!(info.options.iter().all(|option| help.contains(option.name)), "{}", info.name);
    }
}
