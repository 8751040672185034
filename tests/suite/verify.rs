//! The verifier, on the pairs in `tests/pairs`, and the interpreter, on StableHLO's own tests.

use std::path::Path;

use eqopt::check::{Call, Options, Verdict, verify_pair};
use eqopt::dialect::Dialects;
use eqopt::eval::Scalar;
use eqopt::source::Source;
use eqopt::text;
use itertools::Itertools;
use regex_lite::Regex;

use crate::command::root;

/// The parts of a file of pairs whose verdict is not `expected`.
fn surprises(name: &str, expected: fn(&Verdict) -> bool) -> Vec<String> {
    let (source, dialects) = (Source::open(root().join("tests/pairs").join(name)).unwrap(), Dialects::builtin());
    let options = Options { cases: 30_000, ..Options::default() };
    let surprise = |part: std::ops::Range<usize>| {
        let title = source.text()[part.clone()].lines().find(|line| line.ends_with('.')).unwrap();
        let verdict = text::read_part(&source, part, &dialects).and_then(|module| verify_pair(&module, &options));
        (!verdict.as_ref().is_ok_and(expected)).then(|| format!("{title} {verdict:?}"))
    };
    text::split(&source).into_iter().filter_map(surprise).collect()
}

#[test]
fn right_pairs_are_not_refuted() {
    let found = surprises("right.mlir", |verdict| matches!(verdict, Verdict::Agrees(tried) if tried.is_meaningful()));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn wrong_pairs_are_refuted() {
    let found = surprises("wrong.mlir", |verdict| matches!(verdict, Verdict::Differs(_)));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

/// Runs one of StableHLO's tests, with its checks turned into results. Gives how many checks held.
fn run_stablehlo_case(case: &str, dialects: &Dialects) -> Result<usize, String> {
    let check =
        Regex::new(r"check\.expect_(\w+)_const (%[\w#]+),\s*(dense<[^>]*>)\s*:\s*(tensor<\S+>)( \{.*\})?").unwrap();
    let checks: Vec<_> = check.captures_iter(case).collect();
    let constants = checks
        .iter()
        .enumerate()
        .map(|(at, found)| format!("%expected{at} = stablehlo.constant {} : {}\n", &found[3], &found[4]));
    let values = checks.iter().enumerate().map(|(at, found)| format!("{}, %expected{at}", &found[2])).join(", ");
    let types = checks.iter().map(|found| format!("{0}, {0}", &found[4])).join(", ");
    let ending = format!("{}func.return {values} : {types}", constants.format(""));
    let text =
        check.replace_all(case, "").replacen("() {", &format!("() -> ({types}) {{"), 1).replace("func.return", &ending);
    let module = text::read(&Source::new("case", text).unwrap(), dialects).map_err(|error| error.message)?;
    let (_, results) = Call::default().run(&module).map_err(|error| error.message)?;
    for (found, pair) in checks.iter().zip(results.chunks(2)) {
        let slack = if &found[1] == "eq" { 0.0 } else { 1e-4 };
        let close = |a: f64, b: f64| a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= slack;
        let same = pair[0].value.elements().iter().zip_eq(pair[1].value.elements()).all(|scalars| match scalars {
            (Scalar::Float(a), Scalar::Float(b)) => close(*a, *b),
            (Scalar::Complex(a), Scalar::Complex(b)) => close(a.re, b.re) && close(a.im, b.im),
            (a, b) => a == b,
        });
        if !same {
            return Err(format!("got {:#}, expected {:#}", pair[0].display(64), pair[1].display(64)));
        }
    }
    Ok(checks.len())
}

#[test]
#[ignore = "needs EQOPT_STABLEHLO_TESTS, a folder of StableHLO's interpreter tests"]
fn stablehlo_values_are_reproduced() {
    let folder = std::env::var("EQOPT_STABLEHLO_TESTS").expect("EQOPT_STABLEHLO_TESTS is set");
    let (dialects, mut passed, mut unsupported, mut failures) = (Dialects::builtin(), 0, 0, Vec::new());
    for path in Path::new(&folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted() {
        for case in
            std::fs::read_to_string(&path).unwrap().split(text::SPLIT_MARKER).filter(|case| case.contains("check."))
        {
            match run_stablehlo_case(case, &dialects) {
                Ok(1..) => passed += 1,
                Err(why) if why.contains("has no semantics on `f") || case.contains("algorithm = <") => {
                    unsupported += 1
                }
                other => failures.push(format!("{}: {other:?}", case.lines().find(|line| line.contains('@')).unwrap())),
            }
        }
    }
    println!("{passed} cases pass; {unsupported} use a narrow float format or a dot algorithm");
    assert!(passed > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
